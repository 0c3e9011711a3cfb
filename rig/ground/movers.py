"""Ground objects that move: which they are, and where they are on any frame."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.ground.surface import Carried, Surface
from ...maths.vectors import Array, apply
from ..scene.anchors import Tracked
from ..scene.channels import Place
from ..scene.dependencies import Dependencies
from ..scene.evaluation import current_frame, go_to, steppable
from ..scene.surfaces import world_triangles
from .pieces import checked
from .trees import Deforming, Solid

MOST_POINTS = 50_000_000  # of a deforming ground, over all its frames
_TIMED = ("NODES", "WAVE", "OCEAN", "CLOTH", "SOFT_BODY", "DYNAMIC_PAINT", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "BUILD")
_AHEAD = 24  # frames that are read beyond those asked for


def moving_surfaces(scene: Scene, objects: Collection[Object], size: float) -> dict[Object, Surface]:
    """For those of the `objects` that Blender works out anew on each frame."""
    dependencies, surfaces = Dependencies(), dict[Object, Surface]()
    suspects = {ob: _sources(ob) for ob in objects if ob.visible_get() and _may_move(ob, dependencies)}
    if not suspects:
        return surfaces
    with _stepping(scene, suspects) as (stage, depsgraph):
        moved, reshaped = _changing(stage, current_frame(scene))
        for ob in sorted(suspects, key=lambda ob: ob.name):
            deforms = (ob in reshaped and _may_deform(ob)) or bool(suspects[ob] & (moved | reshaped))
            if not deforms and ob not in moved:
                continue
            points, triangles = world_triangles(depsgraph, {ob})
            if len(triangles) and deforms:
                surfaces[ob] = Deforming(triangles, _Shapes(scene, ob, len(points)), size)
            elif len(triangles):
                surfaces[ob] = _rigid(scene, ob, depsgraph, (checked(ob, points), triangles))
    return surfaces


def _rigid(scene: Scene, ob: Object, depsgraph: Depsgraph, mesh: tuple[Array, Array]) -> Surface:
    """`mesh` is in the world, as the dependency graph has it."""
    matrix, (points, triangles) = np.array(ob.evaluated_get(depsgraph).matrix_world, float), mesh
    own = apply(np.linalg.pinv(matrix[:3, :3])[..., None], (points - matrix[:3, 3]).T).T
    return Carried(Solid(lambda: own[triangles], own), Tracked(scene, Place(ob)))


def _sources(ob: Object) -> set[Object]:
    """The objects that an empty shows instances of."""
    shown = ob.instance_collection.all_objects if ob.instance_type == "COLLECTION" and ob.instance_collection else ()
    return {source for own in shown for source in (own, *_sources(own))}


def _may_move(ob: Object, dependencies: Dependencies) -> bool:
    return any(_may_deform(own) or dependencies.is_animated(Place(own)) for own in (ob, *_sources(ob)))


def _may_deform(ob: Object) -> bool:
    """Blender also works out hair that only scatters rocks, and any keyed object's modifiers, on each frame."""
    owners = [ob.data, getattr(ob.data, "shape_keys", None), ob if len(ob.modifiers) else None]
    for modifier in ob.modifiers:
        pointers = [getattr(modifier, own.identifier) for own in modifier.bl_rna.properties if own.type == "POINTER"]
        if modifier.type in _TIMED or any(isinstance(target, Object) for target in pointers):
            return True
        owners += pointers
    return any(getattr(owner, "animation_data", None) for owner in owners) or ob.parent_type == "ARMATURE"


@contextmanager
def _stepping(scene: Scene, objects: Collection[Object]) -> Iterator[tuple[Scene, Depsgraph]]:
    with steppable(scene, [Place(ob) for ob in objects], Dependencies()) as (stage, depsgraph):
        for ob in objects if stage != scene else ():
            stage.collection.objects.link(ob)
        yield stage, depsgraph


def _changing(stage: Scene, frame: float) -> tuple[set[Object], set[Object]]:
    """The objects whose place, and whose shape, hang on the time: whether or not they differ on these two frames."""
    moved, reshaped = set[Object](), set[Object]()

    def note(_scene: Scene, depsgraph: Depsgraph) -> None:
        for update in depsgraph.updates:
            if isinstance(ob := update.id.original, Object):
                moved.update([ob] * update.is_updated_transform)
                reshaped.update([ob] * update.is_updated_geometry)

    go_to(stage, frame + 1)
    handlers: list[Any] = bpy.app.handlers.frame_change_post
    handlers.append(note)
    try:
        go_to(stage, frame)
    finally:
        handlers.remove(note)
    return moved, reshaped


class _Shapes:
    """An object's `count` points (N, 3) in the world, on whole frames. They are read when first asked for."""

    def __init__(self, scene: Scene, ob: Object, count: int) -> None:
        self._scene, self._ob, self._count, self._known, self._held = scene, ob, count, dict[int, Array](), 0

    def __call__(self, frames: Array) -> list[Array]:
        wanted = frames.astype(int).tolist()
        if not self._known.keys() >= set(wanted):
            self._read(sorted(set(range(min(wanted), max(wanted) + _AHEAD)) - self._known.keys()))
        return [self._known[frame] for frame in wanted]

    def _read(self, frames: list[int]) -> None:
        ob = self._ob
        with _stepping(self._scene, [ob]) as (stage, depsgraph):
            for frame in frames:
                go_to(stage, frame)
                points, last = (
                    checked(ob, world_triangles(depsgraph, {ob})[0]).astype(np.float32),
                    self._known.get(frame - 1),
                )
                if len(points) != self._count:
                    raise SurefootError(
                        f"The ground '{ob.name}' has other faces on frame {frame}, so no foot can stay on one. "
                        "Take it out of the ground, or use a copy that keeps its faces.",
                        Code.GROUND_MOVES,
                    )
                self._known[frame] = last if last is not None and np.array_equal(last, points) else points
                self._held += self._count * (self._known[frame] is points)
                if self._held > MOST_POINTS:
                    raise SurefootError(
                        f"The ground '{ob.name}' deforms, and has over {MOST_POINTS:,} points times frames. "
                        "Use a coarser copy, or only the part that is walked on.",
                        Code.TOO_LARGE,
                    )
