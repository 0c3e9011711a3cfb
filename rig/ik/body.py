"""Reads what full-body IK needs of an armature."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Object

from ...skeleton.clip import Clip
from ...skeleton.ik.full_body import Effector, FullBodyIK, Trunk
from ..scene.channels import Place
from ..scene.dependencies import parent_of
from ..scene.motion import Motion, Wanted
from ..scene.skeletons import read_skeleton
from ..scene.validation import check_transforms
from ..settings.bones import read_limit
from .hints import bend_hints


class RigBody:
    """The bones between a trunk's top and the effectors. `places` are those bones, parents first."""

    def __init__(self, rig: Object, effectors: Sequence[Effector], trunk: Trunk) -> None:
        tips = [rig.pose.bones[effector.bones[-1]] for effector in effectors]
        lines = [[*reversed(tip.parent_recursive), tip] for tip in tips]
        top = rig.pose.bones[trunk.top]
        bones = list(dict.fromkeys(bone for line in lines for bone in line[line.index(top) :]))
        self.rig, self.places = rig, [Place(rig, bone.name) for bone in bones]
        self.above = parent_of(self.places[0])
        self.ik = FullBodyIK(
            read_skeleton(rig, [bone.name for bone in bones]),
            [read_limit(bone) for bone in bones],
            effectors,
            trunk,
            lambda joints, tip: bend_hints([Place(rig, joint) for joint in joints], Place(rig, tip)),
        )

    @property
    def turned(self) -> list[Place]:
        return [Place(self.rig, bone) for bone in self.ik.turned]

    @property
    def tips(self) -> list[Place]:
        return [Place(self.rig, effector.bones[-1]) for effector in self.ik.effectors]

    def wanted(self) -> Wanted:
        return Wanted({self.above}, set(self.places))

    def clip(self, motion: Motion) -> Clip:
        """The body as `motion` has it."""
        check_transforms(f"'{self.rig.name}'", motion, self.places, [self.above])
        return self.ik.start(motion.clip(self.rig, self.ik.skeleton))
