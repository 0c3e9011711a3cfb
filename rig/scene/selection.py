"""Makes chains of selected bones, and decides whether each should reach with its tip's head or tail."""

from __future__ import annotations

import re
from dataclasses import dataclass

from bpy.types import Bone, Object

from ..ik.hints import is_twist_bone, tail_meets_child
from .versions import is_selected

_END_MARKER = re.compile(r"(^|[^a-z])(end|tip|nub|leaf)([^a-z]|$)|(?-i:[a-z]End$)", re.IGNORECASE)


@dataclass(frozen=True)
class Pick:
    root: str
    tip: str
    use_tail: bool


def is_end_marker(bone: Bone) -> bool:
    """Whether a bone only marks where its parent ends."""
    return not bone.children and bone.parent is not None and bool(_END_MARKER.search(bone.name))


def selected_bones(rig: Object) -> list[str]:
    return [bone.name for bone in rig.pose.bones if is_selected(bone)]


def pick_chains(rig: Object, names: list[str]) -> list[Pick]:
    """One chain for each separate run of these bones. Gaps are filled, and a run stops where it forks."""
    chosen = [rig.data.bones[name] for name in names]
    tops = [bone for bone in chosen if not any(above in chosen for above in bone.parent_recursive)]
    picks = []
    for top in tops:
        below = [bone for bone in chosen if top in bone.parent_recursive]
        on_the_way = set(below) | {above for bone in below for above in bone.parent_recursive}
        bones = [top]
        while len(onward := _onward(bones[-1], on_the_way)) == 1:
            bones.append(onward[0])
        picks.append(_pick(bones if len(bones) > 1 else _limb_above(top)))
    return picks


def _onward(bone: Bone, among: set[Bone]) -> list[Bone]:
    """A twist bone that leads nowhere is no fork."""
    return [child for child in bone.children if child in among and (child.children or not is_twist_bone(child.name))]


def _limb_above(tip: Bone) -> list[Bone]:
    """A lone bone is the end of a limb: take up to two joints above it, short of the trunk."""
    bones = [tip]
    while bones[0].parent and sum(not is_twist_bone(bone.name) for bone in bones) < 3:
        parent = bones[0].parent
        if len([child for child in parent.children if child.children and not is_twist_bone(child.name)]) > 1:
            break
        bones.insert(0, parent)
    return bones


def _pick(bones: list[Bone]) -> Pick:
    root, tip = bones[0], bones[-1]
    joints = [bone for bone in bones if not is_twist_bone(bone.name)]
    links = [(b.head_local - a.head_local).length for a, b in zip(joints, joints[1:], strict=False)]
    next_joints = _onward(tip, set(tip.children))
    onward = max(((child.head_local - tip.head_local).length for child in next_joints), default=tip.length)
    true_tail = tail_meets_child(tip) if tip.children else all(map(tail_meets_child, bones[:-1]))
    is_hand = len(joints) == 3 and (len(next_joints) > 1 or onward < 0.7 * sum(links) / 2)
    is_marker = len(joints) > 2 and is_end_marker(tip)
    if is_hand or is_marker:
        return Pick(root.name, tip.name, False)
    if true_tail or (len(bones) == 1 and not next_joints):
        return Pick(root.name, tip.name, True)
    if len(joints) < 3 and next_joints:  # the next joint stands in for a tail that points anywhere
        tip = max(next_joints, key=lambda child: len(child.children_recursive))
    return Pick(root.name, tip.name, False)
