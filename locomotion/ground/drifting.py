"""How ground that moves takes a creature along."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import yawed
from ...maths.signals import smooth
from ...maths.vectors import Array, Z, apply, bend_vectors, flat, norm, unapply
from .carriage import Carriage, Sampled
from .terrain import DEEPEST, HEADROOM, LOST, Terrain

_LOOKS_EVERY, _EVENED_OVER = 0.1, 0.25  # seconds
_TRACE = 1e-4  # of a leg
_MOST_LEAN = 0.4  # radians


@dataclass(frozen=True)
class Drift:
    """On each frame but the last, the ground under a route shifts by `shifts` (3, F - 1) and turns by `spins`.

    The creature goes with it, but by the share `keeps` (F - 1,) it walks against that, to keep to its route.
    The ground is counted from where it is on the frame `start`.
    """

    route: Array
    shifts: Array
    spins: Array
    keeps: Array
    start: int = 0

    @property
    def turned(self) -> Array:
        return np.asarray(np.pad(self.spins.cumsum(), (1, 0)) - self.spins[: self.start].sum())

    @property
    def own_route(self) -> Array:
        """(3, F): on the ground, as that is at the start."""
        steps = np.diff(self.route)
        against = unapply(yawed(self.turned[:-1]), steps - self.shifts)
        steps = np.where(np.arange(3)[:, None] < 2, steps + (against - steps) * self.keeps, steps)
        return np.asarray(np.c_[self.route[:, :1], steps].cumsum(1))

    def after_standing(self, frames: int) -> Drift:
        """With so many frames before it, on which the creature is carried."""
        route, shifts = (np.pad(own, ((0, 0), (frames, 0)), "edge") for own in (self.route, self.shifts))
        return Drift(route, shifts, np.pad(self.spins, (frames, 0), "edge"), np.pad(self.keeps, (frames, 0)), frames)

    def view(self, frames: Array) -> Sampled:
        """The level space in which the ground under the creature is still."""
        own, turn = self.own_route, yawed(self.turned)
        world = np.c_[own[:, :1], apply(turn[..., :-1], np.diff(own)) + self.shifts].cumsum(1)
        world += (own - world)[:, [self.start]]
        return Sampled(frames, Affine(turn, world - apply(turn, own)))


def find_drift(terrain: Terrain, route: Array, frames: Array, keeps: Array, fps: float) -> Drift | None:
    """Of the ground under `route` (3, F), whose first height says which floor is meant. None if that holds still."""
    if not terrain.surface.moves or len(frames) < 2:
        return None
    size, count, every = terrain.size, len(frames), max(round(_LOOKS_EVERY * fps), 1)
    steps, moves = flat(np.diff(route)), np.zeros((4, count - 1))
    place, carrier, astray, turned = route[:, :1].copy(), np.zeros(1, int), np.inf, 0.0
    for start in range(0, count - 1, every):
        during, frame = slice(start, min(start + every, count - 1)), float(frames[start])
        if astray > LOST * size and not np.isnan(floor := terrain.any_floor(place, frame)):
            place[2] = floor
        hit = terrain.hits(place + HEADROOM * size * Z, -Z, frame)
        if hit.distance[0] < (HEADROOM + DEEPEST) * size:
            place[2], carrier, astray = place[2] + HEADROOM * size - hit.distance[0], hit.carrier, 0.0
        ride = terrain.riding(carrier, frames[[start]], frames[start : during.stop + 1]).widened(
            during.stop - start + 1
        )
        spin = np.unwrap(np.arctan2(ride.linear[1, 0] - ride.linear[0, 1], ride.linear[0, 0] + ride.linear[1, 1]))
        moves[:, during] = np.diff(np.r_[ride.carry(place), spin[None]])
        carried = apply(yawed(np.array([turned])), steps[:, during]) + flat(moves[:3, during])
        gone = (carried + (steps[:, during] - carried) * keeps[during]).sum(1, keepdims=True)
        place += gone + Z * moves[2, during].sum()
        astray, turned = astray + float(norm(gone)[0]), turned + moves[3, during].sum()
    if np.abs(moves.cumsum(1) / np.array([[size], [size], [size], [1]])).max() < _TRACE:
        return None
    moves = smooth(moves, _EVENED_OVER * fps)
    return Drift(route, moves[:3], moves[3], keeps[: count - 1])


def balancing_lean(view: Carriage, places: Array, frames: Array, gravity: float, beat: float) -> Array:
    """(3, F): the turn, in the view's space, that keeps a body at `places` (3, F) upright against all that it feels.

    `gravity` is in world units a frame², and `beat` the frames in which the body answers a push.
    """
    inner = np.clip(frames, frames[0] + beat, frames[-1] - beat)  # a view may not be known beyond its frames
    before, now, after = (view(inner + apart * beat) for apart in (-1, 0, 1))
    push = (before.carry(places) - 2 * now.carry(places) + after.carry(places)) / beat**2
    # Ground that drops away does not tip it over.
    lean = smooth(bend_vectors(Z, unapply(view(frames).linear, flat(push) + Z * gravity)), 0.5 * beat)
    return np.asarray(lean * _MOST_LEAN / np.maximum(norm(lean), _MOST_LEAN))
