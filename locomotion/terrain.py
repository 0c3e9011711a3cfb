"""The ground: how high it is, where a foot can stand on it, and what a swinging foot must clear."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.affine import Affine
from ..maths.rotations import yawed
from ..maths.signals import arch, smooth, spans
from ..maths.vectors import Array, Z, apply, cross, flat, from_columns, norm, unit
from .build import Sole
from .surface import Surface

_HEADROOM = 0.65  # of a leg's length: what is higher than this above the floor is an overhang, not a step
_DEEPEST = 0.75  # and what is lower than this is a hole
_CRAMPED = 0.2  # how far a foot would move, to have room beside a riser
STEEPEST = np.radians(45)
_SHIFTS = [(0.0, 0.0)] + [(x * sign, 0.0) for x in (0.04, 0.08, 0.12, 0.17, 0.22, 0.28, 0.35, 0.44) for sign in (-1, 1)]
_SHIFTS += [(x, y) for x in (0.0, -0.15, 0.15) for y in (0.12, 0.24)]


@dataclass(frozen=True)
class Footholds:
    """Footprint frames (a batch of K), and where there was no ground (K,) or it was too steep or rough (K,).

    `borne` (3, K): whether the heel, the ball and the tip rest on the ground; a foot may overhang a narrow step.
    """

    frames: Affine
    borne: Array
    missing: Array
    steep: Array


@dataclass(frozen=True)
class Terrain:
    """A surface seen from above, by a creature whose legs are `size` long."""

    surface: Surface
    size: float

    def cast(self, origins: Array, direction: int, frames: Array | float = 0.0) -> Array:
        """From points (3, N), the height (N,) of the first surface below (direction -1) or above (1); NaN for none."""
        hits = self.surface.cast(origins, Z * direction, np.atleast_1d(frames))
        return np.asarray(origins[2] + direction * hits.distance)

    def height(self, points: Array, floor: Array, frames: Array | float = 0.0) -> Array:
        """The ground under `points` (3, ...) near the heights `floor`; NaN over a hole."""
        origins = points.astype(float)
        origins[2] = floor + _HEADROOM * self.size
        heights = self.cast(origins.reshape(3, -1), -1, np.broadcast_to(frames, origins.shape[1:]).ravel())
        heights = heights.reshape(origins.shape[1:])
        return np.where(heights > floor - _DEEPEST * self.size, heights, np.nan)

    def profile(self, route: Array) -> Array | None:
        """(F,): the floor along a route (3, F), staying under overhangs and level across holes. None if it has none."""
        along = np.concatenate([[0], norm(flat(np.diff(route))).cumsum()]) / self.size
        stops = np.unique(np.concatenate([np.searchsorted(along, np.arange(0, along[-1], 0.15)), [len(along) - 1]]))
        found: list[tuple[float, float]] = []
        for stop in stops.tolist():
            origin = route[:, [stop]].copy()
            # A route that climbs, as a path up a spiral stair, says which floor it means.
            origin[2] = (found[-1][1] if found else origin[2, 0] + 0.5 * self.size) + _HEADROOM * self.size
            height = float(self.cast(origin, -1)[0])
            lost = not found or along[stop] - found[-1][0] > 1.5
            if np.isnan(height) and lost:
                height = float(self.cast(origin, 1)[0])
            if not np.isnan(height) and (lost or height > found[-1][1] - _DEEPEST * self.size):
                found.append((along[stop], height))
        return np.interp(along, *np.array(found).T) if found else None

    def footholds(
        self, sole: Sole, spots: Array, yaw: Array, side: float, fixed: Array | None = None, berth: float = 0.0
    ) -> Footholds:
        """Where a foot lies flat near each of `spots` (3, K), whose heights are the floor there.

        It moves along its heading, or out to its `side`, to get off edges and holes; `fixed` (K,) ones stay.
        It would rather have no riser within `berth` of its heel or its tip.
        """
        count, heading = len(yaw), yawed(yaw)
        best, costs = np.zeros((5, count)), np.full(count, np.inf)
        best[:3], flaws, pending = spots, np.full(count, np.inf), np.arange(count)
        for x, y in _SHIFTS:
            moved = spots[:, pending] + apply(heading[..., pending], np.array([[x], [y * side], [0]]) * self.size)
            plane, flaw = self._fit(sole, moved, heading[..., pending])
            cost = 12 * flaw + np.hypot(x, 2 * y)
            if berth:
                cost += _CRAMPED * self._is_cramped(sole, moved, heading[..., pending], plane, berth)
            better = cost < costs[pending]
            chosen = pending[better]
            best[:2, chosen], best[2:5, chosen] = moved[:2, better], plane[:, better]
            costs[chosen], flaws[chosen] = cost[better], flaw[better]
            pending = pending[
                (costs[pending] > np.hypot(x, 2 * y) + 0.04) & (True if fixed is None else ~fixed[pending])
            ]
            if not len(pending):
                break
        up = unit(apply(heading, np.array([-best[3], -best[4], np.ones(count)])))
        ahead = unit(apply(heading, np.array([np.ones(count), np.zeros(count), best[3]])))
        missing = np.isinf(flaws)
        steep = ~missing & ((up[2] < np.cos(STEEPEST)) | (flaws > 0.1))
        frames = Affine(from_columns(ahead, cross(up, ahead), up), best[:3])
        ends = np.stack([frames.carry(point[:, None]) for point in (sole.heel, flat(sole.ball), sole.tip)], 1)
        return Footholds(frames, np.abs(self.height(ends, best[2]) - ends[2]) < 0.008 * self.size, missing, steep)

    def _fit(self, sole: Sole, spots: Array, heading: Array) -> tuple[Array, Array]:
        """Height, slope ahead and slope to the left (3, K) of the ground under a sole, and how ill it fits (K,)."""
        margin, half = 0.035 * self.size, max(sole.width / 2, 0.035 * self.size)
        back, front = sole.heel[0], max(sole.ball[0], sole.heel[0] + 1e-3 * self.size)
        middle = (back + front) / 2
        x = np.array(
            [back, front, middle, middle, middle, back - margin, sole.tip[0] + max(margin, 1.2 * sole.overhang)]
        )
        x = np.r_[x, [(back + middle) / 2, (middle + front) / 2] * (not sole.pointed)]
        y = np.r_[0, 0, half, -half, np.zeros(len(x) - 4)] + sole.ball[1] / 2
        points = spots[:, None] + apply(heading[:, :, None], np.array([x, y, 0 * x])[..., None])
        heights = self.height(points, spots[2])
        ends = (5, 6) if sole.pointed else (0, 1)
        ahead = (heights[ends[1]] - heights[ends[0]]) / (x[ends[1]] - x[ends[0]])
        left = (heights[2] - heights[3]) / (2 * half)
        level = heights[0] - ahead * x[0] - left * y[0]
        off = heights - (level + ahead * x[:, None] + left * y[:, None])
        rough = np.abs(off).max(0) / self.size
        flaw = np.maximum(rough - 0.004, 0) + 0.15 * np.maximum(np.hypot(ahead, left) - np.tan(STEEPEST) * 0.8, 0)
        # Across an edge the foot stays level on the higher side, rather than sinking into it.
        top = np.fmax.reduce(heights[:5])
        flaw += (
            0.05 * (top - heights[1] > 0.03 * self.size) * (rough >= 0.03)
        )  # better the heel over an edge than the ball
        plane = np.where(rough < 0.03, [level, ahead, left], [heights[0] if sole.pointed else top, 0 * top, 0 * top])
        return plane, np.where(np.isnan(flaw), np.inf, flaw)

    def _is_cramped(self, sole: Sole, spots: Array, heading: Array, plane: Array, berth: float) -> Array:
        """(K,), for a foot on the `plane` that `_fit` gives."""
        x = np.array([[sole.heel[0] - berth], [sole.tip[0] + berth]])
        heights = self.height(spots[:, None] + heading[:, :1] * x, spots[2])
        return np.asarray((heights - plane[0] - plane[1] * x > 0.06 * self.size).any(0))

    def clearance(self, points: Array, floor: Array, swinging: Array, margin: Array | float = 0.0) -> Array:
        """(F,): how far to lift a foot so that its `points` (3, K, F) pass over the ground, between frames too."""
        lift, frames = np.zeros(len(floor)), np.flatnonzero(swinging)
        if not len(frames):
            return lift
        heights = points[2].copy()
        heights[:, frames] = self.height(points[..., frames], floor[frames])
        need = np.nan_to_num(heights - points[2], nan=-self.size)
        # Halfway between two frames only a fast foot, or a sudden rise, can be any nearer the ground.
        doubtful = (norm(np.diff(points)) > 0.06 * self.size) | (np.abs(np.diff(heights)) > 0.02 * self.size)
        which, before = np.nonzero(doubtful & (swinging[1:] | swinging[:-1]))
        between = (points[:, which, before] + points[:, which, before + 1]) / 2
        sunk = np.nan_to_num(self.height(between, floor[before]) - between[2])
        for frame, beside in ((before, before + 1), (before + 1, before)):
            # Beside a planted frame, this frame alone must lift the halfway point.
            np.maximum.at(
                need, (which, frame), np.where(sunk > 0.005 * self.size, sunk * (2 - swinging[beside]), -np.inf)
            )
        lift[frames] = need[:, frames].max(0)
        lift += margin
        for start, stop in spans(swinging):
            curve = arch(lift[start:stop]) if lift[start:stop].max() > 0 else np.zeros(stop - start)
            rounded = smooth(np.pad(curve, 1), max(2, (stop - start) / 5))[1:-1]
            lift[start:stop] = curve + np.maximum(rounded - curve, 0) * (curve > 0)
        return lift * swinging
