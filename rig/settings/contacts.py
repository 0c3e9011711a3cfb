"""The contacts stored on a rig's legs."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from bpy.types import Action

from ...locomotion.contacts.contact import Contact
from .creature import ContactSettings, LegSettings


def _signature(contact: ContactSettings) -> str:
    return f"{contact.bone} {contact.frame_start} {contact.frame_end} {contact.slides} {np.round(contact.point[:], 4)}"


def stored_contacts(leg: LegSettings, action: Action | None) -> list[Contact]:
    return [
        Contact(
            c.bone, np.array(c.point, float)[:, None], c.frame_start, c.frame_end, c.slides, c.found != _signature(c)
        )
        for c in leg.contacts
        if action is not None and c.action == action
    ]


def store_contacts(leg: LegSettings, action: Action, contacts: Iterable[Contact]) -> None:
    """Add to a leg's contacts. Those of deleted actions go."""
    for index in reversed([index for index, stored in enumerate(leg.contacts) if stored.action is None]):
        leg.contacts.remove(index)
    leg.active_contact = len(leg.contacts)
    for contact in sorted(contacts, key=lambda contact: (contact.start, contact.end)):
        stored = leg.contacts.add()
        stored.name = f"{action.name} {len(leg.contacts)}"  # an override keeps only items with names of their own
        stored.action, stored.bone, stored.point = action, contact.bone, contact.point[:, 0].tolist()
        stored.frame_start, stored.frame_end, stored.slides = contact.start, contact.end, contact.slides
        stored.found = "" if contact.edited else _signature(stored)
