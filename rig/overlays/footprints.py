"""Footprints as empties in the scene, which the animator can move."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from math import atan2

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...locomotion.build import Build
from ...locomotion.gait.footsteps import Edits, Footsteps
from ...locomotion.ground.carriage import Carriage
from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take
from ...maths.rotations import wrap, yawed
from ...maths.vectors import Array, X, apply, norm
from ..scene.evaluation import current_frame
from ..settings.access import settings_of
from ..settings.locomotion import Footprint

MOST_MARKERS = 2_000
_CORNERS = np.array([(1.0, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0), (1, 1, 0)])
_SAME_STEP = 0.3  # of a leg


@dataclass(frozen=True)
class Trail:
    """The `steps` of each leg, in a space that `view` carries to the markers'. Their frame 0 is the scene's `first`."""

    build: Build
    steps: list[Footsteps]
    first: float
    view: Carriage | None = None

    def spaces(self, leg: int) -> Affine:
        """For each of that leg's footprints, as it is stood on."""
        frames = self.steps[leg].holds.seen_on + self.first
        return (self.view(frames) if self.view else IDENTITY).widened(len(frames))

    def centre(self, leg: int) -> Array:
        """From a footprint's origin, under the ankle, to the middle of the sole, where its marker is."""
        sole = self.build.legs[leg].sole
        return np.asarray(X * (sole.tip[0] + sole.heel[0]) / 2)


def _spot(marker: Object) -> tuple[float, float, float]:
    matrix = marker.matrix_basis
    return matrix[0][3], matrix[1][3], atan2(matrix[1][0], matrix[0][0])


def _is_moved(entry: Footprint, size: float) -> bool:
    """Deleting a marker gives its step back to the walk."""
    if not entry.marker or not entry.marker.users_collection:
        return False
    x, y, yaw = _spot(entry.marker)
    risen = 0 if entry.marker.lock_location[2] else entry.marker.location.z - entry.shown_height
    far = np.linalg.norm([x - entry.shown[0], y - entry.shown[1], risen]) > 1e-3 * size
    return bool(entry.moved or far or abs(wrap(np.array(yaw - entry.shown[2]))) > 1e-3)


def _owner(rig: Object) -> Object:
    """A duplicate starts with its original's footprints. They belong to the rig of their name, or the oldest."""
    if (home := settings_of(rig).walk.footprint_collection) is None:
        return rig
    rigs = [ob for ob in bpy.data.objects if ob.type == "ARMATURE" and not ob.library]
    rigs = [ob for ob in rigs if settings_of(ob).walk.footprint_collection == home]
    return min(rigs, key=lambda ob: (not home.name.startswith(f"{ob.name} Footprints"), ob.session_uid))


def _leave_to(owner: Object, copy: Object) -> None:
    """Markers that were duplicated along with the `copy` are removed."""
    walk, kept = settings_of(copy).walk, {entry.marker for entry in settings_of(owner).walk.footprints}
    bpy.data.batch_remove({entry.marker for entry in walk.footprints if entry.marker} - kept)
    walk.footprint_collection = None


def edited_footprints(rig: Object, build: Build, shot: int) -> list[Footprint]:
    if _owner(rig) != rig:
        return []
    entries = [
        entry
        for entry in settings_of(rig).walk.footprints
        if entry.shot == shot and entry.leg < len(build.legs) and not entry.is_forgotten
    ]
    return [
        entry
        for entry in entries
        if _is_moved(entry, build.size) or (entry.marker and entry.frame != entry.planned_frame)
    ]


def match_edits(entries: list[Footprint], trail: Trail) -> tuple[dict[int, Edits], int]:
    """By leg, for the steps that are planned where those were; and how many have no such step any more."""
    build, edits, taken = trail.build, dict[int, Edits](), set[tuple[int, int]]()
    planned = [trail.spaces(leg).carry(own.planned) for leg, own in enumerate(trail.steps)]
    for entry in entries:
        # A step more or less before it puts the other foot of the pair there.
        options = []
        for leg in np.flatnonzero(build.rows == build.rows[entry.leg]).tolist():
            apart = norm(planned[leg] - np.array(entry.planned)[:, None]) / build.size
            step = int((apart + 1e-3 * np.abs(np.arange(len(apart)) - entry.step)).argmin())
            options.append((apart[step], leg, step))
        far, leg, step = min(options)
        if far > _SAME_STEP or (leg, step) in taken:
            continue
        taken.add((leg, step))
        own = edits.setdefault(leg, Edits())
        if entry.frame != entry.planned_frame:
            own.delayed[step] = entry.frame - entry.planned_frame
        if _is_moved(entry, build.size):
            marker = take(trail.spaces(leg), slice(step, step + 1)).inverted() @ Affine.of(
                np.array(entry.marker.matrix_basis, float)
            )
            yaw = atan2(marker.linear[1, 0, 0], marker.linear[0, 0, 0])
            x, y = marker.origin[:2, 0] - trail.centre(leg)[0] * (np.cos(yaw), np.sin(yaw))
            own.moved[step] = (x, y, yaw)
    return edits, len(entries) - len(taken)


def show_footprints(
    scene: Scene, rig: Object, trail: Trail, edits: dict[int, Edits], last: int, shot: int, others: Collection[int]
) -> list[Object]:
    """One marker for each footprint of that `shot` that is landed on by the trail's frame `last`.

    The markers of the `others` shots stay. Any more are reused, or removed.
    """
    if (owner := _owner(rig)) != rig:
        _leave_to(owner, rig)
        others = ()
    settings, steps = settings_of(rig).walk, trail.steps
    home = settings.footprint_collection
    linked = {marker for marker in home.objects if not marker.library} if home else set()
    old = [(index, entry) for index, entry in enumerate(settings.footprints) if entry.shot not in others]
    spare = {(entry.shot, entry.leg, entry.step): entry.marker for _, entry in old if entry.marker in linked}
    for index, entry in reversed(old):
        entry.marker = None
        with suppress(TypeError):  # an override cannot remove the entries of its library, so they are used again
            settings.footprints.remove(index)
    inherited = {entry.name: index for index, entry in enumerate(settings.footprints) if entry.shot not in others}
    wanted = [(leg, step) for leg, own in enumerate(steps) for step in np.flatnonzero(own.lands <= last).tolist()]
    wanted = sorted(wanted, key=lambda key: key[1])[:MOST_MARKERS]
    if wanted and (home is None or home.library or home not in scene.collection.children_recursive):
        home = settings.footprint_collection = bpy.data.collections.new(f"{rig.name} Footprints")
        home.hide_render = True
        scene.collection.children.link(home)
    shown = [_markers(trail, leg) for leg in range(len(steps))]
    for leg, step in wanted:
        name, marker, own = (
            f"{settings_of(rig).legs[leg].name} {step}" + f" of shot {shot}" * (shot > 1),
            spare.pop((shot, leg, step), None),
            edits.get(leg, Edits()),
        )
        if marker is None:
            marker = bpy.data.objects.new(f"Footprint {name}", None)
            marker.empty_display_type, marker.show_in_front = "CUBE", True
            home.objects.link(marker)
        marker.parent, marker.lock_location[2] = None, not settings.use_cling
        marker.matrix_basis = Matrix(take(shown[leg][0], slice(step, step + 1)).matrix().tolist())
        entry = settings.footprints[inherited[name]] if name in inherited else settings.footprints.add()
        entry.is_forgotten = False
        entry.name, entry.marker, entry.shot, entry.leg, entry.step = name, marker, shot, leg, step
        entry.planned, entry.moved = shown[leg][1][:, step], step in own.moved
        entry.shown, entry.shown_height = _spot(marker), marker.location.z
        entry.frame, entry.planned_frame = (
            int(np.ceil(lands[step] + trail.first)) if step else 0 for lands in (steps[leg].lands, steps[leg].due)
        )
    bpy.data.batch_remove(list(spare.values()))
    return [entry.marker for entry in settings.footprints if entry.shot == shot and entry.marker]


def outlines(trail: Trail, last: int, anchor: Affine) -> list[Array]:
    """A rectangle (3, 5) for each footprint that is landed on by the trail's frame `last`, carried by the `anchor`."""
    rectangles = []
    for leg, steps in enumerate(trail.steps):
        shown = take(anchor @ _markers(trail, leg)[0], np.flatnonzero(steps.lands <= last)[:MOST_MARKERS])
        rectangles += list(np.array([shown.carry(corner[:, None]) for corner in _CORNERS]).T)
    return rectangles


def _markers(trail: Trail, leg: int) -> tuple[Affine, Array]:
    """Their matrices, and their planned places."""
    sole, steps, spaces = trail.build.legs[leg].sole, trail.steps[leg], trail.spaces(leg)
    half = np.maximum(
        [(sole.tip[0] - sole.heel[0]) / 2, sole.width / 2, 0], trail.build.size * np.array([0.025, 0.025, 0.003])
    )
    prints = steps.holds.frames
    centres = prints.origin + apply(yawed(steps.yaw), trail.centre(leg))
    return spaces @ Affine(prints.linear * half[:, None], centres), spaces.carry(steps.planned)


def carry_along(scene: Scene, markers: list[Object], like: Object, anchor: Carriage) -> None:
    """Parent the markers, which are in the anchor's space, to what `like` hangs from."""
    if like.parent is None:
        return
    now = Matrix(anchor(np.array([current_frame(scene)])).matrix().tolist())
    inverse = like.matrix_parent_inverse @ like.matrix_basis @ like.matrix_world.inverted_safe() @ now
    for marker in markers:
        marker.parent, marker.parent_type, marker.parent_bone = like.parent, like.parent_type, like.parent_bone
        marker.parent_vertices, marker.matrix_parent_inverse = like.parent_vertices, inverse
