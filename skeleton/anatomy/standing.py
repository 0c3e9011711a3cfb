"""The bones that carry a creature's skin, as they stand in the world, with what is known of each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy

import numpy as np

from ...maths.vectors import Array, Y, norm
from ...solvers.tree import lineage
from ..bone import Bone
from ..clip import Clip
from ..skeleton import Skeleton
from .ends import ASIDE, SkinReader, far_end, gaps_to_end, has_true_tail
from .names import is_end_marker


class StandingSkeleton(Skeleton):
    """A skeleton whose rest pose is another's stance, in the world. `above` gives its bones and their parents.

    ends (3, N): where each bone ends. true_ends (N,): that end is known. markers (N,): the bone only marks its
    parent's end. twins (N,): by name, the bone on the other side, or -1. lefts (N,): by name, 1 for left, -1 for
    right, else 0. `other_side` gives the name that a bone's twin would have.
    """

    def __init__(self, stance: Clip, above: Mapping[str, str], other_side: Callable[[str], str]) -> None:
        super().__init__(_as_it_stands(stance, name, parent) for name, parent in above.items())
        self.stance, self.ends = stance, np.array([bone.tail for bone in self.bones]).T
        self.true_ends = np.array([has_true_tail(stance.skeleton, name) for name in above])
        self.markers = np.array([is_end_marker(stance.skeleton, name) for name in above])
        self.twins = np.array([self.index.get(other_side(n), -1) if other_side(n) != n else -1 for n in above])
        self.lefts = np.array([_named_side(name, other_side(name)) for name in above])
        self.leaves = [bone for bone, children in enumerate(self.children) if not children]
        self.extent = float(np.ptp(self.heads, axis=1).max())

    def path_to(self, bone: int) -> list[int]:
        return lineage(self.parents, bone)

    def points(self, bones: list[int]) -> Array:
        """(3, K): the joints along a path, and the end of its last bone where that is known."""
        last = bones[-1]
        ends = self.true_ends[last] and not self.markers[last] and not self.children[last]
        return np.concatenate([self.heads[:, bones], self.ends[:, [last] if ends else []]], 1)

    def length(self, bones: list[int]) -> float:
        return float(norm(np.diff(self.points(bones))).sum())

    def end_at_loose_feet(self) -> None:
        """An exported IK rig's feet hang from its root, so its shins are last bones. They end where those start."""
        claims = []
        for leaf in self.leaves:
            path = self.path_to(leaf)
            feet = np.setdiff1d(np.flatnonzero(np.isin(self.parents, [-1, *path[:-3]])), path)
            if len(feet) and not self.markers[leaf]:
                gaps = gaps_to_end(self.stance, self.names[leaf], self.heads[:, feet])
                foot = int(feet[gaps.argmin()])
                reach = float(np.linalg.norm(self.heads[:, foot] - self.heads[:, leaf]))
                if gaps.min() < ASIDE * reach:
                    claims.append((reach, foot, leaf))
        nearest = {foot: leaf for _, foot, leaf in sorted(claims, reverse=True)}  # a hanging arm may point at it too
        for foot, leaf in nearest.items():
            self.ends[:, leaf], self.true_ends[leaf] = self.heads[:, foot], True

    def ended_by_skin(self, skin: SkinReader) -> StandingSkeleton:
        """On an insect the last bone is a third of the leg. Its skin shows where its tail was."""
        ended, last_bones = copy(self), {self.names[bone] for bone in self.leaves if not self.markers[bone]}
        ended.ends, ended.true_ends = self.ends.copy(), self.true_ends.copy()
        if not last_bones:
            return ended
        for name, points in skin(last_bones, np.inf).items():
            if (tip := far_end(self.stance.skeleton, name, points)) is not None:
                ended.ends[:, self.index[name]] = self.stance.world(name).carry(tip)[:, 0]
                ended.true_ends[self.index[name]] = True
        return ended


def _as_it_stands(stance: Clip, name: str, parent: str) -> Bone:
    world, length = stance.world(name), stance.skeleton[name].length
    head, tail = (tuple(point[:, 0].tolist()) for point in (world.origin, world.carry(Y * length)))
    with np.errstate(all="ignore"):  # a rig's mechanism may have bones of no size
        offset = stance.world(parent).inverted() @ world if parent else world
    return Bone(name, parent, head, tail, length, offset)


def _named_side(name: str, twin: str) -> int:
    letter = next((own for own, other in zip(name.lower(), twin.lower(), strict=False) if own != other), "")
    return {"l": 1, "r": -1}.get(letter, 0)
