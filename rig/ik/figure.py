"""The skeleton that the full-body solver poses: a bare rig's own, or one that stands for a control rig's body."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import dist

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.rotations import nearest_rotation, to_quaternion
from ...maths.vectors import Array, multiply, transpose, unapply
from ...skeleton.bone import Basis, Bone
from ...skeleton.clip import Clip
from ...skeleton.natural.physique import Physique
from ...skeleton.skeleton import Skeleton
from ...solvers.limits import FIXED, Limit
from ..controls.roster import Roster
from ..controls.steering import Steering
from ..joints.limits import read_limit
from ..scene.skeletons import read_skeleton
from ..settings.access import settings_of

_STRAIGHT = 0.9999


class Figure:
    """A bare rig's bones, as they are. With a `physique` it is posed naturally. It `is_live` under the pointer."""

    def __init__(self, roster: Roster, physique: Physique | None = None, is_live: bool = False) -> None:
        self.rig, self.roster, self.physique, self.is_live = roster.rig, roster, physique, is_live

    def has(self, bone: str) -> bool:
        return bone in self.roster.skeleton

    def can_read(self, bone: str) -> bool:
        """Whether the figure's own forward pass gives the pose that Blender shows."""
        return self.roster.is_free(bone)

    def can_turn(self, bone: str) -> bool:
        return self.has(bone) and self.can_read(bone)

    def is_loose(self, bone: str) -> bool:
        """Whether it may be posed though nobody asked: it is neither locked nor part of a chain."""
        return self.has(bone) and self.roster.can_turn(bone) and bone not in self._chained

    @cached_property
    def _chained(self) -> set[str]:
        chains = [chain for chain in settings_of(self.rig).chains if chain.enabled and Figure.has(self, chain.tip)]
        lines = [(chain.root, Figure.line(self, chain.tip)) for chain in chains]
        return {bone for root, line in lines if root in line for bone in line[line.index(root) :]}

    @property
    def hips(self) -> str:
        """The bone that the animator chose to carry the body, if any."""
        return settings_of(self.rig).hips

    def skeleton(self, bones: Sequence[str] | None = None) -> Skeleton:
        """All bones, or those named, which must come parents first."""
        return read_skeleton(self.rig, bones)

    def line(self, bone: str) -> list[str]:
        """From its topmost ancestor down to the bone."""
        return [*(above.name for above in reversed(self.rig.pose.bones[bone].parent_recursive)), bone]

    def limit(self, bone: str) -> Limit:
        return read_limit(self.rig.pose.bones[bone])

    def is_locked(self, bone: str) -> bool:
        """Whether it may not be moved from its place."""
        return any(self.rig.pose.bones[bone].lock_location)

    def trimmed(self, limb: list[str]) -> list[str]:
        """The part of a limb, root first, that turns unless more is asked for."""
        return limb


class SteeredFigure(Figure):
    """A control rig's body as a plain skeleton that neither scales nor shears, with the joints that controls can bend.

    A `watched` bone in a line that none can bend, such as the second half of a forearm, is a leaf on its joint.
    """

    def __init__(self, figure: Figure, watched: Collection[str], steerings: Sequence[Steering]) -> None:
        super().__init__(roster := figure.roster, figure.physique, figure.is_live)
        self._steerings, self._watched = steerings, set(watched)
        self.bendable = {bone for steering in steerings for bone in steering.bendable}
        self._stuck = {bone for bone in watched if roster.is_stuck(bone)} - self.bendable
        real = roster.skeleton
        joints = {*self.bendable, *self._stuck, super().hips}
        riders = {bone for bone in self._watched - joints if _is_segment(roster.tree, bone)}
        rests, bones = {"": IDENTITY}, list[Bone]()
        for name, parent in roster.body.items():
            while parent in riders:
                parent = roster.body[parent]
            rests[name] = real.at_rest(name) if name in self._watched else IDENTITY
            own, offset = real[name], rests[parent].inverted() @ rests[name]
            bones.append(Bone(name, parent, own.head, own.tail, own.length, offset))
        self._skeleton = Skeleton(bones)

    def has(self, bone: str) -> bool:
        return bone in self._watched

    def can_read(self, bone: str) -> bool:
        return self.has(bone)

    def can_turn(self, bone: str) -> bool:
        return self.has(bone) and bone not in self._stuck

    def is_loose(self, bone: str) -> bool:
        """What follows a control that nobody took stays with that control."""
        return False

    @property
    def hips(self) -> str:
        """A control that was picked stands for the body's own first fork."""
        chosen = super().hips
        return "" if chosen in self.roster.skeleton and chosen not in self._skeleton else chosen

    def skeleton(self, bones: Sequence[str] | None = None) -> Skeleton:
        return self._skeleton if bones is None else Skeleton(self._skeleton[bone] for bone in bones)

    def line(self, bone: str) -> list[str]:
        return [*reversed(self._skeleton.ancestors(bone)), bone]

    def limit(self, bone: str) -> Limit:
        """The deforming bone's own or, if it has none, that of a control which lies as it does."""
        is_hub = len(self._skeleton.children_of(bone)) > 1 or not self._skeleton[bone].parent
        is_turned = is_hub and any(steering.carrier(bone)[1] for steering in self._steerings)
        if not (is_turned or bone in self.bendable or bone in self._stuck):
            return FIXED
        limit, real = super().limit(bone), self.roster.skeleton
        for control in filter(None, (steering.turners.get(bone) for steering in self._steerings)):
            if limit.is_free and np.allclose(real.at_rest(control).linear, real.at_rest(bone).linear, atol=0.02):
                limit = super().limit(control)
        return limit

    def is_locked(self, bone: str) -> bool:
        return bone not in self._watched or not any(steering.carrier(bone)[0] for steering in self._steerings)

    def trimmed(self, limb: list[str]) -> list[str]:
        """An IK control moves no collarbone."""
        for handle in (handle for steering in self._steerings for handle in steering.handles):
            if handle.limb[0] in limb[:-2]:
                return limb[limb.index(handle.limb[0]) :]
        return limb

    def stuck(self, bones: Sequence[str]) -> list[str]:
        """Those of them that something outside the rig poses."""
        return [bone for bone in bones if bone in self._stuck]

    def clip(self, part: Skeleton, frames: Array, armature: Affine, poses: Mapping[str, Affine]) -> Clip:
        """Those bones in the `poses` that the rig has in its armature. Stretch shows as their locations."""
        parent = part.bones[0].parent
        rigid = {name: replace(poses[name], linear=nearest_rotation(poses[name].linear)) for name in part.names}
        known = {parent: replace(poses[parent], linear=nearest_rotation(poses[parent].linear))} if parent else {}
        frames_of, bases = {"": IDENTITY, **known, **rigid}, {}
        for bone in part.bones:
            base, own = frames_of[bone.parent] @ bone.offset, rigid[bone.name]
            rotation = multiply(transpose(base.linear), own.linear)
            location = unapply(base.linear, own.origin - base.origin)
            bases[bone.name] = Basis(location, rotation, np.ones((3, 1)), to_quaternion(rotation))
        return Clip(part, frames, armature, bases, known)


def _is_segment(tree: Skeleton, bone: str) -> bool:
    """Whether its head lies on the line from its parent's to its only child's."""
    own, below = tree[bone], tree.children_of(bone)
    if len(below) != 1 or not own.parent:
        return False
    first, last = tree[own.parent].head, tree[below[0]].head
    return dist(first, last) > _STRAIGHT * (dist(first, own.head) + dist(own.head, last))
