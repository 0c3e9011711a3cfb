"""Finds when the feet of a clip are down, though its floor may tilt and its feet slide or run on the spot."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.signals import rate, smooth, spans
from ...maths.vectors import Array, flat, norm


@dataclass(frozen=True)
class Support:
    """down (L, K, F): whether each marker of each foot is on the floor.

    floor (3,): the clip's floor is z = floor @ (1, x, y). drift (3, F): how far that floor has slid, as the belt
    of an in-place clip does. `keyed`: the feet lurch while they are down, as in a clip keyed by eye.
    """

    down: Array
    floor: Array
    drift: Array
    in_place: bool
    keyed: bool

    def floor_at(self, points: Array) -> Array:
        return np.asarray(self.floor[0] + self.floor[1] * points[0] + self.floor[2] * points[1])


def find_support(markers: Array, hips: Array, size: float, fps: float) -> Support:
    """`markers` (3, L, K, F) are points of the soles, such as heel and ball; `hips` (3, F) is the body."""
    steady = smooth(markers, max(0.04 * fps, 1))
    velocity, body = rate(steady), flat(rate(smooth(hips, 0.25 * fps)))
    floor = np.array([np.percentile(markers[2].min((0, 1)), 10), 0, 0])
    heights = steady[2] - floor[0]
    heights -= np.percentile(heights, 4, axis=-1, keepdims=True)
    belt = _belt(velocity, heights, size, fps)
    pace = smooth(norm(body - belt), 0.3 * fps)
    moving = norm(flat(velocity - belt[:, None, None])) + 0.8 * np.abs(velocity[2])
    # Captured feet stand all but still; keyed ones may lurch along at twice the belt's speed, or none of it.
    unrest = np.median(moving[heights < 0.015 * size]) / max(float(np.median(pace)), 1e-30)
    slow = moving < 0.16 * size / fps + np.clip(3.2 * unrest, 0.27, 1.1) * pace
    down = slow & (heights < 0.14 * size)
    if down.any():
        floor = _floor(markers, down, size)
        heights = steady[2] - (floor[0] + floor[1] * steady[0] + floor[2] * steady[1])
        for leg, marker in np.ndindex(down.shape[:2]):
            own = heights[leg, marker, slow[leg, marker] & (heights[leg, marker] < 0.14 * size)]
            heights[leg, marker] -= np.clip(np.percentile(own, 30), -0.15 * size, 0.06 * size) if len(own) else 0
        down = slow & (heights < (0.05 if unrest < 0.12 else 0.03) * size)
        if unrest >= 0.12:  # a keyed foot may hover while it plainly goes with the floor
            _extend(down, (heights < 0.12 * size) & (norm(flat(velocity - belt[:, None, None])) < 0.5 * pace))
    for row in down.reshape(-1, down.shape[-1]):
        _tidy(row, fps)
    in_place = bool(np.median(norm(belt)) > max(0.6 * np.median(pace), 0.05 * size / fps))
    if in_place and down.any():
        weights = down.sum((0, 1))
        belt = flat(smooth((velocity * down).sum((1, 2)), 1.5 * fps) / np.maximum(smooth(weights, 1.5 * fps), 1e-9))
    drift = np.concatenate([np.zeros((3, 1)), belt[:, :-1].cumsum(1)], 1) * in_place
    return Support(down, floor, drift, in_place, bool(unrest >= 0.12))


def _belt(velocity: Array, heights: Array, size: float, fps: float) -> Array:
    """(3, F): the velocity that most low feet share, over about a second."""
    count, reach = heights.shape[-1], max(int(0.6 * fps), 2)
    low = (heights < 0.03 * size) & (np.abs(velocity[2]) < 0.5 * size / fps)
    centres, found = np.arange(0, count, max(reach // 2, 1)), []
    for centre in centres.tolist():
        window = slice(max(min(centre - reach, count - 2 * reach), 0), max(centre + reach, 2 * reach))
        chosen = velocity[:2, ..., window][:, low[..., window]]
        found.append(np.median(chosen, 1) if chosen.shape[1] else np.full(2, np.nan))
    rows, known = np.array(found).T, ~np.isnan(found).any(1)
    if not known.any():
        return np.zeros((3, count))
    belt = [np.interp(np.arange(count), centres[known], row[known]) for row in rows]
    return smooth(np.array([*belt, np.zeros(count)]), reach)


def _floor(markers: Array, down: Array, size: float) -> Array:
    """The plane through the lowest marker of each foot that is down. It is level along what the clip does not cross."""
    lowest = np.take_along_axis(markers, markers[2].argmin(1)[None, :, None], 2)[:, :, 0]
    points = lowest[:, down.any(1)]
    middle, weights = points.mean(1), np.ones(points.shape[1])
    rows = np.array([weights, points[0] - middle[0], points[1] - middle[1]])
    for _ in range(4):
        stiff = np.diag([0, 1, 1]) * (0.35 * size) ** 2 * weights.sum()
        plane = np.linalg.solve((rows * weights) @ rows.T + stiff, (rows * weights) @ points[2])
        weights = 1 / (1 + ((points[2] - plane @ rows) / (0.015 * size)) ** 2)
    return np.array([plane[0] - plane[1:] @ middle[:2], *plane[1:]])


def _extend(down: Array, hovers: Array) -> None:
    """Lengthen each support phase, at the marker that begins or ends it, for as long as that marker hovers."""
    count = down.shape[-1]
    for leg, near in zip(down, hovers, strict=True):
        for start, stop in spans(leg.any(0)):
            for edge, step in ((start, -1), (stop - 1, 1)):
                marker, frame = int(np.flatnonzero(leg[:, edge])[0 if step < 0 else -1]), edge + step
                while 0 <= frame < count and near[marker, frame] and not leg[:, frame].any():
                    leg[marker, frame], frame = True, frame + step


def _tidy(down: Array, fps: float) -> None:
    """Close gaps, and drop touches, that are too short to be meant."""
    for start, stop in spans(~down):
        down[start:stop] |= start > 0 and stop < len(down) and stop - start < 0.07 * fps
    for start, stop in spans(down):
        down[start:stop] &= stop - start >= max(0.035 * fps, 2)


def usual_cycle(down: Array) -> float:
    """Frames from one landing of a foot to its next, from `down` (L, K, F); 0 if there are too few to tell."""
    gaps = np.concatenate([np.diff([start for start, _ in spans(leg.any(0)) if start]) for leg in down])
    return float(np.median(gaps)) if len(gaps) > 2 else 0.0
