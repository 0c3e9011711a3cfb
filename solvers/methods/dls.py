"""Damped least squares: Levenberg-Marquardt steps on the tasks, in swing and twist, kept inside the limits."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...maths.batches import take
from ...maths.rotations import from_swing_twist
from ...maths.vectors import Array, apply, clip, dot, inverse, multiply
from ..limits import Bounds
from ..problem import Problem
from ..tasks import ObstacleTask, OrientationTask, PoleTask, PositionTask, Task, moved_by, stacked_jacobian, with_slides
from ..tree import Pose

_LONGEST_STEP = 0.6  # radians; further than this the linear model means little
_MARGIN = 0.4  # of the tolerance, so that rounding to a file's precision cannot undo a reach


@dataclass(frozen=True)
class Weights:
    """What a radian of orientation or pole error, and a unit of a soft goal's gap or of depth in an obstacle,
    count beside a unit of gap.
    """

    orientation: float = 0.3
    pole: float = 0.1
    pull: float = 0.1
    obstacle: float = 0.5


@dataclass(frozen=True)
class Descent:
    """turns (3, 3, J, B), and the steps taken (B,)."""

    turns: Array
    iterations: Array


@dataclass(frozen=True)
class Linear:
    """The linear model at coordinates `x` (3, J, B): the `residual` (M, B) and its `rates` (M, 3, J, B).

    Where the root may move, `shift_rates` (M, 3, B) are the rates by its shift, and `root_mobility` is above 0.
    """

    x: Array
    residual: Array
    rates: Array
    shift_rates: Array = field(default_factory=lambda: np.empty(0))
    root_mobility: float = 0.0


@dataclass(frozen=True)
class _State:
    x: Array
    pose: Pose
    residual: Array
    cost: Array
    met: Array


def solve(
    problem: Problem,
    seed: Array,
    iterations: int,
    weights: Weights = Weights(),
    *,
    patience: float = 1e-2,
    pose: Pose | None = None,
) -> Descent:
    """Descend from the turns `seed`. An item stops when met, or when steps cut its cost by less than `patience`.

    A caller that has the `pose` of a legal seed saves its cost by passing it.
    """
    bounds, count = problem.bounds, problem.count
    free = bounds.free[:, None]
    # Free joints count from the seed, far from the half turn where swing and twist blur.
    x = bounds.project(bounds.coordinates(seed))[0] * ~free if bounds.any else np.zeros(seed.shape[1:])
    if free.any():
        problem = replace(problem, rests=_chosen(free, multiply(problem.rests, seed), problem.rests))
    final_x, steps = x.copy(), np.zeros(count, int)
    items, damping, slow = np.arange(count), np.full(count, 0.5), np.zeros(count)
    going = np.ones(count, bool)
    tasks = tasks_of(problem, weights)
    state = _evaluate(problem, tasks, x, pose)
    for iteration in range(iterations + 1):
        done = going & (state.met | (slow >= 3) | (iteration == iterations))
        if done.any():
            ended = items[done]
            final_x[..., ended] = state.x.compress(done, -1)
            steps[ended], going[done] = iteration, False
            left = np.flatnonzero(going)
            if not len(left):
                break
            if len(left) < 0.9 * len(going):  # a few finished items cost less to carry along than to cut out
                problem, state = take(problem, left), take(state, left)
                items, damping, slow, going = items[left], damping[left], slow[left], going[left]
                tasks = tasks_of(problem, weights)
        rates = stacked_jacobian(tasks, state.x, state.pose)
        if problem.slides is not None:
            rates = with_slides(rates, tasks, state.pose, problem.slides)
        linear = Linear(state.x, state.residual, rates)
        x, _, promised = step(bounds, linear, damping * (state.cost + 1e-9))
        trial = _evaluate(problem, tasks, x)
        gain = state.cost - trial.cost
        quality = gain / np.maximum(state.cost - promised, 1e-30)
        damping = damping * (1 + 4 * clip(1 - 2 * quality, 0, 1) - 0.6 * clip(4 * quality - 2, 0, 1))
        slow = np.where(gain > patience * state.cost, 0, slow + np.where(gain > 0, 1, 0.4))
        state = _better(state, trial, gain > 0)
    turns = from_swing_twist(final_x)
    return Descent(_chosen(free, multiply(seed, turns), turns) if free.any() else turns, steps)


def _chosen(joints: Array, these: Array, others: Array) -> Array:
    return these if joints.all() else np.where(joints, these, others)


def _better(old: _State, new: _State, improved: Array) -> _State:
    if not improved.all():
        back = np.flatnonzero(~improved)
        for name in ("x", "residual", "cost", "met"):
            getattr(new, name)[..., back] = getattr(old, name)[..., back]
        new.pose.frames[..., back], new.pose.heads[..., back] = old.pose.frames[..., back], old.pose.heads[..., back]
    return new


def tasks_of(problem: Problem, weights: Weights) -> list[Task]:
    """What has no weight is left out."""
    tasks: list[Task] = []
    for goal in problem.goals:
        moving = moved_by(problem.parents, goal.joint)
        tasks.append(PositionTask(goal, moving, goal.weight * (weights.pull if goal.soft else 1)))
        if goal.orientation is not None and weights.orientation:
            tasks.append(OrientationTask(goal, moving, goal.weight * weights.orientation))
    if weights.pole:
        tasks += [PoleTask(pole, weights.pole) for pole in problem.poles]
    if weights.obstacle:
        tasks += [ObstacleTask(obstacle, problem.goals[0], weights.obstacle) for obstacle in problem.obstacles]
    return tasks


def _evaluate(problem: Problem, tasks: list[Task], x: Array, pose: Pose | None = None) -> _State:
    pose = pose or problem.pose(from_swing_twist(x) if x.any() else None)
    allowed, rows, met = _MARGIN * problem.tolerances, [], np.ones(problem.count, bool)
    for task in tasks:
        residual, errors = task.miss(pose)
        rows.append(residual)
        met &= errors.max(0) <= allowed[task.measure]
    residual = np.concatenate(rows)
    return _State(x, pose, residual, dot(residual, residual), met)


def step(bounds: Bounds, state: Linear, damping: Array) -> tuple[Array, Array, Array]:
    """The next coordinates, the root's further shift, and the cost that the linear model promises there."""
    rates, shift_rates, root_mobility = state.rates, state.shift_rates, state.root_mobility
    diagonal = np.eye(len(rates))[..., None] * damping
    if root_mobility:
        diagonal += root_mobility * np.einsum("acn,bcn->abn", shift_rates, shift_rates)

    def moved(force: Array) -> Array:
        shift: Array = root_mobility * np.einsum("acn,an->cn", shift_rates, force)
        return shift

    def forces(mobile: Array, wanted: Array) -> Array:
        gram = np.einsum("acjn,bcjn->abn", mobile, rates) + diagonal
        if len(gram) == 3 and len(damping) > 200:  # LAPACK takes small systems one at a time
            return apply(inverse(gram + 1e-7 * gram * np.eye(3)[..., None]), wanted)
        return np.linalg.solve(gram.transpose(2, 0, 1), wanted.T[..., None])[..., 0].T.copy()

    def left_over(x: Array, force: Array) -> Array:
        left: Array = state.residual - np.einsum("acjn,cjn->an", rates, x - state.x)
        return left - np.einsum("acn,cn->an", shift_rates, moved(force)) if root_mobility else left

    mobile = rates * bounds.mobility if bounds.any or bounds.stiff else rates
    force = forces(mobile, state.residual)
    wish = state.x + np.einsum("acjn,an->cjn", mobile, force)
    x, rim = bounds.project(wish) if bounds.any else (wish, None)
    for _ in range(2 if bounds.any else 0):  # what a limit stopped, the other joints take over
        stopped = x != wish
        if not stopped.any():
            break
        mobile = _along_limits(bounds, mobile, x, stopped, rim)
        extra = forces(mobile, left_over(x, force) - damping * force)
        force, wish = force + extra, x + np.einsum("acjn,an->cjn", mobile, extra)
        x, rim = bounds.project(wish)
    share = _LONGEST_STEP / np.maximum(np.abs(x - state.x).max((0, 1)), _LONGEST_STEP)
    x, force = state.x + (x - state.x) * share, force * share
    left = left_over(x, force)
    return x, moved(force) if root_mobility else np.zeros((3, 1)), dot(left, left)


def _along_limits(bounds: Bounds, rates: Array, x: Array, stopped: Array, rim: Array | None) -> Array:
    """`rates` without the motion that would press on the limits just met."""
    walls = stopped & ((x <= bounds.low) | (x >= bounds.high))
    if rim is None:
        return np.asarray(rates * ~walls)
    walls[::2] &= rim * rim < 0.5  # the end of a cone's axis is rim, not wall
    mobile: Array = rates * ~walls
    outward = mobile[:, 0] * rim[0] + mobile[:, 2] * rim[1]
    mobile[:, ::2] -= outward[:, None] * rim
    return mobile
