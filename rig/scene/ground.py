"""The ground objects of a scene, as terrain that rays can be cast at."""

from __future__ import annotations

import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.surface import Plane
from ...locomotion.terrain import Terrain
from ...maths.vectors import Array
from ..settings.locomotion import OnGround
from .channels import Place
from .dependencies import Dependencies
from .evaluation import go_to, layer_of, steppable
from .skin import belongings
from .surfaces import StillMesh, mesh_points, world_triangles

_REACH = 2.5  # leg lengths from the route, beyond which no foot goes
_MAY_MOVE = ("ARMATURE", "WAVE", "OCEAN", "CLOTH", "SOFT_BODY", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "HOOK", "LATTICE")


def ground_objects(rig: Object, settings: OnGround) -> set[Object]:
    """Without the creature's own meshes."""
    objects = set(settings.ground_collection.all_objects if settings.ground_collection else ())
    if settings.ground:
        if not settings.ground.users_collection:
            raise SurefootError(
                f"The ground '{settings.ground.name}' was deleted. Pick another, or clear it.", Code.DELETED
            )
        objects |= {settings.ground, *(settings.ground.children_recursive if settings.ground.type == "EMPTY" else ())}
    return objects - {rig, *belongings(rig)} if objects else objects


def ground_name(settings: OnGround) -> str:
    return (settings.ground or settings.ground_collection).name


def read_terrain(scene: Scene, rig: Object, settings: OnGround, route: Array, size: float, frames: Array) -> Terrain:
    """The ground near `route` (3, N), which must hold still over `frames`. With none set it is flat."""
    if not settings.ground and not settings.ground_collection:
        height = float(route[2, 0])  # a route drawn a little above the floor still means the floor
        return Terrain(Plane.level(0.0 if -0.5 * size < height < 1.5 * size else height), size)
    objects, layer = ground_objects(rig, settings), layer_of(scene)
    if not objects and settings.ground:
        raise SurefootError(
            f"The ground '{settings.ground.name}' is a part of '{rig.name}'. Pick the mesh that it walks on.",
            Code.BAD_GROUND,
        )
    _check_still(scene, objects, route, frames, size)
    layer.update()
    points, triangles = world_triangles(layer.depsgraph, objects)
    if not len(triangles):
        raise SurefootError(
            f"The ground '{ground_name(settings)}' shows no faces. Unhide it, or pick a mesh.", Code.BAD_GROUND
        )
    if not np.isfinite(points).all():
        raise SurefootError(
            f"The ground '{ground_name(settings)}' has a point that is not a number. Fix or delete it.", Code.BAD_GROUND
        )
    near = _near(points[triangles.T, :2], route[:2].T, _REACH * size)
    used, triangles = np.unique(triangles[near], return_inverse=True)
    return Terrain(StillMesh(points[used], triangles.reshape(-1, 3), route[:, :1]), size)


def _near(corners: Array, route: Array, margin: float) -> Array:
    """(T,): which triangles, with these `corners` (3, T, 2), may lie within `margin` of the `route` (N, 2)."""
    cell = max(margin / 2, float(np.ptp(route, axis=0).max()) / 500)
    origin = route.min(0) - 4 * cell
    visited = ((route - origin) / cell).astype(int)
    grid = np.zeros(visited.max(0) + 6, int)
    for x, y in np.ndindex(5, 5):
        grid[visited[:, 0] + x - 1, visited[:, 1] + y - 1] = 1
    # Summed areas count the marked cells under each triangle's box at once.
    sums, top = grid.cumsum(0).cumsum(1), np.array(grid.shape) - 1
    low, high = (
        np.clip((side - origin) / cell + extra, 0, top).astype(int).T
        for side, extra in ((corners.min(0), 0), (corners.max(0), 1))
    )
    return sums[high[0], high[1]] - sums[low[0], high[1]] - sums[high[0], low[1]] + sums[low[0], low[1]] > 0


def _check_still(scene: Scene, objects: set[Object], route: Array, frames: Array, size: float) -> None:
    dependencies = Dependencies()
    suspects = [ob for ob in objects if ob.visible_get() and _may_move(ob, dependencies)]
    if not suspects:
        return
    with steppable(scene, [Place(ob) for ob in suspects], dependencies) as (stage, depsgraph):
        for ob in suspects if stage != scene else ():
            stage.collection.objects.link(ob)
        first, moved, corners = dict[Object, Array](), set[Object](), {ob: list[Array]() for ob in suspects}
        for frame in frames[0] + (frames[-1] - frames[0]) * np.array([0, 0.13, 0.29, 0.5, 0.61, 0.83, 1]):
            go_to(stage, round(frame))
            for ob in suspects:
                shown = ob.evaluated_get(depsgraph)
                matrix = np.array(shown.matrix_world, float)
                local = mesh_points(shown.data) if ob.type == "MESH" else np.array(shown.bound_box) + np.eye(8, 3)
                points = local @ matrix[:3, :3].T + matrix[:3, 3]
                known = first.setdefault(ob, points)
                if known.shape != points.shape or np.abs(points - known).max(initial=0) > 1e-4 * size:
                    moved.add(ob)
                corners[ob] += [points.min(0), points.max(0)] if len(points) else []
    for ob in sorted(moved, key=lambda ob: ob.name):
        is_plain = ob.type == "MESH" and not ob.is_instancer  # else its points do not show how far it spreads
        if not is_plain or _near(np.array(corners[ob])[:, None, :2], route[:2].T, _REACH * size)[0]:
            raise SurefootError(
                f"The ground '{ob.name}' moves, and feet can only stand on ground that holds still. "
                "Take it out of the ground, or bake on a still copy and parent the armature to the moving one.",
                Code.GROUND_MOVES,
            )


def _may_move(ob: Object, dependencies: Dependencies) -> bool:
    if any(m.type in _MAY_MOVE or m.type == "NODES" for m in ob.modifiers):
        return True
    keys = getattr(ob.data, "shape_keys", None)
    moved = (place.ob.animation_data or place.ob.rigid_body for place in dependencies.upstream([Place(ob)]))
    return any(moved) or bool(keys and keys.animation_data)
