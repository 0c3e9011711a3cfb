"""Several targets on one skeleton, as Blender will evaluate it.

The trunk gives way until every limb's root is within reach of its target. Each limb is then solved as a chain,
so knees, poles and obstacles behave as they do anywhere else.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, apply, inverse, multiply, norm, transpose, unapply
from ...solvers.chain import DEFAULT_TOLERANCE, Hints, Options
from ...solvers.continuity import RunEnds
from ...solvers.limits import FIXED, Limit
from ...solvers.solve import Leeway, solve_tree
from ...solvers.tree import Goal, Pose, Tree, lineage
from ..anatomy.names import is_twist_bone
from ..bone import Basis
from ..clip import Clip
from ..skeleton import Skeleton
from .keep_out import keep_clear
from .limb_clip import LimbClip
from .limb_ik import LimbIK, Target
from .rigid import rigid_model, solve_space

_TAUT = 0.998  # of a limb's length: the trunk gives way just before the knee locks
_HIPS_MOBILITY = 1.0
_HIPS_STIFFNESS = (0.6, 0.6, 0.6)
_UNTURNED = Limit(stiffness=(1, 1, 1))  # unlike a fixed root, this one can still be shifted
_MOST_MODELS = 4
_ROUNDING = 2e-5
_DRIFT = 0.02  # of the size: the most that a rigid model is expected to be off


@dataclass(frozen=True, eq=False)
class Effector:
    """A limb, root first, and what reaches: the point `reach` `along` its last bone, and its turn if `oriented`.

    One that `yields` gives way to all the others. Its bones were `chosen`, or else are its limb's own. One that
    `swivels` is an elbow or a knee that only goes round its limb.
    """

    bones: list[str]
    reach: float = 0.0
    oriented: bool = False
    weight: float = 1.0
    yields: bool = False
    options: Options = field(default_factory=Options)
    chosen: bool = False
    swivels: bool = False
    along: tuple[float, ...] = (0, 1, 0)

    @property
    def point(self) -> Array:
        """(3, 1), in the last bone's space."""
        return np.multiply(self.along, self.reach).reshape(3, 1)

    @property
    def joints(self) -> list[str]:
        return self.bones if self.reach or self.oriented else self.bones[:-1]


@dataclass(frozen=True)
class Trunk:
    """What may move besides the effectors' own joints: the bones up to `top`, each by up to `give` radians unless it
    has a limit. With `shifts` the top bone may move, and with `turns` it may turn while it does.
    """

    top: str
    give: float = 0.0
    shifts: bool = False
    turns: bool = True


class FullBodyIK:
    """`skeleton` has the bones from the trunk's top to the effectors, and `limits` one limit for each.

    `hints` is asked about each limb, given its joints and its tip. `size` is known once `start` has seen a clip.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        limits: Sequence[Limit],
        effectors: Sequence[Effector],
        trunk: Trunk,
        hints: Callable[[list[str], str], Hints],
    ) -> None:
        self.skeleton, self.effectors, self.trunk, self.size = skeleton, list(effectors), trunk, 0.0
        self._tips = [skeleton.index[effector.bones[-1]] for effector in effectors]
        self._share_out(limits)
        self._limb_iks = {
            index: LimbIK(effector.options, hints([skeleton.names[joint] for joint in own], effector.bones[-1]))
            for index, (effector, own) in enumerate(zip(effectors, self._own, strict=True))
            if own
        }

    def _share_out(self, given: Sequence[Limit]) -> None:
        """Give each bone its limit, and each effector the joints that move it alone."""
        skeleton, trunk = self.skeleton, self.trunk
        self._leaning: list[int] = []
        self._own: list[list[int]] = []
        joints = [[skeleton.index[bone] for bone in effector.joints] for effector in self.effectors]
        paths = [lineage(skeleton.parents, tip) for tip in self._tips]
        users = Counter(
            joint
            for effector, path in zip(self.effectors, paths, strict=True)
            for joint in (path if effector.joints == effector.bones else path[:-1])
        )
        in_limbs, limits = {joint for limb in joints for joint in limb}, []
        carried = trunk.shifts and not (0 in in_limbs and users[0] == 1 and trunk.turns)
        for joint, (bone, limit) in enumerate(zip(skeleton.names, given, strict=True)):
            if joint == 0 and carried:
                limit = replace(limit, stiffness=_HIPS_STIFFNESS) if trunk.turns and not limit.fixed else _UNTURNED
            elif joint not in in_limbs and not (trunk.give and users[joint] and not is_twist_bone(bone)):
                limit = FIXED
            elif joint not in in_limbs and limit.is_free:
                give = trunk.give
                limit = Limit((-give, -give, -give), (give, give, give), stiffness=limit.stiffness)
                self._leaning.append(joint)
            limits.append(limit)
        self.limits = tuple(limits)
        for effector, limb in zip(self.effectors, joints, strict=True):
            own = [joint for joint in limb if users[joint] == 1 and (joint or not carried)]
            end = skeleton[effector.bones[-1]].head
            has_length = effector.reach or any(skeleton.bones[joint].head != end for joint in own)
            self._own.append(own if has_length and not all(limits[joint].fixed for joint in own) else [])
        owned = {joint for own in self._own for joint in own}
        held = [FIXED if joint in owned else limit for joint, limit in enumerate(limits)]
        self._trunk_limits = (_UNTURNED if trunk.shifts and held[0].fixed else held[0], *held[1:])
        can_lean = not all(limit.fixed for limit in self._trunk_limits)
        bounded = {joint for joint in owned if can_lean and not (limits[joint].is_free or limits[joint].fixed)}
        self._limited = [index for index, own in enumerate(self._own) if bounded.intersection(own)]

    @property
    def turned(self) -> list[str]:
        return [bone for bone, limit in zip(self.skeleton.names, self.limits, strict=True) if not limit.fixed]

    @property
    def turns_top(self) -> bool:
        """Whether a top bone that is shifted may turn too."""
        return self.trunk.turns

    def start(self, clip: Clip) -> Clip:
        """The clip, ready to be solved from."""
        clip = clip.with_bases({bone: _evened(basis) for bone, basis in clip.bases.items()})
        self.size = self.size or self._size(clip)
        return clip

    def tip(self, clip: Clip, index: int) -> Affine:
        """An effector's last bone in the world, moved to the reaching point."""
        effector = self.effectors[index]
        bone = clip.world(effector.bones[-1])
        return Affine(bone.linear, bone.carry(effector.point))

    def _size(self, clip: Clip) -> float:
        """The longest limb's length in the world; with no limb, the top bone's."""
        linear, lengths = clip.armature.linear[..., :1], [0.0]
        for effector in self.effectors:
            points = [clip.pose(bone).origin[:, :1] for bone in effector.bones]
            points.append(clip.pose(effector.bones[-1]).carry(effector.point)[:, :1])
            lengths.append(norm(apply(linear, np.diff(np.concatenate(points, 1)))).sum())
        return float(max(lengths) or norm(linear[:, 1])[0] * self.skeleton[self.trunk.top].length)

    def solve(self, clip: Clip, targets: Sequence[Target], ends: RunEnds | None = None) -> Clip:
        """The whole body posed. With `ends` the frames are a run, and each limb is made continuous."""
        leeway = self._leeway(clip)
        leaned = self._give_way(clip, targets, None, leeway, self._trunk_limits)
        reached = self._reach(leaned, targets, ends)
        if not self._is_hindered(reached, targets):
            return reached
        return self._reach(self._give_way(reached, targets, None, leeway, self.limits), targets, ends)

    def lean(self, clip: Clip, targets: Sequence[Target], shares: Sequence[Array]) -> Clip:
        """The trunk alone, posed so that the limbs can reach. `shares` (F,) say how much of its pull each one gets."""
        leeway = self._leeway(clip)
        leaned = self._give_way(clip, targets, shares, leeway, self._trunk_limits)
        if not self._limited or not self._is_hindered(reached := self._reach(leaned, targets), targets):
            return leaned
        helped = self._give_way(reached, targets, shares, leeway, self.limits)
        bones = zip(self.skeleton.names, self._trunk_limits, strict=True)
        return leaned.with_bases({bone: helped.bases[bone] for bone, limit in bones if not limit.fixed})

    def _leeway(self, clip: Clip) -> Leeway:
        homes = {joint: widen(clip.bases[self.skeleton.names[joint]].rotation, clip.count) for joint in self._leaning}
        return Leeway(np.full(clip.count, self.size), homes, _HIPS_MOBILITY if self.trunk.shifts else 0.0)

    def _is_hindered(self, reached: Clip, targets: Sequence[Target]) -> bool:
        """Whether limits keep a limb from something within its length, so that the trunk should give more."""
        return not all(self._is_met(reached, index, targets[index], 4) for index in self._limited)

    def _is_met(self, clip: Clip, index: int, target: Target, slack: float = 1) -> bool:
        tip, share = self.tip(clip, index), 0.2 * slack
        near = norm(tip.origin - target.position).max() < share * DEFAULT_TOLERANCE * self.size
        allowed = share * self.effectors[index].options.angle_tolerance
        return bool(near and np.max(target.angle_from(tip.linear)) < allowed)

    def _reach(self, clip: Clip, targets: Sequence[Target], ends: RunEnds | None = None) -> Clip:
        changed: dict[str, Basis] = {}
        for index, ik in self._limb_iks.items():
            effector, own, target = self.effectors[index], self._own[index], targets[index]
            if self._is_met(clip, index, target):
                continue
            joints = [self.skeleton.names[joint] for joint in own]
            bones = joints if own[-1] == self._tips[index] else [*joints, effector.bones[-1]]
            limb = LimbClip(clip.part(bones), tuple(self.limits[joint] for joint in own), effector.point)
            solved = ik.solve(limb, target, ends)
            if target.obstacles:
                solved = keep_clear(ik, solved, target)[0]
            changed.update(zip(joints, solved.limb.bases, strict=False))
        return clip.with_bases(changed)

    def _give_way(
        self,
        clip: Clip,
        targets: Sequence[Target],
        shares: Sequence[Array] | None,
        leeway: Leeway,
        limits: tuple[Limit, ...],
    ) -> Clip:
        """Solve the joints that `limits` leave free, on a fresh rigid model for as long as scale makes it drift."""
        moving = {bone: joint for bone, joint in self.skeleton.index.items() if not limits[joint].fixed}
        if not moving:
            return clip
        scales = np.concatenate([clip.bases[bone].scale for bone in moving], 1)
        rigid = (scales == scales[0]).all() and all(bone.is_plain for bone in self.skeleton.bones[1:])
        blended = shares is not None and min(share.min() for share in shares) < 1
        for attempt in range(1 if rigid or blended else _MOST_MODELS):
            space, tree = self._model(clip, limits)
            pose = tree.pose(tree.rotations)
            goals = [self._goal(clip, index, target, space, pose, limits) for index, target in enumerate(targets)]
            if shares is not None:
                goals = [_eased(goal, pose, share) for goal, share in zip(goals, shares, strict=True)]
            if attempt:  # a yielding effector that is still far off has had its turn
                near = [norm(goal.gap(pose)).min() < _DRIFT * leeway.size[0] for goal in goals]
                goals = [goal for goal, again in zip(goals, near, strict=True) if again or not goal.soft]
            solution = solve_tree(tree, goals, leeway)
            if not solution.iterations.any():
                break
            bases = {
                bone: replace(clip.bases[bone], rotation=solution.rotations[:, :, j]) for bone, j in moving.items()
            }
            if solution.shift.any():
                top = bases[self.trunk.top]
                bases[self.trunk.top] = replace(top, location=top.location + self._shift(clip, space, solution.shift))
            clip = clip.with_bases(bases)
        return clip

    def _model(self, clip: Clip, limits: tuple[Limit, ...]) -> tuple[Affine, Tree]:
        """The map from the world to solve space, and the rigid model there."""
        frames = Affine.stack([clip.base_frame(bone) for bone in self.skeleton.names], clip.count)
        space = solve_space(clip.armature @ Affine(frames.linear[:, :, 0], frames.origin[:, 0]))[0]
        into = space @ clip.armature
        return space, rigid_model(clip, Affine(into.linear[:, :, None], into.origin[:, None]) @ frames, limits)

    def _shift(self, clip: Clip, space: Affine, shift: Array) -> Array:
        """The change of the top bone's location that moves it by `shift` in solve space."""
        top = self.skeleton[self.trunk.top]
        linear = (space @ clip.armature @ clip.pose(top.parent)).linear
        if top.local_location:
            linear = multiply(linear, top.offset.linear)
        return apply(inverse(linear), shift)

    def _goal(
        self, clip: Clip, index: int, target: Target, space: Affine, pose: Pose, limits: tuple[Limit, ...]
    ) -> Goal:
        """An effector's goal or, while its limb is held still, the shell that the limb's root must be in."""
        effector, joint, tip = self.effectors[index], self._tips[index], self.tip(clip, index)
        frame, here = pose.frames[:, :, joint], space.carry(tip.origin)
        point, position, orientation = unapply(frame, here - pose.heads[:, joint]), space.carry(target.position), None
        if target.rotation is not None:
            orientation = multiply(frame, multiply(transpose(nearest_rotation(tip.linear)), target.rotation))
        goal = Goal(joint, point, position, orientation, weight=effector.weight, soft=effector.yields)
        own = [bone for bone in self._own[index] if not self.limits[bone].fixed]
        if not own or limits is not self._trunk_limits:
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
