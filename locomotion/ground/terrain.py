"""The ground from above: how high it is, and what a swinging foot must clear."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.signals import arch, smooth, spans
from ...maths.vectors import Array, Z, flat, norm, smoothstep, unit
from .surface import Hits, Surface, riding

HEADROOM = 0.65  # of a leg's length: what is higher than this above the floor is an overhang, not a step
DEEPEST = 0.75  # and what is lower than this is a hole
LOST = 1.5  # and after so long a way with no floor, any will do


@dataclass(frozen=True)
class Terrain:
    """A surface seen from above, by a creature whose legs are `size` long. Frames count from the surface's `first`.

    A creature that `clings` stands on it at any slope.
    """

    surface: Surface
    size: float
    first: float = 0.0
    clings: bool = False

    def hits(self, origins: Array, directions: Array, frames: Array | float) -> Hits:
        return self.surface.cast(origins, directions, np.atleast_1d(frames) + self.first)

    def between(self, starts: Array, ends: Array, frames: Array | float) -> Hits:
        """What lies on the way from `starts` (3, N) to `ends`."""
        hits = self.hits(starts, unit(ends - starts, Z), frames)
        is_on_it = (hits.distance >= 0) & (hits.distance < norm(ends - starts))
        return Hits(np.where(is_on_it, hits.distance, np.nan), hits.normal, hits.carrier * is_on_it)

    def cast(self, origins: Array, direction: int, frames: Array | float) -> Array:
        """From points (3, N), the height (N,) of the first surface below (direction -1) or above (1); NaN for none."""
        return np.asarray(origins[2] + direction * self.hits(origins, Z * direction, frames).distance)

    def height(self, points: Array, floor: Array, frames: Array | float) -> Array:
        """The ground under `points` (3, ...) near the heights `floor`; NaN over a hole."""
        origins = points.astype(float)
        origins[2] = floor + HEADROOM * self.size
        heights = self.cast(origins.reshape(3, -1), -1, np.broadcast_to(frames, origins.shape[1:]).ravel())
        heights = heights.reshape(origins.shape[1:])
        return np.where(heights > floor - DEEPEST * self.size, heights, np.nan)

    def toward(self, points: Array, frames: Array | float) -> Array:
        return self.surface.toward(points, np.atleast_1d(frames) + self.first)

    def any_floor(self, point: Array, frame: float) -> float:
        """The height of the ground that a `point` (3, 1) means, which may be drawn well above it, or under it."""
        origin = point + Z * (0.5 + HEADROOM) * self.size
        below = float(self.cast(origin, -1, frame)[0])
        return float(self.cast(origin, 1, frame)[0]) if np.isnan(below) else below

    def carriers(self, points: Array, frames: Array) -> Array:
        """(N,): of the ground that `points` (3, N) stand on."""
        if not self.surface.moves:
            return np.zeros(points.shape[1], int)
        return self.between(points + 0.1 * self.size * Z, points - 0.3 * self.size * Z, frames).carrier

    def riding(self, carriers: Array, seen_on: Array, frames: Array) -> Affine:
        return riding(self.surface, carriers, seen_on + self.first, frames + self.first)

    def profile(self, route: Array, frames: Array) -> Array | None:
        """(F,): the floor along a route (3, F), staying under overhangs and level across holes. None if it has none."""
        along = np.concatenate([[0], norm(flat(np.diff(route))).cumsum()]) / self.size
        stops = np.unique(np.concatenate([np.searchsorted(along, np.arange(0, along[-1], 0.15)), [len(along) - 1]]))
        found: list[tuple[float, float]] = []
        for stop in stops.tolist():
            origin, frame = route[:, [stop]].copy(), float(frames[stop])
            # A route that climbs, as a path up a spiral stair, says which floor it means.
            origin[2] = found[-1][1] - 0.5 * self.size if found else origin[2, 0]
            if not found or along[stop] - found[-1][0] > LOST:
                height = self.any_floor(origin, frame)
            else:
                height = float(self.height(origin, np.array([found[-1][1]]), frame)[0])
            found += [(along[stop], height)] * (not np.isnan(height))
        return np.interp(along, *np.array(found).T) if found else None

    def clearance(self, points: Array, floor: Array, swinging: Array, margin: Array | float = 0.0) -> Array:
        """(F,): how far to lift a foot so that its `points` (3, K, F) pass over the ground, between frames too."""
        lift, frames = np.zeros(len(floor)), np.flatnonzero(swinging)
        if not len(frames):
            return lift
        heights = points[2].copy()
        heights[:, frames] = self.height(points[..., frames], floor[frames], frames)
        need = np.nan_to_num(heights - points[2], nan=-self.size)
        # Halfway between two frames only a fast foot, or a sudden rise, can be any nearer the ground.
        doubtful = (norm(np.diff(points)) > 0.06 * self.size) | (np.abs(np.diff(heights)) > 0.02 * self.size)
        which, before = np.nonzero(doubtful & (swinging[1:] | swinging[:-1]))
        between = (points[:, which, before] + points[:, which, before + 1]) / 2
        sunk = np.nan_to_num(self.height(between, floor[before], before + 0.5) - between[2])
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
            eased = smoothstep(0.5 - np.abs(np.linspace(-0.5, 0.5, stop - start + 2)[1:-1]), 0, 0.1)
            lift[start:stop] = curve + np.maximum(rounded - curve, 0) * (curve > 0) * eased
        return lift * swinging
