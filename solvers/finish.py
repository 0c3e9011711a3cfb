"""What takes over where a solver stalls: damped least squares in order of priority, then fixed restarts."""

from collections.abc import Callable

import numpy as np

from ..maths.batches import take
from ..maths.rotations import distance, from_swing_twist
from ..maths.vectors import Array, clip, norm
from .limits import Bounds
from .methods import dls
from .methods.moves import orient_tip, straighten
from .problem import Problem

ITERATIONS = 40
RESTART_ROUNDS = (8, 16, 40)
_PATIENCE = 1e-4
_ITEMS_AT_ONCE = 60_000  # joints times seeds; bounds the memory of restarts


def descend(problem: Problem, turns: Array) -> Array:
    """Try for everything; where that fails let go of poles, then of orientation, keeping what was won."""
    stages = [(dls.Weights(), 3)]
    if problem.poles or any(goal.soft for goal in problem.goals):
        stages += [(dls.Weights(pole=0.01), 2), (dls.Weights(pole=0), 2)]
    if any(goal.orientation is not None for goal in problem.goals):
        stages += [(dls.Weights(0.02, 0), 1), (dls.Weights(0, 0), 1)]
    turns, items = turns.copy(), np.arange(problem.count)
    for stage, (weights, ranks) in enumerate(stages):
        if stage:
            left = np.flatnonzero((problem.errors(take(turns, items)) > problem.tolerances)[:ranks].any(0))
            if not len(left):
                break
            problem, items = take(problem.without_pulls(), left), items[left]
        turns[..., items] = dls.solve(problem, take(turns, items), ITERATIONS, weights, patience=_PATIENCE).turns
    return turns


def finish(problem: Problem, turns: Array) -> Array:
    """Bring a chain from `turns` to the best pose near them."""
    if problem.slides is not None:  # its links have no set length to be straightened to
        return descend(problem, turns)
    goal = problem.goals[0]
    beyond = norm(problem.to_goal) >= problem.reach
    turns = _where(beyond, straighten, problem, turns)
    turns = _where(~beyond | problem.bounds.any, descend, problem, turns)
    # Close to full stretch the descent crawls; start it again from nearly straight.
    gap = problem.errors(turns)[0]
    taut = np.flatnonzero((gap > problem.tolerances[0]) & (norm(problem.to_goal) > 0.9 * problem.reach) & ~beyond)
    if len(taut):
        part = take(problem.without_pulls(), taut)
        again = descend(part, straighten(part, turns[..., taut]))
        turns[..., taut] = np.where(part.errors(again)[0] < gap[taut], again, turns[..., taut])
    if goal.orientation is not None and norm(goal.point).max() < 1e-9:
        turns = orient_tip(problem, turns)
    return turns


def _where(chosen: Array, move: Callable[[Problem, Array], Array], problem: Problem, turns: Array) -> Array:
    if chosen.all():
        return move(problem, turns)
    if chosen.any():
        items, turns = np.flatnonzero(chosen), turns.copy()
        turns[..., items] = move(take(problem, items), take(turns, items))
    return turns


def may_improve(problem: Problem, errors: Array) -> Array:
    """(B,): where a chain falls short, and another start might do better."""
    short = np.asarray((errors > problem.tolerances)[:2].any(0))
    if problem.bounds.any:
        return short
    lengths = norm(problem.links)
    least = np.maximum(
        norm(problem.to_goal) - problem.reach, 2 * lengths.max(0) - problem.reach - norm(problem.to_goal)
    )
    return np.asarray(short & (errors[0] > least + problem.tolerances[0]))


def shortfall(problem: Problem, errors: Array) -> Array:
    """One figure (B,) to rank poses by: 0 when met, and any gap outweighs any angle."""
    gap, angle = np.where(errors > problem.tolerances, errors, 0)[:2]
    return np.asarray(np.where(gap > 0, 1 + gap, angle / 4))


def restart(problem: Problem, turns: Array, rounds: tuple[int, ...] = RESTART_ROUNDS) -> Array:
    """Get out of dead ends: descend from fixed legal poses, and keep the best result nearest the input pose."""
    problem, turns, used = problem.without_pulls(), turns.copy(), 0
    errors = problem.errors(turns)
    for count in rounds:
        pending = may_improve(problem, errors)
        if used:  # beyond its length one round is enough to find the better side
            pending &= norm(problem.to_goal) < problem.reach
        stuck = np.flatnonzero(pending)
        at_once = max(1, _ITEMS_AT_ONCE // (count * len(problem.parents)))
        for first in range(0, len(stuck), at_once):
            items = stuck[first : first + at_once]
            part = take(problem, items)
            best = alternatives(part, count, used)[..., 0]
            best = finish(part, best)
            found = part.errors(best)
            old, new = shortfall(part, errors[:, items]), shortfall(part, found)
            better = (new < old - 2e-3) | ((new == 0) & (old > 0))
            turns[..., items[better]], errors[:, items[better]] = best[..., better], found[:, better]
        used += count
    return turns


def alternatives(problem: Problem, count: int, skip: int = 0) -> Array:
    """(3, 3, J, B, count): where descents from `count` fixed poses end, best first."""
    spread = take(problem, np.arange(problem.count).repeat(count))
    seeds = np.tile(fixed_seeds(problem.bounds, count, skip), problem.count)
    turns = dls.solve(spread, seeds, ITERATIONS, dls.Weights(pole=0)).turns
    change = np.sqrt((distance(turns, spread.start) ** 2).mean(0))
    order = (shortfall(spread, spread.errors(turns)) + 1e-5 * change).reshape(-1, count).argsort(1, kind="stable")
    turns = turns.reshape(*turns.shape[:3], -1, count)
    return np.take_along_axis(turns, order[None, None, None], -1)


def fixed_seeds(bounds: Bounds, count: int, skip: int) -> Array:
    """Legal turns (3, 3, J, count), the same on every run. Every second one curls all joints the same way."""
    shares = np.random.default_rng(skip).random((3, len(bounds.limits), count))
    shares[:, :, ::2] = 0.8 * shares[:, :1, ::2] + 0.2 * shares[:, :, ::2]
    widest = np.array([2.0, np.pi, 2.0])[:, None, None]
    middle = np.zeros(bounds.low.shape)
    middle[1] = bounds.middle
    low, high = (clip(side, middle - widest, middle + widest) for side in (bounds.low, bounds.high))
    return from_swing_twist(bounds.project(low + (high - low) * shares)[0])
