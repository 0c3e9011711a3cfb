"""The contacts stored on a rig's legs and body, and the belt that those of a clip on the spot go with."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from bpy.types import Action, Object

from ...locomotion.contacts.contact import Contact
from ...locomotion.ground.carriage import Carriage, Sampled
from ...maths.affine import Affine
from ...maths.rotations import yawed
from ...maths.vectors import Array
from .access import settings_of
from .creature import BodySettings, ContactSettings, LegSettings

Bearer = LegSettings | BodySettings


def bearers(rig: Object) -> list[Bearer]:
    """Each leg, and then the rest of the body."""
    return [*settings_of(rig).legs, settings_of(rig).body]


def _signature(contact: ContactSettings) -> str:
    return f"{contact.bone} {contact.frame_start} {contact.frame_end} {contact.slides} {np.round(contact.point[:], 4)}"


def stored_contacts(leg: Bearer, action: Action | None) -> list[Contact]:
    return [
        Contact(
            c.bone, np.array(c.point, float)[:, None], c.frame_start, c.frame_end, c.slides, c.found != _signature(c)
        )
        for c in leg.contacts
        if action is not None and c.action == action
    ]


def store_contacts(leg: Bearer, action: Action, contacts: Iterable[Contact]) -> None:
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


def store_belt(action: Action, frames: Array, belt: Affine | None) -> None:
    settings_of(action).pop("belt", None)
    if belt is not None:
        yaw = np.unwrap(np.arctan2(belt.linear[1, 0], belt.linear[0, 0]))
        settings_of(action)["belt"] = np.concatenate([frames, *belt.origin[:2], yaw]).tolist()


def store_view(action: Action, frames: Array, view: Carriage | None) -> None:
    """The space that the action's feet are still in, as seen from the rig's parent."""
    settings_of(action).pop("view", None)
    if view is not None:
        poses = view(frames).widened(len(frames))
        settings_of(action)["view"] = np.r_[frames[None], poses.linear.reshape(9, -1), poses.origin].ravel().tolist()


def stored_view(action: Action | None) -> Carriage | None:
    if action is None or (stored := settings_of(action).get("view")) is None:
        return None
    rows = np.array(stored).reshape(13, -1)
    return Sampled(rows[0], Affine(rows[1:10].reshape(3, 3, -1), rows[10:]))


def has_belt(action: Action) -> bool:
    return settings_of(action).get("belt") is not None


def stored_belt(action: Action, frames: Array) -> Affine:
    stored, *rows = np.array(settings_of(action)["belt"]).reshape(4, -1)
    x, y, yaw = (np.interp(frames, stored, row) for row in rows)
    return Affine(yawed(yaw), np.array([x, y, 0 * x]))
