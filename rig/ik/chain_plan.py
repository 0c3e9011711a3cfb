"""Reads the chains of an armature or a machine into checked plans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, PoseBone

from ...errors import Code, SurefootError
from ...maths.vectors import Array, Y, norm
from ...skeleton.ik.limb_aim import Sight
from ...skeleton.ik.limb_lean import trunk_joints
from ...skeleton.ik.roll import Forearm
from ...skeleton.skeleton import Skeleton
from ...solvers.chain import Options, Solver
from ...solvers.limits import FIXED, Limit
from ..joints.limits import read_limit
from ..joints.linkage import Linkage
from ..joints.links import tip_point
from ..joints.lookup import joint_path, joints_above
from ..scene.channels import Joint, Place, holder_of, place_at
from ..scene.checks import check_free_to_turn, guide
from ..scene.dependencies import Dependencies
from ..scene.motion import Wanted
from ..scene.skeletons import read_skeleton
from ..scene.spline_shapes import check_line, shapers
from ..settings.access import joint_settings, settings_of
from ..settings.chains import ChainSettings
from ..settings.posing import KeepOutSettings
from .chain_order import sharing
from .faces import read_part_sight, read_sight
from .forearms import read_forearm
from .obstacles import KeepOut, read_keep_out

_LEAST_LAG = 1e-6  # seconds


@dataclass(frozen=True, eq=False)
class ChainPlan:
    """`bones`, which may be objects, run from root to tip. The first `len(limits)` are joints that may move.

    `point` (3, 1) is what reaches, in the tip's space. `pulls` are poles by joint.
    `target` is the traced curve if there is one. `shared` are the bones that move other chains too.
    `forearm` shares the tip's roll, `sight` is what aims, and the first `trunk` joints only lean.
    """

    name: str
    settings: ChainSettings
    rig: Object
    linkage: Linkage
    limits: tuple[Limit, ...]
    point: Array
    target: Place | None
    pole: Place | None
    pulls: dict[int, Place]
    oriented: bool
    options: Options
    influence_path: str
    keep_out: tuple[KeepOut, ...] = ()
    shared: frozenset[Place] = frozenset()
    forearm: Forearm | None = None
    goal: str = "REACH"
    sight: Sight | None = None
    trunk: int = 0

    @property
    def bones(self) -> list[Place]:
        return self.linkage.places

    @property
    def skeleton(self) -> Skeleton:
        return self.linkage.skeleton

    @property
    def reach(self) -> float:
        return float(norm(self.point)[0])

    @property
    def traces(self) -> bool:
        return self.goal == "REACH" and self.settings.trace is not None

    @property
    def stretch(self) -> float:
        return self.settings.stretch if self.goal == "REACH" else 0.0

    @property
    def lag(self) -> float:
        return self.settings.lag if self.settings.lag > _LEAST_LAG else 0.0

    @property
    def own_limits(self) -> tuple[Limit, ...]:
        """The limits once the shared bones have been posed."""
        if not self.shared:
            return self.limits
        return tuple(FIXED if b in self.shared else limit for b, limit in zip(self.bones, self.limits, strict=False))

    @property
    def leaves(self) -> list[Place]:
        """The twist bones beside the chain that it turns too."""
        return [Place(self.rig, leaf) for leaf in self.forearm.leaves] if self.forearm else []

    @property
    def turned(self) -> list[Place]:
        joints = [bone for bone, limit in zip(self.bones, self.limits, strict=False) if not limit.fixed]
        return joints + [leaf for leaf in self.leaves if not read_limit(leaf.pose_bone).fixed]

    @property
    def slid(self) -> list[Place]:
        """Only a chain that reaches moves its sliding joints."""
        joints = zip(self.bones, self.limits, strict=False)
        return [bone for bone, limit in joints if limit.slide and self.goal == "REACH"]

    @property
    def moved(self) -> list[Place]:
        return self.turned + self.slid

    @property
    def guides(self) -> list[Place]:
        obstacles = (obstacle.place for obstacle in self.keep_out)
        hooks = shapers(self.target.ob) if self.goal == "CURVE" and self.target else []
        return [place for place in (self.target, self.pole, *self.pulls.values(), *obstacles, *hooks) if place]

    def followed(self) -> Wanted:
        return Wanted(set(self.guides), lines={self.target.ob} if self.goal == "CURVE" and self.target else set())

    def wanted(self) -> Wanted:
        wanted = self.followed()
        wanted.matrices.update(self.linkage.above)
        wanted.bases.update(self.bones, self.leaves)
        wanted.values.add((self.rig, self.influence_path))
        return wanted


def plan_chain(rig: Object, index: int, root: str = "") -> ChainPlan:
    """The plan of one chain, which need not have a target yet. `root` overrules its own."""
    settings = settings_of(rig).chains[index]
    name, goal = settings.name or f"#{index + 1}", settings.goal
    subject, reaches = f"Chain '{name}'", goal == "REACH"
    bones = joint_path(rig, root or settings.root, settings.tip, subject)
    trace = settings.trace if reaches else None
    oriented = reaches and (settings.use_trace_normal if trace else settings.use_rotation)
    tip, limits = bones[-1], tuple(map(read_limit, bones))
    if isinstance(tip, PoseBone):
        point = Y * tip.bone.length * (settings.use_tail or goal == "AIM")
    else:
        point = np.array(tip_point(settings, tip), float)[:, None]
    if not (point.any() or oriented or goal == "AIM" or (reaches and limits[-1].slide)):
        limits = limits[:-1]
    if not limits:
        fault = f"the origin of its only object '{tip.name}'. Set its Tip Point, or add objects"
        if isinstance(tip, PoseBone):
            fault = f"the head of its only bone '{tip.name}'. Turn on Use Tail"
        raise SurefootError(f"{subject} reaches with {fault}.", Code.BAD_CHAIN)
    if not np.isfinite(point).all():
        raise SurefootError(f"{subject}: its Tip Point is not a number. Set it again.", Code.BAD_CHAIN)
    options = Options(
        Solver(settings.solver),
        settings.iterations,
        settings.tolerance,
        settings.angle_tolerance,
        settings.use_finish,
        settings.softness if reaches else 0.0,
    )
    plan = ChainPlan(
        name=name,
        settings=settings,
        rig=rig,
        linkage=Linkage.of(map(place_at, bones)),
        limits=limits,
        point=point,
        target=guide(subject, "curve", trace) or guide(subject, "target", settings.target, settings.subtarget),
        pole=None,
        pulls={},
        oriented=oriented,
        options=options,
        influence_path=f"surefoot.chains[{index}].influence",
        goal=goal,
    )
    if goal == "AIM":
        axis = np.array(settings.aim_axis, float)[:, None]
        if not np.isfinite(axis).all():
            raise SurefootError(f"{subject}: its Aim Axis is not a number. Set it again.", Code.BAD_CHAIN)
        return replace(plan, sight=read_sight(tip, axis) if isinstance(tip, PoseBone) else read_part_sight(tip, axis))
    if goal == "CURVE" and plan.target:
        check_line(subject, plan.target.ob)
    return _for_reaching(plan, bones) if reaches else plan


def _for_reaching(plan: ChainPlan, bones: list[Joint]) -> ChainPlan:
    """With what only a chain that reaches goes by."""
    settings, subject = plan.settings, f"Chain '{plan.name}'"
    pulls = {
        joint: guide(subject, f"pole for {place_at(bone).label}", joint_settings(bone).pole_target)
        for joint, bone in enumerate(bones[: len(plan.limits)])
        if joint and joint_settings(bone).pole_target
    }
    for place in plan.slid:
        if place.bone and plan.skeleton[place.bone].connected:
            raise SurefootError(
                f"{subject}: {place.label} is connected to its parent, so it cannot slide. Turn off Connected.",
                Code.BAD_LIMIT,
            )
    arm = [] if plan.slid else [bone for bone in bones if isinstance(bone, PoseBone)]
    shares_roll = plan.oriented and settings.use_roll and not settings.trace and not plan.limits[-1].fixed
    pole = guide(subject, "pole", settings.pole_target, settings.pole_subtarget)
    obstacles = [entry for entry in settings.keep_out if entry.enabled]
    return replace(
        plan,
        pole=pole,
        pulls=pulls,
        keep_out=tuple(_keep_out(subject, entry, bones[0], settings.thickness) for entry in obstacles),
        forearm=read_forearm(arm) if shares_roll else None,
        trunk=trunk_of(plan) if pole and not pulls else 0,
    )


def trunk_of(plan: ChainPlan) -> int:
    """How many of the chain's first joints lie above the limb that a pole would be meant for."""
    reach = 0.0 if plan.oriented else plan.reach
    if len(plan.bones) + bool(reach) < 4 or plan.slid or plan.linkage.mounts:
        return 0
    return trunk_joints(read_skeleton(plan.rig), plan.skeleton.names, reach)


def _keep_out(subject: str, entry: KeepOutSettings, root: Joint, thickness: float) -> KeepOut:
    rig, subject = holder_of(entry), f"{subject}, obstacle '{entry.name}'"
    if entry.shape != "BONE":
        place = guide(subject, "object", entry.target)
        if place is None and entry.shape != "FLOOR":
            raise SurefootError(f"{subject} has no object. Pick one, or turn the obstacle off.", Code.BAD_OBSTACLE)
        return read_keep_out(entry, place, thickness)
    bone: PoseBone | None = rig.pose.bones.get(entry.bone) if rig.pose else None
    if bone is None:
        raise SurefootError(
            f"{subject}: '{rig.name}' has no bone '{entry.bone}'. Pick one, or turn the obstacle off.",
            Code.NO_SUCH_BONE,
        )
    if root in (bone, *bone.parent_recursive):
        raise SurefootError(
            f"{subject}: the chain itself moves bone '{bone.name}'. Pick a bone outside the chain.", Code.BAD_OBSTACLE
        )
    return read_keep_out(entry, Place(rig, bone.name), thickness)


def chain_index(rig: Object, chain: str | int | None) -> int:
    """The index of a chain given by name or index; the active one for None."""
    chains = settings_of(rig).chains
    index = chains.find(chain) if isinstance(chain, str) else settings_of(rig).active_chain if chain is None else chain
    if not 0 <= index < len(chains):
        known = f"It has: {', '.join(chains.keys())}" if chains else "Select bones and use Add Chain"
        raise SurefootError(
            f"'{rig.name}' has no {'active chain' if chain is None else f'chain {chain!r}'}. {known}.", Code.NOT_FOUND
        )
    return index


def plan_chains(rig: Object, names: Sequence[str] | None, dependencies: Dependencies) -> list[ChainPlan]:
    """The named chains, else all enabled ones, in list order and ready to solve."""
    enabled = [index for index, chain in enumerate(settings_of(rig).chains) if chain.enabled]
    indices = enabled if names is None else sorted({chain_index(rig, name) for name in names})
    if not indices:
        raise SurefootError(
            f"'{rig.name}' has no enabled chain. Select bones and use Add Chain, or enable one.", Code.NOTHING_TO_DO
        )
    plans = [plan_chain(rig, index) for index in indices]
    for place, index in enumerate(indices):
        if plans[place].goal != "REACH":
            others = [other for at, other in enumerate(plans) if other.goal == "REACH" or at < place]
            plans[place] = _below(plans[place], index, others)
    for plan in plans:
        if plan.target is None:
            remedy = "Pick a curve" if plan.goal == "CURVE" else "Pick one, or use Snap to Pose to make one"
            raise SurefootError(f"Chain '{plan.name}' has no target. {remedy}.", Code.BAD_CHAIN)
        check_free_to_turn(f"Chain '{plan.name}'", plan.turned, dependencies)
        check_free_to_turn(f"Chain '{plan.name}'", plan.slid, dependencies, "location")
        _check_no_loop(plan, dependencies)
    marked = {plan: _with_shared(plan, group) for group in sharing(plans) if len(group) > 1 for plan in group}
    return [marked.get(plan, plan) for plan in plans]


def _below(plan: ChainPlan, index: int, others: list[ChainPlan]) -> ChainPlan:
    """The plan of a chain that aims or lies along a curve, less the bones that the others turn and those above them."""
    taken = {bone: other for other in others for bone in other.turned}
    last = max((joint for joint, bone in enumerate(plan.bones) if bone in taken and bone in plan.turned), default=-1)
    if last + 1 == len(plan.limits):
        raise SurefootError(
            f"Chain '{taken[plan.bones[last]].name}' turns {plan.bones[last].label}, which leaves none for "
            f"'{plan.name}'. Disable one of them, or shorten it.",
            Code.BAD_CHAIN,
        )
    return plan if last < 0 else plan_chain(plan.rig, index, plan.bones[last + 1].name)


def _with_shared(plan: ChainPlan, group: list[ChainPlan]) -> ChainPlan:
    if plan.settings.stretch:
        raise SurefootError(
            f"Chain '{plan.name}' shares bones with another, so it cannot stretch. Set Stretch to 0.", Code.BAD_CHAIN
        )
    last_joints = [other.bones[len(other.limits) - 1].owner for other in group if other is not plan]
    moving = {own.name for joint in last_joints for own in (joint, *joints_above(joint))}
    for place in (place for place in plan.slid if place.name in moving):
        raise SurefootError(
            f"Chain '{plan.name}' shares the sliding {place.label} with another. Start one of them below it.",
            Code.BAD_CHAIN,
        )
    return replace(plan, trunk=0, shared=frozenset(bone for bone in plan.bones if bone.name in moving))


def _check_no_loop(plan: ChainPlan, dependencies: Dependencies) -> None:
    upstream = dependencies.upstream([*plan.guides, *plan.linkage.above])
    for bone in reversed(plan.moved):
        if bone in upstream:
            loop = [bone]
            while (moved := upstream[loop[-1]]) is not None:
                loop.append(moved)
            names = " → ".join(f"'{place.name}'" for place in [*loop, bone])
            raise SurefootError(
                f"Chain '{plan.name}' moves what it follows, in a loop: {names}. "
                f"Clear the parent or constraint that ties {loop[-1]} to the chain.",
                Code.DEPENDENCY_LOOP,
            )
