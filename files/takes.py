"""Lays the clips out as the glTF and FBX exporters want them. This spoils the scene for anything else."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..rig import versions
from ..rig.channels import Place, PoseSnapshot, transform_properties
from ..rig.keys import KeyWriter
from ..rig.motion import Wanted
from ..rig.sampling import read_now
from ..rig.tracks import Track
from ..rig.wiring import Wiring, uses_nla
from ..solvers.vectors import widen
from .clips import Clip, Part, animated, playing_part


def as_played(scene: Scene, name: str, frames: tuple[int, int]) -> Clip:
    """What the scene plays now, as one clip. The mix of an object's NLA strips is keyed into an action."""
    for ob in scene.objects:
        if uses_nla(ob):
            _flatten(scene, ob, np.arange(frames[0], frames[1] + 1.0))
    parts = {owner: playing_part(owner) for owner in animated()}
    return Clip(name, {owner: part for owner, part in parts.items() if part and part.curves})


def _flatten(scene: Scene, ob: Object, frames: np.ndarray) -> None:
    places = [Place(ob), *(Place(ob, bone.name) for bone in (ob.pose.bones if ob.pose else ()))]
    motion = read_now(scene, Wanted(bases=set(places)), frames, Wiring())
    ob.animation_data.use_tweak_mode = ob.animation_data.use_nla = False
    with KeyWriter(ob, "EMPTY", recorded=False) as writer:
        for place in places:
            basis = motion.bases[place]
            parts = basis.location, basis.values, basis.scale
            for name, values in zip(transform_properties(place.owner), parts, strict=True):
                writer.write(Track(place, name, frames, widen(values, len(frames))))


def complete(rig: Object, clips: list[Clip], still: PoseSnapshot) -> None:
    """Key in each clip, at its `still` value, what only other clips key, or it would keep whatever they left there."""
    parts = [clip.parts[rig] for clip in clips if rig in clip.parts]
    keyed = {part: {(curve.data_path, curve.array_index) for curve in part.curves} for part in parts}
    still.restore()
    for part, own in keyed.items():
        first, curves = Clip("", {rig: part}).span[0], part.channels.fcurves if own else None
        for path, index in sorted(set().union(*keyed.values()) - own) if curves else ():
            try:
                value = np.ravel(rig.path_resolve(path))[index]
            except (ValueError, IndexError):  # a curve of a bone that is gone
                continue
            if not isinstance(value, str):
                curves.new(path, index=index).keyframe_points.insert(first, float(value))


def clear_tracks() -> None:
    for owner in animated():
        data = owner.animation_data
        data.use_tweak_mode, data.use_nla, data.action = False, True, None
        data.action_blend_type, data.action_influence = "REPLACE", 1
        for track in list(data.nla_tracks):
            data.nla_tracks.remove(track)


def add_track(owner: Any, name: str, part: Part, frames: tuple[int, int], mute: bool) -> Any:
    """Returns its strip, which plays the part on its own frames."""
    track = owner.animation_data_create().nla_tracks.new()
    strip = track.strips.new(name, frames[0], part.action)
    versions.assign_action(strip, *part)
    track.name, track.mute, strip.name, strip.blend_type, strip.use_sync_length = name, mute, name, "REPLACE", False
    first, last = frames[0], max(frames[1], frames[0] + 1)
    for _ in range(2):  # each end is held to the other's present value
        strip.action_frame_start, strip.action_frame_end = first, last
    strip.frame_start_ui = first
    return strip


@contextmanager
def _before_each_frame(handler: Callable[..., None]) -> Iterator[None]:
    bpy.app.handlers.frame_change_pre.append(handler)
    try:
        yield
    finally:
        bpy.app.handlers.frame_change_pre.remove(handler)


def others_following(rig: Object, clips: dict[Any, Clip]) -> AbstractContextManager[None]:
    """While the FBX exporter plays one of the armature's strips, the rest of that strip's clip plays too."""
    others = {owner for clip in clips.values() for owner in clip.parts} - {rig}

    def follow(*_: object) -> None:
        clip = next((clip for strip, clip in clips.items() if not strip.mute), Clip(""))
        for owner in others:
            if playing_part(owner) != clip.parts.get(owner):
                versions.assign_action(owner.animation_data, *clip.parts.get(owner, (None, 0)))

    return _before_each_frame(follow)


def at_rest_on(scene: Scene, rig: Object, frame: int) -> AbstractContextManager[None]:
    """Go to a frame outside the clips, and show the rest pose there: an FBX with no skin takes that for its own."""

    def switch(*_: object) -> None:
        wanted = "REST" if scene.frame_current == frame else "POSE"
        if rig.data.pose_position != wanted:
            rig.data.pose_position = wanted

    rig.data.pose_position = "REST"
    scene.frame_set(frame)
    return _before_each_frame(switch)
