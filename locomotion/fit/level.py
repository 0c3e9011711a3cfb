"""Where the ground alone takes the trunk: the smooth rise and tilt that the holds ask for. The fit stays near that."""

from __future__ import annotations

import numpy as np

from ...maths.signals import smooth
from ...maths.vectors import Array, apply, cross, dot, inverse
from .problem import Problem

_SPAN = 0.5  # seconds to each side
_UPRIGHT = 0.03  # square leg lengths: feet that are no further apart than this hardly tilt the body


def ground_level(problem: Problem) -> Array:
    """The trunk's shift (3, F) and, if it tilts, three more rows for its tilt. The problem's `size` is 1."""
    frames, radius = problem.frames, _SPAN * problem.fps
    rises = [dot(hold.places - hold.spot.track, problem.up) * hold.active for hold in problem.holds]
    total, count = sum(rises, 0.0 * frames), sum((hold.active for hold in problem.holds), 0.0 * frames)
    held = np.flatnonzero(count)
    rise = smooth(np.interp(frames, frames[held], total[held] / count[held]) if len(held) else total, radius)
    if not problem.tilts:
        return np.asarray(problem.up * rise)
    spread, torque = np.zeros((3, 3, len(frames))), np.zeros((3, len(frames)))
    for hold, own in zip(problem.holds, rises, strict=True):
        lever = cross(hold.spot.track - problem.pivot, problem.up) * hold.active
        spread, torque = spread + lever[:, None] * lever, torque + lever * (own - rise)
    spread = smooth(spread, 1.5 * radius) + _UPRIGHT * np.eye(3)[..., None] * (1 + smooth(count, radius))
    tilt = apply(inverse(spread), smooth(torque, 1.5 * radius))
    if problem.lean is None:
        return np.concatenate([problem.up * rise, tilt])
    height = np.mean(
        [
            dot(problem.pivot - hold.spot.track, problem.up)[hold.active].mean()
            for hold in problem.holds
            if hold.active.any()
        ]
        or 0
    )
    lean = problem.lean * (1.0 if len(problem.limbs) <= 2 else 0.5)
    return np.concatenate(
        [problem.up * rise + cross(lean, problem.up * height), tilt * (len(problem.limbs) > 2) + lean]
    )
