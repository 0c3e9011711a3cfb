"""Adding and removing the steps of a walk. Each of these jobs walks again."""

from __future__ import annotations

from dataclasses import replace

from bpy.types import Object

from ...errors import Code, Notice, SurefootError
from ...progress import Work, run
from ...rig.editing.shots import current_shot, listed_shots
from ...rig.scene.versions import active_action
from ...rig.settings.access import settings_of
from ...rig.settings.focus import focused_footprint
from ...rig.settings.lists import unique_name
from ..preflight import preflight
from ..report import Report
from .walk import WalkReport, walking


def add_footprint(rig: Object, *, footprint: str | None = None, replace: bool = False) -> WalkReport:
    """Take one more step beside that footprint, by default the active one, and walk again. Those around it shorten."""
    return run(changing_steps(rig, footprint, 1, replace))


def remove_footprint(rig: Object, *, footprint: str | None = None, replace: bool = False) -> WalkReport:
    """Leave out that footprint, by default the active one, and walk again. The steps around it lengthen."""
    return run(changing_steps(rig, footprint, -1, replace))


def reset_footprints(rig: Object) -> Report:
    """Forget the footprints that were moved, retimed, added or removed, for the next walk."""
    preflight(rig)
    walk = settings_of(rig).walk
    walk.step_changes.clear()
    for entry in walk.footprints:
        entry.is_forgotten = True
    return Report(f"The next walk of '{rig.name}' will choose all its own steps")


def changing_steps(rig: Object, footprint: str | None, count: int, replaces: bool = False) -> Work[WalkReport]:
    preflight(rig, uses_frames=True, writes_keys=True)
    walk = settings_of(rig).walk
    entry = (
        focused_footprint(rig)
        if footprint is None
        else next((own for own in walk.footprints if footprint in (own.name, getattr(own.marker, "name", None))), None)
    )
    if entry is None:
        which = "is selected" if footprint is None else f"is called '{footprint}'"
        raise SurefootError(f"No footprint of '{rig.name}' {which}. Walk, and click one.", Code.NOT_FOUND)
    if entry.shot != (current := current_shot(active_action(rig))) and len(listed_shots(active_action(rig))) > 1:
        what = f"Footprint '{entry.name}' is not of shot {current}, which '{rig.name}' is set up for"
        raise SurefootError(f"{what}. Pick shot {entry.shot} first.", Code.BAD_OPTION)
    name, change, was = unique_name("Step", walk.step_changes.keys()), walk.step_changes.add(), entry.is_forgotten
    change.name, change.place, change.count, entry.is_forgotten = name, entry.planned, count, was or count < 0
    before = len(walk.footprints)
    try:
        report = yield from walking(rig, replaces)
    except BaseException:
        walk.step_changes.remove(len(walk.step_changes) - 1)
        entry.is_forgotten = was
        raise
    if (len(walk.footprints) - before) * count > 0:
        return report
    what = f"No step of '{rig.name}' could be {'added' if count > 0 else 'left out'} there"
    why = "Stairs, jumps and the first stance set their own steps. Move the footprint instead"
    return replace(report, warnings=(Notice(f"{what}. {why}", Code.OVERRULED), *report.warnings))
