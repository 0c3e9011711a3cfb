"""Spends a solved chain's spare freedom on leaving its obstacles. The goal comes first, and the pole last."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..maths.batches import take
from ..maths.rotations import about, change
from ..maths.vectors import Array, multiply, unapply, unit
from .bends import BendLayout
from .chain import Chain, Options, Solver
from .finish import ITERATIONS
from .methods import dls
from .obstacles import Obstacle
from .prepare import limb_of, prepare
from .problem import Problem

_SWIVELS = np.radians([40.0, -40, 100, -100, 180])
_SLIDES = (0.3, 0.2, 0.15, 0.1, 0.05, 0.02)  # radians
_BRISK = 0.25  # radians from one frame to the next
_STAGES = (dls.Weights(), dls.Weights(obstacle=0.03), dls.Weights(obstacle=0))


def clear_chain(
    chain: Chain, options: Options, layout: BendLayout, obstacles: Sequence[Obstacle]
) -> tuple[Array, Array]:
    """Rotations (3, 3, J, B) near the chain's own that keep its tip where it is and its links out of the
    obstacles, and the depth (B,) that is left. Each obstacle has one radius (1, B), in solve space.
    The batch is a run of frames.
    """
    rotations, size = chain.tree.rotations.copy(), np.maximum(chain.length, 1e-30)
    moving = np.flatnonzero(~np.array(layout.held))
    if not len(moving):
        return rotations, np.zeros(len(size))
    pose, goal = chain.tree.pose(rotations), chain.goal
    frame = None if goal.orientation is None else pose.frames[:, :, goal.joint]
    still = replace(chain, goal=replace(goal, position=pose.locate(goal), orientation=frame), pole=None, pulls=[])
    problem = prepare(still, replace(options, solver=Solver.DLS, softness=0.0), layout)
    root, limb, scaled = problem.offsets[:, 0], limb_of(problem), []
    for obstacle in obstacles:
        axis = obstacle.axis if obstacle.is_floor else obstacle.axis / size
        whole = Obstacle(obstacle.start / size, axis, obstacle.radius / size, obstacle.is_floor)
        spared = whole.sparing(root, limb.goals[0].position, len(limb.parents))
        # An oriented hand has no freedom to spend.
        hand = np.full((len(moving) - len(limb.parents), len(size)), -np.inf)
        scaled.append(replace(spared, radius=np.concatenate([spared.radius, hand])))
    problem = replace(problem, obstacles=scaled)
    turns, depth = problem.start.copy(), _depth(problem, problem.start)
    inside = np.flatnonzero(depth > problem.tolerances[0])
    if not len(inside):
        return rotations, depth * size
    part = take(problem, inside)
    found = _slide_back(part, _leave(part))
    better = _misfit(part, found) < depth[inside]
    turns[..., inside[better]] = found[..., better]
    _keep_sides(problem, turns)
    moved = np.flatnonzero((turns != problem.start).any((0, 1, 2)))
    rotations[:, :, moving[:, None], moved] = problem.rotations(turns)[..., moved]
    return rotations, _depth(problem, turns) * size


def _depth(problem: Problem, turns: Array) -> Array:
    points = problem.pose(turns).points(problem.goals[0])
    deepest: Array = np.max([obstacle.overlap(points)[0].max(0) for obstacle in problem.obstacles], 0)
    return deepest


def _misfit(problem: Problem, turns: Array) -> Array:
    """(B,): the depth that is left, and infinite where the tip has moved."""
    return np.where((problem.errors(turns) > problem.tolerances / 2).any(0), np.inf, _depth(problem, turns))


def _descend(problem: Problem, turns: Array) -> Array:
    for weights in _STAGES:
        turns = dls.solve(problem, turns, ITERATIONS, weights).turns
    return turns


def _leave(problem: Problem) -> Array:
    """Slide out; where that leads nowhere, try again with the chain swung about the line to its goal."""
    turns = _descend(problem, problem.bounds.clamp(problem.start))
    stuck = np.flatnonzero(_misfit(problem, turns) > problem.tolerances[0])
    if not len(stuck):
        return turns
    tries = len(_SWIVELS) + 1
    spread = take(problem, stuck.repeat(tries))
    line = unapply(spread.rests[:, :, 0], unit(limb_of(spread).to_goal))
    seeds = spread.start.copy()
    seeds[:, :, 0] = multiply(about(line, np.tile([0, *_SWIVELS], len(stuck))), seeds[:, :, 0])
    found = _descend(spread, spread.bounds.clamp(seeds))
    cost = (_misfit(spread, found) + 2e-3 * change(found, spread.start)).reshape(-1, tries)
    turns[..., stuck] = found[..., tries * np.arange(len(stuck)) + cost.argmin(1)]
    return turns


def _slide_back(problem: Problem, turns: Array) -> Array:
    """A descent overshoots. Draw the pose back towards the input until it rests on the obstacle."""
    turns, allowed = turns.copy(), np.maximum(_misfit(problem, turns), problem.tolerances[0])
    for longest in _SLIDES:
        apart = change(turns, problem.start)
        seeds = problem.bounds.blend(turns, problem.start, np.minimum(longest / np.maximum(apart, 1e-9), 1))
        found = dls.solve(problem, problem.bounds.clamp(seeds), ITERATIONS).turns
        better = (_misfit(problem, found) <= allowed) & (change(found, problem.start) < apart)
        turns[..., better] = found[..., better]
        if (apart - change(turns, problem.start)).max() < 1e-3:
            break
    return turns


def _keep_sides(problem: Problem, turns: Array) -> None:
    """Where a frame passes an obstacle on another side than the one before it, carry that one's side on."""
    usual = _BRISK + 2 * change(problem.start[..., 1:], problem.start[..., :-1])
    for frame in range(1, problem.count):
        before, here = turns[..., frame - 1, None], turns[..., frame, None]
        step = change(before, here)[0]
        if step > usual[frame - 1]:
            part = take(problem, slice(frame, frame + 1))
            carried = _slide_back(part, _descend(part, before))
            allowed = np.maximum(_misfit(part, here), part.tolerances[0])
            if _misfit(part, carried)[0] <= allowed[0] and change(before, carried)[0] < step:
                here[:] = carried
