"""Poses a skeleton over a run of frames by saying where its bones go in the world."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..maths.affine import Affine
from ..maths.batches import take, widen
from ..maths.rotations import nearest_rotation
from ..maths.vectors import Array, apply, inverse, multiply, transpose, unapply
from ..solvers.chain import Hints
from ..solvers.limits import Limit
from .bone import Basis
from .clip import Clip
from .skeleton import Skeleton


class Poser(ABC):
    """Bones go by name, and "" is the armature itself.

    A subclass says where bones are, because constraints may have a say that the forward pass knows nothing of.
    One that `is_slow` has to ask Blender for that, frame by frame.
    """

    is_slow = False

    def __init__(self, skeleton: Skeleton, frames: Array) -> None:
        self.skeleton, self.frames = skeleton, frames

    @abstractmethod
    def basis(self, bone: str) -> Basis: ...

    @abstractmethod
    def world(self, bone: str) -> Affine: ...

    @abstractmethod
    def set(
        self, bone: str, *, location: Array | None = None, rotation: Array | None = None, scale: Array | None = None
    ) -> None:
        """Change those parts of a bone's basis that are given."""

    @abstractmethod
    def prefetch(self, bones: Iterable[str]) -> None:
        """Say which bones `world` will be asked for, as it may be far quicker to evaluate them together."""

    @abstractmethod
    def limit(self, bone: str) -> Limit: ...

    @abstractmethod
    def hints(self, bones: Sequence[str]) -> Hints:
        """What is known of the way that a path of bones bends."""

    def prefetch_parents(self, bones: Iterable[str]) -> None:
        """As `prefetch`, for what these bones hang from."""
        self.prefetch(self.skeleton[bone].parent for bone in bones if bone)

    def heads(self, bones: Sequence[str], carrier: str) -> Array:
        """(3, N, F): of bones that go along with `carrier`. Where they are slow to evaluate, a close guess will do."""
        self.prefetch(bones)
        return np.stack([widen(self.world(bone).origin, len(self.frames)) for bone in bones], 1)

    def glance(self, bones: Sequence[str], at: Array) -> list[Affine]:
        """In the world, on only the frames with these indices."""
        self.prefetch(bones)
        return [take(self.world(bone).widened(len(self.frames)), at) for bone in bones]

    def put_roughly(self, goals: Mapping[str, Affine], carrier: str) -> None:
        """As `put`, where a close guess will do for parents that go along with `carrier`."""
        self.put(goals)

    def part(self, bones: Sequence[str]) -> Clip:
        """A path of bones as it is posed so far."""
        parent, armature = self.skeleton[bones[0]].parent, self.world("")
        known = {parent: armature.inverted() @ self.world(parent)} if parent else {}
        skeleton = Skeleton(self.skeleton[bone] for bone in bones)
        return Clip(skeleton, self.frames, armature, {bone: self.basis(bone) for bone in bones}, known)

    def put(self, goals: Mapping[str, Affine], rotate: bool = True) -> None:
        """Bring bones, none of which carries another, to these world matrices. Their scale stays."""
        self.prefetch_parents(goals)
        changes = {bone: self._basis_for(bone, goal) for bone, goal in goals.items()}
        for bone, (location, rotation) in changes.items():
            self.set(bone, location=location, rotation=rotation if rotate else None)

    def orient(self, goals: Mapping[str, Affine]) -> None:
        """As `put`, but each bone only turns."""
        self.prefetch_parents(goals)
        for bone, rotation in {bone: self._basis_for(bone, goal)[1] for bone, goal in goals.items()}.items():
            self.set(bone, rotation=rotation)

    def _basis_for(self, name: str, goal: Affine) -> tuple[Array | None, Array]:
        """The location, which a connected bone has none of, and the rotation."""
        basis = self.basis(name)
        if not name:
            own = Affine(basis.rotation * basis.scale, basis.location)
            local = (self.world("") @ own.inverted()).inverted() @ goal
            return local.origin, nearest_rotation(local.linear / basis.scale)
        clip, bone = self.part([name]), self.skeleton[name]
        parent, local = clip.pose(bone.parent), clip.armature.inverted() @ goal
        base = bone.base_frame(parent, np.zeros((3, 1)))[0]
        rotation = nearest_rotation(multiply(inverse(base.linear), local.linear) / basis.scale)
        if bone.connected:
            return None, rotation
        offset = apply(inverse(parent.linear), local.origin - base.origin)
        return unapply(bone.offset.linear, offset) if bone.local_location else offset, rotation

    def turn(self, bone: str, frame: Array, rotation: Array) -> None:
        """Add a rotation (3, 3, F), given in a space in which the bone has the frame (3, 3, 1 or F)."""
        frame = nearest_rotation(frame / self.basis(bone).scale)
        own = multiply(multiply(transpose(frame), rotation), frame)
        self.set(bone, rotation=multiply(self.basis(bone).rotation, own))
