"""Chains that share bones: those bones are solved for all of them together, before each chain's own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...maths.vectors import Y, unit
from ...rig.ik.chain_order import sharing
from ...rig.ik.chain_plan import ChainPlan
from ...rig.ik.hints import bend_hints
from ...rig.joints.limits import read_limit
from ...rig.joints.linkage import Linkage
from ...rig.joints.lookup import joints_above
from ...rig.scene.motion import Motion
from ...rig.scene.validation import check_transforms
from ...skeleton.ik.full_body import Effector, FullBodyIK, Trunk
from ...solvers.chain import Hints
from .chain_run import ChainRun


class SharedBones:
    def __init__(self, runs: Sequence[ChainRun]) -> None:
        by_plan = {run.plan: run for run in runs if run.plan.shared}
        self.groups = [(*_body(plans), [by_plan[plan] for plan in plans]) for plans in sharing(list(by_plan))]

    def pose(self, motion: Motion) -> Motion:
        """`motion` with the shared bones posed, and the chains' parents moved along."""
        if not self.groups:
            return motion
        bases, matrices = dict(motion.bases), dict(motion.matrices)
        for linkage, ik, runs in self.groups:
            targets, shares = [run.goal.target(motion) for run in runs], [run.influence(motion) for run in runs]
            check_transforms(f"'{runs[0].plan.rig.name}'", motion, linkage.places, linkage.above)
            leaned = ik.lean(ik.start(linkage.clip(motion)), targets, shares)
            for place in {bone for run in runs for bone in run.plan.shared}:
                bases[place] = linkage.as_own(place, leaned.bases[place.name])
                matrices[place] = linkage.matrix(leaned, place)
        return replace(motion, bases=bases, matrices=matrices)


def _body(plans: list[ChainPlan]) -> tuple[Linkage, FullBodyIK]:
    highest_first = sorted(plans, key=lambda plan: len(joints_above(plan.bones[0].owner)))
    places = {place.name: place for plan in highest_first for place in plan.bones}
    linkage = Linkage.of(places.values())
    effectors = [
        Effector(
            p.skeleton.names,
            p.reach,
            p.oriented,
            p.settings.weight,
            options=p.options,
            along=tuple(unit(p.point, Y)[:, 0]),
        )
        for p in plans
    ]

    def hints(joints: list[str], tip: str) -> Hints:
        return bend_hints([places[joint] for joint in joints], places[tip])

    limits = [read_limit(place.owner) for place in linkage.places]
    return linkage, FullBodyIK(linkage.skeleton, limits, effectors, Trunk(linkage.places[0].name), hints)
