"""Operators for the marks and the footprints of a walk."""

from bpy.props import FloatVectorProperty, IntProperty
from bpy.types import Context, Event, Object

from .. import api
from ..jobs.feet.footprints import changing_steps
from ..progress import Work
from ..rig.settings.access import settings_of
from ..rig.settings.focus import focused_footprint, focused_rig
from .base import Job, LongJob, Replacing
from .interactive import INTERNAL, Interactive, confirms, line_of_sight, pointer_of


class SUREFOOT_OT_add_mark(Job):
    """Add a place on the path to wait at, or to change the walk from"""

    bl_idname = "surefoot.add_mark"
    bl_label = "Add Mark"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if settings_of(rig).walk.path else "Pick a Path"

    def job(self, rig: Object) -> api.Report:
        return api.add_mark(rig)


class SUREFOOT_OT_remove_mark(Job):
    """Remove the active mark"""

    bl_idname = "surefoot.remove_mark"
    bl_label = "Remove Mark"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        walk = settings_of(rig).walk
        return "" if walk.active_mark < len(walk.marks) else "Pick a mark in the list"

    def job(self, rig: Object) -> api.Report:
        return api.remove_mark(rig)


class SUREFOOT_OT_drag_mark(Interactive):
    """Drag this mark along the path"""

    bl_idname = "surefoot.drag_mark"
    bl_label = "Drag Mark"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}
    keys_shown = ((("EVENT_ESC",), "Cancel"),)

    mark: IntProperty(name="Mark", description="Its place in the list", options=INTERNAL)
    to: FloatVectorProperty(
        name="To", description="A point that the mark comes nearest to", subtype="TRANSLATION", options=INTERNAL
    )
    along: FloatVectorProperty(
        name="Along", description="The line of sight through that point", subtype="DIRECTION", options=INTERNAL
    )

    def job(self, rig: Object) -> api.Report:
        return api.drag_mark(rig, mark=self.mark, to=self.to, along=self.along)

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._rig = focused_rig(context)
        walk = settings_of(self._rig).walk
        if context.region_data is None or not 0 <= self.mark < len(walk.marks):
            return {"CANCELLED"}
        self._before, walk.active_mark = walk.marks[self.mark].at, self.mark
        return self.begin(context)

    def restore(self, context: Context) -> None:
        settings_of(self._rig).walk.marks[self.mark].at = self._before

    def follow(self, context: Context, event: Event) -> set[str]:
        if event.type == "MOUSEMOVE":
            self.to, self.along = line_of_sight(context, pointer_of(event))
            context.area.header_text_set(self.job(self._rig).summary)
            context.area.tag_redraw()
        return {"FINISHED"} if confirms(event) else {"RUNNING_MODAL"}


class FootprintJob(Replacing, LongJob):
    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if focused_footprint(rig) else "Click a footprint in the viewport"


class SUREFOOT_OT_add_footprint(FootprintJob):
    """Take one more step beside the active footprint, and walk again"""

    bl_idname = "surefoot.add_footprint"
    bl_label = "Add Step"

    def work(self, rig: Object) -> Work[api.Report]:
        return changing_steps(rig, None, 1, self.replace)


class SUREFOOT_OT_remove_footprint(FootprintJob):
    """Leave out the active footprint, and walk again"""

    bl_idname = "surefoot.remove_footprint"
    bl_label = "Remove Step"

    def work(self, rig: Object) -> Work[api.Report]:
        return changing_steps(rig, None, -1, self.replace)


class SUREFOOT_OT_reset_footprints(Job):
    """Let the next walk choose all its own steps again"""

    bl_idname = "surefoot.reset_footprints"
    bl_label = "Reset Footprints"

    def job(self, rig: Object) -> api.Report:
        return api.reset_footprints(rig)


CLASSES = (
    SUREFOOT_OT_add_mark,
    SUREFOOT_OT_remove_mark,
    SUREFOOT_OT_drag_mark,
    SUREFOOT_OT_add_footprint,
    SUREFOOT_OT_remove_footprint,
    SUREFOOT_OT_reset_footprints,
)
