"""The one model of a skeleton's motion, and the one forward pass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property

import numpy as np

from ..maths.affine import IDENTITY, Affine
from ..maths.vectors import Array
from .bone import Basis
from .skeleton import Skeleton

_BONE_FRAMES_KEPT = 200_000


@dataclass(frozen=True, eq=False)
class Clip:
    """A skeleton on `frames` (F,). Whatever holds still has a batch of one.

    `armature` is in the world. A bone's pose comes from its basis in `bases` and its parent's pose, unless that pose
    is `known`: as for the parent of a part of an armature, or for a bone that a constraint has placed.
    """

    skeleton: Skeleton
    frames: Array
    armature: Affine
    bases: Mapping[str, Basis] = field(default_factory=dict)
    known: Mapping[str, Affine] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return len(self.frames)

    @cached_property
    def _poses(self) -> dict[str, Affine]:
        return {"": IDENTITY, **self.known}

    @cached_property
    def _worlds(self) -> dict[str, Affine]:
        return {}

    def pose(self, bone: str) -> Affine:
        """In the armature, as Blender evaluates it: with scale and shear."""
        poses, pending, above = self._poses, [], bone
        while above not in poses:
            pending.append(self.skeleton[above])
            above = pending[-1].parent
        for below in reversed(pending):
            poses[below.name] = below.pose(poses[below.parent], self.bases[below.name])
        return poses[bone]

    def world(self, bone: str) -> Affine:
        if not bone:
            return self.armature
        worlds = self._worlds
        worlds[bone] = worlds.pop(bone) if bone in worlds else self.armature @ self.pose(bone)
        if len(worlds) > max(_BONE_FRAMES_KEPT // self.count, 4):
            del worlds[next(iter(worlds))]  # the one that was asked for longest ago
        return worlds[bone]

    def track(self, bone: str) -> Affine:
        """In the world, on every frame even if it holds still."""
        return self.world(bone).widened(self.count)

    def base_frame(self, bone: str) -> Affine:
        """In the armature: the bone's frame before its own rotation and scale."""
        own = self.skeleton[bone]
        return own.base_frame(self.pose(own.parent), self.bases[bone].location)[0]

    def rotations(self, bones: int) -> Array:
        """(3, 3, bones, F): the first bones' own rotations."""
        rotations = np.empty((3, 3, bones, self.count))
        for index, bone in enumerate(self.skeleton.bones[:bones]):
            rotations[:, :, index] = self.bases[bone.name].rotation
        return rotations

    def with_bases(self, changed: Mapping[str, Basis]) -> Clip:
        return Clip(self.skeleton, self.frames, self.armature, {**self.bases, **changed}, self.known)

    def on(self, frames: Array) -> Clip:
        """Only the frames with these indices."""

        def of(values: Array) -> Array:
            return values[..., frames] if values.shape[-1] > 1 else values

        bases = {bone: Basis(*map(of, astuple(basis))) for bone, basis in self.bases.items()}
        known = {bone: Affine(of(pose.linear), of(pose.origin)) for bone, pose in self.known.items()}
        return Clip(
            self.skeleton, self.frames[frames], Affine(of(self.armature.linear), of(self.armature.origin)), bases, known
        )

    def part(self, bones: Sequence[str]) -> Clip:
        """A path of bones alone, hanging from its parent as that is posed here."""
        skeleton = Skeleton(self.skeleton[bone] for bone in bones)
        parent, bases = skeleton.bones[0].parent, {bone: self.bases[bone] for bone in bones}
        return Clip(skeleton, self.frames, self.armature, bases, {parent: self.pose(parent)})
