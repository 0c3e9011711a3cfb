"""Finds a clip's contacts from the heels and balls of its feet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.signals import spans
from ...maths.vectors import Array, Z, apply, inverse
from ...skeleton.clip import Clip
from ..creature import Creature
from .contact import Contact, Marker
from .stillness import even_drift, locked_contacts
from .support import Support, find_support, usual_cycle

HeightAt = Callable[[Array], Array]  # the height of the ground under points (3, ..., F)
_CYCLE = (0.22, 3.2)  # seconds that a stride may take, for a leg of 0.9 m


def joints_of(creature: Creature, clip: Clip) -> Array:
    """(3, N, F): the legs' joints."""
    return np.stack([clip.track(bone).origin for leg in creature.legs for bone in leg.all_bones], 1)


@dataclass(frozen=True)
class ClipFeet:
    """`hips` (3, F) is the middle of the hips. `fps` is the frame rate that the clip's steps suggest.

    `soles` are each leg's heel and ball, as a bone and a point of it, and `heights` (L, 2, F) theirs.
    """

    support: Support
    contacts: list[list[Contact]]
    hips: Array
    fps: float
    soles: list[list[Marker]]
    heights: Array


def find_contacts(
    creature: Creature, clip: Clip, fps: float, life_size: float, ground: HeightAt | None = None
) -> ClipFeet:
    """The clip is taken to stand on a plane or, if that is given, on the `ground`."""
    size = creature.build.size
    hips = np.mean([clip.track(leg.chain[0]).origin for leg in creature.legs], 0)
    points = [sole_points(creature, index) for index in range(len(creature.legs))]
    worlds = [[clip.track(bone) for bone, _ in own] for own in points]

    def tracks() -> Array:
        markers = np.stack(
            [
                np.stack([w.carry(p) for w, (_, p) in zip(*pair, strict=True)], 1)
                for pair in zip(worlds, points, strict=True)
            ],
            1,
        )
        markers[2] -= ground(markers) if ground else 0
        return markers

    support = find_support(tracks(), hips, size, fps)
    seconds = usual_cycle(support.down) / fps / np.sqrt(life_size / 0.9)
    if seconds and not _CYCLE[0] < seconds < _CYCLE[1]:
        fps *= seconds / 1.15
        support = find_support(tracks(), hips, size, fps)
    markers = tracks()
    for index, own in enumerate(points):
        # Rigs are not all built with flat feet: make the sole level as the clip stands on it.
        heights, both = markers[2, index], support.down[index].all(0)
        if both.any():
            rise = float(np.median((heights[0] - heights[1])[both]))
            higher = int(rise < 0)
            frame = np.flatnonzero(both)[np.abs((heights[0] - heights[1])[both] - rise).argmin()]
            own[higher] = (
                own[higher][0],
                own[higher][1] - apply(inverse(worlds[index][higher].linear[..., [frame]]), Z * abs(rise)),
            )
    points = [[(bone, point.astype(np.float32).astype(float)) for bone, point in own] for own in points]  # as stored
    first, contacts = int(clip.frames[0]), []
    for leg, own, down in zip(creature.legs, points, support.down, strict=True):
        parts = list(zip(own, _heel_then_ball(down), strict=True))[int(leg.pointed) :]
        contacts.append(
            [Contact(*point, first + start, first + stop - 1) for point, flags in parts for start, stop in spans(flags)]
        )
    return ClipFeet(support, contacts, hips, fps, points, markers[2])


def true_contacts(creature: Creature, clip: Clip, feet: ClipFeet) -> tuple[list[list[Contact]], Array]:
    """The found contacts, but where a foot is locked, the very points and frames on which it is; and the drift."""
    drift, down = feet.support.drift, feet.support.down
    if feet.support.in_place:
        markers = np.stack([clip.track(bone).carry(p) for sole in feet.soles for bone, p in sole], 1)
        even = even_drift(markers, down.reshape(-1, down.shape[-1]), creature.build.size)
        drift = drift if even is None else even
    first, size, contacts = int(clip.frames[0]), creature.build.size, []
    for found, sole, down, heights in zip(feet.contacts, feet.soles, feet.support.down, feet.heights, strict=True):
        worlds, own = {bone: clip.track(bone) for bone, _ in sole}, list[Contact]()
        bones = {bone: Affine(world.linear, world.origin - drift) for bone, world in worlds.items()}
        for phase in spans(down.any(0)):
            locked = [contact.shifted(first) for contact in locked_contacts(bones, sole, heights, phase, size)]
            own += locked or [contact for contact in found if phase[0] <= contact.start - first < phase[1]]
        contacts.append(own)
    return contacts, drift


def sole_points(creature: Creature, index: int) -> list[Marker]:
    """The heel and the ball, each as a bone and a point (3, 1) of it. They are one on a pointed leg."""
    leg, sole = creature.legs[index], creature.build.legs[index].sole
    toe = leg.bones.toe or leg.foot
    ball = sole.ball * (1, 1, 0)
    if leg.bones.toe:
        ball = leg.to_print.carry(creature.stance.world(toe).origin)[:, 0] * (1, 1, 0)
    return [(leg.foot, creature.on_bone(leg, leg.foot, sole.heel)), (toe, creature.on_bone(leg, toe, ball))]


def _heel_then_ball(down: Array) -> tuple[Array, Array]:
    """In each support phase the ball holds from its first touch to its last, and the heel only before and after."""
    heel, ball = np.zeros((2, down.shape[1]), bool)
    for start, stop in spans(np.asarray(down.any(0))):
        touches = start + np.flatnonzero(down[1, start:stop])
        if not len(touches):
            heel[start:stop] = True
            continue
        first, last = touches[0], touches[-1] if stop - touches[-1] > 0.25 * (stop - start) else stop - 1
        ball[first : last + 1] = True
        heel[start : first + 1] |= first > start
        heel[last:stop] |= last < stop - 1
    return heel, ball
