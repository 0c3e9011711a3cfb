"""The active bone's limit."""

from bpy.types import Context, Object

from .base import RigPanel, fields, paragraph


class SUREFOOT_PT_limit(RigPanel):
    bl_label = "Bone Limit"
    bl_order = 2

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, active = self.layout, rig.data.bones.active
        bone = rig.pose.bones.get(active.name) if active else None
        if bone is None:
            paragraph(layout, context, "Select a bone in Pose Mode.")
            return
        settings = bone.surefoot
        layout.label(text=bone.name, icon="BONE_DATA", translate=False)
        layout.prop(settings, "limit")
        if settings.limit == "CONE":
            for low, high in (("cone_x_min", "cone_x_max"), ("cone_z_min", "cone_z_max"), ("twist_min", "twist_max")):
                fields(layout, settings, low, high, align=True)
            layout.prop(settings, "cone_rotation")
        elif settings.limit == "HINGE":
            layout.prop(settings, "hinge_axis")
            fields(layout, settings, "hinge_min", "hinge_max", align=True)
        layout.prop(settings, "pole_target")


CLASSES = (SUREFOOT_PT_limit,)
