"""How a trunk gives way: damped least squares on a fixed schedule, first by its joints and then by its root.

No step is ever taken back, so the pose moves smoothly with the goals even where they cannot all be met.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.rotations import from_swing_twist, swing_twist_axes
from ..maths.vectors import TINY, Array, apply, clip, cross, multiply, norm, smoothstep
from .limits import Bounds
from .methods import dls
from .problem import Problem, missing_turn
from .tree import Pose, forward, lineage

_JOINT_STEPS, _ROOT_STEPS, _MOST_STEPS = 3, 4, 40
_PULL = 0.4  # of the size: a soft goal that is further away pulls no harder
_SOFT, _ORIENTATION = 0.25, 0.3
_DAMPING, _TAUT_DAMPING = 0.7, 2.2  # a body that a soft goal has pulled taut would rock with the first
_MARGIN = 0.1  # of the tolerance


class _Lean:
    """A problem's goals side by side, (3, G, B), and the coordinates and root shift reached so far."""

    def __init__(self, problem: Problem, seed: Array) -> None:
        bounds, goals = problem.bounds, problem.goals
        self.problem, self.seed, self.free = problem, seed, bounds.free[:, None]
        self.rests = np.where(self.free, multiply(problem.rests, seed), problem.rests)
        self.x = bounds.project(bounds.coordinates(seed))[0] * ~self.free
        self.shift, self.steps = np.zeros((3, problem.count)), np.zeros(problem.count, int)
        self.joints = [goal.joint for goal in goals]
        self.points, self.positions = (np.stack([getattr(g, name) for g in goals], 1) for name in ("point", "position"))
        exact = np.zeros((2, problem.count))
        self.near, self.far = np.stack([exact if goal.shell is None else goal.shell for goal in goals], 1)
        self.soft = np.array([goal.soft for goal in goals])[:, None]
        self.weights = np.array([goal.weight for goal in goals])[:, None] * np.where(self.soft, _SOFT, 1)
        self.oriented = [index for index, goal in enumerate(goals) if goal.orientation is not None]
        self.moves = np.zeros((len(goals), len(problem.parents), 1))
        for index, joint in enumerate(self.joints):
            self.moves[index, lineage(problem.parents, joint)] = 1
        self.look()

    def look(self) -> None:
        """Pose the tree, and measure each goal's `way` (3, G, B), signed `gap` (G, B) along it, and missing turn."""
        problem = self.problem
        pose = forward(problem.parents, problem.offsets, self.rests, from_swing_twist(self.x))
        self.pose = Pose(pose.frames, pose.heads + self.shift[:, None])
        self.located = self.pose.heads[:, self.joints] + apply(pose.frames[:, :, self.joints], self.points)
        apart = self.positions - self.located
        length = np.maximum(norm(apart), TINY)
        self.way, self.gap = apart / length, length - clip(length, self.near, self.far)
        self.turns = [missing_turn(problem.goals[i], pose.frames[:, :, self.joints[i]]) for i in self.oriented]

    def unmet(self, weights: Array, turning: bool = True) -> Array:
        allowed = _MARGIN * self.problem.tolerances
        flags: Array = ((np.abs(self.gap) > allowed[0]) & (weights > 0)).any(0)
        for index, turn in zip(self.oriented, self.turns, strict=True):
            flags |= (norm(turn) > allowed[1]) & bool(turning and weights[index, 0])
        return flags

    def step(self, bounds: Bounds, weights: Array, root_mobility: float, going: Array, turning: bool = True) -> None:
        """One step, of which each item takes the share `going` (B,)."""
        gap, count = np.where(self.soft, clip(self.gap, -_PULL, _PULL), self.gap), self.problem.count
        # Towards a shell only one direction counts, and within it none.
        along = self.way[:, None] * self.way * (gap != 0)
        counted = np.where(self.far > 0, along, np.eye(3)[:, :, None, None]) * weights
        axes = multiply(self.pose.frames, swing_twist_axes(self.x))
        levers = (self.located[:, :, None] - self.pose.heads[:, None]) * self.moves
        rates = np.einsum("abgn,bcgjn->agcjn", counted, cross(axes[:, :, None], levers[:, None]))
        rows, residuals = [rates.reshape(-1, *self.x.shape)], [(self.way * (gap * weights)).reshape(-1, count)]
        damping = (np.abs(gap) * weights**2).sum(0) + 1e-9
        for index, turn in zip(self.oriented, self.turns, strict=True) if turning else ():
            weight = _ORIENTATION * weights[index, 0]
            rows.append(axes * (self.moves[index] * weight))
            residuals.append(turn * weight)
            damping += norm(turn) * weight**2
        residual = np.concatenate(residuals)
        shifts = np.zeros((len(residual), 3, count))
        shifts[: len(rows[0])] = counted.swapaxes(1, 2).reshape(-1, 3, count)
        linear = dls.Linear(self.x, residual, np.concatenate(rows), shifts)
        taut = np.minimum(2 * (np.abs(gap) * self.soft).sum(0) / _PULL, 1)
        x, shift, _ = dls.step(bounds, linear, (_DAMPING + (_TAUT_DAMPING - _DAMPING) * taut) * damping, root_mobility)
        self.x, self.shift = self.x + (x - self.x) * going, self.shift + shift * going
        self.steps += going > 0
        self.look()

    def run(self, bounds: Bounds, weights: Array, root_mobility: float, steps: int, turning: bool = True) -> None:
        for _ in range(steps):
            going = self.unmet(weights, turning)
            if not going.any():
                break
            self.step(bounds, weights, root_mobility, going, turning)

    def chase(self, root_mobility: float) -> None:
        """Go on after the soft goals for as long as each step brings them much nearer, fading out so as not to pop."""
        going = self.unmet(self.weights).astype(float)
        for taken in range(1, _MOST_STEPS):
            if not going.any():
                break
            before = (np.abs(self.gap) * self.soft).sum(0)
            self.step(self.problem.bounds, self.weights, root_mobility, going)
            going *= self.unmet(self.weights)
            if taken >= _ROOT_STEPS:
                gained = before - (np.abs(self.gap) * self.soft).sum(0)
                going *= smoothstep(gained / clip(before, TINY, _PULL), 0.15, 0.4)


def give_way(problem: Problem, seed: Array, root_mobility: float) -> dls.Descent:
    """From the legal turns `seed`. Firm goals outrank soft ones, and their positions their orientations."""
    lean, bounds = _Lean(problem, seed), problem.bounds
    firm, soft = lean.weights * ~lean.soft, lean.soft[:, 0]
    turning = lean.moves[soft][:, None] * bounds.mobility
    levers = norm(lean.located[:, soft, None] - lean.pose.heads[:, None])[:, None]
    if root_mobility and soft.any() and (turning * levers).max() < 1e-9:
        # No joint moves the soft goal, so the root starts from under it.
        gap = lean.gap[soft.argmax()]
        lean.shift += lean.way[:, soft.argmax()] * (np.minimum(gap, 2.0) if firm.any() else gap)
        lean.steps += gap > 0
        lean.look()
    elif root_mobility:
        root, *others = bounds.limits
        lean.run(Bounds([replace(root, stiffness=(1, 1, 1)), *others]), lean.weights, 0.0, _JOINT_STEPS)
    if soft.any():
        lean.chase(root_mobility)
    lean.run(bounds, firm, root_mobility, _MOST_STEPS)
    if lean.oriented:
        lean.run(bounds, firm, root_mobility, _ROOT_STEPS, turning=False)
    turns = from_swing_twist(lean.x)
    return dls.Descent(np.where(lean.free, multiply(seed, turns), turns), lean.shift, lean.steps)
