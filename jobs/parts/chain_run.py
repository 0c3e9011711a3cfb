"""One chain being solved, on one frame or a run at a time, and the tally of how it fared."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import floor

import numpy as np
from bpy.types import Scene

from ...errors import Code, Notice, SurefootError
from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, Y, norm
from ...rig.ik.chain_plan import ChainPlan
from ...rig.ik.hints import limb_hints
from ...rig.ik.obstacles import obstacles_in
from ...rig.ik.tracing import Tracing
from ...rig.scene.channels import Place
from ...rig.scene.motion import Motion, Wanted
from ...rig.scene.skeletons import read_skeleton
from ...rig.scene.validation import check_transforms
from ...rig.settings.bones import read_limit
from ...skeleton.bone import Basis
from ...skeleton.ik.keep_out import keep_clear
from ...skeleton.ik.limb_clip import LimbClip
from ...skeleton.ik.limb_ik import LimbIK, SolvedLimb, Target, keeps_tip
from ...skeleton.ik.limb_roll import RollingIK
from ...solvers.blend import blend_poses
from ...solvers.chain import DEFAULT_TOLERANCE
from ...solvers.continuity import RunEnds
from ..report import ChainReport, angle_text, count_text, frames_text, length_text

_ROUNDING = 5e-7  # of a coordinate: what single precision can lose on the way to the tip


def read_limb(plan: ChainPlan, motion: Motion) -> LimbClip:
    check_transforms(f"Chain '{plan.name}'", motion, plan.bones + plan.leaves, [plan.parent])
    limb = LimbClip(motion.clip(plan.rig, plan.skeleton), plan.own_limits, Y * plan.reach)
    tree, point = limb.model
    if not plan.oriented and not (point.any() or tree.offsets.any()):
        raise SurefootError(
            f"Chain '{plan.name}' has no length: its joints all lie on '{plan.bones[0].bone}'. Add bones.",
            Code.BAD_CHAIN,
        )
    return limb


@dataclass(frozen=True)
class Posed:
    """The limb after blending, the power of the stretch factor in each bone's scale, and the limb as solved.

    `leaves` are the bases of the twist bones beside it.
    """

    limb: LimbClip
    stretched: list[int]
    solved: SolvedLimb
    leaves: dict[Place, Basis]


class ChainRun:
    """`frames` (F,) are all the frames of the job; methods take the `window` of them that a motion covers."""

    def __init__(self, scene: Scene, plan: ChainPlan, frames: Array) -> None:
        self.scene, self.plan, self.frames = scene, plan, frames
        hints = limb_hints(plan.bones[: len(plan.limits)], plan.bones[-1])
        self.ik = LimbIK(plan.options, hints, plan.settings.stretch)
        self._leaf_limits = {leaf.bone: read_limit(leaf.pose_bone) for leaf in plan.leaves}
        self._rolling = RollingIK(self.ik, plan.forearm, self._leaf_limits) if plan.forearm else None
        self.tracing: Tracing | None = None
        self.gap, self.angle, self.allowed, self.solved_gap, self.depth = np.zeros((5, len(frames)), np.float32)
        self.blended, self.finished, self.jumps = np.zeros((3, len(frames)), bool)
        self._last: tuple[LimbClip, Target]
        self.iterations, self.solver, self.slack = 0, "", 0.0

    def target(self, motion: Motion) -> Target:
        plan = self.plan
        turning = [plan.target] if plan.oriented or self.tracing else []
        check_transforms(f"Chain '{plan.name}'", motion, [], turning, plan.guides)
        followed, rotation, direction = motion.world(plan.target), None, None
        position = followed.origin
        if self.tracing:
            position, normal = self.tracing.at(motion.frames, followed)
            direction = -normal if plan.oriented else None
        elif plan.oriented:
            rotation = nearest_rotation(followed.linear)
        pole = motion.world(plan.pole).origin if plan.pole else None
        pulls = {joint: motion.world(place).origin for joint, place in plan.pulls.items()}
        return Target(position, rotation, direction, pole, plan.settings.pole_offset, pulls)

    def start_tracing(self, motion: Motion) -> None:
        """Lay out the traced curve, if there is one, for the chain as it is on the first frame."""
        plan = self.plan
        if plan.settings.trace and self.tracing is None:
            limb = read_limb(plan, motion)
            check_transforms(f"Chain '{plan.name}'", motion, [], [plan.target])
            length = norm(limb.model[0].offsets[..., 0]).sum() + norm(limb.model[1])[0]
            self.tracing = Tracing(self.scene, plan.settings, length, limb.space.inverted().origin[:, :1])

    def influence(self, motion: Motion) -> Array:
        keyed = motion.values[self.plan.rig, self.plan.influence_path]
        return widen(np.fmin(np.fmax(keyed, 0), 1), len(motion.frames))

    def pose(self, motion: Motion, window: slice, ends: RunEnds | None = None, measure: bool = True) -> Posed:
        """Without `measure`, the caller must call `measure_last`."""
        plan, limb = self.plan, read_limb(self.plan, motion)
        self.start_tracing(motion)
        target = self.target(motion)
        if self._rolling:
            arm = read_skeleton(plan.rig, [*plan.skeleton.names, *self._leaf_limits])
            solved, leaves = self._rolling.solve(limb, motion.clip(plan.rig, arm), target, ends)
        else:
            solved, leaves = self.ik.solve(limb, target, ends), {}
        if obstacles := obstacles_in(plan.keep_out, motion):
            solved, self.depth[window] = keep_clear(self.ik, solved, replace(target, obstacles=obstacles))
        influence = self.influence(motion)
        posed, hand = solved.limb, keeps_tip(limb, target)
        if influence.min() < 1:
            rotations = blend_poses(limb.limits, limb.rotations, posed.rotations, influence)
            posed = limb.turned(rotations).stretched(1 + (solved.stretch - 1) * influence, hand)
            for leaf, basis in leaves.items():
                old, new = (
                    widen(b.rotation, limb.count)[:, :, None] for b in (motion.bases[Place(plan.rig, leaf)], basis)
                )
                leaves[leaf] = replace(
                    basis, rotation=blend_poses([self._leaf_limits[leaf]], old, new, influence)[:, :, 0]
                )
        solution = solved.solution
        rounding = _ROUNDING * (np.abs(target.position).max(0) + solved.length)
        self.allowed[window] = (plan.options.tolerance or DEFAULT_TOLERANCE * solved.length) + rounding
        self.blended[window], self.finished[window] = influence < 1, solution.finished
        self.jumps[window] |= solution.jumps & (influence > 0)
        self.iterations, self.solver = max(self.iterations, int(solution.iterations.max())), solution.solver.value
        if measure:
            self._measure(posed.tip, target, window)
            self.solved_gap[window] = self.gap[window]
        self._last = posed, target
        powers = limb.stretch_powers(hand) if plan.settings.stretch else [0] * len(plan.bones)
        return Posed(posed, powers, solved, {Place(plan.rig, leaf): basis for leaf, basis in leaves.items()})

    def to_measure(self) -> Wanted:
        return Wanted({self.plan.bones[-1], *self.plan.guides})

    def measure_last(self, motion: Motion) -> None:
        """Take the gap of a single frame from what Blender shows of the tip."""
        limb, target = self._last
        self._measure(self._tip(motion), target, slice(None))
        if self.gap[0] > self.allowed[0]:
            self.solved_gap[:] = norm(limb.tip.origin - target.position)

    def _tip(self, motion: Motion) -> Affine:
        bone = motion.world(self.plan.bones[-1])
        return Affine(bone.linear, bone.carry(Y * self.plan.reach))

    def measure(self, motion: Motion, window: slice) -> None:
        """Take the gaps again, from what Blender shows."""
        self._measure(self._tip(motion), self.target(motion), window)

    def _measure(self, tip: Affine, target: Target, window: slice) -> None:
        self.gap[window], self.angle[window] = norm(tip.origin - target.position), target.angle_from(tip.linear)

    def report(self) -> tuple[ChainReport, list[Notice]]:
        """The report and its warnings. The summary is also left on the chain, for the panel."""
        plan, counted = self.plan, ~self.blended
        far = counted & ~(self.gap <= self.allowed + self.slack)
        missed = far | (counted & ~(self.angle <= plan.options.angle_tolerance + 1e-5) & (self.slack == 0))
        gap, angle = (float(errors[counted].max(initial=0)) for errors in (self.gap, self.angle))
        unreached, jumps = (tuple(map(floor, self.frames[flags].tolist())) for flags in (missed, self.jumps))
        step = int(self.frames[1] - self.frames[0]) if len(self.frames) > 1 else 1
        warnings = []
        if far.any():
            softened = plan.options.softness and not self.finished.any()
            summary = f"{'eased short' if softened else 'out of reach'} by {length_text(self.scene, gap)}"
        elif missed.any():
            summary = f"rotation off by {angle_text(angle)}"
        elif counted.any():
            summary = f"reached in {count_text(self.iterations, 'iteration')}" + ", with the finish" * bool(
                self.finished.any()
            )
        else:
            summary = "blended by its influence"
        if unreached:
            summary += f" on {frames_text(unreached, step)}" * (len(self.frames) > 1)
            warnings.append(Notice(f"Chain '{plan.name}', tip '{plan.bones[-1].bone}': {summary}", Code.OUT_OF_REACH))
        if (far & (self.gap > self.solved_gap + self.allowed + self.slack)).any():
            bones = ", ".join(f"'{bone.bone}'" for bone in plan.bones)
            warnings.append(
                Notice(
                    f"Chain '{plan.name}': a constraint, the NLA or another chain changes the solved pose of {bones}",
                    Code.OVERRULED,
                )
            )
        if (inside := counted & (self.depth > 10 * self.allowed)).any():
            depth = length_text(self.scene, float(self.depth[inside].max()))
            where = frames_text(tuple(map(floor, self.frames[inside].tolist())), step)
            warnings.append(
                Notice(
                    f"Chain '{plan.name}' cannot both reach and keep out: it is {depth} inside on {where}",
                    Code.INSIDE_OBSTACLE,
                )
            )
        if jumps:
            warnings.append(
                Notice(
                    f"Chain '{plan.name}' has no continuous way to follow, and jumps on {frames_text(jumps, step)}",
                    Code.POSE_JUMPS,
                )
            )
        if (plan.settings.last_result, plan.settings.last_reached) != (summary, not unreached):
            plan.settings.last_result, plan.settings.last_reached = summary, not unreached
        report = ChainReport(
            name=plan.name,
            solver=self.solver,
            frames=len(self.frames),
            frames_reached=int(np.count_nonzero(counted)) - len(unreached),
            frames_blended=int(np.count_nonzero(self.blended)),
            frames_finished=int(np.count_nonzero(self.finished)),
            worst_gap=gap,
            worst_angle=angle,
            iterations=self.iterations,
            unreached=unreached,
            jumps=jumps,
            summary=summary,
        )
        return report, warnings


def gather(runs: list[ChainRun]) -> tuple[tuple[ChainReport, ...], tuple[Notice, ...]]:
    reports = [run.report() for run in runs]
    return tuple(report for report, _ in reports), tuple(warning for _, warnings in reports for warning in warnings)
