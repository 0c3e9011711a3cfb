"""Scale, shear and mirrors. The solvers are rigid, so they work on a rigid fit of an affine skeleton."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .limits import Limit
from .rotations import nearest_rotation
from .tree import Tree
from .vectors import Array, apply, determinant, identity, inverse, multiply, transpose, unapply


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

    def matrix(self) -> Array:
        """The first of the batch, as (4, 4)."""
        return np.block([[self.linear[..., 0], self.origin[:, :1]], [np.eye(4)[3:]]])

    def __matmul__(self, other: Affine) -> Affine:
        return Affine(multiply(self.linear, other.linear), self.carry(other.origin))

    def carry(self, points: Array) -> Array:
        moved: Array = apply(self.linear, points) + self.origin
        return moved

    def inverted(self) -> Affine:
        linear = inverse(self.linear)
        return Affine(linear, -apply(linear, self.origin))


IDENTITY = Affine(identity(1), np.zeros((3, 1)))


def solve_space(frame: Affine) -> tuple[Affine, Array]:
    """The map from the world into `frame`, sized so that volumes keep their world measure, and that size (B,).

    A chain is rigid there however its parent is scaled, and its goal's motion is relative to that parent.
    """
    size = np.abs(np.cbrt(determinant(frame.linear)))
    return Affine(frame.linear / size, frame.origin).inverted(), size


def rigid_fit(parents: Sequence[int], rests: Array, heads: Array, rotations: Array, limits: Sequence[Limit]) -> Tree:
    """The rigid tree that has its joints where an affine skeleton has them in the pose `rotations`.

    `rests` (3, 3, J, B) are the joints' affine frames before their own rotation, and `heads` (3, J, B) their
    places, both in solve space. Away from that pose the fit drifts, so callers solve, fit again and repeat.
    """
    rests = nearest_rotation(rests)
    roots = np.array(parents)[:, None] < 0
    above = np.where(roots, np.eye(3)[:, :, None, None], multiply(rests, rotations)[:, :, list(parents)])
    offsets = unapply(above, heads - heads[:, list(parents)] * ~roots)
    return Tree(tuple(parents), offsets, multiply(transpose(above), rests), rotations, tuple(limits))
