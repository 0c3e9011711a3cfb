"""The Plant Feet panel."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout, UIList

from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from ..rig.settings.contacts import Bearer
from .base import Closed, RigPanel, active_item, fields, last_result, paragraph
from .ground import draw_ground


class SUREFOOT_UL_contacts(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        now = item.frame_start <= context.scene.frame_current <= item.frame_end
        layout.label(
            text=f"{item.frame_start}-{item.frame_end}  {item.bone}", icon="RADIOBUT_ON" if now else "RADIOBUT_OFF"
        )

    def filter_items(self, context: Context, data: Any, name: str) -> tuple[list[int], list[int]]:
        action, contacts = active_action(data.id_data), getattr(data, name)
        order = bpy.types.UI_UL_list.sort_items_helper(
            [(index, c.frame_start) for index, c in enumerate(contacts)], lambda pair: pair[1]
        )
        return [self.bitflag_filter_item * (contact.action == action) for contact in contacts], order


class SUREFOOT_PT_plant(Closed, RigPanel):
    bl_label = "Plant Feet"
    bl_order = 11

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).plant
        draw_ground(layout, settings)
        fields(layout, settings, "path", "travel")
        buttons = layout.row(align=True)
        buttons.scale_y = 1.2
        buttons.operator("surefoot.plant").replace = True
        buttons.operator("surefoot.check_feet")
        last_result(layout, context, rig, "plant", settings.last_result)
        if settings_of(rig).findings:
            layout.label(text="Click to go to the frame:")
            layout.template_list(
                "UI_UL_list", "findings", settings_of(rig), "findings", settings_of(rig), "active_finding", rows=3
            )


class PlantPanel(Closed, RigPanel):
    bl_parent_id = "SUREFOOT_PT_plant"


class SUREFOOT_PT_plant_contacts(PlantPanel):
    bl_label = "Contacts"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig)
        leg = active_item(settings.legs, settings.active_leg)
        if leg is None:
            paragraph(layout, context, "Plant Feet finds the contacts, and lists them here.")
            return
        layout.prop(settings.plant, "show_contacts")
        layout.template_list("SUREFOOT_UL_legs", "planted", settings, "legs", settings, "active_leg", rows=2)
        buttons = self.draw_contacts(rig, leg, body=False)
        again = buttons.operator("surefoot.plant", text="", icon="FILE_REFRESH")
        again.find_again = again.replace = True
        layout.label(text="Hands, elbows, knees and hips:")
        self.draw_contacts(rig, settings.body, body=True)

    def draw_contacts(self, rig: Object, bearer: Bearer, body: bool) -> UILayout:
        """Returns the column of buttons beside the list."""
        row = self.layout.row()
        row.template_list("SUREFOOT_UL_contacts", str(body), bearer, "contacts", bearer, "active_contact", rows=3)
        buttons = row.column(align=True)
        buttons.operator(f"surefoot.add{'_body' * body}_contact", text="", icon="ADD")
        buttons.operator(f"surefoot.remove{'_body' * body}_contact", text="", icon="REMOVE")
        contact = active_item(bearer.contacts, bearer.active_contact)
        if contact and contact.action == active_action(rig):
            fields(self.layout, contact, "frame_start", "frame_end", align=True)
            self.layout.prop(contact, "slides")
        return buttons


class SUREFOOT_PT_plant_output(PlantPanel):
    bl_label = "Timing and Keys"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).plant
        layout.prop(settings, "use_range")
        fields(layout, settings, "frame_start", "frame_end", "blend_frames", align=True).active = settings.use_range
        if settings.path:
            layout.prop(settings, "use_arrive")
            fields(layout, settings, "frame_arrive").active = settings.use_arrive
        fields(layout, settings, "smooth", "reduce", "keep_edits", "mark_footfalls", "as_layer")
        layout.operator("surefoot.clear_results", icon="TRASH")


CLASSES = (SUREFOOT_UL_contacts, SUREFOOT_PT_plant, SUREFOOT_PT_plant_contacts, SUREFOOT_PT_plant_output)
