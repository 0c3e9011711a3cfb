"""The trunk and the head as solids that the arms keep out of."""

from __future__ import annotations

import numpy as np

from ...maths.vectors import Array, apply, clip, dot, norm
from ...solvers.tree import Pose
from ..anatomy.roles import Role
from .bulk import Bulk
from .limbs import Lie
from .physique import Physique
from .trunk import BendingTrunk

_ARM = 0.035  # its radius, as a share of a leg
_SLIM = 0.8  # where no skin tells, a body is taken to be slim, so that no arm is kept from a place it could reach
# Points of an arm, as blends of its root, middle and end. The wrist is last.
_ALONG_ARM = np.array([(0.35, 0.65, 0), (0, 1, 0), (0, 0.67, 0.33), (0, 0.33, 0.67), (0, 0, 1)])


class TrunkSolids:
    """Each is a flat plate with rounded edges, as wide and as deep as its part of the body."""

    def __init__(self, trunk: BendingTrunk) -> None:
        grab, physique = trunk.grab, trunk.grab.physique
        roles, joints = (Role.PELVIS, Role.SPINE, Role.HEAD), [own for own in trunk.joints if own]
        joints = [
            own for own in joints if physique.role(grab.names[own]) in roles and grab.names[own] in physique.bulks
        ]
        bulks = [physique.bulks[grab.names[joint]] for joint in joints]
        self.count, self._places = len(joints), [trunk.place[joint] for joint in joints]
        widths, depths = np.reshape([_radii(physique, bulk) for bulk in bulks], (-1, 2)).T
        self.depths = np.minimum(widths, depths)
        flats = widths - self.depths
        starts, ends = np.zeros((2, 3, len(joints), grab.count))
        for order, (joint, bulk) in enumerate(zip(joints, bulks, strict=True)):
            name = grab.names[joint]
            start, end = (grab.point(name, physique.own(name, point)) for point in (bulk.start, bulk.end))
            # The rounded ends must not stand out above the shoulders or the crown.
            length = np.maximum(norm(end - start), 1e-9)
            inset = (end - start) * np.minimum(self.depths[order] / length, 0.5)
            is_head = physique.role(name) == Role.HEAD
            starts[:, order], ends[:, order] = start + inset * is_head, end - inset
        heads = [order for order, joint in enumerate(joints) if physique.role(grab.names[joint]) == Role.HEAD]
        self._muzzles, self._head_depths = (
            trunk.attach([joints[at] for at in heads], ends[:, heads]),
            self.depths[heads],
        )
        self.centres = trunk.attach(joints, (starts + ends) / 2)
        self._halves = np.stack([(ends - starts) / 2, grab.axes[:, 0, joints] * flats[:, None]], 1)[:, :, :, None]
        self._squares = dot(self._halves, self._halves)[:, :, None] + 1e-12

    def undersides(self, pose: Pose) -> Array:
        """(N, K, F): the height of the skin under the middle of each, and under a head's far end."""
        heights = np.concatenate([self.centres.at(pose)[2], self._muzzles.at(pose)[2]])
        lowest: Array = heights - np.concatenate([self.depths, self._head_depths])[:, None, None]
        return lowest

    def overlap(self, pose: Pose, lie: Lie, arms: list[int]) -> Array:
        """(5, A, K, F): how deep points along those arms lie in the body. The wrist is last."""
        points = np.einsum("sp,pi...->is...", _ALONG_ARM, np.array(lie[:3])[:, :, arms])
        offsets = points.reshape(3, 1, -1, *points.shape[3:]) - self.centres.at(pose)[:, :, None]
        halves = apply(pose.frames[:, :, None, self._places], self._halves)[:, :, :, None]
        shares = clip(dot(offsets[:, None], halves) / self._squares, -1, 1)
        gaps = norm(offsets - halves[:, 0] * shares[0] - halves[:, 1] * shares[1])
        overlap: Array = (self.depths[:, None, None, None] + _ARM - gaps).max(0)
        return overlap.reshape(len(_ALONG_ARM), len(arms), *overlap.shape[1:])


def _radii(physique: Physique, bulk: Bulk) -> tuple[float, float]:
    """Its width and depth, in legs."""
    width, depth = bulk.width / physique.size, bulk.depth / physique.size
    shoulders = [limb.bones[0] for limb in physique.limbs if limb.is_arm]
    if not bulk.is_guessed or len(shoulders) < 2:
        return width, depth
    between = physique.standing.distance(*shoulders[:2]) / physique.size
    return _SLIM * min(width, max(between / 2 - _ARM, _ARM)), _SLIM * depth
