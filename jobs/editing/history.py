"""What a new walk or plant takes over from the result that the rig plays: its shots, and the animator's polish."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import Action, Object, Scene

from ...locomotion.editing.timeline import Tie
from ...maths.vectors import Array, norm
from ...rig.editing.arrays import load_arrays, save_arrays
from ...rig.editing.baseline import Changes, changes_in, has_baseline
from ...rig.editing.polish import Polish, retimed, with_changes
from ...rig.editing.shots import Shot, current_shot, forget_shots, load_shots, settings_as_json
from ...rig.keys.results import last_walk, made_by
from ...rig.scene import versions
from ...rig.settings.access import settings_of
from ...rig.settings.references import renamed_paths
from ..parts.itinerary import path_points

_POLISH = "polish"
_SAME_START = 0.5  # of a leg


@dataclass(frozen=True)
class History:
    """The new walk is shot `number`, with these `settings`. It takes the place of those `replaced`, and their `polish`.

    The `kept` ones stay in its action. `markers` are the animator's own pose markers, each a name and a frame.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    number: int = 1
    kept: list[Shot] = field(default_factory=list)
    replaced: list[Shot] = field(default_factory=list)
    polish: Polish | None = None
    markers: list[tuple[str, int]] = field(default_factory=list)


def is_timed(rig: Object) -> bool:
    return bool(settings_of(rig).walk.use_timing and settings_of(rig).walk.cycle == "NONE")


def read_history(scene: Scene, rig: Object, size: float) -> History:
    settings, played = settings_of(rig).walk, last_walk(rig)
    new, active = settings_as_json(settings), versions.active_action(rig)
    if settings.path and settings.path.users_collection and not settings.leader and settings.cycle == "NONE":
        ends = path_points(scene, settings.path)[:, [0, -1]]
        # One lap of a closed path may well follow another.
        new["path start"] = ends[:, 0].tolist() if norm(np.diff(ends))[0] > _SAME_START * size else None
    if played is None or (is_timed(rig) and played[0] != active) or not (shots := edited_shots(rig, *played)):
        return History(new)
    current = current_shot(played[0])
    if is_timed(rig):
        shots = [shot for shot in shots if shot.polish.timeline.tie != Tie.LOOP or len(shot.polish.timeline.lands)]
        replaced = [shot for shot in shots if _makes_way(shot, new, shot.number == current, size)]
    else:
        replaced = shots
    numbers = [shot.number for shot in replaced]
    kept = [shot for shot in shots if shot.number not in numbers]
    if not replaced:
        return History(new, max((shot.number for shot in kept), default=0) + 1, kept)
    heir = max(replaced, key=lambda shot: (shot.settings.get("path") == new["path"], shot.number == current))
    polish = heir.polish if played[0] == active else _with_planted(heir.polish, plant_polish(rig))
    others = [f"the edits of shot {shot.number}" for shot in replaced if shot is not heir and shot.polish]
    polish = replace(polish, lost=(*polish.lost, *others))
    markers = (
        [(own.name, own.frame) for own in active.pose_markers if settings_of(rig).legs.find(own.name) < 0]
        if active
        else []
    )
    if not settings.keep_edits:
        return History(new, heir.number if kept else 1, kept, replaced)
    return History(new, heir.number, kept, replaced, polish, markers)


def edited_shots(rig: Object, action: Action, slot: int) -> list[Shot]:
    """With what the animator has changed in each since the last bake."""
    shots = load_shots(rig, action, slot)
    with changes_in(rig, action, slot) as changes:
        is_whole = len(shots) == 1 and not settings_of(action).is_shot
        return [_edited(rig, shot, changes, is_whole) for shot in shots]


def _edited(rig: Object, shot: Shot, changes: Changes, is_whole: bool) -> Shot:
    polish = with_changes(rig, shot.polish, changes, None if is_whole else {path for path, _ in shot.covered})
    if (timing := changes.timing) is None:
        return replace(shot, polish=polish)
    covered = {channel: table.copy() for channel, table in shot.covered.items()}
    for table in covered.values():
        table[:, [0, 5, 7]] = retimed(table[:, [0, 5, 7]], timing)
    first, last = retimed(np.array(shot.span), timing).tolist()
    old, settings = polish.timeline, dict(shot.settings)
    for name in settings.keys() & {"frame_leave", "frame_arrive"}:
        settings[name] = round(float(retimed(np.array(settings[name]), timing)))
    timeline = replace(old, frames=retimed(old.frames, timing), lands=retimed(old.lands, timing))
    return replace(
        shot, span=(first, last), settings=settings, covered=covered, polish=replace(polish, timeline=timeline)
    )


def _makes_way(shot: Shot, new: dict[str, Any], is_current: bool, size: float) -> bool:
    """A shot is baked again by one on its frames or, if it is the current one, by one from the start of its path."""
    leave, arrive = shot.frames
    if "path" not in shot.settings or shot.polish.timeline.tie == Tie.LOOP:
        return True
    if leave < new["frame_arrive"] and new["frame_leave"] < arrive:
        return True
    starts = shot.settings.get("path start"), new.get("path start")
    is_same_path = is_current and shot.settings["path"] == new["path"] and None not in starts
    return bool(is_same_path and np.linalg.norm(np.subtract(*starts)) < _SAME_START * size)


def _with_planted(walked: Polish, planted: Polish | None) -> Polish:
    """The polish of a walk, and that of the clip that was planted from it."""
    if not planted:
        return walked
    if planted.timeline.tie == Tie.ROUTE:
        return replace(walked, lost=(*walked.lost, "the edits made after planting along a path"))
    offsets: dict[str, Array] = dict(walked.offsets)
    for bone, rows in planted.offsets.items():
        offsets[bone] = offsets.get(bone, 0) + planted.timeline.at(rows, walked.timeline.frames)
    return replace(walked, offsets=offsets, curves=walked.curves | planted.curves, lost=walked.lost + planted.lost)


def plant_polish(rig: Object) -> Polish | None:
    """Of the plant that the rig plays. None if there is no telling, as for one of version 1.0."""
    action = versions.active_action(rig)
    if action is None or made_by(action) != "PLANT" or not has_baseline(action):
        return None
    with changes_in(rig, action, versions.slot_handle(rig)) as changes:
        source, path_now = settings_of(action).source, renamed_paths(rig)
        # A layer has only the curves that were changed.
        curves = versions.slot_curves(source, settings_of(action).source_slot) if source else []
        beneath = {(path_now(curve.data_path), curve.array_index): curve for curve in curves if not curve.is_empty}
        changes = replace(changes, before=beneath | changes.before, now=beneath | changes.now)
        return with_changes(rig, Polish.of(rig, load_arrays(action, _POLISH)), changes)


def save_plant_polish(action: Action, polish: Polish) -> None:
    forget_shots(action)
    save_arrays(action, _POLISH, polish.arrays)
