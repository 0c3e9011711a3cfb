"""A creature's middle plane."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from ...maths.vectors import Array, norm
from .standing import StandingSkeleton
from .words import Says

_MOST_PROPOSALS = 16
_MOST_REFINED = 3
_MOST_SAMPLES = 100  # of the joints, to judge one plane by


@dataclass(frozen=True)
class Mirror:
    """A unit normal (3,), and the plane's offset along it."""

    normal: Array
    offset: float

    def side(self, points: Array) -> Array:
        return np.asarray(self.normal @ points - self.offset)

    def reflect(self, points: Array) -> Array:
        """Of points (3, N)."""
        return np.asarray(points - 2 * self.normal[:, None] * self.side(points))


def find_mirror(skeleton: StandingSkeleton) -> Mirror:
    """The plane that best mirrors the joints, of those between like branches and between the named sides."""
    heads, middle = skeleton.heads, skeleton.heads.mean(1)
    pairs = _like_branches(skeleton)
    sides = [[bone for bone, says in enumerate(skeleton.says) if side in says] for side in (Says.LEFT, Says.RIGHT)]
    if all(sides):
        pairs.insert(0, (heads[:, sides[0]].mean(1), heads[:, sides[1]].mean(1)))
    mirrors = [Mirror(axis, float(axis @ middle)) for axis in np.eye(3)[:2]]
    for a, b in pairs:
        if (apart := float(np.linalg.norm(a - b))) > 0.01 * skeleton.extent:
            mirrors.append(Mirror((a - b) / apart, float((a - b) @ (a + b)) / (2 * apart)))

    def score(mirror: Mirror) -> float:
        # Of planes that fit equally well, an upright one is the likelier.
        return float(_match(skeleton, mirror)[2].sum() * (1 - 0.1 * abs(mirror.normal[2])))

    best = sorted(mirrors, key=score, reverse=True)[:_MOST_REFINED]
    for _ in range(2):
        best += [_refined(skeleton, mirror) for mirror in best[-_MOST_REFINED:]]
    return max(best, key=score)


def _refined(skeleton: StandingSkeleton, mirror: Mirror) -> Mirror:
    """The plane between all the twins that this one finds. One pair of limbs may be posed unevenly."""
    joints, twins, weights = _match(skeleton, mirror)
    across = (joints - twins) @ (weights * np.sign(mirror.side(joints)))
    if not np.linalg.norm(across) > 0:
        return mirror
    normal = across / np.linalg.norm(across)
    return Mirror(normal, float(normal @ (joints + twins) @ weights / (2 * weights.sum())))


def _like_branches(skeleton: StandingSkeleton) -> list[tuple[Array, Array]]:
    """Points (3,) that would mirror each other if two sibling branches were twins. The longest come first."""
    reach, pairs = skeleton.reaches, []
    tops = [bone for bone, parent in enumerate(skeleton.parents) if parent < 0]
    for siblings in (tops, *skeleton.children):
        longest = sorted(siblings, key=lambda bone: -reach[bone])[:_MOST_PROPOSALS]
        pairs += [(a, b) for a, b in combinations(longest, 2) if reach[b] > 0.8 * reach[a]]
    pairs.sort(key=lambda pair: 10 * (reach[pair[0]] - reach[pair[1]]) - reach[pair[1]])
    points = []
    for pair in islice(pairs, _MOST_PROPOSALS):
        # Only the first joints count, as far ends may be bent differently.
        a, b = zip(*islice(zip(*map(skeleton.longest_way, pair), strict=False), 3), strict=True)
        points.append((skeleton.heads[:, list(a)].mean(1), skeleton.heads[:, list(b)].mean(1)))
    return points


def _match(skeleton: StandingSkeleton, mirror: Mirror) -> tuple[Array, Array, Array]:
    """Joints (3, K) off the plane, their twins (3, K), and how well each pair fits (K,), which sums to 1 at best.

    A twin is about as deep in the hierarchy, leads as far, and is near the joint's mirror image.
    """
    heads, depths = skeleton.heads, skeleton.depths
    sample = np.arange(0, len(depths), len(depths) // _MOST_SAMPLES + 1)
    aside = np.abs(mirror.side(heads[:, sample]))
    gaps = norm(mirror.reflect(heads[:, sample])[:, :, None] - heads[:, None])
    reaches = np.array(skeleton.reaches)
    gaps += 0.02 * skeleton.extent * np.abs(depths[sample, None] - depths) + np.abs(reaches[sample, None] - reaches)
    # A plane that only holds flat joints, such as a T-pose's front, mirrors nothing.
    is_aside = aside > 0.015 * skeleton.extent
    fits = np.maximum(1 - gaps.min(1)[is_aside] / aside[is_aside], 0) / max(is_aside.sum(), 0.25 * len(sample))
    return heads[:, sample[is_aside]], heads[:, gaps.argmin(1)[is_aside]], fits
