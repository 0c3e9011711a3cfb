"""Turns a chain and its layout into the problem that the solvers take."""

from dataclasses import replace
from math import pi

import numpy as np

from ..maths.vectors import Array, Y, apply, clip, multiply, norm, unit
from .bends import BendLayout, as_hinge, in_plane, knee_axes
from .chain import DEFAULT_TOLERANCE, Chain, Options, Solver
from .limits import Limit, bounds_of
from .poles import Pole, pole_side
from .problem import Problem, pose_problem
from .tree import Goal, without

_STEADINESS = 2e-3  # of the chain's length: a bend smaller than this yields to the bend's axis


def prepare(chain: Chain, options: Options, layout: BendLayout, in_order: bool = False) -> Problem:
    """`options.solver` is the one that will run. With `in_order` the batch is a run of frames."""
    size = np.maximum(chain.length, 1e-30)
    tree, goals = without(chain.tree, [chain.goal, *chain.pulls], layout.held)
    frames, axis = {}, None
    if layout.normal is not None:
        axis = knee_axes(tree, goals[0], layout)
        exact = options.solver == Solver.TWO_BONE and all(limit.is_free for limit in tree.limits)
        if exact and (goals[0].orientation is None or not goals[0].point.any()):
            rotations = tree.rotations.copy()  # the analytic solver keeps to the axis by itself
            rotations[:, :, 1] = in_plane(tree, goals[0], axis)
            tree = replace(tree, rotations=rotations)
        elif layout.links == 2 and tree.limits[1].is_free:
            frames[1] = as_hinge(tree, goals[0], axis)
            knee = Limit((0, 0, 0), (0, pi, 0), stiffness=(0, tree.limits[1].stiffness[0], 0))
            tree = replace(tree, limits=(tree.limits[0], knee, *tree.limits[2:]))
        for joint in range(layout.knee, 0, -1):
            axis = apply(tree.rests[:, :, joint], axis)
            if joint > 1:
                axis = apply(tree.rotations[:, :, joint - 1], axis)
    tolerances = (options.tolerance or DEFAULT_TOLERANCE * size, options.angle_tolerance)
    problem = pose_problem(tree, goals, size, tolerances, frames)
    if axis is not None and problem.after is not None:
        axis = apply(problem.after[:, :, 0], axis)
    problem = replace(problem, normal=axis, hinted=layout.hinted or chain.pole is not None)
    if options.softness:
        problem = _softened(problem, options.softness)
    if chain.pole is None or axis is None:
        return problem
    to_end = limb_of(problem).to_goal
    line = unit(to_end)
    if norm(to_end).min() < 1e-9:
        line = unit(to_end, apply(multiply(problem.rests[:, :, 0], problem.start[:, :, 0]), Y))
    side, active = pole_side(chain.pole / size - problem.offsets[:, 0], line, chain.pole_offset, in_order)
    steadiness = 1.0 if layout.one_way else _STEADINESS
    pole = Pole(tuple(range(layout.links)), layout.weights, steadiness, axis, line, side, active)
    return replace(problem, poles=[pole])


def limb_of(problem: Problem) -> Problem:
    """With an orientation goal: the chain without its last joint, reaching for where that joint must be."""
    goal, last = problem.goals[0], len(problem.parents) - 1
    if goal.orientation is None or last == 0:
        return problem
    wrist = Goal(last - 1, problem.offsets[:, last], goal.position - apply(goal.orientation, goal.point))
    return replace(
        problem,
        parents=problem.parents[:last],
        bounds=bounds_of(problem.bounds.limits[:last]),
        offsets=problem.offsets[:, :last],
        rests=problem.rests[:, :, :last],
        start=problem.start[:, :, :last],
        goals=[wrist, *(pull for pull in problem.goals[1:] if pull.joint < last)],
    )


def eased_distance(distance: Array, reach: Array, softness: float) -> Array:
    """How far a soft chain stretches: all the way at first, then closing in on `reach` without a corner."""
    if not softness:
        return np.minimum(distance, reach)
    zone = softness * reach
    eased = reach - zone * np.exp(-clip((distance - reach) / zone + 1, 0, 50))
    return np.where(distance > reach - zone, eased, distance)


def _softened(problem: Problem, softness: float) -> Problem:
    limb = limb_of(problem)
    distance = norm(limb.to_goal)
    short = unit(limb.to_goal) * (distance - eased_distance(distance, limb.reach, softness))
    goal = problem.goals[0]
    return replace(problem, goals=[replace(goal, position=goal.position - short), *problem.goals[1:]])
