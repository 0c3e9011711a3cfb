"""Footsteps: when each foot lifts and lands, and where, for the place that the body will be in."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.signals import peak, rate, sample
from ...maths.vectors import Array, apply, flat, norm
from ..build import Build, LegShape
from ..course import Course
from ..terrain import Footholds, Terrain
from .gaits import Rhythm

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


def effort(build: Build, course: Course) -> Array:
    """(F,): the travel a frame that sets the legs' pace. Going sideways, backwards or round takes shorter steps."""
    ahead, aside, _ = course.velocity
    aside = np.abs(aside) + np.abs(rate(course.yaw)) * np.abs(build.homes[0]).max() * (not build.is_splayed)
    turning = np.abs(rate(course.yaw)) * max(float(norm(build.homes).max()), 0.85 * build.longest_support)
    scale = 1.0 if build.is_splayed else 2.2
    return norm(np.array([np.where(ahead < 0, 1.3, 1) * ahead, scale * aside, turning]))


def plan_steps(
    leg: LegShape, phase: Array, rhythm: Rhythm, course: Course, start: int, terrain: Terrain, moved: Moved
) -> Footsteps:
    """`phase` (F,) is this leg's; the creature stands until frame `start`. The course's heights are its floor."""
    frames = np.arange(len(phase))
    cycles = np.arange(np.ceil(phase[0]) + 1, np.floor(phase[-1]) + 1)
    lands = np.interp(cycles, phase, frames)
    lifts = np.interp(cycles - 1, np.maximum.accumulate(phase - rhythm.duty), frames)
    lands, lifts = lands.round(4), lifts.round(4)  # a foot that lands on a whole frame must be down on it
    in_time = lands - start > 0.6 * (lands - lifts)
    lands, lifts = lands[in_time], np.maximum(lifts[in_time], start)
    lands, lifts = np.concatenate([[-1e9], lands]), np.concatenate([lifts, [1e9]])

    # A foot that rolls off its toes reaches further behind than ahead.
    middle = lands + (np.minimum(lifts, len(phase)) - lands) * (
        0.5 if leg.sole.pointed else 0.405 if leg.sole.has_toe else 0.44
    )
    middle[0] = start
    there = course.at(middle)
    home = np.repeat(leg.home[:, None], len(middle), 1)
    # Going sideways the feet keep further apart, so that the trailing one never passes the leading one.
    turning = rate(course.yaw)
    aside = np.abs(course.velocity[1] + turning * leg.home[0]) + 0.3 * np.abs(
        turning * course.velocity[0] / rhythm.cycles
    )
    sideways = peak(aside / rhythm.cycles, 0.3 / rhythm.cycles.mean()) * (
        not leg.sole.pointed or abs(leg.home[1]) < 0.3 * terrain.size
    )
    home[1, 1:] += leg.side * np.maximum(0.3 * sample(sideways, middle[1:]) - 0.3 * abs(leg.home[1]), 0)
    spots = there.position + apply(there.frame.linear, home)

    kept = [0]
    for index in range(1, len(middle)):
        far = np.linalg.norm(flat(spots[:, index] - spots[:, kept[-1]])) > 0.02 * terrain.size
        if far or abs(there.yaw[index] - there.yaw[kept[-1]]) > 0.07:
            kept.append(index)
    lifts = lifts[np.array([*kept[1:], 0]) - 1]
    planned, yaw, fixed = spots[:, kept], there.yaw[kept], np.zeros(len(kept), bool)
    spots = planned.copy()
    for index, (x, y, heading) in moved.items():
        if index < len(kept):
            spots[:2, index], fixed[index] = (x, y), True
            yaw[index] += (heading - yaw[index] + np.pi) % (2 * np.pi) - np.pi
    return Footsteps(lands[kept], lifts, planned, yaw, terrain.footholds(leg.sole, spots, yaw, leg.side, fixed))
