"""Relaxes a walker's fingers from the flat hand of a bind pose."""

from __future__ import annotations

from itertools import pairwise
from math import dist

import numpy as np

from ...maths.rotations import about, from_vector
from ...maths.vectors import Array, X, Z, across, angle_about, bend_vectors, cross, dot, multiply, norm, unit
from ...skeleton.anatomy.names import is_end_marker
from ...skeleton.anatomy.roles import Role
from ..creature import ArmBones
from .walker import Walker

# Of a hand at rest, by eye: the bends of a finger's three joints, from the knuckle, and of a thumb's.
_FINGER, _THUMB = np.radians([28, 34, 16]), np.radians([0, 12, 14])
_SAME = 0.05  # of a bone's length
_MORE_EACH = 0.12  # from the index finger to the little one
_CLOSING, _THUMB_CLOSING = 0.6, 0.55  # of a finger's spread


def relax_hand(walker: Walker, arm: ArmBones) -> None:
    """A finger that is curled already gets only what it lacks."""
    creature, amount = walker.creature, walker.amounts.relax_hands
    fingers = _fingers(walker, arm)
    if not fingers or not amount:
        return
    wrist, side = creature.head(arm.hand), np.sign(creature.head(arm.root)[1])
    ways = [unit(creature.head(finger[-1]) - wrist) for finger in fingers]
    along = unit(np.median(ways, 0))
    # The thumb starts nearest the wrist. With none to go by, the hand is taken to lie as in a T-pose.
    reach = [dot(creature.head(finger[min(1, len(finger) - 1)]) - wrist, along)[0] for finger in fingers]
    thumb = int(np.argmin(reach)) if len(fingers) > 1 and min(reach) < 0.8 * np.median(reach) else -1
    knuckles = [creature.head(finger[-min(len(finger), 3)]) for index, finger in enumerate(fingers) if index != thumb]
    to_thumb = unit(across(creature.head(fingers[thumb][-1]) - wrist if thumb >= 0 else X, along), Z)
    knuckles.sort(key=lambda knuckle: -dot(knuckle, to_thumb)[0])
    edge = unit(across(knuckles[0] - knuckles[-1], along), to_thumb) * -side
    order = np.argsort(np.argsort([-dot(way, to_thumb)[0] for way in ways]))
    for index, finger in enumerate(fingers):
        bends = _THUMB if index == thumb else _FINGER * (1 + _MORE_EACH * (order[index] - 2))
        _curl(
            walker,
            finger,
            (along, edge),
            bends * amount,
            (_THUMB_CLOSING if index == thumb else _CLOSING) * min(amount, 1),
        )


def _fingers(walker: Walker, arm: ArmBones) -> list[list[str]]:
    """Each from the hand to a tip, if it has two joints or more."""
    skeleton, roles, fingers = walker.creature.skeleton, walker.parts.roles, []
    for tip in skeleton.descendants(arm.hand):
        if roles.get(tip) == Role.FINGER and all(
            roles.get(child) != Role.FINGER for child in skeleton.children_of(tip)
        ):
            path = skeleton.path(arm.hand, tip, f"Arm '{arm.name}'")[1:]
            forks = [at + 1 for at, bone in enumerate(path[:-1]) if len(skeleton.children_of(bone)) > 1]
            fingers.append(path[max(forks, default=0) :])
    return [finger for finger in fingers if len(finger) > 1]


def _control(walker: Walker, name: str) -> str:
    """The bone itself or, if constraints pose it, the free one that lies just where it does."""
    skeleton, bone = walker.creature.skeleton, walker.creature.skeleton[name]
    if walker.is_free(name):
        return name
    near = np.flatnonzero(norm(skeleton.heads - skeleton.heads[:, [skeleton.index[name]]]) < _SAME * bone.length)
    beside = [skeleton.bones[index] for index in near if walker.is_free(skeleton.names[index])]
    twins = [twin.name for twin in beside if dist(twin.tail, bone.tail) < _SAME * bone.length]
    return max(twins, key=lambda twin: twin in walker.creature.body.shaped, default="")


def _curl(walker: Walker, finger: list[str], hand: tuple[Array, Array], bends: Array, closing: float) -> None:
    """`hand` is the way along it and the axis that its fingers close about."""
    (along, edge), skeleton = hand, walker.creature.skeleton
    links = [b - a for a, b in pairwise(map(walker.creature.head, finger))]
    if min(norm(link)[0] for link in links) < 1e-4 * walker.build.size:
        return
    # A fourth bone is one of the palm if it is the longest, and else only marks the tip.
    bones = finger[:-1] if is_end_marker(skeleton, finger[-1]) else finger
    first = int(len(bones) > 3 and norm(links[0])[0] > 1.2 * norm(links[1])[0])
    ways = [along, *map(unit, links), unit(links[-1])]
    for at, bend in zip(range(first, len(bones)), bends, strict=False):
        axis = unit(across(edge, ways[at + 1]), edge)
        turn = about(axis, np.clip(bend - angle_about(axis, ways[at], ways[at + 1]), 0, bend))
        if at == first:
            palm = cross(edge, along)
            turn = multiply(from_vector(bend_vectors(across(ways[at + 1], palm), along) * closing), turn)
        if control := _control(walker, bones[at]):
            walker.turn(control, turn)
