"""A walk's styles: the list of them, and the files that carry one to other rigs."""

from __future__ import annotations

import json
from pathlib import Path

import bpy
from bpy.types import Action, Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.retarget.cycle import Stride, from_table, to_table
from ...rig.keys.results import mark
from ...rig.keys.walk_action import WalkAction, close_loop
from ...rig.scene.channels import PoseSnapshot
from ...rig.settings.access import settings_of
from ...rig.settings.lists import remove_item
from ..creature import check_travel, creature_of
from ..parts.subject import Subject
from ..preflight import preflight
from ..report import Report
from .styles import key_stride, stride_of

_KIND, _VERSION = "Surefoot style", 1
_MOST_BYTES = 50_000_000


def add_style(rig: Object) -> Report:
    """Add an entry to `rig.surefoot.walk.more_styles`, for a clip to walk like at other speeds."""
    preflight(rig)
    settings = settings_of(rig).walk
    settings.more_styles.add().name = f"Style {len(settings.more_styles) + 1}"
    settings.active_style = len(settings.more_styles) - 1
    return Report("Added a style. Pick its clip")


def remove_style(rig: Object, *, style: int | None = None) -> Report:
    """Remove an entry of `rig.surefoot.walk.more_styles`, the active one by default. Its clip stays in the file."""
    preflight(rig)
    settings = settings_of(rig).walk
    if not 0 <= (index := settings.active_style if style is None else style) < len(settings.more_styles):
        raise SurefootError(f"'{rig.name}' has no such style. Pick one in the list.", Code.NOT_FOUND)
    remove_item(settings, "more_styles", "active_style", index)
    return Report("Removed the style")


def save_style(rig: Object, *, filepath: str) -> Report:
    """Save the mean stride of `rig.surefoot.walk.style` as a preset, for any rig with the same body plan."""
    preflight(rig)
    settings, path = settings_of(rig).walk, Path(bpy.path.abspath(str(filepath)))
    if not settings.style:
        raise SurefootError(f"'{rig.name}' has no Style to save. Pick a clip.", Code.NOTHING_TO_DO)
    table = to_table(stride_of(settings.style_rig or rig, settings.style))
    try:
        path.write_text(json.dumps({"kind": _KIND, "version": _VERSION, **table}), encoding="utf-8")
    except OSError as error:
        raise SurefootError(
            f"'{path}' cannot be written: {error.strerror}. Pick another.", Code.CANNOT_WRITE
        ) from error
    return Report(f"Saved the style of '{settings.style.name}' as '{path.name}'")


def load_style(rig: Object, *, filepath: str) -> Report:
    """Make a cycle for this rig from a preset, in a new action, and pick that as `rig.surefoot.walk.style`."""
    preflight(rig, uses_frames=True, writes_keys=True)
    path = Path(bpy.path.abspath(str(filepath)))
    action, notes = cycle_from(rig, read_preset(path), path)
    settings_of(rig).walk.style, settings_of(rig).walk.style_rig = action, None
    return Report(f"'{rig.name}' will walk like '{action.name}'", (), notes, action.name)


def cycle_from(rig: Object, stride: Stride, path: Path) -> tuple[Action, tuple[Notice, ...]]:
    """A new action that the rig does not play yet, of a stride from that file, and what falls short in it."""
    pose = PoseSnapshot(rig)
    with creature_of(rig, True) as (scene, creature, warnings), Subject.of(scene, rig, creature) as subject:
        check_travel(rig, creature, moves_object=False)
        made = WalkAction(rig, is_shot=False)
        with made.writer:
            casting = key_stride(subject, made, stride, path.name)
            close_loop(rig)
            action = made.writer.action.copy()
            made.writer.discard()
    pose.restore()
    mark(action, "", None, 0)
    action.name = f"{rig.name} {path.stem}".encode(errors="replace").decode()
    return action, (*warnings, *casting.unpaired(stride.played.body, path.name))


def read_preset(path: Path) -> Stride:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it has over {_MOST_BYTES // 10**6} MB")
        table = json.loads(path.read_bytes())
        if table["kind"] != _KIND or table["version"] != _VERSION:
            raise ValueError("it is of another kind, or from a later version")
        return from_table(table)
    except OSError as error:
        raise SurefootError(f"'{path}' cannot be read: {error.strerror}. Pick another.", Code.BAD_FILE) from error
    except (LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        what = f"'{path.name}' is not a style, or is damaged: {cause}"
        raise SurefootError(f"{what}. Pick a file that Save Style wrote.", Code.BAD_FILE) from error
