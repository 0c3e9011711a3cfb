"""Which armature or machine the user is working on."""

from __future__ import annotations

import bpy
from bpy.types import Context, Object

from ..joints.mounts import parts_above
from .access import is_machine, settings_of
from .locomotion import Footprint


def focused_rig(context: Context) -> Object | None:
    """The active armature or, while one of its targets, paths, footprints or meshes is active, that armature."""
    ob = context.active_object
    if ob is None or ob.type == "ARMATURE":
        return ob
    for rig in context.scene.objects:
        if rig.type == "ARMATURE" and _serves(ob, rig):
            return rig
    return ob.find_armature()


def focused_holder(context: Context) -> Object | None:
    """What has the chains to work on: the machine that the active object is a part of or serves, else the armature in
    focus, else the top of the active object's parents.
    """
    ob = context.active_object
    if ob is None or ob.type == "ARMATURE":
        return ob
    line = [ob, *parts_above(ob)]
    served = (other for other in context.scene.objects if is_machine(other) and _serves(ob, other))
    return next(filter(is_machine, line), None) or next(served, None) or focused_rig(context) or line[-1]


def focused_footprint(rig: Object) -> Footprint | None:
    """The one whose marker is the active object."""
    ob = bpy.context.active_object
    return next((entry for entry in settings_of(rig).walk.footprints if entry.marker == ob), None) if ob else None


def _serves(ob: Object, rig: Object) -> bool:
    if any(ob in (chain.target, chain.pole_target, chain.trace) for chain in settings_of(rig).chains):
        return True
    held = [*settings_of(rig).holds, *(obstacle for chain in settings_of(rig).chains for obstacle in chain.keep_out)]
    if any(entry.target == ob for entry in held):
        return True
    walk, plant = settings_of(rig).walk, settings_of(rig).plant
    prints = walk.footprint_collection
    return ob in (walk.path, walk.leader, plant.path) or bool(prints and prints.objects.get(ob.name) == ob)
