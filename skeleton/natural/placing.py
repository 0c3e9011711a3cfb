"""Turns the model's answer into each bone's turn, and keeps hands, feet and hocks out of the floor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...maths.rotations import arc
from ...maths.vectors import (
    Array,
    Z,
    across,
    apply,
    clip,
    flat,
    multiply,
    norm,
    smoothstep,
    transpose,
    unit,
)
from ...solvers.tree import Pose
from .aims import Aim
from .habits import hanging
from .limbs import HingedLimbs

_SKIN = 0.03  # of a leg: how far fingertips stay from the floor, which leaves room for the hand's width
_UNFOLD = 0.2  # of a hock's bend, at each try


def swivelled(limbs: HingedLimbs, aims: Sequence[Aim]) -> Array:
    """The poles (3, L, F) that bring each dragged elbow or knee nearest its aim."""
    poles, lines = limbs.poles.copy(), unit(limbs.ends - limbs.roots)
    for order, reach in enumerate(limbs.reaches):
        if reach.middle is not None and aims[reach.middle].yields:
            aim, line = aims[reach.middle], lines[:, order]
            radius = np.maximum(norm(across(aim.start - limbs.roots[:, order], line)), 0.02)
            poles[:, order] = unit(poles[:, order] * radius + across(aim.position - aim.start, line), poles[:, order])
    return poles


def limb_turns(
    limbs: HingedLimbs, pose: Pose, ends: Array, poles: Array, wanted: Sequence[Array | None]
) -> dict[str, Array]:
    """Each bone's own turn (3, 3, F). A hand or foot takes its `wanted` turn, or rides along clear of the floor."""
    (own_turns, lasts), grab, turns = _with_hocks_clear(limbs, pose, ends, poles), limbs.grab, dict[str, Array]()
    for order, (bone, own, turn) in enumerate(zip(limbs.turning, own_turns, wanted, strict=True)):
        last = lasts[:, :, order]
        if bone and turn is None:
            turn = _tilted(limbs, order, last, ends[:, order])
        if bone and turn is not None:
            follows = grab.clip.skeleton[bone].inherits_rotation
            own[bone] = multiply(transpose(last), turn) if follows else turn
        turns |= own
    return turns


def _with_hocks_clear(
    limbs: HingedLimbs, pose: Pose, ends: Array, poles: Array
) -> tuple[list[dict[str, Array]], Array]:
    """As `limbs.turns`. A hock that would be in the floor folds less, and the knee more."""
    grab, found = limbs.grab, limbs.turns(pose, ends, poles)
    if not limbs.has_hock.any():
        return found
    hocks = grab.heads[:, [grab.index[reach.hinges[-1]] for reach in limbs.reaches]]
    lowest = np.minimum(grab.floor + _SKIN, hocks[2])

    def depths(lasts: Array) -> Array:
        below: Array = (lowest - 1e-6 - ends[2] - apply(lasts, hocks - limbs.ends)[2]) * limbs.has_hock
        return below

    if (before := depths(found[1])).max() <= 0:
        return found
    folds = np.ones(before.shape)
    for fold in np.arange(1 - _UNFOLD, 0, -_UNFOLD):
        after = depths(limbs.turns(pose, ends, poles, fold)[1])
        folds -= _UNFOLD * clip(before / np.maximum(before - after, 1e-9), 0, 1) * (before > after)
        before = np.where(before > 0, after, 0)
        if before.max() <= 0:
            break
    return limbs.turns(pose, ends, poles, folds)


def _tilted(limbs: HingedLimbs, order: int, turn: Array, end: Array) -> Array | None:
    """The hand's or foot's `turn`, with its tip raised out of the floor. None if that is clear anyway."""
    grab, limb = limbs.grab, limbs.reaches[order].limb
    tip = grab.point(limb.path[-1], limb.tips[:, -1:])
    lever, lowest = apply(turn, tip - limbs.ends[:, order]), np.minimum(grab.floor + _SKIN * limb.is_arm, tip[2])
    if (end[2] + lever[2] >= lowest - 1e-6).all():
        return None
    length, forward = norm(lever), -flat(limbs.axes[:, 1, order])
    height = clip(np.maximum(lever[2], lowest - end[2]), -length, length)
    # Fingers that point straight down give way forwards.
    way = unit(flat(lever) + forward * length * 0.5 * smoothstep((height - lever[2]) / length, 0, 0.3), forward)
    return multiply(arc(lever, way * np.sqrt(length**2 - height**2) + Z * height), turn)


def free_limb_turns(limbs: HingedLimbs, pose: Pose, lowered: Array | float) -> dict[str, Array]:
    """For limbs with no aim: arms hang, and legs ride along until their feet meet the floor."""
    grab, (turns, spans), wanted = limbs.grab, hanging(limbs, pose, lowered), list[Array | None]()
    ends = limbs.roots_at(pose) + apply(turns, unit(limbs.ends - limbs.roots)) * spans
    lines = apply(turns, limbs.ends - limbs.roots)
    for order, reach in enumerate(limbs.reaches):
        limb, turn, end = reach.limb, turns[:, :, order], limbs.ends[:, order]
        tips = [end] if limb.is_arm else [grab.point(limb.path[-1], tip[:, None]) for tip in limb.tips.T]
        lowest = np.minimum(grab.floor + 1.5 * _SKIN * limb.is_arm, np.min([tip[2] for tip in tips], 0))
        below = np.min([apply(turn, tip - end)[2] for tip in tips], 0)
        ends[2, order] = np.maximum(ends[2, order], lowest - below)
        wanted.append(None if limb.is_arm else turn)
    poles = apply(multiply(arc(lines, ends - limbs.roots_at(pose)), turns), limbs.poles)
    return limb_turns(limbs, pose, ends, poles, wanted)
