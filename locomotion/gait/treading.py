"""Fits a biped's steps to the ground: over a whole stretch of it, the run of footholds that costs least."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.signals import peak, sample, spans
from ...maths.vectors import Array, flat, norm
from ..ground.footholds import bearing
from ..ground.terrain import Terrain
from ..route.course import Course
from .footsteps import spots_at, under_share
from .rhythm import Rhythm

_GRID = 20  # places that are tried, in a natural step
_LENGTHS = np.arange(10, 37)
# Costs count as a foothold's do.
_TROUBLE, _UNEVEN = 0.05, 4.0
_EASY_RISE, _FOR_A_RISE = 0.21, 3.0  # of a leg, and the cost of each leg length more
_LONGEST = 0.95  # of a leg: no step is stretched beyond it
_NOTICE = 4  # steps before and after a bad one, which share the change


def tread(rhythm: Rhythm, course: Course, terrain: Terrain, is_free: Array) -> Rhythm:
    """With its steps lengthened, shortened, added or left out, on the frames that are free (F,) for it."""
    frames = np.arange(float(len(course.yaw)))
    # The first leg is under its hip on each even count, and the second on each odd one.
    counts = np.maximum.accumulate(2 * (rhythm.phases[0] - rhythm.duty * under_share(0, rhythm)))
    steps = np.arange(np.ceil(counts[0]), counts[-1])
    times = np.interp(steps, counts, frames)
    strides = np.r_[0, norm(flat(np.diff(sample(course.position, times)))), 0]
    is_open = (sample(is_free, times) > 0.5) & (np.minimum(strides[1:], strides[:-1]) > 0.04 * terrain.size)
    is_open[[0, -1]] = False
    if not is_open.any():
        return rhythm
    _, heights, costs = (np.where(steps % 2, own[1], own[0]) for own in _tried(rhythm, course, terrain, times))
    is_bad = (costs > _TROUBLE) | (np.abs(np.diff(heights, prepend=heights[0])) > _EASY_RISE * terrain.size)
    at, change, middles, extra = [0.0], [0.0], [list(own) for own in rhythm.middles], 0
    for start, stop in spans(peak(is_bad & is_open, _NOTICE) & is_open):
        grid = np.arange(steps[start - 1] * _GRID, steps[stop] * _GRID + 1) / _GRID
        when, first = np.interp(grid, counts, frames), int(steps[start - 1]) + extra
        chosen = _cheapest(_tried(rhythm, course, terrain, when), first % 2, terrain.size)
        own = first + np.arange(len(chosen))
        at, change, extra = [*at, *when[chosen]], [*change, *(own - grid[chosen])], int(own[-1] - steps[stop])
        for count, time in zip(own[1:-1], when[chosen][1:-1], strict=True):
            middles[count % 2].append(float(time))
    return replace(rhythm, phases=rhythm.phases + np.interp(frames, at, change) / 2, middles=middles)


def _tried(rhythm: Rhythm, course: Course, terrain: Terrain, times: Array) -> tuple[Array, Array, Array]:
    """For each leg, were it under its hip at those times: how far along it would stand, how high, and at what cost."""
    felt = [
        bearing(terrain, leg.sole, spots_at(index, rhythm, course, times))
        for index, leg in enumerate(rhythm.build.legs)
    ]
    along = np.r_[0, norm(flat(np.diff(sample(course.position, times)))).cumsum()]
    return np.array([along, along]), np.array([plane[0] for plane, _ in felt]), np.array([cost for _, cost in felt])


def _cheapest(tried: tuple[Array, Array, Array], first: int, size: float) -> Array:
    """The places to step on, from the first one with that leg to the last with either."""
    (along, _), heights, costs = tried
    count = len(along)
    totals, before = np.full((2, count), np.inf), np.zeros((2, count), int)
    totals[first, 0], natural = 0, along - along[np.maximum(np.arange(count) - _GRID, 0)]
    for at in range(_LENGTHS[0], count):
        last = at - _LENGTHS[: at - _LENGTHS[0] + 1]
        stretch = np.maximum(along[at] - along[last] - max(_LONGEST * size, 1.1 * natural[at]), 0) / size
        rises = np.maximum(np.abs(heights[:, [at]] - heights[::-1, last]) / size - _EASY_RISE, 0)
        ways = totals[::-1, last] + _UNEVEN * np.log((at - last) / _GRID) ** 2 + 10 * stretch + _FOR_A_RISE * rises
        totals[:, at], before[:, at] = ways.min(1) + np.minimum(costs[:, at], 5), last[ways.argmin(1)]
    leg, chosen = int(totals[:, -1].argmin()), [count - 1]
    while chosen[-1]:
        chosen.append(int(before[leg, chosen[-1]]))
        leg = 1 - leg
    return np.array(chosen[::-1])
