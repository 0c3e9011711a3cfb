"""Where a joint rests, and where the link that it carries leads."""

from __future__ import annotations

from math import pi, radians
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix, Vector

from ..scene.channels import Joint, holder_of
from ..settings.access import is_machine, settings_of
from .mounts import parts_above, rest_in_world

if TYPE_CHECKING:
    from ..settings.chains import ChainSettings

_ASKEW = radians(10)
_OFF_CENTRE = 0.2  # of half its size


def rest_frame(joint: Joint) -> Matrix:
    """A bone's is in its armature, and a part's in the world."""
    return joint.bone.matrix_local if isinstance(joint, PoseBone) else rest_in_world(joint)


def world_frame(joint: Joint) -> Matrix:
    """As it is posed."""
    return holder_of(joint).matrix_world @ joint.matrix if isinstance(joint, PoseBone) else joint.matrix_world


def link_direction(joint: Joint) -> Vector:
    """In the joint's rest frame: towards the next joint of its chain, else towards its children, else along Y."""
    if not isinstance(joint, PoseBone):
        return _part_link(joint).normalized()
    bone = joint
    children = list(bone.children)
    rig = holder_of(bone)
    tips: list[PoseBone | None] = [rig.pose.bones.get(chain.tip) for chain in settings_of(rig).chains]
    chained = [child for child in children if any(tip and child in (tip, *tip.parent_recursive) for tip in tips)]
    to_local, along = bone.bone.matrix_local.inverted(), Vector((0, 1, 0))
    heads = [to_local @ child.bone.head_local for child in chained[:1] or children]
    link = sum(heads, Vector())
    if any(head.angle(along, pi) < _ASKEW for head in heads) or link.length < 1e-3 * bone.bone.length:
        return along
    return link.normalized()


def link_of(joint: Joint) -> Vector:
    """From the joint to the next joint, in its own space; imported tails point anywhere."""
    if not isinstance(joint, PoseBone):
        return _part_link(joint)
    bone = joint
    along, to_local = link_direction(bone), bone.bone.matrix_local.inverted()
    reaches = [along.dot(to_local @ child.head_local) for child in bone.bone.children]
    furthest = max(reaches, default=0.0)
    return along * (furthest if furthest > 1e-3 * bone.bone.length else bone.bone.length)


def far_end(part: Object) -> Vector:
    """In its own space: the middle of the far side of its bounds. Zero if its origin is in their middle."""
    corners = np.array([corner[:] for corner in part.bound_box])
    middle, half = corners.mean(0), np.ptp(corners, axis=0) / 2
    off_centre = np.abs(middle * part.scale[:]) * (np.abs(middle) > _OFF_CENTRE * half)
    axis = int(off_centre.argmax())
    middle[axis] += np.sign(middle[axis]) * half[axis]
    return Vector((middle * off_centre.any()).tolist())


def tip_point(chain: ChainSettings, tip: Object) -> Vector:
    """What reaches in a chain of objects, in the tip's own space."""
    return far_end(tip) if chain.use_far_end else chain.tip_offset


def _part_link(part: Object) -> Vector:
    """Never zero."""
    to_local, links = part.matrix_world.inverted_safe(), list[Vector]()
    for chain in (chain for ob in (part, *parts_above(part)) if is_machine(ob) for chain in settings_of(ob).chains):
        tip: Object | None = bpy.data.objects.get(chain.tip)
        if tip is not None:
            line = [tip, *parts_above(tip)]
            below = line[: line.index(part)][::-1] if part in line else []
            links += [to_local @ ob.matrix_world.translation for ob in below]
            links += [to_local @ tip.matrix_world @ tip_point(chain, tip)] * (part in line)
    longest = max((link.length for link in links), default=0.0)
    own = far_end(part) if far_end(part).length else Vector((0, part.empty_display_size, 0))
    return next((link for link in links if link.length > 1e-3 * longest), own)
