"""Ground as a surface that rays meet from any side, on any frame. So it may be a wall, and it may move."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.vectors import Array, Z, apply, dot, norm, unapply, unit
from .carriage import Carriage, undone

_CARRIERS_A_PART = 2**32


class Hits(NamedTuple):
    """For N rays: how far each went (N,), NaN if it met nothing; the unit normal (3, N); and which carrier (N,)."""

    distance: Array
    normal: Array
    carrier: Array

    @staticmethod
    def none(count: int) -> Hits:
        return Hits(np.full(count, np.nan), np.full((3, count), np.nan), np.zeros(count, np.int64))

    def put(self, at: Array, hits: Hits) -> None:
        self.distance[at], self.normal[:, at], self.carrier[at] = hits


class Surface(Protocol):
    @property
    def moves(self) -> bool:
        """Whether any of it may."""

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        """Rays from `origins` (3, N) along unit `directions` (3, 1 or N), on `frames` (1 or N)."""

    def toward(self, points: Array, frames: Array) -> Array:
        """(3, N): from `points` (3, N) to the nearest of the surface. NaN where none is within about a leg."""

    def carriage(self, carriers: Array, frames: Array) -> Affine:
        """Where `carriers` (N,), such as a deck, are on `frames` (N,). Carrier 0 is all that is fixed in the world."""


class Still:
    """What a surface that holds still says of its motion."""

    moves = False

    def carriage(self, carriers: Array, frames: Array) -> Affine:
        return IDENTITY


@dataclass(frozen=True)
class Plane(Still):
    """An endless plane through `point` (3, 1). A ray that starts beyond it finds it behind."""

    point: Array
    normal: Array

    @staticmethod
    def level(height: float) -> Plane:
        return Plane(Z * height, Z)

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        count, approach = origins.shape[1], dot(directions, self.normal)
        distance = dot(self.point - origins, self.normal) / np.where(approach == 0, np.nan, approach)
        return Hits(distance, widen(self.normal, count), np.zeros(count, int))

    def toward(self, points: Array, frames: Array) -> Array:
        return np.asarray(self.normal * dot(self.point - points, self.normal))


@dataclass(frozen=True)
class Carried:
    """A `surface` that is taken along by a `move`."""

    surface: Surface
    move: Carriage
    moves = True

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        back = self.move(frames).inverted()
        ways = apply(back.linear, directions)
        hits = self.surface.cast(back.carry(origins), unit(ways), frames)
        return Hits(hits.distance / norm(ways), unit(unapply(back.linear, hits.normal)), hits.carrier)

    def toward(self, points: Array, frames: Array) -> Array:
        move = self.move(frames)
        return apply(move.linear, self.surface.toward(move.inverted().carry(points), frames))

    def carriage(self, carriers: Array, frames: Array) -> Affine:
        return self.move(frames) @ self.surface.carriage(carriers, frames)


@dataclass(frozen=True)
class Together:
    """Several surfaces as one. The first is the one that holds still."""

    parts: Sequence[Surface]
    moves = True

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        first = Hits.none(origins.shape[1])
        for index, part in enumerate(self.parts):
            distance, normal, carrier = part.cast(origins, directions, frames)
            at = np.flatnonzero(~np.isnan(distance) & ~(first.distance <= distance))
            first.put(at, Hits(distance[at], normal[:, at], carrier[at] + index * _CARRIERS_A_PART))
        return first

    def toward(self, points: Array, frames: Array) -> Array:
        ways = np.stack([part.toward(points, frames) for part in self.parts], 1)
        return np.asarray(ways[:, np.nan_to_num(norm(ways), nan=np.inf).argmin(0), np.arange(points.shape[1])])

    def carriage(self, carriers: Array, frames: Array) -> Affine:
        (parts, own), whole = np.divmod(carriers, _CARRIERS_A_PART), IDENTITY.widened(len(frames))
        linear, origin = whole.linear.copy(), whole.origin.copy()
        for index in np.unique(parts).tolist():
            at = parts == index
            move = self.parts[index].carriage(own[at], frames[at])
            linear[..., at], origin[:, at] = move.linear, move.origin
        return Affine(linear, origin)


def seen_from(view: Carriage | None, surface: Surface) -> Surface:
    """The surface in a space that `view` carries to the world."""
    return Carried(surface, undone(view)) if view else surface


def riding(surface: Surface, carriers: Array, seen_on: Array, frames: Array) -> Affine:
    """What takes a point of each of the `carriers` from the frame that it was seen on to another. All are (1 or N,)."""
    carriers, seen_on, frames = np.broadcast_arrays(carriers, seen_on, frames)
    return surface.carriage(carriers, frames) @ surface.carriage(carriers, seen_on).inverted()
