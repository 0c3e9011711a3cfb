"""A clip's mean pose. Strides, turns and noise cancel in it, which they do in no single frame."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import from_quaternion, nearest_rotation, to_quaternion
from ...maths.vectors import Array, Z, dot, unapply, unit
from ..bone import Basis
from ..clip import Clip
from ..still_pose import StillPose

_CARRIED_HIGH = 0.75  # of its usual greatest height; a runner's hips sink less than that


def mean_basis(basis: Basis, frames: Array) -> Basis:
    """Over the frames with these indices. The rotation is the one nearest to them all (Markley and others, 2007)."""

    def on_frames(values: Array) -> Array:
        return values[..., frames] if values.shape[-1] > 1 else values

    quaternions = to_quaternion(on_frames(basis.rotation))
    mean = np.linalg.eigh(quaternions @ quaternions.T)[1][:, -1:]
    location, scale = (on_frames(part).mean(1, keepdims=True) for part in (basis.location, basis.scale))
    return Basis(location, from_quaternion(mean), scale, mean)


def own_up(clip: Clip, bone: str, frames: Array, up: Array = Z) -> Array:
    """(3, 1): the mean of `up` in the bone's own space, over the frames with these indices."""
    return unit(unapply(nearest_rotation(clip.track(bone).linear[..., frames]), up).mean(1, keepdims=True), up)


def stretches(clip: Clip, hub: str, up: Array = Z) -> list[Clip]:
    """The whole clip and, if it sits or lies for part of the time, the frames on which the `hub` is carried high."""
    lowest = np.min([dot(clip.track(bone).origin, up) for bone in (hub, *clip.skeleton.descendants(hub))], 0)
    height = dot(clip.track(hub).origin, up) - lowest
    high = np.flatnonzero(height >= _CARRIED_HIGH * np.quantile(height, 0.9))
    return [clip] if len(high) > 0.9 * clip.count else [clip, clip.on(high)]


def mean_pose(clip: Clip, rest: Clip, hub: str, up: Array = Z) -> StillPose:
    """The `hub` takes its mean tilt from `up`, at any heading, and the bones below it their mean bases."""
    frames, pose = np.arange(clip.count), StillPose(rest.skeleton, rest.armature)
    for bone in rest.skeleton.descendants(hub):
        pose.set(bone, mean_basis(clip.bases[bone], frames))
    pose.aim(hub, pose.direction(hub, own_up(clip, hub, frames, up)), Z)
    return pose
