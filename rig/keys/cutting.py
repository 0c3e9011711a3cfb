"""Cuts a curve on a frame without changing what it plays, so that the keys on one side can be replaced."""

from __future__ import annotations

import numpy as np
from bpy.types import FCurve

from ...maths.vectors import Array
from . import keytable
from .keytable import HANDLE_KINDS, KIND, LEFT, RIGHT


def cut_out(curve: FCurve, table: Array, span: tuple[float, float]) -> Array:
    """The curve's `table`, with a key on each end of the span, and a shape outside it that no key inside can change."""
    table = table.copy()
    beyond = [frame for frame in (span[0] - 1, span[1] + 1) if not table[0, 0] <= frame <= table[-1, 0]]
    for frame in (*span, *(beyond if curve.extrapolation == "LINEAR" else ())):  # its slope there must stay
        table = _cut(curve, table, frame)
    # Automatic handles would follow their new neighbours.
    start, stop = keytable.matches(np.array(span), table[:, 0]).tolist()
    for row in {max(start - 1, 0), start, stop, min(stop + 1, len(table) - 1)}:
        if (table[max(row - 1, 0) : row + 1, KIND] == keytable.BEZIER).any():
            table[row, HANDLE_KINDS] = keytable.FREE
    return table


def _cut(curve: FCurve, table: Array, frame: float) -> Array:
    """With a key on that frame, and the same shape."""
    if keytable.matches(np.array([frame]), table[:, 0])[0] >= 0:
        return table
    after, frames = int(table[:, 0].searchsorted(frame)), np.array([frame])
    kind = int(table[after - 1, KIND]) if 0 < after < len(table) else keytable.LINEAR
    if after == len(table):
        table[-1, KIND] = kind
    elif kind > keytable.BEZIER:  # an easing cannot be cut in two, so it is keyed on each frame
        frames = np.union1d(np.arange(np.floor(table[after - 1, 0]) + 1, table[after, 0]), frames)
        table[after - 1, KIND] = kind = keytable.LINEAR
    new = keytable.new_keys(frames, np.array([curve.evaluate(own) for own in frames]), kind)
    if kind == keytable.BEZIER:
        a, b = table[after - 1], table[after]
        points = np.array([a[:2], a[RIGHT], b[LEFT], b[:2]], float)
        for end, handle in ((0, 1), (3, 2)):  # as Blender shortens a handle that reaches past the other key
            arm = points[handle] - points[end]
            points[handle] = points[end] + arm * min(1, (b[0] - a[0]) / max(abs(arm[0]), 1e-9))
        low, high = 0.0, 1.0
        for _ in range(40):
            share = (low + high) / 2
            thirds = points[:-1] + np.diff(points, axis=0) * share
            halves = thirds[:-1] + np.diff(thirds, axis=0) * share
            low, high = (share, high) if halves[0, 0] + (halves[1, 0] - halves[0, 0]) * share < frame else (low, share)
        a[RIGHT], b[LEFT], new[0, LEFT], new[0, RIGHT] = thirds[0], thirds[2], halves[0], halves[1]
    return keytable.joined(table, new)
