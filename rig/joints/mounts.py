"""An object as a bone. Objects have no rest pose, so each part of a chain stores one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object
from mathutils import Euler, Matrix, Vector

from ...maths.affine import IDENTITY, Affine
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, Y, apply, multiply, transpose, unapply
from ...skeleton.bone import Basis, Bone
from ..scene.channels import rotation_property, to_rotation
from ..scene.versions import active_curves
from ..settings.access import settings_of
from ..settings.format import stamp_format


@dataclass(frozen=True)
class Mount:
    """A part's rest `location` (3, 1) and `rotation` (3, 3, 1), the `frame` that its delta rotation makes of that
    rotation, and its `delta_scale` (3, 1).
    """

    location: Array
    rotation: Array
    frame: Array
    delta_scale: Array

    def as_bone(self, own: Basis) -> Basis:
        """The object's basis, counted from its rest."""
        location, rotation = unapply(self.frame, own.location - self.location), transpose(self.rotation)
        return replace(
            own, location=location, rotation=multiply(rotation, own.rotation), scale=own.scale * self.delta_scale
        )

    def as_own(self, bone: Basis) -> Basis:
        location, rotation = self.location + apply(self.frame, bone.location), multiply(self.rotation, bone.rotation)
        return replace(bone, location=location, rotation=rotation, scale=bone.scale / self.delta_scale)


def parts_above(part: Object) -> list[Object]:
    """From its parent upwards, as far as each hangs from a plain object."""
    above = []
    while part.parent is not None and part.parent_type == "OBJECT" and part.parent.type != "ARMATURE":
        above.append(part := part.parent)
    return above


def _first_values(part: Object, name: str) -> Array:
    """(C, 1): a property on its first key, so that the playhead plays no part."""
    values = np.array(getattr(part, name), float)
    for curve in active_curves(part):
        if curve.data_path == name and not (curve.mute or curve.is_empty):
            values[curve.array_index] = curve.evaluate(curve.range()[0])
    return values[:, None]


def _euler(rotation: Array) -> Euler:
    return Matrix(rotation[..., 0].tolist()).to_euler()


def rest_of(part: Object) -> tuple[Vector, Euler]:
    """Its location and rotation: those that it has stored or, until then, those that it starts with."""
    joint, mode = settings_of(part).joint, part.rotation_mode
    location, rotation = joint.rest_location, joint.rest_rotation
    if not joint.is_property_set("rest_location"):
        location = Vector(_first_values(part, "location")[:, 0].tolist())
    if not joint.is_property_set("rest_rotation"):
        rotation = _euler(to_rotation(mode, _first_values(part, rotation_property(mode))))
    return location, rotation


def keep_rest(part: Object) -> None:
    """Before the part is first moved."""
    joint = settings_of(part).joint
    if not (part.library or (joint.is_property_set("rest_location") and joint.is_property_set("rest_rotation"))):
        joint.rest_location, joint.rest_rotation = rest_of(part)
        stamp_format(part)


def rest_here(part: Object) -> None:
    joint, values = settings_of(part).joint, np.array(getattr(part, rotation_property(part.rotation_mode)), float)
    joint.rest_location, joint.rest_rotation = part.location, _euler(to_rotation(part.rotation_mode, values[:, None]))
    stamp_format(part)


def read_mount(part: Object) -> Mount:
    location, euler = rest_of(part)
    rotation = nearest_rotation(np.array(euler.to_matrix(), float)[..., None])
    delta = {"QUATERNION": part.delta_rotation_quaternion, "AXIS_ANGLE": (0, 0, 1, 0)}.get(part.rotation_mode)
    turn = to_rotation(part.rotation_mode, np.array(delta or part.delta_rotation_euler, float)[:, None])
    return Mount(
        np.array(location, float)[:, None],
        rotation,
        multiply(turn, rotation),
        np.array(part.delta_scale, float)[:, None],
    )


def _offset(part: Object, mount: Mount) -> Affine:
    """Its rest frame in its parent's space."""
    link = Affine.of(np.array(part.matrix_parent_inverse, float)) if part.parent else IDENTITY
    if part.parent and part.parent_type == "BONE" and part.parent.pose and part.parent_bone in part.parent.pose.bones:
        link = replace(link, origin=link.origin + Y * part.parent.pose.bones[part.parent_bone].bone.length)
    return link @ Affine(mount.frame, mount.location + np.array(part.delta_location, float)[:, None])


def rest_in_world(part: Object) -> Matrix:
    """With all the parts above it at rest too."""
    line = [part, *parts_above(part)][::-1]
    frame = line[0].matrix_world @ line[0].matrix_basis.inverted_safe()
    for ob in line:
        mount = read_mount(ob)
        own = Affine(mount.frame, mount.location + np.array(ob.delta_location, float)[:, None])
        frame = frame @ (Matrix() if ob == line[0] else ob.matrix_parent_inverse) @ Matrix(own.matrix().tolist())
        if ob != part:
            frame = frame @ Matrix.Diagonal(ob.scale * ob.delta_scale).to_4x4()
    return frame


def part_as_bone(part: Object, mount: Mount, parent: str) -> Bone:
    """`parent` is empty for a chain's first part, which hangs from its parent as a bone does from its armature."""
    offset = _offset(part, mount)
    head = rest_in_world(part).translation.to_tuple()
    is_skewed = not np.allclose(offset.linear, nearest_rotation(offset.linear), atol=1e-6)
    is_skewed |= np.linalg.det(offset.linear[..., 0]) < 0
    return Bone(part.name, parent, head, head, part.dimensions.length, offset, is_skewed=bool(is_skewed))
