"""Adds a glTF, FBX or USD file to the scene."""

from __future__ import annotations

from pathlib import Path

from ..errors import Notice
from .clips import FileClip
from .fbx.importing import import_fbx
from .formats import USD, format_of
from .gltf.importing import import_gltf
from .original import Original
from .usd import import_usd


def import_model(
    path: Path, warnings: list[Notice], up: str = "", fps: float = 0.0
) -> tuple[Original | None, list[FileClip]]:
    """`up` and `fps` are what the user has said of it, if anything."""
    if format_of(path) in USD:
        return None, import_usd(path, bool(fps), warnings)
    return import_fbx(path, up, warnings) if format_of(path) == "fbx" else import_gltf(path)
