"""Finds the stretches of an action that have a key on every frame, and puts a few Bézier keys in their place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...maths.signals import spans
from ...maths.vectors import Array
from ..scene.channels import Place, transform_properties
from ..scene.dependencies import split_path
from ..scene.versions import active_curves
from . import keytable
from .keytable import BEZIER, LINEAR

KEYFRAME, EXTREME, BREAKDOWN, GENERATED = 0, 1, 2, 5
_FREE, _ALIGNED = 0, 3
_WAY, _HANDLE_TYPES, _LEFT, _RIGHT, _HANDLES, _TYPE = 2, slice(3, 5), slice(5, 7), slice(7, 9), slice(5, 9), 9
_FEWEST = 4  # keys in a row that count as dense


@dataclass(frozen=True, eq=False)
class DenseRun:
    """The `curves` of one transform property, which have a key on each of the frames with the indices `during`.

    `tables` (C, F, WIDTH) are those keys, as found. A run that `loops` is the whole of curves that repeat.
    """

    place: Place
    name: str
    curves: list[FCurve]
    during: slice
    tables: Array
    loops: bool

    @property
    def times(self) -> Array:
        return self.tables[0, :, 0].astype(float)

    @property
    def values(self) -> Array:
        """(C, F)"""
        return self.tables[:, :, 1].astype(float)

    def write(self, keys: Array, values: Array, slopes: Array, types: Array) -> None:
        """Leave only the `keys` (F,), with `values` and `slopes` (C, F), and `types` (F,). The rest plays as before."""
        times = self.times[keys]
        thirds = np.diff(times) / 3
        reaches = (_LEFT, -np.r_[thirds[0], thirds]), (_RIGHT, np.r_[thirds, thirds[-1]])
        for curve, dense, value, slope in zip(self.curves, self.tables, values[:, keys], slopes[:, keys], strict=True):
            new, (before, after) = dense[keys], self._beside(curve)
            new[:, 1], new[:, _WAY], new[:, _HANDLE_TYPES], new[:, _TYPE] = value, BEZIER, _ALIGNED, types[keys]
            for side, reach in reaches:
                new[:, side] = np.c_[times + reach, new[:, 1] + slope * reach]
            # An outer handle shapes the segment beyond it or, with none, the curve's extrapolation.
            extends = curve.extrapolation == "LINEAR" and not self.loops
            if before[-1, _WAY] == BEZIER if len(before) else extends and dense[0, _WAY] == BEZIER:
                new[0, _HANDLE_TYPES], new[0, _LEFT] = _FREE, dense[0, _LEFT]
            if dense[-1, _WAY] == BEZIER and (len(after) or extends):
                new[-1, _HANDLE_TYPES], new[-1, _RIGHT] = _FREE, dense[-1, _RIGHT]
            if len(after):
                new[-1, _WAY] = dense[-1, _WAY]
            _write_between(curve, before, new, after)

    def _beside(self, curve: FCurve) -> tuple[Array, Array]:
        table, (first, last) = keytable.read_keys(curve), self.tables[0, [0, -1], 0].tolist()
        is_outside = ~keytable.within(table[:, 0], (first, last))
        return table[is_outside & (table[:, 0] < first)], table[is_outside & (table[:, 0] > last)]


def _write_between(curve: FCurve, before: Array, new: Array, after: Array) -> None:
    """Smoothed automatic handles feel keys far away, so those that would move are made free."""
    table = np.concatenate([before, new, after])
    matters = np.r_[False, table[:-1, _WAY] == BEZIER] | (table[:, _WAY] == BEZIER)
    matters[len(before) : len(before) + len(new)] = False
    while True:
        keytable.write_keys(curve, table)
        curve.update()
        if not matters.any():
            return
        same = np.isclose(keytable.read_keys(curve)[:, _HANDLES], table[:, _HANDLES], 1e-6, 1e-6).all(1)
        if not (moved := matters & ~same).any():
            return
        table[moved, _HANDLE_TYPES], matters[moved] = _FREE, False


def dense_runs(rig: Object, frames: Array, span: tuple[float, float]) -> list[DenseRun]:
    """In the active action, on `frames` (F,), and strictly inside `span`."""
    properties: dict[tuple[Place, str], list[FCurve]] = {}
    for curve in active_curves(rig):
        bone, name = split_path(curve.data_path)
        is_ours = (not bone or bone in rig.pose.bones) and name in transform_properties(Place(rig, bone).owner)
        if is_ours and len(curve.keyframe_points) >= _FEWEST and _plays_its_keys(curve):
            properties.setdefault((Place(rig, bone), name), []).append(curve)
    inside = (frames > span[0] + keytable.SAME_FRAME) & (frames < span[1] - keytable.SAME_FRAME)
    return [run for (place, name), own in properties.items() for run in _runs(place, name, own, frames, inside)]


def _plays_its_keys(curve: FCurve) -> bool:
    is_off = any(own.mute or own.lock for own in (curve, curve.group) if own)
    return not is_off and all(own.type == "CYCLES" or own.mute for own in curve.modifiers)


def _runs(place: Place, name: str, curves: list[FCurve], frames: Array, inside: Array) -> Iterator[DenseRun]:
    dense, links = [], np.ones(len(frames) - 1, bool)
    for curve in sorted(curves, key=lambda own: own.array_index):
        table = keytable.read_keys(curve)
        rows = np.where(inside, keytable.matches(frames, table[:, 0]), -1)
        own = (rows[:-1] >= 0) & (np.diff(rows) == 1) & np.isin(table[rows[:-1], _WAY], (LINEAR, BEZIER))
        if _cycles(curve) and not (own.all() and len(table) == len(frames)):
            continue  # its keys also play on other frames
        if any(stop - start >= _FEWEST - 1 for start, stop in spans(own)):
            dense.append((curve, table, rows))
            links &= own
    curves = [curve for curve, _, _ in dense]
    loops = all(any(own.mode_after.startswith("REPEAT") for own in _cycles(curve)) for curve in curves)
    for start, stop in spans(links) if dense else ():
        if stop - start >= _FEWEST - 1:
            tables = np.stack([table[rows[start : stop + 1]] for _, table, rows in dense])
            yield DenseRun(place, name, curves, slice(start, stop + 1), tables, loops)


def _cycles(curve: FCurve) -> list[Any]:
    return [own for own in curve.modifiers if own.type == "CYCLES" and not own.mute]
