"""Operators that walk."""

from bpy.props import EnumProperty
from bpy.types import Object

from .. import api
from ..jobs.feet.walk import walking
from ..jobs.feet.walk_set import baking_set
from ..progress import Work
from ..rig.settings.access import settings_of
from ..rig.settings.presets import PRESETS
from .base import Job, LongJob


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


class SUREFOOT_OT_walk_set(LongJob):
    """Bake looping actions to idle, walk, run, back, strafe and turn: in place, unless Cycle is Root Motion"""

    bl_idname = "surefoot.walk_set"
    bl_label = "Game Set"

    def work(self, rig: Object) -> Work[api.Report]:
        return baking_set(rig)


class SUREFOOT_OT_use_preset(Job):
    """Set the gait, steps and manner to those of a preset that Surefoot ships"""

    bl_idname = "surefoot.use_preset"
    bl_label = "Use Preset"

    preset: EnumProperty(
        name="Preset",
        description="The way to walk",
        items=[(name, name.title(), own.about, number) for number, (name, own) in enumerate(PRESETS.items())],
    )

    def job(self, rig: Object) -> api.Report:
        return api.use_preset(rig, self.preset)


CLASSES = (SUREFOOT_OT_walk, SUREFOOT_OT_walk_set, SUREFOOT_OT_use_preset)
