"""The steps by which a pose is made a stance."""

from __future__ import annotations

from math import cos, radians, sin

import numpy as np

from ...maths.rotations import about, nearest_rotation
from ...maths.vectors import (
    Array,
    X,
    Y,
    Z,
    across,
    angle_about,
    cross,
    dot,
    from_columns,
    multiply,
    norm,
    transpose,
    unit,
)
from ..anatomy.finding import Found, FoundLeg
from ..anatomy.names import is_end_marker
from ..anatomy.standing import StandingSkeleton
from ..clip import Clip
from ..still_pose import AT_REST, StillPose
from .mean_pose import mean_basis, own_up

LEFT, FORWARD = X, -Y  # as Blender's characters stand
_MIRROR = np.array([[-1.0], [1.0], [1.0]])
_MOST_LEAN = radians(20)  # of one link of a standing person's spine
_SOFT_KNEE = radians(3)  # of the thigh and the shin each, so that the knee has a side to bend to
_SOFT_ELBOW = radians(10)
_ARMS_OUT = radians(15)
_INSTEP = radians(24)  # the slope from a person's ankle down to the ball of a flat foot
_TIPTOE = radians(40)  # a steeper foot is one that the clip never puts flat
_CLEAR_BEND = radians(8)
_MOST_UNEVEN = 0.15  # the slope from hind feet to fore feet; with more, the clip is not on the level


def _pitched(angle: float) -> Array:
    """Straight down, swung forwards by this angle."""
    return np.asarray(FORWARD * sin(angle) - Z * cos(angle))


def _turn_between(first: Array, second: Array, to_first: Array, to_second: Array) -> Array:
    """The rotation that takes `first` to `to_first`, and `second` as near to `to_second` as that leaves."""

    def frame(a: Array, b: Array) -> Array:
        a = unit(a, Z)
        b = unit(across(b, a), LEFT)
        return from_columns(a, b, cross(a, b))

    return multiply(frame(to_first, to_second), transpose(frame(first, second)))


class StanceBuilder:
    """Changes `pose`, in which `skeleton` stands and `found` was read. `hub` carries the whole body."""

    def __init__(self, pose: StillPose, skeleton: StandingSkeleton, found: Found, hub: int) -> None:
        self.pose, self.skeleton, self.found, self.hub = pose, skeleton, found, skeleton.names[hub]
        self.legs = [self._limb(leg.root, leg.toe if leg.toe >= 0 else leg.foot) for leg in found.legs]
        self.arms = [self._limb(root, hand) for root, hand in found.arms]
        top = found.head if found.head >= 0 else found.chest
        self.spine = [bone for bone in skeleton.path_to(top) if bone >= hub] if top >= 0 else []

    def _limb(self, root: int, through: int) -> list[int]:
        path = self.skeleton.path_to(through)
        return [*path[path.index(root) : -1], *self.skeleton.longest_way(through)]

    def _joint(self, bone: int) -> Array:
        return self.pose.joint(self.skeleton.names[bone])

    def _middle(self, limbs: list[list[int]]) -> Array:
        return np.asarray(np.mean([self._joint(limb[0]) for limb in limbs], 0))

    def _link(self, limb: list[int], start: int, end: int | None = None) -> Array:
        """From one joint of a limb to a later one. Past the last is its end, or nothing if that is not known."""
        end = start + 1 if end is None else end
        if end < len(limb):
            return np.asarray(self._joint(limb[end]) - self._joint(limb[start]))
        name = self.skeleton.names[limb[-1]]
        tail = self.pose.clip.world(name).carry(Y * self.skeleton[name].length * self.skeleton.has_end[limb[-1]])
        return np.asarray(tail - self._joint(limb[start]))

    def _aim(self, limb: list[int], at: int, wanted: Array, end: int | None = None) -> None:
        if norm(link := self._link(limb, at, end))[0] > 1e-4 * self.skeleton.extent:
            self.pose.aim(self.skeleton.names[limb[at]], link, wanted)

    def face_forward(self) -> None:
        """Turn the whole body upright, to face -Y."""
        left = self.found.left[:, None]
        if self.found.stands:
            up = cross(self.found.forward[:, None], left)
        else:
            up = self._middle(self.arms) - self._middle(self.legs)
        self.pose.turn(self.hub, _turn_between(up, left, Z, LEFT))

    def take_support_pose(self, clip: Clip) -> None:
        """Give each leg its mean over the frames on which its foot is low, without the folding of its swing."""
        for leg, parts in zip(self.legs, self.found.legs, strict=True):
            frames = self._low_frames(clip, [parts.toe if parts.toe >= 0 else parts.foot], 0.5)
            for name in [self.skeleton.names[bone] for bone in leg]:
                self.pose.set(name, mean_basis(clip.bases[name], frames))

    def _low_frames(self, clip: Clip, bones: list[int], share: float) -> Array:
        """The indices of that share of the frames on which these bones are lowest."""
        heights = sum(clip.track(self.skeleton.names[bone]).origin[2] for bone in bones)
        return np.argsort(heights)[: max(1, round(share * clip.count))]

    def centre_trunk(self, upright: bool) -> None:
        """Bring the spine and tail into the middle plane, and square the hips and shoulders to it."""
        self._square(self.legs[:2])
        shoulders = self.arms or self.legs[2:4]
        for at in range(len(self.spine) - 1):
            link = self._link(self.spine, at)
            lean = float(np.arctan2(dot(link, FORWARD), link[2])[0])
            lean = float(np.clip(lean, -_MOST_LEAN, _MOST_LEAN)) if upright else lean
            if self.spine[at] == self.skeleton.common_ancestor([limb[0] for limb in shoulders]):
                self._aim(self.spine, at, FORWARD * sin(lean) + Z * cos(lean))
                self._square(shoulders)
            elif not any(self.spine[at] in self.skeleton.path_to(leg[0]) for leg in self.legs[:2]):
                self._aim(self.spine, at, FORWARD * sin(lean) + Z * cos(lean))
        if self.found.head >= 0:
            self._face_ahead(self.found.head)
        tail = list(self.skeleton.longest_way(self.found.tail)) if self.found.tail >= 0 else []
        for at in range(len(tail)):
            self._aim(tail, at, across(self._link(tail, at), LEFT))

    def _face_ahead(self, head: int) -> None:
        name, whole = self.skeleton.names[head], self.pose.skeleton
        markers = [child for child in whole.children_of(name) if is_end_marker(whole, child)]
        link = self.pose.joint(markers[0]) - self._joint(head) if markers else self._link([head], 0)
        self.pose.aim(name, link, across(link, LEFT))

    def lean_upright(self) -> None:
        """Take out a runner's lean. The head keeps its gaze."""
        top = self._middle(self.arms) if self.arms else self._joint(self.spine[-1])
        lean = across(top - self._middle(self.legs), LEFT)
        self.pose.aim(self.hub, lean, Z)
        if self.found.stands and self.found.head >= 0:
            self.pose.aim(self.skeleton.names[self.found.head], Z, lean)

    def _square(self, pair: list[list[int]]) -> None:
        carrier = self.skeleton.common_ancestor([limb[0] for limb in pair])
        if len(pair) == 2 and carrier >= 0:
            self.pose.aim(self.skeleton.names[carrier], self._joint(pair[0][0]) - self._joint(pair[1][0]), LEFT)

    def mirror_limbs(self) -> None:
        """Give each limb, from its girdle on, the mean of its own shape and its twin's."""
        limbs = self.legs + self.arms
        for pair in zip(limbs[::2], limbs[1::2], strict=False):
            carrier = self.skeleton.common_ancestor([limb[0] for limb in pair])
            left, right = ([b for b in self.skeleton.path_to(limb[-1]) if b > carrier] for limb in pair)
            for at in range(len(left) if len(left) == len(right) else 0):
                mean = unit(self._link(left, at), Z) + unit(self._link(right, at), Z) * _MIRROR
                self._aim(left, at, mean)
                self._aim(right, at, mean * _MIRROR)

    def straighten_limbs(self) -> None:
        """A person's legs stand under the hips, and the arms hang. Each hinge's axis is turned to lie across."""
        for leg, parts in zip(self.legs, self.found.legs, strict=True):
            self._hang(leg, leg.index(parts.foot), _pitched(_SOFT_KNEE), _pitched(-_SOFT_KNEE), LEFT)
        for arm, (_, hand), side in zip(self.arms, self.found.arms, (1, -1), strict=False):
            out = LEFT * side * sin(_ARMS_OUT)
            self._hang(arm, max(arm.index(hand), 2), _pitched(0) + out, _pitched(_SOFT_ELBOW) + out, -LEFT)
            if not self.found.stands and arm.index(hand) > 1:  # it may have been bent back on the floor
                self.pose.set(self.skeleton.names[hand], AT_REST)

    def _hang(self, limb: list[int], end: int, upper: Array, lower: Array, axis: Array) -> None:
        lengths = np.cumsum([0, *(norm(self._link(limb, at))[0] for at in range(end))])
        hinge = 1 + int(np.abs(lengths[1:-1] - lengths[-1] / 2).argmin())
        first, second = self._link(limb, 0, hinge), self._link(limb, hinge, end)
        bent = cross(unit(first, Z), unit(second, unit(first, Z)))
        if norm(bent)[0] > sin(_CLEAR_BEND):
            self.pose.turn(self.skeleton.names[limb[0]], _turn_between(first, bent, upper, axis))
        else:
            self._aim(limb, 0, upper, hinge)
        self._aim(limb, hinge, lower, end)

    def flatten_feet(self, clip: Clip | None) -> None:
        """Each sole lies as it does when the clip stands on it. Failing that, a person's has the usual instep."""
        for leg, parts in zip(self.legs, self.found.legs, strict=True):
            ankle = leg.index(parts.foot)
            frames = self._standing_frames(clip, leg, parts) if clip else np.zeros(0, int)
            for at in range(ankle, len(leg)):
                name = self.skeleton.names[leg[at]]
                if clip and len(frames):
                    self.pose.aim(name, self.pose.direction(name, own_up(clip, name, frames)), Z)
                if (not len(frames) and not self.found.stands) or -unit(self._link(leg, at), Z)[2, 0] > sin(_TIPTOE):
                    self._aim(leg, at, _pitched(np.pi / 2 - _INSTEP * (at == ankle)))
                if norm((link := self._link(leg, at, len(leg)))[:2])[0] > 0.2 * norm(link)[0] > 0:
                    self.pose.turn(name, about(Z, angle_about(Z, link, FORWARD)))

    def _lowest(self, clip: Clip, legs: list[list[int]]) -> float:
        """The height that those legs' lowest joints have while they bear weight."""
        heights = [np.min([clip.track(self.skeleton.names[bone]).origin[2] for bone in leg], 0) for leg in legs]
        return float(np.percentile(heights, 10))

    def _standing_frames(self, clip: Clip, leg: list[int], parts: FoundLeg) -> Array:
        frames = self._low_frames(clip, [parts.foot, leg[-1]], 0.15)
        knee, ankle = (clip.track(self.skeleton.names[leg[leg.index(parts.foot) - up]]).origin for up in (1, 0))
        return np.asarray(frames[unit(knee - ankle, Z)[2, frames] > 0.6])

    def close_legs(self) -> None:
        """Bring spread legs under their hips. A modelled sole stays flat; a bare skeleton's was spread with its leg."""
        for leg, parts in zip(self.legs, self.found.legs, strict=True):
            foot, link = self.skeleton.names[parts.foot], self._link(leg, 0, leg.index(parts.foot))
            before = nearest_rotation(self.pose.clip.world(foot).linear)
            left = unit(
                across(self._joint(self.legs[0][0]) - self._joint(self.legs[1][0]), Z), self.found.left[:, None]
            )
            self.pose.aim(self.skeleton.names[leg[0]], link, across(link, left))
            if foot in self.skeleton.skinned:
                self.pose.turn(foot, multiply(before, transpose(nearest_rotation(self.pose.clip.world(foot).linear))))

    def foot(self, leg: list[int], to_its_end: bool = True) -> Array:
        """The lowest of its joints, and of its end."""
        points = [self._joint(leg[0]) + self._link(leg, 0, end) for end in range(1, len(leg) + to_its_end)]
        return min(points, key=lambda point: point[2, 0])

    def level(self, clip: Clip | None = None) -> None:
        """Pitch the body until the hind and fore feet share a floor, and put it on that floor over the origin.

        Bones may end higher above the floor in one pair of legs than in the other. A `clip` shows by how much.
        """
        if len(self.legs) > 2:
            hind, fore = (
                np.mean([self.foot(leg, not clip) for leg in row], 0) for row in (self.legs[:2], self.legs[-2:])
            )
            way = across(fore - hind, LEFT)
            higher = self._lowest(clip, self.legs[-2:]) - self._lowest(clip, self.legs[:2]) if clip else 0.0
            slope = higher / max(float(norm(way)[0]), 1e-30)
            self.pose.aim(self.hub, way, FORWARD + Z * slope * (abs(slope) < _MOST_UNEVEN))
        centre = self._middle(self.legs)
        centre[2] = min(self.foot(leg)[2] for leg in self.legs)
        if not self.pose.skeleton[self.hub].connected:
            self.pose.move(self.hub, self.pose.clip.armature.origin - centre)
