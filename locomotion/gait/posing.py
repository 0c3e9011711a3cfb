"""Puts a planned walk on a skeleton."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import arc, from_vector, nearest_rotation
from ...maths.vectors import Array, X, Z, across, apply, dot, flat, multiply, norm, unapply, unit
from ...skeleton.anatomy.names import is_end_marker, is_twist_bone
from ...skeleton.poser import Poser
from ...solvers.chain import Hints
from ..build import Build
from ..contacts.contact import Contact
from ..creature import ArmBones, Creature
from ..legs import FootGoal, bend_toes, pose_legs
from .carriage import fit_body, footing, hips_of
from .foot_motion import rolled
from .manner import Amounts, follow_tail, swing_arm
from .plan import Walk


def pose_walk(
    poser: Poser, creature: Creature, build: Build, walk: Walk, amounts: Amounts, carriers: list[str]
) -> Array:
    """Returns (L, F): how far each foot is from where it should be."""
    stance, body, manner = creature.stance, creature.body, walk.manner
    travel, carried = walk.travel @ creature.to_creature, walk.body @ creature.to_creature
    # The object keeps its own height above the floor, whatever its feet's was at rest.
    poser.put({bone: _level_with_floor(creature, travel @ stance.world(bone), walk) for bone in carriers})
    poser.put({body.bone: carried @ stance.world(body.bone)})

    def turn(bone: str, rotation: Array) -> None:
        poser.turn(bone, (creature.to_creature @ stance.world(bone)).linear, rotation)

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
        unrolled = foot.pose @ rolled(shape.sole, foot.bend).inverted() if leg.bones.heel_control else foot.pose
        free = np.sin(np.pi * foot.swing)
        goals.append(
            FootGoal(
                leg,
                {bone: stance.world(bone) for bone in (leg.foot, leg.carried)},
                foot.pose @ leg.to_print,
                footing(foot.swing),
                free,
                unrolled @ leg.to_print,
            )
        )
        bend_toes(poser, creature, leg, foot.bend)
    reaches = np.array([[shape.reach] for shape in build.legs])
    goals, drop = fit_body(poser, creature, goals, reaches, 0.15 * walk.rhythm.period)
    carried = Affine(carried.linear, carried.origin - Z * drop)

    hips, followers = hips_of(poser, goals), {}
    poles = [pole for leg in creature.legs for pole in leg.poles]
    for index, goal in enumerate(goals):
        goals[index] = goal = _with_knee(goal, index, creature, walk, hips[:, index])
        for pole in goal.leg.poles:
            followers[pole] = carried @ stance.world(pole)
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
    above = creature.skeleton.ancestors(top)
    between = above[: above.index(below)][::-1] if below in above else []
    hips = {bone for leg in creature.legs[:2] for bone in creature.skeleton.ancestors(leg.chain[0])}
    if creature.body.constrained.intersection(between):
        return [top]
    return [name for name in between if name not in hips] + [top]


def _tail(creature: Creature) -> list[str]:
    skeleton, body, bones, name = creature.skeleton, creature.body, list[str](), creature.body.tail
    while name and not is_end_marker(skeleton, name):
        is_for_keys = skeleton[name].deforms or name in body.shaped or not bones or skeleton[name].connected
        if is_for_keys and name not in body.constrained:
            bones.append(name)
        name = max(skeleton.children_of(name), key=lambda child: len(skeleton.descendants(child)), default="")
    return bones


def _swing(
    poser: Poser, creature: Creature, arm: ArmBones, carried: Affine, motion: tuple[Build, Walk, Amounts]
) -> dict[str, Affine]:
    """Key an arm's bones, or return where its control and poles should go."""
    build, walk, amounts = motion
    path = creature.skeleton.path(arm.root, arm.hand, f"Arm '{arm.name}'")
    heads = np.concatenate([creature.head(name) for name in path], 1)
    if len(path) == 2:  # the arm ends with its forearm, whose tail an importer may have made up
        upper_arm = np.diff(heads)
        forearm = unit((creature.to_creature @ creature.stance.world(arm.hand)).linear[:, 1]) * norm(upper_arm)
        heads = np.c_[
            heads, heads[:, 1:] + (forearm if dot(forearm, upper_arm)[0] > 0.3 * norm(upper_arm)[0] ** 2 else upper_arm)
        ]
    along = np.concatenate([[0], norm(np.diff(heads)).cumsum()])
    inner = [index for index in range(1, heads.shape[1] - 1) if not is_twist_bone(path[index])]
    if not inner:
        return {}
    elbow = min(inner, key=lambda index: abs(along[index] / along[-1] - 0.5))
    joints = heads[:, [0, elbow, -1]]
    upper, lower = swing_arm(joints, build, walk.manner, amounts, walk.rhythm.period)
    if not arm.control:
        for bone, rotation in ((path[0], upper), (path[elbow], lower)):
            poser.turn(bone, (creature.to_creature @ creature.stance.world(bone)).linear, rotation)
        return {}

    chest = Affine.about(from_vector(walk.manner.chest), joints[:, :1] * [[1], [0], [1]])
    shoulder = carried @ creature.to_creature.inverted() @ chest @ Affine.about(upper, joints[:, :1])
    hand = shoulder @ Affine.about(lower, joints[:, 1:2])
    poles = {pole: shoulder @ creature.to_creature @ creature.stance.world(pole) for pole in arm.poles}
    return poles | {arm.control: hand @ creature.to_creature @ creature.stance.world(arm.control)}


def _knee_side(creature: Creature, index: int) -> tuple[Array, Array]:
    """In creature space: the side that a knee keeps, and the line from hip to ankle.

    That is its side in the stance. A straight one bends forwards, or back on a foreleg.
    """
    leg, build = creature.legs[index], creature.build
    joints = np.concatenate(
        [
            *(creature.head(bone) for bone in leg.chain),
            creature.to_creature.carry(creature.stance.world(leg.chain[-1]).carry(leg.point)),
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
    last = nearest_rotation((creature.to_creature @ creature.stance.world(leg.chain[-1])).linear)
    twists = frozenset(joint for joint, bone in enumerate(leg.chain) if is_twist_bone(bone))
    toe = unapply(last, side)[:, 0] * np.sign(np.linalg.det(creature.stance.world("").linear[..., 0]))
    return replace(goal, pole_side=now, hints=Hints(twists, toe=lambda: toe))


def walk_contacts(creature: Creature, walk: Walk) -> list[list[Contact]]:
    """For each leg, on the frames of the plan."""
    contacts = []
    for leg, shape, foot in zip(creature.legs, creature.build.legs, walk.feet, strict=True):
        toe = leg.bones.toe if shape.sole.has_toe else leg.foot
        heel, ball = creature.on_bone(leg, leg.foot, shape.sole.heel), creature.on_bone(leg, toe, flat(shape.sole.ball))
        own = [Contact(leg.foot, heel, *span) for span in foot.heel_down]
        own += [Contact(toe, ball, *span) for span in foot.ball_down]
        contacts.append(sorted(own, key=lambda contact: contact.start))
    return contacts
