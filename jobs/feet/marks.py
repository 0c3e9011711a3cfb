"""Adding, moving and removing the marks on a walk's path."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...errors import Code, SurefootError
from ...maths.vectors import across, clip, dot, norm, unit
from ...rig.overlays.marks import path_line
from ...rig.settings.access import settings_of
from ...rig.settings.lists import remove_item, unique_name
from ..parts.arguments import world_point
from ..preflight import preflight
from ..report import Report


def add_mark(rig: Object, *, at: float | None = None) -> Report:
    """Add a mark at that share of the path's length; by default in the middle of the longest stretch without one."""
    preflight(rig)
    walk = settings_of(rig).walk
    if at is None:
        taken = np.unique([0, 1, *(mark.at for mark in walk.marks)])
        at = float((taken[:-1] + taken[1:])[np.diff(taken).argmax()] / 2)
    if not 0 <= at <= 1:
        raise SurefootError(f"'{rig.name}' cannot have a mark at {at}. Give a share from 0 to 1.", Code.BAD_OPTION)
    name, mark = unique_name("Mark", walk.marks.keys()), walk.marks.add()
    mark.name, mark.at, walk.active_mark = name, at, len(walk.marks) - 1
    return Report(f"Added '{name}' at {at:.0%} of the path")


def remove_mark(rig: Object, *, mark: str | int | None = None) -> Report:
    """Remove a mark by its name or index, the active one by default."""
    preflight(rig)
    return Report(f"Removed '{remove_item(settings_of(rig).walk, 'marks', 'active_mark', mark)}'")


def drag_mark(
    rig: Object, *, to: Sequence[float], along: Sequence[float] = (0, 0, 0), mark: int | None = None
) -> Report:
    """Move a mark, the active one by default, to where the path is nearest the point `to`, as seen `along` a line."""
    preflight(rig)
    walk = settings_of(rig).walk
    if not 0 <= (index := walk.active_mark if mark is None else mark) < len(walk.marks):
        raise SurefootError(f"'{rig.name}' has no mark number {index}. Add one.", Code.NOT_FOUND)
    if not walk.path:
        raise SurefootError(f"'{rig.name}' has no path for its marks. Pick one.", Code.BAD_ROUTE)
    points, shares = path_line(rig)
    seen = across(points - world_point(rig, to), unit(world_point(rig, along)))
    steps = np.diff(seen)
    within = clip(-dot(seen[:, :-1], steps) / np.maximum(dot(steps, steps), 1e-30), 0, 1)
    places = shares[:-1] + within * np.diff(shares)
    # Where the path crosses itself, the mark keeps to its own strand.
    apart = norm(seen[:, :-1] + steps * within) + 0.02 * norm(steps).sum() * np.abs(places - walk.marks[index].at)
    walk.marks[index].at, walk.active_mark = places[apart.argmin()], index
    return Report(f"'{walk.marks[index].name}' at {walk.marks[index].at:.0%} of the path")
