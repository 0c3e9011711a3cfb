"""Fits a gait's curves to cycles: a few harmonics a channel, each along a straight line in speed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...maths.vectors import Array
from ..gait.curves import Channel, GaitCurves, LegCurves, between, harmonics
from .channels import measure
from .cycles import SAMPLES, Cycle

_OF_THE_LEG = (Channel.ALONG, Channel.LIFT, Channel.PITCH, Channel.SLACK, Channel.HOCK)
_HARMONICS = dict.fromkeys(Channel, 3) | dict.fromkeys(_OF_THE_LEG, 7) | {Channel.SHIFT: 4, Channel.TURN: 4}
_LEAST_SPREAD = 0.04  # of the tempo: cycles that differ by less say little of how a curve changes with speed


def fit_gait(cycles: Sequence[Cycle], is_even: bool) -> GaitCurves:
    """In a gait that `is_even`, a pair's legs share their curves, half a cycle apart. Each take counts alike."""
    tempos = np.percentile([cycle.tempo for cycle in cycles], (2, 98))
    count = max(cycle.leg for cycle in cycles) + 1
    landings = {id(cycle): cycle.first + cycle.support()[0] * (cycle.last - cycle.first) for cycle in cycles}
    legs = []
    for leg in range(0, count, 2 if is_even else 1):
        own = [cycle for cycle in cycles if (cycle.leg // 2 == leg // 2 if is_even else cycle.leg == leg)]
        lands, duty = _line(own, np.array([cycle.support() for cycle in own]), tempos).T
        phase = _line(own, _phases(own, cycles, landings, is_even), tempos)
        channels = _channels(own, lands, tempos)
        legs += [LegCurves(phase + late, duty, channels) for late in ((0, 0.5) if is_even else (0,))]
    return GaitCurves(tempos, _line(cycles, np.array([cycle.stride for cycle in cycles]), tempos), tuple(legs))


def fit_standing(cycle: Cycle) -> LegCurves:
    """For a stretch of a clip in which the creature stays where it is."""
    channels = _channels([cycle], np.zeros(2), np.zeros(2))
    return LegCurves(np.zeros(2), np.ones(2), channels)


def _phases(own: Sequence[Cycle], cycles: Sequence[Cycle], landings: dict[int, float], is_even: bool) -> Array:
    """When each of those cycles lands, from the nearest landing of the left hind leg, or of that on its own side."""
    turns = []
    for cycle in own:
        lead = cycle.leg % 2 * is_even
        others = [landings[id(other)] for other in cycles if other.take is cycle.take and other.leg == lead]
        after = min((landings[id(cycle)] - other for other in others), key=abs)
        turns.append(np.exp(2j * np.pi * after / (cycle.last - cycle.first)))
    usual = np.mean(turns)
    return np.asarray(np.round(np.angle(usual) / (2 * np.pi), 9) % 1 + np.angle(np.array(turns) / usual) / (2 * np.pi))


def _channels(cycles: Sequence[Cycle], lands: Array, tempos: Array) -> dict[Channel, Array]:
    """`lands` (2,) is when in such a cycle its foot lands."""
    rows: dict[Channel, list[Array]] = {}
    for cycle in cycles:
        fast = (cycle.tempo - tempos[0]) / max(float(np.ptp(tempos)), 1e-9)
        phase = np.arange(SAMPLES) / SAMPLES - between(lands, np.array(fast))
        for channel, values in measure(cycle).items():
            waves = harmonics(phase, _HARMONICS[channel])
            rows.setdefault(channel, []).append(values @ waves.T / (waves**2).sum(1))
    return {channel: _line(cycles, np.array(own), tempos) for channel, own in rows.items()}


def _line(cycles: Sequence[Cycle], values: Array, tempos: Array) -> Array:
    """(2, ...): at the two `tempos`, the straight line through the cycles' `values` (N, ...)."""
    takes = [id(cycle.take) for cycle in cycles]
    weights = np.array([1 / takes.count(take) for take in takes]) / len(set(takes))
    own = np.array([cycle.tempo for cycle in cycles])
    middle = weights @ own
    slopes = weights * (own - middle) / (weights @ (own - middle) ** 2 + (_LEAST_SPREAD * middle) ** 2)
    return np.tensordot(weights + (tempos - middle)[:, None] * slopes, values, 1)
