"""How the rest of the body goes with the hands through a pick-up: pelvis, elbows and wrists. All is in the world."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about
from ...maths.vectors import Array, Z, across, angle_about, apply, cross, dot, flat, multiply, norm, smoothstep, unit
from .carrying import Bearer, Timing, Way
from .hand import Hand

# For each leg's length that the hands go too low: radians that the pelvis tips, and legs that it goes down and back.
_TIPS, _CROUCHES, _SITS_BACK = 0.9, 0.38, 0.22
_MOST_TIP = np.radians(60)
_STOOPS = 0.15  # legs over which that sets in
_ELBOW_OUT, _ELBOW_BACK = 0.45, 0.6  # for each length that it points down; by eye
_TURNS_TO, _TURNS_FROM = 0.45, np.radians(12)  # the pelvis's share of a turn to a prop in two hands; by eye
_EASY_WRIST = np.radians(45)
_LOOSENS = 0.2  # seconds from touching a prop until the wrist is free


def stoop(body: Bearer, timing: Timing, hands: Sequence[Hand], way: Way) -> Affine | None:
    """The pelvis's turn forwards and its step down and back, if the hands go lower than they hang; and its turn
    towards two hands that go aside. A body that is pulled by its hands alone tips sideways or drops to its knees.
    """
    wrists, owns = (np.mean([hand.origin[2] for hand in each], 0) for each in (way.hands, body.hands))
    lack = np.maximum(np.minimum(body.shoulder[2] - sum(hands[0].arm), owns) - wrists, 0) / body.size
    aside = angle_about(
        Z,
        body.forward,
        flat(np.mean([hand.origin for hand in way.hands], 0) - body.shoulder) + body.forward * _STOOPS * body.size,
    )
    yaw = _TURNS_TO * aside * smoothstep(np.abs(aside), 0, 2 * _TURNS_FROM) * way.share(timing) * (len(hands) > 1)
    if lack.max() < _STOOPS / 3 and np.abs(yaw).max() < _TURNS_FROM / 2:
        return None
    lack = lack * smoothstep(lack, 0, _STOOPS)
    turn = about(cross(Z, body.forward), np.minimum(_TIPS * lack, _MOST_TIP))
    return Affine(multiply(about(Z, yaw), turn), -(Z * _CROUCHES + body.forward * _SITS_BACK) * lack * body.size)


def pole_for(body: Bearer, hand: Hand, shoulder: Array, wrist: Array) -> Array:
    """(3, F): where a pole lets that arm's elbow hang, an arm's length from the line of its `shoulder` and `wrist`."""
    way = cross(Z, body.forward) * hand.limb.side * _ELBOW_OUT - body.forward * _ELBOW_BACK - Z
    pole: Array = (shoulder + wrist) / 2 + unit(across(way, unit(wrist - shoulder)), unit(way)) * sum(hand.arm)
    return pole


def with_easy_wrists(body: Bearer, timing: Timing, hands: Sequence[Hand], way: Way) -> Way:
    """As it reaches and leaves, a hand that would be bent hard goes with its forearm."""
    at, loosens, eased = np.arange(body.forward.shape[1]), _LOOSENS * body.fps, []
    reaching = smoothstep(at, way.first, way.first + loosens) * smoothstep(at, timing.start, timing.start - loosens)
    leaving = smoothstep(at, timing.end, timing.end + loosens) * smoothstep(at, way.last, way.last - loosens)
    for hand, shoulder, own in zip(hands, body.shoulders, way.hands, strict=True):
        along, forearm = apply(own.linear, hand.axes[:, 0]), _forearm(body, hand, shoulder, own.origin)
        bend = np.arccos(np.clip(dot(along, forearm), -1, 1))
        excess = np.maximum(bend - _EASY_WRIST, 0) * smoothstep(bend, _EASY_WRIST, 1.5 * _EASY_WRIST)
        turn = about(unit(cross(along, forearm), Z), excess * (reaching + leaving))
        eased.append(Affine(multiply(turn, own.linear), own.origin))
    return replace(way, hands=eased)


def _forearm(body: Bearer, hand: Hand, shoulder: Array, wrist: Array) -> Array:
    """(3, F): its direction, with the elbow towards `pole_for`."""
    (upper, lower), line = hand.arm, unit(wrist - shoulder)
    reach = np.maximum(norm(wrist - shoulder), 1e-9 * upper)
    cosine = np.clip((lower**2 + reach**2 - upper**2) / (2 * lower * reach), -1, 1)
    aside = unit(across(pole_for(body, hand, shoulder, wrist) - shoulder, line))
    forearm: Array = line * cosine - aside * np.sqrt(1 - cosine**2)
    return forearm
