"""Limbs as hinges, side by side: where they lie for any trunk, and the turns that put them there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...maths.rotations import about, to_vector
from ...maths.vectors import (
    Array,
    Y,
    across,
    angle_about,
    angle_between,
    apply,
    clip,
    cross,
    dot,
    from_columns,
    identity,
    multiply,
    norm,
    smoothstep,
    transpose,
    unapply,
    unit,
)
from ...solvers.limits import Limit
from ...solvers.tree import Pose
from ..ik.full_body import Effector
from .casting import Reach
from .elbows import ARM_DIRECTION, ARM_POLE, carried_pole, elbow_swivel
from .grab import Grab
from .ranges import MOST_BEND
from .trunk import BendingTrunk

_MEANT = np.radians([15, 30])  # a bend that grows clear over this range keeps its own plane
_ZIGZAG = 0.35  # of its length: the least that a limb with a hock folds to
_NEVER_STRAIGHT = 0.04  # of its length: a straight knee's place would change infinitely fast
_FOLDED = 0.5  # of the span that a limb was grabbed with
_SURE_SIDE = np.radians(10)


class Lie(NamedTuple):
    """How L limbs lie, each (3, L, K, F) but for two (L, K, F): the `distances` from the roots to the targets, and the
    `heights` of the middles over that line.
    """

    roots: Array
    middles: Array
    ends: Array
    directions: Array
    poles: Array
    distances: Array
    heights: Array


def roots_of(grab: Grab, reaches: Sequence[Reach]) -> list[int]:
    """The joints that the limbs hang from."""
    return [grab.parents[grab.index[reach.limb.bones[0]]] for reach in reaches]


class HingedLimbs:
    """As they were grabbed: `roots`, `middles` and `ends` (3, L, F), and how `longest` and `shortest` (L, F) they get.

    An end is an effector's point or, where that keeps its rotation, the head of the bone in `turning` that does.
    `strays` (L, F) are the swivels from where a body would hold its limbs to where they are.
    """

    def __init__(
        self, trunk: BendingTrunk, reaches: Sequence[Reach], effectors: Sequence[Effector], limits: Mapping[str, Limit]
    ) -> None:
        grab = self.grab = trunk.grab
        self.reaches, self.is_arm = list(reaches), np.array([reach.limb.is_arm for reach in reaches])[:, None]
        self.turning, ends = zip(*(_end(grab, reach, effectors) for reach in reaches), strict=True)
        self.roots = grab.heads[:, [grab.index[reach.limb.bones[0]] for reach in reaches]]
        self.middles = grab.heads[:, [grab.index[reach.hinges[0]] for reach in reaches]]
        self.ends, self._roots = np.stack(ends, 1), trunk.attach(roots_of(grab, reaches), self.roots)
        carriers = [_carrier(grab, reach) for reach in reaches]
        self.carriers = [trunk.place[joint] for joint in carriers]
        # Mirrored on the right, so that one set of figures serves both sides.
        self.axes = grab.axes[:, :, carriers] * np.array([(own.limb.side, 1, 1) for own in reaches]).T[:, :, None]
        self._upper, self._lower = norm(self.middles - self.roots), norm(self.ends - self.middles)
        self.longest = np.array([self._length(order) for order in range(len(reaches))])
        folded = np.sqrt(self._upper**2 + self._lower**2 + 2 * self._upper * self._lower * np.cos(MOST_BEND))
        self.spans = norm(self.ends - self.roots)
        has_hock = np.array([len(reach.hinges) > 1 for reach in reaches])[:, None]
        self.has_hock, self.shortest = (
            has_hock,
            np.minimum(np.where(has_hock, _ZIGZAG * self.longest, folded), self.spans),
        )
        # What a limb with a hock has below its knee gets shorter as it folds.
        self._folded = norm(self._bend_hocks(_FOLDED * self.spans, np.ones(self.spans.shape))[1])
        self.normals = self._hinge_normals(limits)
        self.poles = unit(cross(self.ends - self.roots, self.normals))
        self._references = np.stack([_reference(reach) for reach in reaches], 2)[..., None]
        spans = unapply(self.axes, self.ends - self.roots)
        natural = self._own_poles(spans[:, :, None], 0.0)[:, :, 0]
        self.strays = angle_about(unit(spans), natural, unapply(self.axes, self.poles))

    def _length(self, order: int) -> Array:
        grab, reach = self.grab, self.reaches[order]
        joints = grab.heads[:, [grab.index[bone] for bone in (reach.limb.bones[0], *reach.hinges)]]
        length: Array = norm(np.diff(np.concatenate([joints, self.ends[:, [order]]], 1), axis=1)).sum(0)
        return length

    def _hinge_normals(self, limits: Mapping[str, Limit]) -> Array:
        """(3, L, F): the axis that each first hinge bends about. That of a clear bend stands, whatever the anatomy."""
        grab, normals = self.grab, []
        upper, lower = unit(self.middles - self.roots), self.ends - self.middles
        for order, reach in enumerate(self.reaches):
            joint, limit = grab.index[reach.hinges[0]], limits[reach.hinges[0]]
            normals.append(apply(grab.axes[:, :, grab.parents[joint]], reach.limb.normal))
            if limit.is_hinge and limit.frame is not None:
                own, turn = limit.frame[:, 1:2], to_vector(grab.clip.bases[reach.hinges[0]].rotation)
                axis = apply(grab.frames[:, :, joint], own)
                halfway = angle_about(axis, upper[:, order], lower[:, order]) - dot(turn, own)
                halfway += (limit.low[1] + limit.high[1]) / 2
                normals[-1] = axis * np.where(
                    np.where(np.abs(halfway) > _SURE_SIDE, halfway, dot(axis, normals[-1])) < 0, -1, 1
                )
        wanted = unit(across(np.stack(normals, 1), upper), unit(cross(upper, lower)))
        present = unit(cross(upper, unit(lower)), wanted, 1e-6)
        doubt = 1 - smoothstep(angle_between(upper, lower), *_MEANT)
        return apply(about(upper, angle_about(upper, present, wanted) * doubt), present)

    def _own_poles(self, spans: Array, swivels: Array | float) -> Array:
        """In the carriers' mirrored axes, as are `spans` (3, L, K, F)."""
        direction, (reference, pole) = unit(spans), self._references[..., None]
        pole = carried_pole(reference, pole, direction)
        wrists = spans / np.maximum(norm(spans), self.longest[:, None])
        angle = elbow_swivel(wrists) * self.is_arm[..., None] + swivels
        poles: Array = pole * np.cos(angle) + cross(direction, pole) * np.sin(angle)
        return poles

    def lie(self, pose: Pose, targets: Array, swivels: Array) -> Lie:
        """Reaching for `targets` (3, L, K, F), and swivelled (L, K, F) from where a body would hold them."""
        roots, axes = self._roots.at(pose), multiply(pose.frames[:, :, self.carriers], self.axes[:, :, :, None])
        apart = targets - roots
        distances = np.maximum(norm(apart), 1e-9)
        directions, spans = apart / distances, clip(distances, self.shortest[:, None], self.longest[:, None])
        poles = apply(axes, self._own_poles(unapply(axes, apart), swivels))
        upper, longest = self._upper[:, None], self.longest[:, None]
        slack = longest - np.maximum(distances, self.shortest[:, None])
        eased = longest - (slack + np.sqrt(slack**2 + (_NEVER_STRAIGHT * longest) ** 2)) / 2
        folding = clip((1 - eased / self.spans[:, None]) / (1 - _FOLDED), 0, 1)
        lower = self._lower[:, None] + (self._folded - self._lower)[:, None] * folding
        lower += (longest - upper - lower) * smoothstep(eased / longest, 0.8, 1)
        cosine = clip((upper**2 + eased**2 - lower**2) / (2 * upper * eased), -1, 1)
        heights = upper * np.sqrt(1 - cosine**2)
        middles = roots + directions * (upper * cosine) + poles * heights
        return Lie(
            np.broadcast_to(roots, middles.shape),
            middles,
            roots + directions * spans,
            directions,
            poles,
            distances,
            heights,
        )

    def roots_at(self, pose: Pose) -> Array:
        """(3, L, F), in a single pose."""
        return self._roots.at(pose)[:, :, 0]

    def turns(
        self, pose: Pose, ends: Array, poles: Array, folds: Array | float = 1.0
    ) -> tuple[list[dict[str, Array]], Array]:
        """For each limb, its bones' own turns that bring it to `ends` and `poles` (3, L, F) in a single pose.

        Hocks take the share `folds` (L, F) of their bend. Also returns the turns (3, 3, L, F) since the grab that each
        last link has then.
        """
        apart = ends - self.roots_at(pose)
        spans, upper = clip(norm(apart), self.shortest, self.longest), self.middles - self.roots
        turns, lower, beyond = self._bend_hocks(spans, np.broadcast_to(folds, spans.shape))
        along, length = unit(upper), norm(lower)
        bent = angle_between(upper, lower)
        present = unit(cross(along, lower / length), self.normals, 1e-6)
        bend = np.arccos(clip((spans**2 - self._upper**2 - length**2) / (2 * self._upper * length), -1, 1))
        # A slight bend off the hinge, or past straight, comes round to the hinge as the limb folds.
        share = smoothstep((bend - bent) / (3 * bent + 1e-6))
        normal = apply(about(along, angle_about(along, present, self.normals) * share), present)
        hinge = multiply(about(normal, bend), about(present, -bent))
        span = upper + apply(hinge, lower)
        whole = multiply(_triad(apart, poles), transpose(_triad(span, cross(span, self.normals))))
        root = multiply(transpose(pose.frames[:, :, self._roots.places, 0]), whole)
        for order, (reach, own) in enumerate(zip(self.reaches, turns, strict=True)):
            follows = self.grab.clip.skeleton[reach.limb.bones[0]].inherits_rotation
            own |= {reach.limb.bones[0]: (root if follows else whole)[:, :, order], reach.hinges[0]: hinge[:, :, order]}
        return turns, multiply(multiply(whole, hinge), beyond)

    def _bend_hocks(self, spans: Array, folds: Array) -> tuple[list[dict[str, Array]], Array, Array]:
        """Hinges beyond the first fold in step with the limb. Returns their turns, what then runs from the first hinge
        to the end (3, L, F), and their turns together (3, 3, L, F).
        """
        grab, ends, together = self.grab, self.ends.copy(), identity(*spans.shape)
        turns: list[dict[str, Array]] = [{} for _ in self.reaches]
        for order, reach in enumerate(self.reaches):
            joints = [grab.heads[:, grab.index[bone]] for bone in reach.hinges] + [self.ends[:, order]]
            for at in range(len(reach.hinges) - 1, 0, -1):
                now, then = (
                    np.arccos(clip(span[order] / self.longest[order], 0, 1 - 1e-12)) for span in (spans, self.spans)
                )
                above, below = joints[at] - joints[at - 1], joints[at + 1] - joints[at]
                bent = angle_between(above, below)
                bend = np.minimum(bent * now / then, np.maximum(bent, MOST_BEND))
                turn = turns[order][reach.hinges[at]] = about(unit(cross(above, below), Y), bend * folds[order] - bent)
                ends[:, order] = joints[at] + apply(turn, ends[:, order] - joints[at])
                together[:, :, order] = multiply(turn, together[:, :, order])
        return turns, ends - self.middles, together


def _triad(along: Array, towards: Array) -> Array:
    x = unit(along)
    y = unit(across(towards, x))
    return from_columns(x, y, cross(x, y))


def _end(grab: Grab, reach: Reach, effectors: Sequence[Effector]) -> tuple[str, Array]:
    """The bone that can turn at the limb's end without moving it, if any, and that end (3, F)."""
    limb = reach.limb
    if reach.end is None:
        bone = limb.end
    else:
        effector = effectors[reach.end]
        bone = effector.bones[-1]
        if not effector.oriented:
            is_at_end = bone == limb.end and not effector.reach
            return bone * is_at_end, grab.point(bone, Y * effector.reach)
        bone = limb.end if limb.end in grab.clip.skeleton.ancestors(bone) else bone
    return bone, grab.heads[:, grab.index[bone]] if bone else grab.point(limb.bones[-1], limb.tips[:, :1])


def _carrier(grab: Grab, reach: Reach) -> int:
    """The chest or the pelvis."""
    limb = reach.limb
    return grab.parents[grab.index.get(limb.girdle) or grab.index[limb.bones[0]]]


def _reference(reach: Reach) -> Array:
    """(2, 3): a direction of the limb, on the left, and its pole there."""
    limb = reach.limb
    if limb.is_arm:
        return np.array([ARM_DIRECTION[:, 0], ARM_POLE[:, 0]])
    mirror = np.array([[limb.side], [1], [1]])
    direction, pole = limb.direction * mirror, unit(cross(limb.direction, limb.normal)) * mirror
    lifted = unit(direction + 0.7 * pole)
    return np.array([lifted[:, 0], carried_pole(direction, pole, lifted)[:, 0]])
