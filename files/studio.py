"""A scene of its own for previews: the character in plain clay on a chequered ground, lit for Cycles on the CPU."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..examples.building import BoneSpec, mesh, skin
from ..maths.vectors import Array
from ..rig.scene.channels import armature_of
from ..rig.scene.skeletons import read_skeleton
from ..rig.scene.skin import belongings
from ..rig.scene.surfaces import world_triangles
from ..skeleton.anatomy.ends import has_true_tail

_KINDS = ("objects", "meshes", "materials", "cameras", "lights", "worlds", "scenes", "images", "actions")
_SKY = (0.45, 0.52, 0.62)
_IS_GROUND, _COLOUR = "surefoot_ground", "surefoot_colour"


@contextmanager
def studio(rig: Object, ground: set[Object], guides: set[Object], joints: Array, size: float) -> Iterator[Scene]:
    """`joints` (3, N, F) are where the character goes, and `size` its height. The file is left as it was."""
    home, known = bpy.context.scene, {kind: set(getattr(bpy.data, kind)) for kind in _KINDS}
    try:
        skins = [ob for ob in belongings(rig) if ob.type == "MESH" and not ob.hide_render and ob not in ground]
        props = [_floor(ground, joints, size), *([] if skins else [_stick_figure(rig, size)])]
        props += [_marker(ob, size) for ob in guides]
        scene = bpy.data.scenes.new("Preview")
        for ob in props:
            home.collection.objects.unlink(ob)
        for ob in (*props, *skins):
            scene.collection.objects.link(ob)
        _light(scene)
        scene.view_layers[0].material_override = _clay(size / 4)
        scene.render.fps, scene.render.fps_base = home.render.fps, home.render.fps_base
        yield scene
    finally:
        for stage in set(bpy.data.scenes) - known["scenes"]:
            stage.render.use_persistent_data = False  # or the renderer goes on using the scene after it is freed
        bpy.data.batch_remove([block for kind in _KINDS for block in set(getattr(bpy.data, kind)) - known[kind]])


def _floor(ground: set[Object], joints: Array, size: float) -> Object:
    """The ground as it is shown or, with none, a plane under the feet."""
    points, faces = world_triangles(bpy.context.evaluated_depsgraph_get(), ground)
    if not len(faces):
        lowest = float(np.percentile(joints[2].min(0), 10))
        level = 0.0 if -0.02 * size < lowest < 0.1 * size else lowest - 0.02 * size
        (left, near), (right, far) = joints[:2].min((1, 2)) - 30 * size, joints[:2].max((1, 2)) + 30 * size
        points = np.array([(left, near, level), (right, near, level), (right, far, level), (left, far, level)])
        faces = np.array([(0, 1, 2, 3)])
    floor = mesh("Floor", points, faces, (1, 1, 1))
    floor[_IS_GROUND] = 1.0
    return floor


def _stick_figure(rig: Object, size: float) -> Object:
    """A rod from each joint to the next, for a skeleton with no skin."""
    radius = 0.016 * size / (abs(rig.matrix_world.determinant()) ** (1 / 3) or 1)
    deforming = [bone for bone in armature_of(rig).bones if bone.use_deform] or list(armature_of(rig).bones)
    skeleton, rods = read_skeleton(rig), []
    for bone in deforming:
        ends = [child.head_local for child in bone.children if child in deforming]
        ends = ends or [bone.tail_local if has_true_tail(skeleton, bone.name) else bone.head_local]
        rods += [BoneSpec(bone.name, "", bone.head_local[:], end[:], (radius, radius)) for end in ends]
    return skin(rig, rods, (1, 1, 1))


def _marker(guide: Object, size: float) -> Object:
    """The guide's own shape, or a small diamond where it has no faces."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    points, faces = world_triangles(depsgraph, [guide])
    if not len(faces):
        points = 0.07 * size * np.concatenate([np.eye(3), -np.eye(3)]) + guide.matrix_world.translation
        faces = np.array([(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])
    marker = mesh("Guide", points, faces, (1, 1, 1))
    marker.parent, marker.matrix_parent_inverse = guide, guide.matrix_world.inverted_safe()
    marker[_COLOUR] = (0.8, 0.8, 0.8) if guide.type == "MESH" else (0.02, 0.1, 0.7)
    return marker


def _light(scene: Any) -> None:
    sun: Any = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.rotation_euler, sun.data.energy, sun.data.angle = (0.5, 0.35, 0.3), 2.2, 0
    scene.camera, scene.world = (
        bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera")),
        bpy.data.worlds.new("Sky"),
    )
    for ob in (sun, scene.camera):
        scene.collection.objects.link(ob)
    scene.world.color = _SKY
    if scene.world.node_tree:
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*_SKY, 1)
    render = scene.render
    render.engine, render.use_persistent_data, scene.view_settings.view_transform = "CYCLES", True, "Standard"
    scene.cycles.device, scene.cycles.use_denoising, scene.cycles.max_bounces = "CPU", False, 0
    scene.cycles.use_adaptive_sampling = scene.cycles.use_light_tree = False


def _clay(square: float) -> Any:
    """Orange, but for what has a colour of its own, and the ground, whose squares show a foot that slides."""
    material = bpy.data.materials.new("Clay")
    if material.node_tree is None:
        material.use_nodes = True
    tree: Any = material.node_tree
    tree.nodes.clear()
    kinds = ("NewGeometry", "VectorMath", "TexChecker", "Attribute", "MixRGB", "BsdfDiffuse", "OutputMaterial")
    place, flat, squares, mark, mix, diffuse, output = (tree.nodes.new(f"ShaderNode{kind}") for kind in kinds)
    flat.operation, flat.inputs[1].default_value = "MULTIPLY", (1 / square, 1 / square, 0)
    squares.inputs["Scale"].default_value = 1
    squares.inputs[1].default_value, squares.inputs[2].default_value = (0.42, 0.46, 0.38, 1), (0.32, 0.36, 0.29, 1)
    mark.attribute_type, mark.attribute_name = "OBJECT", _IS_GROUND
    colour, tint = tree.nodes.new("ShaderNodeAttribute"), tree.nodes.new("ShaderNodeMixRGB")
    colour.attribute_type, colour.attribute_name, tint.inputs[1].default_value = "OBJECT", _COLOUR, (0.8, 0.3, 0.08, 1)
    for source, socket in (
        (colour.outputs["Alpha"], tint.inputs[0]),
        (colour.outputs["Color"], tint.inputs[2]),
        (tint.outputs[0], mix.inputs[1]),
        (place.outputs["Position"], flat.inputs[0]),
        (flat.outputs[0], squares.inputs[0]),
        (mark.outputs[2], mix.inputs[0]),
        (squares.outputs[0], mix.inputs[2]),
        (mix.outputs[0], diffuse.inputs[0]),
        (diffuse.outputs[0], output.inputs[0]),
    ):
        tree.links.new(source, socket)
    return material
