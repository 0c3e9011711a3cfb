"""Reads motion out of Blender: from F-curves where that is provably the same, else by stepping a scene."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from math import ceil, floor
from types import TracebackType
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...maths.affine import Affine
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array
from ...progress import Work, run
from ...skeleton.bone import Basis
from .channels import Place, make_basis, rotation_property, rotation_values, to_rotation
from .curves import CurveReader
from .dependencies import Dependencies, has_frame_handlers
from .evaluation import go_to, steppable
from .motion import Motion, Value, Wanted
from .spline_shapes import evaluated_line

_LONG = 10_000  # frames: so many take a while even from curves


class _Recorder:
    """Collects what Blender has evaluated, a frame at a time."""

    def __init__(self, wanted: Wanted) -> None:
        self.wanted = wanted
        self.matrices: dict[Place, list[Any]] = {place: [] for place in wanted.matrices}
        self.bases: dict[Place, list[Any]] = {place: [] for place in wanted.bases}
        self.values: dict[Value, list[float]] = {value: [] for value in wanted.values}
        self.modes: dict[Place, list[str]] = {place: [] for place in wanted.bases}
        self.lines: dict[Object, list[Array]] = {ob: [] for ob in wanted.lines}
        self.objects = {place.ob for place in wanted.places()}

    def record(self, depsgraph: Depsgraph) -> None:
        shown: dict[Object, Any] = {ob: ob.evaluated_get(depsgraph) for ob in self.objects}
        for (ob, bone), rows in self.matrices.items():
            a, b, c, d = shown[ob].pose.bones[bone].matrix if bone else shown[ob].matrix_world
            rows.append(a[:] + b[:] + c[:] + d[:])
        for ((ob, bone), rows), modes in zip(self.bases.items(), self.modes.values(), strict=True):
            owner = shown[ob].pose.bones[bone] if bone else shown[ob]
            modes.append(owner.rotation_mode)
            rows.append(owner.location[:] + owner.scale[:] + getattr(owner, rotation_property(modes[-1]))[:])
        for ob, lines in self.lines.items():
            lines.append(evaluated_line(ob, depsgraph))
        for (ob, path), numbers in self.values.items():
            numbers.append(shown[ob].path_resolve(path))

    def fill(self, motion: Motion) -> Motion:
        for place, rows in self.matrices.items():
            motion.matrices[place] = Affine.of(_columns(rows))
        for place, rows in self.bases.items():
            motion.bases[place] = _basis(place, rows, self.modes[place])
        for ob, lines in self.lines.items():
            motion.lines[ob] = np.stack(lines, -1)
        motion.values.update({value: np.array(numbers, float) for value, numbers in self.values.items()})
        return motion


def _columns(rows: list[Any]) -> Array:
    return np.ascontiguousarray(np.array(rows, float).T)


def _basis(place: Place, rows: list[Any], modes: list[str]) -> Basis:
    """Each row is a location, a scale, and a rotation in that frame's mode. The basis has the place's present mode."""
    own = place.owner.rotation_mode
    if modes.count(own) == len(modes):
        table = _columns(rows)
        return make_basis(own, table[:3], table[6:], table[3:6])
    table, rotation = _columns([row[:6] for row in rows]), np.empty((3, 3, len(rows)))
    for mode in set(modes):
        frames = [frame for frame, taken in enumerate(modes) if taken == mode]
        rotation[..., frames] = to_rotation(mode, _columns([rows[frame][6:] for frame in frames]))
    values = rotation_values(own, to_quaternion(rotation), np.array(getattr(place.owner, rotation_property(own))))
    return Basis(table[:3], rotation, table[3:], values)


def read_evaluated(wanted: Wanted, depsgraph: Depsgraph, frame: float) -> Motion:
    """What the dependency graph holds now."""
    recorder = _Recorder(wanted.with_objects())
    recorder.record(depsgraph)
    return recorder.fill(Motion(np.array([frame])))


class Sampler:
    """Reads `wanted` on any frames. Use it in a `with` block; the scene is left as it was."""

    def __init__(self, scene: Scene, wanted: Wanted, dependencies: Dependencies, always_step: bool = False) -> None:
        self.scene, self.dependencies, self.wanted = scene, dependencies, wanted.with_objects()
        remapped = scene.render.frame_map_old != scene.render.frame_map_new
        self.stepped = self.wanted
        if not (always_step or remapped or has_frame_handlers()):
            self.stepped = Wanted(
                {place for place in self.wanted.matrices if not dependencies.is_plain(place)},
                {place for place in wanted.bases if not dependencies.has_plain_basis(place)},
                {
                    (ob, path)
                    for ob, path in wanted.values
                    if not dependencies.plays_curves(ob) or dependencies.is_driven(Place(ob), (path,))
                },
                wanted.lines,
            )
        self.steps = bool(self.stepped.places())
        self._stack = ExitStack()
        self._simulated = dependencies.simulation_start(self.stepped.places()) if self.steps else None

    def __enter__(self) -> Sampler:
        if self.steps:
            places = self.stepped.places()
            self._stage, self._depsgraph = self._stack.enter_context(steppable(self.scene, places, self.dependencies))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stack.close()

    def read(self, frames: Array) -> Work[Motion]:
        """Yields the share done now and then, so that a caller can show progress or give up."""
        reader = CurveReader(frames)
        plain: list[tuple[Callable[[Place], object], Place]] = []
        plain += [(reader.matrix, place) for place in self.wanted.matrices - self.stepped.matrices]
        plain += [(reader.basis, place) for place in self.wanted.bases - self.stepped.bases]
        for order, (read, place) in enumerate(plain):
            with np.errstate(all="ignore"):  # callers name whatever is not finite
                read(place)
            if len(frames) > _LONG:
                yield 0 if self.steps else order / len(plain)
        for ob, path in self.wanted.values - self.stepped.values:
            reader.motion.values[ob, path] = reader.property(ob, path, [ob.path_resolve(path)])[0]
        if self.steps:
            recorder = _Recorder(self.stepped)
            for index, frame in enumerate(frames.tolist()):
                for passed in self._run_up(frame):
                    go_to(self._stage, passed)
                    yield index / len(frames)
                go_to(self._stage, frame)
                recorder.record(self._depsgraph)
                yield index / len(frames)
            with np.errstate(all="ignore"):
                recorder.fill(reader.motion)
        return reader.motion

    def _run_up(self, frame: float) -> range:
        """The frames that a simulation has yet to pass before it can show this one."""
        if self._simulated is None:
            return range(0)
        passed = range(self._simulated, ceil(frame))
        self._simulated = max(self._simulated, floor(frame) + 1)
        return passed


def read_now(scene: Scene, wanted: Wanted, frames: Array, dependencies: Dependencies) -> Motion:
    """All at once, for a caller that shows no progress."""
    with Sampler(scene, wanted, dependencies) as sampler:
        return run(sampler.read(frames))
