"""Picks the bones that Look At turns."""

from __future__ import annotations

from bpy.types import Object

from ...errors import Code, SurefootError
from ...skeleton.anatomy.names import is_end_marker
from ...skeleton.anatomy.picking import Pick, pick_chains
from ..joints.limits import read_limit
from ..scene.channels import Place
from ..scene.checks import ONLY_CLAMP
from ..scene.dependencies import Dependencies
from ..scene.skeletons import read_skeleton
from ..settings.access import settings_of
from .faces import is_head, neck_of, read_body


def pick_lookers(rig: Object, chosen: list[str], insist: bool) -> list[Pick]:
    """A chain for each run of the chosen bones; or the neck and head, if they fork or are a limb's, or none.

    With `insist` the chosen bones are taken whatever they are.
    """
    skeleton, body = read_skeleton(rig), read_body(rig)
    picks, taken = [], set[str]()
    for pick in pick_chains(skeleton, chosen):
        path = skeleton.path(pick.root, pick.tip, "The new chain")
        run = [bone for bone in path if bone in chosen]
        taken.update(run)
        tip = skeleton[run[-1]].parent if len(run) > 1 and is_end_marker(skeleton, run[-1]) else run[-1]
        picks.append(Pick(run[0] if len(run) > 1 else _top(rig, tip), tip, True))
    in_limb = body and any(not body.limbs.isdisjoint([bone, *skeleton.ancestors(bone)]) for bone in chosen)
    if picks and (insist or (taken == set(chosen) and not in_limb)):
        return picks
    heads = [settings_of(rig).body.head, body.head if body else "", *(b for b in skeleton.names if is_head(rig, b))]
    heads = [head for head in heads if head in skeleton]
    if heads:
        head = next((head for head in heads if _is_free(rig, head)), heads[0])
        return [Pick(_top(rig, head), head, True)]
    if not picks:
        raise SurefootError(
            f"Found no head on '{rig.name}'. Select the bones that should turn, in Pose Mode.", Code.NOTHING_SELECTED
        )
    return picks


def _top(rig: Object, tip: str) -> str:
    """A head brings its neck, and a hinge the hinges that it is mounted on, as far as nothing else poses them."""
    skeleton, top = read_skeleton(rig), tip
    has_neck = is_head(rig, tip)
    for bone in neck_of(skeleton, tip) if has_neck else skeleton.ancestors(tip):
        is_mount = all(read_limit(rig.pose.bones[name]).is_hinge for name in (top, bone))
        if not ((has_neck or is_mount) and _is_free(rig, bone)):
            break
        top = bone
    return top


def _is_free(rig: Object, bone: str) -> bool:
    place, dependencies = Place(rig, bone), Dependencies()
    is_posed = any(constraint.type not in ONLY_CLAMP for _, constraint in dependencies.constraints(place))
    return not (is_posed or dependencies.is_driven(place, ("rotation_",)))
