"""The chain list, the active chain's settings, and the buttons that solve and bake."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ..jobs import live
from ..rig.settings.access import settings_of
from ..rig.settings.chains import ChainSettings
from .base import Closed, JointsPanel, Tab, active_item, fields, last_result, paragraph, switch_list

_SOLVING = {
    "REACH": ("solver", "iterations", "tolerance"),
    "AIM": ("aim_axis", "iterations", "angle_tolerance"),
    "CURVE": ("tolerance",),
}


def _active_chain(rig: Object) -> ChainSettings | None:
    return active_item(settings_of(rig).chains, settings_of(rig).active_chain)


class SUREFOOT_UL_chains(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.prop(item, "name", text="", emboss=False, icon="CON_KINEMATIC" if item.last_reached else "ERROR")
        layout.prop(item, "enabled", text="")


class SUREFOOT_PT_chains(Tab):
    bl_label = "Chains"
    bl_order = 1

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, JointsPanel.subject(context)
        if rig is None:
            paragraph(layout, context, "Select an armature, or parented objects.", "INFO")
            return
        settings = settings_of(rig)
        if not settings.chains:
            hint = "In Pose Mode, select a limb's bones, or just its hand or foot."
            paragraph(layout, context, hint if rig.pose else "Select the first and the last object of a chain.")
            row = layout.row(align=True)
            row.operator("surefoot.add_chain", icon="ADD")
            row.operator("surefoot.add_chain", text="Look At", icon="HIDE_OFF").goal = "AIM"
            return
        row = layout.row()
        row.template_list("SUREFOOT_UL_chains", "", settings, "chains", settings, "active_chain", rows=4)
        buttons = row.column(align=True)
        buttons.operator("surefoot.add_chain", text="", icon="ADD")
        buttons.operator("surefoot.add_chain", text="", icon="HIDE_OFF").goal = "AIM"
        buttons.operator("surefoot.remove_chain", text="", icon="REMOVE")
        buttons.operator("surefoot.mirror_chain", text="", icon="MOD_MIRROR")
        buttons.separator()
        buttons.operator("surefoot.move_chain", text="", icon="TRIA_UP").by = -1
        buttons.operator("surefoot.move_chain", text="", icon="TRIA_DOWN").by = 1
        chain = _active_chain(rig)
        if chain is not None:
            _draw_chain(layout.column(), chain)
        jobs = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        jobs.scale_y = 1.2
        jobs.operator("surefoot.solve")
        jobs.operator("surefoot.solve_and_key")
        jobs.operator("surefoot.bake", text="Bake...")
        jobs.operator("surefoot.revert_bake")
        layout.prop(settings, "use_live", toggle=True, icon="PLAY")
        if fault := live.fault(rig):
            paragraph(layout, context, fault, "ERROR")
        elif not settings.use_live:
            last_result(layout, context, rig, "chains")
        elif chain is not None and chain.last_result:
            result = chain.last_result[0].upper() + chain.last_result[1:]
            paragraph(layout, context, result, "CHECKMARK" if chain.last_reached else "ERROR")


def _draw_chain(layout: UILayout, chain: ChainSettings) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(chain, "goal")
    reaches = chain.goal == "REACH"
    for role, bone in (("target", "subtarget"), ("pole_target", "pole_subtarget"))[: 2 if reaches else 1]:
        column, ob = layout.column(), getattr(chain, role)
        column.active = role != "target" or not (reaches and chain.trace)
        column.prop(chain, role)
        if ob and ob.type == "ARMATURE":
            column.prop_search(chain, bone, ob.data, "bones", text="Bone")
    if chain.goal != "CURVE":
        split = layout.split(factor=0.4)
        split.label()
        split.operator("surefoot.snap_chain")
        layout.prop(chain, "use_rotation" if reaches else "use_upright")
    layout.separator()
    fields(layout, chain, *_SOLVING[chain.goal], "influence", "lag")


class ChainPanel(Closed, JointsPanel):
    bl_parent_id = "SUREFOOT_PT_chains"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and _active_chain(cls.subject(context)) is not None


class ReachPanel(ChainPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and _active_chain(cls.subject(context)).goal == "REACH"


class SUREFOOT_PT_chain_bones(ChainPanel):
    bl_label = "Root and Tip"

    def draw_rig(self, context: Context, rig: Object) -> None:
        chain, joints = _active_chain(rig), (rig.data, "bones") if rig.pose else (context.scene, "objects")
        self.layout.prop_search(chain, "root", *joints)
        self.layout.prop_search(chain, "tip", *joints)
        if chain.goal != "AIM":
            self.layout.prop(chain, "use_tail" if rig.pose else "use_far_end")
            if not (rig.pose or chain.use_far_end):
                self.layout.prop(chain, "tip_offset")


class SUREFOOT_PT_chain_tuning(ReachPanel):
    bl_label = "Fine Tuning"

    def draw_rig(self, context: Context, rig: Object) -> None:
        names = ("softness", "stretch", "pole_offset", "weight", "angle_tolerance", "use_roll", "use_finish")
        fields(self.layout, _active_chain(rig), *(name for name in names if rig.pose or name != "use_roll"))


class SUREFOOT_PT_chain_trace(ReachPanel):
    bl_label = "Trace a Curve"

    def draw_rig(self, context: Context, rig: Object) -> None:
        chain = _active_chain(rig)
        self.layout.prop(chain, "trace", text="Curve")
        if chain.trace:
            fields(self.layout, chain, "trace_start", "trace_end", align=True)
            fields(self.layout, chain, "trace_lift", "trace_surface", "use_trace_normal")


class SUREFOOT_PT_chain_keep_out(ChainPanel):
    bl_label = "Keep Out"

    @classmethod
    def poll(cls, context: Context) -> bool:
        chain = _active_chain(cls.subject(context)) if super().poll(context) else None
        return chain is not None and (chain.goal == "REACH" or bool(chain.keep_out))

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, chain = self.layout, settings_of(rig).chains[settings_of(rig).active_chain]
        if not chain.keep_out:
            layout.operator_menu_enum("surefoot.add_keep_out", "shape", icon="ADD")
            return
        buttons = switch_list(layout, chain, "keep_out", "active_keep_out")
        buttons.operator_menu_enum("surefoot.add_keep_out", "shape", text="", icon="ADD")
        buttons.operator("surefoot.remove_keep_out", text="", icon="REMOVE")
        entry = active_item(chain.keep_out, chain.active_keep_out)
        if entry is not None:
            column = fields(layout, entry, "shape")
            if entry.shape == "BONE" and rig.pose:
                column.prop_search(entry, "bone", rig.data, "bones")
            elif entry.shape != "BONE":
                column.prop(entry, "target", placeholder="World" if entry.shape == "FLOOR" else "Object")
            fields(column, entry, *{"FLOOR": (), "CAPSULE": ("radius", "length")}.get(entry.shape, ("radius",)))
        layout.prop(chain, "thickness")


class SUREFOOT_PT_machine_overlays(ChainPanel):
    """Which of the chains' overlays are drawn"""

    bl_label = "Overlays"
    bl_order = 2

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not cls.subject(context).pose  # an armature's are under Pose

    def draw_rig(self, context: Context, rig: Object) -> None:
        names = ("show_limits", "show_handles", "show_gaps", "show_pole", "show_reach", "show_obstacles")
        fields(self.layout, settings_of(rig), *names)


CLASSES = (
    SUREFOOT_UL_chains,
    SUREFOOT_PT_chains,
    SUREFOOT_PT_chain_bones,
    SUREFOOT_PT_chain_tuning,
    SUREFOOT_PT_chain_trace,
    SUREFOOT_PT_chain_keep_out,
    SUREFOOT_PT_machine_overlays,
)
