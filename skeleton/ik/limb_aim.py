"""Aims a limb's last bone, such as a head, a barrel or a lamp, at a point in the world."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import radians

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import arc
from ...maths.vectors import Array, Y, Z, across, angle_between, apply, unapply, unit
from ...solvers.chain import Options
from ...solvers.continuity import RunEnds
from ...solvers.limits import Limit
from ...solvers.methods.aim import Aim, solve_aim
from .limb_clip import LimbClip
from .limb_ik import SolvedLimb, refitted

# How far each part turns (about the body's up, and every other way) where its bones have no limits. They are a
# person's, and a little more for the eyes.
_HEAD, _NECK, _SPINE = (radians(50), radians(40)), (radians(45), radians(35)), (radians(45), radians(30))
_WIDEST = radians(150)  # all together


@dataclass(frozen=True)
class Sight:
    """The line from `eye` along the unit vector `axis`, and its own up, `crown`: each (3, 1) in the last bone's space.

    What points straight up or down at rest has no crown. For a face, `neck` counts the bones between trunk and head.
    A lamp or camera `is_plumb`: its up is the world's, even if it starts by pointing down.
    """

    eye: Array
    axis: Array
    crown: Array | None
    neck: int | None = None
    is_plumb: bool = False

    def line(self, bone: Affine) -> tuple[Array, Array]:
        """The eye and the unit direction (3, F), with the bone at `bone`."""
        return bone.carry(self.eye), unit(apply(bone.linear, self.axis))

    def angle_from(self, bone: Affine, target: Array) -> Array:
        eye, ahead = self.line(bone)
        return angle_between(ahead, target - eye)


def aim_limb(
    limb: LimbClip, sight: Sight, target: Array, upright: bool, options: Options, ends: RunEnds | None
) -> SolvedLimb:
    """`target` (3, 1 or F) is in the world. All of the limb's bones are joints."""
    is_face, count = sight.neck is not None, limb.count
    ranges = _ranges(limb, sight) if is_face else {}

    def stated(limb: LimbClip) -> Aim:
        def in_model(point: Array) -> Array:
            return replace(limb, point=point).model[1]

        eye = in_model(sight.eye)
        axis, crown = unit(in_model(sight.eye + sight.axis) - eye), None
        if sight.crown is not None and (upright or is_face):
            crown = unit(across(in_model(sight.eye + sight.crown) - eye, axis))
        seen, up = (widen(part, count) for part in (limb.space.carry(target), unit(apply(limb.space.linear, Z))))
        return Aim(limb.model[0], eye, axis, seen, up, crown, upright, is_face, ranges, sight.is_plumb)

    return refitted(limb, lambda limb: solve_aim(stated(limb), options, ends))


def _ranges(limb: LimbClip, sight: Sight) -> dict[int, Limit]:
    """Limits for the free bones of a spine, neck and head. Each turns as readily as its range is wide."""
    assert sight.neck is not None and sight.crown is not None
    skeleton, joints = limb.clip.skeleton, len(limb.limits)
    neck = min(sight.neck, joints - 1)
    spine = joints - 1 - neck
    # A neck of many bones is a long one, and bends further.
    parts = [np.divide(_SPINE, max(spine, 1))] * spine + [np.divide(_NECK, max(neck, 1) ** 0.5)] * neck + [_HEAD]
    widths = np.array(parts) * np.minimum(_WIDEST / np.sum(parts, 0), 1)
    up, ranges = apply(skeleton.at_rest(skeleton.names[-1]).linear, sight.crown), {}
    for joint, (twist, swing) in enumerate(widths.tolist()):
        if limb.limits[joint].is_free:
            frame = arc(Y, unapply(skeleton.at_rest(skeleton.names[joint]).linear, up))[..., 0]
            width = np.array([swing, twist, swing])
            stiffness = 1 - width / _HEAD[0] * (1 - np.array(limb.limits[joint].stiffness))
            ranges[joint] = Limit((-swing, -twist, -swing), (swing, twist, swing), frame, tuple(stiffness))
    return ranges
