"""Operators that retarget a clip, and that keep a walk's styles."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object

from .. import api
from ..jobs.likeness.retarget import retargeting
from ..progress import Work
from ..rig.settings.access import settings_of
from .base import Job, LongJob, Replacing

_STYLE_FOLDER = "presets/surefoot/styles"


class SourceJob(Job):
    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if settings_of(rig).retarget.source else "Pick a Source"


class SUREFOOT_OT_retarget(Replacing, SourceJob, LongJob):
    """Play the source's clip on this armature, with its feet planted, in a new action"""

    bl_idname = "surefoot.retarget"
    bl_label = "Retarget"

    def work(self, rig: Object) -> Work[api.Report]:
        return retargeting(rig, self.replace)


class SUREFOOT_OT_pair_bones(SourceJob):
    """List which bone will follow which, so that they can be corrected"""

    bl_idname = "surefoot.pair_bones"
    bl_label = "Pair Bones"

    afresh: BoolProperty(name="Afresh", description="Drop the corrections", options={"SKIP_SAVE"})

    def job(self, rig: Object) -> api.Report:
        return api.pair_bones(rig, afresh=self.afresh)


class SUREFOOT_OT_add_style(Job):
    """Add a clip that takes over at its own speed, such as a run"""

    bl_idname = "surefoot.add_style"
    bl_label = "Add Style"

    def job(self, rig: Object) -> api.Report:
        return api.add_style(rig)


class SUREFOOT_OT_remove_style(Job):
    """Take the active style off the list. Its clip stays in the file"""

    bl_idname = "surefoot.remove_style"
    bl_label = "Remove Style"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        walk = settings_of(rig).walk
        return "" if walk.active_style < len(walk.more_styles) else "Pick a style in the list"

    def job(self, rig: Object) -> api.Report:
        return api.remove_style(rig)


class StyleFile:
    filepath: StringProperty(name="File", description="The preset", subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(name="Filter", description="The files shown", default="*.json", options={"HIDDEN"})


def _browse(operator: Any, context: Context, name: str) -> set[str]:
    folder = bpy.utils.user_resource("SCRIPTS", path=_STYLE_FOLDER, create=True)
    operator.filepath = operator.filepath or str(Path(folder, name))
    context.window_manager.fileselect_add(operator)
    return {"RUNNING_MODAL"}


class SUREFOOT_OT_save_style(StyleFile, Job):
    """Save the style as a preset, for any rig with the same body plan"""

    bl_idname = "surefoot.save_style"
    bl_label = "Save Style"
    bl_options = {"REGISTER"}

    check_existing: BoolProperty(name="Check", description="Warn of a file there", default=True, options={"HIDDEN"})

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if settings_of(rig).walk.style else "Pick a Style"

    def invoke(self, context: Context, event: Event) -> set[str]:
        return _browse(self, context, f"{bpy.path.clean_name(settings_of(self.subject(context)).walk.style.name)}.json")

    def job(self, rig: Object) -> api.Report:
        return api.save_style(rig, filepath=bpy.path.ensure_ext(self.filepath, ".json"))


class SUREFOOT_OT_load_style(StyleFile, Job):
    """Make a cycle for this armature from a preset, and walk like that"""

    bl_idname = "surefoot.load_style"
    bl_label = "Load Style"
    bl_options = {"UNDO"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        return _browse(self, context, "Style.json")

    def job(self, rig: Object) -> api.Report:
        return api.load_style(rig, filepath=self.filepath)


CLASSES = (
    SUREFOOT_OT_retarget,
    SUREFOOT_OT_pair_bones,
    SUREFOOT_OT_add_style,
    SUREFOOT_OT_remove_style,
    SUREFOOT_OT_save_style,
    SUREFOOT_OT_load_style,
)
