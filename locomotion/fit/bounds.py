"""One-sided terms, such as staying above the ground, by a primal-dual interior-point method.

A term that only counted once it was broken would switch on and off from step to step, and never settle.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Array
from .model import Gradient, Layout, Row

_KEPT = 0.05  # of its room and its force: the least that one step leaves a bound


@dataclass(frozen=True)
class Bound:
    """`gap` (F,) should not be below zero, and is NaN where there is no bound. It pushes with `strength` at most."""

    gap: Array
    gradient: Gradient
    strength: Array | float


@dataclass(frozen=True)
class Pressure:
    """Of a bound, so far: the `room` (F,) that it should leave, and its `force` (F,). Both are positive."""

    room: Array
    force: Array

    @staticmethod
    def at_first(bound: Bound, softness: float) -> Pressure:
        room = np.maximum(np.abs(np.nan_to_num(bound.gap, nan=1)), np.sqrt(softness) / 3)
        return Pressure(room, softness / room)

    def row(self, bound: Bound, softness: float, firmness: float) -> Row:
        """`softness` is what room times force should come to, and `firmness` the greatest weight."""
        error = np.nan_to_num(bound.gap - self.room - softness / self.force)
        weight = np.minimum(1 / (self.room / self.force + 1 / firmness), bound.strength / np.maximum(-error, 1e-30))
        return Row(error, weight * ~np.isnan(bound.gap), bound.gradient)

    def after(self, bound: Bound, row: Row, step: Array, layout: Layout) -> Pressure:
        error = row.after(step, layout)
        room = np.maximum(np.nan_to_num(bound.gap, nan=1) + error - row.error, _KEPT * self.room)
        force = np.clip(-row.weight * error, _KEPT * self.force, bound.strength)
        return Pressure(room, np.maximum(force, 1e-9))
