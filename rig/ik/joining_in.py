"""Chooses the bones that join in a drag or a hold on a body whose anatomy is known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...skeleton.anatomy.roles import Role
from ...skeleton.ik.full_body import Effector, Trunk
from ...skeleton.natural.casting import Reach, cast_effectors
from ...skeleton.natural.natural_ik import Manner
from ...skeleton.natural.physique import BodyLimb, Physique
from .figure import Figure


def joining_in(
    figure: Figure, physique: Physique, effectors: Sequence[Effector], trunk: Trunk
) -> tuple[Manner, Trunk, list[str]]:
    """How the body behaves, its trunk, and the bones that it needs besides the effectors' own."""

    def can_turn(bone: str) -> bool:
        return figure.can_turn(bone) and not figure.limit(bone).fixed

    def is_below_top(bone: str) -> bool:
        return figure.has(bone) and trunk.top in figure.line(bone)

    cast = cast_effectors(physique, effectors, can_turn)
    is_carried_apart = trunk.shifts and physique.pelvis and not is_below_top(physique.pelvis)
    is_stuck = not (trunk.shifts or effectors[0].joints)
    if cast is None or is_carried_apart or is_stuck or not all(map(figure.has, _unheld_ends(cast.reaches))):
        return Manner(physique, None, frozenset(), [], figure.is_live), trunk, []
    in_limbs = {joint for effector in effectors for joint in effector.joints}
    moving = {trunk.top} if trunk.shifts or trunk.give else {own for own in in_limbs if not physique.limb_of(own)}
    if not (trunk.shifts or trunk.give):
        trunk = replace(trunk, top=_highest_free(figure, trunk.top, physique.pelvis))
    helpers, free = list[str](), list[BodyLimb]()
    for reach in cast.reaches:
        helpers += [reach.limb.girdle, reach.limb.bones[0], *reach.hinges]
        if reach.end is None or effectors[reach.end].bones[-1] == reach.limb.end or effectors[reach.end].oriented:
            helpers.append(reach.limb.end)
    gripped = {bone for effector in effectors for bone in figure.line(effector.bones[-1])}
    for limb in physique.limbs:
        is_moved = is_below_top(limb.bones[0]) and not moving.isdisjoint(figure.line(limb.bones[0]))
        is_loose = is_moved and limb.bones[0] not in gripped and all(map(figure.is_loose, limb.path))
        if is_loose and (limb.is_arm or (figure.is_live and trunk.shifts)) and all(map(can_turn, limb.path)):
            free.append(limb)
            helpers += [limb.bones[0], *limb.hinges, limb.end]
    head = figure.line(physique.head) if is_below_top(physique.head) else []
    head = head if all(map(figure.can_read, head[head.index(trunk.top) :] if head else ())) else []
    if trunk.give and any(not effector.yields for effector in effectors):
        roles = (Role.SPINE, Role.NECK, Role.HEAD)
        helpers += [bone for bone in head if physique.role(bone) in roles and figure.is_loose(bone)]
    turning = frozenset(bone for bone in helpers if is_below_top(bone) and can_turn(bone))
    return (
        Manner(physique, cast, turning, free, figure.is_live),
        trunk,
        [*sorted(turning), *_unheld_ends(cast.reaches), *head[-1:]],
    )


def _unheld_ends(reaches: Sequence[Reach]) -> list[str]:
    return [reach.limb.path[-1] for reach in reaches if reach.end is None]


def _highest_free(figure: Figure, top: str, pelvis: str) -> str:
    """From `top` up towards the pelvis, for as long as the bones' own channels pose them."""
    line = figure.line(top)
    for bone in reversed(line[line.index(pelvis) : -1] if pelvis in line else []):
        if not figure.can_read(bone):
            break
        top = bone
    return top
