"""One reading of a whole skeleton."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from math import dist
from statistics import fmean

from ..bone import Point
from .arms import TwoLinks
from .legs import LegReading
from .view import View

SECOND_PAIR = 5.0  # what a reading gains by explaining four limbs, as legs or as legs and arms

Row = tuple[LegReading, ...]  # a leg and its twin, if it has one
Pair = tuple[TwoLinks, TwoLinks]


@dataclass(frozen=True)
class Reading:
    """`evidence` names each part of the score. A reading that does not `stand` has gone by proportions alone."""

    view: View
    rows: tuple[Row, ...]
    arms: tuple[TwoLinks, ...] = ()
    stands: bool = True
    evidence: dict[str, float] = field(default_factory=dict)

    @cached_property
    def score(self) -> float:
        return sum(self.evidence.values())

    @cached_property
    def legs(self) -> list[LegReading]:
        return [leg for row in self.rows for leg in row]

    @cached_property
    def size(self) -> float:
        return fmean(leg.length for leg in self.legs)

    @cached_property
    def floor(self) -> float:
        return min(leg.low for leg in self.legs)

    @cached_property
    def hips(self) -> Point:
        return middle_of([leg.hip for leg in self.legs])


def middle_of(points: list[Point]) -> Point:
    return tuple(fmean(axis) for axis in zip(*points, strict=True))


def mismatch(a: Point, b: Point) -> float:
    return dist(a, (b[0], -b[1], b[2]))
