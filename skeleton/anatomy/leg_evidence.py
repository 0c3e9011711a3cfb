"""Pairs legs into rows, and weighs how well a set of rows would carry the body."""

from __future__ import annotations

from itertools import pairwise
from math import atan2, exp
from statistics import fmean

from .arms import TwoLinks
from .legs import LegReading, as_twins
from .reading import SECOND_PAIR, Reading, Row, middle_of, mismatch
from .scoring import over, ratio, under, vote
from .view import View

_PLAIN_LEG = 2.8  # the score of a nameless leg with a knee and a foot


def twin_rows(view: View, legs: list[LegReading]) -> list[Row]:
    """Each leg with the one that mirrors it best. The likeliest rows come first."""
    gaps = [
        ((2 * mismatch(a.hip, b.hip) + mismatch(a.end, b.end) / 2 + abs(a.length - b.length)) / a.length, i, j)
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
    return sorted(rows, key=lambda row: 10 * row[0].low - own_score(row) - len(row))


def own_score(row: Row) -> float:
    return fmean(leg.score for leg in row)


def are_alike(a: LegReading, b: LegReading) -> bool:
    return len(a.bones) == len(b.bones) and abs(ratio(a.length, b.length)) < 0.55


def hangs_from(row: Row, reading: Reading) -> bool:
    """Whether these limbs hang from the reading's legs, as a skirt may from the thighs."""
    return any(leg.bones[0] in limb.branch.bones[: limb.start] for limb in row for leg in reading.legs)


def standing_evidence(reading: Reading) -> dict[str, float]:
    """How well these legs would carry the body."""
    legs, rows, size, floor = reading.legs, reading.rows, reading.size, reading.floor
    many, splay = len(legs) > 4, fmean(leg.splay for leg in legs)
    evidence = {
        "legs": fmean(leg.score for leg in legs),
        "more legs": SECOND_PAIR * (len(legs) > 2) + 1.0 * (len(legs) > 5),
        "odd legs": -(4.5 if many else 3.0) * sum(len(row) == 1 for row in rows),
        "feet level": -max(over((leg.low - floor) / size, 0.05, 0.3 if many else 0.08) for leg in legs),
        "legs alike": -max(over(abs(ratio(leg.length, size)), 0.2, 0.12) for leg in legs),
        "built alike": -over(max(map(own_score, rows)) - min(map(own_score, rows)), 2.5, 1.0),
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

    hips = sorted(middle_of([leg.hip for leg in row]) for row in rows)
    length, rise = hips[-1][0] - hips[0][0], abs(hips[-1][2] - hips[0][2])
    # Legs that hang side by side need room between them, which a skirt's chains do not leave.
    room = min(b[0] - a[0] for a, b in pairwise(hips)) / size
    if many:
        straight = fmean(1 - vote(max(leg.branch.bends[leg.start + 1 :]), 0.35) for leg in legs)
        evidence["room to step"] = -1.5 * under(room, 0.4, 0.05) * straight
    else:
        evidence["room to step"] = -1.5 * under(room, 0.4, 0.07) * (1 - vote(max(0.0, splay - 0.5), 0.3))
        evidence["level trunk"] = -over(atan2(rise, length + 0.1 * size), 0.45, 0.1)
    return evidence


def left_over(reading: Reading, rows: list[Row], arms: tuple[TwoLinks, ...]) -> float:
    """The cost of limbs that are not taken for legs, but reach the floor or are built like them."""
    cost, own = 0.0, min(_PLAIN_LEG, fmean(leg.score for leg in reading.legs))
    for row in [row for row in rows if not any(row is chosen for chosen in reading.rows)]:
        if hangs_from(row, reading):
            continue
        limb = min(row, key=lambda leg: leg.low)
        clearance = (limb.low - reading.floor) / min(limb.length, reading.size)
        likeness = exp(min(0.0, own_score(row) - own + 1) / 2) * (1.0 if len(row) == 2 else 0.75)
        if any(arm.root in leg.branch.bones for arm in arms for leg in row):
            likeness = max(likeness / 2, 0.5)
        as_long = exp(-over(abs(ratio(limb.length, reading.size)), 0.5, 0.2))
        cost += likeness * (4 * as_long * vote(max(0.0, 0.35 - clearance), 0.2) + 2 * under(clearance, -0.1, 0.07))
        if any(are_alike(limb, leg) and limb.branch.trunk == leg.branch.trunk for leg in reading.legs):
            cost += 2.5 * likeness
    return cost
