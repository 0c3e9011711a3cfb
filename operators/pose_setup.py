"""Operators for pins, obstacles and limits."""

from math import pi

from bpy.props import EnumProperty, FloatProperty
from bpy.types import Object

from .. import api
from ..jobs.limits import MARGIN
from ..rig.ik.pins import pinned_bones
from ..rig.scene.selection import selected_bones
from ..rig.scene.versions import active_action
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


class SUREFOOT_OT_find_limits(Job):
    """Give each joint that has no limit the hinge or cone of its anatomy, for you to edit and for chains to obey"""

    bl_idname = "surefoot.find_limits"
    bl_label = "Limits from Anatomy"

    def job(self, rig: Object) -> api.Report:
        return api.find_limits(rig)


class SUREFOOT_OT_fit_limits(Job):
    """Give the selected bones, or all if none is, the cones and hinges that hold their motion in the active action"""

    bl_idname = "surefoot.fit_limits"
    bl_label = "Fit to Action"

    margin: FloatProperty(
        name="Margin", description="How much wider than the motion", default=MARGIN, min=0, max=pi / 2, subtype="ANGLE"
    )

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if active_action(rig) else f"'{rig.name}' has no active action"

    def job(self, rig: Object) -> api.Report:
        return api.fit_limits(rig, margin=min(self.margin, pi / 2))


class SUREFOOT_OT_copy_limits(Job):
    """Give the other selected bones the active bone's limit"""

    bl_idname = "surefoot.copy_limits"
    bl_label = "Copy Limit"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if len(selected_bones(rig)) > 1 else "Select the bones to copy to, and then the one to copy from"

    def job(self, rig: Object) -> api.Report:
        return api.copy_limits(rig)


class SUREFOOT_OT_mirror_limits(NeedsBones):
    """Give the selected bones' twins on the other side the same limits, in mirror image"""

    bl_idname = "surefoot.mirror_limits"
    bl_label = "Mirror Limits"

    def job(self, rig: Object) -> api.Report:
        return api.mirror_limits(rig)


CLASSES = (
    SUREFOOT_OT_pin,
    SUREFOOT_OT_clear_pins,
    SUREFOOT_OT_add_keep_out,
    SUREFOOT_OT_remove_keep_out,
    SUREFOOT_OT_find_limits,
    SUREFOOT_OT_fit_limits,
    SUREFOOT_OT_copy_limits,
    SUREFOOT_OT_mirror_limits,
)
