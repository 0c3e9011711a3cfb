"""Lets a walker's arms hang, and swings them as its gait does."""

from __future__ import annotations

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, arc, from_vector, to_vector
from ...maths.signals import cover, rate, smooth
from ...maths.vectors import Array, X, Y, Z, across, apply, dot, multiply, norm, smoothstep, transpose, unit
from ...skeleton.anatomy.ends import is_astray
from ...skeleton.anatomy.names import is_twist_bone
from ...skeleton.anatomy.roles import Role
from ..creature import ArmBones
from ..gait.plan import Motion
from ..ground.terrain import HEADROOM, Terrain
from .trunk import Trunk
from .walker import Walker

_ROOM = 0.1  # of a leg, between a hip joint and a hanging wrist
_SOFT = 0.7  # of an arm's radius, which must clear the body
_MOST_OUT = 0.7  # radians
_SHORT_ARM, _OFF_THE_GROUND = (0.45, 0.3), 0.2  # of a leg
_SHORT_BEND = 1.0  # radians
_LEVEL_SWING = 0.35  # of a person's, for a biped that carries its trunk level
_WRIST_LAG = 0.012  # cycles by which a loose hand trails its forearm


def swing_arm(walker: Walker, arm: ArmBones, trunk: Trunk, motion: Motion, terrain: Terrain) -> dict[str, Affine]:
    """Key an arm's bones, or return where its control and poles should go."""
    path = walker.creature.skeleton.path(arm.root, arm.hand, f"Arm '{arm.name}'")
    if not (found := _elbow(walker, path)):
        return {}
    elbow, joints = found
    # The gait's angles are from the upright, however the chest leans and turns.
    carried = multiply(
        trunk.body.linear, trunk.chest if arm.control or not walker.girdle(arm.root) else trunk.shoulders
    )
    level = from_vector(to_vector(multiply(transpose(carried), motion.travel.linear)) * walker.uprightness)
    shape = _hand_length(walker, path[elbow], joints), _room(walker, path[elbow], joints)
    drop = _drop(
        walker, trunk.body.carry(joints[:, :1]), float(norm(np.diff(joints)).sum()) + shape[0], (motion, terrain)
    )
    upper, lower, wrist = _turns(walker, joints, shape, motion, np.minimum(drop, joints[2, 0] + walker.build.rise))
    upper = multiply(level, upper)
    if not arm.control:
        for bone, rotation in ((path[0], upper), (path[elbow], lower), (path[-1], wrist))[: len(path)]:
            walker.turn(bone, rotation)
        return {}
    spine = walker.build.hips.mean(1, keepdims=True) / 2 + joints[:, :1] * (X + Z) / 2
    shoulder = trunk.body @ Affine.about(trunk.chest, spine) @ Affine.about(upper, joints[:, :1])
    hand = shoulder @ Affine.about(lower, joints[:, 1:2]) @ Affine.about(wrist, joints[:, 2:])
    poles = {pole: shoulder @ walker.standing(pole) for pole in arm.poles}
    return poles | {arm.control: hand @ walker.standing(arm.control)}


def _elbow(walker: Walker, path: list[str]) -> tuple[int, Array] | None:
    """Its place in the path, and the shoulder, elbow and wrist (3, 3) in creature space."""
    heads = np.concatenate([walker.creature.head(name) for name in path], 1)
    if len(path) == 2:  # the arm ends with its forearm, whose tail an importer may have made up
        upper_arm = np.diff(heads)
        forearm = unit(walker.standing(path[-1]).linear[:, 1]) * norm(upper_arm)
        is_onward = dot(forearm, upper_arm)[0] > 0.3 * norm(upper_arm)[0] ** 2
        heads = np.c_[heads, heads[:, 1:] + (forearm if is_onward else upper_arm)]
    along = np.concatenate([[0], norm(np.diff(heads)).cumsum()])
    inner = [index for index in range(1, heads.shape[1] - 1) if not is_twist_bone(path[index])]
    if not inner:
        return None
    elbow = min(inner, key=lambda index: abs(along[index] / along[-1] - 0.5))
    return elbow, heads[:, [0, elbow, -1]]


def _hand_length(walker: Walker, forearm: str, joints: Array) -> float:
    """How far the joints below the elbow go on past the wrist."""
    skeleton = walker.creature.skeleton
    bones = [bone for bone in skeleton.descendants(forearm) if not is_astray(skeleton, bone)]
    reach = max((norm(walker.creature.head(bone) - joints[:, 1:2])[0] for bone in bones), default=0.0)
    return float(max(reach - norm(np.diff(joints))[1], 0))


def _room(walker: Walker, forearm: str, joints: Array) -> float:
    """The least angle from hanging at which the arm clears the hips, and the skin of the trunk and the thighs."""
    build, outline, shoulder = walker.build, walker.parts.outline, joints[:, 0]
    length = float(norm(np.diff(joints)).sum())
    angles = [(np.abs(build.hips[1]).max() + _ROOM * build.size - abs(shoulder[1])) / length]
    bulk = [
        bone for role in (Role.PELVIS, Role.SPINE, Role.THIGH) for bone in walker.with_role(role) if bone in outline
    ]
    if bulk and forearm in outline:
        sleeve = walker.standing(forearm).carry(outline[forearm]) - joints[:, 1:2]
        radius = np.median(norm(across(sleeve, unit(joints[:, 2:] - joints[:, 1:2]))))
        skin = np.concatenate([walker.standing(bone).carry(outline[bone]) for bone in bulk], 1)
        down, out = shoulder[2] - skin[2], np.abs(skin[1]) + _SOFT * radius - abs(shoulder[1])
        angles += np.arctan2(out, down)[(down > 0.4 * length) & (down < 1.1 * length)].tolist()
    return float(np.clip(max(angles), 0, _MOST_OUT))


def _drop(walker: Walker, shoulder: Array, length: float, ground: tuple[Motion, Terrain]) -> Array:
    """(F,): from a `shoulder` (3, F) down to the highest ground that an arm of this length swings over."""
    (motion, terrain), floor = ground, ground[0].travel.origin[2]
    if np.ptp(floor) < 0.05 * walker.build.size:
        return np.full(len(floor), np.inf)
    ahead = motion.travel.linear[:, :1] * length * np.array([[-0.3], [0.2], [0.6]])
    heights = terrain.height(shoulder[:, None] + ahead, shoulder[2] - HEADROOM * terrain.size, walker.poser.frames)
    return np.asarray(
        smooth(shoulder[2] - floor, 0.3 * walker.period)
        - cover(np.nan_to_num(heights - floor).max(0), 0.5 * walker.period)
    )


def _turns(
    walker: Walker, joints: Array, shape: tuple[float, float], motion: Motion, drop: Array
) -> tuple[Array, Array, Array]:
    """Of the upper arm, and after it the forearm and the hand: each (3, 3, F) in creature space.

    `shape` is the hand's length, and the arm's least angle from hanging. The ground is `drop` (F,) below the shoulder.
    """
    build, lowering, (hand, room) = walker.build, walker.amounts.lower_arms, shape
    (upper, lower), shoulder = np.diff(joints).T[..., None], joints[:, 0]
    side, length = float(np.sign(shoulder[1])), float(norm(np.diff(joints)).sum())
    angles = motion.manner.arms[:, int(side < 0)]
    mean = smooth(angles, walker.period)
    is_short = float(smoothstep(np.array(length / build.size), *_SHORT_ARM))
    lively = _LEVEL_SWING + (1 - _LEVEL_SWING) * walker.uprightness
    forwards, out, bend, inwards = mean * [[lively], [1], [1], [1]] + (angles - mean) * lively
    # Short arms are carried bent, and long ones bent enough to stay off the ground.
    below_elbow = (drop - _OFF_THE_GROUND * build.size - norm(upper)[0]) / (norm(lower)[0] + hand)
    least = np.maximum(_SHORT_BEND * is_short, smooth(np.arccos(np.clip(below_elbow, -0.6, 1)), 0.2 * walker.period))
    bend = np.hypot(bend, least) - mean[2] * (1 - lowering)
    wider = np.maximum(room * max(walker.uprightness, 1 - is_short) - mean[1], 0)
    out, inwards = out + wider, inwards - wider

    lowered = from_vector(to_vector(arc(upper, -Z)) * lowering)
    straightened = multiply(from_vector(to_vector(arc(apply(lowered, lower), -Z)) * lowering), lowered)
    raised = multiply(about(Y, -forwards), about(X, side * out * lowering))
    raised = multiply(raised, about(Z, -side * inwards * lowering))
    upper_turn, lower_turn = multiply(raised, lowered), multiply(multiply(raised, about(Y, -bend)), straightened)
    trailing = about(Y, _WRIST_LAG * walker.period * rate(smooth(forwards + bend, 0.1 * walker.period)))
    wrist = multiply(transpose(straightened), multiply(trailing, straightened))
    return upper_turn, multiply(transpose(upper_turn), lower_turn), wrist
