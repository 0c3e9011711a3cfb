"""Reads motion out of Blender: from F-curves where that is provably the same, else by stepping a scene."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any

import numpy as np
from bpy.types import Depsgraph, FCurve, Object, Scene

from ..solvers.affine import IDENTITY, Affine
from ..solvers.vectors import Array, Y, widen
from .channels import Basis, Place, make_basis, transform_properties
from .kinematics import BoneRest
from .stage import go_to, steppable
from .versions import active_curves
from .wiring import Wiring, has_frame_handlers, parent_of

Value = tuple[Object, str]


@dataclass
class Wanted:
    """What to read: the matrices of places, the bases of places, and number properties by data path."""

    matrices: set[Place] = field(default_factory=set)
    bases: set[Place] = field(default_factory=set)
    values: set[Value] = field(default_factory=set)

    @staticmethod
    def union(parts: Iterable[Wanted]) -> Wanted:
        whole = Wanted()
        for part in parts:
            whole.matrices |= part.matrices
            whole.bases |= part.bases
            whole.values |= part.values
        return whole

    def places(self) -> list[Place]:
        return list(self.matrices | self.bases | {Place(ob) for ob, _ in self.values})

    def with_objects(self) -> Wanted:
        return Wanted(self.matrices | {Place(place.ob) for place in self.matrices}, self.bases, self.values)


@dataclass
class Motion:
    """What was read on `frames` (F,). An object's matrix is in the world, a bone's in its armature."""

    frames: Array
    matrices: dict[Place, Affine] = field(default_factory=dict)
    bases: dict[Place, Basis] = field(default_factory=dict)
    values: dict[Value, Array] = field(default_factory=dict)

    def world(self, place: Place) -> Affine:
        matrix = self.matrices[place]
        return self.matrices[Place(place.ob)] @ matrix if place.bone else matrix


class _Recorder:
    """Collects what Blender has evaluated, a frame at a time."""

    def __init__(self, wanted: Wanted) -> None:
        self.wanted = wanted
        self.matrices: dict[Place, list[Any]] = {place: [] for place in wanted.matrices}
        self.bases: dict[Place, list[Any]] = {place: [] for place in wanted.bases}
        self.values: dict[Value, list[float]] = {value: [] for value in wanted.values}
        self.objects = {place.ob for place in wanted.places()}

    def record(self, depsgraph: Depsgraph) -> None:
        shown: dict[Object, Any] = {ob: ob.evaluated_get(depsgraph) for ob in self.objects}
        for (ob, bone), rows in self.matrices.items():
            a, b, c, d = shown[ob].pose.bones[bone].matrix if bone else shown[ob].matrix_world
            rows.append(a[:] + b[:] + c[:] + d[:])
        for (ob, bone), rows in self.bases.items():
            owner = shown[ob].pose.bones[bone] if bone else shown[ob]
            rows.append(owner.location[:] + owner.scale[:] + getattr(owner, transform_properties(owner)[1])[:])
        for (ob, path), numbers in self.values.items():
            numbers.append(shown[ob].path_resolve(path))

    def fill(self, motion: Motion) -> Motion:
        for place, rows in self.matrices.items():
            motion.matrices[place] = Affine.of(_columns(rows))
        for place, rows in self.bases.items():
            table = _columns(rows)
            motion.bases[place] = make_basis(place.owner.rotation_mode, table[:3], table[6:], table[3:6])
        motion.values.update({value: np.array(numbers, float) for value, numbers in self.values.items()})
        return motion


def _columns(rows: list[Any]) -> Array:
    return np.ascontiguousarray(np.array(rows, float).T)


def read_evaluated(wanted: Wanted, depsgraph: Depsgraph, frame: float) -> Motion:
    """What the dependency graph holds now."""
    recorder = _Recorder(wanted.with_objects())
    recorder.record(depsgraph)
    return recorder.fill(Motion(np.array([frame])))


class CurveReader:
    """Computes places from the active actions' curves and their parents. Right only for plain places."""

    def __init__(self, frames: Array) -> None:
        self.motion = Motion(frames)
        self._frames = frames.astype(float).tolist()
        self._curves: dict[Object, dict[tuple[str, int], FCurve]] = {}

    def property(self, ob: Object, path: str, still: Iterable[float]) -> Array:
        """(components, F), or (components, 1) if nothing animates it."""
        if ob not in self._curves:
            self._curves[ob] = {(c.data_path, c.array_index): c for c in active_curves(ob) if plays(c)}
        values = np.array(still, float)[:, None]
        for index in range(len(values)):
            curve = self._curves[ob].get((path, index))
            if curve is not None:
                values = widen(values, len(self._frames))
                values[index] = self._evaluate(curve)
        return values

    def _evaluate(self, curve: FCurve) -> Array:
        count, keys = len(self._frames), curve.keyframe_points
        if 100 < count <= len(keys) < 3 * count and not curve.modifiers:  # a baked curve has a key on each frame
            points = np.empty((len(keys), 2), np.float32)
            keys.foreach_get("co", points.ravel())
            run = points[np.searchsorted(points[:, 0], self._frames[0]) :][:count]
            if np.array_equal(run[:, 0], self.motion.frames):
                return run[:, 1]
        return np.fromiter(map(curve.evaluate, self._frames), float, count)

    def basis(self, place: Place) -> Basis:
        if place not in self.motion.bases:
            owner = place.owner
            parts = (self.property(place.ob, place.path(n), getattr(owner, n)[:]) for n in transform_properties(owner))
            self.motion.bases[place] = make_basis(owner.rotation_mode, *parts)
        return self.motion.bases[place]

    def matrix(self, place: Place) -> Affine:
        pending, known = [place], self.motion.matrices
        while pending[-1] not in known and (parent := parent_of(pending[-1])):
            pending.append(parent)
        for next_down in reversed(pending):
            if next_down not in known:
                known[next_down] = self._from_parent(next_down)
        return known[place]

    def _from_parent(self, place: Place) -> Affine:
        basis, parent = self.basis(place), parent_of(place)
        if place.bone:
            above = self.motion.matrices[parent] if parent and parent.bone else IDENTITY
            return BoneRest.of(place.owner.bone).pose(above, basis)
        own = Affine(basis.rotation * basis.scale, basis.location)
        if parent is None:
            return own
        self.matrix(Place(parent.ob))
        above = self.motion.world(parent)
        if parent.bone:
            above = Affine(above.linear, above.carry(Y * parent.owner.bone.length))
        return above @ (Affine.of(np.array(place.ob.matrix_parent_inverse, float)) @ own)


def plays(curve: FCurve) -> bool:
    return not (curve.mute or curve.is_empty)


class Sampler:
    """Reads `wanted` on any frames. Use it in a `with` block; the scene is left as it was."""

    def __init__(self, scene: Scene, wanted: Wanted, wiring: Wiring, always_step: bool = False) -> None:
        self.scene, self.wiring, self.wanted = scene, wiring, wanted.with_objects()
        remapped = scene.render.frame_map_old != scene.render.frame_map_new
        self.stepped = self.wanted
        if not (always_step or remapped or has_frame_handlers()):
            self.stepped = Wanted(
                {place for place in self.wanted.matrices if not wiring.is_plain(place)},
                {place for place in wanted.bases if not wiring.has_plain_basis(place)},
                {
                    (ob, path)
                    for ob, path in wanted.values
                    if not wiring.plays_curves(ob) or wiring.is_driven(Place(ob), (path,))
                },
            )
        self.steps = bool(self.stepped.places())
        self._stack = ExitStack()

    def __enter__(self) -> Sampler:
        if self.steps:
            places = self.stepped.places()
            self._stage, self._depsgraph = self._stack.enter_context(steppable(self.scene, places, self.wiring))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stack.close()

    def read(self, frames: Array) -> Generator[float, None, Motion]:
        """Yields the share done now and then, so that a caller can show progress or give up."""
        reader = CurveReader(frames)
        with np.errstate(all="ignore"):  # callers name whatever is not finite
            for place in self.wanted.matrices - self.stepped.matrices:
                reader.matrix(place)
            for place in self.wanted.bases - self.stepped.bases:
                reader.basis(place)
        for ob, path in self.wanted.values - self.stepped.values:
            reader.motion.values[ob, path] = reader.property(ob, path, [ob.path_resolve(path)])[0]
        if self.steps:
            recorder = _Recorder(self.stepped)
            for index, frame in enumerate(frames.tolist()):
                go_to(self._stage, frame)
                recorder.record(self._depsgraph)
                yield index / len(frames)
            with np.errstate(all="ignore"):
                recorder.fill(reader.motion)
        return reader.motion
