"""The active bone's limit, under Pose or under the chain that the bone is in; and an object's, under Chains."""

from contextlib import suppress

from bpy.types import Context, Object

from ..errors import SurefootError
from ..rig.joints.lookup import active_joint, joint_path
from ..rig.settings.access import joint_settings, settings_of
from .base import Closed, JointsPanel, fields, paragraph

_RANGES = {
    "CONE": (("cone_x_min", "cone_x_max"), ("cone_z_min", "cone_z_max"), ("twist_min", "twist_max")),
    "HINGE": (("hinge_axis",), ("hinge_min", "hinge_max")),
    "SLIDE": (("slide_axis",), ("slide_min", "slide_max")),
}


def _is_chained(rig: Object) -> bool:
    """Whether the active bone is in a chain."""
    joint = active_joint(rig)
    for chain in settings_of(rig).chains if joint else ():
        with suppress(SurefootError):
            if joint in joint_path(rig, chain.root, chain.tip, ""):
                return True
    return False


class LimitPanel(JointsPanel):
    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, joint = self.layout, active_joint(rig)
        if joint is None:
            paragraph(layout, context, "Select a bone in Pose Mode." if rig.pose else "Select an object of the chain.")
        else:
            settings = joint_settings(joint)
            layout.label(text=joint.name, icon="BONE_DATA" if rig.pose else "OBJECT_DATA", translate=False)
            layout.prop(settings, "limit")
            for names in _RANGES.get(settings.limit, ()):
                fields(layout, settings, *names, align=True)
            row = layout.row(align=True)
            row.operator("surefoot.copy_limits", text="Copy", icon="COPYDOWN")
            row.operator("surefoot.mirror_limits", text="Mirror", icon="MOD_MIRROR")
        column = layout.column(align=True)
        if rig.pose:
            column.operator("surefoot.find_limits", icon="OUTLINER_OB_ARMATURE")
        else:
            column.operator("surefoot.set_rest", icon="ORIENTATION_PARENT")
        column.operator("surefoot.fit_limits", icon="ACTION")


class MorePanel(Closed, JointsPanel):
    bl_label = "Advanced"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and active_joint(cls.subject(context)) is not None

    def draw_rig(self, context: Context, rig: Object) -> None:
        settings = joint_settings(active_joint(rig))
        if settings.limit == "CONE":
            self.layout.prop(settings, "cone_rotation")
        self.layout.prop(settings, "pole_target")
        if not rig.pose and settings.is_property_set("rest_rotation"):
            fields(self.layout, settings, "rest_location", "rest_rotation")


class SUREFOOT_PT_limit(LimitPanel):
    bl_label = "Joint Limit"
    bl_parent_id = "SUREFOOT_PT_chains"
    bl_order = 1

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and (not cls.subject(context).pose or _is_chained(cls.subject(context)))


class SUREFOOT_PT_pose_limit(Closed, LimitPanel):
    bl_label = "Joint Limit"
    bl_parent_id = "SUREFOOT_PT_pose"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not SUREFOOT_PT_limit.poll(context)


class SUREFOOT_PT_limit_more(MorePanel):
    bl_parent_id = "SUREFOOT_PT_limit"


class SUREFOOT_PT_pose_limit_more(MorePanel):
    bl_parent_id = "SUREFOOT_PT_pose_limit"


CLASSES = (SUREFOOT_PT_limit, SUREFOOT_PT_limit_more, SUREFOOT_PT_pose_limit, SUREFOOT_PT_pose_limit_more)
