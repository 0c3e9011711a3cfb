"""Picking and removing the shots of an action."""

from __future__ import annotations

from bpy.types import Object

from ...errors import Code, Notice, SurefootError
from ...rig.editing.baseline import note_baseline
from ...rig.editing.shots import current_shot, listed_shots, make_current, restore_settings, save_shots
from ...rig.keys.results import mark_footfalls
from ...rig.keys.walk_action import WalkAction
from ...rig.overlays.footprints import Trail, show_footprints
from ...rig.scene import versions
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import store_contacts, stored_contacts
from ..creature import creature_of
from ..parts.subject import Subject
from ..preflight import preflight
from ..report import Report
from .acting import jump_warnings, take_shots_out
from .history import edited_shots
from .results import make_way


def _number(rig: Object, shot: int | None) -> int:
    action = versions.active_action(rig)
    numbers = [entry["number"] for entry in listed_shots(action) if entry["settings"]]
    if (number := current_shot(action) if shot is None else shot) not in numbers:
        remedy = f"Pick one of {', '.join(map(str, numbers))}" if numbers else "Walk with Timed Shot on first"
        which = "shot" if shot is None else f"shot {shot}"
        raise SurefootError(f"The action of '{rig.name}' has no {which}. {remedy}.", Code.NOT_FOUND)
    return number


def use_shot(rig: Object, *, shot: int | None = None) -> Report:
    """Set the walk's settings to those that this shot of the active action was baked with, to bake it again."""
    preflight(rig)
    number, action = _number(rig, shot), rig.animation_data.action
    entry = next(entry for entry in listed_shots(action) if entry["number"] == number)
    missing = restore_settings(settings_of(rig).walk, entry["settings"])
    make_current(action, number)
    notices = [Notice(f"'{name}' was renamed or deleted. Pick it again", Code.DELETED) for name in missing]
    return Report(f"'{rig.name}' has the settings of shot {number}", (), tuple(notices))


def remove_shot(rig: Object, *, shot: int | None = None, replace: bool = False) -> Report:
    """Take that shot, by default the current one, out of a copy of the active action. The acting comes back."""
    preflight(rig, uses_frames=True, writes_keys=True)
    number, old = _number(rig, shot), rig.animation_data.action
    if not settings_of(old).is_shot:
        raise SurefootError(f"'{old.name}' is one whole walk. Pick another action instead.", Code.NOTHING_TO_DO)
    shots, made = edited_shots(rig, old, versions.slot_handle(rig)), WalkAction(rig, is_shot=True)
    kept, gone = [own for own in shots if own.number != number], next(own for own in shots if own.number == number)

    def stays(frame: int) -> bool:
        return not gone.span[0] <= frame <= gone.span[1]

    with creature_of(rig) as (scene, creature, _), Subject.of(scene, rig, creature) as subject, made.writer:
        action = made.open()
        take_shots_out(subject, kept, [gone])
        notices = jump_warnings(subject, next((own for own in kept if own.span > gone.span), None))
        save_shots(action, kept)
        make_current(action, kept[-1].number if kept else 0)
        names = set(settings_of(rig).legs.keys())
        mark_footfalls(
            action, names, [(m.name, m.frame) for m in old.pose_markers if m.name in names and stays(m.frame)]
        )
    note_baseline(rig)
    contacts = [[own for own in stored_contacts(leg, old) if stays(own.start)] for leg in settings_of(rig).legs]
    make_way(action, [old], replace)
    for leg, own in zip(settings_of(rig).legs, contacts, strict=True):
        store_contacts(leg, action, own)
    show_footprints(scene, rig, Trail(creature.build, [], 0), {}, 0, number, [own.number for own in kept])
    return Report(f"Took shot {number} out of '{action.name}'", (), tuple(notices), action.name)
