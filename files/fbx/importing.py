"""Imports an FBX by way of a copy with tagged models, and takes that have short names and only a base layer."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...errors import Code, Notice, SurefootError
from ...jobs.report import names_text
from ...rig.settings.lists import unique_name
from .. import timing
from ..clips import FileClip, Part, animated, handles_of
from ..importing import reading
from ..original import TAG
from .original import FbxOriginal, keyed_layers, picture_of, state_rate, stated_rate
from .tree import Fbx

_OLDEST = 7100
_MARKED = re.compile(r"(.*)\|#(\d+)$")


def import_fbx(path: Path, up: str, warnings: list[Notice]) -> tuple[FbxOriginal | None, list[FileClip]]:
    """`up` overrules the axis that it names. One that only Blender's newer importer reads has no original."""
    with reading(path), path.open("rb") as file:
        head = file.read(27)
    if not head.startswith(b"Kaydara") or int.from_bytes(head[23:], "little") < _OLDEST:
        return None, _import_text(path, up, warnings)
    with reading(path), tempfile.TemporaryDirectory() as folder:
        original, copy = FbxOriginal(path), Fbx.read(path)
        _simplify(copy, path.absolute().parent, warnings)
        copy.write(readable := Path(folder, "model.fbx"))
        axes: Any = {"axis_up": up, "axis_forward": "Y" if up == "Z" else "-Z"} if up else {}
        bpy.ops.import_scene.fbx(
            filepath=str(readable), use_manual_orientation=bool(up), use_image_search=False, **axes
        )
    base = bpy.context.scene.render.fps_base
    clips = _take_clips(original)
    if abs(base - 1) > 1e-6:  # the importer places keys as if 29.97 frames a second were 30
        timing.retime([curve for clip in clips for curve in clip.curves], 1 / base, 1 - 1 / base)
    return original, clips


def _simplify(file: Fbx, folder: Path, warnings: list[Notice]) -> None:
    for index, model in enumerate(file.of_kind("Model")):
        model.set_property(TAG.encode(), b"int", b"Integer", "I", [index], b"U")
    for index, take in enumerate(file.of_kind("AnimationStack")):
        layers = keyed_layers(file, take)
        if layers[1:]:
            warnings.append(_layers_notice(take.label, [layer.label for layer in layers]))
        file.remove(layers[1:])
        for own in (take, *layers[:1]):
            own.label = f"#{index}"
    for node in (*file.of_kind("Texture"), *file.of_kind("Video")):
        if picture := picture_of(node, folder):
            node.set_value(b"RelativeFilename", "S", b"")
            node.set_value(b"FileName", "S", bytes(picture))
    if not stated_rate(file):
        ticks = [np.asarray(curve.value(b"KeyTime", ()), float) for curve in file.of_kind("AnimationCurve")]
        state_rate(file, timing.rate_of_times(np.unique(np.concatenate([np.empty(0), *ticks]) / file.ticks)))


def _layers_notice(take: str, layers: list[str]) -> Notice:
    what = f"The take '{take}' has layers. Only '{layers[0]}' was read, and not {names_text(layers[1:])}"
    return Notice(f"{what}. Merge them where it was made, for the job to see all of its motion", Code.DATA_LOST)


def _take_clips(original: FbxOriginal) -> list[FileClip]:
    """The importer names each action "owner|take", and older ones add "|layer"."""
    clips, owners = dict[int, FileClip](), {owner.name: owner for owner in animated()}
    for action in list(bpy.data.actions):
        if match := _MARKED.match(action.name):
            index = int(match[2])
            name, take = match[1].removesuffix(f"|#{index}"), original.clip_names[index]
            layer = keyed_layers(original.file, original.clips[index])[0].label
            action.name = "|".join((name, take, layer) if layer != take else (name, take))
            if name in owners:
                clips.setdefault(index, FileClip("", index=index)).parts[owners[name]] = Part(
                    action, handles_of(action)[0]
                )
    for index, clip in sorted(clips.items()):
        clip.name = unique_name(original.clip_names[index], [own.name for own in clips.values()])
    return [clip for _, clip in sorted(clips.items())]


def _import_text(path: Path, up: str, warnings: list[Notice]) -> list[FileClip]:
    """That importer makes an action of each take, and one named "take|layer" of each further layer."""
    if "fbx_import" not in dir(bpy.ops.wm):
        raise SurefootError(
            f"'{path}' is an ASCII FBX, or one from before 2011. Blender reads those from 4.5 on, and this is "
            f"{bpy.app.version_string}. Use a newer Blender, or export it as binary.",
            Code.BAD_FILE,
        )
    if up:
        raise SurefootError(
            f"'{path}' is an ASCII FBX, whose up axis cannot be overruled. Leave out --up.", Code.BAD_OPTION
        )
    known = set(bpy.data.actions)
    with reading(path):
        bpy.ops.wm.fbx_import(filepath=str(path.absolute()))
    actions, clips = {own.name: own for own in bpy.data.actions if own not in known}, list[FileClip]()
    owners = {(owner.id_type, owner.name): owner for owner in animated()}
    for name, action in actions.items():
        take, _, layer = name.rpartition("|")
        if take in actions:
            warnings.append(_layers_notice(take, ["its base", layer]))
            continue
        slots = [(owners.get((own.target_id_type, own.name_display)), own.handle) for own in action.slots]
        clips.append(FileClip(name, {owner: Part(action, handle) for owner, handle in slots if owner}))
    return clips
