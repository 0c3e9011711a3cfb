"""Brings a limb to a target in the world, as Blender will evaluate it: scale, shear and stretch included."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import arc, distance, nearest_rotation
from ...maths.vectors import Array, Y, apply, clip, multiply, norm
from ...solvers.bends import BendLayout, read_bend_layout
from ...solvers.blend import blend_poses
from ...solvers.chain import DEFAULT_TOLERANCE, Chain, Hints, Options, Solution
from ...solvers.continuity import RunEnds
from ...solvers.obstacles import Obstacle
from ...solvers.prepare import eased_distance
from ...solvers.solve import solve_chain
from ...solvers.tree import Goal
from .limb_clip import LimbClip

_MOST_MODELS = 40


@dataclass(frozen=True)
class Target:
    """Where a limb should reach, all in the world, each (3, 1 or F).

    The tip takes `rotation` (3, 3, 1 or F), or lays its Y axis along `direction`. `pulls` are poles by joint.
    `obstacles` are for `keep_clear`, and `line` (3, N, F) is for a limb that lies along a curve.
    """

    position: Array
    rotation: Array | None = None
    direction: Array | None = None
    pole: Array | None = None
    pole_offset: float = 0.0
    pulls: dict[int, Array] = field(default_factory=dict)
    obstacles: Sequence[Obstacle] = ()
    line: Array | None = None

    def angle_from(self, tip: Array) -> Array | float:
        """How far a tip with this linear part (3, 3, F) is from the wanted rotation."""
        if self.rotation is not None:
            return distance(nearest_rotation(tip), self.rotation)
        if self.direction is not None:
            return distance(arc(tip[:, 1], self.direction), np.eye(3)[..., None])
        return 0.0


@dataclass(frozen=True)
class SolvedLimb:
    """The posed limb, the solver's account of it, the stretch factor (F,), and the chain's length (F,)."""

    limb: LimbClip
    solution: Solution
    stretch: Array
    length: Array


def state_chain(limb: LimbClip, target: Target, hints: Hints) -> Chain:
    """The limb and its target in solve space."""
    (tree, point), count = limb.model, limb.count

    def local(world: Array) -> Array:
        return widen(limb.space.carry(world), count)

    goal, rotation = Goal(len(limb.limits) - 1, point, local(target.position)), target.rotation
    if target.direction is not None:
        rotation = multiply(arc(limb.tip.linear[:, 1], target.direction), nearest_rotation(limb.tip.linear))
        goal = replace(goal, axis=widen(Y, count))
    if rotation is not None:
        goal = replace(goal, orientation=limb.orientation_goal(rotation))
    pulls = [Goal(joint - 1, tree.offsets[:, joint], local(pole), soft=True) for joint, pole in target.pulls.items()]
    return Chain(tree, goal, None if target.pole is None else local(target.pole), target.pole_offset, pulls, hints)


class LimbIK:
    """Solves one limb, a run of frames at a time, with one layout throughout."""

    def __init__(self, options: Options, hints: Hints, stretch: float = 0.0) -> None:
        self.options, self.hints, self.stretch = options, hints, stretch
        self.layout: BendLayout | None = None

    def solve(self, limb: LimbClip, target: Target, ends: RunEnds | None = None) -> SolvedLimb:
        chain = state_chain(limb, target, self.hints)
        self.layout = self.layout or read_bend_layout(chain, self.options.solver)
        length, factor = chain.length, np.ones(limb.count)
        distortion = _distortion(limb)
        # A gap in solve space grows in the world where the parent is scaled unevenly.
        tolerance = (self.options.tolerance or DEFAULT_TOLERANCE * float(length.min())) / distortion
        options = replace(self.options, tolerance=tolerance)
        if self.stretch:
            limb, factor, target = self._stretched(limb, chain, target)
            chain, options = state_chain(limb, target, self.hints), replace(options, softness=0.0)
        solution = solve_chain(chain, options, self.layout, ends)
        posed = limb.posed_like(solution.rotations)
        if not limb.is_rigid or (chain.goal.orientation is not None and distortion > 1.001):
            posed = self._settle(posed, replace(target, pulls={}), options)
        return SolvedLimb(posed, solution, factor, length)

    def _settle(self, limb: LimbClip, target: Target, options: Options) -> LimbClip:
        def solve(limb: LimbClip) -> Solution:
            return solve_chain(state_chain(limb, target, self.hints), options, self.layout, restarts=False)

        return _settled(limb, solve)

    def _stretched(self, limb: LimbClip, chain: Chain, target: Target) -> tuple[LimbClip, Array, Target]:
        """Scale the limb to make up what it falls short by, and move the target in by what softness still leaves."""
        goal, hand = chain.goal, keeps_tip(limb, target)
        to_end, reach = goal.position, chain.length
        if goal.orientation is not None:
            to_end, reach = to_end - apply(goal.orientation, goal.point), reach - norm(goal.point)
        far = np.maximum(norm(to_end), 1e-12 * reach)
        eased = eased_distance(far, reach, self.options.softness)
        factor = clip(far / np.maximum(eased, 1e-30), 1, 1 + self.stretch)
        if self.options.softness:
            target = replace(
                target, position=limb.space.inverted().carry(goal.position - to_end * (1 - eased * factor / far))
            )
        return limb.stretched(factor, hand), factor, target


def _settled(limb: LimbClip, solve: Callable[[LimbClip], Solution]) -> LimbClip:
    """Solve on a fresh rigid model until the pose stops changing; shorter steps where it swings about."""
    last_change, share = np.full(limb.count, np.inf), np.ones(limb.count)
    for _ in range(_MOST_MODELS):
        rotations = solve(limb).rotations
        change = distance(rotations, limb.rotations).max(0)
        if change.max() < 1e-5:
            break
        share = np.where(change > 0.7 * last_change, np.maximum(share * 0.6, 0.2), share)
        limb, last_change = limb.posed_like(blend_poses(limb.limits, limb.rotations, rotations, share)), change
    return limb


def refitted(limb: LimbClip, solve: Callable[[LimbClip], Solution]) -> SolvedLimb:
    """The limb as `solve` poses its rigid model; again on fresh models, where those are not exact."""
    tree, point = limb.model
    solution = solve(limb)
    posed = limb.posed_like(solution.rotations)
    if not limb.is_rigid:
        posed = _settled(posed, solve)
    return SolvedLimb(posed, solution, np.ones(limb.count), norm(tree.offsets).sum(0) + norm(point))


def keeps_tip(limb: LimbClip, target: Target) -> bool:
    """Whether the last bone is a hand or foot, which keeps its size when the limb stretches."""
    return len(limb.bones) > 1 and (not limb.point.any() or target.rotation is not None or target.direction is not None)


def _distortion(limb: LimbClip) -> float:
    """A bound on how much longer a vector is in the world than in solve space; 1 if they are alike."""
    linear = limb.space.linear
    excess = float(np.einsum("ijn,ijn->n", linear, linear).max()) - 3
    return 1 + max(excess, 0) ** 0.5 + excess / 2 if excess > 1e-9 else 1.0
