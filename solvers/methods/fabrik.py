"""Forward and backward reaching: drag the chain to the goal by its tip, then back to its place by its root.

Links carry whole frames, not just end points, so that limits hold in both passes and cones cannot spin.
"""

import numpy as np

from ...maths.rotations import arc
from ...maths.vectors import Array, apply, multiply, transpose
from ..problem import Problem
from ..tree import Pose
from .moves import follow


def sweep(problem: Problem, turns: Array, pose: Pose) -> Array:
    ends = np.empty(pose.heads.shape)
    end, below = problem.goals[0].position, None
    for joint in reversed(range(len(problem.parents))):
        ends[:, joint] = end
        if joint == 0:
            break
        link, frame = problem.links[:, joint], pose.frames[:, :, joint]
        frame = multiply(arc(apply(frame, link), end - pose.heads[:, joint]), frame)
        if below is not None and not problem.bounds.free[joint + 1]:
            rest = problem.rests[:, :, joint + 1]
            turn = problem.bounds.clamp_joint(multiply(transpose(multiply(frame, rest)), below), joint + 1)
            frame = multiply(below, transpose(multiply(rest, turn)))
        end, below = end - apply(frame, link), frame
    return follow(problem, turns, ends)
