"""Which way a chain's tip looks: a head's face, or an axis. It changes nothing, so drawing may ask."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from bpy.types import Object, PoseBone

from ...maths.affine import Affine
from ...maths.rotations import arc, nearest_rotation
from ...maths.vectors import Array, Y, Z, across, apply, cross, dot, inverse, unapply, unit
from ...remembering import Remembered
from ...skeleton.anatomy.finding import Found, find_creature
from ...skeleton.anatomy.limbs import branches
from ...skeleton.anatomy.standing import StandingSkeleton
from ...skeleton.anatomy.words import Says, cut, read_names
from ...skeleton.ik.limb_aim import Sight
from ...skeleton.skeleton import Skeleton
from ...skeleton.still_pose import StillPose
from ..creature.anatomy import creature_key, stored_creature
from ..creature.evidence import body_bones
from ..joints.links import link_of, rest_frame
from ..scene.channels import holder_of
from ..scene.skeletons import read_skeleton
from ..settings.access import settings_of

_EYES = 0.4  # of the way from a head's joint, at the base of the skull, up to its top
_STEEP = 0.85  # cosine: what points so nearly up or down has no heading


@dataclass(frozen=True)
class Body:
    """A creature's `head`, the tops of its `limbs`, and its `forward` and `up` (3, 1), in the armature at rest."""

    head: str
    limbs: frozenset[str]
    forward: Array
    up: Array


_bodies = Remembered[Body | None]()


def read_body(rig: Object) -> Body | None:
    """As the Creature panel has it, or else as the rest pose shows it."""
    if not settings_of(rig).legs:
        return _found_body(read_skeleton(rig))
    return _bodies.get(creature_key(rig), lambda: _body_of(*stored) if (stored := stored_creature(rig)) else None)


@lru_cache(8)
def _found_body(skeleton: Skeleton) -> Body | None:
    """It goes by the bones alone, so that a face stays the same however its armature is turned."""
    findings = []
    for up in (Z, Y):
        pose = StillPose(skeleton, Affine(arc(up, Z), np.zeros((3, 1))))
        standing = StandingSkeleton(pose.clip, body_bones(skeleton), {}) if len(body_bones(skeleton)) > 3 else None
        if standing and (found := find_creature(standing)):
            findings.append((standing, found))
    return _body_of(*max(findings, key=lambda pair: (pair[1].stands, pair[1].score))) if findings else None


def _body_of(standing: StandingSkeleton, found: Found) -> Body:
    stance, names = standing.stance, standing.names
    to_armature = inverse(stance.armature.linear)
    hips = standing.heads[:, [leg.root for leg in found.legs]].mean(1, keepdims=True)
    forward, up = found.forward[:, None], Z
    if not found.stands and found.head >= 0:
        up = unit(standing.heads[:, found.head, None] - hips)
        forward = unit(cross(found.left[:, None], up))
    forward, up = (unit(apply(to_armature, way)) for way in (forward, up))
    feet = standing.heads[:, [leg.foot for leg in found.legs]].mean(1, keepdims=True)
    if found.stands and dot(legs := _nearest_axis(apply(to_armature, hips - feet)), up)[0] < 0.999:
        up = unit(across(legs, forward), up)  # the armature has been tipped over since the creature was found
    head = names[found.head] if found.head >= 0 else ""
    if head:
        back = stance.skeleton.at_rest(head).linear, nearest_rotation(stance.pose(head).linear)
        forward, up = (apply(back[0], unapply(back[1], way)) for way in (forward, up))
    limbs = [leg.root for leg in found.legs] + [root for root, _ in found.arms]
    return Body(head, frozenset(names[bone] for bone in limbs), forward, up)


def _nearest_axis(way: Array) -> Array:
    return np.asarray(np.sign(way) * (np.arange(3)[:, None] == np.abs(way).argmax()))


def neck_of(skeleton: Skeleton, head: str) -> list[str]:
    """The bones between the trunk and the head, from the head upwards."""
    above = skeleton.ancestors(head)
    if named := [index for index, bone in enumerate(above) if "neck" in cut(bone)]:
        return above[: named[-1] + 1]
    below = [head, *above]
    forks = (index for index, bone in enumerate(above) if set(branches(skeleton, bone, 2)) - {below[index]})
    return above[: next(forks, min(len(above), 1))]


def is_head(rig: Object, bone: str) -> bool:
    """Whether it is the creature's head or, by its name, a head on a creature or a neck."""
    body = read_body(rig)
    if bone in (settings_of(rig).body.head, body and body.head):
        return True
    if Says.HEAD not in read_names([bone])[0]:
        return False
    return body is not None or any("neck" in cut(above.name) for above in rig.pose.bones[bone].parent_recursive)


def read_sight(tip: PoseBone, aim_axis: Array) -> Sight:
    """`aim_axis` (3, 1) is in the tip's rest frame. Zero stands for a head's face, and else for Y."""
    rig, rest = holder_of(tip), np.array(tip.bone.matrix_local, float)[:3, :3, None]
    body, has_face = read_body(rig), is_head(rig, tip.name)
    up = body.up if body else _nearest_axis(np.array(rig.matrix_world, float)[2, :3, None])
    crown, link = unit(unapply(rest, up), Z), np.array(link_of(tip), float)[:, None]
    axis = unit(aim_axis, Y, 1e-30)
    if has_face and not aim_axis.any():
        if body:
            axis = unit(unapply(rest, body.forward))
        elif abs(dot(axis, crown)[0]) > 0.7:  # a bust, which most likely faces the front view
            axis = unit(unapply(rest, apply(arc(Z, up), -Y)))
    if abs(dot(axis, crown)[0]) > _STEEP:
        return Sight(0 * axis, axis, None)
    crown = unit(across(crown, axis))
    if not has_face:
        return Sight(0 * axis, axis, crown)
    height = 0.0 if aim_axis.any() else max(_EYES * float(dot(link, crown)[0]), 0.0)
    return Sight(crown * height, axis, crown, len(neck_of(read_skeleton(rig), tip.name)))


def read_part_sight(tip: Object, aim_axis: Array) -> Sight:
    """The same for an object, where zero stands for the way that a lamp or camera points, and else for Y."""
    if tip.type in ("LIGHT", "CAMERA", "SPEAKER") and not aim_axis.any():
        return Sight(0 * Z, -Z, Y, is_plumb=True)
    axis, crown = unit(aim_axis, Y, 1e-30), unit(np.array(rest_frame(tip), float)[2, :3, None], Z)
    return Sight(0 * axis, axis, None if abs(dot(axis, crown)[0]) > _STEEP else unit(across(crown, axis)))
