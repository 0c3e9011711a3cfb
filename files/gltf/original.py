"""A glTF as the input's own document."""

from __future__ import annotations

import copy
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import from_quaternion, same_sign, to_quaternion
from ...maths.vectors import Array
from ..original import AT_THE_TOP, TOP, Original, Take, is_steady, split
from .tree import Gltf

_TO_Y_UP = Affine(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])[..., None], np.zeros((3, 1)))
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
# They only say how something is stored, or are counted as what they hold.
_ENCODINGS = ("draco", "meshopt", "quantization", "webp", "basisu", "lights_punctual", "animation_pointer")


class GltfOriginal(Original):
    formats, zero = ("glb", "gltf"), 0.0

    def __init__(self, path: Path) -> None:
        self.file = Gltf(path)
        self.nodes, self.clips = self.file.each("nodes"), self.file.each("animations")
        above = {child: index for index, node in enumerate(self.nodes) for child in node.get("children", ())}
        self.parents = [above.get(index, TOP) for index in range(len(self.nodes))]
        self.clip_names = [own.get("name") or f"Anim_{index}" for index, own in enumerate(self.clips)]
        self._samplers = [
            {_target(own): clip["samplers"][own["sampler"]] for own in clip["channels"]} for clip in self.clips
        ]

    def contents(self) -> Counter[str]:
        tree, each = self.file.tree, self.file.each
        attributes = {name for mesh in each("meshes") for own in mesh["primitives"] for name in own["attributes"]}
        extensions = [name for name in tree.get("extensionsUsed", ()) if not any(word in name for word in _ENCODINGS)]
        owners = [
            tree,
            tree["asset"],
            *(own for kind in ("nodes", "meshes", "materials", "scenes") for own in each(kind)),
        ]
        found = {
            "texture": len(each("images")),
            "material": len(each("materials")),
            "camera": sum("camera" in node for node in self.nodes),
            "light": sum("KHR_lights_punctual" in node.get("extensions", ()) for node in self.nodes),
            "shape key": sum(len(mesh["primitives"][0].get("targets", ())) for mesh in each("meshes")),
            "the bone influences after the fourth": "JOINTS_1" in attributes,
            AT_THE_TOP: any(self.parents[joint] == TOP for skin in each("skins") for joint in skin["joints"]),
            "the tangents": "TANGENT" in attributes,
            "the vertex colours": "COLOR_0" in attributes,
            "the further UV maps": "TEXCOORD_1" in attributes,
            "the animation of materials and other properties": any(
                path == "pointer" for own in self._samplers for _, path in own
            ),
            "the extras": any(own.get("extras") for own in (*owners, *self.clips)),
            "the copyright": bool(tree["asset"].get("copyright")),
        }
        named = [f"the attribute {name.upper()}" for name in attributes if name.startswith("_")]
        return Counter(found) + Counter(named + [f"the extension {name}" for name in extensions])

    def _rest(self, node: int) -> dict[str, Array]:
        """Each is (width, 1)."""
        own = self.nodes[node]
        if "matrix" in own:
            return _parts(Affine.of(np.reshape(own["matrix"], (4, 4)).T.astype(float)), np.ones(3))
        return {path: np.array(own.get(path, rest), float)[:, None] for path, rest in _AT_REST.items()}

    def first_transform(self, node: int, clip: int | None) -> Affine:
        parts = self._rest(node)
        for path in parts if clip is not None else ():
            if sampler := self._samplers[clip or 0].get((node, path)):
                parts[path] = self.file.numbers(sampler["output"])[
                    :, [int(sampler.get("interpolation") == "CUBICSPLINE")]
                ]
        return Affine(from_quaternion(np.roll(parts["rotation"], 1, 0)) * parts["scale"], parts["translation"])

    def in_own_space(self, world: Affine, is_bone: bool) -> Affine:
        """The importer gives a bone the axes of its node, and an object Blender's."""
        return _TO_Y_UP @ world if is_bone else _TO_Y_UP @ world @ _TO_Y_UP.inverted()

    def write(self, path: Path, takes: list[Take], dropped: set[int], fps: float) -> None:
        dropped = dropped | {take.source for take in takes if take.source is not None and take.replaces}
        others = [clip for index, clip in enumerate(self.clips) if index not in dropped]
        new = [self._remains(take) for take in takes]
        self.file.free(_accessors(self.clips) - _accessors([*others, *new]))
        for take, clip in zip(takes, new, strict=True):
            self._key(clip, take)
        self.file.tree["animations"] = clips = [*(clip for clip in new if clip["channels"]), *others]
        self._hold_new_carriers(clips)
        self.file.write(path)

    def _hold_new_carriers(self, clips: list[dict[str, Any]]) -> None:
        """Where travel went on a node that no clip moved before, the other clips must now bring that node back."""
        keyed = [{_target(own) for own in clip["channels"]} for clip in clips]
        moved_before = {node for own in self._samplers for node, _ in own}
        for clip, own in zip(clips, keyed, strict=True):
            carriers = self._above({node for node, _ in own if node is not None}) - moved_before
            for node, path in sorted(target for target in set().union(*keyed) - own if target[0] in carriers):
                if node is not None and path in _AT_REST:
                    start = min(self.file.numbers(sampler["input"]).min() for sampler in clip["samplers"])
                    clock, rest = self.file.add_numbers(np.array([[start]])), self._rest(node)[path]
                    _add_channel(clip, node, path, clock, self.file.add_numbers(rest))

    def _above(self, nodes: set[int]) -> set[int]:
        above = set[int]()
        while nodes := {self.parents[node] for node in nodes} - above - {TOP}:
            above |= nodes
        return above

    def _remains(self, take: Take) -> dict[str, Any]:
        """What it keeps of its source, such as morph weights, material animation and bones that did not change."""
        if take.source is None:
            return {"name": take.name, "channels": [], "samplers": []}
        clip = copy.deepcopy(self.clips[take.source])
        kept = [
            own for own in clip["channels"] if _target(own)[0] not in take.transforms or _target(own)[1] not in _AT_REST
        ]
        samplers = [dict(clip["samplers"][own["sampler"]]) for own in kept]
        channels = [own | {"sampler": index} for index, own in enumerate(kept)]
        return clip | {"name": take.name, "channels": channels, "samplers": samplers}

    def _key(self, clip: dict[str, Any], take: Take) -> None:
        clocks = {own["input"]: self.file.numbers(own["input"]) for own in clip["samplers"]}
        start = min([take.start, take.times[0], *(clock.min() for clock in clocks.values())])
        if abs(start) > 1e-6:
            moved = {index: self.file.add_numbers(clock - start) for index, clock in clocks.items()}
            clip["samplers"] = [own | {"input": moved[own["input"]]} for own in clip["samplers"]]
        times, clock_of = np.maximum(take.times - start, 0)[None], dict[bool, int]()
        for node, transform in take.transforms.items():
            rest = self._rest(node)
            if self.nodes[node].pop("matrix", None):  # an animated node must not have one
                self.nodes[node] |= {path: values[:, 0].tolist() for path, values in rest.items()}
            for path, values in _parts(transform, rest["scale"][:, 0]).items():
                size = max(np.abs(values).max(), 1e-9)
                # An engine leaves what a clip does not key as the last clip had it.
                is_played = any((node, path) in own for own in self._samplers) or path == "rotation"
                if is_steady(np.c_[values, rest[path]], 10 * size) and not is_played:
                    continue
                steady = is_steady(values, size) and times.size > 2
                at = [0, -1] if steady else slice(None)
                if steady not in clock_of:
                    clock_of[steady] = self.file.add_numbers(times[:, at])
                _add_channel(clip, node, path, clock_of[steady], self.file.add_numbers(values[:, at]))


def _add_channel(clip: dict[str, Any], node: int, path: str, times: int, values: int) -> None:
    """`times` and `values` are accessors."""
    clip["channels"].append({"sampler": len(clip["samplers"]), "target": {"node": node, "path": path}})
    clip["samplers"].append({"input": times, "output": values})


def _target(channel: dict[str, Any]) -> tuple[int | None, str]:
    return channel["target"].get("node"), channel["target"]["path"]


def _accessors(clips: list[dict[str, Any]]) -> set[int]:
    return {sampler[end] for clip in clips for sampler in clip["samplers"] for end in ("input", "output")}


def _parts(transform: Affine, scale_like: Array) -> dict[str, Array]:
    turn, scale = split(transform.linear, scale_like)
    return {"translation": transform.origin, "rotation": np.roll(same_sign(to_quaternion(turn)), -1, 0), "scale": scale}
