"""The contacts stored on a rig's legs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action

from ...maths.vectors import Array


@dataclass(frozen=True)
class Held:
    """`point` (3, 1) of `bone` stands still from scene frame `start` to `end`. `edited` ones are the animator's."""

    bone: str
    point: Array
    start: int
    end: int
    slides: bool = False
    edited: bool = False


def _signature(contact: Any) -> str:
    return f"{contact.bone} {contact.frame_start} {contact.frame_end} {contact.slides} {np.round(contact.point[:], 4)}"


def stored_contacts(leg: Any, action: Action | None) -> list[Held]:
    return [
        Held(c.bone, np.array(c.point, float)[:, None], c.frame_start, c.frame_end, c.slides, c.found != _signature(c))
        for c in leg.contacts
        if action is not None and c.action == action
    ]


def store_contacts(leg: Any, action: Action, contacts: Iterable[Held]) -> None:
    """Add to a leg's contacts. Those of deleted actions go."""
    for index in reversed([index for index, contact in enumerate(leg.contacts) if contact.action is None]):
        leg.contacts.remove(index)
    leg.active_contact = len(leg.contacts)
    for held in sorted(contacts, key=lambda held: (held.start, held.end)):
        contact = leg.contacts.add()
        contact.name = f"{action.name} {len(leg.contacts)}"  # an override keeps only items with names of their own
        contact.action, contact.bone, contact.point = action, held.bone, held.point[:, 0].tolist()
        contact.frame_start, contact.frame_end, contact.slides = held.start, held.end, held.slides
        contact.found = "" if held.edited else _signature(contact)
