"""Operators for the limits of bones and of a machine's parts."""

from math import pi

from bpy.props import FloatProperty, FloatVectorProperty, StringProperty
from bpy.types import Context, Event, Object

from .. import api
from ..jobs.limits import MARGIN
from ..rig.joints.lookup import active_joint, selected_joints
from ..rig.scene.versions import active_action
from ..rig.settings.access import joint_settings
from .base import Job
from .interactive import INTERNAL, Interactive, confirms, line_of_sight, pointer_of


class JointJob(Job):
    of_joints = True


class NeedsJoints(JointJob):
    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if selected_joints(rig) else "Select bones in Pose Mode" if rig.pose else "Select its objects"


class SUREFOOT_OT_find_limits(Job):
    """Give each joint that has no limit the hinge or cone of its anatomy, for you to edit and for chains to obey"""

    bl_idname = "surefoot.find_limits"
    bl_label = "Limits from Anatomy"

    def job(self, rig: Object) -> api.Report:
        return api.find_limits(rig)


class SUREFOOT_OT_fit_limits(JointJob):
    """Give the selected bones, or all if none is, the cones and hinges that hold their motion in the active action"""

    bl_idname = "surefoot.fit_limits"
    bl_label = "Fit to Action"

    margin: FloatProperty(
        name="Margin", description="How much wider than the motion", default=MARGIN, min=0, max=pi / 2, subtype="ANGLE"
    )

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if rig.type != "ARMATURE" or active_action(rig) else f"'{rig.name}' has no active action"

    def job(self, rig: Object) -> api.Report:
        return api.fit_limits(rig, margin=min(self.margin, pi / 2))


class SUREFOOT_OT_copy_limits(JointJob):
    """Give the other selected bones the active bone's limit"""

    bl_idname = "surefoot.copy_limits"
    bl_label = "Copy Limit"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if len(selected_joints(rig)) > 1 else "Select the bones to copy to, and then the one to copy from"

    def job(self, rig: Object) -> api.Report:
        return api.copy_limits(rig)


class SUREFOOT_OT_mirror_limits(NeedsJoints):
    """Give the selected bones' twins on the other side the same limits, in mirror image"""

    bl_idname = "surefoot.mirror_limits"
    bl_label = "Mirror Limits"

    def job(self, rig: Object) -> api.Report:
        return api.mirror_limits(rig)


class SUREFOOT_OT_set_rest(NeedsJoints):
    """Let the limits of the selected objects count from how they stand now"""

    bl_idname = "surefoot.set_rest"
    bl_label = "Set Rest"

    def job(self, rig: Object) -> api.Report:
        return api.set_rest(rig)


class SUREFOOT_OT_drag_limit(Interactive):
    """Drag this end of the limit"""

    bl_idname = "surefoot.drag_limit"
    bl_label = "Drag Limit"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}
    of_joints = True
    keys_shown = ((("EVENT_ESC",), "Cancel"),)

    handle: StringProperty(name="Handle", description="The setting that is dragged", options=INTERNAL)
    to: FloatVectorProperty(
        name="To", description="A point that the handle comes nearest to", subtype="TRANSLATION", options=INTERNAL
    )
    along: FloatVectorProperty(
        name="Along", description="The line of sight through that point", subtype="DIRECTION", options=INTERNAL
    )

    def job(self, rig: Object) -> api.Report:
        return api.drag_limit(rig, handle=self.handle, to=self.to, along=self.along)

    def invoke(self, context: Context, event: Event) -> set[str]:
        self._rig = self.subject(context)
        joint = active_joint(self._rig)
        if joint is None or context.region_data is None or not hasattr(joint_settings(joint), self.handle):
            return {"CANCELLED"}
        self._settings, self._before = joint_settings(joint), getattr(joint_settings(joint), self.handle)
        return self.begin(context)

    def restore(self, context: Context) -> None:
        setattr(self._settings, self.handle, self._before)

    def follow(self, context: Context, event: Event) -> set[str]:
        if event.type == "MOUSEMOVE":
            self.to, self.along = line_of_sight(context, pointer_of(event))
            context.area.header_text_set(self.job(self._rig).summary)
            self._rig.update_tag()
            context.area.tag_redraw()
        return {"FINISHED"} if confirms(event) else {"RUNNING_MODAL"}


CLASSES = (
    SUREFOOT_OT_find_limits,
    SUREFOOT_OT_fit_limits,
    SUREFOOT_OT_copy_limits,
    SUREFOOT_OT_mirror_limits,
    SUREFOOT_OT_set_rest,
    SUREFOOT_OT_drag_limit,
)
