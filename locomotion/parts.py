"""The parts of a creature that may meet the ground: its limbs, the joints that it can rest on, and its outline."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..maths.affine import IDENTITY
from ..maths.vectors import Array, unit
from ..skeleton.anatomy.ends import is_astray
from ..skeleton.anatomy.names import is_twist_bone
from ..skeleton.anatomy.roles import Anatomy, Role
from .contacts.contact import Marker
from .creature import ArmBones, Creature, Leg, LegBones

# Of a leg: about how far above the floor a joint is while the flesh around it bears weight.
_HAND, _HINGE, _TRUNK = 0.13, 0.13, 0.22
_NO_BODY = (Role.ROOT, Role.HELPER, Role.HANGING)
_DIRECTIONS = unit(np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)]).T)
ORIGIN = np.zeros((3, 1))


@dataclass(frozen=True)
class Rest:
    """A joint that may bear weight, at the head of `bone`, once it is within `thickness` of the floor.

    `limb` is its place in `Parts.limbs`, or -1 on the trunk. One that does not `grip` only stays on the ground.
    """

    bone: str
    limb: int
    thickness: float
    grips: bool = True


@dataclass(frozen=True)
class Parts:
    """`limbs` are the legs, and then the arms, which are posed as legs are.

    `hinges` has for each limb the joints of its chain that bend, with an axis (3, 1) in that bone's space.
    `outline` has the outermost points (3, K) of each bone's skin or, on a bare skeleton, its joint.
    """

    limbs: list[Leg]
    hinges: list[dict[int, Array]]
    rests: list[Rest]
    outline: dict[str, Array]
    roles: dict[str, Role]

    @property
    def bones(self) -> list[str]:
        """Those that finding contacts and the fit need."""
        on_limbs = [bone for limb in self.limbs for bone in (*limb.all_bones, limb.carried, *limb.poles) if bone]
        return list(dict.fromkeys([*on_limbs, *(rest.bone for rest in self.rests)]))


def find_parts(creature: Creature, anatomy: Anatomy, skin: Mapping[str, Array]) -> Parts:
    """`skin` has the points (3, N) of the bones that have any, in their own space."""
    arms = [limb for arm in creature.body.arms if (limb := _as_leg(creature, arm, arm.hand in skin))]
    limbs, size = [*creature.legs, *arms], creature.build.size
    hinges = [_hinges(limb, anatomy) for limb in limbs]
    rests = [Rest(arm.foot, len(creature.legs) + index, _HAND * size) for index, arm in enumerate(arms)]
    for index, (limb, own) in enumerate(zip(limbs, hinges, strict=True)):
        rests.append(Rest(limb.chain[min(own)], index, _HINGE * size, not limb.control))
    for role in (Role.PELVIS, Role.SPINE, Role.HEAD):
        bones = [bone for bone, own in anatomy.roles.items() if own == role]
        rests += [Rest(bone, -1, _TRUNK * size, role == Role.PELVIS) for bone in bones[-1:]]
    outline = {bone: points[:, np.unique((_DIRECTIONS.T @ points).argmax(1))] for bone, points in skin.items()}
    bare = [bone for bone, role in anatomy.roles.items() if role not in _NO_BODY and not skin]
    bare += [bone for leg in creature.legs for bone in leg.all_bones[1:] if not leg.skinned]
    return Parts(limbs, hinges, rests, dict.fromkeys(bare, ORIGIN) | outline, anatomy.roles)


def sole_points(creature: Creature, index: int) -> list[Marker]:
    """The heel, the ball and the tip, each as a bone and a point (3, 1) of it. They are one on a pointed leg."""
    leg, sole = creature.legs[index], creature.build.legs[index].sole
    toe = leg.bones.toe or leg.foot
    ball = leg.to_print.carry(creature.stance.world(toe).origin)[:, 0] if leg.bones.toe else sole.ball
    points = ((leg.foot, sole.heel), (toe, ball * (1, 1, 0)), (toe, sole.tip))
    return [(bone, creature.on_bone(leg, bone, point)) for bone, point in points]


def _as_leg(creature: Creature, arm: ArmBones, skinned: bool) -> Leg | None:
    """None for an arm with no elbow, or one that keys cannot move."""
    chain = creature.skeleton.path(arm.root, arm.hand, f"Arm '{arm.name}'")
    if len(chain) < 3 or (not arm.control and creature.body.constrained.intersection(chain)):
        return None
    bones = LegBones(arm.name, arm.root, arm.hand, control=arm.control)
    # A few fingers stand for them all.
    fingers = [bone for bone in creature.skeleton.descendants(arm.hand) if not is_astray(creature.skeleton, bone)][-5:]
    return Leg(bones, chain, ORIGIN, arm.hand, ORIGIN, fingers * (not arm.control), False, skinned, IDENTITY, arm.poles)


def _hinges(limb: Leg, anatomy: Anatomy) -> dict[int, Array]:
    inner = range(1, len(limb.chain) - (not limb.point.any()))
    known = {
        joint: anatomy.hinges[limb.chain[joint]][:, None] for joint in inner if limb.chain[joint] in anatomy.hinges
    }
    return known or {min(inner, key=lambda joint: is_twist_bone(limb.chain[joint])): np.eye(3)[:, :1]}
