"""A clip's feet as Blender plays them: their soles, and the contacts found from those."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bpy.types import Scene

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.signals import spans
from ...maths.vectors import Array, Z, apply, inverse
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.motion import Motion, Wanted
from ...rig.scene.sampling import read_now
from ...rig.scene.validation import check_transforms
from ...rig.settings.contacts import Held
from ..cycles import stray_first_frame
from ..measuring import Creature, LegRig
from .stillness import even_drift, find_pivots
from .support import Support, find_support, usual_cycle

Ground = Callable[[Array], Array]  # the height of the ground under points (3, ..., F)
_CYCLE = (0.22, 3.2)  # seconds that a stride may take, for a leg of 0.9 m


def leg_bones(leg: LegRig) -> list[str]:
    return list(dict.fromkeys([*leg.chain, leg.foot, *leg.toes]))


def read_clip(scene: Scene, creature: Creature, frames: Array, others: list[str]) -> Motion:
    """The legs, the body, and the bones `others`."""
    bones = {"", creature.body.bone, *others, *(bone for leg in creature.legs for bone in leg_bones(leg))}
    places = {creature.place(bone) for bone in bones}
    motion = read_now(scene, Wanted(places), frames, Dependencies())
    check_transforms(f"The clip of '{creature.rig.name}'", motion, [], places)
    return motion


def world_of(creature: Creature, motion: Motion, bone: str) -> Affine:
    world, count = motion.world(creature.place(bone)), len(motion.frames)
    return Affine(widen(world.linear, count), widen(world.origin, count))


def joints_of(creature: Creature, motion: Motion) -> Array:
    """(3, N, F): the legs' joints."""
    return np.stack([world_of(creature, motion, bone).origin for leg in creature.legs for bone in leg_bones(leg)], 1)


def without_stray_pose(scene: Scene, creature: Creature, frames: Array) -> Array:
    """The frames, less a first one that is an added T-pose."""
    stray = len(frames) > 5 and stray_first_frame(joints_of(creature, read_clip(scene, creature, frames[:12], [])))
    return frames[int(stray) :]


@dataclass(frozen=True)
class ClipFeet:
    """`hips` (3, F) is the middle of the hips. `fps` is the frame rate that the clip's steps suggest.

    `soles` are each leg's heel and ball, as a bone and a point of it, and `heights` (L, 2, F) theirs.
    """

    stances: Support
    contacts: list[list[Held]]
    hips: Array
    fps: float
    soles: list[list[tuple[str, Array]]]
    heights: Array


def find_contacts(
    creature: Creature, motion: Motion, fps: float, life_size: float, ground: Ground | None = None
) -> ClipFeet:
    """The clip is taken to stand on a plane or, if that is given, on the `ground`."""
    size = creature.build.size
    hips = np.mean([world_of(creature, motion, leg.chain[0]).origin for leg in creature.legs], 0)
    points = [sole_points(creature, index) for index in range(len(creature.legs))]
    worlds = [[world_of(creature, motion, bone) for bone, _ in own] for own in points]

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

    stances = find_support(tracks(), hips, size, fps)
    seconds = usual_cycle(stances.down) / fps / np.sqrt(life_size / 0.9)
    if seconds and not _CYCLE[0] < seconds < _CYCLE[1]:
        fps *= seconds / 1.15
        stances = find_support(tracks(), hips, size, fps)
    markers = tracks()
    for index, own in enumerate(points):
        # Rigs are not all built with flat feet: make the sole level as the clip stands on it.
        heights, both = markers[2, index], stances.down[index].all(0)
        if both.any():
            rise = float(np.median((heights[0] - heights[1])[both]))
            higher = int(rise < 0)
            frame = np.flatnonzero(both)[np.abs((heights[0] - heights[1])[both] - rise).argmin()]
            own[higher] = (
                own[higher][0],
                own[higher][1] - apply(inverse(worlds[index][higher].linear[..., [frame]]), Z * abs(rise)),
            )
    points = [[(bone, point.astype(np.float32).astype(float)) for bone, point in own] for own in points]  # as stored
    first, contacts = int(motion.frames[0]), []
    for leg, own, down in zip(creature.legs, points, stances.down, strict=True):
        parts = list(zip(own, _heel_then_ball(down), strict=True))[int(leg.pointed) :]
        contacts.append(
            [Held(*point, first + start, first + stop - 1) for point, flags in parts for start, stop in spans(flags)]
        )
    return ClipFeet(stances, contacts, hips, fps, points, markers[2])


def true_contacts(creature: Creature, motion: Motion, feet: ClipFeet) -> tuple[list[list[Held]], Array]:
    """The found contacts, but where a foot is locked, the very points and frames on which it is; and the drift."""
    drift, down = feet.stances.drift, feet.stances.down
    if feet.stances.in_place:
        markers = np.stack([world_of(creature, motion, bone).carry(p) for sole in feet.soles for bone, p in sole], 1)
        even = even_drift(markers, down.reshape(-1, down.shape[-1]), creature.build.size)
        drift = drift if even is None else even
    first, size, contacts = int(motion.frames[0]), creature.build.size, []
    for found, sole, down, heights in zip(feet.contacts, feet.soles, feet.stances.down, feet.heights, strict=True):
        worlds = [world_of(creature, motion, bone) for bone, _ in sole]
        bones, own = [Affine(world.linear, world.origin - drift) for world in worlds], []
        for stance in spans(down.any(0)):
            pivots = find_pivots(bones, [point for _, point in sole], heights, stance, size)
            locked = [Held(sole[p.marker][0], p.point, first + p.start, first + p.end) for p in pivots]
            own += locked or [held for held in found if stance[0] <= held.start - first < stance[1]]
        contacts.append(own)
    return contacts, drift


def sole_points(creature: Creature, index: int) -> list[tuple[str, Array]]:
    """The heel and the ball, each as a bone and a point (3, 1) of it. They are one on a pointed leg."""
    leg, sole = creature.legs[index], creature.build.legs[index].sole
    toe = leg.settings.toe or leg.foot
    ball = sole.ball * (1, 1, 0)
    if leg.settings.toe:
        ball = leg.to_print.carry(creature.stance[toe].origin)[:, 0] * (1, 1, 0)
    return [(leg.foot, creature.on_bone(leg, leg.foot, sole.heel)), (toe, creature.on_bone(leg, toe, ball))]


def _heel_then_ball(down: Array) -> tuple[Array, Array]:
    """In each stance the ball holds from its first touch to its last, and the heel only before and after."""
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
