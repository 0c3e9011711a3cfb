"""The solver-neutral model: a tree of joints, the goals set on it, and its forward kinematics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..maths.vectors import TINY, Array, apply, clip, multiply, norm, transpose
from .limits import Limit


@dataclass(frozen=True)
class Tree:
    """Joints listed parents first. A joint's frame is `parent's frame @ rest @ rotation`.

    parents: -1 for a joint that hangs from the solve space. Its offset and rest then place it there,
        item by item, which is how a tree hangs from a moving parent.
    offsets (3, J, B): each joint in its parent's frame. They may be zero, and may vary along the batch.
    rests (3, 3, J, B); rotations (3, 3, J, B): the input pose.
    """

    parents: tuple[int, ...]
    offsets: Array
    rests: Array
    rotations: Array
    limits: tuple[Limit, ...]

    def pose(self, rotations: Array) -> Pose:
        return forward(self.parents, self.offsets, self.rests, rotations)


@dataclass(frozen=True)
class Goal:
    """`point` (3, B), in the frame of `joint`, should lie at `position` (3, B), in solve space.

    With `orientation` (3, 3, B) the joint's frame should match it too. With `axis` (3, B) as well,
    only that unit vector of the frame should, and the joint may spin about it.
    Weights settle disputes between goals. A `soft` goal only pulls, and gives way to all others.
    With `shell` (2, B) any distance from `position` between those two will do, as for a shoulder and its hand's goal.
    """

    joint: int
    point: Array
    position: Array
    orientation: Array | None = None
    axis: Array | None = None
    weight: float = 1.0
    soft: bool = False
    shell: Array | None = None

    def gap(self, pose: Pose) -> Array:
        """(3, B): from the point to the nearest place that meets the goal."""
        gap: Array = self.position - pose.locate(self)
        if self.shell is not None:
            length = np.maximum(norm(gap), TINY)
            gap *= 1 - clip(length, self.shell[0], self.shell[1]) / length
        return gap

    def seen_from(self, joint: int, rotation: Array, offset: Array | float = 0.0) -> Goal:
        """The same goal, set on a joint in whose frame this goal's joint has that rotation and offset."""
        return replace(
            self,
            joint=joint,
            point=offset + apply(rotation, self.point),
            orientation=None if self.orientation is None else multiply(self.orientation, transpose(rotation)),
            axis=None if self.axis is None else apply(rotation, self.axis),
        )


@dataclass(frozen=True)
class Pose:
    """Frames (3, 3, J, B) and heads (3, J, B) in solve space."""

    frames: Array
    heads: Array

    def locate(self, goal: Goal) -> Array:
        point: Array = self.heads[:, goal.joint] + apply(self.frames[:, :, goal.joint], goal.point)
        return point

    def points(self, tip: Goal) -> Array:
        """For a chain, (3, J + 1, B): its joints, and the point of the goal at its tip."""
        return np.concatenate([self.heads, self.locate(tip)[:, None]], 1)


def forward(parents: Sequence[int], offsets: Array, rests: Array, rotations: Array | None = None) -> Pose:
    """Forward kinematics of the parts of a `Tree`; `rests` may be affine. Without `rotations` it is at rest."""
    frames = rests.copy() if rotations is None else np.ascontiguousarray(multiply(rests, rotations))
    heads = offsets.copy()
    for joint, parent in enumerate(parents):
        if parent >= 0:
            frames[:, :, joint] = multiply(frames[:, :, parent], frames[:, :, joint])
    if is_path(parents):
        heads[:, 1:] = apply(frames[:, :, :-1], offsets[:, 1:])
        if heads.shape[-1] < 32:  # along a middle axis cumsum is quick only on small batches
            return Pose(frames, heads.cumsum(1))
    else:
        heads = np.where(np.array(parents)[:, None] < 0, offsets, apply(frames[:, :, list(parents)], offsets))
    for joint, parent in enumerate(parents):
        if parent >= 0:
            heads[:, joint] += heads[:, parent]
    return Pose(frames, heads)


def is_path(parents: Sequence[int]) -> bool:
    return tuple(parents) == path(len(parents))


def path(count: int) -> tuple[int, ...]:
    """The parents of a chain."""
    return tuple(range(-1, count - 1))


def lineage(parents: Sequence[int], joint: int) -> list[int]:
    """The joints from the root down to `joint`."""
    joints = []
    while joint >= 0:
        joints.append(joint)
        joint = parents[joint]
    return joints[::-1]


def without(tree: Tree, goals: Sequence[Goal], held: Sequence[bool]) -> tuple[Tree, list[Goal]]:
    """The tree with its held joints welded to their parents, and the goals that what is left can move."""
    if not any(held):
        return tree, list(goals)
    parents, offsets, rests, moved = list(tree.parents), tree.offsets.copy(), tree.rests.copy(), list(goals)
    for joint in np.flatnonzero(held).tolist():
        rotation, offset = multiply(rests[:, :, joint], tree.rotations[:, :, joint]), offsets[:, joint]
        for child in [child for child, parent in enumerate(parents) if parent == joint]:
            offsets[:, child] = offset + apply(rotation, offsets[:, child])
            rests[:, :, child] = multiply(rotation, rests[:, :, child])
            parents[child] = parents[joint]
        moved = [goal.seen_from(parents[joint], rotation, offset) if goal.joint == joint else goal for goal in moved]
    kept = [joint for joint, still in enumerate(held) if not still]
    index = {-1: -1} | {joint: place for place, joint in enumerate(kept)}
    welded = Tree(
        tuple(index[parents[joint]] for joint in kept),
        offsets[:, kept],
        rests[:, :, kept],
        tree.rotations[:, :, kept],
        tuple(tree.limits[joint] for joint in kept),
    )
    return welded, [replace(goal, joint=index[goal.joint]) for goal in moved if goal.joint >= 0]
