"""A grabbed body as a model with few unknowns: the trunk's angles and shift, and a swivel for each limb."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...maths.vectors import Array, multiply, unapply
from ...solvers.limits import Limit
from ...solvers.tree import Pose
from ..anatomy.roles import BodyPlan, Role
from ..ik.full_body import Effector
from .aims import Aim, resting_aims
from .balance import Masses
from .casting import TRUNK_ROLES, Cast
from .clearance import TrunkSolids
from .grab import Grab
from .limbs import HingedLimbs, Lie, roots_of
from .trunk import BendingTrunk, Freedom

RULE = 100.0  # the weight of a rule that a body does not break
_CLEAR = 14.0
_KNEE = 0.055  # its radius, in legs
_THIGH = np.radians([-25, 140])  # forwards from straight down
_THIGH_LEVER = 0.1


class Posture:
    """The unknowns (V, F) are the `trunk`'s, and then a swivel for each of the `limbs`, which are the cast's.

    `points` are the cast's on the trunk, and `hips` is the effector among them that is on the pelvis, if any.
    `arms` and `legs` are limbs by index. `still` are the unknowns with nothing moved, and `grabbed` that shape.
    `centre` is its centre of mass then, and `overlaps` how deep its arms lay in the trunk.
    It `bends` if more than limbs and their girdles can move.
    """

    def __init__(
        self,
        grab: Grab,
        cast: Cast,
        effectors: Sequence[Effector],
        limits: Mapping[str, Limit],
        freedoms: Mapping[str, Freedom],
        shifts: bool,
    ) -> None:
        self.grab, self.cast, self.resting, physique = grab, cast, resting_aims(grab, effectors), grab.physique
        body = [joint for name, joint in grab.index.items() if joint and physique.role(name) in TRUNK_ROLES]
        body += [grab.parents[grab.index[bone]] for bone in physique.tail[:1] if bone in grab.index]
        tips = [grab.index[effectors[index].bones[-1]] for index in cast.points]
        bearers = [joint if joint in body else grab.parents[joint] for joint in tips]
        trunk = self.trunk = BendingTrunk(grab, [*body, *bearers, *roots_of(grab, cast.reaches)], freedoms, shifts)
        self.limbs = HingedLimbs(trunk, cast.reaches, effectors, limits) if cast.reaches else None
        starts = np.reshape([self.resting[index].start for index in cast.points], (-1, 3, grab.count)).swapaxes(0, 1)
        self.points, self.solids = trunk.attach(bearers, starts), TrunkSolids(trunk)
        self.arms = [order for order, reach in enumerate(cast.reaches) if reach.limb.is_arm]
        self.legs = [order for order, reach in enumerate(cast.reaches) if not reach.limb.is_arm]
        self.pelvis = grab.index.get(physique.pelvis) or 1
        on_pelvis = [index for index, joint in zip(cast.points, bearers, strict=True) if joint in (1, self.pelvis)]
        self.hips = on_pelvis[0] if on_pelvis and shifts else None
        self.bends = shifts or any(physique.role(bone) != Role.GIRDLE for bone, _ in trunk.slots)
        self.masses = Masses(trunk, self.limbs) if shifts else None
        self.still = np.zeros((len(trunk.low) + len(cast.reaches), grab.count))
        still = self.still[:, None]
        swivels = self.limbs.strays[:, None] if self.limbs else still[:0]
        self.grabbed = self.shape(still, self.ends_for(self.resting)[:, :, None], swivels)
        self.centre = self.masses.centre(*self.grabbed) if self.masses else still[:3]
        pose, lie = self.grabbed
        self.overlaps = self.solids.overlap(pose, lie, self.arms) if lie and self.arms and self.solids.count else None
        self._allowances = np.maximum(self._breaches(*self.grabbed), 0)

    def ends_for(self, aims: Sequence[Aim]) -> Array:
        """(3, L, F): where the limbs must end."""
        ends = self.limbs.ends.copy() if self.limbs else np.zeros((3, 0, self.grab.count))
        for order, reach in enumerate(self.cast.reaches):
            if reach.end is not None:
                ends[:, order] = aims[reach.end].carry(ends[:, order])
        return ends

    def shape(self, x: Array, ends: Array, swivels: Array) -> tuple[Pose, Lie | None]:
        """For the unknowns (V, K, F), with limbs that reach for `ends` (3, L, K, F) from `swivels` (L, K, F)."""
        pose = self.trunk.pose(x)
        return pose, self.limbs.lie(pose, ends, swivels + x[len(self.trunk.low) :]) if self.limbs else None

    def breaches(self, pose: Pose, lie: Lie | None) -> Array:
        """Weighted (M, K, F): above zero where the body is further in the floor, in itself or past the hips' range
        than when it was grabbed.
        """
        beyond: Array = self._breaches(pose, lie) - self._allowances
        return beyond

    def _breaches(self, pose: Pose, lie: Lie | None) -> Array:
        floor, rules = self.grab.floor, [np.zeros((0, *pose.heads.shape[2:]))]
        if self.bends:
            rules.append(RULE * (floor - self.solids.undersides(pose)))
        if lie and self.limbs:
            rules.append(RULE * (floor + _KNEE - lie.middles[2]))
            if self.arms and self.solids.count:
                rules.append(_CLEAR * np.concatenate(self.solids.overlap(pose, lie, self.arms)[:-1]))
            if self.legs and self.bends and self.grab.physique.anatomy.plan == BodyPlan.PLANTIGRADE_BIPED:
                carriers = [self.limbs.carriers[order] for order in self.legs]
                axes = multiply(pose.frames[:, :, carriers], self.limbs.axes[:, :, self.legs, None])
                thighs = unapply(axes, (lie.middles - lie.roots)[:, self.legs])
                # Counted from the middle of the range, so that the angle wraps far from it.
                sine, cosine = np.sin(_THIGH.mean()), np.cos(_THIGH.mean())
                angle = np.arctan2(sine * thighs[2] - cosine * thighs[1], -cosine * thighs[2] - sine * thighs[1])
                rules.append(_THIGH_LEVER * RULE * (np.abs(angle) - np.ptp(_THIGH) / 2))
        return np.concatenate(rules)
