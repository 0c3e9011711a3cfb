"""One bone: its rest place, its own transform, and Blender's rules for what it inherits."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..maths.affine import IDENTITY, Affine
from ..maths.vectors import Array, across, apply, determinant, from_columns, multiply, norm, unit

Point = tuple[float, ...]


@dataclass(frozen=True)
class Basis:
    """A bone's or object's own transform: location (3, F), rotation (3, 3, F) and scale (3, F).

    `values` (3 or 4, F) is the rotation as its property holds it. A part that holds still has one frame.
    """

    location: Array
    rotation: Array
    scale: Array
    values: Array


@dataclass(frozen=True)
class Bone:
    """A bone at rest, and how it inherits from its `parent`, which is "" for a bone that has none.

    `head` and `tail` are in the armature. `offset` is its place in its parent's rest frame, and `parent_rest`
    (3, 3, 1) that frame, which only a bone that does not inherit rotation needs. An offset that `is_skewed` scales
    too, as an object's may.
    """

    name: str
    parent: str
    head: Point
    tail: Point
    length: float
    offset: Affine
    parent_rest: Array = field(default_factory=lambda: IDENTITY.linear)
    deforms: bool = True
    connected: bool = False
    local_location: bool = True
    inherits_rotation: bool = True
    inherit_scale: str = "FULL"
    is_skewed: bool = False

    @property
    def is_plain(self) -> bool:
        return self.inherits_rotation and self.inherit_scale == "FULL"

    def head_in_parent(self, location: Array) -> Array:
        """The bone's head in its parent's posed frame."""
        if self.connected or not location.any():
            return self.offset.origin
        return self.offset.origin + (apply(self.offset.linear, location) if self.local_location else location)

    def base_frame(self, parent: Affine, location: Array) -> tuple[Affine, Array | float]:
        """The bone's frame before its own rotation, and the scale that it inherits along its own axes."""
        head = parent.carry(self.head_in_parent(location))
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
        base, inherited = self.base_frame(parent, basis.location)
        return Affine(multiply(base.linear, basis.rotation) * (basis.scale * inherited), base.origin)


def _without_shear(m: Array) -> Array:
    """Y stays; X and Z each give way by the same angle, and the volume is kept."""
    y = m[:, 1]
    x, z = across(m[:, 0], unit(y)), across(m[:, 2], unit(y))
    together, apart = unit(x) + unit(z), unit(x) - unit(z)
    shrink = np.sqrt(norm(together) * norm(apart) / 4)
    together, apart = unit(together), unit(apart)
    return from_columns((together + apart) * (norm(x) * shrink), y, (together - apart) * (norm(z) * shrink))
