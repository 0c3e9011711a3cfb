"""A walk's clock: on each frame, where each leg is in its cycle, and which gaits' curves it follows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths.signals import peak, rate, sample, smooth, spans
from ...maths.vectors import Array, norm, smoothstep
from ..build import Build
from ..route.course import Course
from .curves import Channel, GaitCurves, LegCurves
from .gaits import Gait, Pace, backing, by_speed, gaits_for, sidestepping
from .jumps import Leap

# In cycles, as in the ACCAD takes: the body sets off before the first foot lifts, and stops after the last one lands.
FIRST_LIFT, _LAST_LANDING = 0.26, 0.12
_SHORTEST_BOUT, _LAST_STEPS = 1.8, 3.0  # cycles: the last steps are shortened so as to end on a whole one
_KEEPS_PACE = 0.85  # of the speed a little before or after
_LEFT_BEHIND = 0.35  # of a support phase's longest travel
# How much shorter than a step ahead is one backwards, and one sideways on upright legs.
_BACKWARDS, _SIDEWAYS = 1.3, 2.7
_MOST_HURRY = 1.7  # times its own cadence, for a creature that is led too fast for its ground
_FULLEST = 1.15  # of the captured motion, for a stride that is longer


@dataclass(frozen=True)
class Rhythm:
    """On each frame: `phases` (L, F) in cycles, whole on landing; duty, spring, cycles a frame and tempo (F,).

    `mix` has the curves that are followed, each with its share (F,). `names` are the gaits that were chosen by speed.
    `middles` has for each leg the frames, if any were chosen, on which the body is to pass over its footprints.
    `limp` (L, F) is how much longer than the duty each leg stays down. `styles` are learned gaits, with shares.
    """

    pace: Pace
    phases: Array
    duty: Array
    spring: Array
    cycles: Array
    tempo: Array
    mix: list[tuple[GaitCurves, Array]]
    names: tuple[str, ...]
    middles: list[list[float]]
    limp: Array
    styles: list[tuple[Gait, Array]]
    leaps: tuple[Leap, ...] = ()

    @property
    def build(self) -> Build:
        return self.pace.build

    @property
    def period(self) -> float:
        """Frames to a usual cycle."""
        return float(np.median(1 / self.cycles))

    def on(self, frames: Array) -> Rhythm:
        """At those frames, which need not be whole."""
        rows = (sample(row, frames) for row in (self.phases, self.duty, self.spring, self.cycles, self.tempo))
        phases, duty, spring, cycles, tempo = rows
        mix = [(curves, sample(share, frames)) for curves, share in self.mix]
        return Rhythm(
            self.pace, phases, duty, spring, cycles, tempo, mix, self.names, self.middles, sample(self.limp, frames), []
        )

    @cached_property
    def own(self) -> Array:
        """(F,): the share of the curves that are the creature's own."""
        return np.asarray(sum((share for curves, share in self.mix if curves.is_own), 0 * self.duty))

    def duty_of(self, leg: int) -> Array:
        return np.asarray(self.duty + self.limp[leg])

    def fullness(self, stride: Array) -> Array:
        """Those strides (F,), as a share of the ones that the curves were seen with."""
        seen = sum(share * curves.stride_at(self.tempo.clip(*curves.tempos)) for curves, share in self.mix)
        beyond = np.maximum(seen * self.build.stature - self.build.longest_support / self.duty, 0) * (1 - self.own)
        return np.asarray(np.minimum(stride / (seen * self.build.stature - beyond), _FULLEST))

    def going(self, course: Course) -> Array:
        """(F,): the fullness of the body's own strides, from 0 when it stands to about 1 on the move."""
        return smooth(self.fullness(norm(course.velocity) / self.cycles), 0.3 * self.period)

    def mixed(self, leg: int, read: Callable[[LegCurves, Array], Array]) -> Array:
        """The mix of what `read` finds in each gait's curves for that leg, given how fast it goes for the gait."""
        row, side = self.build.rows[leg], self.build.legs[leg].side
        return np.asarray(sum(share * read(gait.leg(row, side), gait.fast(self.tempo)) for gait, share in self.mix))

    def of_foot(self, channel: Channel, leg: int, stage: Array | float) -> Array:
        """(F,). `stage` runs from 0 to 1 while the foot is down, and on to 2 as it swings."""

        def read(curves: LegCurves, fast: Array) -> Array:
            duty = curves.duty_at(fast)
            return curves.at(channel, np.minimum(stage, 1) * duty + np.maximum(stage - 1, 0) * (1 - duty), fast)

        return np.asarray(self.mixed(leg, read)[0])

    def of_body(self, channel: Channel, legs: Array) -> tuple[Array, Array]:
        """The mean (width, F) that those legs ask for, and the swing about it. Each has its say by its own phase."""
        means, values = [], []
        for leg in legs.tolist():

            def read(curves: LegCurves, fast: Array, phase: Array = self.phases[leg]) -> Array:
                at = phase + (curves.duty_at(fast) - self.duty) / 2  # so that the middles of their supports agree
                return np.array([curves.mean(channel, fast), curves.at(channel, at, fast)])

            mean, value = self.mixed(leg, read) * (channel.mirror if self.build.legs[leg].side < 0 else 1)
            means.append(mean)
            values.append(value)
        return np.mean(means, 0), np.mean(values, 0) - np.mean(means, 0)


@dataclass(frozen=True)
class Changes:
    """What differs along a walk: on each frame, `which` (F,) of the `paces` it keeps, and its `longest` stride (F,)."""

    paces: list[Pace]
    which: Array
    longest: Array


def efforts(build: Build, course: Course) -> Array:
    """(3, F): the travel a frame that sets the legs' pace, from going ahead, to the left and round."""
    (ahead, aside, _), turning = course.velocity, np.abs(rate(course.yaw))
    wide = np.abs(aside) + turning * np.abs(build.homes[0]).max() * (not build.is_splayed)
    return np.array(
        [
            np.where(ahead < 0, _BACKWARDS, 1) * ahead,
            np.copysign(wide, aside) * (1.0 if build.is_splayed else _SIDEWAYS),
            turning * max(float(norm(build.homes).max()), 0.75 * min(build.longest_support, build.size)),
        ]
    )


def keep_time(
    pace: Pace, course: Course, start: int, period: float = 0.0, longest: float = 0.0, changes: Changes | None = None
) -> Rhythm:
    """The creature stands until frame `start`. A cycle forces the frames to a `period`, and lands on `start`.

    No cycle takes more frames than the course has, or than `longest` if that is given.
    """
    build, speed, effort, reach = pace.build, norm(course.velocity), efforts(pace.build, course), pace.period
    top = peak(speed, 0.8 * reach)
    changes = changes or Changes([pace], np.zeros(len(speed), int), np.full(len(speed), np.inf))
    gaits, picks, names = _choose_gaits(pace, changes, speed, top)
    shares, even = smooth(picks, 0.6 * reach), smooth(speed, 0.5 * reach)
    phases, duties = (np.array(part) for part in zip(*(pace.timing(gait, even) for gait in gaits), strict=True))
    leading = np.take_along_axis(phases, picks.argmax(0)[None, None], 0)[0]
    offsets = leading + (((phases - leading + 0.5) % 1 - 0.5) * picks[:, None]).sum(0)
    offsets = smooth(np.unwrap(offsets, period=1), 0.9 * reach)
    duty, spring = (duties * shares).sum(0), np.array([gait.spring for gait in gaits]) @ shares
    going = smoothstep(speed / np.maximum(top, 1e-30), 0.15, 0.7)
    duty = duty + np.maximum(0.62 - duty, 0) * (1 - going)
    if period:
        cycles = np.full(len(speed), 1 / period)
        clock = (np.arange(len(speed)) - start) / period + offsets[0, start]
    else:
        # The first steps and the last are short, not slow.
        brisk = np.maximum(
            norm(effort), _KEEPS_PACE * np.minimum(peak(norm(effort), 1.5 * reach), 1.5 * pace.natural_speed)
        )
        rates = np.array([[own.cycles(brisk, duty, gait) for gait in gaits] for own in changes.paces])
        rates = (rates * shares).sum(1)[changes.which, np.arange(len(speed))]
        rates = np.maximum(
            rates, np.minimum(np.minimum(speed / changes.longest, _MOST_HURRY * np.maximum(rates, 1 / reach)), 0.25)
        )
        # A body that hardly moves would have an endless cycle, and all smoothing is as wide as a cycle.
        cycles = np.maximum(smooth(rates, 0.3 * reach), 1 / (longest or len(speed)))
        clock = _in_step(pace, cycles, norm(effort), duty + offsets[0], start)
    mix = [(gait.curves, share) for gait, share in zip(gaits, shares, strict=True)]
    if not build.is_splayed:
        mix = _by_direction(build, list(zip(gaits, shares, strict=True)), smooth(course.velocity[:2], 0.5 * reach))
    mix = [(curves, share) for curves, share in mix if share.max() > 1e-6]
    phases = np.maximum.accumulate(clock - offsets, 1)
    styles = [(gait, share) for gait, share in zip(gaits, shares, strict=True) if gait.demeanour]
    limps = [np.subtract(gait.demeanour.duties, gait.duty)[:, None] * own for gait, own in styles if gait.demeanour]
    limp, middles = sum(limps, 0 * phases) * going, list[list[float]]([] for _ in build.legs)
    return Rhythm(pace, phases, duty, spring * going, cycles, pace.tempo(even), mix, names, middles, limp, styles)


def _choose_gaits(pace: Pace, changes: Changes, speed: Array, top: Array) -> tuple[list[Gait], Array, tuple[str, ...]]:
    """The gaits that are used, the share of each on each frame (G, F), and their names in the order of their use."""
    if pace.gait and not pace.gait.demeanour and len(changes.paces) == 1:
        return [pace.gait], np.ones((1, len(speed))), ()
    table, known, has_many = by_speed(pace.build), gaits_for(pace.build), len(pace.build.legs) > 4
    # A slow gait is for going slowly, not for the moments before and after going fast.
    paced = np.where(top < 0.03 * (speed.max() or 1), speed.max(), top)
    paced = np.maximum(paced, peak(speed, 3 * pace.period) * has_many)
    chosen = np.searchsorted([froude for _, froude in table], (paced / pace.unit_speed) ** 2, "right") - 1
    chosen[top < 0.03 * speed.max()] *= has_many
    gaits, picks = dict[object, Gait](), defaultdict[object, Array](lambda: np.zeros(len(speed)))
    for index, own in enumerate(changes.paces):
        shares = [(known[name], 1.0 * (chosen == order)) for order, (name, _) in enumerate(table)]
        # A creature that stands does so in its slowest style.
        for gait, share in own.style_shares(top) if own.gait else shares:
            if (share := share * (changes.which == index)).any():
                key = id(gait) if gait.demeanour else gait.name
                gaits[key], picks[key] = gait, picks[key] + share
    used, rows = list(gaits.values()), np.array(list(picks.values()))
    leading = rows.argmax(0)[speed >= 0.05 * speed.max()].tolist()
    return used, rows, tuple(dict.fromkeys(used[index].name for index in dict.fromkeys(leading)))


def _in_step(pace: Pace, cycles: Array, effort: Array, lifts_at: Array, start: int) -> Array:
    """(F,): the clock, set so that each bout of walking starts with a whole step and ends with one.

    The first leg lifts when the clock reads `lifts_at` (F,), give or take half a cycle.
    """
    clock, gone = np.concatenate([[0], cycles[:-1].cumsum()]), effort.cumsum()
    readings, shifts = [], [0.0]  # at those readings of that clock, it is set forward by so much

    def set_to(reading: float, wanted: float, least: float) -> None:
        readings.append(reading)
        shifts.append(shifts[-1] + (wanted - reading - shifts[-1] - least) % 0.5 + least)

    for first, stop in spans(effort > 0.004 * effort.max()):
        first = max(first - 1, start)
        if readings and clock[first] - readings[-1] < 0.5:
            continue
        # The other foot lifts half a cycle after the first, and must not be left behind by a quick start.
        stretched = min(int(np.searchsorted(gone, gone[first] + _LEFT_BEHIND * pace.build.longest_support)), stop - 1)
        lead = np.clip(clock[stretched] - clock[first] - 0.5, -0.08, FIRST_LIFT) if stretched < stop - 1 else FIRST_LIFT
        set_to(clock[first], lifts_at[first] - lead, -0.25)
        is_free = not (pace.cadence or pace.stride) and stop < len(clock) and not pace.build.is_splayed
        if is_free and clock[stop] - clock[first] > _SHORTEST_BOUT:
            readings.append(max(clock[stop] - _LAST_STEPS, clock[first] + 1e-6))
            shifts.append(shifts[-1])
            set_to(clock[stop], _LAST_LANDING, -0.15)
    return np.asarray(clock + np.interp(clock, readings, shifts[1:])) if readings else clock


def _by_direction(build: Build, gaits: list[tuple[Gait, Array]], velocity: Array) -> list[tuple[GaitCurves, Array]]:
    """The curves of the `gaits` give way to those of the other ways, as `velocity` (2, F) turns from them."""
    parts = np.maximum(np.array([-velocity[0], velocity[1], -velocity[1]]), 0) ** 2
    # A creature that hardly moves has no direction.
    squares = (velocity**2).sum(0)
    shares = smoothstep(parts / (squares + 1e-3 * squares.max() + 1e-30), 0.1, 0.9)
    mix = [(gait.curves, share * (1 - shares.sum(0))) for gait, share in gaits]
    mix += [(backing(build, gait), share * shares[0]) for gait, share in gaits if shares[0].any()]
    return [*mix, *zip(sidestepping(build), shares[1:], strict=True)]
