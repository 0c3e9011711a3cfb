"""Operators for pins, holds, obstacles and limits."""

from math import pi

from bpy.props import EnumProperty, FloatProperty
from bpy.types import Object

from .. import api
from ..jobs.bake_holds import baking_holds
from ..jobs.limits import MARGIN
from ..progress import Work
from ..rig.ik.pins import pinned_bones
from ..rig.scene.selection import selected_bones
from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from ..rig.settings.bones import PINS
from ..rig.settings.posing import SHAPES
from .base import Job, LongJob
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


class SUREFOOT_OT_add_hold(NeedsBones):
    """Hold each selected bone where it is now, from this frame on"""

    bl_idname = "surefoot.add_hold"
    bl_label = "Add Hold"

    def job(self, rig: Object) -> api.Report:
        return api.add_hold(rig)


class SUREFOOT_OT_remove_hold(Job):
    """Remove the active hold. Its baked keys stay"""

    bl_idname = "surefoot.remove_hold"
    bl_label = "Remove Hold"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if settings_of(rig).active_hold < len(settings_of(rig).holds) else "Pick a hold in the list"

    def job(self, rig: Object) -> api.Report:
        return api.remove_hold(rig)


class SUREFOOT_OT_bake_holds(LongJob):
    """Key all enabled holds. The keys that it replaces can be had back with Revert Bake"""

    bl_idname = "surefoot.bake_holds"
    bl_label = "Bake Holds"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if any(hold.enabled for hold in settings_of(rig).holds) else "Add a hold, or enable one"

    def work(self, rig: Object) -> Work[api.Report]:
        return baking_holds(rig)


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
    SUREFOOT_OT_add_hold,
    SUREFOOT_OT_remove_hold,
    SUREFOOT_OT_bake_holds,
    SUREFOOT_OT_add_keep_out,
    SUREFOOT_OT_remove_keep_out,
    SUREFOOT_OT_find_limits,
    SUREFOOT_OT_fit_limits,
    SUREFOOT_OT_copy_limits,
    SUREFOOT_OT_mirror_limits,
)
