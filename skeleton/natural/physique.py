"""What posing needs to know of a creature, measured once in its stance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import nearest_rotation
from ...maths.vectors import (
    Array,
    Z,
    across,
    angle_between,
    cross,
    determinant,
    dot,
    flat,
    from_columns,
    multiply,
    norm,
    transpose,
    unapply,
    unit,
)
from ..anatomy.finding import Found, FoundLeg
from ..anatomy.roles import Anatomy, BodyPlan, Role, describe
from ..anatomy.standing import StandingSkeleton
from ..bone import Basis
from ..still_pose import AT_REST
from .bulk import Bulk, measure_bulks

_LONG_BONES = (Role.UPPER_ARM, Role.FOREARM, Role.THIGH, Role.SHIN, Role.HOCK, Role.TWIST)
# A slighter bend in the stance is a modeller's line, and says little about the hinge.
_TELLING_ELBOW, _TELLING_KNEE = np.radians(25), np.radians(12)
_HEEL, _FOOT, _HAND = 0.02, 0.16, 0.2  # of a leg, where no bone tells


@dataclass(frozen=True, eq=False)
class BodyLimb:
    """`bones` run from the upper arm or thigh to the one above `end`, which is "" on a leg that stands on a point.

    `side` is 1 on the left and -1 on the right. `normal` is the first hinge's axis, about which it bends more, and
    `direction` runs from root to end: both (3, 1), in the body's axes as it stands. `tips` (3, K) are the heel and the
    ball, a leg's point, or the fingertips, in the space of the last bone.
    """

    is_arm: bool
    side: float
    girdle: str
    bones: list[str]
    hinges: list[str]
    end: str
    normal: Array
    direction: Array
    tips: Array

    @property
    def path(self) -> list[str]:
        return [*self.bones, self.end] if self.end else self.bones


@dataclass(frozen=True, eq=False)
class Physique:
    """In the stance's world: `standing`, `bulks`, the body's `axes` (3, 3, 1), and `size`, a leg's length.

    `turns` (3, 3, 1) have the body's axes in each bone's space. `floor` (3, 1) is a point under the feet, in the
    armature. A trunk `is_upright` like a person's, or level like a dog's.
    """

    standing: StandingSkeleton
    anatomy: Anatomy
    limbs: list[BodyLimb]
    pelvis: str
    head: str
    tail: list[str]
    is_upright: bool
    axes: Array
    turns: dict[str, Array]
    bulks: dict[str, Bulk]
    floor: Array
    size: float

    def role(self, bone: str) -> Role | None:
        return self.anatomy.roles.get(bone)

    def line(self, bone: str) -> list[str]:
        """From the top of the body down to the bone."""
        return [*reversed(self.standing.ancestors(bone)), bone]

    def stance_basis(self, bone: str) -> Basis:
        return self.standing.stance.bases.get(bone, AT_REST)

    def own(self, bone: str, points: Array) -> Array:
        """Points (3, K) of the stance's world, in a bone's space."""
        return self.standing.stance.world(bone).inverted().carry(points)

    def size_by(self, armature: Affine) -> Array:
        """(F,): a leg's length in the world."""
        scale: Array = np.cbrt(np.abs(determinant(armature.linear) / determinant(self.standing.stance.armature.linear)))
        return self.size * scale

    def limb_of(self, bone: str) -> BodyLimb | None:
        """The limb that the bone is part of, or hangs from."""
        line = self.line(bone) if bone in self.standing else []
        return next((limb for limb in self.limbs if limb.bones[0] in line), None)

    def masses(self, among: set[str]) -> dict[str, tuple[float, Array]]:
        """For bones `among` these: a share of the body's mass, and its centre (3, 1) in the bone's space.

        The mass of any other bone goes with the nearest one above it, as they stand.
        """
        moments, total = dict[str, Array](), sum(bulk.volume for bulk in self.bulks.values())
        for name, bulk in self.bulks.items():
            bearer = next((bone for bone in reversed(self.line(name)) if bone in among), "")
            if bearer and bulk.volume:
                moments[bearer] = moments.get(bearer, 0) + np.r_[(bulk.start + bulk.end) / 2, [[1]]] * bulk.volume
        return {bone: (sum_[3, 0] / total, self.own(bone, sum_[:3] / sum_[3])) for bone, sum_ in moments.items()}


def measure_physique(skeleton: StandingSkeleton, found: Found, skin: Mapping[str, Array]) -> Physique:
    """`skin` (3, K) is in each bone's space."""
    anatomy, stance, names = describe(skeleton, found), skeleton.stance, skeleton.names
    forward = unit(flat(found.forward[:, None]))
    axes = from_columns(cross(Z, forward), -forward, Z)
    size = float(np.mean([_leg_length(skeleton, leg) for leg in found.legs]))
    floor = min(float(_points_below(skeleton, leg.foot, skin)[2].min()) for leg in found.legs)
    roots = [leg.root for leg in found.legs] + [root for root, _ in found.arms]
    middle, limbs = skeleton.heads[:, roots].mean(1, keepdims=True), []
    for index, leg in enumerate(found.legs):
        is_foreleg = anatomy.plan == BodyPlan.QUADRUPED and index >= 2
        juts = Z if anatomy.plan == BodyPlan.SPLAYED else -forward if is_foreleg else forward
        if limb := _limb(skeleton, anatomy, leg.root, leg.foot, juts, axes, middle):
            tips = _sole(skeleton, leg, forward, floor, size)
            limbs.append(replace(limb, tips=stance.world(limb.path[-1]).inverted().carry(tips)))
    for root, hand in found.arms:
        if limb := _limb(skeleton, anatomy, root, hand, -forward, axes, middle):
            tips = _fingertips(skeleton, hand, skin, size)
            limbs.append(replace(limb, tips=stance.world(limb.path[-1]).inverted().carry(tips)))
    pelvis, front = skeleton.common_ancestor(roots[:2]), roots[2:][-2:] or [max(found.head, 0)]
    rise = (skeleton.heads[:, front].mean(1) - skeleton.heads[:, roots[:2]].mean(1))[:, None]
    carriers = {"", *names, *(above for name in names for above in stance.skeleton.ancestors(name))}
    with np.errstate(all="ignore"):  # a rig's mechanism may have bones of no size
        turns = {name: multiply(transpose(nearest_rotation(stance.world(name).linear)), axes) for name in carriers}
    return Physique(
        standing=skeleton,
        anatomy=anatomy,
        limbs=limbs,
        pelvis=names[pelvis] if pelvis >= 0 else "",
        head=names[found.head] if found.head >= 0 else "",
        tail=[names[bone] for bone in skeleton.longest_way(found.tail)] if found.tail >= 0 else [],
        is_upright=bool(rise[2, 0] > norm(flat(rise))[0]),
        axes=axes,
        turns=turns,
        bulks=measure_bulks(skeleton, anatomy.roles, skin, axes[:, 0], size),
        floor=stance.armature.inverted().carry(flat(middle) + Z * floor),
        size=size,
    )


def _leg_length(skeleton: StandingSkeleton, leg: FoundLeg) -> float:
    path = skeleton.path_to(leg.foot)
    if leg.root not in path:
        return skeleton.reaches[leg.root]
    path = path[path.index(leg.root) :]
    return skeleton.length(path) if leg.pointed else float(norm(np.diff(skeleton.heads[:, path])).sum())


def _points_below(skeleton: StandingSkeleton, top: int, skin: Mapping[str, Array]) -> Array:
    """(3, K), in the world: the joints and the skin of a bone and of all that hangs from it."""
    bones = skeleton.subtree(top)
    points = [skeleton.points([bone]) for bone in bones]
    names = [skeleton.names[bone] for bone in bones]
    points += [skeleton.stance.world(name).carry(skin[name]) for name in names if name in skin]
    return np.concatenate(points, 1)


def _limb(
    skeleton: StandingSkeleton, anatomy: Anatomy, root: int, last: int, juts: Array, axes: Array, middle: Array
) -> BodyLimb | None:
    """Without its tips. None if it has no hinge. A straight limb's hinge `juts` that way (3, 1)."""
    names, line = skeleton.names, skeleton.path_to(last)
    path = line[line.index(root) :] if root in line else list(skeleton.longest_way(root))
    bones = [bone for bone in path if anatomy.roles[names[bone]] in _LONG_BONES]
    hinges = [bone for bone in bones if names[bone] in anatomy.hinges]
    if not hinges or bones != path[: len(bones)]:
        return None
    end, is_arm = path[len(bones) : len(bones) + 1], anatomy.roles[names[root]] == Role.UPPER_ARM
    far = skeleton.heads[:, end] if end else skeleton.ends[:, bones[-1:]]
    top, knee = skeleton.heads[:, [root]], skeleton.heads[:, hinges[:1]]
    upper, lower = unit(knee - top), unit((skeleton.heads[:, hinges[1:2]] if hinges[1:] else far) - knee)
    normal, bend = unit(cross(unit(across(juts, upper), -Z, shortest=0.3), upper)), angle_between(upper, lower)[0]
    is_reversed = dot(unit(cross(upper, lower)), normal)[0] < -0.7 and bend > _TELLING_KNEE / 2
    if bend > (_TELLING_ELBOW if is_arm else _TELLING_KNEE) or (is_reversed and not is_arm):
        normal = unit(cross(upper, lower))
    girdles = [bone for bone in skeleton.path_to(root) if anatomy.roles[names[bone]] == Role.GIRDLE]
    return BodyLimb(
        is_arm=is_arm,
        side=1.0 if dot(top - middle, axes[:, 0])[0] >= 0 else -1.0,
        girdle=names[max(girdles, key=lambda bone: _link(skeleton, bone, root))] if girdles else "",
        bones=[names[bone] for bone in bones],
        hinges=[names[bone] for bone in hinges],
        end=names[end[0]] if end else "",
        normal=unapply(axes, normal),
        direction=unapply(axes, unit(far - top)),
        tips=far,
    )


def _link(skeleton: StandingSkeleton, bone: int, below: int) -> float:
    """From a bone to the next one on the way down to `below`."""
    path = skeleton.path_to(below)
    return skeleton.distance(skeleton.names[bone], skeleton.names[path[path.index(bone) + 1]])


def _sole(skeleton: StandingSkeleton, leg: FoundLeg, forward: Array, floor: float, size: float) -> Array:
    """(3, K), in the world."""
    ankle, way = skeleton.heads[:, [leg.foot]], skeleton.points(list(skeleton.longest_way(leg.foot)))
    if leg.pointed:
        return way[:, -1:]
    ball = skeleton.heads[:, [leg.toe]] if leg.toe >= 0 else way[:, -1:]
    if norm(flat(ball - ankle))[0] < _FOOT / 4 * size:
        ball = ankle + forward * _FOOT * size
    sole: Array = flat(np.c_[ankle - unit(flat(ball - ankle)) * _HEEL * size, ball]) + Z * floor
    return sole


def _fingertips(skeleton: StandingSkeleton, hand: int, skin: Mapping[str, Array], size: float) -> Array:
    """(3, 1), in the world."""
    wrist, points = skeleton.heads[:, [hand]], _points_below(skeleton, hand, skin)
    far = points[:, [norm(points - wrist).argmax()]]
    if norm(far - wrist)[0] > _HAND * size / 2:
        return far
    return wrist + unit(wrist - skeleton.heads[:, [skeleton.parents[hand]]]) * _HAND * size
