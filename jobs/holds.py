"""Adding and removing holds."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Object

from ..rig.scene.evaluation import scene_of
from ..rig.settings.access import settings_of
from ..rig.settings.lists import remove_item
from .parts.arguments import named_bones
from .parts.frames import frame_range
from .preflight import preflight
from .report import Report, count_text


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
