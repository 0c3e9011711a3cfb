"""Where on the ground each contact of a clip is held, and how its foot must lie there."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take, widen
from ...maths.rotations import from_vector, to_vector, yawed
from ...maths.signals import bridged, smooth
from ...maths.vectors import Array, Z, apply, flat, multiply, norm
from ...skeleton.clip import Clip
from ..creature import Creature
from ..ground.footholds import Spots, find_footholds
from ..ground.terrain import Terrain
from .contact import Contact, in_turn, track_of
from .laying import Reach, lay_out, span_of

_OVERHANG = 0.04  # of a leg: a point this far above the ground, when its foot lies flat, is over an edge
_BERTH = 0.13  # of a leg: the room in which a clip's own swing can rise over a step


@dataclass(frozen=True)
class Setting:
    """What a clip is planted on. `floor` (F,) is about the ground's height, and `own_floor` (F,) the clip's support.

    `follows`: the clip already goes up and down with the ground, and `own_floor` counts from that.
    `seeks`: feet may move off edges, and take the ground's slope. `turning` (F,) is the yaw that a path has added.
    `belt` is how the floor moves under a clip that plays on the spot. `lean` (3, F) balances it on ground that moves.
    """

    terrain: Terrain
    floor: Array
    own_floor: Array
    fps: float
    turning: Array
    follows: bool = False
    seeks: bool = False
    belt: Affine | None = None
    lean: Array | None = None

    def ground(self, points: Array, frames: Array, during: slice = slice(None)) -> Array:
        """The heights under `points` (3, N) on those samples. Over a hole it is the floor's."""
        heights = self.terrain.height(points, self.floor[during], frames[during])
        return np.where(np.isnan(heights), self.floor[during], heights)

    def heights(self, points: Array, frames: Array, during: slice = slice(None)) -> Array:
        """Of the reference's `points` (3, N), counted as `own_floor` is."""
        return np.asarray(points[2] - (self.ground(points, frames, during) if self.follows else 0))


@dataclass(frozen=True)
class Placed:
    """One foot. Each of its `contacts` holds at its `places` (3, frames), one at a time.

    `lie` (3, 3, F) turns the foot onto the ground, and `detour` (3, F) leads it from foothold to foothold. It lands on
    none on the samples `missing`, and on too steep or rough a ground on `steep`.
    """

    contacts: list[Contact]
    places: list[Array]
    lie: Array
    detour: Array
    missing: list[int]
    steep: list[int]


UNPLACED = Placed([], [], IDENTITY.linear, np.zeros((3, 1)), [], [])


def place_foot(creature: Creature, index: int, clip: Clip, contacts: list[Contact], setting: Setting) -> Placed:
    """Each support phase is laid out on the level, about where it was, and then put on the ground as one."""
    phases, leg = in_turn(contacts), creature.legs[index]
    if not phases:
        return UNPLACED
    ankle, size = clip.track(leg.foot).carry(leg.ankle), creature.build.size
    spans = [span_of(phase) for phase in phases]
    middles = np.array([(span.start + span.stop) // 2 for span in spans])
    steady = np.zeros(clip.count)  # a path must not turn a foot that is down
    for span, middle in zip(spans, middles, strict=True):
        steady[span] = setting.turning[middle] - setting.turning[span]
    to_floor = Affine.about(yawed(steady), ankle) if setting.belt is None else setting.belt.inverted()
    reach = Reach.of(creature, index, clip, setting.belt)
    level = [lay_out(clip, phase, to_floor, reach) for phase in phases]

    onto, detour = [IDENTITY] * len(phases), UNPLACED.detour
    missing = steep = np.zeros(len(phases), bool)
    if setting.seeks:
        flattest = np.array([span.start + int(ankle[2, span].argmin()) for span in spans])
        moves = [own.shifts[:, at - span.start] for own, at, span in zip(level, flattest, spans, strict=True)]
        spots, yaw = flat(ankle[:, flattest] + np.array(moves).T), (_heading(creature, index, clip) + steady)[flattest]
        shape = creature.build.legs[index]
        near = spots + Z * setting.floor[middles]
        holds = find_footholds(
            setting.terrain, shape.sole, Spots(near, yaw, clip.frames[middles]), shape.side, berth=_BERTH * size
        )
        laid, missing, steep = holds.frames @ Affine(yawed(yaw), spots).inverted(), holds.missing, holds.steep
        onto = [take(laid, slice(at, at + 1)) for at in range(len(phases))]
        detour = _between_footholds(ankle, spans, flat(holds.frames.origin - spots))

    kept, places, turns, down = [], [], np.zeros((3, clip.count)), np.zeros(clip.count, bool)
    for phase, span, own, lay in zip(phases, spans, level, onto, strict=True):
        turns[:, span], down[span] = to_vector(multiply(lay.linear, yawed(steady[span]))), True
        laid_out = [lay.carry(anchor) for anchor in own.anchors]
        grounded = [on_ground(clip, *pair, setting) for pair in zip(phase, laid_out, strict=True)]
        hangs = [
            setting.seeks and (a[2] - b[2]).min() > _OVERHANG * size for a, b in zip(laid_out, grounded, strict=True)
        ]
        for contact, anchor, place, is_over in zip(phase, laid_out, grounded, hangs, strict=True):
            if not is_over or all(hangs) or contact.edited:
                kept.append(contact)
                places.append(anchor + 0 * place if is_over else place)
    lands = np.array([span.start for span in spans])
    lie = from_vector(smooth(bridged(turns, down), 0.1 * setting.fps))
    return Placed(kept, places, lie, detour, lands[missing].tolist(), lands[steep].tolist())


def _between_footholds(ankle: Array, spans: list[slice], shifts: Array) -> Array:
    """(3, F): from each phase's shift (3, K) to the next as the foot covers the way, so that it passes no foothold."""
    covered = np.r_[0, (norm(flat(np.diff(ankle))) + 1e-9).cumsum()]
    ends = covered[[at for span in spans for at in (span.start, span.stop - 1)]]
    return np.array([np.interp(covered, ends, own) for own in shifts.repeat(2, 1)])


def place_rest(clip: Clip, contact: Contact, to_floor: Affine, setting: Setting) -> Array:
    """(3, frames) for a joint that the body rests on. It stays as high as the flesh round it keeps it."""
    (anchor,) = lay_out(clip, [contact], to_floor).anchors
    heights = setting.heights(track_of(clip, contact), clip.frames, contact.during) - setting.own_floor[contact.during]
    return np.asarray(on_ground(clip, contact, anchor, setting) + Z * max(float(np.median(heights)), 0))


def on_ground(clip: Clip, contact: Contact, anchor: Array, setting: Setting) -> Array:
    """(3, frames): the ground under an `anchor` (3, 1 or frames), going with the belt or with what carries it."""
    frames, terrain = clip.frames[contact.during], setting.terrain
    if setting.belt is not None or anchor.shape[1] > 1:
        track = flat(anchor if setting.belt is None else take(setting.belt, contact.during).carry(anchor))
        return np.asarray(track + Z * setting.ground(track, clip.frames, contact.during))
    middle = slice((contact.start + contact.end) // 2, (contact.start + contact.end) // 2 + 1)
    point = flat(anchor) + Z * setting.ground(anchor, clip.frames, middle)
    ride = terrain.riding(terrain.carriers(point, clip.frames[middle]), clip.frames[middle], frames)
    return widen(ride.carry(point), len(frames))


def _heading(creature: Creature, index: int, clip: Clip) -> Array:
    """(F,). A foot's left axis stays level as it rolls, so it gives the steadier heading."""
    leg = creature.legs[index]
    left = apply(clip.track(leg.foot).linear, (leg.to_print @ creature.stance.world(leg.foot)).inverted().linear[:, 1])
    return np.asarray(np.arctan2(-left[0], left[1]))
