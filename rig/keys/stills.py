"""What a clip relies on and does not key: posed bones, and switches such as IK/FK. A walk keys over both."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Action, Object
from mathutils import Matrix

from ..controls.generators import switches_of
from ..scene import versions
from ..scene.channels import transform_properties
from ..settings.access import settings_of

_STILLS = "stills"


def stills_of(rig: Object, action: Action) -> dict[str, list[Any]] | None:
    """By bone, each property's name and value: as they are if the rig plays the action, else as they last were."""
    if action != versions.active_action(rig):
        return json.loads(settings_of(action).get(_STILLS, "null"))
    keyed, stills = {curve.data_path for curve in versions.active_curves(rig)}, dict[str, list[Any]]()
    for bone in (bone for bone in rig.pose.bones if bone.matrix_basis != Matrix()):
        names = [name for name in transform_properties(bone) if bone.path_from_id(name) not in keyed]
        stills[bone.name] = [(name, np.round(getattr(bone, name), 6).tolist()) for name in names]
    for place, name, _ in switches_of(rig):
        if place.path(f'["{name}"]') not in keyed:
            stills.setdefault(place.bone, []).append((f"[{name}", place.owner[name]))
    return {bone: own for bone, own in stills.items() if own}


def remember_stills(rig: Object) -> None:
    """On the animator's clip that it plays, before another action takes over."""
    action = versions.active_action(rig)
    if action and not action.library and not settings_of(action).made_by:
        settings_of(action)[_STILLS] = json.dumps(stills_of(rig, action))


@contextmanager
def showing_stills(rig: Object, stills: dict[str, list[Any]]) -> Iterator[None]:
    """Switches go back afterwards. The pose is the caller's to restore."""
    switches = [(place.owner, name, place.owner[name]) for place, name, _ in switches_of(rig)]
    for bone in rig.pose.bones:
        for name, value in stills.get(bone.name, ()):
            if name.startswith("["):
                bone[name[1:]] = value
            else:
                setattr(bone, name, value)
    rig.update_tag()
    try:
        yield
    finally:
        for owner, name, value in switches:
            owner[name] = value
