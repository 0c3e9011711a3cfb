"""The trunk as unknowns: three angles for each joint that may turn, and a shift of the whole."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import arc, from_vector, to_swing_twist, to_vector
from ...maths.vectors import Array, Z, apply, multiply, transpose, unapply
from ...solvers.limits import Limit
from ...solvers.tree import Pose, forward, lineage
from ..anatomy.roles import Role
from .grab import Grab
from .ranges import Range

_FAR = 1e3


@dataclass(frozen=True)
class Freedom:
    """How a bone may turn: within its own `limit` if it has one, and else in `range`, by at most `give` at a time."""

    range: Range
    limit: Limit
    give: float = np.pi


class BendingTrunk:
    """The joints of a grab from the top down to `ends`. Its poses have, for frames, the turn of each since the grab.

    `low`, `high` and `stiffness` (V, F) go with the unknowns: the angles that have room, then the shift if any.
    """

    def __init__(self, grab: Grab, ends: Iterable[int], freedoms: Mapping[str, Freedom], shifts: bool) -> None:
        self.grab, self.shifts = grab, shifts
        ends = [0, *ends, *(grab.index[bone] for bone in freedoms)]
        self.joints = sorted({joint for end in ends for joint in lineage(grab.parents, end)})
        self.place = {joint: place for place, joint in enumerate(self.joints)}
        self._parents = tuple(self.place.get(grab.parents[joint], -1) for joint in self.joints)
        self._heads = grab.heads[:, self.joints]
        self._offsets = self._heads - self._heads[:, self._parents] * (np.array(self._parents) >= 0)[:, None]
        self.slots: list[tuple[str, int]] = []
        axes, bounds = list[Array](), list[Array]()
        for bone, freedom in freedoms.items():
            own, *figures = _room(grab, bone, freedom)
            for axis in np.flatnonzero((figures[1] > figures[0]).any(1)).tolist():
                self.slots.append((bone, axis))
                axes.append(own[:, axis])
                bounds.append(np.array([widen(figure[axis], grab.count) for figure in figures]))
        bounds += [np.array([[-_FAR], [_FAR], [0.01]]).repeat(grab.count, 1)] * (3 * shifts)
        table: Array = np.reshape(bounds, (-1, 3, grab.count))
        self.low, self.high, self.stiffness = table[:, 0], table[:, 1], table[:, 2]
        self._axes = np.reshape(axes, (-1, 3, grab.count)).swapaxes(0, 1)
        self._owners = np.eye(len(self.joints))[:, [self.place[grab.index[bone]] for bone, _ in self.slots]]

    def turns(self, x: Array) -> Array:
        """Each joint's own turn (3, 3, J, K, F), for the unknowns (V, K, F)."""
        parts = self._axes[:, :, None] * x[: len(self.slots)]
        vectors = self._owners @ parts.reshape(3, len(self.slots), x.shape[1] * x.shape[2])
        return from_vector(vectors.reshape(3, len(self.joints), *x.shape[1:]))

    def pose(self, x: Array) -> Pose:
        offsets = self._offsets[:, :, None].repeat(x.shape[1], 2)
        if self.shifts:
            offsets[:, 1] += x[len(self.slots) :][:3]
        joints, batch = len(self.joints), x.shape[1:]
        pose = forward(self._parents, offsets.reshape(3, joints, -1), self.turns(x).reshape(3, 3, joints, -1))
        return Pose(pose.frames.reshape(3, 3, joints, *batch), pose.heads.reshape(3, joints, *batch))

    def attach(self, joints: list[int], points: Array) -> Attached:
        """Points (3, P, F) that ride those joints of the grab."""
        places = [self.place[joint] for joint in joints]
        return Attached(places, (points - self._heads[:, places])[:, :, None])

    def angles(self, bone: str, turn: Array) -> Array:
        """The unknowns (V, F) that give a bone, as far as it can take it, the rotation vector `turn` (3, F)."""
        x = np.zeros(self.low.shape)
        for slot, (owner, _) in enumerate(self.slots):
            if owner == bone:
                x[slot] = (self._axes[:, slot] * turn).sum(0)
        return x


@dataclass(frozen=True)
class Attached:
    """Points at `levers` (3, P, 1, F) from the trunk's joints at `places`."""

    places: list[int]
    levers: Array

    def at(self, pose: Pose) -> Array:
        """(3, P, K, F)."""
        points: Array = pose.heads[:, self.places] + apply(pose.frames[:, :, self.places], self.levers)
        return points


def _room(grab: Grab, bone: str, freedom: Freedom) -> tuple[Array, Array, Array, Array]:
    """Three axes (3, 3, F), the least and the most turn about each from where the bone is now, and their stiffness."""
    joint, limit, stiffness = grab.index[bone], freedom.limit, np.array(freedom.range.stiffness)[:, None]
    body = grab.axes[:, :, joint]
    if not limit.is_free:
        frame = (np.eye(3) if limit.frame is None else limit.frame)[..., None]
        axes = multiply(grab.frames[:, :, joint], frame)
        now = to_swing_twist(multiply(multiply(transpose(frame), grab.clip.bases[bone].rotation), frame))
        low, high = (np.clip(np.array(ends)[:, None], -_FAR, _FAR) - now for ends in (limit.low, limit.high))
        stiffness = np.sqrt(((multiply(transpose(body), axes) * stiffness[:, None]) ** 2).sum(0))
        locked = np.equal(limit.low, limit.high)[:, None]
        low, high = low * ~locked, high * ~locked
    else:
        if grab.physique.role(bone) in (Role.SPINE, Role.NECK, Role.HEAD, Role.GIRDLE):
            axes = grab.axes[:, :, grab.parents[joint]]
            now = to_vector(multiply(transpose(axes), body))
        else:  # a pelvis counts from upright, at whatever heading it has
            axes = multiply(arc(body[:, 2], Z), body)
            now = unapply(axes, to_vector(arc(Z, body[:, 2])))
        low, high = (np.radians(ends)[:, None] for ends in (freedom.range.low, freedom.range.high))
        moves = high > low
        low, high = np.maximum(low - now, -freedom.give) * moves, np.minimum(high - now, freedom.give) * moves
    stiffness = stiffness / np.sqrt(1 - np.array(limit.stiffness)[:, None])
    return axes, np.minimum(low, 0), np.maximum(high, 0), stiffness
