"""A standing skeleton as points, and the limbs that hang from its trunk."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths.vectors import Array, norm
from ...solvers.tree import lineage


@dataclass(frozen=True)
class Skeleton:
    """N bones, parents first. heads and tails (3, N) are in the world.

    true_tails (N,): the tail marks where the bone really ends. markers (N,): the bone only marks its parent's end.
    twins (N,): by name, the bone on the other side, or -1. lefts (N,): by name, 1 for left, -1 for right, else 0.
    """

    names: list[str]
    parents: list[int]
    heads: Array
    tails: Array
    true_tails: Array
    markers: Array
    twins: Array
    lefts: Array

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.names]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(bone)
        return children

    @cached_property
    def leaves(self) -> list[int]:
        return [bone for bone, children in enumerate(self.children) if not children]

    @cached_property
    def extent(self) -> float:
        return float(np.ptp(self.heads, axis=1).max())

    def path_to(self, bone: int) -> list[int]:
        return lineage(self.parents, bone)

    def points(self, bones: list[int]) -> Array:
        """(3, K): the joints along a path, and the end of its last bone where that is known."""
        last = bones[-1]
        ends = self.true_tails[last] and not self.markers[last] and not self.children[last]
        return np.concatenate([self.heads[:, bones], self.tails[:, [last] if ends else []]], 1)

    def length(self, bones: list[int]) -> float:
        return float(norm(np.diff(self.points(bones))).sum())


@dataclass(frozen=True)
class Mirror:
    """The creature's middle plane: a horizontal unit normal (3,) and its offset. `fit` is 1 for a perfect mirror."""

    normal: Array
    offset: float
    fit: float

    def side(self, points: Array) -> Array:
        return self.normal @ points - self.offset


def find_mirror(skeleton: Skeleton) -> Mirror:
    """By bones that names pair up or, with none, by the upright plane that mirrors the joints best."""
    heads = skeleton.heads
    named = np.flatnonzero((skeleton.twins >= 0) & (skeleton.lefts > 0))
    across = (heads[:, named] - heads[:, skeleton.twins[named]]).sum(1) * (1, 1, 0)
    if np.linalg.norm(across) > 0.05 * skeleton.extent:
        normal = across / np.linalg.norm(across)
        return _fitted(
            skeleton, normal, float(np.mean(normal @ (heads[:, named] + heads[:, skeleton.twins[named]]))) / 2
        )
    ends = heads[:, skeleton.leaves[:40]]
    spans = (ends[:, :, None] - ends[:, None]).reshape(3, -1)
    spans = spans[:, (np.abs(spans[2]) < 0.02 * skeleton.extent) & (norm(spans) > 0.02 * skeleton.extent)]
    angles = [0.0, np.pi / 2, *np.unique(np.round(np.arctan2(spans[1], spans[0]) % np.pi, 2))[:80].tolist()]
    normals = [np.array([np.cos(angle), np.sin(angle), 0]) for angle in angles]
    # A plane that only holds flat joints, such as a T-pose's front, mirrors nothing.
    mirrors = [_fitted(skeleton, normal, float(np.mean(normal @ heads))) for normal in normals]
    return max(mirrors, key=lambda mirror: round(mirror.fit, 2))


def _fitted(skeleton: Skeleton, normal: Array, offset: float) -> Mirror:
    heads = skeleton.heads[:, :: max(1, len(skeleton.names) // 300)]
    side = normal @ heads - offset
    aside = np.flatnonzero(np.abs(side) > 0.02 * skeleton.extent)
    if not len(aside):
        return Mirror(normal, offset, 0.0)
    gaps = norm((heads - 2 * normal[:, None] * side)[:, aside, None] - heads[:, None]).min(1)
    return Mirror(normal, offset, float(np.mean(np.maximum(1 - gaps / np.abs(side[aside]), 0))))


def find_limbs(skeleton: Skeleton, mirror: Mirror) -> list[list[int]]:
    """Paths of bones that lead off to one side. Fingers and toes count as part of their limb."""
    side = mirror.side(skeleton.heads) / skeleton.extent
    low, high = side.copy(), side.copy()
    for bone in reversed(range(len(side))):
        if (parent := skeleton.parents[bone]) >= 0:
            low[parent], high[parent] = min(low[parent], low[bone]), max(high[parent], high[bone])
    trunk = ((low < -0.01) & (high > 0.01)) | (np.maximum(-low, high) < 0.015)
    paths = [
        [bone for bone in skeleton.path_to(leaf) if not trunk[bone]] for leaf in skeleton.leaves if not trunk[leaf]
    ]
    limbs: list[list[int]] = []
    # Toes reach further from the hip than a heel does, however many bones lead to it.
    for path in sorted(paths, key=lambda path: -np.linalg.norm(np.diff(skeleton.points(path)[:, [0, -1]]))):
        shared = max(([bone for bone in path if bone in limb] for limb in limbs), key=len, default=[])
        own = skeleton.length(path[len(shared) :]) if len(shared) < len(path) else 0
        if not shared or own > 0.6 * max(skeleton.length(limb) for limb in limbs if shared[-1] in limb):
            limbs.append(path)
    limbs = [[bone for bone in limb if sum(bone in other for other in limbs) == 1] for limb in limbs]
    limbs = [limb for limb in limbs if limb and skeleton.points(limb).shape[1] > 2]
    # A tail or abdomen that was modelled a little askew is still no limb.
    limbs = [limb for limb in limbs if np.abs(mirror.side(skeleton.points(limb))).max() > 0.04 * skeleton.length(limb)]
    return [_without_anchors(skeleton, mirror, limb) for limb in limbs]


def _without_anchors(skeleton: Skeleton, mirror: Mirror, limb: list[int]) -> list[int]:
    """Collarbones and hip bones only carry a limb out from the trunk."""
    while (points := skeleton.points(limb)).shape[1] > 3:
        first, (inner, outer) = points[:, 1] - points[:, 0], np.abs(mirror.side(points[:, :2]))
        share = np.linalg.norm(first) / skeleton.length(limb)
        if not (share < 0.09 or (share < 0.36 and inner < 0.36 * outer and first[2] < 0.45 * np.linalg.norm(first))):
            break
        limb = limb[1:]
    return limb
