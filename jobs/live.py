"""Live chains. The handlers that solve them are installed only while some object has Live on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from ..errors import SurefootError
from ..maths.affine import Affine
from ..rig.ik.chain_order import in_stages
from ..rig.ik.chain_plan import ChainPlan, plan_chain, plan_chains
from ..rig.joints.parts import chained_parts
from ..rig.keys.pose_edit import PoseEdit
from ..rig.scene.channels import Place
from ..rig.scene.dependencies import Dependencies, parent_of
from ..rig.scene.evaluation import current_frame
from ..rig.scene.handlers import install
from ..rig.scene.motion import Motion, Wanted
from ..rig.scene.sampling import read_evaluated
from ..rig.settings.access import is_machine, joint_settings, settings_of
from ..rig.settings.format import check_format
from ..rig.settings.posing import live_listeners
from .parts.chain_run import ChainRun
from .parts.chain_stage import pose_stage
from .preflight import check_armature, preflight


@dataclass
class _State:
    """`faults` says, by armature name, why live chains stand still."""

    pauses: int = 0
    faults: dict[str, str] = field(default_factory=dict)


_state = _State()


@contextmanager
def paused() -> Iterator[None]:
    """Live chains stand still in this block: a job that steps frames must read the keys, not their result."""
    _state.pauses += 1
    try:
        yield
    finally:
        _state.pauses -= 1


def fault(rig: Object) -> str:
    """Why the armature's live chains could not be solved the last time; empty if they were."""
    return _state.faults.get(rig.name, "") if settings_of(rig).use_live else ""


def follow(scene: Scene, rig: Object, depsgraph: Depsgraph) -> None:
    """Pose the enabled chains from what `depsgraph` holds. It evaluates again only where parents alone do not tell."""
    rendering = depsgraph.mode == "RENDER"
    if rendering:  # a render must not write settings
        (check_format if is_machine(rig) else check_armature)(rig)
    else:
        preflight(rig, of_joints=True)
    dependencies, frame = Dependencies(), current_frame(scene)
    plans = plan_chains(rig, None, dependencies)
    wanted = Wanted.union(plan.wanted() for plan in plans)
    wanted = replace(wanted, matrices=wanted.matrices | wanted.bases)
    motion, stages = read_evaluated(wanted, depsgraph, frame), in_stages(plans, dependencies)
    runs = {plan: ChainRun(scene, plan, np.array([frame])) for plan in plans}
    with PoseEdit() as edit:
        for index, stage in enumerate(stages):
            poses = pose_stage([runs[plan] for plan in stage], motion, edit, live=True)
            later = [plan for waiting in stages[index + 1 :] for plan in waiting]
            if later and _needs_evaluating(later, {bone for plan in stage for bone in plan.moved}, dependencies):
                depsgraph.update()
                motion = read_evaluated(wanted, depsgraph, frame)
            elif later:
                motion = _carried(motion, poses)
    for run in () if rendering else runs.values():
        run.report()


def _needs_evaluating(plans: list[ChainPlan], posed: set[Place], dependencies: Dependencies) -> bool:
    """Whether the posed bones move what the chains follow by more than parents: a constraint, a driver or a hook."""
    for plan in plans:
        if plan.linkage.mounts:
            return True
        if plan.goal == "CURVE" and not posed.isdisjoint(dependencies.upstream(plan.guides)):
            return True
        for place in dependencies.upstream([*plan.guides, *plan.linkage.above]):
            is_linked = dependencies.constraints(place) or dependencies.is_driven(place)
            if (is_linked or (place.ob.pose and place.ob != plan.rig)) and not posed.isdisjoint(
                dependencies.upstream([place])
            ):
                return True
    return False


def _carried(motion: Motion, poses: dict[Place, Affine]) -> Motion:
    """`motion` with all that hangs from the newly posed bones moved along."""
    matrices = motion.matrices | poses
    for place in motion.matrices.keys() - poses.keys():
        above = parent_of(place)
        while above is not None and above not in poses:
            above = parent_of(above)
        if above is not None and (place.ob == above.ob or not place.bone):
            moved = poses[above] @ motion.matrices[above].inverted()
            if not place.bone:
                armature = motion.matrices[Place(above.ob)]
                moved = armature @ moved @ armature.inverted()
            matrices[place] = moved @ motion.matrices[place]
    return replace(motion, matrices=matrices)


def _is_live(ob: Object) -> bool:
    return (ob.type == "ARMATURE" or is_machine(ob)) and not ob.library and settings_of(ob).use_live


def _is_touched(rig: Object, updated: set[Any]) -> bool:
    joints = list(rig.pose.bones) if rig.pose else chained_parts(rig)
    followed: set[Any] = {rig, *joints, *(joint_settings(joint).pole_target for joint in joints)}
    for chain in settings_of(rig).chains:
        followed.update((chain.target, chain.pole_target, chain.trace), (entry.target for entry in chain.keep_out))
    return not followed.isdisjoint(updated)


def _in_order(rigs: list[Object]) -> list[tuple[Object, set[Object]]]:
    """Each armature or machine with the others that move it or its targets, and after them."""
    leaders, dependencies = {rig: set[Object]() for rig in rigs}, Dependencies()
    movers = {part: rig for rig in rigs if len(rigs) > 1 and not rig.pose for part in chained_parts(rig)}
    for rig in rigs if len(rigs) > 1 else ():
        with suppress(SurefootError):  # solving says why
            plans = [plan_chain(rig, index) for index, chain in enumerate(settings_of(rig).chains) if chain.enabled]
            upstream = dependencies.upstream(place for plan in plans for place in (*plan.guides, *plan.linkage.above))
            leaders[rig] = {own.ob if own.bone else movers.get(own.ob) for own in upstream} & (leaders.keys() - {rig})
    ordered: dict[Object, set[Object]] = {}
    while waiting := [rig for rig in rigs if rig not in ordered]:
        ready = [rig for rig in waiting if leaders[rig] <= ordered.keys()]
        ordered.update({rig: leaders[rig] for rig in ready or waiting[:1]})
    return list(ordered.items())


def _follow_all(scene: Scene, depsgraph: Depsgraph, updated: set[Any] | None) -> None:
    app: Any = bpy.app
    unsafe = not (app.background or scene.render.use_lock_interface) and app.is_job_running("RENDER")
    if _state.pauses or unsafe:
        return
    with paused():
        posed = set[Object]()
        for rig, leaders in _in_order(list(filter(_is_live, scene.objects))):
            shown = rig.evaluated_get(depsgraph) != rig and any(chain.enabled for chain in settings_of(rig).chains)
            if shown and (updated is None or leaders & posed or _is_touched(rig, updated)):
                if leaders & posed:
                    depsgraph.update()
                posed.add(rig)
                try:
                    follow(scene, rig, depsgraph)
                    _state.faults.pop(rig.name, None)
                except SurefootError as error:
                    _state.faults[rig.name] = str(error)


def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    _follow_all(scene, depsgraph, {update.id.original for update in depsgraph.updates})


def _after_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    _follow_all(scene, depsgraph, None)


def _install(wanted: bool) -> None:
    install([(handlers.depsgraph_update_post, _after_update), (handlers.frame_change_post, _after_frame)], wanted)


@handlers.persistent
def _sync(*_: object) -> None:
    _state.faults.clear()
    _install(any(map(_is_live, bpy.data.objects)))


def _watchers() -> list[Any]:
    """Whatever may bring a live armature into the file, or switch one on or off."""
    names = ("load_post", "undo_post", "redo_post", "blend_import_post")
    return [live_listeners, *(getattr(handlers, name) for name in names if hasattr(handlers, name))]


def attach() -> None:
    for slot in _watchers():
        slot.append(_sync)
    # While an add-on is being enabled, Blender hides the file's data.
    _install(not hasattr(bpy.data, "objects") or any(map(_is_live, bpy.data.objects)))
    if not bpy.app.background:
        bpy.app.timers.register(_sync)


def detach() -> None:
    for slot in _watchers():
        slot.remove(_sync)
    if bpy.app.timers.is_registered(_sync):
        bpy.app.timers.unregister(_sync)
    _install(False)
