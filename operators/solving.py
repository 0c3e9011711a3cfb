"""Operators that solve, bake and revert."""

from bpy.props import BoolProperty, FloatProperty, IntProperty
from bpy.types import Context, Event, Object

from .. import api
from ..jobs.bake import baking
from ..jobs.revert_bake import baked_properties
from ..progress import Work
from ..rig.settings.access import settings_of
from .base import Job, LongJob


class NeedsChains(Job):
    of_joints = True

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        if any(chain.enabled for chain in settings_of(rig).chains):
            return ""
        return f"'{rig.name}' has no enabled chain. Select bones and use Add Chain"


class SUREFOOT_OT_solve(NeedsChains):
    """Pose all enabled chains on this frame, and key them if auto-keying is on"""

    bl_idname = "surefoot.solve"
    bl_label = "Solve"

    def job(self, rig: Object) -> api.Report:
        return api.solve(rig, key=None)


class SUREFOOT_OT_solve_and_key(NeedsChains):
    """Pose all enabled chains on this frame, and key their bones"""

    bl_idname = "surefoot.solve_and_key"
    bl_label = "Solve and Key"

    def job(self, rig: Object) -> api.Report:
        return api.solve_and_key(rig)


class SUREFOOT_OT_bake(NeedsChains, LongJob):
    """Key all enabled chains over a range of frames. The keys that it replaces can be had back with Revert Bake"""

    bl_idname = "surefoot.bake"
    bl_label = "Bake"

    frame_start: IntProperty(name="Start", description="The first frame to key", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End", description="The last frame to key", options={"SKIP_SAVE"})
    frame_step: IntProperty(name="Step", description="Frames from one key to the next", default=1, min=1)
    new_action: BoolProperty(
        name="New Action", description="Bake into a copy of the active action, and keep the original"
    )
    loop: BoolProperty(
        name="Loop", description="End on the pose of the first frame, for a target that ends where it starts"
    )
    reduce: FloatProperty(
        name="Reduce Keys",
        description="Drop keys as long as no joint moves further than this. 0 keeps all",
        min=0,
        precision=4,
        subtype="DISTANCE",
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        scene, self.interactive = context.scene, True
        given = {"frame_start": scene.frame_start, "frame_end": scene.frame_end} | self.given(
            "frame_start", "frame_end"
        )
        self.frame_start, self.frame_end = given.values()
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Bake"))

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        frames = layout.column(align=True)
        for name in ("frame_start", "frame_end", "frame_step"):
            frames.prop(self, name)
        for name in ("reduce", "loop", "new_action"):
            layout.prop(self, name)

    def work(self, rig: Object) -> Work[api.Report]:
        names = ("frame_start", "frame_end", "frame_step", "new_action", "loop", "reduce")
        ranged = self.given(*names[:2]) | {name: getattr(self, name) for name in names[2:]}
        return baking(rig, api.BakeOptions(**ranged))


class SUREFOOT_OT_revert_bake(Job):
    """Put back the keys that bakes replaced in the active action. Keys edited by hand since then stay"""

    bl_idname = "surefoot.revert_bake"
    bl_label = "Revert Bake"
    of_joints = True

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if baked_properties(rig) else f"The active action of '{rig.name}' holds no bake"

    def job(self, rig: Object) -> api.Report:
        return api.revert_bake(rig)


CLASSES = (SUREFOOT_OT_solve, SUREFOOT_OT_solve_and_key, SUREFOOT_OT_bake, SUREFOOT_OT_revert_bake)
