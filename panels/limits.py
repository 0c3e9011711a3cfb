"""The active bone's limit."""

from bpy.types import Context, Object, PoseBone

from ..rig.scene.channels import armature_of
from ..rig.settings.access import settings_of
from ..rig.settings.focus import focused_rig
from .base import Closed, RigPanel, fields, paragraph


def _active_bone(rig: Object) -> PoseBone | None:
    active = armature_of(rig).bones.active
    return rig.pose.bones.get(active.name) if active else None


class SUREFOOT_PT_limit(RigPanel):
    bl_label = "Bone Limit"
    bl_order = 2

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, bone = self.layout, _active_bone(rig)
        column = layout.column(align=True)
        column.operator("surefoot.find_limits", icon="OUTLINER_OB_ARMATURE")
        column.operator("surefoot.fit_limits", icon="ACTION")
        if bone is None:
            paragraph(layout, context, "Select a bone in Pose Mode.")
            return
        settings = settings_of(bone)
        layout.label(text=bone.name, icon="BONE_DATA", translate=False)
        layout.prop(settings, "limit")
        if settings.limit == "CONE":
            for low, high in (("cone_x_min", "cone_x_max"), ("cone_z_min", "cone_z_max"), ("twist_min", "twist_max")):
                fields(layout, settings, low, high, align=True)
        elif settings.limit == "HINGE":
            layout.prop(settings, "hinge_axis")
            fields(layout, settings, "hinge_min", "hinge_max", align=True)
        row = layout.row(align=True)
        row.operator("surefoot.copy_limits", text="Copy", icon="COPYDOWN")
        row.operator("surefoot.mirror_limits", text="Mirror", icon="MOD_MIRROR")


class SUREFOOT_PT_limit_more(Closed, RigPanel):
    bl_label = "Advanced"
    bl_parent_id = "SUREFOOT_PT_limit"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and _active_bone(focused_rig(context)) is not None

    def draw_rig(self, context: Context, rig: Object) -> None:
        settings = settings_of(_active_bone(rig))
        if settings.limit == "CONE":
            self.layout.prop(settings, "cone_rotation")
        self.layout.prop(settings, "pole_target")


CLASSES = (SUREFOOT_PT_limit, SUREFOOT_PT_limit_more)
