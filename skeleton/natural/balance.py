"""The centre of mass, and the patch of ground that it must stay over."""

from __future__ import annotations

import numpy as np

from ...maths.vectors import Array, X, Z, across, clip, cross, dot, unit
from ...solvers.tree import Pose, lineage
from .limbs import HingedLimbs, Lie
from .trunk import BendingTrunk

_AROUND = np.linspace(0, 2 * np.pi, 12, endpoint=False)[:, None]
_SAFE = 0.85  # of the way from the support's middle to its edge: nobody stands on the very edge
_HALF_FOOT = 0.025  # of a leg


class Masses:
    """The body's mass, shared out to the trunk's joints and to each limb's root, middle and end."""

    def __init__(self, trunk: BendingTrunk, limbs: HingedLimbs | None) -> None:
        grab, reaches = trunk.grab, limbs.reaches if limbs else []
        self._in_limbs = np.zeros((3, len(reaches), grab.count))
        roots = {grab.index[reach.limb.bones[0]]: order for order, reach in enumerate(reaches)}
        moments, shares = np.zeros((3, len(trunk.joints), grab.count)), np.zeros(len(trunk.joints))
        for bone, (share, centre) in grab.physique.masses(set(grab.names[1:])).items():
            line, point = lineage(grab.parents, grab.index[bone]), grab.point(bone, centre)
            order = next((roots[joint] for joint in line if joint in roots), None)
            if limbs and order is not None:
                link = int(grab.index[reaches[order].hinges[0]] in line)
                start, end = ((limbs.roots, limbs.middles), (limbs.middles, limbs.ends))[link]
                along = (end - start)[:, order]
                far = clip(dot(point - start[:, order], along) / dot(along, along), 0, 1)
                self._in_limbs[link : link + 2, order] += share * np.array([1 - far, far])
            else:
                place = trunk.place[next(joint for joint in reversed(line) if joint in trunk.place)]
                moments[:, place] += share * point
                shares[place] += share
        total = shares.sum() + self._in_limbs[..., 0].sum()
        self._points = trunk.attach(trunk.joints, moments / np.maximum(shares, 1e-12)[:, None])
        self._shares, self._in_limbs = shares / total, self._in_limbs / total

    def centre(self, pose: Pose, lie: Lie | None) -> Array:
        """(3, K, F)."""
        centre: Array = np.einsum("ijkf,j->ikf", self._points.at(pose), self._shares)
        if lie:
            centre += np.einsum("pilkf,plf->ikf", np.array(lie[:3]), self._in_limbs)
        return centre


class Support:
    """The outline round `points` (3, P, F), seen from above, as its reach along a dozen directions.

    `left` (3, F) is the body's, so that the outline turns with it. `middle` (3, F) is as low as the lowest point.
    """

    def __init__(self, points: Array, left: Array) -> None:
        left = unit(across(left, Z), X)
        self.left, self.middle = left, np.r_[points[:2].mean(1), points[2:].min(1)]
        self._directions = left[:, None] * np.cos(_AROUND) + cross(Z, left)[:, None] * np.sin(_AROUND)
        reaches = np.einsum("idf,ipf->dpf", self._directions, points - self.middle[:, None]).max(1)
        self._reaches = _SAFE * (reaches + _HALF_FOOT)

    def overhang(self, point: Array) -> Array:
        """(12, K, F): how far a point (3, K, F) lies beyond each side."""
        beyond: Array = np.einsum("idf,ikf->dkf", self._directions, point - self.middle[:, None])
        beyond -= self._reaches[:, None]
        return beyond
