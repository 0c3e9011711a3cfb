"""Checks the names and points that a caller gives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from bpy.types import Object, PoseBone

from ...errors import Code, SurefootError
from ...maths.vectors import Array
from ...rig.joints.lookup import find_joint, selected_joints
from ...rig.scene.channels import Joint
from ...rig.scene.selection import selected_bones


def named_bones(rig: Object, bones: Sequence[str] | None) -> list[PoseBone]:
    """The bones with these names, else the selected ones."""
    names = selected_bones(rig) if bones is None else as_names(bones)
    if not names:
        raise SurefootError(f"No bone of '{rig.name}' is selected. Select bones in Pose Mode.", Code.NOTHING_SELECTED)
    for name in names:
        if name not in rig.pose.bones:
            raise SurefootError(f"'{rig.name}' has no bone '{name}'. Name one of its bones.", Code.NO_SUCH_BONE)
    return [rig.pose.bones[name] for name in names]


def world_point(rig: Object, values: Sequence[float]) -> Array:
    """(3, 1), from a caller's three numbers."""
    point = np.array(values, float)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise SurefootError(f"'{rig.name}': {values} is no place in the world. Give three numbers.", Code.BAD_OPTION)
    return point[:, None]


def as_names(names: str | Iterable[str] | None) -> list[str] | None:
    """One string is one name, not its letters."""
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def named_joints(rig: Object, names: Sequence[str] | None) -> list[Joint]:
    """As `named_bones`, for the parts of a machine too."""
    if rig.type == "ARMATURE":
        return list(named_bones(rig, names))
    names = selected_joints(rig) if names is None else as_names(names)
    if not names:
        raise SurefootError(f"No part of '{rig.name}' is selected. Select its objects.", Code.NOTHING_SELECTED)
    for name in (name for name in names if find_joint(rig, name) is None):
        raise SurefootError(f"No object '{name}' hangs from '{rig.name}'. Name one that does.", Code.NO_SUCH_BONE)
    return [find_joint(rig, name) for name in names]
