"""The ways in: solve a chain's items each on its own or as a run of frames, or solve a whole tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..maths.batches import take
from ..maths.rotations import distance
from ..maths.vectors import Array, identity, norm, unit
from .bends import BendLayout, read_bend_layout
from .blend import made_legal
from .chain import DEFAULT_TOLERANCE, DEFAULTS, Chain, Options, Solution, Solver
from .continuity import ContinuousRun, RunEnds
from .dispatch import Attempt, attempt, choose, is_exact
from .finish import may_improve, restart
from .prepare import prepare
from .problem import Problem, pose_problem
from .tree import Goal, Tree, without
from .trunk import give_way


def solve_chain(
    chain: Chain,
    options: Options = DEFAULTS,
    layout: BendLayout | None = None,
    ends: RunEnds | None = None,
    restarts: bool = True,
) -> Solution:
    """The legal pose near the input that meets the goal, or the best there is.

    With `ends` the batch is a run of frames, and the poses are made continuous.
    Pass the same `layout` to keep several runs of one chain alike.
    """
    layout = layout or read_bend_layout(chain, options.solver)
    options = replace(options, solver=choose(options.solver, layout))
    limits = chain.tree.limits
    stilled = [held and not (limit.is_free or limit.fixed) for held, limit in zip(layout.held, limits, strict=True)]
    if any(stilled):  # a joint that the solver leaves alone still has its limit
        legal = np.where(np.array(stilled)[:, None], made_legal(limits, chain.tree.rotations), chain.tree.rotations)
        chain = replace(chain, tree=replace(chain.tree, rotations=legal))
    count, rotations = chain.goal.point.shape[-1], chain.tree.rotations.copy()
    moving = np.flatnonzero(~np.array(layout.held))
    none = np.zeros(count, bool)
    if not len(moving):
        return Solution(rotations, none.astype(int), none, none, options.solver)
    problem = prepare(chain, options, layout, in_order=ends is not None)
    result, jumps = solve_problem(
        problem, replace(options, use_restarts=options.use_restarts and restarts), ends, moving
    )
    turns = result.turns
    rotations[:, :, moving] = problem.rotations(turns)
    if ends is None or count == 1:
        rotations = _keep_met_input(chain, options, problem, rotations, moving)
    solution = Solution(rotations, result.iterations, result.finished, jumps, options.solver)
    return _unfold(chain, options, layout, problem, turns, solution)


def solve_problem(problem: Problem, options: Options, ends: RunEnds | None, moving: Array) -> tuple[Attempt, Array]:
    """The poses, and the frames (B,) that are reached by a jump. The problem has the `moving` joints of the `ends`."""
    result = attempt(problem, problem.bounds.clamp(problem.start), options)
    if ends is not None and problem.count > 1:
        run = ContinuousRun(problem, result, options)
        first, last = (
            None if pose is None else take(problem, place).turns(pose[:, :, moving, None])
            for pose, place in ((ends.first, slice(1)), (ends.last, slice(-1, None)))
        )
        jumps = run.make_continuous(replace(ends, first=first, last=last))
        return replace(result, turns=run.turns, finished=run.finished), jumps
    may_restart = options.use_restarts and options.use_finish and not is_exact(problem, options.solver)
    if may_restart and may_improve(problem, result.errors).any():
        result = replace(result, turns=restart(problem, result.turns))
    return result, np.zeros(problem.count, bool)


def _keep_met_input(chain: Chain, options: Options, problem: Problem, rotations: Array, moving: Array) -> Array:
    """A knee that is a little overstretched or askew is no pose of its hinge; leave it while it is on target."""
    if problem.normal is None or options.softness or chain.pulls:
        return rotations
    if np.abs(rotations - chain.tree.rotations).max((0, 1, 2)).min() > 0.35:
        return rotations
    given, turns = chain.tree.rotations, problem.turns(chain.tree.rotations[:, :, moving])
    met = (problem.errors(turns) <= problem.tolerances * [[0.5], [0.5], [1]]).all(0)
    if met.any() and problem.bounds.any:
        met &= distance(made_legal(chain.tree.limits, given), given).max(0) < 1e-6
    return np.where(met, given, rotations)


def _unfold(
    chain: Chain, options: Options, layout: BendLayout, problem: Problem, turns: Array, solution: Solution
) -> Solution:
    """Where joints were taken for twist bones by their look alone and the limb falls short, let them bend."""
    if not options.use_finish or options.softness or not any(layout.held):
        return solution
    short = np.flatnonzero((problem.errors(turns)[0] > problem.tolerances[0]) & (norm(problem.to_goal) < problem.reach))
    if not len(short):
        return solution
    posed = take(replace(chain, tree=replace(chain.tree, rotations=solution.rotations)), short)
    loose = read_bend_layout(posed, Solver.DLS, guess_twist=False)
    if loose.held != layout.held and read_bend_layout(posed, Solver.DLS).held == layout.held:
        solution.rotations[..., short] = solve_chain(posed, replace(options, solver=Solver.DLS), loose).rotations
        solution.finished[short] = True
    return solution


def bend_direction(chain: Chain, solver: Solver = Solver.AUTO) -> Array | None:
    """(3, B): the side on which a pole would leave the input pose as it is. None if the chain cannot bend."""
    layout = read_bend_layout(replace(chain, pole=None), solver)
    if layout.normal is None:
        return None
    problem = prepare(replace(chain, pole=chain.goal.position), DEFAULTS, layout)
    pole = problem.poles[0]
    return unit(pole.bend(problem.pose(problem.start), pole.line))


@dataclass(frozen=True)
class TreeSolution:
    """rotations (3, 3, J, B), how far the root moved (3, B), and the iterations (B,)."""

    rotations: Array
    shift: Array
    iterations: Array


@dataclass(frozen=True)
class Leeway:
    """How a tree gives way: first its joints and only then, with a `root_mobility` above 0, its root.

    At a mobility of 1 the root moves by `size` (B,) as readily as a joint turns a radian. Tolerances are shares of
    that size too. The limits of the joints in `homes` count from those rotations (3, 3, B), not from the rest pose.
    """

    size: Array
    homes: dict[int, Array] = field(default_factory=dict)
    root_mobility: float = 0.0


def solve_tree(tree: Tree, goals: Sequence[Goal], leeway: Leeway) -> TreeSolution:
    """Meet several weighted goals at once, which may have shells."""
    size, held, rotations = leeway.size, [limit.fixed for limit in tree.limits], tree.rotations.copy()
    welded, movable = without(tree, goals, held)
    if not movable:
        return TreeSolution(rotations, np.zeros((3, len(size))), np.zeros(len(size), int))
    frames = {held[:joint].count(False): (home, identity(1)) for joint, home in leeway.homes.items()}
    problem = pose_problem(welded, movable, size, (DEFAULT_TOLERANCE * size, DEFAULTS.angle_tolerance), frames)
    descent, shift = give_way(problem, problem.bounds.clamp(problem.start), leeway.root_mobility)
    rotations[:, :, ~np.array(held)] = problem.rotations(descent.turns)
    return TreeSolution(rotations, shift * size, descent.iterations)
