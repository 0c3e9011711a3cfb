"""A hand as something that grasps: which way its palm faces, and how its fingers close."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, nearest_rotation
from ...maths.vectors import Array, across, apply, cross, dot, from_columns, norm, unapply, unit
from ..anatomy.roles import Role
from ..natural.physique import BodyLimb, Physique

# Shares of a hand's length, from the wrist to the fingertips, as on an adult.
PALM, HALF_WIDTH = 0.45, 0.23
_HALF_THICKNESS, _FINGER_RADIUS = (0.06, 0.25), 0.045
_THUMB_REACH = 0.8  # of the other fingers': a thumb's second joint is nearer the wrist
_FIST, _THUMB_IN_FIST = np.radians([70, 80, 55]), np.radians([40, 30, 35])
_CLOSING_STEPS = 16


@dataclass(frozen=True)
class Finger:
    """`bones` bend about `axis` (3, 1), each by up to `fist` radians. `joints` (3, K + 1) are their heads and the tip.

    Both are in the hand's rigid frame. `own_axes` have that axis in each bone's.
    """

    bones: list[str]
    joints: Array
    axis: Array
    own_axes: list[Array]
    fist: Array
    is_thumb: bool = False


@dataclass(frozen=True)
class Hand:
    """In the hand bone's rigid frame and in world lengths: `palm` (3, 1) is the middle of the palm's skin, and the
    columns of `axes` (3, 3, 1) are the way along the fingers, the way that the palm faces, and their cross product.

    `arm` has the lengths of the upper arm and the forearm, and `size` is a leg's.
    """

    limb: BodyLimb
    axes: Array
    palm: Array
    length: float
    fingers: list[Finger]
    arm: tuple[float, float]
    size: float


def measure_hand(physique: Physique, limb: BodyLimb, size: float) -> Hand:
    """For a body whose leg is `size` long in the world now."""
    skeleton, scale = physique.standing, size / physique.size
    bone = skeleton.stance.world(limb.end)
    frame, lines = nearest_rotation(bone.linear), _finger_lines(physique, limb.end)
    joints = [(_joints(physique, line) - bone.origin) * scale for line in lines]
    tips = (bone.carry(limb.tips) - bone.origin) * scale
    length = float(max(norm(own).max() for own in (tips, *joints)))
    thumb = _thumb(joints)
    others = [own for index, own in enumerate(joints) if index != thumb]
    along = unit(np.mean([own[:, -1:] for own in others] or [tips], 0))
    # With no thumb to go by, the hand lies as in a T-pose: in the plane that its elbow bends in.
    to_thumb = cross(apply(physique.axes, limb.normal), along)
    if thumb >= 0:
        knuckles = sorted((own[:, -4:][:, :1] for own in others), key=lambda own: norm(own - joints[thumb][:, 1:2])[0])
        to_thumb = unit(across(knuckles[0] - knuckles[-1], along), unit(across(joints[thumb][:, -1:], along), to_thumb))
    normal, fingers = unit(cross(along, to_thumb)) * limb.side, []
    for index, (line, own) in enumerate(zip(lines, joints, strict=True)):
        bones, own = line[: own.shape[1] - 1][-3:], own[:, -4:]
        axis = unit(cross(own[:, -1:] - own[:, :1], normal))
        own_axes = [unapply(nearest_rotation(skeleton.stance.world(name).linear), axis) for name in bones]
        fist = (_THUMB_IN_FIST if index == thumb else _FIST)[: len(bones)]
        fingers.append(Finger(bones, unapply(frame, own), unapply(frame, axis), own_axes, fist, index == thumb))
    bulk, skin = physique.bulks.get(limb.end), 0.0
    if bulk and not bulk.is_guessed:
        middle = dot((bulk.start + bulk.end) / 2 - bone.origin, normal)[0]
        skin = (middle + min(bulk.width, bulk.depth)) * scale
    palm = along * PALM * length + normal * np.clip(skin, *np.multiply(_HALF_THICKNESS, length))
    along, normal, palm = (unapply(frame, own) for own in (along, normal, palm))
    upper, lower = (skeleton.distance(limb.hinges[0], end) * scale for end in (limb.bones[0], limb.end))
    return Hand(limb, from_columns(along, normal, cross(along, normal)), palm, length, fingers, (upper, lower), size)


def _finger_lines(physique: Physique, hand: str) -> list[list[str]]:
    """From the last fork down to each fingertip."""
    skeleton, lines = physique.standing, []
    for tip in skeleton.descendants(hand):
        if physique.role(tip) == Role.FINGER and not skeleton.children_of(tip):
            line = [tip]
            while (above := skeleton[line[0]].parent) != hand and len(skeleton.children_of(above)) == 1:
                line.insert(0, above)
            lines.append(line)
    return [line for line in lines if len(line) > 1]


def _joints(physique: Physique, line: list[str]) -> Array:
    """(3, K), in the stance's world: the bones' heads, and the tip unless the last bone only marks it."""
    skeleton, last = physique.standing, physique.standing.index[line[-1]]
    heads = skeleton.heads[:, [skeleton.index[bone] for bone in line]]
    if skeleton.markers[last]:
        return heads
    tip = skeleton.ends[:, [last]] if skeleton.true_ends[last] else 2 * heads[:, -1:] - heads[:, -2:-1]
    return np.concatenate([heads, tip], 1)


def _thumb(fingers: list[Array]) -> int:
    """Its index among fingers with these joints (3, K), counted from the wrist; -1 if none stands out."""
    reaches = [norm(joints[:, -3:])[0] for joints in fingers]
    if len(fingers) < 2 or min(reaches) > _THUMB_REACH * np.median(sorted(reaches)[1:]):
        return -1
    return int(np.argmin(reaches))


def closed_on(hand: Hand, pose: Affine, clearance: Callable[[Array], Array]) -> dict[str, Array]:
    """The turn (3, 3, 1) of each finger bone from its stance, in its own space, that closes it on something.

    `pose` is the hand's rigid frame in the world, and `clearance` gives how far points (3, K) there are from it.
    A finger's joints close together, and those above a part that has met the thing stop.
    """
    turns, radius = {}, _FINGER_RADIUS * hand.length
    for finger in hand.fingers:
        count = len(finger.bones)
        bends, first = np.zeros(count), 0
        while first < count and bends[-1] < finger.fist[-1]:
            tried = bends + finger.fist / _CLOSING_STEPS * (np.arange(count) >= first)
            before, after = (clearance(pose.carry(_bent(finger, own))) for own in (bends, tried))
            meets = np.flatnonzero((after < radius) & (after < before)) % count
            if meets.max(initial=-1) >= first:
                first = int(meets.max()) + 1
            else:
                bends = tried
        for bone, axis, bend in zip(finger.bones, finger.own_axes, bends, strict=True):
            turns[bone] = about(axis, np.array([bend]))
    return turns


def _bent(finger: Finger, bends: Array) -> Array:
    """(3, 2K): the middle of each bone, and then the end of each."""
    links = apply(about(finger.axis.repeat(len(bends), 1), bends.cumsum()), np.diff(finger.joints))
    ends = finger.joints[:, :1] + links.cumsum(1)
    return np.concatenate([ends - links / 2, ends], 1)
