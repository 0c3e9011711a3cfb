"""Learns a gait from one clip of the creature's own, with every leg and bone as the clip has it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import nearest_rotation, to_vector, yawed
from ...maths.signals import sample
from ...maths.vectors import Array, Z, apply, flat, multiply, norm, smoothstep, transpose, unapply
from ...skeleton.bone import Basis
from ..build import standing
from ..gait.curves import FLAT, GRAVITY, Channel, GaitCurves, LegCurves, harmonics
from ..gait.demeanour import Demeanour, Loop, round_about
from ..gait.gaits import Gait, Pace, spring_of
from .cycles import SAMPLES
from .strides import Strides

_HARMONICS = 9
_NEARLY_FLAT = 0.3  # radians
_RUNS = (0.25, 0.6)  # Froude numbers
_DRIFTS = 0.3  # of a stride: a bone that moves so far in a cycle carries the travel


@dataclass(frozen=True)
class Moved:
    """The bones that the clip poses: their `bases` on the take's samples and, for `riders`, what each follows."""

    bases: Mapping[str, Basis]
    riders: Mapping[str, str]


class _Leg:
    """One leg's mean cycle. It `lands` at that share of it, and stays down for its `duty`."""

    def __init__(self, strides: Strides, index: int) -> None:
        take, self.strides, self.index = strides.take, strides, index
        self.leg, self.shape = take.creature.legs[index], standing(take.creature.build).legs[index]
        (self.lands, self.duty, _), self.stride = strides.supports[index], strides.true_stride
        self.phase = np.arange(SAMPLES) / SAMPLES
        self.ankle = self._own(strides.place(take.clip.track(self.leg.foot).carry(self.leg.ankle)))
        self.root = self._own(self._joint(self.leg.chain[0]))

    def _own(self, values: Array) -> Array:
        """From its landing on."""
        return round_about(self.strides.cycle(values), self.phase + self.lands)

    def _joint(self, bone: str) -> Array:
        return self.strides.place(self.strides.take.clip.track(bone).origin)

    @property
    def crouch(self) -> float:
        return self._standing_span - float(norm(self.ankle - self.root)[self.phase < self.duty].max())

    @property
    def _standing_span(self) -> float:
        shape, rise = self.shape, standing(self.strides.take.creature.build).rise
        return float(np.linalg.norm(shape.hip + Z[:, 0] * rise - shape.home - shape.sole.ankle))

    def _foot(self) -> tuple[Array, Array, Array]:
        """Its yaw and its pitch (N,), and the footprint (3, N) that it would be rolling on."""
        take, sole, leg = self.strides.take, self.shape.sole, self.leg
        if sole.pointed:
            return 0 * self.phase, 0 * self.phase, self.ankle
        printed = take.clip.track(leg.foot) @ (leg.to_print @ take.creature.stance.world(leg.foot)).inverted()
        turn = nearest_rotation(self._own(self.strides.seen(printed).linear))
        yaw = np.unwrap(np.arctan2(-turn[0, 1], turn[1, 1]))
        ahead = unapply(yawed(yaw), turn[:, 0])
        pitch = np.unwrap(np.arctan2(-ahead[2], ahead[0]))
        level = np.median(pitch[np.abs(self.phase / self.duty - FLAT) < 0.2])
        pitch -= level * (abs(level) < _NEARLY_FLAT)
        pivot = np.where(pitch > 0, sole.ball[:, None], sole.heel[:, None])
        return yaw, pitch, self.ankle + apply(turn, pivot - sole.ankle[:, None]) - apply(yawed(yaw), pivot)

    def curves(self, first_lands: float) -> LegCurves:
        build, stride, down = standing(self.strides.take.creature.build), self.stride, self.phase < self.duty
        yaw, pitch, prints = self._foot()
        spot = np.array([prints[0] + (self.phase - self.duty / 2) * stride, prints[1], yaw])[:, down].mean(1)
        along = (self.ankle[0] - round_about(self.ankle[0], np.array([FLAT * self.duty]))) / stride
        longest = self.shape.length if build.is_plantigrade else self._standing_span
        rows = {
            Channel.ALONG: along + (0.5 - FLAT) * self.duty,
            Channel.LIFT: self.ankle[2] / build.stature,
            Channel.PITCH: pitch,
            Channel.SLACK: (longest - norm(self.ankle - self.root)) / self.shape.length,
            Channel.ASIDE: self.ankle[1] / build.stature,
            Channel.YAW: yaw,
        }
        waves = harmonics(self.phase, _HARMONICS)
        channels = {channel: np.array([[row], [row]]) @ waves.T / (waves**2).sum(1) for channel, row in rows.items()}
        channels[Channel.SPOT] = np.array([spot / (build.stature, build.stature, 1)] * 2)[..., None]
        return LegCurves(np.full(2, (self.lands - first_lands) % 1), np.full(2, self.duty), channels)

    def loop(self) -> Loop:
        links = self.leg.chain[: None if self.leg.point.any() else -1]
        turns = [nearest_rotation(_move(self.strides, bone).linear) for bone in links]
        loop = self.strides.loop(turns[0], *(to_vector(multiply(transpose(a), b)) for a, b in pairwise(turns)))
        return Loop(loop.usual, round_about(loop.over_one(self.strides.cycles).rows, self.phase + self.lands))


def learn_gait(strides: Strides, moved: Moved, name: str) -> Gait:
    take, build = strides.take, standing(strides.take.creature.build)
    legs = [_Leg(strides, index) for index in range(len(build.legs))]
    own = [leg.curves(legs[0].lands) for leg in legs]
    places = {
        2 * int(row) + (shape.side < 0): curves for row, shape, curves in zip(build.rows, build.legs, own, strict=True)
    }
    in_pairs = tuple(places.get(place) or places[place ^ 1] for place in range(2 * int(build.rows.max()) + 2))
    speed, duty = strides.true_stride / strides.seconds, float(np.mean([leg.duty for leg in legs]))
    tempo = float(Pace(build, take.life_size, 1).tempo(np.array(speed)))
    curves = GaitCurves(np.full(2, tempo), np.full(2, strides.true_stride / build.stature), in_pairs, is_own=True)
    froude = (speed / build.size) ** 2 * take.life_size / GRAVITY
    spring = spring_of(duty) * float(smoothstep(np.array(froude), *_RUNS))  # a keyed walk may have a short support
    phases = [float(leg.phase[0]) for leg in own]
    return Gait(curves, phases, duty, froude, spring, False, name, _demeanour(strides, moved, legs))


def _move(strides: Strides, bone: str) -> Affine:
    """From creature space to the frame of the travel, as the bone carries it."""
    creature = strides.take.creature
    return strides.seen(strides.take.clip.track(bone) @ (creature.to_creature @ creature.stance.world(bone)).inverted())


def _demeanour(strides: Strides, moved: Moved, legs: list[_Leg]) -> Demeanour:
    take, creature, build = strides.take, strides.take.creature, standing(strides.take.creature.build)
    shares = (np.arange(strides.cycles * SAMPLES) / SAMPLES + legs[0].lands) / strides.cycles

    def loop(turns: Array, *values: Array) -> Loop:
        own = strides.loop(turns, *values)
        return Loop(own.usual, round_about(own.rows, shares))

    body, bones, riders = _move(strides, creature.body.bone), {}, {}
    body = Affine(nearest_rotation(body.linear), body.origin)
    roots = np.stack([strides.place(take.clip.track(leg.chain[0]).origin) for leg in creature.legs], 1)
    shifts = [(roots - build.hips[..., None])[:, pair].mean(1) - Z * build.rise for pair in build.pairs]
    for bone, basis in moved.bases.items():
        parts = [
            np.broadcast_to(own, (*own.shape[:-1], take.clip.count))
            for own in (basis.rotation, basis.location, basis.scale)
        ]
        drift = apply(creature.stance.world(bone).linear, np.diff(sample(parts[1], strides.times[0, [0, -1]])))
        if norm(flat(drift))[0] < _DRIFTS * strides.stride:
            bones[bone] = loop(*(sample(own, strides.times.ravel()) for own in parts))
    for bone, leader in moved.riders.items():
        ride, head = body.inverted() @ _move(strides, leader), creature.head(bone)
        riders[bone] = loop(ride.linear, ride.carry(head) - head)
    crouch = max(float(np.mean([leg.crouch for leg in legs])), 0) * (not build.is_splayed)
    duties = [leg.duty for leg in legs]
    return Demeanour(
        strides.cycles, loop(body.linear, *shifts), bones, riders, [leg.loop() for leg in legs], duties, crouch
    )
