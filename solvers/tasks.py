"""Tasks: what a pose should achieve, each as a residual and its Jacobian. Chains and the trunk share them.

A residual is what is still missing, times the task's weight. Its Jacobian is the rate at which that is made up.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, NamedTuple

import numpy as np

from ..maths.rotations import swing_twist_axes
from ..maths.vectors import TINY, Array, across, apply, clip, cross, dot, multiply, norm
from .obstacles import Obstacle
from .poles import Pole
from .problem import missing_turn
from .tree import Goal, Pose, lineage


class Measure(IntEnum):
    """What a task's errors are, and so their row in `Problem.tolerances`."""

    LENGTH = 0
    ANGLE = 1
    POLE_ANGLE = 2


class Miss(NamedTuple):
    """The weighted `residual` (M, B), and the unweighted size (K, B) of each thing that is missed."""

    residual: Array
    errors: Array


class Task(ABC):
    measure: ClassVar[Measure]

    @abstractmethod
    def miss(self, pose: Pose) -> Miss: ...

    @abstractmethod
    def jacobian(self, pose: Pose, axes: Array) -> Array:
        """(M, 3, J, B). `axes` (3, 3, J, B) are the angular velocities that the joints' three coordinates cause."""


def stacked_jacobian(tasks: Sequence[Task], x: Array, pose: Pose) -> Array:
    """(M, 3, J, B): the tasks' rows by the joints' swing and twist `x` (3, J, B), which give the `pose`."""
    axes = multiply(pose.frames, swing_twist_axes(x)) if x.any() else pose.frames
    rows = [task.jacobian(pose, axes) for task in tasks]
    return rows[0] if len(rows) == 1 else np.concatenate(rows)


def with_slides(rates: Array, tasks: Sequence[Task], pose: Pose, slides: Array) -> Array:
    """The stacked Jacobian of a chain's goal, where joints move by `slides` (3, J, B) in place of twisting."""
    assert isinstance(tasks[0], PositionTask)  # the others are of the tip's orientation, which no slide changes
    rates = rates * ~slides.any(0)
    rates[:3, 1] += apply(pose.frames, slides) * tasks[0].weight
    return rates


def moved_by(parents: Sequence[int], joint: int) -> Array:
    """(J, 1): 1 for the joints that move this one's frame."""
    moving = np.zeros((len(parents), 1))
    moving[lineage(parents, joint)] = 1
    return moving


@dataclass(frozen=True)
class PositionTask(Task):
    """A goal's point at its position. `moving` is from `moved_by`."""

    goal: Goal
    moving: Array
    weight: float
    measure = Measure.LENGTH

    def miss(self, pose: Pose) -> Miss:
        gap = self.goal.position - pose.locate(self.goal)
        return Miss(gap * self.weight, norm(gap)[None])

    def jacobian(self, pose: Pose, axes: Array) -> Array:
        levers = (pose.locate(self.goal)[:, None] - pose.heads) * (self.moving * self.weight)
        return cross(axes, levers[:, None])


@dataclass(frozen=True)
class OrientationTask(Task):
    """A goal's joint in its orientation or, if the goal has an axis, aimed along that."""

    goal: Goal
    moving: Array
    weight: float
    measure = Measure.ANGLE

    def miss(self, pose: Pose) -> Miss:
        turn = missing_turn(self.goal, pose.frames[:, :, self.goal.joint])
        return Miss(turn * self.weight, norm(turn)[None])

    def jacobian(self, pose: Pose, axes: Array) -> Array:
        turning: Array = axes * (self.moving * self.weight)
        if self.goal.axis is None:
            return turning
        return across(turning, apply(pose.frames[:, :, self.goal.joint], self.goal.axis)[:, None, None])


@dataclass(frozen=True)
class PoleTask(Task):
    """A chain's bend facing its pole."""

    pole: Pole
    weight: float
    measure = Measure.POLE_ANGLE

    def miss(self, pose: Pose) -> Miss:
        angle = self.pole.error(pose)[None]
        return Miss(angle * self.weight, np.abs(angle))

    def jacobian(self, pose: Pose, axes: Array) -> Array:
        gradient = np.zeros(pose.heads.shape)
        gradient[:, self.pole.joints] = self.pole.gradient(pose) * self.weight
        return dot(axes, gradient[:, None])[None]


@dataclass(frozen=True)
class ObstacleTask(Task):
    """Each link of a chain, whose last one ends at the point of the goal `tip`, outside an obstacle."""

    obstacle: Obstacle
    tip: Goal
    weight: float
    measure = Measure.LENGTH

    def miss(self, pose: Pose) -> Miss:
        depth = self.obstacle.overlap(pose.points(self.tip))[0]
        return Miss(depth * self.weight, depth)

    def jacobian(self, pose: Pose, axes: Array) -> Array:
        depth, spot, outward = self.obstacle.overlap(pose.points(self.tip))
        moments = cross(spot[:, :, None] - pose.heads[:, None], (outward * (depth > 0))[:, :, None])
        rates: Array = np.einsum("icjn,iljn->lcjn", axes, moments * np.tri(len(depth))[..., None]) * self.weight
        return rates


@dataclass(frozen=True)
class ReachTask(Task):
    """G points side by side, each at a distance from its position that lies between `near` and `far` (G, B).

    points, positions (3, G, B); moving (G, J, 1); weights (G, 1). A gap counts as no more than `longest` (G, 1).
    """

    joints: list[int]
    points: Array
    positions: Array
    near: Array
    far: Array
    moving: Array
    weights: Array
    longest: Array
    measure = Measure.LENGTH

    @staticmethod
    def of(goals: Sequence[Goal], parents: Sequence[int], weights: Array, longest: Array) -> ReachTask:
        """A goal with no shell is to be met exactly."""
        exact = np.zeros((2, goals[0].position.shape[-1]))
        near, far = np.stack([exact if goal.shell is None else goal.shell for goal in goals], 1)
        points, positions = np.stack([goal.point for goal in goals], 1), np.stack([g.position for g in goals], 1)
        moving = np.array([moved_by(parents, goal.joint) for goal in goals])
        return ReachTask([goal.joint for goal in goals], points, positions, near, far, moving, weights, longest)

    def gaps(self, pose: Pose) -> tuple[Array, Array, Array]:
        """Where the points are (3, G, B), the unit way (3, G, B) to their positions, and how far (G, B) to go."""
        located = pose.heads[:, self.joints] + apply(pose.frames[:, :, self.joints], self.points)
        apart = self.positions - located
        length = np.maximum(norm(apart), TINY)
        return located, apart / length, length - clip(length, self.near, self.far)

    def miss(self, pose: Pose) -> Miss:
        _, way, gap = self.gaps(pose)
        residual = way * (clip(gap, -self.longest, self.longest) * self.weights)
        return Miss(residual.reshape(-1, gap.shape[-1]), np.abs(gap))

    def jacobian(self, pose: Pose, axes: Array) -> Array:
        located, way, gap = self.gaps(pose)
        levers = (located[:, :, None] - pose.heads[:, None]) * self.moving
        speeds = cross(axes[:, :, None], levers[:, None])
        rates: Array = np.einsum("abgn,bcgjn->agcjn", self._counted(way, gap), speeds)
        return rates.reshape(-1, *pose.heads.shape)

    def shift_jacobian(self, pose: Pose) -> Array:
        """(M, 3, B): the rates by a shift of the whole tree."""
        _, way, gap = self.gaps(pose)
        return self._counted(way, gap).swapaxes(1, 2).reshape(-1, 3, gap.shape[-1])

    def _counted(self, way: Array, gap: Array) -> Array:
        """(3, 3, G, B): the part of a point's motion that counts. Towards a shell that is one way; within it, none."""
        along = way[:, None] * way * (gap != 0)
        counted: Array = np.where(self.far > 0, along, np.eye(3)[:, :, None, None]) * self.weights
        return counted
