"""Targets and poles in the scene: making them, and putting them in place."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix

from ..scene.channels import Place
from ..scene.evaluation import layer_of


def new_empty(scene: Scene, rig: Object, name: str, shape: Any, size: float) -> Object:
    empty = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size, empty.show_in_front = shape, size, True
    homes = [home for home in rig.users_collection if not home.library and not home.override_library]
    (homes[0] if homes and rig.visible_get() else scene.collection).objects.link(empty)
    return empty


def put(scene: Scene, place: Place, world: Matrix, rotate: bool) -> None:
    """Move an object or bone to the world matrix's origin and, with `rotate`, its rotation. Its scale stays."""
    layer_of(scene).update()
    _, rotation, scale = (
        place.ob.matrix_world @ place.pose_bone.matrix if place.bone else place.ob.matrix_world
    ).decompose()
    matrix = Matrix.LocRotScale(world.translation, world.to_quaternion() if rotate else rotation, scale)
    if place.bone:
        place.pose_bone.matrix = place.ob.matrix_world.inverted_safe() @ matrix
    else:
        place.ob.matrix_world = matrix
