"""Finds the joints of an armature or of a machine alike: by name, as a path, or as the user has selected them."""

from __future__ import annotations

import bpy
from bpy.types import Object

from ..scene.channels import Joint, armature_of
from ..scene.checks import bone_path
from ..scene.selection import selected_bones
from .mounts import parts_above
from .parts import find_part, part_path, parts_of


def find_joint(rig: Object, name: str) -> Joint | None:
    return rig.pose.bones.get(name) if rig.type == "ARMATURE" else find_part(rig, name)


def joints_of(rig: Object) -> list[Joint]:
    return list(rig.pose.bones if rig.type == "ARMATURE" else parts_of(rig))


def joints_above(joint: Joint) -> list[Joint]:
    """From its parent upwards."""
    return list(parts_above(joint) if isinstance(joint, Object) else joint.parent_recursive)


def joint_path(rig: Object, root: str, tip: str, subject: str) -> list[Joint]:
    return list((bone_path if rig.type == "ARMATURE" else part_path)(rig, root, tip, subject))


def selected_joints(rig: Object) -> list[str]:
    if rig.type == "ARMATURE":
        return selected_bones(rig)
    return [ob.name for ob in bpy.context.view_layer.objects.selected if find_part(rig, ob.name) == ob]


def active_joint(rig: Object) -> Joint | None:
    """While a target is the active object, a machine has none."""
    active = armature_of(rig).bones.active if rig.type == "ARMATURE" else bpy.context.view_layer.objects.active
    return find_joint(rig, active.name) if active else None
