"""Full-body IK that knows the body.

A rigid model finds the pose that a body would take. The plain solver then closes whatever gap scale, shear, a bone's
own limit or a pole leaves, from there.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import distance
from ...maths.vectors import Array, apply, identity, norm, smoothstep
from ...solvers.blend import made_legal
from ...solvers.chain import Hints
from ...solvers.continuity import RunEnds
from ...solvers.limits import Limit
from ...solvers.tree import Pose
from ..anatomy.roles import Role
from ..bone import Basis
from ..clip import Clip
from ..ik.full_body import Effector, FullBodyIK, Trunk
from ..ik.limb_ik import Target
from ..ik.roll import Forearm, hand_roll, share_roll
from ..skeleton import Skeleton
from .aims import Aim, aim_at
from .casting import Cast, Reach
from .detours import arms_clear, wrists_clear
from .grab import Grab
from .limbs import HingedLimbs
from .objective import Objective
from .physique import BodyLimb, Physique
from .placing import free_limb_turns, limb_turns, swivelled
from .posture import Posture
from .ranges import PELVIS, found_limits, trunk_ranges
from .tail import tail_lift
from .trunk import Freedom

_FRAMES_AT_ONCE = 64
_ON_ITS_LIMIT = np.radians(2)
_NEARLY = (0.02, 0.04)  # legs: a joint that the model brings this near is taken all the way
_LOWERS_ARMS = 0.06  # legs of travel


@dataclass(frozen=True)
class Manner:
    """What a body does besides meeting its effectors.

    With no `cast`, it only keeps to its ranges. `helpers` are the bones that may turn though no effector has them, and
    `free` the limbs without one. A drag `is_live`: it may stop short at the floor or the trunk.
    The `forearms` share their hands' roll.
    """

    physique: Physique
    cast: Cast | None
    helpers: frozenset[str]
    free: list[BodyLimb]
    is_live: bool
    forearms: Sequence[Forearm] = ()


class NaturalIK(FullBodyIK):
    """`floor` (1 or F,) is that plane's height in the world. Set it before solving."""

    def __init__(
        self,
        skeleton: Skeleton,
        limits: Sequence[Limit],
        effectors: Sequence[Effector],
        trunk: Trunk,
        hints: Callable[[list[str], str], Hints],
        manner: Manner,
    ) -> None:
        super().__init__(skeleton, limits, effectors, trunk, hints)
        self.manner, self.floor = manner, np.array([-np.inf])
        self._given = dict(zip(skeleton.names, limits, strict=True))
        self._freedoms = self._find_freedoms() if manner.cast else {}
        self._prepared: tuple[Clip, Posture, HingedLimbs | None] | None = None

    @property
    def turned(self) -> list[str]:
        turned = {*super().turned, *self.manner.helpers}
        return [bone for bone in self.skeleton.names if bone in turned]

    @property
    def turns_top(self) -> bool:
        return self.trunk.turns or self.trunk.top in self._freedoms

    def _find_freedoms(self) -> dict[str, Freedom]:
        physique, trunk, freedoms = self.manner.physique, self.trunk, {}
        ranges, plain = trunk_ranges(physique), super().turned
        in_limbs = {joint for effector in self.effectors for joint in effector.joints}
        is_held = any(not effector.yields for effector in self.effectors)
        for bone, limit in self._given.items():
            if limit.fixed or not (bone in plain or bone in self.manner.helpers):
                continue
            if bone == trunk.top and trunk.shifts:
                if is_held or bone in in_limbs:
                    freedoms[bone] = Freedom(PELVIS[physique.is_upright], limit)
            elif bone in ranges:
                is_spine = physique.role(bone) == Role.SPINE and bone not in in_limbs
                freedoms[bone] = Freedom(ranges[bone], limit, trunk.give if is_spine else np.pi)
            elif bone in plain and physique.role(bone) == Role.PELVIS and (bone == trunk.top or bone in in_limbs):
                freedoms[bone] = Freedom(PELVIS[physique.is_upright], limit, np.pi if bone in in_limbs else trunk.give)
        return freedoms

    def start(self, clip: Clip) -> Clip:
        """Where no model poses the body, the found limits stand in for those that bones lack."""
        if not self.manner.cast and not self.size:
            found, limits = found_limits(self.manner.physique), dict(self._given)
            for bone in {joint for effector in self.effectors for joint in effector.joints if joint in found}:
                turn = clip.bases[bone].rotation[:, :, None]
                # An animator who has posed a bone past its range has overruled it.
                if limits[bone].is_free and distance(made_legal([found[bone]], turn), turn).max() < _ON_ITS_LIMIT:
                    limits[bone] = replace(found[bone], stiffness=limits[bone].stiffness)
            self._share_out(list(limits.values()))
        return super().start(clip)

    def solve(self, clip: Clip, targets: Sequence[Target], ends: RunEnds | None = None) -> Clip:
        if not self.manner.cast:
            return super().solve(clip, targets, ends)
        posed, targets = self._posed(clip, targets, self.manner.cast)
        if not all(self._is_met(posed, index, target, 4) for index, target in enumerate(targets)):
            posed = super().solve(posed, targets, ends)
        for forearm in self.manner.forearms:
            posed = share_roll(posed, forearm, hand_roll(clip, posed, forearm), self._given)
        return posed

    def _posed(self, clip: Clip, targets: Sequence[Target], cast: Cast) -> tuple[Clip, list[Target]]:
        """The model's pose, and the targets as far as it takes them."""
        if clip.count <= _FRAMES_AT_ONCE:
            if not self._prepared or self._prepared[0] is not clip:
                self._prepared = (clip, *self._prepare(clip, self.floor, cast))
            bases, positions = self._pose(*self._prepared[1:], targets)
        else:
            parts = []
            for frames in np.array_split(np.arange(clip.count), -(-clip.count // _FRAMES_AT_ONCE)):
                model = self._prepare(clip.on(frames), widen(self.floor, clip.count)[frames], cast)
                parts.append((frames, *self._pose(*model, [_on(own, frames, clip.count) for own in targets])))
            bases = _joined(clip, [(frames, bases) for frames, bases, _ in parts])
            positions = list(np.concatenate([positions for *_, positions in parts], -1))
        reached = [replace(target, position=position) for target, position in zip(targets, positions, strict=True)]
        return clip.with_bases(bases), reached

    def _prepare(self, clip: Clip, floor: Array, cast: Cast) -> tuple[Posture, HingedLimbs | None]:
        grab = Grab(self.manner.physique, clip, floor)
        posture = Posture(grab, cast, self.effectors, self._given, self._freedoms, self.trunk.shifts)
        free = [Reach(limb, limb.hinges) for limb in self.manner.free]
        return posture, HingedLimbs(posture.trunk, free, self.effectors, self._given) if free else None

    def _pose(
        self, posture: Posture, free: HingedLimbs | None, targets: Sequence[Target]
    ) -> tuple[dict[str, Basis], list[Array]]:
        grab, trunk, is_live = posture.grab, posture.trunk, self.manner.is_live
        aims = [aim_at(grab, *own, is_live) for own in zip(self.effectors, posture.resting, targets, strict=True)]
        swivels = all(effector.swivels for effector in self.effectors if effector.yields)
        x, turned = posture.still, None
        if not swivels:
            objective = Objective(posture, aims := wrists_clear(posture, aims) if is_live else aims, is_live)
            x = objective.solve()
            turned = objective.swivels + x[len(trunk.low) :]
        pose, own_turns = trunk.pose(x[:, None]), trunk.turns(x[:, None])
        if is_live and posture.limbs and turned is not None:
            aims = arms_clear(posture, posture.limbs, aims, pose, turned)
        turns = {bone: own_turns[:, :, trunk.place[grab.index[bone]], 0] for bone in self._freedoms}
        positions = [aim.position for aim in aims]
        points = posture.points.at(pose)[:, :, 0]
        for order, index in enumerate(posture.cast.points):
            positions[index] = points[:, order] if aims[index].yields else aims[index].position
        if posture.limbs:
            turns |= self._place_limbs(posture, posture.limbs, aims, pose, turned, targets, positions)
        if free and not swivels:
            travel = np.max([aim.travel for aim in aims], 0)
            is_held = any(not aim.yields for aim in aims)
            turns |= free_limb_turns(free, pose, smoothstep(travel, 0, _LOWERS_ARMS) * (is_live and is_held))
        may_turn, tail = set(self.turned), grab.physique.tail
        if tail and tail[0] in self.manner.helpers:
            turns[tail[0]] = tail_lift(trunk, pose)
        turns = {bone: turn for bone, turn in turns.items() if bone in may_turn and _turns(turn)}
        bases = self._made_legal(grab.turned(turns)) if turns else {}
        if trunk.shifts and np.abs(shift := x[len(trunk.slots) : len(trunk.low)]).max() > 1e-8:
            top = bases.get(self.trunk.top, grab.clip.bases[self.trunk.top])
            step = self._shift(grab.clip, Affine(identity(1), np.zeros((3, 1))), shift * grab.size)
            bases[self.trunk.top] = replace(top, location=top.location + step)
        return bases, [grab.world(position) for position in positions]

    def _place_limbs(
        self,
        posture: Posture,
        limbs: HingedLimbs,
        aims: Sequence[Aim],
        pose: Pose,
        swivels: Array | None,
        targets: Sequence[Target],
        positions: list[Array],
    ) -> dict[str, Array]:
        """The limbs' turns, at those `swivels` (L, F) or else towards their aims.

        Each of their effectors' `positions` becomes where it gets to.
        """
        ends = posture.ends_for(aims)
        lie = limbs.lie(pose, ends[:, :, None], (limbs.strays if swivels is None else swivels)[:, None])
        poles, reached = swivelled(limbs, aims) if swivels is None else lie.poles[:, :, 0], lie.ends[:, :, 0]
        wanted = [None if reach.end is None else aims[reach.end].turn for reach in limbs.reaches]
        turns = limb_turns(limbs, pose, reached, poles, wanted)
        for order, reach in enumerate(limbs.reaches):
            root = reach.limb.bones[0]
            if reach.end is not None and aims[reach.end].yields:
                positions[reach.end] = aims[reach.end].position + reached[:, order] - ends[:, order]
            if reach.middle is not None and swivels is None and aims[reach.middle].yields:
                upper = apply(turns[root], (limbs.middles - limbs.roots)[:, order])
                positions[reach.middle] = limbs.roots[:, order] + upper
            elif reach.middle is not None:
                positions[reach.middle] = _within_reach(aims[reach.middle], lie.middles[:, order, 0])
            if reach.end is not None and (targets[reach.end].pole is not None or targets[reach.end].obstacles):
                turns = {bone: turn for bone, turn in turns.items() if bone not in reach.limb.path}  # as its chain says
        return turns

    def _made_legal(self, bases: dict[str, Basis]) -> dict[str, Basis]:
        limited = [bone for bone in bases if not self._given[bone].is_free]
        if not limited:
            return bases
        rotations = np.stack([bases[bone].rotation for bone in limited], 2)
        legal = made_legal([self._given[bone] for bone in limited], rotations)
        return bases | {bone: replace(bases[bone], rotation=legal[:, :, at]) for at, bone in enumerate(limited)}


def _turns(turn: Array) -> bool:
    return bool(np.abs(turn - identity(1)).max() > 1e-6)


def _within_reach(aim: Aim, reached: Array) -> Array:
    """The aim's position or, if it yields and the model falls well short, what that reached."""
    missed = reached - aim.position
    position: Array = aim.position + missed * smoothstep(norm(missed), *_NEARLY) * aim.yields
    return position


def _on(target: Target, frames: Array, count: int) -> Target:
    rotation = None if target.rotation is None else widen(target.rotation, count)[..., frames]
    return replace(target, position=widen(target.position, count)[:, frames], rotation=rotation)


def _joined(clip: Clip, parts: list[tuple[Array, dict[str, Basis]]]) -> dict[str, Basis]:
    """The bases of runs of frames, as bases of the whole clip."""
    joined = {}
    for bone in {bone for _, bases in parts for bone in bases}:
        old = clip.bases[bone]
        rotation, location = (widen(own, clip.count).copy() for own in (old.rotation, old.location))
        for frames, bases in (part for part in parts if bone in part[1]):
            rotation[..., frames], location[..., frames] = bases[bone].rotation, bases[bone].location
        joined[bone] = replace(
            old, rotation=rotation, location=old.location if (location == old.location).all() else location
        )
    return joined
