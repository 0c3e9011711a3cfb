"""What to read of a scene over a run of frames, and what was read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from bpy.types import Object

from ...maths.affine import Affine
from ...maths.vectors import Array
from .channels import Basis, Place

Value = tuple[Object, str]


@dataclass
class Wanted:
    """What to read: the matrices of places, the bases of places, and number properties by data path."""

    matrices: set[Place] = field(default_factory=set)
    bases: set[Place] = field(default_factory=set)
    values: set[Value] = field(default_factory=set)

    @staticmethod
    def union(parts: Iterable[Wanted]) -> Wanted:
        whole = Wanted()
        for part in parts:
            whole.matrices |= part.matrices
            whole.bases |= part.bases
            whole.values |= part.values
        return whole

    def places(self) -> list[Place]:
        return list(self.matrices | self.bases | {Place(ob) for ob, _ in self.values})

    def with_objects(self) -> Wanted:
        return Wanted(self.matrices | {Place(place.ob) for place in self.matrices}, self.bases, self.values)


@dataclass
class Motion:
    """What was read on `frames` (F,). An object's matrix is in the world, a bone's in its armature."""

    frames: Array
    matrices: dict[Place, Affine] = field(default_factory=dict)
    bases: dict[Place, Basis] = field(default_factory=dict)
    values: dict[Value, Array] = field(default_factory=dict)

    def world(self, place: Place) -> Affine:
        matrix = self.matrices[place]
        return self.matrices[Place(place.ob)] @ matrix if place.bone else matrix
