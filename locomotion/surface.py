"""Ground as a surface that rays meet from any side, on any frame. So it may be a wall, and it may move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..maths.affine import IDENTITY, Affine
from ..maths.batches import widen
from ..maths.vectors import Array, Z, dot


class Hits(NamedTuple):
    """For N rays: how far each went (N,), NaN if it met nothing; the unit normal (3, N); and which carrier (N,)."""

    distance: Array
    normal: Array
    carrier: Array


class Surface(Protocol):
    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        """Rays from `origins` (3, N) along unit `directions` (3, 1 or N), on `frames` (1 or N)."""

    def carriage(self, carrier: int, frames: Array) -> Affine:
        """Where a carrier, such as a deck, is in the world on those frames."""


@dataclass(frozen=True)
class Plane:
    """An endless, still plane through `point` (3, 1). A ray that starts beyond it finds it behind."""

    point: Array
    normal: Array

    @staticmethod
    def level(height: float) -> Plane:
        return Plane(Z * height, Z)

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        count, approach = origins.shape[1], dot(directions, self.normal)
        distance = dot(self.point - origins, self.normal) / np.where(approach == 0, np.nan, approach)
        return Hits(distance, widen(self.normal, count), np.zeros(count, int))

    def carriage(self, carrier: int, frames: Array) -> Affine:
        return IDENTITY


def riding(surface: Surface, carrier: int, point: Array, seen_on: float, frames: Array) -> Array:
    """(3, F): where on `frames` the carrier has taken the `point` (3, 1) of it that was seen on another frame."""
    own = surface.carriage(carrier, np.array([seen_on])).inverted().carry(point)
    return widen(surface.carriage(carrier, frames).carry(own), len(frames))
