"""Makes chains of chosen bones, and decides whether each should reach with its tip's head or tail."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from ..skeleton import Skeleton
from .ends import tail_meets_child
from .limbs import branches, limb_above
from .names import is_end_marker, is_twist_bone

_LIMB_JOINTS = 3  # as thigh, shin and foot


@dataclass(frozen=True)
class Pick:
    root: str
    tip: str
    use_tail: bool


def pick_chains(skeleton: Skeleton, chosen: list[str]) -> list[Pick]:
    """One chain for each separate run of these bones. Gaps are filled, and a run stops where it forks."""
    tops = [bone for bone in chosen if not any(above in chosen for above in skeleton.ancestors(bone))]
    picks = []
    for top in tops:
        below = [bone for bone in chosen if top in skeleton.ancestors(bone)]
        on_the_way = set(below) | {above for bone in below for above in skeleton.ancestors(bone)}
        bones = [top]
        while len(onward := [bone for bone in _onward(skeleton, bones[-1]) if bone in on_the_way]) == 1:
            bones.append(onward[0])
        picks.append(_pick(skeleton, bones if len(bones) > 1 else _ending_in(skeleton, top)))
    return picks


def _onward(skeleton: Skeleton, bone: str) -> list[str]:
    """Its children. A twist bone that leads nowhere is no fork."""
    return [child for child in skeleton.children_of(bone) if skeleton.children_of(child) or not is_twist_bone(child)]


def _ending_in(skeleton: Skeleton, tip: str) -> list[str]:
    """A lone bone is the end of a limb: take up to two joints above it."""
    bones = limb_above(skeleton, tip, lambda bone: sum(not is_twist_bone(b) for b in branches(skeleton, bone)) > 1)
    joints = [bone for bone in bones if not is_twist_bone(bone)]
    return bones[bones.index(joints[-_LIMB_JOINTS]) :] if len(joints) >= _LIMB_JOINTS else bones


def _pick(skeleton: Skeleton, bones: list[str]) -> Pick:
    root, tip, next_joints = bones[0], bones[-1], _onward(skeleton, bones[-1])
    joints = [bone for bone in bones if not is_twist_bone(bone)]
    links = [skeleton.distance(a, b) for a, b in pairwise(joints)]
    onward = max((skeleton.distance(tip, child) for child in next_joints), default=skeleton[tip].length)
    true_tail = all(tail_meets_child(skeleton, bone) for bone in ([tip] if skeleton.children_of(tip) else bones[:-1]))
    is_hand = len(joints) == _LIMB_JOINTS and (len(next_joints) > 1 or onward < 0.7 * sum(links) / 2)
    is_marker = len(joints) > 2 and is_end_marker(skeleton, tip)
    if is_hand or is_marker:
        return Pick(root, tip, False)
    if true_tail or (len(bones) == 1 and not next_joints):
        return Pick(root, tip, True)
    if len(joints) < _LIMB_JOINTS and next_joints:  # the next joint stands in for a tail that points anywhere
        tip = max(next_joints, key=lambda child: len(skeleton.descendants(child)))
    return Pick(root, tip, False)
