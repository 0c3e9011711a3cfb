"""The Retarget panel, and the styles of the Walk panel."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ..rig.settings.access import settings_of
from .base import Closed, RigPanel, active_item, fields, last_result, paragraph
from .ground import draw_ground


def draw_style(layout: UILayout, settings: Any) -> None:
    """Of a walk, a mark or an entry of More Styles."""
    column = layout.column(align=True)
    column.prop(settings, "style")
    if settings.style:
        column.prop(settings, "style_rig", placeholder="This one")


class SUREFOOT_UL_styles(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.label(text=item.style.name if item.style else "No clip yet", icon="ACTION", translate=False)


class SUREFOOT_PT_walk_styles(Closed, RigPanel):
    bl_label = "More Styles"
    bl_parent_id = "SUREFOOT_PT_walk"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).walk
        paragraph(layout, context, "Each clip takes over from the Style near its own speed.")
        row = layout.row()
        row.template_list("SUREFOOT_UL_styles", "", settings, "more_styles", settings, "active_style", rows=2)
        buttons = row.column(align=True)
        buttons.operator("surefoot.add_style", text="", icon="ADD")
        buttons.operator("surefoot.remove_style", text="", icon="REMOVE")
        if entry := active_item(settings.more_styles, settings.active_style):
            draw_style(layout, entry)
        files = layout.row(align=True)
        files.operator("surefoot.load_style")
        files.operator("surefoot.save_style")


class SUREFOOT_PT_retarget(Closed, RigPanel):
    bl_label = "Retarget"
    bl_order = 12

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig)
        source = fields(layout, settings.retarget, "source", align=True)
        source.prop(settings.retarget, "action", placeholder="As it plays")
        draw_ground(layout, settings.plant)
        fields(layout, settings.plant, "path", "travel", "reduce")
        button = layout.row()
        button.scale_y = 1.2
        button.operator("surefoot.retarget").replace = True
        last_result(layout, context, rig, "retarget")


class SUREFOOT_UL_pairs(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        row = layout.split(factor=0.45)
        row.label(text=item.name, translate=False, icon="NONE" if item.source == item.found else "GREASEPENCIL")
        if data.source and data.source.type == "ARMATURE":
            row.prop_search(item, "source", data.source.data, "bones", text="")


class SUREFOOT_PT_retarget_pairs(Closed, RigPanel):
    bl_label = "Bones"
    bl_parent_id = "SUREFOOT_PT_retarget"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).retarget
        layout.use_property_split = False
        buttons = layout.row(align=True)
        buttons.operator("surefoot.pair_bones")
        buttons.operator("surefoot.pair_bones", text="Reset").afresh = True
        if settings.pairs:
            layout.template_list("SUREFOOT_UL_pairs", "", settings, "pairs", settings, "active_pair", rows=8)
            paragraph(layout, context, "Pick another bone, or none, and retarget again.")


CLASSES = (
    SUREFOOT_UL_styles,
    SUREFOOT_PT_walk_styles,
    SUREFOOT_PT_retarget,
    SUREFOOT_UL_pairs,
    SUREFOOT_PT_retarget_pairs,
)
