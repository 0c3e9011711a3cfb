"""Baking a procedural walk."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.build import standing
from ...locomotion.gait.gaits import Pace
from ...progress import Work, run
from ...rig.keys.results import beneath_layers
from ...rig.overlays import footprints
from ...rig.settings.access import settings_of
from ...rig.settings.presets import MANNER, PRESETS
from ..creature import creature_of
from ..parts.footing import Footing
from ..parts.itinerary import read_itinerary, read_pace
from ..parts.survey import Subject
from ..parts.walk_bake import Baked, baking_walk
from ..preflight import preflight
from ..report import Report, count_text, names_text

_KEPT = 0.1  # of a value; a cycle is rounded to whole frames


@dataclass(frozen=True)
class WalkReport(Report):
    """Lengths are in world units; `speed` is the top speed, a second. `unreached` are frames with a foot short."""

    frame_start: int = 0
    frame_end: int = 0
    steps: int = 0
    gaits: tuple[str, ...] = ()
    speed: float = 0.0
    footing: Footing = field(default_factory=Footing)
    unreached: tuple[int, ...] = ()

    @property
    def worst_slide(self) -> float:
        return self.footing.worst_slide

    @property
    def worst_penetration(self) -> float:
        return self.footing.worst_penetration


def walk(rig: Object, *, progress: Callable[[float], object] | None = None) -> WalkReport:
    """Bake the walk that `rig.surefoot.walk` describes into a new action. Legs are found first if there are none."""
    return run(walking(rig), progress)


def walking(rig: Object) -> Work[WalkReport]:
    preflight(rig, uses_frames=True, writes_keys=True)
    with creature_of(rig) as (scene, creature, warnings), beneath_layers(rig, "WALK"):
        settings, pace = settings_of(rig).walk, read_pace(scene, rig, standing(creature.build))
        trip = read_itinerary(scene, rig, creature, pace)
        baked = yield from baking_walk(Subject.of(scene, rig, creature), pace, trip)
    marked = baked.plan.steps if settings.show_footprints and not trip.period else []
    footprints.show_footprints(scene, rig, pace.build, marked, baked.moved, baked.window.stop)
    first, last, end = int(baked.frames[0]), int(baked.frames[-1]), scene.frame_end
    scene.frame_end = max(end, last)

    warnings += baked.warnings
    if settings.leader and not baked.steps:
        until = end if trip.period else last
        stays = f"The leader '{settings.leader.name}' stays put on frames {first}-{until}"
        warnings.append(Notice(f"{stays}. Animate it", Code.BAD_ROUTE))
    settings.last_result = f"{count_text(baked.steps, 'step')} on frames {first}-{last}; {baked.footing.text(scene)}"
    note_used(rig, pace, baked)
    warnings += _overruled(rig) if baked.steps else []
    return WalkReport(
        summary=f"Walked into '{baked.action.name}': {settings.last_result}",
        warnings=tuple(warnings),
        action=baked.action.name,
        frame_start=first,
        frame_end=last,
        steps=baked.steps,
        gaits=baked.plan.rhythm.names or (settings.gait,),
        speed=baked.speed,
        footing=baked.footing,
        unreached=baked.unreached,
    )


def note_used(rig: Object, pace: Pace, baked: Baked) -> None:
    """For the panel: what the settings that may be automatic came to, at the walk's top speed."""
    settings, rhythm = settings_of(rig).walk, baked.plan.rhythm
    at_speed = rhythm.tempo >= 0.97 * rhythm.tempo.max()
    settings.last_speed, settings.last_life_size = baked.speed, pace.life_size
    settings.last_cadence = float(np.median(rhythm.cycles[at_speed])) * pace.fps
    settings.last_stride = settings.last_speed / settings.last_cadence
    settings.last_step_height = max(float(foot.rise[at_speed].max()) for foot in baked.plan.motion.feet)


def _overruled(rig: Object) -> list[Notice]:
    settings, notices = settings_of(rig).walk, []
    for name, used in (("stride", settings.last_stride), ("cadence", settings.last_cadence)):
        if (given := getattr(settings, name)) and abs(used / given - 1) > _KEPT:
            why = "Speed, stride and cadence must agree, and the legs must keep up"
            notices.append(Notice(f"The {name} came to {used:.3g}, not {given:.3g}. {why}", Code.OVERRULED))
    return notices


def use_preset(rig: Object, preset: str) -> Report:
    """Set the walk's gait, steps and manner to those of a preset that Surefoot ships, such as "STROLL"."""
    preflight(rig)
    if preset not in PRESETS:
        raise SurefootError(
            f"There is no preset '{preset}'. Pick one of: {names_text(list(PRESETS))}.", Code.BAD_OPTION
        )
    settings = settings_of(rig).walk
    for name in MANNER:
        settings.property_unset(name)
    for name, value in PRESETS[preset].values.items():
        setattr(settings, name, value)
    return Report(f"'{rig.name}' will walk with the {preset.title()} preset")
