"""The active action as a clip: its frames, its channels, and those channels played round and round."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

import numpy as np
from bpy.types import FCurve, Object, Scene

from ...errors import Code, SurefootError
from ...maths.batches import widen
from ...maths.rotations import from_vector, same_sign, to_quaternion, to_vector
from ...maths.signals import denoised, sample, smooth_ends
from ...maths.vectors import Array, multiply, smoothstep, transpose, unit
from ..scene import versions
from ..scene.channels import Place, transform_properties
from ..scene.curves import CurveReader
from ..scene.dependencies import split_path
from . import keytable
from .tracks import Track

_APART = 2 * keytable.SAME_FRAME


class Cycle(NamedTuple):
    """A stretch of a clip. Unless it `closes` by itself, its seam is smoothed."""

    start: float
    end: float
    closes: bool


class Repeat(NamedTuple):
    """A cycle that is played round and round, at `rate` times its speed."""

    cycle: Cycle
    rate: float


def clip_range(rig: Object) -> tuple[float, float]:
    """From the first key to the last."""
    curves = [curve for curve in versions.active_curves(rig) if len(curve.keyframe_points)]
    if not curves:
        raise SurefootError(f"'{rig.name}' plays no action. Give it the clip in the Action editor.", Code.NO_CLIP)
    first, last = min(curve.range()[0] for curve in curves), max(curve.range()[1] for curve in curves)
    return first, last


def repeats(curves: list[FCurve]) -> bool:
    return any(modifier.type == "CYCLES" and not modifier.mute for curve in curves for modifier in curve.modifiers)


def played_frames(scene: Scene, rig: Object, once: bool = False) -> Array:
    """The clip's whole frames, and its ends if those lie between. Curves that repeat play through the scene's range,
    or just `once`.
    """
    first, last = clip_range(rig)
    if repeats(versions.active_curves(rig)) and not once:
        first, last = scene.frame_start, scene.frame_end
    frames = np.arange(np.ceil(first - _APART), np.floor(last + _APART) + 1)
    if len(frames) < 4:
        raise SurefootError(
            f"The action '{rig.animation_data.action.name}' has under four frames: it is a pose, not a clip. "
            "Pick one with motion.",
            Code.NO_CLIP,
        )
    return np.r_[[first] * int(frames[0] - first > _APART), frames, [last] * int(last - frames[-1] > _APART)]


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


def repeat_other_curves(rig: Object, cycle: Cycle, frames: Array, rate: float) -> None:
    """Key the same repeats on all that `looped` leaves, such as custom properties. The action must be a copy."""
    moved = {place.path(name) for place, _ in animated_channels(rig) for name in transform_properties(place.owner)}
    times = (cycle.start + (frames - frames[0]) * rate % (cycle.end - cycle.start)).tolist()
    for curve in versions.active_curves(rig):
        keys = keytable.read_keys(curve)
        if curve.data_path not in moved and len(keys) and np.ptp(keys[:, 1]):
            way = keytable.CONSTANT if (keys[:-1, 2] == keytable.CONSTANT).all() else keytable.LINEAR
            keytable.write_keys(curve, keytable.new_keys(frames, np.array([curve.evaluate(at) for at in times]), way))
            curve.update()


def smoothed(rig: Object, frames: Array, radius: float) -> list[Track]:
    """Every channel that moves, without its spikes and what is quicker than `radius` frames."""
    even = np.linspace(frames[0], frames[-1], round(np.ptp(frames)) + 1)
    reader, rows = CurveReader(even), {}
    for place, name in animated_channels(rig):
        values = getattr(reader.basis(place), name)
        if np.ptp(values, axis=-1).max() > 1e-6:
            rows[place, name] = same_sign(to_quaternion(values)) if name == "rotation" else values
    turns = [values for (_, name), values in rows.items() if name == "rotation"]
    loops = all(abs(values[:, 0] @ values[:, -1]) > np.cos(0.005) for values in turns)
    tracks = []
    for (place, name), values in rows.items():
        values = sample(denoised(values, radius, loops), np.interp(frames, even, np.arange(len(even))))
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
