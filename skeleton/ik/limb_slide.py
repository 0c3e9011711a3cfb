"""A limb with sliding joints: they are placed first, and the chosen solver then turns the others."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.vectors import Array, apply, dot, norm, unapply
from ...solvers.chain import DEFAULT_TOLERANCE
from ...solvers.continuity import RunEnds
from ...solvers.slides import Slid, place_slides
from .limb_clip import LimbClip
from .limb_ik import LimbIK, SolvedLimb, Target, state_chain

_MOST_MODELS = 6


class SlidingIK(LimbIK):
    _size = 0.0  # the limb's length and all its travel, as first seen

    def solve(self, limb: LimbClip, target: Target, ends: RunEnds | None = None) -> SolvedLimb:
        if not self._size:
            travel = sum(limit.slide.high - limit.slide.low for limit in limb.limits if limit.slide)
            self._size = max(float(state_chain(limb, target, self.hints).length[0]) + travel, 1e-30)
            self.options = replace(self.options, tolerance=self.options.tolerance or DEFAULT_TOLERANCE * self._size)
        placed, slid = self._placed(limb, target, ends)
        solved = super().solve(placed.turned(limb.rotations), target, ends)
        if self.options.use_finish and not self.options.softness and self._is_worse(solved, placed, slid, target):
            solved = super().solve(placed, target, ends)
            solved.solution.finished[:] = True
        sliding = np.array([limit.slide is not None for limit in limb.limits])[:, None]
        rotations = np.where(sliding, slid.stand_ins, solved.solution.rotations)
        solution = replace(solved.solution, rotations=rotations, jumps=solved.solution.jumps | slid.jumps)
        return replace(solved, solution=solution, length=np.full(limb.count, self._size))

    def _is_worse(self, solved: SolvedLimb, placed: LimbClip, slid: Slid, target: Target) -> bool:
        """Whether the solver, from the input's turns, missed a pose that is known to exist."""
        gap, known_gap = (norm(limb.tip.origin - target.position) for limb in (solved.limb, placed))
        angle, known_angle = (target.angle_from(limb.tip.linear) for limb in (solved.limb, placed))
        misses = (gap > known_gap + self.options.tolerance) | (angle > known_angle + self.options.angle_tolerance)
        return bool((misses | (solved.solution.jumps & ~slid.jumps)).any())

    def _placed(self, limb: LimbClip, target: Target, ends: RunEnds | None) -> tuple[LimbClip, Slid]:
        """Again on fresh models, where those are not exact."""
        for _ in range(1 if limb.is_rigid else _MOST_MODELS):
            chain, (steps, moves) = state_chain(limb, target, self.hints), _rails(limb)
            locations = limb.locations
            travels = dot(locations, steps) / np.maximum(dot(steps, steps), 1e-60)
            ways = unapply(chain.tree.pose(chain.tree.rotations).frames, apply(limb.space.linear[:, :, None], moves))
            slid = place_slides(chain, ways, travels, self._size, self.options, ends)
            limb = limb.posed_like(slid.rotations).located(locations + steps * (slid.travels - travels))
            if norm(limb.tip.origin - target.position).max() < self.options.tolerance / 2:
                break
        return limb, slid


def _rails(limb: LimbClip) -> tuple[Array, Array]:
    """Each (3, J, F): what a world unit of a joint's travel adds to its location, and to its place in the world."""
    steps, moves = np.zeros((2, 3, len(limb.limits), limb.count))
    for joint, (bone, limit) in enumerate(zip(limb.bones, limb.limits, strict=False)):
        if limit.slide:
            axis = np.array(limit.slide.axis)[:, None]
            in_parent = apply(bone.offset.linear, axis)
            move = apply(limb.clip.world(bone.parent).linear, in_parent)
            steps[:, joint], moves[:, joint] = (
                (axis if bone.local_location else in_parent) / norm(move),
                move / norm(move),
            )
    return steps, moves
