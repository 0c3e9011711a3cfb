"""Operators that find and correct the creature."""

from bpy.props import BoolProperty, EnumProperty
from bpy.types import Object

from .. import api
from ..rig.scene.selection import selected_bones
from ..rig.settings.access import settings_of
from ..rig.settings.creature import ROLES
from .base import Job


class LegJob(Job):
    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return (
            ""
            if settings_of(rig).active_leg < len(settings_of(rig).legs)
            else "Use Find Legs, and pick one in the list"
        )


class SUREFOOT_OT_detect_legs(Job):
    """Find the legs, body, facing, head, tail and arms from the shape of the skeleton, keeping corrections"""

    bl_idname = "surefoot.detect_legs"
    bl_label = "Find Legs"

    afresh: BoolProperty(
        name="Start Over", description="Drop all corrections, rather than keeping them", options={"SKIP_SAVE"}
    )

    def job(self, rig: Object) -> api.Report:
        return api.detect_legs(rig, afresh=self.afresh)


class SUREFOOT_OT_set_role(Job):
    """Say what the selected bone is"""

    bl_idname = "surefoot.set_role"
    bl_label = "Set Role"

    role: EnumProperty(name="Role", description="What the bone is", items=ROLES)

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if len(selected_bones(rig)) == 1 else "Select one bone in Pose Mode"

    def job(self, rig: Object) -> api.Report:
        return api.set_role(rig, role=self.role)


class SUREFOOT_OT_add_leg(Job):
    """Add a leg from the selected bones"""

    bl_idname = "surefoot.add_leg"
    bl_label = "Add Leg"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if selected_bones(rig) else "Select a leg's bones, from thigh to foot, in Pose Mode"

    def job(self, rig: Object) -> api.Report:
        return api.add_leg(rig)


class SUREFOOT_OT_remove_leg(LegJob):
    """Remove the active leg and its contacts"""

    bl_idname = "surefoot.remove_leg"
    bl_label = "Remove Leg"

    def job(self, rig: Object) -> api.Report:
        return api.remove_leg(rig)


class SUREFOOT_OT_set_stance(Job):
    """Choose the pose that the creature stands in, and walks from"""

    bl_idname = "surefoot.set_stance"
    bl_label = "Set Stance"

    rest: BoolProperty(
        name="Rest Pose", description="Use the rest pose, rather than the present one", options={"SKIP_SAVE"}
    )
    automatic: BoolProperty(
        name="Automatic", description="Use the rest pose if it stands, and else build a stance", options={"SKIP_SAVE"}
    )

    def job(self, rig: Object) -> api.Report:
        return api.set_stance(rig, rest=self.rest, automatic=self.automatic)


CLASSES = (
    SUREFOOT_OT_detect_legs,
    SUREFOOT_OT_set_role,
    SUREFOOT_OT_add_leg,
    SUREFOOT_OT_remove_leg,
    SUREFOOT_OT_set_stance,
)
