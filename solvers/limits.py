"""Joint limits. Each is a range of swing and twist in a frame of its own; a hinge is a twist with no swing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import inf, pi

import numpy as np

from ..maths.rotations import arc, from_swing_twist, slerp, to_swing_twist, wrap
from ..maths.vectors import Array, Y, clip, smoothstep

Triple = tuple[float, float, float]
_FULL_TURN = 2 * pi - 1e-5


@dataclass(frozen=True)
class Slide:
    """A move along the unit `axis` of a joint's rest frame, between two world lengths from its rest place."""

    axis: Triple
    low: float
    high: float
    stiffness: float = 0.0


@dataclass(frozen=True, eq=False)
class Limit:
    """Bounds on (swing x, twist, swing z). The four swing angles make a cone of four quarter ellipses.

    `frame` (3, 3) turns the limit within the joint's rest frame. Stiffness runs from 0 to below 1.
    A `fixed` joint keeps its input rotation, and may `slide` instead.
    """

    low: Triple = (-inf, -inf, -inf)
    high: Triple = (inf, inf, inf)
    frame: Array | None = None
    stiffness: Triple = (0.0, 0.0, 0.0)
    fixed: bool = False
    slide: Slide | None = None

    @staticmethod
    def hinge(axis: Sequence[float], low: float = -pi, high: float = pi, stiffness: float = 0.0) -> Limit:
        """A turn about `axis` alone. A range of a full turn or more has no ends."""
        frame = arc(Y, np.array(axis, float)[:, None])[..., 0]
        return Limit((0.0, low, 0.0), (0.0, high, 0.0), frame, (0.0, stiffness, 0.0))

    @cached_property
    def is_free(self) -> bool:
        return not self.fixed and min(self.high) == inf == -max(self.low)

    @cached_property
    def is_hinge(self) -> bool:
        return self.low[0] == self.high[0] == self.low[2] == self.high[2] == 0


FREE = Limit()
FIXED = Limit(fixed=True)


class Bounds:
    """The limits of J joints as arrays. Methods take `joints`: one index, or a slice of the joint axis."""

    def __init__(self, limits: Sequence[Limit]) -> None:
        self.limits = tuple(limits)
        self.free = np.array([limit.is_free for limit in limits])
        self.any = not self.free.all()
        self.hinge = [limit.is_hinge for limit in limits]
        table = np.array([(limit.low, limit.high, limit.stiffness) for limit in limits]).transpose(1, 2, 0)
        self.low, self.high, stiffness = table[..., None]
        endless = self.high[1] - self.low[1] >= _FULL_TURN
        self.low[1, endless], self.high[1, endless] = -1e9, 1e9
        self.middle = (self.low[1] + self.high[1]) / 2
        self.stiff = bool(stiffness.any())
        self.mobility = (1 - stiffness) * (self.high > self.low)

    @cached_property
    def _inverse_squares(self) -> Array:
        """(low or high, x or z, J, 1). A side of zero width is left to the clip."""
        sides = np.abs([self.low[::2], self.high[::2]])
        return np.where(sides > 1e-6, 1 / np.maximum(sides, 1e-6) ** 2, 0.0)

    @cached_property
    def _has_cones(self) -> bool:
        return bool(self._inverse_squares.any(0).all(0).any())

    def coordinates(self, turns: Array, joints: int | slice = slice(None)) -> Array:
        """Swing and twist, with the twist counted from the side nearest its range."""
        x = to_swing_twist(turns)
        x[1] = self.middle[joints] + wrap(x[1] - self.middle[joints])
        return x

    def project(self, x: Array, joints: int | slice = slice(None)) -> tuple[Array, Array | None]:
        """The nearest legal coordinates, and the cone's outward normal (2, ...) for those that its rim stopped."""
        legal = clip(x, self.low[:, joints], self.high[:, joints])
        if not self._has_cones:
            return legal, None
        below, above = self._inverse_squares[:, :, joints]
        weight = np.where(x[::2] < 0, below, above)
        swing = np.where(weight > 0, x[::2], legal[::2])
        terms = swing * swing * weight
        outside = terms[0] + terms[1] > 1 + 1e-12
        if not outside.any():
            return legal, None
        rim, normal = _nearest_on_ellipse(swing[:, outside], weight[:, outside])
        legal[0][outside], legal[2][outside] = rim
        normals = np.zeros(swing.shape)
        normals[:, outside] = normal
        return legal, normals

    def clamp(self, turns: Array) -> Array:
        """Legal turns (3, 3, J, B)."""
        if not self.any:
            return turns.copy()
        legal = from_swing_twist(self.project(self.coordinates(turns))[0])
        return np.where(self.free[:, None], turns, legal) if self.free.any() else legal

    def clamp_joint(self, turn: Array, joint: int) -> Array:
        if self.free[joint]:
            return turn
        return from_swing_twist(self.project(self.coordinates(turn, joint), joint)[0])

    def backed_off(self, turns: Array, amount: Array) -> Array:
        """Turns moved away from the limits that they are near, by up to `amount` (B,) radians."""
        if not self.any:
            return turns
        low, high = clip(self.low, -1e3, 1e3), clip(self.high, -1e3, 1e3)
        low[1], high[1] = self.low[1], self.high[1]
        x, half = self.coordinates(turns), np.maximum((high - low) / 2, 1e-9)
        off = (x - (high + low) / 2) / half
        x -= np.sign(off) * smoothstep(np.abs(off), 0.4, 1.0) * np.minimum(amount, 0.1 * half)
        return np.where(self.free[:, None], turns, from_swing_twist(self.project(x)[0]))

    def blend(self, a: Array, b: Array, share: Array | float) -> Array:
        """From turns `a` towards `b`, by a way that stays legal if both are."""
        if not self.any:
            return slerp(a, b, share)
        start = self.coordinates(a)
        change = self.coordinates(b) - start
        change[1] = np.where(self.high[1] > 1e8, wrap(change[1]), change[1])
        limited = from_swing_twist(start + change * share)
        return np.where(self.free[:, None], slerp(a, b, share), limited) if self.free.any() else limited


@lru_cache(maxsize=64)
def bounds_of(limits: tuple[Limit, ...]) -> Bounds:
    return Bounds(limits)


def _nearest_on_ellipse(point: Array, weight: Array) -> tuple[Array, Array]:
    """For points (2, N) outside sum(weight * p²) = 1: the nearest point on it, and the unit normal there."""
    near, shrink, multiplier = point, np.ones(point.shape), np.zeros(point.shape[1])
    # Newton's method on the inverse radius; a circle needs none.
    for _ in range(0 if (weight[0] == weight[1]).all() else 3):
        terms = near * near * weight
        squared = terms.sum(0)
        multiplier += squared * (np.sqrt(squared) - 1) / (terms * weight * shrink).sum(0)
        shrink = 1 / (1 + multiplier * weight)
        near = point * shrink
    radius = np.sqrt((near * near * weight).sum(0))
    near = np.where(weight > 0, near / radius, near)
    normal = near * weight
    return near, normal / np.hypot(normal[0], normal[1])
