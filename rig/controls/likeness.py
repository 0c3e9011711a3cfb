"""All that a rig's evaluated pose depends on, as a key to remember that pose under.

Properties are listed from Blender's own descriptions, so a setting that is unknown here still counts.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Object
from bpy.utils import escape_identifier

from ..keys import keytable
from ..scene.channels import armature_of
from ..scene.dependencies import Dependencies, split_path
from ..scene.versions import active_curves

_NUMBERS = {"BOOLEAN": bool, "INT": np.int32, "FLOAT": np.float32, "ENUM": np.int32}
_TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
_OF_OBJECT = (*_TRANSFORMS, "delta_location", "delta_rotation_quaternion", "delta_rotation_euler", "delta_scale")
# Results of evaluation, and the state of the interface.
_NO_SAY = ("matrix", "select", "hide", "show_", "custom_shape", "active", "is_override_data")


class _UnknowableError(Exception):
    """Something outside the rig has a say in its pose."""


def likeness(ob: Object) -> bytes | None:
    """The same for two armatures only if they play alike on every frame. None for one that others have a say in."""
    found = hashlib.blake2b()
    try:
        for part in _parts(ob):
            found.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    except _UnknowableError:
        return None
    return found.digest()


def _parts(ob: Object) -> Iterator[object]:
    data, armature = ob.animation_data, armature_of(ob)
    own = armature.animation_data
    is_alone = not (ob.parent or ob.constraints or ob.rigid_body or (own and (own.action or own.nla_tracks)))
    if not is_alone or ob.pose.ik_solver != "LEGACY" or not Dependencies().plays_curves(ob):
        raise _UnknowableError
    curves = [curve for curve in active_curves(ob) if not (curve.mute or curve.is_empty)]
    drivers = list(data.drivers) if data else []
    yield len(curves), len(drivers)
    for curve in curves:
        yield from _curve(ob, curve)
    # What a curve or a driver sets still has its value from whichever frame was last shown.
    played: dict[str, set[tuple[str, int]]] = {}
    for curve in [*curves, *(own for own in drivers if own.driver.is_valid and not own.mute)]:
        bone, rest = split_path(curve.data_path)
        played.setdefault(bone, set()).update([(rest, curve.array_index)] * curve.is_valid)
    for curve in [*drivers, *(own.drivers if own else ())]:
        yield from _driver(ob, curve, played)
    yield ob.rotation_mode, armature.pose_position
    for name in _OF_OBJECT:
        yield [value for index, value in enumerate(getattr(ob, name)) if (name, index) not in played.get("", ())]
    yield from _columns(armature.bones, bpy.types.Bone, {})
    yield from _columns(ob.pose.bones, bpy.types.PoseBone, played)
    for shape in armature.bones:
        links = shape, shape.parent, shape.bbone_custom_handle_start, shape.bbone_custom_handle_end
        yield [link and link.name for link in links]
    for holder in ob.pose.bones:
        yield holder.name
        for constraint in holder.constraints:
            path = f'constraints["{escape_identifier(constraint.name)}"].'
            yield _settings(ob, constraint, path, played.get(holder.name, set()))


def _columns(items: Any, kind: Any, played: dict[str, set[tuple[str, int]]]) -> Iterator[object]:
    """Every number of these bones. A bone's rest pose is among them, though it cannot be set."""
    rows = [(items.find(bone), own) for bone, own in played.items() if bone in items]
    for prop in kind.bl_rna.properties:
        name, is_rest = prop.identifier, kind is bpy.types.Bone
        counts = name == "matrix_local" or (not name.startswith(_NO_SAY) and (is_rest or not prop.is_readonly))
        if counts and prop.type in _NUMBERS and not prop.is_runtime:
            column: Any = np.empty((len(items), max(getattr(prop, "array_length", 0), 1)), _NUMBERS[prop.type])
            items.foreach_get(name, column.ravel())
            for row, own in rows:
                column[row, [index for index in range(column.shape[1]) if (name, index) in own]] = 0
            yield column


@cache
def _properties(kind: Any) -> list[tuple[str, str]]:
    """The names and types of those that have a say, with ARRAY as the type of any array."""
    return [
        (prop.identifier, "ARRAY" if getattr(prop, "is_array", False) else prop.type)
        for prop in kind.bl_rna.properties
        if (prop.type == "COLLECTION" or not prop.is_readonly) and not prop.identifier.startswith(_NO_SAY)
    ]


def _settings(ob: Object, owner: Any, path: str, played: set[tuple[str, int]]) -> list[object]:
    """Of a constraint, a modifier of a curve, or the like. `path` leads to it from the bone that has `played`."""
    found: list[object] = [type(owner).__name__]
    for name, kind in _properties(owner.__class__):
        value = getattr(owner, name)
        if kind == "POINTER":
            if value is not None and value not in (ob, ob.data):
                raise _UnknowableError
            value = type(value).__name__
        elif kind == "COLLECTION":
            value = [_settings(ob, own, f"{path}{name}[{index}].", played) for index, own in enumerate(value)]
        elif kind == "ARRAY":
            value = np.array(value, float).tolist()
        elif played and (path + name, 0) in played:
            continue
        found.append(value)
    return found


def _curve(ob: Object, curve: FCurve) -> Iterator[object]:
    if curve.sampled_points:
        raise _UnknowableError
    modifiers = [_settings(ob, own, "", set()) for own in curve.modifiers]
    yield curve.data_path, curve.array_index, curve.extrapolation, curve.mute, len(curve.keyframe_points), modifiers
    yield keytable.read_keys(curve)[:, :-3]  # less the selection


def _driver(ob: Object, curve: FCurve, played: dict[str, set[tuple[str, int]]]) -> Iterator[object]:
    driver = curve.driver
    if driver.type == "SCRIPTED" and not driver.is_simple_expression:
        raise _UnknowableError
    yield from _curve(ob, curve)
    yield driver.type, driver.expression, driver.is_valid, curve.id_data == ob
    for variable in driver.variables:
        if variable.type == "CONTEXT_PROP":
            raise _UnknowableError
        yield variable.name, variable.type, [_settings(ob, own, "", set()) for own in variable.targets]
        target = variable.targets[0]
        bone, rest = split_path(target.data_path)
        if variable.type == "SINGLE_PROP" and target.id and not (target.id == ob and (rest, 0) in played.get(bone, ())):
            try:
                yield target.id.path_resolve(target.data_path)
            except ValueError:
                yield None
