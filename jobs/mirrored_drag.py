"""X-Mirror for drags: the twin of a grabbed joint, and where that goes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene
from bpy.utils import flip_name

from ..errors import SurefootError
from ..maths.affine import Affine
from ..maths.rotations import nearest_rotation
from ..maths.vectors import Array, X, apply, dot, multiply, transpose, unit
from ..rig.creature.physique import physique_of
from ..rig.joints.mirroring import twin_bones
from ..skeleton.ik.limb_ik import Target


def twin_of(scene: Scene, rig: Object, bone: str) -> str:
    """By name as in Blender or, on a limb, by shape. Empty for a bone in the middle."""
    if (named := flip_name(bone)) != bone and named in rig.pose.bones:
        return named
    physique = physique_of(scene, rig)
    with suppress(SurefootError):
        if physique and physique.limb_of(bone):
            return twin_bones(rig, [bone])[0][0]
    return ""


@dataclass(frozen=True)
class Mirror:
    """The body's middle plane as it is posed: `reflection` maps the world onto itself.

    A `relative` mirror passes on only the change, as Blender's Relative Mirror does. `rests` (3, 3, 1) turns the
    grabbed bone's mirror image into its twin.
    """

    reflection: Affine
    rests: Array
    relative: bool

    @staticmethod
    def between(rig: Object, bone: str, twin: str) -> Mirror:
        own, other = rig.pose.bones[bone], rig.pose.bones[twin]
        shared = next((above for above in own.parent_recursive if above in other.parent_recursive), None)
        posed = rig.matrix_world @ shared.matrix @ shared.bone.matrix_local.inverted() if shared else rig.matrix_world
        world, a, b = (Affine.of(np.array(m, float)) for m in (posed, own.bone.matrix_local, other.bone.matrix_local))
        normal = unit(a.origin - b.origin, X)
        flip = np.eye(3)[..., None] - 2 * normal * normal[:, None]
        at_rest = Affine(flip, normal * dot(normal, a.origin + b.origin))
        rests = multiply(transpose(multiply(flip, a.linear)), b.linear)
        return Mirror(world @ at_rest @ world.inverted(), rests, rig.pose.use_mirror_relative)

    def target(self, grabbed: Target, wanted: Target, twin: Target) -> Target:
        """The twin's target, while the joint goes from `grabbed` to `wanted`."""
        position, rotation, flip = (
            self.reflection.carry(wanted.position),
            None,
            -nearest_rotation(self.reflection.linear),
        )
        if self.relative:
            position = twin.position + apply(self.reflection.linear, wanted.position - grabbed.position)
        if wanted.rotation is not None and grabbed.rotation is not None and twin.rotation is not None:
            rotation = multiply(multiply(flip, wanted.rotation), self.rests)
            if self.relative:
                turn = multiply(wanted.rotation, transpose(grabbed.rotation))
                rotation = multiply(multiply(multiply(flip, turn), transpose(flip)), twin.rotation)
        return Target(position, rotation, None, twin.pole, twin.pole_offset, twin.pulls, twin.obstacles)
