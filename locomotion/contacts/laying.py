"""Lays a support phase out on the level: where its points stand, so that the foot moves least and the leg reaches."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take
from ...maths.vectors import Array, Z, apply, flat, norm, unit
from ...skeleton.clip import Clip
from ..creature import Creature
from .contact import Contact, track_of

_STRAIGHT = 0.99  # of a leg's full length
_STRAIN = 30.0  # what overreaching costs, against moving the foot as far


@dataclass(frozen=True)
class Laid:
    """An anchor (3, 1 or frames) at height 0 for each contact, and the `shifts` (3, frames) that bring the foot there.

    `excess` (frames,) is how much too short the leg then is.
    """

    anchors: list[Array]
    shifts: Array
    excess: Array


@dataclass(frozen=True)
class Reach:
    """A leg's `lines` (3, F) from its hip to its ankle, in the floor's axes, and how long it can be."""

    lines: Array
    length: float

    @staticmethod
    def of(creature: Creature, index: int, clip: Clip, belt: Affine | None) -> Reach:
        leg = creature.legs[index]
        lines = clip.track(leg.foot).carry(leg.ankle) - clip.track(leg.chain[0]).origin
        return Reach(apply((belt or IDENTITY).inverted().linear, lines), _STRAIGHT * creature.build.legs[index].length)


def span_of(phase: list[Contact]) -> slice:
    return slice(phase[0].start, phase[-1].end + 1)


def lay_out(clip: Clip, phase: list[Contact], to_floor: Affine, reach: Reach | None = None) -> Laid:
    """`to_floor` takes the world, on each sample, to where the floor stands still."""
    tracks = [take(to_floor, contact.during).carry(track_of(clip, contact)) for contact in phase]
    anchors = [flat(track if contact.slides else track[:, :1]) for contact, track in zip(phase, tracks, strict=True)]
    for order, (old, new) in enumerate(pairwise(phase), 1):
        # Both points are on the ground as one takes over from the other.
        at = slice(new.start, new.start + 1)
        between = tracks[order][:, :1] - take(to_floor, at).carry(take(clip.track(old.bone), at).carry(old.point))
        start = anchors[order - 1][:, -1:] + unit(flat(between)) * norm(between)
        anchors[order] = anchors[order] - anchors[order][:, :1] + start
    shifts = np.concatenate([flat(anchor - track) for anchor, track in zip(anchors, tracks, strict=True)], 1)
    move, excess = -shifts.mean(1, keepdims=True), np.zeros(shifts.shape[1])
    if reach and not any(contact.slides for contact in phase):
        heights = np.concatenate([track[2] for track in tracks])
        lines = reach.lines[:, span_of(phase)]
        needed = lines + shifts + move - Z * (heights - np.percentile(heights, 25))
        nearer, excess = _into_reach(needed, np.maximum(norm(lines), reach.length))
        move = move + nearer
    return Laid([anchor + move for anchor in anchors], shifts + move, excess)


def _into_reach(lines: Array, longest: Array) -> tuple[Array, Array]:
    """The level move (3, 1) that best keeps `lines` (3, N) within `longest` (N,), and what is left over."""
    move = np.zeros((3, 1))
    for step in range(4):
        excess = np.maximum(norm(lines + move) - longest, 0)
        if step == 3 or not excess.any():
            break
        ways = flat(unit(lines + move)) * (excess > 0)
        stiffness = np.eye(3) + _STRAIN * ways @ ways.T / len(excess)
        move -= np.linalg.solve(stiffness, move + _STRAIN * (ways * excess).mean(1, keepdims=True))
    return move, excess
