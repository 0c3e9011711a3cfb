"""The animator's polish of a result: what it was baked with, and what has been changed since."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import FCurve, Object

from ...locomotion.editing.offsets import with_edit
from ...locomotion.editing.timeline import Tie, Timeline
from ...maths.batches import widen
from ...maths.vectors import Array
from ...skeleton.bone import Basis
from ..keys import keytable
from ..scene import versions
from ..scene.channels import Place, PoseSnapshot, make_basis, transform_properties
from ..scene.dependencies import split_path
from ..settings.references import renamed_bones
from .arrays import Arrays
from .baseline import Changes, Channel

_ROTATIONS = {"rotation_quaternion": "QUATERNION", "rotation_euler": "XYZ", "rotation_axis_angle": "AXIS_ANGLE"}


@dataclass(frozen=True)
class Polish:
    """`offsets` are by bone, on the frames of the `timeline`. Only those two are stored.

    `curves` are ones that the animator added, or that are no transform's; `stills` what they replaced, by path.
    `lost` says what could not be read as an offset.
    """

    timeline: Timeline
    offsets: dict[str, Array] = field(default_factory=dict)
    curves: dict[Channel, FCurve] = field(default_factory=dict)
    stills: dict[str, Array] = field(default_factory=dict)
    lost: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.offsets or self.curves or self.lost)

    @property
    def arrays(self) -> Arrays:
        own = self.timeline
        arrays: Arrays = {("frames",): own.frames, ("places",): own.places, ("lands", int(own.tie)): own.lands}
        return arrays | {("offset", bone): rows for bone, rows in self.offsets.items()}

    @staticmethod
    def of(rig: Object, arrays: Arrays) -> Polish:
        names = renamed_bones(rig)
        arrays = {
            key: own.astype(float) for key, own in arrays.items() if key[0] in ("frames", "places", "lands", "offset")
        }
        tie = next(key[1] for key in arrays if key[0] == "lands")
        offsets = {names.get(key[1], key[1]): own for key, own in arrays.items() if key[0] == "offset"}
        return Polish(Timeline(arrays["frames",], arrays["places",], arrays["lands", tie], Tie(tie)), offsets)


def channel_text(path: str) -> str:
    """Such as "'hips'" for a transform, or "'hand' ["grip"]"."""
    bone, name = split_path(path)
    if name in PoseSnapshot.AT_REST:
        return f"'{bone}'" if bone else "the object"
    return f"'{bone}' {name}" if bone else path


def with_changes(rig: Object, polish: Polish, changes: Changes, only: Collection[str] | None = None) -> Polish:
    """`only` are the paths that a shot keyed. The action's other curves are the animator's anyway."""
    timeline, bones, lost = polish.timeline, {"", *rig.pose.bones.keys()}, list(polish.lost)
    changed, gone = (
        [own for own in some if only is None or own[0] in only] for some in (changes.changed, changes.gone)
    )
    frames = timeline.frames
    if changes.timing is not None:
        frames = retimed(frames, changes.timing)
        lost += ["the retiming of the keys"] * bool(np.ptp(frames - timeline.frames) > keytable.SAME_FRAME)
    offsets, curves, edited = dict(polish.offsets), dict(polish.curves), dict[str, None]()
    for path, index in changed:
        bone, name = split_path(path)
        is_transform = bone in bones and name in PoseSnapshot.AT_REST
        edited |= dict.fromkeys([bone] * is_transform)
        is_new = not any((path, own) in changes.before for own in range(4))
        if not is_transform and not _differs(changes, (path, index), timeline.frames, frames):
            continue
        if only is None and bone in bones and (not is_transform or (is_new and not _is_respelled(rig, path, changes))):
            curves[path, index] = changes.now[path, index]
        elif not is_transform and bone in bones:
            lost.append(channel_text(path))
    for bone in edited:
        place = Place(rig, bone)
        rest = (rig.matrix_world @ place.pose_bone.bone.matrix_local).to_3x3() if bone else np.eye(3)
        before = _basis(place, changes.before, changes.stills, timeline.frames)
        offsets[bone] = with_edit(
            offsets.get(bone),
            before,
            _basis(place, changes.before | changes.now, changes.stills, frames),
            np.array(rest)[..., None],
            timeline,
        )
    removed = [path for path, _ in gone if split_path(path)[0] in bones and not _is_respelled(rig, path, changes)]
    lost += [f"the deleted or muted curves of {text}" for text in dict.fromkeys(map(channel_text, removed))]
    lost += [f"'{bone}', which is gone" for bone in offsets.keys() - bones]
    offsets = {bone: rows for bone, rows in offsets.items() if bone in bones and rows.any()}
    stills = {path: _still(path, changes.stills) for path, _ in curves if split_path(path)[1] in PoseSnapshot.AT_REST}
    return replace(polish, offsets=offsets, curves=curves, stills=stills, lost=tuple(lost))


def retimed(frames: Array, timing: Array) -> Array:
    """By `timing` (2, N), which has frames before and after. Beyond its ends, frames keep their distance."""
    return np.asarray(frames + np.interp(frames, timing[0], timing[1] - timing[0]))


def _is_respelled(rig: Object, path: str, changes: Changes) -> bool:
    """Whether this is a rotation whose curves were converted to another mode."""
    bone, name = split_path(path)
    others = [Place(rig, bone).path(other) for other in _ROTATIONS if other != name]
    known = {own for own, _ in (*changes.now, *changes.gone)}
    return name in _ROTATIONS and not known.isdisjoint(others)


def _still(path: str, stills: Mapping[str, Array]) -> Array:
    return np.array(stills.get(path, PoseSnapshot.AT_REST[split_path(path)[1]]), float)


def _played(curve: FCurve, frames: Array) -> Array:
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def _differs(changes: Changes, channel: Channel, before: Array, now: Array) -> bool:
    curve = changes.before.get(channel)
    return curve is None or not np.allclose(_played(curve, before), _played(changes.now[channel], now), atol=1e-5)


def _basis(place: Place, curves: Mapping[Channel, FCurve], stills: Mapping[str, Array], frames: Array) -> Basis:
    """In the rotation mode that its curves have."""
    names, mode = list(transform_properties(place.owner)), str(place.owner.rotation_mode)
    keyed = [name for name in (names[1], *_ROTATIONS) if any((place.path(name), at) in curves for at in range(4))]
    if keyed and keyed[0] != names[1]:
        names[1], mode = keyed[0], _ROTATIONS[keyed[0]]
    parts = []
    for path in map(place.path, names):
        parts.append(widen(_still(path, stills)[:, None], len(frames)))
        for index in (index for index in range(len(parts[-1])) if (path, index) in curves):
            parts[-1][index] = _played(curves[path, index], frames)
    return make_basis(mode, *parts)


def restore_stills(rig: Object, polish: Polish) -> None:
    """A curve that the animator added leaves its last value on a property that no other action keys."""
    for path, values in polish.stills.items():
        bone, name = split_path(path)
        setattr(Place(rig, bone).owner, name, values)


def copy_curves(rig: Object, curves: Mapping[Channel, FCurve], timing: Array) -> None:
    """Into the active action, with their modifiers. `timing` (2, N) has frames of their own action, and of this."""
    channels = versions.ensure_channels(rig)
    for (path, index), source in curves.items():
        if (old := channels.fcurves.find(path, index=index)) is not None:
            channels.fcurves.remove(old)
        curve, table = channels.fcurves.new(path, index=index), keytable.read_keys(source).copy()
        if source.group:
            curve.group = channels.groups.get(source.group.name) or channels.groups.new(source.group.name)
        later = retimed(table[:, 0], timing) - table[:, 0]
        later = np.rint(later) if np.diff(table[:, 0] + np.rint(later)).min(initial=1) > 0 else later
        table[:, [0, 5, 7]] += later[:, None]
        keytable.write_keys(curve, table)
        curve.extrapolation = source.extrapolation
        for modifier in source.modifiers:
            twin = curve.modifiers.new(modifier.type)
            for setting in (own for own in modifier.bl_rna.properties if not own.is_readonly):
                setattr(twin, setting.identifier, getattr(modifier, setting.identifier))
        curve.update()
