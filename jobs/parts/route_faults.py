"""What is wrong with a walk's route: the refusals and warnings that name its cause."""

from __future__ import annotations

import numpy as np
from bpy.types import Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.gait.gaits import Pace
from ...locomotion.gait.plan import Walk
from ...locomotion.route.clinging import Unrolled
from ...locomotion.route.scouting import Scouted
from ...locomotion.route.sounding import TALLEST
from ...locomotion.route.timetable import Route
from ...maths.signals import spans
from ...maths.vectors import Array, flat, norm
from ...rig.settings.access import settings_of
from ..report import frames_text, length_text
from .footing import ground_warnings
from .subject import Subject

_SHEER = 3.0  # a path's rise in a length
_SPRINT = 3.0  # a tempo: 9 m/s for a person


def climbing_warnings(subject: Subject, points: Array) -> list[Notice]:
    """For a path (3, N) that is walked without clinging."""
    steps, path = np.diff(points), settings_of(subject.rig).walk.path
    rises = [steps[2, start:stop].sum() for start, stop in spans(steps[2] > _SHEER * norm(flat(steps)))]
    if max(rises, default=0) < TALLEST * subject.size:
        return []
    what = f"The path '{path.name}' goes {length_text(subject.scene, max(rises))} straight up"
    return [Notice(f"{what}. Turn on Cling to climb there", Code.WAY_BARRED)]


def clinging_warnings(path: Object, unrolled: Unrolled) -> list[Notice]:
    notices = []
    for start, stop in spans(unrolled.astray)[:1]:
        where = f"from {start / len(unrolled.astray):.0%} to {stop / len(unrolled.astray):.0%} of its length"
        notices.append(Notice(f"The path '{path.name}' is far from any surface {where}", Code.GROUND_MISSING))
    for share in unrolled.folds[:1]:
        what = f"At {share:.0%} of its length, the path '{path.name}' goes round an edge too thin to cling to"
        notices.append(Notice(f"{what}. Give the ground there some thickness", Code.WAY_BARRED))
    return notices


def check_waits(rig: Object, route: Route, way: Scouted) -> None:
    for mark in (mark for mark in settings_of(rig).walk.marks if mark.wait):
        along = np.interp(mark.at, route.shares, route.along)
        if way.lie and any(hurdle.near < along < hurdle.far for hurdle in way.lie.hurdles):
            raise SurefootError(
                f"'{rig.name}' cannot wait at '{mark.name}', which is in the middle of a jump. Move that mark.",
                Code.BAD_ROUTE,
            )


def haste_warnings(subject: Subject, pace: Pace, speed: float) -> list[Notice]:
    """For a walk whose top `speed` is that, a second."""
    settings = settings_of(subject.rig).walk
    if not settings.use_timing or settings.leader or speed < _SPRINT * pace.unit_speed * pace.fps:
        return []
    what = f"'{subject.rig.name}' must go {length_text(subject.scene, speed)} a second to be on time"
    return [Notice(f"{what}. Arrive later, or shorten the path or its waits", Code.OVERRULED)]


def way_warnings(rig: Object, way: Scouted, plan: Walk, window: slice, first: int) -> list[Notice]:
    """For that `window` of the plan, whose frame 0 is the scene's `first`."""
    lands = np.concatenate([own.lands for own in plan.steps])
    frames = np.ceil(np.maximum(lands, window.start)).astype(int) + first
    missing = np.concatenate([own.holds.missing for own in plan.steps]) & (lands < window.stop)
    steep = np.concatenate([own.holds.steep for own in plan.steps]) & (lands < window.stop)
    warnings = ground_warnings(rig.name, frames[missing].tolist(), frames[steep].tolist())
    if barred := sorted({round(frame) + first for frame in way.barred if frame < window.stop}):
        what = f"'{rig.name}' meets what it can neither step nor jump on {frames_text(barred)}"
        remedy = "Take the path round it, leave room to take off and land, or turn on Cling"
        warnings.insert(0, Notice(f"{what}. {remedy}", Code.WAY_BARRED))
    return warnings
