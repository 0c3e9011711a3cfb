"""The tightest limit that allows a joint's recorded rotations."""

from math import pi, radians

import numpy as np

from ..maths.rotations import to_quaternion, to_swing_twist, wrap
from ..maths.vectors import Array, across, dot, multiply, norm
from .limits import Limit

_GROWTHS = 200
_PLANAR = radians(1)  # rotations that stray less than this from one axis are a hinge's


def fit_hinge(rotations: Array, margin: float) -> tuple[Array, float, float] | None:
    """The axis (3,) and range of rotations (3, 3, F) that all turn about one axis; None if they do not."""
    q = to_quaternion(rotations)
    axis = np.linalg.eigh(q[1:] @ q[1:].T)[1][:, -1:]
    axis = axis * np.sign(axis[np.abs(axis).argmax()])
    if 2 * norm(across(q[1:], axis)).max() > _PLANAR:
        return None
    low, high = _arc_around(2 * np.arctan2(dot(q[1:], axis), q[0]))
    return axis[:, 0], low - margin, high + margin


def fit_cone(rotations: Array, frame: Array, margin: float) -> Limit:
    """The cone in `frame` (3, 3) that holds the rest pose and rotations (3, 3, F), with `margin` radians to spare."""
    x = to_swing_twist(multiply(multiply(frame.T[..., None], rotations), frame[..., None]))
    swing = x[::2]
    sides = np.minimum(np.maximum([-swing.min(1), swing.max(1)], 0) + max(margin, _PLANAR), pi)
    # The corners of that box lie outside its ellipse. Each side grows by what its worst quarter needs.
    for _ in range(_GROWTHS):  # a side stops at half a turn, and then its neighbour must grow more
        need = np.sqrt(((swing / np.where(swing < 0, sides[0, :, None], sides[1, :, None])) ** 2).sum(0))
        if need.max() < 1:
            break
        growth = [np.where(on, 1.001 * need, 1).max(1, initial=1) for on in (swing < 0, swing >= 0)]
        sides = np.minimum(sides * growth, pi)
    low, high = max(x[1].min() - margin, -pi), min(x[1].max() + margin, pi)
    return Limit((-sides[0, 0], low, -sides[0, 1]), (sides[1, 0], high, sides[1, 1]), frame)


def _arc_around(angles: Array) -> tuple[float, float]:
    """The shortest range that holds the angles, with its middle within half a turn of zero."""
    ordered = np.sort(wrap(angles))
    gaps = np.diff(ordered, append=ordered[0] + 2 * pi)
    low, width = ordered[(gaps.argmax() + 1) % len(ordered)], 2 * pi - gaps.max()
    middle = float(wrap(low + width / 2))
    return middle - width / 2, middle + width / 2
