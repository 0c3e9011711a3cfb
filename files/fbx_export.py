"""Writes an FBX."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..errors import Code, Notice
from . import takes, timing
from .clips import FileClip
from .takes import Result


def write_fbx(
    scene: Scene, result: Result, path: Path, clips: list[FileClip], ranges: list[tuple[int, int]]
) -> list[Notice]:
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
        }
        with takes.others_following(rig, strips), takes.at_rest_on(scene, rig, min(ranges)[0] - 1):
            bpy.ops.export_scene.fbx(**options)
    if first < 1 or (first > 1 and len(clips) > 1):
        return [
            Notice(
                f"In the FBX the clip starts at time 0, which Blender reads as frame 1, not {first}", Code.FILE_ADJUSTED
            )
        ]
    return []
