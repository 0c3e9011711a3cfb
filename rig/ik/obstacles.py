"""A chain's obstacles, and where they are in the world."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.vectors import Array, apply, cross, unit
from ...solvers.obstacles import Obstacle
from ..joints.links import link_of
from ..scene.channels import Place
from ..scene.motion import Motion
from ..settings.posing import KeepOutSettings


@dataclass(frozen=True, eq=False)
class KeepOut:
    """`radius` and `length` are world lengths; a bone's capsule runs along `link` (3, 1), in the bone's space."""

    shape: str
    place: Place | None
    radius: float
    length: float
    link: Array

    def at(self, frame: Affine) -> Obstacle:
        """In the world, with `place` at `frame`."""
        radius = np.array([[self.radius]])
        if self.shape == "BONE":
            return Obstacle(frame.origin, apply(frame.linear, self.link), radius)
        if self.shape == "FLOOR":
            return Obstacle(frame.origin, unit(cross(frame.linear[:, 0], frame.linear[:, 1])), radius, True)
        axis = unit(frame.linear[:, 2]) * self.length
        return Obstacle(frame.origin - axis / 2, axis, radius)


def read_keep_out(entry: KeepOutSettings, place: Place | None, thickness: float) -> KeepOut:
    link = np.array(link_of(place.pose_bone) if place and place.bone else (0, 0, 0), float)[:, None]
    radius = thickness + (0 if entry.shape == "FLOOR" else entry.radius)
    return KeepOut(entry.shape, place, radius, entry.length if entry.shape == "CAPSULE" else 0.0, link)


def obstacles_in(keep_out: Sequence[KeepOut], motion: Motion) -> list[Obstacle]:
    return [entry.at(motion.world(entry.place) if entry.place else IDENTITY) for entry in keep_out]
