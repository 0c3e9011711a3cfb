"""The Walk panel."""

from bl_ui.utils import PresetPanel
from bpy.types import Context, Object, Panel

from ..operators.presets import PRESET_FOLDER
from ..rig.settings.access import settings_of
from .base import Closed, RigPanel, fields, paragraph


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
        going = layout.column()
        going.active = settings.cycle == "NONE"
        going.row().prop(settings, "path")
        going.prop(settings, "leader")
        if settings.leader:
            going.prop(settings, "leader_axis", text="Faces")
        fields(going, settings, "ground", "ground_collection")
        fields(layout, settings, "cycle", "gait", "speed")
        button = layout.row()
        button.scale_y = 1.2
        button.operator("surefoot.walk")
        if settings.last_result:
            paragraph(layout, context, settings.last_result, "INFO")
        if settings_of(rig).body.doubts:
            paragraph(layout, context, "Check the Creature panel: something there is a guess.", "ERROR")


class WalkPanel(Closed, RigPanel):
    bl_parent_id = "SUREFOOT_PT_walk"


class SUREFOOT_PT_walk_steps(WalkPanel):
    bl_label = "Steps"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).walk
        fields(layout, settings, "stride", "cadence", "step_height", "life_size")
        if settings.gait == "CUSTOM":
            layout.prop(settings, "duty")
            phases = layout.column(align=True)
            for leg in settings_of(rig).legs:
                phases.prop(leg, "phase", text=leg.name, translate=False)


class SUREFOOT_PT_walk_manner(WalkPanel):
    bl_label = "Manner"

    def draw_rig(self, context: Context, rig: Object) -> None:
        for names in (
            ("foot_roll", "straight_legs"),
            ("bob", "sway", "twist", "lean"),
            ("lower_arms", "arm_swing"),
            ("steady_head", "tail"),
        ):
            fields(self.layout, settings_of(rig).walk, *names, align=True)


class SUREFOOT_PT_walk_output(WalkPanel):
    bl_label = "Timing and Keys"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, settings_of(rig).walk
        fields(layout, settings, "travel", "mark_footfalls", "show_footprints")
        layout.prop(settings, "keep_edits", text="Keep Edits")
        layout.prop(settings, "use_timing")
        fields(layout, settings, "frame_leave", "frame_arrive", "blend_frames", align=True).active = settings.use_timing


CLASSES = (
    SUREFOOT_PT_walk_presets,
    SUREFOOT_PT_walk,
    SUREFOOT_PT_walk_steps,
    SUREFOOT_PT_walk_manner,
    SUREFOOT_PT_walk_output,
)
