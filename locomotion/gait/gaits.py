"""Gaits: when each foot is down, and how fast the legs go round at a given speed.

Speed is compared as a Froude number, v² / (g · leg length), so that creatures of any size move alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.signals import peak, smooth
from ...maths.vectors import Array, smoothstep
from ..build import Build

GRAVITY = 9.81
_FEWEST_FRAMES = 8  # to a cycle; with fewer, steps cannot be told apart


@dataclass(frozen=True)
class Gait:
    """`phases`: when in the cycle each leg lands. `duty`: the share it stays down. `froude`: its natural speed.

    `spring` is 0 where the body vaults over stiff legs, and 1 where it bounces on bent ones.
    """

    phases: Sequence[float]
    duty: float
    froude: float
    spring: float = 0.0


def gaits_for(build: Build) -> dict[str, Gait]:
    """The gaits that suit this many legs, slowest first."""
    rows, right = build.rows, np.array([leg.side < 0 for leg in build.legs]) * 0.5

    def wave(duty: float, froude: float, spring: float = 0.0) -> Gait:
        """Each leg lags the one behind it by the length of a swing, and the sides by half a cycle."""
        return Gait((rows * (1 - duty) + right) % 1, duty, froude, spring)

    if build.is_biped:
        return {"WALK": wave(0.61, 0.19 if build.is_plantigrade else 0.12), "RUN": wave(0.34, 1.3, 1.0)}
    waves = {"WAVE": wave(5 / 6, 0.004), "RIPPLE": wave(2 / 3, 0.018), "TRIPOD": wave(0.5, 0.05)}
    if len(build.legs) != 4:
        return waves | {"WALK": waves["RIPPLE"], "RUN": wave(0.42, 0.3, 0.5)}
    gallop = Gait(rows * 0.5 + right / 5, 0.28, 2.8, 1.0)
    return waves | {
        "WALK": Gait(rows * 0.25 + right, 0.68, 0.03 if build.is_splayed else 0.11),
        "TROT": Gait((rows * 0.5 + right) % 1, 0.45, 0.7, 0.6),
        "PACE": Gait(right, 0.47, 0.6, 0.5),
        "GALLOP": gallop,
        "RUN": gallop,
    }


def by_speed(build: Build) -> list[tuple[str, float]]:
    """The gaits that AUTO uses, each with the Froude number at which it takes over."""
    if build.is_biped:
        return [("WALK", 0), ("RUN", 0.55)]
    if len(build.legs) == 4:
        return [("WALK", 0), ("TROT", 0.35), ("GALLOP", 2.0)]
    return [("WAVE", 0), ("RIPPLE", 0.008), ("TRIPOD", 0.03)]


@dataclass(frozen=True)
class Pace:
    """How a creature's legs keep time. `life_size` is its leg's real length in metres.

    `gait` None chooses by speed. `stride` (a length) and `cadence` (cycles a second) are 0 to follow the speed.
    """

    build: Build
    life_size: float
    fps: float
    gait: Gait | None = None
    stride: float = 0.0
    cadence: float = 0.0

    @property
    def unit_speed(self) -> float:
        """World units a frame at a Froude number of 1."""
        return float(np.sqrt(GRAVITY / self.life_size)) * self.build.size / self.fps

    @property
    def usual(self) -> Gait:
        return self.gait or gaits_for(self.build)["WALK" if len(self.build.legs) in (2, 4) else "TRIPOD"]

    @property
    def natural_speed(self) -> float:
        """World units a frame."""
        speed = np.sqrt(self.usual.froude) * self.unit_speed
        stride = self.stride or float(self._stride(np.array(speed), np.array(self.usual.duty)))
        if self.stride or self.cadence:
            return stride * (
                self.cadence / self.fps or speed / float(self._stride(np.array(speed), np.array(self.usual.duty)))
            )
        return float(min(speed, stride / _FEWEST_FRAMES))

    @property
    def period(self) -> float:
        """Frames to a cycle at the natural speed."""
        return float(1 / self.cycles(np.array([self.natural_speed]), np.array([self.usual.duty]))[0])

    def _stride(self, speed: Array, duty: Array) -> Array:
        """Alexander's rule, raised by the share that it falls short of a measured human walk."""
        wanted = 2.5 * (speed / self.unit_speed) ** 0.6 * self.build.size
        flies = duty < 0.499  # a tripod's is a half, give or take rounding
        return np.minimum(wanted, self.build.longest_support * np.where(flies, 0.88, 1) / duty)

    def cycles(self, speed: Array, duty: Array) -> Array:
        """Cycles a frame. At a crawl the legs keep some of their pace, and take short steps."""
        speed = np.maximum(speed, 0.5 * min(self.natural_speed, float(speed.max()) or np.inf))
        if self.cadence:
            return np.asarray(np.maximum(self.cadence / self.fps, speed * duty / (1.25 * self.build.longest_support)))
        return np.minimum(speed / (self.stride or self._stride(speed, duty)), 2 / _FEWEST_FRAMES)


@dataclass(frozen=True)
class Rhythm:
    """On each frame: `phases` (L, F) in cycles, whole on landing; duty, spring and cycles a frame (F,)."""

    phases: Array
    duty: Array
    spring: Array
    cycles: Array
    names: tuple[str, ...]

    @property
    def period(self) -> float:
        """Frames to a usual cycle."""
        return float(np.median(1 / self.cycles))


def keep_time(
    pace: Pace, speed: Array, effort: Array, start: int, period: float = 0.0, longest: float = np.inf
) -> Rhythm:
    """The rhythm for a body with this `speed` (F,), whose busiest foot must cover `effort` (F,) a frame.

    The first foot lifts just after frame `start`. `period` forces the frames to a cycle; `longest` caps them.
    """
    reach = pace.period
    top = peak(speed, 0.8 * reach)
    if pace.gait:
        gaits, chosen, names = [pace.gait], np.zeros(len(speed), int), ()
    else:
        table, known = by_speed(pace.build), gaits_for(pace.build)
        gaits = [known[name] for name, _ in table]
        # A slow gait is for going slowly, not for the moments before and after going fast.
        paced = np.where(top < 0.03 * (speed.max() or 1), speed.max(), top)
        paced = np.maximum(paced, peak(speed, 3 * reach) * (len(pace.build.legs) > 4))
        chosen = np.searchsorted([froude for _, froude in table], (paced / pace.unit_speed) ** 2, "right") - 1
        chosen[top < 0.03 * speed.max()] *= len(pace.build.legs) > 4
        names = tuple(table[index][0] for index in dict.fromkeys(chosen[speed >= 0.05 * speed.max()].tolist()))
    offsets = smooth(np.unwrap(np.array([gait.phases for gait in gaits])[chosen].T, period=1), 0.9 * reach)
    duty, spring = smooth(np.array([(gait.duty, gait.spring) for gait in gaits])[chosen].T, 0.6 * reach)
    going = smoothstep(speed / np.maximum(top, 1e-30), 0.15, 0.7)
    duty = duty + np.maximum(0.62 - duty, 0) * (1 - going)
    cycles = np.full(len(speed), 1 / period) if period else smooth(pace.cycles(effort, duty), 0.3 * reach)
    cycles = np.maximum(cycles, 1 / longest)
    clock = np.concatenate([[0], cycles[:-1].cumsum()])
    phases = clock - clock[start] + duty[start] - 0.06 - (offsets - offsets[0, start])
    return Rhythm(np.maximum.accumulate(phases, 1), duty, spring * going, cycles, names)
