"""Cuts a travelling clip into each leg's cycles."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...maths.signals import peak, rate, sample, smooth, spans
from ...maths.vectors import Array, dot, flat, norm, unit
from ...skeleton.clip import Clip
from ..creature import Creature
from ..gait.curves import GRAVITY
from ..parts import Parts, sole_points

SAMPLES = 64  # to a cycle
# A foot is down while some point of its sole is slower than this share of the body's speed: in a walk, and in a run.
_STILL, _TEMPOS = (0.5, 0.3), (0.6, 1.0)


@dataclass(frozen=True)
class Take:
    """A creature's clip on a level floor. `life_size` is its leg's real length in metres."""

    creature: Creature
    parts: Parts
    clip: Clip
    fps: float
    life_size: float

    @property
    def middle(self) -> Array:
        """(3, F): of the hips and shoulders."""
        return np.asarray(np.mean([self.clip.track(leg.chain[0]).origin for leg in self.creature.legs], 0))

    def ankle(self, index: int) -> Array:
        leg = self.creature.legs[index]
        return self.clip.track(leg.chain[-1]).carry(leg.point)


@dataclass(frozen=True)
class Cycle:
    """Of leg `leg`, between two fractional samples of its take."""

    take: Take
    leg: int
    first: float
    last: float

    @property
    def times(self) -> Array:
        """(SAMPLES + 1,): the last is the first of the next cycle."""
        return np.linspace(self.first, self.last, SAMPLES + 1)

    @property
    def travel(self) -> Array:
        """(3, 1)."""
        return flat(np.diff(sample(self.take.middle, self.times[[0, -1]])))

    @property
    def stride(self) -> float:
        """In hip heights."""
        return float(norm(self.travel)[0]) / self.take.creature.build.stature

    @property
    def tempo(self) -> float:
        build, seconds = self.take.creature.build, (self.last - self.first) / self.take.fps
        return float(self.stride / seconds * np.sqrt(self.take.life_size * build.stature / build.size / GRAVITY))

    def support(self) -> tuple[float, float]:
        """When the foot lands, from -0.5 to 0.5, and how long it stays down, both in cycles."""
        clip, soles = self.take.clip, sole_points(self.take.creature, self.leg)
        tracks = [sample(clip.track(bone).carry(point), self.times) for bone, point in soles]
        speed = np.min([norm(np.diff(track)) for track in tracks], 0) * SAMPLES / norm(self.travel)
        down = smooth(np.tile(speed, 3), 2) < np.interp(self.tempo, _TEMPOS, _STILL)
        start, stop = max(spans(down)[1:-1], key=lambda span: span[1] - span[0], default=(0, 0))
        return (start / SAMPLES + 0.5) % 1 - 0.5, (stop - start) / SAMPLES


def find_cycles(take: Take, leg: int, shortest: float) -> list[Cycle]:
    """Each starts as the foot is furthest along the way. None is under `shortest` seconds."""
    way = unit(flat(smooth(rate(take.middle), shortest * take.fps)))
    ahead = smooth(dot(take.ankle(leg) - take.clip.track(take.creature.legs[leg].chain[0]).origin, way), 2)
    tops = np.flatnonzero((ahead == peak(ahead, shortest * take.fps)) & (ahead > ahead.mean()))
    # A foot that stands is as far ahead on every frame.
    tops = tops[(tops > 1) & (tops < len(ahead) - 2) & (np.diff(tops, prepend=-np.inf) >= shortest * take.fps)]
    before, top, after = ahead[tops - 1], ahead[tops], ahead[tops + 1]
    marks = tops + (before - after) / np.minimum(2 * (before - 2 * top + after), -1e-12)
    return [Cycle(take, leg, first, last) for first, last in pairwise(marks.tolist())]
