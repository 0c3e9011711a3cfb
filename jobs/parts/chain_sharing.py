"""Chains that share bones: those bones are solved for all of them together, before each chain's own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...rig.controls.roster import Roster
from ...rig.ik.body import RigBody
from ...rig.ik.chain_order import sharing
from ...rig.ik.figure import Figure
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.motion import Motion
from ...skeleton.ik.full_body import Effector, Trunk
from .chain_run import ChainRun


class SharedBones:
    def __init__(self, runs: Sequence[ChainRun]) -> None:
        by_plan = {run.plan: run for run in runs if run.plan.shared}
        self.groups = []
        for plans in sharing(list(by_plan)):
            effectors = [
                Effector(p.skeleton.names, p.reach, p.oriented, p.settings.weight, options=p.options) for p in plans
            ]
            top = min((plan.bones[0] for plan in plans), key=lambda bone: len(bone.pose_bone.parent_recursive))
            body = RigBody(Figure(Roster(top.ob, Dependencies())), effectors, Trunk(top.bone))
            self.groups.append((body, [by_plan[plan] for plan in plans]))

    def pose(self, motion: Motion) -> Motion:
        """`motion` with the shared bones posed, and the chains' parents moved along."""
        if not self.groups:
            return motion
        bases, matrices = dict(motion.bases), dict(motion.matrices)
        for body, runs in self.groups:
            targets, shares = [run.goal.target(motion) for run in runs], [run.influence(motion) for run in runs]
            leaned = body.ik.lean(body.clip(motion), targets, shares)
            shared = {bone for run in runs for bone in run.plan.shared}
            for place in body.places:
                if place in shared:
                    bases[place], matrices[place] = leaned.bases[place.bone], leaned.pose(place.bone)
        return replace(motion, bases=bases, matrices=matrices)
