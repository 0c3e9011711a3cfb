"""Keys a pose on the current frame, or a change over some frames, as the animator's own keys."""

from __future__ import annotations

from typing import cast

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from ...errors import Code, Notice, SurefootError
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array
from ...progress import run
from ..scene import versions
from ..scene.channels import Place, to_rotation
from ..scene.checks import check_time
from ..scene.dependencies import Dependencies, uses_nla
from ..scene.evaluation import layer_of
from ..scene.motion import Wanted
from ..scene.sampling import read_now
from . import keytable
from .cutting import cut_out
from .layering import is_combined, write_through_layers
from .tracks import Track
from .writer import KeyWriter
from .writers import KeyWriters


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
    objects = list(dict.fromkeys(place.ob for place, _ in properties))
    if any(map(is_combined, objects)):  # what lies below the action is read by frame
        check_time(scene)
    kinds = cast(bpy.types.EnumProperty, bpy.types.Keyframe.bl_rna.properties["interpolation"]).enum_items
    interpolation = kinds[bpy.context.preferences.edit.keyframe_new_interpolation_type].value
    tracks = []
    for place, name in properties:
        values = np.array(getattr(place.owner, name), float)[:, None]
        if name.startswith("rotation") and (name == "rotation_quaternion" or is_combined(place.ob)):
            name, values = "rotation", to_quaternion(to_rotation(place.owner.rotation_mode, values))
        tracks.append(Track(place, name, np.array([frame]), values, interpolation))
    with KeyWriters(objects, recorded=False) as writers:
        for track in tracks:
            writers.of[track.place.ob].check(track.place, track.property_name)
        run(writers.write(scene, tracks))
        name = writers.of[rig if rig in objects else objects[0]].action.name
    # Playing the new keys would undo whatever else the animator has posed and not yet keyed.
    layer_of(scene).update()
    for writer in writers.of.values():
        writer.pose.restore()
    return name, writers.notes


def _auto_keys(scene: Scene, place: Place, name: str, frame: float) -> bool:
    owner = versions.active_channels(place.ob)
    curve = owner.fcurves.find(place.path(name)) if owner else None
    if scene.tool_settings.auto_keying_mode == "REPLACE_KEYS":
        return bool(keytable.within(keytable.read_keys(curve)[:, 0], (frame, frame)).any())
    return curve is not None or not bpy.context.preferences.edit.use_keyframe_insert_available


def splice(scene: Scene, writer: KeyWriter, tracks: list[Track]) -> None:
    """Write tracks that share their frames, and start and end on the clip's own values. Other frames stay the same."""
    if not tracks:
        return
    rig, (first, last) = writer.ob, tracks[0].frames[[0, -1]].tolist()
    for track in tracks:
        writer.check(track.place, track.property_name)
    action = versions.active_action(rig)
    beside = np.array([first - 1, last + 1, *(action.frame_range[:] if action else ())])
    beside = np.unique(beside[(beside < first) | (beside > last)])
    wanted = Wanted(bases={track.place for track in tracks})
    before = read_now(scene, wanted, beside, Dependencies()) if uses_nla(rig) else None
    ends = {key: _ends(curve, first, last) for key, curve in _curves(rig, tracks).items()}
    run(write_through_layers(scene, writer, tracks))
    for key, curve in _curves(rig, tracks).items():
        if key in ends and len(ends[key]):
            keytable.write_keys(curve, _joined(ends[key], keytable.read_keys(curve), first, last))
            curve.update()
    after = read_now(scene, wanted, beside, Dependencies()) if before else None
    for place in wanted.bases if before and after else ():
        old, new = before.bases[place], after.bases[place]
        if max(np.abs(old.rotation - new.rotation).max(), np.abs(old.location - new.location).max()) > 1e-4:
            raise SurefootError(
                f"New keys on {place} would hide its NLA strips on other frames too. "
                "Push the action down first, with a key on that bone if it is posed.",
                Code.NLA_BLOCKS,
            )


def _curves(rig: Object, tracks: list[Track]) -> dict[tuple[str, int], FCurve]:
    paths = {track.place.path(track.property_name) for track in tracks}
    return {(own.data_path, own.array_index): own for own in versions.active_curves(rig) if own.data_path in paths}


def _ends(curve: FCurve, first: float, last: float) -> Array:
    """The curve's keys, with one on each of the two frames, and with the shape that it had outside them."""
    table = keytable.read_keys(curve)
    if not len(table):
        return table
    repeats = any(not modifier.mute for modifier in curve.modifiers)
    if repeats and (first < table[0, 0] or last > table[-1, 0]):
        raise SurefootError(
            f"The curve {curve.data_path} repeats its frames {table[0, 0]:g} to {table[-1, 0]:g}, and the fade runs "
            "past them. Keep it within those frames, or remove the Cycles modifier.",
            Code.CURVE_BLOCKS,
        )
    return cut_out(curve, table, (first, last))


def _joined(old: Array, new: Array, first: float, last: float) -> Array:
    """The `new` keys between the two frames, and the `old` ones from each of them outwards."""
    start, stop = keytable.matches(np.array([first, last]), old[:, 0]).tolist()
    within = new[(new[:, 0] > first + keytable.SAME_FRAME) & (new[:, 0] < last - keytable.SAME_FRAME)]
    table = np.concatenate([old[: start + 1], within, old[stop:]])
    table[start, keytable.KIND] = keytable.LINEAR
    return table
