"""A creature's build, as walking needs it: where its hips are, where its feet belong, and the shape of its soles."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..maths.vectors import Array, X, norm, smoothstep

_STRAIGHTEST = 0.998  # of a leg's length; any closer and the knee snaps
_ROCKS = np.radians([28, 50])  # onto its heel, and onto its tip
_WITH_ANKLE, _GATHERED = 1.08, 0.7


@dataclass(frozen=True)
class Sole:
    """Points (3,) in a footprint's frame, whose origin is on the floor under the ankle. All zero for a pointed leg.

    The foot rolls about `heel` as it lands, and about `ball` as it leaves; `tip` is the end of its toes.
    Their skin or joints go on by `overhang`, and the heel's skin by `behind`.
    """

    ankle: Array
    heel: Array
    ball: Array
    tip: Array
    width: float = 0.0
    has_toe: bool = False
    overhang: float = 0.0
    behind: float = 0.0

    @property
    def pointed(self) -> bool:
        return not self.tip.any() and not self.heel.any()


@dataclass(frozen=True)
class LegShape:
    """In creature space: the hip (3,), and `home` (3,), the origin of its footprint when it stands.

    `length` is along its joints to the ankle, `span` the straight way there as it was found; `links` counts them.
    `thigh` is the share of its length that lies above its middle joint.
    """

    hip: Array
    home: Array
    sole: Sole
    length: float
    span: float
    links: int
    thigh: float = 0.5

    @property
    def reach(self) -> float:
        return min(_STRAIGHTEST * self.length, self.span + (0.3 if self.sole.pointed else 0.1) * self.length)

    @property
    def side(self) -> float:
        return 1.0 if self.home[1] >= 0 else -1.0


@dataclass(frozen=True)
class Build:
    """`rise` lifts the body from where it was found to where it stands. `trunk` (3, K) must stay off the ground."""

    legs: list[LegShape]
    trunk: Array
    rise: float = 0.0

    @cached_property
    def size(self) -> float:
        return float(np.mean([leg.length + np.linalg.norm(leg.sole.ankle) for leg in self.legs]))

    @cached_property
    def stature(self) -> float:
        """How high the hips stand, by which gaits are scaled. For splayed legs it is their length."""
        if self.is_plantigrade:  # an ankle's height is the least sure of its measures, and adds nothing to a stride
            # A short thigh takes a shorter stride, or the hip would have to swing further.
            lengths = [leg.length * (2 * np.clip(leg.thigh, 0.4, 0.5)) ** 0.75 for leg in self.legs]
            return _WITH_ANKLE * float(np.mean(lengths))
        heights = self.hips[2] + self.rise
        return self.size if self.is_splayed else max(min(heights.mean(), 1.1 * heights.min()), 0.5 * self.size)

    @cached_property
    def homes(self) -> Array:
        return np.stack([leg.home for leg in self.legs], 1)

    @cached_property
    def hips(self) -> Array:
        return np.stack([leg.hip for leg in self.legs], 1)

    @cached_property
    def strides_from(self) -> Array:
        """(3, L): the middle of each foot's stride. Four legs may stand spread, but they walk under their hips."""
        return np.asarray(self.homes - X * (self.homes - self.hips) * _GATHERED * (len(self.pairs) > 1))

    @property
    def is_biped(self) -> bool:
        return len(self.legs) == 2

    @cached_property
    def is_splayed(self) -> bool:
        out = norm((self.homes - self.hips)[:2]).mean()
        return len(self.legs) > 4 or (not self.is_biped and bool(out > 0.6 * self.hips[2].mean()))

    @cached_property
    def is_plantigrade(self) -> bool:
        return self.is_biped and all(leg.span > 0.9 * leg.length and not leg.sole.pointed for leg in self.legs)

    @cached_property
    def juts(self) -> float:
        """From 0 for a body that stands over its hips, to 1 for one whose head is far ahead of them."""
        return float(smoothstep(np.ptp([self.trunk[0].max(), self.hips[0].mean()]) / self.size, 0.3, 0.7))

    @cached_property
    def pairs(self) -> list[Array]:
        """The legs that carry the hips and, on four upright legs, those that carry the shoulders."""
        if self.is_splayed or self.is_biped or not self.rows.any():
            return [np.arange(len(self.legs))]
        return [np.flatnonzero(self.rows == 0), np.flatnonzero(self.rows > 0)]

    @cached_property
    def rows(self) -> Array:
        """Each leg's place on its side, counted from the back."""
        sides, ahead = np.array([leg.side for leg in self.legs]), self.homes[0] + self.hips[0]
        return np.array([(ahead[sides == side] < x).sum() for side, x in zip(sides, ahead, strict=True)])

    @cached_property
    def longest_support(self) -> float:
        """How far a foot may travel under the body while it is down."""
        if not self.is_splayed:
            return self.stature * (1.15 if self.is_plantigrade else 1.0)
        pairs = [(a, b) for a in self.legs for b in self.legs if a is not b and a.side == b.side]
        room = min((np.linalg.norm(a.home - b.home) for a, b in pairs), default=np.inf)
        return float(np.clip(0.85 * room, 0.22 * self.size, 0.45 * self.size))


def standing(found: Build) -> Build:
    """The build in a stance it can walk from: feet on one floor, under the hips or within reach of them."""
    size, legs = found.size, found.legs
    if found.is_splayed:
        heights = np.array([leg.hip[2] - leg.sole.ankle[2] for leg in legs])
        rise = min(0.8 * leg.length - height for leg, height in zip(legs, heights, strict=True))
        rise = max(min(rise, max(0.0, 0.12 * size - heights.min())), -0.14 * heights.mean())
        legs = [
            _within_reach(leg, height + rise, found.longest_support) for leg, height in zip(legs, heights, strict=True)
        ]
        return Build(legs, found.trunk, float(rise))
    if found.is_biped:
        for_width = [
            max(0.62 * leg.sole.width, min(abs(leg.home[1]), 0.8 * abs(leg.hip[1])), 0.04 * size) for leg in legs
        ]
        widths = for_width if found.is_plantigrade else [abs(leg.home[1]) for leg in legs]
        ahead = 0.0 if found.is_plantigrade else np.mean([leg.home[0] for leg in legs])
        legs = [replace(leg, home=np.array([ahead, leg.side * np.mean(widths), 0])) for leg in legs]
    rises = []
    for leg in legs:
        span = 0.999 * leg.reach if found.is_plantigrade else min(leg.span, 0.99 * leg.reach)
        aside = np.linalg.norm((leg.home + leg.sole.ankle - leg.hip)[:2])
        rises.append(np.sqrt(max(span**2 - aside**2, 0)) + leg.sole.ankle[2] - leg.hip[2])
    return Build(legs, found.trunk, float(min(rises)))


def _within_reach(leg: LegShape, height: float, support: float) -> LegShape:
    out = (leg.home - leg.hip) * (1, 1, 0)
    for share in np.linspace(1, 0.3, 15):
        if np.linalg.norm([abs(out[0]) * share + support / 2, out[1] * share, height]) < 0.95 * leg.reach:
            break
    return replace(leg, home=leg.hip * (1, 1, 0) + out * share)


def read_sole(ankle: Array, joints: Array, skin: Array, toe: Array | None, size: float) -> Sole:
    """A flat foot's sole, from points in creature space: its `joints` (3, K) and its `skin` (3, M), which may be empty.

    A foot with no skin is taken to stand at height 0 if it is close to that.
    """
    lowest = float(joints[2].min())
    if skin.shape[1]:
        level = min(float(skin[2].min()), lowest)
        low = skin[:, skin[2] < skin[2].min() + 0.04 * size]
        heel, tip, width = low[:, low[0].argmin()], low[:, low[0].argmax()], float(np.ptp(low[1]))
        heel, tip = (
            np.array([end[0], low[1, np.abs(low[0] - end[0]) < 0.03 * size].mean(), level]) for end in (heel, tip)
        )
        # Each end is where a rounded sole touches as it rocks, so that no skin beyond it dips into the ground.
        above = low[2] - low[2].min()
        heel[0], tip[0] = (low[0] + above / np.tan(_ROCKS[0])).min(), (low[0] - above / np.tan(_ROCKS[1])).max()
        tip[0] = max(tip[0], heel[0] + 0.01 * size)
        front = min(max(low[0].max(), joints[0].max()), tip[0] + 0.15 * size)
        back = max(skin[0, skin[2] < level + 0.1 * size].min(initial=heel[0]), heel[0] - 0.1 * size)
    else:
        level = 0.0 if 0 <= lowest < 0.12 * size else lowest - 0.01 * size
        heel, tip, width = ankle - (0.04 * size, 0, 0), joints[:, joints[0].argmax()].copy(), 0.09 * size
        tip[0] = max(tip[0], ankle[0] + 0.08 * size, toe[0] + 0.05 * size if toe is not None else -np.inf)
        heel[2] = tip[2] = level
        front, back = tip[0], heel[0]
    origin = np.array([ankle[0], ankle[1], level])
    ball, overhang = tip if toe is None else toe, max(front - tip[0], 0)
    return Sole(
        ankle - origin, heel - origin, ball - origin, tip - origin, width, toe is not None, overhang, heel[0] - back
    )
