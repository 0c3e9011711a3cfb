"""`Object.surefoot.legs` and `.body`: the creature as it was found, or as the animator corrected it."""

from bpy.types import Action, PropertyGroup

from .properties import collection, length, pointer, share, switch, text, vector, whole


class ContactSettings(PropertyGroup):
    action: pointer("Action", "The action in which this contact holds", Action)
    bone: text("Bone", "The bone that has the point")
    point: vector("Point", "The point that stands still, in the bone's space", subtype="TRANSLATION")
    frame_start: whole("Start", "The first frame on which the point stands still")
    frame_end: whole("End", "The last frame on which the point stands still")
    slides: switch("Meant to Slide", "Leave this contact's slide as it is; the foot only follows the ground")
    found: text("Found As", "What Surefoot wrote here, to tell the animator's edits from it", options={"HIDDEN"})


class LegSettings(PropertyGroup):
    name: text("Name", "The leg's name in lists and reports")
    enabled: switch("Plant", "Include this leg when planting", True)
    root: text("Root", "The leg's first bone, such as the thigh")
    foot: text("Foot", "The bone that stands on the ground")
    toe: text("Toe", "The bone that stays flat as the heel rises")
    pointed: switch("Pointed", "The leg stands on the end of its foot bone, as an insect's does, rather than on a sole")
    control: text("Control", "On a control rig, the bone that is keyed to move the foot")
    heel_control: text("Heel Control", "On a control rig, the bone that rolls the foot about its ball")
    toe_control: text("Toe Control", "On a control rig, the bone that turns the toe")
    use_sole: switch("Own Sole", "Use the points below, rather than finding the sole from the skin or joints")
    heel: vector("Heel", "The back of the sole, in the foot bone's space", subtype="TRANSLATION")
    tip: vector(
        "Tip", "The front of the sole, or the end of a pointed leg, in the foot bone's space", subtype="TRANSLATION"
    )
    phase: share("Phase", "In the Custom gait, when in the cycle this foot lands")
    contacts: collection("Contacts", "When this foot stands still, in each action", ContactSettings)
    active_contact: whole("Active Contact", "The contact shown in the panel", min=0)


class ArmSettings(PropertyGroup):
    name: text("Name", "The arm's name in lists")
    root: text("Upper Arm", "The arm's first bone")
    hand: text("Hand", "The bone at the wrist")
    control: text("Control", "On a control rig, the bone that is keyed to move the hand")


class StanceBone(PropertyGroup):
    name: text("Bone", "The posed bone")
    basis: vector("Pose", "Its location, quaternion and scale", [0] * 10, options={"HIDDEN"})


class BodySettings(PropertyGroup):
    bone: text("Body", "The bone that is keyed to carry the hips")
    root: text("Root", "The bone that carries everything, for travel on the root bone")
    chest: text("Chest", "The bone that is keyed to turn the shoulders against the hips")
    head: text("Head", "The bone that is keyed to keep the head steady")
    tail: text("Tail", "The first bone of the tail")
    forward: vector("Facing", "The way the creature faces at rest, in the armature's space", (0, -1, 0), subtype="XYZ")
    arms: collection("Arms", "The arms that swing", ArmSettings)
    stance: collection("Stance", "The pose to stand in; with none, the rest pose", StanceBone)
    doubts: text("Doubts", "What Find Legs was unsure of, one a line")


class Finding(PropertyGroup):
    name: text("Finding", "What is wrong")
    frame: whole("Frame", "The frame on which it is worst")
    amount: length("Amount", "How far off it is")


CLASSES = (ContactSettings, LegSettings, ArmSettings, StanceBone, BodySettings, Finding)
