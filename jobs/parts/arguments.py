"""Checks the bones and points that a caller names."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from bpy.types import Object, PoseBone

from ...errors import SurefootError
from ...maths.vectors import Array
from ...rig.scene.checks import check_armature
from ...rig.scene.selection import selected_bones


def named_bones(rig: Object, bones: Sequence[str] | None) -> list[PoseBone]:
    """The bones with these names, else the selected ones, of an armature that is ready for a job."""
    check_armature(rig)
    names = selected_bones(rig) if bones is None else [bones] if isinstance(bones, str) else list(bones)
    if not names:
        raise SurefootError(f"No bone of '{rig.name}' is selected. Select bones in Pose Mode.")
    for name in names:
        if name not in rig.pose.bones:
            raise SurefootError(f"'{rig.name}' has no bone '{name}'. Name one of its bones.")
    return [rig.pose.bones[name] for name in names]


def world_point(rig: Object, values: Sequence[float]) -> Array:
    """(3, 1), from a caller's three numbers."""
    point = np.array(values, float)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise SurefootError(f"'{rig.name}': {values} is no place in the world. Give three numbers.")
    return point[:, None]
