"""The keys of one F-curve as an array, so that they can be cut, joined and put back exactly."""

from __future__ import annotations

import numpy as np
from bpy.types import FCurve

from ...maths.vectors import Array

CONSTANT, LINEAR, BEZIER = 0, 1, 2
FREE = 0  # a type of handle
SAME_FRAME = 0.01  # Blender merges keys that are closer than this

# A table is float32 (N, WIDTH). Bake records store these columns in files, so their order is fixed.
_COLUMNS: tuple[tuple[str, type, tuple[float, ...]], ...] = (
    ("co", np.float32, (0, 0)),
    ("interpolation", np.int32, (BEZIER,)),
    ("handle_left_type", np.int32, (4,)),
    ("handle_right_type", np.int32, (4,)),
    ("handle_left", np.float32, (0, 0)),
    ("handle_right", np.float32, (0, 0)),
    ("type", np.int32, (0,)),
    ("easing", np.int32, (0,)),
    ("back", np.float32, (0,)),
    ("amplitude", np.float32, (0,)),
    ("period", np.float32, (0,)),
    ("select_control_point", bool, (1,)),
    ("select_left_handle", bool, (1,)),
    ("select_right_handle", bool, (1,)),
)
KIND, HANDLE_KINDS, LEFT, RIGHT = 2, slice(3, 5), slice(5, 7), slice(7, 9)
_NEW_KEY = np.array([number for _, _, default in _COLUMNS for number in default], np.float32)
WIDTH = len(_NEW_KEY)
EMPTY = np.empty((0, WIDTH), np.float32)


def read_keys(curve: FCurve | None) -> Array:
    if curve is None or not len(curve.keyframe_points):
        return EMPTY
    keys, first = curve.keyframe_points, 0
    table = np.empty((len(keys), WIDTH), np.float32)
    for name, kind, default in _COLUMNS:
        column: Array = np.empty((len(keys), len(default)), kind)
        keys.foreach_get(name, column.ravel())
        table[:, first : first + len(default)] = column
        first += len(default)
    return table


def read_points(curve: FCurve) -> Array:
    """(N, 2): only the keys' frames and values."""
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get("co", points.ravel())
    return points


def changes(curve: FCurve) -> bool:
    """Whether it may play more than one value."""
    values = read_points(curve)[:, 1]
    return bool(curve.modifiers or curve.sampled_points or (values != values[:1]).any())


def write_keys(curve: FCurve, table: Array) -> None:
    """Make the curve's keys exactly these. `curve.update()` then recomputes automatic handles."""
    keys, first = curve.keyframe_points, 0
    keys.clear()
    if not len(table):
        return
    keys.add(len(table))
    differs = (table != _NEW_KEY).any(0).tolist()
    for name, kind, default in _COLUMNS:
        last = first + len(default)
        if any(differs[first:last]):
            keys.foreach_set(name, table[:, first:last].astype(kind).ravel())
        first = last


def new_keys(frames: Array, values: Array, interpolation: Array | int) -> Array:
    table = np.empty((len(frames), WIDTH), np.float32, order="F")  # written and checked by column
    table[:] = _NEW_KEY
    table[:, 0], table[:, 1], table[:, 2] = frames, values, interpolation
    return table


def joined(*tables: Array) -> Array:
    filled = [table for table in tables if len(table)]
    if len(filled) < 2:
        return filled[0] if filled else EMPTY
    table = np.concatenate(filled)
    return table[table[:, 0].argsort(kind="stable")]


def within(frames: Array, span: tuple[float, float]) -> Array:
    return (frames > span[0] - SAME_FRAME) & (frames < span[1] + SAME_FRAME)


def matches(frames: Array, among: Array) -> Array:
    """For each frame, the index of the same frame in the sorted `among`, or -1."""
    if not len(among):
        return np.full(len(frames), -1)
    index = np.minimum(np.searchsorted(among, frames.astype(float) - SAME_FRAME), len(among) - 1)
    return np.where(np.abs(among[index] - frames) < SAME_FRAME, index, -1)
