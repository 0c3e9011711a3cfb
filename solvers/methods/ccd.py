"""Cyclic coordinate descent: from the tip inwards, each joint points the tip at the goal."""

from ...maths.vectors import Array, apply, unapply
from ..problem import Problem
from ..tree import Pose
from .moves import aim


def sweep(problem: Problem, turns: Array, pose: Pose) -> Array:
    goal = problem.goals[0]
    # Going inwards, nothing above a joint has moved yet, so the goal can be put in every rest frame at once.
    wanted = apply(turns, unapply(pose.frames, goal.position[:, None] - pose.heads))
    turns, tip = turns.copy(), goal.point
    for joint in reversed(range(len(problem.parents))):
        turns[:, :, joint] = turn = aim(problem.bounds, joint, turns[:, :, joint], tip, wanted[:, joint])
        tip = problem.offsets[:, joint] + apply(problem.rests[:, :, joint], apply(turn, tip))
    return turns
