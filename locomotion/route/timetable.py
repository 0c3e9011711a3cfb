"""A route, and the course that a creature takes along it: from standing to standing, slowing for corners."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...maths.polylines import distances
from ...maths.rotations import wrap
from ...maths.signals import rate, sample, smooth, smooth_ends
from ...maths.vectors import Array, flat, smoothstep
from .course import Course

_FASTEST_TURN = 0.6  # radians in √(leg / g): the ACCAD walker takes a right angle at about that
_GRIP, BRAKING = 0.45, 0.25  # of gravity: the most that a body is pushed sideways, and slowed
_ON_THE_SPOT = 0.6  # of the fastest turn


class Route:
    """A polyline (3, N) to travel along; lengths are measured on the level. Corners are rounded over `rounding`.

    A place on it is a share of its length as it was drawn, which tells places apart even where it turns on the spot.
    """

    def __init__(self, points: Array, rounding: float) -> None:
        along = distances(flat(points))
        count = int(np.clip(8 * along[-1] / rounding, 16, 200_000))
        self.shares = np.linspace(0, 1, count)
        even = np.array([np.interp(self.shares * along[-1], along, row) for row in points])
        radius = min(rounding * count / max(along[-1], 1e-30), count / 4)
        even = smooth_ends(even, radius)
        self.along, heading = distances(flat(even)), rate(even)
        self._rows = np.concatenate([even, smooth(np.unwrap(np.arctan2(heading[1], heading[0])), radius)[None]])
        self.length, self._rounding, self._radius = float(self.along[-1]), rounding, radius

    def fastest_turn(self, gravity: float) -> float:
        """Radians a frame."""
        return float(_FASTEST_TURN * np.sqrt(gravity / (2 * self._rounding)))

    def times(self, speeds: Array | float, gravity: float) -> Array:
        """(N,): the frames by which a careful walker is at each of its points, going no faster than `speeds` (N,)."""
        steps = np.maximum(np.diff(self.along), 1e-4 * self._rounding)
        bend = np.maximum(np.abs(np.diff(self._rows[3])) / steps, 1e-9 / self._rounding)
        speeds, fastest_turn = np.broadcast_to(speeds, len(self.along))[1:], self.fastest_turn(gravity)
        squares = np.minimum(np.minimum(speeds, fastest_turn / bend) ** 2, _GRIP * gravity / bend)
        room = 2 * BRAKING * gravity * self.along[1:]
        squares = np.minimum.accumulate(squares - room) + room
        squares = np.minimum.accumulate((squares + room)[::-1])[::-1] - room
        takes = steps / np.sqrt(np.maximum(squares, (1e-9 * speeds) ** 2))
        takes = np.maximum(takes, np.abs(np.diff(self._rows[3])) / fastest_turn)
        return np.concatenate([[0], smooth(takes, self._radius / 2).cumsum()])

    def at_shares(self, shares: Array) -> Course:
        rows = sample(self._rows, shares * (len(self.shares) - 1))
        return Course(rows[:3], rows[3])

    def at(self, distance: Array) -> Course:
        rows = np.array([np.interp(distance, self.along, row) for row in self._rows])
        return Course(rows[:3], rows[3])


@dataclass(frozen=True)
class Stop:
    """At that share of a route, the creature waits for so many `frames`, turned to `face` a point (3, 1) if given."""

    at: float
    frames: int
    face: Array | None = None


@dataclass(frozen=True)
class Timetable:
    """On each frame: the `shares` (F,) of its route that the creature has gone, and its `turns` (F,) from the way."""

    shares: Array
    turns: Array

    def course(self, route: Route) -> Course:
        own = route.at_shares(self.shares)
        return Course(own.position, own.yaw + self.turns)

    def padded(self, before: int, after: int) -> Timetable:
        return Timetable(*(np.pad(own, (before, after), "edge") for own in (self.shares, self.turns)))


def make_timetable(
    route: Route,
    speeds: Array | float,
    ramps: Array | float,
    gravity: float,
    frames: int = 0,
    stops: Sequence[Stop] = (),
) -> Timetable:
    """It takes `ramps` (N,) frames to get going and to stop. With `frames`, its walking takes just those in all.

    It slows for corners, by what a body can do under `gravity`, in world units a frame².
    """
    times, ramps = route.times(speeds, gravity), np.broadcast_to(ramps, len(route.shares))
    places = sorted({0.0, 1.0, *(stop.at for stop in stops)})
    bouts = [np.interp(ends, route.shares, times) for ends in pairwise(places)]
    eases = [np.interp(ends, route.shares, ramps) for ends in pairwise(places)]
    takes = np.array([float(np.ptp(bout)) + ease.mean() for bout, ease in zip(bouts, eases, strict=True)])
    counts = np.maximum(np.diff(np.rint(np.r_[0, takes.cumsum()] / takes.sum() * frames)), 2) * bool(frames)
    shares, turns = [np.zeros(1)], [np.zeros(1)]
    for index, place in enumerate(places):
        for stop in (stop for stop in stops if stop.at == place):
            turns.append(_waiting(route, stop, gravity))
            shares.append(np.full(len(turns[-1]), place))
        if index < len(bouts):
            gone = _eased(float(np.ptp(bouts[index])), eases[index], int(counts[index]))
            shares.append(np.interp(bouts[index][0] + gone, times, route.shares))
            turns.append(0 * gone)
    return Timetable(np.concatenate(shares), np.concatenate(turns))


def stop_frames(route: Route, stops: Sequence[Stop], gravity: float) -> int:
    """All that they take, with their turning."""
    return sum(len(_waiting(route, stop, gravity)) for stop in stops)


def _waiting(route: Route, stop: Stop, gravity: float) -> Array:
    """The turn from the way on each frame of a stop. At the route's end, it does not turn back."""
    if stop.face is None:
        return np.zeros(stop.frames)
    here = route.at_shares(np.array([stop.at]))
    way = stop.face - here.position
    angle = float(wrap(np.arctan2(way[1], way[0]) - here.yaw)[0])
    count = int(np.ceil(1.5 * abs(angle) / (_ON_THE_SPOT * route.fastest_turn(gravity))))
    turning = angle * smoothstep(np.arange(1.0, count + 1), 0, max(count, 1))
    return np.concatenate([turning, np.full(stop.frames, angle), (angle - turning)[: count * (stop.at < 1)]])


def _eased(takes: float, ramps: Array, frames: int) -> Array:
    """How much of a bout that `takes` so many frames at full speed is done, after each of the frames that it gets."""
    ramp = float(ramps.mean())
    if frames:
        own = min(ramp, frames / 2.5)
    else:
        own = min(ramp, max(takes, np.sqrt(ramp * takes)))
        frames = max(int(np.ceil(max(takes, own) + own - 1e-9)), 2)
    time, (first, last) = np.arange(frames) + 0.5, np.maximum(ramps * own / ramp, 1e-3)
    gone = (smoothstep(time, 0, first) * smoothstep(frames - time, 0, last)).cumsum()
    return np.asarray(gone * (takes / gone[-1]))
