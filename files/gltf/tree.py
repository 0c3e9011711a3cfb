"""A glTF or GLB as its JSON and its buffer views, which can be edited and written as one file."""

from __future__ import annotations

import base64
import json
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from ...maths.vectors import Array
from ..formats import format_of

_FLOAT, _HEAD = 5126, 20
_NUMBERS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", _FLOAT: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_IMAGES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"RIFF": "image/webp", b"\xabKTX": "image/ktx2"}
_OWN_BUFFERS = {"EXT_meshopt_compression", "KHR_meshopt_compression"}


class Gltf:
    """`views` has the bytes of each of the tree's buffer views."""

    def __init__(self, path: Path) -> None:
        content, inside = memoryview(path.read_bytes()), memoryview(b"")
        if bytes(content[:4]) == b"glTF":
            end = _HEAD + int.from_bytes(content[12:16], "little")
            content, inside = content[_HEAD:end], content[end + 8 :]
        self.tree: dict[str, Any] = _with_integers(json.loads(bytes(content)))
        self.has_plain_buffers = _OWN_BUFFERS.isdisjoint(self.tree.get("extensionsUsed", ()))
        buffers = [_fetch(path, own["uri"]) if "uri" in own else inside for own in self.each("buffers")]
        self.views: list[bytes | memoryview] = [
            buffers[view["buffer"]][view.get("byteOffset", 0) :][: view["byteLength"]]
            for view in self.each("bufferViews")
        ]
        self._free_accessors, self._free_views = list[int](), list[int]()
        for image in self.each("images"):
            if not image.get("uri", "data:").startswith("data:"):
                self._embed(image, path.absolute().parent / unquote(image["uri"]))

    def each(self, kind: str) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = self.tree.get(kind, [])
        return found

    def _embed(self, image: dict[str, Any], path: Path) -> None:
        """What is missing, or is no picture, stays a link."""
        content = path.read_bytes() if path.is_file() else b""
        if kind := next((kind for start, kind in _IMAGES.items() if content.startswith(start)), None):
            image.setdefault("name", path.stem)
            image["mimeType"], image["bufferView"] = kind, self._add_view(content)
            del image["uri"]
        else:
            image["uri"] = quote(path.as_posix())

    def numbers(self, index: int) -> Array:
        """(width, N): those of a scalar or vector accessor, without any sparse changes."""
        accessor = self.tree["accessors"][index]
        kind, shape = np.dtype(_NUMBERS[accessor["componentType"]]), (accessor["count"], _WIDTHS[accessor["type"]])
        if "bufferView" not in accessor:
            return np.zeros(shape).T
        step = self.tree["bufferViews"][accessor["bufferView"]].get("byteStride", kind.itemsize * shape[1])
        view, offset = self.views[accessor["bufferView"]], accessor.get("byteOffset", 0)
        values = np.ndarray(shape, kind, view, offset, (step, kind.itemsize)).T.astype(float)
        return values / np.iinfo(kind).max if accessor.get("normalized") else values

    def add_numbers(self, values: Array) -> int:
        """Returns the new accessor of `values` (width, N)."""
        rows = np.ascontiguousarray(values.T, "<f4")
        kind = next(kind for kind, width in _WIDTHS.items() if width == len(values))
        accessor = {
            "bufferView": self._add_view(rows.tobytes()),
            "componentType": _FLOAT,
            "count": len(rows),
            "type": kind,
        }
        accessor |= {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()} if kind == "SCALAR" else {}
        return _place(self.tree.setdefault("accessors", []), self._free_accessors, accessor)

    def _add_view(self, content: bytes) -> int:
        index = _place(self.tree.setdefault("bufferViews", []), self._free_views, {})
        self.views[index : index + 1] = [content]
        return index

    def free(self, accessors: Iterable[int]) -> None:
        """Their places are used again. The others keep theirs, as unknown extensions may refer to them."""
        self._free_accessors, listed = sorted(accessors, reverse=True), self.each("accessors")
        views = {listed[index].get("bufferView") for index in self._free_accessors}
        for index in self._free_accessors:
            listed[index] = {"componentType": _FLOAT, "count": 1, "type": "SCALAR"}
        self._free_views = sorted(views - _views_in(self.tree) - {None}, reverse=True)
        for index in self._free_views:
            self.tree["bufferViews"][index], self.views[index] = {}, bytes(4)

    def write(self, path: Path) -> None:
        for kind, free in (("accessors", set(self._free_accessors)), ("bufferViews", set(self._free_views))):
            while len(self.each(kind)) - 1 in free:
                self.tree[kind].pop()
        packed = bytearray()
        for view, content in zip(self.each("bufferViews"), self.views, strict=False):
            view |= {"buffer": 0, "byteOffset": len(packed), "byteLength": len(content)}
            packed += bytes(content) + bytes(-len(content) % 4)
        buffer: dict[str, Any] = {"byteLength": len(packed)}
        if format_of(path) == "gltf":
            buffer["uri"] = f"data:application/octet-stream;base64,{base64.b64encode(packed).decode()}"
        self.tree["buffers"] = [buffer] * bool(packed)
        text = json.dumps({key: own for key, own in self.tree.items() if own != []}, separators=(",", ":")).encode()
        if format_of(path) == "gltf":
            path.write_bytes(text)
            return
        chunks: list[tuple[bytes, bytes | bytearray]] = [
            (b"JSON", text + b" " * (-len(text) % 4)),
            *[(b"BIN\0", packed)] * bool(packed),
        ]
        with path.open("wb") as file:
            file.write(b"glTF" + struct.pack("<II", 2, 12 + sum(8 + len(chunk) for _, chunk in chunks)))
            for name, chunk in chunks:
                file.writelines((struct.pack("<I", len(chunk)), name, chunk))


def _with_integers(part: Any) -> Any:
    """The specification lets an index be written as 1.0. In extras and extensions that may mean a float."""
    if isinstance(part, dict):
        return {key: own if key in ("extras", "extensions") else _with_integers(own) for key, own in part.items()}
    if isinstance(part, list):
        return [_with_integers(own) for own in part]
    return int(part) if isinstance(part, float) and part.is_integer() and abs(part) < 2**53 else part


def _fetch(path: Path, uri: str) -> memoryview:
    is_inside = uri.startswith("data:")
    return memoryview(
        base64.b64decode(uri.partition(",")[2]) if is_inside else (path.parent / unquote(uri)).read_bytes()
    )


def _place(listed: list[Any], free: list[int], entry: Any) -> int:
    index = free.pop() if free else len(listed)
    listed[index : index + 1] = [entry]
    return index


def _views_in(part: Any) -> set[Any]:
    """All the buffer views that a part of the tree names."""
    if isinstance(part, dict):
        named = {part["bufferView"]} if isinstance(part.get("bufferView"), int) else set()
        return named.union(*map(_views_in, part.values()))
    return set().union(*map(_views_in, part)) if isinstance(part, list) else set()
