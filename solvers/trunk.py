"""How a trunk gives way: damped least squares on a fixed schedule, first by its joints and then by its root.

No step is ever taken back, so the pose moves smoothly with the goals even where they cannot all be met.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.rotations import from_swing_twist
from ..maths.vectors import TINY, Array, clip, multiply, norm, smoothstep
from .limits import Bounds
from .methods import dls
from .problem import Problem
from .tasks import Measure, OrientationTask, ReachTask, stacked_jacobian
from .tree import Pose, forward

_JOINT_STEPS, _ROOT_STEPS, _MOST_STEPS = 3, 4, 40
_PULL = 0.4  # of the size: a soft goal that is further away pulls no harder
_SOFT, _ORIENTATION = 0.25, 0.3
_DAMPING, _TAUT_DAMPING = 0.7, 2.2  # a body that a soft goal has pulled taut would rock with the first
_MARGIN = 0.1  # of the tolerance


class _Lean:
    """The coordinates `x` (3, J, B) and the root's `shift` (3, B) reached so far, and the tasks now in force."""

    def __init__(self, problem: Problem, seed: Array) -> None:
        bounds, goals = problem.bounds, problem.goals
        self.problem, self.free = problem, bounds.free[:, None]
        self.rests = np.where(self.free, multiply(problem.rests, seed), problem.rests)
        self.x = bounds.project(bounds.coordinates(seed))[0] * ~self.free
        self.shift, self.steps = np.zeros((3, problem.count)), np.zeros(problem.count, int)
        self.soft = np.array([goal.soft for goal in goals])[:, None]
        self.weights = np.array([goal.weight for goal in goals])[:, None] * np.where(self.soft, _SOFT, 1)
        self.reach = ReachTask.of(goals, problem.parents, self.weights, np.where(self.soft, _PULL, np.inf))
        self.pose = self._pose()
        self.pursue(self.weights)

    def _pose(self) -> Pose:
        pose = forward(self.problem.parents, self.problem.offsets, self.rests, from_swing_twist(self.x))
        return Pose(pose.frames, pose.heads + self.shift[:, None])

    def pursue(self, weights: Array, turning: bool = True) -> None:
        """From now on, go for the goals with these weights (G, 1), and with `turning` for their orientations."""
        self.reach = replace(self.reach, weights=weights)
        self.turns = [
            OrientationTask(goal, moving, _ORIENTATION * weight)
            for goal, moving, weight in zip(self.problem.goals, self.reach.moving, weights[:, 0], strict=True)
            if turning and goal.orientation is not None
        ]
        self._measure()

    def _measure(self) -> None:
        self.reach_miss, self.turn_misses = self.reach.miss(self.pose), [task.miss(self.pose) for task in self.turns]

    def move(self, x: Array, shift: Array) -> None:
        self.x, self.shift = x, shift
        self.pose = self._pose()
        self._measure()

    def unmet(self) -> Array:
        allowed = _MARGIN * self.problem.tolerances
        flags: Array = ((self.reach_miss.errors > allowed[Measure.LENGTH]) & (self.reach.weights > 0)).any(0)
        for task, miss in zip(self.turns, self.turn_misses, strict=True):
            flags |= (miss.errors[0] > allowed[Measure.ANGLE]) & (task.weight > 0)
        return flags

    def step(self, bounds: Bounds, root_mobility: float, going: Array) -> None:
        """One step, of which each item takes the share `going` (B,)."""
        gaps = np.minimum(self.reach_miss.errors, self.reach.longest)
        damping = (gaps * self.reach.weights**2).sum(0) + 1e-9
        for task, miss in zip(self.turns, self.turn_misses, strict=True):
            damping += miss.errors[0] * task.weight**2
        taut = np.minimum(2 * (gaps * self.soft).sum(0) / _PULL, 1)
        residual = np.concatenate([miss.residual for miss in (self.reach_miss, *self.turn_misses)])
        shift_rates = np.zeros((len(residual), 3, self.problem.count))  # a shift turns nothing
        if root_mobility:
            shift_rates[: len(self.reach_miss.residual)] = self.reach.shift_jacobian(self.pose)
        rates = stacked_jacobian([self.reach, *self.turns], self.x, self.pose)
        linear = dls.Linear(self.x, residual, rates, shift_rates, root_mobility)
        x, shift, _ = dls.step(bounds, linear, (_DAMPING + (_TAUT_DAMPING - _DAMPING) * taut) * damping)
        self.steps += going > 0
        self.move(self.x + (x - self.x) * going, self.shift + shift * going)

    def run(self, bounds: Bounds, root_mobility: float, steps: int) -> None:
        for _ in range(steps):
            going = self.unmet()
            if not going.any():
                break
            self.step(bounds, root_mobility, going)

    def chase(self, root_mobility: float) -> None:
        """Go on after the soft goals for as long as each step brings them much nearer, fading out so as not to pop."""
        going = self.unmet().astype(float)
        for taken in range(1, _MOST_STEPS):
            if not going.any():
                break
            before = (self.reach_miss.errors * self.soft).sum(0)
            self.step(self.problem.bounds, root_mobility, going)
            going *= self.unmet()
            if taken >= _ROOT_STEPS:
                gained = before - (self.reach_miss.errors * self.soft).sum(0)
                going *= smoothstep(gained / clip(before, TINY, _PULL), 0.15, 0.4)


def give_way(problem: Problem, seed: Array, root_mobility: float) -> tuple[dls.Descent, Array]:
    """From the legal turns `seed`. Firm goals outrank soft ones, and their positions their orientations.

    Also returns how far the root moved (3, B).
    """
    lean, bounds = _Lean(problem, seed), problem.bounds
    firm, soft = lean.weights * ~lean.soft, lean.soft[:, 0]
    located, way, gaps = lean.reach.gaps(lean.pose)
    turning = lean.reach.moving[soft][:, None] * bounds.mobility
    levers = norm(located[:, soft, None] - lean.pose.heads[:, None])[:, None]
    if root_mobility and soft.any() and (turning * levers).max() < 1e-9:
        # No joint moves the soft goal, so the root starts from under it.
        gap = gaps[soft.argmax()]
        lean.steps += gap > 0
        lean.move(lean.x, way[:, soft.argmax()] * (np.minimum(gap, 2.0) if firm.any() else gap))
    elif root_mobility:
        root, *others = bounds.limits
        lean.run(Bounds([replace(root, stiffness=(1, 1, 1)), *others]), 0.0, _JOINT_STEPS)
    if soft.any():
        lean.chase(root_mobility)
        lean.pursue(firm)
    lean.run(bounds, root_mobility, _MOST_STEPS)
    if lean.turns:
        lean.pursue(firm, turning=False)
        lean.run(bounds, root_mobility, _ROOT_STEPS)
    turns = from_swing_twist(lean.x)
    return dls.Descent(np.where(lean.free, multiply(seed, turns), turns), lean.steps), lean.shift
