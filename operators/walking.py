"""Operators that walk."""

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Context, Object

from .. import api
from ..jobs.feet.walk import walking, walking_crowd
from ..jobs.feet.walk_set import baking_set
from ..progress import Work
from ..rig.editing.shots import listed_shots
from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from ..rig.settings.presets import PRESETS
from .base import Job, LongJob, Replacing


def _has_a_way(rig: Object) -> bool:
    settings = settings_of(rig).walk
    return bool(settings.path or settings.leader or settings.cycle != "NONE")


def crowd_with(context: Context, rig: Object) -> list[Object]:
    """If the rig is selected, the other selected armatures that have a way to go walk with it."""
    selected = context.view_layer.objects.selected.values() if rig.select_get() else []
    others = [ob for ob in selected if ob.type == "ARMATURE" and ob != rig and _has_a_way(ob)]
    return [rig, *sorted(others, key=lambda ob: ob.name)]


class SUREFOOT_OT_walk(Replacing, LongJob):
    """Bake a walk along the path, after the leader, or as a cycle, into a new action, for each selected armature"""

    bl_idname = "surefoot.walk"
    bl_label = "Walk"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if _has_a_way(rig) else f"Pick a Path or a Leader for '{rig.name}', or turn on Cycle"

    def work(self, rig: Object) -> Work[api.Report]:
        crowd = crowd_with(bpy.context, rig)
        return walking_crowd(crowd, self.replace) if len(crowd) > 1 else walking(rig, self.replace)


class SUREFOOT_OT_walk_set(Replacing, LongJob):
    """Bake looping actions to idle, walk, run, back, strafe and turn: in place, unless Cycle is Root Motion"""

    bl_idname = "surefoot.walk_set"
    bl_label = "Game Set"

    def work(self, rig: Object) -> Work[api.Report]:
        return baking_set(rig, self.replace)


class SUREFOOT_OT_use_preset(Job):
    """Set the gait, steps and manner to those of a preset that Surefoot ships"""

    bl_idname = "surefoot.use_preset"
    bl_label = "Use Preset"

    preset: EnumProperty(
        name="Preset",
        description="The way to walk",
        items=[(name, name.title(), own.about, own.number - 1) for name, own in PRESETS.items()],
    )

    def job(self, rig: Object) -> api.Report:
        return api.use_preset(rig, self.preset)


class ShotJob(Job):
    shot: IntProperty(name="Shot", description="Its number; by default the current one", min=1, options={"SKIP_SAVE"})

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if listed_shots(active_action(rig)) else f"'{rig.name}' plays no walk"


class SUREFOOT_OT_use_shot(ShotJob):
    """Go back to the settings of this shot, to change them and walk it again"""

    bl_idname = "surefoot.use_shot"
    bl_label = "Pick Shot"

    def job(self, rig: Object) -> api.Report:
        return api.use_shot(rig, **self.given("shot"))


class SUREFOOT_OT_remove_shot(Replacing, ShotJob):
    """Take this shot out, and bring back the acting that it covered"""

    bl_idname = "surefoot.remove_shot"
    bl_label = "Remove Shot"

    def job(self, rig: Object) -> api.Report:
        return api.remove_shot(rig, **self.given("shot", "replace"))


class SUREFOOT_OT_clear_results(Job):
    """Remove the walks and plants that newer ones have taken over from, unless they are in use, renamed or edited"""

    bl_idname = "surefoot.clear_results"
    bl_label = "Clear Old Results"

    edited: BoolProperty(
        name="Edited Too",
        description="Also remove old results that were edited, and those of version 1.0, which may have been",
        options={"SKIP_SAVE"},
    )

    def job(self, rig: Object) -> api.Report:
        return api.clear_results(rig, edited=self.edited)


CLASSES = (
    SUREFOOT_OT_walk,
    SUREFOOT_OT_walk_set,
    SUREFOOT_OT_use_preset,
    SUREFOOT_OT_use_shot,
    SUREFOOT_OT_remove_shot,
    SUREFOOT_OT_clear_results,
)
