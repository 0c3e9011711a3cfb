"""The transform properties of bones and objects, as arrays: reading them, and stating rotations in them."""

from __future__ import annotations

from typing import ClassVar, NamedTuple, cast

import numpy as np
from bpy.types import Armature, Mesh, Object, PoseBone, PropertyGroup
from bpy.utils import escape_identifier

from ...maths import rotations
from ...maths.vectors import Array, Y, dot, norm, unit
from ...skeleton.bone import Basis


class Place(NamedTuple):
    """A bone of an object or, with no bone, the object itself."""

    ob: Object
    bone: str = ""

    @property
    def owner(self) -> PoseBone | Object:
        return self.ob.pose.bones[self.bone] if self.bone else self.ob

    @property
    def pose_bone(self) -> PoseBone:
        """For a place that is a bone."""
        return self.ob.pose.bones[self.bone]

    @property
    def name(self) -> str:
        return self.bone or self.ob.name

    @property
    def label(self) -> str:
        """For a message that has named the armature."""
        return f"bone '{self.bone}'" if self.bone else f"'{self.ob.name}'"

    def path(self, name: str) -> str:
        """The data path of a property; a custom one is named as `["name"]`."""
        joint = "" if name.startswith("[") else "."
        return f'pose.bones["{escape_identifier(self.bone)}"]{joint}{name}' if self.bone else name

    def __str__(self) -> str:
        return f"bone '{self.bone}' of '{self.ob.name}'" if self.bone else f"'{self.ob.name}'"


Joint = PoseBone | Object  # what a chain is made of


def place_at(joint: Joint) -> Place:
    return Place(holder_of(joint), joint.name) if isinstance(joint, PoseBone) else Place(joint)


def armature_of(rig: Object) -> Armature:
    return cast(Armature, rig.data)


def mesh_of(ob: Object) -> Mesh:
    return cast(Mesh, ob.data)


def holder_of(part: PoseBone | PropertyGroup) -> Object:
    """The object that has this bone, or these settings."""
    return cast(Object, part.id_data)


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def transform_properties(owner: PoseBone | Object) -> tuple[str, str, str]:
    return "location", rotation_property(owner.rotation_mode), "scale"


def make_basis(mode: str, location: Array, values: Array, scale: Array) -> Basis:
    return Basis(location, to_rotation(mode, values), scale, values)


def to_rotation(mode: str, values: Array) -> Array:
    """Rotation matrices (3, 3, F) as Blender evaluates the property's values."""
    if mode == "QUATERNION":
        if np.count_nonzero(dot(values, values)) < values.shape[-1]:
            values = np.where(dot(values, values) == 0, np.eye(4)[:, 1:2], values)
        return rotations.from_quaternion(values)
    if mode == "AXIS_ANGLE":
        return rotations.about(unit(values[1:], Y, 1e-17), values[0] * (norm(values[1:]) >= 1e-17))
    return rotations.from_euler(values, mode)


def rotation_values(mode: str, quaternions: Array, near: Array) -> Array:
    """Property values (3 or 4, F) for unit quaternions (4, F): with no flips, and starting close to `near`."""
    if mode == "QUATERNION":
        return rotations.same_sign(np.concatenate([near[:, None], quaternions], 1))[:, 1:]
    if mode != "AXIS_ANGLE":
        return rotations.to_euler_track(rotations.from_quaternion(quaternions), mode, near)
    axes = np.concatenate([unit(near[1:, None], Y), quaternions[1:]], 1)
    defined = norm(axes) > 1e-6  # with no turn there is no axis, so the last one stays
    if defined[1:].any() and not defined[1]:
        axes[:, 1] = axes[:, 1 + defined[1:].argmax()]
        defined[1] = True
    axes = rotations.same_sign(unit(axes[:, np.maximum.accumulate(np.arange(len(defined)) * defined)]))[:, 1:]
    angles = 2 * np.arctan2(dot(axes, quaternions[1:]), quaternions[0])
    angles = near[0] + rotations.wrap(np.diff(angles, prepend=near[0])).cumsum()
    return np.concatenate([angles[None], axes])


class PoseSnapshot:
    """The transform properties of an object and all its bones, to put back after a job that is given up."""

    AT_REST: ClassVar[dict[str, tuple[float, ...]]] = {
        "location": (0, 0, 0),
        "rotation_quaternion": (1, 0, 0, 0),
        "rotation_euler": (0, 0, 0),
        "rotation_axis_angle": (0, 0, 1, 0),
        "scale": (1, 1, 1),
    }

    def __init__(self, ob: Object) -> None:
        self.ob, self.names = ob, ob.pose.bones.keys() if ob.pose else []
        self.own = {name: tuple(getattr(ob, name)) for name in self.AT_REST}
        self.bones = {}
        for name, at_rest in self.AT_REST.items() if ob.pose else ():
            self.bones[name] = np.empty((len(self.names), len(at_rest)), np.float32)
            ob.pose.bones.foreach_get(name, self.bones[name].ravel())

    def restore(self, copy: Object | None = None) -> None:
        """On the object, or on a `copy` of it. A bone that was added since goes to rest."""
        ob = copy or self.ob
        for name, value in self.own.items():
            setattr(ob, name, value)
        rows: list[int] | slice = slice(-1)
        if self.bones and (copy or len(self.names) != len(ob.pose.bones)):
            known = {name: row for row, name in enumerate(self.names)}
            rows = [known.get(bone.name, -1) for bone in ob.pose.bones]
        for name, values in self.bones.items():
            with_rest = np.concatenate([values, [self.AT_REST[name]]], dtype=np.float32)
            ob.pose.bones.foreach_set(name, with_rest[rows].ravel())
        ob.update_tag(refresh={"OBJECT", "DATA"} if self.bones else {"OBJECT"})
