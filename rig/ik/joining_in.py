"""Chooses the bones that join in a drag or a hold on a body whose anatomy is known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...skeleton.anatomy.roles import Role
from ...skeleton.ik.full_body import Effector, Trunk
from ...skeleton.ik.roll import Forearm, find_forearm
from ...skeleton.natural.casting import Cast, cast_effectors
from ...skeleton.natural.natural_ik import Manner
from ...skeleton.natural.physique import BodyLimb, Physique
from .figure import Figure, SteeredFigure


class JoiningIn:
    """`manner` is how the body behaves, on this `trunk`. It needs the `others` besides the effectors' own bones."""

    def __init__(self, figure: Figure, physique: Physique, effectors: Sequence[Effector], trunk: Trunk) -> None:
        self._figure, self._physique, self._effectors, self.trunk = figure, physique, effectors, trunk
        self.manner, self.others = Manner(physique, None, frozenset(), [], figure.is_live), list[str]()
        self._gripped = {bone for effector in effectors for bone in figure.line(effector.bones[-1])}
        cast = cast_effectors(physique, effectors, self._can_turn)
        is_torn_off = trunk.shifts and physique.pelvis and not self._is_below_top(physique.pelvis)
        if cast is None or is_torn_off or not (trunk.shifts or effectors[0].joints):
            return
        unheld = [reach.limb.path[-1] for reach in cast.reaches if reach.end is None]
        if not all(map(figure.has, unheld)):
            return
        self._moving = {trunk.top}
        if not (trunk.shifts or trunk.give):
            self._moving = {joint for own in effectors for joint in own.joints if not physique.limb_of(joint)}
            self.trunk = replace(trunk, top=self._highest_readable())
        free, forearms, head, tail = self._free_limbs(), self._forearms(cast), self._line_to_head(), self._loose_tail()
        helpers = [*self._in_limbs(cast), *(bone for limb in free for bone in (limb.bones[0], *limb.hinges, limb.end))]
        helpers += [*(bone for forearm in forearms for bone in (*forearm.line, *forearm.leaves)), *tail[:1]]
        if trunk.give and any(not effector.yields for effector in effectors):
            roles = (Role.SPINE, Role.NECK, Role.HEAD)
            helpers += [bone for bone in head if physique.role(bone) in roles and figure.is_loose(bone)]
        turning = frozenset(bone for bone in helpers if self._is_below_top(bone) and self._can_turn(bone))
        self.manner = Manner(physique, cast, turning, free, figure.is_live, forearms)
        self.others = [*sorted(turning), *unheld, *head[-1:], *tail[-1:]]

    def _can_turn(self, bone: str) -> bool:
        return self._figure.can_turn(bone) and not self._figure.limit(bone).fixed

    def _is_below_top(self, bone: str) -> bool:
        return self._figure.has(bone) and self.trunk.top in self._figure.line(bone)

    def _is_free(self, bones: list[str]) -> bool:
        """Whether the body carries this path of bones along, and nothing else has a say in it."""
        is_moved = self._is_below_top(bones[0]) and not self._moving.isdisjoint(self._figure.line(bones[0]))
        is_loose = bones[0] not in self._gripped and all(map(self._figure.is_loose, bones))
        return is_moved and is_loose and all(map(self._can_turn, bones))

    def _highest_readable(self) -> str:
        """From the top up towards the pelvis, for as long as the bones' own channels pose them."""
        top, pelvis, line = self.trunk.top, self._physique.pelvis, self._figure.line(self.trunk.top)
        for bone in reversed(line[line.index(pelvis) : -1] if pelvis in line else []):
            if not self._figure.can_read(bone):
                break
            top = bone
        return top

    def _in_limbs(self, cast: Cast) -> list[str]:
        bones = []
        for reach in cast.reaches:
            end = None if reach.end is None else self._effectors[reach.end]
            turns_end = end is None or end.bones[-1] == reach.limb.end or end.oriented
            bones += [reach.limb.girdle, reach.limb.bones[0], *reach.hinges, *[reach.limb.end] * turns_end]
        return bones

    def _free_limbs(self) -> list[BodyLimb]:
        """Over a clip, legs keep their own motion."""
        has_free_legs = self._figure.is_live and self.trunk.shifts
        return [limb for limb in self._physique.limbs if (limb.is_arm or has_free_legs) and self._is_free(limb.path)]

    def _loose_tail(self) -> list[str]:
        tail = self._physique.tail
        return tail if tail and self._is_free(tail) else []

    def _line_to_head(self) -> list[str]:
        line = self._figure.line(self._physique.head) if self._is_below_top(self._physique.head) else [self.trunk.top]
        line = line[line.index(self.trunk.top) :]
        return line if all(map(self._figure.can_read, line)) else []

    def _forearms(self, cast: Cast) -> list[Forearm]:
        """Those whose hands keep a rotation. A control rig shares their roll by itself."""
        if isinstance(self._figure, SteeredFigure):
            return []
        arms = [own for own in cast.reaches if own.limb.is_arm and own.limb.end in self._gripped]
        hands = [own.limb.end for own in arms if own.end is not None and self._effectors[own.end].oriented]
        found = (find_forearm(self._figure.skeleton(), hand, self._can_turn) for hand in hands)
        return [forearm for forearm in found if forearm]
