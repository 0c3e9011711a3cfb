"""New keys for one property, and how they join the keys that are there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import FCurve

from ...maths.batches import widen
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array, dot, unit
from ...skeleton.bone import Basis
from ..scene.channels import Place, rotation_property, rotation_values
from ..scene.versions import active_channels
from . import keytable

_GUARD = 1 / 16  # frames


@dataclass(frozen=True)
class Track:
    """Keys for the property `name` of `place`: frames (N,) and values (C, N).

    The name "rotation" stands for the place's own rotation property, and its values are unit quaternions.
    """

    place: Place
    name: str
    frames: Array
    values: Array
    interpolation: Array | int = keytable.LINEAR

    @property
    def property_name(self) -> str:
        return rotation_property(self.place.owner.rotation_mode) if self.name == "rotation" else self.name


def _mode_curve(place: Place) -> FCurve | None:
    owner = active_channels(place.ob)
    curve = owner.fcurves.find(place.path("rotation_mode")) if owner else None
    return curve if curve and not (curve.mute or curve.is_empty) else None


def modes_of(place: Place, frames: Array | None = None) -> list[str]:
    """Its rotation mode on each of the frames, or all those that it takes. Where that is not keyed: the one it has."""
    curve, own = _mode_curve(place), place.owner.rotation_mode
    if curve is None:
        return [own]
    modes: Any = place.owner.bl_rna.properties["rotation_mode"]
    names = {item.value: item.identifier for item in modes.enum_items}
    if frames is None:
        return [own, *(names.get(int(key.co.y), own) for key in curve.keyframe_points)]
    return [names.get(int(curve.evaluate(frame)), own) for frame in frames.tolist()]


def in_keyed_modes(track: Track) -> list[Track]:
    """The track or, where the rotation mode is keyed, one for each property that then plays."""
    if track.name != "rotation" or len(set(modes_of(track.place))) == 1:
        return [track]
    modes, spelled = np.array(modes_of(track.place, track.frames)), dict[str, Array]()
    for mode in dict.fromkeys(modes_of(track.place)):
        name = rotation_property(mode)
        values = rotation_values(mode, track.values, np.array(getattr(track.place.owner, name)))
        spelled[name] = np.where(modes == mode, values, spelled.get(name, values))
    return [replace(track, name=name, values=values) for name, values in spelled.items()]


def spelled_out(track: Track, tables: list[Array], still: Array) -> Track:
    """The track in its property's own terms. `tables` are that property's present keys.

    A rotation has many spellings: either sign, or whole turns more. The track starts in the spelling of the
    keys before it. If it ends in another than the keys after it, a held key just before its end switches over.
    """
    if track.name != "rotation":
        return track
    mode, frames = track.place.owner.rotation_mode, track.frames.astype(float)
    keyed = np.concatenate([table[:, 0] for table in tables])
    earlier, later = keyed[keyed < frames[0] - keytable.SAME_FRAME], keyed[keyed > frames[-1] + keytable.SAME_FRAME]

    def present(frame: float) -> Array:
        return np.array(
            [np.interp(frame, t[:, 0], t[:, 1]) if len(t) else s for t, s in zip(tables, still, strict=True)]
        )

    # Angles may wind up on purpose between two keys; a quaternion's sign means nothing there.
    start, end = frames[0], frames[-1]
    if mode == "QUATERNION":
        end = later.min() if len(later) else end
        start = earlier.max() if len(earlier) else later.min() if len(later) else start
    values = rotation_values(mode, track.values, present(start))
    interpolation = track.interpolation
    if len(later) and len(frames) > 1:
        last = rotation_values(mode, track.values[:, -1:], present(end))
        if np.abs(last - values[:, -1:]).max() > 0.5:
            if not len(earlier):
                backwards = rotation_values(mode, track.values[:, ::-1], last[:, 0])[:, ::-1]
                return Track(track.place, track.property_name, frames, backwards, interpolation)
            guard = values[:, -1:] + (values[:, -2:-1] - values[:, -1:]) * _GUARD / (frames[-1] - frames[-2])
            values = np.concatenate([values[:, :-1], guard, last], 1)
            frames = np.concatenate([frames[:-1], [frames[-1] - _GUARD, frames[-1]]])
            interpolation = np.full(len(frames), interpolation)
            interpolation[-2] = keytable.CONSTANT
    return Track(track.place, track.property_name, frames, values, interpolation)


def faded(track: Track, old: Basis, share: Array) -> Track:
    """The track mixed into what was there: all old where `share` (F,) is 0, all new where it is 1."""
    count = len(track.frames)
    if track.name != "rotation":
        return replace(track, values=widen(getattr(old, track.name), count) * (1 - share) + track.values * share)
    before = widen(to_quaternion(old.rotation), count)
    return replace(
        track, values=unit(before * np.copysign(1 - share, dot(before, track.values)) + track.values * share)
    )


def cropped(track: Track, window: slice, first: float) -> Track:
    """Those frames of a track, moved to start on frame `first`."""
    values = track.values[:, window]
    return replace(track, frames=first + np.arange(values.shape[1], dtype=float), values=values)


def still_track(place: Place, name: str, values: Any, frame: float) -> Track:
    return Track(place, name, np.array([frame], float), np.array(values, float).reshape(-1, 1))
