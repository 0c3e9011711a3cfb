"""Adds an animator's offsets to a posed clip, and fits its feet again."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take
from ...maths.rotations import from_vector, nearest_rotation, to_vector, yawed
from ...maths.signals import bridged, cover, peak, smooth
from ...maths.vectors import Array, Z, flat, multiply, norm, smoothstep, transpose
from ...skeleton.poser import Poser
from ..contacts.contact import Contact, in_turn
from ..creature import Creature, Leg
from ..faults import Stage
from ..legs import FootGoal, lower_body, pose_legs
from ..parts import sole_points
from .offsets import Offsets, add_offset
from .timeline import Timeline

_TAKES_FEET = (0.2, 0.4)  # of a leg: a body that is moved further aside than this takes its feet along
_STRAY = 0.015  # of a leg: what is left of joints that were turned to keep a foot where it was
_SHOWS = 0.02  # of a leg
_STRAIGHT, _WITHIN = 0.995, 2e-5  # of a leg


@dataclass(frozen=True)
class Refitted:
    """`gaps` (L, F) are how far each limb's end is from its place. `overruled` bones gave way, on those frames."""

    gaps: Array
    overruled: dict[str, Array]


def limb_worlds(poser: Poser, limbs: Iterable[Leg]) -> dict[str, Affine]:
    """Of the bones that place these limbs' ends."""
    bones = [bone for limb in limbs for bone in (limb.chain[0], limb.chain[-1], limb.foot, limb.carried) if bone]
    poser.prefetch(bones)
    return {bone: poser.world(bone).widened(len(poser.frames)) for bone in bones}


def add_offsets(
    poser: Poser,
    creature: Creature,
    offsets: Offsets,
    timeline: Timeline,
    held: Sequence[tuple[Leg, list[Contact]]],
    stage: Stage,
    bearing: Collection[str],
) -> Refitted:
    """`held` are the legs, and then any arms, with their contacts. They depend on the `bearing` bones.

    The offsets, the contacts and the stage are on the poser's frames.
    """
    limbs, body, size = [limb for limb, _ in held], creature.body.bone, creature.build.size
    count, left = len(poser.frames), dict(offsets)

    def add(bones: Iterable[str]) -> list[Affine]:
        for bone in [bone for bone in bones if bone in left]:
            add_offset(poser, bone, left.pop(bone), timeline)
        return [_move(poser.world(limb.carried or limb.foot), start[limb.carried or limb.foot]) for limb in limbs]

    if offsets.keys().isdisjoint(bearing):
        start, limbs = {}, []
        add(offsets)
        return Refitted(np.zeros((1, count)), {})
    start, planted = limb_worlds(poser, limbs), [_planted(own, count) for _, own in held]
    ankles = [start[limb.chain[-1]].carry(limb.point) for limb in limbs]
    overruled = _let_toes_lie(left, limbs, planted, poser.frames, stage.fps)
    carried = add(creature.above_body)
    hips = poser.world(body).origin
    by_leg = add([bone for leg in creature.legs for bone in (*leg.all_bones, leg.carried) if bone])
    by_all = add(offsets)
    edited = poser.world(body).origin
    aside = flat(edited - hips) * smoothstep(norm(flat(edited - hips)) / size, *_TAKES_FEET)

    moves = []
    for index, ((limb, contacts), ankle) in enumerate(zip(held, ankles, strict=True)):
        if index >= len(creature.legs):
            moves.append(mixed(by_all[index], IDENTITY, _around(planted[index], 0.25 * stage.fps), ankle))
            continue
        own = Affine(by_leg[index].linear, by_leg[index].origin + aside * (not limb.carried))
        own = _meant(carried[index], own, by_all[index], ankle, stage.fps)
        move = _standing_still(own, ankle, contacts, stage, 0 if limb.carried else _STRAY * size)
        soles = [start[limb.foot].carry(point) for point in _sole(creature, index)]
        was, lift = (
            stage.terrain.clearance(np.stack(points, 1), stage.floor, ~planted[index])
            for points in (soles, list(map(move.carry, soles)))
        )
        moves.append(Affine(move.linear, move.origin + Z * np.maximum(lift - was, 0)))
        far = norm(own.carry(ankle) - move.carry(ankle)) + 0.2 * size * norm(to_vector(_turn(own, move)))
        if (far > _SHOWS * size).any():
            overruled[limb.carried or limb.foot] = poser.frames[(far > _SHOWS * size) & planted[index]]
    gaps = put_limbs(poser, creature, limbs, start, moves, planted, stage.fps)
    overruled[body] = poser.frames[np.broadcast_to(norm(poser.world(body).origin - edited), count) > _SHOWS * size]
    return Refitted(gaps, {bone: frames for bone, frames in overruled.items() if len(frames)})


def put_limbs(
    poser: Poser,
    creature: Creature,
    limbs: Sequence[Leg],
    start: Mapping[str, Affine],
    moves: Sequence[Affine],
    planted: Sequence[Array],
    fps: float,
    straight: float = _STRAIGHT,
) -> Array:
    """Each of `moves` carries a limb's end from its `start`. Returns the gaps (L, F).

    The body comes down until no leg is straighter than it was, or than the share `straight` of its length.
    """
    goals, drop = [], np.zeros(len(poser.frames))
    lengths = {leg.foot: shape.length for leg, shape in zip(creature.legs, creature.build.legs, strict=True)}
    poser.prefetch(limb.chain[0] for limb in limbs)
    for limb, move, down in zip(limbs, moves, planted, strict=True):
        end = start[limb.chain[-1]].carry(limb.point)
        own = replace(limb, ankle=start[limb.foot].inverted().carry(end))
        goals.append(FootGoal(own, start, move, down * 1.0, 1.0 - down, keeps_bends=True))
        if (length := lengths.get(limb.foot)) is not None:
            reach = np.maximum(norm(end - start[limb.chain[0]].origin), straight * length)
            way = poser.world(limb.chain[0]).origin - move.carry(end)
            drop = np.maximum(drop, way[2] - np.sqrt(np.maximum(reach**2 - norm(flat(way)) ** 2, reach**2 / 4)))
    lower_body(poser, creature, cover(drop * (drop > _WITHIN * creature.build.size), 0.2 * fps))
    return pose_legs(poser, creature, goals, 0.25 * fps, _WITHIN)


def mixed(first: Affine, second: Affine, share: Array, point: Array) -> Affine:
    """Between two rigid moves, by `share` (F,) of the second. The `point` (3, F) goes straight."""
    turn = multiply(from_vector(to_vector(_turn(first, second)) * share), first.linear)
    return _taking(point, first.carry(point) * (1 - share) + second.carry(point) * share, turn)


def _turn(first: Affine, second: Affine) -> Array:
    return multiply(second.linear, transpose(first.linear))


def _taking(point: Array, to: Array, turn: Array) -> Affine:
    about = Affine.about(turn, point)
    return Affine(turn, about.origin + to - point)


def _move(now: Affine, was: Affine) -> Affine:
    """The rigid move between two matrices of a bone."""
    return _taking(was.origin, now.origin, nearest_rotation((now @ was.inverted()).linear))


def _planted(contacts: list[Contact], count: int) -> Array:
    flags = np.zeros(count, bool)
    for contact in contacts:
        flags[contact.during] = True
    return flags


def _around(flags: Array, frames: float) -> Array:
    """1 on the flags, easing to 0 over about that many frames."""
    return smooth(peak(flags * 1.0, frames / 2), frames / 2)


def _sole(creature: Creature, index: int) -> list[Array]:
    """The heel and the ball, in the foot's space."""
    foot, stance = creature.legs[index].foot, creature.stance
    return [(stance.world(foot).inverted() @ stance.world(b)).carry(p) for b, p in sole_points(creature, index)[:2]]


def _let_toes_lie(
    offsets: dict[str, Array], limbs: Sequence[Leg], planted: Sequence[Array], frames: Array, fps: float
) -> dict[str, Array]:
    """Takes the offsets off what would roll a planted foot. Returns the frames that this changes, by bone."""
    changed = {}
    for limb, down in zip(limbs, planted, strict=True):
        for bone in offsets.keys() & {limb.bones.toe, limb.bones.toe_control, limb.bones.heel_control} - {""}:
            changed[bone] = frames[down & (norm(offsets[bone][3:6]) > 0.05)]
            offsets[bone] = offsets[bone] * (1 - _around(down, 0.12 * fps))
    return changed


def _meant(carried: Affine, by_leg: Affine, by_all: Affine, ankle: Array, fps: float) -> Affine:
    """A leg's own edits move its foot, unless they only make up for the body's."""
    apart = [smooth(norm(own.carry(ankle) - carried.carry(ankle)), 0.2 * fps) for own in (by_leg, by_all)]
    return mixed(by_leg, by_all, smooth((apart[1] < apart[0]) * 1.0, 0.1 * fps), ankle)


def _standing_still(move: Affine, ankle: Array, contacts: list[Contact], stage: Stage, least: float) -> Affine:
    """Through each support phase the `move` becomes one shift and turn along the ground. The swings make up for it."""
    count, belt = ankle.shape[1], (stage.belt or IDENTITY).widened(ankle.shape[1])
    phases = [slice(phase[0].start, phase[-1].end + 1) for phase in in_turn(contacts)]
    if not phases:
        return move
    on_belt = (belt.inverted() @ move @ belt).widened(count)
    spots = belt.inverted().carry(ankle)
    rows = np.r_[flat(on_belt.carry(spots) - spots), np.arctan2(on_belt.linear[1, 0], on_belt.linear[0, 0])[None]]
    usual = np.array([np.median(rows[:, phase], 1) for phase in phases]).T
    if stage.seam is not None and phases[0].start == 0 and phases[-1].stop == count:
        usual[:, [0, -1]] = usual[:, [0, -1]].mean(1, keepdims=True)
    usual[:3] *= norm(usual[:3]) > least

    middles = np.array([(phase.start + phase.stop - 1) // 2 for phase in phases])
    here = spots[:, middles]
    heights = [
        stage.terrain.height(take(belt, middles).carry(own), stage.floor[middles], middles)
        for own in (here, here + usual[:3])
    ]
    usual[2] = np.nan_to_num(heights[1] - heights[0])
    which = np.maximum(np.searchsorted([phase.start for phase in phases], np.arange(count), "right") - 1, 0)
    still = belt @ take(_taking(here, here + usual[:3], yawed(usual[3])), which) @ belt.inverted()
    fix = np.r_[still.carry(ankle) - move.carry(ankle), to_vector(_turn(move, still))]
    fix = bridged(fix, _planted(contacts, count))
    return _taking(ankle, move.carry(ankle) + fix[:3], multiply(from_vector(fix[3:]), move.linear))
