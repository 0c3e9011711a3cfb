"""A foot's roll: it lands on its heel, lies flat, rises on its ball, and leaves over the tips of its toes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about
from ...maths.vectors import Array, Y, apply, flat, multiply, smoothstep
from ..build import Sole
from .curves import FLAT, Channel, LegCurves
from .rhythm import Rhythm

# Of the hips' height: the lengths from the ankle to the ball and to the tip that the captured curves suit.
_TO_BALL, _TO_TIP, _SHORTEST_TOE = 0.15, 0.3, 0.02
_FLAT_WITHIN, _LEAVES_AT, _TIPS_BY = 0.05, 1.25, 0.25  # radians
_FULL_FLICK = 9  # frames
_SWEEPS_BY = 0.2  # of a swing
_BALL_FIRST, _HEEL_UP = (0.42, 0.0, 0.1), (0.55, 0.0, 0.4)  # radians: going down, on the level, and up
_PAW_STRIKE = 0.15  # of a heel strike, for a foot that lands on its toes
_ON_THE_BALL, _MOST_TIPTOE = 0.35, 1.1  # the pitch up to which toes lie flat, and the most that they take of any more


@dataclass(frozen=True)
class Roll:
    """The foot of that leg, on the N frames of `rhythm`, at `stage` (N,) of steps of this `fullness` (N,).

    A stage runs from 0 to 1 while the foot is down, and on to 2 as it swings. `amount` scales its pitch.
    `climb` (N,) is 1 in a step up a stair, and -1 in one down or in a jump.
    """

    leg: int
    rhythm: Rhythm
    stage: Array
    fullness: Array
    amount: Array | float
    climb: Array

    @property
    def sole(self) -> Sole:
        return self.rhythm.build.legs[self.leg].sole

    def curve(self, channel: Channel) -> Array:
        return self.rhythm.of_foot(channel, self.leg, self.stage)

    @property
    def flick(self) -> Array:
        """How much of the gait's folding and lifting is shown. A swing of very few frames would jerk with all of it."""
        return self._adapted(np.minimum((1 - self.rhythm.duty) / self.rhythm.cycles / _FULL_FLICK, 1))

    @cached_property
    def lift(self) -> Array:
        """Of the ankle, as the gait has it."""
        return self._since_flat(Channel.LIFT) * self.rhythm.build.stature * np.sqrt(self.flick)

    @cached_property
    def pitch(self) -> Array:
        """Toes down. It is exactly zero while the foot lies flat."""
        build, sole = self.rhythm.build, self.sole
        if sole.pointed:
            return np.zeros(len(self.stage))
        pitch = self.curve(Channel.PITCH) - self.rhythm.of_foot(Channel.PITCH, self.leg, FLAT) * (1 - self.rhythm.own)
        pitch = pitch * np.tanh(np.maximum(np.abs(pitch) - _FLAT_WITHIN, 0) / (3 * _FLAT_WITHIN))
        # A long foot lifts its ankle as far with less of a turn.
        length = max(sole.ball[0] / _TO_BALL, sole.tip[0] / _TO_TIP, build.stature) / build.stature
        # And a tall, short one would tip over, and let its ankle down.
        length = max(length, _LEAVES_AT / (2 * np.arctan2(sole.tip[0], sole.ankle[2]) + _TIPS_BY))
        strike = self._adapted(1.0 if build.is_plantigrade else _PAW_STRIKE) * (1 - np.abs(self.climb))
        pitch = pitch * self.fullness * np.where(pitch > 0, 1, strike) * self.flick * length / self._adapted(length)
        return np.asarray((pitch + self._pointing() * (1 if build.is_plantigrade else 0.5)) * self.amount / length)

    def _pointing(self) -> Array:
        """On a stair the ball lands first, and the heel rises far before the foot leaves."""
        stage = self.stage
        landing = smoothstep(stage, 0.8 * FLAT, 0) + smoothstep(stage, 1.4, 1.9)
        leaving = smoothstep(stage, 0.42, 0.95) * smoothstep(stage, 1.8, 1.2)
        return np.asarray(
            landing * np.interp(self.climb, (-1, 0, 1), _BALL_FIRST)
            + leaving * np.interp(self.climb, (-1, 0, 1), _HEEL_UP)
        )

    @cached_property
    def tiptoe(self) -> Array:
        """The pitch of the toes: as much as lifts the ankle to where the gait has it."""
        sole, toes = self.sole, self.sole.tip[0] - self.sole.ball[0]
        if not sole.has_toe or toes < _SHORTEST_TOE * self.rhythm.build.stature:
            return np.zeros(len(self.stage))
        reach = (sole.ankle - sole.ball)[:, None]
        lacking = self.lift * self.fullness * self.amount - (apply(about(Y, self.pitch), reach) - reach)[2]
        beyond = np.maximum(self.pitch - _ON_THE_BALL, 0)
        most = (
            _MOST_TIPTOE * beyond * smoothstep(beyond, -0.1, 0.2) * (self.stage > FLAT) * np.minimum(1 + self.climb, 1)
        )
        return np.asarray(most * np.tanh(np.maximum(lacking / toes, 0.3 * most) / np.maximum(most, 1e-9)))

    @cached_property
    def pose(self) -> Affine:
        """In the footprint's frame."""
        pivot = np.where(self.pitch > 0, self.sole.ball[:, None], self.sole.heel[:, None])
        on_toes = Affine.about(about(Y, self.tiptoe), self.sole.tip[:, None])
        return on_toes @ Affine.about(about(Y, self.pitch - self.tiptoe), pivot)

    @property
    def ankle(self) -> Array:
        return self.pose.carry(self.sole.ankle[:, None])

    @property
    def held(self) -> Array:
        """(3, N): whether the heel, the ball and the tip stand still. A pointed leg has only a heel."""
        on_ball = (self.pitch >= 0) & (self.tiptoe == 0) & (not self.sole.pointed)
        return np.asarray((self.stage <= 1) & np.array([self.pitch <= 0, on_ball, self.tiptoe > 0]))

    @cached_property
    def progress(self) -> Array:
        """The share of its way that a swinging ankle has gone."""
        share = np.maximum(self.stage - 1, 0)

        def gone(curves: LegCurves, fast: Array) -> Array:
            duty = curves.duty_at(fast)
            phases = (duty, duty + share * (1 - duty), 1 + 0 * duty)
            left, now, landed = (curves.at(Channel.ALONG, phase, fast)[0] + phase for phase in phases)
            return np.asarray((now - left) / (landed - left))

        even = smoothstep(share)
        return np.asarray(even + (self.rhythm.mixed(self.leg, gone) - even) * np.minimum(self.fullness, 1))

    def sweep(self, channel: Channel) -> Array:
        """How far a swing takes that channel off the straight way between its ends."""
        share, (first, last) = (
            np.maximum(self.stage - 1, 0),
            (self.rhythm.of_foot(channel, self.leg, at) for at in (1, 2)),
        )
        eased = smoothstep(share, 0, _SWEEPS_BY) * smoothstep(share, 1, 1 - _SWEEPS_BY)
        return np.asarray((self.curve(channel) - first - (last - first) * share) * eased * self.fullness)

    def _adapted(self, factor: Array | float) -> Array:
        """A factor that suits another's curves to this foot. Its own need none."""
        return np.asarray(factor + (1 - factor) * self.rhythm.own)

    def _since_flat(self, channel: Channel) -> Array:
        return np.asarray(self.curve(channel) - self.rhythm.of_foot(channel, self.leg, FLAT))


def sole_points(sole: Sole, pose: Affine, bend: Array) -> Array:
    """(3, K, F): the heel, ball and tip in the world, of a foot whose toes are bent up by `bend` (F,)."""
    if sole.pointed:
        return pose.origin[:, None]
    toes, ball = multiply(pose.linear, about(Y, -bend)), pose.carry(sole.ball[:, None])
    ends = [ball + apply(toes, (point - sole.ball)[:, None]) for point in (flat(sole.ball), sole.tip)]
    return np.stack([pose.carry(sole.heel[:, None]), *ends], 1)
