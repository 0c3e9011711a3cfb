"""What an object's NLA strips and action play together, as one action."""

from __future__ import annotations

import numpy as np
from bpy.types import Object, Scene

from ..maths.batches import widen
from ..rig.keys.layering import hides_strips, playing_strips
from ..rig.keys.tracks import Track
from ..rig.keys.writer import KeyWriter
from ..rig.scene import versions
from ..rig.scene.channels import Place, transform_properties
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_now
from .clips import FileClip, playing_part, whole_frames


def is_mixed(ob: Object) -> bool:
    """Whether strips, and not just the active action, make its motion."""
    return bool(playing_strips(ob)) and not hides_strips(ob)


def played_span(ob: Object) -> tuple[int, int] | None:
    """The frames of the active action and, where they show, of the strips. None if it plays neither."""
    part = playing_part(ob)
    ends = [*FileClip("", {ob: part}).span] if part and part.curves else []
    ends += [end for strip in playing_strips(ob) for end in (strip.frame_start, strip.frame_end)] * is_mixed(ob)
    return whole_frames(min(ends), max(ends)) if ends else None


def mute_strips(ob: Object) -> None:
    data = ob.animation_data
    data.use_tweak_mode, data.action_blend_type, data.action_influence = False, "REPLACE", 1
    data.action_extrapolation = "HOLD"
    for track in data.nla_tracks:
        track.is_solo, track.mute = False, True


def flatten(scene: Scene, ob: Object, span: tuple[int, int], name: str = "") -> None:
    """Key the transforms that it plays on the frames `span` into a new action, and mute its strips."""
    frames, places = np.arange(span[0], span[1] + 1.0), [Place(ob)]
    places += [Place(ob, bone.name) for bone in ob.pose.bones] if ob.pose else []
    motion = read_now(scene, Wanted(bases=set(places)), frames, Dependencies())
    keyed = {curve.data_path for owner in versions.played_channels(ob) for curve in owner.fcurves}
    mute_strips(ob)
    with KeyWriter(ob, "EMPTY", name, recorded=False) as writer:
        for place in places:
            basis = motion.bases[place]
            parts = basis.location, basis.values, basis.scale
            for part, values in zip(transform_properties(place.owner), parts, strict=True):
                if place.path(part) in keyed:
                    writer.write(Track(place, part, frames, widen(values, len(frames))))
