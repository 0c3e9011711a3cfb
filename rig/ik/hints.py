"""What a rig can tell the solvers about a limb that stands straight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Bone, Object
from mathutils import Vector

from ...maths.vectors import Array
from ...skeleton.anatomy.ends import tail_meets_child
from ...skeleton.anatomy.names import is_twist_bone
from ...solvers.chain import Hints
from ..scene import versions
from ..scene.channels import Place, rotation_property, to_rotation
from ..scene.skeletons import read_skeleton

_SAMPLES = 48
_BENT = np.radians(3)


def limb_hints(joints: Sequence[Place], tip: Place) -> Hints:
    if not tip.bone:  # a machine's joints say how they bend by their limits
        return Hints()
    return Hints(
        frozenset(joint for joint, place in enumerate(joints) if is_twist_bone(place.bone)),
        lambda joint: _animation(joints[joint]),
        lambda: _toe(tip.ob, joints[-1].pose_bone.bone, tip.pose_bone.bone),
    )


def _animation(place: Place) -> Array | None:
    """Rotations (3, 3, K) from across the bone's keys."""
    mode = place.owner.rotation_mode
    name = rotation_property(mode)
    still = getattr(place.owner, name)[:]
    for owner in versions.played_channels(place.ob):
        curves = [owner.fcurves.find(place.path(name), index=index) for index in range(len(still))]
        keys = max((curve.keyframe_points for curve in curves if curve), key=len, default=())
        if len(keys):
            frames = [keys[int(index)].co.x for index in np.linspace(0, len(keys) - 1, min(len(keys), _SAMPLES))]
            rows = [
                [curve.evaluate(frame) if curve and not curve.is_empty else value for frame in frames]
                for curve, value in zip(curves, still, strict=True)
            ]
            return to_rotation(mode, np.nan_to_num(np.array(rows)))
    return None


def _toe(rig: Object, last_joint: Bone, tip: Bone) -> Array | None:
    """Where the foot points at rest, in the last joint's frame."""
    foot = tip
    if tip == last_joint and len(tip.children) == 1:
        foot = tip.children[0]
    beyond = foot.children_recursive
    if beyond and foot != last_joint:
        direction = sum((bone.head_local - foot.head_local for bone in beyond), Vector())
    elif foot.parent and tail_meets_child(
        read_skeleton(rig, [foot.parent.name, *foot.parent.children.keys()]), foot.parent.name
    ):
        direction = foot.tail_local - foot.head_local
    else:
        return None
    return np.array(direction @ last_joint.matrix_local.to_3x3(), float)


def bend_hints(joints: list[Place], tip: Place) -> Hints:
    """An animal's elbow bends away from its toes, so a limb that is bent at rest is taken at its word."""
    if not tip.bone:
        return Hints()
    hints, heads = limb_hints(joints, tip), [place.pose_bone.bone.head_local for place in dict.fromkeys([*joints, tip])]
    bent = len(heads) > 2 and (heads[1] - heads[0]).angle(heads[2] - heads[1], 0) > _BENT
    return replace(hints, toe=lambda: None) if bent else hints
