"""The meshes that a rig carries, and their points by bone."""

from __future__ import annotations

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Object

from ...maths.vectors import Array
from .channels import armature_of, mesh_of
from .surfaces import mesh_points

_MOST_POINTS = 6_000  # reading weights is slow, and a sole needs no more


def belongings(rig: Object) -> list[Object]:
    """All that hangs from the rig or is deformed by it."""
    deformed = [
        ob for ob in bpy.data.objects if any(isinstance(m, ArmatureModifier) and m.object == rig for m in ob.modifiers)
    ]
    return list(dict.fromkeys([*rig.children_recursive, *deformed]))


def skin_points(rig: Object, bones: set[str], within: float) -> dict[str, Array]:
    """For those of `bones` that carry skin, its points (3, N) in the bone's space.

    Only points `within` that distance of the bones' heads, in the armature's space, are looked at.
    """
    found: dict[str, list[Array]] = {}
    heads = np.array([armature_of(rig).bones[name].head_local for name in bones])
    for ob in belongings(rig):
        if ob.type != "MESH" or not len(mesh_of(ob).vertices):
            continue
        if ob.parent == rig and ob.parent_type == "BONE":
            if ob.parent_bone in bones:
                matrix = np.array(ob.matrix_parent_inverse @ ob.matrix_basis, float)
                offset = matrix[:3, 3].copy()
                offset[1] += armature_of(rig).bones[ob.parent_bone].length
                found.setdefault(ob.parent_bone, []).append(mesh_points(ob.data) @ matrix[:3, :3].T + offset)
            continue
        local = (
            ob.matrix_parent_inverse @ ob.matrix_basis
            if ob.parent == rig
            else rig.matrix_world.inverted_safe() @ ob.matrix_world
        )
        matrix = np.array(local, float)
        points = mesh_points(ob.data) @ matrix[:3, :3].T + matrix[:3, 3]
        near = np.arange(len(points))
        if within < np.inf:
            near = near[np.any([np.linalg.norm(points - head, axis=1) < within for head in heads], 0)]
        names, vertices = ob.vertex_groups.keys(), mesh_of(ob).vertices
        owned: dict[str, list[int]] = {}
        for index in near[:: len(near) // _MOST_POINTS + 1].tolist():
            heaviest = max(vertices[index].groups, key=lambda group: group.weight, default=None)
            if heaviest is not None and heaviest.group < len(names) and names[heaviest.group] in bones:
                owned.setdefault(names[heaviest.group], []).append(index)
        for name, indices in owned.items():
            to_bone = np.array(armature_of(rig).bones[name].matrix_local.inverted(), float)
            found.setdefault(name, []).append(points[indices] @ to_bone[:3, :3].T + to_bone[:3, 3])
    return {name: np.concatenate(parts).T for name, parts in found.items()}
