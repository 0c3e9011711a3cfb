"""One pose of a skeleton, built up by turning its bones in the world."""

from __future__ import annotations

import numpy as np

from ..maths.affine import Affine
from ..maths.rotations import arc, nearest_rotation, to_quaternion
from ..maths.vectors import Array, apply, identity, inverse, multiply, transpose, unapply
from .bone import Basis
from .clip import Clip
from .skeleton import Skeleton

AT_REST = Basis(np.zeros((3, 1)), identity(1), np.ones((3, 1)), np.eye(4)[:, :1])


class StillPose:
    """It starts at rest. `changed` has the bases that were set since. Vectors are (3, 1), in the world."""

    def __init__(self, skeleton: Skeleton, armature: Affine) -> None:
        self.skeleton, self.changed = skeleton, dict[str, Basis]()
        self.clip = Clip(skeleton, np.zeros(1), armature, dict.fromkeys(skeleton.names, AT_REST))

    def set(self, bone: str, basis: Basis) -> None:
        self.changed[bone] = basis
        self.clip = self.clip.with_bases({bone: basis})

    def joint(self, bone: str) -> Array:
        return self.clip.world(bone).origin

    def direction(self, bone: str, own: Array) -> Array:
        """Where a direction in the bone's own space points."""
        return apply(nearest_rotation(self.clip.world(bone).linear), own)

    def turn(self, bone: str, rotation: Array) -> None:
        """Turn the bone, with all that hangs from it, about its joint."""
        basis = self.clip.bases[bone]
        frame = nearest_rotation(self.clip.world(bone).linear / basis.scale)
        turned = multiply(basis.rotation, multiply(multiply(transpose(frame), rotation), frame))
        self.set(bone, Basis(basis.location, turned, basis.scale, to_quaternion(turned)))

    def aim(self, bone: str, now: Array, wanted: Array) -> None:
        """The shortest turn that takes the direction `now` to `wanted`."""
        self.turn(bone, arc(now, wanted))

    def move(self, bone: str, step: Array) -> None:
        own, basis = self.skeleton[bone], self.clip.bases[bone]
        step = apply(inverse(self.clip.world(own.parent).linear), step)
        step = unapply(own.offset.linear, step) if own.local_location else step
        self.set(bone, Basis(basis.location + step, basis.rotation, basis.scale, basis.values))
