"""What objects look like once evaluated, as one set of world-space triangles."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils.bvhtree import BVHTree

from ...maths.vectors import Array
from .channels import mesh_of


def mesh_points(mesh: Any) -> Array:
    """(N, 3)."""
    points = np.empty((len(mesh.vertices), 3), np.float32)
    if len(points):
        mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    return points


def mesh_triangles(mesh: Any) -> Array:
    """(T, 3)."""
    corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners.ravel())
    return corners


def world_triangles(depsgraph: Depsgraph, objects: Collection[Object]) -> tuple[Array, Array]:
    """Points (N, 3) and triangles (T, 3) of these objects, with their modifiers and instances."""
    points, triangles, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
    for instance in depsgraph.object_instances:
        owner = instance.parent if instance.is_instance else instance.object
        if instance.object.type == "MESH" and owner.original in objects:
            mesh, matrix = mesh_of(instance.object), np.array(instance.matrix_world, float)
            points.append(mesh_points(mesh) @ matrix[:3, :3].T + matrix[:3, 3])
            triangles.append(mesh_triangles(mesh) + count)
            count += len(points[-1])
    return np.concatenate(points), np.concatenate(triangles)


def search_tree(points: Array, triangles: Array) -> BVHTree:
    return BVHTree.FromPolygons(as_tuples(points.T), as_tuples(triangles.T), all_triangles=True)


def as_tuples(rows: Array) -> list[Any]:
    """The columns of (3, N). Tuples of numbers, unlike lists, do not keep the garbage collector busy."""
    return list(zip(*rows.tolist(), strict=True))
