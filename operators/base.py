"""What all operators share: saying why they are grey, reporting, and running long jobs with progress."""

from __future__ import annotations

import time
from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Object, Operator

from ..api import Report, SurefootError
from ..jobs.preflight import is_assembly
from ..progress import Work, run
from ..rig.settings.focus import focused_holder, focused_rig

_SLICE = 0.1  # seconds of work between redraws


class Job(Operator):
    """Calls one `api` function on the active armature."""

    bl_options = {"REGISTER", "UNDO"}
    of_joints = False  # whether it takes a chain of objects too

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        holder = focused_holder(context) if cls.of_joints else None
        return holder if is_assembly(holder) else focused_rig(context)

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        """Why the operator cannot run on this armature; empty if it can."""
        return ""

    @classmethod
    def poll(cls, context: Context) -> bool:
        rig = cls.subject(context)
        if rig is None:
            reason = "Select an armature" + ", or parented objects" * cls.of_joints
        elif rig.mode == "EDIT":
            reason = f"'{rig.name}' is in Edit Mode. Switch to Pose or Object Mode"
        else:
            reason = cls.obstacle(rig)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def job(self, rig: Object) -> Report:
        raise NotImplementedError

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these properties that the caller set."""
        return {name: getattr(self, name) for name in names if self.properties.is_property_set(name)}

    def execute(self, context: Context) -> set[str]:
        try:
            return self.done(self.job(self.subject(context)))
        except SurefootError as error:
            return self.refused(error)

    def refused(self, error: SurefootError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def done(self, report: Report) -> set[str]:
        if not bpy.app.background:
            self.report({"INFO"}, report.summary)
        for warning in report.warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}


class Replacing:
    """For an operator that makes a new result. The panel's buttons turn `replace` on."""

    replace: BoolProperty(
        name="Replace",
        description="Let the last result make way for the new one, unless it was edited or renamed",
        options={"SKIP_SAVE"},
    )


class LongJob(Job):
    """Started from the interface, it shows its progress and Esc gives it up. From a script it just runs."""

    _work: Work[Report]
    _timer: Any = None
    interactive = False

    def work(self, rig: Object) -> Work[Report]:
        raise NotImplementedError

    def job(self, rig: Object) -> Report:
        return run(self.work(rig))

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.interactive = True
        return self.execute(context)

    def execute(self, context: Context) -> set[str]:
        if not self.interactive or context.window is None:
            return super().execute(context)
        self.interactive, self._work = False, self.work(self.subject(context))
        outcome = self._advance(context)
        if "RUNNING_MODAL" in outcome:
            self._timer = context.window_manager.event_timer_add(0.001, window=context.window)
            context.window_manager.modal_handler_add(self)
        return outcome

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} cancelled; nothing was changed")
            return {"CANCELLED"}
        # Other events are swallowed: an edit or undo now would pull the data from under the job.
        return self._advance(context) if event.type == "TIMER" else {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._work.close()
        context.workspace.status_text_set(None)
        if self._timer is not None:
            context.window_manager.event_timer_remove(self._timer)
            self._timer = None
        for area in context.screen.areas:
            area.tag_redraw()

    def _advance(self, context: Context) -> set[str]:
        until = time.monotonic() + _SLICE
        try:
            done = next(self._work)
            while time.monotonic() < until:
                done = next(self._work)
        except BaseException as end:
            self.cancel(context)
            if isinstance(end, StopIteration):
                return self.done(end.value)
            if isinstance(end, SurefootError):
                return self.refused(end)
            raise
        context.workspace.status_text_set(lambda header, _context: _draw_progress(header.layout, self.bl_label, done))
        return {"RUNNING_MODAL"}


def _draw_progress(layout: Any, label: str, done: float) -> None:
    bar = layout.row()
    bar.ui_units_x = 14
    bar.progress(text=f"{label} {done:.0%}", factor=done)
    layout.label(text="Cancel", icon="EVENT_ESC")
