"""A skeleton seen along its own axes, and cut into its trunk and the branches that lead off to its sides."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from math import acos, dist

import numpy as np

from ...maths.vectors import Array, norm
from ..bone import Point
from .standing import StandingSkeleton
from .symmetry import Mirror
from .words import Says

_STRAIGHT = 0.05  # radians: a joint that bends less may only divide one long bone


@dataclass(frozen=True)
class Branch:
    """The bones from the trunk to one end. `points` are their joints, and the last one's end where that is known.

    `twists` are those of the points that only twist, and `trunk` the bone that it hangs from, or -1.
    """

    bones: list[int]
    points: list[Point]
    twists: frozenset[int]
    trunk: int

    @cached_property
    def along(self) -> list[float]:
        """The length up to each point."""
        return [0.0, *accumulate(dist(a, b) for a, b in pairwise(self.points))]

    @cached_property
    def bends(self) -> list[float]:
        """At each point, in radians."""
        inner = zip(self.points, self.points[1:], self.points[2:], strict=False)
        return [0.0, *(bend(*three) for three in inner), 0.0]

    def hinges(self, start: int, end: int) -> list[int]:
        """The points between these two that are plainly bent."""
        return [at for at in range(start + 1, end) if self.bends[at] > _STRAIGHT and at not in self.twists]

    def middle(self, start: int, end: int) -> int:
        """The point between these two that is the likeliest knee or elbow."""
        half, whole = (self.along[start] + self.along[end]) / 2, self.along[end] - self.along[start]
        return min(range(start + 1, end), key=lambda at: abs(self.along[at] - half) + whole * (at in self.twists))


def bend(a: Point, b: Point, c: Point) -> float:
    """The angle by which the way from `a` to `c` turns at `b`."""
    first, second, both = dist(a, b), dist(b, c), dist(a, c)
    if min(first, second) < 1e-6:
        return 0.0
    return acos(max(-1.0, min(1.0, (both**2 - first**2 - second**2) / (2 * first * second))))


class View:
    """Points are (along, aside, up), as shares of the skeleton's extent, with the middle plane at aside = 0.

    `axes` (3, 3) has those directions as its rows. Whether the creature faces along or against the first is open.
    """

    def __init__(self, skeleton: StandingSkeleton, mirror: Mirror, up: Array) -> None:
        aside = mirror.normal - up * (mirror.normal @ up)
        aside = aside / np.linalg.norm(aside)
        self.skeleton, self.axes = skeleton, np.stack([np.cross(aside, up), aside, up])
        self.heads, self.ends = (
            np.stack([self.axes[0] @ points, mirror.side(points), up @ points]) / skeleton.extent
            for points in (skeleton.heads, skeleton.ends)
        )
        self.is_trunk = self._trunk()
        self.branches = [self._branch(leaf) for leaf in skeleton.leaves if not self.is_trunk[leaf]]
        self.lowest = np.where(skeleton.has_end, np.minimum(self.heads[2], self.ends[2]), self.heads[2]).tolist()
        for bone, parent in skeleton.upwards:
            self.lowest[parent] = min(self.lowest[parent], self.lowest[bone])

    def _trunk(self) -> list[bool]:
        """The bones that carry much on both sides, or nothing on either."""
        aside = np.where(self.skeleton.has_end, (self.ends[1] + self.heads[1]) / 2, self.heads[1])
        left, right, widest = np.maximum(aside, 0).tolist(), np.maximum(-aside, 0).tolist(), np.abs(aside).tolist()
        for bone, parent in self.skeleton.upwards:
            left[parent] += left[bone]
            right[parent] += right[bone]
            widest[parent] = max(widest[parent], widest[bone])
        reaches, forks = self.skeleton.reaches, [len(children) > 1 for children in self.skeleton.children]
        trunk = [
            wide < 0.008 + 0.04 * reach / self.skeleton.extent or (fork and min(a, b) > 0.15 * max(a, b))
            for a, b, wide, reach, fork in zip(left, right, widest, reaches, forks, strict=True)
        ]
        for bone, parent in self.skeleton.upwards:  # a lone joint on the plane does not make its limb a trunk
            trunk[parent] |= trunk[bone] and min(left[bone], right[bone]) > 0.01
        for bone, parent in reversed(self.skeleton.upwards):
            trunk[bone] &= trunk[parent]
        return trunk

    def _branch(self, leaf: int) -> Branch:
        bones = list(takewhile(lambda bone: not self.is_trunk[bone], reversed(self.skeleton.path_to(leaf))))[::-1]
        while len(bones) > 1 and self.skeleton.twists[bones[-1]]:  # it leads nowhere
            bones.pop()
        points = self.heads[:, bones].T.tolist()
        if self.skeleton.has_end[bones[-1]]:
            points.append(self.ends[:, bones[-1]].tolist())
        twists = frozenset(at for at, bone in enumerate(bones) if self.skeleton.twists[bone])
        return Branch(bones, [tuple(point) for point in points], twists, self.skeleton.parents[bones[0]])

    @cached_property
    def twin_gaps(self) -> list[float]:
        """For each bone, how far its joint's mirror image is from the nearest joint."""
        images = self.heads * [[1], [-1], [1]]
        return [float(norm(self.heads - image[:, None]).min()) for image in images.T]

    def says(self, bones: list[int]) -> Says:
        """All that these bones' names say."""
        says = Says.NOTHING
        for bone in bones:
            says |= self.skeleton.says[bone]
        return says
