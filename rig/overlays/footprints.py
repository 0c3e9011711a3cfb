"""Footprints as empties in the scene, which the animator can move."""

from __future__ import annotations

from math import atan2

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...locomotion.build import Build
from ...locomotion.gait.footsteps import Footsteps, Moved
from ...maths.rotations import wrap
from ..settings.access import settings_of

MOST_MARKERS = 2_000


def _spot(marker: Object) -> tuple[float, float, float]:
    matrix = marker.matrix_basis
    return matrix[0][3], matrix[1][3], atan2(matrix[1][0], matrix[0][0])


def moved_footprints(rig: Object, build: Build) -> dict[int, Moved]:
    """By leg. Deleting a marker gives its step back to the walk."""
    moved: dict[int, Moved] = {}
    for entry in settings_of(rig).walk.footprints:
        if entry.marker and entry.leg < len(build.legs):
            x, y, yaw = _spot(entry.marker)
            turned = abs(wrap(np.array(yaw - entry.shown[2]))) > 1e-3
            if entry.moved or turned or np.hypot(x - entry.shown[0], y - entry.shown[1]) > 1e-3 * build.size:
                centre = _centre(build, entry.leg, yaw)
                if entry.marker.users_collection:
                    moved.setdefault(entry.leg, {})[entry.step] = (x - centre[0], y - centre[1], yaw)
    return moved


def outdated(rig: Object, moved: dict[int, Moved], steps: list[Footsteps], size: float) -> list[tuple[int, int]]:
    """The moved footprints whose steps now fall elsewhere, as after a change of path or speed."""
    stale = []
    for entry in settings_of(rig).walk.footprints:
        if entry.step in moved.get(entry.leg, ()):
            planned = steps[entry.leg].planned if entry.leg < len(steps) else np.empty((3, 0))
            if (
                entry.step >= planned.shape[1]
                or np.linalg.norm((planned[:, entry.step] - entry.planned)[:2]) > 0.3 * size
            ):
                stale.append((entry.leg, entry.step))
    return stale


def show_footprints(
    scene: Scene, rig: Object, build: Build, steps: list[Footsteps], moved: dict[int, Moved], last: int
) -> None:
    """One marker for each footprint that is landed on by frame `last`, reusing those of the last walk."""
    settings = settings_of(rig).walk
    home = settings.footprint_collection
    linked = set(home.objects) if home else set()
    spare = {(entry.leg, entry.step): entry.marker for entry in settings.footprints if entry.marker in linked}
    settings.footprints.clear()
    wanted = [(leg, step) for leg, own in enumerate(steps) for step in np.flatnonzero(own.lands <= last).tolist()]
    wanted = sorted(wanted, key=lambda key: key[1])[:MOST_MARKERS]
    if wanted and (home is None or home not in scene.collection.children_recursive):
        home = settings.footprint_collection = bpy.data.collections.new(f"{rig.name} Footprints")
        home.hide_render = True
        scene.collection.children.link(home)
    for leg, step in wanted:
        name, sole, frames = f"{settings_of(rig).legs[leg].name} {step}", build.legs[leg].sole, steps[leg].holds.frames
        marker = spare.pop((leg, step), None)
        if marker is None:
            marker = bpy.data.objects.new(f"Footprint {name}", None)
            marker.empty_display_type, marker.show_in_front, marker.lock_location[2] = "CUBE", True, True
            home.objects.link(marker)
        half = np.maximum(
            [(sole.tip[0] - sole.heel[0]) / 2, sole.width / 2, 0], build.size * np.array([0.025, 0.025, 0.003])
        )
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = (
            frames.linear[..., step] * half,
            frames.origin[:, step] + _centre(build, leg, steps[leg].yaw[step]),
        )
        marker.matrix_basis = Matrix(matrix.tolist())
        entry = settings.footprints.add()
        entry.name, entry.marker, entry.leg, entry.step = name, marker, leg, step
        entry.planned, entry.shown, entry.moved = steps[leg].planned[:, step], _spot(marker), step in moved.get(leg, ())
    bpy.data.batch_remove(list(spare.values()))


def _centre(build: Build, leg: int, yaw: float) -> np.ndarray:
    """From a footprint's origin, under the ankle, to the middle of the sole, where its marker is."""
    sole = build.legs[leg].sole
    return np.array([np.cos(yaw), np.sin(yaw), 0]) * (sole.tip[0] + sole.heel[0]) / 2
