"""Measuring an action's feet without changing it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from bpy.types import Action, Object, Scene

from ..errors import Code, SurefootError
from ..locomotion.contacts.contact import Contact
from ..locomotion.contacts.finding import ClipFeet, find_contacts, true_contacts
from ..locomotion.creature import Creature
from ..locomotion.terrain import Terrain
from ..maths.signals import smooth
from ..maths.vectors import Array, Z, flat
from ..rig.keys.results import made_by
from ..rig.scene.evaluation import scene_fps
from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from ..rig.settings.contacts import stored_contacts
from ..rig.settings.locomotion import OnGround
from ..skeleton.clip import Clip
from .creature import creature_of
from .parts.footing import Footing, ground_warnings, measure_footing
from .parts.itinerary import life_size
from .parts.placing import clip_frames, ground_under, read_feet
from .preflight import preflight
from .report import Report, count_text, length_text

_MOST_FINDINGS = 50


@dataclass(frozen=True)
class FeetReport(Report):
    footing: Footing = field(default_factory=Footing)


def check_feet(rig: Object) -> FeetReport:
    """Measure slide, penetration and floating in the active action, against its stored contacts or found ones."""
    preflight(rig, uses_frames=True)
    action = needs_action(rig)
    with creature_of(rig) as (scene, creature, warnings):
        stored = [stored_contacts(leg, action) for leg in settings_of(rig).legs]
        check_contacts(creature, stored)
        clip, feet = read_feet(
            scene, rig, creature, clip_frames(scene, rig, creature), [c.bone for own in stored for c in own]
        )
        settings: OnGround = settings_of(rig).plant
        support = feet.support
        if made_by(action) == "WALK" and not (settings.ground or settings.ground_collection):
            settings = settings_of(rig).walk
        route = flat(feet.hips) + Z * support.floor_at(smooth(feet.hips, 0.5 * feet.fps))
        terrain, floor = ground_under(scene, rig, creature, settings, route, clip.frames)
        contacts, drift = stored, np.zeros((3, 1))
        if not any(stored):
            if settings.ground or settings.ground_collection:
                feet = max(
                    feet, _on_terrain(scene, rig, creature, clip, terrain, floor), key=lambda f: f.support.down.sum()
                )
            contacts, drift = true_contacts(creature, clip, feet)
        if not any(contacts):
            raise no_contacts(rig)
        footing = measure_footing(creature, clip, contacts, terrain, floor, -drift)
    warnings += ground_warnings(rig.name, list(footing.groundless), [])
    list_findings(scene, rig, footing)
    summary = f"{count_text(footing.contacts, 'contact')}: {footing.text(scene)}"
    settings_of(rig).plant.last_result = summary
    return FeetReport(f"'{action.name}' has {summary}", warnings=tuple(warnings), action=action.name, footing=footing)


def _on_terrain(scene: Scene, rig: Object, creature: Creature, clip: Clip, terrain: Terrain, floor: Array) -> ClipFeet:
    """The feet of a clip that already goes up and down with the ground."""

    def ground(points: Array) -> Array:
        heights = terrain.height(points, floor)
        return np.where(np.isnan(heights), floor, heights)

    return find_contacts(creature, clip, scene_fps(scene), life_size(scene, rig, creature.build.size), ground)


def needs_action(rig: Object) -> Action:
    action = active_action(rig)
    if action is None:
        raise SurefootError(f"'{rig.name}' plays no action. Give it the clip in the Action editor.", Code.NO_CLIP)
    return action


def no_contacts(rig: Object) -> SurefootError:
    return SurefootError(
        f"No foot of '{rig.name}' ever stands still on a floor in this clip. Add its contacts by hand.",
        Code.NO_CONTACTS,
    )


def check_contacts(creature: Creature, contacts: list[list[Contact]]) -> None:
    for leg, own in zip(creature.legs, contacts, strict=True):
        for contact in own:
            if contact.bone not in (leg.foot, leg.bones.foot, *leg.toes):
                raise SurefootError(
                    f"A contact of leg '{leg.name}' is on '{contact.bone}', not on its foot. Pick '{leg.foot}'.",
                    Code.BAD_CONTACT,
                )
            if contact.end < contact.start:
                raise SurefootError(
                    f"A contact of leg '{leg.name}' ends on frame {contact.end}, before its start. Swap them.",
                    Code.BAD_CONTACT,
                )


def list_findings(scene: Scene, rig: Object, footing: Footing) -> None:
    """Leave the worst faults for the panel to show."""
    findings = settings_of(rig).findings
    findings.clear()
    for fault in [fault for fault in footing.faults if fault.amount > 1e-3 * footing.leg_length][:_MOST_FINDINGS]:
        finding = findings.add()
        verb = {"SLIDE": "slides", "PENETRATION": "sinks", "FLOAT": "floats"}[fault.kind]
        finding.name = f"{fault.leg} {verb} {length_text(scene, fault.amount)}, frame {fault.frame}"
        finding.frame, finding.amount = fault.frame, fault.amount
