"""A tree and its goals in the form that the solvers share: unit size, and every joint in its limit's frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..maths.rotations import arc, to_vector
from ..maths.vectors import Array, apply, identity, multiply, norm, transpose
from .limits import Bounds, bounds_of
from .obstacles import Obstacle
from .poles import Pole
from .tree import Goal, Pose, Tree, forward

POLE_TOLERANCE = 2e-3


@dataclass(frozen=True)
class Problem:
    """Solvers work on `turns` (3, 3, J, B); a joint's rotation is `before @ turn @ after`.

    Lengths are shares of the size given to `pose_problem`. `start` is the input pose as turns.
    `tolerances` (3, B) holds the gap, angle and pole angle that count as met.
    For a chain, `normal` (3, B) is the axis of its bend in the first joint's frame, and `hinted`
    says that the rig or a pole chose it, so a straight chain should always bend that way.
    Only damped least squares heeds a chain's `obstacles`, and only it can solve one with `slides` (3, J, B). Where
    those are not zero, the joint does not turn: it moves by that vector of its own frame for each radian of twist.
    """

    parents: tuple[int, ...]
    bounds: Bounds
    offsets: Array
    rests: Array
    start: Array
    before: Array | None
    after: Array | None
    goals: list[Goal]
    poles: list[Pole]
    tolerances: Array
    normal: Array | None = None
    hinted: bool = False
    obstacles: list[Obstacle] = field(default_factory=list)
    slides: Array | None = None

    @property
    def count(self) -> int:
        return int(self.offsets.shape[-1])

    @cached_property
    def links(self) -> Array:
        """For a chain, (3, J, B): from each joint to the next, or to the tip, in the joint's frame."""
        return np.concatenate([self.offsets[:, 1:], self.goals[0].point[:, None]], 1)

    @cached_property
    def reach(self) -> Array:
        """Never 0, even where all joints coincide, as lengths are divided by it."""
        travel = 0 if self.slides is None else (norm(self.slides) * self.bounds.high[1]).sum(0)
        total: Array = np.maximum(norm(self.links).sum(0) + travel, 1e-30)
        return total

    @cached_property
    def to_goal(self) -> Array:
        """For a chain, from its root to its goal."""
        vector: Array = self.goals[0].position - self.offsets[:, 0]
        return vector

    def pose(self, turns: Array | None) -> Pose:
        """With no `turns` it is at rest."""
        if self.slides is None or turns is None:
            return forward(self.parents, self.offsets, self.rests, turns)
        offsets = self.offsets + apply(self.rests, self.slides * twist_of(turns))
        return forward(self.parents, offsets, self.rests, np.where(self.slides.any(0), identity(1, 1), turns))

    def rotations(self, turns: Array) -> Array:
        if self.before is None or self.after is None:
            return turns
        return multiply(multiply(self.before, turns), self.after)

    def turns(self, rotations: Array) -> Array:
        if self.before is None or self.after is None:
            return rotations
        return multiply(multiply(transpose(self.before), rotations), transpose(self.after))

    def errors(self, turns: Array) -> Array:
        return self.errors_of(self.pose(turns))

    def errors_of(self, pose: Pose) -> Array:
        """(3, B): the worst gap, orientation error and pole angle of each item."""
        errors = np.zeros((3, self.count))
        for goal in self.goals:
            if not goal.soft:
                errors[0] = np.maximum(errors[0], norm(goal.position - pose.locate(goal)))
                if goal.orientation is not None:
                    errors[1] = np.maximum(errors[1], norm(missing_turn(goal, pose.frames[:, :, goal.joint])))
        for pole in self.poles:
            errors[2] = np.maximum(errors[2], np.abs(pole.error(pose)))
        return errors

    def without_pulls(self) -> Problem:
        return replace(self, goals=[goal for goal in self.goals if not goal.soft])


def twist_of(turns: Array) -> Array:
    """The angles of turns (3, 3, ...) about Y."""
    angles: Array = np.arctan2(turns[0, 2], turns[0, 0])
    return angles


def missing_rotation(goal: Goal, frame: Array) -> Array:
    """The rotation, in solve space, that would give `frame` the goal's orientation."""
    assert goal.orientation is not None
    if goal.axis is None:
        return multiply(goal.orientation, transpose(frame))
    return arc(apply(frame, goal.axis), apply(goal.orientation, goal.axis))


def missing_turn(goal: Goal, frame: Array) -> Array:
    return to_vector(missing_rotation(goal, frame))


def pose_problem(
    tree: Tree,
    goals: Sequence[Goal],
    size: Array,
    tolerances: tuple[Array | float, float],
    frames: dict[int, tuple[Array, Array]] | None = None,
) -> Problem:
    """Restate a tree with no fixed joints. `size` (B,) becomes length 1; `tolerances` is a gap and an angle.

    `frames` gives `before` and `after` for joints whose limit frame varies along the batch.
    """
    joints, count = tree.offsets.shape[1:]
    turned = {
        joint: (limit.frame[..., None], limit.frame.T[..., None])
        for joint, limit in enumerate(tree.limits)
        if limit.frame is not None
    } | (frames or {})
    offsets, rests, start = tree.offsets / size, tree.rests, tree.rotations
    goals = [
        replace(g, point=g.point / size, position=g.position / size, shell=None if g.shell is None else g.shell / size)
        for g in goals
    ]
    before = after = None
    if turned:
        before, after, above = identity(joints, count), identity(joints, count), identity(joints, count)
        for joint, pair in turned.items():
            before[:, :, joint], after[:, :, joint] = pair
        for joint, parent in enumerate(tree.parents):
            if parent in turned:
                above[:, :, joint] = after[:, :, parent]
        offsets, rests = apply(above, offsets), multiply(multiply(above, rests), before)
        start = multiply(multiply(transpose(before), start), transpose(after))
        goals = [goal.seen_from(goal.joint, after[:, :, goal.joint]) for goal in goals]
    allowed = np.empty((3, count))
    allowed[0], allowed[1], allowed[2] = tolerances[0] / size, tolerances[1], POLE_TOLERANCE
    return Problem(tree.parents, bounds_of(tree.limits), offsets, rests, start, before, after, goals, [], allowed)
