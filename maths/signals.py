"""Smoothing and envelopes along the last axis. Widths are in frames."""

from typing import Literal

import numpy as np

from .vectors import Array


def smooth(values: Array, radius: float, ends: Literal["edge", "reflect"] = "edge") -> Array:
    """A bell-shaped average that reaches `radius` frames to each side. The ends hold their values, or are mirrored."""
    reach = int(np.ceil(radius - 1e-9)) - 1
    if reach < 1:
        return values.astype(float)
    bell = 1 + np.cos(np.pi * np.arange(-reach, reach + 1) / radius)
    rows = np.pad(values.reshape(-1, values.shape[-1]).astype(float), ((0, 0), (reach, reach)), ends)
    return np.array([np.convolve(row, bell / bell.sum(), "valid") for row in rows]).reshape(values.shape)


def smooth_ends(values: Array, radius: float) -> Array:
    """Like `smooth`, for rows (C, F) that should start and end just as they do."""
    margin = int(radius) + 1
    return smooth(np.pad(values, ((0, 0), (margin, margin)), "reflect", reflect_type="odd"), radius)[:, margin:-margin]


def peak(values: Array, radius: float) -> Array:
    """The greatest value within `radius` frames."""
    reach = max(int(np.ceil(radius - 1e-9)) - 1, 0)
    highest, width = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach, reach)], "edge"), 1
    while width < 2 * reach + 1:  # each round doubles the window
        step = min(width, 2 * reach + 1 - width)
        highest, width = np.maximum(highest[..., step:], highest[..., :-step]), width + step
    return np.asarray(highest)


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


def trough(values: Array, radius: float) -> Array:
    """The least value within `radius` frames."""
    return -peak(-values, radius)


def middle_of_three(values: Array) -> Array:
    """Each value, clipped to the range of its two neighbours. That takes out a spike of one frame; the ends stay."""
    middle, before, after = values.copy(), values[..., :-2], values[..., 2:]
    middle[..., 1:-1] = np.clip(values[..., 1:-1], np.minimum(before, after), np.maximum(before, after))
    return middle


def bridged(values: Array, known: Array) -> Array:
    """Rows (..., F) with straight lines across the frames that are not `known` (F,); the ends hold."""
    at = np.flatnonzero(known)
    return sample(values[..., at], np.interp(np.arange(len(known)), at, np.arange(len(at))))


def despiked(values: Array, least: float = 0.0) -> Array:
    """A value that leaps out and back, by over `least` and far more than those around it move, takes their mean."""
    calm = middle_of_three(values)
    steps = np.abs(np.diff(calm, prepend=calm[..., :1], append=calm[..., -1:]))
    between = calm.copy()
    between[..., 1:-1] = (values[..., 2:] + values[..., :-2]) / 2
    leap = np.abs(values - calm)
    is_spike = (leap > least + steps[..., 1:] + steps[..., :-1]) & (leap == peak(leap, 2))
    return np.where(is_spike, between, values)


def denoised(values: Array, radius: float, loops: bool) -> Array:
    """Rows (C, F) without spikes and jitter, but with their peaks. Rows that loop keep the gap between their ends."""
    count, margin = values.shape[1], 2 * int(radius) + 2
    if loops:
        lap, index = np.divmod(np.arange(-margin, count + margin), count - 1)
        rows = despiked(values[:, index] + lap * (values[:, -1:] - values[:, :1]))
    else:  # each end goes on along its own trend
        rows, time = despiked(values), np.arange(-margin, min(margin // 2 + 1, count))
        ends = [
            np.polyfit(time[margin:], own[:, : time[-1] + 1].T, 1).T @ [time, time**0] for own in (rows, rows[:, ::-1])
        ]
        rows = np.c_[ends[0][:, :margin], rows, ends[1][:, :margin][:, ::-1]]
    once = smooth(rows, radius)
    return np.asarray(once + smooth(rows - once, radius))[:, margin:-margin]


def convolved(values: Array, kernel: Array, ahead: int = 0) -> Array:
    """Each frame becomes the sum of those before it, weighted by `kernel` (K,) from the frame `ahead` backwards."""
    rows = np.pad(values.reshape(-1, values.shape[-1]), ((0, 0), (len(kernel) - 1 - ahead, ahead)), "edge")
    return np.array([np.convolve(row, kernel, "valid") for row in rows]).reshape(values.shape)


def spring_lag(push: Array, frequency: float, damping: float, loop: int = 0) -> Array:
    """How far a mass on a damped spring is from what it hangs from, whose acceleration is `push`.

    `frequency` is in radians a frame. The mass starts at rest, or the middle `loop` frames have always repeated.
    """
    count, ringing = push.shape[-1], frequency * np.sqrt(1 - damping**2)
    reach = int(np.ceil(9 / (damping * frequency)))
    time = np.arange((reach if loop else min(reach, count)) + 1)
    if loop:
        first = (count - loop) // 2
        push = push[..., first + (np.arange(1 - len(time), count) - first) % loop]
    else:
        push = np.pad(push, [(0, 0)] * (push.ndim - 1) + [(len(time) - 1, 0)])
    return -convolved(push, np.exp(-damping * frequency * time) * np.sin(ringing * time) / ringing)[..., -count:]
