"""Adds Surefoot to Blender, and takes it out again."""

from pathlib import Path
from typing import Any

import bpy

from . import api, cli, operators, panels
from .jobs import live
from .jobs.editing import live_preview, results
from .operators import drag_tool
from .operators.presets import SUREFOOT_OT_walk_preset
from .panels import overlay
from .rig.settings import objects

_CLASSES = (*objects.CLASSES, *operators.CLASSES, SUREFOOT_OT_walk_preset, *panels.CLASSES)
_ATTACHED = (objects, drag_tool, live, live_preview, results, overlay)
_FOLDER = str(Path(__file__).parent)  # Blender looks in its presets/
_commands: list[object] = []


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _ATTACHED:
        module.attach()
    bpy.utils.register_preset_path(_FOLDER)
    add_command: Any = bpy.utils.register_cli_command
    _commands.append(add_command("surefoot", cli.in_blender))
    objects.ObjectSettings.api = api  # the module's name differs between an extension and a pip install


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
    bpy.utils.unregister_preset_path(_FOLDER)
    for module in reversed(_ATTACHED):
        module.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
