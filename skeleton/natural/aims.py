"""The targets of one solve, as the body's model takes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Array, Y, apply, multiply, norm, transpose
from ..anatomy.roles import Role
from ..ik.full_body import Effector
from ..ik.limb_ik import Target
from .grab import Grab

_LYING = {Role.HAND: 0.04, Role.FINGER: 0.012, Role.TOE: 0.012}  # of a leg: a joint's height as it lies on the floor
_LYING_JOINT, _LYING_TRUNK = 0.05, 0.11


@dataclass(frozen=True)
class Aim:
    """An effector's point goes from `start` to `position` (3, F), and its bone by `turn` (3, 3, F) if it has one."""

    start: Array
    position: Array
    turn: Array | None
    yields: bool
    weight: float

    @property
    def travel(self) -> Array:
        return norm(self.position - self.start)

    def carry(self, point: Array) -> Array:
        """Where that takes a point (3, F) of the bone."""
        carried: Array = self.position + (
            point - self.start if self.turn is None else apply(self.turn, point - self.start)
        )
        return carried


def resting_aims(grab: Grab, effectors: Sequence[Effector]) -> list[Aim]:
    """Those that keep each effector where it is."""
    starts = [grab.point(effector.bones[-1], Y * effector.reach) for effector in effectors]
    return [Aim(start, start, None, own.yields, own.weight) for start, own in zip(starts, effectors, strict=True)]


def aim_at(grab: Grab, effector: Effector, resting: Aim, target: Target, stops_at_floor: bool) -> Aim:
    bone, position, turn = effector.bones[-1], grab.local(target.position), None
    if target.rotation is not None:
        turn = multiply(target.rotation, transpose(grab.frames[:, :, grab.index[bone]]))
    if stops_at_floor and effector.yields:
        position[2] = np.maximum(position[2], np.minimum(grab.floor + _lying_height(grab, effector), resting.start[2]))
        limb = grab.physique.limb_of(bone)
        if turn is not None and limb and bone == limb.end:  # a foot that is turned into the floor rises on its toes
            for tip in (grab.point(bone, own[:, None]) for own in limb.tips.T):
                lowest = np.minimum(grab.floor, tip[2])
                position[2] = np.maximum(position[2], lowest - apply(turn, tip - resting.start)[2])
    return Aim(resting.start, position, turn, effector.yields, effector.weight)


def _lying_height(grab: Grab, effector: Effector) -> float:
    physique, bone = grab.physique, effector.bones[-1]
    limb, stance = physique.limb_of(bone), physique.standing.stance
    if limb is None:
        bulk = physique.bulks.get(bone)
        return _LYING_TRUNK if bulk is None or bulk.is_guessed else min(bulk.width, bulk.depth) / physique.size
    if limb.is_arm or (bone in (limb.bones[0], limb.hinges[0]) and not effector.reach):
        return _LYING.get(physique.role(bone) or Role.HELPER, _LYING_JOINT)
    stands_at = stance.world(bone).carry(Y * effector.reach) - stance.armature.carry(physique.floor)
    return float(np.clip(stands_at[2, 0] / physique.size, 0, 0.15))
