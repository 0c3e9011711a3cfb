"""Surefoot's settings on Blender's data, with their types. Blender's own stubs cannot know of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from bpy.types import Action, Object, PoseBone

if TYPE_CHECKING:
    from .actions import ActionSettings
    from .bones import BoneSettings
    from .objects import ObjectSettings


@overload
def settings_of(owner: Object) -> ObjectSettings: ...
@overload
def settings_of(owner: PoseBone) -> BoneSettings: ...
@overload
def settings_of(owner: Action) -> ActionSettings: ...
def settings_of(owner: Any) -> Any:
    return owner.surefoot
