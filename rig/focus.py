"""Which armature the user is working on."""

from __future__ import annotations

from bpy.types import Context, Object


def focused_rig(context: Context) -> Object | None:
    """The active armature or, while one of its targets, poles or meshes is active, that armature."""
    ob = context.active_object
    if ob is None or ob.type == "ARMATURE":
        return ob
    for rig in context.scene.objects:
        if rig.type == "ARMATURE" and any(ob in (c.target, c.pole_target, c.trace) for c in rig.surefoot.chains):
            return rig
    return ob.find_armature()
