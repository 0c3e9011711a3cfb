"""Lays a course on its ground: the space to walk in, the floor, the strides that it allows, and the jumps."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.polylines import distances
from ...maths.signals import sample
from ...maths.vectors import Array, flat, norm, smoothstep
from ..gait.gaits import Pace
from ..gait.jumps import Leap, find_hops, plan_leaps
from ..gait.rhythm import Changes
from ..ground.carriage import Carriage
from ..ground.drifting import find_drift
from ..ground.surface import seen_from
from ..ground.terrain import Terrain
from .course import Course
from .hurdles import Lie, read_lie
from .sounding import sound

_RUNS_UP = 1.25  # times the speed that was asked for: beyond it, a run-up takes the gait that suits it


@dataclass(frozen=True)
class Wish:
    """On each frame of the `course`: `which` (F,) of the `paces` it keeps, and the speed that it would `cruise` at.

    It is under way during those frames. `heights` (F,) are a leader's own.
    """

    course: Course
    paces: list[Pace]
    which: Array
    cruise: Array
    during: slice
    heights: Array | None = None

    def strides(self) -> Array:
        """(F,): on the level."""
        return np.asarray(
            np.array([pace.strides(self.cruise) for pace in self.paces])[self.which, np.arange(len(self.which))]
        )


@dataclass(frozen=True)
class Scouted:
    """The `course`, on its floor, and the `terrain` are in a space that `view` carries to the one that they came in.

    `frames` (F,) are those of the wish, which jumps may hurry or hold back. On the `barred` ones there is no way on.
    """

    course: Course
    terrain: Terrain
    view: Carriage | None
    changes: Changes
    frames: Array
    leaps: tuple[Leap, ...] = ()
    barred: tuple[float, ...] = ()
    lie: Lie | None = None


def on_the_level(
    wish: Wish, terrain: Terrain, view: Carriage | None = None, longest: Array | float = np.inf
) -> Scouted:
    """For a course that is on its floor already."""
    frames = np.arange(float(len(wish.which)))
    return Scouted(wish.course, terrain, view, Changes(wish.paces, wish.which, longest + 0 * frames), frames)


def scout(wish: Wish, terrain: Terrain) -> Scouted | None:
    """None if there is no ground under it anywhere. Its jumps are not timed yet."""
    pace, course, view = wish.paces[0], wish.course, None
    frames = np.arange(float(len(course.yaw)))
    # Once it has arrived, it lets the ground carry it.
    keeps, start = smoothstep(frames, wish.during.stop + pace.period, wish.during.stop), wish.during.start
    if drift := find_drift(terrain, course.position[:, start:], frames[start:], keeps[start:], pace.fps):
        drift = drift.after_standing(start)
        course, view = Course(drift.own_route, course.yaw - drift.turned), drift.view(frames + terrain.first)
        terrain = replace(terrain, surface=seen_from(view, terrain.surface))
    section = sound(terrain, course, pace.build)
    forwards = sample(course.velocity[0] - 0.8 * norm(course.velocity), section.frames) > 0
    lie = read_lie(section, pace.build, sample(wish.cruise / pace.unit_speed, section.frames) ** 2, forwards)
    if lie is None:
        return None
    gone = distances(flat(course.position))
    longest = 1 / np.maximum(
        np.interp(gone, section.along, 1 / lie.longest_strides(pace.build, sample(wish.strides(), section.frames))),
        1e-30,
    )
    course = Course(np.r_[course.position[:2], np.interp(gone, section.along, lie.floor)[None]], course.yaw)
    barred = tuple(np.interp(lie.barriers, section.along, section.frames).tolist())
    return Scouted(course, terrain, view, Changes(wish.paces, wish.which, longest), frames, (), barred, lie)


def with_jumps(wish: Wish, scouted: Scouted) -> Scouted:
    pace, course, changes = wish.paces[0], scouted.course, scouted.changes
    hops = [] if wish.heights is None else find_hops(pace, wish.heights, _floor_as_given(scouted))
    hurdles = scouted.lie.hurdles if scouted.lie else []
    if not hops and not hurdles:
        return scouted
    frames, leaps = plan_leaps(pace, course, hurdles, hops)
    course, nearest = course.at(frames), np.rint(frames).astype(int).clip(0, len(frames) - 1)
    paces, which = changes.paces, changes.which[nearest]
    runs_up = norm(course.velocity) > _RUNS_UP * wish.cruise[nearest]
    if runs_up.any() and any(own.gait for own in paces):
        paces, which = [*paces, replace(pace, gait=None, stride=0.0, cadence=0.0)], np.where(runs_up, len(paces), which)
    changes = Changes(paces, which, np.where(runs_up, np.inf, changes.longest[nearest]))
    barred = tuple(np.interp(scouted.barred, frames, scouted.frames).tolist())
    return replace(scouted, course=course, changes=changes, frames=frames, leaps=tuple(leaps), barred=barred)


def _floor_as_given(scouted: Scouted) -> Array:
    if not scouted.view:
        return np.asarray(scouted.course.position[2])
    return np.asarray(scouted.view(scouted.frames + scouted.terrain.first).carry(scouted.course.position)[2])
