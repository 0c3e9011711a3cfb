"""Where the marks of a walk are on its path."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...errors import SurefootError
from ...maths.affine import Affine
from ...maths.polylines import distances
from ...maths.vectors import Array, flat
from ..scene.splines import polylines
from ..settings.access import settings_of
from ..settings.locomotion import Mark

_lines: dict[int, tuple[int, Array | None]] = {}  # by path: the shape of its curve, and its points if they are read


def path_line(rig: Object, own_points: Array | None = None) -> tuple[Array, Array]:
    """The path's points (3, N) in the world, and the share (N,) of its length that each is at."""
    walk = settings_of(rig).walk
    own_points = polylines(walk.path)[0] if own_points is None else own_points
    points = Affine.of(np.array(walk.path.matrix_world, float)).carry(own_points)
    along = distances(points if walk.use_cling else flat(points))
    return points, along / max(along[-1], 1e-30)


def mark_places(rig: Object) -> Array:
    """(3, M), for drawing. Blender lets no curve be read then, so a changed path shows its marks a moment later."""
    walk = settings_of(rig).walk
    if not walk.marks or not walk.path or walk.leader or walk.path.type != "CURVE":
        return np.empty((3, 0))
    key, shape = walk.path.session_uid, shape_of(walk.path.data)
    known, own_points = _lines.get(key, (None, None))
    if known != shape:
        _lines[key] = shape, own_points
        bpy.app.timers.register(partial(_read, key))
    if own_points is None:
        return np.empty((3, 0))
    points, shares = path_line(rig, own_points)
    return np.array([np.interp([mark.at for mark in walk.marks], shares, row) for row in points])


def shape_of(curve: Any) -> int:
    rows: list[object] = []
    for spline in curve.splines[:1]:
        rows += [spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u, *(point.co[:] for point in spline.points)]
        rows += [(*point.co, *point.handle_left, *point.handle_right) for point in spline.bezier_points]
    return hash(tuple(rows))


def _read(key: int) -> None:
    for path in (ob for ob in bpy.data.objects if ob.session_uid == key):
        with suppress(SurefootError):
            _lines[key] = _lines[key][0], polylines(path)[0]
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def mark_text(mark: Mark) -> str:
    """What it does, in a few words."""
    words = [f"wait {mark.wait:.3g} s"] * bool(mark.wait) + [f"{mark.speed:.3g} a second"] * bool(mark.speed)
    words += [choice.lower() for choice in (mark.preset, mark.gait) if choice != "KEEP"]
    words += [f"like {mark.style.name}"] if mark.style else []
    return ", ".join([*words, *([f"face {mark.face.name}"] if mark.face else [])])
