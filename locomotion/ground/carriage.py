"""Spaces that move, such as a deck's. A job works in one where its ground is all but still, and is below."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.vectors import Array

Carriage = Callable[[Array], Affine]  # for any frames, what carries the space to the world


@dataclass(frozen=True)
class Sampled:
    """A carriage that has `poses` on `frames` (F,). It holds still before and after."""

    frames: Array
    poses: Affine

    def __call__(self, frames: Array) -> Affine:
        at, poses = np.interp(frames, self.frames, np.arange(len(self.frames))), self.poses.widened(len(self.frames))
        before = at.astype(int)
        after, share = np.minimum(before + 1, len(self.frames) - 1), at - before
        return Affine(
            *(own[..., before] * (1 - share) + own[..., after] * share for own in (poses.linear, poses.origin))
        )


def undone(carriage: Carriage) -> Carriage:
    return lambda frames: carriage(frames).inverted()


def nested(outer: Carriage | None, inner: Carriage | None) -> Carriage | None:
    """For a space that `inner` carries into the one that `outer` carries."""
    if outer and inner:
        return lambda frames: outer(frames) @ inner(frames)
    return outer or inner
