"""Puts a planned walk on a rig."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import SurefootError
from ...maths.affine import Affine
from ...maths.rotations import arc, from_vector, nearest_rotation
from ...maths.vectors import Array, X, Z, across, apply, dot, multiply, norm, unapply, unit
from ...rig.ik.hints import is_twist_bone
from ...rig.keys.rig_poser import Puppet, top_bones
from ...rig.scene.checks import bone_path
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.selection import is_end_marker
from ...solvers.chain import Hints
from ..build import Build
from ..fit.body import footing
from ..fit.legs import FootGoal, bend_toes, fit_body, hips_of, pose_legs
from ..measuring import Creature, poles_of
from .foot_motion import rolled
from .manner import Amounts, follow_tail, swing_arm
from .plan import Walk


def travel_bones(creature: Creature, travel: str) -> list[str]:
    """What is keyed to carry the creature along; "" is the object."""
    rig, dependencies = creature.rig, Dependencies()
    if travel == "OBJECT":
        for _, constraint in dependencies.constraints(creature.place("")):
            raise SurefootError(
                f"The constraint '{constraint.name}' moves '{rig.name}'. Disable it, or put Travel on a bone."
            )
        return [""]
    if travel == "ROOT" and not creature.body.root:
        raise SurefootError(
            f"'{rig.name}' has no bone above its body '{creature.body.bone}'. Put Travel on the Object or the Hips."
        )
    if rig.data.bones[creature.body.bone].use_connect:
        raise SurefootError(
            f"The body bone '{creature.body.bone}' is connected, so it cannot move. Pick its parent as the Body."
        )
    return [bone for bone in top_bones(rig, dependencies) if bone != creature.body.bone] if travel == "ROOT" else []


def pose_walk(
    poser: Puppet, creature: Creature, build: Build, walk: Walk, amounts: Amounts, carriers: list[str]
) -> Array:
    """Returns (L, F): how far each foot is from where it should be."""
    stance, body, manner = creature.stance, creature.body, walk.manner
    travel, carried = walk.travel @ creature.to_creature, walk.body @ creature.to_creature
    # The object keeps its own height above the floor, whatever its feet's was at rest.
    poser.put({bone: _level_with_floor(creature, travel @ stance[bone], walk) for bone in carriers})
    poser.put({body.bone: carried @ stance[body.bone]})

    def turn(bone: str, rotation: Array) -> None:
        poser.turn(bone, (creature.to_creature @ stance[bone]).linear, rotation)

    for bones, vector in (
        (_spine(creature, body.chest, body.bone), manner.chest),
        (_spine(creature, body.head, body.chest or body.bone)[-2:], manner.head),
    ):
        for bone in bones:
            turn(bone, from_vector(vector / len(bones)))
    tail = _tail(creature)
    hang = (creature.head(tail[0]) - creature.head(tail[-1]))[:, 0] if tail else np.zeros(3)
    wags = follow_tail(
        len(tail), manner, amounts, walk.rhythm.period, build.size, float(np.arctan2(hang[2], abs(hang[0])))
    )
    for bone, vector in zip(tail, wags, strict=True):
        turn(bone, from_vector(vector))

    goals = []
    for leg, shape, foot in zip(creature.legs, build.legs, walk.feet, strict=True):
        flat = foot.pose @ rolled(shape.sole, foot.bend).inverted() if leg.settings.heel_control else foot.pose
        free = np.sin(np.pi * foot.swing)
        goals.append(
            FootGoal(
                leg,
                stance,
                foot.pose @ leg.to_print,
                footing(foot.swing),
                free,
                np.array([shape.reach]),
                flat @ leg.to_print,
            )
        )
        bend_toes(poser, creature, leg, foot.bend)
    goals, drop = fit_body(poser, creature, goals, 0.15 * walk.rhythm.period)
    carried = Affine(carried.linear, carried.origin - Z * drop)

    hips, followers = hips_of(poser, goals), {}
    poles = [pole for leg in creature.legs for pole in leg.followers]
    for index, goal in enumerate(goals):
        goals[index] = goal = _with_knee(goal, index, creature, walk, hips[:, index])
        for pole in goal.leg.followers:
            followers[pole] = carried @ stance[pole]
            if poles.count(pole) == 1 and not goal.leg.pointed:  # far enough out that no step passes it
                toward = np.sign(
                    dot(creature.head(pole) - creature.head(goal.leg.chain[1]), X) * _knee_side(creature, index)[0][0]
                )
                spot = (hips[:, index] + goal.ankle) / 2 + goal.pole_side * toward * build.size
                followers[pole] = Affine(followers[pole].linear, spot)
    for arm in body.arms:
        followers |= _swing(poser, creature, arm, carried, (build, walk, amounts))
    poser.put(followers)
    return pose_legs(poser, creature, goals, 0.2 * walk.rhythm.period)


def _level_with_floor(creature: Creature, carried: Affine, walk: Walk) -> Affine:
    above = carried.origin[2] - walk.travel.origin[2]
    return Affine(carried.linear, carried.origin - Z * above * (np.abs(above) > 0.5 * creature.build.size))


def _spine(creature: Creature, top: str, below: str) -> list[str]:
    """The free bones from above `below` up to `top`, which share a turn."""
    if not top:
        return []
    bone, dependencies = creature.rig.pose.bones[top], Dependencies()
    above = [parent.name for parent in bone.parent_recursive]
    between = above[: above.index(below)][::-1] if below in above else []
    hips = {
        parent.name for leg in creature.legs[:2] for parent in creature.rig.pose.bones[leg.chain[0]].parent_recursive
    }
    if any(dependencies.constraints(creature.place(name)) for name in between):
        return [top]
    return [name for name in between if name not in hips] + [top]


def _tail(creature: Creature) -> list[str]:
    bones, dependencies = list[str](), Dependencies()
    bone = creature.rig.data.bones.get(creature.body.tail)
    while bone is not None and not is_end_marker(bone):
        if not dependencies.constraints(creature.place(bone.name)) and (
            bone.use_deform or creature.rig.pose.bones[bone.name].custom_shape or not bones or bone.use_connect
        ):
            bones.append(bone.name)
        bone = max(bone.children, key=lambda child: len(child.children_recursive), default=None)
    return bones


def _swing(
    poser: Puppet, creature: Creature, arm: Any, carried: Affine, motion: tuple[Build, Walk, Amounts]
) -> dict[str, Affine]:
    """Key an arm's bones, or return where its control and poles should go."""
    build, walk, amounts = motion
    path = [bone.name for bone in bone_path(creature.rig, arm.root, arm.hand, f"Arm '{arm.name}'")]
    heads = np.concatenate([creature.head(name) for name in path], 1)
    along = np.concatenate([[0], norm(np.diff(heads)).cumsum()])
    inner = [index for index in range(1, len(path) - 1) if not is_twist_bone(path[index])]
    if not inner:
        return {}
    elbow = min(inner, key=lambda index: abs(along[index] / along[-1] - 0.5))
    joints = heads[:, [0, elbow, -1]]
    upper, lower = swing_arm(joints, build, walk.manner, amounts, walk.rhythm.period)
    if not arm.control:
        for bone, rotation in ((path[0], upper), (path[elbow], lower)):
            poser.turn(bone, (creature.to_creature @ creature.stance[bone]).linear, rotation)
        return {}

    chest = Affine.about(from_vector(walk.manner.chest), joints[:, :1] * [[1], [0], [1]])
    shoulder = carried @ creature.to_creature.inverted() @ chest @ Affine.about(upper, joints[:, :1])
    hand = shoulder @ Affine.about(lower, joints[:, 1:2])
    poles = {
        pole: shoulder @ creature.to_creature @ creature.stance[pole]
        for pole in poles_of(creature.rig, path, Dependencies())
    }
    return poles | {arm.control: hand @ creature.to_creature @ creature.stance[arm.control]}


def _knee_side(creature: Creature, index: int) -> tuple[Array, Array]:
    """In creature space: the side that a knee keeps, and the line from hip to ankle.

    That is its side in the stance. A straight one bends forwards, or back on a foreleg.
    """
    leg, build = creature.legs[index], creature.build
    joints = np.concatenate(
        [
            *(creature.head(bone) for bone in leg.chain),
            creature.to_creature.carry(creature.stance[leg.chain[-1]].carry(leg.point)),
        ],
        1,
    )
    line = unit(joints[:, -1:] - joints[:, :1])
    offsets = across(joints[:, 1:-1] - joints[:, :1], line)
    clear = norm(offsets) > 0.035 * build.legs[index].length
    side = Z if build.is_splayed else -X if build.rows[index] else X
    if clear.any():
        first = int(clear.argmax())
        lobe = np.cumprod((dot(offsets, offsets[:, [first]]) > 0) | (np.arange(len(clear)) < first)) > 0
        side = offsets[:, lobe].sum(1, keepdims=True)
    return unit(across(side, line), X), line


def _with_knee(goal: FootGoal, index: int, creature: Creature, walk: Walk, hip: Array) -> FootGoal:
    leg, (side, line) = goal.leg, _knee_side(creature, index)
    # An upright leg's knee turns with its foot; a splayed one's with the body.
    frame = walk.body.linear if leg.pointed else walk.feet[index].pose.linear
    if not leg.pointed:
        heading = unit(frame[:, 1] + walk.body.linear[:, 1])
        frame = multiply(arc(walk.travel.linear[:, 1], heading * [[1], [1], [0]]), walk.travel.linear)
    now = apply(frame, apply(arc(line, unapply(frame, goal.ankle - hip)), side))
    last = nearest_rotation((creature.to_creature @ creature.stance[leg.chain[-1]]).linear)
    twists = frozenset(joint for joint, bone in enumerate(leg.chain) if is_twist_bone(bone))
    toe = unapply(last, side)[:, 0] * np.sign(np.linalg.det(creature.stance[""].linear[..., 0]))
    return replace(goal, pole_side=now, hints=Hints(twists, toe=lambda: toe))
