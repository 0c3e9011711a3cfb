"""A walk along a route with marks on it, timed to suit the ground."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.rotations import wrap
from ...maths.signals import sample
from ...maths.vectors import Array, smoothstep
from ..gait.gaits import Pace
from ..gait.jumps import flight_over, run_up
from ..ground.carriage import Sampled
from ..ground.surface import seen_from
from ..ground.terrain import Terrain
from .clinging import Unrolled
from .scouting import Scouted, Wish, on_the_level, scout, with_jumps
from .timetable import BRAKING, Route, Stop, Timetable, make_timetable, stop_frames

_TURNS_TO_LEAVE = 1.3  # times the fastest turn on the way
_LABOURS = 0.12  # of its cadence, which a creature loses on stairs
_ROUNDS_A_CORNER = 0.7  # of its speed and stride, for each radian in a leg's length of a surface that it clings to


@dataclass(frozen=True)
class Stretch:
    """From that share of the route on, the creature keeps this `pace`, at this `speed` a frame."""

    at: float
    pace: Pace
    speed: float


@dataclass(frozen=True)
class Errand:
    """The first of the `stretches` starts at 0. With `frames`, its walking takes just those, besides its `stops`.

    It stands for `margin` frames before and after. The route of a creature that clings was `unrolled`.
    `turn` is the angle from its way at which it starts, and the frames that it takes to face that.
    """

    route: Route
    stretches: list[Stretch]
    stops: list[Stop]
    frames: int
    margin: int
    unrolled: Unrolled | None = None
    turn: tuple[float, int] = (0.0, 1)

    @property
    def pace(self) -> Pace:
        return self.stretches[0].pace

    def facing(self, yaw: float) -> Errand:
        """For a creature that starts with that heading. It sets off once it is most of the way round."""
        angle = float(wrap(yaw - self.route.at_shares(np.zeros(1)).yaw)[0])
        takes = 1.5 * abs(angle) / (_TURNS_TO_LEAVE * self.route.fastest_turn(self.pace.gravity))
        takes = min(max(takes, self.pace.period), self.frames / 2 or np.inf)
        waits = int(takes * 0.5 * smoothstep(np.array(abs(angle)), 0.5, 2.5))
        return replace(self, turn=(angle, round(takes)), stops=[Stop(0.0, waits)] * bool(waits) + self.stops)

    def which(self, shares: Array) -> Array:
        return np.searchsorted([stretch.at for stretch in self.stretches], shares, "right") - 1

    def cruise(self, slowing: Array | float = 1.0) -> Array:
        """(N,): its speed at each point of the route, before the ground's `slowing` (N,) of that."""
        speeds = np.array([stretch.speed for stretch in self.stretches])[self.which(self.route.shares)]
        return speeds * self.walking_frames(speeds * slowing) / self.frames if self.frames else speeds

    def walking_frames(self, speeds: Array) -> float:
        return float((np.diff(self.route.along) / speeds[1:]).sum())

    def timetable(self, slowing: Array | float = 1.0, least: Array | float = 0.0) -> tuple[Timetable, Wish]:
        pace, cruise = self.pace, self.cruise(slowing)
        periods = np.array([stretch.pace.period for stretch in self.stretches])[self.which(self.route.shares)]
        ramps = 1.25 * periods * np.clip(np.sqrt(cruise / pace.unit_speed / 0.45), 1, 2)
        table = make_timetable(
            self.route, np.maximum(cruise * slowing, least), ramps, pace.gravity, self.frames, self.stops
        )
        turning = self.turn[0] * smoothstep(np.arange(len(table.turns)), self.turn[1], 0)
        table = replace(table, turns=table.turns + turning)
        arrives = len(table.shares) - stop_frames(self.route, [own for own in self.stops if own.at == 1], pace.gravity)
        table, during = table.padded(self.margin, self.margin), slice(self.margin, self.margin + arrives)
        paces, speeds = [stretch.pace for stretch in self.stretches], np.interp(table.shares, self.route.shares, cruise)
        return table, Wish(table.course(self.route), paces, self.which(table.shares), speeds, during)


def run_errand(errand: Errand, terrain: Terrain) -> tuple[Array, Scouted] | None:
    """The share (F,) of its route that it has gone on each frame, and its way. None if there is no ground under it."""
    if errand.unrolled:
        return _clinging(errand, errand.unrolled, terrain)
    table, wish = errand.timetable()
    scouted = scout(wish, terrain)
    if scouted and scouted.lie and (scouted.lie.hurdles or (scouted.changes.longest < wish.strides()).any()):
        table, wish = errand.timetable(*_speeds_for(errand, table, wish, scouted))
        scouted = scout(wish, terrain)
    if scouted is None:
        return None
    scouted = with_jumps(wish, scouted)
    return sample(table.shares, scouted.frames), scouted


def _speeds_for(errand: Errand, table: Timetable, wish: Wish, scouted: Scouted) -> tuple[Array, Array]:
    """At each point of the route: the share of its speed that the ground allows, and the least that a jump needs."""
    assert scouted.lie
    pace, section = errand.pace, scouted.lie.section
    cruise, natural = (sample(own, section.frames) for own in (wish.cruise, wish.strides()))
    share, least = np.minimum(scouted.lie.longest_strides(pace.build, natural) / natural, 1), 0 * cruise
    share *= 1 - _LABOURS * smoothstep(share, 1, 0.5)
    for hurdle in scouted.lie.hurdles:
        flight = flight_over(pace, hurdle, float(np.interp(hurdle.near, section.along, cruise * share)))
        least = np.maximum(least, run_up(pace, flight, section.along, 0.9 * BRAKING * pace.gravity))
    places = sample(table.shares, section.frames)
    return np.interp(errand.route.shares, places, share), np.interp(errand.route.shares, places, least)


def _clinging(errand: Errand, unrolled: Unrolled, terrain: Terrain) -> tuple[Array, Scouted]:
    slowing = 1 / (1 + _ROUNDS_A_CORNER * sample(unrolled.bends, errand.route.shares * (len(unrolled.bends) - 1)))
    table, wish = errand.timetable(slowing)
    view = Sampled(np.arange(len(table.shares)) + terrain.first, unrolled.space_at(table.shares))
    terrain = replace(terrain, surface=seen_from(view, terrain.surface), clings=True)
    share = np.interp(table.shares, errand.route.shares, slowing)
    return table.shares, on_the_level(wish, terrain, view, np.where(share < 0.98, wish.strides() * share, np.inf))
