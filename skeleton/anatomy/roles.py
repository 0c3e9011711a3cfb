"""A creature's whole anatomy: each bone's role, its hinges and its body plan.

It follows from the few bones that were found or corrected, so a correction carries through to all of it.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, Z, across, angle_between, cross, norm, unapply, unit
from .finding import Found, FoundLeg
from .standing import StandingSkeleton
from .words import Says

_CLEAR_BEND = np.radians(5)
_SPLAYED = 0.6  # how far feet stand beside their hips, as a share of how far below
_WING = 0.6  # of a leg's length: the least that a nameless wing spreads


class Role(StrEnum):
    """A foreleg has a leg's roles. `GIRDLE` is a collarbone, shoulder blade or hip bone; `HOCK` follows a hock."""

    ROOT = auto()
    PELVIS = auto()
    SPINE = auto()
    NECK = auto()
    HEAD = auto()
    GIRDLE = auto()
    UPPER_ARM = auto()
    FOREARM = auto()
    HAND = auto()
    FINGER = auto()
    THIGH = auto()
    SHIN = auto()
    HOCK = auto()
    FOOT = auto()
    TOE = auto()
    TWIST = auto()
    TAIL = auto()
    WING = auto()
    HELPER = auto()
    HANGING = auto()


class BodyPlan(StrEnum):
    PLANTIGRADE_BIPED = auto()
    DIGITIGRADE_BIPED = auto()
    QUADRUPED = auto()
    SPLAYED = auto()


@dataclass(frozen=True)
class Anatomy:
    """`hinges` has a unit axis (3,) for each knee, hock and elbow, in its bone's space, about which it bends more."""

    plan: BodyPlan
    roles: dict[str, Role]
    hinges: dict[str, Array]


def describe(skeleton: StandingSkeleton, found: Found) -> Anatomy:
    plan, roles, hinges = _plan(skeleton, found), dict[int, Role](), dict[int, Array]()
    forward = found.forward[:, None]
    for index, leg in enumerate(found.legs):
        is_foreleg = plan == BodyPlan.QUADRUPED and index >= 2
        knee_side = Z if plan == BodyPlan.SPLAYED else -forward if is_foreleg else forward
        bones, points = _leg_joints(skeleton, leg)
        hinges |= _name_limb(skeleton, bones, points, knee_side, (Role.THIGH, Role.SHIN, Role.HOCK), roles)
        if not leg.pointed or leg.foot not in bones:
            roles |= dict.fromkeys(skeleton.subtree(leg.foot), Role.FOOT)
        if leg.toe >= 0:
            roles |= dict.fromkeys(skeleton.subtree(leg.toe), Role.TOE)
    for root, hand in found.arms:
        path = _between(skeleton, root, hand)
        bones = path[:-1] if len(path) > 2 else path
        points = skeleton.heads[:, path] if len(path) > 2 else np.c_[skeleton.heads[:, path], skeleton.ends[:, hand]]
        hinges |= _name_limb(skeleton, bones, points, -forward, (Role.UPPER_ARM, Role.FOREARM), roles)
        if len(path) > 2:
            roles |= dict.fromkeys(skeleton.subtree(hand), Role.FINGER) | {hand: Role.HAND}
    _name_trunk(skeleton, found, roles)
    _name_the_rest(skeleton, found, roles)
    return Anatomy(
        plan,
        {name: roles[bone] for bone, name in enumerate(skeleton.names)},
        {skeleton.names[bone]: _in_own_space(skeleton, bone, axis) for bone, axis in hinges.items()},
    )


def _between(skeleton: StandingSkeleton, top: int, bottom: int) -> list[int]:
    path = skeleton.path_to(bottom)
    return path[path.index(top) :] if top in path else []


def _leg_joints(skeleton: StandingSkeleton, leg: FoundLeg) -> tuple[list[int], Array]:
    """The bones above the foot, and their joints (3, K + 1) down to the ankle or the tip."""
    path = _between(skeleton, leg.root, leg.foot)
    if not path:  # the foot hangs from elsewhere
        path = [bone for bone in skeleton.longest_way(leg.root) if not skeleton.markers[bone]]
        return path, skeleton.heads[:, [*path, leg.foot]]
    points = skeleton.points(path) if leg.pointed else skeleton.heads[:, path]
    return path[: points.shape[1] - 1], points


def _plan(skeleton: StandingSkeleton, found: Found) -> BodyPlan:
    joints = [_leg_joints(skeleton, leg)[1] for leg in found.legs]
    spans = np.stack([points[:, -1] - points[:, 0] for points in joints], 1)
    if len(joints) > 4 or (len(joints) > 2 and norm(spans[:2]).mean() > -_SPLAYED * spans[2].mean()):
        return BodyPlan.SPLAYED
    if len(joints) > 2:
        return BodyPlan.QUADRUPED
    is_straight = norm(spans).sum() > 0.9 * sum(norm(np.diff(points)).sum() for points in joints)
    has_soles = not any(leg.pointed for leg in found.legs)
    return BodyPlan.PLANTIGRADE_BIPED if is_straight and has_soles else BodyPlan.DIGITIGRADE_BIPED


def _name_limb(
    skeleton: StandingSkeleton,
    bones: list[int],
    points: Array,
    side: Array,
    names: tuple[Role, ...],
    roles: dict[int, Role],
) -> dict[int, Array]:
    """Gives `bones` their roles, and returns each hinge's axis (3, 1) in the world. A straight one juts to `side`."""
    if len(bones) < 2:
        roles |= dict.fromkeys(bones, names[0])
        return {}
    links = np.diff(points)
    along, inner = np.cumsum(norm(links)), [at for at in range(1, len(bones)) if not skeleton.twists[bones[at]]]
    bent = [at for at in inner if angle_between(links[:, at - 1 : at], links[:, at : at + 1])[0] > _CLEAR_BEND]
    middle = sorted(inner, key=lambda at: abs(along[at - 1] - along[-1] / 2))[:1]
    joints = bent if len(bent) > 1 and len(names) > 2 else middle
    roles |= dict.fromkeys(bones, Role.TWIST)
    roles |= {bones[at]: names[min(order, len(names) - 1)] for order, at in enumerate([0, *joints])}
    axes = {}
    for before, at, after in zip([0, *joints], joints, [*joints[1:], len(bones)], strict=False):
        upper, lower = (unit(points[:, [b]] - points[:, [a]], Z) for a, b in ((before, at), (at, after)))
        is_bent = angle_between(upper, lower)[0] > _CLEAR_BEND
        axes[bones[at]] = unit(cross(upper, lower) if is_bent else cross(across(side, upper), upper), Z)
    return axes


def _in_own_space(skeleton: StandingSkeleton, bone: int, axis: Array) -> Array:
    # An axis of rotation changes sign in a mirror, which the frame's own sign cancels.
    return np.asarray(unapply(nearest_rotation(skeleton.stance.world(skeleton.names[bone]).linear), axis)[:, 0])


def _name_trunk(skeleton: StandingSkeleton, found: Found, roles: dict[int, Role]) -> None:
    roots = [leg.root for leg in found.legs] + [root for root, _ in found.arms]
    pelvis = skeleton.common_ancestor(roots[:2])
    chest = skeleton.common_ancestor(roots[2:][-2:])
    neck = [bone for bone in skeleton.path_to(found.head) if bone > chest] if min(chest, found.head) >= 0 else []
    trunk = {bone: Role.SPINE for top in (chest, found.head) if top >= 0 for bone in skeleton.path_to(top)}
    trunk |= dict.fromkeys(neck if chest != pelvis else neck[-2:], Role.NECK)
    if pelvis >= 0:
        trunk |= {bone: Role.PELVIS if 0 <= found.body <= bone else Role.ROOT for bone in skeleton.path_to(pelvis)}
        trunk[pelvis] = Role.PELVIS
    if found.head >= 0:
        trunk[found.head] = Role.HEAD
    if found.tail >= 0:
        trunk |= dict.fromkeys(skeleton.subtree(found.tail), Role.TAIL)
    girdles = {bone: Role.GIRDLE for root in roots for bone in skeleton.path_to(root)[:-1]}
    for bone, role in (girdles | trunk).items():
        roles.setdefault(bone, role)


def _name_the_rest(skeleton: StandingSkeleton, found: Found, roles: dict[int, Role]) -> None:
    long_bones = {Role.UPPER_ARM, Role.FOREARM, Role.THIGH, Role.SHIN, Role.HOCK, Role.TWIST}
    size, sides = np.mean([skeleton.reaches[leg.root] for leg in found.legs]), found.left @ skeleton.heads
    for bone, parent in enumerate(skeleton.parents):
        says, above = skeleton.says[bone], roles.get(parent, Role.ROOT)
        if Says.HELPER in says and roles.get(bone) in (None, Role.FINGER, Role.TOE):
            roles[bone] = Role.HELPER
        elif bone in roles:
            continue
        elif above in (Role.ROOT, Role.HELPER):
            roles[bone] = Role.HELPER
        elif Says.WING in says or Says.HANGING in says:
            roles[bone] = Role.WING if Says.WING in says else Role.HANGING
        elif skeleton.markers[bone] or above in (Role.WING, Role.HANGING):
            roles[bone] = above
        elif above in long_bones and (skeleton.twists[bone] or _lies_on_parent(skeleton, bone)):
            roles[bone] = Role.TWIST
        elif above == Role.FOREARM and skeleton.reaches[bone] < 0.5 * size and _is_at_wrist(skeleton, found, bone):
            roles[bone] = Role.FINGER
        else:
            spreads = above in (Role.SPINE, Role.GIRDLE) and np.ptp(sides[skeleton.subtree(bone)]) > _WING * size
            roles[bone] = Role.WING if spreads else Role.HANGING


def _lies_on_parent(skeleton: StandingSkeleton, bone: int) -> bool:
    """Whether a last bone sits along its parent, as a twist bone does."""
    parent, *onward = skeleton.longest_way(skeleton.parents[bone])
    link = (skeleton.heads[:, onward[:1]] if onward[0] != bone else skeleton.ends[:, [parent]]) - skeleton.heads[
        :, [parent]
    ]
    aside = across(skeleton.heads[:, [bone]] - skeleton.heads[:, [parent]], unit(link, Z))
    return not skeleton.children[bone] and bool(norm(aside)[0] < 0.05 * norm(link)[0])


def _is_at_wrist(skeleton: StandingSkeleton, found: Found, bone: int) -> bool:
    """On an arm with no hand bone, the fingers hang from the forearm."""
    hands = [hand for _, hand in found.arms if skeleton.parents[hand] == skeleton.parents[bone]]
    forearm = skeleton.names[skeleton.parents[bone]]
    return any(
        skeleton.distance(skeleton.names[bone], forearm) > 0.6 * skeleton.distance(skeleton.names[hand], forearm)
        for hand in hands
    )
