"""Affine transforms in batches: rotation, scale and shear, and a translation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .batches import widen
from .vectors import Array, apply, identity, inverse, multiply


@dataclass(frozen=True)
class Affine:
    """A linear part (3, 3, B) and an origin (3, B). A batch of one stands for a transform that holds still."""

    linear: Array
    origin: Array

    @staticmethod
    def of(matrices: Array) -> Affine:
        """From (4, 4) or (4, 4, B) matrices."""
        matrices = matrices.reshape(4, 4, -1)
        return Affine(matrices[:3, :3], matrices[:3, 3])

    @staticmethod
    def about(turn: Array, pivot: Array) -> Affine:
        """The rotations `turn` (3, 3, B) about the points `pivot` (3, B)."""
        return Affine(turn, pivot - apply(turn, pivot))

    @staticmethod
    def stack(parts: Sequence[Affine], count: int) -> Affine:
        """Side by side, as a batch (N, count)."""
        linear, origin = np.empty((3, 3, len(parts), count)), np.empty((3, len(parts), count))
        for index, part in enumerate(parts):
            linear[:, :, index], origin[:, index] = part.linear, part.origin
        return Affine(linear, origin)

    def matrix(self) -> Array:
        """The first of the batch, as (4, 4)."""
        return np.block([[self.linear[..., 0], self.origin[:, :1]], [np.eye(4)[3:]]])

    def __matmul__(self, other: Affine) -> Affine:
        return Affine(multiply(self.linear, other.linear), self.carry(other.origin))

    def carry(self, points: Array) -> Array:
        moved: Array = apply(self.linear, points) + self.origin
        return moved

    def widened(self, count: int) -> Affine:
        """With a batch of `count`, where it has a batch of one."""
        return Affine(widen(self.linear, count), widen(self.origin, count))

    def inverted(self) -> Affine:
        linear = inverse(self.linear)
        return Affine(linear, -apply(linear, self.origin))


IDENTITY = Affine(identity(1), np.zeros((3, 1)))
