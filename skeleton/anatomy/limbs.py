"""Reads a bare skeleton's build from its shape: the hips, and the limb that ends in a joint."""

from __future__ import annotations

from bpy.types import Bone, PoseBone
from mathutils import Vector

from ...errors import SurefootError
from ...rig.ik.hints import is_twist_bone
from ...rig.settings.bones import link_direction

_GIRDLE = 0.6  # of the longest link: a shorter first one is a collarbone or a hip, not part of the limb


def _branches(bone: PoseBone, least: int = 1) -> list[Bone]:
    """The children with at least that many bones below them."""

    def size(top: Bone, wanted: int) -> int:
        return sum(1 + size(child, wanted - 1) for child in top.children) if wanted else 0

    return [child for child in bone.bone.children if size(child, least) >= least]


def hips_above(bone: PoseBone) -> PoseBone | None:
    """The bone that carries the body which `bone` is part of: the chosen one, else the first real fork."""
    rig = bone.id_data
    line = [*bone.parent_recursive[::-1], bone]
    if chosen := rig.surefoot.hips:
        if chosen not in rig.pose.bones:
            raise SurefootError(f"'{rig.name}' has no bone '{chosen}'. Pick its Hips again, or clear the field.")
        return rig.pose.bones[chosen] if rig.pose.bones[chosen] in line else None
    for least in (2, 1):
        for above in line:
            if len(_branches(above, least)) > 1:
                while above.parent and above.bone.use_connect:
                    above = above.parent
                return None if any(above.lock_location) else above
    return None


def limb_above(bone: PoseBone, use_tail: bool) -> list[PoseBone]:
    """From the root of the limb down to `bone`. It has no joint to turn if moving that point takes the whole body."""
    hips, bones = hips_above(bone), [bone]
    while (parent := bones[0].parent) and hips not in (parent, bones[0]):
        if len(bones) + use_tail > 1 and len(_branches(parent)) > 1:
            break
        bones.insert(0, parent)
    joints, links = _links(bones, use_tail)
    while len(links) > (1 if bone.children else 2) and links[0] < _GIRDLE * max(links):
        del links[0], joints[0]
    return bones[bones.index(joints[0]) :]


def _links(bones: list[PoseBone], use_tail: bool) -> tuple[list[PoseBone], list[float]]:
    """The bones that bend, and the rest length from each to the next."""
    joints = [joint for joint in bones[:-1] if not is_twist_bone(joint.name)] + bones[-1:]
    points = [joint.bone.head_local for joint in joints] + [bones[-1].bone.tail_local] * use_tail
    return joints, [(b - a).length for a, b in zip(points, points[1:], strict=False)]


def foot_above(bone: PoseBone, use_tail: bool) -> PoseBone | None:
    """The foot or hand, if the joint lies a short way beyond one."""
    joints, links = _links(limb_above(bone, use_tail), use_tail)
    return joints[2] if len(links) > 2 and max(links[2:]) < _GIRDLE * min(links[:2]) else None


def link_of(bone: PoseBone) -> Vector:
    """From the bone's head to the next joint, in its own space; imported tails point anywhere."""
    along, to_local = link_direction(bone), bone.bone.matrix_local.inverted()
    reaches = [along.dot(to_local @ child.head_local) for child in bone.bone.children]
    furthest = max(reaches, default=0.0)
    return along * (furthest if furthest > 1e-3 * bone.bone.length else bone.bone.length)
