"""The fit's objective: its weights, and its terms as linear rows about one pose.

Lengths count in leg lengths, angles in radians and times in seconds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.banded import Smoothness
from ...maths.batches import widen
from ...maths.vectors import Array, dot, norm, unit
from .bounds import Bound
from .model import Gradient, Layout, Pose, Row, Unknown
from .problem import TOE, TRUNK, Problem
from .sounding import Height


@dataclass(frozen=True)
class Weights:
    """The first nine are the costs of leaving the reference. The times are those over which a correction is spread."""

    place: float = 20.0  # the trunk's place along the ground
    height: float = 3.0  # and its height and tilt, from those that the ground asks for
    tilt: float = 4.0
    pose: float = 1.0  # a limb's end, from its root
    path: float = 0.0  # and in the world
    bend: float = 0.1
    roll: float = 0.1  # a foot's turn, as when its heel lifts
    heading: float = 3.0  # and its turn about the way up
    touch: float = 10.0  # the height of what is on or near the ground
    trunk_time: float = 0.2
    limb_time: float = 0.7  # times the clip's own


_JOINT_TIME = 0.14  # a knee that is nearly straight snaps, if its bend may change any faster
_EXACT = 1e4  # times the stiffness of a single sample
_LEAST_LEVER = 0.015  # a straight knee can still bend
_AT_A_STEP = 30.0  # times the strength: a foot inside a riser shows more than a hurried lift
_NO_KICK = 100.0
_AXES = np.eye(3)[:, :, None]


class Objective:
    """For a problem whose `size` is 1. `level` is where the ground takes the trunk, as `ground_level` gives it."""

    def __init__(self, problem: Problem, layout: Layout, weights: Weights, level: Array) -> None:
        self.problem, self.layout, self.weights, self.level = problem, layout, weights, level
        own = {Unknown.BEND: weights.bend, Unknown.END_TURN: weights.roll, Unknown.TOE_LIFT: weights.roll / 2}
        own |= {Unknown.TILT: weights.tilt, Unknown.SWIVEL: weights.bend}
        self.nearness = layout.by_kind(own | {Unknown.TRUNK_SHIFT: 0, Unknown.TILT: 0, Unknown.END_SHIFT: weights.path})
        mass = layout.by_kind(own | {Unknown.TRUNK_SHIFT: len(problem.limbs) / 2, Unknown.END_SHIFT: weights.pose})
        own_time = weights.limb_time * problem.pace_time
        times = dict.fromkeys((Unknown.TRUNK_SHIFT, Unknown.TILT), weights.trunk_time) | {Unknown.END_SHIFT: own_time}
        time = layout.by_kind(dict.fromkeys(Unknown, max(own_time, _JOINT_TIME)) | times)
        self.smoothness = Smoothness.of(problem.frames / problem.fps, mass * time**2, mass * time**4)
        self.detours = np.zeros((layout.count, len(problem.frames)))  # which cost nothing, however quick
        for index, limb in enumerate(problem.limbs):
            self.detours[layout.rows[index, Unknown.END_SHIFT]] = limb.detour
        self.stiffness = float(np.median(self.smoothness.bands[0], 0).max()) + 1
        self.strength = 20 + 0.002 * self.stiffness  # the greatest force of a term that may yield

    def keeping_close(self, pose: Pose) -> Iterator[Row]:
        """The trunk stays over its place, and each limb's end where it was from its root."""
        problem, shift = self.problem, pose.of(TRUNK, Unknown.TRUNK_SHIFT)
        count = len(problem.frames)
        yield Row(
            dot(shift - self.level[:3], problem.up), self.weights.height, {(TRUNK, Unknown.TRUNK_SHIFT): problem.up}
        )
        for key in [(index, Unknown.END_TURN) for index, limb in enumerate(problem.limbs) if limb.end_turns]:
            yield Row(dot(pose.of(*key), problem.up), self.weights.heading, {key: problem.up})
        for axis in (widen(axis, count) for axis in _AXES):
            along = axis - problem.up * dot(axis, problem.up)
            yield Row(dot(shift - self.level[:3], along), self.weights.place, {(TRUNK, Unknown.TRUNK_SHIFT): along})
            if problem.tilts:
                tilt = dot(pose.of(TRUNK, Unknown.TILT) - self.level[3:], axis)
                yield Row(tilt, self.weights.tilt, {(TRUNK, Unknown.TILT): axis})
            for index, (limb, posed) in enumerate(zip(problem.limbs, pose.limbs, strict=True)):
                change = posed.end - posed.root - limb.joints[:, -1] + limb.joints[:, 0] - limb.detour
                yield Row(dot(change, axis), self.weights.pose, _apart(pose, index, axis))

    def holding(self, pose: Pose, firmness: float) -> Iterator[Row]:
        for hold in self.problem.holds:
            place = pose.place(hold.spot)
            error = place - hold.places
            weight = (
                _EXACT * self.stiffness
                if hold.spot.is_on_end
                else self._yielding(norm(error), min(firmness, self.stiffness), 0.25)
            )
            for axis, own in zip(_AXES, error, strict=True):
                yield Row(own, weight * hold.active, pose.gradient(hold.spot, place, widen(axis, len(own))))
            if hold.spot.is_on_end and hold.spot.link == TOE:  # the heel may lift, but the toe stays as it lies
                key = hold.spot.limb, Unknown.TOE_LIFT
                yield Row(pose.of(*key)[0], self.weights.touch * hold.active, {key: np.ones((1, len(hold.active)))})

    def reaching(self, pose: Pose, firmness: float) -> Iterator[Row]:
        """One row a limb: its links span the way from its root to its end."""
        for index, posed in enumerate(pose.limbs):
            line, levers = unit(posed.end - posed.root), posed.levers
            levers = np.where(np.abs(levers) < _LEAST_LEVER, -_LEAST_LEVER, levers)
            weight = self._yielding(np.abs(posed.slack), min(firmness, _EXACT * self.stiffness), 10.0)
            yield Row(posed.slack, weight, _apart(pose, index, -line) | {(index, Unknown.BEND): levers})

    def straining(self, pose: Pose, tensions: Sequence[Array]) -> Iterator[Row]:
        """The curvature of `reaching` under those `tensions` (F,). Without it, a taut knee swings about straight."""
        for index, (posed, tension) in enumerate(zip(pose.limbs, tensions, strict=False)):
            for hinge, alone in zip(posed.hinges, np.eye(len(posed.hinges)), strict=True):
                curvature = norm(hinge - posed.root) * norm(posed.tip - hinge) / norm(posed.tip - posed.root)
                yield Row(
                    0 * tension, tension * curvature, {(index, Unknown.BEND): widen(alone[:, None], len(tension))}
                )

    def within_ranges(self, pose: Pose) -> Iterator[Bound]:
        for index, limb in enumerate(self.problem.limbs):
            bends = limb.bends + pose.of(index, Unknown.BEND)
            for bend, low, high, alone in zip(bends, *limb.ranges, np.eye(len(bends)), strict=True):
                for gap, sign in ((bend - low, 1), (high - bend, -1)):
                    gradient = {(index, Unknown.BEND): widen(sign * alone[:, None], len(gap))}
                    yield Bound(gap, gradient, self.strength)

    def on_the_ground(self, pose: Pose, places: list[Array], heights: list[Height]) -> Iterator[tuple[Row, Bound]]:
        """For probes now at `places`, with those `heights`."""
        for probe, place, (height, at_step) in zip(self.problem.probes, places, heights, strict=True):
            off, gradient = np.nan_to_num(height - probe.height), pose.gradient(probe.spot, place, self.problem.up)
            # Ground that is far from where it was felt is another step, not the one that was touched.
            touch = self.weights.touch * probe.touch * ~np.isnan(height) / (1 + (off / 0.05) ** 4)
            strength = self.strength * np.where(at_step, _AT_A_STEP, 1)
            yield Row(off, touch, gradient), Bound(height - probe.least, gradient, strength)

    def over_steps(self, pose: Pose, heights: list[Height]) -> Iterator[Row]:
        """A foot rises over a step by bending its leg. Kicking would be easier, but would take it over the next."""
        problem = self.problem
        for index, limb in enumerate(problem.limbs):
            own = [
                height.at_step
                for probe, height in zip(problem.probes, heights, strict=True)
                if probe.spot.limb == index
            ]
            if np.any(own):
                shift, weight = pose.of(index, Unknown.END_SHIFT) - limb.detour, _NO_KICK * np.any(own, 0)
                for axis in _AXES:
                    along = axis - problem.up * dot(axis, problem.up)
                    yield Row(dot(shift, along), weight, {(index, Unknown.END_SHIFT): along})

    def _yielding(self, error: Array, firmness: float, strength: float) -> Array:
        """A weight that pulls with a bounded force, so that what cannot be met does not wreck the rest."""
        return np.asarray(np.minimum(strength * self.strength / np.maximum(error, 1e-30), firmness))


def _apart(pose: Pose, index: int, way: Array) -> Gradient:
    """The gradient of a limb's end from its root, along `way`."""
    return pose.trunk_gradient(pose.limbs[index].root, -way) | {(index, Unknown.END_SHIFT): way}
