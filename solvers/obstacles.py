"""Shapes that a chain keeps out of, and how deep its links are in them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..maths.vectors import TINY, Array, clip, dot, norm, perpendicular, unit


@dataclass(frozen=True)
class Obstacle:
    """All within `radius` (1 or J, B) of the segment from `start` (3, B) along `axis` (3, B): a capsule or a sphere.

    A floor is all that is less than `radius` above the plane through `start` with the unit normal `axis`.
    """

    start: Array
    axis: Array
    radius: Array
    is_floor: bool = False

    def overlap(self, points: Array) -> tuple[Array, Array, Array]:
        """For the links between `points` (3, J + 1, B): the depth (J, B), 0 outside, the deepest spot (3, J, B),
        and the way out (3, J, B).
        """
        clearance, spot, outward = self._nearest(points[:, :-1], points[:, 1:])
        return np.maximum(self.radius - clearance, 0), spot, outward

    def sparing(self, root: Array, tip: Array, links: int) -> Obstacle:
        """Thinned for the first and last link so as to leave out their ends (3, B), which cannot be moved."""
        radius, ends = self.radius.repeat(links, 0), np.stack([root, tip], 1)
        for link, clearance in zip((0, -1), self._nearest(ends, ends)[0], strict=True):
            radius[link] = np.minimum(radius[link], clearance)
        return replace(self, radius=radius)

    def _nearest(self, heads: Array, ends: Array) -> tuple[Array, Array, Array]:
        start, axis = self.start[:, None], self.axis[:, None]
        if self.is_floor:
            return dot(ends - start, axis), ends, np.broadcast_to(axis, ends.shape)
        link, apart = ends - heads, heads - start
        a, b, c = dot(link, link) + TINY, dot(link, axis), dot(axis, axis) + TINY
        d, e = dot(link, apart), dot(axis, apart)
        on_link = clip((b * e - c * d) / np.maximum(a * c - b * b, 1e-9 * a * c), 0, 1)
        on_axis = clip((b * on_link + e) / c, 0, 1)
        spot = heads + link * clip((b * on_axis - d) / a, 0, 1)
        away = spot - start - axis * on_axis
        return norm(away), spot, unit(away, perpendicular(unit(link)))
