"""Points along Bézier and NURBS splines."""

import numpy as np

from .vectors import Array


def bezier(points: Array, before: Array, after: Array, closed: bool, steps: int) -> Array:
    """(3, M), with `steps` to each segment. `before` and `after` (3, N) are the handles of the `points` (3, N)."""
    start = np.arange(points.shape[1] - (not closed))
    end, t = (start + 1) % points.shape[1], np.arange(steps) / steps
    weights = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3])
    line = np.stack([points[:, start], after[:, start], before[:, end], points[:, end]], -1) @ weights
    return np.column_stack([line.reshape(3, -1), points[:, 0 if closed else -1]])


def knots(count: int, order: int, closed: bool, to_ends: bool, as_bezier: bool) -> Array:
    """Blender's knots for a spline of `count` points, by its Cyclic, Endpoint and Bézier switches."""
    inner = order - 1 if as_bezier else 1
    head = order - closed if to_ends else min(2, inner)
    tail = 2 * order - 1 if closed else order * to_ends
    lead = int(to_ends and closed)
    steps = np.arange(count + order + (order - 1) * closed - lead - tail + 1)
    body = np.r_[np.zeros(lead), lead + np.where(steps < head, 0, 1 + (steps - head) // inner)]
    values = body[:-1].tolist()
    for index in range(tail):
        values.append(body[-1] + (values[index] - values[0] if index else 0))
    return np.array(values, float)


def nurbs(points: Array, weights: Array, order: int, spline_knots: Array, steps: int) -> Array:
    """(3, M), with about `steps` to each point (3, N). If there are knots to spare, the points go round again."""
    count = len(spline_knots) - order
    rows = np.r_[points * weights, weights[None]][:, np.arange(count) % points.shape[1]]
    t = np.linspace(spline_knots[order - 1], spline_knots[count], steps * points.shape[1] + 1)
    last = np.searchsorted(spline_knots, spline_knots[count]) - 1
    span = np.clip(np.searchsorted(spline_knots, t, "right") - 1, order - 1, last)
    near = [rows[:, span - order + 1 + index] for index in range(order)]
    for level in range(1, order):  # de Boor's algorithm
        for index in range(order - 1, level - 1, -1):
            low, high = spline_knots[span - order + 1 + index], spline_knots[span + 1 + index - level]
            share = (t - low) / np.maximum(high - low, 1e-30)
            near[index] = near[index - 1] + (near[index] - near[index - 1]) * share
    return np.asarray(near[-1][:3] / near[-1][3])
