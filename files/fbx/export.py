"""Writes an FBX."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...errors import Code, Notice
from .. import takes, timing
from ..clips import FileClip
from ..takes import Result
from .original import list_takes
from .tree import Fbx


def write_fbx(
    scene: Scene, result: Result, path: Path, clips: list[FileClip], ranges: list[tuple[int, int]]
) -> list[Notice]:
    """Blender reads an FBX's time 0 as frame 1. A lone take can start later; one of several starts there."""
    rig = result.rig
    _name_images(path.parent)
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
        "use_tspace": "the tangents" in result.wanted,
    }
    first, last = ranges[0]
    if len(clips) == 1:
        shift = min(first, 1)
        timing.retime(timing.every_curve(), 1, -shift)
        scene.name, scene.frame_start, scene.frame_end = "0", first - shift, last - shift
        with takes.at_rest_on(scene, rig, first - shift - 1):
            bpy.ops.export_scene.fbx(bake_anim_use_nla_strips=False, **options)
    else:
        takes.clear_tracks()
        strips = {
            takes.add_track(rig, str(index), clip.parts[rig], frames, mute=False): clip
            for index, (clip, frames) in enumerate(zip(clips, ranges, strict=True))
        }
        with takes.others_following(rig, strips), takes.at_rest_on(scene, rig, min(ranges)[0] - 1):
            bpy.ops.export_scene.fbx(**options)
    _name_takes(path, [clip.name for clip in clips])
    if first < 1 or (first > 1 and len(clips) > 1):
        return [
            Notice(
                f"In the FBX the clip starts at time 0, which Blender reads as frame 1, not {first}", Code.FILE_ADJUSTED
            )
        ]
    return []


def _name_images(folder: Path) -> None:
    """The exporter embeds one picture for each path, and those that came packed in a GLB all have none."""
    for index, image in enumerate(own for own in bpy.data.images if own.packed_file and not own.filepath):
        ending = ".jpg" if image.packed_file.data.startswith(b"\xff\xd8") else ".png"
        image.filepath_raw = str(folder / f"{bpy.path.clean_name(image.name)}_{index}{ending}")


def _name_takes(path: Path, names: list[str]) -> None:
    """They were exported under their indices, as Blender cuts a name at 63 bytes."""
    file, places = Fbx.read(path), {str(index): name for index, name in enumerate(names)}
    stacks = file.of_kind("AnimationStack")
    for own in (*stacks, *file.of_kind("AnimationLayer")):
        own.label = places.get(own.label, own.label)
    if stacks:
        list_takes(file, stacks)
        file.write(path)
