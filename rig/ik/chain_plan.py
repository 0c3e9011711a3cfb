"""Reads an armature's chains into checked plans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bpy.types import Object, PoseBone

from ...errors import Code, SurefootError
from ...skeleton.ik.roll import Forearm
from ...skeleton.skeleton import Skeleton
from ...solvers.chain import Options, Solver
from ...solvers.limits import FIXED, Limit
from ..scene.channels import Place, holder_of
from ..scene.checks import bone_path, check_free_to_turn, guide
from ..scene.dependencies import Dependencies, parent_of
from ..scene.motion import Wanted
from ..scene.skeletons import read_skeleton
from ..settings.access import settings_of
from ..settings.bones import read_limit
from ..settings.chains import ChainSettings
from ..settings.posing import KeepOutSettings
from .chain_order import sharing
from .forearms import read_forearm
from .obstacles import KeepOut, read_keep_out


@dataclass(frozen=True, eq=False)
class ChainPlan:
    """`bones` run from root to tip. The first `len(limits)` of them are joints that may turn.

    `reach` is how far along the tip bone the reaching point lies. `pulls` are poles by joint.
    `target` is the traced curve if there is one. `shared` are the bones that move other chains too.
    `forearm` shares the tip's roll.
    """

    name: str
    settings: ChainSettings
    bones: list[Place]
    skeleton: Skeleton
    limits: tuple[Limit, ...]
    reach: float
    parent: Place
    target: Place | None
    pole: Place | None
    pulls: dict[int, Place]
    oriented: bool
    options: Options
    influence_path: str
    keep_out: tuple[KeepOut, ...] = ()
    shared: frozenset[Place] = frozenset()
    forearm: Forearm | None = None

    @property
    def own_limits(self) -> tuple[Limit, ...]:
        """The limits once the shared bones have been posed."""
        if not self.shared:
            return self.limits
        return tuple(FIXED if b in self.shared else limit for b, limit in zip(self.bones, self.limits, strict=False))

    @property
    def rig(self) -> Object:
        return self.parent.ob

    @property
    def leaves(self) -> list[Place]:
        """The twist bones beside the chain that it turns too."""
        return [Place(self.rig, leaf) for leaf in self.forearm.leaves] if self.forearm else []

    @property
    def turned(self) -> list[Place]:
        joints = [bone for bone, limit in zip(self.bones, self.limits, strict=False) if not limit.fixed]
        return joints + [leaf for leaf in self.leaves if not read_limit(leaf.pose_bone).fixed]

    @property
    def guides(self) -> list[Place]:
        obstacles = (obstacle.place for obstacle in self.keep_out)
        return [place for place in (self.target, self.pole, *self.pulls.values(), *obstacles) if place]

    def wanted(self) -> Wanted:
        return Wanted({self.parent, *self.guides}, {*self.bones, *self.leaves}, {(self.rig, self.influence_path)})


def plan_chain(rig: Object, index: int) -> ChainPlan:
    """The plan of one chain, which need not have a target yet."""
    settings = settings_of(rig).chains[index]
    name = settings.name or f"#{index + 1}"
    subject = f"Chain '{name}'"
    bones = bone_path(rig, settings.root, settings.tip, subject)
    oriented = settings.use_trace_normal if settings.trace else settings.use_rotation
    joints = bones if settings.use_tail or oriented else bones[:-1]
    if not joints:
        raise SurefootError(
            f"{subject} reaches with the head of its only bone '{settings.tip}'. Turn on Use Tail.", Code.BAD_CHAIN
        )
    places = [Place(rig, bone.name) for bone in bones]
    target = guide(subject, "curve", settings.trace) or guide(subject, "target", settings.target, settings.subtarget)
    pulls = {
        joint: guide(subject, f"pole for bone '{bone.name}'", settings_of(bone).pole_target)
        for joint, bone in enumerate(joints)
        if joint and settings_of(bone).pole_target
    }
    options = Options(
        Solver(settings.solver),
        settings.iterations,
        settings.tolerance,
        settings.angle_tolerance,
        settings.use_finish,
        settings.softness,
    )
    limits = tuple(read_limit(bone) for bone in joints)
    shares_roll = oriented and settings.use_roll and not settings.trace and not limits[-1].fixed
    return ChainPlan(
        name=name,
        settings=settings,
        bones=places,
        skeleton=read_skeleton(rig, [bone.name for bone in bones]),
        limits=limits,
        reach=bones[-1].bone.length if settings.use_tail else 0.0,
        parent=parent_of(places[0]),
        target=target,
        pole=guide(subject, "pole", settings.pole_target, settings.pole_subtarget),
        pulls=pulls,
        oriented=oriented,
        options=options,
        influence_path=f"surefoot.chains[{index}].influence",
        keep_out=tuple(
            _keep_out(subject, entry, bones[0], settings.thickness) for entry in settings.keep_out if entry.enabled
        ),
        forearm=read_forearm(bones) if shares_roll else None,
    )


def _keep_out(subject: str, entry: KeepOutSettings, root: PoseBone, thickness: float) -> KeepOut:
    rig, subject = holder_of(root), f"{subject}, obstacle '{entry.name}'"
    if entry.shape != "BONE":
        place = guide(subject, "object", entry.target)
        if place is None and entry.shape != "FLOOR":
            raise SurefootError(f"{subject} has no object. Pick one, or turn the obstacle off.", Code.BAD_OBSTACLE)
        return read_keep_out(entry, place, thickness)
    bone: PoseBone | None = rig.pose.bones.get(entry.bone)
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
    for plan in plans:
        if plan.target is None:
            raise SurefootError(
                f"Chain '{plan.name}' has no target. Pick one, or use Snap to Pose to make one.", Code.BAD_CHAIN
            )
        check_free_to_turn(f"Chain '{plan.name}'", plan.turned, dependencies)
        _check_no_loop(plan, dependencies)
    marked = {plan: _with_shared(plan, group) for group in sharing(plans) if len(group) > 1 for plan in group}
    return [marked.get(plan, plan) for plan in plans]


def _with_shared(plan: ChainPlan, group: list[ChainPlan]) -> ChainPlan:
    if plan.settings.stretch:
        raise SurefootError(
            f"Chain '{plan.name}' shares bones with another, so it cannot stretch. Set Stretch to 0.", Code.BAD_CHAIN
        )
    last_joints = [other.bones[len(other.limits) - 1].pose_bone for other in group if other is not plan]
    moving = {bone.name for joint in last_joints for bone in (joint, *joint.parent_recursive)}
    return replace(plan, shared=frozenset(bone for bone in plan.bones if bone.bone in moving))


def _check_no_loop(plan: ChainPlan, dependencies: Dependencies) -> None:
    upstream = dependencies.upstream([*plan.guides, plan.parent])
    for bone in reversed(plan.turned):
        if bone in upstream:
            loop = [bone]
            while (moved := upstream[loop[-1]]) is not None:
                loop.append(moved)
            names = " → ".join(f"'{place.bone or place.ob.name}'" for place in [*loop, bone])
            raise SurefootError(
                f"Chain '{plan.name}' moves what it follows, in a loop: {names}. "
                f"Clear the parent or constraint that ties {loop[-1]} to the chain.",
                Code.DEPENDENCY_LOOP,
            )
