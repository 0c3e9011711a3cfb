"""A creature's middle plane."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from ...maths.vectors import Array, norm
from .standing import StandingSkeleton
from .words import Says

_MOST_PROPOSALS = 16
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
    # Of planes that fit equally well, an upright one is the likelier.
    return max(mirrors, key=lambda mirror: _fit(skeleton, mirror) * (1 - 0.1 * abs(mirror.normal[2])))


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


def _fit(skeleton: StandingSkeleton, mirror: Mirror) -> float:
    """The share of joints off the plane that have a twin: a joint as deep in the hierarchy, near their mirror image."""
    heads, depths = skeleton.heads, skeleton.depths
    sample = np.arange(0, len(depths), len(depths) // _MOST_SAMPLES + 1)
    aside = np.abs(mirror.side(heads[:, sample]))
    gaps = norm(mirror.reflect(heads[:, sample])[:, :, None] - heads[:, None])
    gaps = (gaps + 0.02 * skeleton.extent * np.abs(depths[sample, None] - depths)).min(1)
    # A plane that only holds flat joints, such as a T-pose's front, mirrors nothing.
    is_aside = aside > 0.015 * skeleton.extent
    return float(np.maximum(1 - gaps[is_aside] / aside[is_aside], 0).sum() / max(is_aside.sum(), 0.25 * len(sample)))
