"""Measures a creature in its stance: each leg's chain of bones, its length and its sole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import Code, SurefootError
from ..maths.affine import Affine
from ..maths.rotations import about, yawed
from ..maths.vectors import Array, X, Y, apply, determinant, flat, norm
from ..skeleton.anatomy.ends import (
    SkinReader,
    ends_at_tail,
    ends_beside_children,
    far_end,
    gaps_to_end,
    has_true_tail,
    is_astray,
)
from ..skeleton.anatomy.names import is_end_marker
from ..skeleton.clip import Clip
from ..skeleton.skeleton import Skeleton
from .build import Build, LegShape, Sole, read_sole
from .creature import BodyBones, Creature, Leg, LegBones


class _Reach(NamedTuple):
    """The bones from a leg's root to the one that reaches, the point (3, 1) in that bone, and if the foot is loose."""

    chain: list[str]
    point: Array
    loose: bool


def measure_creature(
    name: str, stance: Clip, legs: Sequence[LegBones], body: BodyBones, facing: Array, read_skin: SkinReader
) -> Creature:
    """`facing` (3, 1) is in the armature's space. `name` is for refusals."""
    forward = apply(stance.armature.linear, facing)
    poses = [stance.armature, *map(stance.pose, stance.skeleton.names)]
    is_finite = (
        np.isfinite([pose.linear for pose in poses]).all() and np.isfinite([pose.origin for pose in poses]).all()
    )
    if not is_finite or not norm(forward[:2])[0] > 0.3 * norm(forward)[0] > 0:
        raise SurefootError(
            f"'{name}' does not face along the ground. Use Find Legs again, or set its Facing.", Code.NOT_UPRIGHT
        )
    reaches = [_reach(stance, leg) for leg in legs]
    hips = np.concatenate([stance.world(reach.chain[0]).origin for reach in reaches], 1)
    level = Affine(yawed(np.arctan2(forward[1], forward[0])), flat(hips.mean(1, keepdims=True))).inverted()
    size = float(np.mean([_length(stance, reach.chain, reach.point) for reach in reaches]))
    if not size > 0:
        raise SurefootError(
            f"The legs of '{name}' have no length. Pick their Root and Foot bones again.", Code.BAD_CREATURE
        )
    feet = {bone for leg in legs for bone in _foot_bones(stance.skeleton, leg)}
    skin = read_skin(feet, 0.8 * size / float(np.cbrt(abs(determinant(stance.armature.linear)[0]))))

    reaches = [_to_skin_tip(stance, leg, reach, skin, size) for leg, reach in zip(legs, reaches, strict=True)]
    measured = [_measure_leg(stance, leg, reach, level, skin, size) for leg, reach in zip(legs, reaches, strict=True)]
    floor = min(shape.home[2] for _, shape in measured)
    above_floor = [replace(shape, hip=shape.hip - (0, 0, floor)) for _, shape in measured]
    if len(legs) > 2 and not Build(above_floor, hips).is_splayed:
        measured = [_down_to_floor(stance, level, leg, shape, floor, size) for leg, shape in measured]
    down = np.array([0, 0, float(np.mean([shape.home[2] for _, shape in measured]))])
    shapes = [replace(shape, hip=shape.hip - down, home=shape.home * (1, 1, 0)) for _, shape in measured]
    to_creature = Affine(level.linear, level.origin - down[:, None])
    trunk = [*(reach.chain[0] for reach in reaches), *filter(None, (body.head, body.tail))]
    trunk_points = to_creature.carry(np.concatenate([stance.world(bone).origin for bone in trunk], 1))
    return Creature(stance, [leg for leg, _ in measured], body, Build(shapes, trunk_points), to_creature)


def _down_to_floor(
    stance: Clip, level: Affine, leg: Leg, shape: LegShape, floor: float, size: float
) -> tuple[Leg, LegShape]:
    """A bare leg whose bones end above the others' floor, as at an elephant's wrist, has its sole on that floor."""
    gap = np.array([0, 0, shape.home[2] - floor])
    if leg.skinned or leg.control or leg.loose or leg.bones.own_sole is not None or gap[2] < 0.03 * size:
        return leg, shape
    leg = replace(leg, to_print=Affine(leg.to_print.linear, leg.to_print.origin + gap[:, None]))
    if not leg.pointed:
        sole = replace(shape.sole, ankle=shape.sole.ankle + gap, ball=shape.sole.ball + gap * shape.sole.has_toe)
        return leg, replace(shape, home=shape.home - gap, sole=sole)
    point = (level @ stance.world(leg.chain[-1])).inverted().carry((shape.home - gap)[:, None])
    length, span = _length(stance, leg.chain, point), float(np.linalg.norm(shape.home - gap - shape.hip))
    return replace(leg, point=point, ankle=point), replace(shape, home=shape.home - gap, length=length, span=span)


def _foot_bones(skeleton: Skeleton, leg: LegBones) -> list[str]:
    if leg.pointed:
        return [leg.foot, skeleton[leg.foot].parent] if is_end_marker(skeleton, leg.foot) else [leg.foot]
    below = [bone for bone in skeleton.descendants(leg.foot) if not is_astray(skeleton, bone)]
    return [leg.foot, *(bone for bone in below if skeleton[bone].deforms or is_end_marker(skeleton, bone))]


def _reach(stance: Clip, leg: LegBones) -> _Reach:
    skeleton, ankle = stance.skeleton, stance.world(leg.foot).origin
    end, point, loose = leg.foot, np.zeros((3, 1)), leg.root not in skeleton.ancestors(leg.foot)
    has_no_end = is_end_marker(skeleton, leg.foot) or not has_true_tail(skeleton, leg.foot)
    if loose:
        end = min([leg.root, *skeleton.descendants(leg.root)], key=lambda bone: gaps_to_end(stance, bone, ankle)[0])
        point = stance.world(end).inverted().carry(ankle)
    elif leg.pointed and has_no_end and skeleton[leg.foot].parent != leg.root:
        end = skeleton[leg.foot].parent
        point = stance.world(end).inverted().carry(ankle)
    elif leg.pointed:
        point = Y * skeleton[leg.foot].length
    chain = skeleton.path(leg.root, end, f"Leg '{leg.name}'")
    if len(chain) + bool(point.any()) < 3:
        raise SurefootError(
            f"Leg '{leg.name}' has no knee between '{leg.root}' and '{leg.foot}'. Pick a higher Root.",
            Code.BAD_CREATURE,
        )
    return _Reach(chain, point, loose)


def _to_skin_tip(stance: Clip, leg: LegBones, reach: _Reach, skin: dict[str, Array], size: float) -> _Reach:
    """glTF and FBX lose a last bone's tail. A pointed leg whose skin plainly ends elsewhere ends there."""
    skeleton = stance.skeleton
    if not leg.pointed or leg.control or reach.loose or leg.foot not in skin:
        return reach
    if skeleton.children_of(leg.foot) or is_end_marker(skeleton, leg.foot):
        return reach
    tip, end = far_end(skeleton, leg.foot, skin[leg.foot]), stance.world(reach.chain[-1]).carry(reach.point)
    if tip is None or not norm(stance.world(leg.foot).carry(tip) - end)[0] > 0.1 * size:
        return reach
    return _Reach(list(dict.fromkeys([*reach.chain, leg.foot])), tip, False)


def _length(stance: Clip, chain: list[str], point: Array) -> float:
    joints = [stance.world(bone).origin for bone in chain] + [stance.world(chain[-1]).carry(point)]
    return float(norm(np.diff(np.concatenate(joints, 1))).sum())


def _measure_leg(
    stance: Clip, leg: LegBones, reach: _Reach, level: Affine, skin: dict[str, Array], size: float
) -> tuple[Leg, LegShape]:
    (chain, point, loose), skeleton, world = reach, stance.skeleton, stance.world
    bones = _foot_bones(skeleton, leg)
    hip, end = (level.carry(spot) for spot in (world(chain[0]).origin, world(chain[-1]).carry(point)))
    cloud = np.concatenate(
        [np.empty((3, 0)), *((level @ world(bone)).carry(skin[bone]) for bone in bones if bone in skin)], 1
    )
    upright, nothing = level, np.zeros(3)
    if leg.pointed:
        if leg.own_sole is not None:
            end = level.carry(world(leg.foot).carry(leg.own_sole[:, 1:]))
        elif cloud.shape[1] and not leg.control:  # the skin may end a little beyond the bone
            end = end - np.array([[0], [0], [np.clip(end[2, 0] - cloud[2].min(), 0, 0.05 * size)]])
        point = (level @ world(chain[-1])).inverted().carry(end)
        sole, origin = Sole(nothing, nothing, nothing, nothing), end[:, 0]
    else:
        splay = np.arctan2((end - hip)[1], (hip - end)[2])
        if not cloud.shape[1] and abs(splay[0]) > 0.2:  # mocap skeletons spread their legs, feet and all
            upright = Affine.about(about(X, -splay), end) @ level
        ends = [world(bone).origin for bone in bones]
        tailed = [bone for bone in bones if ends_at_tail(skeleton, bone) or ends_beside_children(skeleton, bone)]
        ends += [world(bone).carry(Y * skeleton[bone].length) for bone in tailed]
        joints = upright.carry(np.concatenate(ends, 1))
        if leg.own_sole is not None:
            cloud = (upright @ world(leg.foot)).carry(leg.own_sole)
            cloud[2] = cloud[2].min()
        toe = upright.carry(world(leg.toe).origin)[:, 0] if leg.toe_bends else None
        sole = read_sole(end[:, 0], joints, cloud, toe, size)
        origin = end[:, 0] - sole.ankle
    length, span, links = _length(stance, chain, point), float(norm(end - hip)[0]), len(chain) - (not point.any())
    if leg.control and links > 2 and not leg.toe and not leg.pointed:
        # A paw's rig sets some of its joints itself, so it reaches no further than it stands.
        length = min(length, 0.97 * span)
    # A clip need not move a loose foot that carries no skin, so a pointed leg then stands on its own end.
    foot = chain[-1] if leg.pointed and not (loose and cloud.shape[1]) else leg.foot
    measured = Leg(
        bones=leg,
        chain=chain,
        point=point,
        foot=foot,
        ankle=point if foot == chain[-1] else (world(foot).inverted() @ world(chain[-1])).carry(point),
        toes=[] if leg.pointed else bones[1:],
        loose=loose,
        skinned=bool(cloud.shape[1]),
        to_print=Affine(upright.linear, upright.origin - origin[:, None]),
    )
    shares = np.array([_length(stance, chain[:at], np.zeros((3, 1))) / length for at in range(2, len(chain) + 1)])
    return measured, LegShape(
        hip[:, 0], origin, sole, length, span, links, float(shares[np.abs(shares - 0.5).argmin()])
    )
