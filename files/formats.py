"""The formats that Surefoot reads and writes, and what can be told to be wrong with a file before importing it."""

from __future__ import annotations

import json
import re
import struct
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from ..errors import Code, SurefootError
from .bvh_text import decoded

USD = ("usd", "usda", "usdc", "usdz")
FORMATS = ("blend", "glb", "gltf", "fbx", "bvh", *USD)
ONE_CLIP = ("bvh", *USD)
PREVIEWS = ("png", "mp4")
LISTED = ".blend, .glb, .gltf, .fbx, .bvh or .usd"

_ZSTD, _GZIP, _FBX = b"\x28\xb5\x2f\xfd", b"\x1f\x8b", b"Kaydara FBX Binary"
_NAMES = {"blend": "a .blend", "glb": "a GLB", "gltf": "a glTF", "fbx": "an FBX", "bvh": "a BVH"}
_NAMES |= dict.fromkeys(USD, "a USD")


def format_of(path: Path) -> str:
    """The extension, in lower case and without its dot."""
    return path.suffix[1:].lower()


def check_file(path: Path) -> None:
    """Refuse a file that is missing, empty, cut off, or not of the format that its name says."""
    try:
        if not path.exists():
            raise SurefootError(f"'{path}' does not exist. Check the path.", Code.NOT_FOUND)
        if not path.is_file():
            raise SurefootError(f"'{path}' is not a file. Name a {LISTED} file.", Code.BAD_FILE)
        if format_of(path) not in FORMATS:
            raise SurefootError(
                f"'{path}' is of a type that Surefoot does not read. Give a {LISTED} file.", Code.BAD_FILE
            )
        size = path.stat().st_size
        if not size:
            raise SurefootError(f"'{path}' is empty. Export or copy it again.", Code.BAD_FILE)
        with path.open("rb") as file:
            content = _check_type(path, file.read(512))
            whole = {"blend": _blend_is_whole, "glb": _glb_is_whole, "fbx": _fbx_is_whole}.get(content)
            if whole and not whole(file, size):
                raise SurefootError(
                    f"'{path}' is cut off after {size:,} bytes. Export or copy it again.", Code.BAD_FILE
                )
        if content == "gltf":
            _check_gltf(path)
    except OSError as error:
        raise SurefootError(
            f"'{path}' cannot be read: {error.strerror}. Check its permissions.", Code.BAD_FILE
        ) from error


def _check_type(path: Path, head: bytes) -> str:
    text, named = decoded(head).lstrip(), format_of(path)
    if text.startswith("version https://git-lfs"):
        raise SurefootError(f"'{path}' is only a Git LFS pointer. Fetch the file with `git lfs pull`.", Code.BAD_FILE)
    if named == "fbx" and text.startswith((";", "FBXHeaderExtension")):
        return "text"
    if named in USD and head.startswith((b"#usda", b"PXR-USDC", b"PK")):
        return named
    signs = {
        "blend": head.startswith((b"BLENDER", _ZSTD, _GZIP)),
        "glb": head.startswith(b"glTF"),
        "fbx": head.startswith(_FBX),
        "gltf": text.startswith("{"),
        "bvh": re.search(r"^\s*HIERARCHY\b", text, re.IGNORECASE | re.MULTILINE),
    }
    content = next((name for name, found in signs.items() if found), "")
    if content == named or {content, named} == {"glb", "gltf"}:
        return content
    if content in ("glb", "fbx", "bvh") or head.startswith(b"BLENDER"):
        raise SurefootError(
            f"'{path}' is {_NAMES[content]} file, not {_NAMES[named]}. Rename it to .{content}.", Code.BAD_FILE
        )
    raise SurefootError(
        f"'{path}' is not {_NAMES[named]} file: it does not begin as one. Export it again.", Code.BAD_FILE
    )


def _read_at(file: BinaryIO, place: int, count: int) -> bytes:
    file.seek(max(place, 0))
    return file.read(count)


def _blend_is_whole(file: BinaryIO, size: int) -> bool:
    """Whether a compressed one is whole shows only on opening it."""
    return _read_at(file, 0, 4).startswith((_ZSTD, _GZIP)) or b"ENDB" in _read_at(file, size - 64, 64)


def _glb_is_whole(file: BinaryIO, size: int) -> bool:
    return size >= 20 and struct.unpack("<I", _read_at(file, 8, 4))[0] <= size


def _fbx_is_whole(file: BinaryIO, size: int) -> bool:
    """Each top-level record says where it ends, and one that says 0 closes the list."""
    place = 27
    width = 8 if int.from_bytes(_read_at(file, 23, 4), "little") >= 7500 else 4
    while place + 3 * width < size:
        end = int.from_bytes(_read_at(file, place, width), "little")
        if end <= place:
            return True
        place = end
    return False


def _check_gltf(path: Path) -> None:
    text = decoded(path.read_bytes())
    try:
        content = json.loads(text)
    except ValueError as error:
        fault = f"is not valid JSON: {error}" if text.rstrip().endswith("}") else "is cut off"
        raise SurefootError(f"'{path}' {fault}. Export or copy it again.", Code.BAD_FILE) from error
    if "asset" not in content:
        raise SurefootError(f"'{path}' is JSON, but not a glTF file. Export it again.", Code.BAD_FILE)
    buffers = content.get("buffers")
    for buffer in buffers if isinstance(buffers, list) else ():
        uri = str(buffer.get("uri", "data:")) if isinstance(buffer, dict) else "data:"
        if not uri.startswith("data:"):
            part, length = path.parent / unquote(uri), buffer.get("byteLength")
            if not part.is_file():
                raise SurefootError(
                    f"'{path}' needs '{unquote(uri)}', which does not exist. Copy it alongside.", Code.NOT_FOUND
                )
            if isinstance(length, int) and part.stat().st_size < length:
                raise SurefootError(
                    f"'{path}' needs '{unquote(uri)}', which is cut off. Export or copy it again.", Code.BAD_FILE
                )
