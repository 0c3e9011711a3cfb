"""Operators that set chains up."""

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, OperatorProperties

from .. import api
from ..rig.settings.access import settings_of
from ..rig.settings.chains import GOALS
from .base import Job


class ChainJob(Job):
    of_joints = True

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return (
            ""
            if settings_of(rig).active_chain < len(settings_of(rig).chains)
            else "Add a chain, or pick one in the list"
        )


class SUREFOOT_OT_add_chain(Job):
    """Add a chain for the selected bones or objects, with a target and a pole that leave the pose as it is"""

    bl_idname = "surefoot.add_chain"
    bl_label = "Add Chain"
    of_joints = True

    goal: EnumProperty(
        name="Goal", description="What the chain does with its target", items=GOALS[:2], options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if getattr(properties, "goal", "") == "AIM":
            return (
                "Make the selected bones or objects, or else the neck and head, look at a new target in front of them"
            )
        return cls.__doc__ or ""

    def job(self, rig: Object) -> api.Report:
        return api.add_chain(rig, goal=self.goal)


class SUREFOOT_OT_remove_chain(ChainJob):
    """Remove the active chain. Its baked keys, target and pole stay"""

    bl_idname = "surefoot.remove_chain"
    bl_label = "Remove Chain"

    def job(self, rig: Object) -> api.Report:
        return api.remove_chain(rig)


class SUREFOOT_OT_move_chain(ChainJob):
    """Move the active chain up or down the list"""

    bl_idname = "surefoot.move_chain"
    bl_label = "Move Chain"

    by: IntProperty(name="Places", description="How far down the list; negative for up", default=1)

    def job(self, rig: Object) -> api.Report:
        return api.move_chain(rig, by=self.by)


class SUREFOOT_OT_mirror_chain(ChainJob):
    """Copy the active chain and its limits to the other side of the body"""

    bl_idname = "surefoot.mirror_chain"
    bl_label = "Mirror Chain"

    def job(self, rig: Object) -> api.Report:
        return api.mirror_chain(rig)


class SUREFOOT_OT_snap_chain(ChainJob):
    """Move the active chain's target and pole to where they leave the present pose as it is"""

    bl_idname = "surefoot.snap_chain"
    bl_label = "Snap to Pose"

    def job(self, rig: Object) -> api.Report:
        return api.snap_chain(rig)


CLASSES = (
    SUREFOOT_OT_add_chain,
    SUREFOOT_OT_remove_chain,
    SUREFOOT_OT_move_chain,
    SUREFOOT_OT_mirror_chain,
    SUREFOOT_OT_snap_chain,
)
