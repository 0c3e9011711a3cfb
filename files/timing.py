"""Frame rates: the one that a clip's keys were made at, and moving keys from one rate to another."""

from __future__ import annotations

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import FCurve, Scene

from ..maths.vectors import Array
from ..rig.scene import versions
from .clips import FileClip

_USUAL = (24, 30, 25, 60, 50, 48, 120, 100, 90, 240, 24 / 1.001, 30 / 1.001, 60 / 1.001, 120 / 1.001)
_SAME_RATE = 3e-4  # a BVH gives its frame time to five digits or so; 29.97 and 30 are 1e-3 apart
_ON_FRAME = 0.02


def usual_rate(fps: float) -> float:
    """The customary or whole rate that `fps` is a rounding of, else `fps`."""
    return float(next((rate for rate in (*_USUAL, round(fps)) if abs(fps - rate) < _SAME_RATE * fps), fps))


def set_fps(scene: Scene, fps: float) -> None:
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps


def rate_of(clip: FileClip, fps: float) -> float:
    """For a clip that was imported at `fps`."""
    return rate_of_times(_key_frames(clip) / fps)


def rate_of_times(times: Array) -> float:
    """The frame rate that puts keys at these seconds, in their order, on whole frames.

    A glTF holds only seconds. Evenly spaced keys are frames; sparse ones take the first customary rate they fit.
    """
    gaps = np.diff(times := times[np.diff(times, prepend=-np.inf) > 1e-5])
    if not len(gaps):
        return _USUAL[0]
    step = float(np.percentile(gaps, 25, method="lower"))
    steps = np.rint(gaps / step)
    regular = np.abs(gaps / step - steps) < 0.1
    own = usual_rate(steps[regular].sum() / gaps[regular].sum())
    if np.mean(regular & (steps == 1)) > 0.9 and (own in _USUAL or (len(gaps) >= 8 and 10 <= own <= 1000)):
        return own
    for rate in _USUAL:
        if np.mean(np.abs(times * rate - np.rint(times * rate)) < _ON_FRAME) > 0.95:
            return rate
    return own if regular.mean() > 0.9 and 10 <= own <= 1000 else _USUAL[0]


def align(clip: FileClip) -> None:
    """Move a clip whose keys all lie equally far beside the frames onto the nearest ones."""
    frames = _key_frames(clip)
    shift = float(np.rint(frames[0]) - frames[0]) if len(frames) else 0.0
    if shift and np.mean(np.abs(frames + shift - np.rint(frames + shift)) < _ON_FRAME) > 0.95:
        retime(clip.curves, 1, shift)
        clip.zero += shift


def every_curve() -> list[FCurve]:
    return [curve for action in bpy.data.actions for curve in versions.all_curves(action)]


def _key_frames(clip: FileClip) -> Array:
    frames: list[Array] = [np.empty(0)]
    for curve in clip.curves:
        points = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", points)
        frames.append(points[::2])
    unique = np.unique(np.concatenate(frames))
    return unique[np.diff(unique, prepend=-np.inf) > _ON_FRAME]


def retime(curves: Iterable[FCurve], scale: float, shift: float = 0.0) -> None:
    """Move the keys from frame f to `scale` f + `shift`. What lands all but on a frame is put on it."""
    for curve in curves:
        keys = curve.keyframe_points
        for name in ("co", "handle_left", "handle_right"):
            points = np.empty(2 * len(keys), np.float32)
            keys.foreach_get(name, points)
            frames = points[::2].astype(float) * scale + shift
            whole = np.rint(frames)
            points[::2] = np.where((name == "co") & (np.abs(frames - whole) < _ON_FRAME), whole, frames)
            keys.foreach_set(name, points)
        curve.id_data.update_tag()
