"""Stored settings for posing: holds, pick-ups, obstacles, live chains and overlays."""

from collections.abc import Callable
from math import pi, radians
from typing import TYPE_CHECKING, Any

from bpy.types import Context, Object, PropertyGroup

from ..scene.channels import holder_of
from .lists import keep_name_unique
from .properties import Items, angle, choice, collection, length, pointer, stored, switch, text, whole
from .references import remember_bone

if TYPE_CHECKING:
    from .objects import ObjectSettings

SHAPES = (
    ("SPHERE", "Sphere", "A ball around an object's origin", 0),
    ("CAPSULE", "Capsule", "A rounded rod along an object's Z axis", 1),
    ("BONE", "Bone", "A rounded rod from a bone of this armature to the next joint", 2),
    ("FLOOR", "Floor", "All below an object's XY plane or, without an object, below the world's", 3),
)
LIMITS_SHOWN = (
    ("SELECTED", "Selected", "Show the limits of the selected bones", 0),
    ("ALL", "All", "Show the limits of all visible bones", 1),
    ("NONE", "None", "Show no limits", 2),
)
CARRIES = (
    ("LEVEL", "Level", "Carry it upright in front of the body, like a mug or a box", 0),
    ("OWN", "As Animated", "Give the hand back to its own animation, and turn the prop with it, like a sword", 1),
)
LONGEST_FADE = 1_000  # frames
# Called when a rig's Live switch changes. What solves lives in a layer above this one.
live_listeners: list[Callable[[], None]] = []


def _remember_bones(group: Any, _context: Context) -> None:
    remember_bone(group.id_data, getattr(group, "bone", "") or getattr(group, "hips", ""))
    remember_bone(group.id_data, getattr(group, "other_bone", ""))
    remember_bone(getattr(group, "target", None), getattr(group, "subtarget", ""))


def _live_switched(settings: "ObjectSettings", _context: Context) -> None:
    for scene in holder_of(settings).users_scene if settings.use_live else ():
        scene.render.use_lock_interface = True  # without it, posing during a render can crash Blender
    for listener in live_listeners:
        listener()
    holder_of(settings).update_tag()


@stored
class KeepOutSettings(PropertyGroup):
    name: str = text("Name", "The obstacle's name in lists and reports", update=keep_name_unique)
    enabled: bool = switch("Enabled", "Keep the chain out of this obstacle", True)
    shape: str = choice("Shape", "What the chain keeps out of", SHAPES)
    target: Object = pointer("Object", "The object that carries the obstacle")
    bone: str = text("Bone", "The bone that the chain keeps away from", update=_remember_bones)
    radius: float = length("Radius", "The obstacle's radius in the world, whatever its object's scale")
    length: float = length("Length", "The length of the capsule's straight part in the world")


@stored
class HoldSettings(PropertyGroup):
    name: str = text("Name", "The hold's name in lists and reports", update=keep_name_unique)
    enabled: bool = switch("Enabled", "Include this hold when baking holds", True)
    bone: str = text("Bone", "The hand, foot or other bone that is held", update=_remember_bones)
    use_tail: bool = switch("At Tail", "Hold the bone's tail. Off: its head, as for a hand or foot")
    use_rotation: bool = switch("Rotation", "Hold the bone's rotation too", True)
    target: Object = pointer(
        "To",
        "The object that carries the bone along. Without one it stays still in the world, or on the deck that it is on",
    )
    subtarget: str = text("To Bone", "The bone of that object that carries it along", update=_remember_bones)
    frame_start: int = whole("Start", "The first held frame. The bone takes hold where it is on this frame", 1)
    frame_end: int = whole("End", "The last held frame", 1)
    ease_in: int = whole("Ease In", "Frames before the start over which the bone closes in", 4, min=0, max=10_000)
    ease_out: int = whole("Ease Out", "Frames after the end over which the bone lets go", 4, min=0, max=10_000)
    baked_start: int = whole("Baked From", "The first frame that its last bake keyed", options={"HIDDEN"})
    baked_end: int = whole("Baked To", "The last frame that its last bake keyed", options={"HIDDEN"})


@stored
class PickUpSettings(PropertyGroup):
    name: str = text("Name", "The pick-up's name in lists and reports", update=keep_name_unique)
    enabled: bool = switch("Enabled", "Include this pick-up when keying them", True)
    bone: str = text("Hand", "The hand that takes the prop, or its control", update=_remember_bones)
    other_bone: str = text("Other Hand", "A second hand on the same prop", update=_remember_bones)
    target: Object = pointer("Prop", "The object to pick up")
    put_down: Object = pointer(
        "Put On", "A table or floor to put it down on, or an empty at the spot. With none, it stays where it is let go"
    )
    frame_start: int = whole("Take", "The frame on which the palm meets the prop", 1)
    frame_end: int = whole("Let Go", "The frame from which the prop stays", 2)
    carry: str = choice("Carry", "Where the hand is between lifting the prop and leaving it", CARRIES)
    ease: int = whole(
        "Ease", "Frames to reach, to lift, to lower and to let go. 0 goes by the distance", min=0, max=10_000
    )
    use_fingers: bool = switch("Close Fingers", "Curl the fingers until they meet the prop", True)


@stored
class Carrier(PropertyGroup):
    name: str = text("Name", "Tells it from the others")
    rig: Object = pointer("Rig", "An armature whose pick-ups have keyed this object")


CLASSES: tuple[type, ...] = (KeepOutSettings, HoldSettings, PickUpSettings, Carrier)


@stored
class PoseSettings:
    """The posing properties of `Object.surefoot`."""

    use_anatomy: bool = switch(
        "Natural",
        "Pose as the body would, where a bone has no limit of its own: hinged elbows and knees, collarbones and spine "
        "joining in, and the weight over the pinned feet",
        True,
    )
    use_floor: bool = switch("Floor", "Keep a natural pose above the level that the feet stand on", True)
    show_balance: bool = switch("Balance", "With the Drag tool, mark the centre of mass and the ground under it", True)
    use_whole_body: bool = switch(
        "Body Gives Way", "While anything is pinned, let the spine and then the hips follow a limb at full reach", True
    )
    spine_give: float = angle(
        "Spine Give",
        "How far each trunk bone that has no limit may turn before the hips follow",
        radians(20),
        0,
        pi / 2,
    )
    hips: str = text("Hips", "The bone that carries the body. Empty: the skeleton's first fork", update=_remember_bones)
    drag_fade: int = whole(
        "Fade",
        "Key each drag over the clip, easing in and out over this many frames on either side while the feet keep "
        "their tracks. 0 changes this frame only",
        min=0,
        max=LONGEST_FADE,
    )
    holds: Items[HoldSettings] = collection(
        "Holds", "Bones held to the world or to an object over a range of frames", HoldSettings
    )
    active_hold: int = whole("Active Hold", "The hold shown in the panel", min=0)
    pick_ups: Items[PickUpSettings] = collection("Pick-Ups", "Props that the hands take and leave", PickUpSettings)
    active_pick_up: int = whole("Active Pick-Up", "The pick-up shown in the panel", min=0)
    carriers: Items[Carrier] = collection("Carriers", "On a prop: the armatures that have keyed it", Carrier)
    use_live: bool = switch(
        "Live",
        "Make the chains follow their targets as these are moved or played. Turns on Lock Interface for renders",
        update=_live_switched,
    )
    show_limits: str = choice("Limits", "Whose cones, hinge arcs and twist ranges are drawn in Pose Mode", LIMITS_SHOWN)
    show_handles: bool = switch("Limit Handles", "Show handles that drag the active bone's limit", True)
    show_pins: bool = switch("Pins", "Mark pinned joints in Pose Mode", True)
    show_gaps: bool = switch("Gaps", "Draw a line from each chain's tip to a target that it does not meet", True)
    show_obstacles: bool = switch("Obstacles", "Draw what the active chain keeps out of", True)
    show_reach: bool = switch("Reach", "Draw how near and how far the active chain can reach, limits aside")
    show_pole: bool = switch("Pole Plane", "Draw the plane in which the active chain bends towards its pole", True)
