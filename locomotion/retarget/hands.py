"""What other proportions would spoil: hands that meet or touch the floor, and arms that clear the body."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.rotations import about, from_vector, same_sign, to_quaternion
from ...maths.signals import smooth
from ...maths.vectors import (
    Array,
    Y,
    Z,
    apply,
    clip,
    cross,
    dot,
    multiply,
    norm,
    smoothstep,
    transpose,
    unapply,
    unit,
)
from ...skeleton.anatomy.roles import Role
from ...skeleton.natural.physique import Physique
from ..creature import Creature
from ..parts import Parts
from .body import FROM_BODY_AXES, Body
from .double import Double
from .performance import Performance

# Of a leg: from where a palm's gap begins to count, to where it is kept in full.
_MEET, _TOUCH = (0.3, 0.12), (0.4, 0.12)
_SOFT = 0.7  # of an arm's radius, which must clear the body
_TAUT = 0.97  # of an arm
_ROUNDS, _EASES = 6, 0.1  # the second in seconds
_BULKY = (Role.PELVIS, Role.SPINE, Role.THIGH, Role.UPPER_ARM, Role.FOREARM)


@dataclass(frozen=True)
class Solid:
    """A bone's skin, as a rod from `start` to `end` (3, 1) in creature space with a half `width` and `depth`."""

    bone: str
    start: Array
    end: Array
    width: float
    depth: float


@dataclass(frozen=True)
class Flesh:
    """`outline` has each bone's outermost points (3, K) in creature space. A bare skeleton has no `solids`."""

    solids: list[Solid]
    outline: dict[str, Array]


def flesh_of(body: Body, physique: Physique, creature: Creature, parts: Parts) -> Flesh:
    outline = {
        bone: (creature.to_creature @ creature.stance.world(bone)).carry(points)
        for bone, points in parts.outline.items()
        if bone in body.parents
    }
    into, solids = multiply(FROM_BODY_AXES, transpose(physique.axes)), []
    for bone, bulk in physique.bulks.items():
        if bone in body.parents and physique.role(bone) in _BULKY and not bulk.is_guessed:
            head = physique.standing.stance.world(bone).origin
            start, end = (body.heads[bone] + apply(into, point - head) for point in (bulk.start, bulk.end))
            if physique.role(bone) == Role.PELVIS and bone in outline:  # a belly hangs below its bone
                start = start + unit(end - start, Z) * min(
                    dot(outline[bone] - start, unit(end - start, Z)).min() / 2, 0
                )
            solids.append(Solid(bone, start, end, bulk.width, bulk.depth))
    return Flesh(solids, outline)


def keep_arms_out(double: Double, solids: Sequence[Solid], fps: float) -> None:
    """Each arm swings out from its shoulder, by as little as clears the trunk and the thighs."""
    body = double.body
    sleeves = {bone for side in body.keys("arm") for bone in body.lines[f"reach {side}"]}
    girths = {solid.bone: _SOFT * min(solid.width, solid.depth) for solid in solids}
    trunk = [(solid, double.move_of(solid.bone)) for solid in solids if solid.bone not in sleeves]
    for side in body.keys("arm") if trunk else ():
        (upper, lower), last = body.lines[f"arm {side}"], body.one(f"reach {side}")
        radius = np.full((4, 1), girths.get(lower, 0.0))
        radius[0] = min(radius[0, 0], girths.get(upper, np.inf))
        shoulder, elbow, hand = double.head(upper), double.head(lower), double.move_of(last)
        wrist, palm = (hand.carry(body.points[f"{name} {side}"]) for name in ("wrist", "palm"))
        levers = np.stack([elbow, (elbow + wrist) / 2, wrist, palm], 1) - shoulder[:, None]
        swing = np.zeros((3, double.count))
        for _ in range(_ROUNDS):
            now, push = apply(from_vector(swing)[:, :, None], levers), np.zeros(levers.shape)
            for solid, move in trunk:
                own = unapply(move.linear[:, :, None], now + (shoulder - move.origin)[:, None])
                out = apply(move.linear[:, :, None], _way_out(solid, own, radius))
                push = np.where(norm(out) > norm(push), out, push)
            turns = cross(now, push) / dot(now, now)
            swing = swing + smooth(np.take_along_axis(turns, norm(turns).argmax(0)[None, None], 1)[:, 0], _EASES * fps)
        if swing.any():
            double.orient(upper, multiply(from_vector(swing), double.turn_of(upper)))


def _way_out(solid: Solid, points: Array, radius: Array) -> Array:
    """(3, K, F): the shortest steps that take points of creature space that far from it. Its ends are open."""
    along, start = unit(solid.end - solid.start, Z)[:, None], solid.start[:, None]
    wide = unit(Y[:, None] - along * dot(Y[:, None], along), Z[:, None])
    deep, offsets, length = cross(along, wide), points - start, norm(solid.end - solid.start)
    axes = [dot(offsets, axis) / (half + radius) for axis, half in ((wide, solid.width), (deep, solid.depth))]
    share, height = np.maximum(np.hypot(*axes), 0.2), dot(offsets, along)
    within = smoothstep(np.maximum(-height, height - length), min(solid.width, solid.depth) / 2, 0)
    return np.asarray((offsets - along * height) * np.maximum(1 / share - 1, 0) * within)


def palm_goals(double: Double, played: Performance, place: Callable[[Array], Array], fps: float) -> dict[str, Array]:
    """By side: where each palm (3, F) is to be."""
    body, size = double.body, played.body.length
    sides = [side for side in body.keys("arm") if f"palm {side}" in played.tracks]
    palms = {side: double.move_of(body.one(f"reach {side}")).carry(body.points[f"palm {side}"]) for side in sides}
    theirs = {side: played.tracks[f"palm {side}"] for side in sides}
    if len(sides) == 2:
        share = smooth(smoothstep(norm(theirs["L"] - theirs["R"]) / size, *_MEET), _EASES * fps)
        gap = palms["L"] - palms["R"]
        gap = gap + (place(theirs["L"]) - place(theirs["R"]) - gap) * share
        reaches = {side: reach_of(double, side, palm) for side, palm in palms.items()}
        for _ in range(_ROUNDS):  # straight arms can only meet nearer the body
            miss = gap - palms["L"] + palms["R"]
            for side, sign in (("L", 0.5), ("R", -0.5)):
                (centre, most), way = reaches[side], palms[side] + sign * miss - reaches[side][0]
                palms[side] = centre + way * most / np.maximum(norm(way), most)
    for side in sides:
        share = smooth(smoothstep((theirs[side][2] - played.floor) / size, *_TOUCH), _EASES * fps)
        palms[side] = palms[side] + Z * (place(theirs[side])[2] - palms[side][2]) * clip(share, 0, 1)
    return palms


def reach_of(double: Double, side: str, palm: Array) -> tuple[Array, Array]:
    """The centre (3, F) and the radius (F,) of the places that a `palm` can get to, as its hand is turned."""
    body, (upper, lower) = double.body, double.body.lines[f"arm {side}"]
    wrist = body.points[f"wrist {side}"]
    centre = double.head(upper) + palm - double.move_of(body.one(f"reach {side}")).carry(wrist)
    length = norm(body.heads[lower] - body.heads[upper]) + norm(wrist - body.heads[lower])
    return centre, np.maximum(_TAUT * length, norm(palm - centre))


def share_roll(double: Double, side: str, paired: Container[str]) -> None:
    """A forearm's twist bones take the hand's roll, each by how far down it lies, unless they are `paired`."""
    body, (forearm, hand) = double.body, (double.body.one(f"{line} {side}") for line in ("arm", "hand"))
    link, carried, kept = body.heads[hand] - body.heads[forearm], double.turn_of(forearm), double.turn_of(hand)
    turn = same_sign(to_quaternion(multiply(transpose(carried), kept)))
    roll = 2 * np.arctan2(dot(turn[1:], unit(link)), turn[0])
    roll = np.unwrap(roll) - 2 * np.pi * np.rint(np.median(np.unwrap(roll)) / (2 * np.pi))
    for bone in (bone for bone in body.lines[f"twist {side}"] if bone not in paired):
        share = dot(body.heads[bone] - body.heads[forearm], link) / dot(link, link)
        double.orient(bone, multiply(carried, about(unit(link), roll * clip(share, 0, 1))))
        double.orient(hand, kept)
