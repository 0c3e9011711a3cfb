"""Poses a real rig over a run of frames, and gives the keys that do so."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...locomotion.ground.carriage import Carriage
from ...maths.affine import Affine
from ...maths.batches import take, widen
from ...maths.rotations import to_quaternion
from ...maths.signals import sample
from ...maths.vectors import Array
from ...progress import run
from ...skeleton.bone import Basis
from ...skeleton.poser import Poser
from ...skeleton.skeleton import Skeleton
from ...solvers.chain import Hints
from ...solvers.limits import Limit
from ..controls.stand_in import StandIn
from ..ik.hints import limb_hints
from ..joints.limits import read_limit
from ..scene.channels import Place
from ..scene.curves import CurveReader
from ..scene.dependencies import Dependencies
from ..scene.motion import Wanted
from ..scene.sampling import read_now
from ..scene.versions import played_channels
from . import keytable
from .tracks import Track
from .writer import KeyWriter

_GLANCES = 7  # the frames that tell whether two bones are rigid
_SPARSE, _ROUGH = 5, 20  # one in so many frames is read for a guess
_RIGID, _UNMOVED = 2e-5, 1e-6  # of the numbers' size


def _agree(a: Affine, b: Affine) -> bool:
    scale = np.abs(a.linear).max()
    is_near = np.abs(a.origin - b.origin).max() < _RIGID * scale + _UNMOVED * np.abs(a.origin).max()
    return bool(is_near and np.abs(a.linear - b.linear).max() < _RIGID * scale)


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
        self,
        scene: Scene,
        writer: KeyWriter,
        skeleton: Skeleton,
        frames: Array,
        start: Callable[[Place], Basis],
        stand_in: StandIn | None = None,
    ) -> None:
        super().__init__(skeleton, frames)
        self._stand_in, self.is_slow = stand_in, stand_in is not None
        self._into_view: Affine | None = None
        self._scene, self._writer, self._rig = scene, writer, writer.ob
        self._reader, self._dependencies = _StartingReader(self._rig, frames, start), Dependencies()
        self._changed: dict[tuple[Place, str], None] = {}
        self._unseen: set[tuple[Place, str]] = set()
        self._evaluated: dict[Place, Affine] = {}
        self._stale: dict[Place, Array] = {}  # (F,): the frames on which what was evaluated has moved since
        self._last_read: dict[Hashable, dict[Place, Affine]] = {}
        self._upstreams: dict[Place, dict[Place, Place | None]] = {}

    def basis(self, bone: str) -> Basis:
        return self._reader.basis(Place(self._rig, bone))

    def prefetch(self, bones: Iterable[str]) -> None:
        if not (missing := self._missing(bones)):
            return
        count = len(self.frames)
        at = np.flatnonzero(np.any([self._stale.pop(place, np.ones(count, bool)) for place in missing], 0))
        for place, seen in self._read(missing, at).items():
            known = self._evaluated.get(place, seen).widened(count) if len(at) < count else seen.widened(count)
            linear, origin = known.linear.copy(), known.origin.copy()
            linear[..., at], origin[:, at] = seen.linear, seen.origin
            self._evaluated[place] = Affine(linear, origin)

    def prefetch_parents(self, bones: Iterable[str]) -> None:
        self.prefetch(place.bone for place in self._unexplained([self.skeleton[bone].parent for bone in bones if bone]))

    def _unexplained(self, parents: list[str]) -> list[Place]:
        """A control's parent mostly just follows some other bone, which a few frames tell. Returns the others."""
        if self._stand_in and len(self.frames) > 3 * _GLANCES and (missing := self._missing(parents)):
            at, switched = np.linspace(0, len(self.frames) - 1, _GLANCES).astype(int), self._switched()
            for place, seen in self._read(missing, at).items():
                if switched.isdisjoint(self._dependencies.properties_read([place])) and (
                    world := self._following(place, seen, at)
                ):
                    self._remember({place: world})
        return self._missing(parents)

    def heads(self, bones: Sequence[str], carrier: str) -> Array:
        if not self._stand_in or not self._missing(bones):
            return super().heads(bones, carrier)
        guessed = self._guessed([Place(self._rig, bone) for bone in bones], carrier, _SPARSE, heads=True)
        return np.stack([self._in_view(world).origin for world in guessed.values()], 1)

    def put_roughly(self, goals: Mapping[str, Affine], carrier: str) -> None:
        missing = self._unexplained([self.skeleton[bone].parent for bone in goals]) if self._stand_in else []
        self._remember(self._guessed(missing, carrier, _ROUGH) if missing else {})
        self.put(goals)
        for place in missing:
            del self._evaluated[place]

    def put_unless_there(self, goals: Mapping[str, Affine], telling: Array) -> None:
        """As `put`, but a control that its parent has brought to its goal keeps its keys, and is read on few frames.

        `telling` are the indices of the frames on which one that stayed behind would be furthest from it.
        """
        count, parents = len(self.frames), {bone: self.skeleton[bone].parent for bone in goals}
        asked, switched = [], self._switched()
        if self._stand_in and self._unexplained(list(parents.values())):
            reads = {bone: self._dependencies.properties_read([Place(self._rig, bone)]) for bone in goals}
            asked = [bone for bone in goals if self._missing([parents[bone]]) and switched.isdisjoint(reads[bone])]
        at = np.union1d(np.linspace(0, count - 1, _GLANCES).astype(int), telling)
        seen = dict(zip(asked, self.glance(asked, at), strict=True))
        there = {bone for bone in asked if _agree(take(goals[bone].widened(count), at), seen[bone])}
        self.put({bone: goal for bone, goal in goals.items() if bone not in there})

    def glance(self, bones: Sequence[str], at: Array) -> list[Affine]:
        if not self._missing(bones):
            return super().glance(bones, at)
        seen, view = self._read([Place(self._rig, bone) for bone in bones], at), self._into_view
        return [take(view.widened(len(self.frames)), at) @ world if view else world for world in seen.values()]

    def _guessed(self, places: list[Place], carrier: str, every: int, heads: bool = False) -> dict[Place, Affine]:
        """Seen from the carrier on one frame in `every`, or on fewer if they, or their `heads`, are rigid with it."""
        count, frame = len(self.frames), self._world(carrier).widened(len(self.frames))
        for looks in (_GLANCES, count // every + _GLANCES):
            at = np.unique(np.linspace(0, count - 1, looks).astype(int))
            own = {place: take(frame, at).inverted() @ seen for place, seen in self._read(places, at).items()}
            firsts = [replace(take(t, slice(1)), linear=t.linear) if heads else take(t, slice(1)) for t in own.values()]
            if all(map(_agree, own.values(), firsts)):
                break
        between = np.interp(np.arange(count), at, np.arange(len(at)))
        return {
            place: frame
            @ Affine(sample(track.linear.reshape(9, -1), between).reshape(3, 3, -1), sample(track.origin, between))
            for place, track in own.items()
        }

    def _remember(self, worlds: Mapping[Place, Affine]) -> None:
        self._evaluated |= worlds
        for place in worlds:
            self._stale.pop(place, None)

    def _hangs_freely(self, place: Place) -> bool:
        """Whether a bone follows from its parent and its own basis."""
        return (
            bool(place.bone) and self._dependencies.has_plain_basis(place) and not self._dependencies.constraints(place)
        )

    def _missing(self, bones: Iterable[str]) -> list[Place]:
        """What Blender has to be asked for, to know where these bones are."""
        places = set[Place]()
        for place in (Place(self._rig, bone) for bone in bones):
            while self._hangs_freely(place):
                place = Place(self._rig, self.skeleton[place.bone].parent)
            places.add(place)
        places -= self._evaluated.keys() - self._stale.keys()
        return sorted((place for place in places if not self._dependencies.is_plain(place)), key=lambda own: own.bone)

    def _read(self, places: list[Place], at: Array) -> dict[Place, Affine]:
        """In the world, on the frames with these indices."""
        asked = tuple(places), at.tobytes()
        if not self._unseen and asked in self._last_read:
            return self._last_read[asked]
        for track in self.tracks(self._unseen):
            self._writer.preview(track)
        self._unseen.clear()
        if self._stand_in:
            motion = run(self._stand_in.read({place.bone for place in places}, self.frames[at]))
        else:
            motion = read_now(self._scene, Wanted(set(places)), self.frames[at], self._dependencies)
        self._last_read = {asked: {place: motion.world(place).widened(len(at)) for place in places}}
        return self._last_read[asked]

    def _switched(self) -> set[tuple[Object, str]]:
        """The custom properties that change from frame to frame."""
        curves = [curve for owner in played_channels(self._rig) for curve in owner.fcurves]
        return {(self._rig, own.data_path) for own in curves if own.data_path.endswith('"]') and keytable.changes(own)}

    def _following(self, place: Place, seen: Affine, at: Array) -> Affine | None:
        """On all frames, if the place was `seen` to be rigid with bones above it that agree on where it is."""
        if any(own.ob != self._rig for own in self._upstream(place).keys() - self._upstream(Place(self._rig)).keys()):
            return None
        guesses = []
        for leader in filter(self._dependencies.is_plain, self._upstream(place)):
            if leader.ob == self._rig:
                world = self._world(leader.bone).widened(len(self.frames))
                guess = world @ take(take(world, at).inverted() @ seen, slice(1))
                guesses += [guess] * _agree(take(guess, at), seen)
        return guesses[0] if guesses and all(_agree(guess, guesses[0]) for guess in guesses) else None

    def work_in(self, view: Carriage | None) -> None:
        """From now on, the world is the space that `view` carries."""
        self._into_view = view(self.frames).inverted() if view else None

    def world(self, bone: str) -> Affine:
        return self._in_view(self._world(bone))

    def _in_view(self, world: Affine) -> Affine:
        return self._into_view @ world if self._into_view else world

    def _world(self, bone: str) -> Affine:
        place = Place(self._rig, bone)
        if self._dependencies.is_plain(place):
            self._reader.matrix(place)
            return self._reader.motion.world(place)
        if self._hangs_freely(place):
            armature, own = self._world(""), self.skeleton[bone]
            return armature @ own.pose(armature.inverted() @ self._world(own.parent), self.basis(bone))
        self.prefetch([bone])
        return self._evaluated[place]

    def set(
        self, bone: str, *, location: Array | None = None, rotation: Array | None = None, scale: Array | None = None
    ) -> None:
        place, motion = Place(self._rig, bone), self._reader.motion
        parts = {"location": location, "rotation": rotation, "scale": scale}
        given = {name: part for name, part in parts.items() if part is not None}
        # Until a property is first set, Blender may play it otherwise than it starts here.
        old, is_moved = self.basis(bone), np.full(len(self.frames), any((place, n) not in self._changed for n in given))
        for name, part in given.items():
            change = np.abs(part - getattr(old, name))
            is_moved |= change.reshape(-1, change.shape[-1]).max(0) > _UNMOVED * max(np.abs(part).max(), 1e-3)
        motion.bases[place] = replace(old, **given)
        self._changed |= dict.fromkeys((place, name) for name in given)
        self._unseen |= {(place, name) for name in given}
        for moved in [known for known in motion.matrices if not bone or place in self._upstream(known)]:
            del motion.matrices[moved]
        for known in self._evaluated if is_moved.any() else ():
            if place in self._upstream(known):
                self._stale[known] = self._stale.get(known, False) | is_moved

    def limit(self, bone: str) -> Limit:
        return read_limit(self._rig.pose.bones[bone])

    def hints(self, bones: Sequence[str]) -> Hints:
        places = [Place(self._rig, bone) for bone in bones]
        return limb_hints(places, places[-1])

    def _upstream(self, place: Place) -> dict[Place, Place | None]:
        if place not in self._upstreams:
            self._upstreams[place] = self._dependencies.upstream([place])
        return self._upstreams[place]

    @property
    def changed(self) -> list[tuple[str, str]]:
        """Each bone and part of its basis that was set."""
        return [(place.bone, name) for place, name in self._changed]

    def tracks(self, only: Iterable[tuple[Place, str]] | None = None) -> list[Track]:
        """Keys on every frame for all that was set."""
        tracks = []
        for place, name in self._changed if only is None else only:
            basis = self.basis(place.bone)
            values = to_quaternion(basis.rotation) if name == "rotation" else getattr(basis, name)
            tracks.append(Track(place, name, self.frames, widen(values, len(self.frames))))
        return tracks
