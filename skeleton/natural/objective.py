"""The pose that a body takes to meet its aims, as one objective.

In order of weight: pins stay within reach; joints keep to their ranges, and the body out of the floor and over its
support; a dragged joint comes within reach; arms keep out of the trunk; and the pose stays near what is habitual.
No rule asks for more than the grabbed pose gave, so with nothing moved, nothing changes.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...maths.vectors import Array, apply, dot, multiply, norm, smoothstep, transpose, unit
from ...solvers.tree import Pose
from ..anatomy.roles import BodyPlan, Role
from .aims import Aim
from .balance import Support
from .descent import Misses, descend
from .habits import collarbone_lift, kept_swivels, rising, squat, stoop
from .limbs import HingedLimbs, Lie
from .posture import RULE, Posture

_PIN, _DRAG = 2000.0, 1000.0
# A body strains for what it can nearly reach, and less for what is hopeless.
_NEAR_PULL, _FAR_PULL, _OUT_OF_REACH = 60.0, 14.0, (0.08, 0.3)
_TAUT_DAMPING = 4.5  # a body that is pulled taut would rock
_TURN = 0.3  # the lever that an orientation counts with, in legs
_EASE, _KNEE_OVER_FOOT, _LEVEL_HEAD, _STEADY, _SWIVEL, _BENT_KNEE = 3.0, 3.0, 0.55, 1.5, 0.5, 0.55
_HIPS = np.array([1.6, 1.6, 1.7])[:, None, None]
_TAUT, _EASY = 0.998, 0.88  # of a limb's length
_HELD_HIPS, _KNEE_SWIVEL, _FORELEGS = 6.0, 3.0, 3.0
_UNLOCKED = 0.25  # legs: once a knee juts this much further, more costs nothing
_STRUNG = 8.0  # times the damping, with a pin on the trunk
_FIRST_STEP = 1.0  # legs
_LIFTED = 0.1  # of a leg: a foot that is raised this far has handed over its load
_AT_THE_HIPS, _IN_THE_SPINE = 0.62, 0.55  # shares of a lean


class Objective:
    """`ends` (3, L, F) are where the limbs should end, and `swivels` (L, F) those that they start from.

    With `takes_weight`, a foot that is lifted hands its load to the others.
    """

    def __init__(self, posture: Posture, aims: Sequence[Aim], takes_weight: bool) -> None:
        self.posture, self.aims, self.ends = posture, aims, posture.ends_for(aims)
        self.swivels = kept_swivels(posture.limbs, self.ends) if posture.limbs else self.ends[0]
        self._support, self._balance = self._find_support(), np.ones(posture.grab.count)
        self._is_strung = any(not aims[index].yields for index in posture.cast.points)
        self._pull = _FAR_PULL if self._is_strung else _NEAR_PULL
        self._home = self._habits()
        if posture.limbs:
            self._weigh_limbs(posture.limbs)
        if self._support and posture.masses:
            self._overhang = np.maximum(self._support.overhang(posture.centre), 0)
            for order in posture.legs if takes_weight and posture.limbs else ():
                rise = self.ends[2, order] - posture.limbs.ends[2, order] if posture.limbs else 0
                self._overhang = self._overhang * (1 - smoothstep(np.asarray(rise), 0, _LIFTED))

    def solve(self) -> Array:
        """The unknowns (V, F)."""
        trunk = self.posture.trunk

        def with_swivels(values: Array, swivel: float) -> Array:
            return np.concatenate([values, np.full(self.swivels.shape, swivel)])

        low, high = with_swivels(trunk.low, -np.pi), with_swivels(trunk.high, np.pi)
        home = np.clip(with_swivels(self._home, 0.0), low, high)
        stiffness = with_swivels(trunk.stiffness, _SWIVEL)
        stiffness[[len(trunk.low) + leg for leg in self.posture.legs]] = _KNEE_SWIVEL
        if self.posture.hips is not None:  # hips that are pulled must not tip over to gain a little
            pitches = not trunk.grab.physique.is_upright  # so that a dog sits
            top = [
                slot
                for slot, (bone, axis) in enumerate(trunk.slots)
                if bone == trunk.grab.names[1] and (axis or not pitches)
            ]
            stiffness[top] *= _HELD_HIPS
        return descend(self._misses, home, low, high, stiffness) if len(home) else home

    def _find_support(self) -> Support | None:
        """Whatever is pinned holds the body up, if a leg is among it."""
        posture, grab, aims = self.posture, self.posture.grab, self.aims
        reaches = [posture.cast.reaches[order] for order in posture.legs]
        legs = [reach.limb for reach in reaches if reach.end is None or not aims[reach.end].yields]
        if not (legs and posture.masses):
            return None
        points = [aims[index].position for index in posture.cast.effectors if not aims[index].yields]
        for leg in (leg for leg in legs if leg.path[-1] in grab.index):
            points += [grab.point(leg.path[-1], tip[:, None]) for tip in leg.tips.T]
        return Support(np.stack(points, 1), grab.axes[:, 0, posture.pelvis])

    def _habits(self) -> Array:
        """The trunk's unknowns that cost nothing."""
        posture, grab, trunk = self.posture, self.posture.grab, self.posture.trunk
        home, step, lean = np.zeros(trunk.low.shape), np.zeros((3, 1)), np.zeros(grab.count)
        stands = self._support is not None and grab.physique.is_upright
        if posture.hips is not None:
            hips = self.aims[posture.hips]
            step = hips.position - hips.start
            if len(posture.cast.effectors) > 1:  # from further off, the pins would not be found again
                step = step / np.maximum(hips.travel / _FIRST_STEP, 1)
            home[-3:] = step
            if self._support and stands and hips.yields and hips.turn is None:
                lean, self._balance = squat(grab, self._support, grab.heads[:, posture.pelvis], step)
        rise = np.zeros(grab.count)
        for order in posture.arms:
            if posture.limbs:
                lift = collarbone_lift(posture.limbs, order, self.ends[:, order] - step)
                home += trunk.angles(posture.cast.reaches[order].limb.girdle, lift)
                if stands and posture.hips is None and not self._is_strung:
                    lean = np.maximum(lean, stoop(posture.limbs, order, self.ends[:, order]))
                    rise = np.maximum(rise, rising(posture.limbs, order, self.ends[:, order]))
        lean = lean - rise
        if self._support and lean.any():
            spine = {bone for bone, _ in trunk.slots if grab.physique.role(bone) == Role.SPINE}
            home += trunk.angles(grab.names[1], self._support.left * lean * _AT_THE_HIPS)
            for bone in spine:
                home += trunk.angles(bone, self._support.left * lean * _IN_THE_SPINE / len(spine))
        return home

    def _weigh_limbs(self, limbs: HingedLimbs) -> None:
        posture, grab = self.posture, self.posture.grab
        aims = [None if reach.end is None else self.aims[reach.end] for reach in limbs.reaches]
        self._yields = np.array([bool(aim and aim.yields) for aim in aims])[:, None, None]
        self._weights = np.array([_weight(aim) if aim else _PIN for aim in aims])[:, None, None]
        self._farthest = np.maximum(_TAUT * limbs.longest, limbs.spans)[:, None]
        # Pins at both ends of a straight body leave only that last bit to make good a step's error with.
        self._utmost = np.where(self._yields | (not self._is_strung), self._farthest, limbs.longest[:, None])
        # The trunk joins in before an arm is straight, unless that arm only hangs.
        fresh, raised = smoothstep(norm(self.ends - limbs.ends), 0, 0.3), unit(self.ends - limbs.roots)[2]
        self._easy = np.maximum(_EASY * limbs.longest, limbs.spans * (1 - fresh))[:, None]
        self._ease = (_EASE * (posture.bends and not self._is_strung) * limbs.is_arm * smoothstep(raised, -0.9, -0.5))[
            :, None
        ] * self._yields
        forelegs = grab.physique.limbs[2:4] if grab.physique.anatomy.plan == BodyPlan.QUADRUPED else []
        self._forelegs = [order for order, reach in enumerate(limbs.reaches) if reach.limb in forelegs]
        # A knee stays over a foot that keeps its heading.
        self._feet = np.zeros((3, len(aims), 1, grab.count))
        for order in posture.legs:
            if (aim := aims[order]) and aim.turn is not None:
                self._feet[:, order, 0] = apply(aim.turn, limbs.normals[:, order])

    def _misses(self, x: Array, is_closing: bool) -> Misses:
        posture, grab = self.posture, self.posture.grab
        pose, lie = posture.shape(x, self.ends[:, :, None], self.swivels[:, None])
        zero, negative, dampings = [x[:0]], [posture.breaches(pose, lie)], [np.zeros(grab.count)]

        def add_point(aim: Aim, place: Array) -> None:
            gap = place - aim.position[:, None]
            weight, damping = _eased(_weight(aim), norm(gap[:, 0]), aim.yields, self._pull)
            zero.append(gap * weight)
            dampings.append(damping)

        points = posture.points.at(pose)
        for order, index in enumerate(posture.cast.points):
            add_point(aim := self.aims[index], points[:, order])
            if aim.turn is not None:
                frame = pose.frames[:, :, posture.points.places[order]]
                zero.append(
                    _skew(multiply(frame, transpose(aim.turn)[:, :, None])) * (RULE if aim.yields else _PIN) * _TURN
                )
        if lie and posture.limbs:
            farthest = self._utmost if is_closing else self._farthest
            far, near = lie.distances - farthest, posture.limbs.shortest[:, None] - lie.distances
            if is_closing and self._is_strung:  # a drag that still pulled would use up the slack
                far = far - np.maximum(far[:, :1], 0) * self._yields
            weights, damping = _eased(self._weights, np.maximum(far, near)[:, :1], self._yields, self._pull)
            easy = lie.distances - self._easy - np.maximum(far[:, :1], 0)
            negative += [far * weights, near * weights, easy * self._ease]
            zero.append(_KNEE_OVER_FOOT * dot(lie.poles, self._feet))
            dampings.append(damping.sum(0)[0])
            for order, reach in enumerate(posture.cast.reaches):
                if reach.middle is not None:
                    add_point(self.aims[reach.middle], lie.middles[:, order] - self._knee_error(order))
        if posture.bends:
            self._add_body(pose, lie, zero, negative)
        return Misses(
            np.concatenate(zero), np.concatenate(negative), np.sum(dampings, 0) * (_STRUNG if self._is_strung else 1)
        )

    def _knee_error(self, order: int) -> Array:
        """(3, 1, F): how far the model has a limb's middle from its real place, as it was grabbed."""
        limbs, lie = self.posture.limbs, self.posture.grabbed[1]
        return lie.middles[:, order] - limbs.middles[:, order, None] if limbs and lie else np.zeros((3, 1, 1))

    def _add_body(self, pose: Pose, lie: Lie | None, zero: list[Array], negative: list[Array]) -> None:
        posture, grab, trunk = self.posture, self.posture.grab, self.posture.trunk
        if head := grab.index.get(grab.physique.head):
            zero.append(_LEVEL_HEAD * _skew(pose.frames[:, :, trunk.place[head]])[:2])
        if trunk.shifts and posture.hips is None:
            zero.append(_HIPS * (pose.heads[:, trunk.place[posture.pelvis]] - grab.heads[:, posture.pelvis, None]))
            if lie and (grabbed := posture.grabbed[1]):
                zero.append(_BENT_KNEE * np.tanh((lie.heights - grabbed.heights)[posture.legs] / _UNLOCKED))
        elif lie and (grabbed := posture.grabbed[1]) and (forelegs := self._forelegs):
            zero.append(_FORELEGS * (lie.roots - grabbed.roots)[2, forelegs])
        if self._support and posture.masses:
            centre = posture.masses.centre(pose, lie)
            zero.append(_STEADY * self._balance * (centre - posture.centre)[:2])
            negative.append(RULE * self._balance**4 * (self._support.overhang(centre) - self._overhang))


def _weight(aim: Aim) -> float:
    return _DRAG if aim.yields else _PIN * aim.weight


def _eased(weight: Array | float, gap: Array, yields: Array | bool, near_pull: float) -> tuple[Array, Array]:
    """The weight at which an aim that yields pulls no harder than it may, and the damping that it calls for."""
    pull = near_pull + (_FAR_PULL - near_pull) * smoothstep(gap, *_OUT_OF_REACH)
    eased = np.where(yields, np.minimum(weight, np.sqrt(pull / np.maximum(gap, 1e-9))), weight)
    return eased, _TAUT_DAMPING * smoothstep(gap, 0, 0.05) * yields


def _skew(rotation: Array) -> Array:
    """The axis (3, ...) of rotations, times twice the sine of half their angle."""
    m = rotation
    sines: Array = np.array([m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]])
    scaled: Array = sines / np.sqrt(np.maximum(1 + m[0, 0] + m[1, 1] + m[2, 2], 1e-6))
    return scaled
