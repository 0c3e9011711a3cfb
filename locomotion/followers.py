"""Bones that do not hang from the body, but must go with it: poles, hand controls, and an engine's helpers."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..maths.affine import Affine
from ..maths.vectors import norm
from ..skeleton.poser import Poser
from .creature import Creature

_ON_IT = 0.04  # of a leg


def carried_controls(creature: Creature) -> list[str]:
    bones = [pole for leg in creature.legs for pole in leg.poles]
    bones += [bone for arm in creature.body.arms if arm.control for bone in (arm.control, *arm.poles)]
    return list(dict.fromkeys(bones))


def bystanders(creature: Creature) -> list[str]:
    """The free bones beside the body, and beside what it hangs from, that are no foot's."""
    above = [creature.body.bone, *creature.skeleton.ancestors(creature.body.bone)]
    taken = {*above, *creature.body.constrained, *carried_controls(creature), *(leg.carried for leg in creature.legs)}
    return [bone.name for bone in creature.skeleton.bones if bone.parent in ("", *above[1:]) and bone.name not in taken]


def helpers(creature: Creature) -> dict[str, str]:
    """Such as Unreal's ik_foot_l: each, parents first, with the foot or hand that it lies on at rest."""
    skeleton, body = creature.skeleton, creature.body
    if any(leg.control for leg in creature.legs):
        return {}
    ends = [leg.bones.foot for leg in creature.legs] + [arm.hand for arm in body.arms]
    roots = {leg.chain[0] for leg in creature.legs} | {arm.root for arm in body.arms}
    apart = {*roots, *ends, *body.constrained, body.chest, body.head, body.tail}
    reach = _ON_IT * creature.build.size / float(norm(creature.stance.armature.linear[:, 0])[0])
    free, found = {""}, {}
    for bone in skeleton.bones:
        if bone.parent in free and bone.name not in apart:
            free.add(bone.name)
            end = min(ends, key=lambda end: skeleton.distance(end, bone.name))
            is_on_it = skeleton.distance(end, bone.name) < reach and not bone.connected
            if is_on_it and bone.name not in skeleton.ancestors(end):
                found[bone.name] = end
    return found


def follow_ends(poser: Poser, creature: Creature, was: Mapping[str, Affine]) -> None:
    """Put the helpers on their feet and hands. `was` has the clip's bones in the world, if there is a clip.

    One that the clip keeps beside its foot stays just so. One that the clip takes elsewhere is left.
    """
    for bone, end in helpers(creature).items():
        offset = creature.skeleton.at_rest(end).inverted() @ creature.skeleton.at_rest(bone)
        if bone in was:
            basis = poser.basis(bone)
            if norm(was[bone].origin - was[end].origin).max() < 2 * _ON_IT * creature.build.size:
                offset = was[end].inverted() @ was[bone]
            elif np.ptp(basis.location, axis=-1).max() > 1e-5:
                continue
        poser.put({bone: poser.world(end) @ offset})
