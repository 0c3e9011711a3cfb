"""Key reduction for a limb, measured on the keys as Blender interpolates them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...maths.batches import widen
from ...maths.reduction import needed_frames
from ...maths.vectors import Array
from ...skeleton.clip import Clip
from ...skeleton.ik.limb_clip import LimbClip
from ..joints.linkage import Linkage
from ..scene.channels import rotation_property, rotation_values, to_rotation
from .tracks import Track

_FRAMES_AT_ONCE = 2_000


def reduced_frames(limb: LimbClip, frame: int, tracks: Sequence[Track], distance: float, linkage: Linkage) -> Array:
    """Indices of the tracks' frames that keep every joint and the tip within `distance` in the world.

    The limb lends its shape on `frame`; its parent's motion moves the full and the reduced keys alike.
    """
    clip = limb.clip
    one_frame = Clip(
        clip.skeleton,
        clip.frames[[frame]],
        _on(clip.armature, frame),
        {bone: _on(basis, frame) for bone, basis in clip.bases.items()},
        {bone: _on(pose, frame) for bone, pose in clip.known.items()},
    )
    modes = [track.place.owner.rotation_mode for track in tracks]
    rows = [
        rotation_values(mode, track.values, np.array(getattr(track.place.owner, rotation_property(mode))))
        if track.name == "rotation"
        else track.values
        for track, mode in zip(tracks, modes, strict=True)
    ]
    edges = np.cumsum([len(part) for part in rows])[:-1]
    # Points beside the tip make a hand's turn and roll count, though they move no joint.
    hand = (
        0.1 * np.linalg.norm([bone.offset.origin[:, 0] for bone in limb.bones[1:]] or [limb.point[:, 0]], axis=1).sum()
    )
    marks = [limb.point, *(limb.point + hand * np.eye(3)[:, axis, None] for axis in (0, 2))]

    def points(values: Array) -> Array:
        bases = dict(one_frame.bases)
        for track, mode, part in zip(tracks, modes, np.split(values, edges), strict=True):
            change = {"rotation": to_rotation(mode, part)} if track.name == "rotation" else {track.name: part}
            own = linkage.as_own(track.place, bases[track.place.name])
            bases[track.place.name] = linkage.as_bone(track.place, replace(own, **change))
        posed = one_frame.with_bases(bases)
        poses = [posed.pose(bone) for bone in clip.skeleton.names]
        spots = [pose.origin for pose in poses[1:]] + [poses[-1].carry(mark) for mark in marks]
        return np.stack([widen(one_frame.armature.carry(spot), values.shape[-1]) for spot in spots], 1)

    values = np.concatenate(rows)
    starts = range(0, max(values.shape[1] - 1, 1), _FRAMES_AT_ONCE)
    kept = [start + needed_frames(values[:, start : start + _FRAMES_AT_ONCE + 1], points, distance) for start in starts]
    return np.unique(np.concatenate(kept))


def _on(record: Any, frame: int) -> Any:
    """One frame of a dataclass of arrays, some of which hold still."""
    return replace(record, **{name: part[..., [frame % part.shape[-1]]] for name, part in vars(record).items()})
