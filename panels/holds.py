"""Holds and pick-ups, under the Pose panel."""

from bpy.types import Context, Object

from ..rig.keys.carried import PICK_UP
from ..rig.keys.patching import recorded_properties
from ..rig.settings.access import settings_of
from .base import active_item, fields, last_result, paragraph, switch_list
from .posing import PosePanel


class SUREFOOT_PT_holds(PosePanel):
    bl_label = "Hold over Time"
    bl_order = 5

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig)
        if not settings.holds:
            paragraph(layout, context, "Go to the frame where a hand or foot takes hold, and select it.")
            layout.operator("surefoot.add_hold", icon="ADD")
            return
        buttons = switch_list(layout, settings, "holds", "active_hold")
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
        last_result(layout, context, rig, "holds")


class SUREFOOT_PT_pick_ups(PosePanel):
    bl_label = "Pick Up and Put Down"
    bl_order = 6

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig)
        if not settings.pick_ups:
            paragraph(layout, context, "Go to the frame where the prop is taken, and select one hand or both.")
            layout.operator("surefoot.add_pick_up", icon="ADD")
            if recorded_properties(rig, PICK_UP):
                layout.operator("surefoot.revert_bake")
            return
        buttons = switch_list(layout, settings, "pick_ups", "active_pick_up")
        buttons.operator("surefoot.add_pick_up", text="", icon="ADD")
        buttons.operator("surefoot.remove_pick_up", text="", icon="REMOVE")
        entry = active_item(settings.pick_ups, settings.active_pick_up)
        if entry is not None:
            column = fields(layout, entry, "target")
            column.prop_search(entry, "bone", rig.data, "bones")
            column.prop_search(entry, "other_bone", rig.data, "bones")
            column.prop(entry, "put_down", placeholder="Nothing")
            fields(layout, entry, "frame_start", "frame_end", "ease", align=True)
            fields(layout, entry, "carry", "use_fingers")
        row = layout.row(align=True)
        row.operator("surefoot.pick_up")
        row.operator("surefoot.revert_bake")
        last_result(layout, context, rig, "pick_up")


CLASSES = (SUREFOOT_PT_holds, SUREFOOT_PT_pick_ups)
