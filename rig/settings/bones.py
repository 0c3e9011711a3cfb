"""`PoseBone.surefoot`, and its like for a part of a machine, `Object.surefoot.joint`."""

from math import pi, radians
from typing import Any

from bpy.types import Context, Object, PropertyGroup
from mathutils import Vector

from ..joints.links import link_direction
from ..scene.channels import Joint, holder_of
from .access import joint_settings
from .format import stamp_format
from .properties import Floats, angle, choice, number, pointer, stored, switch, text, vector

LIMITS = (
    ("BONE", "Its Own", "Obey a bone's Inverse Kinematics panel, or the rotation locks of an object", 0),
    ("CONE", "Cone", "Swing within four angles, and twist within a range", 1),
    ("HINGE", "Hinge", "Turn about one axis, within a range", 2),
    ("SLIDE", "Slide", "Move along one axis, within a range, and do not turn", 4),
    ("FIXED", "Fixed", "Keep its own pose", 3),
)
PINS = (
    ("NONE", "Free", "The joint goes wherever the bones above it take it", 0),
    ("POSITION", "Position", "The joint stays in place while others are dragged", 1),
    ("BOTH", "Position and Rotation", "The joint stays in place, and its bone keeps its rotation in the world", 2),
)
_FURTHEST = 1e6  # world units


def weight(label: str, tooltip: str) -> Any:
    return number(label, tooltip, 1.0, min=0.01, max=10, soft_min=0.1, soft_max=2, subtype="FACTOR")


def _travel(label: str, tooltip: str, default: float) -> Any:
    return number(label, tooltip, default, min=-_FURTHEST, max=_FURTHEST, subtype="DISTANCE")


def _turn_new_cone(settings: Any, _context: Context) -> None:
    holder = holder_of(settings)
    stamp_format(holder)
    if settings.limit == "CONE" and not settings.is_property_set("cone_rotation"):
        joints: list[Joint] = [*(holder.pose.bones if holder.pose else ()), holder]
        joint = next(joint for joint in joints if joint_settings(joint) == settings)
        settings.cone_rotation = Vector((0, 1, 0)).rotation_difference(link_direction(joint)).to_euler()


@stored
class JointSettings:
    limit: str = choice("Limit", "How this joint may move in a chain", LIMITS, update=_turn_new_cone)
    cone_x_min: float = angle("X Min", "The widest swing about -X", radians(-45), high=0)
    cone_x_max: float = angle("X Max", "The widest swing about +X", radians(45), low=0)
    cone_z_min: float = angle("Z Min", "The widest swing about -Z", radians(-45), high=0)
    cone_z_max: float = angle("Z Max", "The widest swing about +Z", radians(45), low=0)
    cone_rotation: Floats = vector(
        "Turn Cone", "Turn the cone, for a bone whose Y axis does not run along the limb", subtype="EULER"
    )
    twist_min: float = angle("Twist Min", "The lowest twist about the bone", -pi)
    twist_max: float = angle("Twist Max", "The highest twist about the bone", pi)
    hinge_axis: Floats = vector("Axis", "The hinge's axis, in the joint's rest frame", (1, 0, 0), subtype="XYZ")
    hinge_min: float = angle("Min", "The hinge's lowest angle", -pi, -2 * pi, 2 * pi)
    hinge_max: float = angle("Max", "The hinge's highest angle", pi, -2 * pi, 2 * pi)
    slide_axis: Floats = vector("Axis", "The way that it slides, in its rest frame", (0, 1, 0), subtype="XYZ")
    slide_min: float = _travel("Min", "The least world length that it slides from its rest place", 0)
    slide_max: float = _travel("Max", "The most world length that it slides from its rest place", 1)
    pole_target: Object = pointer("Joint Pole", "An object that pulls this joint towards it, in a long chain")

    former_names: str = text("Former Names", "As JSON: what it was called before", options={"HIDDEN"})
    is_blended: bool = switch("Blended", "The pose is a blend or stretch of the one below", options={"HIDDEN"})
    posed_from: Floats = vector("Posed From", "Rotation and scale before the last solve", [0] * 7, options={"HIDDEN"})
    posed_to: Floats = vector("Posed To", "Rotation and scale after the last solve", [0] * 7, options={"HIDDEN"})
    slid_from: Floats = vector("Slid From", "The location before the last solve", options={"HIDDEN"})
    slid_to: Floats = vector("Slid To", "The location after the last solve", options={"HIDDEN"})


@stored
class BoneSettings(JointSettings, PropertyGroup):
    pin: str = choice("Pin", "What stays as it is while other joints are dragged or held", PINS)
    use_pin_tail: bool = switch("At Tail", "Pin the bone's tail. Off: its head, as for a hand or foot")
    pin_weight: float = weight("Weight", "How hard this pin holds when pins cannot all be kept")

    known_as: str = text("Known As", "The name that settings refer to this bone by", options={"HIDDEN"})
    unplanted: str = text(
        "Unplanted", "As JSON: the values that the last plant's keys took over from", options={"HIDDEN"}
    )


@stored
class PartSettings(JointSettings, PropertyGroup):
    rest_location: Floats = vector("Rest Location", "The location that a slide counts from", subtype="TRANSLATION")
    rest_rotation: Floats = vector("Rest Rotation", "The rotation that a hinge or cone counts from", subtype="EULER")
