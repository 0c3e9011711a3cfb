"""The bakes that pose a whole body: picking a prop up, and dragging a joint on one frame."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace

from bpy.types import Object

from .. import api
from ..errors import Code, SurefootError
from ..files.document import Document
from ..files.scenery import named_object
from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from . import settings, values


def _frame(word: str, flag: str) -> int:
    try:
        return values.frame(word)
    except ArgumentTypeError as error:
        raise SurefootError(f"{error}. Correct {flag}.", Code.BAD_OPTION) from error


def pick_up(document: Document, rig: Object, options: Namespace, progress: Callable[[float], object]) -> api.Report:
    """`--set` reaches the settings of each."""
    listed = settings_of(rig).pick_ups
    listed.clear()
    for hands, prop, start, end in options.pick_up:
        entry = listed.add()
        entry.name, entry.target = prop, named_object(document, prop, "--pick-up")
        entry.bone, _, entry.other_bone = (hands, "", "") if hands in rig.pose.bones else hands.partition(",")
        entry.frame_start, entry.frame_end = _frame(start, "--pick-up"), _frame(end, "--pick-up")
        settings.apply_settings(entry, [pair for pair in options.set if pair[0] != "put_down"])
        for name in (word for key, word in options.set if key == "put_down"):
            entry.put_down = named_object(document, name, "put_down")
    return api.pick_up(rig, progress=progress)


def drag(document: Document, rig: Object, options: Namespace) -> api.Report:
    """Each is keyed over the clip, fading in and out. Returns the report of the one that fell shortest."""
    reports = []
    for bone, place, frame, fade in options.drag:
        document.scene.frame_set(_frame(frame, "--drag"))
        points = values.points(f"{place} {place}")
        to = points[0] if points else named_object(document, place, "--drag").matrix_world.translation[:]
        reports.append(api.drag(rig, bone=bone, to=to, key=True, fade=_frame(fade, "--drag")))
    warnings = tuple(warning for report in reports for warning in report.warnings)
    return replace(max(reports, key=lambda report: report.gap), warnings=warnings, action=active_action(rig).name)
