"""Least squares with one-sided terms, for a few dozen unknowns on each of many frames."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...maths.vectors import Array

_NUDGE = 1e-4  # large enough for the single precision of big batches of rotations
_LONGEST_STEP = 0.5
_SETTLED = 4e-3
# Each step is more timid than the last, and none is taken back, so the answer moves smoothly with the aims.
_DAMPINGS = (0.3, 0.5, 1, 2, 6, 40, 1e3, 1e3)
_CLOSING = 40
_BOLD_ROUNDS, _MOST_ROUNDS = 3, 20
_SHARES = 0.5 ** np.arange(14)  # of a round's change, that are tried
_WALL, _LEAST_WEIGHT = 500.0, 1.0


class Misses(NamedTuple):
    """Weighted terms (M, K, F) that should be `zero`, and that should be `negative`. `damping` (F,) steadies a step."""

    zero: Array
    negative: Array
    damping: Array


def descend(misses: Callable[[Array, bool], Misses], home: Array, low: Array, high: Array, stiffness: Array) -> Array:
    """The unknowns (V, F) between `low` and `high` that least miss. Each costs `stiffness` times its way from `home`.

    `misses` takes K guesses side by side (V, K, F), so one call gives all the slopes. It is also told when
    the steps are closing, and only make good the heaviest terms.
    """
    x, count, eye = home, len(home), np.eye(len(home))
    nudges, going = np.c_[np.zeros(count), _NUDGE * eye][..., None], np.ones(x.shape[1], bool)
    walls = np.broadcast_to(_WALL * np.concatenate([eye, -eye]), (x.shape[1], 2 * count, count))
    weights, active = stiffness**2, None
    for timidity in _DAMPINGS:
        zero, negative, damping = misses(x[:, None] + nudges, timidity >= _CLOSING)
        slopes, edges = _slopes(zero), np.concatenate([_slopes(negative), walls], 1)
        across = slopes.swapaxes(1, 2)
        margins = np.concatenate([negative[:, 0], _WALL * (x - high), _WALL * (low - x)]).T[..., None]
        diagonal = weights + timidity * (np.maximum(weights, _LEAST_WEIGHT) + damping)
        curvature = across @ slopes + eye * diagonal.T[..., None]
        gradient = across @ zero[:, 0].T[..., None] + (weights * (x - home)).T[..., None]
        step, active = _bounded_step(curvature, gradient, edges, margins, margins > 0 if active is None else active)
        longest = np.abs(step).max(0)
        x = x + step * going * _LONGEST_STEP / np.maximum(longest, _LONGEST_STEP)
        going &= longest > _SETTLED
        if not going.any():
            break
    return np.clip(x, low, high)


def _slopes(terms: Array) -> Array:
    """(F, M, V)."""
    slopes: Array = (terms[:, 1:] - terms[:, :1]).transpose(2, 0, 1) / _NUDGE
    return slopes


def _bounded_step(
    curvature: Array, gradient: Array, edges: Array, margins: Array, active: Array
) -> tuple[Array, Array]:
    """The best step (V, F), and which one-sided terms bite there."""
    step = 0 * gradient
    for round_ in range(_MOST_ROUNDS):
        biting, before = (edges * active).swapaxes(1, 2), step
        step = -np.linalg.solve(curvature + biting @ edges, gradient + biting @ margins)
        if ((margins + edges @ step > 0) == active).all():
            break
        if round_ >= _BOLD_ROUNDS:  # whole changes can go round in a circle, and the pose would jump where that ends
            tries = before + (step - before) * _SHARES
            costs = (tries * (curvature @ tries + 2 * gradient)).sum(1)
            costs += (np.maximum(margins + edges @ tries, 0) ** 2).sum(1)
            step = np.take_along_axis(tries, costs.argmin(1)[:, None, None], 2)
        active = margins + edges @ step > 0
    return step[..., 0].T, active
