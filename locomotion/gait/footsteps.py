"""Footsteps: when each foot lifts and lands, and where, for the place that the body will be in."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...maths.batches import take
from ...maths.polylines import distances
from ...maths.signals import peak, rate, sample
from ...maths.vectors import Array, flat, norm
from ..ground.footholds import Footholds, Spots, find_footholds, grips
from ..ground.surface import Plane
from ..ground.terrain import Terrain
from ..route.course import Course
from .curves import FLAT, Channel
from .rhythm import Rhythm

_NO_STEP, _SHUFFLE, _NO_TURN = 0.02, 0.2, 0.07  # of a leg, and radians
_UNDER = (0.15, 0.85)  # of a support phase: the earliest and latest that a foot is under its hip
_LEAST_TRACK = (0.4, 0.2)  # of a sole's width, in a walk and in a run
_ANIMAL_TRACK = 0.6  # of how far the dog draws its feet in, as most animals are wider
_EVENNESS, _BERTH = 0.6, 0.11  # as `find_footholds` takes them; the second of a leg
_MOST_DELAY = 0.7  # of a support phase


@dataclass(frozen=True)
class Footsteps:
    """One leg's K footprints. It stands on each from `lands` to `lifts` (K,), in fractional frames.

    planned (3, K): where each would lie on open ground, with nobody's edits, and `due` (K,) when it would land.
    yaw (K,): its heading.
    """

    lands: Array
    lifts: Array
    planned: Array
    due: Array
    yaw: Array
    holds: Footholds


@dataclass(frozen=True)
class Edits:
    """By footprint: the x, y and yaw that the animator has `moved` it to, and the frames by which it is `delayed`.

    The body does not follow the `acted` ones among those that were moved: it stands beside them already.
    """

    moved: dict[int, tuple[float, float, float]] = field(default_factory=dict)
    delayed: dict[int, float] = field(default_factory=dict)
    acted: tuple[int, ...] = ()


def plan_steps(index: int, rhythm: Rhythm, course: Course, start: float, terrain: Terrain, edits: Edits) -> Footsteps:
    """Of that leg, for a creature that stands until frame `start`. The course's heights are its floor."""
    leg = rhythm.build.legs[index]
    lands, lifts = _times(rhythm.phases[index], rhythm.duty_of(index), start)
    # Each footprint lies where the foot would stand, at the moment when the gait has it there.
    middle = lands + (np.minimum(lifts, len(course.yaw)) - lands) * sample(under_share(index, rhythm), lands)
    given = np.array(rhythm.middles[index])
    middle[np.searchsorted((lifts[:-1] + lands[1:]) / 2, given)], middle[0] = given, max(start, 0)
    spots = spots_at(index, rhythm, course, middle)
    spots.places[:, :1] = course.at(middle[:1]).frame.carry(leg.home[:, None])

    landings = [int(np.abs(lands - leap.times[2, index]).argmin()) for leap in rhythm.leaps]
    kept = _worth_a_step(spots.places, spots.yaw, terrain.size, landings)
    lands, lifts, spots = lands[kept], lifts[np.array([*kept[1:], 0]) - 1], take(spots, np.array(kept))
    planned, due, fixed = spots.places.copy(), lands.copy(), np.zeros(len(kept), bool)
    for step, (x, y, heading) in edits.moved.items():
        spots.places[:2, step], fixed[step] = (x, y), True
        spots.yaw[step] += (heading - spots.yaw[step] + np.pi) % (2 * np.pi) - np.pi
    planned[:, edits.acted] = spots.places[:, edits.acted]
    for step, delay in edits.delayed.items():
        _delay(lands, lifts, step, delay, start)
    if terrain.clings:
        holds = grips(terrain, spots, course.at(spots.frames).position)
    else:
        berth = _BERTH * terrain.size * (not rhythm.build.is_biped and not isinstance(terrain.surface, Plane))
        holds = find_footholds(terrain, leg.sole, spots, leg.side, fixed, berth, _EVENNESS)
    return Footsteps(lands, lifts, planned, due, spots.yaw, holds)


def under_share(index: int, rhythm: Rhythm) -> Array:
    """(F,): how far through a support phase that foot would be where it stands at rest."""
    return np.clip(FLAT + rhythm.of_foot(Channel.ALONG, index, FLAT) / rhythm.duty_of(index), *_UNDER)


def spots_at(index: int, rhythm: Rhythm, course: Course, times: Array) -> Spots:
    """Where that foot would stand, for a body that passes over it at those times."""
    leg, there = rhythm.build.legs[index], course.at(times)
    going = np.minimum(rhythm.fullness(np.abs(course.velocity[0]) / rhythm.cycles), 1)
    ahead = leg.home[0] + (rhythm.build.strides_from[0, index] - leg.home[0]) * going
    own = rhythm.mixed(index, lambda curves, fast: curves.mean(Channel.SPOT, fast)) * going
    ahead = ahead * (1 - rhythm.own * going) + own[0] * rhythm.build.stature
    home = sample(np.array([ahead, _width(index, rhythm, course, going, own[1]), 0 * going]), times)
    gone, reach = distances(flat(course.position)), max(float(np.abs(rhythm.build.homes[0]).max()), 1e-30)
    # A body that is pitched on a slope covers less of the way.
    rises = np.subtract(*(np.interp(sample(gone, times) + way, gone, course.position[2]) for way in (reach, -reach)))
    is_walked = ~np.isin(times, [leap.middles for leap in rhythm.leaps]) & (not rhythm.build.is_biped)
    home[0] /= np.hypot(1, np.minimum(np.abs(rises) / (2 * reach), 1) * is_walked)
    places = there.frame.carry(home)
    # The floor that is meant is the one that the body will have, or had, at that place.
    places[2] = np.interp(
        sample(gone, times) + home[0] * np.sign(sample(course.velocity[0], times) + 1e-30), gone, course.position[2]
    )
    for leap in rhythm.leaps:
        for time, level in zip(leap.middles[:, index], leap.levels, strict=True):
            places[2, times == time] = level
    return Spots(places, there.yaw + sample(own[2], times), np.rint(times))


def _delay(lands: Array, lifts: Array, step: int, delay: float, start: float) -> None:
    """The whole swing to that footprint moves, as far as leaves the foot some time on the ground before and after."""
    if step:
        before, after = lifts[step - 1] - max(lands[step - 1], start), lifts[step] - lands[step]
        delay = float(np.clip(delay, -_MOST_DELAY * before, _MOST_DELAY * after))
        lands[step], lifts[step - 1] = lands[step] + delay, lifts[step - 1] + delay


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


def _width(index: int, rhythm: Rhythm, course: Course, going: Array, own: Array) -> Array:
    """(F,): how far to the left of the course the foot would land. `own` (F,) is what the styles add to that."""
    build, leg, turning = rhythm.build, rhythm.build.legs[index], rate(course.yaw)
    standing = abs(leg.home[1])
    # On the move the feet come in under the body, as far as their soles leave room.
    drawn_in = rhythm.of_foot(Channel.OUT, index, FLAT) * (1 if build.is_plantigrade else _ANIMAL_TRACK)
    least = np.minimum(np.interp(rhythm.spring, (0, 1), _LEAST_TRACK) * leg.sole.width, standing)
    width = np.maximum(standing * (1 + drawn_in * going), least)
    width = width * (1 - rhythm.own * going) + leg.side * own * build.stature
    # Going sideways they keep further apart, so that the trailing one never passes the leading one.
    aside = np.abs(course.velocity[1] + turning * leg.home[0]) + 0.3 * np.abs(
        turning * course.velocity[0] / rhythm.cycles
    )
    if not leg.sole.pointed or standing < 0.3 * build.size:
        sideways = 0.3 * peak(aside / rhythm.cycles, 0.3 / rhythm.cycles.mean())
        width = width + np.maximum(sideways - 0.3 * standing, 0) + np.minimum(sideways, standing - width)
    return np.asarray(leg.side * width)


def _worth_a_step(spots: Array, yaw: Array, size: float, needed: list[int]) -> list[int]:
    """Which of the `spots` (3, K) are stepped to. A step that would leave only a shuffle is moved to go all the way."""
    gaps, turns = norm(flat(np.diff(spots))) / size, np.abs(np.diff(yaw))
    is_still = np.r_[(gaps < _NO_STEP) & (turns < _NO_TURN), True]
    for step in range(1, len(gaps)):
        if (
            is_still[step + 1]
            and gaps[step] < min(_SHUFFLE, 0.3 * gaps[step - 1])
            and turns[step] < 4 * _NO_TURN
            and step + 1 not in needed
        ):
            spots[:, step], yaw[step] = spots[:, step + 1], yaw[step + 1]
    kept = [0]
    for step in range(1, len(yaw)):
        far = np.linalg.norm((spots[:, step] - spots[:, kept[-1]])[:2]) > _NO_STEP * size
        if far or step in needed or abs(yaw[step] - yaw[kept[-1]]) > _NO_TURN:
            kept.append(step)
    return kept
