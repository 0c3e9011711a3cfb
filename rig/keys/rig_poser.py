"""A rig being posed over a run of frames: say where its parts go in the world, and get the keys that put them there."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.rotations import nearest_rotation, to_quaternion
from ...maths.vectors import Array, apply, inverse, multiply, transpose, unapply
from ...skeleton.skeleton import BoneRest
from ..scene.channels import Basis, Place
from ..scene.curves import CurveReader
from ..scene.dependencies import Dependencies, parent_of
from ..scene.motion import Wanted
from ..scene.sampling import read_now
from .tracks import Track
from .writer import KeyWriter


class Puppet(CurveReader):
    """Every part starts with the basis that `start` gives it. Bones go by name, and "" is the object.

    Where constraints have a say in a part's place, the keys so far are shown to Blender, and it is asked.
    """

    def __init__(self, scene: Scene, writer: KeyWriter, frames: Array, start: Callable[[Place], Basis]) -> None:
        super().__init__(frames)
        self.scene, self.writer, self.rig, self.frames = scene, writer, writer.ob, frames
        self._start, self._dependencies = start, Dependencies()
        self._changed: dict[tuple[Place, str], None] = {}
        self._unseen: set[tuple[Place, str]] = set()
        self._asked: dict[Place, Affine] = {}
        self._lineages: dict[Place, dict[Place, Place | None]] = {}

    def basis(self, place: Place) -> Basis:
        if place.ob == self.rig and place not in self.motion.bases:
            self.motion.bases[place] = self._start(place)
        return super().basis(place)

    def ask(self, bones: Iterable[str], parents: bool = False) -> None:
        """Have Blender evaluate, in one pass, those of these bones, or of their parents, that only it can."""
        places = {Place(self.rig, bone) for bone in bones}
        places = {parent for place in places if (parent := parent_of(place))} if parents else places
        missing = {place for place in places if place not in self._asked and not self._dependencies.is_plain(place)}
        if missing:
            for track in self.tracks(self._unseen):
                self.writer.preview(track)
            self._unseen.clear()
            motion = read_now(self.scene, Wanted(missing), self.frames, self._dependencies)
            self._asked |= {place: motion.world(place) for place in missing}

    def world(self, bone: str) -> Affine:
        return self._world(Place(self.rig, bone))

    def _world(self, place: Place) -> Affine:
        if self._dependencies.is_plain(place):
            self.matrix(place), self.matrix(Place(place.ob))
            return self.motion.world(place)
        if place.ob != self.rig:
            return read_now(self.scene, Wanted({place}), self.frames, self._dependencies).world(place)
        self.ask([place.bone])
        return self._asked[place]

    def above(self, bone: str) -> tuple[Affine, Affine]:
        """The armature in the world, and the bone's parent in the armature."""
        parent, armature = self.rig.pose.bones[bone].parent, self.world("")
        return armature, armature.inverted() @ self.world(parent.name) if parent else IDENTITY

    def put(self, goals: dict[str, Affine], rotate: bool = True) -> None:
        """Bring bones, none of which carries another, to these world matrices. Their scale stays."""
        self.ask([bone for bone in goals if bone], parents=True)
        changes = {bone: self._basis_for(bone, goal) for bone, goal in goals.items()}
        for bone, (location, rotation) in changes.items():
            self.set(bone, location=location, rotation=rotation if rotate else None)

    def _basis_for(self, bone: str, goal: Affine) -> tuple[Array | None, Array]:
        place = Place(self.rig, bone)
        basis = self.basis(place)
        if not bone:
            own = Affine(basis.rotation * basis.scale, basis.location)
            local = (self.world("") @ own.inverted()).inverted() @ goal
            return local.origin, nearest_rotation(local.linear / basis.scale)
        (armature, parent), rest = self.above(bone), BoneRest.of(place.owner.bone)
        local, seat = armature.inverted() @ goal, rest.seat(parent, np.zeros((3, 1)))[0]
        rotation = nearest_rotation(multiply(inverse(seat.linear), local.linear) / basis.scale)
        offset = apply(inverse(parent.linear), local.origin - seat.origin)
        return None if rest.connected else unapply(
            rest.offset.linear, offset
        ) if rest.local_location else offset, rotation

    def turn(self, bone: str, frame: Array, rotation: Array) -> None:
        """Add a rotation (3, 3, F), given in a space in which the bone has the frame (3, 3, 1 or F)."""
        frame = nearest_rotation(frame / self.basis(Place(self.rig, bone)).scale)
        own = multiply(multiply(transpose(frame), rotation), frame)
        self.set(bone, rotation=multiply(self.basis(Place(self.rig, bone)).rotation, own))

    def set(self, bone: str, **parts: Array | None) -> None:
        """Set the location, rotation or scale of a bone's basis."""
        place = Place(self.rig, bone)
        given = {name: part for name, part in parts.items() if part is not None}
        self.motion.bases[place] = replace(self.basis(place), **given)
        self._changed |= dict.fromkeys((place, name) for name in given)
        self._unseen |= {(place, name) for name in given}
        moved = [known for known in self.motion.matrices if not bone or place in self._lineage(known)]
        for known in moved:
            del self.motion.matrices[known]
        self._asked = {known: world for known, world in self._asked.items() if place not in self._lineage(known)}

    def _lineage(self, place: Place) -> dict[Place, Place | None]:
        if place not in self._lineages:
            self._lineages[place] = self._dependencies.upstream([place])
        return self._lineages[place]

    def tracks(self, only: Iterable[tuple[Place, str]] | None = None) -> list[Track]:
        """Keys on every frame for all that was set."""
        tracks = []
        for place, name in self._changed if only is None else only:
            values = getattr(self.basis(place), name)
            tracks.append(
                Track(
                    place,
                    name,
                    self.frames,
                    widen(to_quaternion(values) if name == "rotation" else values, len(self.frames)),
                )
            )
        return tracks


def top_bones(rig: Object, dependencies: Dependencies) -> list[str]:
    """The parentless bones that keys can move."""
    return [
        bone.name for bone in rig.pose.bones if not bone.parent and not dependencies.constraints(Place(rig, bone.name))
    ]
