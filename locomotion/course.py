"""Where a creature is, and which way it faces, on each frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths.affine import Affine
from ..maths.rotations import yawed
from ..maths.signals import rate, sample, smooth, smooth_ends
from ..maths.vectors import Array, flat, norm, smoothstep, unapply

_FASTEST_TURN = 0.6  # radians in √(leg / g): the ACCAD walker takes a right angle at about that
_GRIP, _BRAKING = 0.45, 0.25  # of gravity: the most that a body is pushed sideways, and slowed


@dataclass(frozen=True)
class Course:
    """`position` (3, F) is the creature's origin, its height only a hint of which floor is meant; `yaw` (F,)."""

    position: Array
    yaw: Array

    @cached_property
    def frame(self) -> Affine:
        return Affine(yawed(self.yaw), self.position)

    @cached_property
    def velocity(self) -> Array:
        """(3, F): a frame's travel, in the creature's own space."""
        return unapply(self.frame.linear, flat(rate(self.position)))

    def at(self, frames: Array) -> Course:
        return Course(sample(self.position, frames), sample(self.yaw, frames))

    def padded(self, before: int, after: int) -> Course:
        """Standing still before and after."""
        return self.at(np.arange(-before, len(self.yaw) + after))


class Route:
    """A polyline (3, N) to travel along; lengths are measured on the level. Corners are rounded over `rounding`."""

    def __init__(self, points: Array, rounding: float) -> None:
        along = np.concatenate([[0], norm(flat(np.diff(points))).cumsum()])
        self.length = float(along[-1])
        count = int(np.clip(8 * self.length / rounding, 16, 200_000))
        even = np.array([np.interp(np.linspace(0, self.length, count), along, row) for row in points])
        radius = min(rounding * count / max(self.length, 1e-30), count / 4)
        even = smooth_ends(even, radius)
        self._along = np.concatenate([[0], norm(flat(np.diff(even))).cumsum()])
        heading = rate(even)
        self._rows = np.concatenate([even, smooth(np.unwrap(np.arctan2(heading[1], heading[0])), radius)[None]])
        self.length, self._rounding, self._radius = float(self._along[-1]), rounding, radius

    def slowed(self, speed: float, gravity: float) -> Array:
        """(N,): how far `speed` would have gone by the time that a careful walker is at each of its points."""
        steps = np.maximum(np.diff(self._along), 1e-4 * self._rounding)
        bend = np.maximum(np.abs(np.diff(self._rows[3])) / steps, 1e-9 / self._rounding)
        fastest_turn = _FASTEST_TURN * np.sqrt(gravity / (2 * self._rounding))
        squares = np.minimum(np.minimum(speed, fastest_turn / bend) ** 2, _GRIP * gravity / bend)
        room = 2 * _BRAKING * gravity * self._along[1:]
        squares = np.minimum.accumulate(squares - room) + room
        squares = np.minimum.accumulate((squares + room)[::-1])[::-1] - room
        takes = steps / np.sqrt(np.maximum(squares, (1e-9 * speed) ** 2))
        takes = np.maximum(takes, np.abs(np.diff(self._rows[3])) / fastest_turn)
        return np.concatenate([[0], smooth(takes * speed, self._radius / 2).cumsum()])

    def at_points(self, points: Array) -> Course:
        """By their index, which tells them apart even where the route turns on the spot."""
        rows = sample(self._rows, points)
        return Course(rows[:3], rows[3])

    def at(self, distance: Array) -> Course:
        rows = np.array([np.interp(distance, self._along, row) for row in self._rows])
        return Course(rows[:3], rows[3])


def along_route(route: Route, speed: float, ramp: float, gravity: float, frames: int = 0) -> Course:
    """From standing to standing, `ramp` frames each to get going and to stop. With `frames`, it takes just those.

    It slows for corners, by what a body can do under `gravity`, in world units a frame².
    """
    speed = route.length / frames if frames else speed
    ways = route.slowed(speed, gravity)
    far = float(ways[-1])
    if frames:
        ramp = min(ramp, frames / 2.5)
    else:
        ramp = min(ramp, max(far / speed, np.sqrt(ramp * far / speed)))
        frames = max(int(np.ceil(max(far / speed, ramp) + ramp - 1e-9)), 2)
    time = np.arange(frames) + 0.5
    gone = np.concatenate([[0], (smoothstep(time, 0, ramp) * smoothstep(frames - time, 0, ramp)).cumsum()])
    return route.at_points(np.interp(gone * (far / gone[-1]), ways, np.arange(len(ways))))


def after_leader(position: Array, yaw: Array, lag: float) -> Course:
    """A leader's motion with its jolts taken out, and eased into from standing, over about `lag` frames."""
    time = np.arange(len(yaw), dtype=float)
    rows = np.concatenate([position, np.unwrap(yaw)[None]])
    eased = sample(rows, time * (1 - np.exp(-time / lag)))
    eased = smooth(eased, lag)
    eased += (rows[:, :1] - eased[:, :1]) * (1 - smoothstep(time, 0, 2 * lag))
    return Course(eased[:3], eased[3])
