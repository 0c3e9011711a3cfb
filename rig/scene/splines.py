"""Curve and text objects as polylines."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...errors import Code, SurefootError
from ...maths.vectors import Array, norm

_RESOLUTION = 64


def polylines(ob: Object) -> list[Array]:
    """Each spline's points (3, N) in the object's space, in order; a closed one ends on its first point.

    Bevel, fill and modifiers are left out: they shape the object's look, not its line.
    """
    if ob.type not in ("CURVE", "FONT"):
        raise SurefootError(f"'{ob.name}' is not a curve. Pick a curve or text object.", Code.BAD_ROUTE)
    if ob.mode == "EDIT":
        ob.update_from_editmode()
    data: Any = ob.data.copy()
    bare = bpy.data.objects.new("Surefoot line", data)
    try:
        data.bevel_mode, data.bevel_depth, data.extrude, data.offset, data.taper_object = "ROUND", 0, 0, 0, None
        data.resolution_u = _RESOLUTION
        if ob.type == "FONT" or data.dimensions == "2D":
            data.fill_mode = "NONE"
        mesh = bare.to_mesh()
        points, edges = np.empty((len(mesh.vertices) if mesh else 0, 3), np.float32), np.empty((0, 2), np.int32)
        if len(points):
            edges = np.empty((len(mesh.edges), 2), np.int32)
            mesh.vertices.foreach_get("co", points.ravel())
            mesh.edges.foreach_get("vertices", edges.ravel())
    finally:
        bpy.data.objects.remove(bare)
        bpy.data.curves.remove(data)
    if not np.isfinite(points).all():
        raise SurefootError(
            f"Curve '{ob.name}' has a point that is not a number. Move or delete that point.", Code.BAD_ROUTE
        )
    lines = [line for line in _strands(points.T.astype(float), np.sort(edges, 1)) if line.shape[1] > 1]
    if not lines:
        raise SurefootError(
            f"Curve '{ob.name}' has no length. Give it a spline of at least two points.", Code.BAD_ROUTE
        )
    return lines


def _strands(points: Array, edges: Array) -> list[Array]:
    """A spline's vertices are consecutive, so it ends where no edge leads to the next one."""
    goes_on = np.zeros(points.shape[1], bool)
    goes_on[edges[edges[:, 1] == edges[:, 0] + 1, 0]] = True
    closing = set(edges[edges[:, 1] > edges[:, 0] + 1, 0].tolist())
    strands, start = [], 0
    for end in np.flatnonzero(~goes_on).tolist():
        line = points[:, [*range(start, end + 1), *([start] if start in closing else [])]]
        strands.append(line[:, np.concatenate([[True], norm(np.diff(line)) > 0])])
        start = end + 1
    return strands
