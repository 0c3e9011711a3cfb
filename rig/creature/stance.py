"""The stance as it is stored: the animator's own, or one that was built for a rest pose that does not stand."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...maths.rotations import to_quaternion
from ...skeleton.bone import Basis
from ..settings.access import settings_of
from ..settings.references import remember_bone


def has_own_stance(rig: Object) -> bool:
    """Whether the animator has chosen the rest pose, or a pose, to stand in."""
    body = settings_of(rig).body
    return body.stance_chosen or (bool(body.stance) and not body.stance_built)


def store_built_stance(rig: Object, bases: Mapping[str, Basis]) -> None:
    rows = {
        bone: np.concatenate([basis.location, to_quaternion(basis.rotation), basis.scale])[:, 0].tolist()
        for bone, basis in bases.items()
    }
    _store(rig, rows, chosen=False)


def store_own_stance(rig: Object, rest: bool) -> None:
    posed = [] if rest else [bone for bone in rig.pose.bones if bone.matrix_basis != Matrix()]
    rows = {bone.name: [number for part in bone.matrix_basis.decompose() for number in part[:]] for bone in posed}
    _store(rig, rows, chosen=True)


def _store(rig: Object, rows: Mapping[str, list[float]], chosen: bool) -> None:
    body = settings_of(rig).body
    body.stance.clear()
    body.stance_chosen, body.stance_built = chosen, bool(rows) and not chosen
    for bone, numbers in rows.items():
        entry = body.stance.add()
        entry.name, entry.basis = bone, numbers
        remember_bone(rig, bone)
