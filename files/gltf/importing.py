"""Imports a glTF by way of a copy whose nodes are tagged, and whose animations have names that Blender keeps whole."""

from __future__ import annotations

import tempfile
from pathlib import Path

import bpy

from ...errors import Code, SurefootError
from ...rig.scene import versions
from ...rig.settings.lists import unique_name
from ..clips import FileClip, Part, animated
from ..importing import reading
from ..original import TAG
from .original import GltfOriginal
from .tree import Gltf


def import_gltf(path: Path) -> tuple[GltfOriginal, list[FileClip]]:
    with reading(path), tempfile.TemporaryDirectory() as folder:
        original, copy = GltfOriginal(path), Gltf(path)
        for index, node in enumerate(copy.each("nodes")):
            node["extras"] = (node["extras"] if isinstance(node.get("extras"), dict) else {}) | {TAG: index}
        for index, clip in enumerate(copy.each("animations")):
            clip["name"] = _mark(index)
        if copy.has_plain_buffers:
            copy.write(readable := Path(folder, "model.glb"))
        try:
            bpy.ops.import_scene.gltf(
                filepath=str(readable if copy.has_plain_buffers else path.absolute()), disable_bone_shape=True
            )
        except RuntimeError as error:
            for name in (name for name in copy.tree.get("extensionsRequired", ()) if _is_the_cause(name, error)):
                raise SurefootError(
                    f"'{path}' needs the extension {name}, which Blender {bpy.app.version_string} cannot read. "
                    "Export it without that.",
                    Code.BAD_FILE,
                ) from error
            raise
    return original, _take_clips(original.clip_names)


def _is_the_cause(extension: str, error: Exception) -> bool:
    return extension in str(error) or ("draco" in extension and "draco" in str(error).lower())


def _mark(index: int) -> str:
    return f"[clip {index}]"


def _take_clips(names: list[str]) -> list[FileClip]:
    """The importer leaves each animation on NLA tracks of its name. They are taken off, and the actions kept."""
    clips, indices = dict[str, FileClip](), {_mark(index): index for index in range(len(names))}
    for owner in animated():
        tracks = owner.animation_data.nla_tracks
        for track in reversed(list(tracks)):
            if track.name not in clips:
                name = names[indices[track.name]] if track.name in indices else track.name
                clips[track.name] = FileClip(
                    unique_name(name, [own.name for own in clips.values()]), index=indices.get(track.name)
                )
            for strip in track.strips:
                strip.action.use_fake_user = True
                clips[track.name].parts[owner] = Part(strip.action, getattr(versions.slot_of(strip), "handle", 0))
            tracks.remove(track)
    for action in list(bpy.data.actions):
        mark, _, rest = action.name.partition("]")
        if (index := indices.get(f"{mark}]")) is not None:
            action.name = names[index].encode(errors="replace").decode() + rest
    return sorted(clips.values(), key=lambda clip: clip.index or 0)
