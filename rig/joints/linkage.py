"""The joints of a chain as a skeleton in motion, and the way back to their own transforms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ...maths.affine import IDENTITY, Affine
from ...skeleton.bone import Basis
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from ..scene.channels import Place
from ..scene.dependencies import parent_of
from ..scene.motion import Motion
from ..scene.skeletons import read_skeleton
from .mounts import Mount, part_as_bone, read_mount


@dataclass(frozen=True)
class Linkage:
    """`places` are joints below the first, parents first. Those that are objects have `mounts`."""

    places: list[Place]
    skeleton: Skeleton
    mounts: Mapping[Place, Mount] = field(default_factory=dict)

    @staticmethod
    def of(joints: Iterable[Place]) -> Linkage:
        places = list(joints)
        if places[0].bone:
            return Linkage(places, read_skeleton(places[0].ob, [place.bone for place in places]))
        mounts = {place: read_mount(place.ob) for place in places}
        parents = ["", *(place.ob.parent.name for place in places[1:])]
        bones = (part_as_bone(own.ob, mounts[own], parent) for own, parent in zip(places, parents, strict=True))
        return Linkage(places, Skeleton(bones), mounts)

    @property
    def above(self) -> list[Place]:
        """What the first joint hangs from; an object may hang from nothing."""
        return [parent] if (parent := parent_of(self.places[0])) else []

    def clip(self, motion: Motion) -> Clip:
        if not self.mounts:
            return motion.clip(self.places[0].ob, self.skeleton)
        bases = {place.name: self.as_bone(place, motion.bases[place]) for place in self.places}
        return Clip(self.skeleton, motion.frames, motion.world(self.above[0]) if self.above else IDENTITY, bases)

    def as_bone(self, place: Place, own: Basis) -> Basis:
        return self.mounts[place].as_bone(own) if self.mounts else own

    def as_own(self, place: Place, basis: Basis) -> Basis:
        return self.mounts[place].as_own(basis) if self.mounts else basis

    def matrix(self, clip: Clip, place: Place) -> Affine:
        """As a motion has it."""
        return clip.world(place.name) if self.mounts else clip.pose(place.name)
