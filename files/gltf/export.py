"""Writes a glTF or GLB."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene
from mathutils import Matrix

from ...errors import Code, Notice
from ...rig.scene.evaluation import scene_fps
from .. import takes
from ..clips import FileClip
from ..formats import format_of
from ..takes import Result, modified_meshes
from ..upright import turn_scene
from .tree import Gltf


def write_gltf(
    scene: Scene, result: Result, path: Path, clips: list[FileClip], ranges: list[tuple[int, int]]
) -> list[Notice]:
    takes.clear_tracks()
    for index, (clip, frames) in enumerate(zip(clips, ranges, strict=True)):
        for owner, part in clip.parts.items():
            takes.add_track(owner, str(index), part, frames, mute=index > 0)  # a track's name is cut at 63 bytes
    if abs(scene.unit_settings.scale_length - 1) > 1e-6:  # a glTF is in metres, and the exporter does not convert
        turn_scene(scene, Matrix.Scale(scene.unit_settings.scale_length, 4))
    # The exporter multiplies by the base where Blender divides, which would put 29.97 frames a second at 30.03.
    scene.render.fps_base = scene_fps(scene) / scene.render.fps
    # One file can be put in place at one stroke; a .gltf with its buffers beside it cannot.
    preferences: Any = bpy.context.preferences.addons["io_scene_gltf2"].preferences
    preferences.allow_embedded_format = True
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if format_of(path) == "glb" else "GLTF_EMBEDDED",
        use_active_scene=True,
        export_animation_mode="NLA_TRACKS",
        export_reset_pose_bones=False,
        export_optimize_animation_keep_anim_object=True,
        export_extras=result.custom_properties,
        export_apply=bool(modified_meshes(scene)),
        export_def_bones=result.deform_only,
        export_cameras=True,
        export_lights=True,
        export_all_influences=True,
        export_tangents="the tangents" in result.wanted,
        export_attributes=any(name.startswith("the attribute") for name in result.wanted),
        export_copyright=result.copyright,
    )
    from_zero = [made.starts_at_zero for made in result.made] + [clip.loops for clip in result.others]
    _finish(path, [clip.name for clip in clips], from_zero)
    return (
        [Notice("glTF has no time before frame 0, so the clip was moved to start there", Code.FILE_ADJUSTED)]
        if ranges[0][0] < 0
        else []
    )


def _finish(path: Path, names: list[str], from_zero: list[bool]) -> None:
    """Name the animations and put them in order, as viewers play the first. Engines hold a late first key."""
    file, places = Gltf(path), {str(index): index for index in range(len(names))}
    clips = file.each("animations")
    clips.sort(key=lambda clip: places.get(clip.get("name", ""), len(names)))
    for clip in (clip for clip in clips if clip.get("name") in places):
        index = places[clip["name"]]
        clip["name"], clocks = names[index], {own["input"]: file.numbers(own["input"]) for own in clip["samplers"]}
        if from_zero[index] and (start := min(clock.min() for clock in clocks.values())):
            moved = {old: file.add_numbers(clock - start) for old, clock in clocks.items()}
            clip["samplers"] = [own | {"input": moved[own["input"]]} for own in clip["samplers"]]
    file.write(path)
