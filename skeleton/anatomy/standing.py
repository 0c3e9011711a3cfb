"""The bones that carry a creature's skin, as they stand in the world, with what is known of each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import copy
from math import dist

import numpy as np

from ...maths.vectors import Array, Y, determinant, norm
from ...solvers.tree import lineage
from ..bone import Bone
from ..clip import Clip
from ..skeleton import Skeleton
from .ends import ASIDE, far_end, gaps_to_end, has_true_tail
from .names import is_end_marker, is_twist_bone
from .words import Says, read_names


class StandingSkeleton(Skeleton):
    """A skeleton whose rest pose is another's stance, in the world. `above` gives its bones and their parents.

    ends (3, N): where each bone ends. true_ends (N,): that end is known. markers (N,): the bone only marks its
    parent's end. `skinned` counts the points of skin on each bone that has any.
    """

    def __init__(self, stance: Clip, above: Mapping[str, str], skinned: Mapping[str, int]) -> None:
        super().__init__(_as_it_stands(stance, name, parent) for name, parent in above.items())
        self.stance, self.ends = stance, np.array([bone.tail for bone in self.bones]).T
        self.true_ends = np.array([has_true_tail(stance.skeleton, name) for name in above])
        self.markers = np.array([is_end_marker(stance.skeleton, name) for name in above])
        self.says, self.twists = read_names(self.names), [is_twist_bone(name) for name in above]
        self.leaves = [bone for bone, children in enumerate(self.children) if not children]
        self.extent = float(np.ptp(self.heads, axis=1).max())
        self.handedness = float(np.sign(determinant(stance.armature.linear)[0]))
        # Each bone with its parent, children first.
        self.upwards = [(bone, parent) for bone, parent in enumerate(self.parents) if parent >= 0][::-1]
        self.depths = np.zeros(len(above), int)
        for bone, parent in reversed(self.upwards):
            self.depths[bone] = self.depths[parent] + 1
        self.skinned = skinned
        # A few skinned bones are a hat or a prop, and say nothing of the others.
        is_covered = len(skinned) > 0.25 * len(above)
        self._carries_skin = [name in skinned or not is_covered for name in above]
        for bone, parent in self.upwards:
            self._carries_skin[parent] |= self._carries_skin[bone]
        self._subtrees: dict[int, list[int]] = {}
        self._measure_ends()
        self._end_at_loose_feet()

    def _measure_ends(self) -> None:
        """has_end (N,): a limb ends at this bone's tail. reaches: the length of the longest way on from each joint."""
        self.has_end = self.true_ends & ~self.markers & np.array([not children for children in self.children])
        self.reaches: list[float] = np.where(self.has_end, norm(self.ends - self.heads), 0).tolist()
        links = norm(self.heads - self.heads[:, self.parents]).tolist()
        for bone, parent in self.upwards:
            self.reaches[parent] = max(self.reaches[parent], self.reaches[bone] + links[bone])

    def lacks_skin(self, bone: int) -> bool:
        """Whether the rig has a skin, and none of it is on this bone or below."""
        return not self._carries_skin[bone]

    def is_helper(self, bone: int) -> bool:
        """Whether the bone is named as a helper, or leads nowhere."""
        return Says.HELPER in self.says[bone] or self.lacks_skin(bone) or len(self.subtree(bone)) < 2

    def subtree(self, top: int) -> list[int]:
        """The bone, then its descendants."""
        if top not in self._subtrees:
            bones = self._subtrees[top] = [top]
            for bone in bones:
                bones += self.children[bone]
        return self._subtrees[top]

    def longest_way(self, bone: int) -> Iterator[int]:
        """The bone, and those that lead on from it to its farthest end."""
        yield bone
        while children := self.children[bone]:
            here = self.bones[bone].head
            bone = max(children, key=lambda child: self.reaches[child] + dist(self.bones[child].head, here))
            yield bone

    def common_ancestor(self, bones: list[int]) -> int:
        paths = [self.path_to(bone) for bone in bones]
        shared = [bone for bone in paths[0] if all(bone in path for path in paths)] if paths else []
        return shared[-1] if shared else -1

    def path_to(self, bone: int) -> list[int]:
        return lineage(self.parents, bone)

    def points(self, bones: list[int]) -> Array:
        """(3, K): the joints along a path, and the end of its last bone where that is known."""
        last = bones[-1]
        return np.concatenate([self.heads[:, bones], self.ends[:, [last] if self.has_end[last] else []]], 1)

    def length(self, bones: list[int]) -> float:
        return float(norm(np.diff(self.points(bones))).sum())

    def _end_at_loose_feet(self) -> None:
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
        self.has_loose_feet = bool(nearest)
        self._measure_ends()

    def ended_by_skin(self, skin: Mapping[str, Array]) -> StandingSkeleton:
        """On an insect the last bone is a third of the leg. Its `skin` (3, K), in its own space, shows its end."""
        ended = copy(self)
        ended.ends, ended.true_ends = self.ends.copy(), self.true_ends.copy()
        for bone in self.leaves:
            name = self.names[bone]
            tip = far_end(self.stance.skeleton, name, skin[name]) if name in skin and not self.markers[bone] else None
            if tip is not None:
                ended.ends[:, bone], ended.true_ends[bone] = self.stance.world(name).carry(tip)[:, 0], True
        ended._measure_ends()
        return ended


def _as_it_stands(stance: Clip, name: str, parent: str) -> Bone:
    world, length = stance.world(name), stance.skeleton[name].length
    head, tail = (tuple(point[:, 0].tolist()) for point in (world.origin, world.carry(Y * length)))
    with np.errstate(all="ignore"):  # a rig's mechanism may have bones of no size
        offset = stance.world(parent).inverted() @ world if parent else world
    return Bone(name, parent, head, tail, length, offset)
