"""Operators that walk."""

from bpy.types import Object

from .. import api
from ..jobs.walk import walking
from ..progress import Work
from ..rig.settings.access import settings_of
from .base import LongJob


class SUREFOOT_OT_walk(LongJob):
    """Bake a walk along the path, after the leader, or as a cycle, into a new action"""

    bl_idname = "surefoot.walk"
    bl_label = "Walk"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        settings = settings_of(rig).walk
        ready = settings.path or settings.leader or settings.cycle != "NONE"
        return "" if ready else f"Pick a Path or a Leader for '{rig.name}', or turn on Cycle"

    def work(self, rig: Object) -> Work[api.Report]:
        return walking(rig)


CLASSES = (SUREFOOT_OT_walk,)
