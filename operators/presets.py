"""Saving the walk's settings as one of Blender's presets."""

from bl_operators.presets import AddPresetBase
from bpy.types import Operator

PRESET_FOLDER = "surefoot/walk"
_SAVED = (
    *("gait", "duty", "speed", "life_size", "stride", "cadence", "step_height", "foot_roll", "straight_legs"),
    *("bob", "sway", "twist", "lower_arms", "arm_swing", "steady_head", "tail", "lean"),
)


class SUREFOOT_OT_walk_preset(AddPresetBase, Operator):
    """Save the gait, steps and manner as a preset, or remove one"""

    bl_idname = "surefoot.walk_preset"
    bl_label = "Walk Preset"

    preset_menu = "SUREFOOT_PT_walk_presets"
    preset_subdir = PRESET_FOLDER
    # Whole paths: before Blender 5, `preset_defines` fails in builds on Python 3.13.
    preset_values = [f"bpy.context.object.surefoot.walk.{name}" for name in _SAVED]
