"""The walks that an action holds: one that is whole, or several timed shots among the animator's acting."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...locomotion.editing.timeline import Tie, Timeline
from ...maths.affine import Affine
from ...maths.vectors import Array
from ..keys import records
from ..keys.results import made_by
from ..scene import versions
from ..settings.access import settings_of
from ..settings.references import renamed_bones, renamed_paths
from .arrays import Arrays, load_arrays, save_arrays
from .baseline import Channel
from .polish import Polish

Move = tuple[Affine, Array]  # of a bone's keys: what carries its location, and what turns (3, 3, 1) its rotation

_LISTED, _CURRENT = "shots", "current shot"
_NOT_A_SHOTS = (
    "ground_kind",
    "footprints",
    "footprint_collection",
    "keep_edits",
    "use_preview",
    "active_mark",
    "active_style",
    "rna_type",
)


@dataclass(frozen=True)
class Shot:
    """Its keys are on the frames of `span`, blends included. `settings` are the walk's, as JSON can hold them.

    `covered` has the key tables of the acting that made way and of the two keys beside that, for each channel.
    The acting after it was carried along by its `moves`, by bone; covered keys are as they were before any move.
    """

    number: int
    span: tuple[float, float]
    settings: dict[str, Any]
    polish: Polish
    covered: dict[Channel, Array] = field(default_factory=dict)
    moves: dict[str, Move] = field(default_factory=dict)

    @property
    def is_timed(self) -> bool:
        return bool(self.settings.get("use_timing")) and self.polish.timeline.tie != Tie.LOOP

    @property
    def frames(self) -> tuple[int, int]:
        return frames_of(self.settings, self.span)


def frames_of(settings: dict[str, Any], span: Sequence[float]) -> tuple[int, int]:
    """On which a shot leaves and arrives."""
    if settings.get("use_timing") and settings.get("cycle") == "NONE":
        return settings["frame_leave"], settings["frame_arrive"]
    return round(span[0]), round(span[1])


def listed_shots(action: Action | None) -> list[dict[str, Any]]:
    """The number, span and settings of each, in the order of time. Quick enough for a panel."""
    listed: list[dict[str, Any]] = json.loads(settings_of(action).get(_LISTED, "[]")) if action else []
    return listed


def is_of_a_set(action: Action | None) -> bool:
    """The cycles of a Game Set have no settings of their own."""
    return any(not entry["settings"] for entry in listed_shots(action))


def load_shots(rig: Object, action: Action | None, slot: int) -> list[Shot]:
    if action is None or made_by(action) != "WALK":
        return []
    if settings_of(action).get(_LISTED) is None:
        return _of_first_release(action, slot)
    path_now, names, shots = renamed_paths(rig), renamed_bones(rig), []
    for entry in listed_shots(action):
        arrays = load_arrays(action, f"shot {entry['number']}")
        covered = {(path_now(key[1]), key[2]): own for key, own in arrays.items() if key[0] == "covered"}
        moves = {
            names.get(key[1], key[1]): (Affine(own[:, :3, None], own[:, 3:4]), own[:, 4:, None])
            for key, own in ((key, own.astype(float)) for key, own in arrays.items() if key[0] == "move")
        }
        span = entry["span"][0], entry["span"][1]
        shots.append(Shot(entry["number"], span, entry["settings"], Polish.of(rig, arrays), covered, moves))
    return shots


def _of_first_release(action: Action, slot: int) -> list[Shot]:
    """Version 1.0 kept one walk, as records of its keys, and nothing of its route."""
    written = {path: records.load(own) for path, own in records.stored_records(action, slot, "WALK").items()}
    if not written:
        return []
    keyed = np.concatenate([record.frames for record in written.values()])
    is_shot, frames = settings_of(action).is_shot, np.arange(keyed.min(), keyed.max() + 1, dtype=float)
    loops = not is_shot and any(own.type == "CYCLES" for c in versions.slot_curves(action, slot) for own in c.modifiers)
    timeline = Timeline(frames, np.zeros((3, len(frames))), frames[-1:][:loops], Tie.LOOP if loops else Tie.ROUTE)
    covered = {(path, at): table for path, record in written.items() for at, table in enumerate(record.replaced)}
    return [Shot(1, (frames[0], frames[-1]), {"use_timing": is_shot}, Polish(timeline), covered)]


def current_shot(action: Action | None) -> int:
    """The number of the one that was baked or picked last."""
    return settings_of(action).get(_CURRENT, 1) if action else 0


def make_current(action: Action, number: int) -> None:
    settings_of(action)[_CURRENT] = number


def save_shots(action: Action, shots: list[Shot]) -> None:
    forget_shots(action)
    shots = sorted(shots, key=lambda shot: shot.span)
    listed = [{"number": own.number, "span": list(map(float, own.span)), "settings": own.settings} for own in shots]
    settings_of(action)[_LISTED] = json.dumps(listed)
    for shot in shots:
        arrays: Arrays = shot.polish.arrays | {("covered", *channel): own for channel, own in shot.covered.items()}
        for bone, (carry, turn) in shot.moves.items():
            arrays["move", bone] = np.c_[carry.linear[..., 0], carry.origin, turn[..., 0]]
        save_arrays(action, f"shot {shot.number}", arrays)


def forget_shots(action: Action) -> None:
    """A copy of an action starts with its original's."""
    for entry in listed_shots(action):
        settings_of(action).pop(f"shot {entry['number']}", None)
    settings_of(action).pop(_LISTED, None)


def settings_as_json(group: Any) -> dict[str, Any]:
    """Objects go by name, as a pointer would bring the ground along wherever the action is appended."""
    values = {}
    for setting in group.bl_rna.properties:
        if (name := setting.identifier) not in _NOT_A_SHOTS and not name.startswith("last_"):
            value = getattr(group, name)
            if setting.type == "COLLECTION":
                value = [settings_as_json(item) for item in value]
            elif setting.type == "POINTER":
                value = value and value.name
            values[name] = list(value) if getattr(setting, "is_array", False) else value
    return values


def restore_settings(group: Any, values: dict[str, Any]) -> list[str]:
    """Returns the names of the objects that are no longer there."""
    missing = list[str]()
    for name, value in values.items():
        if (setting := group.bl_rna.properties.get(name)) is None:
            continue
        if setting.type == "COLLECTION":
            (items := getattr(group, name)).clear()  # but for those of an override's library
            for index, item in enumerate(value):
                missing += restore_settings(items[index] if index < len(items) else items.add(), item)
        elif setting.type == "POINTER" and value:
            found = getattr(bpy.data, f"{setting.fixed_type.identifier.lower()}s").get(value)
            missing += [value] * (found is None)
            setattr(group, name, found)
        else:
            setattr(group, name, value)
    return missing
