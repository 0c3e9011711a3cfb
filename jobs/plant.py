"""Planting the feet of a clip."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..locomotion.contacts.contact import Contact, contacts_within
from ..locomotion.creature import Creature
from ..locomotion.fit.planting import Planted, bones_to_read, plant_clip
from ..progress import Work, run
from ..rig.controls.generators import check_legs_follow_controls
from ..rig.creature.reading import read_clip
from ..rig.keys.active_clip import digest
from ..rig.keys.layering import hides_strips, playing_strips
from ..rig.keys.planted_action import eased_range, write_planted
from ..rig.keys.results import made_by, mark, playing
from ..rig.keys.rig_poser import RigPoser
from ..rig.keys.writer import KeyWriter
from ..rig.scene import versions
from ..rig.scene.curves import CurveReader
from ..rig.scene.splines import polylines
from ..rig.settings.access import settings_of
from ..rig.settings.contacts import store_contacts, stored_contacts
from ..rig.settings.locomotion import PlantSettings
from .check_feet import FeetReport, check_contacts, list_findings, needs_action, no_contacts
from .creature import creature_of
from .parts.footing import Footing, ground_warnings, measure_footing
from .parts.placing import Layout, lay_out
from .preflight import preflight
from .report import count_text, frames_text


@dataclass(frozen=True)
class PlantReport(FeetReport):
    """`before` is measured on the source and `footing` on the result. `unreached` are frames with a foot short."""

    before: Footing = field(default_factory=Footing)
    unreached: tuple[int, ...] = ()


def plant(rig: Object, *, find_again: bool = False, progress: Callable[[float], object] | None = None) -> PlantReport:
    """Fix the active clip's feet to the ground, in a new action, as `rig.surefoot.plant` describes.

    Planting a result again starts from its source, and uses its contacts as edited; `find_again` finds them anew.
    """
    return run(planting(rig, find_again), progress)


def planting(rig: Object, find_again: bool = False) -> Work[PlantReport]:
    preflight(rig, uses_frames=True, writes_keys=True)
    current, settings = (needs_action(rig), versions.slot_handle(rig)), settings_of(rig).plant
    again = made_by(current[0]) == "PLANT"
    if again and settings_of(current[0]).source is None:
        raise SurefootError(
            f"The clip that '{current[0].name}' was planted from is gone. Pick the clip to plant.", Code.DELETED
        )
    if not again and playing_strips(rig) and not hides_strips(rig):
        raise SurefootError(
            f"'{current[0].name}' is a layer over the NLA strips of '{rig.name}', not a whole clip. "
            "Mix them with Bake Action, or mute the strips.",
            Code.NLA_BLOCKS,
        )
    source = (settings_of(current[0]).source, settings_of(current[0]).source_slot) if again else current
    with creature_of(rig) as (scene, creature, warnings):
        chosen = [index for index, leg in enumerate(settings_of(rig).legs) if leg.enabled]
        partly = len(chosen) < len(creature.legs)
        if not chosen or (partly and settings.path and not again):
            raise SurefootError(
                f"Too few legs of '{rig.name}' are set to be planted. Tick them in the Creature panel.",
                Code.NOTHING_TO_DO,
            )
        stored = [stored_contacts(leg, current[0]) for leg in settings_of(rig).legs]
        check_contacts(creature, stored)
        base = current if again and (partly or settings.use_range) else source
        # Single legs are planted under the body as it is now.
        with playing(rig, *(base if partly else source)), KeyWriter(rig, "COPY") as scratch:
            if any(leg.control for leg in creature.legs):
                check_legs_follow_controls(rig, [bone for leg in creature.legs for bone in leg.chain])
            known = digest(rig, *_timing(scene, settings))
            layout = lay_out(scene, rig, creature, scratch, bones_to_read(creature), as_it_is=partly)
            yield 0.3
            keep = again and not find_again and (partly or known == settings_of(current[0]).planted_with)
            contacts = [
                own if keep else _with_edits(found, own * (not find_again))
                for own, found in zip(stored, layout.feet.contacts, strict=True)
            ]
            if not any(contacts):
                raise no_contacts(rig)
            frames, placing = layout.clip.frames, layout.placing
            share = eased_range(rig, frames)
            poser = RigPoser(scene, scratch, creature.skeleton, frames, CurveReader(frames).basis)
            planted = plant_clip(poser, creature, layout.clip, {index: contacts[index] for index in chosen}, placing)
            before = _measure_source(creature, layout, contacts)
            tracks = poser.tracks()
            scratch.discard()
        yield 0.7
        kept = _contacts_after(
            planted, stored if base is current else [[] for _ in stored], frames[share == 1], frames[share > 0]
        )
        with playing(rig, *base):
            action = write_planted(rig, source, layout.cycle, tracks, share)
        mark(action, "PLANT", *source)
        settings_of(action).planted_with = settings_of(current[0]).planted_with if partly and again else known
        for leg, own in zip(settings_of(rig).legs, kept, strict=True):
            store_contacts(leg, action, own)
        shown = read_clip(scene, rig, creature, frames)
        after = measure_footing(creature, shown, kept, placing.terrain, placing.floor)
    list_findings(scene, rig, after)
    unreached = tuple(frames[(planted.gaps > 1e-3 * creature.build.size).any(0) & (share > 0)].astype(int).tolist())
    warnings += layout.notes + _warnings(rig, planted, int(frames[0]), unreached)
    if after.worst_slide > 0.01 * after.leg_length and not unreached:
        warnings.append(
            Notice(
                f"The feet of '{rig.name}' still slide: an NLA strip or a constraint overrules their keys",
                Code.OVERRULED,
            )
        )
    settings.last_result = f"Before: {before.text(scene)}\nAfter: {after.text(scene)}"
    summary = f"Planted {count_text(after.contacts, 'contact')} into '{action.name}'. {settings.last_result}"
    return PlantReport(summary.replace("\n", ". "), (), tuple(warnings), action.name, after, before, unreached)


def _timing(scene: Scene, settings: PlantSettings) -> tuple[object, ...]:
    """All but the clip that decides on which frames the contacts fall."""
    if not settings.path:
        return ()
    arrival = (settings.frame_arrive, polylines(settings.path)[0].tobytes()) if settings.use_arrive else None
    return scene.frame_start, scene.frame_end, arrival


def _with_edits(found: list[Contact], stored: list[Contact]) -> list[Contact]:
    """The animator's contacts, and the found ones that do not overlap them."""
    edits = [contact for contact in stored if contact.edited]
    return edits + [
        contact for contact in found if not any(contact.start < own.end and own.start < contact.end for own in edits)
    ]


def _measure_source(creature: Creature, layout: Layout, contacts: list[list[Contact]]) -> Footing:
    """The clip where it is going, at its own height, before its feet are fixed."""
    placing, clip = layout.placing, layout.clip
    if placing.travels:
        carry = replace(placing.carry, origin=placing.carry.origin + np.eye(3)[:, 2:] * placing.floor)
        clip = replace(clip, armature=carry @ clip.armature)
    return measure_footing(creature, clip, contacts, placing.terrain, placing.floor)


def _contacts_after(
    planted: Planted, older: list[list[Contact]], fully: np.ndarray, touched: np.ndarray
) -> list[list[Contact]]:
    """New contacts on the frames that were `fully` planted, and the older ones where nothing was `touched`."""
    return [
        own
        if index not in planted.contacts
        else contacts_within(own, -1e9, touched[0] - 1)
        + contacts_within(planted.contacts[index], fully[0], fully[-1])
        + contacts_within(own, touched[-1] + 1, 1e9)
        for index, own in enumerate(older)
    ]


def _warnings(rig: Object, planted: Planted, first: int, unreached: tuple[int, ...]) -> list[Notice]:
    warnings = (
        [Notice(f"A foot of '{rig.name}' is out of reach on {frames_text(unreached)}", Code.OUT_OF_REACH)]
        if unreached
        else []
    )
    missing = [first + frame for lock in planted.locks.values() for frame in lock.missing]
    steep = [first + frame for lock in planted.locks.values() for frame in lock.steep]
    return warnings + ground_warnings(rig.name, missing, steep)
