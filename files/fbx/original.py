"""An FBX as the input's own document."""

from __future__ import annotations

import copy
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import from_euler, to_euler_track
from ...maths.vectors import Array, apply, multiply, transpose
from ..original import AT_THE_TOP, TOP, Original, Take, is_steady, split
from .tree import Fbx, Node

_PARTS = {b"Lcl Translation": "T", b"Lcl Rotation": "R", b"Lcl Scaling": "S"}
_AXES = (b"d|X", b"d|Y", b"d|Z")
_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
_PICTURES = (".png", ".jpg", ".jpeg", ".tga", ".tif", ".tiff", ".bmp", ".exr", ".hdr", ".dds", ".psd", ".webp")
_CUSTOM_RATE, _KEY_VERSION = 14, 4008
_LINEAR = 0b110_0001_0000_0100  # a key's flags, with automatic tangents
_TANGENTS = (0.0, 0.0, 9.419963346924634e-30, 0.0)  # the third packs the default weights


def stated_rate(file: Fbx) -> float:
    """Its frames a second; 0 if it states none."""
    (mode,), (custom,) = (file.settings.get_property(name, [0]) for name in (b"TimeMode", b"CustomFrameRate"))
    return float(_rates().get(mode) or max(custom, 0) * (mode == _CUSTOM_RATE))


def state_rate(file: Fbx, fps: float) -> None:
    mode = next((mode for mode, rate in _rates().items() if abs(rate / fps - 1) < 1e-5), _CUSTOM_RATE)
    file.settings.set_property(b"TimeMode", b"enum", b"", "I", [mode])
    file.settings.set_property(b"CustomFrameRate", b"double", b"Number", "D", [float(fps)])


def _rates() -> dict[int, float]:
    return {mode: rate for rate, mode in import_module("io_scene_fbx.fbx_utils").FBX_FRAMERATES[1:]}


def keyed_layers(file: Fbx, take: Node) -> list[Node]:
    """From its base upwards."""

    def has_keys(layer: Node) -> bool:
        return any(file.members(node, "AnimationCurve") for node, _ in file.members(layer, "AnimationCurveNode"))

    return [layer for layer, _ in file.members(take, "AnimationLayer") if has_keys(layer)]


def picture_of(node: Node, folder: Path) -> Path | None:
    """The file of a texture or video, where Blender's importer would find it."""
    names = [node.value(key, b"") for key in (b"RelativeFilename", b"FileName", b"Filename")]
    paths = [folder / name.decode(errors="replace").replace("\\", "/") for name in names if name]
    places = [*paths, *(own / path.name for path in paths for own in (folder, folder / "textures"))]
    return next((own for own in places if own.suffix.lower() in _PICTURES and own.is_file()), None)


class FbxOriginal(Original):
    formats, zero = ("fbx",), 1.0

    def __init__(self, path: Path) -> None:
        self.file, self._folder = Fbx.read(path), path.absolute().parent
        self.models, self.clips = self.file.of_kind("Model"), self.file.of_kind("AnimationStack")
        places = {model: index for index, model in enumerate(self.models)}
        self.parents = [next((places[own] for own in self.file.owners(model, "Model")), TOP) for model in self.models]
        self.clip_names = [take.label for take in self.clips]
        self._bases = [keyed_layers(self.file, take)[:1] for take in self.clips]
        self._template = self.file.template("Model")

    def contents(self) -> Counter[str]:
        file = self.file
        kinds = Counter(own.values[2] for own in (*self.models, *file.of_kind("Deformer")))
        layers = {own.name for mesh in file.of_kind("Geometry") for own in mesh.children}
        found = {
            "texture": len(
                {own.value(b"RelativeFilename") or own.value(b"FileName") for own in file.of_kind("Texture")}
            ),
            "material": len(file.of_kind("Material")),
            "camera": kinds[b"Camera"],
            "light": kinds[b"Light"],
            "shape key": kinds[b"BlendShapeChannel"],
            "constraint": len(file.of_kind("Constraint")),
            "animation layer": sum(len(keyed_layers(file, take)[1:]) for take in self.clips),
            AT_THE_TOP: any(
                own.values[2] in (b"LimbNode", b"Root")
                for own, above in zip(self.models, self.parents, strict=True)
                if above == TOP
            ),
            "the tangents": b"LayerElementTangent" in layers,
            "the vertex colours": b"LayerElementColor" in layers,
            "the further UV maps": any(len(own.all(b"LayerElementUV")) > 1 for own in file.of_kind("Geometry")),
            "the extras": any(
                b"U" in own.values[3] for model in self.models for own in model.child(b"Properties70").children
            ),
            "the animation of materials and other properties": any(
                file.members(node, "AnimationCurve")
                for own in file.of_kind("Material")
                for node, _ in file.members(own, "AnimationCurveNode")
            ),
        }
        return +Counter(found)

    def _property(self, node: int, name: bytes, default: Any) -> Any:
        return self.models[node].get_property(name) or self._template.get_property(name, default)

    def _vector(self, node: int, name: bytes) -> Array:
        return np.array(self._property(node, name, [name.endswith(b"Scaling")] * 3), float)[:, None]

    def _frame(self, node: int) -> tuple[Array, Array, str]:
        """The rotations (3, 3, 1) that come before and after its own, and the order of that."""
        if not self._property(node, b"RotationActive", [0])[0]:
            return np.eye(3)[..., None], np.eye(3)[..., None], "XYZ"
        pre, post = (
            from_euler(np.radians(self._vector(node, name)), "XYZ") for name in (b"PreRotation", b"PostRotation")
        )
        return pre, transpose(post), _ORDERS[self._property(node, b"RotationOrder", [0])[0]]

    def _offset(self, node: int, turn: Array, scale: Array) -> Array:
        """(3, F): what its pivots add to its translation."""
        turned, scaled = (self._vector(node, own + b"Pivot") for own in (b"Rotation", b"Scaling"))
        inner = self._vector(node, b"ScalingOffset") + scaled * (1 - scale) - turned
        return np.asarray(self._vector(node, b"RotationOffset") + turned + apply(turn, inner))

    def first_transform(self, node: int, clip: int | None) -> Affine:
        parts = {name: self._vector(node, name) for name in _PARTS}
        for own, name in self.file.members(self.models[node], "AnimationCurveNode") if clip is not None else ():
            if name in parts and self.file.owners(own, "AnimationLayer") == self._bases[clip or 0]:
                for curve, axis in self.file.members(own, "AnimationCurve"):
                    if axis in _AXES and len(keys := curve.value(b"KeyValueFloat", ())):
                        parts[name][_AXES.index(axis)] = keys[0]
        (place, angles, scale), (pre, post, order) = parts.values(), self._frame(node)
        turn = multiply(pre, multiply(from_euler(np.radians(angles), order), post))
        return Affine(turn * scale, place + self._offset(node, turn, scale))

    def in_own_space(self, world: Affine, is_bone: bool) -> Affine:
        settings, to_blender = self.file.settings, np.zeros((3, 3, 1))
        for row, (name, axis, sign) in enumerate(((b"Coord", 0, 1), (b"Front", 2, -1), (b"Up", 1, 1))):
            (axis,), (way,) = (
                settings.get_property(name + b"Axis", [axis]),
                settings.get_property(name + b"AxisSign", [1]),
            )
            to_blender[row, axis] = sign * way
        metres = settings.get_property(b"UnitScaleFactor", [1.0])[0] / 100
        return Affine(transpose(to_blender) / metres, np.zeros((3, 1))) @ world

    def write(self, path: Path, takes: list[Take], dropped: set[int], fps: float) -> None:
        file, others = self.file, list(self.clips)
        new = [self._add(take) for take in takes]
        for index in dropped | {take.source for take in takes if take.source is not None and take.replaces}:
            others.remove(self.clips[index])
        file.remove(own for take in self.clips if take not in others for own in self._all_of(take))
        # Importers play the first take.
        file.objects.children.sort(key=lambda own: own in others)
        list_takes(file, [*new, *others])
        if abs(stated_rate(file) / fps - 1) > 1e-4:
            state_rate(file, fps)
        for video in (own for own in file.of_kind("Video") if not own.value(b"Content")):
            if picture := picture_of(video, self._folder):  # the output may lie in another folder
                video.set_value(b"Content", "R", picture.read_bytes())
        file.write(path)

    def _all_of(self, take: Node) -> list[Node]:
        found = level = [take]
        for kind in ("AnimationLayer", "AnimationCurveNode", "AnimationCurve"):
            level = [own for owner in level for own, _ in self.file.members(owner, kind)]
            found = found + level
        return found

    def _add(self, take: Take) -> Node:
        file, times = (
            self.file,
            np.rint((take.times - take.start * (take.source is None)) * self.file.ticks).astype(np.int64),
        )
        source = None if take.source is None else self.clips[take.source]
        stack = file.add("AnimationStack", take.name, "AnimStack", copy.deepcopy(source.children) if source else [])
        for name in (b"Local", b"Reference"):
            stack.set_property(name + b"Start", b"KTime", b"Time", "L", [int(times[0])])
            stack.set_property(name + b"Stop", b"KTime", b"Time", "L", [int(times[-1])])
        keyed, base = {self.models[node] for node in take.transforms}, None
        for layer, _ in file.members(source, "AnimationLayer") if source else ():
            is_base = [layer] == self._bases[take.source or 0]
            twin = self._copy_layer(layer, stack, keyed if is_base else set())
            base = twin if is_base else base
        if base is None:
            file.connect(base := file.add("AnimationLayer", "BaseLayer", "AnimLayer", []), stack)
        for node, transform in take.transforms.items():
            for name, values in zip(_PARTS, self._parts(node, transform), strict=True):
                self._key(base, self.models[node], name, times, values)
        return stack

    def _copy_layer(self, layer: Node, stack: Node, left_out: set[Node]) -> Node:
        """Without the transforms of the models that are `left_out`."""
        file = self.file

        def twin_of(node: Node, of_class: str) -> Node:
            return file.add(node.name.decode(), node.label, of_class, copy.deepcopy(node.children))

        file.connect(twin := twin_of(layer, "AnimLayer"), stack)
        for node, _ in file.members(layer, "AnimationCurveNode"):
            ties = file.ties(node)
            if not any(owner in left_out and name in _PARTS for owner, name in ties):
                own = twin_of(node, "AnimCurveNode")
                for owner, name in ties:
                    file.connect(own, twin if owner is layer else owner, name)
                for curve, axis in file.members(node, "AnimationCurve"):
                    file.connect(twin_of(curve, "AnimCurve"), own, axis)
        return twin

    def _parts(self, node: int, transform: Affine) -> tuple[Array, Array, Array]:
        turn, scale = split(transform.linear, self._vector(node, b"Lcl Scaling")[:, 0])
        (pre, post, order), near = self._frame(node), np.radians(self._vector(node, b"Lcl Rotation")[:, 0])
        angles = to_euler_track(multiply(transpose(pre), multiply(turn, transpose(post))), order, near)
        return transform.origin - self._offset(node, turn, scale), np.degrees(angles), scale

    def _key(self, layer: Node, model: Node, name: bytes, times: Array, values: Array) -> None:
        file, at = self.file, [0, -1] if is_steady(values, np.abs(values).max()) and len(times) > 1 else slice(None)
        node = file.add("AnimationCurveNode", _PARTS[name], "AnimCurveNode", [])
        file.connect(node, layer)
        file.connect(node, model, name)
        stands = model.get_property(name, [float(name.endswith(b"Scaling"))] * 3)
        model.set_property(name, name, b"", "DDD", stands, b"A+")
        for axis, row in zip(_AXES, values[:, at], strict=True):
            node.set_property(axis, b"Number", b"", "D", [float(row[0])], b"A")
            keys = [
                Node(b"Default", "D", [float(row[0])]),
                Node(b"KeyVer", "I", [_KEY_VERSION]),
                Node(b"KeyTime", "l", [times[at]]),
                Node(b"KeyValueFloat", "f", [row.astype(np.float32)]),
                Node(b"KeyAttrFlags", "i", [[_LINEAR]]),
                Node(b"KeyAttrDataFloat", "f", [_TANGENTS]),
                Node(b"KeyAttrRefCount", "i", [[len(row)]]),
            ]
            file.connect(file.add("AnimationCurve", "", "AnimCurve", keys), node, axis)


def list_takes(file: Fbx, takes: list[Node]) -> None:
    """In the file's table of them, with the first as the current one."""
    listed, first = file.root.child(b"Takes"), takes[0].label.encode()
    listed.children = [Node(b"Current", "S", [first])]
    for take in takes:
        span = [take.get_property(name, [0])[0] for name in (b"LocalStart", b"LocalStop")]
        times = [Node(name, "LL", span) for name in (b"LocalTime", b"ReferenceTime")]
        name = take.label.encode()
        listed.children.append(Node(b"Take", "S", [name], [Node(b"FileName", "S", [name + b".tak"]), *times]))
    for document in file.root.child(b"Documents").all(b"Document"):
        document.set_property(b"ActiveAnimStackName", b"KString", b"", "S", [first])
