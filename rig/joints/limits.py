"""The solver's limit that a joint's settings amount to."""

from __future__ import annotations

from math import inf, pi

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Euler, Matrix

from ...errors import Code, SurefootError
from ...solvers.limits import FIXED, FREE, Limit, Slide
from ..scene.channels import Joint, place_at
from ..settings.access import joint_settings
from .mounts import rest_of


def read_limit(joint: Joint) -> Limit:
    settings = joint_settings(joint)
    kind = settings.limit
    if kind == "FIXED":
        return FIXED
    stiffness = (0.0, 0.0, 0.0)
    if isinstance(joint, PoseBone):
        stiffness = (joint.ik_stiffness_x, joint.ik_stiffness_y, joint.ik_stiffness_z)
    if kind == "BONE":
        return _own_limit(joint, stiffness) if isinstance(joint, PoseBone) else _locks(joint)
    name, label = "twist" if kind == "CONE" else kind.lower(), place_at(joint).label
    low, high = getattr(settings, f"{name}_min"), getattr(settings, f"{name}_max")
    if not low <= high:
        raise SurefootError(f"The {name} range of {label} ends before it starts. Swap its Min and Max.", Code.BAD_LIMIT)
    if kind != "CONE":
        axis = getattr(settings, f"{name}_axis")
        if not 0 < axis.length < inf:
            raise SurefootError(f"The {name} of {label} has no axis. Set one, such as (1, 0, 0).", Code.BAD_LIMIT)
        axis = axis.normalized()
        along = sum(a * a * s for a, s in zip(axis, stiffness, strict=True))
        if kind == "SLIDE":
            return Limit(fixed=True, slide=Slide(axis.to_tuple(), low, high, along))
        return Limit.hinge(axis, low, high, along)
    turned = any(settings.cone_rotation)
    frame = _exact(Euler(settings.cone_rotation).to_matrix()) if turned else None
    return Limit(
        (settings.cone_x_min, low, settings.cone_z_min),
        (settings.cone_x_max, high, settings.cone_z_max),
        frame,
        stiffness,
    )


def write_limit(joint: Joint, limit: Limit) -> None:
    """Store a hinge or a cone."""
    settings, frame = joint_settings(joint), np.eye(3) if limit.frame is None else limit.frame
    if limit.is_hinge:
        settings.limit, settings.hinge_axis = "HINGE", frame[:, 1]
        settings.hinge_min, settings.hinge_max = limit.low[1], limit.high[1]
        return
    settings.cone_rotation, settings.limit = Matrix(frame.tolist()).to_euler(), "CONE"
    settings.cone_x_min, settings.twist_min, settings.cone_z_min = limit.low
    settings.cone_x_max, settings.twist_max, settings.cone_z_max = limit.high


def _exact(matrix: object) -> np.ndarray:
    """Single precision leaves a rotation slightly scaled."""
    left, _, right = np.linalg.svd(np.array(matrix, float))
    return left @ right


def _own_limit(bone: PoseBone, stiffness: tuple[float, float, float]) -> Limit:
    locked = (bone.lock_ik_x, bone.lock_ik_y, bone.lock_ik_z)
    limited = (bone.use_ik_limit_x, bone.use_ik_limit_y, bone.use_ik_limit_z)
    if not any(locked + limited + stiffness):
        return FREE
    x, y, z = (
        (0.0, 0.0)
        if lock
        else (getattr(bone, f"ik_min_{axis}"), getattr(bone, f"ik_max_{axis}"))
        if limit
        else (-inf, inf)
        for axis, lock, limit in zip("xyz", locked, limited, strict=True)
    )
    if sum(locked) == 2:
        axis = locked.index(False)
        low, high = (x, y, z)[axis]
        return Limit.hinge(np.eye(3)[axis].tolist(), max(low, -pi), min(high, pi), stiffness[axis])
    return Limit((x[0], y[0], z[0]), (x[1], y[1], z[1]), None, stiffness)


def _locks(part: Object) -> Limit:
    """The rotation locks in an object's Transform panel. With two of them it is a hinge, as turning the third shows."""
    locked = tuple(part.lock_rotation)
    if sum(locked) == 2:
        order, free = part.rotation_mode if len(part.rotation_mode) == 3 else "XYZ", locked.index(False)
        rest = rest_of(part)[1].to_matrix().to_euler(order, part.rotation_euler)
        inner = [rest[axis] * (order.index(name) < order.index("XYZ"[free])) for axis, name in enumerate("XYZ")]
        return Limit.hinge(Euler(inner, order).to_matrix()[free].to_tuple())
    x, y, z = (0.0 if lock else inf for lock in locked)
    return FIXED if all(locked) else Limit((-x, -y, -z), (x, y, z)) if any(locked) else FREE
