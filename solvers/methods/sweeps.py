"""The loop around CCD's and FABRIK's sweeps: poles in each round, and an end for every item."""

from collections.abc import Callable

import numpy as np

from ...maths.batches import take
from ...maths.vectors import Array
from ..problem import Problem
from ..tree import Pose
from .moves import pull_joints, steer

Sweep = Callable[[Problem, Array, Pose], Array]

_MARGIN = 0.7  # of the tolerance, so that rounding to a file's precision cannot undo a reach
_PULL_ROUNDS = 6
_STALLED = 0.4  # a sweep that leaves more of the gap than this has stalled


def iterate(sweep: Sweep, problem: Problem, turns: Array, iterations: int, hand_over: bool) -> tuple[Array, Array]:
    """Sweep until each item is met or the cap is reached; with `hand_over`, also until it stalls.

    Returns the turns and the sweeps (B,) that each item took.
    """
    result, taken, items = turns.copy(), np.zeros(problem.count, int), np.arange(problem.count)
    pull_rounds = min(_PULL_ROUNDS, (iterations + 1) // 2) if len(problem.goals) > 1 else 0
    # Where limits keep a chain from its pole, the pole lets go halfway, so that the goal wins.
    pole_rounds = (iterations + 1) // 2 if not problem.bounds.free[0] else iterations
    last_gap = np.full(problem.count, np.inf)
    for iteration in range(iterations + 1):
        pose = problem.pose(turns)
        gap, _, pole_angle = problem.errors_of(pose)
        done = gap <= _MARGIN * problem.tolerances[0]
        if iteration < pole_rounds:
            done &= pole_angle <= problem.tolerances[2]
        if hand_over and iteration > pull_rounds + 1:
            done |= gap > _STALLED * last_gap
        done = (done & (iteration >= pull_rounds)) | (iteration == iterations)
        if done.any():
            result[..., items[done]], taken[items[done]] = turns.compress(done, -1), iteration
            if done.all():
                break
            left = np.flatnonzero(~done)
            problem, pose = take(problem, left), take(pose, left)
            turns, items, gap = turns.take(left, -1), items[left], gap[left]
        if iteration < pull_rounds:
            turns = pull_joints(problem, turns, 1 - iteration / pull_rounds)
            pose = problem.pose(turns)
        turns, pose = steer(problem, turns, pose, iteration < pole_rounds)
        turns, last_gap = sweep(problem, turns, pose), gap
    return result, taken
