"""Reads an armature's bones into a `Skeleton`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Object

from ...maths.affine import IDENTITY, Affine
from ...remembering import Remembered
from ...skeleton.bone import Bone
from ...skeleton.skeleton import Skeleton
from .channels import armature_of

_FLAGS = ("use_deform", "use_connect", "use_local_location", "use_inherit_rotation")
_REST_NUMBERS = {"matrix_local": 16, "tail_local": 3, **dict.fromkeys(_FLAGS, 1)}
_skeletons = Remembered[Skeleton]()


def read_skeleton(rig: Object, names: Iterable[str] | None = None) -> Skeleton:
    """All bones or, as that is far quicker, only those named, which must come parents first.

    The whole skeleton is the same object for as long as the rest pose stays the same.
    """
    bones = armature_of(rig).bones
    if names is not None:
        return Skeleton(_read_bone(bones[name]) for name in names)
    return _skeletons.get(_rest_pose(bones), lambda: Skeleton(map(_read_bone, bones)))


def _rest_pose(bones: bpy.types.ArmatureBones) -> Hashable:
    """All that `_read_bone` goes by."""
    parts: list[Hashable] = [tuple((bone.name, bone.parent and bone.parent.name, bone.inherit_scale) for bone in bones)]
    for name, width in _REST_NUMBERS.items():
        numbers = np.empty(len(bones) * width, bool if name.startswith("use_") else np.float32)
        bones.foreach_get(name, numbers)
        parts.append(numbers.tobytes())
    return tuple(parts)


def _read_bone(bone: bpy.types.Bone) -> Bone:
    offset, parent = np.empty((3, 4, 1)), bone.parent
    offset[:, :3, 0], offset[:, 3, 0] = cast(Any, bone.matrix), bone.head[:]
    if parent:
        offset[1, 3] += parent.length
    inherits = bone.use_inherit_rotation or parent is None
    return Bone(
        name=bone.name,
        parent=parent.name if parent else "",
        head=bone.head_local.to_tuple(),
        tail=bone.tail_local.to_tuple(),
        length=bone.length,
        offset=Affine(offset[:, :3], offset[:, 3]),
        parent_rest=IDENTITY.linear if inherits else np.array(parent.matrix_local, float)[:3, :3, None],
        deforms=bone.use_deform,
        connected=bone.use_connect and parent is not None,
        local_location=bone.use_local_location,
        inherits_rotation=inherits,
        inherit_scale=bone.inherit_scale if parent else "FULL",
    )
