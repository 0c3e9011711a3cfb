"""Gives a mirrored chain the mirror images of its source's obstacles."""

from __future__ import annotations

from contextlib import suppress

import bpy
from bpy.types import Object, Scene
from bpy.utils import flip_name
from mathutils import Matrix

from ...errors import Code, Notice, SurefootError
from ..joints.links import rest_frame, world_frame
from ..joints.lookup import find_joint, joints_above
from ..joints.mirroring import twin_bones
from ..overlays.guides import new_empty
from ..scene.channels import Place, holder_of
from ..scene.evaluation import as_it_stands
from ..settings.chains import ChainSettings
from ..settings.posing import KeepOutSettings

_SAME = 1e-3  # of the distance between the twin tips, or of a unit axis


def mirror_obstacles(scene: Scene, source: ChainSettings, twin: ChainSettings, mirror: Matrix) -> list[Notice]:
    """`mirror` (3x3) is as from `twin_joints`. An obstacle that the twin already has keeps its object."""
    rig, notes = holder_of(source), []
    with as_it_stands(scene, [Place(entry.target or rig) for entry in source.keep_out]) as layer:
        layer.update()
        tips = [find_joint(rig, chain.tip) for chain in (source, twin)]
        ends = [rest_frame(tip).translation for tip in tips]
        # The plane goes along with the joint that both sides hang from.
        shared = next((joint for joint in joints_above(tips[0]) if joint in joints_above(tips[1])), None)
        body = (world_frame(shared) @ rest_frame(shared).inverted_safe()) if shared else rig.matrix_world
        body = body @ Matrix.Translation((ends[0] + ends[1]) / 2)
        reflection = body @ mirror.to_4x4() @ body.inverted_safe()
        size = (body.to_3x3() @ (ends[0] - ends[1])).length
        for entry in source.keep_out:
            name = flip_name(entry.name)
            index = twin.keep_out.find(name)
            copy = twin.keep_out[index] if index >= 0 else twin.keep_out.add()
            copy.name, copy.enabled, copy.shape = name, entry.enabled, entry.shape
            copy.radius, copy.length, copy.bone = entry.radius, entry.length, _twin_bone(rig, entry.bone)
            if entry.shape == "BONE" or entry.target is None or copy.target is not None:
                continue
            copy.target = twin_object(entry.target)
            if copy.target is None and _is_own_image(entry, reflection, size):
                copy.target = entry.target
            elif copy.target is None:
                copy.target = _image(scene, rig, entry.target, reflection, f"Keep Out {twin.name}")
                if entry.target.animation_data or entry.target.constraints:
                    message = f"'{copy.target.name}' mirrors '{entry.target.name}' on this frame, but not its motion"
                    notes.append(Notice(message, Code.BAD_OBSTACLE))
    return notes


def twin_object(ob: Object) -> Object | None:
    """The object that is named for the other side."""
    twin: Object | None = bpy.data.objects.get(flip_name(ob.name))
    return twin if twin is not None and twin != ob and twin.users_collection else None


def _twin_bone(rig: Object, name: str) -> str:
    """A bone in the middle is its own twin."""
    with suppress(SurefootError):
        return twin_bones(rig, [name])[0][0] if rig.pose and name in rig.pose.bones else name
    return name


def _is_own_image(entry: KeepOutSettings, reflection: Matrix, size: float) -> bool:
    world = entry.target.matrix_world
    image = reflection @ world
    axis, image_axis = (matrix.col[2].xyz.normalized() for matrix in (world, image))
    moved = image.translation - world.translation
    if entry.shape == "FLOOR":
        return bool((axis - image_axis).length < _SAME and abs(moved.dot(axis)) <= _SAME * size)
    return bool(moved.length <= _SAME * size and (entry.shape == "SPHERE" or axis.cross(image_axis).length < _SAME))


def _image(scene: Scene, rig: Object, ob: Object, reflection: Matrix, name: str) -> Object:
    """An empty on the other side, which hangs from the twin of what `ob` hangs from."""
    image = new_empty(scene, rig, name, "PLAIN_AXES", ob.empty_display_size)
    if ob.parent is not None and ob.parent_type in ("OBJECT", "BONE"):
        image.parent, image.parent_type = twin_object(ob.parent) or ob.parent, ob.parent_type
        image.parent_bone = _twin_bone(rig, ob.parent_bone) if ob.parent == rig else ob.parent_bone
    image.matrix_world = reflection @ ob.matrix_world @ Matrix.Diagonal((-1, 1, 1, 1))
    return image
