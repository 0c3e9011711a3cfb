"""Measuring an action against its ground without changing it."""

from __future__ import annotations

from dataclasses import dataclass, field

from bpy.types import Action, Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.contacts.contact import Contact
from ...locomotion.creature import Creature
from ...locomotion.faults import Stage
from ...maths.vectors import Z, flat
from ...progress import run
from ...rig.ground.reading import has_ground
from ...rig.keys.results import made_by
from ...rig.scene.versions import active_action
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import bearers, has_belt, stored_belt, stored_contacts
from ...rig.settings.locomotion import OnGround
from ..creature import creature_of
from ..parts.footing import Footing, ground_warnings, measuring
from ..parts.inspecting import all_contacts, found_belt, own_lap
from ..parts.subject import Subject
from ..parts.survey import Survey, clip_frames, on_ground, on_own_floor, surveying
from ..parts.viewing import viewed
from ..preflight import preflight
from ..report import Report, count_text, length_text, note_result

_MOST_FINDINGS = 50
_VERBS = {"SLIDE": "slides", "SKATE": "skates", "PENETRATION": "sinks", "FLOAT": "floats", "POP": "pops"}
_VERBS |= {"OPEN_LOOP": "ends off by"}


@dataclass(frozen=True)
class FeetReport(Report):
    """`footing` is what was measured on the active action."""

    footing: Footing = field(default_factory=Footing)


def check_feet(rig: Object) -> FeetReport:
    """Measure slide, penetration, floating and pops in the active action, with its stored contacts and found ones."""
    preflight(rig, uses_frames=True)
    action = needs_action(rig)
    with creature_of(rig) as (scene, creature, warnings), Subject.of(scene, rig, creature) as subject:
        stored = [stored_contacts(part, action) for part in bearers(rig)]
        check_contacts(creature, stored)
        settings: OnGround = settings_of(rig).plant
        if made_by(action) == "WALK" and not has_ground(settings):
            settings = settings_of(rig).walk
        frames = clip_frames(subject)
        seen = viewed(subject, settings, frames, may_carry=False)
        subject = seen.subject
        survey = run(surveying(subject, frames, [c.bone for own in stored for c in own]))
        laps, found = survey.laps, survey.found
        if has_ground(settings):
            route = flat(found.hips) + Z * found.floor
            ground, found = run(on_ground(seen, settings, survey, route, may_follow=True))
            survey = Survey(laps, survey.clip, found)
        else:
            ground = on_own_floor(subject, survey.clip, found, found.contacts[:-1])
        belt = stored_belt(action, laps.frames) if has_belt(action) else found_belt(subject, survey)
        contacts = all_contacts(subject, survey, stored, belt)
        if not any(contacts):
            raise SurefootError(f"{never_down(rig)}. Add its contacts by hand.", Code.NO_CONTACTS)
        stage = Stage(ground.terrain, ground.floor[laps.own], found.fps, belt, seam=0.0 if action.use_cyclic else None)
        footing = run(measuring(subject, own_lap(survey), contacts, stage))
    warnings += ground_warnings(rig.name, list(footing.groundless), [])
    list_findings(scene, rig, footing)
    summary = f"{count_text(footing.contacts, 'contact')}: {footing.text(scene)}"
    settings_of(rig).plant.last_result = summary
    report = FeetReport(f"'{action.name}' has {summary}", warnings=tuple(warnings), action=action.name, footing=footing)
    return note_result(rig, "plant", report)


def needs_action(rig: Object) -> Action:
    action = active_action(rig)
    if action is None:
        raise SurefootError(f"'{rig.name}' plays no action. Give it the clip in the Action editor.", Code.NO_CLIP)
    return action


def never_down(rig: Object) -> str:
    return f"No foot of '{rig.name}' ever stands still on a floor in this clip, as in a flight or a swim"


def check_contacts(creature: Creature, contacts: list[list[Contact]]) -> None:
    """`contacts` are each leg's, and then the body's."""
    for leg, own in zip([*creature.legs, None], contacts, strict=True):
        owner = f"leg '{leg.name}'" if leg else "the body"
        for contact in own:
            if leg and contact.bone not in (leg.foot, leg.bones.foot, *leg.toes):
                raise SurefootError(
                    f"A contact of {owner} is on '{contact.bone}', not on its foot. Pick '{leg.foot}'.",
                    Code.BAD_CONTACT,
                )
            if contact.bone not in creature.skeleton:
                raise SurefootError(
                    f"A contact of {owner} is on '{contact.bone}', which is gone. Find the contacts again.",
                    Code.BAD_CONTACT,
                )
            if contact.end < contact.start:
                raise SurefootError(
                    f"A contact of {owner} ends on frame {contact.end}, before its start. Swap them.", Code.BAD_CONTACT
                )


def list_findings(scene: Scene, rig: Object, footing: Footing) -> None:
    """Leave the worst faults for the panel to show."""
    findings = settings_of(rig).findings
    findings.clear()
    for fault in [fault for fault in footing.faults if fault.amount > 1e-3 * footing.leg_length][:_MOST_FINDINGS]:
        finding = findings.add()
        finding.name = f"{fault.leg} {_VERBS[fault.kind]} {length_text(scene, fault.amount)}, frame {fault.frame}"
        finding.frame, finding.amount = fault.frame, fault.amount
