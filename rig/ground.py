"""The ground objects of a scene, as terrain that rays can be cast at."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..errors import SurefootError
from ..locomotion.terrain import Terrain, level_ground
from ..solvers.vectors import Array
from .channels import Place
from .skin import belongings
from .stage import go_to, layer_of, steppable
from .surfaces import mesh_points, search_tree, world_triangles
from .wiring import Wiring

_MAY_MOVE = ("ARMATURE", "WAVE", "OCEAN", "CLOTH", "SOFT_BODY", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "HOOK", "LATTICE")


def ground_objects(rig: Object, settings: Any) -> set[Object]:
    """Without the creature's own meshes."""
    objects = set(settings.ground_collection.all_objects if settings.ground_collection else ())
    if settings.ground:
        if not settings.ground.users_collection:
            raise SurefootError(f"The ground '{settings.ground.name}' was deleted. Pick another, or clear it.")
        objects |= {settings.ground, *(settings.ground.children_recursive if settings.ground.type == "EMPTY" else ())}
    return objects - {rig, *belongings(rig)} if objects else objects


def ground_name(settings: Any) -> str:
    return (settings.ground or settings.ground_collection).name


def read_terrain(scene: Scene, rig: Object, settings: Any, route: Array, size: float, frames: Array) -> Terrain:
    """The ground near `route` (3, N), which must hold still over `frames`. With none set it is flat."""
    if not settings.ground and not settings.ground_collection:
        height = float(route[2, 0])  # a route drawn a little above the floor still means the floor
        return Terrain(level_ground(0.0 if -0.5 * size < height < 1.5 * size else height), size)
    objects, layer = ground_objects(rig, settings), layer_of(scene)
    _check_still(scene, objects, frames, size)
    layer.update()
    points, triangles = world_triangles(layer.depsgraph, objects)
    if not len(triangles):
        raise SurefootError(f"The ground '{ground_name(settings)}' shows no faces. Unhide it, or pick a mesh.")
    if not np.isfinite(points).all():
        raise SurefootError(f"The ground '{ground_name(settings)}' has a point that is not a number. Fix or delete it.")
    near = np.ones(len(triangles), bool)
    for axis in (0, 1):
        corners = points[:, axis][triangles.T]
        near &= (corners.max(0) > route[axis].min() - 4 * size) & (corners.min(0) < route[axis].max() + 4 * size)
    used, triangles = np.unique(triangles[near], return_inverse=True)
    centre = route[:, :1]  # the tree is single precision
    cast_ray = search_tree(points[used] - centre.T, triangles.reshape(-1, 3)).ray_cast

    def cast(origins: Array, direction: int) -> Array:
        way = (0, 0, direction)
        hits = [cast_ray(origin, way)[3] for origin in (origins - centre).T.tolist()]
        return origins[2] + direction * np.array(hits, float)

    return Terrain(cast, size)


def _check_still(scene: Scene, objects: set[Object], frames: Array, size: float) -> None:
    wiring = Wiring()
    suspects = [ob for ob in objects if ob.visible_get() and _may_move(ob, wiring)]
    if not suspects:
        return
    with steppable(scene, [Place(ob) for ob in suspects], wiring) as (stage, depsgraph):
        for ob in suspects if stage != scene else ():
            stage.collection.objects.link(ob)
        first: dict[Object, Array] = {}
        for frame in frames[0] + (frames[-1] - frames[0]) * np.array([0, 0.13, 0.29, 0.5, 0.61, 0.83, 1]):
            go_to(stage, round(frame))
            for ob in suspects:
                shown = ob.evaluated_get(depsgraph)
                matrix = np.array(shown.matrix_world, float)
                local = mesh_points(shown.data) if ob.type == "MESH" else np.array(shown.bound_box) + np.eye(8, 3)
                points = local @ matrix[:3, :3].T + matrix[:3, 3]
                known = first.setdefault(ob, points)
                if known.shape != points.shape or np.abs(points - known).max(initial=0) > 1e-4 * size:
                    raise SurefootError(
                        f"The ground '{ob.name}' moves, and feet can only stand on ground that holds still. "
                        "Bake on a still copy, then parent the armature to the moving one."
                    )


def _may_move(ob: Object, wiring: Wiring) -> bool:
    if any(m.type in _MAY_MOVE or m.type == "NODES" for m in ob.modifiers):
        return True
    keys = getattr(ob.data, "shape_keys", None)
    moved = (place.ob.animation_data or place.ob.rigid_body for place in wiring.upstream([Place(ob)]))
    return any(moved) or bool(keys and keys.animation_data)
