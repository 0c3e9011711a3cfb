"""Carries the animator's polish of the last result into a new walk or plant."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import FCurve, Object

from ...errors import Code, Notice
from ...locomotion.contacts.contact import Contact
from ...locomotion.creature import Leg
from ...locomotion.editing.offsets import PARTS, move_offsets
from ...locomotion.editing.refit import add_offsets
from ...locomotion.editing.timeline import Tie, Timeline
from ...locomotion.faults import Stage
from ...maths.vectors import Array, norm
from ...rig.editing.baseline import Channel
from ...rig.editing.polish import Polish, channel_text, copy_curves, retimed
from ...rig.keys.rig_poser import RigPoser
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies, split_path
from ..parts.subject import Subject
from ..report import frames_text

_MOST_NAMED = 8
_SHOWS = 1e-3  # of a leg, or radians: a smaller edit is carried without a word


@dataclass(frozen=True)
class Carried:
    """`polish` is what the new result is baked with. `curves` are yet to be copied into it, by `timing` (2, N).

    `names` says what was carried, the most changed bone first, and `lost` what was not. `gaps` (F,) are the limbs'
    worst misses after it.
    """

    polish: Polish
    curves: dict[Channel, FCurve] = field(default_factory=dict)
    timing: Array = field(default_factory=lambda: np.zeros((2, 1)))
    names: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    gaps: Array | float = 0.0

    @property
    def paths(self) -> set[str]:
        return {path for path, _ in self.curves}

    def copy_into(self, rig: Object, markers: Iterable[tuple[str, int]] = ()) -> None:
        """The rig's active action gets the curves, and these pose markers of the old one."""
        copy_curves(rig, self.curves, self.timing)
        for name, frame in markers:
            rig.animation_data.action.pose_markers.new(name).frame = round(float(retimed(np.array(frame), self.timing)))

    def notices(self, old: str) -> list[Notice]:
        """`old` names the action that was edited."""
        kept = f"Carried over what was edited by hand: {_listed(self.names)}. Turn off Keep Edits to drop it"
        lost = f"Could not carry over {_listed(self.lost)}. '{old}' still has it"
        return [Notice(kept, Code.EDITS_KEPT)] * bool(self.names) + [Notice(lost, Code.EDITS_LOST)] * bool(self.lost)


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(texts[:_MOST_NAMED]) + f" and {len(texts) - _MOST_NAMED} more" * (len(texts) > _MOST_NAMED)


def ends_of(rig: Object, limbs: Iterable[Leg]) -> list[Place]:
    return [
        Place(rig, bone) for limb in limbs for bone in (limb.foot, limb.chain[-1], limb.carried, limb.bones.toe) if bone
    ]


def bones_bearing(rig: Object, limbs: Iterable[Leg]) -> set[str]:
    """Those that have a say in where the ends of these limbs are. "" is the object."""
    return {place.bone for place in Dependencies().upstream(ends_of(rig, limbs)) if place.ob == rig}


def carry_polish(
    subject: Subject,
    poser: RigPoser,
    old: Polish | None,
    timeline: Timeline,
    held: Sequence[tuple[Leg, list[Contact]]],
    stage: Stage,
) -> Carried:
    """Onto a result with that `timeline`. The `held` limbs' contacts and the stage have the poser's frames."""
    if old is None:
        return Carried(Polish(timeline))
    rig, limbs = subject.rig, [limb for limb, _ in held]
    bearing, steering = (
        (bones_bearing(rig, limbs), Dependencies().properties_read(ends_of(rig, limbs))) if old else (set(), set())
    )
    offsets, curves, lost = {bone: rows.copy() for bone, rows in old.offsets.items()}, {}, list(old.lost)
    for channel, curve in old.curves.items():
        bone, name = split_path(channel[0])
        part = name.partition("_")[0] if channel[0] in old.stills else ""
        if not part and (rig, channel[0]) in steering:
            lost.append(f"{channel_text(channel[0])}, which the feet depend on")
        elif not part or not (bone in bearing or (bone, part) in poser.changed):
            curves[channel] = curve
            if part and bone in offsets:
                offsets[bone][PARTS[part]] = 0
    moved = move_offsets({bone: own for bone, own in offsets.items() if own.any()}, old.timeline, timeline, bearing)
    on_poser = {bone: timeline.at(rows, poser.frames) for bone, rows in moved.offsets.items()}
    stage = replace(stage, terrain=replace(stage.terrain, first=stage.terrain.first + poser.frames[0]))
    fitted = add_offsets(poser, subject.creature, on_poser, timeline, held, stage, bearing)

    def text(bone: str, frames: Array) -> str:
        return (
            f"the edit of {_bone_text(bone)} on {frames_text(np.unique(np.rint(frames)).astype(int).tolist(), most=3)}"
        )

    lost += [f"{text(bone, frames)}, for which the new route has no place" for bone, frames in moved.lost.items()]
    for bone, frames in fitted.overruled.items():
        if len(frames := frames[(frames >= timeline.frames[0]) & (frames <= timeline.frames[-1])]):
            lost.append(f"a part of {text(bone, frames)}, where the feet must stay planted")
    leg = subject.size / float(norm(subject.creature.stance.armature.linear[:, 0])[0])  # in the bones' own units
    sizes = {bone: max(abs(rows[:3]).max() / leg, abs(rows[3:]).max()) for bone, rows in moved.offsets.items()}
    shown = sorted((bone for bone, size in sizes.items() if size > _SHOWS), key=lambda bone: -sizes[bone])
    names = dict.fromkeys([*map(_bone_text, shown), *(channel_text(path) for path, _ in curves)])
    timing = np.array([np.maximum.accumulate(moved.frames) + 1e-6 * np.arange(len(moved.frames)), timeline.frames])
    if old.timeline.tie == Tie.LOOP and timeline.tie != Tie.LOOP:
        timing = timing[:, :1]  # its curves go on repeating
    polish = Polish(timeline, moved.offsets)
    return Carried(polish, curves, timing, tuple(names), tuple(dict.fromkeys(lost)), fitted.gaps.max(0))


def _bone_text(bone: str) -> str:
    return f"'{bone}'" if bone else "the object"
