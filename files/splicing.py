"""Reads what Blender plays as a take for the input's own document."""

from __future__ import annotations

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..maths.affine import Affine
from ..maths.vectors import Array, norm
from ..rig.keys import keytable
from ..rig.scene.channels import Place
from ..rig.scene.dependencies import Dependencies, split_path
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_now
from .clips import FileClip, Part, playing_part
from .original import TAG, TOP, Original

_SAME = 1e-3  # of a matrix's entries, and of the model's size


class Splicer:
    """Knows the node of each imported bone and object. Make it just after the import, which it checks."""

    def __init__(self, scene: Scene, original: Original, clips: list[FileClip]) -> None:
        self.original, self._scene, self._places = original, scene, dict[int, Place]()
        for ob in bpy.data.objects:
            self._untag(Place(ob), ob)
            for bone in ob.pose.bones if ob.pose else ():
                self._untag(Place(ob, bone.name), bone, bone.bone)
        self._nodes = {place: node for node, place in self._places.items()}
        self._as_imported = {clip.index: self._keys(clip) for clip in clips}
        # The importers bend the hierarchy for some files, so trust only nodes that are seen to come back right.
        early, known = (
            np.array([min((clip.span[0] for clip in clips), default=0) - 1]),
            self._with_parents(self._places),
        )
        seen, self._true = self._transforms(known, early), set[int]()
        size = max((float(norm(own.origin)[0]) for own in seen.values()), default=0.0)
        for node, ours in seen.items():
            ob = self._places[node].ob
            clip = next((clip.index for clip in clips if ob in clip.parts and clip.parts[ob] == playing_part(ob)), None)
            theirs = original.first_transform(node, clip)
            is_alike = np.abs(ours.linear - theirs.linear).max() < _SAME * np.abs(theirs.linear).max()
            if is_alike and norm(ours.origin - theirs.origin)[0] <= _SAME * size:
                self._true.add(node)

    def _untag(self, place: Place, *owners: object) -> None:
        for owner in owners:
            if (node := owner.pop(TAG, None)) is not None:  # type: ignore[attr-defined]
                # A node that is both a joint and a mesh is moved as the joint.
                self._places[node] = place if place.bone else self._places.get(node, place)

    def _with_parents(self, nodes: Iterable[int]) -> list[int]:
        """Those whose parents are known too."""
        return [
            node for node in nodes if self.original.parents[node] in self._places or self.original.parents[node] == TOP
        ]

    def _transforms(self, nodes: list[int], frames: Array) -> dict[int, Affine]:
        parents = self.original.parents
        needed = {own for node in nodes for own in (node, parents[node]) if own != TOP}
        motion = read_now(self._scene, Wanted({self._places[node] for node in needed}), frames, Dependencies())

        def world(node: int) -> Affine:
            place = self._places[node]
            return self.original.in_own_space(motion.world(place), bool(place.bone)).widened(len(frames))

        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                node: world(node) if parents[node] == TOP else world(parents[node]).inverted() @ world(node)
                for node in nodes
            }

    @staticmethod
    def _keys(clip: FileClip) -> dict[Place, int]:
        return {place: digest for ob, part in clip.parts.items() for place, digest in _digests(ob, part).items()}

    def transforms(self, rigs: list[Object], source: FileClip | None, frames: Array) -> dict[int, Affine] | None:
        """Of the nodes that play otherwise than in the `source`; None if the document has no place for some of that."""
        playing = FileClip("", {ob: part for ob in bpy.data.objects if (part := playing_part(ob))})
        before, now = self._as_imported.get(source.index, {}) if source else {}, self._keys(playing)
        changed = {place for place, digest in now.items() if digest != before.get(place)}
        changed |= {Place(rig, bone.name) for rig in rigs for bone in rig.pose.bones} if rigs and not source else set()
        for rig in [place.ob for place in changed if not place.bone and place not in self._nodes]:
            changed.remove(Place(rig))  # an armature that the importer made up leaves its travel to its top bones
            changed |= {Place(rig, bone.name) for bone in rig.pose.bones if not bone.parent} if rig.pose else set()
        is_whole = all(
            Place(rig, bone.name) in self._nodes or not bone.children for rig in rigs for bone in rig.pose.bones
        )
        nodes = sorted(self._nodes[place] for place in changed if place in self._nodes)
        if not is_whole or not self._true.issuperset(nodes):
            return None
        transforms = self._transforms(nodes, frames)
        return transforms if all(np.isfinite(own.linear).all() for own in transforms.values()) else None


def _digests(ob: Object, part: Part) -> dict[Place, int]:
    """Of the values of each bone's keys, which stay as they are when a clip is only retimed."""
    digests = dict[Place, int]()
    for curve in part.curves if isinstance(ob, Object) else ():
        place, values = Place(ob, split_path(curve.data_path)[0]), keytable.read_points(curve)[:, 1].tobytes()
        digests[place] = digests.get(place, 0) ^ hash((curve.data_path, curve.array_index, values))
    return digests
