"""A walk that is shown without being baked: its footprints, and its pose on the frames around the current one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Object

from ...maths.vectors import Array
from ..keys import keytable
from ..keys.tracks import Track, spelled_out
from ..scene.channels import Place
from ..scene.handlers import install

_SAME = 1e-4


Values = dict[tuple[str, str], Array]  # by bone and property


@dataclass
class Draft:
    """`outlines` are polylines (3, N) in the world. `values` are (C, 1 or F), on `frames` (F,).

    Those properties had the values `before` (C,) it, and were last given the `shown` ones.
    """

    outlines: list[Array]
    frames: Array
    values: Values
    before: Values
    shown: Values = field(default_factory=dict)


_drafts: dict[int, Draft] = {}  # by session_uid, which outlasts an undo


def draft_of(rig: Object) -> Draft | None:
    return _drafts.get(rig.session_uid)


def set_draft(rig: Object, outlines: list[Array], frames: Array, tracks: Sequence[Track]) -> None:
    """Later tracks overrule earlier ones."""
    values, before = {}, {}
    for track in tracks:
        key = track.place.bone, track.property_name
        before[key] = _get(rig, *key)
        values[key] = spelled_out(track, [keytable.EMPTY] * len(before[key]), before[key]).values
    _drafts[rig.session_uid] = Draft(outlines, frames, values, before)
    _watch_the_file()


def show_draft(rig: Object, frame: float) -> None:
    """Poses the rig, if its draft has that frame."""
    draft = draft_of(rig)
    if draft is not None and frame in draft.frames:
        at = round(frame - draft.frames[0])
        draft.shown = {key: rows[:, at % rows.shape[1]] for key, rows in draft.values.items()}
        _set(rig, draft.shown)


def drop_draft(rig: Object) -> None:
    """The rig gets its own pose back, but for what the animator or its keys have changed since."""
    if (draft := _drafts.pop(rig.session_uid, None)) is not None:
        there = [key for key in draft.shown if not key[0] or key[0] in rig.pose.bones]
        _set(rig, {key: draft.before[key] for key in there if abs(_get(rig, *key) - draft.shown[key]).max() < _SAME})
        _watch_the_file()


def drop_drafts(*_: object) -> None:
    """A draft is no part of a file."""
    for rig in [ob for ob in bpy.data.objects if ob.session_uid in _drafts] if _drafts else ():
        drop_draft(rig)
    _drafts.clear()
    _watch_the_file()


def _after_undo(*_: object) -> None:
    """An undo step may hold an older draft, which would pass for the animator's own pose."""
    for rig in (ob for ob in bpy.data.objects if ob.session_uid in _drafts):
        _set(rig, _drafts[rig.session_uid].shown)


def _watch_the_file() -> None:
    on_file = [(handlers.save_pre, drop_drafts), (handlers.load_pre, drop_drafts)]
    install([*on_file, (handlers.undo_post, _after_undo), (handlers.redo_post, _after_undo)], bool(_drafts))


def _get(rig: Object, bone: str, name: str) -> Array:
    return np.atleast_1d(np.array(rig.path_resolve(Place(rig, bone).path(name)), float))


def _set(rig: Object, values: Values) -> None:
    for (bone, name), value in values.items():
        if bone and bone not in rig.pose.bones:
            continue
        owner = Place(rig, bone).owner
        if name.startswith("["):
            owner[name[2:-2]] = type(owner[name[2:-2]])(value[0])
        else:
            setattr(owner, name, value.tolist())
    rig.update_tag()
