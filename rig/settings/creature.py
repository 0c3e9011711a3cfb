"""`Object.surefoot.legs` and `.body`: the creature as it was found, or as the animator corrected it."""

from typing import Any

from bpy.types import Action, PropertyGroup

from .properties import Floats, Items, collection, length, pointer, share, stored, switch, text, vector, whole

ROLES = (
    ("BODY", "Body", "The bone that is keyed to carry the hips", 0),
    ("ROOT", "Root", "The bone that carries everything", 1),
    ("CHEST", "Chest", "The bone that turns the shoulders against the hips", 2),
    ("HEAD", "Head", "The bone that is kept steady", 3),
    ("TAIL", "Tail", "The first bone of the tail", 4),
    ("THIGH", "Leg's Root", "The first bone of a leg", 5),
    ("FOOT", "Foot", "The bone of a leg that stands on the ground", 6),
    ("TOE", "Toe", "The bone that stays flat as the heel rises", 7),
    ("UPPER_ARM", "Upper Arm", "The first bone of an arm", 8),
    ("HAND", "Hand", "The bone at the wrist", 9),
    ("NONE", "None", "Not an arm, chest, head or tail after all", 10),
)


def _as_found() -> Any:
    return text("Found As", "What Find Legs last found here, to tell corrections from it", options={"HIDDEN"})


@stored
class ContactSettings(PropertyGroup):
    action: Action = pointer("Action", "The action in which this contact holds", Action)
    bone: str = text("Bone", "The bone that has the point")
    point: Floats = vector("Point", "The point that stands still, in the bone's space", subtype="TRANSLATION")
    frame_start: int = whole("Start", "The first frame on which the point stands still")
    frame_end: int = whole("End", "The last frame on which the point stands still")
    slides: bool = switch("Meant to Slide", "Leave this contact's slide as it is; the foot only follows the ground")
    found: str = text("Found As", "What Surefoot wrote here, to tell the animator's edits from it", options={"HIDDEN"})


@stored
class LegSettings(PropertyGroup):
    name: str = text("Name", "The leg's name in lists and reports")
    enabled: bool = switch("Plant", "Include this leg when planting", True)
    root: str = text("Root", "The leg's first bone, such as the thigh")
    foot: str = text("Foot", "The bone that stands on the ground")
    toe: str = text("Toe", "The bone that stays flat as the heel rises")
    pointed: bool = switch(
        "Pointed", "The leg stands on the end of its foot bone, as an insect's does, rather than on a sole"
    )
    control: str = text("Control", "On a control rig, the bone that is keyed to move the foot")
    heel_control: str = text("Heel Control", "On a control rig, the bone that rolls the foot about its ball")
    toe_control: str = text("Toe Control", "On a control rig, the bone that turns the toe")
    use_sole: bool = switch("Own Sole", "Use the points below, rather than finding the sole from the skin or joints")
    heel: Floats = vector("Heel", "The back of the sole, in the foot bone's space", subtype="TRANSLATION")
    tip: Floats = vector(
        "Tip", "The front of the sole, or the end of a pointed leg, in the foot bone's space", subtype="TRANSLATION"
    )
    phase: float = share("Phase", "In the Custom gait, when in the cycle this foot lands")
    contacts: Items[ContactSettings] = collection(
        "Contacts", "When this foot stands still, in each action", ContactSettings
    )
    active_contact: int = whole("Active Contact", "The contact shown in the panel", min=0)
    found: str = _as_found()


@stored
class ArmSettings(PropertyGroup):
    name: str = text("Name", "The arm's name in lists")
    root: str = text("Upper Arm", "The arm's first bone")
    hand: str = text("Hand", "The bone at the wrist")
    control: str = text("Control", "On a control rig, the bone that is keyed to move the hand")
    found: str = _as_found()


@stored
class StanceBone(PropertyGroup):
    name: str = text("Bone", "The posed bone")
    basis: Floats = vector("Pose", "Its location, quaternion and scale", [0] * 10, options={"HIDDEN"})


@stored
class BodySettings(PropertyGroup):
    bone: str = text("Body", "The bone that is keyed to carry the hips")
    root: str = text("Root", "The bone that carries everything, for travel on the root bone")
    chest: str = text("Chest", "The bone that is keyed to turn the shoulders against the hips")
    head: str = text("Head", "The bone that is keyed to keep the head steady")
    tail: str = text("Tail", "The first bone of the tail")
    forward: Floats = vector(
        "Facing", "The way the creature faces at rest, in the armature's space", (0, -1, 0), subtype="XYZ"
    )
    arms: Items[ArmSettings] = collection("Arms", "The arms that swing", ArmSettings)
    contacts: Items[ContactSettings] = collection(
        "Contacts", "When a hand, a knee, an elbow or the hips bear weight, in each action", ContactSettings
    )
    active_contact: int = whole("Active Contact", "The contact shown in the panel", min=0)
    stance: Items[StanceBone] = collection("Stance", "The pose to stand in; with none, the rest pose", StanceBone)
    stance_chosen: bool = switch("Stance Chosen", "The stance was set with Set Stance", options={"HIDDEN"})
    stance_built: bool = switch("Stance Built", "Find Legs built the stance, and may renew it", options={"HIDDEN"})
    show_roles: bool = switch("Show Roles", "Colour the bones in the viewport by what they were taken for")
    found: str = _as_found()
    doubts: str = text("Doubts", "What Find Legs was unsure of, one a line")


@stored
class Finding(PropertyGroup):
    name: str = text("Finding", "What is wrong")
    frame: int = whole("Frame", "The frame on which it is worst")
    amount: float = length("Amount", "How far off it is")


CLASSES = (ContactSettings, LegSettings, ArmSettings, StanceBone, BodySettings, Finding)
