"""Surfaces of triangles. Their search trees are built a patch at a time, as rays first come there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import repeat

import numpy as np

from ...locomotion.ground.surface import Hits, Still
from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.vectors import Array, cross, dot, from_columns, unit
from ..scene.surfaces import as_tuples, search_tree

_TILE, _RIM = 3.0, 0.8  # leg lengths: a patch, and how far its tree goes on beyond it
Box = tuple[Array, Array]  # the least and the greatest x and y
Triangles = Callable[[Box], tuple[Array, Array]]  # those that reach into a box: corners (T, 3, 3), and carriers (T,)


def reaching(points: Array, triangles: Array, box: Box) -> Array:
    """Which of the `triangles` (T, 3) on `points` (N, 3) do not lie wholly beyond one side of the box."""
    beyond = np.packbits(np.c_[points[:, :2] < box[0], points[:, :2] > box[1]], axis=1)[:, 0][triangles.T]
    return np.flatnonzero(beyond[0] & beyond[1] & beyond[2] == 0)


class Tree(Still):
    """Of the triangles with these `corners` (T, 3, 3). Rays are most exact near `centre` (3, 1)."""

    def __init__(self, corners: Array, carriers: Array, centre: Array) -> None:
        points = (corners - centre.T).reshape(-1, 3)
        self._tree = search_tree(points, np.arange(len(points)).reshape(-1, 3))
        self._carriers, self._centre, (a, b, c) = np.r_[carriers, 0], centre, corners.astype(float).transpose(1, 2, 0)
        self._normals = np.c_[unit(cross(b - a, c - a)), np.full(3, np.nan)]

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        ways = as_tuples(directions)
        hits = map(self._tree.ray_cast, as_tuples(origins - self._centre), repeat(ways[0]) if len(ways) == 1 else ways)
        face, distance = np.array([hit[2:] for hit in hits], float).reshape(-1, 2).T
        face = np.fmax(face, -1).astype(int)
        normal = self._normals[:, face]
        return Hits(distance, normal * -np.sign(dot(normal, directions)), self._carriers[face])

    def toward(self, points: Array, frames: Array) -> Array:
        found = (self._tree.find_nearest(point)[0] for point in as_tuples(points - self._centre))
        nearest = [(np.nan,) * 3 if point is None else point[:] for point in found]
        return np.asarray(np.reshape(nearest, (-1, 3)).T + self._centre - points)


class Tiled(Still):
    """For a creature whose legs are `size` long. A ray is followed any way up or down, and about that far sideways."""

    def __init__(self, triangles: Triangles, size: float) -> None:
        self._triangles, self._size, self._trees = triangles, size, dict[complex, Tree]()

    def _patches(self, points: Array) -> Iterator[tuple[Tree, Array]]:
        """Each that some of the `points` (3, N) are in, and which those are."""
        x, y = np.rint(points[:2] / (_TILE * self._size))
        order = np.lexsort((x, y))
        keys = (x + 1j * y)[order]
        for at in np.split(order, np.flatnonzero(np.diff(keys)) + 1) if len(order) else ():
            key = complex(x[at[0]], y[at[0]])
            if key not in self._trees:
                middle, half = np.array([key.real, key.imag]) * _TILE * self._size, (_TILE / 2 + _RIM) * self._size
                centre = np.r_[middle, points[2, at[0]]][:, None]
                self._trees[key] = Tree(*self._triangles((middle - half, middle + half)), centre)
            yield self._trees[key], at

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        hits = Hits.none(origins.shape[1])
        for tree, at in self._patches(origins + directions * (0.9 * _RIM * self._size)):
            hits.put(
                at, tree.cast(origins[:, at], directions[:, at] if directions.shape[1] > 1 else directions, frames)
            )
        return hits

    def toward(self, points: Array, frames: Array) -> Array:
        ways = np.empty(points.shape)
        for tree, at in self._patches(points):
            ways[:, at] = tree.toward(points[:, at], frames)
        return ways


class Solid(Still):
    """One object's triangles in its own space, as `read` gives their corners. They lie within `bounds` (8, 3)."""

    def __init__(self, read: Callable[[], Array], bounds: Array) -> None:
        self._read, room = read, 1e-3 * np.ptp(bounds, axis=0).max()
        self._low, self._high = bounds.min(0)[:, None] - room, bounds.max(0)[:, None] + room

    @cached_property
    def _tree(self) -> Tree:
        corners = self._read()
        return Tree(corners, np.zeros(len(corners), int), (self._low + self._high) / 2)

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        hits, ways = Hits.none(origins.shape[1]), widen(directions, origins.shape[1])
        sides = (np.array([self._low, self._high]) - origins) / np.where(ways == 0, 1e-30, ways)
        at = np.flatnonzero(np.maximum(sides.min(0).max(0), 0) <= sides.max(0).min(0))
        if len(at):
            hits.put(at, self._tree.cast(origins[:, at], ways[:, at], frames))
        return hits

    def toward(self, points: Array, frames: Array) -> Array:
        return self._tree.toward(points, frames)


class Deforming:
    """`triangles` (T, 3) on the points (N, 3) that `shapes` gives for whole frames. Each triangle is a carrier."""

    moves = True

    def __init__(self, triangles: Array, shapes: Callable[[Array], list[Array]], size: float) -> None:
        self._triangles, self._shapes, self._size, self._surfaces = triangles, shapes, size, dict[int, Tiled]()

    def _by_frame(self, frames: Array, count: int) -> Iterator[tuple[Tiled, Array]]:
        whole, which = np.unique(np.rint(frames), return_inverse=True)
        groups = np.split(np.argsort(widen(which, count), kind="stable"), np.bincount(widen(which, count)).cumsum())
        for points, at in zip(self._shapes(whole), groups, strict=False):
            if id(points) not in self._surfaces:  # frames on which nothing changes share their points
                self._surfaces[id(points)] = Tiled(partial(self._within, points), self._size)
            yield self._surfaces[id(points)], at

    def _within(self, points: Array, box: Box) -> tuple[Array, Array]:
        chosen = reaching(points, self._triangles, box)
        return points[self._triangles[chosen]], chosen

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        hits, ways = Hits.none(origins.shape[1]), widen(directions, origins.shape[1])
        for surface, at in self._by_frame(frames, origins.shape[1]):
            hits.put(at, surface.cast(origins[:, at], ways[:, at], frames))
        return hits

    def toward(self, points: Array, frames: Array) -> Array:
        ways = np.empty(points.shape)
        for surface, at in self._by_frame(frames, points.shape[1]):
            ways[:, at] = surface.toward(points[:, at], frames)
        return ways

    def carriage(self, carriers: Array, frames: Array) -> Affine:
        shapes, corners = self._shapes(np.rint(frames)), self._triangles[carriers]
        a, b, c = np.array([points[own] for points, own in zip(shapes, corners, strict=True)], float).transpose(1, 2, 0)
        return Affine(from_columns(b - a, c - a, unit(cross(b - a, c - a))), a)
