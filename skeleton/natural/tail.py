"""Lifts a tail that the body would take into the floor."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import about
from ...maths.vectors import Array, X, Z, apply, clip, cross, multiply, norm, transpose, unit
from ...solvers.tree import Pose
from .trunk import BendingTrunk

_RADIUS = 0.05  # of a leg


def tail_lift(trunk: BendingTrunk, pose: Pose) -> Array:
    """The own turn (3, 3, F) of the tail's first bone, for a single pose of the trunk."""
    grab, physique = trunk.grab, trunk.grab.physique
    base, last = grab.index[physique.tail[0]], physique.tail[-1]
    joints = [grab.heads[:, grab.index[bone]] for bone in physique.tail[1:]]
    if last in physique.bulks:
        joints.append(grab.point(last, physique.own(last, physique.bulks[last].end)))
    points = np.stack([grab.heads[:, base], *joints], 1)
    placed, carried = trunk.attach([grab.parents[base]] * points.shape[1], points), pose.frames[:, :, :, 0]
    carried, posed = carried[:, :, placed.places[0]], placed.at(pose)[:, :, 0]
    levers, lowest = posed - posed[:, :1], np.minimum(grab.floor + _RADIUS, points[2])
    lengths = np.maximum(norm(levers), 1e-9)
    needed = np.arcsin(clip((lowest - posed[2, :1]) / lengths, -1, 0)) - np.arcsin(clip(levers[2] / lengths, -1, 1))
    lift = np.where(posed[2] < lowest, np.maximum(needed, 0), 0).max(0)
    back = apply(carried, grab.axes[:, 1, grab.parents[base]])
    axis = unit(cross(unit(levers[:, -1]) + 0.2 * back, Z), X)
    return multiply(multiply(transpose(carried), about(axis, lift)), carried)
