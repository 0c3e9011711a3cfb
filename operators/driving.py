"""Steering a creature with the keyboard."""

from __future__ import annotations

import time

from bpy.types import Context, Event, Object, SpaceView3D
from mathutils import Vector

from .. import api
from ..errors import Code
from ..jobs.feet.drive import Drive
from ..rig.settings.focus import focused_rig
from .interactive import Interactive

_STEERING = {
    **dict.fromkeys(("W", "UP_ARROW"), (1, 0)),
    **dict.fromkeys(("S", "DOWN_ARROW"), (-1, 0)),
    **dict.fromkeys(("A", "LEFT_ARROW"), (0, 1)),
    **dict.fromkeys(("D", "RIGHT_ARROW"), (0, -1)),
}
_NAVIGATION = ("MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM")
_HURRY = 1.6
_MOST_AT_ONCE = 4  # frames; a slow viewport slows the drive rather than making it leap


class SUREFOOT_OT_drive(Interactive):
    """Steer the creature over its ground with W, A, S and D. Enter keeps the route as its leader and bakes the walk"""

    bl_idname = "surefoot.drive"
    bl_label = "Drive"
    bl_options = {"UNDO"}
    keys_shown = (
        (("EVENT_RETURN",), "Bake the Walk"),
        (("EVENT_ESC",), "Cancel"),
        (("EVENT_W", "EVENT_S"), "Ahead, Back"),
        (("EVENT_A", "EVENT_D"), "Turn"),
        (("EVENT_SHIFT",), "Hurry"),
    )

    def job(self, rig: Object) -> api.Report:
        raise api.SurefootError(
            f"Driving '{rig.name}' needs a keyboard. From a script, give api.drive its moves.", Code.WRONG_MODE
        )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if context.screen.is_animation_playing:
            return self.refused(api.SurefootError("The animation is playing. Stop it before driving.", Code.WRONG_MODE))
        try:
            self._drive = drive = Drive(focused_rig(context))
        except api.SurefootError as error:
            return self.refused(error)
        self._held, self._hurry, self._due, self._over = set[str](), False, time.monotonic(), False
        self._view = context.space_data.region_3d if isinstance(context.space_data, SpaceView3D) else None
        self._start = self._seen = Vector(drive.driver.position[:, 0].tolist())
        self._timer = context.window_manager.event_timer_add(1 / drive.driver.pace.fps, window=context.window)
        self._show(context)
        return self.begin(context)

    def end(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        self._look_at(self._start)
        super().end(context)

    def restore(self, context: Context) -> None:
        if not self._over:
            self._drive.cancel()

    def follow(self, context: Context, event: Event) -> set[str]:
        if event.type in ("RET", "NUMPAD_ENTER") and event.value == "PRESS":
            self._over = True
            return self.done(self._drive.finish(replaces=True))
        if event.type in _NAVIGATION:
            return {"PASS_THROUGH"}
        if event.type in _STEERING:
            (self._held.discard if event.value == "RELEASE" else self._held.add)(event.type)
        elif event.type in ("LEFT_SHIFT", "RIGHT_SHIFT"):
            self._hurry = event.value != "RELEASE"
        elif event.type == "WINDOW_DEACTIVATE":  # the keys will be let go elsewhere
            self._held, self._hurry = set(), False
        elif event.type == "TIMER":
            self._tick(context)
        return {"RUNNING_MODAL"}

    def _tick(self, context: Context) -> None:
        fps, now = self._drive.driver.pace.fps, time.monotonic()
        frames = round((now - self._due) * fps)
        self._due += frames / fps
        ahead, turn = map(sum, zip((0, 0), *{_STEERING[key] for key in self._held}, strict=True))
        self._drive.advance(ahead * (_HURRY if self._hurry else 1), turn, min(frames, _MOST_AT_ONCE))
        self._show(context)

    def _show(self, context: Context) -> None:
        drive = self._drive
        drive.show()
        self._look_at(Vector(drive.driver.position[:, 0].tolist()))
        if context.area:
            driven = f"{drive.frames / drive.driver.pace.fps:.1f} s" if drive.frames else "press W to set off"
            context.area.header_text_set(f"Driving {drive.rig.name}: {driven}")

    def _look_at(self, place: Vector) -> None:
        if self._view is not None:
            self._view.view_location += place - self._seen
        self._seen = place


CLASSES = (SUREFOOT_OT_drive,)
