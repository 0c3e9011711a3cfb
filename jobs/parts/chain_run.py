"""One chain being solved, on one frame or a run at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import pi, radians

import numpy as np
from bpy.types import Scene

from ...errors import Code, Notice
from ...maths.batches import widen
from ...maths.rotations import distance
from ...maths.vectors import Array
from ...rig.ik.chain_goals import goal_of, read_limb
from ...rig.ik.chain_plan import ChainPlan
from ...rig.scene.channels import Place
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.motion import Motion, Wanted
from ...skeleton.bone import Basis
from ...skeleton.ik.keep_out import keep_clear
from ...skeleton.ik.limb_clip import LimbClip
from ...skeleton.ik.limb_ik import SolvedLimb, Target, keeps_tip
from ...skeleton.ik.limb_lag import clear_share, depths, eased_share, swing_of, trailed
from ...solvers.blend import blend_poses, made_legal
from ...solvers.chain import DEFAULT_TOLERANCE
from ...solvers.continuity import RunEnds
from ...solvers.lag import trailing
from ...solvers.limits import FREE
from ..chain_tally import Tally
from ..report import ChainReport, angle_text

_GRAZING = 5  # tolerances by which lag may enter an obstacle, so that a tail can still sweep the floor
_OFF_HINGE = radians(1)
_ROUNDING = 5e-7  # of a coordinate: what single precision can lose on the way to the tip


@dataclass(frozen=True)
class Posed:
    """The limb after blending, the power of the stretch factor in each bone's scale, and the limb as solved.

    `leaves` are the bases of the twist bones beside it, and `influence` is (F,).
    """

    limb: LimbClip
    stretched: list[int]
    solved: SolvedLimb
    leaves: dict[Place, Basis]
    target: Target
    influence: Array


class ChainRun:
    """`frames` (F,) are all the frames of the job; methods take the `window` of them that a motion covers."""

    def __init__(self, scene: Scene, plan: ChainPlan, frames: Array) -> None:
        self.scene, self.plan, self.goal, self.tally = scene, plan, goal_of(scene, plan), Tally.blank(frames)
        self._last: Posed
        self._unhinged: list[Notice] = []

    def influence(self, motion: Motion) -> Array:
        keyed = motion.values[self.plan.rig, self.plan.influence_path]
        return widen(np.fmin(np.fmax(keyed, 0), 1), len(motion.frames))

    def pose(self, motion: Motion, window: slice, ends: RunEnds | None = None, measure: bool = True) -> Posed:
        """Without `measure`, the caller must call `measure_last`."""
        plan, tally, limb = self.plan, self.tally, read_limb(self.plan, motion)
        target = self.goal.target(motion)
        solved, leaves = self.goal.solve(limb, motion, target, ends)
        if target.obstacles:
            solved, tally.depth[window] = keep_clear(self.goal.ik, solved, target)
        influence = self.influence(motion)
        posed, hand = solved.limb, keeps_tip(limb, target)
        if influence.min() < 1:
            rotations = blend_poses(limb.limits, limb.rotations, posed.rotations, influence)
            locations = limb.locations + (posed.locations - limb.locations) * influence
            posed = limb.turned(rotations).located(locations).stretched(1 + (solved.stretch - 1) * influence, hand)
            for leaf, basis in leaves.items():
                old, new = (
                    widen(b.rotation, limb.count)[:, :, None] for b in (motion.bases[Place(plan.rig, leaf)], basis)
                )
                rotation = blend_poses([self.goal.leaf_limits[leaf]], old, new, influence)[:, :, 0]
                leaves[leaf] = replace(basis, rotation=rotation)
        if plan.linkage.mounts and not self._unhinged:
            self._unhinged = _off_their_hinges(plan, limb)
        solution = solved.solution
        rounding = _ROUNDING * (np.abs(target.position).max(0) + solved.length)
        tally.allowed[window] = (plan.options.tolerance or DEFAULT_TOLERANCE * solved.length) + rounding
        tally.blended[window], tally.finished[window] = influence < 1, solution.finished
        tally.jumps[window] |= solution.jumps & (influence > 0)
        tally.iterations, tally.solver = max(tally.iterations, int(solution.iterations.max())), solution.solver.value
        powers = limb.stretch_powers(hand) if plan.stretch else [0] * len(plan.bones)
        placed = {Place(plan.rig, leaf): basis for leaf, basis in leaves.items()}
        self._last = Posed(posed, powers, solved, placed, target, influence)
        if measure:
            tally.solved[:, window] = self._measure_posed(self._last, window)
        return self._last

    def lagged(self, runs: list[tuple[Posed, slice]], loop: bool) -> Iterator[tuple[Posed, slice]]:
        """All the job's runs of frames, each with its window, with their lag. It is cut short before an obstacle."""
        plan, tally, fps = self.plan, self.tally, scene_fps(self.scene)
        behind = trailing(swing_of([posed.limb for posed, _ in runs], fps, loop), plan.lag, plan.goal == "AIM")
        riding = {joint for joint in self.goal.ik.hints.twist_joints if joint and plan.limits[joint].is_free}
        share = np.ones(len(tally.frames))
        if plan.keep_out:
            for posed, window in runs:
                way, slack = behind[..., window] * posed.influence, _GRAZING * tally.allowed[window]
                share[window] = clear_share(posed.limb, way, riding, posed.target.obstacles, slack)
            share = eased_share(share, plan.lag * fps, loop)
        for posed, window in runs:
            limb = trailed(posed.limb, behind[..., window], posed.influence * share[window], riding)
            if obstacles := posed.target.obstacles:
                deeper = (depths(limb, obstacles) - depths(posed.limb, obstacles)).max(0)
                tally.depth[window] = np.maximum(tally.depth[window], deeper)
            trailing_pose = replace(posed, limb=limb)
            self._measure_posed(trailing_pose, window)
            yield trailing_pose, window

    def _measure_posed(self, posed: Posed, window: slice) -> Array:
        tally = self.tally
        tally.posed[0, window], tally.posed[1, window] = self.goal.miss(posed.limb.clip.world, posed.target)
        tally.shown[:, window] = tally.posed[:, window]
        return tally.posed[:, window]

    def bases(self, posed: Posed) -> dict[Place, Basis]:
        """Of the chain's bones or objects, as their own properties hold them, and of its twist bones."""
        own = zip(self.plan.bones, posed.limb.bases, strict=True)
        return {place: self.plan.linkage.as_own(place, basis) for place, basis in own} | posed.leaves

    def to_measure(self) -> Wanted:
        return Wanted.union([self.goal.measured(), self.plan.followed()])

    def measure_last(self, motion: Motion) -> None:
        """Take the miss of a single frame from what Blender shows."""
        tally = self.tally
        self._measure_shown(motion, self._last.target, slice(None))
        if tally.shown[0, 0] > tally.allowed[0] or tally.shown[1, 0] > self.plan.options.angle_tolerance:
            tally.solved[0], tally.solved[1] = self.goal.miss(self._last.limb.clip.world, self._last.target)
            tally.posed[:] = tally.solved

    def measure(self, motion: Motion, window: slice) -> None:
        """Take the misses again, from what Blender shows."""
        self._measure_shown(motion, self.goal.target(motion), window)

    def _measure_shown(self, motion: Motion, target: Target, window: slice) -> None:
        places = {place.name: place for place in self.plan.bones}
        miss = self.goal.miss(lambda name: motion.world(places[name]), target)
        self.tally.shown[0, window], self.tally.shown[1, window] = miss

    def report(self) -> tuple[ChainReport, list[Notice]]:
        """The report and its warnings. The summary is also left on the chain, for the panel."""
        report, warnings = self.tally.report(self.scene, self.plan, self.goal.words)
        settings = self.plan.settings
        if (settings.last_result, settings.last_reached) != (report.summary, report.reached):
            settings.last_result, settings.last_reached = report.summary, report.reached
        return report, warnings + self._unhinged


def _off_their_hinges(plan: ChainPlan, limb: LimbClip) -> list[Notice]:
    """A part that was tilted since it was given its rest may have been mounted so on purpose."""
    hinges = [limit if limit.is_hinge else FREE for limit in limb.limits]
    endless = [own if own.is_free else replace(own, low=(0, -pi, 0), high=(0, pi, 0)) for own in hinges]
    off = distance(made_legal(endless, limb.rotations), limb.rotations).max(1)
    remedy = "If it is meant to stand so, undo, and use Set Rest on it"
    return [
        Notice(
            f"Chain '{plan.name}': {place} was turned {angle_text(angle)} back onto its hinge. {remedy}", Code.BAD_LIMIT
        )
        for place, angle in zip(plan.bones, off.tolist(), strict=False)
        if angle > _OFF_HINGE
    ]


def gather(runs: list[ChainRun]) -> tuple[tuple[ChainReport, ...], tuple[Notice, ...]]:
    reports = [run.report() for run in runs]
    return tuple(report for report, _ in reports), tuple(warning for _, warnings in reports for warning in warnings)
