"""The gaits' curves: those fitted from captures, in `captured.json`, and those that are rules."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...maths.vectors import smoothstep
from .curves import Channel, GaitCurves, LegCurves, harmonics

FILE = Path(__file__).with_name("captured.json")
_OF_A_PAW = (Channel.ALONG, Channel.LIFT, Channel.PITCH, Channel.SLACK, Channel.HOCK)
_LONG_TOES = 1.5  # of a dog's lift

# Of the rule for splayed legs. Lengths are leg lengths.
_STRIDE = 2.5  # at a tempo of 1: Alexander's 2.3, raised by the share that it falls short of a measured walk
_LIFT = 0.13
_BOB = 0.006
_ROLL, _YAW = 0.012, 0.025  # radians


def to_table(gait: GaitCurves) -> dict[str, Any]:
    """As JSON holds it. A right leg that shares the left one's channels leaves them out."""

    def rounded(values: Any) -> Any:
        return (np.round(values, 4) + 0.0).tolist()

    legs = []
    for index, leg in enumerate(gait.legs):
        own = {} if index % 2 and leg.channels is gait.legs[index - 1].channels else leg.channels
        rows = {str(channel): rounded(weights) for channel, weights in own.items()}
        legs.append({"phase": rounded(leg.phase), "duty": rounded(leg.duty), "channels": rows})
    return {"tempos": rounded(gait.tempos), "stride": rounded(gait.stride), "legs": legs}


def from_table(table: dict[str, Any]) -> GaitCurves:
    legs: list[LegCurves] = []
    for leg in table["legs"]:
        channels = {Channel(name): np.array(weights) for name, weights in leg["channels"].items()}
        legs.append(LegCurves(np.array(leg["phase"]), np.array(leg["duty"]), channels or legs[-1].channels))
    return GaitCurves(np.array(table["tempos"]), np.array(table["stride"]), tuple(legs))


@cache
def _tables() -> dict[str, Any]:
    tables: dict[str, Any] = json.loads(FILE.read_text(encoding="utf-8"))
    return tables


@cache
def captured(name: str) -> GaitCurves:
    return from_table(_tables()["gaits"][name])


def idle_time() -> float:
    """How long a cycle of `captured("idle")` takes, in units of √(hip height / g)."""
    return float(_tables()["idle time"])


@cache
def on_toes(person: str, dog: str) -> GaitCurves:
    """For a bird or a dinosaur: a person's stride and body, on a dog's hind legs."""
    body, paw = captured(person), captured(dog).legs[0]
    channels = {**body.legs[0].channels, **{channel: paw.channels[channel] for channel in _OF_A_PAW}}
    channels[Channel.LIFT] = channels[Channel.LIFT] * _LONG_TOES
    # Two legs must step evenly about where they stand.
    channels[Channel.ALONG] = channels[Channel.ALONG] * (np.arange(channels[Channel.ALONG].shape[-1]) > 0)
    return replace(body, legs=tuple(replace(leg, duty=paw.duty, channels=channels) for leg in body.legs))


@cache
def stepping() -> GaitCurves:
    """The rule for splayed legs, and for four that go sideways: a level foot, lifted in an arch."""
    phase = np.arange(64) / 64
    swing, support = np.maximum(2 * phase - 1, 0), np.sin(2 * np.pi * phase)
    curves = {
        Channel.ALONG: [0.25 - phase + smoothstep(swing)],
        Channel.LIFT: [_LIFT * np.sin(np.pi * swing) ** 1.5],
        Channel.SHIFT: [0 * phase, 0 * phase, -_BOB * np.cos(4 * np.pi * phase)],
        Channel.TURN: [_ROLL * support, 0 * phase, -_YAW * np.cos(2 * np.pi * phase)],
    }
    waves = harmonics(phase, 7)
    channels = {channel: np.array([rows, rows]) @ waves.T / (waves**2).sum(1) for channel, rows in curves.items()}
    legs = tuple(LegCurves(np.full(2, late), np.full(2, 0.5), channels) for late in (0, 0.5))
    return GaitCurves(np.ones(2), np.full(2, _STRIDE), legs)
