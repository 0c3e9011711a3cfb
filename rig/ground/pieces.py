"""The meshes and instances that make up a ground. Only those that lie where it is asked about are unpacked."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...errors import Code, SurefootError
from ...maths.vectors import Array, norm
from ..scene.channels import mesh_of
from ..scene.surfaces import mesh_points, mesh_triangles
from .trees import Box, reaching

_DISTRICT = 10  # times a patch's width: what is in one is sought out once, for all its patches


def checked(ob: Object, points: Array) -> Array:
    if not np.isfinite(points).all():
        raise SurefootError(
            f"The ground '{ob.name}' has a point that is not a number. Fix or delete it.", Code.BAD_GROUND
        )
    return points


def _unpacked(owner: Object, mesh: Any) -> tuple[Array, Array]:
    return checked(owner, mesh_points(mesh)), mesh_triangles(mesh)


class Pieces:
    """Of those `objects`, as the dependency graph shows them."""

    def __init__(self, depsgraph: Depsgraph, objects: Collection[Object]) -> None:
        known: dict[int, int] = {}
        self._meshes: list[Callable[[], tuple[Array, Array]]] = []
        self._matrices, kinds, balls, places = [], [], [], []
        for instance in depsgraph.object_instances if objects else ():
            shown, is_instance = instance.object, instance.is_instance
            if shown.type != "MESH" or (owner := (instance.parent if is_instance else shown).original) not in objects:
                continue
            mesh = mesh_of(shown)
            if (kind := known.get(mesh.as_pointer())) is None:
                if not len(mesh.polygons):
                    continue
                kind = known[mesh.as_pointer()] = len(self._meshes)
                self._meshes.append(
                    cache(partial(self._unpack, depsgraph, owner, _unpacked(owner, mesh) if is_instance else None))
                )
                points = self._meshes[-1]()[0] if is_instance else np.array(shown.bound_box)
                balls.append(np.nan_to_num(norm(points.T.astype(float)).max(), nan=np.inf))
            matrix = instance.matrix_world.copy()
            self._matrices.append(matrix)
            kinds.append(kind)
            places.append(matrix[0][:] + matrix[1][:])
        self._kinds, rows = np.array(kinds, int), np.reshape(places, (-1, 2, 4))
        reach = np.array(balls)[self._kinds, None] * np.linalg.norm(rows[..., :3], axis=2)
        self._low, self._high = rows[..., 3] - reach, rows[..., 3] + reach
        self._districts: dict[tuple[float, ...], tuple[Array, Array]] = {}

    def __len__(self) -> int:
        return len(self._kinds)

    @staticmethod
    def _unpack(depsgraph: Depsgraph, owner: Object, mesh: tuple[Array, Array] | None) -> tuple[Array, Array]:
        """An instance's `mesh` cannot be had again later, so it was read when it was first met."""
        return mesh or _unpacked(owner, mesh_of(owner.evaluated_get(depsgraph)))

    def triangles(self, box: Box) -> tuple[Array, Array]:
        near = np.flatnonzero(~((self._low > box[1]) | (self._high < box[0])).any(1))
        corners = np.concatenate([np.empty((0, 3, 3)), *(self._of_piece(piece, box) for piece in near.tolist())])
        return corners, np.zeros(len(corners), int)

    def _of_piece(self, piece: int, box: Box) -> Array:
        width = float(box[1][0] - box[0][0])
        middle = np.rint((box[0] + box[1]) / (2 * _DISTRICT * width))
        if (key := (piece, *middle.tolist())) not in self._districts:
            (points, triangles), matrix = self._meshes[self._kinds[piece]](), np.array(self._matrices[piece], float)
            points, half = points @ matrix[:3, :3].T + matrix[:3, 3], (_DISTRICT + 1) * width / 2
            triangles = triangles[
                reaching(points, triangles, (middle * _DISTRICT * width - half, middle * _DISTRICT * width + half))
            ]
            used = np.zeros(len(points), bool)
            used[triangles] = True
            self._districts[key] = points[used], (used.cumsum() - 1)[triangles]
        points, triangles = self._districts[key]
        return np.asarray(points[triangles[reaching(points, triangles, box)]])
