"""Taking a bake back."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Object

from ..errors import Code, Notice, SurefootError
from ..rig.ik.chain_plan import chain_index, plan_chain
from ..rig.joints.parts import parts_of
from ..rig.keys.carried import PICK_UP, check_last_carrier, check_uncovered, forget_carrier, newest_job, props_of
from ..rig.keys.patching import recorded_properties
from ..rig.keys.writer import KeyWriter, check_writable
from ..rig.keys.writers import KeyWriters
from ..rig.scene.channels import Place
from .parts.arguments import as_names
from .preflight import preflight
from .report import Report, count_text, forget_results


def revert_bake(rig: Object, *, chains: Sequence[str] | None = None) -> Report:
    """Put back the keys that bakes replaced in the active action, for all bones or those of the named chains.

    For all bones, pick-ups go too, on the rig and on their props. Keys that were added or edited by hand since stay.
    """
    preflight(rig, writes_keys=True, of_joints=True)
    if rig.type != "ARMATURE":
        return _revert_parts(rig, chains)
    baked, picked = recorded_properties(rig, "BAKE"), recorded_properties(rig, PICK_UP)
    if chains is not None:
        plans = [plan_chain(rig, chain_index(rig, name)) for name in as_names(chains)]
        bones = {bone for plan in plans for bone in plan.bones + plan.leaves}
        baked, picked = [(place, name) for place, name in baked if place in bones], []
        check_uncovered(rig, "BAKE", baked)
    if not baked and not picked:
        raise SurefootError(
            f"'{rig.name}' has no bake to revert. Make the baked action its active one.", Code.NOTHING_TO_DO
        )
    props = props_of(rig) if picked else {}
    for prop in props:
        check_writable(prop)
    if picked:
        check_last_carrier(rig)
    # Each job took the keys of the one before it for the animator's, so the newest goes first.
    on_top = [(place, name) for place, name in baked if newest_job(rig, place.path(name)) == "BAKE"]
    layers = [(rig, "BAKE", on_top), (rig, PICK_UP, picked), (rig, "BAKE", [own for own in baked if own not in on_top])]
    notes, action = list[Notice](), ""
    for ob, job, properties in [*((prop, job, recorded_properties(prop, job)) for prop, job in props.items()), *layers]:
        with KeyWriter(ob, job=job) as writer:
            for place, name in properties:
                writer.restore(place, name)
                action = writer.action.name
        notes += writer.notes
    forget_carrier(rig)
    forget_results(rig, "chains", "holds", "pick_up")
    bones_text = count_text(len({place for place, _ in baked + picked}), "bone")
    props_text = f" and {count_text(len(props), 'prop')}" if props else ""
    return Report(f"Reverted the bake of {bones_text}{props_text} in '{action}'", warnings=tuple(notes), action=action)


def _revert_parts(machine: Object, chains: Sequence[str] | None) -> Report:
    baked = baked_properties(machine)
    if chains is not None:
        parts = {part for name in as_names(chains) for part in plan_chain(machine, chain_index(machine, name)).bones}
        baked = [(place, name) for place, name in baked if place in parts]
    if not baked:
        raise SurefootError(f"No object of '{machine.name}' has a bake to revert in its action.", Code.NOTHING_TO_DO)
    with KeyWriters(dict.fromkeys(place.ob for place, _ in baked)) as writers:
        for place, name in baked:
            writers.of[place.ob].restore(place, name)
    forget_results(machine, "chains")
    return Report(f"Reverted the bake of {count_text(len(writers.of), 'object')}", warnings=writers.notes)


def baked_properties(rig: Object) -> list[tuple[Place, str]]:
    if rig.type != "ARMATURE":
        return [entry for part in parts_of(rig) for entry in recorded_properties(part, "BAKE")]
    return recorded_properties(rig, "BAKE") + recorded_properties(rig, PICK_UP)
