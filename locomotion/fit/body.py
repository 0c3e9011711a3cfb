"""Fits the body to its feet: it follows the ground, stays off it, and comes down so that every foot can reach."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import about
from ...maths.signals import cover, smooth
from ...maths.vectors import Array, X, Y, across, clip, dot, multiply, norm, smoothstep, unit
from ..terrain import Terrain


def follow_ground(homes: Array, heights: Array, radius: float) -> tuple[Array, Array]:
    """The floor's height (F,) under the body, and the body's tilt (3, 3, F) in its own space.

    `heights` (L, F) are the ground under the legs whose places are `homes` (3, L). Bipeds stay upright.
    """
    heights, count = smooth(heights, radius), heights.shape[1]
    slopes = np.zeros((2, count))
    if homes.shape[1] > 2:
        spread = homes[:2] - homes[:2].mean(1, keepdims=True)
        # A narrow body leans less than its ground does, as a tall animal keeps its legs under it.
        stiffness = np.diag([0.03, 0.06]) * (spread**2).sum()
        slopes = np.linalg.solve(spread @ spread.T + stiffness, spread @ (heights - heights.mean(0)))
    level = heights.mean(0) - homes[:2].mean(1) @ slopes
    return level, multiply(about(Y, -np.arctan(slopes[0])), about(X, np.arctan(slopes[1])))


def lift_off_ground(points: Array, gaps: Array, floor: Array, terrain: Terrain, radius: float) -> Array:
    """(F,): how far to raise a body so that its `points` (3, K, F) keep their `gaps` (K,) to the ground."""
    need = np.nan_to_num(terrain.height(points, floor) + gaps[:, None] - points[2], nan=0)
    return cover(need.max(0), radius)


def drop_to_reach(hips: Array, ankles: Array, reaches: Array, weights: Array, radius: float) -> Array:
    """(F,): how far to lower the hips (3, L, F) so that each ankle is within its leg's reach (L, 1 or F).

    `weights` (L, F) are 1 where a foot must be reached, and 0 where it can give way.
    """
    apart = ankles - hips
    highest = np.sqrt(np.maximum(reaches**2 - dot(apart[:2], apart[:2]), (0.45 * reaches) ** 2))
    need = np.maximum(-apart[2] - highest, 0) * weights
    return cover(np.minimum(need, 0.5 * reaches).max(0), radius)


def draw_in(hip: Array, ankle: Array, reach: Array | float, freedom: Array) -> Array:
    """(3, F): the move that eases a swinging foot back within its leg's reach, by its `freedom` (F,)."""
    apart = ankle - hip
    distance, zone = np.maximum(norm(apart), 1e-30), np.maximum(0.02 * reach * freedom, 1e-30)
    over = distance - (reach - zone)
    eased = np.where(over > 0, reach - zone * np.exp(-clip(over / zone, 0, 50)), distance)
    return np.asarray(apart * ((eased / distance - 1) * (freedom > 0)))


def footing(swing: Array) -> Array:
    """From the share of a swing to how much the foot counts as planted: at its very ends it still does."""
    return np.asarray(1 - smoothstep(swing, 0, 0.12) * (1 - smoothstep(swing, 0.88, 1)))


def calm_reach(span: Array, was: Array, length: Array, radius: float) -> Array:
    """(F,): a reach that spreads each change of a knee's bend over nearby frames.

    `span` is the distance from hip to ankle, and `was` what it was before. Near straight, a knee's bend goes with
    the root of the slack, so the least shortening would snap it.
    """
    now, before = (np.sqrt(np.maximum(1 - distance / length, 0)) for distance in (span, was))
    bend = before + cover(now - before, radius) * (1 - smoothstep(before, 0.15, 0.3))
    return np.asarray(length * (1 - np.where(now > before, bend, np.minimum(bend, now + bend - before)) ** 2))


def knee_side(hip: Array, knee: Array, ankle: Array, radius: float) -> Array | None:
    """(3, F): the way a clip's knee points. While its leg is too straight to tell, nearby frames do."""
    line, thigh = unit(ankle - hip), norm(knee - hip)
    side = across(knee - hip, line) / thigh
    if norm(side).max() < 0.05:
        return None
    clear = side * norm(side) ** 2  # an overstretched knee points backwards, but never by much
    nearby = unit(
        across(smooth(clear, radius) + 0.3 * smooth(clear, 8 * radius) + 1e-3 * smooth(clear, 100 * radius), line)
    )
    along = dot(side, nearby)
    trust = smooth(smoothstep(along, 0.08, 0.25), radius / 2) * smoothstep(along, 0.02, 0.1)
    return unit(unit(side) * trust + nearby * (1 - trust))
