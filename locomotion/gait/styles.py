"""How gaits that were learned from clips share a walk, and what they add to its manner."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.rotations import to_vector
from ...maths.vectors import Array
from .demeanour import Styled
from .manner import Amounts, Manner, rows_of
from .rhythm import Rhythm


def in_style(manner: Manner, rhythm: Rhythm, amounts: Amounts, loops: bool) -> Manner:
    """A walk's posture stays while the creature stands, and a run's does not."""
    going, moving = manner.going, np.minimum(manner.going, 1)
    for gait, share in rhythm.styles:
        if gait.demeanour is None:
            continue
        demeanour = gait.demeanour.over_one() if loops else gait.demeanour
        steps = sum((own for curves, own in rhythm.mix if curves is gait.curves), 0 * share)
        # The middles of the first leg's supports agree.
        phase = rhythm.phases[0] + (demeanour.duties[0] - rhythm.duty_of(0)) / 2
        holds = share * (1 - gait.spring * (1 - moving))
        own = Styled(
            demeanour, phase / demeanour.cycles, holds, steps / np.maximum(share, 1e-9) * going, steps * moving
        )
        manner = _carried(manner, own, amounts, share)
    return manner


def _carried(manner: Manner, own: Styled, amounts: Amounts, share: Array) -> Manner:
    trunk, pairs = own.demeanour.trunk, manner.shifts.shape[1]
    scales = rows_of(amounts.sway, amounts.bob, amounts.twist, *[amounts.bob, amounts.sway, amounts.bob] * pairs)
    turn, shifts = trunk.at(own.share, scales * own.swings)
    mean = trunk.rows[3:].mean(1, keepdims=True)
    shifts = (shifts - mean) * share + mean * own.steps
    return replace(
        manner,
        shifts=manner.shifts + shifts.reshape(pairs, 3, -1).swapaxes(0, 1),
        carriage=manner.carriage + to_vector(turn) * own.holds,
        crouch=manner.crouch + own.demeanour.crouch * (own.holds - own.swings * share),
        styles=[*manner.styles, own],
    )
