"""The curves of a result as its job left them, which tell what the animator has changed since."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...maths.vectors import Array
from ..keys import keytable, records
from ..scene import versions
from ..scene.channels import Place, PoseSnapshot, transform_properties
from ..settings.references import renamed_paths
from .arrays import Arrays, load_about, load_arrays, save_arrays

Channel = tuple[str, int]  # a data path, and an index

_STORED = "baseline"
_SHAPE = [0, 1, 2, 5, 6, 7, 8]  # the columns of a key table that decide what it plays


@dataclass(frozen=True)
class Changes:
    """The curves of a result `now`, and `before` the animator touched it. Those in neither play their `stills`.

    `changed` ones were edited or added, and those that are `gone` deleted or muted.
    If the whole clip was retimed, `timing` (2, N) has frames before and now.
    """

    before: dict[Channel, FCurve]
    now: dict[Channel, FCurve]
    stills: dict[str, Array]
    changed: list[Channel]
    gone: list[Channel]
    timing: Array | None


def _shape(curve: FCurve) -> Array:
    """Its keys' frames and values (N, 2), with their interpolation and handles (N, 7) unless all are linear."""
    kinds = np.empty(len(curve.keyframe_points), np.int32)
    curve.keyframe_points.foreach_get("interpolation", kinds)
    is_linear = (kinds == keytable.LINEAR).all()
    return keytable.read_points(curve) if is_linear else keytable.read_keys(curve)[:, _SHAPE]


def digest_of(action: Action) -> str:
    """It changes whenever the action's keys do."""
    return _digest(action, {})


def _digest(action: Action, known: dict[int, Array]) -> str:
    """Of all that an animator could have changed. `known` has shapes that were read already, by curve pointer."""
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    digest = hashlib.sha256(repr((markers, action.use_frame_range, bool(action.asset_data))).encode())
    for curve in versions.all_curves(action):
        modifiers = [(modifier.type, modifier.mute) for modifier in curve.modifiers]
        digest.update(repr((curve.data_path, curve.array_index, curve.mute, curve.extrapolation, modifiers)).encode())
        digest.update((known[at] if (at := curve.as_pointer()) in known else _shape(curve)).tobytes())
    return digest.hexdigest()


def note_baseline(rig: Object, own: Collection[Channel] = ()) -> None:
    """Of the active action. The animator's `own` curves in it go on counting as edits."""
    action, curves = rig.animation_data.action, versions.active_curves(rig)
    shapes, keyed = {curve.as_pointer(): _shape(curve) for curve in curves}, {curve.data_path for curve in curves}
    arrays: Arrays = {
        (curve.data_path, curve.array_index, len(curve.modifiers)): shapes[curve.as_pointer()]
        for curve in curves
        if (curve.data_path, curve.array_index) not in own and not curve.mute
    }
    for place in (Place(rig, bone) for bone in ("", *rig.pose.bones.keys())):
        for name in transform_properties(place.owner):
            if place.path(name) not in keyed and (value := getattr(place.owner, name)[:]) != PoseSnapshot.AT_REST[name]:
                arrays[place.path(name),] = np.array(value)
    save_arrays(action, _STORED, arrays, {"name": action.name, "digest": _digest(action, shapes)})


def note_name(action: Action) -> None:
    """After a job has renamed its own result."""
    save_arrays(action, _STORED, load_arrays(action, _STORED), load_about(action, _STORED) | {"name": action.name})


def has_baseline(action: Action) -> bool:
    """Results of version 1.0 have none."""
    return load_about(action, _STORED) is not None


def is_renamed(action: Action) -> bool:
    """A result of version 1.0 counts as renamed unless its name is like those that the jobs give."""
    about = load_about(action, _STORED)
    return about["name"] != action.name if about else not re.search(r" (Walk|Planted)(\.\d+)?$", action.name)


def is_untouched(action: Action) -> bool:
    """Whether it is known that nobody has edited or renamed a result."""
    about = load_about(action, _STORED)
    return bool(about) and about == {"name": action.name, "digest": _digest(action, {})}


def _stored(action: Action, slot: int) -> Arrays:
    if has_baseline(action):
        return load_arrays(action, _STORED)
    written = {path: records.load(own) for path, own in records.stored_records(action, slot, "WALK").items()}
    return {
        (path, index, 0): np.c_[record.frames, values]
        for path, record in written.items()
        for index, values in enumerate(record.values)
    }


@contextmanager
def changes_in(rig: Object, action: Action, slot: int) -> Iterator[Changes]:
    """Paths have the names that the rig's bones have now. The curves `before` last until the block ends."""
    path_now, stored = renamed_paths(rig), _stored(action, slot)

    def curves_of(own: Action) -> dict[Channel, FCurve]:
        return {(path_now(curve.data_path), curve.array_index): curve for curve in versions.slot_curves(own, slot)}

    left = {(path_now(key[0]), key[1]): (shape, key[2]) for key, shape in stored.items() if len(key) == 3}
    stills = {path_now(key[0]): value for key, value in stored.items() if len(key) == 1}
    now = {channel: curve for channel, curve in curves_of(action).items() if not (curve.mute or curve.is_empty)}
    shapes, is_known = {channel: _shape(curve) for channel, curve in now.items()}, has_baseline(action)

    def added_modifiers(channel: Channel, curve: FCurve) -> list[bpy.types.FModifier]:
        return [own for own in list(curve.modifiers)[left[channel][1] :] if is_known or own.type != "CYCLES"]

    changed = [
        channel
        for channel, curve in now.items()
        if channel not in left
        or not np.array_equal(shapes[channel], left[channel][0])
        or added_modifiers(channel, curve)
        or len(curve.sampled_points)
    ]
    gone = [channel for channel, (shape, _) in left.items() if channel not in now and len(shape)]
    timing = _retiming([(left[channel][0], shapes[channel]) for channel in left if channel in now])
    if not changed:
        yield Changes(now, now, stills, changed, gone, timing)
        return
    copy = action.copy()
    try:
        before = {channel: curve for channel, curve in curves_of(copy).items() if channel in left}
        for path, index in (channel for channel in gone if channel not in before):
            before[path, index] = versions.slot_channels(copy, slot).fcurves.new(path, index=index)
        for channel in filter(before.__contains__, changed + gone):
            for modifier in added_modifiers(channel, before[channel]):
                before[channel].modifiers.remove(modifier)
            _put_back(before[channel], left[channel][0])
        yield Changes(before, now, stills, changed, gone, timing)
    finally:
        bpy.data.actions.remove(copy)


def _put_back(curve: FCurve, shape: Array) -> None:
    table = keytable.new_keys(shape[:, 0], shape[:, 1], keytable.LINEAR)
    if shape.shape[1] > 2:
        table[:, _SHAPE], table[:, 3:5] = shape, keytable.FREE
    if len(curve.sampled_points):
        curve.convert_to_keyframes(round(curve.range()[0]), round(curve.range()[1]))
    keytable.write_keys(curve, table)


def _retiming(pairs: list[tuple[Array, Array]]) -> Array | None:
    """Frames (2, N) before and now, if most curves that move have their keys on other frames."""
    moving = [(old, new) for old, new in pairs if len(old) > 3]
    moved = [(old, new) for old, new in moving if len(old) == len(new) and not np.array_equal(old[:, 0], new[:, 0])]
    if 2 * len(moved) <= len(moving):
        return None
    old, new = max(moved, key=lambda pair: len(pair[0]))
    return np.array([old[:, 0], new[:, 0]], float)
