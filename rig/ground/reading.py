"""The ground that a job's settings name, as a surface that rays can be cast at."""

from __future__ import annotations

from collections.abc import Iterable
from math import ceil, log

from bpy.types import Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.ground.surface import Plane, Surface, Together
from ..scene.evaluation import layer_of
from ..scene.skin import belongings
from ..settings.locomotion import OnGround
from .movers import moving_surfaces
from .pieces import Pieces
from .trees import Tiled

_SIZE_STEP = 1.3


def has_ground(settings: OnGround) -> bool:
    return bool(settings.ground or settings.ground_collection)


def ground_name(settings: OnGround) -> str:
    return (settings.ground or settings.ground_collection).name


def ground_objects(settings: OnGround) -> set[Object]:
    objects = set(settings.ground_collection.all_objects if settings.ground_collection else ())
    if ground := settings.ground:
        if not ground.users_collection:
            raise SurefootError(f"The ground '{ground.name}' was deleted. Pick another, or clear it.", Code.DELETED)
        objects |= {ground, *(ground.children_recursive if ground.type == "EMPTY" else ())}
    return objects


def level_floor(height: float, size: float) -> Plane:
    """In place of a ground, for a route at that `height`. One drawn a little above the floor still means the floor."""
    return Plane.level(0.0 if -0.5 * size < height < 1.5 * size else height)


class Grounds:
    """Reads each ground once for all the `rigs`, and leaves their own meshes out of it."""

    def __init__(self, scene: Scene, rigs: Iterable[Object]) -> None:
        self._scene, self._rigs = scene, list(rigs)
        self._named: dict[object, frozenset[Object]] = {}
        self._known: dict[frozenset[Object], tuple[Pieces, dict[Object, Surface]]] = {}
        self._tiled: dict[tuple[frozenset[Object], int], Tiled] = {}

    def surface(self, settings: OnGround, size: float) -> Surface:
        """In the world, for legs of this `size`. The settings must have a ground."""
        if (named := (settings.ground, settings.ground_collection)) not in self._named:
            self._named[named] = self._objects(settings)
        objects = self._named[named]
        if objects not in self._known:
            movers, layer = moving_surfaces(self._scene, objects, size), layer_of(self._scene)
            layer.update()
            self._known[objects] = Pieces(layer.depsgraph, objects - movers.keys()), movers
        pieces, movers = self._known[objects]
        if not pieces and not movers:
            raise SurefootError(
                f"The ground '{ground_name(settings)}' shows no faces. Unhide it, or pick a mesh.", Code.BAD_GROUND
            )
        # Creatures of about one size share their trees.
        grade = ceil(log(size, _SIZE_STEP))
        still = self._tiled.setdefault((objects, grade), Tiled(pieces.triangles, _SIZE_STEP**grade))
        return Together([still, *movers.values()]) if movers else still

    def _objects(self, settings: OnGround) -> frozenset[Object]:
        ground, objects = settings.ground, ground_objects(settings)
        for rig in self._rigs:
            objects -= {rig, *belongings(rig)}
            if ground and not objects:
                raise SurefootError(
                    f"The ground '{ground.name}' is a part of '{rig.name}'. Pick the mesh that it walks on.",
                    Code.BAD_GROUND,
                )
        return frozenset(objects)
