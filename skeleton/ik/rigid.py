"""Scale, shear and mirrors. The solvers are rigid, so they work on a rigid model of affine bones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, determinant, multiply, transpose, unapply
from ...solvers.limits import Limit
from ...solvers.tree import Tree
from ..clip import Clip


def solve_space(frame: Affine) -> tuple[Affine, Array]:
    """The map from the world into a root's `frame`, sized so that volumes keep their world measure, and that size (F,).

    A chain is rigid there however its parent is scaled, and its goal's motion is relative to that parent.
    """
    size = np.abs(np.cbrt(determinant(frame.linear)))
    return Affine(frame.linear / size, frame.origin).inverted(), size


def rigid_model(clip: Clip, frames: Affine, limits: Sequence[Limit]) -> Tree:
    """The rigid tree that has a joint where the clip has each of its first J bones.

    `frames` (J, F) are those bones' base frames in solve space. Away from the clip's pose the model drifts, so callers
    solve, make a new model, and repeat.
    """
    parents, rotations = list(clip.skeleton.parents[: len(limits)]), clip.rotations(len(limits))
    rests, heads, roots = nearest_rotation(frames.linear), frames.origin, np.array(parents)[:, None] < 0
    above = np.where(roots, np.eye(3)[:, :, None, None], multiply(rests, rotations)[:, :, parents])
    offsets = unapply(above, heads - heads[:, parents] * ~roots)
    return Tree(tuple(parents), offsets, multiply(transpose(above), rests), rotations, tuple(limits))
