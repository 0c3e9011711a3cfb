"""Locks one foot of a clip to the ground, toe and all."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, from_quaternion, nearest_rotation, same_sign, to_quaternion
from ...maths.signals import cover, smooth
from ...maths.vectors import Array, Y, Z, apply, cross, multiply, norm, transpose, unapply, unit
from ...rig.keys.rig_poser import Puppet
from ...rig.settings.contacts import Held
from ..contacts.finding import leg_bones
from ..measuring import Creature, LegRig, ends_foot
from ..terrain import Terrain
from .locking import Clip, Locked, Touch, lock_foot, steady_toe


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
    poser: Puppet, creature: Creature, index: int, start: dict[str, Affine], contacts: list[Held], placing: Placing
) -> tuple[Locked, list[Held]]:
    """One foot's lock, and its contacts as they then hold. Its bones in `start` are steadied."""
    leg, first, last = creature.legs[index], int(poser.frames[0]), int(poser.frames[-1])
    own = [held for held in contacts if max(held.start, first) <= min(held.end, last)]
    if placing.lurches:
        _soften_roll(leg, start, placing.fps)
    _steady_toe(poser, leg, start, [held for held in own if not held.slides], placing.fps)

    def locked() -> Locked:
        touches = []
        for place, held in enumerate(own):
            track, span = (
                (placing.carry @ start[held.bone]).carry(held.point),
                np.clip([held.start, held.end], first, last),
            )
            touches.append(Touch(track, int(span[0]) - first, int(span[1]) - first, held.slides, place))
        return lock_foot(_clip(creature, index, start, placing), touches, placing.terrain, placing.fps)

    lock = locked()
    if _lift_toe(poser, creature, index, start, lock, placing):
        lock = locked()
    return lock, [replace(own[touch.source], start=first + touch.start, end=first + touch.end) for touch in lock.held]


def _soften_roll(leg: LegRig, start: dict[str, Affine], fps: float) -> None:
    """A foot that slaps down while it slides would jolt the knee once it is held."""
    if not leg.pointed:
        foot, rotation = start[leg.foot], nearest_rotation(start[leg.foot].linear)
        turn = multiply(from_quaternion(smooth(same_sign(to_quaternion(rotation)), 0.16 * fps)), transpose(rotation))
        for bone in [leg.foot, *leg.toes]:
            start[bone] = Affine.about(turn, foot.origin) @ start[bone]
        if leg.control:
            start[leg.control] = Affine.about(turn, foot.origin) @ start[leg.control]


def _steady_toe(poser: Puppet, leg: LegRig, start: dict[str, Affine], contacts: list[Held], fps: float) -> None:
    """Keep the toe flat while it bears weight."""
    toe, first = leg.settings.toe, int(poser.frames[0])
    bearing = [(held.start - first, held.end - first) for held in contacts if held.bone == toe]
    if not _toe_key(leg) or not bearing:
        return
    frame = nearest_rotation(start[toe].linear)
    longest = max(bearing, key=lambda span: span[1] - span[0])
    middle = int(np.clip(sum(longest) // 2, 0, len(poser.frames) - 1))
    _turn_toe(poser, leg, start, steady_toe(apply(frame, unapply(frame[..., [middle]], Z)), bearing, fps))


def _lift_toe(
    poser: Puppet, creature: Creature, index: int, start: dict[str, Affine], lock: Locked, placing: Placing
) -> bool:
    """Levelling a foot on its heel can push its toe under the ground. Returns whether the toe was bent up for that."""
    leg, toe, move = creature.legs[index], creature.legs[index].settings.toe, lock.move @ placing.carry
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


def _toe_key(leg: LegRig) -> str:
    """The bone that is keyed to turn the toe; empty if there is none."""
    return leg.settings.toe and (leg.settings.toe_control if leg.control else leg.settings.toe)


def _turn_toe(poser: Puppet, leg: LegRig, start: dict[str, Affine], turn: Array) -> None:
    """By `turn` (3, 3, F) in the world: in its keys, and in `start`."""
    toe = leg.settings.toe
    poser.turn(_toe_key(leg), start[toe].linear, turn)
    about_joint = Affine.about(turn, start[toe].origin)
    for bone in [toe, *(child.name for child in poser.rig.data.bones[toe].children_recursive if child.name in start)]:
        start[bone] = about_joint @ start[bone]


def _clip(creature: Creature, index: int, start: dict[str, Affine], placing: Placing) -> Clip:
    leg, shape = creature.legs[index], creature.build.legs[index]
    worlds = {bone: placing.carry @ start[bone] for bone in leg_bones(leg)}
    foot = worlds[leg.foot]
    ankle = foot.carry(leg.ankle)
    points = [ankle] + [worlds[bone].origin for bone in leg.toes]
    toes = [creature.rig.data.bones[bone] for bone in leg.toes if not leg.skinned]
    points += [worlds[toe.name].carry(Y * toe.length * 0.6) for toe in toes if ends_foot(toe)]
    if leg.skinned and not leg.pointed:
        ends = ((leg.foot, shape.sole.heel), (leg.settings.toe or leg.foot, shape.sole.tip))
        points += [worlds[bone].carry(creature.on_bone(leg, bone, point)) for bone, point in ends]
    # A foot's left axis stays level as it rolls, so it gives the steadier heading.
    left = (foot @ (leg.to_print @ creature.stance[leg.foot]).inverted()).linear[:, 1]
    heading = np.arctan2(-left[0], left[1])
    return Clip(ankle, np.stack(points, 1), heading, placing.turning, placing.floor, shape.sole, shape.side)
