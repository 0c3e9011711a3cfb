"""Reads what full-body IK needs of an armature."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Object

from ...skeleton.clip import Clip
from ...skeleton.ik.full_body import Effector, FullBodyIK, Trunk
from ..scene.channels import Place
from ..scene.dependencies import parent_of
from ..scene.motion import Motion, Wanted
from ..scene.validation import check_transforms
from .figure import Figure
from .hints import bend_hints


class RigBody:
    """The bones between a trunk's top and the effectors. `places` are those bones, parents first."""

    def __init__(self, rig: Object, effectors: Sequence[Effector], trunk: Trunk, figure: Figure | None = None) -> None:
        figure = figure or Figure(rig)
        lines = [figure.line(effector.bones[-1]) for effector in effectors]
        bones = list(dict.fromkeys(bone for line in lines for bone in line[line.index(trunk.top) :]))
        self.rig, self.places = rig, [Place(rig, bone) for bone in bones]
        self.above = parent_of(self.places[0])
        self.ik = FullBodyIK(
            figure.skeleton(bones),
            [figure.limit(bone) for bone in bones],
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
