"""Which way a reading faces along its view's first axis."""

from __future__ import annotations

from statistics import fmean

import numpy as np

from .reading import Reading
from .scoring import vote
from .words import Says


def facing_votes(reading: Reading) -> float:
    """Above 0 if it faces along the axis, which makes the view's second axis its left. Within 1 of 0 is a guess."""
    view, legs = reading.view, reading.legs
    sides = [view.says(leg.bones) for leg in legs]
    named = fmean(
        ((Says.LEFT in says) - (Says.RIGHT in says)) * (1 if leg.knee[1] > 0 else -1)
        for says, leg in zip(sides, legs, strict=True)
    )
    by_names = 1.5 * named * view.skeleton.handedness
    by_shape = _by_stance(reading) + _by_trunk(reading) if reading.stands else _by_bends(reading)
    votes = by_names + by_shape
    if len(legs) == 2 and not reading.arms and not by_names and abs(_by_trunk(reading)) < 0.3:
        return 0.5 * vote(votes, 1)  # legs alone may be a walking machine's, with long heels and knees that bend back
    # To overrule the names of the sides is always a guess.
    return votes if votes * by_names >= 0 or abs(by_names) < 1 else 0.5 * vote(votes, 1)


def _by_stance(reading: Reading) -> float:
    """Toes point forwards, and so do a biped's knees."""
    legs, size = reading.legs, reading.size
    feet = [leg for leg in legs if leg.ankle >= 0 and Says.HEEL not in reading.view.says(leg.bones)]
    toes = [leg.end[0] - leg.foot[0] for leg in feet]
    votes = 2 * vote(fmean(toes), 0.05 * size) if toes and len(legs) <= 4 else 0.0
    if len(legs) == 2:
        knees = [leg.branch.points[leg.start + 1][0] - (leg.hip[0] + leg.foot[0]) / 2 for leg in legs]
        votes += 0.5 * vote(fmean(knees), 0.02 * size)
    return votes


def _by_trunk(reading: Reading) -> float:
    """The head is named, higher and nearer than the tail, and a hierarchy starts at the hind legs."""
    view, size = reading.view, reading.size
    ahead, votes = (view.heads[0] - reading.hips[0]) / size, 0.0
    for word, sign in ((Says.HEAD, 1), (Says.TAIL, -1)):
        if named := [bone for bone, says in enumerate(view.skeleton.says) if word in says]:
            votes += sign * vote(float(ahead[named].mean()), 0.2)
    central = np.flatnonzero(view.is_trunk & (view.heads[2] > reading.floor + 0.02 * size))
    if len(central) and np.ptp(ahead[central]) > 0.3:
        back, front = central[[ahead[central].argmin(), ahead[central].argmax()]]
        votes += 0.6 * vote(float(view.heads[2, front] - view.heads[2, back]), 0.2 * size)
    if len(reading.legs) == 4:
        back, front = (
            row[0].branch.trunk for row in sorted(reading.rows, key=lambda row: row[0].hip[0])[:: len(reading.rows) - 1]
        )
        votes += 0.7 * vote(float(view.skeleton.depths[front] - view.skeleton.depths[back]), 1)
    legs = {bone for leg in reading.legs for bone in leg.branch.bones}
    small = [branch for branch in view.branches if legs.isdisjoint(branch.bones) and branch.along[-1] < 0.4 * size]
    if small and len(reading.legs) > 2:  # eyes, ears and fangs
        votes += 0.4 * vote(fmean(ahead[branch.bones[-1]] for branch in small), 0.1)
    if reading.arms:
        votes += 0.6 * vote((reading.arms[0].shoulder[0] - reading.hips[0]) / size, 0.4)
    return votes


def _by_bends(reading: Reading) -> float:
    """In any pose, a knee turns about the left and an ankle about the right."""
    votes = 0.0
    for leg in reading.legs:
        thigh, shin, foot = np.diff([leg.hip, leg.knee, leg.foot, leg.end], axis=0)
        for first, second, sign in ((thigh, shin, 1), (shin, foot, -1)):
            lengths = float(np.linalg.norm(first) * np.linalg.norm(second))
            votes += sign * 0.7 * vote(float(np.cross(first, second)[1]), 0.4 * lengths + 1e-12)
    return votes
