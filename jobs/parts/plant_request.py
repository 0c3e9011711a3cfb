"""What Plant is asked to do: which clip it starts from, and how much of it changes."""

from __future__ import annotations

from bpy.types import Action, Object, Scene

from ...errors import Code, SurefootError
from ...rig.keys.layering import hides_strips, playing_strips
from ...rig.keys.results import made_by
from ...rig.scene.splines import polylines
from ...rig.settings.access import settings_of
from ...rig.settings.locomotion import PlantSettings

Played = tuple[Action, int]  # an action, and the handle of its slot


def source_of(rig: Object, current: Played) -> Played:
    action, own = current[0], settings_of(current[0])
    if made_by(action) == "PLANT":
        if own.source is None:
            raise SurefootError(
                f"The clip that '{action.name}' was planted from is gone. Pick the clip to plant.", Code.DELETED
            )
        return own.source, own.source_slot
    if playing_strips(rig) and not hides_strips(rig):
        raise SurefootError(
            f"'{action.name}' is a layer over the NLA strips of '{rig.name}', not a whole clip. "
            "Mix them with Bake Action, or mute the strips.",
            Code.NLA_BLOCKS,
        )
    return current


def is_partly(rig: Object, again: bool) -> bool:
    """Whether only some legs are planted. Settings that rule each other out are refused."""
    settings, ticks = settings_of(rig).plant, [leg.enabled for leg in settings_of(rig).legs]
    if not any(ticks) or (not all(ticks) and (settings.path or settings.smooth) and not again):
        raise SurefootError(
            f"Too few legs of '{rig.name}' are set to be planted. Tick them in the Creature panel.", Code.NOTHING_TO_DO
        )
    if settings.travel not in ("AUTO", "KEEP") and (settings.use_range or not all(ticks)) and not again:
        raise SurefootError(
            f"The travel of '{rig.name}' can only be moved for the whole clip and all legs. "
            "Set Travel to Keep, or plant it all first.",
            Code.BAD_OPTION,
        )
    if settings.path and settings.travel == "IN_PLACE":
        raise SurefootError(
            f"'{rig.name}' cannot both follow a path and stay in place. Clear the Path, or change Travel.",
            Code.BAD_OPTION,
        )
    return not all(ticks)


def timing_settings(scene: Scene, settings: PlantSettings) -> tuple[object, ...]:
    """All but the clip that decides on which frames the contacts fall."""
    smoothing = (settings.smooth,) if settings.smooth else ()
    if not settings.path:
        return smoothing
    arrival = (settings.frame_arrive, polylines(settings.path)[0].tobytes()) if settings.use_arrive else None
    return scene.frame_start, scene.frame_end, arrival, *smoothing
