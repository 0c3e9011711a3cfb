"""How a walker carries its body: the gait's curves, scaled by the sliders, and what starts, turns and waits add."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...maths.signals import convolved, rate, sample, smooth
from ...maths.vectors import Array, X, Y, Z, clip, smoothstep, unapply
from ..route.course import Course
from .curves import Channel
from .demeanour import Styled
from .foot_motion import FootMotion
from .gaits import Pace
from .rhythm import FIRST_LIFT, Rhythm

_CROUCH, _BOB_DEPTH = 0.06, 0.02  # of a leg
_TRACK = 0.08  # of a leg: feet that are further out than this need more of a weight shift than the captured one
_ANY_TRACK = 0.4  # of the weight shift, which the captured sway gives however wide they are
_DOG_LEG = 0.57  # metres. Larger animals have stiffer backs
_STIFFEST = 0.45
_LOOKS_AHEAD = 0.4  # cycles: in the ACCAD turn, the head leads the hips by about that
_MOST_LOOK, _MOST_CURL, _MOST_BANK, _MOST_LEAN = 0.7, 0.45, 0.35, 0.2  # radians
_LEANS_FROM_FEET, _HEAD_LEAN = 0.6, 0.4  # of a lean: what moves the hips aside, and what the head shares
_ELBOW = (0.05, 2.3)  # radians
_STANDING_ARM = np.array([[0.0], [0.09], [0.25], [0.15]])
Amount = Array | float


class _Habits(NamedTuple):
    """Set by eye. A body takes these shares: of the lean that would balance a bend, and a change of speed; of the turn
    ahead, with its head, and with its pelvis and chest; and of a stoop, with its pelvis, chest and neck.
    """

    bank: float
    lean: float
    look: float
    curl: tuple[float, float]
    stoop: tuple[float, float, float]


_ON_TWO = _Habits(bank=1.0, lean=0.6, look=1.0, curl=(0.0, 0.3), stoop=(0.3, 1.0, 0.6))
_ON_FOUR = _Habits(bank=0.6, lean=0.0, look=1.6, curl=(-0.5, 0.5), stoop=(0.0, 0.0, 1.0))
_SPLAYED = _Habits(bank=0.25, lean=0.0, look=1.6, curl=(0.0, 0.0), stoop=(0.0, 0.0, 1.0))


@dataclass(frozen=True)
class Amounts:
    """Each scales one trait; 1 is natural and 0 is off. `stoop` is in radians. Some may differ from frame to frame."""

    foot_roll: Amount = 1.0
    step_lift: Amount = 1.0
    straight_legs: Amount = 1.0
    bob: Amount = 1.0
    sway: Amount = 1.0
    twist: Amount = 1.0
    lean: Amount = 1.0
    stoop: Amount = 0.0
    lower_arms: float = 1.0
    arm_swing: Amount = 1.0
    elbow_bend: Amount = 1.0
    relax_hands: float = 1.0
    steady_head: Amount = 1.0
    idle: float = 1.0
    tail: float = 1.0
    fold_wings: float = 1.0
    follow_through: float = 0.0


@dataclass(frozen=True)
class Manner:
    """In the frame of the travel: lengths are the world's, and turns are rotation vectors (3, F).

    shifts (3, P, F): of the middle of each of the build's `pairs`. glides (3, L, F): of each leg's root, on the chest.
    neck, tail (F,): their pitch. arms (4, 2, F): `Channel.ARM` of the left and the right one.
    shrug (F,): of the shoulders. crouch (F,): how far the body is lowered.
    going (F,): from 0 when standing to about 1 on the move.
    tempo, phase (F,): the walk's, and its first leg's. leaping (F,): from 0 to 1, as a jump takes over.
    carriage: the turn that the `styles` give the body, under all the others.
    """

    shifts: Array
    pelvis: Array
    chest: Array
    neck: Array
    head: Array
    tail: Array
    arms: Array
    shrug: Array
    glides: Array
    crouch: Array
    going: Array
    tempo: Array
    phase: Array
    leaping: Array
    carriage: Array
    styles: list[Styled]


def carry_on(
    pace: Pace, course: Course, rhythm: Rhythm, feet: list[FootMotion], amounts: Amounts, start: float
) -> Manner:
    """The creature stands as it is until frame `start`."""
    build = pace.build
    going, habits = rhythm.going(course), _ON_TWO if build.is_biped else _SPLAYED if build.is_splayed else _ON_FOUR
    supple = 1.0 if build.is_biped or build.is_splayed else float(np.clip(_DOG_LEG / pace.life_size, _STIFFEST, 1))
    hind, fore, every = build.pairs[0], build.pairs[-1], np.arange(len(build.legs))

    def turn(channel: Channel, legs: Array) -> Array:
        mean, swing = rhythm.of_body(channel, legs)
        return np.asarray((mean * amounts.lean + swing * rows_of(amounts.sway, amounts.bob, amounts.twist)) * going)

    def shift(legs: Array) -> Array:
        swing = rhythm.of_body(Channel.SHIFT, legs)[1]
        return np.asarray(swing * rows_of(amounts.bob, amounts.sway, amounts.bob) * going * build.stature)

    shifts = np.stack([shift(legs) for legs in build.pairs], 1)
    shifts[1] += _weight_shift(pace, course, rhythm, feet, going, start) * amounts.sway
    pelvis = turn(Channel.TURN, hind) * [[supple], [1], [supple]]
    chest = turn(Channel.CHEST, hind) if build.is_biped else turn(Channel.TURN, fore) * [[supple], [1], [supple]]
    head = turn(Channel.HEAD, every) * supple
    carried, nod = rhythm.of_body(Channel.NECK, fore)
    neck = (carried * amounts.lean + nod * amounts.bob)[0] * going
    tail = np.add(*rhythm.of_body(Channel.TAIL, hind))[0] * going
    glides = (
        np.stack([rhythm.of_body(Channel.GLIDE, legs)[1] for legs in every.reshape(-1, 1)], 1) * going * build.stature
    )

    lean, look = (own * amounts.lean * _set_off(rhythm, start) for own in _steering(pace, course, rhythm, habits))
    shifts[1] -= lean[0] * build.hips[2].mean() * _LEANS_FROM_FEET
    curl, stoop = Z * clip(look, -_MOST_CURL, _MOST_CURL), Y * amounts.stoop
    return Manner(
        shifts=shifts,
        pelvis=pelvis + lean + stoop * habits.stoop[0] + curl * habits.curl[0],
        chest=chest + lean + stoop * habits.stoop[1] + curl * habits.curl[1],
        neck=neck + amounts.stoop * habits.stoop[2],
        head=head + _HEAD_LEAN * lean + stoop + Z * clip(look * habits.look, -_MOST_LOOK, _MOST_LOOK),
        tail=tail,
        arms=np.stack([_arm(rhythm, leg, going, amounts) for leg in (0, 1)], 1),
        shrug=0 * going,
        glides=glides,
        crouch=build.size
        * (_CROUCH * (1 - amounts.straight_legs) + _BOB_DEPTH * np.maximum(1 - amounts.bob, 0) * going),
        going=going,
        tempo=rhythm.tempo,
        phase=rhythm.phases[0],
        leaping=0 * going,
        carriage=0 * pelvis,
        styles=[],
    )


def rows_of(*amounts: Amount) -> Array:
    return np.reshape(np.broadcast_arrays(*amounts), (len(amounts), -1))


def _set_off(rhythm: Rhythm, start: float) -> Array:
    """(F,): from 0 to 1, between `start` and the first step. Nothing is foreseen sooner."""
    return smoothstep(np.arange(len(rhythm.duty)) - start, 0, FIRST_LIFT * rhythm.period)


def _steering(pace: Pace, course: Course, rhythm: Rhythm, habits: _Habits) -> tuple[Array, Array]:
    """Its lean (3, F) into a bend and a change of speed, and the turn (F,) that it is about to make."""
    speed, period = course.velocity[0], rhythm.period
    ahead, left = smooth(np.array([rate(speed), speed * rate(course.yaw)]), 0.5 * period) / pace.gravity
    lean = (
        Y * clip(ahead, -_MOST_LEAN, _MOST_LEAN) * habits.lean - X * clip(left, -_MOST_BANK, _MOST_BANK) * habits.bank
    )
    soon = np.arange(len(speed)) + _LOOKS_AHEAD * period
    return lean, smooth(sample(course.yaw, soon) - course.yaw, 0.25 * period)


def _weight_shift(
    pace: Pace, course: Course, rhythm: Rhythm, feet: list[FootMotion], going: Array, start: float
) -> Array:
    """(F,): to the left, over the feet that bear the body, where the gait's own sway does not do so.

    A balanced body is an inverted pendulum: it is over where its support was and will be, by how near those times are.
    """
    build = pace.build
    if build.is_splayed:
        return np.zeros(len(going))
    loads = np.array([foot.planted for foot in feet]) + 1e-3
    aside = np.array([unapply(course.frame.linear, foot.base - course.position - foot.strayed)[1] for foot in feet])
    support = (loads * aside).sum(0) / loads.sum(0) - build.homes[1].mean()
    reach = int(min(6 * pace.beat, len(going))) + 1
    kernel = np.exp(-np.abs(np.arange(-reach, reach + 1)) / pace.beat)
    narrow = min(_TRACK * build.size / max(np.abs(build.homes[1]).mean(), 1e-30), 1) if build.is_biped else 1
    left_over = 1 - np.minimum(going, 1) * (_ANY_TRACK + (1 - _ANY_TRACK) * np.maximum(narrow, rhythm.own))
    return np.asarray(convolved(support, kernel / kernel.sum(), reach) * left_over * _set_off(rhythm, start))


def _arm(rhythm: Rhythm, leg: int, going: Array, amounts: Amounts) -> Array:
    if not rhythm.build.is_biped:
        return np.repeat(_STANDING_ARM, len(going), 1)
    mean, swing = rhythm.of_body(Channel.ARM, np.array([leg]))
    # The curves for stepping have no arms.
    mean = np.where(mean.any(0), mean, _STANDING_ARM)
    arm = (
        _STANDING_ARM + ((mean - _STANDING_ARM) * np.minimum(amounts.arm_swing, 1) + swing * amounts.arm_swing) * going
    )
    arm[2] = clip(arm[2] * amounts.elbow_bend, *_ELBOW)
    return np.asarray(arm)
