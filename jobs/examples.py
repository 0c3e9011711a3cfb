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
EXAMPLES = (*_WALKERS, "STAIRS", "ROBOT")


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
    rig = _WALKERS[example]()
    settings_of(rig).walk.ground, settings_of(rig).walk.path = grounds.rough(), grounds.winding()
    return walk(rig)


def _before_and_after() -> Report:
    """Two bipeds play a walk made for a flat floor. One goes through the stairs; the other is planted on them."""
    for name, colour, x in (("Before", (0.6, 0.6, 0.6), -0.6), ("After", (0.15, 0.4, 0.8), 0.6)):
        rig = creatures.biped(name, colour)
        settings = settings_of(rig).walk
        settings.path, settings.show_footprints, settings.stride = grounds.path([(x, 0, 0), (x, -6.5, 0)]), False, 1.24
        walk(rig)
    settings_of(rig).plant.ground = grounds.stairs()
    return plant(rig)
