"""What a clip's cycle does besides its footfalls, and how much of it a walk shows on each frame."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...maths.rotations import from_vector
from ...maths.vectors import Array, multiply


class Loop(NamedTuple):
    """`rows` (3 + D, M) over a whole loop: a rotation vector from the `usual` rotation (3, 3, 1), and plain values."""

    usual: Array
    rows: Array

    def at(self, share: Array, swing: Array | float = 1.0) -> tuple[Array, Array]:
        """The rotation (3, 3, F) and values (D, F) at that `share` (F,) of the loop, with so much of its `swing`."""
        mean = self.rows.mean(1, keepdims=True)
        rows = mean + (round_about(self.rows, share) - mean) * swing
        return multiply(self.usual, from_vector(rows[:3])), rows[3:]

    def over_one(self, cycles: int) -> Loop:
        """The mean of the `cycles` that it spans."""
        return Loop(self.usual, self.rows.reshape(len(self.rows), cycles, -1).mean(1))


class Demeanour(NamedTuple):
    """Its loops span so many `cycles`, from a landing of the first leg. Lengths are the world's, in the travel's frame.

    trunk: the body's turn, and the shift of each of the build's pairs.
    bones: their bases, with location and scale. riders: the turn and shift, on the body, of bones that hang elsewhere.
    legs: over one cycle from its own landing, each one's turn at its root, and the rotation vectors of its joints.
    duties: each leg's. crouch: how much lower than its stance it is at its tallest.
    """

    cycles: int
    trunk: Loop
    bones: Mapping[str, Loop]
    riders: Mapping[str, Loop]
    legs: list[Loop]
    duties: list[float]
    crouch: float

    def over_one(self) -> Demeanour:
        """For a walk that must repeat with each cycle."""
        bones, riders = ({bone: own.over_one(self.cycles) for bone, own in some.items()} for some in self[2:4])
        return self._replace(cycles=1, trunk=self.trunk.over_one(self.cycles), bones=bones, riders=riders)


@dataclass(frozen=True)
class Styled:
    """On each frame (F,): the `share` of its loop that a demeanour has got to, and how far the body `holds` its
    posture, `swings` about that, and `steps` as its legs do.
    """

    demeanour: Demeanour
    share: Array
    holds: Array
    swings: Array
    steps: Array


def round_about(rows: Array, share: Array) -> Array:
    """Rows (..., M) that repeat, at those shares (F,) of their length."""
    count = rows.shape[-1]
    before, onward = np.divmod(share * count, 1)
    index = before.astype(int)
    return np.asarray(rows[..., index % count] * (1 - onward) + rows[..., (index + 1) % count] * onward)
