"""A pick-up's settings, checked: its prop, its arms and the frames that it may key."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil
from typing import Any

from bpy.types import Object, Scene

from ...errors import Code, SurefootError
from ...maths.vectors import Array
from ...rig.controls.roster import Roster
from ...rig.ik.pins import Grip
from ...rig.scene.channels import Place
from ...rig.scene.checks import guide
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.evaluation import scene_fps
from ...rig.settings.access import settings_of
from ...rig.settings.posing import PickUpSettings
from ...rig.settings.references import renamed_bones
from ...skeleton.ik.carrying import LONGEST_MOVE
from ...skeleton.natural.physique import BodyLimb, Physique
from ..parts.frames import frame_range

_SHORTEST_REACH = 0.25  # seconds: with less room than this, a reach begins before the scene does


@dataclass(frozen=True)
class Request:
    """A checked pick-up. `bones` hold the prop; they end `arms`, unless that is empty. It may key `frames` (F,)."""

    settings: PickUpSettings
    bones: list[str]
    arms: list[BodyLimb]
    frames: Array

    @property
    def prop(self) -> Object:
        return self.settings.target

    @property
    def subject(self) -> str:
        return f"Pick-up '{self.settings.name}'"


def overlap(a: Any, b: Any) -> bool:
    return bool(a.frame_start <= b.frame_end and b.frame_start <= a.frame_end)


def read_request(
    scene: Scene, rig: Object, physique: Physique | None, entry: PickUpSettings, earlier: list[Request]
) -> Request:
    subject = f"Pick-up '{entry.name}'"
    _check_prop(rig, entry, subject)
    if entry.frame_end <= entry.frame_start:
        raise SurefootError(
            f"{subject} ends on frame {entry.frame_end}, and starts on {entry.frame_start}. Make it end later.",
            Code.BAD_RANGE,
        )
    named = [renamed_bones(rig).get(bone, bone) for bone in (entry.bone, *filter(None, [entry.other_bone]))]
    for bone in (bone for bone in named if bone not in rig.pose.bones):
        raise SurefootError(f"{subject}: '{rig.name}' has no bone '{bone}'. Pick its hand again.", Code.NO_SUCH_BONE)
    arms = list(dict.fromkeys(filter(None, (_arm_of(rig, physique, bone) for bone in named))))
    if len(named) > 1 and len(arms) < 2:
        raise SurefootError(
            f"{subject}: '{named[0]}' and '{named[1]}' are not the hands of two arms of '{rig.name}'. Pick one of "
            "each, or set its arms in the Creature panel.",
            Code.BAD_OPTION,
        )
    bones, fps = [arm.end for arm in arms] or named, scene_fps(scene)
    room = entry.ease or ceil(LONGEST_MOVE * fps)
    first = entry.frame_start - room
    if not entry.ease and entry.frame_start - scene.frame_start >= _SHORTEST_REACH * fps:
        first = max(first, scene.frame_start)
    for other in (own.settings for own in earlier if own.prop == entry.target or set(own.bones) & set(bones)):
        if overlap(other, entry):
            raise SurefootError(
                f"{subject} starts on frame {entry.frame_start}, while '{other.name}' still has that hand or prop of "
                f"'{rig.name}'. Start it after frame {other.frame_end}.",
                Code.BAD_RANGE,
            )
        first = max(first, other.frame_end)
    return Request(entry, bones, arms, frame_range(scene, rig, first, entry.frame_end + room))


def _check_prop(rig: Object, entry: PickUpSettings, subject: str) -> None:
    prop = entry.target
    if not guide(subject, "prop", prop):
        raise SurefootError(f"{subject} of '{rig.name}' has no prop. Pick the object to pick up.", Code.BAD_OPTION)
    guide(subject, "place", entry.put_down)
    if prop.library:
        raise SurefootError(f"{subject}: '{prop.name}' is linked. Make a library override of it.", Code.LINKED)
    if prop.rigid_body and not prop.rigid_body.kinematic:
        raise SurefootError(
            f"{subject}: '{prop.name}' is a rigid body, which ignores keys. Tick Animated in its settings.",
            Code.OVERRULED,
        )
    for ob in filter(None, (rig, entry.put_down)):
        if Place(prop) in Dependencies().upstream([Place(ob)]) or prop.find_armature() == rig:
            raise SurefootError(
                f"{subject}: '{prop.name}' is part of '{ob.name}', or carries it. Pick another object.",
                Code.DEPENDENCY_LOOP,
            )


def _arm_of(rig: Object, physique: Physique | None, bone: str) -> BodyLimb | None:
    """The arm that the bone is on or, as a control, moves."""
    arms = [limb for limb in physique.limbs if limb.is_arm and limb.end] if physique else []
    if physique and bone in physique.standing and physique.limb_of(bone) in arms:
        return physique.limb_of(bone)
    roster = Roster(rig, Dependencies())
    moved = [
        arm for arm in arms if not roster.downstream(bone).isdisjoint([arm.end, *roster.skeleton.descendants(arm.end)])
    ]
    return moved[0] if len(moved) == 1 else None


def busy_hands(rig: Object, request: Request, earlier: list[Request]) -> list[Grip]:
    """Those that must keep their tracks meanwhile: they take or leave another prop, have one in two hands, or hold."""
    first, last, pins = request.frames[0], request.frames[-1], []
    for other in (other for other in earlier if other.settings.frame_end > first):
        if other.settings.frame_start > first or other.settings.frame_end < last or len(other.bones) > 1:
            pins += [Grip(bone, not other.arms, True) for bone in other.bones]
    for hold in settings_of(rig).holds:
        if hold.enabled and hold.bone in rig.pose.bones and hold.frame_start < last and hold.frame_end > first:
            pins.append(Grip(hold.bone, hold.use_tail, hold.use_rotation))
    return [pin for pin in pins if pin.bone not in request.bones]
