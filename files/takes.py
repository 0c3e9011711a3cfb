"""Lays the clips out as the glTF and FBX exporters want them. This spoils the scene for anything else."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..rig.scene import versions
from ..rig.scene.channels import PoseSnapshot, armature_of
from ..rig.scene.dependencies import uses_nla
from ..rig.settings.lists import unique_name
from .clips import FileClip, Part, animated, playing_part
from .mixing import flatten
from .original import Take


@dataclass(frozen=True)
class Made:
    """One result: the `clip` as it played on `frames` at `fps`. It is written from time 0 if it `starts_at_zero`.

    It has a `take` if it can be added to the input's own document. `source` is the clip that it was made from.
    """

    clip: FileClip
    frames: tuple[int, int]
    fps: float
    starts_at_zero: bool
    source: FileClip | None = None
    take: Take | None = None

    def frames_at(self, fps: float) -> tuple[int, int]:
        return round(self.frames[0] * fps / self.fps), round(self.frames[1] * fps / self.fps)


@dataclass(frozen=True)
class Result:
    """What was `made` is written ahead of the `others`. The last of it still plays.

    `stills` has, for each armature or machine that was worked on, the pose that no clip keys. `helpers` are left out,
    and `up` is the axis that points up in a BVH. `wanted` are the contents of the input.
    """

    made: list[Made]
    others: list[FileClip]
    stills: dict[Object, PoseSnapshot]
    helpers: set[Object]
    up: str = "Y"
    deform_only: bool = False
    custom_properties: bool = False
    wanted: Collection[str] = ()
    copyright: str = ""

    @property
    def rig(self) -> Object:
        return next(iter(self.stills))


def as_played(scene: Scene, name: str, frames: tuple[int, int]) -> FileClip:
    """What the scene plays now, as one clip. The mix of an object's NLA strips is keyed into an action."""
    for ob in scene.objects:
        if uses_nla(ob):
            flatten(scene, ob, frames)
        elif ob.constraints and not playing_part(ob):
            ob.keyframe_insert("scale", frame=frames[0])  # the glTF exporter samples only what has keys
    parts = {owner: playing_part(owner) for owner in animated()}
    return FileClip(name, {owner: part for owner, part in parts.items() if part and part.curves})


def outlasting(frames: tuple[int, int], helpers: set[Object], clips: list[FileClip], name: str) -> list[FileClip]:
    """A clip for each action that a prop plays beyond the result `name`, on `frames`, and that `clips` lack.

    The `helpers` are no props.
    """
    known, found = {part for clip in clips for part in clip.parts.values()}, list[FileClip]()
    for owner in animated():
        part = playing_part(owner)
        shown = not isinstance(owner, Object) or (owner.visible_get() and owner not in helpers)
        if shown and part and part.curves and part not in known:
            clip = FileClip(
                unique_name(part.action.name, [name, *(clip.name for clip in clips + found)]), {owner: part}
            )
            found += [clip] if clip.frames[0] < frames[0] or clip.frames[1] > frames[1] else []
    return found


def include(rig: Object, clips: list[FileClip], still: PoseSnapshot) -> None:
    """Let the armature stand by in the clips that it has no part in. An FBX's takes are made from its strips."""
    active = playing_part(rig)
    for clip in [clip for clip in clips if rig not in clip.parts]:
        rig.animation_data_create().action = None
        still.restore()
        rig.keyframe_insert("scale", frame=clip.span[0])
        clip.parts[rig] = playing_part(rig)
    versions.assign_action(rig.animation_data_create(), *(active or (None, 0)))


def complete(rig: Object, clips: list[FileClip], still: PoseSnapshot) -> None:
    """Key in each clip, at its `still` value, what only other clips key, or it would keep whatever they left there."""
    parts = [clip.parts[rig] for clip in clips if rig in clip.parts]
    keyed = {part: {(curve.data_path, curve.array_index) for curve in part.curves} for part in parts}
    still.restore()
    for part, own in keyed.items():
        first, curves = FileClip("", {rig: part}).span[0], part.channels.fcurves if own else None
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


def others_following(rig: Object, clips: dict[Any, FileClip]) -> AbstractContextManager[None]:
    """While the FBX exporter plays one of the armature's strips, the rest of that strip's clip plays too."""
    others = {owner for clip in clips.values() for owner in clip.parts} - {rig}

    def follow(*_: object) -> None:
        clip = next((clip for strip, clip in clips.items() if not strip.mute), FileClip(""))
        for owner in others:
            if playing_part(owner) != clip.parts.get(owner):
                versions.assign_action(owner.animation_data, *clip.parts.get(owner, (None, 0)))

    return _before_each_frame(follow)


def at_rest_on(scene: Scene, rig: Object, frame: int) -> AbstractContextManager[None]:
    """Go to a frame outside the clips, and show the rest pose there: an FBX with no skin takes that for its own."""
    if rig.type != "ARMATURE":
        return nullcontext()

    def switch(*_: object) -> None:
        wanted: Literal["REST", "POSE"] = "REST" if scene.frame_current == frame else "POSE"
        if armature_of(rig).pose_position != wanted:
            armature_of(rig).pose_position = wanted

    armature_of(rig).pose_position = "REST"
    scene.frame_set(frame)
    return _before_each_frame(switch)


def modified_meshes(scene: Scene) -> list[Object]:
    """The meshes whose shape comes partly from a modifier, such as a Mirror."""
    meshes = [ob for ob in scene.objects if ob.type == "MESH"]
    return [ob for ob in meshes if any(m.type != "ARMATURE" and m.show_viewport for m in ob.modifiers)]
