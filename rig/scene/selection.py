"""The bones that the user sees, and has selected."""

from __future__ import annotations

from bpy.types import Object, PoseBone

from .versions import is_selected


def is_shown(bone: PoseBone) -> bool:
    collections = bone.bone.collections
    hidden = bone.hide if hasattr(bone, "hide") else bone.bone.hide
    return not hidden and (not collections or any(entry.is_visible_effectively for entry in collections))


def selected_bones(rig: Object) -> list[str]:
    """A bone keeps its selection while its collection is hidden, but Blender's own tools then pass it over."""
    return [bone.name for bone in rig.pose.bones if is_selected(bone) and is_shown(bone)]
