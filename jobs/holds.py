"""Adding and removing holds and pick-ups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ..errors import Code, SurefootError
from ..rig.scene.evaluation import scene_fps, scene_of
from ..rig.settings.access import settings_of
from ..rig.settings.lists import remove_item
from ..rig.settings.posing import PickUpSettings
from .parts.arguments import named_bones
from .parts.frames import frame_range
from .preflight import preflight
from .report import Report, count_text

_CARRIES_FOR = 2  # seconds, until the animator says


def add_hold(
    rig: Object,
    *,
    bones: Sequence[str] | None = None,
    target: Object | None = None,
    frame_start: int | None = None,
    frame_end: int | None = None,
) -> Report:
    """Add a hold for each selected bone, or each of `bones`: by default to the world, for a second from this frame."""
    preflight(rig, uses_frames=True)
    chosen, scene = named_bones(rig, bones), scene_of(rig)
    start = scene.frame_current if frame_start is None else frame_start
    frames = frame_range(scene, rig, start, start + scene.render.fps if frame_end is None else frame_end)
    settings = settings_of(rig)
    for bone in chosen:
        hold = settings.holds.add()
        hold.name, hold.bone, hold.target = bone.name, bone.name, target
        hold.frame_start, hold.frame_end = int(frames[0]), int(frames[-1])
    settings.active_hold = len(settings.holds) - 1
    return Report(f"Added {count_text(len(chosen), 'hold')}")


def remove_hold(rig: Object, *, hold: str | int | None = None) -> Report:
    """Remove a hold, the active one by default. Its baked keys stay."""
    preflight(rig)
    return Report(f"Removed hold '{remove_item(settings_of(rig), 'holds', 'active_hold', hold)}'")


def add_pick_up(rig: Object, *, bones: Sequence[str] | None = None, target: Object | None = None) -> Report:
    """List a pick-up for the selected hand or two, or for `bones`, from this frame. `pick_up` keys it."""
    preflight(rig, uses_frames=True)
    if not isinstance(target, Object | None):
        raise SurefootError(f"'{rig.name}' cannot pick up {target!r}. Give an object as the target.", Code.BAD_OPTION)
    return Report(f"Added pick-up '{new_pick_up(rig, {'target': target}, bones).name}'")


def new_pick_up(rig: Object, options: dict[str, Any], bones: Sequence[str] | None = None) -> PickUpSettings:
    """`options` are its settings by name. If they name no hand, it takes `bones` or the selected ones."""
    scene, settings = scene_of(rig), settings_of(rig)
    start = options.get("frame_start", scene.frame_current)
    frames = frame_range(scene, rig, start, options.get("frame_end", start + round(_CARRIES_FOR * scene_fps(scene))))
    selected = [] if "bone" in options else [bone.name for bone in named_bones(rig, bones)]
    if len(selected) > 2:
        raise SurefootError(
            f"'{rig.name}' cannot take a prop with {len(selected)} bones. Select one hand, or two.", Code.BAD_OPTION
        )
    options = dict(zip(("bone", "other_bone"), selected, strict=False)) | options
    options |= {"frame_start": frames[0], "frame_end": frames[-1]}
    entry = settings.pick_ups.add()
    entry.name = options["target"].name if options["target"] else "Pick-Up"
    for name, value in options.items():
        setattr(entry, name, value if value is None or isinstance(value, str | Object) else int(value))
    settings.active_pick_up = len(settings.pick_ups) - 1
    return entry


def remove_pick_up(rig: Object, *, pick_up: str | int | None = None) -> Report:
    """Remove a pick-up, the active one by default. Its keys stay until the others are keyed again, or reverted."""
    preflight(rig)
    return Report(f"Removed pick-up '{remove_item(settings_of(rig), 'pick_ups', 'active_pick_up', pick_up)}'")
