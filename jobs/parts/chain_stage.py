"""Poses one stage of chains on the current frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...maths.affine import Affine
from ...rig.keys.pose_edit import PoseEdit, unblended
from ...rig.scene.channels import Place
from ...rig.scene.motion import Motion
from .chain_run import ChainRun
from .chain_sharing import SharedBones


def pose_stage(runs: Sequence[ChainRun], motion: Motion, edit: PoseEdit, live: bool = False) -> dict[Place, Affine]:
    """With `live`, each bone remembers its own pose so that the next solve starts from that again, and the
    bones' new matrices are returned.
    """
    given = {bone: unblended(bone, motion.bases[bone]) for run in runs for bone in run.plan.bones + run.plan.leaves}
    leaned, poses = SharedBones(runs).pose(replace(motion, bases=given)), dict[Place, Affine]()
    lossy = {
        run: live or run.plan.goal != "REACH" or run.plan.stretch > 0 or run.influence(motion)[0] < 1 for run in runs
    }
    for run in runs:
        plan, posed = run.plan, run.pose(leaned, slice(None), measure=live)
        remember = lossy[run] or (bool(plan.shared) and any(lossy.values()))
        turned, slid, bases = plan.turned, plan.slid, run.bases(posed)
        for bone, power in zip(plan.bones, posed.stretched, strict=True):
            rescaled, source = bool(power) or given[bone] is not motion.bases[bone], given[bone] if remember else None
            edit.set(bone, bases[bone], rotation=bone in turned, scale=rescaled, location=bone in slid, source=source)
        for leaf, basis in posed.leaves.items():
            edit.set(leaf, basis, rotation=leaf in turned, source=given[leaf] if remember else None)
        if live:
            poses.update({bone: plan.linkage.matrix(posed.limb.clip, bone) for bone in plan.bones})
    return poses
