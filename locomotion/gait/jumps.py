"""Jumps: where a creature leaves the ground and lands, how fast it must go, and when each foot does what."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.polylines import distances
from ...maths.signals import peak, sample, spans, trough
from ...maths.vectors import Array, flat, norm, smoothstep
from ..route.course import Course
from ..route.hurdles import Hurdle
from .gaits import Pace

# Of a leg. The figures are the ACCAD leaper's and the dog's, rounded.
TUCK = 0.3  # how far the feet are drawn up
_PASSES_OVER = 0.62  # how far the body travels over a foot that takes off or lands
_AT_THE_EDGE, _CLEAR, _LEAST_RISE = 0.08, 0.12, 0.06
_STANDS_OFF = 0.55  # of the height of what is jumped
_ONTO = 0.15  # of the height of a ledge: how much further on it lands, as it slows there
_RISE_A_LENGTH = 0.2  # the steepest flight across a gap
_LANDS_LOW = (0.13, 0.07, 0.25)  # from a drop, on the level, and on a high ledge
_LONGEST_PUSH, _FORE_AHEAD, _SPLIT_STEP = 1.4, 0.8, 1.15  # beats
_APART = 0.1  # beats between the two feet of a pair
_IN_TURN = 0.42  # of a support phase
_HOP, _LONGEST_HOP = 0.15, 1.3  # of a leg, and seconds each way: a leader that rises so, and no longer, is jumping
_FADES_IN = 1.5  # cycles over which the legs get into step for a jump, and out of it


@dataclass(frozen=True)
class Flight:
    """The hips leave the ground at the distance `start`, and fly at `speed` for so many `frames`.

    A `split` one goes from one foot to the other.
    """

    start: float
    speed: float
    frames: float
    split: bool

    @property
    def end(self) -> float:
        return self.start + self.speed * self.frames


@dataclass(frozen=True)
class Leap:
    """Each of the build's pairs is in the air from `leaves` (P,) to `arrives` (P,), between the floor's two `levels`.

    `times` (4, L): each leg lands, lifts, lands and lifts. The body is over those two footprints on the frames
    `middles` (2, L), and takes about `support` frames to pass one. It passes over a height of `top`.
    """

    leaves: Array
    arrives: Array
    times: Array
    middles: Array
    support: float
    levels: tuple[float, float]
    top: float
    split: bool


def landing_depth(pace: Pace, rise: float) -> float:
    """How far below their standing height the hips are as the feet arrive."""
    return float(np.interp(rise / pace.build.size, (-1, 0, 0.8), _LANDS_LOW)) * pace.build.size


def _support(pace: Pace, speed: float) -> float:
    return min(
        _PASSES_OVER * min(pace.build.stature, pace.build.longest_support) / max(speed, 1e-30),
        _LONGEST_PUSH * pace.beat,
    )


def _flight_time(pace: Pace, apex: float, rise: float) -> float:
    drop = apex - rise + landing_depth(pace, rise)
    return float(np.sqrt(2 * apex / pace.gravity) + np.sqrt(2 * max(drop, 0) / pace.gravity))


def _timed(pace: Pace, hurdle: Hurdle, leaves: float, flight: Flight) -> Leap:
    """For hips that leave on that frame."""
    build, support, arrives = pace.build, _support(pace, flight.speed), leaves + flight.frames
    early = np.array([0, min(_FORE_AHEAD * pace.beat, 0.42 * flight.frames)])[: len(build.pairs)]
    own = early[np.minimum(build.rows, len(early) - 1)]
    second = (np.array([leg.side < 0 for leg in build.legs]) + build.rows * build.is_splayed) % 2 == 1
    apart = max(_SPLIT_STEP * pace.beat, 0.85 * support) if flight.split else _APART * pace.beat
    lifts, lands = leaves - own - apart * second, arrives - own + apart * ~second
    # Feet that push together still come, and go on, one after the other.
    in_turn = np.where(second, 1, -1) * _IN_TURN * (0 if flight.split else 1 if len(early) == 1 else 0.5)
    times = np.array([lifts - support * (1 + in_turn), lifts, lands, lands + support * (1 - in_turn)])
    middles = np.array([lifts - support / 2, lands + support / 2])
    return Leap(leaves - early, arrives - early, times, middles, support, hurdle.levels, hurdle.top, flight.split)


def flight_over(pace: Pace, hurdle: Hurdle, speed: float) -> Flight:
    """For a creature that comes along at `speed`. The flight's own is higher, if that would not carry it across."""
    build, size, rise = pace.build, pace.build.size, hurdle.levels[1] - hurdle.levels[0]
    top = max(hurdle.top - hurdle.levels[0], rise, 0)
    margins = _AT_THE_EDGE * size + _STANDS_OFF * np.minimum([top, top - rise], 1.1 * size)
    margins[1] += _ONTO * np.clip(rise, 0, size)
    if top > 0.5 * build.trunk[2].max():  # its nose must not get there first
        margins[0] += 0.7 * max(build.trunk[0].max() - build.homes[0].max(), 0) * build.juts
    apex = max(top + (_CLEAR - TUCK) * size, rise - landing_depth(pace, rise) + _CLEAR * size, _LEAST_RISE * size)
    soles = (
        np.array([(leg.sole.tip[0] + leg.sole.overhang, leg.sole.heel[0]) for leg in build.legs]).T
        + build.strides_from[0]
    )
    frames, speed = _flight_time(pace, apex, rise), max(speed, 0.25 * pace.unit_speed)
    for _ in range(5):
        is_low = abs(rise) < 0.4 * size and (top < 0.35 * size or speed > 0.75 * pace.unit_speed)
        split = build.is_biped and is_low and speed > 0.4 * pace.unit_speed
        middles = _timed(pace, hurdle, 0, Flight(0, speed, frames, split)).middles
        latest = hurdle.near - margins[0] - (speed * middles[0] + soles[0]).max()
        soonest = hurdle.far + margins[1] - (speed * (middles[1] - frames) + soles[1]).min()
        least = max(soonest - latest, 0)
        speed = max(speed, least / _flight_time(pace, max(apex, _RISE_A_LENGTH * least), rise))
        frames = max(_flight_time(pace, apex, rise), least / speed)
    # It leaves early for a ledge above it, lands late below one, and else is highest over the middle.
    before = float(np.interp(rise / size, (-0.4, 0, 0.4), (0, 0.5, 1)))
    return Flight(latest - before * (speed * frames - least), speed, frames, split)


def run_up(pace: Pace, flight: Flight, along: Array, push: float) -> Array:
    """The least speed at the distances `along`, for a creature that speeds up and slows by `push` a frame."""
    support = flight.speed * _support(pace, flight.speed)
    away = np.maximum(np.maximum(flight.start - along, along - flight.end) - 0.5 * support, 0)
    return np.asarray(np.sqrt(np.maximum(flight.speed**2 - 2 * push * away, 0)))


@dataclass(frozen=True)
class Hop:
    """A leader is off the ground from frame `first` to `last`, by up to `height`."""

    first: float
    last: float
    height: float


def find_hops(pace: Pace, heights: Array, floor: Array) -> list[Hop]:
    """Where a leader's `heights` (F,) rise and fall again, and leave the `floor` (F,) as they do."""

    def humps(values: Array) -> Array:
        return np.asarray(values - peak(trough(values, _LONGEST_HOP * pace.fps), _LONGEST_HOP * pace.fps))

    above, least, hops = np.minimum(humps(heights), humps(heights - floor)), _HOP * pace.build.size, []
    for start, stop in spans(above > 0.1 * least):
        height = float(above[start:stop].max())
        inside = start + np.flatnonzero(above[start:stop] > 0.08 * height)
        first, last = inside[0] - 1.0, inside[-1] + 1.0
        # One that only floats up and down is no guide.
        hops += [Hop(first, last, height)] * bool(height > least and last - first < 4 * _flight_time(pace, height, 0))
    return hops


def plan_leaps(pace: Pace, course: Course, hurdles: list[Hurdle], hops: list[Hop]) -> tuple[Array, list[Leap]]:
    """The frame (F,) of the course to be at on each frame, so that every flight has its speed; and the leaps."""
    count, gone, speeds = len(course.yaw), distances(flat(course.position)), norm(course.velocity)
    frames, wanted = np.arange(float(count)), list[tuple[float, float, Flight, Hurdle]]()
    for hurdle in hurdles:
        flight = flight_over(pace, hurdle, float(np.interp((hurdle.near + hurdle.far) / 2, gone, speeds)))
        first, last = np.interp([flight.start, flight.end], gone, frames)
        wanted.append((first, last, flight, hurdle))
    for hop in hops:
        if not any(first < hop.last + pace.beat and hop.first - pace.beat < last for first, last, *_ in wanted):
            (near, far), levels = (
                sample(gone, np.array([hop.first, hop.last])),
                sample(course.position[2], np.array([hop.first, hop.last])),
            )
            takes = _flight_time(pace, max(hop.height, levels[1] - levels[0]), levels[1] - levels[0])
            speed = (far - near) / takes
            flight = Flight(near, speed, takes, pace.build.is_biped and speed > 0.75 * pace.unit_speed)
            wanted.append((hop.first, hop.last, flight, Hurdle(near, far, (levels[0], levels[1]), levels.max())))
    wanted.sort(key=lambda own: own[0])
    warp = frames
    for first, last, flight, _ in wanted:
        now = np.interp([first, last], warp, frames)
        if abs(np.ptp(now) / flight.frames - 1) > 0.1:
            warp = sample(warp, _retimed(count, now, flight.frames, pace.period))
    leaps = list[Leap]()
    for first, last, flight, hurdle in wanted:
        middle = np.interp([first, last], warp, frames).mean()
        leaps.append(_timed(pace, hurdle, middle - flight.frames / 2, flight))
    return warp, leaps


def _retimed(count: int, ends: Array, takes: float, period: float) -> Array:
    """(F,): frames in which the stretch between the `ends` takes so long. Those before and after make up for it."""
    frames, middle, hurry = np.arange(float(count)), ends.mean(), float(np.ptp(ends)) / takes
    away, ease = np.abs(frames - middle) - takes / 2, 0.45 * period
    faster = (hurry - 1) * (1 - smoothstep(away, 0, ease))
    slower = np.sin(np.pi * np.clip((away - 0.3 * ease) / max(period, 1.25 * abs(faster.sum())), 0, 1)) ** 2
    rates = faster.copy()
    for side in (frames < middle, frames >= middle):
        rates -= slower * side * faster[side].sum() / max(slower[side].sum(), 1e-9)
    return np.asarray(np.maximum.accumulate(frames + rates.cumsum() - rates / 2))


def into_step(phases: Array, duty: Array, leap: Leap, period: float, free_from: float) -> tuple[Array, Leap]:
    """The legs' `phases` (L, F), bent to keep the leap's times; and the leap, from whichever foot suits them better.

    Nothing before the frame `free_from` changes.
    """

    def changes(own: Leap) -> Array:
        return _least_change(
            -np.array([np.interp(at, frames, row) for at, row in zip(own.times[0], phases, strict=True)])
        )

    frames = np.arange(float(phases.shape[1]))
    if len(phases) == 2:
        leap = min(
            leap,
            replace(leap, times=leap.times[:, ::-1], middles=leap.middles[:, ::-1]),
            key=lambda own: np.abs(changes(own)).sum(),
        )
    bent, marks = phases.copy(), []
    for row, times, change in zip(bent, leap.times.T, changes(leap), strict=True):
        start = min(max(times[0] - _FADES_IN * period, free_from), times[0] - 1)
        landed = round(np.interp(times[0], frames, row) + change)
        landed = max(landed, np.floor(np.interp(start, frames, row) + 1e-3) + (start == free_from))
        marks.append(landed + np.array([0, 0, 1, 1]) + np.array([0, 1, 0, 1]) * np.interp(times, frames, duty))
        row += (landed - np.interp(times[0], frames, row)) * smoothstep(frames, start, times[0])
    after = np.array(
        [
            own[-1] - np.interp(times[-1], frames, row)
            for own, times, row in zip(marks, leap.times.T, phases, strict=True)
        ]
    )
    # Half a cycle on, a gait goes on as before, from the other foot.
    back = min(((half - after + 0.5) % 1 - 0.5 for half in (0, 0.5)), key=lambda own: float((own**2).sum()))
    for leg, (times, own) in enumerate(zip(leap.times.T, marks, strict=True)):
        later = phases[leg] + after[leg] + back[leg] * smoothstep(frames, times[-1], times[-1] + _FADES_IN * period)
        bent[leg] = np.where(
            frames < times[0], bent[leg], np.where(frames > times[-1], later, np.interp(frames, times, own))
        )
    return np.maximum.accumulate(bent, 1), leap


def _least_change(needs: Array) -> Array:
    """(L,): those changes, give or take whole cycles, that are small and above all alike."""
    common = np.linspace(-0.5, 0.5, 21)[:, None]
    own = (needs - common + 0.5) % 1 - 0.5
    return np.asarray((common + own)[((common + own) ** 2 + 3 * own**2).sum(1).argmin()])
