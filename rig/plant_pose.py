"""Puts a clip on the ground: carries it along, locks its feet, and fits its body to them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..locomotion.body import follow_ground, footing
from ..locomotion.locking import Clip, Locked, Touch, lock_foot
from ..locomotion.signals import yawed
from ..locomotion.terrain import Terrain
from ..solvers.affine import Affine
from ..solvers.vectors import Array, Z, apply, multiply, norm, transpose
from .clip_feet import leg_bones, world_of
from .contacts import Held
from .figure import Figure, poles_of
from .legwork import FootGoal, fit_body, pose_legs
from .puppet import Puppet, top_bones
from .sampling import Motion
from .wiring import Wiring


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


@dataclass(frozen=True)
class Planted:
    """For each leg that was planted, by index: its contacts as they now hold, and its lock. gaps (L, F)."""

    contacts: dict[int, list[Held]]
    locks: dict[int, Locked]
    gaps: Array


def carried_bones(figure: Figure) -> list[str]:
    """Controls that must go with the body, though they do not hang from it."""
    wiring, rig = Wiring(), figure.rig
    bones = [pole for leg in figure.legs for pole in leg.followers]
    for arm in [arm for arm in figure.body.arms if arm.control]:
        bones += [arm.control, *poles_of(rig, [arm.root, rig.pose.bones[arm.hand].parent.name], wiring)]
    return list(dict.fromkeys(bones))


def bones_to_read(figure: Figure) -> list[str]:
    return [*carried_bones(figure), *top_bones(figure.rig, Wiring()), *(leg.control for leg in figure.legs)]


def plant_clip(
    puppet: Puppet, figure: Figure, motion: Motion, contacts: dict[int, list[Held]], placing: Placing
) -> Planted:
    """Plant the legs that `contacts` has. The body moves only if that is all of them."""
    first, count, whole = int(motion.frames[0]), len(motion.frames), len(contacts) == len(figure.legs)
    start = {bone: world_of(figure, motion, bone) for ob, bone in motion.matrices if ob == figure.rig}
    locks, held, goals = {}, {}, []
    for index, own in contacts.items():
        own = [
            contact
            for contact in own
            if contact.end >= first and contact.start < first + count and contact.start <= contact.end
        ]
        touches = [
            Touch(
                (placing.carry @ start[c.bone]).carry(c.point),
                max(c.start - first, 0),
                min(c.end - first, count - 1),
                c.slides,
                place,
            )
            for place, c in enumerate(own)
        ]
        lock = locks[index] = lock_foot(_clip(figure, index, start, placing), touches, placing.terrain, placing.fps)
        held[index] = [
            replace(own[touch.source], start=first + touch.start, end=first + touch.end) for touch in lock.held
        ]
        leg = figure.legs[index]
        goal = FootGoal(
            leg, start, lock.move @ placing.carry, footing(lock.swing), np.sin(np.pi * lock.swing), np.zeros(1)
        )
        # A knee may straighten only part of the way that it has left, as it snaps near the end.
        span = norm(start[leg.chain[-1]].carry(leg.point) - start[leg.chain[0]].origin)
        joints = np.stack([*(start[bone].origin for bone in leg.chain), start[leg.chain[-1]].carry(leg.point)], 1)
        length = norm(np.diff(joints, axis=1)).sum(0)
        goals.append(replace(goal, reach=span + 0.6 * (length - span)))
    if whole:
        _carry_body(puppet, figure, start, np.array([lock.ground for lock in locks.values()]), placing)
    goals, _ = fit_body(puppet, figure, goals, 0.25 * placing.fps, lower=whole)
    if whole and (followers := carried_bones(figure)):
        moved = puppet.world(figure.body.bone) @ start[figure.body.bone].inverted()
        puppet.put({bone: moved @ start[bone] for bone in followers})
    return Planted(held, locks, pose_legs(puppet, figure, goals, 0.25 * placing.fps))


def _clip(figure: Figure, index: int, start: dict[str, Affine], placing: Placing) -> Clip:
    leg, shape = figure.legs[index], figure.build.legs[index]
    worlds = {bone: placing.carry @ start[bone] for bone in leg_bones(leg)}
    foot = worlds[leg.foot]
    ankle = foot.carry(leg.point) if leg.pointed else foot.origin
    points = [ankle] + [worlds[bone].origin for bone in leg.toes]
    if leg.skinned and not leg.pointed:
        ends = ((leg.foot, shape.sole.heel), (leg.settings.toe or leg.foot, shape.sole.tip))
        points += [worlds[bone].carry(figure.on_bone(leg, bone, point)) for bone, point in ends]
    # A foot's left axis stays level as it rolls, so it gives the steadier heading.
    left = (foot @ (leg.to_print @ figure.stance[leg.foot]).inverted()).linear[:, 1]
    heading = np.arctan2(-left[0], left[1])
    return Clip(ankle, np.stack(points, 1), heading, placing.turning, placing.floor, shape.sole, shape.side)


def _carry_body(puppet: Puppet, figure: Figure, start: dict[str, Affine], grounds: Array, placing: Placing) -> None:
    body, wiring = figure.body.bone, Wiring()
    floor, tilt = follow_ground(figure.build.homes, grounds, 0.4 * placing.fps)
    carry = Affine(placing.carry.linear, placing.carry.origin + Z * floor)
    if placing.travels:
        free = not wiring.constraints(figure.place(""))
        puppet.put(
            {bone: carry @ start[bone] for bone in ([""] if free else top_bones(figure.rig, wiring)) if bone != body}
        )
    placed = carry @ start[body]
    if not figure.build.is_biped:
        hips = np.stack([carry.carry(start[leg.chain[0]].origin) for leg in figure.legs], 1)
        ahead = (hips * figure.build.hips[0, :, None]).sum(1)
        heading = yawed(np.arctan2(ahead[1], ahead[0]))
        turn, middle = multiply(multiply(heading, tilt), transpose(heading)), hips.mean(1)
        placed = Affine(turn, middle - apply(turn, middle)) @ placed
    puppet.put({body: placed}, rotate=placing.travels or not figure.build.is_biped)
