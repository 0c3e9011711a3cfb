"""Writes a planted clip into a new action: whole, on a range, or as a layer over its source."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ...errors import Code, SurefootError
from ...maths.vectors import Array, smoothstep
from ...progress import Work
from ..scene import versions
from ..scene.curves import CurveReader
from ..settings.access import settings_of
from ..settings.references import follow_renames_in_clip
from .active_clip import Repeat, clip_range, repeat_other_curves, repeats
from .results import made_by, remember_unplanted
from .tracks import Track, faded
from .writer import KeyWriter


def eased_range(rig: Object, frames: Array) -> Array:
    """(F,): how much of the change each frame takes. It does not ease at the clip's own ends."""
    settings = settings_of(rig).plant
    if not settings.use_range:
        return np.ones(len(frames))
    start, end = settings.frame_start, settings.frame_end
    if min(end, frames[-1]) - max(start, frames[0]) < 2:
        raise SurefootError(
            f"The range {start}-{end} has under three frames of the clip of '{rig.name}', which is on "
            f"{frames[0]:g}-{frames[-1]:g}. {'Swap its ends' if end < start else 'Widen it'}.",
            Code.BAD_RANGE,
        )
    ease = min(settings.blend_frames, (min(end, frames[-1]) - max(start, frames[0])) // 2)
    rising = smoothstep(frames - start, 0, ease) if start > frames[0] else np.ones(len(frames))
    return rising * (smoothstep(end - frames, 0, ease) if end < frames[-1] else 1)


@contextmanager
def writing_planted(
    rig: Object,
    source: tuple[Action, int],
    tracks: list[Track],
    share: Array,
    repeat: Repeat | None,
    added: Collection[str],
) -> Iterator[Work[Action]]:
    """Gives the work of writing into a copy of the active action, which becomes the active one.

    If the block raises, there is no such copy. The block adds curves with the paths `added`.
    """
    settings, changed = settings_of(rig).plant, {track.place.path(track.property_name) for track in tracks}
    if made_by(versions.active_action(rig)) != "PLANT":
        remember_unplanted(tracks)
    with KeyWriter(rig, "COPY", f"{source[0].name} Planted", recorded=False) as writer:
        action = writer.action
        yield _writing(writer, tracks, share, repeat)
        if settings.as_layer and share.min() == 1 and not repeat:
            _keep_only(rig, {*changed, *added})
    settings_of(action).records.clear()  # they tell of the source's keys
    if settings.as_layer:
        _push_down(rig, *source)


def _writing(writer: KeyWriter, tracks: list[Track], share: Array, repeat: Repeat | None) -> Work[Action]:
    rig, frames = writer.ob, tracks[0].frames
    follow_renames_in_clip(rig)
    first, last = clip_range(rig)
    span = (
        -np.inf if repeat or frames[0] - first < 1 else frames[0],
        np.inf if repeat or last - frames[-1] < 1 else frames[-1],
    )
    if share.min() < 1:
        old = CurveReader(frames)
        tracks = [faded(track, old.basis(track.place), share) for track in tracks]
        if not repeats(versions.active_curves(rig)):  # else keys in the range would become part of the cycle
            inside = np.flatnonzero(share > 0)
            window = slice(max(inside[0] - 1, 0), inside[-1] + 2)
            tracks = [replace(track, frames=frames[window], values=track.values[:, window]) for track in tracks]
            span = (frames[window][0], frames[window][-1])
    elif repeat:
        repeat_other_curves(rig, repeat.cycle, frames, repeat.rate)
    for order, track in enumerate(tracks):
        yield order / len(tracks)
        writer.check(track.place, track.property_name)
        writer.write_for_good(track, span)
    writer.action.use_frame_range &= not repeat  # the cycle's range is not the path's
    return writer.action


def _keep_only(rig: Object, paths: set[str]) -> None:
    curves = versions.active_channels(rig).fcurves
    for curve in [curve for curve in curves if curve.data_path not in paths]:
        curves.remove(curve)


def _push_down(rig: Object, source: Action, slot: int) -> None:
    data = rig.animation_data
    data.action_blend_type, data.action_influence = "REPLACE", 1
    if not any(strip.action == source for track in data.nla_tracks if not track.mute for strip in track.strips):
        track = data.nla_tracks.new()
        track.name = source.name
        strip = track.strips.new(source.name, int(source.frame_range[0]), source)
        versions.assign_action(strip, source, slot)
        strip.frame_start_ui = strip.action_frame_start
