"""Stores a finding without losing the animator's corrections.

Each leg, each arm and the body keeps, in `found`, what was last found for it. A setting that differs from that is a
correction. So is any setting with no such record, which was made by hand or by release 1.0.
"""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from bpy.types import Object

from ..settings.access import settings_of
from ..settings.lists import unique_name

Entry = dict[str, Any]


def store_finding(rig: Object, legs: list[Entry], arms: list[Entry], body: Entry, afresh: bool) -> list[str]:
    """Returns the labels of the corrections that were kept in place of what was found. `afresh` keeps none."""
    settings = settings_of(rig)
    before = _record(settings.body)
    # With no legs at all, finding starts over, and limbs that are missing were not removed one by one.
    known = before if len(settings.legs) and not afresh else {}
    kept = _store_limbs(rig, settings.legs, legs, known.get("legs", []), afresh)
    kept += _store_limbs(rig, settings.body.arms, arms, known.get("arms", []), afresh)
    kept += _store(rig, settings.body, body, afresh)
    roots = {"legs": [leg["root"] for leg in legs], "arms": [arm["root"] for arm in arms]}
    settings.body.found = json.dumps(body | roots)
    return kept


def _record(group: Any) -> Entry:
    return json.loads(group.found or "{}")


def _is_same(a: Any, b: Any) -> bool:
    return a == b if isinstance(a, str) else bool(np.allclose(a, b, atol=1e-5))


def _is_corrected(rig: Object, group: Any, name: str) -> bool:
    value, record = getattr(group, name), _record(group)
    is_needed = name in ("bone", "foot", "hand") or (name == "root" and group != settings_of(rig).body)
    if isinstance(value, str) and (value or is_needed) and value not in rig.pose.bones:
        return False
    return not _is_same(value, record[name]) if name in record else group.is_property_set(name)


def _store(rig: Object, group: Any, entry: Entry, afresh: bool) -> list[str]:
    kept = []
    for name, value in entry.items():
        if name == "phase" and group.is_property_set(name):
            continue
        if afresh or not _is_corrected(rig, group, name):
            setattr(group, name, value)
        elif not _is_same(getattr(group, name), value):
            label = group.bl_rna.properties[name].name
            kept.append(f"{label} of '{group.name}'" if group.name else label)
    group.found = json.dumps(entry)
    return kept


def _store_limbs(rig: Object, items: Any, entries: list[Entry], found_before: list[str], afresh: bool) -> list[str]:
    """A limb that is found again keeps its item, and so its contacts."""
    matches, kept, place = _match(rig, items, entries), [], 0
    order = list(range(len(items)))  # for each item, where it was at first
    for number, entry in enumerate(entries):
        if number not in matches and entry["root"] in found_before:
            kept.append(f"the removal of '{entry['root']}'")
            continue
        if number not in matches:
            name = unique_name(entry["root"], items.keys())
            items.add().name = name
            order.append(-1)
        index = order.index(matches[number]) if number in matches else len(items) - 1
        kept += _store(rig, items[index], entry, afresh)
        if index != place:
            items.move(index, place)
            order.insert(place, order.pop(index))
        place += 1
    for index in reversed(range(place, len(items))):
        item, record = items[index], _record(items[index])
        is_own = any(_is_corrected(rig, item, name) for name in record or ["root"]) and item.root in rig.pose.bones
        if is_own and not afresh and item.root not in [other.root for other in items][:index]:
            kept.append(f"'{item.name or item.root}'")
        else:
            items.remove(index)
    return kept


def _match(rig: Object, items: Any, entries: list[Entry]) -> dict[int, int]:
    """For each entry that has one, the item with its root or, failing that, with a root on the same limb."""

    def is_above(upper: str, lower: str) -> bool:
        return lower in rig.pose.bones and any(bone.name == upper for bone in rig.pose.bones[lower].parent_recursive)

    def has_root(item: Any, root: str) -> bool:
        return root in (item.root, _record(item).get("root"))

    def is_in_line(item: Any, root: str) -> bool:
        return is_above(item.root, root) or is_above(root, item.root)

    matches: dict[int, int] = {}
    for fits in (has_root, is_in_line):
        for number, entry in enumerate(entries):
            free = [
                index for index, item in enumerate(items) if index not in matches.values() and fits(item, entry["root"])
            ]
            if free and number not in matches:
                matches[number] = free[0]
    return matches
