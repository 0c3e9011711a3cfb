"""What objects look like once evaluated, as one set of world-space triangles."""

from __future__ import annotations

from collections.abc import Collection
from itertools import repeat
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils.bvhtree import BVHTree

from ...locomotion.surface import Hits
from ...maths.affine import IDENTITY, Affine
from ...maths.vectors import Array, cross, dot, unit
from .channels import mesh_of


def mesh_points(mesh: Any) -> Array:
    """(N, 3)."""
    points = np.empty((len(mesh.vertices), 3), np.float32)
    if len(points):
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    return points


def world_triangles(depsgraph: Depsgraph, objects: Collection[Object]) -> tuple[Array, Array]:
    """Points (N, 3) and triangles (T, 3) of these objects, with their modifiers and instances."""
    points, triangles, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
    for instance in depsgraph.object_instances:
        owner = instance.parent if instance.is_instance else instance.object
        if instance.object.type == "MESH" and owner.original in objects:
            mesh, matrix = mesh_of(instance.object), np.array(instance.matrix_world, float)
            corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
            mesh.loop_triangles.foreach_get("vertices", corners.ravel())
            points.append(mesh_points(mesh) @ matrix[:3, :3].T + matrix[:3, 3])
            triangles.append(corners + count)
            count += len(points[-1])
    return np.concatenate(points), np.concatenate(triangles)


def search_tree(points: Array, triangles: Array) -> BVHTree:
    return BVHTree.FromPolygons(as_tuples(points.T), as_tuples(triangles.T), all_triangles=True)


def as_tuples(rows: Array) -> list[Any]:
    """The columns of (3, N). Tuples of numbers, unlike lists, do not keep the garbage collector busy."""
    return list(zip(*rows.tolist(), strict=True))


class StillMesh:
    """A `Surface` of triangles (T, 3) on `points` (N, 3). Rays are most exact near `centre` (3, 1)."""

    def __init__(self, points: Array, triangles: Array, centre: Array) -> None:
        self._centre, self._cast = centre, search_tree(points - centre.T, triangles).ray_cast
        a, b, c = points[triangles].transpose(1, 2, 0)
        self._normals = np.c_[unit(cross(b - a, c - a)), np.full(3, np.nan)]

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        ways = as_tuples(directions)
        hits = map(self._cast, as_tuples(origins - self._centre), repeat(ways[0]) if len(ways) == 1 else ways)
        face, distance = np.array([hit[2:] for hit in hits], float).reshape(-1, 2).T
        normal = self._normals[:, np.nan_to_num(face, nan=-1).astype(int)]
        return Hits(distance, normal * -np.sign(dot(normal, directions)), np.zeros(len(face), int))

    def carriage(self, carrier: int, frames: Array) -> Affine:
        return IDENTITY
