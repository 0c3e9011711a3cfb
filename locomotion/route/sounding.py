"""Feels the ground along a course, closely enough to find every step, gap and wall."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.polylines import distances
from ...maths.vectors import Array, Z, flat
from ..build import Build
from ..ground.terrain import DEEPEST, HEADROOM, Terrain
from .course import Course

# Of a leg.
SPACING = 0.04
TALLEST = 1.7  # no higher a thing is looked over
WIDEST = 7.0  # and no wider a gap across
_LEVEL = 0.25
_RUNGS = (0.3, 0.6)  # where a fence with no thickness is felt for
_AT_ONCE = 64


@dataclass(frozen=True)
class Section:
    """At N even distances `along` a course, which gets there on `frames`: the ground's `heights`.

    They are -inf where there is none, and inf at a wall.
    """

    along: Array
    frames: Array
    heights: Array


def sound(terrain: Terrain, course: Course, build: Build) -> Section:
    """The course's first heights say which floor is meant."""
    size, gone = build.size, distances(flat(course.position))
    along = np.linspace(0, gone[-1], int(gone[-1] / (SPACING * size)) + 2)
    moving = np.r_[np.diff(gone) > 0, True]
    frames = np.interp(along, gone[moving], np.flatnonzero(moving))
    there, track = course.at(frames), float(np.abs(build.homes[1]).mean())
    room = max(HEADROOM * size, 1.2 * float(build.hips[2].mean() + build.rise))
    heights = _heights(terrain, there.position, frames, (there.frame.linear[:, 1] * track, room))
    floors = np.where(np.isfinite(heights), heights, np.nan)
    at = np.flatnonzero(np.isfinite(floors[:-1] + floors[1:]))
    for rung in _RUNGS:
        tops = np.maximum(floors[at], floors[at + 1]) + rung * size
        starts, ends = (flat(there.position[:, own]) + Z * tops for own in (at, at + 1))
        barred = at[~np.isnan(terrain.between(starts, ends, frames[at]).distance)]
        for index in barred.tolist():
            heights[index + 1] = _top(terrain, there.position[:, index : index + 2], floors[index], frames[index], room)
    return Section(along, frames, heights)


def _heights(terrain: Terrain, points: Array, frames: Array, body: tuple[Array, float]) -> Array:
    """`body` is the way (3, N) to the left foot's track, and the height that the creature cannot pass under."""
    (aside, room), size, count = body, terrain.size, points.shape[1]
    heights, level, at, found_at = np.full(count, -np.inf), np.nan, 0, -np.inf
    while at < count:
        if (at - found_at) * SPACING > WIDEST:
            hint = points[:, [at]] if np.isnan(level) else flat(points[:, [at]]) + Z * (level - 0.5 * size)
            if np.isnan(floor := terrain.any_floor(hint, frames[at])):
                at += 1
                continue
            level = heights[at] = floor
            found_at = at
        ahead = np.arange(at, min(at + _AT_ONCE, count))
        origins, before = (flat(points[:, own]) + Z * (level + room) for own in (ahead, np.maximum(ahead - 1, 0)))
        seen = np.nan_to_num(terrain.cast(origins, -1, frames[ahead]), nan=-np.inf)
        # A crack between the feet is no gap.
        if len(low := np.flatnonzero(seen < level - _LEVEL * size)):
            sides = [
                terrain.cast(origins[:, low] + side * aside[:, ahead[low]], -1, frames[ahead[low]]) for side in (-1, 1)
            ]
            seen[low] = np.fmax(seen[low], np.where(np.min(sides, 0) < level + _LEVEL * size, np.min(sides, 0), np.nan))
        barred = ~np.isnan(terrain.between(before, origins, frames[ahead]).distance)
        is_floor = seen > level - DEEPEST * size
        last_found = np.maximum.accumulate(np.where(is_floor, ahead, found_at))
        is_new = (
            barred | (is_floor & (np.abs(seen - level) > _LEVEL * size)) | ((ahead - last_found) * SPACING > WIDEST)
        )
        last = int(is_new.argmax()) if is_new.any() else len(ahead) - 1
        heights[ahead[: last + 1]], at, found_at = seen[: last + 1], int(ahead[last]) + 1, last_found[last]
        if barred[last]:
            heights[at - 1] = _top(terrain, points[:, at - 2 : at], level, frames[at - 1], room)
        if np.isfinite(heights[at - 1]) and (barred[last] or is_floor[last]):
            level, found_at = heights[at - 1], at - 1
    return heights


def _top(terrain: Terrain, ends: Array, level: float, frame: float, room: float) -> float:
    """The height of what bars the way between two points (3, 2) of a floor at `level`; inf if it is a wall."""
    rungs = level + np.arange(0.1, TALLEST + 0.1, 0.05) * terrain.size
    starts, stops = (flat(ends[:, [own]]) + Z * rungs for own in (0, 1))
    barred = np.flatnonzero(~np.isnan(terrain.between(starts, stops, frame).distance))
    if len(barred) and barred[-1] == len(rungs) - 1:
        return np.inf
    free = barred[-1] + 1 if len(barred) else int(np.searchsorted(rungs[:-1], level + room))
    beyond = float(terrain.cast(stops[:, [free]], -1, frame)[0])
    return beyond if beyond > rungs[free] - 0.1 * terrain.size else float(rungs[free])
