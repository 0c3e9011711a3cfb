"""A limb's part of a clip, as the solvers need it: its joints' rotations, its tip, and its rigid model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, identity, multiply, transpose, unapply
from ...solvers.blend import made_legal
from ...solvers.limits import Limit
from ...solvers.tree import Tree, path
from ..bone import Basis, Bone
from ..clip import Clip
from .rigid import rigid_model, solve_space


@dataclass(frozen=True)
class LimbClip:
    """The clip's skeleton is one path of bones, of which the first `len(limits)` are the joints.

    `point` (3, 1 or F) is what reaches, in the last bone's space.
    """

    clip: Clip
    limits: tuple[Limit, ...]
    point: Array

    @property
    def bones(self) -> list[Bone]:
        return self.clip.skeleton.bones

    @property
    def count(self) -> int:
        return self.clip.count

    @cached_property
    def bases(self) -> list[Basis]:
        return [self.clip.bases[bone.name] for bone in self.bones]

    def with_bases(self, bases: Iterable[Basis]) -> LimbClip:
        """With these bases on its first bones."""
        changed = dict(zip(self.clip.skeleton.index, bases, strict=False))
        return LimbClip(self.clip.with_bases(changed), self.limits, self.point)

    @cached_property
    def rotations(self) -> Array:
        """(3, 3, J, F)."""
        return self.clip.rotations(len(self.limits))

    def turned(self, rotations: Array) -> LimbClip:
        joints = enumerate(self.bases[: len(self.limits)])
        return self.with_bases(Basis(old.location, rotations[:, :, j], old.scale, old.values) for j, old in joints)

    def located(self, locations: Array) -> LimbClip:
        """With its sliding joints at their `locations` (3, J, F)."""
        joints = enumerate(zip(self.bases, self.limits, strict=False))
        return self.with_bases(replace(old, location=locations[:, j]) if own.slide else old for j, (old, own) in joints)

    @property
    def locations(self) -> Array:
        """(3, J, F)."""
        return np.stack([widen(basis.location, self.count) for basis in self.bases[: len(self.limits)]], 1)

    def stretched(self, factor: Array, keep_tip: bool) -> LimbClip:
        """Scaled about its root by `factor` (F,), as Blender's IK stretches. With `keep_tip` the last bone is not."""
        powers = self.stretch_powers(keep_tip)
        return self.with_bases(replace(b, scale=b.scale * factor**p) for b, p in zip(self.bases, powers, strict=True))

    def stretch_powers(self, keep_tip: bool) -> list[int]:
        """The power of the stretch factor that each bone's own scale takes."""
        powers = [int(index == 0 or bone.inherit_scale.startswith("NONE")) for index, bone in enumerate(self.bones)]
        powers[-1] -= keep_tip
        return powers

    @cached_property
    def tip(self) -> Affine:
        """The last bone in the world, moved to the reaching point."""
        bone = self.clip.world(self.bones[-1].name)
        return Affine(bone.linear, bone.carry(self.point))

    @cached_property
    def _space(self) -> tuple[Affine, Array]:
        return solve_space(self.clip.armature @ self.clip.base_frame(self.bones[0].name))

    @property
    def space(self) -> Affine:
        """From the world to solve space, which sits on the first bone's head."""
        return self._space[0]

    @cached_property
    def is_rigid(self) -> bool:
        """Whether the rigid model is exact in every pose."""
        if (
            not all(bone.is_plain and not bone.is_skewed for bone in self.bones[1:])
            or self.bones[0].inherit_scale == "ALIGNED"
        ):
            return False
        scales = np.concatenate([basis.scale for basis in self.bases[: len(self.limits)]], 1)
        return bool((np.abs(scales - scales[0]) <= 2e-6 * scales[0]).all())

    @cached_property
    def model(self) -> tuple[Tree, Array]:
        """The tree, and the reaching point (3, F) in its last joint's frame."""
        joints = len(self.limits)
        if not self.is_rigid:
            frames = Affine.stack([self._base_frame(joint) for joint in range(joints)], self.count)
            tree = rigid_model(self.clip, frames, self.limits)
            last = tree.pose(tree.rotations).frames[:, :, -1]
            return tree, unapply(last, self.space.carry(self.tip.origin) - frames.origin[:, -1])
        # Read straight from the bones, which is several times as quick.
        offsets, rests, size = np.zeros((3, joints, self.count)), identity(joints, self.count), self._space[1]
        for joint in range(1, joints):
            size = size * self.bases[joint - 1].scale[0]
            offsets[:, joint] = self.bones[joint].head_in_parent(self.bases[joint].location) * size
            rests[:, :, joint] = self.bones[joint].offset.linear
        point = self.point
        if joints < len(self.bones):
            point = self.bones[-1].head_in_parent(self.bases[-1].location)
        point = widen(point * (size * self.bases[joints - 1].scale[0]), self.count)
        return Tree(path(joints), offsets, rests, self.rotations, self.limits), point

    def _base_frame(self, joint: int) -> Affine:
        """In solve space."""
        return self.space @ (self.clip.armature @ self.clip.base_frame(self.bones[joint].name))

    def orientation_goal(self, world: Array) -> Array:
        """The last joint's frame in solve space that gives the tip the world rotation `world` (3, 3, F)."""
        tree = self.model[0]
        now = tree.pose(tree.rotations).frames[:, :, -1]
        return multiply(now, multiply(transpose(nearest_rotation(self.tip.linear)), world))

    def posed_like(self, rotations: Array) -> LimbClip:
        """The limb in the model's pose `rotations`. A bone that does not inherit rotation must turn by itself."""
        loose = [joint for joint in range(1, len(self.limits)) if not self.bones[joint].inherits_rotation]
        if not loose:
            return self.turned(rotations)
        frames, rotations = self.model[0].pose(rotations).frames, rotations.copy()
        for joint in loose:
            base = self.turned(rotations)._base_frame(joint)
            rotations[:, :, joint] = multiply(transpose(nearest_rotation(base.linear)), frames[:, :, joint])
        return self.turned(made_legal(self.limits, rotations))
