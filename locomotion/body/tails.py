"""A walker's tail: it hangs or is carried, rises with speed, and swishes with each step."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import about
from ...maths.signals import cover
from ...maths.vectors import Array, Y, Z, apply, norm, smoothstep
from ..gait.manner import Manner
from ..gait.plan import Motion
from ..ground.terrain import Terrain
from .trailing import Strand
from .walker import Walker

_HANGS = (1.9, 1.3)  # of a leg: a tail that is longer is carried by its muscles
_THICK = (0.2, 0.12)  # and so is one whose root is thicker
_DROOP = np.radians([32, 70])  # below the level, at the root and the tip of one that hangs
_SAG = np.radians([30, 2])  # and of one that is carried
_HELD_UP = 0.6  # radians: one that rises more steeply, as a squirrel's does, stays up
_LOWEST = 0.85  # of its root's height, which it may drop by
_SWISH, _LATE = 0.45, 0.17  # radians to the side at its tip, and the cycles by which that is late, a leg of its length
_STREAMS = (0.3, 2.0, 0.75)  # the tempos between which it rises, and the share of its droop that it then loses


def swing_tail(walker: Walker, motion: Motion, terrain: Terrain) -> None:
    tail, amount = Strand.below(walker, walker.creature.body.tail), walker.amounts.tail
    if tail.bones and amount:
        tail.trail(_carried(tail, motion.manner, amount), amount, (motion, terrain))
    if walker.overruled.keys() & set(tail.bones):
        tail.keep_off_ground((motion, terrain))


def _carried(tail: Strand, manner: Manner, amount: float) -> Array:
    """(3, N + 1, F): its joints on the pelvis."""
    build, links = tail.walker.build, np.diff(tail.joints)
    ways = norm(links).cumsum()[:, None] / build.size
    along, below = ways / max(ways[-1, 0], 1e-30), np.arctan2(-links[2], -links[0])[:, None]
    droop, looseness = _hanging(tail, below, along)
    rises = np.maximum(
        _STREAMS[2] * smoothstep(manner.tempo, *_STREAMS[:2]), cover(manner.leaping, tail.walker.period).clip(0, 1)
    )
    pitch = droop - np.maximum(droop, 0) * rises - manner.tail * along * looseness
    turned = apply(about(Y[:, None], (below - pitch) * min(amount, 1)), links[..., None])
    # Each step sends a wave down it. An insect's is its abdomen, which does not wag.
    wave = np.sin(2 * np.pi * (manner.phase - _LATE * (1 + ways))) * manner.going * (1 - rises)
    turned = apply(about(Z[:, None], wave * _SWISH * along * amount * (len(build.legs) <= 4)), turned)
    return np.asarray(tail.joints[:, :1, None] + np.pad(turned.cumsum(1), ((0, 0), (1, 0), (0, 0))))


def _hanging(tail: Strand, below: Array, along: Array) -> tuple[Array, float]:
    """How far below the level each link (N, 1) points when it stands, and from 0 to 1 how loose the tail is."""
    walker, lengths = tail.walker, norm(np.diff(tail.joints))[:, None]
    # A bird's or a dinosaur's is a counterweight. A single bone may be a control that bends many.
    may_hang = (len(walker.build.pairs) > 1 or walker.uprightness > 0.5) and len(tail.bones) > 1
    if not may_hang or (below * lengths).sum() < -_HELD_UP * lengths.sum():
        return below, 0.0
    thickness = tail.radii[: (len(tail.bones) + 1) // 2].max() / walker.build.size
    loose = float(smoothstep(lengths.sum() / walker.build.size, *_HANGS) * smoothstep(thickness, *_THICK))
    least = np.interp(along, (0.3, 1), _SAG) * (1 - loose) + np.interp(along, (0, 0.7), _DROOP) * loose
    room = _LOWEST * max(tail.joints[2, 0] - tail.radii[-1], 0) / max((np.sin(least) * lengths).sum(), 1e-30)
    return np.maximum(np.arcsin(np.sin(least) * min(room, 1)), below), loose
