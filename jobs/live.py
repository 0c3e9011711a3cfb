"""Live chains. The handlers that solve them are installed only while some armature has Live on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from ..errors import SurefootError
from ..maths.affine import Affine
from ..rig.ik.chain_order import in_stages
from ..rig.ik.chain_plan import plan_chains
from ..rig.keys.pose_edit import PoseEdit
from ..rig.scene.channels import Place
from ..rig.scene.dependencies import Dependencies, parent_of
from ..rig.scene.evaluation import current_frame
from ..rig.scene.handlers import install
from ..rig.scene.motion import Motion, Wanted
from ..rig.scene.sampling import read_evaluated
from ..rig.settings.access import settings_of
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
    """Pose the enabled chains from what `depsgraph` holds, without asking it to evaluate again."""
    rendering = depsgraph.mode == "RENDER"
    if rendering:  # a render must not write settings
        check_armature(rig)
    else:
        preflight(rig)
    dependencies, frame = Dependencies(), current_frame(scene)
    plans = plan_chains(rig, None, dependencies)
    wanted = Wanted.union(plan.wanted() for plan in plans)
    motion = read_evaluated(replace(wanted, matrices=wanted.matrices | wanted.bases), depsgraph, frame)
    runs = {plan: ChainRun(scene, plan, np.array([frame])) for plan in plans}
    with PoseEdit() as edit:
        for stage in in_stages(plans, dependencies):
            poses = pose_stage([runs[plan] for plan in stage], motion, edit, live=True)
            if len(stage) < len(plans):
                motion = _carried(motion, poses)
    for run in () if rendering else runs.values():
        run.report()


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
    return ob.type == "ARMATURE" and not ob.library and settings_of(ob).use_live


def _is_touched(rig: Object, updated: set[Any]) -> bool:
    followed: set[Any] = {rig, *(settings_of(bone).pole_target for bone in rig.pose.bones)}
    for chain in settings_of(rig).chains:
        followed.update((chain.target, chain.pole_target, chain.trace), (entry.target for entry in chain.keep_out))
    return not followed.isdisjoint(updated)


def _follow_all(scene: Scene, depsgraph: Depsgraph, updated: set[Any] | None) -> None:
    app: Any = bpy.app
    unsafe = not (app.background or scene.render.use_lock_interface) and app.is_job_running("RENDER")
    if _state.pauses or unsafe:
        return
    with paused():
        for rig in filter(_is_live, scene.objects):
            shown = rig.evaluated_get(depsgraph) != rig and any(chain.enabled for chain in settings_of(rig).chains)
            if shown and (updated is None or _is_touched(rig, updated)):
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
