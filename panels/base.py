"""What the panels of the Surefoot tab share."""

from __future__ import annotations

import textwrap
from typing import Any

from bpy.types import Context, Object, Panel, UILayout, UIList

from ..jobs.preflight import is_assembly
from ..rig.settings.access import settings_of
from ..rig.settings.focus import focused_holder, focused_rig
from ..rig.settings.properties import Item, Items


class Tab(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Surefoot"


class RigPanel(Tab):
    """Shown while there is an armature to work on."""

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        return focused_rig(context)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return cls.subject(context) is not None

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.draw_rig(context, self.subject(context))

    def draw_rig(self, context: Context, rig: Object) -> None:
        raise NotImplementedError


class JointsPanel(RigPanel):
    """Shown for parented objects too."""

    @classmethod
    def subject(cls, context: Context) -> Object | None:
        holder = focused_holder(context)
        return holder if is_assembly(holder) else focused_rig(context)


class Closed:
    bl_options: Any = {"DEFAULT_CLOSED"}


def paragraph(layout: UILayout, context: Context, text: str, icon: Any = "NONE") -> None:
    """A label that wraps to the width of the sidebar."""
    letters = (context.region.width / context.preferences.system.ui_scale - (66 if icon == "NONE" else 90)) / 6.1
    column = layout.column(align=True)
    column.scale_y = 0.85
    for index, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon)


def last_result(layout: UILayout, context: Context, rig: Object, panel: str, summary: str | None = None) -> None:
    """What `note_result` kept for that panel: the summary, or this shorter one, and the warnings."""
    results = settings_of(rig).results
    kept = results[panel] if results.find(panel) >= 0 else None
    if summary is None:
        summary = kept.summary if kept else ""
    for line in summary.splitlines():
        if kept and ": " in line and line.partition(": ")[2] in kept.warnings:
            continue  # the warning says it all
        paragraph(layout, context, line, "INFO")
    for warning in kept.warnings.splitlines() if kept else ():
        paragraph(layout, context, warning, "ERROR")


def fields(layout: UILayout, owner: Any, *names: str, align: bool = False) -> UILayout:
    column = layout.column(align=align)
    for name in names:
        column.prop(owner, name)
    return column


def active_item(items: Items[Item], index: int) -> Item | None:
    return items[index] if index < len(items) else None


class SUREFOOT_UL_switches(UIList):
    """Named things that can be turned off."""

    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.prop(item, "name", text="", emboss=False)
        layout.prop(item, "enabled", text="")


def switch_list(layout: UILayout, owner: Any, items: str, active: str) -> UILayout:
    """Returns the column beside the list, for its buttons."""
    row = layout.row()
    row.use_property_split = False
    row.template_list("SUREFOOT_UL_switches", items, owner, items, owner, active, rows=2)
    return row.column(align=True)


CLASSES = (SUREFOOT_UL_switches,)
