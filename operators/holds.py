"""Operators for holds and pick-ups."""

import bpy
from bpy.types import Object

from .. import api
from ..jobs.bake_holds import baking_holds
from ..jobs.props.pick_up import picking_up
from ..progress import Work
from ..rig.settings.access import settings_of
from .base import Job, LongJob
from .pose_setup import NeedsBones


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


class SUREFOOT_OT_add_pick_up(NeedsBones):
    """Let the selected hand, or two, take a prop on this frame. If one other object is selected, that is the prop"""

    bl_idname = "surefoot.add_pick_up"
    bl_label = "Add Pick-Up"

    def job(self, rig: Object) -> api.Report:
        selected = bpy.context.view_layer.objects.selected.values()
        others = [ob for ob in selected if ob != rig and ob.find_armature() != rig]
        return api.add_pick_up(rig, target=others[0] if len(others) == 1 else None)


class SUREFOOT_OT_remove_pick_up(Job):
    """Remove the active pick-up. Its keys stay until you use Pick Up again, or Revert Bake"""

    bl_idname = "surefoot.remove_pick_up"
    bl_label = "Remove Pick-Up"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if settings_of(rig).active_pick_up < len(settings_of(rig).pick_ups) else "Choose one in the list"

    def job(self, rig: Object) -> api.Report:
        return api.remove_pick_up(rig)


class SUREFOOT_OT_pick_up(LongJob):
    """Key all enabled pick-ups anew, on the rig and on the props. Revert Bake takes the keys out again"""

    bl_idname = "surefoot.pick_up"
    bl_label = "Pick Up"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if any(entry.enabled for entry in settings_of(rig).pick_ups) else "Add a pick-up, or enable one"

    def work(self, rig: Object) -> Work[api.Report]:
        return picking_up(rig, {})


CLASSES = (
    SUREFOOT_OT_add_hold,
    SUREFOOT_OT_remove_hold,
    SUREFOOT_OT_bake_holds,
    SUREFOOT_OT_add_pick_up,
    SUREFOOT_OT_remove_pick_up,
    SUREFOOT_OT_pick_up,
)
