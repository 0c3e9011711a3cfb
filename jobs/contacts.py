"""Editing the contacts of the active action."""

from __future__ import annotations

from bpy.types import Object

from ..errors import Code, SurefootError
from ..locomotion.contacts.contact import Contact
from ..locomotion.contacts.finding import sole_points
from ..rig.settings.access import settings_of
from ..rig.settings.contacts import store_contacts
from ..rig.settings.lists import remove_item
from .check_feet import needs_action
from .creature import creature_of, leg_index
from .preflight import preflight
from .report import Report


def add_contact(
    rig: Object, *, leg: int | None = None, frame_start: int | None = None, frame_end: int | None = None
) -> Report:
    """Hold the ball of a leg's foot, the active leg's by default, from the current frame for a few frames."""
    preflight(rig, uses_frames=True)
    action = needs_action(rig)
    with creature_of(rig) as (scene, creature, _):
        index = leg_index(rig, leg)
        start = scene.frame_current if frame_start is None else frame_start
        end = start + max(round(scene.render.fps / 5), 1) if frame_end is None else frame_end
        if end < start:
            raise SurefootError(
                f"A contact of '{rig.name}' cannot end on frame {end}, before it starts on {start}. Swap them.",
                Code.BAD_RANGE,
            )
        store_contacts(
            settings_of(rig).legs[index], action, [Contact(*sole_points(creature, index)[1], start, end, edited=True)]
        )
    return Report(f"Added a contact on frames {start}-{end}", action=action.name)


def remove_contact(rig: Object, *, leg: int | None = None, contact: int | None = None) -> Report:
    """Remove a contact, by default the active one of the active leg."""
    preflight(rig)
    settings = settings_of(rig).legs[leg_index(rig, leg)]
    index = settings.active_contact if contact is None else contact
    if not 0 <= index < len(settings.contacts):
        raise SurefootError(
            f"Leg '{settings.name}' has no contact number {index}. Pick one in the list.", Code.NOT_FOUND
        )
    remove_item(settings, "contacts", "active_contact", index)
    return Report(f"Removed a contact of '{settings.name}'")
