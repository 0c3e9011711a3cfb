"""The Creature panel: all that Find Legs found, to be corrected."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ..rig.creature.stance import has_own_stance
from ..rig.overlays.role_colours import roles_of
from ..rig.scene.selection import selected_bones
from ..rig.settings.access import settings_of
from .base import Closed, RigPanel, active_item, fields, paragraph


def _bones(layout: UILayout, rig: Object, owner: Any, *names: str) -> None:
    """Each field gets the panel's whole width, as imported names differ only at their ends."""
    column = layout.column(align=True)
    column.use_property_split = False
    for name in names:
        column.label(text=owner.bl_rna.properties[name].name)
        column.prop_search(owner, name, rig.data, "bones", text="")


def _selected_role(layout: UILayout, rig: Object) -> None:
    selected = selected_bones(rig)
    if len(selected) == 1 and len(settings_of(rig).legs) and (role := roles_of(rig).get(selected[0])):
        layout.label(text=f"Selected: {role.replace('_', ' ')}", icon="BONE_DATA")
    layout.operator_menu_enum("surefoot.set_role", "role", text="Set Role of Selected")


class SUREFOOT_UL_legs(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.use_property_split = False
        layout.prop(item, "name", text="", emboss=False, icon="BONE_DATA")
        layout.prop(item, "enabled", text="")


class SUREFOOT_PT_creature(Closed, RigPanel):
    bl_label = "Creature"
    bl_order = 13

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig)
        row = layout.row(align=True)
        row.operator("surefoot.detect_legs", icon="VIEWZOOM")
        if len(settings.legs):
            row.operator("surefoot.detect_legs", text="Start Over").afresh = True
        for doubt in settings.body.doubts.splitlines():
            paragraph(layout, context, doubt, "ERROR")
        fields(layout, settings.body, "show_roles")
        _selected_role(layout, rig)
        row = layout.row()
        row.template_list("SUREFOOT_UL_legs", "", settings, "legs", settings, "active_leg", rows=3)
        buttons = row.column(align=True)
        buttons.operator("surefoot.add_leg", text="", icon="ADD")
        buttons.operator("surefoot.remove_leg", text="", icon="REMOVE")
        if leg := active_item(settings.legs, settings.active_leg):
            _bones(layout, rig, leg, "root", "foot", *(() if leg.pointed else ("toe",)), "control")
            if leg.control and not leg.pointed:
                _bones(layout, rig, leg, "heel_control", "toe_control")
            fields(layout, leg, "pointed", "use_sole")
            if leg.use_sole:
                fields(layout, leg, *(() if leg.pointed else ("heel",)), "tip")


class SUREFOOT_PT_creature_body(Closed, RigPanel):
    bl_label = "Body and Stance"
    bl_parent_id = "SUREFOOT_PT_creature"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, body = self.layout, settings_of(rig).body
        _bones(layout, rig, body, "bone", "root", "chest", "head", "tail")
        layout.prop(body, "forward")
        for arm in body.arms:
            _bones(layout.box(), rig, arm, "root", "hand", *(("control",) if arm.control else ()))
        layout.label(text="Stands in:")
        column, is_own = layout.column(align=True), has_own_stance(rig)
        automatic = "Automatic: Built" if body.stance_built else "Automatic"
        column.operator("surefoot.set_stance", text=automatic, depress=not is_own).automatic = True
        row = column.row(align=True)
        row.operator("surefoot.set_stance", text="Rest Pose", depress=is_own and not body.stance).rest = True
        row.operator("surefoot.set_stance", text="This Pose", depress=is_own and bool(body.stance))


CLASSES = (SUREFOOT_UL_legs, SUREFOOT_PT_creature, SUREFOOT_PT_creature_body)
