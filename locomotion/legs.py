"""Makes legs follow their feet, for walks and planted clips alike: by IK, by a loose foot, or by a control."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..maths.affine import Affine
from ..maths.rotations import distance, nearest_rotation
from ..maths.signals import cover, peak, spans
from ..maths.vectors import Array, Z, dot, multiply, norm, transpose, unit
from ..skeleton.ik.limb_clip import LimbClip
from ..skeleton.ik.limb_ik import LimbIK, Target
from ..skeleton.poser import Poser
from ..solvers.blend import made_legal
from ..solvers.chain import Options
from ..solvers.continuity import RunEnds
from .creature import Creature, Leg

_MOSTLY = 0.8  # of the frames
_EXACT = 1e-4  # radians
_MET = 2e-4  # of a leg
_NEAR = 5e-4  # of a leg: about what the IK of Blender leaves


@dataclass(frozen=True)
class FootGoal:
    """`move` carries the foot, and its control, from their world matrices in `start` to where they should be.

    `planted` (F,) is 1 where the foot must get there and 0 where it may give way; `free` (F,) is above 0 while it
    is off the ground. `control_move` is for a control that leaves part of the motion to others.
    A leg that `keeps_bends` is left as it is posed, where that reaches.
    """

    leg: Leg
    start: Mapping[str, Affine]
    move: Affine
    planted: Array
    free: Array
    control_move: Affine | None = None
    keeps_bends: bool = False

    @property
    def ankle(self) -> Array:
        return self.move.carry(self.start[self.leg.foot].carry(self.leg.ankle))

    def shifted(self, shift: Array) -> FootGoal:
        def moved(move: Affine) -> Affine:
            return Affine(move.linear, move.origin + shift)

        return replace(self, move=moved(self.move), control_move=self.control_move and moved(self.control_move))


def lower_body(poser: Poser, creature: Creature, drop: Array) -> None:
    if drop.any():
        body = poser.world(creature.body.bone)
        poser.put({creature.body.bone: Affine(body.linear, body.origin - Z * drop)}, rotate=False)


def pose_legs(poser: Poser, creature: Creature, goals: list[FootGoal], radius: float, within: float) -> Array:
    """Key each leg to `within` that share of a leg of its goal. Returns (L, F): how far each ankle still is from it."""
    placed = {
        goal.leg.control: (goal.control_move or goal.move) @ goal.start[goal.leg.control]
        for goal in goals
        if goal.leg.control
    }
    poser.put(
        placed
        | {
            goal.leg.carried: goal.move @ goal.start[goal.leg.carried]
            for goal in goals
            if goal.leg.loose and not goal.leg.control
        }
    )
    steered = [goal for goal in goals if goal.leg.control]
    if steered and poser.is_slow and _arrive_at_a_glance(poser, creature, steered, radius):
        ends = {id(goal): goal.ankle for goal in steered}
    else:
        ends = dict(zip(map(id, steered), _steer(poser, creature, steered, placed, radius), strict=True))
    ends |= {id(goal): _solve(poser, creature, goal, within) for goal in goals if not goal.leg.control}
    # A control rig's foot may give way in its swing.
    return np.array([norm(goal.ankle - ends[id(goal)]) * ((goal.free == 0) | (not goal.leg.control)) for goal in goals])


def _arrive_at_a_glance(poser: Poser, creature: Creature, goals: list[FootGoal], radius: float) -> bool:
    """Whether the feet are with their controls where that is least likely, if need be once the body is lower."""
    count, size = len(poser.frames), creature.build.size
    body = poser.world(creature.body.bone) @ creature.stance.world(creature.body.bone).inverted()
    legs = [(goal.ankle - body.carry(creature.stance.world(goal.leg.chain[0]).origin)) for goal in goals]
    stances = [(*span, leg) for goal, leg in zip(goals, legs, strict=True) for span in spans(goal.free == 0)]
    at = np.unique(
        [0, *(at for start, stop, leg in stances for at in (start, start + norm(leg)[start:stop].argmax(), stop - 1))]
    )
    for is_last in (False, False, True):
        seen, worst = poser.glance([goal.leg.chain[-1] for goal in goals], at), np.zeros(count)
        for goal, leg, end in zip(goals, legs, seen, strict=True):
            miss = (goal.ankle[:, at] - end.carry(goal.leg.point)) * (goal.free[at] == 0)
            is_aside = dot(miss, unit(leg[:, at])) < 0.7 * norm(miss) - _NEAR * size
            if (is_aside & (norm(miss) > _NEAR * size)).any():
                return False  # something other than its length keeps the leg from its goal
            worst[at] = np.maximum(worst[at], norm(miss))
        if worst.max() < _NEAR * size or is_last or worst.max() > 0.05 * size:
            break
        lower_body(poser, creature, cover((worst > _NEAR * size) * (1.5 * worst + 1e-3 * size), radius))
        at = np.flatnonzero(peak(worst > _NEAR * size, 1))
    return bool(worst.max() < _NEAR * size)


def _steer(
    poser: Poser, creature: Creature, steered: list[FootGoal], placed: dict[str, Affine], radius: float
) -> list[Array]:
    """From where the controls are `placed`. Returns each ankle (3, F)."""
    for attempt in range(6 if steered else 0):
        # The rig's own IK has the last word: see where the feet went, and make up for it.
        poser.prefetch(goal.leg.chain[-1] for goal in steered)
        misses = [goal.ankle - poser.world(goal.leg.chain[-1]).carry(goal.leg.point) for goal in steered]
        worst = np.max([norm(miss) * (goal.free == 0) for miss, goal in zip(misses, steered, strict=True)], 0)
        if worst.max() < _MET * creature.build.size:
            break
        if attempt in (1, 3) and worst.max() > 2e-3 * creature.build.size:  # moving the control did not help
            lower_body(poser, creature, cover(np.minimum(1.5 * worst, 0.2 * creature.build.size), radius))
            continue
        for goal, miss in zip(steered, misses, strict=True):
            control, most = placed[goal.leg.control], 0.05 * creature.build.size
            # Frames that are left as they are need not be evaluated again.
            share = goal.planted * (norm(miss) > 0.5 * _MET * creature.build.size)
            placed[goal.leg.control] = Affine(
                control.linear, control.origin + miss * share * most / np.maximum(norm(miss), most)
            )
        poser.put(placed)
    poser.prefetch(goal.leg.chain[-1] for goal in steered)
    return [poser.world(goal.leg.chain[-1]).carry(goal.leg.point) for goal in steered]


def _solve(poser: Poser, creature: Creature, goal: FootGoal, within: float) -> Array:
    leg = goal.leg
    limb = LimbClip(poser.part(leg.chain), tuple(map(poser.limit, leg.chain)), leg.point)
    rotation = None if leg.point.any() else multiply(goal.move.linear, nearest_rotation(goal.start[leg.foot].linear))
    target, tolerance = Target(goal.ankle, rotation), within * creature.build.size
    posed, is_met = _as_fitted(limb, target, tolerance) if goal.keeps_bends else (limb, np.zeros(1, bool))
    if not is_met.all():
        solved = LimbIK(Options(tolerance=tolerance), poser.hints(leg.chain)).solve(limb, target, RunEnds()).limb
        # The solver bends a leg in its own way. Where it is only out of reach, both ways are straight.
        may_mix = is_met.mean() > _MOSTLY and limb.is_rigid and all(limit.is_free for limit in limb.limits)
        posed = limb.turned(np.where(is_met, posed.rotations, solved.rotations)) if may_mix else solved
    for joint, bone in enumerate(leg.chain):
        poser.set(bone, rotation=posed.rotations[:, :, joint])
    return posed.tip.origin


def _as_fitted(limb: LimbClip, target: Target, tolerance: float) -> tuple[LimbClip, Array]:
    """With only its foot turned, and where (F,) that meets the target within the bones' limits."""
    rotations = limb.rotations.copy()
    if target.rotation is not None:
        turn = multiply(transpose(nearest_rotation(limb.tip.linear)), target.rotation)
        rotations[:, :, -1] = multiply(rotations[:, :, -1], turn)
    posed = limb.turned(rotations)
    is_met = (norm(posed.tip.origin - target.position) <= tolerance) & (target.angle_from(posed.tip.linear) < _EXACT)
    return posed, is_met & (distance(made_legal(limb.limits, rotations), rotations).max(0) < _EXACT)
