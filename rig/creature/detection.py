"""Finds the creature in an armature, and stores it in the armature's settings."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from bpy.utils import flip_name

from ...errors import Code, Notice, SurefootError
from ...maths.vectors import Array
from ...skeleton.anatomy.finding import Found, find_creature
from ...skeleton.anatomy.names import is_end_marker
from ...skeleton.anatomy.standing import StandingSkeleton
from ...skeleton.clip import Clip
from ...skeleton.skeleton import Skeleton
from ..controls.generators import stands_for
from ..controls.probing import Controls
from ..scene.channels import armature_of
from ..scene.scratch_rig import ScratchRig, scratch_rig
from ..scene.skeletons import read_skeleton
from ..scene.skin import skin_points
from ..settings.access import settings_of
from ..settings.lists import unique_name


def _standing_skeleton(stance: Clip) -> StandingSkeleton:
    """The deforming bones, and the plain bones that end them."""
    skeleton = stance.skeleton
    bones = sorted(skeleton.names, key=lambda bone: len(skeleton.ancestors(bone)))
    deforming = {bone.name for bone in skeleton.bones if bone.deforms}
    if len(deforming) >= 4:
        ends = {bone for bone in bones if skeleton[bone].parent in deforming and is_end_marker(skeleton, bone)}
        bones = [bone for bone in bones if bone in deforming or bone in ends]
    above = _parents(skeleton, bones)
    bones.sort(key=lambda bone: len(_ancestors(above, bone)))
    return StandingSkeleton(stance, {bone: above[bone] for bone in bones}, flip_name)


def _parents(skeleton: Skeleton, bones: list[str]) -> dict[str, str]:
    """Each bone's nearest ancestor among them."""
    above = dict.fromkeys(bones, "")
    for bone in bones:
        names = (name for parent in skeleton.ancestors(bone) for name in stands_for(parent))
        fitting = (name for name in names if name in above and bone not in (name, *_ancestors(above, name)))
        above[bone] = next(fitting, "")
    return above


def _ancestors(above: dict[str, str], name: str) -> list[str]:
    names = []
    while name := above[name]:
        names.append(name)
    return names


def detect(scene: Scene, rig: Object) -> list[Notice]:
    """Fill `legs` and `body`; a leg that is found again keeps its contacts. Returns what is in doubt."""
    with scratch_rig(scene, rig) as copy:
        if not np.isfinite(copy.stance).all() or abs(np.linalg.det(copy.world)) < 1e-24:
            raise SurefootError(
                f"'{rig.name}' has a scale of zero, or a transform that is not a number. Reset it.", Code.BAD_TRANSFORM
            )
        skeleton = _standing_skeleton(copy.clip(read_skeleton(rig)))
        skeleton.end_at_loose_feet()
        found = find_creature(skeleton)
        if found is None or any(
            not skeleton.children[leg.foot] and not skeleton.markers[leg.foot] for leg in found.legs
        ):
            skinned = skeleton.ended_by_skin(partial(skin_points, rig))
            more = find_creature(skinned)
            if more is not None and len(more.legs) > max(len(found.legs) if found else 0, 4):
                skeleton, found = skinned, more
        if found is None:
            raise SurefootError(
                f"Found no legs on '{rig.name}'. Stand it upright with Z up, or add them in the Creature panel.",
                Code.NO_LEGS,
            )
        legs, body, arms = _name_parts(rig, copy, skeleton, found)
        forward = np.linalg.solve(copy.world[:3, :3], found.forward)
    settings = settings_of(rig)
    _fill(settings.legs, legs)
    _fill(settings.body.arms, arms)
    for name, value in body.items():
        setattr(settings.body, name, value)
    settings.body.forward, settings.body.doubts = forward / np.linalg.norm(forward), "\n".join(found.doubts)
    settings.active_leg = 0
    return found.doubts


def _fill(items: Any, entries: list[dict[str, Any]]) -> None:
    roots = [entry["root"] for entry in entries]
    for index in reversed(range(len(items))):
        if items[index].root not in roots or items[index].root in [item.root for item in items][:index]:
            items.remove(index)
    for place, entry in enumerate(entries):
        index = next((index for index, item in enumerate(items) if item.root == entry["root"]), len(items))
        if index == len(items):
            name = unique_name(entry["root"], items.keys())
            items.add().name = name
        for name, value in entry.items():
            if name != "phase" or not items[index].is_property_set(name):
                setattr(items[index], name, value)
        if index != place:
            items.move(index, place)


def _name_parts(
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
            onward = [foot]
            while len(onward) < 4 and len(below := skeleton.children[skeleton.names.index(onward[-1])]) == 1:
                onward.append(name(below[0]))
            entry["control"] = controls.mover(onward[-1:], [root], tails)
            if entry["control"] and not leg.pointed:  # a paw's control may hold only its toes rigidly
                entry["foot"] = controls.first_carried(entry["control"], onward, root)
                entry["toe"] = toe = toe if entry["foot"] == foot else ""
            if not entry["control"]:
                found.doubts.append(
                    Notice(f"Constraints pose '{root}', and no control for its foot was found", Code.ANATOMY_GUESSED)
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
