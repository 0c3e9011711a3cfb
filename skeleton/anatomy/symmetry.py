"""A creature's middle plane."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Array, norm
from .standing import StandingSkeleton


@dataclass(frozen=True)
class Mirror:
    """The creature's middle plane: a horizontal unit normal (3,) and its offset. `fit` is 1 for a perfect mirror."""

    normal: Array
    offset: float
    fit: float

    def side(self, points: Array) -> Array:
        return np.asarray(self.normal @ points - self.offset)


def find_mirror(skeleton: StandingSkeleton) -> Mirror:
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


def _fitted(skeleton: StandingSkeleton, normal: Array, offset: float) -> Mirror:
    heads = skeleton.heads[:, :: max(1, len(skeleton.names) // 300)]
    side = normal @ heads - offset
    aside = np.flatnonzero(np.abs(side) > 0.02 * skeleton.extent)
    if not len(aside):
        return Mirror(normal, offset, 0.0)
    gaps = norm((heads - 2 * normal[:, None] * side)[:, aside, None] - heads[:, None]).min(1)
    return Mirror(normal, offset, float(np.mean(np.maximum(1 - gaps / np.abs(side[aside]), 0))))
