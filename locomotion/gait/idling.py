"""A creature that stands breathes and shifts its weight. One that walks never quite repeats."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.signals import peak, smooth
from ...maths.vectors import Array, Y, Z
from .curves import Channel
from .gaits import Pace
from .manner import Manner
from .tables import captured, idle_time

_CALM, _ON_THE_MOVE = 0.5, 0.2  # of the ACCAD actor's fidgeting
_UNEVEN_ARMS = 0.12  # of their swing
_BREATHS = 2  # to a cycle: about 13 a minute for a person
_CHEST_PITCH, _SHRUG, _HEAVE = 0.012, 0.02, 0.003  # radians, and hip heights
_SETTLES = 2.0  # beats after its last move, and before its next


def idle_period(pace: Pace) -> float:
    """In frames."""
    return idle_time() * pace.beat


def standing_alive(manner: Manner, pace: Pace, busy: Array, phase: Array, amount: float) -> Manner:
    """With the idle cycle at `phase` (F,) added, well away from the frames that are `busy` (F,)."""
    share = (1 - smooth(peak(busy, _SETTLES * pace.beat), _SETTLES * pace.beat)) * amount
    if not share.max() > 1e-9:
        return manner
    build, curves = pace.build, captured("idle").legs[0]
    # More legs stand more firmly.
    calm = share * _CALM * (1 if build.is_biped else 0.4)
    shift, pelvis, chest, head = (
        curves.at(channel, phase, 0 * phase) * calm
        for channel in (Channel.SHIFT, Channel.TURN, Channel.CHEST, Channel.HEAD)
    )
    breath = np.sin(2 * np.pi * _BREATHS * phase) * share
    shift = (shift + Z * _HEAVE * breath * (not build.is_biped)) * build.stature
    return replace(
        manner,
        shifts=manner.shifts + shift[:, None],
        pelvis=manner.pelvis + pelvis,
        chest=manner.chest + chest - Y * _CHEST_PITCH * breath,
        head=manner.head + head * (1 if build.is_biped else 3),
        shrug=manner.shrug + _SHRUG * breath,
    )


def wandering(manner: Manner, phase: Array, period: float, amount: float) -> Manner:
    """With a trace of the idle cycle at `phase` (F,) in its head, chest and arms, so that no two strides are alike."""
    curves, share = captured("idle").legs[0], np.minimum(manner.going, 1) * amount
    chest, head = (
        curves.at(channel, phase, 0 * phase) * share * _ON_THE_MOVE for channel in (Channel.CHEST, Channel.HEAD)
    )
    swing = manner.arms - smooth(manner.arms, period)
    uneven = _UNEVEN_ARMS * np.sin(2 * np.pi * phase * np.array([[1.7], [2.3]])) * share
    return replace(manner, chest=manner.chest + chest, head=manner.head + head, arms=manner.arms + swing * uneven)
