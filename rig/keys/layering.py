"""An action over NLA strips: how it blends with them, and the keys that then give a wanted pose."""

from __future__ import annotations

import numpy as np
from bpy.types import NlaStrip, Object, Scene

from ...errors import Code, SurefootError
from ...maths import rotations
from ...maths.vectors import multiply, transpose
from ...progress import Work
from ...skeleton.bone import Basis
from ..scene import versions
from ..scene.channels import rotation_values
from ..scene.dependencies import Dependencies, uses_nla
from ..scene.motion import Wanted
from ..scene.sampling import Sampler
from .tracks import Track, modes_of
from .writer import KeyWriter

_NEUTRAL = {"rotation_quaternion": (1, 0, 0, 0), "rotation_axis_angle": (0, 0, 1, 0), "scale": (1, 1, 1)}


def is_combined(ob: Object) -> bool:
    """Whether the active action is combined with what lies below. Refuses blends that keys cannot undo."""
    if not uses_nla(ob):
        return False
    data = ob.animation_data
    if data.action_blend_type == "COMBINE" and data.action_influence > 0:
        return True
    if data.action_blend_type == "REPLACE" and data.action_influence == 1:
        return False
    raise SurefootError(
        f"The action of '{ob.name}' blends with its NLA strips as {data.action_blend_type.title()} at influence "
        f"{data.action_influence:.2g}. Set it to Combine, or to Replace at influence 1.",
        Code.NLA_BLOCKS,
    )


def playing_strips(ob: Object) -> list[NlaStrip]:
    tracks = ob.animation_data.nla_tracks if uses_nla(ob) else ()
    return [strip for track in tracks if not track.mute for strip in track.strips if not strip.mute]


def hides_strips(ob: Object) -> bool:
    """Whether the active action replaces most of what the strips below it key, rather than being a layer on them."""
    data, own = ob.animation_data, {curve.data_path for curve in versions.active_curves(ob)}
    if not own or (data.action_blend_type, data.action_influence) != ("REPLACE", 1) or data.use_tweak_mode:
        return False
    owners = [versions.channels(strip.action, versions.slot_of(strip)) for strip in playing_strips(ob)]
    below = {curve.data_path for owner in owners if owner for curve in owner.fcurves}
    return data.action_extrapolation != "NOTHING" and 2 * len(below & own) >= len(below)


def write_through_layers(scene: Scene, writer: KeyWriter, tracks: list[Track]) -> Work[None]:
    """Write keys that make Blender play `tracks`. Yields the share done."""
    if not tracks or not is_combined(writer.ob):
        for index, track in enumerate(tracks):
            writer.write(track)
            yield index / len(tracks)
        return
    for track in [
        track for track in tracks if track.name.startswith("rotation_") and len(set(modes_of(track.place))) > 1
    ]:
        raise SurefootError(
            f"The rotation mode of {track.place} is keyed, so its keys cannot be combined with the NLA strips. "
            "Remove the mode's keys, or set the action's blend to Replace.",
            Code.NLA_BLOCKS,
        )
    frames = np.unique(np.concatenate([track.frames for track in tracks]))
    for track in tracks:  # with neutral keys on top, what plays is what lies below
        neutral = np.array(_NEUTRAL.get(track.property_name, (0, 0, 0)), float)[:, None].repeat(2, 1)
        writer.preview(Track(track.place, track.property_name, frames[[0, -1]] + [-1, 1], neutral))
    with Sampler(scene, Wanted(bases={track.place for track in tracks}), Dependencies()) as sampler:
        below = yield from sampler.read(frames)
    for track in tracks:
        layer = over(
            track,
            below.bases[track.place],
            frames.searchsorted(track.frames),
            writer.ob.animation_data.action_influence,
        )
        writer.write(layer)


def over(track: Track, below: Basis, at: np.ndarray, influence: float = 1.0) -> Track:
    """The track that, combined with `below` at its frames `at`, gives `track`."""
    name, mode = track.name, track.place.owner.rotation_mode

    def lower(part: np.ndarray) -> np.ndarray:
        return part[..., at % part.shape[-1]]

    if name == "scale":
        values = np.abs(track.values / lower(below.scale)) ** (1 / influence)
    elif name == "location":
        values = (track.values - lower(below.location)) / influence
    elif mode == "QUATERNION":
        extra = rotations.to_vector(multiply(transpose(lower(below.rotation)), rotations.from_quaternion(track.values)))
        if np.linalg.norm(extra, axis=0).max() > np.pi * influence + 1e-6:
            raise SurefootError(
                f"At influence {influence:.2g} the action cannot turn {track.place} far enough. Raise it.",
                Code.NLA_BLOCKS,
            )
        values = rotations.to_quaternion(rotations.from_vector(extra / influence))
    else:
        name, start = track.property_name, lower(below.values)
        neutral = np.array(_NEUTRAL.get(name, (0, 0, 0)))[:, None]
        values = neutral + (rotation_values(mode, track.values, start[:, 0]) - start) / influence
    return Track(track.place, name, track.frames, values, track.interpolation)
