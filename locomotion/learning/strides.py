"""Finds the steady strides of any clip, and sees them from a frame that travels evenly."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import nearest_rotation, to_vector, wrap, yawed
from ...maths.signals import peak, sample, smooth, spans, trough
from ...maths.vectors import Array, X, Z, apply, cross, dot, flat, multiply, norm, transpose, unapply
from ...skeleton.clip import Clip
from ..contacts.finding import Found, joints_of
from ..creature import Creature
from ..gait.demeanour import Loop
from ..loops import Laps, best_loop, lap_between
from ..parts import sole_points
from ..retarget.performance import feet_down, turn_since_stance
from .cycles import SAMPLES, Cycle, Take, find_cycles

_LEAST_STRIDE, _LEAST_SWING, _NEARLY_CLOSED = 0.12, 0.08, 0.3  # of a leg
_STEADY, _STRAIGHT = 0.13, 0.2  # of a cycle's speed and time, and radians
_ALIKE = 0.25  # of the feet's swing: how far a loop's strides may differ
_FEWEST_SAMPLES = 6
_NOT_FORWARDS = "it goes backwards or sideways"
_FORWARDS = np.radians(50)
_UP = 0.45  # of the hips' height
# Besides its contacts, a foot is down while it is slower than this share of the body, and this low in legs.
_STILL, _LOW = 0.5, 0.08
_BRIDGED, _LONGEST_DUTY = 0.06 * SAMPLES, 0.9
_SLOWEST = 4.0  # seconds to a cycle, for a leg of 1 m
_MOST_CYCLES = 16  # of a loop that are kept apart


class NoGait(Exception):
    """Says what the clip does instead."""


class Support(NamedTuple):
    """A foot `lands` at that share of the cycle, stays down for its `duty`, and goes back by its `stroke` meanwhile."""

    lands: float
    duty: float
    stroke: float


@dataclass(frozen=True)
class Strides:
    """`times` (R, M + 1) are fractional samples of the `take`: R alike stretches, each of so many `cycles`."""

    take: Take
    times: Array
    cycles: int
    found: Found

    @cached_property
    def _travels(self) -> Array:
        return np.diff(sample(self.take.middle, self.times[:, [0, -1]]))[..., 0]

    @property
    def stride(self) -> float:
        return float(norm(flat(self._travels)).mean()) / self.cycles

    @property
    def seconds(self) -> float:
        """To a cycle."""
        frames = sample(self.take.clip.frames, self.times[:, [0, -1]])
        return float(np.diff(frames).mean()) / self.cycles / self.take.fps

    @cached_property
    def view(self) -> Affine:
        """From the world into the frame of the travel, for all the `times` in a row."""
        share, travels = np.linspace(-0.5, 0.5, self.times.shape[1]), self._travels[..., None]
        bend = wrap(np.diff(sample(facing(self.take), self.times[:, [0, -1]])))
        going = np.arctan2(travels[1], travels[0])
        even = travels * share + cross(Z[..., None], travels) * bend * share**2 / 2
        origin = even + (sample(self.take.middle, self.times) - even).mean(-1, keepdims=True)
        origin[2] = even[2] + sample(self.found.floor, self.times).mean(-1, keepdims=True)
        heading = yawed((going + bend * share).ravel())
        hips = flat(self.take.creature.build.hips.mean(1, keepdims=True))
        return Affine(heading, origin.reshape(3, -1) - apply(heading, hips)).inverted()

    def seen(self, track: Affine) -> Affine:
        """A track of the world, on all the `times` in a row."""
        at, track = self.times.ravel(), track.widened(self.take.clip.count)
        return self.view @ Affine(sample(track.linear, at), sample(track.origin, at))

    def place(self, track: Array) -> Array:
        """As `seen`, for a point (3, F)."""
        return self.view.carry(sample(track, self.times.ravel()))

    def mean(self, values: Array) -> Array:
        """(..., M), closed, from values on all the `times` in a row."""
        each = values.reshape(*values.shape[:-1], *self.times.shape).mean(-2)
        return np.asarray(each - (each[..., -1:] - each[..., :1]) * np.linspace(-0.5, 0.5, each.shape[-1]))[..., :-1]

    def cycle(self, values: Array) -> Array:
        """As `mean`, over a single cycle."""
        return np.asarray(self.mean(values).reshape(*values.shape[:-1], -1, SAMPLES).mean(-2))

    @cached_property
    def supports(self) -> list[Support]:
        """Each leg's. Raises `NoGait`."""
        return [self._support(leg) for leg in range(len(self.take.creature.legs))]

    @property
    def true_stride(self) -> float:
        """Keyed feet seldom agree on a speed. On the spot, this is the stride that changes their strokes least."""
        _, duties, strokes = np.array(self.supports).T
        return float(duties @ strokes / (duties @ duties)) if self.found.belt.any() else self.stride

    def _support(self, leg: int) -> Support:
        creature, size = self.take.creature, self.take.creature.build.size
        soles = [self.take.clip.track(bone).carry(point) for bone, point in sole_points(creature, leg)]
        points = np.stack([self.cycle(self.place(track)) for track in soles], 1)
        steps = np.diff(points, append=points[..., :1]) * SAMPLES / self.stride
        speeds, height = norm(steps + X[..., None]), (points[2].min(0) - points[2].min()) / size
        back = -np.take_along_axis(steps[0], speeds.argmin(0)[None], 0)[0]
        is_still = (smooth(np.tile(speeds.min(0), 3), 2) < _STILL) & np.tile(height < _LOW, 3)
        if not any(self.found.contacts):  # a foot that never stands is down while it is low and drawn back
            is_still |= np.tile((height < 2 * _LOW) & (steps[0].min(0) < -_STILL), 3)
        is_held = self.cycle(sample(feet_down(self.found)[leg].any(0), self.times.ravel())) > 0.5
        down = trough(peak(1.0 * (is_still | np.tile(is_held, 3)), _BRIDGED), _BRIDGED) > 0
        start, stop = max(spans(down)[1:-1], key=lambda span: span[1] - span[0], default=(0, 0))
        if stop - start < 3:
            raise NoGait(f"its leg '{creature.legs[leg].name}' takes no step")
        stroke = np.median(np.tile(back, 3)[start:stop]) * (stop - start) * self.stride / SAMPLES
        return Support(start / SAMPLES % 1, min((stop - start) / SAMPLES, _LONGEST_DUTY), stroke)

    def loop(self, turns: Array, *values: Array) -> Loop:
        """From `turns` (3, 3, ·) and `values` (D, ·) on all the `times` in a row."""
        turns = nearest_rotation(turns)
        usual = nearest_rotation(turns.mean(-1, keepdims=True) + 1e-3 * turns[..., :1])
        return Loop(usual, self.mean(np.concatenate([to_vector(multiply(transpose(usual), turns)), *values])))


def with_a_belt(creature: Creature, clip: Clip, found: Found) -> Found:
    """In a quick run on the spot, no foot may stay down for a contact. Its lowest moments tell the speed."""
    flies = found.heights.min() - np.median(clip.armature.origin[2]) > _LOW * creature.build.size
    if any(found.contacts) or flies or clip.count < _FEWEST_SAMPLES:
        return found
    ahead, strokes = turn_since_stance(creature, clip, creature.body.bone)[:, 0], []
    for sole, heights in zip(found.soles, found.heights.min(1), strict=True):
        speeds = flat(np.gradient(clip.track(sole[0][0]).origin, clip.frames, axis=1))
        strokes.append(speeds[:, (heights < heights.min() + _LOW * creature.build.size) & (dot(speeds, ahead) < 0)])
    speeds = np.concatenate(strokes, 1)
    return replace(found, belt=np.median(speeds, 1, keepdims=True) + 0 * found.belt) if speeds.size else found


def travelling(clip: Clip, found: Found) -> Clip:
    """A cycle on the spot is given the travel that its feet imply."""
    gone = -found.belt.mean(1, keepdims=True) * (clip.frames - clip.frames[0])
    return replace(clip, armature=Affine(np.eye(3)[..., None], gone) @ clip.armature)


def facing(take: Take) -> Array:
    """(F,): the heading of its hips."""
    left = turn_since_stance(take.creature, take.clip, take.creature.body.bone)[:, 1]
    return np.asarray(np.unwrap(np.arctan2(-left[0], left[1])))


def find_strides(take: Take, laps: Laps, found: Found) -> Strides:
    """The `take` travels, and has all the `laps`, as `found` does. Raises `NoGait`."""
    build, count = take.creature.build, take.clip.count
    if count < _FEWEST_SAMPLES:
        raise NoGait("it is too short")
    turns = yawed(smooth(facing(take), count / np.ptp(take.clip.frames) * take.fps))
    aheads = np.array([((take.ankle(leg) - take.middle) * apply(turns, X)).sum(0) for leg in range(len(build.legs))])
    times = _whole_loop(take, laps, aheads) if laps.extra else None
    if times is None:  # a clip that starts and ends standing closes too
        times = np.array([cycle.times for cycle in _steady_cycles(take, aheads)])
    strides = Strides(take, times, times.shape[1] // SAMPLES, found)
    _check(strides, aheads)
    return strides


def _whole_loop(take: Take, laps: Laps, aheads: Array) -> Array | None:
    """Its times (1, M + 1), if its strides are alike. `aheads` (L, F) are the feet's places along the way."""
    cycles = int(_powers(aheads[:, laps.own][:, : laps.samples], laps.samples)[1:].argmax()) + 1
    frames = laps.frames[0] + np.linspace(0, laps.period, cycles * SAMPLES + 1)
    times = np.interp(frames, take.clip.frames, np.arange(take.clip.count))
    each = sample(aheads, times[:-1]).reshape(len(aheads), cycles, SAMPLES)
    is_steady = each.var(1).mean() <= _ALIKE**2 * each.var(2).mean()
    return times[None, : _MOST_CYCLES * SAMPLES + 1] if is_steady else None


def _powers(aheads: Array, length: int) -> Array:
    return np.asarray((np.abs(np.fft.rfft(aheads - aheads.mean(1, keepdims=True), length)) ** 2).sum(0))


def _steady_cycles(take: Take, aheads: Array) -> list[Cycle]:
    """The most that one leg has at one speed, while it goes straight on."""
    count, size = take.clip.count, take.creature.build.size
    rate = (count - 1) / np.ptp(take.clip.frames) * take.fps
    first = int(8 * count / min(_SLOWEST * rate, count))
    period = 8 * count / (first + int(_powers(np.diff(smooth(aheads, 0.1 * rate)), 8 * count)[first:].argmax()))
    headings, best = facing(take), list[Cycle]()
    found = [find_cycles(take, leg, 0.4 * period / take.fps) for leg in range(len(aheads))]
    found = [[cycle for cycle in own if _steps(cycle, aheads[cycle.leg], headings)] for own in found]
    for cycles in filter(None, found):
        bends = np.abs([np.diff(sample(headings, cycle.times[[0, -1]]))[0] for cycle in cycles])
        cycles = [cycle for cycle, bend in zip(cycles, bends, strict=True) if bend < bends.min() + _STRAIGHT]
        paces = np.log([[cycle.tempo, cycle.last - cycle.first] for cycle in cycles])
        alike = np.abs(paces[:, None] - paces).max(-1) < _STEADY
        steady = np.flatnonzero(alike[(alike.sum(1) + 1e-3 * paces[:, 0]).argmax()])
        best = max(best, [cycles[index] for index in steady], key=len)
    if best:
        return best
    steps = smooth(unapply(yawed(headings[1:]), flat(np.diff(take.middle))), rate)
    if norm(steps)[steps[0] < np.cos(_FORWARDS) * norm(steps)].sum() > max(size, norm(steps).sum() / 2):
        raise NoGait(_NOT_FORWARDS)
    joints = joints_of(take.creature, take.clip)
    start, end = best_loop(joints - take.middle[:, None], size, 0.6 * period)
    if end - start < 4 or lap_between(joints[..., start], joints[..., end])[1] > _NEARLY_CLOSED * size:
        raise NoGait("it has no whole stride")
    return [Cycle(take, 0, start, end)]


def _steps(cycle: Cycle, ahead: Array, headings: Array) -> bool:
    """Whether that is a step forwards, and no sway or shuffle."""
    size, travel = cycle.take.creature.build.size, norm(cycle.travel)[0]
    forwards = unapply(yawed(sample(headings, cycle.times).mean(keepdims=True)), cycle.travel)[0, 0]
    is_long = travel > _LEAST_STRIDE * size and np.ptp(sample(ahead, cycle.times)) > _LEAST_SWING * size
    return bool(is_long and forwards > np.cos(_FORWARDS) * travel)


def _check(strides: Strides, aheads: Array) -> None:
    take, build = strides.take, strides.take.creature.build
    if strides.stride < _LEAST_STRIDE * build.size or strides.seconds > _SLOWEST * np.sqrt(take.life_size):
        raise NoGait("its steps take it nowhere")
    left = strides.seen(Affine(yawed(facing(take)), 0 * Z)).linear[:, 1].mean(1)
    if abs(np.arctan2(left[0], left[1])) > _FORWARDS:
        raise NoGait(_NOT_FORWARDS)
    if np.median(np.ptp(sample(aheads, strides.times), axis=-1)) < _LEAST_SWING * build.size:
        raise NoGait("its legs do not step")
    if not build.is_splayed and strides.place(take.middle)[2].mean() < _UP * build.hips[2].mean():
        raise NoGait("it is not on its feet")
    if strides.true_stride < _LEAST_STRIDE * build.size:
        raise NoGait("its steps take it nowhere")
