"""Adding the examples to the scene, baked."""

from __future__ import annotations

from collections.abc import Callable

import bpy
from bpy.types import Object

from ..errors import Code, SurefootError
from ..examples import creatures, grounds, robot
from ..rig.scene.checks import check_time
from ..rig.settings.access import settings_of
from .bake import bake
from .feet.plant import plant
from .feet.walk import walk
from .report import Report

_WALKERS: dict[str, Callable[[], Object]] = {
    "CRAWLER": creatures.crawler,
    "QUADRUPED": creatures.quadruped,
    "BIPED": creatures.biped,
}
EXAMPLES = (*_WALKERS, "STAIRS", "ROBOT", "CLIMB", "WALL", "JUMP")


def add_example(example: str = "CRAWLER") -> Report:
    """Build one of `EXAMPLES` in the current scene, and run its job. Its armature is left active."""
    if example not in EXAMPLES:
        raise SurefootError(f"There is no example '{example}'. Pick one of {', '.join(EXAMPLES)}.", Code.BAD_OPTION)
    check_time(bpy.context.scene)  # before anything is built
    if example == "ROBOT":
        rig, scene = robot.build(), bpy.context.scene
        scene.frame_end = max(scene.frame_end, settings_of(rig).chains[0].trace_end)
        return bake(rig)
    if example == "STAIRS":
        return _before_and_after()
    if example not in _WALKERS:
        return walk({"CLIMB": _on_house_stairs, "WALL": _on_a_wall, "JUMP": _over_hurdles}[example]())
    rig = _WALKERS[example]()
    settings_of(rig).walk.ground, settings_of(rig).walk.path = grounds.rough(), grounds.winding()
    return walk(rig)


def _on_house_stairs() -> Object:
    """A biped goes up a flight, waits on the landing, and comes down."""
    rig = creatures.biped()
    settings = settings_of(rig).walk
    settings.ground, settings.path = grounds.house_stairs(), grounds.path([(0, 0, 0), (0, -10, 0)])
    mark = settings.marks.add()
    mark.at, mark.wait = 0.5, 1.5
    return rig


def _on_a_wall() -> Object:
    """A crawler goes up a wall, over its top, and down the other side."""
    rig, corners = creatures.crawler(), [(-2.5, 0.0), (-2.5, 2.5), (-4.5, 2.5), (-4.5, 0.0)]
    settings = settings_of(rig).walk
    settings.ground, settings.use_cling, settings.hurry = grounds.strip([(2, 0), *corners, (-9, 0)]), True, 1.5
    settings.path = grounds.path([(0, y, z) for y, z in ((0, 0), *corners, (-7, 0))])
    return rig


def _over_hurdles() -> Object:
    """A quadruped trots over a hurdle and a ditch, and onto a ledge."""
    rig = creatures.quadruped()
    hurdle, ditch = [(-3, 0), (-3, 0.4), (-3.15, 0.4), (-3.15, 0)], [(-6.5, 0), (-6.5, -1), (-7.6, -1), (-7.6, 0)]
    settings = settings_of(rig).walk
    settings.ground, settings.gait = grounds.strip([(2, 0), *hurdle, *ditch, (-11, 0), (-11, 0.6), (-15, 0.6)]), "TROT"
    settings.path = grounds.path([(0, 0, 0), (0, -13.5, 0)])
    return rig


def _before_and_after() -> Report:
    """Two bipeds play a walk made for a flat floor. One goes through the stairs; the other is planted on them."""
    for name, colour, x in (("Before", (0.6, 0.6, 0.6), -0.6), ("After", (0.15, 0.4, 0.8), 0.6)):
        rig = creatures.biped(name, colour)
        settings = settings_of(rig).walk
        settings.path, settings.show_footprints, settings.stride = grounds.path([(x, 0, 0), (x, -6.5, 0)]), False, 1.24
        walk(rig)
    settings_of(rig).plant.ground = grounds.stairs()
    return plant(rig)
