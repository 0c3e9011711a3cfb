"""`Object.surefoot`, and the attachment of all stored settings to Blender's types."""

from types import ModuleType
from typing import ClassVar

import bpy
from bpy.types import Context, PropertyGroup

from . import creature, locomotion, posing, retargeting
from .access import has_settings
from .actions import ActionSettings, StoredRecord
from .bones import BoneSettings, PartSettings
from .chains import ChainSettings
from .creature import BodySettings, Finding, LegSettings
from .format import format_version_property
from .locomotion import PlantSettings, WalkSettings
from .posing import PoseSettings
from .properties import Items, collection, pointer, stored, switch, text, whole
from .references import touch_reference
from .retargeting import RetargetSettings


def _go_to_finding(settings: "ObjectSettings", context: Context) -> None:
    if settings.active_finding < len(settings.findings):
        context.scene.frame_current = settings.findings[settings.active_finding].frame


@stored
class Result(PropertyGroup):
    name: str = text("Name", "The panel that shows it")
    summary: str = text("Summary", "What the last job there did")
    warnings: str = text("Warnings", "What it warned of, one a line")


@stored
class ObjectSettings(PoseSettings, PropertyGroup):
    api: ClassVar[ModuleType]  # set on registration

    format_version: int = format_version_property()
    chains: Items[ChainSettings] = collection(
        "Chains", "The IK chains of its bones, or of the objects below it", ChainSettings
    )
    active_chain: int = whole("Active Chain", "The chain shown in the panel", min=0)
    joint: PartSettings = pointer("Joint", "How the object moves as a part of a chain", PartSettings)
    legs: Items[LegSettings] = collection("Legs", "The creature's legs", LegSettings)
    active_leg: int = whole("Active Leg", "The leg shown in the panel", min=0)
    body: BodySettings = pointer("Body", "The creature's other parts", BodySettings)
    walk: WalkSettings = pointer("Walk", "How the creature walks", WalkSettings)
    plant: PlantSettings = pointer("Plant", "How a clip's feet are planted", PlantSettings)
    retarget: RetargetSettings = pointer("Retarget", "Whose motion it takes", RetargetSettings)
    unplanted: str = text(
        "Unplanted", "As JSON: the values that the last plant's keys took over from", options={"HIDDEN"}
    )
    is_scenery: bool = switch(
        "Scenery", "The command line brought this object in as a ground or path", options={"HIDDEN"}
    )
    results: Items[Result] = collection("Results", "The last report of each panel's jobs", Result)
    findings: Items[Finding] = collection("Findings", "What the last check of the feet found", Finding)
    active_finding: int = whole("Active Finding", "The finding whose frame is shown", min=0, update=_go_to_finding)


_PARTS = (
    *posing.CLASSES,
    *creature.CLASSES,
    *locomotion.CLASSES,
    *retargeting.CLASSES,
    ChainSettings,
    BoneSettings,
    PartSettings,
    Result,
)
CLASSES = (*_PARTS, ObjectSettings, StoredRecord, ActionSettings)
_OWNERS = (("Object", ObjectSettings), ("PoseBone", BoneSettings), ("Action", ActionSettings))


@bpy.app.handlers.persistent
def _touch_references(*_: object) -> None:
    for ob in bpy.data.objects:
        if ob.type == "ARMATURE" or (ob.override_library and has_settings(ob)):
            touch_reference(ob)


def attach() -> None:
    for owner, group in _OWNERS:
        getattr(bpy.types, owner).surefoot = pointer("Surefoot", "Surefoot's settings", group)
    bpy.app.handlers.save_pre.append(_touch_references)


def detach() -> None:
    bpy.app.handlers.save_pre.remove(_touch_references)
    for owner, _ in _OWNERS:
        del getattr(bpy.types, owner).surefoot
