"""Locks one foot of a clip to the ground, toe and all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, from_quaternion, nearest_rotation, same_sign, to_quaternion
from ...maths.signals import cover, smooth
from ...maths.vectors import Array, Y, Z, apply, cross, multiply, norm, transpose, unapply, unit
from ...skeleton.anatomy.ends import ends_at_tail
from ...skeleton.poser import Poser
from ..contacts.contact import Contact, contacts_within
from ..creature import Creature, Leg
from ..terrain import Terrain
from .locking import FootClip, Locked, lock_foot, steady_toe


@dataclass(frozen=True)
class Placing:
    """`carry` takes the clip to where it is going, with its floor at height 0; `turning` (F,) is its yaw.

    `travels`: the carry has travel that the clip lacks. floor (F,): about the ground's height there.
    """

    carry: Affine
    turning: Array
    travels: bool
    floor: Array
    terrain: Terrain
    fps: float
    lurches: bool


def plant_foot(
    poser: Poser, creature: Creature, index: int, start: dict[str, Affine], contacts: list[Contact], placing: Placing
) -> tuple[Locked, list[Contact]]:
    """One foot's lock, and its contacts as they then hold. Its bones in `start` are steadied."""
    leg, first, last = creature.legs[index], int(poser.frames[0]), int(poser.frames[-1])
    bearing = [contact for contact in contacts if max(contact.start, first) <= min(contact.end, last)]
    own = contacts_within(contacts, first, last)
    if placing.lurches:
        _soften_roll(leg, start, placing.fps)
    _steady_toe(poser, leg, start, [contact for contact in bearing if not contact.slides], placing.fps)

    def locked() -> Locked:
        foot = _foot_clip(creature, index, start, placing)
        return lock_foot(foot, [contact.shifted(-first) for contact in own], placing.terrain, placing.fps)

    lock = locked()
    if _lift_toe(poser, creature, index, start, lock, placing):
        lock = locked()
    return lock, [contact.shifted(first) for contact in lock.held]


def _soften_roll(leg: Leg, start: dict[str, Affine], fps: float) -> None:
    """A foot that slaps down while it slides would jolt the knee once it is held."""
    if not leg.pointed:
        foot, rotation = start[leg.foot], nearest_rotation(start[leg.foot].linear)
        turn = multiply(from_quaternion(smooth(same_sign(to_quaternion(rotation)), 0.16 * fps)), transpose(rotation))
        for bone in [leg.foot, *leg.toes]:
            start[bone] = Affine.about(turn, foot.origin) @ start[bone]
        if leg.control:
            start[leg.control] = Affine.about(turn, foot.origin) @ start[leg.control]


def _steady_toe(poser: Poser, leg: Leg, start: dict[str, Affine], contacts: list[Contact], fps: float) -> None:
    """Keep the toe flat while it bears weight."""
    toe, first = leg.bones.toe, int(poser.frames[0])
    bearing = [(contact.start - first, contact.end - first) for contact in contacts if contact.bone == toe]
    if not _toe_key(leg) or not bearing:
        return
    frame = nearest_rotation(start[toe].linear)
    longest = max(bearing, key=lambda span: span[1] - span[0])
    middle = int(np.clip(sum(longest) // 2, 0, len(poser.frames) - 1))
    _turn_toe(poser, leg, start, steady_toe(apply(frame, unapply(frame[..., [middle]], Z)), bearing, fps))


def _lift_toe(
    poser: Poser, creature: Creature, index: int, start: dict[str, Affine], lock: Locked, placing: Placing
) -> bool:
    """Levelling a foot on its heel can push its toe under the ground. Returns whether the toe was bent up for that."""
    leg, toe, move = creature.legs[index], creature.legs[index].bones.toe, lock.move @ placing.carry
    if not (_toe_key(leg) and leg.skinned):
        return False
    joint, tip = start[toe].origin, start[toe].carry(creature.on_bone(leg, toe, creature.build.legs[index].sole.tip))
    planted = move.carry(tip)
    depth = np.nan_to_num(placing.terrain.height(planted, lock.ground) - planted[2]) * (lock.swing == 0)
    if depth.max() < 0.01 * creature.build.size:
        return False
    angle = cover(np.arcsin(np.clip(depth / norm(tip - joint), 0, 0.8)), 0.08 * placing.fps)
    _turn_toe(poser, leg, start, about(unit(cross(tip - joint, unapply(move.linear, Z))), angle))
    return True


def _toe_key(leg: Leg) -> str:
    """The bone that is keyed to turn the toe; empty if there is none."""
    return leg.bones.toe and (leg.bones.toe_control if leg.control else leg.bones.toe)


def _turn_toe(poser: Poser, leg: Leg, start: dict[str, Affine], turn: Array) -> None:
    """By `turn` (3, 3, F) in the world: in its keys, and in `start`."""
    toe = leg.bones.toe
    poser.turn(_toe_key(leg), start[toe].linear, turn)
    about_joint = Affine.about(turn, start[toe].origin)
    for bone in [toe, *(child for child in poser.skeleton.descendants(toe) if child in start)]:
        start[bone] = about_joint @ start[bone]


def _foot_clip(creature: Creature, index: int, start: dict[str, Affine], placing: Placing) -> FootClip:
    leg, shape = creature.legs[index], creature.build.legs[index]
    worlds = {bone: placing.carry @ start[bone] for bone in {*leg.all_bones, leg.bones.foot} & start.keys()}
    foot = worlds[leg.foot]
    ankle = foot.carry(leg.ankle)
    points = [ankle] + [worlds[bone].origin for bone in leg.toes]
    toes = [] if leg.skinned else [creature.skeleton[bone] for bone in leg.toes]
    points += [
        worlds[toe.name].carry(Y * toe.length * 0.6) for toe in toes if ends_at_tail(creature.skeleton, toe.name)
    ]
    if leg.skinned and not leg.pointed:
        ends = ((leg.foot, shape.sole.heel), (leg.bones.toe or leg.foot, shape.sole.tip))
        points += [worlds[bone].carry(creature.on_bone(leg, bone, point)) for bone, point in ends]
    # A foot's left axis stays level as it rolls, so it gives the steadier heading.
    left = (foot @ (leg.to_print @ creature.stance.world(leg.foot)).inverted()).linear[:, 1]
    heading = np.arctan2(-left[0], left[1])
    return FootClip(ankle, np.stack(points, 1), heading, placing.turning, placing.floor, shape.sole, shape.side, worlds)
