"""Finds where a foot is locked: which point of it stands quite still, and for how long.

Support are found by height and speed, so they take in a little of the landing and the lift-off. For a foot that was
locked, by any tool, that would count as slide.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.vectors import Array, norm

_STILL = 3e-4  # of a leg: how far a locked point may stray, through rounding in a file
_NEAR = 0.12  # and how far it may lie from the marker that stands for it
_LOCKED = 0.5  # of a stance
_TOUCHING = 1e-3  # of a leg


@dataclass(frozen=True)
class Pivot:
    """From frame `start` to `end`, inclusive, `point` (3, 1) stands still in the frame of that marker."""

    marker: int
    point: Array
    start: int
    end: int


def even_drift(markers: Array, down: Array, size: float) -> Array | None:
    """(3, F): the slide of an in-place clip's floor, if its `markers` (3, N, F) go at one speed while `down` (N, F)."""
    steps = np.diff(markers)[:, down[:, 1:] & down[:, :-1]]
    step = np.median(steps, 1, keepdims=True) if steps.size else np.zeros((3, 1))
    even = steps.size and np.mean(norm(steps - step) < _STILL * size) > 0.3
    return step * np.arange(markers.shape[-1]) if even else None


def find_pivots(
    bones: list[Affine], markers: list[Array], heights: Array, stance: tuple[int, int], size: float
) -> list[Pivot]:
    """In the frames `stance`, for `markers` (3, 1) in the frames `bones`. Empty unless most of it is locked.

    `heights` (markers, F) are above the ground.
    """
    pivots: list[Pivot] = []
    frame, last = stance[0], stance[1] - 1
    while frame < last:
        tried = [_longest(bones, markers, index, frame, last, size) for index in range(len(bones))]
        longest = max(tried, key=lambda pivot: (_length(pivot), -heights[pivot.marker, pivot.end]))
        if _length(longest) >= (2 if last - stance[0] > 12 else 1):
            pivots.append(longest)
        frame += max(_length(longest), 1)
    held = max(map(_length, pivots), default=0) > 0.2 * (last - stance[0])
    locked = held and sum(map(_length, pivots)) >= _LOCKED * (last - stance[0])
    return _with_skids(pivots, heights, stance, size) if locked else []


def _length(pivot: Pivot) -> int:
    return pivot.end - pivot.start


def _longest(bones: list[Affine], markers: list[Array], index: int, start: int, last: int, size: float) -> Pivot:
    found, high = Pivot(index, markers[index], start, start), last
    while found.end < high:
        end = (found.end + high + 1) // 2
        point = _still_point(take(bones[index], slice(start, end + 1)), markers[index], size)
        found, high = (found, end - 1) if point is None else (Pivot(index, point, start, end), high)
    return found


def _still_point(bone: Affine, marker: Array, size: float) -> Array | None:
    """The point near the marker that moves least, if it stays still."""
    scale = float(np.linalg.norm(bone.linear[..., 0])) / 3**0.5
    turns = (bone.linear - bone.linear.mean(2, keepdims=True)).transpose(0, 2, 1).reshape(-1, 3) / scale
    track = bone.carry(marker)
    strays = (track - track.mean(1, keepdims=True)).ravel()
    # The damping keeps a foot that hardly turns at its marker.
    damping = track.shape[1] * (0.3 * _STILL / _NEAR) ** 2 * np.eye(3)
    shift = -np.linalg.solve(turns.T @ turns + damping, turns.T @ strays)[:, None]
    track = bone.carry(marker + shift / scale)
    still = norm(shift)[0] < _NEAR * size and norm(track - track[:, :1]).max() < _STILL * size
    return marker + shift / scale if still else None


def _with_skids(pivots: list[Pivot], heights: Array, stance: tuple[int, int], size: float) -> list[Pivot]:
    """The pivots, lengthened over the frames of the stance on which the foot moves without lifting."""
    lengthened = []
    for index, pivot in enumerate(pivots):
        own, start, end = heights[pivot.marker], pivot.start, pivot.end
        earliest = pivot.start if index else stance[0]
        latest = pivots[index + 1].start if index + 1 < len(pivots) else stance[1] - 1
        while start > earliest and own[start - 1] < own[pivot.start] + _TOUCHING * size:
            start -= 1
        while end < latest and own[end + 1] < own[pivot.end] + _TOUCHING * size:
            end += 1
        lengthened.append(Pivot(pivot.marker, pivot.point, start, end))
    return lengthened
