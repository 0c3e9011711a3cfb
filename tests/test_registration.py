"""Enabling, disabling and enabling again leaves nothing behind."""

import bpy
import pytest
from kit import arm, switched_off, worst_gap

from surefoot import api, registration

pytestmark = pytest.mark.every_blender


def traces():
    """All in Blender that comes from Surefoot."""
    package = registration.__package__
    slots = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
    handlers = [(name, h) for name, slot in slots.items() if isinstance(slot, list) for h in slot]
    pending, classes = [bpy.types.bpy_struct], set()
    while pending:
        cls = pending.pop()
        pending += type.__subclasses__(cls)
        if cls.__module__.startswith(package) and "bl_rna" in vars(cls):
            classes.add(cls.__name__)
    owners = (bpy.types.Object, bpy.types.PoseBone, bpy.types.Action, bpy.types.Scene, bpy.types.WindowManager)
    return {
        "handlers": sorted(f"{name} {h.__name__}" for name, h in handlers if h.__module__.startswith(package)),
        "classes": sorted(classes),
        "operators": dir(bpy.ops.surefoot),
        "properties": [owner.__name__ for owner in owners if "surefoot" in owner.bl_rna.properties],
        "commands": len(registration._commands),
    }


def test_nothing_stays_and_nothing_doubles():
    rig, _ = arm()
    rig.surefoot.use_live = True
    enabled, data = traces(), {name: len(getattr(bpy.data, name)) for name in ("objects", "scenes", "actions")}
    assert all(enabled.values()) and any("frame_change_post" in handler for handler in enabled["handlers"])
    for _ in range(2):
        with switched_off():
            assert not any(traces().values()), traces()
        assert traces() == enabled
    assert data == {name: len(getattr(bpy.data, name)) for name in data}

    rig.surefoot.use_live = False
    assert rig.surefoot.api is api and bpy.ops.surefoot.bake() == {"FINISHED"}
    assert worst_gap(rig, rig.surefoot.chains[0]) < 2e-4
