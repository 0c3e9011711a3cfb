"""Scale, shear and mirrors. The solvers are rigid, so they work on a rigid model of affine bones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, determinant, multiply, transpose, unapply
from ...solvers.limits import Limit
from ...solvers.tree import Tree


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
