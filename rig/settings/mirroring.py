"""Finds a bone's twin on the other side, and mirrors its limit onto it."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Bone, Object, PoseBone
from bpy.utils import flip_name
from mathutils import Matrix, Vector

from ...errors import Code, SurefootError
from ..scene.channels import armature_of
from .access import settings_of

LIMIT_SETTINGS = (
    "limit",
    *("cone_x_min", "cone_x_max", "cone_z_min", "cone_z_max", "cone_rotation", "twist_min", "twist_max"),
    *("hinge_axis", "hinge_min", "hinge_max"),
)


def twin_bones(rig: Object, names: Sequence[str]) -> tuple[list[str], Matrix]:
    """The twins of a path of bones, by name or else by shape, and the mirror (3x3) in the armature's space."""
    bones = [armature_of(rig).bones[name] for name in names]
    named: list[Bone] = [armature_of(rig).bones.get(flip_name(name)) for name in names]
    paths = [[end, *end.parent_recursive][: len(bones)][::-1] for end in armature_of(rig).bones]
    paths = [path for path in paths if len(path) == len(bones) and path[-1] != bones[-1]]
    if named not in paths:
        depth = len(bones[-1].parent_recursive)
        misfits = [(_misfit(bones, path), path) for path in paths if len(path[-1].parent_recursive) == depth]
        misfit, named = min(misfits, key=lambda pair: pair[0], default=(1.0, []))
        if misfit > 0.1:
            raise SurefootError(
                f"Bone '{names[-1]}' of '{rig.name}' has no twin on the other side. Name the pair .L and .R.",
                Code.NO_TWIN,
            )
    return [bone.name for bone in named], Matrix.Scale(-1, 3, _across(bones, named))


def _across(bones: Sequence[Bone], twins: Sequence[Bone]) -> Vector:
    across = sum((a.head_local - b.head_local for a, b in zip(bones, twins, strict=True)), Vector())
    return across.normalized() if across.length > 1e-9 else Vector((1, 0, 0))


def _misfit(bones: Sequence[Bone], twins: Sequence[Bone]) -> float:
    """How far the twins are from a mirror image, about a plane through their shared ancestor, as a share."""
    shared = next((bone for bone in bones[-1].parent_recursive if bone in twins[-1].parent_recursive), None)
    centre, mirror = shared.head_local if shared else Vector(), Matrix.Scale(-1, 3, _across(bones, twins))
    pairs = [(a.head_local - centre, b.head_local - centre) for a, b in zip(bones, twins, strict=True)]
    return max((mirror @ a - b).length for a, b in pairs) / max(max(a.length for a, _ in pairs), 1e-12)


def copy_limit(source: PoseBone, bone: PoseBone) -> None:
    for name in LIMIT_SETTINGS:
        setattr(settings_of(bone), name, getattr(settings_of(source), name))


def mirror_limit(source: PoseBone, twin: PoseBone, mirror: Matrix) -> None:
    """Give `twin` the limit that allows just the mirror images of the source's poses, whatever their rolls."""
    copy_limit(source, twin)
    old, new = settings_of(source), settings_of(twin)
    carried = twin.bone.matrix_local.to_3x3().transposed() @ mirror @ source.bone.matrix_local.to_3x3()
    new.hinge_axis = -(carried @ old.hinge_axis)
    new.twist_min, new.twist_max = -old.twist_max, -old.twist_min
    frame = carried @ old.cone_rotation.to_matrix()
    # A mirrored frame is left-handed; turning X or Z round mends it. Take the one that turns the cone less.
    flip_x = frame[0][0] < frame[2][2]
    new.cone_rotation = (frame @ Matrix.Diagonal((-1, 1, 1) if flip_x else (1, 1, -1))).to_euler()
    if flip_x:
        new.cone_z_min, new.cone_z_max = -old.cone_z_max, -old.cone_z_min
    else:
        new.cone_x_min, new.cone_x_max = -old.cone_x_max, -old.cone_x_min
    if old.limit != "CONE":
        new.property_unset("cone_rotation")
