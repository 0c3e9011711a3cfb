"""Mixes an input pose with a solved one, and holds poses to their limits, outside a solver."""

from collections.abc import Sequence

import numpy as np

from ..maths.rotations import distance, from_vector, quaternion_to_vector, same_sign, to_quaternion
from ..maths.signals import spans
from ..maths.vectors import Array, multiply, transpose
from .limits import Bounds, Limit


def _limit_frames(limits: Sequence[Limit]) -> Array:
    return np.stack([np.eye(3) if limit.frame is None else limit.frame for limit in limits], -1)[..., None]


def _within(frames: Array, rotations: Array) -> Array:
    return multiply(multiply(transpose(frames), rotations), frames)


def made_legal(limits: Sequence[Limit], rotations: Array) -> Array:
    """The nearest rotations (3, 3, J, B) that the limits allow."""
    frames = _limit_frames(limits)
    return _within(transpose(frames), Bounds(limits).clamp(_within(frames, rotations)))


def blend_poses(limits: Sequence[Limit], given: Array, solved: Array, share: Array) -> Array:
    """Rotations (3, 3, J, F) that lie `share` (F,) of the way from `given` to `solved`.

    Through a run of blended frames a joint keeps going the same way round, and from a legal pose it stays legal.
    """
    blended = np.where(share > 0, solved, given)
    frames, bounds = _limit_frames(limits), Bounds(limits)
    for start, stop in spans((share > 0) & (share < 1)):
        a, b, part = given[..., start:stop], solved[..., start:stop], share[start:stop]
        way = quaternion_to_vector(same_sign(to_quaternion(multiply(transpose(a), b))))
        mixed = multiply(a, from_vector(way * part))
        if bounds.any:
            a, b = _within(frames, a), _within(frames, b)
            legal = (distance(bounds.clamp(a), a) < 1e-4).all(-1) & ~bounds.free
            mixed[:, :, legal] = _within(transpose(frames), bounds.blend(a, b, part))[:, :, legal]
        blended[..., start:stop] = mixed
    return blended
