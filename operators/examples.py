"""The operator that adds an example."""

from bpy.props import EnumProperty
from bpy.types import Context, Object

from .. import api
from .base import Job

_EXAMPLES = (
    ("CRAWLER", "Eight Legs on Rough Ground", "A crawler walks a winding path over hills", 0),
    ("QUADRUPED", "Four Legs on Rough Ground", "A quadruped walks a winding path over hills", 1),
    ("BIPED", "Two Legs on Rough Ground", "A biped walks a winding path over hills", 2),
    ("CLIMB", "Up and Down Stairs", "A biped climbs house stairs, waits at a mark, and comes down", 5),
    ("WALL", "Over a Wall", "A crawler clings to a wall, round inside and outside corners", 6),
    ("JUMP", "Jumps", "A quadruped jumps a hurdle, a ditch and a ledge", 7),
    ("STAIRS", "Planted on Stairs", "A flat walk before and after Plant Feet", 3),
    ("ROBOT", "Robot Arm", "A six-axis arm writes a word on a board", 4),
)


class SUREFOOT_OT_add_example(Job):
    """Add a baked example to the scene"""

    bl_idname = "surefoot.add_example"
    bl_label = "Add Example"

    example: EnumProperty(name="Example", description="Which example to add", items=_EXAMPLES)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object or Pose Mode")
        return context.mode in ("OBJECT", "POSE")

    def job(self, rig: Object) -> api.Report:
        return api.add_example(self.example)


CLASSES = (SUREFOOT_OT_add_example,)
