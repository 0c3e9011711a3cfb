"""The actions that Walk and Plant make: where they play, and what they start from."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from bpy.types import Action, Object

from ..scene import versions
from ..scene.channels import transform_properties
from ..scene.dependencies import split_path
from ..scene.versions import active_action
from ..settings.access import settings_of
from . import records
from .tracks import Track
from .writer import check_writable


def made_by(action: Action | None) -> str:
    return settings_of(action).made_by if action else ""


def last_walk(rig: Object) -> tuple[Action, int] | None:
    """The walk that the rig plays, or plays planted, and the handle of its slot."""
    action, slot = active_action(rig), versions.slot_handle(rig)
    if made_by(action) == "PLANT":
        action, slot = settings_of(action).source, settings_of(action).source_slot
    return (action, slot) if action and made_by(action) == "WALK" else None


def mark(action: Action, job: str, source: Action | None, slot: int) -> None:
    settings_of(action).made_by, settings_of(action).source, settings_of(action).source_slot = job, source, slot
    action.use_fake_user = True  # so that it outlasts a change of action, until it is replaced or cleared


def remember_unplanted(tracks: Iterable[Track]) -> None:
    """Note the present values of the properties that a plant is about to key, for `rewind_travel`."""
    for track in tracks:
        owner, name = track.place.owner, track.property_name
        if name in transform_properties(owner):
            known = json.loads(settings_of(owner).unplanted or "{}")
            settings_of(owner).unplanted = json.dumps(known | {name: getattr(owner, name)[:]})


def place_before_walk(rig: Object) -> dict[tuple[str, int], float]:
    """The object's own transform values, by property and index, that the walk which it plays has keyed over."""
    played = last_walk(rig)
    stored, values = records.stored_records(*played, "WALK") if played else {}, {}
    for curve in versions.slot_curves(*played) if played else ():
        if (name := curve.data_path) in transform_properties(rig) and len(curve.keyframe_points):
            first, index = curve.keyframe_points[0].co.y, curve.array_index
            values[name, index] = float(records.load(stored[name]).still[index]) if name in stored else first
    return values


def rewind_travel(rig: Object) -> None:
    """Put back what a walk or plant has moved, or an action that does not key it would play from midway."""
    action = active_action(rig)
    before = place_before_walk(rig) if made_by(action) == "WALK" else {}
    for curve in versions.active_curves(rig) if made_by(action) else ():
        (bone, name), index = split_path(curve.data_path), curve.array_index
        owner = rig.pose.bones.get(bone) if bone else rig
        if owner is None or name not in transform_properties(owner) or not len(curve.keyframe_points):
            continue
        unplanted = json.loads(settings_of(owner).unplanted or "{}") if made_by(action) == "PLANT" else {}
        if name in unplanted:
            getattr(owner, name)[index] = unplanted[name][index]
        elif not bone:
            getattr(rig, name)[index] = before.get((name, index), curve.keyframe_points[0].co.y)


@contextmanager
def playing(rig: Object, action: Action | None, slot: int) -> Iterator[None]:
    """Within the block the rig plays this action alone. If the block leaves another one active, that stays."""
    check_writable(rig)
    data = rig.animation_data
    if data is None:
        yield
        return
    before = data.action, versions.slot_handle(rig), data.use_nla
    if data.action != action:
        rewind_travel(rig)
    versions.assign_action(data, action, slot)
    data.use_nla = False
    try:
        yield
    finally:
        data.use_nla = before[2]
        if data.action == action:
            versions.assign_action(data, *before[:2])


@contextmanager
def beneath_layers(rig: Object, job: str) -> Iterator[None]:
    """If the job's last result was pushed down into the NLA, work on that strip and leave the layers above alone."""
    data = rig.animation_data
    strips = [strip for track in data.nla_tracks if not track.mute for strip in track.strips] if data else []
    strip = next((strip for strip in strips if made_by(strip.action) == job), None)
    if strip is None or made_by(data.action) == job:
        yield
        return
    above, slot = data.action, versions.slot_handle(rig)
    mix = data.action_blend_type, data.action_influence, data.action_extrapolation
    with playing(rig, strip.action, getattr(versions.slot_of(strip), "handle", 0)):
        yield
        offset = strip.frame_start - strip.action_frame_start
        versions.assign_action(strip, data.action, versions.slot_handle(rig))
        strip.action_frame_start, strip.action_frame_end = data.action.frame_range[:]
        strip.frame_start_ui = strip.action_frame_start + offset
        versions.assign_action(data, above, slot)
        data.action_blend_type, data.action_influence, data.action_extrapolation = mix


def mark_footfalls(action: Action, names: Collection[str], landings: Iterable[tuple[str, int]]) -> None:
    """Pose markers for `landings`, each a name and a frame, in place of the older ones that have any of `names`."""
    for marker in [marker for marker in action.pose_markers if marker.name in names]:
        action.pose_markers.remove(marker)
    for name, frame in landings:
        action.pose_markers.new(name).frame = frame
