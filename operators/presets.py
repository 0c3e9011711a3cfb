"""Saving the walk's settings as one of Blender's presets."""

from bl_operators.presets import AddPresetBase
from bpy.types import Operator

from ..rig.settings.presets import MANNER, OF_THE_RIG

PRESET_FOLDER = "surefoot/walk"


class SUREFOOT_OT_walk_preset(AddPresetBase, Operator):
    """Save the gait, steps and manner as a preset, or remove one"""

    bl_idname = "surefoot.walk_preset"
    bl_label = "Walk Preset"

    preset_menu = "SUREFOOT_PT_walk_presets"
    preset_subdir = PRESET_FOLDER
    # Whole paths: before Blender 5, `preset_defines` fails in builds on Python 3.13.
    preset_values = [f"bpy.context.object.surefoot.walk.{name}" for name in (*MANNER, *OF_THE_RIG)]
