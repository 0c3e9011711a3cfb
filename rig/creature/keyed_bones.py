"""Turns a finding into the bones that Walk and Plant key: the bones themselves, or a control rig's controls."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object

from ...errors import Code, Notice
from ...maths.vectors import Array
from ...skeleton.anatomy.finding import Found
from ...skeleton.anatomy.standing import StandingSkeleton
from ..controls.probing import Controls
from ..controls.slim_rig import bones_behind
from ..scene.channels import Place, armature_of
from ..scene.dependencies import Dependencies
from ..scene.scratch_rig import ScratchRig


def probed_bones(rig: Object, skeleton: StandingSkeleton, found: Found) -> set[str] | None:
    """All that `keyed_bones` watches or moves. None for a rig whose limbs no constraint poses."""
    ends = [found.body, found.chest, found.head, found.tail, *(hand for _, hand in found.arms)]
    for leg in found.legs:
        ends += [leg.root, leg.toe, _onward(skeleton, leg.foot)[-1]]
    bones, dependencies = (
        {skeleton.names[bone] for end in ends if end >= 0 for bone in skeleton.path_to(end)},
        Dependencies(),
    )
    is_posed = any(dependencies.constraints(Place(rig, bone)) for bone in bones)
    return bones_behind(rig, bones, dependencies) if is_posed else None


def _onward(skeleton: StandingSkeleton, foot: int) -> list[int]:
    """The foot, and the first few bones that go on from it in a line."""
    onward = [foot]
    while len(onward) < 4 and len(below := skeleton.children[onward[-1]]) == 1:
        onward.append(below[0])
    return onward


def keyed_bones(
    rig: Object, copy: ScratchRig, skeleton: StandingSkeleton, found: Found
) -> tuple[list[dict[str, Any]], dict[str, str], list[dict[str, Any]]]:
    """The settings of the legs, the body and the arms."""

    def name(bone: int) -> str:
        return skeleton.names[bone] if bone >= 0 else ""

    paths = [skeleton.path_to(leg.foot)[skeleton.path_to(leg.foot).index(leg.root) :] for leg in found.legs]
    for leg, path in zip(found.legs, paths, strict=True):
        real = {bone.name for bone in armature_of(rig).bones[name(leg.foot)].parent_recursive}
        path[:-1] = [bone for bone in path[:-1] if name(bone) in real] or path[:-1]
    size = float(np.mean([skeleton.length(path) for path in paths]))
    controls = Controls(rig, copy, size, np.cross((0, 0, 1), found.forward))
    roots, legs = [name(path[0]) for path in paths], []
    tails = [name(leg.foot) for leg in found.legs if leg.pointed and not skeleton.markers[leg.foot]]
    for index, (leg, path) in enumerate(zip(found.legs, paths, strict=True)):
        root, foot, toe = roots[index], name(leg.foot), name(leg.toe)
        entry: dict[str, Any] = {
            "root": root,
            "foot": foot,
            "toe": toe,
            "pointed": leg.pointed,
            "phase": (index / 2 + index // 2 / 4) % 1,
        }
        entry |= {"control": "", "heel_control": "", "toe_control": ""}
        if not all(controls.is_free(name(bone)) for bone in path):
            onward = [name(bone) for bone in _onward(skeleton, leg.foot)]
            entry["control"] = controls.mover(onward[-1:], [root], tails, bends=[name(bone) for bone in path])
            if entry["control"] and not leg.pointed:  # a paw's control may hold only its toes rigidly
                entry["foot"] = controls.first_carried(entry["control"], onward, root)
                entry["toe"] = toe = toe if entry["foot"] == foot else ""
            if not entry["control"]:
                found.doubts.append(
                    Notice(
                        f"Constraints pose '{root}', and no control bends its knee. Switch the leg to IK",
                        Code.ANATOMY_GUESSED,
                    )
                )
            elif toe:
                entry["heel_control"] = controls.turner(foot, [toe], pivot=toe, but=[entry["control"]])
                entry["toe_control"] = "" if entry["heel_control"] else controls.turner(toe, [foot])
        elif leg.pointed and (loose := _loose_foot(skeleton, path, paths, size)) >= 0:
            entry |= {"foot": name(loose), "pointed": len(found.legs) > 4}
        legs.append(entry)

    body = name(found.body)
    if not body or not controls.is_free(body) or any(entry["control"] for entry in legs):
        body = controls.mover(roots, [entry["foot"] for entry in legs if entry["control"]], tails) or body
    if not body:
        found.doubts.append(Notice("The legs hang from no common bone; pick the Body", Code.ANATOMY_GUESSED))
    top = rig.pose.bones[body].parent_recursive[-1].name if body and rig.pose.bones[body].parent else ""
    if top and not controls.is_free(top):
        top = controls.mover([*roots, *(entry["foot"] for entry in legs)], [])
    chest = controls.turner(name(found.chest), roots[:1], but=[body]) if found.chest >= 0 else ""
    head = (
        controls.turner(name(found.head), [name(found.chest) or roots[0]], but=[body, chest]) if found.head >= 0 else ""
    )
    tail = controls.turner(name(found.tail), roots[:1], but=[body]) if found.tail >= 0 else ""
    arms = []
    for root, hand in ((name(root), name(hand)) for root, hand in found.arms):
        control = "" if controls.is_free(root) else controls.mover([hand], [root])
        if control or controls.is_free(root):
            arms.append({"root": root, "hand": hand, "control": control})
    return legs, {"bone": body, "root": top, "chest": chest, "head": head, "tail": tail}, arms


def _loose_foot(skeleton: StandingSkeleton, path: list[int], legs: list[list[int]], size: float) -> int:
    """A bone that starts where the leg ends, but hangs from elsewhere, as exported IK rigs leave their feet."""
    gaps: Array = np.linalg.norm(skeleton.heads - skeleton.points(path)[:, -1:], axis=0)
    roots = {leg[0] for leg in legs}
    gaps[[bone for bone in range(len(gaps)) if roots.intersection(skeleton.path_to(bone))]] = np.inf
    gaps[skeleton.markers] = gaps[skeleton.path_to(path[0])] = np.inf
    return int(gaps.argmin()) if gaps.min() < 0.06 * size else -1
