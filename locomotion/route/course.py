"""Where a creature is, and which way it faces, on each frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import yawed
from ...maths.signals import rate, sample, smooth
from ...maths.vectors import Array, flat, smoothstep, unapply


@dataclass(frozen=True)
class Course:
    """`position` (3, F) is the creature's origin, its height only a hint of which floor is meant; `yaw` (F,)."""

    position: Array
    yaw: Array

    @cached_property
    def frame(self) -> Affine:
        return Affine(yawed(self.yaw), self.position)

    @cached_property
    def velocity(self) -> Array:
        """(3, F): a frame's travel, in the creature's own space."""
        return unapply(self.frame.linear, flat(rate(self.position)))

    def at(self, frames: Array) -> Course:
        return Course(sample(self.position, frames), sample(self.yaw, frames))

    def padded(self, before: int, after: int) -> Course:
        """Standing still before and after."""
        return self.at(np.arange(-before, len(self.yaw) + after))


def after_leader(position: Array, yaw: Array, lag: float) -> Course:
    """A leader's motion with its jolts taken out, and eased into from standing, over about `lag` frames."""
    time = np.arange(len(yaw), dtype=float)
    rows = np.concatenate([position, np.unwrap(yaw)[None]])
    eased = sample(rows, time * (1 - np.exp(-time / lag)))
    eased = smooth(eased, lag)
    eased += (rows[:, :1] - eased[:, :1]) * (1 - smoothstep(time, 0, 2 * lag))
    return Course(eased[:3], eased[3])
