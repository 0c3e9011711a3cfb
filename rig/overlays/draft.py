"""A walk that is shown without being baked: its footprints, and its pose on the frames around the current one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...maths.vectors import Array
from ..keys import keytable
from ..keys.tracks import Track, spelled_out
from ..scene.channels import Place, PoseSnapshot


@dataclass(frozen=True)
class Draft:
    """`outlines` are polylines (3, N) in the world. `values` are by bone and property, (C, 1 or F) on `frames` (F,).

    The rig had the pose `before` it.
    """

    outlines: list[Array]
    frames: Array
    values: dict[tuple[str, str], Array]
    before: PoseSnapshot
    switches: dict[tuple[str, str], float]


_drafts: dict[int, Draft] = {}  # by session_uid, which outlasts an undo


def draft_of(rig: Object) -> Draft | None:
    return _drafts.get(rig.session_uid)


def set_draft(rig: Object, outlines: list[Array], frames: Array, tracks: Sequence[Track]) -> None:
    """Later tracks overrule earlier ones."""
    values, switches = {}, {}
    for track in tracks:
        bone, name = track.place.bone, track.property_name
        now = np.array(rig.path_resolve(track.place.path(name)), float)
        values[bone, name] = spelled_out(track, [keytable.EMPTY] * now.size, now).values
        if name.startswith("["):
            switches[bone, name] = float(now)
    _drafts[rig.session_uid] = Draft(outlines, frames, values, PoseSnapshot(rig), switches)


def show_draft(rig: Object, frame: float) -> None:
    """Poses the rig, if its draft has that frame."""
    draft = draft_of(rig)
    if draft is None or not len(draft.frames) or not draft.frames[0] <= frame <= draft.frames[-1]:
        return
    at = round(frame - draft.frames[0])
    _set(rig, {key: rows[:, at % rows.shape[1]] for key, rows in draft.values.items()})


def drop_draft(rig: Object) -> None:
    """The rig gets its own pose back."""
    if (draft := _drafts.pop(rig.session_uid, None)) is not None:
        draft.before.restore(rig)
        _set(rig, {key: np.array([value]) for key, value in draft.switches.items()})


def forget_drafts() -> None:
    _drafts.clear()


def _set(rig: Object, values: dict[tuple[str, str], Array]) -> None:
    for (bone, name), value in values.items():
        if bone and bone not in rig.pose.bones:
            continue
        owner = Place(rig, bone).owner
        if name.startswith("["):
            owner[name[2:-2]] = type(owner[name[2:-2]])(value[0])
        else:
            setattr(owner, name, value.tolist())
    rig.update_tag()
