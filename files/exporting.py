"""Writes the open file with Blender's own exporters. All but a .blend leave the scene spoilt."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..jobs.report import names_text
from ..rig.keys.results import made_by
from ..rig.scene.channels import mesh_of
from ..rig.scene.skin import belongings
from ..rig.scene.versions import active_action
from . import takes
from .bvh_export import write_bvh
from .fbx_export import write_fbx
from .formats import format_of
from .gltf_export import write_gltf
from .importing import last_words
from .takes import Result, modified_meshes


def export(result: Result, path: Path) -> list[Notice]:
    """Returns warnings for the user."""
    scene, kind = bpy.context.scene, format_of(path)
    try:
        if kind == "bvh":
            return write_bvh(scene, result.rig, path, result.frames, result.up, result.still)
        if kind not in ("fbx", "glb", "gltf"):
            if made_by(active_action(result.rig)):  # another action then finds the armature where the result sets off
                scene.frame_set(result.frames[0])
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
            return []
        clips = [takes.as_played(scene, result.name, result.frames), *result.others]
        ranges = [result.frames, *(clip.frames for clip in result.others)]
        if kind == "fbx":
            takes.include(result.rig, clips[1:], result.still)
        takes.complete(result.rig, clips, result.still)
        _keep_only_model(scene, result)
        _drop_settings(result.rig)
        shaped = [ob for ob in modified_meshes(scene) if mesh_of(ob).shape_keys]
        for ob in shaped:
            for modifier in [modifier for modifier in ob.modifiers if modifier.type != "ARMATURE"]:
                ob.modifiers.remove(modifier)
        names = names_text([ob.name for ob in shaped])
        warnings = (
            [Notice(f"The modifiers of {names} were left off, as applying them would drop shape keys", Code.DATA_LOST)]
            if shaped
            else []
        )
        return warnings + (write_fbx if kind == "fbx" else write_gltf)(scene, result, path, clips, ranges)
    except RuntimeError as error:
        raise SurefootError(
            f"Blender could not write the result: {last_words(error)}. Try another place or format.", Code.CANNOT_WRITE
        ) from error


def _drop_settings(rig: Object) -> None:
    """Before Blender 5, Surefoot's settings count as custom properties."""
    for owner in (*bpy.data.objects, *bpy.data.actions, *rig.pose.bones):
        owner.property_unset("surefoot")


def model_objects(scene: Scene, result: Result) -> set[Object]:
    """What is visible and no helper, the armature, and all that those hang from."""
    bpy.context.view_layer.update()
    kept = {ob for ob in scene.objects if ob.visible_get()} - result.helpers
    kept |= {result.rig, *(ob for ob in belongings(result.rig) if not ob.hide_render)}
    for ob in list(kept):
        while ob := ob.parent:
            kept.add(ob)
    return kept


def _keep_only_model(scene: Scene, result: Result) -> None:
    kept = model_objects(scene, result)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    lists: Any = (scene.collection.children, scene.collection.objects)
    for members in lists:
        for member in list(members):
            members.unlink(member)
    for ob in sorted(kept, key=lambda ob: ob.name):
        scene.collection.objects.link(ob)
        ob.hide_viewport = False
    bpy.context.view_layer.update()
