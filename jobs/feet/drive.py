"""Driving: steer a creature over the ground, keep the route as its leader, and bake the walk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from math import pi

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.build import standing
from ...locomotion.gait.driving import Driver
from ...locomotion.ground.surface import Surface, seen_from
from ...locomotion.ground.terrain import Terrain
from ...locomotion.route.course import Course
from ...maths.affine import IDENTITY, Affine
from ...maths.vectors import X, Z, apply
from ...rig.ground.reading import Grounds, ground_name, has_ground, level_floor
from ...rig.keys.tracks import Track
from ...rig.keys.writer import KeyWriter
from ...rig.overlays.drive_preview import DrivePreview
from ...rig.overlays.footprints import carry_along
from ...rig.overlays.guides import new_empty
from ...rig.scene.anchors import parents_anchor
from ...rig.scene.channels import Place
from ...rig.scene.evaluation import current_frame, layer_of
from ...rig.scene.versions import active_action
from ...rig.settings.access import settings_of
from ..creature import creature_of
from ..likeness.styles import with_styles
from ..live import paused
from ..parts.frames import check_size
from ..parts.itinerary import read_pace
from ..parts.marks import styles_in
from ..parts.subject import Subject
from ..preflight import preflight
from ..report import note_result
from .walk import WalkReport, walk

_CROUCH = 0.05  # of a leg's length, so that the previewed feet stay within reach
_FASTEST = 4.0


class _Abandoned(Exception):
    """Unwinds a drive that is given up."""


class Drive:
    """One drive, from start to `finish` or `cancel`. Until then the rig only shows a preview, and has no new keys."""

    def __init__(self, rig: Object) -> None:
        preflight(rig, uses_frames=True, writes_keys=True)
        self.rig, self._stack = rig, ExitStack()
        with self._stack:
            self.scene, creature, self._warnings = self._stack.enter_context(creature_of(rig))
            self._stack.enter_context(paused())
            settings, build, home = settings_of(rig).walk, standing(creature.build), creature.to_creature.inverted()
            with Subject.of(self.scene, rig, creature) if styles_in(settings) else nullcontext() as subject:
                pace = read_pace(self.scene, rig, build, styles=with_styles(subject).styles if subject else None)
            anchor, now = parents_anchor(self.scene, Place(rig)), current_frame(self.scene)
            ground: Surface = level_floor(float(home.origin[2, 0]), build.size)
            if has_ground(settings):
                ground = seen_from(anchor, Grounds(self.scene, [rig]).surface(settings, build.size))
            # It is steered over the scene as that stands.
            terrain, self._seen = Terrain(ground, build.size, now), anchor(np.array([now])) if anchor else IDENTITY
            floor = terrain.profile(home.origin, np.zeros(1))
            if floor is None:
                raise SurefootError(
                    f"The ground '{ground_name(settings)}' is not under '{rig.name}'. Stand it there.",
                    Code.GROUND_ELSEWHERE,
                )
            ahead, start = apply(home.linear, X)[:, 0], np.concatenate([home.origin[:2], floor[None]])
            speed = settings.speed / pace.fps or pace.natural_speed
            self.driver = Driver(pace, terrain, start, float(np.arctan2(ahead[1], ahead[0])), speed)
            self._preview, self._rise = DrivePreview(self.scene, rig, creature), build.rise - _CROUCH * build.size
            self._stack = self._stack.pop_all()
        self.frames = 0

    def advance(self, ahead: float, turn: float, frames: int = 1) -> None:
        """Go on with `ahead` as a share of the usual speed and `turn`, to the left, of the sharpest turn.

        Waiting before the first move is no part of the route.
        """
        for _ in range(frames if self.frames or ahead or turn else 0):
            self.driver.advance(ahead, turn)
            self.frames += 1

    def show(self) -> None:
        frame = self.driver.frame
        self._preview.show(
            self._seen @ Affine(frame.linear, frame.origin + Z * self._rise), self._seen.carry(self.driver.feet)
        )

    def cancel(self) -> None:
        self._preview.restore()
        self._stack.__exit__(_Abandoned, _Abandoned(), None)

    def finish(self, replaces: bool = False) -> WalkReport:
        """Come to a stop, and bake. If the walk refuses, all is as it was before the drive."""
        self._preview.restore()
        with self._stack:
            if not self.frames:
                raise SurefootError(f"'{self.rig.name}' has not moved. Steer it before confirming.", Code.NOTHING_TO_DO)
            while self.driver.is_moving:
                self.advance(0, 0)
            self.advance(0, 0, int(self.driver.pace.period))
            with _leading(self.scene, self.rig, self.driver.course, self.driver.pace.build.size):
                report = walk(self.rig, replace=replaces)
        return note_result(self.rig, "walk", replace(report, warnings=(*self._warnings, *report.warnings)))


@contextmanager
def _leading(scene: Scene, rig: Object, course: Course, size: float) -> Iterator[None]:
    """Make the walk follow a new empty that is keyed along the course. If anything is raised, that is undone."""
    settings = settings_of(rig).walk
    frames = (settings.frame_leave if settings.use_timing else scene.frame_start) + np.arange(len(course.yaw))
    leader, last = new_empty(scene, rig, f"{rig.name} Route", "ARROWS", 0.3 * size), int(frames[-1])
    if anchor := parents_anchor(scene, Place(rig)):
        layer_of(scene).update()
        carry_along(scene, [leader], rig, anchor)
    changes: list[tuple[object, str, object]] = [
        (settings, "leader", leader),
        (settings, "leader_axis", "AUTO"),
        (settings, "cycle", "NONE"),
    ]
    changes.append((scene, "frame_end", max(scene.frame_end, last)))
    if settings.use_timing:
        changes.append((settings, "frame_arrive", last))
    before = [(owner, name, getattr(owner, name)) for owner, name, _ in changes]
    try:
        with KeyWriter(leader, recorded=False) as writer:
            writer.write(Track(Place(leader), "location", frames, course.position))
            writer.write(Track(Place(leader), "rotation_euler", frames, Z * (course.yaw + pi / 2)))  # it faces -Y
        for change in changes:
            setattr(*change)
        yield
    except BaseException:
        for change in before:
            setattr(*change)
        action = active_action(leader)
        bpy.data.batch_remove([leader, *([action] if action else [])])
        raise


def drive(rig: Object, *, moves: Sequence[Sequence[float]] = ()) -> WalkReport:
    """Steer the creature, keep the route as its walk's leader, and bake that walk.

    Each move is (seconds, ahead, turn): `ahead` as a share of the usual speed, up to 4 and negative for backwards,
    and `turn` from -1, the sharpest to the right, to 1.
    """
    session = Drive(rig)
    try:
        fps = session.driver.pace.fps
        for move in moves:
            if len(move) != 3 or not (0 <= move[0] < np.inf and abs(move[1]) <= _FASTEST and abs(move[2]) <= 1):
                raise SurefootError(
                    f"'{rig.name}' cannot make the move {move}. Give seconds, ahead (±4) and turn (±1).",
                    Code.BAD_OPTION,
                )
        check_size(rig, int(sum(move[0] for move in moves) * fps), 1)
        for seconds, ahead, turn in moves:
            session.advance(ahead, turn, round(seconds * fps))
    except BaseException:
        session.cancel()
        raise
    return session.finish()
