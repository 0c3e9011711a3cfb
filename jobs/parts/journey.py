"""Reads where a walk goes, along its path or after its leader, and lays that on its ground."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from bpy.types import Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.gait.gaits import Pace
from ...locomotion.gait.manner import Amounts
from ...locomotion.gait.plan import Circumstances
from ...locomotion.ground.carriage import Carriage, nested
from ...locomotion.ground.drifting import balancing_lean
from ...locomotion.ground.surface import Plane, seen_from
from ...locomotion.ground.terrain import Terrain
from ...locomotion.route.clinging import Unrolled, unroll
from ...locomotion.route.errand import Errand, Stretch, run_errand
from ...locomotion.route.scouting import Scouted, Wish, on_the_level, scout, with_jumps
from ...locomotion.route.timetable import Stop, stop_frames
from ...maths.signals import peak
from ...maths.vectors import Array, norm
from ...rig.ground.reading import Grounds, ground_name, has_ground, level_floor
from ...rig.scene.anchors import anchor_of, parents_anchor
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.settings.access import settings_of
from ..editing.acting import Acting
from .frames import check_legged_size
from .itinerary import Itinerary, follow_leader, path_points, read_pace, read_route, timing_of
from .marks import Cue, amounts_along, places_of, read_cues
from .route_faults import check_waits, climbing_warnings, clinging_warnings
from .subject import Subject

Found = TypeVar("Found")

_LEFT_BEHIND = 0.005  # of a leg


@dataclass(frozen=True)
class Journey:
    """The way of an itinerary. Its spaces nest: the walk is planned in that of `way.view`, in that of the `anchor`.

    That goes along with the object `anchored`, the path or the rig, or with its parent.
    """

    trip: Itinerary
    way: Scouted
    amounts: Amounts
    place: Circumstances
    anchor: Carriage | None = None
    anchored: Object | None = None
    warnings: tuple[Notice, ...] = ()

    @property
    def view(self) -> Carriage | None:
        return nested(self.anchor, self.way.view)


def on_a_level_floor(subject: Subject, pace: Pace, trip: Itinerary) -> Journey:
    """For a cycle."""
    which = np.zeros(len(trip.course.yaw), int)
    wish = Wish(trip.course, [pace], which, norm(trip.course.velocity), slice(0, len(which)))
    way = on_the_level(wish, Terrain(Plane.level(0.0), subject.size, trip.first - trip.start))
    amounts = amounts_along(read_cues(subject.rig)[:1], which, pace.period)
    return Journey(trip, way, amounts, Circumstances(), parents_anchor(subject.scene, Place(subject.rig)))


def read_journey(
    subject: Subject, pace: Pace, grounds: Grounds, delay: int = 0, acting: Acting | None = None
) -> Journey:
    """One along a path sets off `delay` frames late. A shot starts from where the `acting` has the creature."""
    scene, rig, settings = subject.scene, subject.rig, settings_of(subject.rig).walk
    if not settings.leader and not settings.path:
        raise SurefootError(
            f"'{rig.name}' has nowhere to walk. Pick a Path or a Leader, or turn on Cycle.", Code.BAD_ROUTE
        )
    anchored, anchor = _anchor(subject)
    (first, frames), margin = timing_of(scene, rig), int(4 * pace.period) + 4
    margin = max(margin, int(2 * pace.period) + acting.blend) if acting else margin
    cues, notes = read_cues(rig)[: 1 if settings.leader else None], list[Notice]()

    def terrain_at(height: float) -> Terrain:
        surface = (
            seen_from(anchor, grounds.surface(settings, subject.size))
            if has_ground(settings)
            else level_floor(height, subject.size)
        )
        return Terrain(surface, subject.size, first - margin)

    if settings.leader:
        frames = frames or scene.frame_end - first
        check_legged_size(rig, subject.creature, frames)
        led, heights = follow_leader(scene, rig, first + np.arange(frames + margin + 1.0), 0.3 * pace.period, anchor)
        course = (acting.after_leader(led, anchor, pace.period) if acting else led).padded(margin, 0)
        which, cruise = np.zeros(len(course.yaw), int), peak(norm(course.velocity), 0.5 * pace.period)
        wish = Wish(course, [pace], which, cruise, slice(margin, len(which)), np.pad(heights, (margin, 0), "edge"))
        way = _found(subject, scout(wish, terrain_at(float(heights[0]))))
        way, trip = with_jumps(wish, way), Itinerary(course, margin, first, margin + frames)
        for name in ["Marks"] * bool(settings.marks) + ["Cling"] * settings.use_cling:
            notes.append(
                Notice(
                    f"{name} need{'s' * (name == 'Cling')} a path, and '{rig.name}' follows a leader", Code.OVERRULED
                )
            )
    else:
        points = path_points(scene, settings.path, anchor)
        terrain = terrain_at(float(points[2, 0]))
        unrolled = _unrolled(subject, pace, points, terrain) if settings.use_cling else None
        notes += clinging_warnings(settings.path, unrolled) if unrolled else climbing_warnings(subject, points)
        route = read_route(settings.path, unrolled.points if unrolled else points, subject.size)
        stops, heading = [Stop(0.0, delay)] * bool(delay), None
        if acting and not unrolled:
            joined, heading, face = acting.along_path(points, anchor)
            route = read_route(settings.path, joined.points, subject.size)
            cues = [replace(cue, at=joined.share(cue.at)) for cue in cues]
            if face is not None and not any(cue.face and cue.at == 1 for cue in cues):
                stops.append(Stop(1.0, 0, face))
        errand = _errand(subject, pace, Errand(route, [], stops, frames, margin, unrolled), cues, anchor, heading)
        shares, way = _found(subject, run_errand(errand, terrain))
        check_waits(rig, route, way)
        if not frames and (stays := _frames_carried_on(subject, way, margin, terrain, anchor)):
            check_legged_size(rig, subject.creature, len(shares) - 2 * margin + stays)
            shares, way = _found(subject, run_errand(replace(errand, stops=[*errand.stops, Stop(1.0, stays)]), terrain))
        which, trip = errand.which(shares), Itinerary(way.course, margin, first)
        check_legged_size(rig, subject.creature, len(which) - 2 * margin)
    journey = Journey(
        trip,
        way,
        amounts_along(cues, which, pace.period),
        Circumstances(way.changes, way.leaps),
        anchor,
        anchored,
        tuple(notes),
    )
    return replace(
        journey,
        place=replace(journey.place, balance=_balance(journey, pace), gaze=_gaze(subject, journey, cues, which)),
    )


def _found(subject: Subject, way: Found | None) -> Found:
    if way is None:
        name = ground_name(settings_of(subject.rig).walk)
        raise SurefootError(
            f"The ground '{name}' lies nowhere under the walk. Move it, or the path.",
            Code.GROUND_ELSEWHERE,
        )
    return way


def _anchor(subject: Subject) -> tuple[Object, Carriage | None]:
    """A path goes along with what moves it, and a leader with what the rig too hangs from."""
    scene, rig, settings = subject.scene, subject.rig, settings_of(subject.rig).walk
    above = {place.ob for place in Dependencies().upstream([Place(settings.leader or settings.path)])}
    if settings.leader:
        return rig, parents_anchor(scene, Place(rig)) if rig.parent in above - {settings.leader} else None
    anchor = anchor_of(scene, Place(settings.path)) if settings.path.users_collection and rig not in above else None
    return (settings.path, anchor) if anchor else (rig, parents_anchor(scene, Place(rig)))


def _unrolled(subject: Subject, pace: Pace, points: Array, terrain: Terrain) -> Unrolled:
    rig, settings = subject.rig, settings_of(subject.rig).walk
    if not has_ground(settings):
        raise SurefootError(f"'{rig.name}' has nothing to cling to. Pick a Ground, or turn off Cling.", Code.BAD_GROUND)
    check_legged_size(
        rig, subject.creature, int(norm(np.diff(points)).sum() / (settings.speed / pace.fps or pace.natural_speed))
    )
    unrolled = unroll(points, terrain, pace.build, subject.scene.frame_current - terrain.first)
    _found(subject, None if unrolled.astray.all() else unrolled)
    return unrolled


def _errand(
    subject: Subject, pace: Pace, errand: Errand, cues: list[Cue], anchor: Carriage | None, heading: float | None
) -> Errand:
    """With the stretches and stops of the cues, and with as many frames as those leave a timed shot for walking."""
    scene, rig, route = subject.scene, subject.rig, errand.route
    paces = [pace, *(read_pace(scene, rig, pace.build, cue.settings, subject.styles) for cue in cues[1:])]
    stretches = [
        Stretch(cue.at, own, cue.settings.speed / own.fps or own.natural_speed)
        for cue, own in zip(cues, paces, strict=True)
    ]
    waits = [cue for cue in cues if cue.wait or (cue.face and cue.at == 1)]
    errand = replace(
        errand, stretches=stretches, stops=[*errand.stops, *(Stop(cue.at, round(cue.wait * pace.fps)) for cue in waits)]
    )
    errand = errand if heading is None else errand.facing(heading)
    takes = errand.frames or errand.walking_frames(errand.cruise()) + sum(stop.frames for stop in errand.stops)
    check_legged_size(rig, subject.creature, int(takes))
    if any(cue.face for cue in waits):
        shares, stops = errand.timetable()[0].shares, list(errand.stops)
        for index, cue in enumerate(waits, len(stops) - len(waits)):
            if cue.face:
                frame = np.array([np.searchsorted(shares, cue.at) - errand.margin + timing_of(scene, rig)[0]], float)
                face = places_of(scene, cue.face, frame)
                face = anchor(frame).inverted().carry(face) if anchor else face
                face = errand.unrolled.space_at(np.array([cue.at])).inverted().carry(face) if errand.unrolled else face
                stops[index] = replace(stops[index], face=face)
        errand = replace(errand, stops=stops)
    left = errand.frames - stop_frames(route, errand.stops, pace.gravity)
    if errand.frames and left < 4 * (len(errand.stops) + 1):
        raise SurefootError(
            f"The waits of '{rig.name}' leave it no time to walk. Shorten them, or arrive later.", Code.BAD_RANGE
        )
    return replace(errand, frames=left if errand.frames else 0)


def _frames_carried_on(subject: Subject, way: Scouted, margin: int, terrain: Terrain, anchor: Carriage | None) -> int:
    """From its arrival to the scene's end, if its ground would leave it behind in that time."""
    frames = np.arange(len(way.frames) - margin, subject.scene.frame_end - terrain.first + 1.0)
    if len(frames) < 2 or not (anchor or terrain.surface.moves):
        return 0
    check_legged_size(subject.rig, subject.creature, len(frames))
    spot, times = way.course.position[:, -1:], frames + terrain.first
    spot = way.view(times[:1]).carry(spot) if way.view else spot
    ridden = terrain.riding(terrain.carriers(spot, frames[:1]), frames[:1], frames)
    track = (anchor(times) @ ridden if anchor else ridden).carry(spot)
    parent = parents_anchor(subject.scene, Place(subject.rig))
    track = parent(times).inverted().carry(track) if parent else track
    return (len(frames) - 1) * bool(np.ptp(track, axis=1).max() > _LEFT_BEHIND * subject.size)


def _balance(journey: Journey, pace: Pace) -> Array | None:
    way, view = journey.way, journey.view
    if view is None or way.terrain.clings:
        return None
    frames = way.terrain.first + np.arange(len(way.frames))
    return balancing_lean(view, way.course.position, frames, pace.gravity, pace.beat)


def _gaze(subject: Subject, journey: Journey, cues: list[Cue], which: Array) -> Array | None:
    gaze, way = np.zeros((3, len(which))), journey.way
    for index, cue in enumerate(cues):
        if cue.face and len(at := np.flatnonzero(which == index)):
            frames = way.terrain.first + at.astype(float)
            places = places_of(subject.scene, cue.face, frames)
            places = journey.view(frames).inverted().carry(places) if journey.view else places
            gaze[:, at] = places - way.course.position[:, at]
    return gaze if gaze.any() else None
