"""A creature that stands breathes, and shifts its weight as the ACCAD actor does."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.signals import peak, smooth
from ...maths.vectors import Array, Y, Z
from .curves import Channel
from .gaits import Pace
from .manner import Manner
from .tables import captured, idle_time

_CALM = 0.5  # of the actor's fidgeting
_BREATHS = 2  # to a cycle: 13 a minute for a person, who at rest takes 12 to 18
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
