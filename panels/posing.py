"""The Pose panel: the Drag tool, pins, and what the overlays show."""

from bpy.types import Context, Object

from ..operators.drag_tool import DragTool, is_drag_tool_active
from ..rig.ik.pins import pinned_bones
from ..rig.settings.access import settings_of
from .base import Closed, RigPanel, fields, last_result, paragraph


class SUREFOOT_PT_pose(RigPanel):
    bl_label = "Pose"
    bl_order = 0

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout = self.layout
        if context.mode != "POSE":
            if context.active_object == rig:
                layout.operator("object.mode_set", text="Enter Pose Mode", icon="POSE_HLT").mode = "POSE"
            else:
                paragraph(layout, context, f"Select '{rig.name}' to pose it.")
            return
        active, button = is_drag_tool_active(context), layout.row()
        button.scale_y = 1.2
        button.operator(
            "wm.tool_set_by_id", text="Drag Tool", icon="VIEW_PAN", depress=active
        ).name = DragTool.bl_idname
        if active:
            paragraph(layout, context, "Drag a dot to pose its limb. Ctrl+click a dot to pin it.")
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(settings_of(rig), "use_anatomy", toggle=True)
        floor = row.row(align=True)
        floor.active = settings_of(rig).use_anatomy
        floor.prop(settings_of(rig), "use_floor", toggle=True)
        row.prop(rig.pose, "use_mirror_x", text="X-Mirror", toggle=True)
        layout.prop(settings_of(rig), "drag_fade")
        row = layout.row(align=True)
        row.operator("surefoot.pin", text="Pin", icon="PINNED")
        row.operator("surefoot.clear_pins", icon="UNPINNED")
        last_result(layout, context, rig, "pose")


class PosePanel(Closed, RigPanel):
    bl_parent_id = "SUREFOOT_PT_pose"


class SUREFOOT_PT_pins(PosePanel):
    bl_label = "Pins and Body"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig)
        for bone in pinned_bones(rig):
            box = layout.box().column(align=True)
            box.use_property_split = False
            box.label(text=bone.name, icon="PINNED", translate=False)
            box.prop(settings_of(bone), "pin", text="")
            row = box.split(factor=0.6, align=True)
            row.prop(settings_of(bone), "pin_weight")
            row.prop(settings_of(bone), "use_pin_tail", toggle=True)
        layout.prop(settings, "use_whole_body")
        fields(layout, settings, "spine_give").active = settings.use_whole_body
        layout.prop_search(settings, "hips", rig.data, "bones")


class SUREFOOT_PT_overlays(PosePanel):
    bl_label = "Overlays"
    bl_order = 9

    def draw_rig(self, context: Context, rig: Object) -> None:
        fields(self.layout, settings_of(rig), "show_limits", "show_handles", "show_pins", "show_balance")
        column = self.layout.column(heading="Chains")
        for name in ("show_gaps", "show_pole", "show_reach", "show_obstacles"):
            column.prop(settings_of(rig), name)


CLASSES = (
    SUREFOOT_PT_pose,
    SUREFOOT_PT_pins,
    SUREFOOT_PT_overlays,
)
