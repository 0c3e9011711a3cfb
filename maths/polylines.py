"""Lengths along polylines."""

import numpy as np

from .vectors import Array, clip, dot, norm

_MOST_POINTS = 200_000


def distances(points: Array) -> Array:
    """(N,): how far along a polyline (3, N) each of its points is."""
    return np.concatenate([[0], norm(np.diff(points)).cumsum()])


def evened(rows: Array, spacing: float) -> Array:
    """The polyline in the first three of the `rows` (C, N), and the others with it, at even points that far apart."""
    along = distances(rows[:3])
    even = np.linspace(0, along[-1], int(np.clip(along[-1] / spacing, 16, _MOST_POINTS)))
    return np.array([np.interp(even, along, row) for row in rows])


def nearest_on(line: Array, point: Array) -> Array:
    """(3, N - 1, B): on each segment of the polylines (3, N, B), the place that is nearest to `point` (3, B)."""
    start, step = line[:, :-1], np.diff(line, axis=1)
    share = dot(point[:, None] - start, step) / np.maximum(dot(step, step), 1e-300)
    return np.asarray(start + step * clip(share, 0, 1))
