"""Where a hand takes hold of a prop, and how it is turned as it does. All is in the world, on one frame."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about
from ...maths.vectors import (
    Array,
    Z,
    across,
    angle_about,
    apply,
    cross,
    dot,
    flat,
    from_columns,
    multiply,
    norm,
    transpose,
    unit,
)
from .hand import HALF_WIDTH, PALM, Hand

_AHEAD = 0.3  # legs: a prop beside or under the shoulder is still taken somewhat from behind
_MOST_ASIDE, _MOST_SQUARED = np.radians(70), np.radians(46)
_SIDE_PITCH, _TOP_PITCH = np.radians([-50, 25]), np.radians([-35, 0])  # of the fingers, above level
_WRIST_GIVES = np.radians(
    np.arange(10, 41, 5)
)  # how much more level a hand is than its forearm: by choice, and at most
_EASY_BEND = np.radians(45)
_ELBOW_HANGS = 0.45  # legs below the shoulder: the height that a tall prop is taken at
_HIGHEST = 0.7  # of a prop's height: a palm above that would only pinch its rim
_INSET = 0.5  # hand lengths from a large prop's edge to the palm
_PAD = np.array([[0, 0.15, 0.35, -0.2, 0, 0], [0, 0, 0, 0, 0.15, -0.15]])  # along and across, in hand lengths


class Shape(Protocol):
    """A prop's surface. `points` (3, K) bound it."""

    points: Array

    def hit(self, origin: Array, way: Array) -> tuple[float, Array] | None:
        """How far a ray goes, and the normal (3, 1) there."""

    def nearest(self, points: Array) -> Array:
        """(3, K), on the surface."""


def centre_of(shape: Shape) -> Array:
    """(3, 1)."""
    centre: Array = (shape.points.min(1, keepdims=True) + shape.points.max(1, keepdims=True)) / 2
    return centre


def facing(forward: Array, offset: Array, size: float) -> Array:
    """The level way (3, 1) that fingers point, on a body that looks `forward`, to a prop at `offset` from it."""
    aside = angle_about(Z, forward, flat(offset) + forward * _AHEAD * size)
    return apply(about(Z, np.clip(aside, -_MOST_ASIDE, _MOST_ASIDE)), forward)


def grasp(hand: Hand, shape: Shape, shoulder: Array, ahead: Array, is_alone: bool, left: Array | None = None) -> Affine:
    """The hand's rigid frame with its palm on the prop and its fingers pointing `ahead`, more or less.

    It comes from its own side with the thumb up. One that `is_alone` takes a prop too low for that from above.
    Either way it stays above the prop's lowest point, which stands on something. If it will be `left` (3, 1) from
    the shoulder, the wrist shares its bend between the two places.
    """
    inward, (bottom, top) = cross(ahead, Z) * hand.limb.side, _extent(shape, Z)
    aim, fingers = _aim(hand, shape, shoulder, ahead), (1 - PALM) * hand.length
    wanted = _forearm_pitch(hand, aim - shoulder)
    if left is not None:
        then = _forearm_pitch(hand, left)
        wanted += np.sign(then - wanted) * np.clip(abs(then - wanted) - _EASY_BEND, 0, abs(then - wanted) / 2)
    pitches = np.clip(wanted, *_SIDE_PITCH) * np.maximum(1 - _WRIST_GIVES / max(abs(wanted), 1e-6), 0)
    rooms = fingers * np.abs(np.sin(pitches)) + HALF_WIDTH * hand.length * np.cos(pitches)
    fits = rooms < _HIGHEST * (top - bottom)
    if is_alone and top > bottom and not fits.any():
        pitch = max(np.clip(wanted, *_TOP_PITCH), -np.arcsin(min((top - bottom) / fingers, 1)))
        along, aim = ahead * np.cos(pitch) + Z * np.sin(pitch), flat(aim) + Z * top
        return laid_on(hand, shape, _turned(hand, along, unit(across(-Z, along))), aim)
    choice = int(fits.argmax()) if fits.any() or top == bottom else -1
    aim[2] = max(aim[2, 0], bottom + rooms[choice] * (top > bottom))
    if hit := shape.hit(aim - inward * _span(shape, hand), inward):  # square to a box's side
        squared = angle_about(Z, inward, flat(hit[1]) * np.sign(dot(hit[1], inward)))
        turn = about(Z, squared * (np.abs(squared) < _MOST_SQUARED))
        ahead, inward = apply(turn, ahead), apply(turn, inward)
    along = ahead * np.cos(pitches[choice]) + Z * np.sin(pitches[choice])
    return laid_on(hand, shape, _turned(hand, along, inward), aim)


def laid_on(hand: Hand, shape: Shape, rotation: Array, aim: Array) -> Affine:
    """The hand with that `rotation`, brought palm first towards `aim` (3, 1) until it touches."""
    along, normal, sideways = multiply(rotation, hand.axes).swapaxes(0, 1)
    pad, far = (along * _PAD[0] + sideways * _PAD[1]) * hand.length, _span(shape, hand)
    hits = [shape.hit(aim + point[:, None] - normal * far, normal) for point in pad.T]
    if any(hits):
        palm = aim + normal * (min(hit[0] for hit in hits if hit) - far)
    else:  # such as through a ring, or past the top of something low
        touched = shape.nearest(aim - normal * min(far, dot(aim - shape.points, normal).max()))
        palm = touched + Z * max(aim[2, 0] - touched[2, 0], 0) * (abs(normal[2, 0]) < 0.5)
    return Affine(rotation, palm - apply(rotation, hand.palm))


def _turned(hand: Hand, along: Array, normal: Array) -> Array:
    return multiply(from_columns(along, normal, cross(along, normal)), transpose(hand.axes))


def _extent(shape: Shape, way: Array) -> tuple[float, float]:
    along = dot(shape.points, way)
    return float(along.min()), float(along.max())


def _span(shape: Shape, hand: Hand) -> float:
    """From any point of the prop, this far is outside it."""
    return float(np.linalg.norm(np.ptp(shape.points, axis=1))) + hand.length


def _aim(hand: Hand, shape: Shape, shoulder: Array, ahead: Array) -> Array:
    """(3, 1): the middle of a small prop. On a tall or wide one, the handiest point that is well within it."""
    handy, aim, inset = shoulder - Z * _ELBOW_HANGS * hand.size, np.zeros((3, 1)), _INSET * hand.length
    for way in (cross(ahead, Z), Z):
        low, high = _extent(shape, way)
        spare = max((high - low) / 2 - inset, 0)
        aim += way * np.clip(dot(handy, way), (low + high) / 2 - spare, (low + high) / 2 + spare)
    near, far = _extent(shape, ahead)
    return aim + ahead * min((near + far) / 2, near + 2 * inset)


def _forearm_pitch(hand: Hand, offset: Array) -> float:
    """Radians above level, with the elbow hanging and the palm at `offset` (3, 1) from the shoulder."""
    upper, lower, reach = hand.arm[0], hand.arm[1] + PALM * hand.length, max(float(norm(offset)[0]), 1e-9)
    at_palm = np.arccos(np.clip((lower**2 + reach**2 - upper**2) / (2 * lower * reach), -1, 1))
    return float(np.arcsin(offset[2, 0] / reach) + at_palm)
