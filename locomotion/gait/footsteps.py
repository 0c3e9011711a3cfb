"""Footsteps: when each foot lifts and lands, and where, for the place that the body will be in."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.signals import peak, rate, sample
from ...maths.vectors import Array, apply, flat, norm
from ..course import Course
from ..terrain import Footholds, Terrain
from .curves import FLAT, Channel
from .rhythm import Rhythm

_NO_STEP, _SHUFFLE, _NO_TURN = 0.02, 0.2, 0.07  # of a leg, and radians
_UNDER = (0.15, 0.85)  # of a support phase: the earliest and latest that a foot is under its hip
_LEAST_TRACK = (0.4, 0.2)  # of a sole's width, in a walk and in a run
_ANIMAL_TRACK = 0.6  # of how far the dog draws its feet in, as most animals are wider
Moved = dict[int, tuple[float, float, float]]  # by footprint: the x, y and yaw that the animator gave it


@dataclass(frozen=True)
class Footsteps:
    """One leg's K footprints. It stands on each from `lands` to `lifts` (K,), in fractional frames.

    planned (3, K): where each would lie on open ground, with nobody's edits. yaw (K,): its heading.
    """

    lands: Array
    lifts: Array
    planned: Array
    yaw: Array
    holds: Footholds


def plan_steps(index: int, rhythm: Rhythm, course: Course, start: float, terrain: Terrain, moved: Moved) -> Footsteps:
    """Of that leg, for a creature that stands until frame `start`. The course's heights are its floor."""
    leg = rhythm.build.legs[index]
    lands, lifts = _times(rhythm.phases[index], rhythm.duty, start)
    # Each footprint lies where the foot would stand, at the moment when the gait has it there.
    under = FLAT + sample(rhythm.of_foot(Channel.ALONG, index, FLAT) / rhythm.duty, lands)
    middle = lands + (np.minimum(lifts, len(course.yaw)) - lands) * np.clip(under, *_UNDER)
    middle[0] = max(start, 0)
    there = course.at(middle)
    home = np.repeat(leg.home[:, None], len(middle), 1)
    going = np.minimum(rhythm.fullness(np.abs(course.velocity[0]) / rhythm.cycles), 1)
    ahead = leg.home[0] + (rhythm.build.strides_from[0, index] - leg.home[0]) * going
    home[:2, 1:] = sample(np.array([ahead, _width(index, rhythm, course, going)]), middle[1:])
    spots, yaw = there.position + apply(there.frame.linear, home), there.yaw

    kept = _worth_a_step(spots, yaw, terrain.size)
    lifts = lifts[np.array([*kept[1:], 0]) - 1]
    planned, yaw, fixed = spots[:, kept], yaw[kept], np.zeros(len(kept), bool)
    spots = planned.copy()
    for step, (x, y, heading) in moved.items():
        if step < len(kept):
            spots[:2, step], fixed[step] = (x, y), True
            yaw[step] += (heading - yaw[step] + np.pi) % (2 * np.pi) - np.pi
    return Footsteps(lands[kept], lifts, planned, yaw, terrain.footholds(leg.sole, spots, yaw, leg.side, fixed))


def _times(phase: Array, duty: Array, start: float) -> tuple[Array, Array]:
    """When a leg with this `phase` (F,) would land and lift. It stands before the first time and after the last."""
    frames = np.arange(len(phase))
    cycles = np.arange(np.floor(phase[0]) + 1, np.floor(phase[-1]) + 1)
    lands = np.interp(cycles, phase, frames)
    lifts = np.interp(cycles - 1, np.maximum.accumulate(phase - duty), frames)
    lands, lifts = lands.round(4), lifts.round(4)  # a foot that lands on a whole frame must be down on it
    in_time = lands - start > 0.6 * (lands - lifts)
    lands, lifts = lands[in_time], np.maximum(lifts[in_time], start)
    return np.concatenate([[-1e9], lands]), np.concatenate([lifts, [1e9]])


def _width(index: int, rhythm: Rhythm, course: Course, going: Array) -> Array:
    """(F,): how far to the left of the course the foot would land."""
    build, leg, turning = rhythm.build, rhythm.build.legs[index], rate(course.yaw)
    standing = abs(leg.home[1])
    # On the move the feet come in under the body, as far as their soles leave room.
    drawn_in = rhythm.of_foot(Channel.OUT, index, FLAT) * (1 if build.is_plantigrade else _ANIMAL_TRACK)
    least = np.minimum(np.interp(rhythm.spring, (0, 1), _LEAST_TRACK) * leg.sole.width, standing)
    width = np.maximum(standing * (1 + drawn_in * going), least)
    # Going sideways they keep further apart, so that the trailing one never passes the leading one.
    aside = np.abs(course.velocity[1] + turning * leg.home[0]) + 0.3 * np.abs(
        turning * course.velocity[0] / rhythm.cycles
    )
    if not leg.sole.pointed or standing < 0.3 * build.size:
        sideways = 0.3 * peak(aside / rhythm.cycles, 0.3 / rhythm.cycles.mean())
        width = width + np.maximum(sideways - 0.3 * standing, 0) + np.minimum(sideways, standing - width)
    return np.asarray(leg.side * width)


def _worth_a_step(spots: Array, yaw: Array, size: float) -> list[int]:
    """Which of the `spots` (3, K) are stepped to. A step that would leave only a shuffle is moved to go all the way."""
    gaps, turns = norm(flat(np.diff(spots))) / size, np.abs(np.diff(yaw))
    is_still = np.r_[(gaps < _NO_STEP) & (turns < _NO_TURN), True]
    for step in range(1, len(gaps)):
        if is_still[step + 1] and gaps[step] < min(_SHUFFLE, 0.3 * gaps[step - 1]) and turns[step] < 4 * _NO_TURN:
            spots[:, step], yaw[step] = spots[:, step + 1], yaw[step + 1]
    kept = [0]
    for step in range(1, len(yaw)):
        far = np.linalg.norm((spots[:, step] - spots[:, kept[-1]])[:2]) > _NO_STEP * size
        if far or abs(yaw[step] - yaw[kept[-1]]) > _NO_TURN:
            kept.append(step)
    return kept
