"""Finds a joint's twin on the other side, and mirrors its limit onto it."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Bone, Object
from bpy.utils import flip_name
from mathutils import Matrix, Vector

from ...errors import Code, SurefootError
from ..scene.channels import Joint, armature_of
from ..settings.access import joint_settings
from ..settings.bones import JointSettings
from .links import rest_frame
from .parts import find_part

LIMIT_SETTINGS = (
    "limit",
    *("cone_x_min", "cone_x_max", "cone_z_min", "cone_z_max", "cone_rotation", "twist_min", "twist_max"),
    *("hinge_axis", "hinge_min", "hinge_max", "slide_axis", "slide_min", "slide_max"),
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


def twin_joints(rig: Object, names: Sequence[str]) -> tuple[list[str], Matrix]:
    """The same for a machine too, whose parts are paired by name, and whose mirror is in the world."""
    if rig.type == "ARMATURE":
        return twin_bones(rig, names)
    twins = [flip_name(name) for name in names]
    if twins[-1] == names[-1] or not all(find_part(rig, twin) for twin in twins):
        raise SurefootError(
            f"'{names[-1]}' has no twin on the other side of '{rig.name}'. Name each pair .L and .R.", Code.NO_TWIN
        )
    own, other = (rest_frame(find_part(rig, path[-1])).translation for path in (names, twins))
    return twins, Matrix.Scale(-1, 3, (own - other).normalized() if own != other else Vector((1, 0, 0)))


def carried_over(source: Joint, twin: Joint, mirror: Matrix) -> Matrix:
    """(3x3): from a joint's rest frame, through the mirror, into its twin's."""
    own, other = (rest_frame(joint).to_3x3().normalized() for joint in (source, twin))
    return other.inverted_safe() @ mirror @ own


def _across(bones: Sequence[Bone], twins: Sequence[Bone]) -> Vector:
    across = sum((a.head_local - b.head_local for a, b in zip(bones, twins, strict=True)), Vector())
    return across.normalized() if across.length > 1e-9 else Vector((1, 0, 0))


def _misfit(bones: Sequence[Bone], twins: Sequence[Bone]) -> float:
    """How far the twins are from a mirror image, about a plane through their shared ancestor, as a share."""
    shared = next((bone for bone in bones[-1].parent_recursive if bone in twins[-1].parent_recursive), None)
    centre, mirror = shared.head_local if shared else Vector(), Matrix.Scale(-1, 3, _across(bones, twins))
    pairs = [(a.head_local - centre, b.head_local - centre) for a, b in zip(bones, twins, strict=True)]
    return max((mirror @ a - b).length for a, b in pairs) / max(max(a.length for a, _ in pairs), 1e-12)


def copy_limit(source: Joint, joint: Joint) -> None:
    for name in LIMIT_SETTINGS:
        setattr(joint_settings(joint), name, getattr(joint_settings(source), name))


def mirror_limit(source: Joint, twin: Joint, mirror: Matrix) -> None:
    """Give `twin` the limit that allows just the mirror images of the source's poses, whatever their rolls."""
    copy_limit(source, twin)
    old, new, carried = joint_settings(source), joint_settings(twin), carried_over(source, twin, mirror)
    new.slide_axis, frame = carried @ old.slide_axis, carried @ old.cone_rotation.to_matrix()
    if carried.is_negative:
        _turn_over(old, new, carried, frame)
    else:  # the twin hangs in a space that is itself a mirror image
        new.hinge_axis, new.cone_rotation = carried @ old.hinge_axis, frame.to_euler()
    if old.limit != "CONE":
        new.property_unset("cone_rotation")


def _turn_over(old: JointSettings, new: JointSettings, carried: Matrix, frame: Matrix) -> None:
    new.hinge_axis = -(carried @ old.hinge_axis)
    new.twist_min, new.twist_max = -old.twist_max, -old.twist_min
    # A mirrored frame is left-handed; turning X or Z round mends it. Take the one that turns the cone less.
    flip_x = frame[0][0] < frame[2][2]
    new.cone_rotation = (frame @ Matrix.Diagonal((-1, 1, 1) if flip_x else (1, 1, -1))).to_euler()
    if flip_x:
        new.cone_z_min, new.cone_z_max = -old.cone_z_max, -old.cone_z_min
    else:
        new.cone_x_min, new.cone_x_max = -old.cone_x_max, -old.cone_x_min
