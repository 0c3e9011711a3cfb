"""Clips to plant, of which Surefoot knows nothing."""

import bpy
import numpy as np
from feet import action_frames, walker
from kit import go

from surefoot import api
from surefoot.examples.creatures import biped, crawler, quadruped
from surefoot.rig.keys import keytable
from surefoot.rig.scene import versions

SIZES = {biped: 0.9, quadruped: 0.55, crawler: 1.0}


def clip(make=biped, length=6, **settings):
    """A rig playing a flat clip that Surefoot knows nothing of, and (legs, frames) of when its feet are down."""
    rig = walker(make, length, **({"travel": "HIPS"} | settings))
    api.walk(rig)
    frames = action_frames(rig)
    down = down_on(rig, frames)
    rig.animation_data.action.surefoot.made_by = ""
    rig.animation_data.action.surefoot.records.clear()
    for curve in versions.active_curves(rig):
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
    rig.surefoot.legs.clear()
    return rig, down


def down_on(rig, frames):
    def down(leg):
        contacts = [c for c in leg.contacts if c.action == rig.animation_data.action]
        return [any(c.frame_start <= frame <= c.frame_end for c in contacts) for frame in frames]

    return np.array([down(leg) for leg in rig.surefoot.legs])


def rewrite(rig, wanted, change):
    """Change the values of the curves whose path and index `wanted` picks."""
    for curve in versions.active_curves(rig):
        if wanted(curve.data_path, curve.array_index):
            table = keytable.read_keys(curve)
            table[:, 1] = change(table[:, 0], table[:, 1])
            keytable.write_keys(curve, table)
            curve.update()


def drifting(rig, share=1.08):
    rewrite(
        rig,
        lambda path, _: path.endswith('"hips"].location'),
        lambda _, values: values * np.where(np.ptp(values) > 1, share, 1),
    )


def keyed(rig, frames, place):
    """Key every bone on these frames, after `place(frame)` has posed some."""
    for frame in frames:
        go(frame)
        place(frame)
        for bone in rig.pose.bones:
            for name in ("location", "rotation_quaternion"):
                bone.keyframe_insert(name, frame=frame)
    bpy.context.scene.frame_end = frames[-1]
    return rig
