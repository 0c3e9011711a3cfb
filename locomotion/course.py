"""Where a creature is, and which way it faces, on each frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..maths.affine import Affine
from ..maths.rotations import yawed
from ..maths.signals import rate, sample, smooth, smooth_ends
from ..maths.vectors import Array, flat, norm, smoothstep, unapply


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
        self.length = float(self._along[-1])

    def at(self, distance: Array) -> Course:
        rows = np.array([np.interp(distance, self._along, row) for row in self._rows])
        return Course(rows[:3], rows[3])


def along_route(route: Route, speed: float, ramp: float, frames: int = 0) -> Course:
    """From standing to standing, `ramp` frames each to get going and to stop. With `frames`, it takes just those."""
    if frames:
        ramp = min(ramp, frames / 2.5)
    else:
        ramp = min(ramp, max(route.length / speed, np.sqrt(ramp * route.length / speed)))
        frames = max(int(np.ceil(max(route.length / speed, ramp) + ramp)), 2)
    time = np.arange(frames) + 0.5
    distance = np.concatenate([[0], (smoothstep(time, 0, ramp) * smoothstep(frames - time, 0, ramp)).cumsum()])
    return route.at(distance * (route.length / distance[-1]))


def after_leader(position: Array, yaw: Array, lag: float) -> Course:
    """A leader's motion with its jolts taken out, and eased into from standing, over about `lag` frames."""
    time = np.arange(len(yaw), dtype=float)
    rows = np.concatenate([position, np.unwrap(yaw)[None]])
    eased = sample(rows, time * (1 - np.exp(-time / lag)))
    eased = smooth(eased, lag)
    eased += (rows[:, :1] - eased[:, :1]) * (1 - smoothstep(time, 0, 2 * lag))
    return Course(eased[:3], eased[3])
