"""Shows a walk as its settings are now, without baking it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...errors import Notice
from ...locomotion.followers import follow_ends
from ...locomotion.gait.gaits import Pace
from ...locomotion.gait.plan import Style, Walk
from ...maths.affine import IDENTITY
from ...maths.vectors import Array
from ...progress import run
from ...rig.editing.shots import current_shot
from ...rig.ground.reading import Grounds
from ...rig.keys.tracks import Track
from ...rig.keys.walk_action import WalkAction, WalkKeys
from ...rig.overlays.draft import set_draft, show_draft
from ...rig.overlays.footprints import Trail, outlines
from ...rig.scene.versions import active_action
from ...rig.settings.access import settings_of
from ..creature import creature_of
from ..feet.walk import read_walk
from ..likeness.styles import with_styles
from ..live import paused
from ..parts.journey import Journey
from ..parts.subject import Subject
from ..parts.walk_bake import kept_window, planned, posing_walk, travel_bones
from ..preflight import preflight
from ..report import Report, count_text
from .history import is_timed

_FELT, _ROUGHLY_FELT = 2.0, 0.6  # cycles: how far the frames that are shown lie from the ends of those that are posed


@dataclass
class Known:
    """What one draft leaves for the next, while neither the rig nor the ground changes."""

    grounds: Grounds | None = None
    subject: Subject | None = None


def preview_walk(rig: Object) -> Report:
    """Pose the rig as its walk would on the current frame, and draw its footprints, until the next job. No key changes.

    It is the walk alone, without the animator's edits or the acting around a shot.
    """
    return draft_walk(rig, Known(), 0, is_rough=False)


def draft_walk(rig: Object, known: Known, ahead: int, is_rough: bool) -> Report:
    """For the current frame, and so many `ahead` of it.

    A draft that `is_rough` is quicker, and is not fitted to the ground.
    """
    preflight(rig, uses_frames=True, writes_keys=True)
    with _subject(rig, known) as (subject, warnings):
        scene, subject = subject.scene, with_styles(subject)
        known.grounds = known.grounds or Grounds(scene, [rig])
        settings, now = settings_of(rig).walk, scene.frame_current
        pace, journey = read_walk(subject, known.grounds, settings.stagger)
        trip, way = journey.trip, journey.way
        style = Style(
            journey.amounts, settings.step_height, period=trip.period, stagger=settings.stagger * (not trip.period)
        )
        plan, _ = planned(rig, pace, journey, style, current_shot(active_action(rig)) or 1, warnings)
        window = kept_window(trip, plan)
        count = window.stop - window.start
        frames = np.arange(now, now + ahead + 1)
        frames = frames[(frames >= trip.first) & (frames < trip.first + count)] if is_timed(rig) else frames
        own = (frames - trip.first) % trip.period if trip.period else np.clip(frames - trip.first, 0, count - 1)
        tracks = _posed(subject, pace, journey, plan, window.start + own, is_rough) if len(frames) else []
    anchor = journey.anchor(np.array([float(now)])) if journey.anchor else IDENTITY
    trail = Trail(pace.build, [] if trip.period else plan.steps, way.terrain.first, way.view)
    set_draft(rig, outlines(trail, window.stop, anchor), frames, tracks)
    show_draft(rig, now)
    steps = sum(int(((own.lands > window.start) & (own.lands < window.stop)).sum()) for own in plan.steps)
    summary = f"Preview: {count_text(steps, 'step')} on frames {trip.first}-{trip.first + count - 1}"
    return Report(summary, (), (*warnings, *journey.warnings))


def _posed(subject: Subject, pace: Pace, journey: Journey, plan: Walk, shown: Array, is_rough: bool) -> list[Track]:
    """On those frames of the plan."""
    trip, margin = journey.trip, int((_ROUGHLY_FELT if is_rough else _FELT) * plan.rhythm.period) + 2
    first, last = (trip.start, trip.start + trip.period) if trip.period else (shown.min(), shown.max())
    posed = slice(max(first - margin, 0), min(last + margin + 1, len(trip.course.yaw)))
    times, start = trip.first - trip.start + np.arange(float(posed.start), posed.stop), first - posed.start
    with _scratch(subject.rig) as made:
        keys = WalkKeys(subject.scene, made, subject.creature, times, slice(start, None), subject.stand_in)
        bones = travel_bones(subject, settings_of(subject.rig).walk.travel)
        run(posing_walk(subject, pace, journey, plan, (posed, start), keys.poser, bones, is_rough))
        follow_ends(keys.poser, subject.creature, {})
    at = shown - posed.start
    tracks = [Track(own.place, own.name, own.frames[at], own.values[:, at]) for own in keys.poser.tracks()]
    return [*keys.stills, *keys.switches, *tracks]


@contextmanager
def _subject(rig: Object, known: Known) -> Iterator[tuple[Subject, list[Notice]]]:
    if known.subject:
        with paused():
            yield known.subject, []
        return
    follows = settings_of(rig).walk.cycle == "NONE"
    with creature_of(rig, follows) as (scene, creature, warnings), Subject.of(scene, rig, creature) as subject:
        yield subject, warnings
    known.subject = None if subject.stand_in else subject


@contextmanager
def _scratch(rig: Object) -> Iterator[WalkAction]:
    """A control rig has to be shown keys, which go again."""
    made = WalkAction(rig, is_shot=False)
    with made.writer:
        yield made
        made.writer.discard()
