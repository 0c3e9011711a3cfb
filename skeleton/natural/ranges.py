"""How far each joint of a body turns. The figures are the usual ranges of a healthy adult, rounded."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...maths.rotations import about, arc, distance, from_vector, to_vector
from ...maths.vectors import (
    Array,
    X,
    Y,
    Z,
    across,
    angle_about,
    apply,
    cross,
    dot,
    from_columns,
    multiply,
    norm,
    transpose,
    unapply,
    unit,
)
from ...solvers.limit_fitting import fit_cone
from ...solvers.limits import Limit, Triple
from ..anatomy.roles import BodyPlan, Role
from .physique import BodyLimb, Physique

MOST_BEND = float(np.radians(152))
_LEAST_SHARE = 1 / 5  # a long neck or spine bends further in all than a short one
_OFF_AXIS = np.radians(8)
_CURL = np.radians([-5, 100])


@dataclass(frozen=True)
class Range:
    """Degrees about the body's X, Y and Z from the stance, and what a radian about each costs."""

    low: Triple
    high: Triple
    stiffness: Triple = (1.0, 1.0, 1.0)

    def shared_by(self, bones: int) -> Range:
        share = max(1 / bones, _LEAST_SHARE)
        return Range(_times(self.low, share), _times(self.high, share), _times(self.stiffness, bones**0.5))

    def on_side(self, side: float) -> Range:
        (x0, y0, z0), (x1, y1, z1) = self.low, self.high
        return self if side > 0 else Range((x0, -y1, -z1), (x1, -y0, -z0), self.stiffness)


def _times(values: Triple, factor: float) -> Triple:
    return values[0] * factor, values[1] * factor, values[2] * factor


# By whether the trunk is upright.
PELVIS = {
    True: Range((-20, -25, -40), (80, 25, 40), (0.8, 1.8, 1.2)),
    False: Range((-45, -20, -40), (45, 20, 40), (1.5, 2.5, 1.5)),
}
_SPINE = {
    True: Range((-25, -38, -45), (60, 38, 45), (0.9, 1.2, 1.1)),
    False: Range((-35, -25, -50), (35, 25, 50), (1.4, 1.8, 1.0)),
}
_NECK = {True: Range((-55, -40, -75), (55, 40, 75)), False: Range((-60, -45, -80), (90, 45, 80), (0.6, 1.0, 0.6))}
# Those of the left side.
_COLLARBONE = Range((0, -35, -22), (0, 8, 12), (2.0, 2.0, 1.6))
_SHOULDER_BLADE = Range((-15, -8, -15), (15, 8, 15), (2.5, 2.5, 2.5))
_ANKLE = Range((-70, -35, -35), (50, 35, 35))  # more than a person's, whose heel would rise in a crouch
_WRIST = Range((-70, -70, -70), (70, 70, 70))
_FORELEG = Range((-100, -35, -25), (70, 20, 25))
_HIP = Range((-150, -55, -45), (30, 25, 45))
_ANY_HIP = Range((-75, -45, -45), (75, 45, 45))
_ARM_REACHES = np.array(
    [(0, 0, 1), (-0.8, -1, 0), (0.6, 1, -0.5), (-0.2, 0, -1), (0, -1, 0), (0, 1, -0.7), (1, 0, 0)]
).T
_ARM_TWIST = np.radians(90)


def trunk_ranges(physique: Physique) -> dict[str, Range]:
    """For the spine, the neck, the head, and the girdles that move."""
    roles, ranges = physique.anatomy.roles, dict[str, Range]()
    for kinds, whole in (((Role.SPINE,), _SPINE), ((Role.NECK, Role.HEAD), _NECK)):
        bones = [bone for bone, role in roles.items() if role in kinds]
        ranges |= {bone: whole[physique.is_upright].shared_by(len(bones)) for bone in bones}
    for limb in physique.limbs:
        if limb.girdle and (limb.is_arm or _is_foreleg(physique, limb)):
            ranges[limb.girdle] = (_COLLARBONE if limb.is_arm else _SHOULDER_BLADE).on_side(limb.side)
    return ranges


def _is_foreleg(physique: Physique, limb: BodyLimb) -> bool:
    return physique.anatomy.plan == BodyPlan.QUADRUPED and physique.limbs.index(limb) >= 2 and not limb.is_arm


def found_limits(physique: Physique) -> dict[str, Limit]:
    """As ordinary limits, which count from the rest pose.

    A knee or elbow is left out if its stance is no turn about its hinge, since no limit could hold both.
    """
    turns = {bone: _extremes(own) for bone, own in trunk_ranges(physique).items()}
    hinges = dict[str, tuple[Array, float, float]]()
    for limb in physique.limbs:
        turns[limb.bones[0]] = _root_turns(physique, limb)
        if limb.end:
            turns[limb.end] = _extremes(_WRIST if limb.is_arm else _ANKLE.on_side(limb.side))
        hinges |= _limb_hinges(physique, limb)
        if limb.is_arm and limb.end:
            knuckles, phalanges = _fingers(physique, limb)
            turns, hinges = turns | knuckles, hinges | phalanges
    cones = {bone: _cone(physique, bone, own) for bone, own in turns.items()}
    return cones | {bone: limit for bone, hinge in hinges.items() if (limit := _hinge(physique, bone, *hinge))}


def _extremes(own: Range) -> Array:
    """(3, 3, 6): the turns to either end about each axis."""
    return from_vector(np.radians(np.c_[np.diag(own.low), np.diag(own.high)]))


def _root_turns(physique: Physique, limb: BodyLimb) -> Array:
    if limb.is_arm:
        swings = arc(limb.direction, _ARM_REACHES * [[limb.side], [1], [1]])
        twists = about(limb.direction.repeat(2, 1), np.array([-_ARM_TWIST, _ARM_TWIST]))
        return np.concatenate([swings, twists], -1)
    is_person = physique.anatomy.plan == BodyPlan.PLANTIGRADE_BIPED
    return _extremes((_HIP if is_person else _FORELEG if _is_foreleg(physique, limb) else _ANY_HIP).on_side(limb.side))


def _link(physique: Physique, bone: str) -> Array:
    """The unit direction (3, 1) from a bone to the next joint, in the body's axes."""
    standing = physique.standing
    points = standing.points(list(standing.longest_way(standing.index[bone]))[:2])
    if bone in physique.bulks:
        points = np.c_[physique.bulks[bone].start, physique.bulks[bone].end]
    if points.shape[1] < 2 or not np.diff(points).any():  # a last bone goes on as its parent came
        points = standing.heads[:, [standing.parents[standing.index[bone]], standing.index[bone]]]
    return unit(unapply(physique.axes, np.diff(points[:, :2])), unapply(physique.turns[bone], Y))


def _cone(physique: Physique, bone: str, turns: Array) -> Limit:
    """The cone that holds `turns` (3, 3, K), which are in the body's axes and count from the stance."""
    into = physique.turns[bone]
    rotations = multiply(physique.stance_basis(bone).rotation, multiply(multiply(into, turns), transpose(into)))
    # Its axes are the body's, whatever the bone's roll.
    link = _link(physique, bone)
    side = unit(across(X if abs(link[0, 0]) < 0.7 else Y, link))
    return fit_cone(rotations, multiply(into, from_columns(side, link, cross(side, link)))[..., 0], 0.0)


def _hinge(physique: Physique, bone: str, normal: Array, low: float, high: float) -> Limit | None:
    """`normal` (3, 1) is in the body's axes, and the range counts from the stance."""
    axis, stance = apply(physique.turns[bone], normal), physique.stance_basis(bone).rotation
    stands_at = dot(to_vector(stance), axis)
    if distance(about(axis, stands_at), stance)[0] > _OFF_AXIS:
        return None
    return Limit.hinge(axis[:, 0].tolist(), min(low, 0) + stands_at[0], max(high, 0) + stands_at[0])


def _limb_hinges(physique: Physique, limb: BodyLimb) -> dict[str, tuple[Array, float, float]]:
    hinges = {}
    for above, bone in zip([limb.bones[0], *limb.hinges], limb.hinges, strict=False):
        normal = (
            limb.normal
            if above == limb.bones[0]
            else unapply(physique.turns[bone], physique.anatomy.hinges[bone][:, None])
        )
        bend = float(angle_about(normal, _link(physique, above), _link(physique, bone))[0])
        hinges[bone] = (normal, -bend, MOST_BEND - bend)
    return hinges


def _fingers(physique: Physique, limb: BodyLimb) -> tuple[dict[str, Array], dict[str, tuple[Array, float, float]]]:
    """The turns (3, 3, K) of each knuckle, and the hinges beyond."""
    standing = physique.standing
    ways = [
        [standing.names[bone] for bone in standing.longest_way(top) if not standing.markers[bone]]
        for top in standing.children[standing.index[limb.end]]
    ]
    fingers = [way for way in ways if way and physique.role(way[0]) == Role.FINGER]
    if not fingers:
        return {}, {}
    palm, thumb = _palm(physique, limb, fingers)
    knuckles, hinges = {}, {}
    for finger in fingers:
        closing = palm
        if finger is thumb:
            closing = unit(palm + unit(_place(physique, [way[0] for way in fingers]) - _place(physique, finger[:1])))
        wrist, base, onward = (_place(physique, [bone]) for bone in (limb.end, finger[0], finger[:2][-1]))
        first = int(finger is not thumb and norm(onward - base)[0] > norm(base - wrist)[0])  # a bone within the palm
        for order, bone in enumerate(finger):
            link = _link(physique, bone)
            normal = unit(cross(link, closing), Z)
            if order > first:
                bend = float(angle_about(normal, _link(physique, finger[order - 1]), link)[0])
                hinges[bone] = (normal, _CURL[0] - bend, _CURL[1] - bend)
            else:
                curls, spread = (
                    ((-5, 10), 5) if order < first else ((-30, 50), 30) if finger is thumb else ((-25, 90), 20)
                )
                sides = [unit(across(closing, link)) * spread * sign for sign in (-1, 1)]
                knuckles[bone] = from_vector(np.radians(np.concatenate([normal * np.array(curls), *sides], 1)))
    return knuckles, hinges


def _place(physique: Physique, bones: list[str]) -> Array:
    """The middle (3, 1) of some joints, in the body's axes."""
    heads = physique.standing.heads[:, [physique.standing.index[bone] for bone in bones]]
    return unapply(physique.axes, heads.mean(1, keepdims=True))


def _palm(physique: Physique, limb: BodyLimb, fingers: list[list[str]]) -> tuple[Array, list[str] | None]:
    """The way (3, 1) that the palm faces in the body's axes, and the thumb if one stands out."""
    wrist = _place(physique, [limb.end])
    thumb = min(fingers, key=lambda way: norm(_place(physique, way[-1:]) - wrist)[0]) if len(fingers) > 2 else None
    others = [way for way in fingers if way is not thumb]
    along = unit(_place(physique, [way[-1] for way in others]) - wrist)
    # Hands are modelled with their palms down or inwards, and their fingers straight or a little curled.
    guess = unit(across(np.array([[-limb.side], [0], [-1]]), along), -Z)
    curl = sum(across(_link(physique, way[-1]) - _link(physique, way[0]), along) for way in others) / len(others)
    palm = unit(0.15 * guess + curl)
    if len(others) > 1:
        tips = [_place(physique, way[-1:]) for way in others]
        row = max((a - b for a, b in product(tips, tips)), key=lambda step: norm(across(step, along))[0])
        normal = unit(cross(along, row), palm)
        palm = normal * np.sign(dot(normal, palm) + 1e-9)
    return palm, thumb
