"""Which way is up for a skeleton. Limbs hang down, whatever the creature."""

from __future__ import annotations

from math import radians

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..maths.affine import IDENTITY
from ..maths.batches import widen
from ..maths.vectors import Array, norm
from ..rig.creature.evidence import read_evidence, sample_clip
from ..rig.scene.channels import Place
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_now
from ..rig.scene.skeletons import read_skeleton
from ..skeleton.stance.search import up_scores
from ..skeleton.still_pose import StillPose

# Each takes a file's own axes to Blender's.
TO_Z_UP = {
    "X": Matrix.Rotation(radians(-90), 4, "Y"),
    "Y": Matrix.Rotation(radians(90), 4, "X"),
    "Z": Matrix.Identity(4),
}
_SAMPLES = 60
_PLAINLY_BETTER = 4.0  # in the units of a reading's score
_HANGS = 0.08  # of the skeleton's length: the least by which its links, summed, point down


def joints_in_world(scene: Scene, rig: Object, frames: Array) -> Array:
    """(3, bones, F)."""
    places = [Place(rig, name) for name in rig.pose.bones.keys()]  # noqa: SIM118
    motion = read_now(scene, Wanted(set(places)), frames, Dependencies())
    return np.stack([widen(motion.world(place).origin, len(frames)) for place in places], 1)


def _samples(span: tuple[int, int]) -> Array:
    return np.unique(np.rint(np.linspace(*span, _SAMPLES)))


def _hang(rig: Object, joints: Array) -> Array:
    """(3, F): the sum of the links between `joints` (3, bones, F), as a share of their length.

    A root's own links do not count, as it may stay behind on the floor.
    """
    bones = rig.pose.bones
    pairs = [(index, bones.find(bone.parent.name)) for index, bone in enumerate(bones) if bone.parent]
    pairs = [(index, parent) for index, parent in pairs if bones[parent].parent]
    links = joints[:, [index for index, _ in pairs]] - joints[:, [parent for _, parent in pairs]]
    return links.sum(1) / np.maximum(norm(links).sum(0), 1e-30)


def up_axes(scene: Scene, rig: Object, span: tuple[int, int]) -> list[str]:
    """Those of Y and Z that may be up, going by the motion on the frames `span`."""
    joints = joints_in_world(scene, rig, _samples(span))
    hang, size = -_hang(rig, joints).mean(1), np.ptp(joints, axis=1).max()
    wander = np.ptp(joints.min(1), axis=1) / max(size, 1e-30)
    axes = [axis for axis in (1, 2) if hang[axis] > max(_HANGS, hang[1:].max() / 3)] or [1, 2]
    level = [axis for axis in axes if wander[axis] < 0.5] if wander[axes].max() > 1 else axes
    return ["XYZ"[axis] for axis in _standing_on(scene, rig, level or axes)]


def _standing_on(scene: Scene, rig: Object, axes: list[int]) -> list[int]:
    """Of several axes, the one along which the creature plainly stands best, or else all of them."""
    skeleton = read_skeleton(rig)
    clip = sample_clip(scene, rig, skeleton) if len(axes) > 1 else None
    if clip is None:
        return axes
    evidence = read_evidence(rig, StillPose(skeleton, IDENTITY).clip)
    scores = up_scores(evidence, clip, [np.eye(3)[:, [axis]] for axis in axes])
    return [axis for axis, score in zip(axes, scores, strict=True) if not score < max(scores) - _PLAINLY_BETTER]


def turn_scene(scene: Scene, matrix: Matrix) -> None:
    """Hang all objects from a new empty with this matrix, which leaves their own keys as they are."""
    space = bpy.data.objects.new("Upright", None)
    space.matrix_world = matrix
    layer = scene.view_layers[0]
    # What shows only through an instance is turned with that.
    instanced = {own for ob in scene.objects if ob.instance_collection for own in ob.instance_collection.all_objects}
    for ob in scene.objects:
        if ob.parent is None and (ob not in instanced or ob.visible_get(view_layer=layer)):
            ob.parent = space
    scene.collection.objects.link(space)
