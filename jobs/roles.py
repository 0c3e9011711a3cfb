"""Correcting the creature: giving one bone a role."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ..errors import Code, SurefootError
from ..rig.scene.skeletons import read_skeleton
from ..rig.settings.access import settings_of
from ..rig.settings.creature import ROLES
from ..rig.settings.lists import unique_name
from ..rig.settings.references import follow_renames, remember_bone
from ..skeleton.anatomy.names import is_end_marker, is_twist_bone
from ..skeleton.skeleton import Skeleton
from .parts.arguments import named_bones
from .preflight import preflight
from .report import Report

_OF_BODY = {"BODY": "bone", "ROOT": "root", "CHEST": "chest", "HEAD": "head", "TAIL": "tail"}
_OF_LEG = {"THIGH": "root", "FOOT": "foot", "TOE": "toe"}
_OF_ARM = {"UPPER_ARM": "root", "HAND": "hand"}


def set_role(rig: Object, *, role: str, bones: Sequence[str] | None = None) -> Report:
    """Make the selected bone, or the one in `bones`, a part of the creature.

    `role` is BODY, ROOT, CHEST, HEAD, TAIL, THIGH, FOOT, TOE, UPPER_ARM, HAND or NONE.
    A limb's role goes to the limb that the bone is on. A thigh or upper arm that is on none starts a new limb.
    """
    preflight(rig)
    labels = {name: label for name, label, *_ in ROLES}
    if role not in labels:
        raise SurefootError(f"'{role}' is no role. Give one of {', '.join(labels)}.", Code.BAD_OPTION)
    chosen = named_bones(rig, bones)
    if len(chosen) > 1:
        raise SurefootError(f"{len(chosen)} bones of '{rig.name}' are selected. Select just one.", Code.AMBIGUOUS)
    follow_renames(rig)
    bone, settings, skeleton = chosen[0].name, settings_of(rig), read_skeleton(rig)
    if role == "NONE":
        _clear(rig, bone)
        return Report(f"Walk leaves '{bone}' alone")
    _check_role(rig, skeleton, role, labels[role], bone)
    if role in _OF_BODY:
        setattr(settings.body, _OF_BODY[role], bone)
    elif role in _OF_LEG:
        _set_on_leg(rig, skeleton, _OF_LEG[role], bone)
    else:
        _set_on_arm(rig, skeleton, _OF_ARM[role], bone)
    remember_bone(rig, bone)
    return Report(f"'{bone}' is the {labels[role]}")


def _limb_with(skeleton: Skeleton, limbs: Any, bone: str) -> int:
    """The index of the one limb whose root is above or below the bone, or -1."""
    line = {bone, *skeleton.ancestors(bone), *skeleton.descendants(bone)}
    fitting = [index for index, limb in enumerate(limbs) if limb.root in line]
    return fitting[0] if len(fitting) == 1 else -1


def _check_role(rig: Object, skeleton: Skeleton, role: str, label: str, bone: str) -> None:
    """Refuse what would tear the body apart. A control rig's controls hang from anywhere, so they are let pass."""
    settings, line = settings_of(rig), {bone, *skeleton.ancestors(bone)}
    legs, arms = (
        [limb.root for limb in limbs if limb.root in skeleton] for limbs in (settings.legs, settings.body.arms)
    )
    carried = [root for root in legs + arms if bone in skeleton.ancestors(root)]
    others = arms if role in _OF_LEG else legs if role in _OF_ARM else legs + arms
    if within := [root for root in others if root in line]:
        problem = f"is part of the limb '{within[0]}'. Remove that limb first, or pick another bone"
    elif role in ("BODY", "ROOT"):
        if any(leg.control for leg in settings.legs) or set(legs) <= set(carried):
            return
        problem = "does not carry all the legs. Pick a bone above them"
    elif len(carried) > 1 and role != "CHEST" and not (role == "HEAD" and len(legs) > 4):  # a spider's head has legs
        problem = f"carries '{carried[-1]}' and is part of the trunk. Pick a bone further out"
    else:
        return
    raise SurefootError(f"'{bone}' cannot be the {label}: it {problem}.", Code.BAD_CREATURE)


def _set_on_leg(rig: Object, skeleton: Skeleton, part: str, bone: str) -> None:
    settings = settings_of(rig)
    index = _limb_with(skeleton, settings.legs, bone)
    if index < 0:
        foot = _wrist_below(skeleton, bone)
        if part != "root" or not foot:
            raise SurefootError(f"'{bone}' is on no leg. Set the Leg's Root on its thigh first.", Code.BAD_CREATURE)
        name, index = unique_name(bone, settings.legs.keys()), len(settings.legs)
        added = settings.legs.add()
        added.name, added.foot = name, foot
    leg = settings.legs[index]
    if part == "toe" and leg.foot not in skeleton.ancestors(bone):
        raise SurefootError(
            f"'{bone}' does not hang from the foot '{leg.foot}'. Set the Foot first.", Code.BAD_CREATURE
        )
    setattr(leg, part, bone)
    if part == "foot" and leg.toe and leg.toe not in skeleton.descendants(bone):
        leg.toe = ""
    settings.active_leg = index


def _set_on_arm(rig: Object, skeleton: Skeleton, part: str, bone: str) -> None:
    arms = settings_of(rig).body.arms
    index = _limb_with(skeleton, arms, bone)
    root, hand = (arms[index].root, arms[index].hand) if index >= 0 else ("", "")
    above = [name for name in skeleton.ancestors(bone) if not is_twist_bone(name)]
    if part == "hand":
        root, hand = root if root in above else "".join(above[1:2]), bone
    else:
        root, hand = bone, hand if hand in skeleton.descendants(bone) else _wrist_below(skeleton, bone)
    if not root or not hand:
        raise SurefootError(f"'{bone}' has no elbow next to it. Pick an arm's upper arm or hand.", Code.BAD_CREATURE)
    if index < 0:
        name = unique_name(root, arms.keys())
        arms.add().name = name
    arms[index].root, arms[index].hand = root, hand


def _wrist_below(skeleton: Skeleton, bone: str) -> str:
    """Two joints on, or the forearm if the arm ends there."""
    joints: list[str] = []
    while len(joints) < 2 and (children := skeleton.children_of(bone)):
        bone = max(children, key=lambda child: (len(skeleton.descendants(child)), not is_twist_bone(child)))
        if not is_twist_bone(bone) and not is_end_marker(skeleton, bone):
            joints.append(bone)
    return joints[-1] if joints else ""


def _clear(rig: Object, bone: str) -> None:
    body = settings_of(rig).body
    parts = [part for part in ("chest", "head", "tail") if getattr(body, part) == bone]
    arms = [index for index, arm in enumerate(body.arms) if bone in (arm.root, arm.hand)]
    if not parts and not arms:
        raise SurefootError(
            f"'{bone}' is not the Chest, Head, Tail, an Upper Arm or a Hand. Select one, or remove a leg in the list.",
            Code.NOT_FOUND,
        )
    for part in parts:
        setattr(body, part, "")
    for index in reversed(arms):
        body.arms.remove(index)
