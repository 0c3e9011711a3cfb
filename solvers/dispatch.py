"""Runs the chosen solver on a chain's problem, and the finish where it falls short."""

from dataclasses import dataclass, replace

import numpy as np

from ..maths.batches import take
from ..maths.vectors import Array, norm
from .bends import BendLayout
from .chain import Options, Solver
from .finish import finish
from .methods import ccd, dls, fabrik, two_bone
from .methods.moves import curl, follow, orient_tip, steer
from .methods.sweeps import iterate
from .prepare import limb_of
from .problem import Problem


@dataclass(frozen=True)
class Attempt:
    """turns (3, 3, J, B), their errors (3, B), the solver's iterations (B,) and where the finish ran (B,)."""

    turns: Array
    errors: Array
    iterations: Array
    finished: Array


def choose(solver: Solver, layout: BendLayout) -> Solver:
    """The analytic solver where it applies, else damped least squares."""
    if solver in (Solver.AUTO, Solver.TWO_BONE):
        return Solver.TWO_BONE if layout.links == 2 else Solver.DLS
    return solver


def attempt(problem: Problem, seed: Array, options: Options) -> Attempt:
    """Solve each item from its legal `seed`, with no restarts. `options.solver` is not AUTO."""
    if problem.slides is not None:
        turns, none = finish(problem, seed), np.zeros(problem.count, bool)
        return Attempt(turns, problem.errors(turns), none.astype(int), none)
    limb, goal = limb_of(problem), problem.goals[0]
    whole = options.solver == Solver.DLS and not problem.bounds.free[-1]  # a limited wrist needs the arm's help
    if limb is problem or whole:
        if limb is not problem and problem.poles:
            arm = seed[:, :, :-1]
            seed = np.concatenate([steer(limb, arm, limb.pose(arm))[0], seed[:, :, -1:]], 2)
        turns, iterations = _run(problem, seed, options)
    else:
        turns, iterations = _run(limb, seed[:, :, :-1], options)
        turns = orient_tip(problem, np.concatenate([turns, seed[:, :, -1:]], 2))
    if is_exact(problem, options.solver):  # nothing could do better, so nothing is missed
        return Attempt(turns, np.zeros((3, problem.count)), iterations, np.zeros(problem.count, bool))
    errors = problem.errors(turns)
    short = (errors > problem.tolerances).any(0)
    if options.solver == Solver.TWO_BONE and problem.bounds.free[0]:
        short = (errors > problem.tolerances)[:2].any(0)  # a free root has faced the pole by the knee's axis
    if short.any():
        items = np.flatnonzero(short)
        part, better = take(problem.without_pulls(), items), take(turns, items)
        if options.use_finish:
            better = finish(part, better)
        elif goal.orientation is not None and options.solver != Solver.TWO_BONE:  # position comes first
            loose = replace(part, goals=[replace(part.goals[0], orientation=None, axis=None)], poles=[])
            better = _run(loose, better, options)[0]
        turns[..., items], errors[:, items] = better, part.errors(better)
    return Attempt(turns, errors, iterations, np.asarray(short & options.use_finish))


def is_exact(problem: Problem, solver: Solver) -> bool:
    """Whether the solver's own pose is the best there is, reached or not."""
    if solver != Solver.TWO_BONE or not two_bone.is_exact(problem):
        return False
    goal = problem.goals[0]
    return goal.orientation is None or bool(problem.bounds.free[-1] and norm(goal.point).max() < 1e-9)


def _run(problem: Problem, seed: Array, options: Options) -> tuple[Array, Array]:
    oriented = problem.goals[0].orientation is not None
    if options.solver == Solver.TWO_BONE:
        return two_bone.solve(problem, seed), np.ones(problem.count, int)
    if options.solver == Solver.DLS and len(problem.parents) == 1 and not oriented:
        seed = follow(problem, seed, problem.goals[0].position[:, None])
    if options.use_finish and not oriented and (problem.poles or options.solver != Solver.DLS):
        seed = curl(problem, seed)
    if options.solver == Solver.DLS or oriented:
        seed, pose = (seed, None) if oriented else steer(problem, seed, problem.pose(seed))
        descent = dls.solve(problem, seed, options.iterations, pose=pose)
        return descent.turns, descent.iterations
    sweep = ccd.sweep if options.solver == Solver.CCD else fabrik.sweep
    return iterate(sweep, problem, seed, options.iterations, options.use_finish)
