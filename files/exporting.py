"""Writes the open file with Blender's own exporters. All but a .blend leave the scene spoilt."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..api.report import names_text
from ..errors import SurefootError
from ..rig.channels import PoseSnapshot
from ..rig.skin import belongings
from ..rig.stage import scene_fps
from . import takes, timing
from .bvh_export import write_bvh
from .clips import Clip
from .formats import format_of
from .importing import last_words


@dataclass(frozen=True)
class Result:
    """The armature plays it on `frames`, and it is written as the clip `name`, ahead of the `others`.

    `still` is the pose that no clip keys, `helpers` are left out, and `up` is the axis that points up in a BVH.
    """

    rig: Object
    name: str
    frames: tuple[int, int]
    others: list[Clip]
    still: PoseSnapshot
    helpers: set[Object]
    up: str = "Y"
    deform_only: bool = False
    custom_properties: bool = False


def export(result: Result, path: Path) -> list[str]:
    """Returns warnings for the user."""
    scene, kind = bpy.context.scene, format_of(path)
    try:
        if kind == "bvh":
            return write_bvh(scene, result.rig, path, result.frames, result.up, result.still)
        if kind not in ("fbx", "glb", "gltf"):
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
            return []
        clips = [takes.as_played(scene, result.name, result.frames), *result.others]
        ranges = [result.frames, *(clip.frames for clip in result.others)]
        takes.complete(result.rig, clips, result.still)
        _keep_only_model(scene, result)
        _drop_settings(result.rig)
        shaped = [ob.name for ob in _modified(scene) if ob.data.shape_keys]
        warnings = [f"The modifiers of {names_text(shaped)} were applied, which drops shape keys"] if shaped else []
        return warnings + (_write_fbx if kind == "fbx" else _write_gltf)(scene, result, path, clips, ranges)
    except RuntimeError as error:
        raise SurefootError(
            f"Blender could not write the result: {last_words(error)}. Try another place or format."
        ) from error


def _drop_settings(rig: Object) -> None:
    """Before Blender 5, Surefoot's settings count as custom properties."""
    for owner in (*bpy.data.objects, *bpy.data.actions, *rig.pose.bones):
        owner.property_unset("surefoot")


def _modified(scene: Scene) -> list[Object]:
    """The meshes whose shape comes partly from a modifier, such as a Mirror."""
    meshes = [ob for ob in scene.objects if ob.type == "MESH"]
    return [ob for ob in meshes if any(m.type != "ARMATURE" and m.show_viewport for m in ob.modifiers)]


def _keep_only_model(scene: Scene, result: Result) -> None:
    """Leave in the scene what is visible and no helper, the armature, and all that those hang from."""
    bpy.context.view_layer.update()
    prints = result.rig.surefoot.walk.footprint_collection
    kept = {ob for ob in scene.objects if ob.visible_get()} - result.helpers - set(prints.objects if prints else ())
    kept |= {result.rig, *(ob for ob in belongings(result.rig) if not ob.hide_render)}
    for ob in list(kept):
        while ob := ob.parent:
            kept.add(ob)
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


def _write_gltf(
    scene: Scene, result: Result, path: Path, clips: list[Clip], ranges: list[tuple[int, int]]
) -> list[str]:
    takes.clear_tracks()
    for clip, frames in zip(clips, ranges, strict=True):
        for owner, part in clip.parts.items():
            takes.add_track(owner, clip.name, part, frames, mute=clip is not clips[0])
    # The exporter multiplies by the base where Blender divides, which would put 29.97 frames a second at 30.03.
    scene.render.fps_base = scene_fps(scene) / scene.render.fps
    # One file can be put in place at one stroke; a .gltf with its buffers beside it cannot.
    bpy.context.preferences.addons["io_scene_gltf2"].preferences.allow_embedded_format = True
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if format_of(path) == "glb" else "GLTF_EMBEDDED",
        use_active_scene=True,
        export_animation_mode="NLA_TRACKS",
        export_reset_pose_bones=False,
        export_optimize_animation_keep_anim_object=True,
        export_extras=result.custom_properties,
        export_apply=bool(_modified(scene)),
        export_def_bones=result.deform_only,
        export_cameras=True,
        export_lights=True,
    )
    return ["glTF has no time before frame 0, so the clip was moved to start there"] if ranges[0][0] < 0 else []


def _write_fbx(scene: Scene, result: Result, path: Path, clips: list[Clip], ranges: list[tuple[int, int]]) -> list[str]:
    """Blender reads an FBX's time 0 as frame 1. A lone take can start later; one of several starts there."""
    rig = result.rig
    options: Any = {
        "filepath": str(path),
        "use_armature_deform_only": result.deform_only,
        "add_leaf_bones": False,
        "path_mode": "COPY",
        "embed_textures": True,
    }
    options |= {
        "bake_anim_use_all_actions": False,
        "bake_anim_simplify_factor": 0,
        "use_custom_props": result.custom_properties,
    }
    first, last = ranges[0]
    if len(clips) == 1:
        shift = min(first, 1)
        timing.retime(timing.every_curve(), 1, -shift)
        scene.name, scene.frame_start, scene.frame_end = clips[0].name, first - shift, last - shift
        with takes.at_rest_on(scene, rig, first - shift - 1):
            bpy.ops.export_scene.fbx(bake_anim_use_nla_strips=False, **options)
    else:
        takes.clear_tracks()
        strips = {
            takes.add_track(rig, clip.name, clip.parts[rig], frames, mute=False): clip
            for clip, frames in zip(clips, ranges, strict=True)
            if rig in clip.parts
        }
        with takes.others_following(rig, strips), takes.at_rest_on(scene, rig, min(ranges)[0] - 1):
            bpy.ops.export_scene.fbx(**options)
    moved = first < 1 or (first > 1 and len(clips) > 1)
    return [f"In the FBX the clip starts at time 0, which Blender reads as frame 1, not {first}"] if moved else []
