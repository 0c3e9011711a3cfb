"""Keys a pose on the current frame, as the animator's own keys."""

from __future__ import annotations

from typing import cast

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...errors import Notice
from ...maths.rotations import to_quaternion
from ...progress import run
from ..scene import versions
from ..scene.channels import Place, to_rotation
from ..scene.checks import check_time
from ..scene.evaluation import layer_of
from . import keytable
from .layering import is_combined, write_through_layers
from .tracks import Track
from .writer import KeyWriter


def key_pose(
    scene: Scene, rig: Object, properties: list[tuple[Place, str]], key: bool | None
) -> tuple[str, tuple[Notice, ...]]:
    """Key these properties as they stand; with `key` None, those that auto-keying would.

    Returns the action's name, empty if nothing was keyed, and notes for the user.
    """
    frame = scene.frame_current_final  # under Time Stretching, the action's frame that is showing
    if key is None and scene.tool_settings.use_keyframe_insert_auto:
        properties = [(place, name) for place, name in properties if _auto_keys(scene, place, name, frame)]
    elif not key:
        return "", ()
    if not properties:
        return "", ()
    if is_combined(rig):  # what lies below the action is read by frame
        check_time(scene)
    kinds = cast(bpy.types.EnumProperty, bpy.types.Keyframe.bl_rna.properties["interpolation"]).enum_items
    interpolation = kinds[bpy.context.preferences.edit.keyframe_new_interpolation_type].value
    tracks = []
    for place, name in properties:
        values = np.array(getattr(place.owner, name), float)[:, None]
        if name.startswith("rotation") and (name == "rotation_quaternion" or is_combined(rig)):
            name, values = "rotation", to_quaternion(to_rotation(place.owner.rotation_mode, values))
        tracks.append(Track(place, name, np.array([frame]), values, interpolation))
    with KeyWriter(rig, recorded=False) as writer:
        for track in tracks:
            writer.check(track.place, track.property_name)
        run(write_through_layers(scene, writer, tracks))
        name = writer.action.name
    # Playing the new keys would undo whatever else the animator has posed and not yet keyed.
    layer_of(scene).update()
    writer.pose.restore()
    return name, tuple(writer.notes)


def _auto_keys(scene: Scene, place: Place, name: str, frame: float) -> bool:
    owner = versions.active_channels(place.ob)
    curve = owner.fcurves.find(place.path(name)) if owner else None
    if scene.tool_settings.auto_keying_mode == "REPLACE_KEYS":
        return bool(keytable.within(keytable.read_keys(curve)[:, 0], (frame, frame)).any())
    return curve is not None or not bpy.context.preferences.edit.use_keyframe_insert_available
