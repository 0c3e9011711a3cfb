"""Which chains share bones, and the order in which chains must be solved."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...errors import Code, SurefootError
from ..joints.lookup import joints_above
from ..scene.channels import Place
from ..scene.dependencies import Dependencies

if TYPE_CHECKING:
    from .chain_plan import ChainPlan


def sharing(plans: Sequence[ChainPlan]) -> list[list[ChainPlan]]:
    """The plans in groups that turn the same bones, directly or by way of a third chain."""
    if len(plans) == 1:
        return [list(plans)]
    groups: list[tuple[set[Place], list[ChainPlan]]] = []
    for plan in plans:
        turned = set(plan.moved)
        met = [group for group in groups if group[0] & turned]
        groups = [group for group in groups if group not in met]
        groups.append((turned.union(*(bones for bones, _ in met)), [*(p for _, found in met for p in found), plan]))
    return [group for _, group in groups]


def in_stages(plans: list[ChainPlan], dependencies: Dependencies) -> list[list[ChainPlan]]:
    """Groups of chains; each group needs only the poses of the groups before it.

    Chains that share bones are in the same group.
    """
    if len(plans) == 1:
        return [plans]
    turned = {plan: set(plan.moved) for plan in plans}
    rank = {plan: (len(joints_above(plan.bones[0].owner)), index) for index, plan in enumerate(plans)}
    needs = {}
    for group in sharing(plans):
        followed = dependencies.upstream([place for plan in group for place in plan.guides]).keys()
        above = dependencies.upstream([place for plan in group for place in plan.linkage.above]).keys()
        bones, first = {bone for plan in group for bone in plan.bones}, min(rank[plan] for plan in group)
        others = {other for other in plans if turned[other] & followed} | {
            other
            for other in plans
            if other not in group and (turned[other] & above or (turned[other] & bones and rank[other] < first))
        }
        needs.update(dict.fromkeys(group, others))
    waits = {plan: needs[plan] for plan in plans}
    stages = []
    while waits:
        stages.append([plan for plan, others in waits.items() if not others & waits.keys()])
        if not stages[-1]:
            names = " and ".join(f"'{plan.name}'" for plan in waits)
            raise SurefootError(
                f"Chains {names} move each other's targets, in a loop. Free one target, or disable one chain.",
                Code.DEPENDENCY_LOOP,
            )
        waits = {plan: others for plan, others in waits.items() if plan not in stages[-1]}
    return stages
