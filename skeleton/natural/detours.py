"""Moves a dragged hand the least way forwards, or back, that keeps its arm out of the trunk."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...maths.vectors import Array, apply, clip, dot, norm
from ...solvers.tree import Pose
from .aims import Aim
from .limbs import HingedLimbs, Lie
from .posture import Posture

_DETOURS = np.linspace(0, 0.6, 25)  # legs
_WELL_BEHIND = 0.8  # of the trunk's half depth: a hand that is further back goes round the back
_BENDING_ROUND = np.array([1, 0.11, 0.08, 0.05, 0])[:, None, None, None]  # legs, for each point of an arm
_GRAZE, _SNUG = 0.02, 0.004  # legs: flesh gives this much


def wrists_clear(posture: Posture, aims: Sequence[Aim]) -> list[Aim]:
    """With each wrist outside the grabbed trunk, and the straight way to it no deeper than an elbow can bend round."""
    pose, lie = posture.grabbed
    if lie is None:
        return list(aims)

    def straight(ends: Array) -> Lie:
        return lie._replace(roots=np.broadcast_to(lie.roots, ends.shape), middles=(lie.roots + ends) / 2, ends=ends)

    return _cleared(posture, aims, pose, straight, _BENDING_ROUND)


def arms_clear(posture: Posture, limbs: HingedLimbs, aims: Sequence[Aim], pose: Pose, swivels: Array) -> list[Aim]:
    """With each whole arm outside the trunk's single `pose`, at those `swivels` (L, F)."""
    return _cleared(posture, aims, pose, lambda ends: limbs.lie(pose, ends, swivels[:, None]), _GRAZE)


def _cleared(
    posture: Posture, given: Sequence[Aim], pose: Pose, lie_for: Callable[[Array], Lie], give: Array | float
) -> list[Aim]:
    limbs, solids, aims = posture.limbs, posture.solids, list(given)
    ends_of = {arm: posture.cast.reaches[arm].end for arm in posture.arms}
    hands = {arm: index for arm, index in ends_of.items() if index is not None and aims[index].yields}
    if not (limbs and hands) or posture.overlaps is None:
        return aims
    arms, ends = list(hands), posture.ends_for(aims)
    allowed = np.maximum(posture.overlaps[:, [posture.arms.index(arm) for arm in arms]], 0) + give

    def depths_at(tried: Array) -> Array:
        deepest: Array = (solids.overlap(pose, lie_for(tried), arms) - allowed).max(0)
        return deepest

    if depths_at(ends[:, :, None]).max() < 1e-9:
        return aims
    back = apply(pose.frames[:, :, limbs.carriers, 0], limbs.axes[:, 1])[:, arms]
    centres = solids.centres.at(pose)[:, :, 0]
    nearest = norm(ends[:, arms, None] - centres[:, None]).argmin(1)
    behind = dot(ends[:, arms] - np.take_along_axis(centres, nearest[None], 1), back)
    way = back * np.where(behind > _WELL_BEHIND * solids.depths[nearest], 1, -1)
    tried = ends[:, :, None].repeat(len(_DETOURS), 2)
    tried[:, arms] += way[:, :, None] * _DETOURS[:, None]
    detours = way * _way_out(depths_at(tried))
    for order, index in enumerate(hands.values()):
        aims[index] = replace(aims[index], position=aims[index].position + detours[:, order])
    return aims


def _way_out(depths: Array) -> Array:
    """(A, F): the first detour at which `depths` (A, K, F) end or, if they never do, come near their least."""
    depths = depths - np.maximum(depths.min(1, keepdims=True) + _SNUG, 0)
    inside = np.logical_and.accumulate(depths > 0, axis=1)[:, :-1]
    shares = clip(depths[:, :-1] / np.maximum(depths[:, :-1] - depths[:, 1:], 1e-9), 0, 1)
    detour: Array = (np.where(depths[:, 1:] > 0, 1, shares) * inside).sum(1) * _DETOURS[1]
    return detour
