"""Solving on the current frame."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from bpy.types import Object, Scene

from ..rig.ik.chain_order import in_stages
from ..rig.ik.chain_plan import plan_chains
from ..rig.keys.keying import key_pose
from ..rig.keys.pose_edit import PoseEdit
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import as_it_stands, current_frame, scene_of
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_evaluated
from .live import paused
from .parts.arguments import as_names
from .parts.chain_run import ChainRun, gather
from .parts.chain_stage import pose_stage
from .preflight import preflight
from .report import Report, count_text, note_result


def solve(rig: Object, *, chains: Sequence[str] | None = None, key: bool | None = False) -> Report:
    """Pose the enabled chains, or those named, on the current frame.

    With `key` the pose is keyed too; None leaves that to the scene's auto-keying.
    """
    preflight(rig, of_joints=True)
    scene = scene_of(rig)
    with paused(), PoseEdit() as edit:
        runs = pose_chains(scene, rig, as_names(chains), edit)
        action, notes = key_pose(scene, rig, edit.changed, key)
    reports, warnings = gather(runs)
    summary = (
        f"{reports[0].name}: {reports[0].summary}" if len(runs) == 1 else f"Solved {count_text(len(runs), 'chain')}"
    )
    report = Report(summary, reports, warnings + notes, action)
    note_result(rig, "chains", report)
    return report


def solve_and_key(rig: Object, *, chains: Sequence[str] | None = None) -> Report:
    """Solve, and key the chains' bones on the current frame."""
    return solve(rig, chains=chains, key=True)


def pose_chains(scene: Scene, rig: Object, names: Sequence[str] | None, edit: PoseEdit) -> list[ChainRun]:
    dependencies, frame = Dependencies(), current_frame(scene)
    plans = plan_chains(rig, names, dependencies)
    runs = {plan: ChainRun(scene, plan, np.array([frame])) for plan in plans}
    with as_it_stands(scene, {place for plan in plans for place in (plan.bones[-1], *plan.guides)}) as layer:
        for stage in in_stages(plans, dependencies):
            layer.update()
            motion = read_evaluated(Wanted.union(plan.wanted() for plan in stage), layer.depsgraph, frame)
            pose_stage([runs[plan] for plan in stage], motion, edit)
        layer.update()
        shown = read_evaluated(Wanted.union(run.goal.measured() for run in runs.values()), layer.depsgraph, frame)
    for run in runs.values():
        run.measure_last(shown)
    return list(runs.values())
