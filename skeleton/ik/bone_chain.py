"""A path of bones over a run of frames: its exact pose in Blender, and its rigid model for the solvers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, identity, multiply, transpose, unapply
from ...rig.scene.channels import Basis
from ...solvers.blend import made_legal
from ...solvers.limits import Limit
from ...solvers.tree import Tree, path
from ..skeleton import BoneRest
from .rigid import rigid_fit, solve_space


@dataclass(frozen=True)
class Limb:
    """`armature` is in the world and `parent` in the armature. The first `len(limits)` bones are the joints.

    `point` (3, 1 or F) is what reaches, in the last bone's space.
    """

    armature: Affine
    parent: Affine
    rests: Sequence[BoneRest]
    bases: Sequence[Basis]
    limits: tuple[Limit, ...]
    point: Array
    count: int

    @cached_property
    def rotations(self) -> Array:
        """(3, 3, J, F)."""
        rotations = np.empty((3, 3, len(self.limits), self.count))
        for joint in range(len(self.limits)):
            rotations[:, :, joint] = self.bases[joint].rotation
        return rotations

    def turned(self, rotations: Array) -> Limb:
        bases = [
            Basis(b.location, rotations[:, :, j], b.scale, b.values)
            for j, b in enumerate(self.bases[: len(self.limits)])
        ]
        return replace(self, bases=[*bases, *self.bases[len(bases) :]])

    def stretched(self, factor: Array, keep_tip: bool) -> Limb:
        """Scaled about its root by `factor` (F,), as Blender's IK stretches. With `keep_tip` the last bone is not."""
        powers = self.stretch_powers(keep_tip)
        return replace(
            self, bases=[replace(b, scale=b.scale * factor**p) for b, p in zip(self.bases, powers, strict=True)]
        )

    def stretch_powers(self, keep_tip: bool) -> list[int]:
        """The power of the stretch factor that each bone's own scale takes."""
        powers = [int(index == 0 or rest.inherit_scale.startswith("NONE")) for index, rest in enumerate(self.rests)]
        powers[-1] -= keep_tip
        return powers

    @cached_property
    def poses(self) -> list[Affine]:
        """Each bone in the armature, as Blender evaluates it."""
        poses = [self.parent]
        for rest, basis in zip(self.rests, self.bases, strict=True):
            poses.append(rest.pose(poses[-1], basis))
        return poses[1:]

    @cached_property
    def tip(self) -> Affine:
        """The last bone in the world, moved to the reaching point."""
        bone = self.armature @ self.poses[-1]
        return Affine(bone.linear, bone.carry(self.point))

    @cached_property
    def _space(self) -> tuple[Affine, Array]:
        return solve_space(self.armature @ self.rests[0].seat(self.parent, self.bases[0].location)[0])

    @property
    def space(self) -> Affine:
        """From the world to solve space, which sits on the first bone's head."""
        return self._space[0]

    @cached_property
    def is_rigid(self) -> bool:
        """Whether the rigid model is exact in every pose."""
        if not all(rest.is_plain for rest in self.rests[1:]) or self.rests[0].inherit_scale == "ALIGNED":
            return False
        scales = np.concatenate([basis.scale for basis in self.bases[: len(self.limits)]], 1)
        return bool((np.abs(scales - scales[0]) <= 2e-6 * scales[0]).all())

    @cached_property
    def model(self) -> tuple[Tree, Array]:
        """The tree, and the reaching point (3, F) in its last joint's frame."""
        joints = len(self.limits)
        if not self.is_rigid:
            return self._fitted()
        offsets, rests, size = np.zeros((3, joints, self.count)), identity(joints, self.count), self._space[1]
        for joint in range(1, joints):
            size = size * self.bases[joint - 1].scale[0]
            offsets[:, joint] = self.rests[joint].head(self.bases[joint].location) * size
            rests[:, :, joint] = self.rests[joint].offset.linear
        point = self.point
        if joints < len(self.rests):
            point = self.rests[-1].head(self.bases[-1].location)
        point = widen(point * (size * self.bases[joints - 1].scale[0]), self.count)
        return Tree(path(joints), offsets, rests, self.rotations, self.limits), point

    def _seat(self, joint: int, above: Affine) -> Affine:
        return self.space @ (self.armature @ self.rests[joint].seat(above, self.bases[joint].location)[0])

    def _fitted(self) -> tuple[Tree, Array]:
        joints = len(self.limits)
        rests, heads = np.empty((3, 3, joints, self.count)), np.empty((3, joints, self.count))
        for joint, above in enumerate([self.parent, *self.poses][:joints]):
            seat = self._seat(joint, above)
            rests[:, :, joint], heads[:, joint] = seat.linear, seat.origin
        tree = rigid_fit(path(joints), rests, heads, self.rotations, self.limits)
        frame = tree.pose(tree.rotations).frames[:, :, -1]
        return tree, unapply(frame, self.space.carry(self.tip.origin) - heads[:, -1])

    def orientation_goal(self, world: Array) -> Array:
        """The last joint's frame in solve space that gives the tip the world rotation `world` (3, 3, F)."""
        tree = self.model[0]
        now = tree.pose(tree.rotations).frames[:, :, -1]
        return multiply(now, multiply(transpose(nearest_rotation(self.tip.linear)), world))

    def posed_like(self, rotations: Array) -> Limb:
        """The limb in the model's pose `rotations`. A bone that does not inherit rotation must turn by itself."""
        loose = [joint for joint in range(1, len(self.limits)) if not self.rests[joint].inherits_rotation]
        if not loose:
            return self.turned(rotations)
        frames, rotations = self.model[0].pose(rotations).frames, rotations.copy()
        for joint in loose:
            seat = self._seat(joint, self.turned(rotations).poses[joint - 1])
            rotations[:, :, joint] = multiply(transpose(nearest_rotation(seat.linear)), frames[:, :, joint])
        return self.turned(made_legal(self.limits, rotations))
