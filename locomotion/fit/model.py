"""The fit's unknowns, the pose that they give, and how a point moves with each.

They are corrections to the reference: the trunk's shift and tilt, and for each limb the shift of its end, the bend of
its hinges, the turn of its foot, the lift of its toe and its swivel. Between its root and its end a limb swings as one.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.rotations import about, arc, from_vector
from ...maths.vectors import Array, apply, cross, dot, multiply, norm, unit
from .problem import END, TOE, TRUNK, Limb, Problem, Spot


class Unknown(Enum):
    TRUNK_SHIFT = auto()
    TILT = auto()
    END_SHIFT = auto()
    BEND = auto()
    END_TURN = auto()
    TOE_LIFT = auto()
    SWIVEL = auto()


@dataclass(frozen=True)
class Layout:
    """Which rows of the unknowns (N, F) are what, by limb and kind. A part that cannot move has no rows."""

    rows: dict[tuple[int, Unknown], slice]
    count: int

    @staticmethod
    def of(problem: Problem) -> Layout:
        widths = {(TRUNK, Unknown.TRUNK_SHIFT): 3, (TRUNK, Unknown.TILT): 3 * problem.tilts}
        rests_on = {hold.spot.limb for hold in problem.holds if not hold.spot.is_on_end}
        for index, limb in enumerate(problem.limbs):
            widths |= {
                (index, Unknown.END_SHIFT): 3,
                (index, Unknown.BEND): len(limb.hinges),
                (index, Unknown.END_TURN): 3 * limb.end_turns,
                (index, Unknown.TOE_LIFT): int(limb.toe is not None),
                (index, Unknown.SWIVEL): int(index in rests_on),
            }
        edges = np.cumsum([0, *widths.values()]).tolist()
        return Layout({key: slice(*edges[at : at + 2]) for at, key in enumerate(widths) if widths[key]}, edges[-1])

    def by_kind(self, values: dict[Unknown, float]) -> Array:
        """(N,)."""
        return np.concatenate([np.full(rows.stop - rows.start, values[kind]) for (_, kind), rows in self.rows.items()])


Gradient = dict[tuple[int, Unknown], Array]  # (rows, F) for each unknown that has a say


@dataclass(frozen=True)
class Row:
    """One squared term on each sample: its `error` (F,), its `weight` (1 or F), and the error's gradient."""

    error: Array
    weight: Array | float
    gradient: Gradient

    def after(self, step: Array, layout: Layout) -> Array:
        """The error that a `step` (N, F) of the unknowns should leave."""
        return np.asarray(self.error + sum(dot(part, step[layout.rows[key]]) for key, part in self.gradient.items()))


@dataclass(frozen=True)
class PosedLimb:
    """`moves` carry each link, the END and the TOE from the reference to here. The rest is as it is here.

    `tip` (3, F) is where the links end. It meets `end` once the fit has settled.
    """

    moves: dict[int, Affine]
    root: Array
    end: Array
    tip: Array
    hinges: list[Array]
    axes: list[Array]

    @property
    def slack(self) -> Array:
        """(F,): how much further the links reach than they should."""
        return np.asarray(norm(self.tip - self.root) - norm(self.end - self.root))

    @property
    def levers(self) -> Array:
        """(H, F): how much that grows as each hinge bends."""
        line = unit(self.end - self.root)
        return np.array([dot(line, cross(a, self.tip - h)) for a, h in zip(self.axes, self.hinges, strict=True)])


class Pose:
    """The reference, corrected by `values` (N, F). Shifts are in world units."""

    def __init__(self, problem: Problem, layout: Layout, values: Array) -> None:
        self.problem, self.layout, self.values = problem, layout, values
        turn = from_vector(self.of(TRUNK, Unknown.TILT)) if problem.tilts else IDENTITY.linear
        self.pivot = problem.pivot + self.of(TRUNK, Unknown.TRUNK_SHIFT)
        self.trunk = _turned_onto(turn, problem.pivot, self.pivot)
        self.limbs = [self._pose_limb(index, limb) for index, limb in enumerate(problem.limbs)]

    def of(self, limb: int, kind: Unknown) -> Array:
        return self.values[self.layout.rows[limb, kind]]

    def has(self, limb: int, kind: Unknown) -> bool:
        return (limb, kind) in self.layout.rows

    def _pose_limb(self, index: int, limb: Limb) -> PosedLimb:
        joints, bent = limb.joints, [self.trunk]
        for order, (joint, angle) in enumerate(zip(limb.hinges, self.of(index, Unknown.BEND), strict=True)):
            bent.append(bent[-1] @ Affine.about(about(limb.axes[:, order], angle), joints[:, joint]))
        root, end = self.trunk.carry(joints[:, 0]), joints[:, -1] + self.of(index, Unknown.END_SHIFT)
        swing = arc(bent[-1].carry(joints[:, -1]) - root, end - root)
        if self.has(index, Unknown.SWIVEL):
            swing = multiply(about(unit(end - root), self.of(index, Unknown.SWIVEL)[0]), swing)
        swung = [Affine.about(swing, root) @ part for part in bent]
        moves = {link: swung[sum(joint <= link for joint in limb.hinges)] for link in range(joints.shape[1] - 1)}
        turn = from_vector(self.of(index, Unknown.END_TURN)) if limb.end_turns else IDENTITY.linear
        moves[END] = moves[TOE] = _turned_onto(turn, joints[:, -1], end)
        if limb.toe is not None:  # it keeps its own lie as the heel rises
            lift = about(limb.toe[:, 1], self.of(index, Unknown.TOE_LIFT)[0])
            moves[TOE] = _turned_onto(lift, limb.toe[:, 0], moves[END].carry(limb.toe[:, 0]))
        hinges = [moves[joint].carry(joints[:, joint]) for joint in limb.hinges]
        axes = [apply(moves[joint].linear, limb.axes[:, order]) for order, joint in enumerate(limb.hinges)]
        return PosedLimb(moves, root, end, swung[-1].carry(joints[:, -1]), hinges, axes)

    def place(self, spot: Spot) -> Array:
        """(3, F)."""
        return (self.trunk if spot.limb == TRUNK else self.limbs[spot.limb].moves[spot.link]).carry(spot.track)

    def gradient(self, spot: Spot, place: Array, way: Array) -> Gradient:
        """How far the spot, now at `place`, goes along `way` (3, F) for each unknown that moves it: (rows, F)."""
        if spot.limb == TRUNK:
            return self.trunk_gradient(place, way)
        index, limb, posed = spot.limb, self.problem.limbs[spot.limb], self.limbs[spot.limb]
        if spot.is_on_end:
            found = {(index, Unknown.END_SHIFT): way}
            if spot.link == TOE and limb.toe is not None:
                joint = posed.moves[END].carry(limb.toe[:, 0])
                found[index, Unknown.TOE_LIFT], place = dot(limb.toe[:, 1], cross(place - joint, way))[None], joint
            if limb.end_turns:
                found[index, Unknown.END_TURN] = _by_vector(self.of(index, Unknown.END_TURN), place - posed.end, way)
            return found
        line, torque = unit(posed.end - posed.root), cross(place - posed.root, way)
        at_end = cross(torque, line) / norm(posed.end - posed.root)
        found = self.trunk_gradient(posed.root, way - at_end) | {(index, Unknown.END_SHIFT): at_end}
        if self.problem.tilts:
            found[TRUNK, Unknown.TILT] += line * dot(line, torque)
        if self.has(index, Unknown.SWIVEL):
            found[index, Unknown.SWIVEL] = dot(line, torque)[None]
        found[index, Unknown.BEND] = np.array(
            [
                dot(axis, cross(place - hinge, way) * (joint <= spot.link) - cross(posed.tip - hinge, at_end))
                for joint, hinge, axis in zip(limb.hinges, posed.hinges, posed.axes, strict=True)
            ]
        )
        return found

    def trunk_gradient(self, place: Array, way: Array) -> Gradient:
        found = {(TRUNK, Unknown.TRUNK_SHIFT): way}
        if self.problem.tilts:
            found[TRUNK, Unknown.TILT] = _by_vector(self.of(TRUNK, Unknown.TILT), place - self.pivot, way)
        return found


def _turned_onto(turn: Array, pivot: Array, place: Array) -> Affine:
    return Affine(turn, place - apply(turn, pivot))


def _by_vector(vector: Array, lever: Array, way: Array) -> Array:
    """The gradient along `way` of a `lever` that a rotation vector has turned, to second order in that vector."""
    torque = cross(lever, way)
    once = cross(torque, vector)
    return np.asarray(torque + once / 2 + cross(once, vector) / 6)
