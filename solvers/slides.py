"""Places a chain's sliding joints. Each is solved as a hinge whose angle stands for its travel, so that limits,
restarts and continuity serve it as they serve any joint.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..maths.rotations import about
from ..maths.vectors import Array, Y, apply, clip, multiply
from .chain import Chain, Options, Solver
from .continuity import RunEnds
from .limits import Limit
from .problem import pose_problem, twist_of
from .solve import solve_problem
from .tree import without


@dataclass(frozen=True)
class Slid:
    """A pose of the whole chain: the joints' `travels` (J, B) and `rotations` (3, 3, J, B), and its `jumps` (B,).

    `stand_ins` (3, 3, J, B) are what a `RunEnds` must have for the sliding joints.
    """

    travels: Array
    rotations: Array
    stand_ins: Array
    jumps: Array


def place_slides(
    chain: Chain, ways: Array, travels: Array, size: float, options: Options, ends: RunEnds | None
) -> Slid:
    """Slides and turns share the way to the goal: a move by `size` counts like a turn by a radian.

    The chain stands at `travels` (J, B). A unit more of one moves its joint by `ways` (3, J, B), in its own frame.
    """
    tree, limits = chain.tree, list(chain.tree.limits)
    offsets, rests, rotations = tree.offsets.copy(), tree.rests.copy(), tree.rotations.copy()
    slides = {joint: limit.slide for joint, limit in enumerate(limits) if limit.slide}
    middles = np.zeros((len(limits), 1))
    for joint, slide in slides.items():
        middles[joint], half = (slide.low + slide.high) / 2, (slide.high - slide.low) / 2 / size
        rests[:, :, joint], off = multiply(rests[:, :, joint], rotations[:, :, joint]), travels[joint] - middles[joint]
        offsets[:, joint] -= apply(rests[:, :, joint], ways[:, joint] * off)
        rotations[:, :, joint] = about(Y.repeat(len(off), 1), clip(off / size, -half, half))
        limits[joint] = Limit((0, -half, 0), (0, half, 0), stiffness=(0, slide.stiffness, 0))
    twists = {joint for joint in chain.hints.twist_joints if joint and limits[joint].is_free}
    held = np.array([limit.fixed or joint in twists for joint, limit in enumerate(limits)])
    hinged = replace(tree, offsets=offsets, rests=rests, rotations=rotations, limits=tuple(limits))
    welded, goals = without(hinged, [chain.goal], held.tolist())
    # The turns are solved again with these travels, and must then have some of the tolerance left.
    tolerances = options.tolerance / 4, options.angle_tolerance / 4
    problem = pose_problem(welded, goals, np.full(travels.shape[1], size), tolerances)
    problem, moving = replace(problem, slides=ways[:, ~held]), np.flatnonzero(~held)
    result, jumps = solve_problem(problem, replace(options, solver=Solver.DLS, use_finish=True), ends, moving)
    rotations[:, :, moving] = problem.rotations(result.turns)
    sliding = ways.any(0)
    travels = np.where(sliding, middles + size * twist_of(rotations), 0)
    return Slid(travels, np.where(sliding, tree.rotations, rotations), rotations, jumps)
