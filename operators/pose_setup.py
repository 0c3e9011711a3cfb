"""Operators for pins, obstacles and limits."""

from bpy.props import EnumProperty
from bpy.types import Object

from .. import api
from ..rig.ik.pins import pinned_bones
from ..rig.scene.selection import selected_bones
from ..rig.settings.bones import PINS
from ..rig.settings.posing import SHAPES
from .base import Job
from .chains import ChainJob


class NeedsBones(Job):
    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if selected_bones(rig) else "Select bones in Pose Mode"


class SUREFOOT_OT_pin(NeedsBones):
    """Keep the selected bones where they are while other joints are dragged"""

    bl_idname = "surefoot.pin"
    bl_label = "Pin Selected"

    kind: EnumProperty(name="Pin", description="What stays as it is", items=PINS, default="BOTH")

    def job(self, rig: Object) -> api.Report:
        return api.pin(rig, kind=self.kind)


class SUREFOOT_OT_clear_pins(Job):
    """Free all pinned bones"""

    bl_idname = "surefoot.clear_pins"
    bl_label = "Clear Pins"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if pinned_bones(rig) else "Nothing is pinned"

    def job(self, rig: Object) -> api.Report:
        return api.clear_pins(rig)


class SUREFOOT_OT_add_keep_out(ChainJob):
    """Add something for the active chain to stay outside of"""

    bl_idname = "surefoot.add_keep_out"
    bl_label = "Add Obstacle"

    shape: EnumProperty(name="Shape", description="What the chain keeps out of", items=SHAPES)

    def job(self, rig: Object) -> api.Report:
        return api.add_keep_out(rig, shape=self.shape)


class SUREFOOT_OT_remove_keep_out(ChainJob):
    """Remove the active obstacle from the chain. Its object stays"""

    bl_idname = "surefoot.remove_keep_out"
    bl_label = "Remove Obstacle"

    def job(self, rig: Object) -> api.Report:
        return api.remove_keep_out(rig)


CLASSES = (
    SUREFOOT_OT_pin,
    SUREFOOT_OT_clear_pins,
    SUREFOOT_OT_add_keep_out,
    SUREFOOT_OT_remove_keep_out,
)
