"""Smoothing and envelopes along the last axis. Widths are in frames."""

import numpy as np

from .vectors import Array


def smooth(values: Array, radius: float) -> Array:
    """A bell-shaped average that reaches `radius` frames to each side. The ends hold their values."""
    reach = int(np.ceil(radius - 1e-9)) - 1
    if reach < 1:
        return values.astype(float)
    bell = 1 + np.cos(np.pi * np.arange(-reach, reach + 1) / radius)
    rows = np.pad(values.reshape(-1, values.shape[-1]).astype(float), ((0, 0), (reach, reach)), "edge")
    return np.array([np.convolve(row, bell / bell.sum(), "valid") for row in rows]).reshape(values.shape)


def smooth_ends(values: Array, radius: float) -> Array:
    """Like `smooth`, for rows (C, F) that should start and end just as they do."""
    margin = int(radius) + 1
    return smooth(np.pad(values, ((0, 0), (margin, margin)), "reflect", reflect_type="odd"), radius)[:, margin:-margin]


def peak(values: Array, radius: float) -> Array:
    """The greatest value within `radius` frames."""
    reach = max(int(np.ceil(radius - 1e-9)) - 1, 0)
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach, reach)], "edge")
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, -1).max(-1))


def cover(need: Array, radius: float) -> Array:
    """A smooth curve that is nowhere below `need` or zero, and follows them as closely as its smoothness allows."""
    curve = np.zeros(need.shape)
    for _ in range(4):
        curve += smooth(np.maximum(need - curve, 0), radius)
    return curve + smooth(peak(np.maximum(need - curve, 0), radius), radius)


def arch(need: Array) -> Array:
    """The lowest curve over `need` that never sags, from and to zero just outside its ends."""
    heights, hull = [0.0, *np.maximum(need, 0).tolist(), 0.0], [0]
    for index in range(1, len(heights)):
        while len(hull) > 1:
            a, b = hull[-2:]
            if (heights[b] - heights[a]) * (index - a) > (heights[index] - heights[a]) * (b - a):
                break
            hull.pop()
        hull.append(index)
    return np.asarray(np.interp(np.arange(1, len(need) + 1), hull, [heights[index] for index in hull]))


def rate(values: Array) -> Array:
    """Change per frame."""
    return np.gradient(values, axis=-1) if values.shape[-1] > 1 else np.zeros(values.shape)


def sample(values: Array, at: Array) -> Array:
    """Rows of `values` at fractional frames; the ends hold."""
    frames = np.arange(values.shape[-1])
    rows = [np.interp(at, frames, row) for row in values.reshape(-1, len(frames))]
    return np.array(rows).reshape(*values.shape[:-1], *np.shape(at))


def spans(flags: Array) -> list[tuple[int, int]]:
    """(start, stop) of each run of True."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]])))
    return [(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
