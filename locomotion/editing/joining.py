"""Joins a walk to the acting around it: its route to where the creature stands, and its pose to the acting's."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.polylines import distances
from ...maths.rotations import nearest_rotation, slerp, wrap, yawed
from ...maths.vectors import Array, Y, apply, flat, norm, smoothstep
from ...skeleton.bone import Basis
from ...skeleton.clip import Clip
from ...skeleton.poser import Poser
from ..creature import Creature
from ..route.course import Course
from .refit import limb_worlds, mixed, put_limbs

_BENDS_FOR, _BENDS_OVER = 1.0, 3.0  # leg lengths: how far aside a route is bent to the creature, and over what way


@dataclass(frozen=True)
class Joined:
    """A route's `points` (3, N). A share of the route as drawn is `start` + `scale` times that share of it."""

    points: Array
    start: float = 0.0
    scale: float = 1.0

    def share(self, drawn: float) -> float:
        return drawn if drawn in (0, 1) else float(np.clip(self.start + self.scale * drawn, 1e-6, 1 - 1e-6))


def standing_place(creature: Creature, clip: Clip) -> Course:
    """Where the creature stands in a clip that has its feet and body: amid its feet, facing as its hips do."""
    body = creature.body.bone
    left = apply((clip.track(body) @ (creature.to_creature @ creature.stance.world(body)).inverted()).linear, Y)
    yaw = np.arctan2(-left[0], left[1])
    feet = np.array([clip.track(leg.foot).origin - apply(yawed(yaw), creature.head(leg.foot)) for leg in creature.legs])
    return Course(np.r_[feet[:, :2].mean(0), feet[:, 2:].min(0)], yaw)


def footprint_under(creature: Creature, index: int, foot: Affine, heading: float) -> tuple[float, float, float]:
    """The x, y and yaw of that leg's footprint, for its foot's matrix. A pointed leg takes the body's `heading`."""
    leg = creature.legs[index]
    frame = foot @ (leg.to_print @ creature.stance.world(leg.foot)).inverted()
    yaw = heading if leg.pointed else float(np.arctan2(-frame.linear[0, 1, 0], frame.linear[1, 1, 0]))
    spot = frame.carry(creature.build.legs[index].sole.ball[:, None])
    x, y, _ = (spot - apply(yawed(np.array([yaw])), creature.build.legs[index].sole.ball[:, None]))[:, 0]
    return float(x), float(y), yaw


def joined_route(points: Array, start: Array, end: Array | None, size: float) -> Joined:
    """The route from `start` (3, 1), and to `end` if given. It is bent to one nearby, and led to one further off."""
    length = float(distances(flat(points))[-1])
    points, added = _from(points, start, size)
    if end is not None:
        points = _from(points[:, ::-1], end, size)[0][:, ::-1]
    whole = max(float(distances(flat(points))[-1]), 1e-30)
    return Joined(points, added / whole, length / whole)


def _from(points: Array, start: Array, size: float) -> tuple[Array, float]:
    """And how much longer that makes the route's head."""
    along = distances(flat(points))
    if norm(flat(points[:, :1] - start))[0] < 1e-4 * size:
        return points, 0.0
    even = np.union1d(along, np.linspace(0, along[-1], int(min(10 * along[-1] / size, 1e5)) + 2))
    points = np.array([np.interp(even, along, row) for row in points])
    apart = norm(flat(points - start))
    # It joins where the route first comes nearest, unless that would leave out most of it.
    nearest = np.flatnonzero((apart < _BENDS_FOR * size) & (np.diff(apart, append=np.inf) >= 0) & (even < even[-1] / 2))
    first = int(nearest[0]) if len(nearest) else 0
    points, rest, over = points[:, first:], even[first:] - even[first], min(_BENDS_OVER * size, even[-1] - even[first])
    if apart[first] < over * _BENDS_FOR / _BENDS_OVER:
        return points + flat(start - points[:, :1]) * smoothstep(rest, over, 0), -float(even[first])
    return np.c_[start, points], float(apart[first] - even[first])


def eased_from(course: Course, start: Course, frames: float) -> Course:
    """A leader's course, which the creature joins over so many frames."""
    share = smoothstep(np.arange(len(course.yaw)), frames, 0)
    position = course.position + flat(start.position - course.position[:, :1]) * share
    return Course(position, course.yaw + wrap(start.yaw - course.yaw[:1]) * share)


def blend_pose(
    poser: Poser,
    creature: Creature,
    acting: Mapping[tuple[str, str], Basis],
    feet: list[Affine],
    share: Array,
    held: Collection[str],
    fps: float,
) -> None:
    """From the `acting`, by bone and part, into the poser's own pose by `share` (F,). Its `feet` go straight there.

    `held` bones have no say in the acting, so they are at the poser's own as soon as that has any share.
    """
    start, count = limb_worlds(poser, creature.legs), len(share)
    blended = {}
    for (bone, name), basis in acting.items():
        old, new = (widen(getattr(own, name), count) for own in (basis, poser.basis(bone)))
        own = np.ceil(share) if bone in held else share
        blended[bone, name] = slerp(old, new, own) if name == "rotation" else old + (new - old) * own
        poser.set(bone, **{name: blended[bone, name]})
    moves = []
    for leg, foot in zip(creature.legs, feet, strict=True):
        ankle, move = start[leg.foot].carry(leg.ankle), foot @ start[leg.foot].inverted()
        move = Affine.about(nearest_rotation(move.linear), ankle)
        moves.append(mixed(Affine(move.linear, move.origin + foot.carry(leg.ankle) - ankle), IDENTITY, share, ankle))
    blends = (share > 0) & (share < 1)
    put_limbs(poser, creature, creature.legs, start, moves, [blends] * len(moves), fps, straight=1.0)
    for (bone, name), own in blended.items():
        poser.set(bone, **{name: np.where(blends, getattr(poser.basis(bone), name), own)})
