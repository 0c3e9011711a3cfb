"""Operators that plant and check feet, and edit contacts."""

from bpy.props import BoolProperty
from bpy.types import Object

from .. import api
from ..jobs.feet.plant import planting
from ..progress import Work
from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from ..rig.settings.contacts import Bearer
from .base import Job, LongJob, Replacing
from .creature import LegJob


class ClipJob(Job):
    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return "" if active_action(rig) else f"'{rig.name}' plays no action. Give it the clip in the Action editor"


class SUREFOOT_OT_plant(Replacing, ClipJob, LongJob):
    """Fix the clip's feet to the ground, in a new action. Planting again starts from the source"""

    bl_idname = "surefoot.plant"
    bl_label = "Plant Feet"

    find_again: BoolProperty(
        name="Find Again", description="Find the contacts anew, dropping edits to them", options={"SKIP_SAVE"}
    )

    def work(self, rig: Object) -> Work[api.Report]:
        return planting(rig, self.find_again, self.replace)


class SUREFOOT_OT_check_feet(ClipJob):
    """Measure how far the feet slide, sink and float in the active action, without changing it"""

    bl_idname = "surefoot.check_feet"
    bl_label = "Check Feet"

    def job(self, rig: Object) -> api.Report:
        return api.check_feet(rig)


class SUREFOOT_OT_add_contact(LegJob):
    """Hold the active leg's foot still from this frame on, the next time it is planted"""

    bl_idname = "surefoot.add_contact"
    bl_label = "Add Contact"

    def job(self, rig: Object) -> api.Report:
        return api.add_contact(rig)


class SUREFOOT_OT_add_body_contact(ClipJob):
    """Rest the active bone's wrist, elbow, knee or hips on the ground from this frame on, when it is next planted"""

    bl_idname = "surefoot.add_body_contact"
    bl_label = "Add Body Contact"

    def job(self, rig: Object) -> api.Report:
        return api.add_body_contact(rig)


def _unpicked(rig: Object, bearer: Bearer) -> str:
    at = bearer.active_contact
    is_picked = at < len(bearer.contacts) and bearer.contacts[at].action == active_action(rig)
    return "" if is_picked else "Pick a contact in the list"


class SUREFOOT_OT_remove_contact(Job):
    """Remove the active contact"""

    bl_idname = "surefoot.remove_contact"
    bl_label = "Remove Contact"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return LegJob.obstacle(rig) or _unpicked(rig, settings_of(rig).legs[settings_of(rig).active_leg])

    def job(self, rig: Object) -> api.Report:
        return api.remove_contact(rig)


class SUREFOOT_OT_remove_body_contact(Job):
    """Remove the active contact of a hand, an elbow, a knee or the hips"""

    bl_idname = "surefoot.remove_body_contact"
    bl_label = "Remove Body Contact"

    @classmethod
    def obstacle(cls, rig: Object) -> str:
        return _unpicked(rig, settings_of(rig).body)

    def job(self, rig: Object) -> api.Report:
        return api.remove_body_contact(rig)


CLASSES = (
    SUREFOOT_OT_plant,
    SUREFOOT_OT_check_feet,
    SUREFOOT_OT_add_contact,
    SUREFOOT_OT_add_body_contact,
    SUREFOOT_OT_remove_contact,
    SUREFOOT_OT_remove_body_contact,
)
