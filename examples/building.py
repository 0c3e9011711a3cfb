"""Small builders for the example scenes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Object
from mathutils import Vector

from ..rig.scene.channels import armature_of, mesh_of

Point = Sequence[float]
Colour = tuple[float, float, float]
_SIDES = 12


class BoneSpec(NamedTuple):
    """A bone, and the radii of its skin at head and tail."""

    name: str
    parent: str
    head: Point
    tail: Point
    radii: tuple[float, float] = (0.0, 0.0)


def link(name: str, data: Any = None) -> Object:
    ob = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(ob)
    return ob


def make_active(ob: Object) -> None:
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()
    for other in bpy.context.view_layer.objects:
        other.select_set(other == ob)
    bpy.context.view_layer.objects.active = ob


def armature(name: str, specs: Iterable[BoneSpec]) -> Object:
    """A new armature, left active. A bone that starts on its parent's tail is connected."""
    rig = link(name, bpy.data.armatures.new(name))
    make_active(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for spec in specs:
        bone = armature_of(rig).edit_bones.new(spec.name)
        bone.head, bone.tail, bone.parent = spec.head, spec.tail, armature_of(rig).edit_bones.get(spec.parent)
        bone.use_connect = bone.parent is not None and (bone.parent.tail - bone.head).length < 1e-6
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def mesh(name: str, points: Any, faces: Any, colour: Colour) -> Object:
    data = bpy.data.meshes.new(name)
    data.from_pydata(np.asarray(points).tolist(), [], [list(map(int, face)) for face in faces])
    data.materials.append(material(name, colour))
    return link(name, data)


def material(name: str, colour: Colour) -> Any:
    paint = bpy.data.materials.new(name)
    paint.diffuse_color = (*colour, 1)
    return paint


def grid_faces(rows: int, columns: int) -> np.ndarray:
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return corners[:, None] + np.array([0, 1, columns + 1, columns])


def skin(rig: Object, specs: Sequence[BoneSpec], colour: Colour) -> Object:
    """A capsule round each bone that has radii, as one mesh deformed by the rig."""
    fleshed = [spec for spec in specs if max(spec.radii) > 0]
    capsules = [_capsule(spec) for spec in fleshed]
    size = len(capsules[0])
    faces = grid_faces(size // (_SIDES + 1), _SIDES + 1)
    body = mesh(
        f"{rig.name} Skin",
        np.concatenate(capsules),
        np.concatenate([faces + size * i for i in range(len(fleshed))]),
        colour,
    )
    for index, spec in enumerate(fleshed):
        group = body.vertex_groups.get(spec.name) or body.vertex_groups.new(name=spec.name)
        group.add(range(index * size, (index + 1) * size), 1, "REPLACE")
    mesh_of(body).shade_smooth()
    body.parent = rig
    cast(ArmatureModifier, body.modifiers.new("Armature", "ARMATURE")).object = rig
    return body


def _capsule(spec: BoneSpec) -> np.ndarray:
    along = Vector(spec.tail) - Vector(spec.head)
    frame = np.array(along.to_track_quat("Z", "Y").to_matrix(), float)
    around, rings = np.linspace(0, 2 * np.pi, _SIDES + 1), []
    for end, radius, angles in zip((0, along.length), spec.radii, ((-90, -60, -30, 0), (0, 30, 60, 90)), strict=True):
        for angle in np.radians(angles):
            width, height = radius * np.cos(angle), end + radius * np.sin(angle)
            rings.append(np.column_stack([width * np.cos(around), width * np.sin(around), height + 0 * around]))
    return np.concatenate(rings) @ frame.T + spec.head
