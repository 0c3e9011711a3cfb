"""Proposes whole readings of a skeleton, as so many legs with or without arms, and scores each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, permutations
from math import atan2, dist, exp
from statistics import fmean

import numpy as np

from ...maths.vectors import norm
from ..bone import Point
from .arms import TwoLinks, propose_two_links
from .legs import NO_LIMB, LegReading, as_twins, propose_legs
from .scoring import off, over, ratio, under, vote
from .view import View
from .words import Says

_MOST_SEEDS = 6  # rows of legs that are each tried alone, and with each other
_MOST_ARMS = 8  # pairs
_SECOND_PAIR = 5.0  # what a reading gains by explaining four limbs, as legs or as legs and arms
_HOPELESS = -8.0  # legs that score less are not worth trying with arms
_PLAIN_LEG = 2.8  # the score of a nameless leg with a knee and a foot
_NOT_STANDING = 5.0  # the cost of taking a body for a person who is not on their feet

Row = tuple[LegReading, ...]  # a leg and its twin, if it has one
Pair = tuple[TwoLinks, TwoLinks]


@dataclass(frozen=True)
class Reading:
    """`evidence` names each part of the score. A reading that does not `stand` has gone by proportions alone."""

    view: View
    rows: tuple[Row, ...]
    arms: tuple[TwoLinks, ...] = ()
    stands: bool = True
    evidence: dict[str, float] = field(default_factory=dict)

    @cached_property
    def score(self) -> float:
        return sum(self.evidence.values())

    @cached_property
    def legs(self) -> list[LegReading]:
        return [leg for row in self.rows for leg in row]

    @cached_property
    def size(self) -> float:
        return fmean(leg.length for leg in self.legs)

    @cached_property
    def floor(self) -> float:
        return min(leg.low for leg in self.legs)

    @cached_property
    def hips(self) -> Point:
        return _middle([leg.hip for leg in self.legs])


def propose_readings(view: View) -> list[Reading]:
    """The best comes first."""
    rows, arms = _rows(view, propose_legs(view)), _pairs(propose_two_links(view))
    readings = list(_people(view, arms))
    for chosen in _leg_sets(rows):
        legs = Reading(view, chosen)
        if len({leg.foot[1] > 0 for leg in legs.legs}) == 2:
            evidence = _standing(legs)
            if sum(evidence.values()) < _HOPELESS:
                continue
            for pair, score in [((), 0.0), *_best_arms(legs, arms)]:
                others = {"arms": score, "limbs left over": -_left_over(legs, rows, pair)}
                readings.append(Reading(view, chosen, pair, True, evidence | others))
    return sorted(readings, key=lambda reading: -reading.score)


def _middle(points: list[Point]) -> Point:
    return tuple(fmean(axis) for axis in zip(*points, strict=True))


def _mismatch(a: Point, b: Point) -> float:
    return dist(a, (b[0], -b[1], b[2]))


def _rows(view: View, legs: list[LegReading]) -> list[Row]:
    """Each leg with the one that mirrors it best. The likeliest rows come first."""
    gaps = [
        ((2 * _mismatch(a.hip, b.hip) + _mismatch(a.end, b.end) / 2 + abs(a.length - b.length)) / a.length, i, j)
        for i, a in enumerate(legs)
        for j, b in enumerate(legs)
        if a.knee[1] > 0 >= b.knee[1] and abs(a.end[2] - b.end[2]) < 0.7 * a.length
    ]
    rows: list[Row] = []
    free = set(range(len(legs)))
    for gap, i, j in sorted(gaps):
        if gap < 1 and {i, j} <= free:
            rows.append(as_twins(view, legs[i], legs[j]))
            free -= {i, j}
    rows += [(legs[index],) for index in sorted(free)]
    return sorted(rows, key=lambda row: 10 * row[0].low - _own(row) - len(row))


def _own(row: Row) -> float:
    return fmean(leg.score for leg in row)


def _are_alike(a: LegReading, b: LegReading) -> bool:
    return len(a.bones) == len(b.bones) and abs(ratio(a.length, b.length)) < 0.55


def _leg_sets(rows: list[Row]) -> list[tuple[Row, ...]]:
    seeds, sets = range(min(len(rows), _MOST_SEEDS)), set[tuple[int, ...]]()
    for seed in seeds:
        first = rows[seed][0]
        alike = {at for at, row in enumerate(rows) if _are_alike(first, row[0])}
        level = {at for at, row in enumerate(rows) if abs(row[0].low - first.low) < 0.2 * row[0].length}
        as_long = {at for at in level if abs(ratio(first.length, rows[at][0].length)) < 0.8}
        for chosen in (*({seed, other} for other in seeds), alike, alike & level, as_long, as_long | alike):
            sets |= {tuple(sorted(chosen)), tuple(sorted(at for at in chosen if len(rows[at]) == 2))}
    return [tuple(rows[at] for at in chosen) for chosen in sorted(sets) if chosen]


def _standing(reading: Reading) -> dict[str, float]:
    """How well these legs would carry the body."""
    legs, rows, size, floor = reading.legs, reading.rows, reading.size, reading.floor
    many, splay = len(legs) > 4, fmean(leg.splay for leg in legs)
    evidence = {
        "legs": fmean(leg.score for leg in legs),
        "more legs": _SECOND_PAIR * (len(legs) > 2) + 1.0 * (len(legs) > 5),
        "odd legs": -(4.5 if many else 3.0) * sum(len(row) == 1 for row in rows),
        "feet level": -max(over((leg.low - floor) / size, 0.05, 0.3 if many else 0.08) for leg in legs),
        "legs alike": -max(over(abs(ratio(leg.length, size)), 0.2, 0.12) for leg in legs),
        "built alike": -over(max(map(_own, rows)) - min(map(_own, rows)), 2.5, 1.0),
    }
    ahead = fmean(reading.view.heads[0]) - fmean(leg.foot[0] for leg in legs)
    evidence["balance"] = -over(abs(ahead) / size, 0.4, 0.3)
    if many:  # they fan out, to the front and the back
        trailing = fmean((leg.foot[0] - leg.hip[0]) / leg.length for leg in legs)
        evidence["feet under hips"] = -over(abs(trailing), 0.35, 0.07)
    else:
        evidence["feet under hips"] = -max(over(abs(leg.foot[0] - leg.hip[0]) / leg.length, 0.45, 0.08) for leg in legs)
        knees = [(leg.knee[2] - floor) / max(leg.hip[2] - floor, 1e-9) for leg in legs]
        sprawls = min(abs(leg.foot[1] - leg.hip[1]) / leg.length for leg in legs) > 0.4
        evidence["knees off the floor"] = 0.0 if sprawls else -under(min(knees), 0.25, 0.04)
    if len(legs) == 2:
        evidence["upright legs"] = -over(splay, 0.55, 0.07)
        return evidence

    hips = sorted(_middle([leg.hip for leg in row]) for row in rows)
    length, rise = hips[-1][0] - hips[0][0], abs(hips[-1][2] - hips[0][2])
    # Legs that hang side by side need room between them, which a skirt's chains do not leave.
    room = min(b[0] - a[0] for a, b in pairwise(hips)) / size
    if many:
        straight = fmean(1 - vote(max(leg.branch.bends[leg.start + 1 :]), 0.35) for leg in legs)
        evidence["room to step"] = -under(room, 0.4, 0.05) * straight
    else:
        evidence["room to step"] = -under(room, 0.4, 0.07) * (1 - vote(max(0.0, splay - 0.5), 0.3))
        evidence["level trunk"] = -over(atan2(rise, length + 0.1 * size), 0.45, 0.1)
    return evidence


def _left_over(reading: Reading, rows: list[Row], arms: tuple[TwoLinks, ...]) -> float:
    """The cost of limbs that are not taken for legs, but reach the floor or are built like them."""
    cost, own = 0.0, min(_PLAIN_LEG, fmean(leg.score for leg in reading.legs))
    for row in [row for row in rows if not any(row is chosen for chosen in reading.rows)]:
        limb = min(row, key=lambda leg: leg.low)
        clearance = (limb.low - reading.floor) / min(limb.length, reading.size)
        likeness = exp(min(0.0, _own(row) - own + 1) / 2) * (1.0 if len(row) == 2 else 0.75)
        if any(arm.root in leg.branch.bones for arm in arms for leg in row):
            likeness = max(likeness / 2, 0.5)
        as_long = exp(-over(abs(ratio(limb.length, reading.size)), 0.5, 0.2))
        cost += likeness * (4 * as_long * vote(max(0.0, 0.35 - clearance), 0.2) + 2 * under(clearance, -0.1, 0.07))
        if any(_are_alike(limb, leg) and limb.branch.trunk == leg.branch.trunk for leg in reading.legs):
            cost += 2.5 * likeness
    return cost


def _pairs(limbs: list[TwoLinks]) -> list[Pair]:
    """Twins among the limbs, the likeliest first."""
    pairs = []
    others = [limb for limb in limbs if limb.branch.points[limb.hinge][1] <= 0]
    likeliest = sorted(limbs, key=lambda limb: -_as_pair((limb, limb)))
    for limb in [limb for limb in likeliest if limb.branch.points[limb.hinge][1] > 0][: 3 * _MOST_ARMS]:
        gaps = [_twin_gap(limb, other) for other in others]
        if gaps and min(gaps) < 0.5:
            pairs.append((limb, others[gaps.index(min(gaps))]))
    return pairs


def _twin_gap(a: TwoLinks, b: TwoLinks) -> float:
    """As a share of their length. Twins also start as many bones out from the trunk."""
    return (_mismatch(a.shoulder, b.shoulder) + abs(a.length - b.length)) / a.length + 0.15 * (a.start != b.start)


def _as_pair(pair: Pair) -> float:
    return fmean(limb.shape + limb.as_arm for limb in pair) - under(ratio(pair[0].length, 1), ratio(0.08, 1), 0.3)


def _best_arms(reading: Reading, pairs: list[Pair]) -> list[tuple[Pair, float]]:
    """The two likeliest pairs of arms for these legs, with their scores."""
    taken = {bone for leg in reading.legs for bone in leg.bones}
    free = [pair for pair in pairs if all(taken.isdisjoint(arm.branch.bones) for arm in pair)]
    # A centaur's arms need names or fingers to show for themselves.
    base = _SECOND_PAIR if len(reading.legs) == 2 else -2.5
    scored = [(pair, base + _as_pair(pair) - _misplaced(reading, pair)) for pair in free[:_MOST_ARMS]]
    return sorted(scored, key=lambda both: -both[1])[:2]


def _misplaced(reading: Reading, pair: Pair) -> float:
    """Arms hang from the chest: well away from the hips, short of the head, and beside the spine, not behind it."""
    view, arm, size, hips = reading.view, pair[0], reading.size, reading.hips
    shoulders = _middle([limb.shoulder for limb in pair])
    trunk = dist(shoulders, hips)
    cost = under(trunk / size, 0.3, 0.04) + over(ratio(arm.length, size), ratio(0.9, 1), 0.2)
    # On the floor, under a level trunk, they are forelegs, whatever they are called.
    on_floor = vote(max(0.0, 0.35 - (view.lowest[arm.root] - reading.floor) / size), 0.15)
    cost += 6.0 * on_floor * vote(max(0.0, 0.75 - (shoulders[2] - hips[2]) / max(trunk, 1e-9)), 0.3)
    cost += 0.5 * under(ratio(arm.length, size), ratio(0.4, 1), 0.3) + under((shoulders[2] - hips[2]) / size, 0, 0.15)
    if (chest := arm.branch.trunk) >= 0 and trunk > 0:
        way = (np.array(shoulders) - hips) / trunk
        onward = view.heads[:, view.skeleton.subtree(chest)]
        onward = onward[:, np.abs(onward[1]) <= max(0.4 * abs(arm.shoulder[1]), abs(onward[1, 0]))]
        past = float((way @ onward).max() - max(way @ arm.shoulder, way @ arm.branch.points[0]))
        cost += min(4.5, under(past / trunk, 0.12, 0.05)) + 4.0 * (Says.HEAD in view.skeleton.says[chest])
        cost += min(2.0, over(float(norm(onward - np.array(shoulders)[:, None]).min()) / trunk, 0.15, 0.1))
    return cost


def _people(view: View, pairs: list[Pair]) -> Iterator[Reading]:
    """Readings as a person who lies, crawls or sits."""
    longest = sorted(pairs, key=lambda pair: -pair[0].length * exp(pair[0].shape / 4))[:_MOST_ARMS]
    for legs, arms in permutations(longest, 2):
        if legs[0].wrist >= len(legs[0].branch.bones) or legs[1].wrist >= len(legs[1].branch.bones):
            continue
        if legs[0].branch.bones[0] == arms[0].branch.bones[0] or not arms[0].length < 1.1 * legs[0].length:
            continue
        reading = Reading(view, (tuple(LegReading(leg.branch, leg.start, leg.wrist, 0.0) for leg in legs),))
        size, says = legs[0].length, view.says(legs[0].branch.bones[legs[0].start :])
        trunk = dist(reading.hips, _middle([arm.shoulder for arm in arms]))
        evidence = {
            "not standing": -_NOT_STANDING,
            "legs": 2.5 + legs[0].shape + 2.0 * bool(says & (Says.LEG | Says.THIGH)) - 6.0 * bool(says & NO_LIMB),
            "arms": _SECOND_PAIR + _as_pair(arms),
            "arms' length": -off(ratio(arms[0].length, size), ratio(0.63, 1), 0.15),
            "trunk's length": -off(ratio(trunk, size), ratio(0.58, 1), 0.18),
            "shoulders' width": -under(ratio(abs(arms[0].shoulder[1]), abs(legs[0].shoulder[1])), 0.1, 0.15),
        }
        yield Reading(view, reading.rows, arms, False, evidence)
