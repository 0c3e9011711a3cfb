"""The ground of a clip that is given none: its own floor, levelled, with the steps that it climbs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.signals import trough
from ...maths.vectors import Array, Z, norm
from ...skeleton.clip import Clip
from ..surface import Hits, Plane, Surface
from .contact import Contact, in_turn, track_of

_STEP = 0.1  # of a leg: a change of level that is no drift
_AT_ZERO = 0.12
_TREAD = 0.45  # how far a step reaches round the foot that stands on it


@dataclass(frozen=True)
class OwnSteps:
    """A `Surface`, seen from above. On each of `frames` (F,), it is as high as the nearest of `feet` (3, L, F).

    A foot that is not down is NaN. Away from the feet it is `lowest` (F,).
    """

    frames: Array
    feet: Array
    lowest: Array
    reach: float

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        count = origins.shape[1]
        at = widen(np.minimum(np.searchsorted(self.frames, frames - 0.01), len(self.frames) - 1), count)
        apart = np.nan_to_num(norm(self.feet[:2, :, at] - origins[:2, None]), nan=np.inf)
        height = np.where(apart.min(0) < self.reach, self.feet[2, apart.argmin(0), at], self.lowest[at])
        return Hits((height - origins[2]) / directions[2], widen(Z, count), np.zeros(count, int))

    def carriage(self, carrier: int, frames: Array) -> Affine:
        return IDENTITY


def own_ground(clip: Clip, contacts: list[list[Contact]], floor: Array, size: float, fps: float) -> Surface:
    """`contacts` are the legs', on the clip's samples. `floor` (F,) is the height of its support."""
    phases = sorted(
        ((leg, phase) for leg, own in enumerate(contacts) for phase in in_turn(own)), key=lambda pair: pair[1][0].start
    )
    tracks = [np.concatenate([track_of(clip, contact) for contact in phase], 1) for _, phase in phases]
    floors = [floor[phase[0].start : phase[-1].end + 1] for _, phase in phases]
    levels = np.array(
        [own[np.abs(own - np.median(track[2])).argmin()] for own, track in zip(floors, tracks, strict=True)]
    )
    steps = _without_drift(levels / size) * size
    base = float(np.median(levels[steps == steps.min()] if len(steps) else floor))
    base *= abs(base) > _AT_ZERO * size
    if not len(steps) or not np.ptp(steps):
        return Plane.level(base)
    feet = np.full((3, len(contacts), clip.count), np.nan)
    for (leg, phase), track, step in zip(phases, tracks, steps - steps.min() + base, strict=True):
        feet[:, leg, phase[0].start : phase[-1].end + 1] = track[0], track[1], np.full(track.shape[1], step)
    lowest, frames = np.fmin.reduce(feet[2]), np.arange(clip.count)
    known = np.flatnonzero(~np.isnan(lowest))
    sides = np.clip([np.searchsorted(known, frames, "right") - 1, np.searchsorted(known, frames)], 0, len(known) - 1)
    return OwnSteps(clip.frames, feet, trough(lowest[known[sides]].min(0), 0.1 * fps), _TREAD * size)


def _without_drift(levels: Array) -> Array:
    """The heights of footfalls, one after another, with only the sudden changes left in."""
    steps = [0.0][: len(levels)]
    for change in np.diff(levels).tolist():
        height = steps[-1] + change * (abs(change) > _STEP)
        known = min(set(steps[-40:]), key=lambda step: abs(step - height))
        steps.append(known if abs(known - height) < 0.7 * _STEP else height)
    return np.array(steps)
