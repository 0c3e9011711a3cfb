"""`Object.surefoot`, and the attachment of all stored settings to Blender's types."""

import bpy
from bpy.types import PropertyGroup

from . import pose_settings
from .bone_settings import BoneSettings
from .chain_settings import ChainSettings
from .format import format_version_property
from .properties import collection, pointer, whole
from .records import ActionSettings, StoredRecord
from .upkeep import touch_reference


class ObjectSettings(pose_settings.PoseSettings, PropertyGroup):
    format_version: format_version_property()
    chains: collection("Chains", "The armature's IK chains", ChainSettings)
    active_chain: whole("Active Chain", "The chain shown in the panel", min=0)


CLASSES = (*pose_settings.CLASSES, ChainSettings, BoneSettings, ObjectSettings, StoredRecord, ActionSettings)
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
