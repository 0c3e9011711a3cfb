"""Writes a glTF or GLB."""

from __future__ import annotations

import json
import struct
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene
from mathutils import Matrix

from ..errors import Code, Notice
from ..rig.scene.evaluation import scene_fps
from . import takes
from .clips import FileClip
from .formats import format_of
from .takes import Result, modified_meshes
from .upright import turn_scene


def write_gltf(
    scene: Scene, result: Result, path: Path, clips: list[FileClip], ranges: list[tuple[int, int]]
) -> list[Notice]:
    takes.clear_tracks()
    for clip, frames in zip(clips, ranges, strict=True):
        for owner, part in clip.parts.items():
            takes.add_track(owner, clip.name, part, frames, mute=clip is not clips[0])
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
    )
    _put_first(path, clips[0].name)
    return (
        [Notice("glTF has no time before frame 0, so the clip was moved to start there", Code.FILE_ADJUSTED)]
        if ranges[0][0] < 0
        else []
    )


def _put_first(path: Path, name: str) -> None:
    """Importers and viewers play a glTF's first animation, and the exporter orders them by object."""
    content, binary = path.read_bytes(), format_of(path) == "glb"
    end = 20 + int.from_bytes(content[12:16], "little") if binary else len(content)
    tree = json.loads(content[20 * binary : end])
    clips = tree.get("animations", [])
    if clips and clips[0].get("name") != name:
        clips.sort(key=lambda clip: clip.get("name") != name)
        text = json.dumps(tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        head = content[:8] + struct.pack("<II", 20 + len(text) + len(content) - end, len(text)) + b"JSON"
        path.write_bytes(head * binary + text + content[end:])
