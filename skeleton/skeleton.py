"""Blender's own forward kinematics for bones, over many frames at once. Poses are in armature space."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..maths.affine import IDENTITY, Affine
from ..maths.vectors import Array, across, apply, determinant, from_columns, multiply, norm, unit
from ..rig.scene.channels import Basis


@dataclass(frozen=True)
class BoneRest:
    """What a bone's pose depends on, apart from its parent's pose and its own basis.

    `offset` is its rest place in its parent's rest frame; `parent_rest` (3, 3, 1) is that frame.
    """

    offset: Affine
    parent_rest: Array
    connected: bool
    local_location: bool
    inherits_rotation: bool
    inherit_scale: str

    @staticmethod
    def of(bone: Any) -> BoneRest:
        offset, parent = np.empty((3, 4, 1)), bone.parent
        offset[:, :3, 0], offset[:, 3, 0] = bone.matrix, bone.head
        if parent:
            offset[1, 3] += parent.length
        inherits = bone.use_inherit_rotation or parent is None
        return BoneRest(
            Affine(offset[:, :3], offset[:, 3]),
            IDENTITY.linear if inherits else np.array(parent.matrix_local, float)[:3, :3, None],
            bone.use_connect and parent is not None,
            bone.use_local_location,
            inherits,
            bone.inherit_scale if parent else "FULL",
        )

    @property
    def is_plain(self) -> bool:
        return self.inherits_rotation and self.inherit_scale == "FULL"

    def head(self, location: Array) -> Array:
        """The bone's head in its parent's posed frame."""
        if self.connected or not location.any():
            return self.offset.origin
        return self.offset.origin + (apply(self.offset.linear, location) if self.local_location else location)

    def seat(self, parent: Affine, location: Array) -> tuple[Affine, Array | float]:
        """The bone's frame before its own rotation, and the scale that it inherits along its own axes."""
        head = parent.carry(self.head(location))
        if self.is_plain:
            return Affine(multiply(parent.linear, self.offset.linear), head), 1.0
        mode, above = self.inherit_scale, parent.linear
        volume = np.abs(determinant(above))
        if self.inherits_rotation:
            square = _without_shear(above)
            sizes = norm(square)
            frame = above if mode == "FIX_SHEAR" else above / norm(above) if mode == "NONE_LEGACY" else square / sizes
        else:
            sizes = norm(above) * np.cbrt(volume / norm(above).prod(0))
            frame = self.parent_rest * (norm(above) if mode == "FULL" else sizes if mode == "FIX_SHEAR" else 1)
        frame = multiply(frame, self.offset.linear)
        if mode == "AVERAGE":
            frame = frame * np.cbrt(volume)
        if mode == "FIX_SHEAR":
            frame = _without_shear(frame)
        return Affine(frame, head), sizes if mode == "ALIGNED" else 1.0

    def pose(self, parent: Affine, basis: Basis) -> Affine:
        seat, inherited = self.seat(parent, basis.location)
        return Affine(multiply(seat.linear, basis.rotation) * (basis.scale * inherited), seat.origin)


def _without_shear(m: Array) -> Array:
    """Y stays; X and Z each give way by the same angle, and the volume is kept."""
    y = m[:, 1]
    x, z = across(m[:, 0], unit(y)), across(m[:, 2], unit(y))
    together, apart = unit(x) + unit(z), unit(x) - unit(z)
    shrink = np.sqrt(norm(together) * norm(apart) / 4)
    together, apart = unit(together), unit(apart)
    return from_columns((together + apart) * (norm(x) * shrink), y, (together - apart) * (norm(z) * shrink))
