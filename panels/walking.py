"""The Walk panel."""

from bpy.types import Context, Object

from .base import Closed, RigPanel, Tab, fields, paragraph


class SUREFOOT_PT_walk(Closed, RigPanel):
    bl_label = "Walk"
    bl_order = 10

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, rig.surefoot.walk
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
        if rig.surefoot.body.doubts:
            paragraph(layout, context, "Check the Creature panel: something there is a guess.", "ERROR")


class WalkPanel(Closed, RigPanel):
    bl_parent_id = "SUREFOOT_PT_walk"


class SUREFOOT_PT_walk_steps(WalkPanel):
    bl_label = "Steps"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, rig.surefoot.walk
        fields(layout, settings, "stride", "cadence", "step_height", "life_size")
        if settings.gait == "CUSTOM":
            layout.prop(settings, "duty")
            phases = layout.column(align=True)
            for leg in rig.surefoot.legs:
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
            fields(self.layout, rig.surefoot.walk, *names, align=True)


class SUREFOOT_PT_walk_output(WalkPanel):
    bl_label = "Timing and Keys"

    def draw_rig(self, context: Context, rig: Object) -> None:
        layout, settings = self.layout, rig.surefoot.walk
        fields(layout, settings, "travel", "show_footprints")
        layout.prop(settings, "keep_edits", text="Keep Edits")
        layout.prop(settings, "use_timing")
        fields(layout, settings, "frame_leave", "frame_arrive", "blend_frames", align=True).active = settings.use_timing


class SUREFOOT_PT_examples(Closed, Tab):
    bl_label = "Examples"
    bl_order = 20

    def draw(self, context: Context) -> None:
        self.layout.column(align=True).operator_enum("surefoot.add_example", "example")


CLASSES = (
    SUREFOOT_PT_walk,
    SUREFOOT_PT_walk_steps,
    SUREFOOT_PT_walk_manner,
    SUREFOOT_PT_walk_output,
    SUREFOOT_PT_examples,
)
