"""Reads a section of the ground: what is stepped, what is jumped, what bars the way, and what stride it allows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...maths.signals import bridged, smooth, spans
from ...maths.vectors import Array
from ..build import Build
from ..ground.terrain import DEEPEST, LOST
from .sounding import SPACING, WIDEST, Section

_SHEER = 1.5 * SPACING  # of a leg, from one sounding to the next
_SHOULDER = 0.25
_RISE_A_STEP = 0.21  # of a leg: a house's stair, to a person
_RUNNING = 0.5  # a Froude number


class _Powers(NamedTuple):
    """In leg lengths, set by eye. What a creature steps onto, steps over at a walk and at a run, and steps across;
    and what it jumps onto or over, down from, and across.
    """

    step: float
    step_over: tuple[float, float]
    span: float
    up: float
    down: float
    leap: float


_ON_TWO = _Powers(step=0.55, step_over=(0.45, 0.3), span=0.55, up=1.15, down=2.5, leap=2.9)
_ON_FOUR = _Powers(step=0.5, step_over=(0.4, 0.25), span=0.5, up=1.6, down=3.0, leap=4.0)
_SPLAYED = _Powers(step=0.55, step_over=(0.42, 0.42), span=0.45, up=1.0, down=2.5, leap=2.0)
_LEAP_BY_SPEED = 2.6  # leg lengths, at a Froude number of 1
_WIDEST_OBSTACLE, _LONGEST_STEP = 1.3, 0.9


@dataclass(frozen=True)
class Hurdle:
    """A jump from the distance `near` to `far`, where the floor has those two `levels`, over a height of `top`."""

    near: float
    far: float
    levels: tuple[float, float]
    top: float


@dataclass(frozen=True)
class Lie:
    """Of the land along a section: its `floor` (N,), across gaps and obstacles; and the distances of what bars the way.

    `grade` (N,) is how much it goes up and down in a length, and `treads` (N,) their depth on stairs, else 0.
    """

    section: Section
    floor: Array
    hurdles: list[Hurdle]
    barriers: list[float]
    grade: Array
    treads: Array

    def longest_strides(self, build: Build, natural: Array) -> Array:
        """(N,): in place of `natural` (N,) ones. No step rises by much, and on stairs each takes whole treads."""
        steps = 1 / np.hypot(2 / natural, self.grade / (_RISE_A_STEP * build.size))
        treads = np.where(self.treads > 0, self.treads / (1 if build.is_biped else 2), np.nan)
        whole = np.maximum(np.rint(steps / treads), 1) * treads
        steps = np.where((np.abs(np.log(whole / steps)) < 0.45) & (2 * whole < 1.1 * natural), whole, steps)
        return np.where((self.grade > 0.02) | (self.treads > 0), smooth(2 * steps, 0.25 / SPACING), np.inf)


class _Cliff(NamedTuple):
    """Between the soundings `near` and `far`, the ground goes sheer up by `rise` leg lengths."""

    near: int
    far: int
    rise: float


def read_lie(section: Section, build: Build, froudes: Array, may_jump: Array) -> Lie | None:
    """For a creature that would pass at those Froude numbers (N,). None if there is no ground at all."""
    if not np.isfinite(section.heights).any():
        return None
    heights, along = np.clip(section.heights / build.size, -1e9, 1e9), section.along / build.size
    is_floor, is_jumped = np.abs(heights) < 1e8, np.zeros(len(along), bool)
    cliffs, hurdles, barriers = _cliffs(heights), list[Hurdle](), list[float]()
    powers = _ON_TWO if build.is_biped else _SPLAYED if build.is_splayed else _ON_FOUR
    room = 0.7 + float(np.ptp(build.homes[0])) / build.size
    big = [cliff for cliff in cliffs if abs(cliff.rise) > powers.step_over[int(froudes[cliff.near] > _RUNNING)]]
    at, free_from = 0, 0.0
    while at < len(big):
        near = big[at].near
        can_jump = may_jump[near] and along[near] - free_from >= 0.7 * room and is_floor[near]
        own = powers._replace(leap=max(powers.leap, _LEAP_BY_SPEED * min(froudes[near], 2.5)))
        taken, jumps = _passage(big[at : at + 40], heights, along, own, room if can_jump else np.inf)
        far = big[at + max(taken, 1) - 1].far
        if jumps:
            ends = (section.heights[near], section.heights[far])
            hurdles.append(Hurdle(section.along[near], section.along[far], ends, section.heights[near : far + 1].max()))
            is_jumped[near:far] = True
        elif not taken and min(heights[near], heights[far]) > -1e8 and heights[near] < 1e8:
            barriers.append(section.along[near])
        if taken > 1:
            is_floor[near + 1 : far] = False
        elif not taken and is_floor[near]:  # the way stays level if the floor comes back, and else for a while
            is_level = np.abs(heights[far : far + int(2 * WIDEST / SPACING)] - heights[near]) < DEEPEST
            is_floor[near + 1 : far + (int(is_level.argmax()) if is_level.any() else int(LOST / SPACING))] = False
            if heights[far] < -1e8 and is_level.argmax() * SPACING > _LONGEST_STEP:
                barriers.append(section.along[near])
        at, free_from = at + max(taken, 1), along[far]
    floor = bridged(np.where(is_floor, section.heights, 0), is_floor) if is_floor.any() else section.heights
    rises = np.diff(floor, append=floor[-1]) / build.size * (is_floor & ~is_jumped)
    grade = smooth(np.abs(smooth(rises, 0.3 / SPACING)), (0.5 + 0.5 * (room - 0.7)) / SPACING) / SPACING
    risers = [
        cliff
        for cliff in cliffs
        if abs(cliff.rise) < DEEPEST and is_floor[cliff.near + 1] and not is_jumped[cliff.near]
    ]
    treads = _treads(risers, section.along, build.size)
    return Lie(section, floor, hurdles, barriers, grade, treads)


def _cliffs(heights: Array) -> list[_Cliff]:
    rises = np.diff(heights)
    found = [span for sign in (-1, 1) for span in spans(sign * rises > _SHEER)]
    cliffs = []
    for start, stop in sorted(found):
        # A log goes on rising a little beyond where it is sheer.
        high, way = (stop, 1) if heights[stop] > heights[start] else (start, -1)
        shoulder = heights[high::way][: int(_SHOULDER / SPACING)]
        shoulder = shoulder[np.r_[True, (np.abs(np.diff(shoulder)) <= _SHEER).cumprod() > 0]]
        cliffs.append(_Cliff(start, stop, way * float(shoulder.max() - min(heights[start], heights[stop]))))
    return cliffs


def _passage(cliffs: list[_Cliff], heights: Array, along: Array, powers: _Powers, room: float) -> tuple[int, bool]:
    """How many of the `cliffs` are passed at one go, if any; and whether by a jump, which needs `room` to land."""
    first = cliffs[0]
    for count, (last, following) in enumerate(zip(cliffs, [*cliffs[1:], None], strict=True), 1):
        width, rise = along[last.far] - along[first.near], heights[last.far] - heights[first.near]
        top = heights[first.near : last.far + 1].max() - heights[first.near]
        lands = (along[following.near] if following else along[-1]) - along[last.far] >= room
        if width > (powers.leap if first.rise < 0 else _WIDEST_OBSTACLE) + SPACING:
            break
        is_other_side = count > 1 and last.rise * first.rise < 0 and top - rise < powers.up + powers.down
        is_other_side &= first.rise > 0 or rise > first.rise + powers.step_over[1]
        if is_other_side and first.rise < 0 and width <= powers.span and max(top, -rise) <= powers.step:
            return count, False
        if is_other_side and lands and top <= powers.up and -powers.down <= rise:
            return count, True
    following = cliffs[1] if len(cliffs) > 1 else None
    lands = (along[following.near] if following else along[-1]) - along[first.far] >= room
    if abs(first.rise) > powers.step and lands and -powers.down <= first.rise <= powers.up:
        return 1, True
    return int(abs(first.rise) <= DEEPEST), False


def _treads(risers: list[_Cliff], along: Array, size: float) -> Array:
    """(N,): the depth of the treads of each flight, from a step before it."""
    treads = np.zeros(len(along))
    if len(risers) < 2:
        return treads
    places, signs = np.array([(along[own.near], np.sign(own.rise)) for own in risers]).T
    depths = np.diff(places)
    for start, stop in spans((depths < 1.1 * size) & (signs[1:] == signs[:-1])):
        usual = smooth(depths[start:stop], 4, "reflect")
        within = (along > places[start] - 0.7 * usual[0]) & (along < places[stop] + 0.7 * usual[-1])
        treads[within] = np.interp(along[within], places[start:stop] + depths[start:stop] / 2, usual)
    return treads
