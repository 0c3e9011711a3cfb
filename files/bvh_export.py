"""Writes a BVH. Blender's exporter ignores the object's transform and the up axis, so it is given a follower."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..errors import Code, Notice
from ..maths.vectors import norm
from ..rig.scene.channels import Place, PoseSnapshot
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_now
from ..rig.scene.skeletons import read_skeleton
from .upright import TO_Z_UP

_RIGID = 2e-4  # of the skeleton's size: joints that shift less get no position channels


def write_bvh(
    scene: Scene, rig: Object, path: Path, frames: tuple[int, int], up: str, still: PoseSnapshot
) -> list[Notice]:
    """Returns warnings for the user."""
    follower = _follower(scene, rig, _home(rig, still), TO_Z_UP[up])
    with bpy.context.temp_override(object=follower, active_object=follower):
        bpy.ops.export_anim.bvh(
            filepath=str(path),
            frame_start=frames[0],
            frame_end=frames[1],
            root_transform_only=_is_rigid(scene, follower, np.arange(frames[0], frames[1] + 1.0)),
        )
    return (
        [Notice(f"A BVH does not number its frames, so frame {frames[0]} became its first", Code.FILE_ADJUSTED)]
        if frames[0] != 1
        else []
    )


def _home(rig: Object, still: PoseSnapshot) -> Matrix:
    """The armature's place in the world before the job moved it."""
    still.restore()
    return (rig.parent.matrix_world @ rig.matrix_parent_inverse if rig.parent else Matrix()) @ rig.matrix_basis


def _follower(scene: Scene, rig: Object, home: Matrix, to_world: Matrix) -> Object:
    """A skeleton of unit scale, in the file's own axes, whose joints go where the armature's do in the world."""
    data: Any = rig.data.copy()
    data.animation_data_clear()
    data.transform(to_world.inverted() @ home)
    follower = bpy.data.objects.new("Follower", data)
    follower.matrix_world = to_world
    scene.collection.objects.link(follower)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.objects.active = follower
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in data.edit_bones:
        bone.use_connect, bone.use_inherit_rotation = False, True
    bpy.ops.object.mode_set(mode="OBJECT")
    for source in rig.pose.bones:
        bone = follower.pose.bones[source.name]
        bone.rotation_mode = source.rotation_mode
        for kind in ("COPY_LOCATION", "COPY_ROTATION"):
            constraint: Any = bone.constraints.new(kind)
            constraint.target, constraint.subtarget = rig, source.name
        bone.name = re.sub(r"\s", "_", source.name)  # a BVH is split at white space
    return follower


def _is_rigid(scene: Scene, follower: Object, frames: np.ndarray) -> bool:
    """Whether rotations alone, and the roots' positions, put every joint where it goes."""
    skeleton = read_skeleton(follower)
    wanted = Wanted({Place(follower, name) for name in skeleton.names})
    clip = read_now(scene, wanted, frames, Dependencies()).evaluated_clip(follower, skeleton)
    shifts = [
        norm(clip.pose(bone.parent).carry(bone.offset.origin) - clip.pose(bone.name).origin).max()
        for bone in skeleton.bones
        if bone.parent
    ]
    return bool(max(shifts, default=0) < _RIGID * np.ptp(skeleton.heads, axis=1).max())
