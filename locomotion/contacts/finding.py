"""Finds a clip's contacts: of its heels and balls, and of whatever else it rests on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...maths.signals import smooth, spans
from ...maths.vectors import Array, Z, apply, flat, inverse, norm, unit
from ...progress import Work, part
from ...skeleton.clip import Clip
from ..creature import Creature
from ..parts import ORIGIN, Parts, sole_points
from .bare_soles import as_it_stands, trusted, upright
from .contact import Contact, Marker, track_of
from .lowest_points import as_they_land, as_they_lie
from .support import STILL, Support, Tracks, find_support, tidy, under_a_low_body, usual_cycle
from .trimming import trimming

HeightAt = Callable[[Array], Array]  # the height of the ground under points (3, ..., F)
_CYCLE = (0.22, 3.2)  # seconds that a stride may take, for a leg of 0.9 m
_LOW = 0.55  # of the height at which the hips stand
_ON_THE_FLOOR = 0.08  # of a leg


@dataclass(frozen=True)
class Found:
    """`contacts` has a list for each leg, and a last one for the rest of the body. They count the clip's samples.

    floor (F,): the height of the clip's own support, above the ground if it was given one.
    belt (3, F): the velocity, a frame, that is left out of a cycle on the spot; else zero.
    hips (3, F): the middle of the hips. `fps` is the frame rate that the clip's steps suggest.
    `soles` are each leg's heel and ball, and `heights` (L, 2, F) theirs.
    """

    contacts: list[list[Contact]]
    floor: Array
    belt: Array
    hips: Array
    fps: float
    soles: list[list[Marker]]
    heights: Array


@dataclass(frozen=True)
class Timing:
    """`life_size` is a leg's real length in metres. A clip that `loops` is given with its laps."""

    fps: float
    life_size: float
    loops: bool = False


def joints_of(creature: Creature, clip: Clip) -> Array:
    """(3, N, F): the legs' joints."""
    return np.stack([clip.track(bone).origin for leg in creature.legs for bone in leg.all_bones], 1)


def find_contacts(
    creature: Creature,
    parts: Parts,
    clip: Clip,
    timing: Timing,
    ground: HeightAt | None = None,
    known: Array | None = None,
) -> Work[Found]:
    """With a `ground`, the clip is taken to go up and down with that. When heels and balls are down may be `known`
    (L, 2, F).
    """
    size, fps = creature.build.size, timing.fps
    soles = [sole_points(creature, index)[:2] for index in range(len(creature.legs))]
    hips = np.mean([clip.track(leg.chain[0]).origin for leg in creature.legs], 0)
    feet = np.stack([np.stack([clip.track(bone).carry(point) for bone, point in sole], 1) for sole in soles], 1)
    for index, (leg, shape) in enumerate(zip(creature.legs, creature.build.legs, strict=True)):
        if not leg.skinned:
            feet[:, index] = trusted(clip, leg, shape.sole, feet[:, index])
    rests = np.stack([clip.track(rest.bone).origin for rest in parts.rests], 1)
    thickness = np.array([[rest.thickness] for rest in parts.rests])
    under = ground(feet) if ground else np.zeros(feet.shape[1:])
    feet[2] -= under
    rests[2] -= ground(rests) if ground else 0

    is_bare = not any(leg.skinned for leg in creature.legs)

    def support_at(rate: float) -> Support:
        times = clip.frames / rate
        velocity = np.gradient(hips / size, times, axis=1)
        lowest = (rests[2] - thickness / 3).min(0) / size
        return find_support(Tracks(feet / size, times), lowest, velocity, timing.loops, is_bare)

    yield 0.1
    support = support_at(fps)
    yield 0.4
    seconds = usual_cycle(support.down) / fps / np.sqrt(timing.life_size / 0.9)
    if seconds and np.median(support.pace) * seconds > 0.3 and not _CYCLE[0] < seconds < _CYCLE[1]:
        fps *= seconds / 1.15
        support = support_at(fps)
    support = support if known is None else replace(support, down=known)
    flesh = np.array([_flesh(clip, parts, rest.bone) for rest in parts.rests])
    lowest = np.minimum(feet[2].min((0, 1)), (rests[2] - flesh).min(0)) / size
    stands = (hips[2] - under.mean((0, 1))) / size - support.floor > _LOW * creature.build.hips[2].mean() / size
    support = replace(support, floor=under_a_low_body(support.floor, stands, lowest))
    resting = _resting(creature, parts, Tracks(rests / size, clip.frames / fps), support)
    origin = 0.0 if ground else float(np.median(clip.armature.origin[2]))
    if not (_is_borne(creature, clip, support, origin, bool(resting)) if known is None else known.any() or resting):
        nothing: list[list[Contact]] = [[] for _ in range(len(soles) + 1)]
        return Found(nothing, support.floor * size, 0 * hips, hips, fps, soles, feet[2])

    yield 0.5
    contacts, floor = [], support.floor * size
    for index, (leg, down) in enumerate(zip(creature.legs, support.down, strict=True)):
        sole = soles[index]
        if not leg.skinned:
            sole = as_it_stands(clip, leg, sole, down, floor + under[index, 1], size)
        soles[index] = sole
        held = list(zip(soles[index], _heel_then_ball(down), strict=True))[int(leg.pointed) :]
        own = [Contact(*marker, start, stop - 1) for marker, flags in held for start, stop in spans(flags)]
        own = [upright(clip, one) if one.bone == leg.bones.toe and not leg.skinned else one for one in own]
        contacts.append(sorted(as_they_lie(clip, own, leg, parts, size), key=lambda contact: contact.start))
    way = hips[:, :: clip.count // 2000 + 1]
    travel = norm(flat(np.ptp(smooth(way, way.shape[1] / 4), axis=1, keepdims=True)))[0] / size
    is_on_the_spot = np.median(norm(support.belt)) * np.ptp(clip.frames) / fps > 4 * travel
    belt = _belt_on_the_spot(clip, contacts, fps, timing.loops) if is_on_the_spot else 0 * hips
    contacts = yield from part(trimming(creature, clip, contacts, belt, fps), 0.6, 1)
    contacts = [
        [_as_stored(contact) for contact in as_they_land(clip, own, leg, parts, size)]
        for leg, own in zip(creature.legs, contacts, strict=True)
    ]
    return Found([*contacts, resting], floor, belt, hips, fps, soles, feet[2])


def _flesh(clip: Clip, parts: Parts, bone: str) -> Array:
    """(F,): how far its skin reaches below its joint."""
    return np.asarray(-(parts.outline.get(bone, ORIGIN).T @ clip.track(bone).linear[2]).min(0))


def _as_stored(contact: Contact) -> Contact:
    """So that planting again, with the stored contacts, gives the same keys."""
    return replace(contact, point=contact.point.astype(np.float32).astype(float))


def _is_borne(creature: Creature, clip: Clip, support: Support, origin: float, rests: bool) -> bool:
    """Whether there is a floor: most feet stand as on one, or it is where floors are and something shows it.

    Floors are at height 0, or at the armature's `origin`. The body `rests` on more than its feet.
    """
    size, down = creature.build.size, np.asarray(support.down.any(1))
    stands = []
    for leg, shape, own in zip(creature.legs, creature.build.legs, down, strict=True):
        foot = clip.track(leg.foot)
        if leg.pointed:
            drop = clip.track(leg.chain[0]).origin[2] - foot.carry(leg.ankle)[2]
            is_upright = np.abs(drop - shape.hip[2]) < 0.25 * size
        else:
            up = apply(inverse((leg.to_print @ creature.stance.world(leg.foot)).linear), Z)
            is_upright = unit(apply(foot.linear, up))[2] > 0.9
        stands.append((own & is_upright).sum() > 0.2 * own.sum())
    off, standing = min(np.abs(support.floor - level).min() for level in (0, origin / size)), np.mean(stands)
    if support.belt.any():
        return bool((standing > 0.3 and not support.lurches) or off < 3 * _ON_THE_FLOOR)
    steps = np.median(support.pace) > 0.3 and down.any(1).all()
    return bool(standing > (0.3 if steps else 0.7) or (off < _ON_THE_FLOOR and (standing > 0.3 or rests or steps)))


def _heel_then_ball(down: Array) -> tuple[Array, Array]:
    """In each support phase the ball holds from its first touch to its last, and the heel only before and after."""
    ball = np.zeros(down.shape[1], bool)
    for start, stop in spans(np.asarray(down.any(0))):
        if len(touches := start + np.flatnonzero(down[1, start:stop])):
            ball[touches[0] : touches[-1] + 1 if stop - touches[-1] > 0.25 * (stop - start) else stop] = True
    return down.any(0) & ~ball, ball


def _resting(creature: Creature, parts: Parts, tracks: Tracks, support: Support) -> list[Contact]:
    """The joints that lie still on the floor, and are far lower than when the creature stands."""
    size, contacts = creature.build.size, []
    slow = tracks.speed(support.belt) < STILL + 0.27 * support.pace
    for rest, heights, still in zip(parts.rests, tracks.steady[2] - support.floor, slow, strict=True):
        down = still & (heights * size < min(rest.thickness, 0.4 * creature.head(rest.bone)[2, 0])) & rest.grips
        tidy(down, tracks.fps)
        runs = [(start, stop) for start, stop in spans(down) if stop - start >= 0.12 * tracks.fps]
        contacts += [Contact(rest.bone, ORIGIN, start, stop - 1) for start, stop in runs]
    return contacts


def _belt_on_the_spot(clip: Clip, contacts: list[list[Contact]], fps: float, loops: bool) -> Array:
    """(3, F): the velocity of the contacts, a frame. It is one velocity, unless a long clip plainly changes it."""
    moves, lengths = np.zeros((3, clip.count)), np.zeros(clip.count)
    for contact in (contact for own in contacts for contact in own):
        moves[:, contact.start : contact.end] += flat(np.diff(track_of(clip, contact)))
        lengths[contact.start : contact.end] += np.diff(clip.frames[contact.during])
    even = moves.sum(1, keepdims=True) / max(lengths.sum(), 1e-9)
    local = (smooth(moves, 1.5 * fps) + 1e-6 * even) / (smooth(lengths, 1.5 * fps) + 1e-6)
    is_even = loops or clip.count < 3 * fps or np.percentile(norm(local - even), 90) < 0.15 * norm(even)[0]
    return np.asarray(even.repeat(clip.count, 1) if is_even else local)
