"""A file's clips. In glTF and FBX one clip may move several objects, each by an action of its own."""

from __future__ import annotations

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from math import ceil, floor
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ..errors import Code, SurefootError
from ..rig.keys.results import rewind_travel
from ..rig.scene import versions
from ..rig.scene.channels import PoseSnapshot
from ..rig.scene.dependencies import split_path

# A loop's ends lie within so many of its steps, and that share of its swing: with no last frame, or with one.
_SEAMS = ((1.5, 0.3), (5, 0.05))
_HALTED = 0.2  # Of its mean speed.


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
    """`parts` are by the object or shape keys that they move.

    An imported clip has its `index` in its file, and the frame that is its time `zero`.
    """

    name: str
    parts: dict[Any, Part] = field(default_factory=dict)
    index: int | None = None
    zero: float = 0.0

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
    def loops(self) -> bool:
        """Whether it looks like a cycle. One that starts late, or travels to a halt, is taken for part of a shot."""
        return self.span[0] < 1.01 and self._returns_to_its_pose and not self._travels_to_a_halt

    @property
    def _travels_to_a_halt(self) -> bool:
        first, last = self.span
        ways = [
            (abs(curve.evaluate(last) - curve.evaluate(first)), abs(curve.evaluate(last) - curve.evaluate(last - 1)))
            for curve in self.curves
            if curve.data_path.endswith("location")
        ]
        whole_way, last_step = max(ways, default=(0, 0))
        return bool(last_step * (last - first) < _HALTED * whole_way)

    @property
    def _returns_to_its_pose(self) -> bool:
        first, last = self.span
        turning = [
            curve for curve in self.curves if "rotation" in curve.data_path and curve.data_path.startswith("pose")
        ]
        frames = [first, first + 1, *np.linspace(first, last, 9)[1:-1], last - 1, last]
        values = np.array([[curve.evaluate(frame) for frame in frames] for curve in turning]).reshape(-1, len(frames))
        swing = np.ptp(values, axis=1).sum()
        gap, step = (np.abs(values[:, a] - values[:, b]).sum() for a, b in ((0, -1), ([1, -1], [0, -2])))
        return bool(swing and any(gap <= min(steps * step / 2, share * swing) for steps, share in _SEAMS))

    @property
    def covering_frames(self) -> tuple[int, int]:
        """Whole frames that leave none of it out."""
        return floor(self.span[0] + 0.01), ceil(self.span[1] - 0.01)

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


def stored_clips(rig: Object) -> list[FileClip]:
    """In a .blend: the action that the armature plays, and all others that key its bones and few others."""
    playing, clips = playing_part(rig), []
    for action in bpy.data.actions:
        parts = [Part(action, handle) for handle in handles_of(action)]
        fitting = [playing] if playing in parts else [part for part in parts if _fits(part, rig)]
        clips += [FileClip(action.name, {rig: part}) for part in fitting[:1]]
    return clips


def handles_of(action: Action) -> list[int]:
    return [slot.handle for slot in getattr(action, "slots", ())] or [0]


def _fits(part: Part, rig: Object) -> bool:
    bones = {split_path(curve.data_path)[0] for curve in part.curves} - {""}
    return sum(bone in rig.pose.bones for bone in bones) > 0.85 * len(bones)


def find_clip(rig: Object, clips: list[FileClip], wanted: str, flag: str = "--action") -> FileClip:
    """By its name or its action's; failing that, in any case, or by a part of its name between bars."""
    exact = [clip for clip in clips if wanted in (clip.name, clip.parts[rig].action.name)]
    found = exact or [clip for clip in clips if wanted.lower() in (clip.name.lower(), *clip.name.lower().split("|"))]
    found = found or [clip for clip in clips if clip.parts[rig].action.name.endswith(f"|{wanted}")]
    if len(found) != 1:
        raise SurefootError(f"'{rig.name}' has no single clip '{wanted}'. {clip_choices(clips, flag)}.", Code.NOT_FOUND)
    return found[0]


def find_clips(rig: Object, clips: list[FileClip], wanted: str) -> list[FileClip]:
    """As `find_clip` or, for a pattern such as "Walk*", all that match it, in any case."""
    if not is_pattern(wanted) or any(wanted in (clip.name, clip.parts[rig].action.name) for clip in clips):
        return [find_clip(rig, clips, wanted)]
    return [clip for clip in clips if any(matches(name, wanted) for name in (clip.name, *clip.name.split("|")))]


def is_pattern(word: str) -> bool:
    return not set("*?[").isdisjoint(word)


def matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower())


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


def play_a_copy(rig: Object) -> None:
    """Of the action that it plays, for a job that keys the active one."""
    if part := playing_part(rig):
        part.action.use_fake_user = True
        versions.assign_action(rig.animation_data, part.action.copy(), part.slot)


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
