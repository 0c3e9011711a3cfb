"""The Pose panel: the Drag tool, pins, holds, and what the overlays show."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ..operators.drag_tool import DragTool, is_drag_tool_active
from ..rig.pins import pinned_bones
from . import handles, overlay
from .base import Closed, RigPanel, active_item, fields, paragraph
from .chains import ChainPanel


class SUREFOOT_UL_switches(UIList):
    """Named things that can be turned off."""

    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.prop(item, "name", text="", emboss=False)
        layout.prop(item, "enabled", text="")


def _switch_list(layout: UILayout, owner: Any, items: str, active: str) -> UILayout:
    """Returns the column beside the list, for its buttons."""
    row = layout.row()
    row.use_property_split = False
    row.template_list("SUREFOOT_UL_switches", items, owner, items, owner, active, rows=2)
    return row.column(align=True)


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
        row.operator("surefoot.pin", text="Pin", icon="PINNED")
        row.operator("surefoot.clear_pins", icon="UNPINNED")


class PosePanel(Closed, RigPanel):
    bl_parent_id = "SUREFOOT_PT_pose"


class SUREFOOT_PT_pins(PosePanel):
    bl_label = "Pins and Body"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, rig.surefoot
        for bone in pinned_bones(rig):
            box = layout.box().column(align=True)
            box.use_property_split = False
            box.label(text=bone.name, icon="PINNED", translate=False)
            box.prop(bone.surefoot, "pin", text="")
            row = box.split(factor=0.6, align=True)
            row.prop(bone.surefoot, "pin_weight")
            row.prop(bone.surefoot, "use_pin_tail", toggle=True)
        layout.prop(settings, "use_whole_body")
        fields(layout, settings, "spine_give").active = settings.use_whole_body
        layout.prop_search(settings, "hips", rig.data, "bones")


class SUREFOOT_PT_holds(PosePanel):
    bl_label = "Hold over Time"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, rig.surefoot
        if not settings.holds:
            paragraph(layout, context, "Go to the frame where a hand or foot takes hold, and select it.")
            layout.operator("surefoot.add_hold", icon="ADD")
            return
        buttons = _switch_list(layout, settings, "holds", "active_hold")
        buttons.operator("surefoot.add_hold", text="", icon="ADD")
        buttons.operator("surefoot.remove_hold", text="", icon="REMOVE")
        hold = active_item(settings.holds, settings.active_hold)
        if hold is not None:
            column = layout.column()
            column.prop_search(hold, "bone", rig.data, "bones")
            column.prop(hold, "target", placeholder="World")
            if hold.target and hold.target.type == "ARMATURE":
                column.prop_search(hold, "subtarget", hold.target.data, "bones")
            fields(layout, hold, "frame_start", "frame_end", align=True)
            fields(layout, hold, "ease_in", "ease_out", align=True)
            fields(layout, hold, "use_rotation", "use_tail", align=True)
        row = layout.row(align=True)
        row.operator("surefoot.bake_holds")
        row.operator("surefoot.revert_bake")


class SUREFOOT_PT_drive(PosePanel):
    bl_label = "Drive"

    def draw_rig(self, context: Context, rig: Object) -> None:
        paragraph(self.layout, context, "Steer with W, A, S and D. Enter bakes the walk.")
        self.layout.prop(rig.surefoot.walk, "ground", placeholder="Flat Floor")
        self.layout.operator("surefoot.drive", icon="TRACKING")


class SUREFOOT_PT_overlays(PosePanel):
    bl_label = "Overlays"

    def draw_rig(self, context: Context, rig: Object) -> None:
        fields(self.layout, rig.surefoot, "show_limits", "show_handles", "show_pins")
        column = self.layout.column(heading="Chains")
        for name in ("show_gaps", "show_pole", "show_reach", "show_obstacles"):
            column.prop(rig.surefoot, name)


class SUREFOOT_PT_chain_keep_out(ChainPanel):
    bl_label = "Keep Out"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, chain = self.layout, rig.surefoot.chains[rig.surefoot.active_chain]
        if not chain.keep_out:
            layout.operator_menu_enum("surefoot.add_keep_out", "shape", icon="ADD")
            return
        buttons = _switch_list(layout, chain, "keep_out", "active_keep_out")
        buttons.operator_menu_enum("surefoot.add_keep_out", "shape", text="", icon="ADD")
        buttons.operator("surefoot.remove_keep_out", text="", icon="REMOVE")
        entry = active_item(chain.keep_out, chain.active_keep_out)
        if entry is not None:
            column = fields(layout, entry, "shape")
            if entry.shape == "BONE":
                column.prop_search(entry, "bone", rig.data, "bones")
            else:
                column.prop(entry, "target", placeholder="World" if entry.shape == "FLOOR" else "Object")
            fields(column, entry, *{"FLOOR": (), "CAPSULE": ("radius", "length")}.get(entry.shape, ("radius",)))
        layout.prop(chain, "thickness")


CLASSES: tuple[type, ...] = (
    SUREFOOT_UL_switches,
    SUREFOOT_PT_pose,
    SUREFOOT_PT_pins,
    SUREFOOT_PT_holds,
    SUREFOOT_PT_drive,
    SUREFOOT_PT_overlays,
    SUREFOOT_PT_chain_keep_out,
    handles.SUREFOOT_GGT_limit,
)


def attach() -> None:
    overlay.attach()


def detach() -> None:
    overlay.detach()
