"""The whole anatomy of a rig, from its creature as that is stored. It changes nothing, so drawing may ask for it."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from bpy.types import Object

from ...maths.affine import Affine
from ...maths.rotations import from_quaternion
from ...maths.vectors import Z, apply, cross, unit
from ...remembering import Remembered
from ...skeleton.anatomy.finding import Found, FoundLeg, find_creature
from ...skeleton.anatomy.roles import Anatomy, describe
from ...skeleton.anatomy.standing import StandingSkeleton
from ...skeleton.bone import Basis
from ...skeleton.still_pose import StillPose
from ..scene.skeletons import read_skeleton
from ..settings.access import settings_of
from .evidence import body_bones

_anatomies = Remembered[Anatomy | None]()


def read_anatomy(rig: Object) -> Anatomy | None:
    """None if the rig has no legs whose bones exist."""
    return _anatomies.get(creature_key(rig), lambda: describe(*stored) if (stored := stored_creature(rig)) else None)


def creature_key(rig: Object) -> tuple[Hashable, ...]:
    """All that `stored_creature` goes by."""
    settings, body, world = settings_of(rig), settings_of(rig).body, np.array(rig.matrix_world, float)[:3, :3]
    shape = np.c_[world.T @ world, world[2], np.full(3, np.linalg.det(world))]  # all but its place and its heading
    return (
        read_skeleton(rig),
        tuple(f"{number:.4g}" for number in (shape * (np.abs(shape) > 1e-5 * np.abs(shape).max(0))).ravel() + 0),
        tuple((entry.name, entry.basis[:]) for entry in body.stance),
        tuple((leg.root, leg.foot, leg.toe, leg.pointed, leg.control) for leg in settings.legs),
        tuple((arm.root, arm.hand) for arm in body.arms),
        (body.bone, body.head, body.tail, body.forward[:]),
    )


def stored_creature(rig: Object) -> tuple[StandingSkeleton, Found] | None:
    """The rig in its stance, and the creature that its settings name there."""
    settings, body = settings_of(rig), settings_of(rig).body
    pose = StillPose(read_skeleton(rig), Affine.of(np.array(rig.matrix_world, float)))
    for entry in [entry for entry in body.stance if entry.name in pose.skeleton]:
        location, quaternion, scale = np.split(np.array(entry.basis)[:, None], [3, 7])
        pose.set(entry.name, Basis(location, from_quaternion(quaternion), scale, quaternion))
    skeleton = StandingSkeleton(pose.clip, body_bones(pose.skeleton), {})

    def index(bone: str) -> int:
        return skeleton.index.get(bone, -1)

    legs = [FoundLeg(index(leg.root), index(leg.foot), index(leg.toe), leg.pointed) for leg in settings.legs]
    legs = [leg for leg in legs if min(leg.root, leg.foot) >= 0]
    if not legs:
        return None
    arms = [(index(arm.root), index(arm.hand)) for arm in body.arms]
    forward = unit(apply(pose.clip.armature.linear, np.array(body.forward)[:, None]), Z)
    # On a control rig these are controls. What they move is found again.
    own = find_creature(skeleton) if any(leg.control for leg in settings.legs) else None
    trunk = {
        part: getattr(own, part) if own and bone and index(bone) < 0 else index(bone)
        for part, bone in (("body", body.bone), ("head", body.head), ("tail", body.tail))
    }
    arms = [(root, hand) for root, hand in arms if hand >= 0 and root in skeleton.path_to(hand)[:-1]]
    found = Found(legs, forward[:, 0], cross(Z, forward)[:, 0], trunk["body"], -1, trunk["head"], trunk["tail"], arms)
    return skeleton, found
