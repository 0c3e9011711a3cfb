"""How a walk carries its body: it follows the ground, stays off it, and comes down so that every foot can reach."""

from __future__ import annotations

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import about
from ...maths.signals import cover, smooth
from ...maths.vectors import Array, X, Y, Z, clip, dot, multiply, norm, smoothstep
from ...skeleton.poser import Poser
from ..creature import Creature
from ..legs import FootGoal, lower_body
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


def fit_body(
    poser: Poser, creature: Creature, goals: list[FootGoal], reaches: Array, radius: float
) -> tuple[list[FootGoal], Array]:
    """Lower the body until planted feet are within `reaches` (L, 1), and draw the others in. Also returns the drop."""
    hips, ankles = hips_of(poser, goals), np.stack([goal.ankle for goal in goals], 1)
    drop = drop_to_reach(hips, ankles, reaches, np.array([goal.planted for goal in goals]), radius)
    lower_body(poser, creature, drop)
    hips = hips - (Z * drop)[:, None]
    moves = [draw_in(hips[:, i], ankles[:, i], reaches[i], goal.free) for i, goal in enumerate(goals)]
    return [goal.shifted(move) for goal, move in zip(goals, moves, strict=True)], drop


def hips_of(poser: Poser, goals: list[FootGoal]) -> Array:
    """(3, L, F)."""
    poser.prefetch(goal.leg.chain[0] for goal in goals)
    return np.stack([widen(poser.world(goal.leg.chain[0]).origin, len(poser.frames)) for goal in goals], 1)
