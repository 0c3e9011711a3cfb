"""Tells what each effector is to the body, and which other bones join in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..anatomy.roles import Role
from ..ik.full_body import Effector
from .physique import BodyLimb, Physique

TRUNK_ROLES = (Role.ROOT, Role.PELVIS, Role.SPINE, Role.NECK, Role.HEAD, Role.GIRDLE)


@dataclass(frozen=True)
class Reach:
    """A limb that bends at `hinges`. `end` and `middle` are the effectors at its end and at its first hinge, by index.

    Without an `end` it ends at its hand or foot.
    """

    limb: BodyLimb
    hinges: list[str]
    end: int | None = None
    middle: int | None = None


@dataclass
class Cast:
    """`reaches` are the limbs with effectors, and `points` the effectors on the trunk."""

    reaches: list[Reach] = field(default_factory=list)
    points: list[int] = field(default_factory=list)

    @property
    def effectors(self) -> set[int]:
        in_limbs = (index for reach in self.reaches for index in (reach.end, reach.middle) if index is not None)
        return {*self.points, *in_limbs}


def cast_effectors(physique: Physique, effectors: Sequence[Effector], can_turn: Callable[[str], bool]) -> Cast | None:
    """None if one that yields is no part of the body's pose, like a finger or a tail. Such a pin is left out."""
    cast, reaches = Cast(), dict[BodyLimb, Reach]()
    for index, effector in enumerate(effectors):
        bone = effector.bones[-1]
        limb = physique.limb_of(bone)
        if limb is None or (bone == limb.bones[0] and not effector.reach):
            is_on_trunk = physique.role(bone) in TRUNK_ROLES or (limb is not None and not effector.oriented)
            if is_on_trunk and not (effector.chosen and effector.yields):
                cast.points.append(index)
            continue
        reach = _with_effector(physique, reaches.get(limb, Reach(limb, limb.hinges)), index, effector)
        if reach and all(map(can_turn, (limb.bones[0], *reach.hinges))):
            reaches[limb] = reach
    for reach in reaches.values():
        is_alone = reach.end is None and reach.middle is not None and effectors[reach.middle].yields
        if not is_alone:
            cast.reaches.append(reach)
    is_whole = all(index in cast.effectors for index, effector in enumerate(effectors) if effector.yields)
    return cast if is_whole else None


def _with_effector(physique: Physique, reach: Reach, index: int, effector: Effector) -> Reach | None:
    limb, bone = reach.limb, effector.bones[-1]
    is_beyond_end = effector.bones[0] != limb.bones[0] and limb.bones[0] in physique.line(effector.bones[0])
    if (effector.chosen and effector.bones[0] != limb.bones[0]) or (is_beyond_end and effector.yields):
        return None
    above = physique.line(bone)[: None if effector.reach and not effector.oriented else -1]
    if hinges := [hinge for hinge in limb.hinges if hinge in above]:
        return Reach(limb, hinges, index, reach.middle) if reach.end is None else None
    if bone == limb.hinges[0] and not effector.reach and reach.middle is None:
        return Reach(limb, reach.hinges, reach.end, index)
    return None
