"""Taking a bake back."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Object

from ..errors import Code, SurefootError
from ..rig.ik.chain_plan import chain_index, plan_chain
from ..rig.keys import records
from ..rig.keys.writer import KeyWriter
from ..rig.scene import versions
from ..rig.scene.channels import Place
from ..rig.scene.dependencies import split_path
from .parts.arguments import as_names
from .preflight import preflight
from .report import Report, count_text


def revert_bake(rig: Object, *, chains: Sequence[str] | None = None) -> Report:
    """Put back the keys that bakes replaced in the active action, for all bones or those of the named chains.

    Keys that were added or edited by hand since then stay.
    """
    preflight(rig, writes_keys=True)
    baked = baked_properties(rig)
    if chains is not None:
        plans = [plan_chain(rig, chain_index(rig, name)) for name in as_names(chains)]
        bones = {bone for plan in plans for bone in plan.bones + plan.leaves}
        baked = [(place, name) for place, name in baked if place in bones]
    if not baked:
        raise SurefootError(
            f"'{rig.name}' has no bake to revert. Make the baked action its active one.", Code.NOTHING_TO_DO
        )
    with KeyWriter(rig) as writer:
        for place, name in baked:
            writer.restore(place, name)
        action = writer.action.name
    bones_text = count_text(len({place for place, _ in baked}), "bone")
    return Report(f"Reverted the bake of {bones_text} in '{action}'", warnings=tuple(writer.notes), action=action)


def baked_properties(rig: Object) -> list[tuple[Place, str]]:
    paths = map(split_path, records.stored_records(versions.active_action(rig), versions.slot_handle(rig)))
    return [(Place(rig, bone), name) for bone, name in paths if not bone or bone in rig.pose.bones]
