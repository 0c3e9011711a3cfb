"""What the viewport shows of a rig's physique: its centre of mass, and the axes that its rotation handles have."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from bpy.types import Object, PoseBone

from ...maths.affine import Affine
from ...maths.rotations import arc, nearest_rotation
from ...maths.vectors import Array, X, multiply
from ...skeleton.natural.physique import BodyLimb, Physique
from ..controls.movable import movable_joints
from ..creature.physique import physique_of
from ..ik.floor import soles_of
from ..scene.channels import holder_of


def _world(bone: PoseBone) -> Affine:
    return Affine.of(np.array(holder_of(bone).matrix_world @ bone.matrix, float))


@lru_cache(4)
def _masses(physique: Physique) -> dict[str, tuple[float, Array]]:
    return physique.masses(set(physique.bulks))


def balance_of(rig: Object) -> tuple[Array, Array] | None:
    """In the world: the centre of mass (3, 1), and the points (3, K) that the feet stand on."""
    physique, bones = physique_of(None, rig), rig.pose.bones
    if physique is None or not (soles := soles_of(rig, physique)):
        return None
    centre = np.sum([share * _world(bones[name]).carry(own) for name, (share, own) in _masses(physique).items()], 0)
    return centre, np.concatenate([_world(foot.pose_bone).carry(tips) for foot, tips in soles.items()], 1)


def turning_axes(bone: PoseBone) -> Array | None:
    """Columns (3, 3) in the world, for a hand, a foot, the head, the hips or a control. None for any other bone."""
    rig = holder_of(bone)
    physique, frame = physique_of(None, rig), _world(bone).linear
    if physique is None or not np.isfinite(frame).all() or not np.linalg.det(frame[..., 0]):
        return None
    if bone.name in (physique.head, physique.pelvis, *(limb.end for limb in physique.limbs)):
        limb = physique.limb_of(bone.name)
        turn = physique.turns[bone.name]
        return multiply(nearest_rotation(frame), _along_arm(turn, limb) if limb and limb.is_arm else turn)[..., 0]
    is_control = bone.name not in physique.standing and (bone.name, False) in (movable_joints(rig) or ())
    return nearest_rotation(frame)[..., 0] if is_control and not all(bone.lock_rotation) else None


def _along_arm(turn: Array, arm: BodyLimb) -> Array:
    """So that one ring rolls the hand, whether it was modelled in a T or an A."""
    return multiply(turn, arc(X * arm.side, arm.direction))
