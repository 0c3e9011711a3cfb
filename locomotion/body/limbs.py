"""A walker's legs as its gait bends them: the reference that the fit then puts on the footsteps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import about, arc, from_vector, yawed
from ...maths.vectors import (
    Array,
    Y,
    Z,
    across,
    angle_about,
    apply,
    clip,
    cross,
    dot,
    flat,
    multiply,
    norm,
    smoothstep,
    unapply,
    unit,
)
from ...skeleton.anatomy.names import is_twist_bone
from ..fit.problem import END, TOE, Limb
from ..fit.reference import STRAIGHTEST, read_limb
from ..gait.foot_motion import FootMotion
from ..gait.plan import Motion
from .walker import Walker

_CLEAR_BEND = (0.15, 0.45)  # radians: only a joint that is bent this far shows its own axis
_HOCK_HEIGHT = (0.12, 0.33, 0.56)  # of the hip's: the least, the usual and the most
_WRIST_FOLD = 0.8  # of the dog's, whose paw folds with it
_LEAST_SLACK = 0.0016
# The shares of a leg's length in its bends between which the foot's place, not the gait, comes to decide them.
_TAUT, _SLACK = 0.01, 0.1
_STIFF_HOCK, _SIDEWAYS = 0.3, 0.03  # how readily a hock leaves its curve, and a joint bends sideways, beside a knee
_PLAY = 0.03  # radians
_STEPS = 5


@dataclass(frozen=True)
class Reference:
    """`moves` carry each link, the END and the TOE from creature space to where `limb` has it in the world."""

    limb: Limb
    moves: dict[int, Affine]


@dataclass(frozen=True)
class _Styled:
    """What the styles do by their `share` (F,): its joints' `turns` (3, 3, F), and so its `bends` (H, F) and `ranges`.

    `axis` (3, F) is that of the styles' knee, in the world.
    """

    share: Array
    turns: dict[int, Array]
    bends: Array
    ranges: Array
    axis: Array


class StandingLeg:
    """In creature space: `joints` (3, K, 1), of which the `hinges` bend by `bends` (H, 1) about `axes` (3, H, 1)."""

    def __init__(self, walker: Walker, index: int) -> None:
        creature, build = walker.creature, walker.build
        self.walker, self.index, self.leg, self.shape = walker, index, creature.legs[index], build.legs[index]
        ends = [walker.standing(self.leg.chain[-1]).carry(self.leg.point)] * bool(self.leg.point.any())
        self.joints = np.stack([*(creature.head(bone) for bone in self.leg.chain), *ends], 1)
        self.is_fore = not build.is_splayed and bool(build.rows[index])
        usual = {
            joint: unit(apply(walker.standing(self.leg.chain[joint]).linear, axis))
            for joint, axis in walker.parts.hinges[index].items()
        }
        if (hock := self._find_hock()) > 0:
            knee = min(joint for joint in range(1, hock) if not is_twist_bone(self.leg.chain[joint]))
            usual = {knee: -Y if self.is_fore else Y} | usual | {hock: Y if self.is_fore else -Y}
        self.hinges = tuple(sorted(usual))
        self.hock = self.hinges.index(hock) if hock > 0 else -1
        links = np.diff(self.joints[:, [0, *self.hinges, -1]], axis=1)
        self.length, links = float(norm(links).sum()), unit(links)
        self.axes = np.stack(
            [self._axis(usual[at], *links[:, order:].swapaxes(0, 1)[:2]) for order, at in enumerate(self.hinges)], 1
        )
        self.bends = angle_about(self.axes, links[:, :-1], links[:, 1:])
        own = {
            at: unapply(walker.standing(self.leg.chain[at]).linear, self.axes[:, order])
            for order, at in enumerate(self.hinges)
        }
        read = read_limb(creature.stance, self.leg, {at: unit(axis) for at, axis in own.items()}, walker.poser.limit)
        self.ranges = read.ranges - read.bends + self.bends

    def _find_hock(self) -> int:
        """The joint that is an upright leg's hock or wrist, even if it stands straight; -1 if there is none."""
        build, inner = self.walker.build, range(1, self.joints.shape[1] - 1)
        real = [joint for joint in inner if not is_twist_bone(self.leg.chain[joint])][1:]
        if build.is_splayed or build.is_plantigrade or self.leg.control:
            return -1
        links, heights = unit(np.diff(self.joints[..., 0])), self.joints[2, :, 0] / self.joints[2, 0, 0]
        # A wrist juts forwards, and a hock backwards.
        juts = cross(links[:, :-1], links[:, 1:])[1] * (1 if self.is_fore else -1)
        low, usual, high = _HOCK_HEIGHT
        fitting = [joint for joint in real if low < heights[joint] < high and juts[joint - 1] > -_CLEAR_BEND[0]]
        return min(fitting, key=lambda joint: abs(heights[joint] - usual), default=-1)

    def _axis(self, usual: Array, upper: Array, lower: Array) -> Array:
        """A joint that is nearly straight bends in the plane of the walk, whatever way it leans at rest."""
        seen = cross(upper, lower)
        if self.walker.build.is_splayed:
            return usual
        level = unit(across(Y * np.copysign(1, usual[1]), unit(upper + lower)), usual)
        return unit(
            level + (unit(seen, level) - level) * smoothstep(np.arctan2(norm(seen), dot(upper, lower)), *_CLEAR_BEND)
        )

    def spans(self, foot: FootMotion, going: Array, crouch: Array) -> Array:
        """(F,): how far the gait has its end from its root."""
        shape, build = self.shape, self.walker.build
        standing = float(np.linalg.norm(shape.hip + Z[:, 0] * build.rise - shape.home - shape.sole.ankle))
        moving = shape.length if build.is_plantigrade else standing
        span = standing + (moving - standing) * np.minimum(going, 1) - foot.slack * going * shape.length - crouch
        return np.asarray(self.length * (1 - _at_least(1 - span / self.length, _LEAST_SLACK)))

    def bent(self, motion: Motion, root: Array, body: Array, spans: Array) -> Reference:
        """Hanging from `root` (3, F) of a trunk that has turned by `body` (3, 3, F), and pointing at its foot."""
        foot, sole, count = motion.feet[self.index], self.shape.sole, len(spans)
        styled = self._styled(motion)
        ankle = foot.pose.carry(sole.ankle[:, None])
        slack = self._slack(foot, 1 - spans / self.length, 1 - norm(ankle - root) / self.length)
        bends = self._bends(foot, slack, styled)
        parts = self._hinged(bends, styled)
        line = parts[-1].carry(self.joints[:, -1]) - self.joints[:, 0]
        facing = self._facing(foot, body, line, ankle - root)
        turn = multiply(arc(apply(facing, line), ankle - root), facing)
        if styled.share.any():
            way = unit(ankle - root)
            swivel = angle_about(way, apply(turn, self.axes[:, 0]), styled.axis)
            turn = multiply(about(way, swivel * styled.share), turn)
        moves = dict(enumerate(Affine(turn, root - apply(turn, self.joints[:, 0])) @ part for part in parts))
        joints = np.stack([root, *(move.carry(self.joints[:, link + 1]) for link, move in moves.items())], 1)
        axes = np.stack([apply(moves[at - 1].linear, self.axes[:, order]) for order, at in enumerate(self.hinges)], 1)
        ranges = widen(styled.ranges, count).copy()
        ranges[0] = np.maximum(ranges[0], np.minimum(STRAIGHTEST, bends - _PLAY))
        if self.hock >= 0 and self.is_fore:
            ranges[1, self.hock] = np.minimum(
                ranges[1, self.hock], bends[self.hock] + _PLAY + self._unlocked(foot) ** 2
            )

        printed = Affine(foot.pose.linear, foot.pose.origin + joints[:, -1] - ankle)
        to_print = self.leg.to_print @ self.walker.creature.to_creature.inverted()
        moves[END] = printed @ to_print
        moves[TOE] = printed @ Affine.about(about(Y, -foot.bend), sole.ball[:, None]) @ to_print
        toe = np.stack([printed.carry(sole.ball[:, None]), -printed.linear[:, 1]], 1) if sole.has_toe else None
        return Reference(Limb(joints, self.hinges, axes, bends, ranges, not self.leg.pointed, toe), moves)

    def _styled(self, motion: Motion) -> _Styled:
        stage = motion.feet[self.index].stage
        turns, axis, share = np.zeros((self.joints.shape[1] - 2, 3, len(stage))), np.zeros((3, 1)), 0 * stage
        for own in motion.manner.styles:
            duty, steps = own.demeanour.duties[self.index], own.steps * (1 - motion.manner.leaping)
            phase = np.minimum(stage, 1) * duty + np.maximum(stage - 1, 0) * (1 - duty)
            root, joints = own.demeanour.legs[self.index].at(phase)
            turns, share = turns + joints.reshape(turns.shape) * steps, share + steps
            axis = axis + apply(multiply(motion.travel.linear, root), self.axes[:, 0]) * steps
        bends = self.bends + dot(turns[np.array(self.hinges) - 1].swapaxes(0, 1), self.axes)
        if not share.any():
            return _Styled(share, {}, bends, self.ranges, axis)
        # The clip shows that the joints go that far, but a knee must keep its side.
        low = np.concatenate([widen(self.ranges[0, :1], len(stage)), np.minimum(self.ranges[0], bends)[1:]])
        ranges = np.array([low, np.maximum(self.ranges[1], bends)])
        return _Styled(share, dict(enumerate(map(from_vector, turns), 1)), bends, ranges, axis)

    def _slack(self, foot: FootMotion, wanted: Array, needed: Array) -> Array:
        """A leg that is bent, or high in its swing, goes by where its foot is.

        A taut one would snap if it did, so it goes by the gait.
        """
        trust = smoothstep(np.maximum(wanted, needed), _TAUT, _SLACK)
        trust = np.maximum(trust, np.sin(np.pi * foot.swing) ** 2)
        trust = np.maximum(trust, np.minimum(np.abs(1 - self.walker.amounts.bob), 1))
        return _at_least(wanted + (needed - wanted) * trust, np.maximum(0.2 * wanted, _LEAST_SLACK))

    def _bends(self, foot: FootMotion, slack: Array, styled: _Styled) -> Array:
        """(H, F): near the `styled` ones, with the gait's hock, for a leg with that much `slack` (F,)."""
        bends, ease = styled.bends.copy(), np.ones((len(self.hinges), len(slack)))
        if not self.walker.build.is_splayed:  # a joint that bends sideways would fold an upright leg under its belly
            ease *= self.axes[1] ** 2 + _SIDEWAYS
        if self.hock >= 0:
            free = self._unlocked(foot)
            fold = _WRIST_FOLD * _at_least(foot.hock, 0.1) if self.is_fore else -foot.hock
            bends[self.hock] += fold * free * (1 - styled.share)
            ease[self.hock] *= _STIFF_HOCK * free
        low, high = styled.ranges
        low = np.concatenate([np.minimum(np.maximum(low[:1], STRAIGHTEST), high[:1]), low[1:]])
        if self.bends.max() < _CLEAR_BEND[1]:  # a straight leg has no lever to start from
            bends[0] = np.maximum(bends[0], np.arccos(1 - np.minimum(slack, 1)))
        for _ in range(_STEPS):
            bends = clip(bends, low, high)
            parts = self._hinged(bends, styled)
            tip = parts[-1].carry(self.joints[:, -1])
            line, excess = unit(tip - self.joints[:, 0]), norm(tip - self.joints[:, 0]) / self.length - 1 + slack
            levers = [
                dot(line, cross(apply(part.linear, self.axes[:, order]), tip - part.carry(self.joints[:, at])))
                for order, (at, part) in enumerate((at, parts[at - 1]) for at in self.hinges)
            ]
            pull = np.array(levers) / self.length
            pull *= ~((bends <= low) & (pull * excess > 0))
            bends = bends - clip(ease * pull * excess / ((ease * pull**2).sum(0) + 1e-6), -0.6, 0.6)
        return clip(bends, low, high)

    def _unlocked(self, foot: FootMotion) -> Array:
        """(F,): a wrist is locked while it bears weight, and a hock never."""
        swinging = smoothstep(foot.swing, 0, 0.25) * smoothstep(foot.swing, 1, 0.8)
        return np.asarray(np.maximum(swinging, not self.is_fore))

    def _hinged(self, bends: Array, styled: _Styled) -> list[Affine]:
        """What carries each link."""
        parts = [Affine.about(np.eye(3)[..., None], self.joints[:, 0])]
        for joint in range(1, self.joints.shape[1] - 1):
            turn = styled.turns.get(joint)
            if joint in self.hinges:
                order = self.hinges.index(joint)
                more = about(self.axes[:, order], bends[order] - styled.bends[order])
                turn = more if turn is None else multiply(more, turn)
            parts.append(parts[-1] if turn is None else parts[-1] @ Affine.about(turn, self.joints[:, joint]))
        return parts

    def _facing(self, foot: FootMotion, body: Array, line: Array, wanted: Array) -> Array:
        """(3, 3, F): an upright leg's knee turns with its foot. A splayed one stays over the way to its foot."""
        if self.walker.build.is_splayed:
            # A foot that passes under its hip would spin the leg round, but for this lead outwards.
            out = unit(flat(self.joints[:, self.hinges[0]] + self.joints[:, -1] - 2 * self.joints[:, 0]), Y)
            lead = out * np.maximum(0.5 * self.length - norm(flat(line)), 0)
            return multiply(body, yawed(angle_about(Z, line + lead, unapply(body, wanted) + lead)))
        left = 2 * foot.pose.linear[:, 1] + body[:, 1]
        return yawed(np.arctan2(-left[0], left[1]))


def _at_least(values: Array, least: Array | float) -> Array:
    """A maximum with its corner rounded off, which leaves values of twice `least` or more as they are."""
    return np.where(values < 2 * least, least + np.maximum(values, 0) ** 2 / (4 * least), values)
