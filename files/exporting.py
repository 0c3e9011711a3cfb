"""Writes a result: into the input's own document, or with Blender's exporters. Those spoil the scene."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..jobs.report import names_text
from ..rig.keys.results import made_by
from ..rig.scene.channels import mesh_of
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.skin import belongings
from ..rig.scene.versions import active_action
from . import takes
from .bvh_export import write_bvh
from .document import Document
from .fbx.export import write_fbx
from .formats import USD, format_of
from .gltf.export import write_gltf
from .importing import last_words, system_trouble
from .takes import Result, modified_meshes
from .usd import write_usd


def splice(document: Document, result: Result, path: Path) -> bool:
    """Write the input's own document with the results added, if they all have a place in it."""
    original, takes = document.original, [made.take for made in result.made if made.take]
    if not original or format_of(path) not in original.formats or len(takes) < len(result.made):
        return False
    known = {clip.index for clip in document.all_clips(result.rig)}
    with writing():
        original.write(path, takes, known - {clip.index for clip in result.others} - {None}, scene_fps(document.scene))
    return True


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError) as error:
        cause = system_trouble(error) or last_words(error)
        raise SurefootError(
            f"The result could not be written: {cause}. Try another place or format.", Code.CANNOT_WRITE
        ) from error


def export(result: Result, path: Path) -> list[Notice]:
    """Returns warnings for the user."""
    scene, kind, rig = bpy.context.scene, format_of(path), result.rig
    ranges = [made.frames_at(scene_fps(scene)) for made in result.made]
    with writing():
        if kind == "bvh":
            return write_bvh(scene, rig, path, ranges[-1], result.up, result.stills[rig])
        if kind == "blend":
            if made_by(active_action(rig)):  # another action then finds the armature where the result sets off
                scene.frame_set(ranges[-1][0])
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
            return []
        if kind in USD:
            _keep_only_model(scene, result)
            _drop_settings()
            write_usd(scene, path, ranges[-1], result.deform_only)
            return []
        clips = [*(made.clip for made in result.made), *result.others]
        ranges += [clip.covering_frames for clip in result.others]
        if kind == "fbx":
            takes.include(rig, clips, result.stills[rig])
        for own, still in result.stills.items():
            takes.complete(own, clips, still)
        _keep_only_model(scene, result)
        _drop_settings()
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


def _drop_settings() -> None:
    """Exporters would write Surefoot's settings as custom properties."""
    bones = [bone for ob in bpy.data.objects if ob.pose for bone in ob.pose.bones]
    for owner in (*bpy.data.objects, *bpy.data.actions, *bones):
        owner.property_unset("surefoot")


def model_objects(scene: Scene, result: Result) -> set[Object]:
    """What is visible and no helper, the armature, and all that those hang from."""
    bpy.context.view_layer.update()
    kept = {ob for ob in scene.objects if ob.visible_get()} - result.helpers
    kept |= {*result.stills, *(ob for rig in result.stills for ob in belongings(rig) if not ob.hide_render)}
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
