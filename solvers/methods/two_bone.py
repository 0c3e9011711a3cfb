"""The analytic solver for two links: the knee sets the distance, the root sets direction and roll."""

import numpy as np

from ...maths.rotations import about
from ...maths.vectors import Array, angle_about, apply, clip, cross, dot, multiply, norm, transpose, unapply, unit
from ..problem import Problem
from .moves import facing


def solve(problem: Problem, seed: Array) -> Array:
    """Turns (3, 3, 2, B). The knee bends about the problem's normal, or the other way if limits favour that."""
    turns = _pose_elbow(problem, seed, 1)
    if is_exact(problem):
        return turns
    errors = problem.errors(turns)
    if (errors <= problem.tolerances).all():
        return turns
    other = _pose_elbow(problem, seed, -1)
    (gap, _, pole), (other_gap, _, other_pole) = errors, problem.errors(other)
    allowed = problem.tolerances[0]
    better = (other_gap < gap - allowed) | ((other_gap <= gap + allowed) & (other_pole < pole - 1))
    return np.where(better, other, turns)


def is_exact(problem: Problem) -> bool:
    """Whether no other solver could do better: a free root, and a knee that can go from straight to folded."""
    knee = problem.bounds.limits[1]
    folds = knee.is_free or (knee.is_hinge and (knee.low[1], knee.high[1]) == (0, np.pi))
    return bool(problem.bounds.free[0]) and folds


def _pose_elbow(problem: Problem, seed: Array, sign: int) -> Array:
    assert problem.normal is not None
    bounds, knee_rest = problem.bounds, problem.rests[:, :, 1]
    axis = unapply(knee_rest, problem.normal) * sign
    opened = problem.start[:, :, 1] if bounds.free[1] else seed[:, :, 1]
    upper, lower = unapply(knee_rest, problem.links[:, 0]), apply(opened, problem.links[:, 1])
    # The law of cosines, on the parts of the links that lie across the axis.
    upper_along, lower_along = dot(upper, axis), dot(lower, axis)
    upper_across, lower_across = dot(upper, upper) - upper_along**2, dot(lower, lower) - lower_along**2
    spare = dot(problem.to_goal, problem.to_goal) - (upper_along + lower_along) ** 2 - upper_across - lower_across
    bend = np.arccos(clip(spare / (2 * np.sqrt(np.maximum(upper_across * lower_across, 1e-24))), -1, 1))
    turns = np.empty(seed.shape)
    knee = multiply(about(axis, bend - angle_about(axis, upper, lower)), opened)
    turns[:, :, 1] = knee if is_exact(problem) else bounds.clamp_joint(knee, 1)

    frame = multiply(problem.rests[:, :, 0], seed[:, :, 0])
    chord = apply(frame, problem.links[:, 0] + apply(knee_rest, apply(turns[:, :, 1], problem.links[:, 1])))
    normal = apply(frame, problem.normal) * sign
    if norm(chord).min() < 1e-6:  # folded onto the root: take the direction it would open in
        chord = unit(chord, cross(normal, apply(frame, problem.links[:, 0])), 1e-6)
    frame = multiply(facing(problem, chord, cross(chord, normal)), frame)
    turns[:, :, 0] = bounds.clamp_joint(multiply(transpose(problem.rests[:, :, 0]), frame), 0)
    return turns
