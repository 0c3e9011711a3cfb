"""The creature that a walk is put on, and the bones that play each part in it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import slerp
from ...maths.vectors import Array, norm, smoothstep, unit
from ...skeleton.anatomy.roles import Role
from ...skeleton.poser import Poser
from ..build import Build
from ..creature import Creature
from ..gait.gaits import Pace
from ..gait.manner import Amounts
from ..parts import Parts


class Overruled(NamedTuple):
    """A bone's rotation as it `stands`, and the one that its styles have `wanted`, with their `share` (F,)."""

    stands: Array
    wanted: Array
    share: Array


@dataclass(frozen=True)
class Walker:
    """`poser` starts with it in its stance. A cycle of its walk takes about `period` frames, or just `loop`.

    On bones that are `overruled`, a turn gives way to the styles.
    """

    creature: Creature
    parts: Parts
    pace: Pace
    amounts: Amounts
    period: float
    poser: Poser
    loop: int = 0
    overruled: Mapping[str, Overruled] = field(default_factory=dict)

    @property
    def build(self) -> Build:
        return self.pace.build

    def standing(self, bone: str) -> Affine:
        """In creature space."""
        return self.creature.to_creature @ self.creature.stance.world(bone)

    def turn(self, bone: str, rotation: Array) -> None:
        """Add a rotation (3, 3, 1 or F) that is given in creature space, as the bone's parent carries that."""
        if own := self.overruled.get(bone):
            self.poser.set(bone, rotation=own.stands)
        self.poser.turn(bone, self.standing(bone).linear, rotation)
        if own:
            self.poser.set(bone, rotation=slerp(self.poser.basis(bone).rotation, own.wanted, own.share))

    def moved(self, bone: str) -> Affine:
        """From creature space to the world, as the bone carries it by now."""
        return (self.poser.world(bone) @ self.standing(bone).inverted()).widened(len(self.poser.frames))

    def is_free(self, bone: str) -> bool:
        return bool(bone) and bone not in self.creature.body.constrained

    def with_role(self, role: Role) -> list[str]:
        return [bone for bone, own in self.parts.roles.items() if own == role]

    def girdle(self, root: str) -> str:
        """The collarbone or shoulder blade that carries that limb alone, if keys can turn it."""
        skeleton, bone = self.creature.skeleton, self.creature.skeleton[root].parent
        if self.parts.roles.get(bone) != Role.GIRDLE or not (self.is_free(bone) and self.is_free(root)):
            return ""
        limbs = [*(leg.chain[0] for leg in self.creature.legs), *(arm.root for arm in self.creature.body.arms)]
        is_alone = sum(bone in skeleton.ancestors(limb) for limb in limbs) == 1
        lever = norm(self.creature.head(root) - self.creature.head(bone))[0]
        return bone if is_alone and lever > 0.05 * self.build.size else ""

    @cached_property
    def spine(self) -> list[str]:
        """The free bones from the hips to the chest, which share a turn."""
        body, above_legs = self.creature.body, self._above_hind_legs
        own = [bone for bone in self.with_role(Role.SPINE) if self.is_free(bone) and bone not in above_legs]
        return self._up_to(body.chest or "".join(own[-1:]), body.bone)

    @cached_property
    def neck(self) -> list[str]:
        """And those from the chest to the head."""
        return self._up_to(self.creature.body.head, [self.creature.body.bone, *self.spine][-1])

    @cached_property
    def uprightness(self) -> float:
        """From 0 for a trunk that is carried level, as a dinosaur's, to 1 for a person's."""
        tops = [arm.root for arm in self.creature.body.arms] or self.neck[-1:]
        if not tops or not self.build.is_biped:
            return float(self.build.is_biped)
        way = np.mean([self.creature.head(bone) for bone in tops], 0) - self.build.hips.mean(1, keepdims=True)
        return float(smoothstep(unit(way)[2], 0.6, 0.9)[0])

    @cached_property
    def _above_hind_legs(self) -> set[str]:
        legs = [self.creature.legs[index] for index in self.build.pairs[0]]
        return {bone for leg in legs for bone in self.creature.skeleton.ancestors(leg.chain[0])}

    def _up_to(self, top: str, below: str) -> list[str]:
        if not top or top == below or top in self._above_hind_legs:
            return []
        above = self.creature.skeleton.ancestors(top)
        between = above[: above.index(below)][::-1] if below in above else []
        if self.creature.body.constrained.intersection(between):
            return [top]
        return [name for name in between if name not in self._above_hind_legs] + [top]
