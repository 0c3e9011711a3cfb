"""The one model of a hierarchy of bones."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, reduce
from math import dist

import numpy as np

from ..errors import Code, SurefootError
from ..maths.affine import Affine
from ..maths.vectors import Array
from .bone import Bone

MOST_BONES = 1_000  # in one chain


class Skeleton:
    """N bones, parents first. It may be a part of an armature: its top bones then name parents that it lacks."""

    def __init__(self, bones: Iterable[Bone]) -> None:
        self.bones = list(bones)
        self.index = {bone.name: place for place, bone in enumerate(self.bones)}

    def __getitem__(self, name: str) -> Bone:
        return self.bones[self.index[name]]

    def __contains__(self, name: str) -> bool:
        return name in self.index

    @cached_property
    def names(self) -> list[str]:
        return list(self.index)

    @cached_property
    def parents(self) -> tuple[int, ...]:
        """By index; -1 for a top bone."""
        return tuple(self.index.get(bone.parent, -1) for bone in self.bones)

    @cached_property
    def children(self) -> list[list[int]]:
        """By index."""
        children: list[list[int]] = [[] for _ in self.bones]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(bone)
        return children

    @cached_property
    def heads(self) -> Array:
        """(3, N), at rest."""
        return np.array([bone.head for bone in self.bones]).T

    @cached_property
    def has_added_leaves(self) -> bool:
        """Whether its last bones are an FBX exporter's: each a copy of its parent, in line with it."""

        def repeats_parent(bone: Bone) -> bool:
            if bone.parent not in self:
                return False
            is_in_line = (
                bone.offset.linear[1, 1, 0] > 0.9999 and dist(bone.head, self[bone.parent].tail) < 1e-3 * bone.length
            )
            return bool(is_in_line and abs(bone.length - self[bone.parent].length) < 1e-3 * bone.length)

        leaves = [bone for bone, children in zip(self.bones, self.children, strict=True) if not children]
        # Chains of equal bones end so too, but all the way along.
        return all(map(repeats_parent, leaves)) and sum(
            not repeats_parent(self[bone.parent]) for bone in leaves
        ) >= max(4, len(leaves) / 2)

    def children_of(self, name: str) -> list[str]:
        return [self.names[child] for child in self.children[self.index[name]]]

    def ancestors(self, name: str) -> list[str]:
        """From its parent upwards."""
        above = []
        while (name := self[name].parent) in self.index:
            above.append(name)
        return above

    def descendants(self, name: str) -> list[str]:
        """Its children, then theirs, and so on."""
        below = self.children_of(name)
        for bone in below:
            below += self.children_of(bone)
        return below

    def at_rest(self, name: str) -> Affine:
        """The bone's frame in the armature."""
        return reduce(lambda below, above: self[above].offset @ below, self.ancestors(name), self[name].offset)

    def distance(self, a: str, b: str) -> float:
        """Between two bones' heads, at rest."""
        return dist(self[a].head, self[b].head)

    def path(self, root: str, tip: str, subject: str) -> list[str]:
        """The bones from `root` down to `tip`. `subject` starts the refusal if there is no such path."""
        return path_down([tip, *self.ancestors(tip)], root, subject)


def path_down(upwards: list[str], root: str, subject: str) -> list[str]:
    """From `root` down to a tip, given that tip and all its ancestors."""
    tip = upwards[0]
    if root not in upwards:
        raise SurefootError(
            f"{subject}: root '{root}' is not above tip '{tip}'. Pick a root that '{tip}' hangs from.", Code.BAD_CHAIN
        )
    bones = upwards[upwards.index(root) :: -1]
    if len(bones) > MOST_BONES:
        raise SurefootError(
            f"{subject} has {len(bones):,} bones, and the most is {MOST_BONES:,}. Split it.", Code.TOO_LARGE
        )
    return bones
