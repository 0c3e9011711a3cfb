"""The ground of a clip that is given none: its own floor, levelled, with the steps that it climbs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...maths.batches import widen
from ...maths.vectors import Array, Z, norm
from ...skeleton.clip import Clip
from ..ground.surface import Hits, Plane, Still, Surface
from .contact import Contact, in_turn, track_of

_STEP = 0.1  # of a leg: a change of level that is no drift
_AT_ZERO = 0.12
_TREAD = 0.6  # how far a step reaches round the foot that stands on it


@dataclass(frozen=True)
class OwnSteps(Still):
    """A `Surface`, seen from above. On each of `frames` (F,), it is as high as the nearest of `treads` (3, L, F).

    Each leg has one under its foot; in a swing, at the lower of the levels that it leaves and lands on. No riser is
    known, so away from the feet, and where two are about as near, the ground is the lowest of them.
    """

    frames: Array
    treads: Array
    reach: float

    def cast(self, origins: Array, directions: Array, frames: Array) -> Hits:
        count = origins.shape[1]
        at = widen(np.minimum(np.searchsorted(self.frames, frames - 0.01), len(self.frames) - 1), count)
        levels = self.treads[2][:, at]
        apart = norm(self.treads[:2, :, at] - origins[:2, None]) * np.where(levels > levels.min(0), 2, 1)
        height = np.where(apart.min(0) < self.reach, levels[apart.argmin(0), np.arange(count)], levels.min(0))
        return Hits(
            (height - origins[2]) / np.where(directions[2], directions[2], np.nan),
            widen(Z, count),
            np.zeros(count, int),
        )

    def toward(self, points: Array, frames: Array) -> Array:
        return np.asarray(-Z * self.cast(points, -Z, frames).distance)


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
    lowest = levels[steps == steps.min()] if len(steps) else floor
    base = float(np.median(lowest) * (np.abs(lowest).min() > _AT_ZERO * size))
    if not len(steps) or not np.ptp(steps):
        return Plane.level(base)
    treads = []
    for leg in {leg for leg, _ in phases}:
        own = [(phase, step) for (of, phase), step in zip(phases, steps - steps.min() + base, strict=True) if of == leg]
        treads.append(_treads(clip, own))
    return OwnSteps(clip.frames, np.stack(treads, 1), _TREAD * size)


def _treads(clip: Clip, phases: list[tuple[list[Contact], float]]) -> Array:
    """(3, F), for one leg's support phases and their levels."""
    longest = max((contact for phase, _ in phases for contact in phase), key=lambda own: own.end - own.start)
    treads = clip.track(longest.bone).carry(longest.point).copy()
    treads[2] = phases[0][1]
    for (before, left), (phase, level) in pairwise(phases):
        treads[2, before[-1].end + 1 : phase[0].start], treads[2, phase[0].start :] = min(left, level), level
    for contact in (contact for phase, _ in phases for contact in phase):
        treads[:2, contact.during] = track_of(clip, contact)[:2]
    return treads


def _without_drift(levels: Array) -> Array:
    """The heights of footfalls, one after another, with only the sudden changes left in."""
    steps = [0.0][: len(levels)]
    for change in np.diff(levels).tolist():
        height = steps[-1] + change * (abs(change) > _STEP)
        known = min(set(steps[-40:]), key=lambda step: abs(step - height))
        steps.append(known if abs(known - height) < 0.7 * _STEP else height)
    return np.array(steps)
