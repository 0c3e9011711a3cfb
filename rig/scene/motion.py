"""What to read of a scene over a run of frames, and what was read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from bpy.types import Object

from ...maths.affine import Affine
from ...maths.vectors import Array
from ...skeleton.bone import Basis
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from .channels import Place

Value = tuple[Object, str]


@dataclass
class Wanted:
    """What to read: the matrices of places, the bases of places, number properties by data path, and curves' lines."""

    matrices: set[Place] = field(default_factory=set)
    bases: set[Place] = field(default_factory=set)
    values: set[Value] = field(default_factory=set)
    lines: set[Object] = field(default_factory=set)

    @staticmethod
    def union(parts: Iterable[Wanted]) -> Wanted:
        whole = Wanted()
        for part in parts:
            whole.matrices |= part.matrices
            whole.bases |= part.bases
            whole.values |= part.values
            whole.lines |= part.lines
        return whole

    def places(self) -> list[Place]:
        return list(self.matrices | self.bases | {Place(ob) for ob, _ in self.values} | set(map(Place, self.lines)))

    def with_objects(self) -> Wanted:
        return Wanted(self.matrices | {Place(place.ob) for place in self.matrices}, self.bases, self.values, self.lines)


@dataclass
class Motion:
    """What was read on `frames` (F,). An object's matrix is in the world, a bone's in its armature.

    `lines` (3, N, F) are in their curves' own spaces.
    """

    frames: Array
    matrices: dict[Place, Affine] = field(default_factory=dict)
    bases: dict[Place, Basis] = field(default_factory=dict)
    values: dict[Value, Array] = field(default_factory=dict)
    lines: dict[Object, Array] = field(default_factory=dict)

    def world(self, place: Place) -> Affine:
        matrix = self.matrices[place]
        return self.matrices[Place(place.ob)] @ matrix if place.bone else matrix

    def clip(self, rig: Object, skeleton: Skeleton) -> Clip:
        """The bases of the skeleton's bones, on the parents that its top bones have here."""
        bases = {name: self.bases[Place(rig, name)] for name in skeleton.index}
        above = {bone.parent for bone in skeleton.bones if bone.parent and bone.parent not in skeleton}
        known = {name: self.matrices[Place(rig, name)] for name in above}
        return Clip(skeleton, self.frames, self.matrices[Place(rig)], bases, known)

    def evaluated_clip(self, rig: Object, skeleton: Skeleton) -> Clip:
        """The poses that were read of the armature's bones, with all that constraints did to them."""
        known = {bone: pose for (ob, bone), pose in self.matrices.items() if ob == rig and bone}
        return Clip(skeleton, self.frames, self.matrices[Place(rig)], known=known)
