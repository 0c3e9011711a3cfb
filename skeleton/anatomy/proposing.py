"""Proposes whole readings of a skeleton, as so many legs with or without arms, and scores each."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from math import dist, exp

from .arm_evidence import MOST_ARMS, as_pair, best_arms, twin_pairs
from .arms import propose_two_links
from .leg_evidence import are_alike, hangs_from, left_over, standing_evidence, twin_rows
from .legs import NO_LIMB, LegReading, propose_legs
from .reading import SECOND_PAIR, Pair, Reading, Row, middle_of
from .scoring import off, ratio, under
from .view import View
from .words import Says

_MOST_SEEDS = 6  # rows of legs that are each tried alone, and with each other
_HOPELESS = -8.0  # legs that score less are not worth trying with arms
_NOT_STANDING = 5.0  # the cost of taking a body for a person who is not on their feet


def propose_readings(view: View) -> list[Reading]:
    """The best comes first."""
    rows, arms = twin_rows(view, propose_legs(view)), twin_pairs(propose_two_links(view))
    readings = list(_people(view, arms))
    for chosen in _leg_sets(rows):
        legs = Reading(view, chosen)
        is_on_both_sides = len({leg.foot[1] > 0 for leg in legs.legs}) == 2
        if is_on_both_sides and not any(hangs_from(row, legs) for row in chosen):
            evidence = standing_evidence(legs)
            if sum(evidence.values()) < _HOPELESS:
                continue
            for pair, score in [((), 0.0), *best_arms(legs, arms)]:
                others = {"arms": score, "limbs left over": -left_over(legs, rows, pair)}
                readings.append(Reading(view, chosen, pair, True, evidence | others))
    return sorted(readings, key=lambda reading: -reading.score)


def _leg_sets(rows: list[Row]) -> list[tuple[Row, ...]]:
    seeds, sets = range(min(len(rows), _MOST_SEEDS)), set[tuple[int, ...]]()
    for seed in seeds:
        first = rows[seed][0]
        alike = {at for at, row in enumerate(rows) if are_alike(first, row[0])}
        level = {at for at, row in enumerate(rows) if abs(row[0].low - first.low) < 0.2 * row[0].length}
        as_long = {at for at, row in enumerate(rows) if abs(ratio(first.length, row[0].length)) < 0.6}
        pairs = ({seed, other} for other in seeds)
        for chosen in (*pairs, alike, level, as_long, alike & level, as_long & level, as_long & level | alike):
            sets |= {tuple(sorted(chosen)), tuple(sorted(at for at in chosen if len(rows[at]) == 2))}
    return [tuple(rows[at] for at in chosen) for chosen in sorted(sets) if chosen]


def _people(view: View, pairs: list[Pair]) -> Iterator[Reading]:
    """Readings as a person who lies, crawls or sits."""
    longest = sorted(pairs, key=lambda pair: -pair[0].length * exp(pair[0].shape / 4))[:MOST_ARMS]
    for legs, arms in permutations(longest, 2):
        if legs[0].wrist >= len(legs[0].branch.bones) or legs[1].wrist >= len(legs[1].branch.bones):
            continue
        if legs[0].branch.bones[0] == arms[0].branch.bones[0] or not arms[0].length < 1.1 * legs[0].length:
            continue
        reading = Reading(view, (tuple(LegReading(leg.branch, leg.start, leg.wrist, 0.0) for leg in legs),))
        size, says = legs[0].length, view.says(legs[0].branch.bones[legs[0].start :])
        trunk = dist(reading.hips, middle_of([arm.shoulder for arm in arms]))
        evidence = {
            "not standing": -_NOT_STANDING,
            "legs": 2.5 + legs[0].shape + 2.0 * bool(says & (Says.LEG | Says.THIGH)) - 6.0 * bool(says & NO_LIMB),
            "arms": SECOND_PAIR + as_pair(arms),
            "arms' length": -off(ratio(arms[0].length, size), ratio(0.63, 1), 0.15),
            "trunk's length": -off(ratio(trunk, size), ratio(0.58, 1), 0.18),
            "shoulders' width": -under(ratio(abs(arms[0].shoulder[1]), abs(legs[0].shoulder[1])), 0.1, 0.15),
        }
        yield Reading(view, reading.rows, arms, False, evidence)
