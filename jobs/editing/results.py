"""What becomes of the results that a walk or plant takes over from."""

from __future__ import annotations

from collections.abc import Iterable

import bpy
from bpy.types import Action, Object

from ...rig.editing import litter
from ...rig.editing.baseline import note_name
from ...rig.keys.results import made_by
from ..preflight import preflight
from ..report import Report, count_text, names_text

_EVERY = 1.0  # seconds


def make_way(new: Action, old: Iterable[Action], replace: bool) -> None:
    """With `replace`, those `old` results go that nobody has touched, and the new one takes the name of its like."""
    old = [action for action in old if action != new]
    litter.mark_outdated(old)
    litter.mark_outdated([new], False)
    if not replace:
        return
    names = [action.name for action in old if made_by(action) == made_by(new)]
    if freed := sorted(set(names) & set(litter.remove_results(old))):
        new.name = freed[0]
        note_name(new)
    litter.park_contacts(litter.outdated_results())


def clear_results(rig: Object, *, edited: bool = False) -> Report:
    """Remove the file's walks and plants that newer ones have taken over from, unless they are in use or renamed.

    Those that were edited stay too, and so do this rig's from version 1.0, unless `edited` is on.
    """
    preflight(rig)
    old = list(dict.fromkeys([*litter.outdated_results(), *litter.outdated_in_first_release(rig)]))
    names = [action.name for action in old]
    gone = litter.remove_results(old, edited)
    litter.park_contacts(litter.outdated_results())
    left = [name for name in names if name not in gone]
    kept = f". Kept {names_text(left, 4)}: in use, renamed{'' if edited else ', or maybe edited'}" * bool(left)
    return Report(f"Removed {count_text(len(gone), 'old result')}{kept}")


def _follow_actions() -> float:
    # A job that is under way has other actions playing.
    if not any(window.modal_operators for window in bpy.context.window_manager.windows):
        litter.follow_actions()
    return _EVERY


def attach() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(_follow_actions, first_interval=_EVERY, persistent=True)


def detach() -> None:
    if bpy.app.timers.is_registered(_follow_actions):
        bpy.app.timers.unregister(_follow_actions)
