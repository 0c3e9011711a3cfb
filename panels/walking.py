"""The Walk panel."""

from typing import Any

from bl_ui.utils import PresetPanel
from bpy.types import Context, Object, Panel, UILayout, UIList

from ..jobs.editing import live_preview
from ..jobs.report import length_text
from ..operators.presets import PRESET_FOLDER
from ..operators.walking import crowd_with
from ..rig.editing.shots import current_shot, frames_of, listed_shots
from ..rig.ground.reading import has_ground
from ..rig.overlays.marks import mark_text
from ..rig.overlays.role_colours import roles_of
from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from ..rig.settings.focus import focused_footprint, focused_rig
from ..rig.settings.locomotion import WalkSettings
from ..skeleton.anatomy.roles import Role
from .base import Closed, RigPanel, active_item, fields, last_result, paragraph
from .ground import draw_ground
from .likeness import draw_style


def _automatic(layout: UILayout, context: Context, settings: WalkSettings, name: str, scaled_by: str = "") -> None:
    """A setting that is automatic at 0. It then shows what the last walk used, and the setting that scales that."""
    column, used = layout.column(align=True), getattr(settings, f"last_{name}")
    column.prop(settings, name)
    if getattr(settings, name):
        return
    if scaled_by:
        column.prop(settings, scaled_by)
    if used:
        texts = {
            "speed": f"{length_text(context.scene, used)}/s",
            "cadence": f"{used:.2f} a second",
            "life_size": f"{used:.2g} m",
        }
        row = column.row()
        row.alignment, row.active = "RIGHT", False
        row.label(text=f"Last used: {texts.get(name) or length_text(context.scene, used)}", translate=False)


class SUREFOOT_PT_walk_presets(PresetPanel, Panel):
    bl_label = "Walk Presets"
    preset_subdir = PRESET_FOLDER
    preset_operator = "script.execute_preset"
    preset_add_operator = "surefoot.walk_preset"


class SUREFOOT_PT_walk(Closed, RigPanel):
    bl_label = "Walk"
    bl_order = 10

    def draw_header_preset(self, context: Context) -> None:
        if context.object.type == "ARMATURE":
            SUREFOOT_PT_walk_presets.draw_panel_header(self.layout)

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).walk
        follows = settings.cycle == "NONE"
        layout.prop(settings, "cycle")
        if follows:
            layout.prop(settings, "path")
        layout.prop(settings, "leader")
        if settings.leader:
            layout.prop(settings, "leader_axis", text="Faces")
        if follows:
            draw_ground(layout, settings)
        if follows and (settings.use_cling or has_ground(settings)):
            layout.prop(settings, "use_cling")
        draw_style(layout, settings)
        if not settings.style or settings.gait != "AUTO":
            layout.prop(settings, "gait")
        _automatic(layout, context, settings, "speed", "hurry")
        buttons = layout.row(align=True)
        buttons.scale_y = 1.2
        crowd = len(crowd_with(context, rig))
        buttons.operator("surefoot.walk", text=f"Walk {crowd}" if crowd > 1 else "Walk").replace = True
        buttons.operator("surefoot.walk_set").replace = True
        layout.prop(settings, "use_preview")
        if says := live_preview.status(rig):
            paragraph(layout, context, says, "HIDE_OFF")
        else:
            last_result(layout, context, rig, "walk", settings.last_result)
        if follows and settings.travel != "HIPS" and any(leg.control for leg in settings_of(rig).legs):
            paragraph(layout, context, "To polish this rig's curves, travel on the Hips: planted feet then stay flat.")
            layout.prop_enum(settings, "travel", "HIPS", text="Travel on the Hips")
        if settings_of(rig).body.doubts:
            paragraph(layout, context, "Check the Creature panel: something there is a guess.", "ERROR")


class WalkPanel(Closed, RigPanel):
    bl_parent_id = "SUREFOOT_PT_walk"


class SUREFOOT_PT_drive(WalkPanel):
    bl_label = "Drive"

    def draw_rig(self, context: Context, rig: Object) -> None:
        paragraph(self.layout, context, "Steer with W, A, S and D. Enter bakes the walk.")
        if settings_of(rig).walk.cycle != "NONE":  # the Walk panel then hides it
            draw_ground(self.layout, settings_of(rig).walk)
        self.layout.operator("surefoot.drive", icon="TRACKING")


class SUREFOOT_UL_marks(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, owner: Any, name: str
    ) -> None:
        layout.label(text=f"{item.at:.0%}  {mark_text(item) or item.name}", translate=False)


class SUREFOOT_PT_walk_marks(WalkPanel):
    bl_label = "Marks"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).walk
        layout.active = settings.cycle == "NONE" and not settings.leader
        row = layout.row()
        row.template_list("SUREFOOT_UL_marks", "", settings, "marks", settings, "active_mark", rows=2)
        buttons = row.column(align=True)
        buttons.operator("surefoot.add_mark", text="", icon="ADD")
        buttons.operator("surefoot.remove_mark", text="", icon="REMOVE")
        if mark := active_item(settings.marks, settings.active_mark):
            fields(layout, mark, "at", "wait", "face", "preset", "gait", "speed")
            draw_style(layout, mark)


class SUREFOOT_PT_walk_footprints(WalkPanel):
    bl_label = "Footprints"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(settings_of(focused_rig(context)).walk, "show_footprints", text="")

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, entry = self.layout, focused_footprint(rig)
        if entry is None:
            paragraph(layout, context, "Click a footprint to move it, retime it, or change the steps there.")
        elif entry.step:
            layout.prop(entry, "frame")
        buttons = layout.row(align=True)
        buttons.operator("surefoot.add_footprint").replace = True
        buttons.operator("surefoot.remove_footprint").replace = True
        layout.operator("surefoot.reset_footprints")


class SUREFOOT_PT_walk_steps(WalkPanel):
    bl_label = "Steps"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).walk
        _automatic(layout, context, settings, "stride", "step_length")
        for name in ("cadence", "step_height", "life_size"):
            _automatic(layout, context, settings, name)
        layout.prop(settings, "stagger")
        if settings.gait == "CUSTOM":
            layout.prop(settings, "duty")
            phases = layout.column(align=True)
            for leg in settings_of(rig).legs:
                phases.prop(leg, "phase", text=leg.name, translate=False)


def _of_missing_parts(rig: Object) -> set[str]:
    """The settings for parts that the creature lacks. Until its legs are found, it may have any."""
    roles, body = set(roles_of(rig).values()), settings_of(rig).body
    needs = dict.fromkeys(("lower_arms", "arm_swing", "elbow_bend"), len(body.arms) > 0) | {
        "relax_hands": Role.FINGER in roles,
        "steady_head": bool(body.head),
        "tail": bool(body.tail),
        "fold_wings": Role.WING in roles,
        "follow_through": Role.HANGING in roles,
    }
    return {name for name, has in needs.items() if roles and not has}


class SUREFOOT_PT_walk_manner(WalkPanel):
    bl_label = "Manner"

    def draw_rig(self, context: Context, rig: Object) -> None:
        hidden = _of_missing_parts(rig)
        for names in (
            ("foot_roll", "step_lift", "straight_legs"),
            ("bob", "sway", "twist", "lean", "stoop"),
            ("lower_arms", "arm_swing", "elbow_bend", "relax_hands"),
            ("steady_head", "idle"),
            ("tail", "fold_wings", "follow_through"),
        ):
            if shown := [name for name in names if name not in hidden]:
                fields(self.layout, settings_of(rig).walk, *shown, align=True)


class SUREFOOT_PT_walk_output(WalkPanel):
    bl_label = "Timing and Keys"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).walk
        fields(layout, settings, "travel", "reduce", "keep_edits", "mark_footfalls")
        layout.prop(settings, "use_timing")
        fields(layout, settings, "frame_leave", "frame_arrive", "blend_frames", align=True).active = settings.use_timing
        action, shots = active_action(rig), layout.column(align=True)
        for entry in listed_shots(action) if action and settings_of(action).is_shot else ():
            row, number = shots.row(align=True), entry["number"]
            text = "Shot {}: {:g}-{:g}".format(number, *frames_of(entry["settings"], entry["span"]))
            row.operator(
                "surefoot.use_shot", text=text, translate=False, depress=number == current_shot(action)
            ).shot = number
            removal = row.operator("surefoot.remove_shot", text="", icon="X")
            removal.shot, removal.replace = number, True
        layout.operator("surefoot.clear_results", icon="TRASH")


CLASSES = (
    SUREFOOT_PT_walk_presets,
    SUREFOOT_PT_walk,
    SUREFOOT_PT_drive,
    SUREFOOT_UL_marks,
    SUREFOOT_PT_walk_marks,
    SUREFOOT_PT_walk_steps,
    SUREFOOT_PT_walk_footprints,
    SUREFOOT_PT_walk_manner,
    SUREFOOT_PT_walk_output,
)
