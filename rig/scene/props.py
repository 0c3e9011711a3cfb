"""The shape of a prop, or of what it is put down on, as rays and points find it."""

from __future__ import annotations

import numpy as np
from bpy.types import Object, Scene

from ...maths.affine import Affine
from ...maths.vectors import Array, Z, determinant, flat, norm
from .channels import Place
from .evaluation import as_it_stands
from .surfaces import mesh_points, mesh_triangles, search_tree, world_triangles

_TRIES = 12  # places along each side of a table
_LEVEL = 0.9  # the cosine of the steepest slope that a prop is put down on


class Solid:
    """An object and its children as they are shown, with the object at `world`. With no faces it is a point."""

    def __init__(self, scene: Scene, ob: Object, world: Affine) -> None:
        with as_it_stands(scene, [Place(ob)]) as layer:
            layer.update()
            points, triangles = world_triangles(layer.depsgraph, {ob, *ob.children_recursive})
            now = Affine.of(np.array(ob.evaluated_get(layer.depsgraph).matrix_world, float))
        local = np.zeros((3, 1))
        if len(triangles) and abs(determinant(now.linear)[0]) > 1e-24:
            local = now.inverted().carry(points.T)
        elif ob.type == "MESH" and len(triangles := mesh_triangles(ob.data)):  # it is hidden on this frame
            local = mesh_points(ob.data).T.astype(float)
        else:
            triangles = triangles[:0]
        self.points, self._origin = world.carry(local), world.origin
        self._tree = search_tree((self.points - self._origin).T, triangles) if len(triangles) else None

    @property
    def corners(self) -> Array:
        """(3, K): its outermost points, along each axis and each diagonal."""
        ways = np.r_[np.eye(3), [(1, y, z) for y in (-1, 1) for z in (-1, 1)]]
        along = ways @ self.points
        return self.points[:, np.unique([along.argmin(1), along.argmax(1)])]

    def crossings(self, track: Array) -> Array:
        """(F - 1,): whether each step of a point's `track` (3, F) goes through the surface."""
        steps = np.diff(track)
        crosses = np.zeros(steps.shape[1], bool)
        for at in np.flatnonzero(norm(steps) > 0):
            length = norm(steps[:, [at]])[0]
            hit = self.hit(track[:, [at]], steps[:, [at]] / length)
            crosses[at] = hit is not None and hit[0] < length
        return crosses

    def hit(self, origin: Array, way: Array) -> tuple[float, Array] | None:
        """How far a ray goes, and the normal (3, 1) there."""
        found = self._tree.ray_cast(*np.c_[origin - self._origin, way].T.tolist()) if self._tree else [None]
        return None if found[0] is None else (found[3], np.array(found[1])[:, None])

    def nearest(self, points: Array) -> Array:
        """(3, K), on the surface."""
        if self._tree is None:
            return self._origin.repeat(points.shape[1], 1)
        found: Array = np.array([self._tree.find_nearest(point)[0] for point in (points - self._origin).T]).T
        return found + self._origin

    def spot_for(self, near: Array, radius: float) -> Array | None:
        """(3, 1): the place on top that is nearest to `near`, and has level room of that `radius` if any has."""
        if self._tree is None:
            return self._origin
        low, high = self.points.min(1), self.points.max(1)
        inset = np.minimum(1.5 * radius, (high - low) / 2)
        sides = [np.linspace(low[axis] + inset[axis], high[axis] - inset[axis], _TRIES) for axis in (0, 1)]
        sides = [np.r_[own, np.clip(near[axis], own[0], own[-1])] for axis, own in enumerate(sides)]
        above = np.array([(x, y, high[2] + (high - low).max()) for x in sides[0] for y in sides[1]]).T
        rim, cramped = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1], [0] * 5]) * radius, None
        for start in above.T[norm(flat(above - near)).argsort(), :, None]:
            hits = [self.hit(start + own[:, None], -Z) for own in rim.T]
            if hits[0] and abs(hits[0][1][2, 0]) > _LEVEL:
                spot: Array = start - Z * hits[0][0]
                if all(hit and abs(hit[0] - hits[0][0]) <= radius / 2 for hit in hits):
                    return spot
                cramped = spot if cramped is None else cramped
        return cramped
