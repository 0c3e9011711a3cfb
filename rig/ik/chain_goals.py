"""What a chain is after: a place to reach, a point to aim at, or a curve to lie along.

Each kind reads its target from a motion, poses the limb, and tells by how much a pose misses.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from bpy.types import Scene

from ...errors import Code, SurefootError
from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.polylines import nearest_on
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, apply, norm
from ...skeleton.bone import Basis
from ...skeleton.ik.limb_aim import aim_limb
from ...skeleton.ik.limb_clip import LimbClip
from ...skeleton.ik.limb_ik import LimbIK, SolvedLimb, Target, refitted
from ...skeleton.ik.limb_lean import LeaningIK
from ...skeleton.ik.limb_roll import RollingIK
from ...skeleton.ik.limb_slide import SlidingIK
from ...solvers.chain import Solution
from ...solvers.continuity import RunEnds
from ...solvers.methods.along import lay_along
from ..joints.limits import read_limit
from ..scene.motion import Motion, Wanted
from ..scene.skeletons import read_skeleton
from ..scene.validation import check_transforms
from .chain_plan import ChainPlan
from .hints import limb_hints
from .obstacles import obstacles_in
from .tracing import Tracing

Shown = Callable[[str], Affine]  # a bone's place in the world, by its name
Solved = tuple[SolvedLimb, dict[str, Basis]]  # and the bases of the twist bones beside the limb


def read_limb(plan: ChainPlan, motion: Motion) -> LimbClip:
    check_transforms(f"Chain '{plan.name}'", motion, plan.bones + plan.leaves, plan.linkage.above)
    limb = LimbClip(plan.linkage.clip(motion), plan.own_limits, plan.point)
    tree, point = limb.model
    if not (plan.oriented or plan.slid or plan.goal == "AIM" or point.any() or tree.offsets.any()):
        raise SurefootError(
            f"Chain '{plan.name}' has no length: its joints all lie on '{plan.bones[0].name}'. Add bones.",
            Code.BAD_CHAIN,
        )
    return limb


class Reaching:
    """The other kinds change what differs. `words` are a report's: for a goal that is met, a gap, and an angle."""

    words = ("reached", "out of reach", "rotation off")

    def __init__(self, scene: Scene, plan: ChainPlan) -> None:
        self.scene, self.plan = scene, plan
        hints, stretch = limb_hints(plan.bones[: len(plan.limits)], plan.bones[-1]), plan.stretch
        self.ik = (SlidingIK if plan.slid else LimbIK)(plan.options, hints, stretch)
        if plan.trunk:
            self.ik = LeaningIK(plan.options, hints, stretch, plan.trunk)
        self.leaf_limits = {leaf.bone: read_limit(leaf.pose_bone) for leaf in plan.leaves}
        self._rolling = RollingIK(self.ik, plan.forearm, self.leaf_limits) if plan.forearm else None
        self._tracing: Tracing | None = None

    def target(self, motion: Motion) -> Target:
        """The first motion that it is given must have the chain's bones."""
        plan, traces = self.plan, self.plan.traces
        check_transforms(
            f"Chain '{plan.name}'", motion, [], [plan.target] if plan.oriented or traces else [], plan.guides
        )
        followed, rotation, direction = motion.world(plan.target), None, None
        position = followed.origin
        if traces:
            position, normal = self._traced(motion).at(motion.frames, followed)
            direction = -normal if plan.oriented else None
        elif plan.oriented:
            rotation = nearest_rotation(followed.linear)
        pole = motion.world(plan.pole).origin if plan.pole else None
        pulls = {joint: motion.world(place).origin for joint, place in plan.pulls.items()}
        obstacles = obstacles_in(plan.keep_out, motion)
        return Target(position, rotation, direction, pole, plan.settings.pole_offset, pulls, obstacles)

    def _traced(self, motion: Motion) -> Tracing:
        """The traced curve, laid out for the chain as it is on the first frame."""
        if self._tracing is None:
            limb = read_limb(self.plan, motion)
            length = norm(limb.model[0].offsets[..., 0]).sum() + norm(limb.model[1])[0]
            length += sum(limit.slide.high - limit.slide.low for limit in limb.limits if limit.slide)
            self._tracing = Tracing(self.scene, self.plan.settings, length, limb.space.inverted().origin[:, :1])
        return self._tracing

    def solve(self, limb: LimbClip, motion: Motion, target: Target, ends: RunEnds | None) -> Solved:
        if self._rolling is None:
            return self.ik.solve(limb, target, ends), {}
        arm = read_skeleton(self.plan.rig, [*self.plan.skeleton.names, *self.leaf_limits])
        return self._rolling.solve(limb, motion.clip(self.plan.rig, arm), target, ends)

    def measured(self) -> Wanted:
        """The bones that `miss` looks at."""
        return Wanted({self.plan.bones[-1]})

    def miss(self, shown: Shown, target: Target) -> tuple[Array | float, Array | float]:
        """The gap in the world, and the angle in radians, each (F,)."""
        tip = shown(self.plan.bones[-1].name)
        return norm(tip.carry(self.plan.point) - target.position), target.angle_from(tip.linear)


class Aiming(Reaching):
    words = ("aimed", "", "aim off")

    def solve(self, limb: LimbClip, motion: Motion, target: Target, ends: RunEnds | None) -> Solved:
        plan = self.plan
        return aim_limb(limb, plan.sight, target.position, plan.settings.use_upright, plan.options, ends), {}

    def miss(self, shown: Shown, target: Target) -> tuple[Array | float, Array | float]:
        return 0.0, self.plan.sight.angle_from(shown(self.plan.bones[-1].name), target.position)


class Lying(Reaching):
    words = ("laid on its curve", "off its curve", "")

    def target(self, motion: Motion) -> Target:
        curve = self.plan.target
        check_transforms(f"Chain '{self.plan.name}'", motion, [], [curve])
        world = motion.world(curve)
        line = apply(world.linear[:, :, None], motion.lines[curve.ob]) + world.origin[:, None]
        return Target(line.mean(1), line=line)

    def solve(self, limb: LimbClip, motion: Motion, target: Target, ends: RunEnds | None) -> Solved:
        line = apply(limb.space.linear[:, :, None], target.line) + limb.space.origin[:, None]

        def laid(limb: LimbClip) -> Solution:
            return lay_along(*limb.model, widen(line, limb.count), ends)

        return refitted(limb, laid), {}

    def measured(self) -> Wanted:
        return Wanted(set(self.plan.bones))

    def miss(self, shown: Shown, target: Target) -> tuple[Array | float, Array | float]:
        """How far the furthest joint that the chain can move is from the curve."""
        plan = self.plan
        moved = [bone for index, bone in enumerate(plan.bones) if not all(j.fixed for j in plan.limits[:index])]
        points = [shown(bone.name).origin for bone in moved] + [shown(plan.bones[-1].name).carry(plan.point)]
        gaps = [norm(nearest_on(target.line, point) - point[:, None]).min(0) for point in points]
        return np.max(np.broadcast_arrays(*gaps), 0), 0.0


def goal_of(scene: Scene, plan: ChainPlan) -> Reaching:
    return {"REACH": Reaching, "AIM": Aiming, "CURVE": Lying}[plan.goal](scene, plan)
