"""Adds a root bone to an armature that has none."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object

from ...errors import Code, SurefootError
from ..scene.channels import armature_of
from ..scene.evaluation import layer_of, scene_of
from ..settings.access import settings_of


@contextmanager
def added_root(rig: Object) -> Iterator[str]:
    """A bone above all others, that moves none of them. It goes again if the block raises."""
    armature = armature_of(rig)
    if armature.library or armature.override_library or not rig.visible_get():
        raise SurefootError(
            f"'{rig.name}' has no root bone, and cannot be given one while it is hidden or linked. "
            "Add one, or put Travel on the Object or the Hips.",
            Code.BAD_CREATURE,
        )
    with _editing(rig) as bones:
        tops, length = [bone for bone in bones if not bone.parent], max(bone.length for bone in bones)
        root = bones.new("root")
        root.tail, root.use_deform, name = (0, length, 0), False, root.name  # along Y, its frame is the armature's
        for bone in tops:
            bone.parent = root
    settings_of(rig).body.root = name
    try:
        yield name
    except BaseException:
        settings_of(rig).body.root = ""
        with _editing(rig) as bones:
            bones.remove(bones[name])
        raise


@contextmanager
def _editing(rig: Object) -> Iterator[Any]:
    scene = scene_of(rig)
    layer = layer_of(scene)
    active = layer.objects.active
    mode: Any = active.mode if active else "OBJECT"
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        try:
            yield armature_of(rig).edit_bones
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")
            layer.objects.active = active
            if mode != "OBJECT":
                bpy.ops.object.mode_set(mode=mode)
