"""Several goals on one skeleton, as Blender will evaluate it.

The trunk gives way until every limb's root is within reach of its goal. Each limb is then solved as a chain,
so knees, poles and obstacles behave as they do anywhere else.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, Y, apply, inverse, multiply, norm, transpose, unapply
from ...rig.ik.hints import bend_hints, is_twist_bone
from ...rig.scene.channels import Basis, Place
from ...rig.scene.dependencies import parent_of
from ...rig.scene.motion import Motion, Wanted
from ...rig.scene.validation import check_transforms
from ...rig.settings.bones import read_limit
from ...solvers.chain import DEFAULT_TOLERANCE, Options
from ...solvers.continuity import RunEnds
from ...solvers.limits import FIXED, Limit
from ...solvers.solve import Leeway, solve_tree
from ...solvers.tree import Goal, Pose, Tree, lineage
from ..skeleton import BoneRest
from .bone_chain import Limb
from .chain_ik import Aim, Reacher
from .keep_out import KeepOut, keep_clear
from .rigid import rigid_fit, solve_space

_TAUT = 0.998  # of a limb's length: the trunk gives way just before the knee locks
_HIPS_MOBILITY = 1.0
_HIPS_STIFFNESS = (0.6, 0.6, 0.6)
_UNTURNED = Limit(stiffness=(1, 1, 1))  # unlike a fixed root, this one can still be shifted
_REFITS = 4
_ROUNDING = 2e-5
_DRIFT = 0.02  # of the size: the most that a rigid fit is expected to be off


@dataclass(frozen=True, eq=False)
class End:
    """A limb, root first, and what reaches: the point `reach` along its last bone, and its rotation if `oriented`.

    An end that `yields` gives way to all the others.
    """

    bones: list[Place]
    reach: float = 0.0
    oriented: bool = False
    weight: float = 1.0
    yields: bool = False
    options: Options = field(default_factory=Options)
    keep_out: tuple[KeepOut, ...] = ()

    @property
    def joints(self) -> list[Place]:
        return self.bones if self.reach or self.oriented else self.bones[:-1]


@dataclass(frozen=True)
class Trunk:
    """What may move besides the ends' own joints: the bones up to `top`, each by up to `give` radians unless it
    has a limit. With `shifts` the top bone may move, and with `turns` it may turn while it does.
    """

    top: Place
    give: float = 0.0
    shifts: bool = False
    turns: bool = True


@dataclass(frozen=True)
class Stance:
    """A body on a run of frames, with a basis for each of its bones."""

    body: Body
    motion: Motion
    bases: list[Basis]

    @cached_property
    def _poses(self) -> list[Affine]:
        above = self.body.above
        poses = [self.motion.matrices[above] if above.bone else IDENTITY]
        for rest, basis, parent in zip(self.body.rests, self.bases, self.body.parents, strict=True):
            poses.append(rest.pose(poses[parent + 1], basis))
        return poses

    def pose(self, bone: int) -> Affine:
        """In the armature. -1 is what the body hangs from."""
        return self._poses[bone + 1]


class Body:
    """The bones between a trunk's top and the ends, parents first. `size` is known once it has had a stance."""

    def __init__(self, ends: Sequence[End], trunk: Trunk) -> None:
        self.ends, self.trunk, self.rig = list(ends), trunk, trunk.top.ob
        index: dict[Place, int] = {}
        for end in ends:
            path = [end.bones[-1]]
            while path[-1] != trunk.top:
                path.append(parent_of(path[-1]))
            for place in reversed(path):
                index.setdefault(place, len(index))
        self.places, self.above = list(index), parent_of(trunk.top)
        self.parents = tuple(index.get(parent_of(place), -1) for place in index)
        self.rests = [BoneRest.of(place.owner.bone) for place in index]
        self.tips = [index[end.bones[-1]] for end in ends]
        self.leaning: list[int] = []
        self.size = 0.0
        self._share_out(index)
        self.reachers = [
            Reacher(end.options, bend_hints([self.places[joint] for joint in own], end.bones[-1])) if own else None
            for end, own in zip(ends, self.own, strict=True)
        ]

    def _share_out(self, index: dict[Place, int]) -> None:
        """Give each bone its limit, and each end the joints that move it alone."""
        trunk, joints = self.trunk, [[index[place] for place in end.joints] for end in self.ends]
        paths = [lineage(self.parents, tip) for tip in self.tips]
        users = Counter(
            joint
            for end, path in zip(self.ends, paths, strict=True)
            for joint in (path if end.joints == end.bones else path[:-1])
        )
        in_limbs, limits = {joint for limb in joints for joint in limb}, []
        carried = trunk.shifts and not (0 in in_limbs and users[0] == 1 and trunk.turns)
        for joint, place in enumerate(self.places):
            limit = read_limit(place.owner)
            if joint == 0 and carried:
                limit = replace(limit, stiffness=_HIPS_STIFFNESS) if trunk.turns and not limit.fixed else _UNTURNED
            elif joint not in in_limbs and not (trunk.give and users[joint] and not is_twist_bone(place.bone)):
                limit = FIXED
            elif joint not in in_limbs and limit.is_free:
                limit = Limit((-trunk.give,) * 3, (trunk.give,) * 3, stiffness=limit.stiffness)
                self.leaning.append(joint)
            limits.append(limit)
        self.limits, self.own = tuple(limits), []
        for end, limb in zip(self.ends, joints, strict=True):
            own = [joint for joint in limb if users[joint] == 1 and (joint or not carried)]
            heads = [self.places[joint].owner.bone.head_local for joint in own]
            has_length = end.reach or any(head != end.bones[-1].owner.bone.head_local for head in heads)
            self.own.append(own if has_length and not all(limits[joint].fixed for joint in own) else [])
        owned = {joint for own in self.own for joint in own}
        held = [FIXED if joint in owned else limit for joint, limit in enumerate(limits)]
        self.trunk_limits = (_UNTURNED if trunk.shifts and held[0].fixed else held[0], *held[1:])
        can_lean = not all(limit.fixed for limit in self.trunk_limits)
        bounded = {joint for joint in owned if can_lean and not (limits[joint].is_free or limits[joint].fixed)}
        self._limited = [end for end, own in enumerate(self.own) if bounded.intersection(own)]

    @property
    def turned(self) -> list[Place]:
        return [place for place, limit in zip(self.places, self.limits, strict=True) if not limit.fixed]

    def wanted(self) -> Wanted:
        obstacles = {entry.place for end in self.ends for entry in end.keep_out if entry.place}
        return Wanted({self.above, *obstacles}, set(self.places))

    def stance(self, motion: Motion) -> Stance:
        """The body as `motion` has it."""
        check_transforms(f"'{self.rig.name}'", motion, self.places, [self.above])
        stance = Stance(self, motion, [_evened(motion.bases[place]) for place in self.places])
        self.size = self.size or self._size(stance)
        return stance

    def _world(self, stance: Stance) -> Affine:
        return stance.motion.matrices[Place(self.rig)]

    def tip(self, stance: Stance, end: int) -> Affine:
        """An end's last bone in the world, moved to the reaching point."""
        bone = self._world(stance) @ stance.pose(self.tips[end])
        return Affine(bone.linear, bone.carry(Y * self.ends[end].reach))

    def _size(self, stance: Stance) -> float:
        """The longest limb's length in the world; with no limb, the top bone's."""
        linear, lengths = self._world(stance).linear[..., :1], [0.0]
        for end, tip in zip(self.ends, self.tips, strict=True):
            points = [stance.pose(joint).origin[:, :1] for joint in lineage(self.parents, tip)[-len(end.bones) :]]
            points.append(stance.pose(tip).carry(Y * end.reach)[:, :1])
            lengths.append(norm(apply(linear, np.diff(np.concatenate(points, 1)))).sum())
        return float(max(lengths) or norm(linear[:, 1])[0] * self.trunk.top.owner.bone.length)

    def solve(self, stance: Stance, aims: Sequence[Aim], ends: RunEnds | None = None) -> Stance:
        """The whole body posed. With `ends` the frames are a run, and each limb is made continuous."""
        leeway = self._leeway(stance)
        leaned = self._give_way(stance, aims, None, leeway, self.trunk_limits)
        reached = self._reach(leaned, aims, ends)
        if not self._is_hindered(reached, aims):
            return reached
        return self._reach(self._give_way(reached, aims, None, leeway, self.limits), aims, ends)

    def lean(self, stance: Stance, aims: Sequence[Aim], shares: Sequence[Array]) -> Stance:
        """The trunk alone, posed so that the limbs can reach. `shares` (F,) say how much of its pull each end gets."""
        leeway = self._leeway(stance)
        leaned = self._give_way(stance, aims, shares, leeway, self.trunk_limits)
        if not self._limited or not self._is_hindered(reached := self._reach(leaned, aims), aims):
            return leaned
        helped = self._give_way(reached, aims, shares, leeway, self.limits)
        parts = zip(leaned.bases, helped.bases, self.trunk_limits, strict=True)
        return Stance(self, stance.motion, [old if limit.fixed else new for old, new, limit in parts])

    def _leeway(self, stance: Stance) -> Leeway:
        count = len(stance.motion.frames)
        homes = {joint: widen(stance.bases[joint].rotation, count) for joint in self.leaning}
        return Leeway(np.full(count, self.size), homes)

    def _is_hindered(self, reached: Stance, aims: Sequence[Aim]) -> bool:
        """Whether limits keep a limb from something within its length, so that the trunk should give more."""
        return not all(self._is_met(reached, end, aims[end], 4) for end in self._limited)

    def _is_met(self, stance: Stance, end: int, aim: Aim, slack: float = 1) -> bool:
        tip, share = self.tip(stance, end), 0.2 * slack
        near = norm(tip.origin - aim.position).max() < share * DEFAULT_TOLERANCE * self.size
        return bool(near and np.max(aim.angle_from(tip.linear)) < share * self.ends[end].options.angle_tolerance)

    def _reach(self, stance: Stance, aims: Sequence[Aim], ends: RunEnds | None = None) -> Stance:
        bases, motion = list(stance.bases), stance.motion
        for end, (own, reacher, aim) in enumerate(zip(self.own, self.reachers, aims, strict=True)):
            if not own or self._is_met(stance, end, aim):
                continue
            bones = own if own[-1] == self.tips[end] else [*own, self.tips[end]]
            limb = Limb(
                self._world(stance),
                stance.pose(self.parents[own[0]]),
                [self.rests[bone] for bone in bones],
                [bases[bone] for bone in bones],
                tuple(self.limits[joint] for joint in own),
                Y * self.ends[end].reach,
                len(motion.frames),
            )
            reach = reacher.reach(limb, aim, ends)
            if self.ends[end].keep_out:
                reach = keep_clear(reacher, reach, aim, self.ends[end].keep_out, motion)[0]
            for joint, basis in zip(own, reach.limb.bases, strict=False):
                bases[joint] = basis
        return Stance(self, motion, bases)

    def _give_way(
        self,
        stance: Stance,
        aims: Sequence[Aim],
        shares: Sequence[Array] | None,
        leeway: Leeway,
        limits: tuple[Limit, ...],
    ) -> Stance:
        """Solve the joints that `limits` leave free, on a fresh rigid fit for as long as scale makes it drift."""
        moving = [joint for joint, limit in enumerate(limits) if not limit.fixed]
        if not moving:
            return stance
        scales = np.concatenate([stance.bases[joint].scale for joint in moving], 1)
        rigid = (scales == scales[0]).all() and all(rest.is_plain for rest in self.rests[1:])
        blended = shares is not None and min(share.min() for share in shares) < 1
        for refit in range(1 if rigid or blended else _REFITS):
            space, tree = self._model(stance, limits)
            pose = tree.pose(tree.rotations)
            goals = [self._goal(stance, end, aim, space, pose, limits) for end, aim in enumerate(aims)]
            if shares is not None:
                goals = [_eased(goal, pose, share) for goal, share in zip(goals, shares, strict=True)]
            if refit:  # a yielding end that is still far off has had its turn
                near = [norm(goal.gap(pose)).min() < _DRIFT * leeway.size[0] for goal in goals]
                goals = [goal for goal, again in zip(goals, near, strict=True) if again or not goal.soft]
            solution = solve_tree(tree, goals, Options(), _HIPS_MOBILITY * self.trunk.shifts, leeway)
            if not solution.iterations.any():
                break
            bases = list(stance.bases)
            for joint in moving:
                bases[joint] = replace(bases[joint], rotation=solution.rotations[:, :, joint])
            if solution.shift.any():
                bases[0] = replace(bases[0], location=bases[0].location + self._shift(stance, space, solution.shift))
            stance = Stance(self, stance.motion, bases)
        return stance

    def _shift(self, stance: Stance, space: Affine, shift: Array) -> Array:
        """The change of the top bone's location that moves it by `shift` in solve space."""
        linear = (space @ self._world(stance) @ stance.pose(self.parents[0])).linear
        if self.rests[0].local_location:
            linear = multiply(linear, self.rests[0].offset.linear)
        return apply(inverse(linear), shift)

    def _model(self, stance: Stance, limits: tuple[Limit, ...]) -> tuple[Affine, Tree]:
        """The map from the world to solve space, and the rigid fit there."""
        joints, count = len(self.places), len(stance.motion.frames)
        (seats, rotations), heads = np.empty((2, 3, 3, joints, count)), np.empty((3, joints, count))
        for joint, (rest, basis) in enumerate(zip(self.rests, stance.bases, strict=True)):
            seat = rest.seat(stance.pose(self.parents[joint]), basis.location)[0]
            seats[:, :, joint], heads[:, joint], rotations[:, :, joint] = seat.linear, seat.origin, basis.rotation
        space = solve_space(self._world(stance) @ Affine(seats[:, :, 0], heads[:, 0]))[0]
        into = space @ self._world(stance)
        linear = into.linear[:, :, None]
        heads = apply(linear, heads) + into.origin[:, None]
        return space, rigid_fit(self.parents, multiply(linear, seats), heads, rotations, limits)

    def _goal(self, stance: Stance, end: int, aim: Aim, space: Affine, pose: Pose, limits: tuple[Limit, ...]) -> Goal:
        """An end's goal or, while its limb is held still, the shell that the limb's root must be in."""
        settings, joint, tip = self.ends[end], self.tips[end], self.tip(stance, end)
        frame, here = pose.frames[:, :, joint], space.carry(tip.origin)
        point, position, orientation = unapply(frame, here - pose.heads[:, joint]), space.carry(aim.position), None
        if aim.rotation is not None:
            orientation = multiply(frame, multiply(transpose(nearest_rotation(tip.linear)), aim.rotation))
        goal = Goal(joint, point, position, orientation, weight=settings.weight, soft=settings.yields)
        own = [bone for bone in self.own[end] if not self.limits[bone].fixed]
        if not own or limits is not self.trunk_limits:
            return goal
        points = pose.heads[:, own]
        if orientation is not None and own[-1] == joint:
            position = position - apply(orientation, point)
        else:
            points = np.concatenate([points, here[:, None]], 1)
        links, span = norm(np.diff(points, axis=1)), norm(points[:, -1] - points[:, 0])
        longest, total = links.max(0, initial=0), links.sum(0)
        shell = np.array([np.maximum(2 * longest - total, 0), np.maximum(_TAUT * total, span)])
        return replace(goal, joint=own[0], point=0 * point, position=position, orientation=None, shell=shell)


def _evened(basis: Basis) -> Basis:
    """Importers leave rounding in a scale of 1, which would cost every limb a refit."""
    mean = basis.scale.mean(0)
    return (
        replace(basis, scale=np.array([mean] * 3)) if (np.abs(basis.scale - mean) < _ROUNDING * mean).all() else basis
    )


def _eased(goal: Goal, pose: Pose, share: Array) -> Goal:
    """The goal with only `share` (F,) of its pull. At 0 it lets the joint go wherever others take it."""
    if share.min() >= 1:
        return goal
    shell = np.zeros((2, len(share))) if goal.shell is None else goal.shell
    loose = (1 - share) * norm(goal.gap(pose)) + np.where(share > 0, 0, np.inf)
    return replace(goal, orientation=None, shell=np.array([np.maximum(shell[0] - loose, 0), shell[1] + loose]))
