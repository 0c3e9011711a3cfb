"""The body as a drag or a hold finds it: rigid, in the world's axes, and measured in leg lengths."""

from __future__ import annotations

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, multiply, transpose
from ..bone import Basis
from ..clip import Clip
from .physique import Physique


class Grab:
    """Joint 0 is whatever the clip's skeleton hangs from, and its bones follow.

    heads (3, J, F); frames (3, 3, J, F); axes (3, 3, J, F): the body's axes, as each bone carries them.
    floor (F,): its height, or far below where there is none.

    A turn of a joint is given in the world's axes as they lie now, before any joint above it has turned.
    """

    def __init__(self, physique: Physique, clip: Clip, floor: Array) -> None:
        skeleton = clip.skeleton
        self.physique, self.clip, self.count = physique, clip, clip.count
        self.names = [skeleton.bones[0].parent, *skeleton.names]
        self.index = {name: joint for joint, name in enumerate(self.names)}
        self.parents = [-1, *(parent + 1 for parent in skeleton.parents)]
        world = Affine.stack([clip.world(name) for name in self.names], clip.count)
        self.size, self._origin = widen(physique.size_by(clip.armature), clip.count), world.origin[:, 1]
        self.heads = (world.origin - self._origin[:, None]) / self.size
        self.frames = nearest_rotation(world.linear)
        turns = np.stack([physique.turns.get(name, physique.turns[""]) for name in self.names], 2)
        self.axes = multiply(self.frames, turns)
        self.floor = np.maximum((floor - self._origin[2]) / self.size, -1e3)

    def local(self, world: Array) -> Array:
        """(3, F), from the world."""
        point: Array = (world - self._origin) / self.size
        return point

    def world(self, local: Array) -> Array:
        point: Array = local * self.size + self._origin
        return point

    def point(self, bone: str, own: Array) -> Array:
        """(3, F): a point (3, 1) of a bone's space."""
        return self.local(self.clip.world(bone).carry(own))

    def bearer(self, bone: str) -> int:
        """The joint that carries a bone of the body: itself, the nearest one above it, or else joint 0."""
        return next((self.index[name] for name in reversed(self.physique.line(bone)) if name in self.index), 0)

    def turned(self, turns: dict[str, Array]) -> dict[str, Basis]:
        """The bases that give bones these turns (3, 3, F)."""
        joints, bases = [self.index[bone] for bone in turns], [self.clip.bases[bone] for bone in turns]
        frames = self.frames[:, :, joints]
        own = multiply(multiply(transpose(frames), np.stack(list(turns.values()), 2)), frames)
        return {
            bone: Basis(old.location, multiply(old.rotation, own[:, :, order]), old.scale, old.values)
            for order, (bone, old) in enumerate(zip(turns, bases, strict=True))
        }
