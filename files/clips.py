"""A file's clips. In glTF and FBX one clip may move several objects, each by an action of its own."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from math import ceil, floor
from typing import Any, NamedTuple

import bpy
from bpy.types import Action, FCurve, Object

from ..errors import Code, SurefootError
from ..rig.keys.results import rewind_travel
from ..rig.scene import versions
from ..rig.scene.channels import PoseSnapshot
from ..rig.scene.dependencies import split_path

_LAYER = re.compile(r"\|(Layer ?\d*|Base ?Layer|Anim ?Layer ?\d*|Base ?Animation)$", re.IGNORECASE)


class Part(NamedTuple):
    """An action, and the handle of the slot to play; 0 before slots existed."""

    action: Action
    slot: int

    @property
    def channels(self) -> Any:
        slots = getattr(self.action, "slots", ())
        return versions.channels(self.action, next((slot for slot in slots if slot.handle == self.slot), None))

    @property
    def curves(self) -> list[FCurve]:
        return list(self.channels.fcurves) if self.channels else []


@dataclass
class FileClip:
    """`parts` are by the object or shape keys that they move."""

    name: str
    parts: dict[Any, Part] = field(default_factory=dict)

    @property
    def curves(self) -> list[FCurve]:
        return [curve for part in self.parts.values() for curve in part.curves]

    @property
    def span(self) -> tuple[float, float]:
        """From the first key to the last, unless an action has a range of its own."""
        ends = [
            end for part in self.parts.values() if part.action.use_frame_range for end in part.action.frame_range[:]
        ]
        ends = ends or [end for curve in self.curves if len(curve.keyframe_points) for end in curve.range()[:]]
        return min(ends, default=1.0), max(ends, default=1.0)

    @property
    def frames(self) -> tuple[int, int]:
        return whole_frames(*self.span)


def whole_frames(first: float, last: float) -> tuple[int, int]:
    """The first and last whole frame of a span."""
    return ceil(first - 0.01), max(floor(last + 0.01), ceil(first - 0.01))


def animated() -> list[Any]:
    return [owner for owner in (*bpy.data.objects, *bpy.data.shape_keys) if owner.animation_data]


def playing_part(owner: Any) -> Part | None:
    action = versions.active_action(owner)
    return Part(action, versions.slot_handle(owner)) if action else None


def take_gltf_clips() -> list[FileClip]:
    """The importer leaves each animation on NLA tracks of its name. They are taken off, and the actions kept."""
    clips: dict[str, FileClip] = {}
    for owner in animated():
        tracks = owner.animation_data.nla_tracks
        for track in reversed(list(tracks)):
            for strip in track.strips:
                strip.action.use_fake_user = True
                part = Part(strip.action, getattr(versions.slot_of(strip), "handle", 0))
                clips.setdefault(track.name, FileClip(track.name)).parts[owner] = part
            tracks.remove(track)
    return list(clips.values())


def take_fbx_clips() -> list[FileClip]:
    """The importer names each action "owner|take|layer"."""
    clips: dict[str, FileClip] = {}
    owners = sorted(animated(), key=lambda owner: -len(owner.name))
    playing = {owner.animation_data.action for owner in owners}
    for action in sorted(bpy.data.actions, key=lambda action: action not in playing):
        fitting = [owner for owner in owners if action.name.startswith(f"{owner.name}|")]
        for owner in (fitting or [owner for owner in owners if owner.animation_data.action == action])[:1]:
            name = _LAYER.sub("", action.name.removeprefix(f"{owner.name}|"))
            name = re.sub(r"^(.+)\|\1$", r"\1", name)
            clips.setdefault(name, FileClip(name)).parts[owner] = Part(action, _handles(action)[0])
    return list(clips.values())


def stored_clips(rig: Object) -> list[FileClip]:
    """In a .blend: the action that the armature plays, and all others that key its bones and few others."""
    playing, clips = playing_part(rig), []
    for action in bpy.data.actions:
        parts = [Part(action, handle) for handle in _handles(action)]
        fitting = [playing] if playing in parts else [part for part in parts if _fits(part, rig)]
        clips += [FileClip(action.name, {rig: part}) for part in fitting[:1]]
    return clips


def _handles(action: Action) -> list[int]:
    return [slot.handle for slot in getattr(action, "slots", ())] or [0]


def _fits(part: Part, rig: Object) -> bool:
    bones = {split_path(curve.data_path)[0] for curve in part.curves} - {""}
    return sum(bone in rig.pose.bones for bone in bones) > 0.85 * len(bones)


def find_clip(rig: Object, clips: list[FileClip], wanted: str, flag: str = "--action") -> FileClip:
    """By its name or its action's; failing that, in any case, or by a part of its name between bars."""
    exact = [clip for clip in clips if wanted in (clip.name, clip.parts[rig].action.name)]
    found = exact or [clip for clip in clips if wanted.lower() in (clip.name.lower(), *clip.name.lower().split("|"))]
    if len(found) != 1:
        raise SurefootError(f"'{rig.name}' has no single clip '{wanted}'. {clip_choices(clips, flag)}.", Code.NOT_FOUND)
    return found[0]


def prop_clip(ob: Object, clips: list[FileClip], names: list[str]) -> FileClip | None:
    """The clip that moves an object: one of `names`, its only one, or the one that is named after it."""
    own = [clip for clip in clips if ob in clip.parts]
    # Blender's FBX exporter plays every action on every object, and calls the takes "Cup|CupAction", "Cup|DoorAction".
    namesakes = [clip for clip in own if clip.name.rpartition("|")[2] == f"{ob.name}Action"]
    found = [clip for clip in own if clip.name in names] or namesakes or own
    if len(found) > 1:
        raise SurefootError(f"'{ob.name}' has {len(found)} clips. {clip_choices(found, '--with')}.", Code.AMBIGUOUS)
    return found[0] if found else None


def clip_choices(clips: list[FileClip], flag: str = "--action") -> str:
    return f"Give {flag} one of: {', '.join(repr(clip.name) for clip in clips)}" if clips else "It has none"


def play(clip: FileClip | None, owners: list[Any]) -> None:
    """Give each owner its part of the clip, or nothing. Bones that the last action posed go back to rest."""
    for owner in owners:
        old, new = playing_part(owner), clip.parts.get(owner) if clip else None
        if old != new:
            if isinstance(owner, Object):
                rewind_travel(owner)
            for curve in old.curves if old else ():
                _reset(owner, curve.data_path)
            versions.assign_action(owner.animation_data_create(), *(new or (None, 0)))


def _reset(owner: Any, path: str) -> None:
    bone, name = split_path(path)
    posed = owner.pose.bones.get(bone) if getattr(owner, "pose", None) else None
    if posed is not None and name in ("location", "scale", "rotation_quaternion", "rotation_euler"):
        setattr(posed, name, posed.bl_rna.properties[name].default_array)


def unplayed_pose(rig: Object) -> PoseSnapshot:
    """The armature as it stands, but with the bones that its action poses at rest."""
    now, part = PoseSnapshot(rig), playing_part(rig)
    for curve in part.curves if part else ():
        _reset(rig, curve.data_path)
    rewind_travel(rig)
    unplayed = PoseSnapshot(rig)
    now.restore()
    return unplayed
