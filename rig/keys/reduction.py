"""Key reduction for a limb, measured on the keys as Blender interpolates them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...maths.batches import widen
from ...maths.reduction import needed_frames
from ...maths.vectors import Array
from ...skeleton.ik.bone_chain import Limb
from ..scene.channels import Place, rotation_property, rotation_values, to_rotation
from .tracks import Track

_FRAMES_AT_ONCE = 2_000


def reduced_frames(limb: Limb, frame: int, bones: Sequence[Place], tracks: Sequence[Track], distance: float) -> Array:
    """Indices of the tracks' frames that keep every joint and the tip within `distance` in the world.

    The limb lends its build on `frame`; its parent's motion moves the full and the reduced keys alike.
    """
    build = replace(
        limb,
        armature=_on(limb.armature, frame),
        parent=_on(limb.parent, frame),
        bases=[_on(basis, frame) for basis in limb.bases],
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
        0.1 * np.linalg.norm([rest.offset.origin[:, 0] for rest in limb.rests[1:]] or [limb.point[:, 0]], axis=1).sum()
    )
    marks = [limb.point, *(limb.point + hand * np.eye(3)[:, axis, None] for axis in (0, 2))]

    def points(values: Array) -> Array:
        bases = list(build.bases)
        for track, mode, part in zip(tracks, modes, np.split(values, edges), strict=True):
            index = bones.index(track.place)
            change = {"rotation": to_rotation(mode, part)} if track.name == "rotation" else {"scale": part}
            bases[index] = replace(bases[index], **change)
        poses = replace(build, bases=bases).poses
        spots = [pose.origin for pose in poses[1:]] + [poses[-1].carry(mark) for mark in marks]
        return np.stack([widen(build.armature.carry(spot), values.shape[-1]) for spot in spots], 1)

    values = np.concatenate(rows)
    starts = range(0, max(values.shape[1] - 1, 1), _FRAMES_AT_ONCE)
    kept = [start + needed_frames(values[:, start : start + _FRAMES_AT_ONCE + 1], points, distance) for start in starts]
    return np.unique(np.concatenate(kept))


def _on(record: Any, frame: int) -> Any:
    """One frame of a dataclass of arrays, some of which hold still."""
    return replace(record, **{name: part[..., [frame % part.shape[-1]]] for name, part in vars(record).items()})
