"""A chain that runs from the trunk into a limb: the trunk leans as far as it must, and the pole is the limb's."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.vectors import apply, norm
from ...solvers.chain import DEFAULT_TOLERANCE, Hints, Options
from ...solvers.continuity import RunEnds
from ...solvers.limits import FIXED
from ...solvers.solve import Leeway, solve_tree
from ...solvers.tree import Goal
from ..anatomy.names import is_twist_bone
from ..anatomy.words import cut
from ..skeleton import Skeleton
from .limb_clip import LimbClip
from .limb_ik import LimbIK, SolvedLimb, Target, state_chain

_AT_EASE = 0.98  # of a limb's length: the trunk starts to lean before the limb is quite straight
_GIRDLE = 0.7  # of the next link: a shorter one is a collarbone or a hip, and leans with the trunk
_LEAST_LIMB = 0.3  # of the chain's length: what is shorter is a finger
_TRUNK_WORDS = {"spine", "chest", "torso", "hips", "pelvis"}


def trunk_joints(skeleton: Skeleton, bones: list[str], reach: float) -> int:
    """How many of a chain's first bones belong to the trunk; 0 unless a limb of two or three links follows them.

    `skeleton` is the whole armature, and the last link ends `reach` along the last bone.
    """
    joints = [bone for bone in bones[:-1] if not is_twist_bone(bone)] + bones[-1:]
    links = [skeleton.distance(a, b) for a, b in zip(joints, joints[1:], strict=False)] + ([reach] if reach else [])

    def is_trunk(bone: str, limb: float) -> bool:
        others = [skeleton.descendants(child) for child in skeleton.children_of(bone) if child not in bones]
        has_limb = any(len(below) > 1 and skeleton.distance(bone, below[-1]) > limb / 2 for below in others)
        return has_limb or not _TRUNK_WORDS.isdisjoint(cut(bone))

    for first in range(len(links) - 2, max(len(links) - 5, 0), -1):
        limb = sum(links[first:])
        if limb > _LEAST_LIMB * sum(links) and is_trunk(joints[first - 1], limb):
            if len(links) - first > 2 and links[first] < _GIRDLE * links[first + 1]:
                first += 1
            return bones.index(joints[first]) if len(links) - first <= 3 else 0
    return 0


def with_still_trunk(limb: LimbClip, trunk: int) -> LimbClip:
    return replace(limb, limits=(FIXED,) * trunk + limb.limits[trunk:]) if trunk else limb


class LeaningIK(LimbIK):
    """The first `trunk` joints lean until the limb below them is within reach."""

    def __init__(self, options: Options, hints: Hints, stretch: float, trunk: int) -> None:
        super().__init__(options, hints, stretch)
        self.trunk = trunk

    def solve(self, limb: LimbClip, target: Target, ends: RunEnds | None = None) -> SolvedLimb:
        solved = super().solve(with_still_trunk(self._leaned(limb, target), self.trunk), target, ends)
        posed = replace(solved.limb, limits=limb.limits)
        gaps = norm(posed.tip.origin - target.position)
        is_short = (gaps > (self.options.tolerance or DEFAULT_TOLERANCE * solved.length)).any()
        is_limited = not all(limit.is_free for limit in limb.limits[self.trunk :])
        if is_short and is_limited and self.options.use_finish and not self.options.softness:
            # The lean knows only the limb's length, so where a limit stops the limb all joints go on together.
            whole = LimbIK(self.options, self.hints).solve(posed, replace(target, pole=None), ends)
            return replace(whole, stretch=solved.stretch)
        return replace(solved, limb=posed)

    def _leaned(self, limb: LimbClip, target: Target) -> LimbClip:
        chain, trunk = state_chain(limb, target, self.hints), self.trunk
        tree, goal, links = chain.tree, chain.goal, norm(chain.links)[trunk:]
        points = tree.pose(tree.rotations).points(goal)
        end, now = goal.position, points[:, -1]
        if goal.orientation is not None:
            end, now, links = end - apply(goal.orientation, goal.point), points[:, -2], links[:-1]
        far = np.maximum(_AT_EASE * links.sum(0), norm(now - points[:, trunk]))
        near = np.maximum(2 * links.max(0) - links.sum(0), 0)
        shoulder = Goal(trunk - 1, tree.offsets[:, trunk], end, shell=np.array([near, far]))
        limits = tree.limits[:trunk] + (FIXED,) * (len(tree.limits) - trunk)
        return limb.posed_like(solve_tree(replace(tree, limits=limits), [shoulder], Leeway(chain.length)).rotations)
