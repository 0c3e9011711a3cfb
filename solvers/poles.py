"""Poles: which way a chain's bend faces, as an angle about the line from its root to its goal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.rotations import about
from ..maths.vectors import Array, across, angle_about, apply, cross, dot, norm, perpendicular, unit
from .tree import Pose

_UNDEFINED = 1e-3  # sine of the angle off the line within which a pole names no side


@dataclass(frozen=True)
class Pole:
    """The bend of the chain `joints` should face `side` (3, B), a unit vector at right angles to `line` (3, B).

    The bend is the sum of the joints' offsets from the line, by `weights`. A straight chain has none, so
    `steadiness` adds the side that `normal` (3, B), the bend's axis in the first joint's frame, would bend to.
    `active` (B,) is False where the pole lies on the line.
    """

    joints: tuple[int, ...]
    weights: tuple[float, ...]
    steadiness: float
    normal: Array
    line: Array
    side: Array
    active: Array

    def bend(self, pose: Pose, line: Array) -> Array:
        """Where the bend faces now, at right angles to `line`; not of unit length."""
        side: Array = self.steadiness * cross(line, apply(pose.frames[:, :, self.joints[0]], self.normal))
        if any(self.weights):
            heads = pose.heads[:, self.joints]
            side += across(np.einsum("ijn,j->in", heads - heads[:, :1], np.array(self.weights)), line)
        return side

    def error(self, pose: Pose) -> Array:
        """(B,): the turn about the line that would bring the bend to the pole."""
        angle: Array = angle_about(self.line, self.bend(pose, self.line), self.side) * self.active
        return angle

    def gradient(self, pose: Pose) -> Array:
        """(3, len(joints), B): how fast the bend goes round the line per unit of each joint's angular velocity."""
        bend = self.bend(pose, self.line)
        scale = self.active / (dot(bend, bend) + 1e-8)
        heads, weights = pose.heads[:, self.joints], np.array(self.weights)[:, None]
        below = (heads * weights)[:, ::-1].cumsum(1)[:, ::-1] - heads * weights[::-1].cumsum(0)[::-1]
        gradient = cross(below, (cross(self.line, bend) * scale)[:, None])
        axis = apply(pose.frames[:, :, self.joints[0]], self.normal)
        gradient[:, 0] += self.steadiness * cross(axis, bend * scale)
        return gradient


def pole_side(to_pole: Array, line: Array, offset: Array | float, in_order: bool) -> tuple[Array, Array]:
    """`Pole.side` and `Pole.active` for a pole at `to_pole` (3, B) from the root, turned by `offset`.

    With `in_order` the batch is a run of frames, and the last side holds while the pole names none.
    """
    side = across(to_pole, line)
    active = norm(side) > _UNDEFINED * norm(to_pole) + 1e-6
    if not active.all():
        if in_order and active.any():
            last = np.maximum.accumulate(np.where(active, np.arange(len(active)), active.argmax()))
            side = across(unit(side)[:, last], line)
            active = norm(side) > _UNDEFINED
        side = np.where(active, side, perpendicular(line))
    side = unit(side)
    if np.any(offset):
        side = apply(about(line, offset + np.zeros(len(active))), side)
    return side, active
