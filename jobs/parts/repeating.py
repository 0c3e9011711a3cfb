"""Plays a clip's cycle round and round, for as long as a path takes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import Code, Notice, SurefootError
from ...locomotion.contacts.finding import joints_of
from ...locomotion.ground.carriage import Carriage
from ...locomotion.loops import best_loop
from ...locomotion.route.timetable import Route
from ...maths.vectors import Array, flat, norm
from ...progress import run
from ...rig.keys.active_clip import Cycle, Repeat, clip_range, looped
from ...rig.keys.tracks import Track
from ...rig.keys.writer import KeyWriter
from ...rig.scene.evaluation import scene_fps
from ...rig.settings.access import settings_of
from .frames import LAST_FRAME, check_size
from .itinerary import path_points, read_route
from .subject import Subject
from .survey import surveying


@dataclass(frozen=True)
class Repeated:
    """The cycle's `tracks` play on the spot. Its feet imply `velocity` (3, 1), a frame, along the `route`."""

    repeat: Repeat
    tracks: list[Track]
    velocity: Array
    route: Route


def repeated(subject: Subject, frames: Array, view: Carriage | None, notes: list[Notice]) -> Repeated:
    """The route is in the space that `view` carries."""
    scene, rig, size = subject.scene, subject.rig, subject.size
    settings, loop = settings_of(rig).plant, _loop(subject, frames)
    route = read_route(settings.path, path_points(scene, settings.path, view), size)
    trial = loop[0] + np.arange(np.ceil(4 * (loop[1] - loop[0])))
    with KeyWriter(rig, "COPY") as scratch:
        for track in looped(rig, loop, trial, 1, scene_fps(scene)):
            scratch.preview(track)
        velocity = -run(surveying(subject, trial, [], may_loop=False)).found.belt.mean(1, keepdims=True)
        scratch.discard()
    if not norm(velocity)[0] > 0.02 * size / scene_fps(scene):
        raise SurefootError(
            f"The feet of '{rig.name}' imply no travel, so it cannot follow '{settings.path.name}'. Clear the Path.",
            Code.BAD_ROUTE,
        )
    first, rate = scene.frame_start, 1.0
    arrival = first + route.length / norm(velocity)[0]
    if settings.use_arrive:
        if settings.frame_arrive < first + 4:
            raise SurefootError(
                f"'{rig.name}' cannot arrive on frame {settings.frame_arrive}, as it starts on {first}. "
                "Give it longer.",
                Code.BAD_RANGE,
            )
        rate, arrival = (arrival - first) / (settings.frame_arrive - first), settings.frame_arrive
    elif arrival < scene.frame_end < LAST_FRAME:  # a range with no end asks for the whole path
        notes.append(Notice(f"The path ends on frame {int(arrival)}, and so does the action", Code.ROUTE_ENDS))
    frames = np.arange(
        first, max(int(arrival) if settings.use_arrive else min(int(arrival), scene.frame_end), first + 4) + 1.0
    )
    check_size(rig, len(frames), len(rig.pose.bones))
    return Repeated(Repeat(loop, rate), looped(rig, loop, frames, rate, scene_fps(scene)), velocity * rate, route)


def _loop(subject: Subject, frames: Array) -> Cycle:
    """The whole clip if it ends as it starts, else the stretch of it that repeats best."""
    scene, rig, creature = subject.scene, subject.rig, subject.creature

    def from_hips(at: Array) -> Array:
        joints = joints_of(creature, run(subject.reading(at, [creature.body.bone, *subject.parts.bones])))
        return joints - flat(joints[:, :1])

    whole = clip_range(rig)
    if norm(np.diff(from_hips(np.array(whole)))).max() < 0.04 * creature.build.size:
        return Cycle(*whole, True)
    first, last = best_loop(from_hips(frames), creature.build.size, 0.45 * scene_fps(scene))
    if last - first > 0.85 * len(frames) and frames[0] - whole[0] < 1:
        return Cycle(*whole, False)
    return Cycle(float(frames[first]), float(frames[last]), False)
