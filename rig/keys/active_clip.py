"""The active action as a clip: its frames, its channels, and those channels played round and round."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import numpy as np
from bpy.types import FCurve, Object, Scene

from ...errors import Code, SurefootError
from ...maths.batches import widen
from ...maths.rotations import from_vector, same_sign, to_quaternion, to_vector
from ...maths.signals import smooth_ends
from ...maths.vectors import Array, multiply, smoothstep, transpose, unit
from ..scene import versions
from ..scene.channels import Place, transform_properties
from ..scene.curves import CurveReader
from ..scene.dependencies import split_path
from .tracks import Track


class Cycle(NamedTuple):
    """A stretch of a clip. Unless it `closes` by itself, its seam is smoothed."""

    start: float
    end: float
    closes: bool


def clip_range(rig: Object) -> tuple[float, float]:
    """From the first key to the last."""
    curves = [curve for curve in versions.active_curves(rig) if len(curve.keyframe_points)]
    if not curves:
        raise SurefootError(f"'{rig.name}' plays no action. Give it the clip in the Action editor.", Code.NO_CLIP)
    first, last = min(curve.range()[0] for curve in curves), max(curve.range()[1] for curve in curves)
    return first, last


def repeats(curves: list[FCurve]) -> bool:
    return any(modifier.type == "CYCLES" and not modifier.mute for curve in curves for modifier in curve.modifiers)


def played_frames(scene: Scene, rig: Object) -> Array:
    """The clip's whole frames. Curves that repeat play through the scene's range."""
    first, last = clip_range(rig)
    if repeats(versions.active_curves(rig)):
        first, last = scene.frame_start, scene.frame_end
    frames = np.arange(np.ceil(first - 0.01), np.floor(last + 0.01) + 1)
    if len(frames) < 4:
        raise SurefootError(
            f"The action '{rig.animation_data.action.name}' is a pose, not a clip. Pick one with motion.", Code.NO_CLIP
        )
    return frames


def animated_channels(rig: Object) -> list[tuple[Place, str]]:
    """Each place's location, rotation or scale that has curves."""
    found: dict[tuple[Place, str], None] = {}
    for curve in versions.active_curves(rig):
        bone, name = split_path(curve.data_path)
        if not bone or bone in rig.pose.bones:
            place = Place(rig, bone)
            if name in transform_properties(place.owner):
                found[place, name.partition("_")[0]] = None
    return list(found)


def looped(rig: Object, cycle: Cycle, frames: Array, rate: float, fps: float) -> list[Track]:
    """The cycle repeated over `frames`, at `rate` times its speed.

    Whatever differs between its ends, its travel above all, is taken out evenly along it.
    """
    loop = cycle.start, cycle.end
    share = (frames - frames[0]) * rate / (loop[1] - loop[0]) % 1
    reader, tracks = CurveReader(np.concatenate([loop, loop[0] + share * (loop[1] - loop[0])])), []
    reach = 0.22 * min(loop[1] - loop[0], fps / 2) / rate
    near_seam = 1 - smoothstep(np.minimum(share, 1 - share) * (loop[1] - loop[0]) / rate, 0.5 * reach, 1.2 * reach)
    for place, name in animated_channels(rig):
        values = widen(getattr(reader.basis(place), name), len(frames) + 2)
        if name == "rotation":
            back = to_vector(multiply(values[..., :1], transpose(values[..., 1:2])))
            values = to_quaternion(multiply(from_vector(back * share), values[..., 2:]))
        else:
            values = values[:, 2:] + (values[:, :1] - values[:, 1:2]) * share
        if not cycle.closes:
            values = same_sign(values) if name == "rotation" else values
            values = values + (smooth_ends(values, reach) - values) * near_seam
        tracks.append(Track(place, name, frames, unit(values) if name == "rotation" else values))
    return tracks


def digest(rig: Object, *others: object) -> str:
    """Changes whenever the clip's keys, or any of `others`, do."""
    found = hashlib.sha256(repr(others).encode())
    for curve in versions.active_curves(rig):
        keys = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", keys)
        found.update(keys.tobytes())
    return found.hexdigest()[:16]
