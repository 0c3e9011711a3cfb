"""Surefoot's settings on Blender's data, with their types. Blender's own stubs cannot know of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from bpy.types import Action, Object, PoseBone

if TYPE_CHECKING:
    from .actions import ActionSettings
    from .bones import BoneSettings, PartSettings
    from .objects import ObjectSettings


@overload
def settings_of(owner: Object) -> ObjectSettings: ...
@overload
def settings_of(owner: PoseBone) -> BoneSettings: ...
@overload
def settings_of(owner: Action) -> ActionSettings: ...
def settings_of(owner: Any) -> Any:
    return owner.surefoot


def joint_settings(joint: PoseBone | Object) -> BoneSettings | PartSettings:
    return settings_of(joint) if isinstance(joint, PoseBone) else settings_of(joint).joint


def has_settings(ob: Object) -> bool:
    """Reading an object's settings makes them, so a search of a whole scene asks this first."""
    return bool(ob.is_property_set("surefoot", ghost=False))


def is_machine(ob: Object) -> bool:
    """Whether it is no armature, and has chains of objects."""
    return ob.type != "ARMATURE" and has_settings(ob) and len(settings_of(ob).chains) > 0
