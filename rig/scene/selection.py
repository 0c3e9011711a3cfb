"""The bones that the user has selected."""

from __future__ import annotations

from bpy.types import Object

from .versions import is_selected


def selected_bones(rig: Object) -> list[str]:
    return [bone.name for bone in rig.pose.bones if is_selected(bone)]
