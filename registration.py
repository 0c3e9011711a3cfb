"""Adds Surefoot to Blender, and takes it out again."""

import bpy

from . import api, operators, panels
from .api import live
from .operators import drag_tool
from .operators.presets import SUREFOOT_OT_walk_preset
from .panels import overlay
from .rig import settings

_CLASSES = (*settings.CLASSES, *operators.CLASSES, SUREFOOT_OT_walk_preset, *panels.CLASSES)
_ATTACHED = (settings, drag_tool, live, overlay)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _ATTACHED:
        module.attach()
    settings.ObjectSettings.api = api  # the module's name differs between an extension and a pip install


def unregister() -> None:
    for module in reversed(_ATTACHED):
        module.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
