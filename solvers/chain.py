"""A chain as callers state it, how to solve it, and what comes back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from math import radians

import numpy as np

from ..maths.vectors import Array, norm
from .tree import Goal, Tree

DEFAULT_TOLERANCE = 1e-4  # of the chain's length


class Solver(StrEnum):
    AUTO = "AUTO"
    CCD = "CCD"
    FABRIK = "FABRIK"
    TWO_BONE = "TWO_BONE"
    DLS = "DLS"


@dataclass(frozen=True)
class Options:
    """`tolerance` is a length in solve space, 0 for the default; `softness` is a share of the chain's length.

    Without `use_restarts` a lone pose stays near its input even in a dead end, as a dragged limb should.
    """

    solver: Solver = Solver.AUTO
    iterations: int = 30
    tolerance: float = 0.0
    angle_tolerance: float = radians(0.05)
    use_finish: bool = True
    softness: float = 0.0
    use_restarts: bool = True


DEFAULTS = Options()


@dataclass(frozen=True)
class Hints:
    """What the rig knows about a straight chain; each is asked only when the pose does not tell.

    twist_joints: joints that only carry twist. animation(joint): rotations (3, 3, K) that joint takes
    at other times. toe(): where the foot points at rest, (3,) in the last joint's frame.
    """

    twist_joints: frozenset[int] = frozenset()
    animation: Callable[[int], Array | None] = lambda _joint: None
    toe: Callable[[], Array | None] = lambda: None


@dataclass(frozen=True)
class Chain:
    """A tree that is one path, with a goal on its last joint.

    `pole` (3, B) is a point in solve space; `pole_offset` turns the bend on from there.
    `pulls` are soft goals: poles of single joints.
    """

    tree: Tree
    goal: Goal
    pole: Array | None = None
    pole_offset: Array | float = 0.0
    pulls: list[Goal] = field(default_factory=list)
    hints: Hints = field(default_factory=Hints)

    @property
    def links(self) -> Array:
        """(3, J, B): from each joint to the next, or to the tip, in the joint's frame."""
        return np.concatenate([self.tree.offsets[:, 1:], self.goal.point[:, None]], 1)

    @property
    def length(self) -> Array:
        total: Array = norm(self.links).sum(0)
        return total


@dataclass(frozen=True)
class Solution:
    """rotations (3, 3, J, B), and for each item (B,): the solver's iterations, whether the finish ran,
    and, in a run of frames, whether the pose had to jump to get there. `solver` is the one that ran.
    """

    rotations: Array
    iterations: Array
    finished: Array
    jumps: Array
    solver: Solver
