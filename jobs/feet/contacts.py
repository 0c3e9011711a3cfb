"""Editing the contacts of the active action."""

from __future__ import annotations

from bpy.types import Object, Scene

from ...errors import Code, Notice, SurefootError
from ...locomotion.contacts.contact import Contact, Marker
from ...locomotion.parts import ORIGIN, sole_points
from ...rig.creature.reading import read_parts
from ...rig.scene.channels import armature_of
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import Bearer, store_contacts
from ...rig.settings.lists import remove_item
from ..creature import creature_of, leg_index
from ..preflight import preflight
from ..report import Report
from .check_feet import needs_action


def add_contact(
    rig: Object, *, leg: int | str | None = None, frame_start: int | None = None, frame_end: int | None = None
) -> Report:
    """Hold the ball of a leg's foot, the active leg's by default, from the current frame for a few frames."""
    preflight(rig, uses_frames=True)
    needs_action(rig)
    with creature_of(rig) as (scene, creature, _):
        index = leg_index(rig, leg)
        return _add(scene, rig, settings_of(rig).legs[index], sole_points(creature, index)[1], frame_start, frame_end)


def add_body_contact(
    rig: Object, *, bone: str | None = None, frame_start: int | None = None, frame_end: int | None = None
) -> Report:
    """Rest a hand, forearm, shin or the hips on the ground, at the head of that bone; by default the active one."""
    preflight(rig, uses_frames=True)
    needs_action(rig)
    with creature_of(rig) as (scene, creature, _):
        bone = getattr(armature_of(rig).bones.active, "name", "") if bone is None else bone
        joints = [rest.bone for rest in read_parts(rig, creature).rests]
        if bone not in joints:
            raise SurefootError(
                f"'{rig.name}' cannot rest on '{bone}'. Pick one of: {', '.join(joints)}.", Code.BAD_CONTACT
            )
        return _add(scene, rig, settings_of(rig).body, (bone, ORIGIN), frame_start, frame_end)


def remove_contact(rig: Object, *, leg: int | str | None = None, contact: int | None = None) -> Report:
    """Remove a contact, by default the active one of the active leg."""
    preflight(rig)
    settings = settings_of(rig).legs[leg_index(rig, leg)]
    return _remove(settings, f"Leg '{settings.name}'", contact)


def remove_body_contact(rig: Object, *, contact: int | None = None) -> Report:
    """Remove a contact of a hand, an elbow, a knee or the hips, by default the active one."""
    preflight(rig)
    return _remove(settings_of(rig).body, f"The body of '{rig.name}'", contact)


def _add(scene: Scene, rig: Object, bearer: Bearer, marker: Marker, start: int | None, end: int | None) -> Report:
    action, start = needs_action(rig), scene.frame_current if start is None else start
    end = start + max(round(scene.render.fps / 5), 1) if end is None else end
    if end < start:
        raise SurefootError(
            f"A contact of '{rig.name}' cannot end on frame {end}, before it starts on {start}. Swap them.",
            Code.BAD_RANGE,
        )
    store_contacts(bearer, action, [Contact(*marker, start, end, edited=True)])
    first, last = action.frame_range[:]
    outside = Notice(f"'{action.name}' is on frames {first:g}-{last:g}, so that contact holds nothing", Code.BAD_RANGE)
    warnings = (outside,) if end < first or start > last else ()
    return Report(f"Added a contact on frames {start}-{end}", warnings=warnings, action=action.name)


def _remove(bearer: Bearer, owner: str, contact: int | None) -> Report:
    index = bearer.active_contact if contact is None else contact
    if not 0 <= index < len(bearer.contacts):
        raise SurefootError(f"{owner} has no contact number {index}. Pick one in the list.", Code.NOT_FOUND)
    bone = bearer.contacts[index].bone
    remove_item(bearer, "contacts", "active_contact", index)
    return Report(f"Removed a contact of '{bone}'")
