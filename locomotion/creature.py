"""The creature that Walk and Plant work on: its bones by role, measured in its stance."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..maths.affine import Affine
from ..maths.vectors import Array
from ..skeleton.clip import Clip
from ..skeleton.skeleton import Skeleton
from .build import Build


@dataclass(frozen=True)
class LegBones:
    """A leg as it was found or corrected. A bone that it lacks is "".

    A `pointed` leg stands on the end of its foot bone. On a control rig, the controls are what is keyed.
    `own_sole` (3, 2) is the heel and the tip in the foot's space, where the animator has set them.
    """

    name: str
    root: str
    foot: str
    toe: str = ""
    pointed: bool = False
    control: str = ""
    heel_control: str = ""
    toe_control: str = ""
    own_sole: Array | None = None

    @property
    def toe_bends(self) -> bool:
        """Whether the leg has a toe that keys can bend."""
        return bool(self.toe and (not self.control or self.toe_control or self.heel_control))


@dataclass(frozen=True)
class ArmBones:
    """`poles` are the pole bones of the IK that the `control` steers."""

    name: str
    root: str
    hand: str
    control: str = ""
    poles: tuple[str, ...] = ()


@dataclass(frozen=True)
class BodyBones:
    """What is keyed to carry the hips (`bone`) and everything (`root`), and to turn the chest, head and tail.

    `constrained` bones, or "" for the armature, are posed by constraints. `shaped` ones have a control's shape.
    """

    bone: str
    root: str = ""
    chest: str = ""
    head: str = ""
    tail: str = ""
    arms: tuple[ArmBones, ...] = ()
    constrained: frozenset[str] = frozenset()
    shaped: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Leg:
    """`chain` runs from the root to the bone that reaches, with `point` (3, 1) in that bone's space.

    `foot` is the bone that stands, and `ankle` (3, 1) that same point in its space. A `loose` foot hangs from
    elsewhere, and is moved by itself. `to_print` carries the foot from its stance in the world to its footprint's
    frame. `poles` are the pole bones of a control rig's leg, which go with the body. `lag` (3, 1), in the world,
    leads from the ankle to where its control has it, as the rig's own IK may not quite reach in the stance.
    """

    bones: LegBones
    chain: list[str]
    point: Array
    foot: str
    ankle: Array
    toes: list[str]
    loose: bool
    skinned: bool
    to_print: Affine
    poles: tuple[str, ...] = ()
    lag: Array = field(default_factory=lambda: np.zeros((3, 1)))

    @property
    def name(self) -> str:
        return self.bones.name

    @property
    def control(self) -> str:
        return self.bones.control

    @property
    def pointed(self) -> bool:
        return self.bones.pointed

    @property
    def carried(self) -> str:
        """The bone that is put where the foot should be: its control, a loose foot, or none."""
        return self.control or (self.bones.foot if self.loose else "")

    @property
    def all_bones(self) -> list[str]:
        """From the hip to the toes."""
        return list(dict.fromkeys([*self.chain, self.foot, *self.toes]))


@dataclass(frozen=True)
class Creature:
    """`stance` is the pose that it stands in, and `to_creature` leads from the world there to creature space."""

    stance: Clip
    legs: list[Leg]
    body: BodyBones
    build: Build
    to_creature: Affine

    @property
    def skeleton(self) -> Skeleton:
        return self.stance.skeleton

    @property
    def top_bones(self) -> list[str]:
        """The parentless bones that keys can move."""
        return [bone.name for bone in self.skeleton.bones if not bone.parent and bone.name not in self.body.constrained]

    @property
    def above_body(self) -> list[str]:
        """What the body hangs from, "" for the armature included. A control rig's root holds it by a constraint."""
        lines = [self.skeleton.ancestors(self.body.bone)]
        lines += [[self.body.root, *self.skeleton.ancestors(self.body.root)]] if self.body.root else []
        return list(dict.fromkeys(["", *(bone for line in lines for bone in line)]))

    def head(self, bone: str) -> Array:
        """(3, 1) in creature space."""
        return self.to_creature.carry(self.stance.world(bone).origin)

    def on_bone(self, leg: Leg, bone: str, point: Array) -> Array:
        """A point (3,) of the footprint's frame, in the space of one of the foot's bones."""
        return (leg.to_print @ self.stance.world(bone)).inverted().carry(point[:, None])
