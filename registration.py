"""Adds Surefoot to Blender, and takes it out again."""

import bpy

from . import api, operators, panels
from .operators.presets import SUREFOOT_OT_walk_preset
from .panels import contact_overlay
from .rig import settings

_CLASSES = (*settings.CLASSES, *operators.CLASSES, SUREFOOT_OT_walk_preset, *panels.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    settings.attach()
    operators.posing.attach()
    panels.posing.attach()
    contact_overlay.attach()
    settings.ObjectSettings.api = api  # the module's name differs between an extension and a pip install


def unregister() -> None:
    contact_overlay.detach()
    panels.posing.detach()
    operators.posing.detach()
    settings.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
