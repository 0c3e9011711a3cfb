"""Poses a real rig over a run of frames, and gives the keys that do so."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from bpy.types import Object, Scene

from ...locomotion.ground.carriage import Carriage
from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array
from ...skeleton.bone import Basis
from ...skeleton.poser import Poser
from ...skeleton.skeleton import Skeleton
from ...solvers.chain import Hints
from ...solvers.limits import Limit
from ..ik.hints import limb_hints
from ..scene.channels import Place
from ..scene.curves import CurveReader
from ..scene.dependencies import Dependencies
from ..scene.motion import Wanted
from ..scene.sampling import read_now
from ..settings.bones import read_limit
from .tracks import Track
from .writer import KeyWriter


class _StartingReader(CurveReader):
    """Gives the parts of one rig the bases that `start` does, in place of their curves'."""

    def __init__(self, rig: Object, frames: Array, start: Callable[[Place], Basis]) -> None:
        super().__init__(frames)
        self._rig, self._start = rig, start

    def basis(self, place: Place) -> Basis:
        if place.ob == self._rig and place not in self.motion.bases:
            self.motion.bases[place] = self._start(place)
        return super().basis(place)


class RigPoser(Poser):
    """Every part of the writer's object starts with the basis that `start` gives it.

    Where constraints have a say in a part's place, the keys so far are shown to Blender, and it is asked.
    """

    def __init__(
        self, scene: Scene, writer: KeyWriter, skeleton: Skeleton, frames: Array, start: Callable[[Place], Basis]
    ) -> None:
        super().__init__(skeleton, frames)
        self._into_view: Affine | None = None
        self._scene, self._writer, self._rig = scene, writer, writer.ob
        self._reader, self._dependencies = _StartingReader(self._rig, frames, start), Dependencies()
        self._changed: dict[tuple[Place, str], None] = {}
        self._unseen: set[tuple[Place, str]] = set()
        self._evaluated: dict[Place, Affine] = {}
        self._upstreams: dict[Place, dict[Place, Place | None]] = {}

    def basis(self, bone: str) -> Basis:
        return self._reader.basis(Place(self._rig, bone))

    def prefetch(self, bones: Iterable[str]) -> None:
        places = {Place(self._rig, bone) for bone in bones} - self._evaluated.keys()
        if missing := {place for place in places if not self._dependencies.is_plain(place)}:
            for track in self.tracks(self._unseen):
                self._writer.preview(track)
            self._unseen.clear()
            motion = read_now(self._scene, Wanted(missing), self.frames, self._dependencies)
            self._evaluated |= {place: motion.world(place) for place in missing}

    def work_in(self, view: Carriage | None) -> None:
        """From now on, the world is the space that `view` carries."""
        self._into_view = view(self.frames).inverted() if view else None

    def world(self, bone: str) -> Affine:
        return self._into_view @ self._world(bone) if self._into_view else self._world(bone)

    def _world(self, bone: str) -> Affine:
        place = Place(self._rig, bone)
        if self._dependencies.is_plain(place):
            self._reader.matrix(place)
            return self._reader.motion.world(place)
        self.prefetch([bone])
        return self._evaluated[place]

    def set(self, bone: str, *, location: Array | None = None, rotation: Array | None = None) -> None:
        place, motion = Place(self._rig, bone), self._reader.motion
        given = {name: part for name, part in (("location", location), ("rotation", rotation)) if part is not None}
        motion.bases[place] = replace(self.basis(bone), **given)
        self._changed |= dict.fromkeys((place, name) for name in given)
        self._unseen |= {(place, name) for name in given}
        for moved in [known for known in motion.matrices if not bone or place in self._upstream(known)]:
            del motion.matrices[moved]
        self._evaluated = {
            known: world for known, world in self._evaluated.items() if place not in self._upstream(known)
        }

    def limit(self, bone: str) -> Limit:
        return read_limit(self._rig.pose.bones[bone])

    def hints(self, bones: Sequence[str]) -> Hints:
        places = [Place(self._rig, bone) for bone in bones]
        return limb_hints(places, places[-1])

    def _upstream(self, place: Place) -> dict[Place, Place | None]:
        if place not in self._upstreams:
            self._upstreams[place] = self._dependencies.upstream([place])
        return self._upstreams[place]

    def tracks(self, only: Iterable[tuple[Place, str]] | None = None) -> list[Track]:
        """Keys on every frame for all that was set."""
        tracks = []
        for place, name in self._changed if only is None else only:
            basis = self.basis(place.bone)
            values = to_quaternion(basis.rotation) if name == "rotation" else basis.location
            tracks.append(Track(place, name, self.frames, widen(values, len(self.frames))))
        return tracks
