"""Gaits: when each foot is down, and how fast the legs go round at a given speed.

Gaits are chosen by the Froude number, v² / (g · leg length), so that creatures of any size move alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...maths.vectors import Array, clip, smoothstep
from ..build import Build
from .curves import GRAVITY, GaitCurves, between
from .demeanour import Demeanour
from .tables import captured, on_toes, stepping

_FEWEST_FRAMES = 8  # to a cycle; with fewer, steps cannot be told apart
_BLENDS, _HANDS_OVER = (0.15, 0.85), (0.45, 0.55)  # of the way from one style's speed to the next's
_ALIKE = 0.15  # of a cycle
_LONGER = 1.15  # than its own stride, which a clip's legs can always go


@dataclass(frozen=True)
class Gait:
    """At its natural speed, `froude`: when in the cycle each leg lands (`phases`), and the share that it stays down.

    `spring` is 0 where the body vaults over stiff legs, and 1 where it bounces on bent ones. A gait that `is_captured`
    takes the timing of its `curves` at the speeds that those were seen at. One that was learned from a clip has its
    `demeanour`.
    """

    curves: GaitCurves
    phases: Sequence[float]
    duty: float
    froude: float
    spring: float = 0.0
    is_captured: bool = False
    name: str = "CUSTOM"
    demeanour: Demeanour | None = None

    def longest_support(self, build: Build) -> float:
        """How far a foot may travel under the body while it is down."""
        own = _LONGER * self.curves.stride[0] * build.stature * self.duty
        return float(max(build.longest_support, own * self.curves.is_own))


def spring_of(duty: float) -> float:
    return float(np.clip((0.55 - duty) / 0.2, 0, 1))


def gaits_for(build: Build) -> dict[str, Gait]:
    """The gaits that suit this many legs, slowest first. Their figures are the customary ones."""
    return {name: replace(gait, name=name) for name, gait in _gaits(build).items()}


def _gaits(build: Build) -> dict[str, Gait]:
    rows, right = build.rows, np.array([leg.side < 0 for leg in build.legs]) * 0.5
    is_upright = len(build.legs) == 4 and not build.is_splayed
    amble, trot, gallop = (captured(name) if is_upright else stepping() for name in ("amble", "trot", "gallop"))

    def wave(duty: float, froude: float, spring: float = 0.0) -> Gait:
        """Each leg lags the one behind it by the length of a swing, and the sides by half a cycle."""
        return Gait(amble, (rows * (1 - duty) + right) % 1, duty, froude, spring)

    if build.is_biped:
        on_soles = build.is_plantigrade
        walk, run = (
            (captured("walk"), captured("run")) if on_soles else (on_toes("walk", "amble"), on_toes("run", "trot"))
        )
        return {
            "WALK": Gait(walk, right, 0.61, 0.19 if on_soles else 0.12, 0.0, on_soles),
            "RUN": Gait(run, right, 0.34, 1.3, 1.0, on_soles),
        }
    waves = {"WAVE": wave(5 / 6, 0.004), "RIPPLE": wave(2 / 3, 0.018), "TRIPOD": wave(0.5, 0.05)}
    if len(build.legs) != 4:
        return waves | {"WALK": waves["RIPPLE"], "RUN": wave(0.42, 0.3, 0.5)}
    run_gait = Gait(gallop, rows * 0.5 + right / 5, 0.28, 2.8, 1.0, is_upright)
    return waves | {
        "WALK": Gait(amble, rows * 0.25 + right, 0.68, 0.11 if is_upright else 0.03, 0.0, is_upright),
        "TROT": Gait(trot, (rows * 0.5 + right) % 1, 0.45, 0.7, 0.6),
        "PACE": Gait(amble, right, 0.47, 0.6, 0.5),
        "GALLOP": run_gait,
        "RUN": run_gait,
    }


def custom_gait(build: Build, phases: Sequence[float], duty: float) -> Gait:
    """It takes its curves from the even gait whose duty is nearest, and its speed from those on either side."""
    known = gaits_for(build)
    duties, froudes = np.array(sorted((gait.duty, gait.froude) for gait in known.values())).T
    even = [gait for name, gait in known.items() if len(build.legs) != 4 or name not in ("GALLOP", "RUN")]
    curves = min(even, key=lambda gait: abs(gait.duty - duty)).curves
    return Gait(curves, phases, duty, float(np.interp(duty, duties, froudes)), spring_of(duty))


def by_speed(build: Build) -> list[tuple[str, float]]:
    """The gaits that AUTO uses, each with the Froude number at which it takes over."""
    if build.is_biped:
        return [("WALK", 0), ("RUN", 0.55)]
    if len(build.legs) == 4:
        return [("WALK", 0), ("TROT", 0.5), ("GALLOP", 2.0)]
    return [("WAVE", 0), ("RIPPLE", 0.008), ("TRIPOD", 0.03)]


def backing(build: Build, gait: Gait) -> GaitCurves:
    return captured("back") if build.is_plantigrade and not gait.spring else gait.curves.backwards()


def sidestepping(build: Build) -> tuple[GaitCurves, GaitCurves]:
    """To the left, and to the right."""
    left = captured("sidestep") if build.is_plantigrade else stepping()
    return left, left.mirrored()


@dataclass(frozen=True)
class Pace:
    """How a creature's legs keep time. `life_size` is its leg's real length in metres.

    `gait` None chooses by speed. `stride` (a length) and `cadence` (cycles a second) are 0 to follow the speed.
    `hurry` scales the natural speed, and `step_length` the stride that follows from a speed.
    A `gait` that was learned from a clip gives way to the `other_styles` at their speeds.
    """

    build: Build
    life_size: float
    fps: float
    gait: Gait | None = None
    stride: float = 0.0
    cadence: float = 0.0
    hurry: float = 1.0
    step_length: float = 1.0
    other_styles: tuple[Gait, ...] = ()

    @property
    def unit_speed(self) -> float:
        """World units a frame at a Froude number of 1."""
        return float(np.sqrt(GRAVITY / self.life_size)) * self.build.size / self.fps

    @property
    def gravity(self) -> float:
        """World units a frame, a frame."""
        return self.unit_speed**2 / self.build.size

    @property
    def beat(self) -> float:
        """√(hip height / g), in frames: the time by which a body of this size falls, sways and swings."""
        return float(np.sqrt(self.build.stature / self.gravity))

    @property
    def usual(self) -> Gait:
        return self.gait or gaits_for(self.build)["WALK" if len(self.build.legs) in (2, 4) else "TRIPOD"]

    @property
    def natural_speed(self) -> float:
        """World units a frame."""
        speed = np.sqrt(self.usual.froude) * self.unit_speed * self.hurry
        own = float(self._stride(self.usual, np.array(speed), np.array(self.usual.duty)))
        if self.stride or self.cadence:
            return float((self.stride or own) * (self.cadence / self.fps or speed / own))
        return float(min(speed, own / _FEWEST_FRAMES))

    @property
    def period(self) -> float:
        """Frames to a cycle at the natural speed."""
        return float(1 / self.cycles(np.array([self.natural_speed]), np.array([self.usual.duty]))[0])

    def tempo(self, speed: Array) -> Array:
        return speed * self.beat / self.build.stature

    def timing(self, gait: Gait, speed: Array) -> tuple[Array, Array]:
        """The phases (L, F) and the duty (F,) at those speeds."""
        tempo, curves, phases = self.tempo(speed), gait.curves, np.array(gait.phases)[:, None] + 0 * speed
        if not gait.is_captured:
            return phases, np.full(len(speed), gait.duty)
        legs = [curves.leg(row, leg.side) for row, leg in zip(self.build.rows, self.build.legs, strict=True)]
        natural, fast = self.tempo(np.sqrt(gait.froude) * self.unit_speed), curves.fast(tempo)
        # Below the captured speeds, the timing goes over to the customary one.
        seen = np.ones(len(speed))
        if natural < curves.tempos[0]:
            seen = clip((tempo - natural) / (curves.tempos[0] - natural), 0, 1)
        own_phases = np.array([between(leg.phase, fast) for leg in legs])
        own_duty = np.mean([between(leg.duty, fast) for leg in legs], 0)
        return phases + (own_phases - phases) * seen, gait.duty + (own_duty - gait.duty) * seen

    def _stride(self, gait: Gait, speed: Array, duty: Array) -> Array:
        wanted = gait.curves.stride_at(self.tempo(speed)) * self.build.stature * self.step_length
        flies = duty < 0.499  # a tripod's is a half, give or take rounding
        longest = gait.longest_support(self.build) * np.where(flies & self.build.is_splayed, 0.88, 1)
        return np.minimum(wanted, longest / duty)

    def cycles(self, speed: Array, duty: Array, gait: Gait | None = None) -> Array:
        """Cycles a frame. At a crawl the legs keep some of their pace, and take short steps."""
        speed = np.maximum(speed, 0.5 * min(self.natural_speed, float(speed.max()) or np.inf))
        if self.cadence:
            longest = 1.25 * (gait or self.usual).longest_support(self.build)
            return np.asarray(np.maximum(self.cadence / self.fps, speed * duty / longest))
        return np.minimum(speed / (self.stride or self._stride(gait or self.usual, speed, duty)), 2 / _FEWEST_FRAMES)

    def strides(self, speeds: Array) -> Array:
        """Those that it takes on the level, at steady `speeds`."""
        known, strides = gaits_for(self.build), np.zeros(len(speeds))
        speeds = np.maximum(speeds, 0.5 * self.natural_speed)
        if self.other_styles:
            shares = self.style_shares(speeds)
            return np.asarray(
                sum(own * speeds / self.cycles(speeds, gait.duty + 0 * own, gait) for gait, own in shares)
            )
        for name, froude in by_speed(self.build):
            gait = self.gait or known[name]
            own = speeds / self.cycles(speeds, self.timing(gait, speeds)[1], gait)
            strides = np.where((speeds / self.unit_speed) ** 2 >= froude, own, strides)
        return strides

    def style_shares(self, speeds: Array) -> list[tuple[Gait, Array]]:
        """Its styles from the slowest, each with its share (F,). Those with unlike footfalls share fewer speeds."""
        gaits = sorted([self.usual, *self.other_styles], key=lambda gait: gait.froude)
        froude, past = np.log((speeds / self.unit_speed) ** 2 + 1e-12), [np.ones(len(speeds))]
        for slow, fast in pairwise(gaits):
            apart = np.abs((np.subtract(slow.phases, fast.phases) + 0.5) % 1 - 0.5).max()
            way = (froude - np.log(slow.froude)) / (np.log(fast.froude / slow.froude) + 1e-6)
            past.append(smoothstep(way, *(_BLENDS if apart < _ALIKE else _HANDS_OVER)))
        return list(zip(gaits, -np.diff(past, axis=0, append=0), strict=True))

    def at_speed(self, speed: float) -> Gait:
        """The one that AUTO chooses."""
        reached = [name for name, froude in by_speed(self.build) if froude <= (speed / self.unit_speed) ** 2]
        return gaits_for(self.build)[reached[-1]]

    def in_gait(self, name: str) -> Pace:
        return replace(self, gait=gaits_for(self.build)[name], other_styles=())
