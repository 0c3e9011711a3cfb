"""Reads and writes USD, with a Blender that was built with it. A USD file holds one clip."""

from __future__ import annotations

from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ..errors import Code, Notice, SurefootError
from . import timing
from .clips import FileClip, animated, playing_part
from .importing import reading

_USUAL_RATE = 24.0
_KINDS = {"Material": "material", "Camera": "camera", "BlendShape": "shape key"}
COUNTED = (*_KINDS.values(), "light")


def check_support(path: Path) -> None:
    if not bpy.app.build_options.usd:
        raise SurefootError(
            f"This Blender was built without USD, so it cannot open or write '{path.suffix}' files. "
            "Use a build from blender.org, or another format.",
            Code.BAD_FILE,
        )


def _stage(path: Path) -> Any:
    """None with the `bpy` wheel before 4.4, which lacks USD's own Python module."""
    getattr(bpy.utils, "expose_bundled_modules", lambda: None)()
    try:
        return import_module("pxr.Usd").Stage.Open(str(path.absolute()))
    except ImportError:
        return None


def contents_of(path: Path) -> Counter[str]:
    kinds = [str(prim.GetTypeName()) for prim in stage.Traverse()] if (stage := _stage(path)) else []
    return Counter(_KINDS.get(kind, "light") for kind in kinds if kind in _KINDS or kind.endswith("Light"))


def import_usd(path: Path, knows_rate: bool, warnings: list[Notice]) -> list[FileClip]:
    check_support(path)
    known = set(animated())
    with reading(path):
        stage = _stage(path)
        bpy.ops.wm.usd_import(filepath=str(path.absolute()))
    # The importer makes a frame of each time code, and leaves the frame rate alone.
    timing.set_fps(bpy.context.scene, timing.usual_rate(stage.GetTimeCodesPerSecond()) if stage else _USUAL_RATE)
    if not (stage or knows_rate):
        warnings.append(
            Notice(f"This Blender cannot tell a USD's frame rate, so {_USUAL_RATE:g} was taken", Code.FRAME_RATE)
        )
    parts = {owner: part for owner in animated() if owner not in known and (part := playing_part(owner))}
    for part in parts.values():
        part.action.use_fake_user = True
    return [FileClip(path.stem.encode(errors="replace").decode(), parts)] if parts else []


def write_usd(scene: Scene, path: Path, frames: tuple[int, int], deform_only: bool) -> None:
    scene.frame_start, scene.frame_end = frames
    bpy.ops.wm.usd_export(
        filepath=str(path), export_animation=True, only_deform_bones=deform_only, convert_world_material=False
    )
