"""`Object.surefoot`, and the attachment of all stored settings to Blender's types."""

import bpy
from bpy.types import Context, PropertyGroup

from ..keys.records import ActionSettings, StoredRecord
from . import creature as leg_settings
from . import locomotion as walk_settings
from . import posing as pose_settings
from .bones import BoneSettings
from .chains import ChainSettings
from .format import format_version_property
from .properties import collection, pointer, switch, whole
from .references import touch_reference


def _go_to_finding(settings: "ObjectSettings", context: Context) -> None:
    if settings.active_finding < len(settings.findings):
        context.scene.frame_current = settings.findings[settings.active_finding].frame


class ObjectSettings(pose_settings.PoseSettings, PropertyGroup):
    format_version: format_version_property()
    chains: collection("Chains", "The armature's IK chains", ChainSettings)
    active_chain: whole("Active Chain", "The chain shown in the panel", min=0)
    legs: collection("Legs", "The creature's legs", leg_settings.LegSettings)
    active_leg: whole("Active Leg", "The leg shown in the panel", min=0)
    body: pointer("Body", "The creature's other parts", leg_settings.BodySettings)
    walk: pointer("Walk", "How the creature walks", walk_settings.WalkSettings)
    plant: pointer("Plant", "How a clip's feet are planted", walk_settings.PlantSettings)
    is_scenery: switch("Scenery", "The command line brought this object in as a ground or path", options={"HIDDEN"})
    findings: collection("Findings", "What the last check of the feet found", leg_settings.Finding)
    active_finding: whole("Active Finding", "The finding whose frame is shown", min=0, update=_go_to_finding)


_PARTS = (*pose_settings.CLASSES, *leg_settings.CLASSES, *walk_settings.CLASSES, ChainSettings, BoneSettings)
CLASSES = (*_PARTS, ObjectSettings, StoredRecord, ActionSettings)
_OWNERS = (("Object", ObjectSettings), ("PoseBone", BoneSettings), ("Action", ActionSettings))


@bpy.app.handlers.persistent
def _touch_references(*_: object) -> None:
    for ob in bpy.data.objects:
        if ob.type == "ARMATURE":
            touch_reference(ob)


def attach() -> None:
    for owner, group in _OWNERS:
        getattr(bpy.types, owner).surefoot = pointer("Surefoot", "Surefoot's settings", group)
    bpy.app.handlers.save_pre.append(_touch_references)


def detach() -> None:
    bpy.app.handlers.save_pre.remove(_touch_references)
    for owner, _ in _OWNERS:
        del getattr(bpy.types, owner).surefoot
