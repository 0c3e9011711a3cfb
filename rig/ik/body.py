"""Reads what full-body IK needs of an armature."""

from __future__ import annotations

from collections.abc import Sequence

from ...skeleton.clip import Clip
from ...skeleton.ik.full_body import Effector, FullBodyIK, Trunk
from ...skeleton.natural.natural_ik import NaturalIK
from ...solvers.chain import Hints
from ..scene.channels import Place
from ..scene.dependencies import parent_of
from ..scene.motion import Motion, Wanted
from ..scene.validation import check_transforms
from .figure import Figure
from .hints import bend_hints
from .joining_in import JoiningIn


class RigBody:
    """The bones between a trunk's top and the effectors. `places` are those bones, parents first."""

    def __init__(self, figure: Figure, effectors: Sequence[Effector], trunk: Trunk) -> None:
        rig, manner, others = figure.rig, None, list[str]()
        if figure.physique:
            joining = JoiningIn(figure, figure.physique, effectors, trunk)
            manner, trunk, others = joining.manner, joining.trunk, joining.others
        lines = [figure.line(bone) for bone in (*(effector.bones[-1] for effector in effectors), *others)]
        bones = list(dict.fromkeys(bone for line in lines for bone in line[line.index(trunk.top) :]))
        self.rig, self.places = rig, [Place(rig, bone) for bone in bones]
        self.above = parent_of(self.places[0])

        def hints(joints: list[str], tip: str) -> Hints:
            return bend_hints([Place(rig, joint) for joint in joints], Place(rig, tip))

        parts = figure.skeleton(bones), [figure.limit(bone) for bone in bones], effectors, trunk, hints
        self.ik = NaturalIK(*parts, manner) if manner else FullBodyIK(*parts)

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
