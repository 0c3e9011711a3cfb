"""A body in a jump: it crouches, pushes, flies as things fall, tucks its legs, and lands with give."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.signals import rate, smooth
from ...maths.vectors import Array, Y, smoothstep
from .flying import Arc
from .gaits import Pace
from .jumps import Leap
from .manner import Manner

_BOW, _HIPS_BACK = 2.0, 0.3  # radians, and lengths, for each hip height of a crouch
_POINTS = 0.7  # radians
_MOST_PITCH = 0.65  # the sine of a quadruped's
# On two feet: the arms' swing forwards as the crouch begins, at its deepest, in flight, on arriving, low, and after.
_ARMS, _ARMS_OUT, _ELBOWS = (0.0, -0.75, 1.5, 0.8, 0.55, 0.0), 0.2, (0.3, 0.3, 0.9, 0.7, 0.8, 0.3)


def leaping(manner: Manner, pace: Pace, leap: Leap, floors: Array) -> Manner:
    """With that jump in it. `floors` (P, F) are the heights that the walk has each pair standing on."""
    build, frames = pace.build, np.arange(float(floors.shape[1]))
    arcs = [Arc(pace, leap, pair) for pair in range(len(build.pairs))]
    first, last, ease = leap.leaves.min() - arcs[-1].push, leap.arrives.max() + arcs[0].give, 1.5 * pace.beat
    share = smoothstep(frames, first - ease, first) * smoothstep(frames, last + 1.5 * ease, last)
    heights = np.array([arc.height(frames) for arc in arcs])
    if len(arcs) > 1:
        most = _MOST_PITCH * float(np.ptp(build.hips[0]))
        heights = heights.mean(0) + most / 2 * np.tanh(2 * (heights - heights.mean(0)) / most)
    shifts = manner.shifts * (1 - share)
    shifts[2] += (heights - floors) * share
    kept = 1 - share * (0.3 if leap.split else 1)
    own = replace(
        manner,
        shifts=shifts,
        pelvis=manner.pelvis * kept,
        chest=manner.chest * kept,
        head=manner.head * kept,
        neck=manner.neck * kept,
        carriage=manner.carriage * (1 - share),
        leaping=np.maximum(manner.leaping, share),
    )
    return _on_two_legs(own, pace, leap, arcs[0], share) if build.is_biped else own


def _on_two_legs(manner: Manner, pace: Pace, leap: Leap, arc: Arc, share: Array) -> Manner:
    frames, stature = np.arange(float(len(share))), pace.build.stature
    takes, vigour = arc.arrives - arc.leaves, float(np.clip(arc.up / (0.8 * pace.unit_speed), 0.3, 1))
    tucked = 0.12 * stature * smoothstep(frames, arc.leaves, arc.arrives) * (frames <= arc.arrives)
    crouch = smooth(np.maximum(arc.dip(frames), tucked), 0.6 * pace.beat) * share
    bow, shifts = Y * _BOW * crouch / stature * (0.6 if leap.split else 1), manner.shifts.copy()
    shifts[0] -= _HIPS_BACK * crouch * (not leap.split)
    # A trunk that is carried level points along its flight, and does not bow.
    climbing = smooth(rate(arc.flight(frames)), 1.5 * pace.beat) / pace.unit_speed
    bow = bow * (1 - pace.build.juts) - Y * _POINTS * np.tanh(climbing) * pace.build.juts
    arms = manner.arms.copy()
    if leap.split:
        arms[0] *= 1 + 0.6 * share
    else:
        times = [arc.leaves - arc.push - 1.5 * pace.beat, arc.leaves - 1.2 * arc.push, arc.leaves + 0.3 * takes]
        times += [arc.arrives, arc.arrives + arc.give + 1e-3, arc.arrives + arc.recovery + pace.beat]
        forwards, elbows = (smooth(np.interp(frames, times, row), 0.5 * pace.beat) for row in (_ARMS, _ELBOWS))
        arms[[0, 2]] += (np.array([forwards * vigour, elbows])[:, None] - arms[[0, 2]]) * share
    arms[1] += _ARMS_OUT * share
    return replace(
        manner,
        shifts=shifts,
        pelvis=manner.pelvis + 0.6 * bow,
        chest=manner.chest + bow,
        head=manner.head + 0.3 * bow,
        arms=arms,
    )
