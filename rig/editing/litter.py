"""Results that newer ones have taken over from: removing them, and letting Blender's Purge do so.

A contact on a leg is a user of its action. So the contacts of a result that nothing plays are parked in that result.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple

import bpy
import numpy as np
from bpy.types import Action, Object

from ...locomotion.contacts.contact import Contact
from ..keys.results import made_by
from ..scene import versions
from ..settings.access import settings_of
from ..settings.contacts import bearers, store_contacts, stored_contacts
from ..settings.references import renamed_bones
from .baseline import has_baseline, is_renamed, is_untouched

_PARKED, _OUTDATED = "parked contacts", "outdated"


def _rigs() -> list[Object]:
    return [ob for ob in bpy.data.objects if ob.type == "ARMATURE" and not ob.library and settings_of(ob).legs]


def _unused(actions: Iterable[Action]) -> list[Action]:
    """Those that only a fake user and their contacts keep in the file."""
    contacts = Counter(own.action for rig in _rigs() for bearer in bearers(rig) for own in bearer.contacts)
    return [own for own in actions if not own.library and own.users <= own.use_fake_user + contacts[own]]


def _drop_contacts(actions: list[Action]) -> None:
    for bearer in (bearer for rig in _rigs() for bearer in bearers(rig)):
        for index in reversed([index for index, own in enumerate(bearer.contacts) if own.action in actions]):
            bearer.contacts.remove(index)
        bearer.active_contact = max(min(bearer.active_contact, len(bearer.contacts) - 1), 0)


def mark_outdated(actions: Iterable[Action], is_outdated: bool = True) -> None:
    for action in (action for action in actions if not action.library):
        settings_of(action)[_OUTDATED] = is_outdated


def outdated_results() -> list[Action]:
    return [action for action in bpy.data.actions if settings_of(action).get(_OUTDATED) and made_by(action)]


def outdated_in_first_release(rig: Object) -> list[Action]:
    """Version 1.0 did not mark them: they are the rig's results but the last that a job made from each source."""
    actions = dict.fromkeys(own.action for bearer in bearers(rig) for own in bearer.contacts if made_by(own.action))
    last = {(made_by(action), settings_of(action).source): action for action in actions}
    return [action for action in actions if action not in last.values() and not has_baseline(action)]


def remove_results(actions: Iterable[Action], edited: bool = False) -> list[str]:
    """Those that nothing uses and nobody has renamed, or `edited` unless that is allowed. Returns their names."""
    left = [action for action in actions if (not is_renamed(action) if edited else is_untouched(action))]
    names = list[str]()
    while spare := _unused(left):  # a walk is free once the clip that was planted from it has gone
        names += [action.name for action in spare]
        left = [action for action in left if action not in spare]
        _drop_contacts(spare)
        bpy.data.batch_remove(spare)
    return names


def park_contacts(actions: Iterable[Action]) -> None:
    """Of those results that nothing uses."""
    spare = [action for action in _unused(actions) if has_baseline(action)]
    for action in spare:
        for rig in _rigs():
            found = [stored_contacts(bearer, action) for bearer in bearers(rig)]
            if any(found):
                rows = [[astuple(own) for own in some] for some in found]
                settings_of(action)[_PARKED] = json.dumps(rows, default=np.ndarray.tolist)
    _drop_contacts(spare)


def _unpark_contacts(rig: Object) -> None:
    """Of the actions that the rig plays."""
    for action in {versions.active_action(rig), *(strip.action for strip in versions.strips(rig))}:
        if action is None or action.library or (parked := settings_of(action).get(_PARKED)) is None:
            continue
        rows, names = json.loads(parked), renamed_bones(rig)
        contacts = [[Contact(names.get(bone, bone), np.array(at), *rest) for bone, at, *rest in own] for own in rows]
        if len(rows) == len(bearers(rig)) and all(own.bone in rig.pose.bones for some in contacts for own in some):
            del settings_of(action)[_PARKED]
            for bearer, own in zip(bearers(rig), contacts, strict=True):
                store_contacts(bearer, action, own)


def follow_actions(rigs: Iterable[Object] | None = None) -> None:
    """Catch up with the actions that these rigs, or all, have been given, and with those that lost their fake user."""
    for rig in _rigs() if rigs is None else rigs:
        _unpark_contacts(rig)
    if unkept := [own for own in bpy.data.actions if own.users and not own.use_fake_user and made_by(own)]:
        park_contacts(unkept)
