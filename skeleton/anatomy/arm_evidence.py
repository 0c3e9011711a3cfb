"""Pairs arms, and weighs how well a pair fits a body that has these legs."""

from __future__ import annotations

from collections import Counter
from functools import partial
from math import dist

import numpy as np

from ...maths.vectors import norm
from .arms import TwoLinks
from .reading import SECOND_PAIR, Pair, Reading, middle_of, mismatch
from .scoring import over, ratio, under, vote
from .words import Says

MOST_ARMS = 8  # pairs on any one bone of the trunk, so that a head of hair crowds out no arms


def twin_pairs(limbs: list[TwoLinks]) -> list[Pair]:
    """Twins among the limbs, the likeliest first. The better one picks its twin, as the other may hold a prop."""
    sides = [[limb for limb in limbs if (limb.branch.points[limb.hinge][1] > 0) == side] for side in (False, True)]
    pairs, paired, tried = list[Pair](), set[int](), Counter[int]()
    for limb in sorted(limbs, key=lambda limb: -as_pair((limb, limb))):
        if limb.root in paired or tried[limb.branch.trunk] >= MOST_ARMS:
            continue
        tried[limb.branch.trunk] += 1
        is_positive = limb.branch.points[limb.hinge][1] > 0
        twin = min(sides[not is_positive], key=partial(_twin_gap, limb), default=None)
        paired.add(limb.root)
        if twin and _twin_gap(limb, twin) < 0.5:
            pairs.append((limb, twin) if is_positive else (twin, limb))
            paired.add(twin.root)
    return pairs


def _twin_gap(a: TwoLinks, b: TwoLinks) -> float:
    """As a share of their length. Twins also have their shoulders and wrists as many bones out from the trunk."""
    unlike = 0.15 * (a.start != b.start) + 0.05 * (a.wrist != b.wrist)
    return (mismatch(a.shoulder, b.shoulder) + abs(a.length - b.length)) / a.length + unlike


def as_pair(pair: Pair) -> float:
    worse, better = sorted(limb.shape + limb.as_arm for limb in pair)
    score = 0.8 * better + 0.2 * worse - under(ratio(pair[0].length, 1), ratio(0.08, 1), 0.3)
    # Names and fingers pick the arm among other limbs, but a foreleg has them too.
    return min(score, 1.5 + 0.35 * (score - 1.5))


def best_arms(reading: Reading, pairs: list[Pair]) -> list[tuple[Pair, float]]:
    """The two likeliest pairs of arms for these legs, with their scores."""
    taken = {bone for leg in reading.legs for bone in leg.bones}
    free = [pair for pair in pairs if all(taken.isdisjoint(arm.branch.bones) for arm in pair)]
    scored = [(pair, _room_for(reading, pair) + as_pair(pair) - _misplaced(reading, pair)) for pair in free]
    return sorted(scored, key=lambda both: -both[1])[:2]


def _room_for(reading: Reading, pair: Pair) -> float:
    """A biped is expected to have arms. With more legs it takes a torso that rises above them, as a centaur's does."""
    if len(reading.legs) == 2:
        return SECOND_PAIR
    rise = (pair[0].shoulder[2] - max(leg.hip[2] for leg in reading.legs)) / reading.size
    along = [leg.hip[0] for leg in reading.legs]
    has_barrel = vote(max(0.0, (max(along) - min(along)) / reading.size - 0.35), 0.2)
    return -2.5 + 5.5 * has_barrel * vote(max(0.0, rise - 0.25), 0.2)


def _misplaced(reading: Reading, pair: Pair) -> float:
    """Arms hang from the chest: well away from the hips, short of the head, and beside the spine, not behind it."""
    view, arm, size, hips = reading.view, pair[0], reading.size, reading.hips
    shoulders = middle_of([limb.shoulder for limb in pair])
    trunk = dist(shoulders, hips)
    cost = under(trunk / size, 0.3, 0.04) + over(ratio(arm.length, size), ratio(0.9, 1), 0.2)
    # Under a level trunk they are forelegs if they reach the floor, and wings if they are long or folded back.
    level = vote(max(0.0, 0.75 - (shoulders[2] - hips[2]) / max(trunk, 1e-9)), 0.3)
    on_floor = vote(max(0.0, 0.35 - (view.lowest[arm.root] - reading.floor) / size), 0.15)
    back = (arm.shoulder[0] - arm.branch.points[-1][0]) * np.sign(shoulders[0] - hips[0]) / arm.length
    spread = (abs(arm.branch.points[-1][1]) - abs(arm.shoulder[1])) / size
    cost += level * (6.0 * on_floor + 6.0 * vote(max(0.0, back - 0.3, spread - 0.6), 0.3))
    if (chest := arm.branch.trunk) >= 0 and trunk > 0:
        way = (np.array(shoulders) - hips) / trunk
        onward = view.heads[:, view.skeleton.subtree(chest)]
        onward = onward[:, np.abs(onward[1]) <= max(0.4 * abs(arm.shoulder[1]), abs(onward[1, 0]))]
        past = float((way @ onward).max() - max(way @ arm.shoulder, way @ arm.branch.points[0]))
        cost += min(4.5, under(past / trunk, 0.12, 0.05)) + 4.0 * (Says.HEAD in view.skeleton.says[chest])
        cost += min(2.0, over(float(norm(onward - np.array(shoulders)[:, None]).min()) / trunk, 0.15, 0.1))
    return cost
