"""Drafts the walk of each armature that has Live Preview on, whenever its settings, its path or the frame change."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from ...errors import SurefootError
from ...rig.editing.shots import settings_as_json
from ...rig.ground.reading import ground_objects
from ...rig.overlays.draft import draft_of, drop_draft, drop_drafts, show_draft
from ...rig.overlays.marks import shape_of
from ...rig.scene.handlers import install
from ...rig.settings.access import settings_of
from .history import is_timed
from .preview import Known, draft_walk

_WHILE_ON, _WHILE_OFF = 0.02, 0.25  # seconds between looks
_KNOWN_FOR = 1.0  # seconds: through the drag of a slider, but not through an edit of the rig or the ground
_RESTS = 0.4  # seconds with no change, after which a rough draft is made exact
_AHEAD = 60  # frames that an exact draft has, so that the scene can play


@dataclass
class _Watch:
    """What was `seen` of a rig at the last look. It `is_shown` from a change until a job takes the draft away."""

    seen: object = None
    is_shown: bool = False
    is_rough: bool = False
    says: str = ""
    known: Known = field(default_factory=Known)
    ground_places: object = None
    drafted_at: float = 0.0


_watches: dict[int, _Watch] = {}  # by session_uid


def status(rig: Object) -> str:
    """What the preview came to, or why there is none."""
    watch = _watches.get(rig.session_uid)
    return watch.says if watch and settings_of(rig).walk.use_preview else ""


def _signature(rig: Object) -> object:
    walk = settings_of(rig).walk
    placed = [walk.path, *(entry.marker for entry in walk.footprints)]
    return (
        settings_as_json(walk),
        walk.path and walk.path.type == "CURVE" and shape_of(walk.path.data),
        [ob.matrix_basis.copy() for ob in placed if ob and not ob.animation_data],
        _ground_places(rig),
        [entry.frame for entry in walk.footprints],
        [leg.phase for leg in settings_of(rig).legs],
    )


def look(scene: Scene) -> bool:
    """Bring the drafts up to date. Returns whether any rig has Live Preview on."""
    for rig in (ob for ob in scene.objects if ob.type == "ARMATURE" and not ob.library):
        if settings_of(rig).walk.use_preview:
            _follow(scene, rig, _watches.setdefault(rig.session_uid, _Watch()))
        elif _watches.pop(rig.session_uid, None):
            _put_back(rig)
    for key in _watches.keys() - {ob.session_uid for ob in bpy.data.objects} if _watches else ():
        del _watches[key]
    _install(bool(_watches))
    return bool(_watches)


def _follow(scene: Scene, rig: Object, watch: _Watch) -> None:
    draft, seen = draft_of(rig), _signature(rig)
    if watch.is_shown and draft is None:
        watch.seen, watch.is_shown, watch.says = seen, False, ""
    is_changed = seen != watch.seen
    has_frame = draft is None or scene.frame_current in draft.frames or _is_outside_shot(scene, rig)
    is_due = draft is not None and watch.is_rough and time.monotonic() > watch.drafted_at + _RESTS
    if has_frame and not (is_changed or is_due):
        return
    watch.is_rough = is_changed
    if not is_changed or time.monotonic() > watch.drafted_at + _KNOWN_FOR or _ground_places(rig) != watch.ground_places:
        watch.known = Known()
    try:
        watch.says, watch.is_shown = (
            draft_walk(rig, watch.known, 0 if is_changed else _AHEAD, is_changed).summary,
            True,
        )
    except SurefootError as error:
        watch.says, watch.is_shown = str(error), False
    watch.seen, watch.ground_places, watch.drafted_at = _signature(rig), _ground_places(rig), time.monotonic()
    _redraw()


def _ground_places(rig: Object) -> object:
    return {
        ob.session_uid: ob.matrix_basis.copy() for ob in ground_objects(settings_of(rig).walk) if not ob.animation_data
    }


def _is_outside_shot(scene: Scene, rig: Object) -> bool:
    walk = settings_of(rig).walk
    return is_timed(rig) and not walk.frame_leave <= scene.frame_current <= walk.frame_arrive


def _put_back(rig: Object) -> None:
    drop_draft(rig)
    rig.update_tag(refresh={"TIME"})
    _redraw()


def _redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def _on_timer() -> float:
    running = [own.bl_idname for window in bpy.context.window_manager.windows for own in window.modal_operators]
    app: Any = bpy.app
    if app.is_job_running("RENDER") or any(name.startswith("SUREFOOT_OT") and "mark" not in name for name in running):
        return _WHILE_OFF
    return _WHILE_ON if look(bpy.context.scene) else _WHILE_OFF


def _after_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    for rig in scene.objects if depsgraph.mode != "RENDER" else ():
        if rig.session_uid in _watches:
            show_draft(rig, scene.frame_current)


def _start_over(*_: object) -> None:
    """An undo or a new file frees what is known, and saving takes the drafts away."""
    for key in _watches:
        _watches[key] = _Watch()


def _install(wanted: bool) -> None:
    slots: Any = (handlers.save_post, handlers.undo_pre, handlers.redo_pre, handlers.load_pre)
    install([(handlers.frame_change_post, _after_frame), *((slot, _start_over) for slot in slots)], wanted)


def attach() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(_on_timer, first_interval=_WHILE_OFF, persistent=True)


def detach() -> None:
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)
    drop_drafts()
    _watches.clear()
    _install(False)
