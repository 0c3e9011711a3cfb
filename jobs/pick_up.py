"""Pick up and put down: hands take a prop, carry it and leave it, as plain keys on the rig and on the prop."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from math import ceil
from typing import Any

from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..progress import Work, part, run
from ..rig.controls.roster import Roster
from ..rig.creature.physique import physique_of
from ..rig.ik.feet import feet_of
from ..rig.ik.pins import Grip
from ..rig.keys.carried import PICK_UP, CarryWriter, check_uncovered, forget_carrier, note_carrier, props_of, ready_prop
from ..rig.keys.patching import recorded_properties
from ..rig.scene.channels import Place
from ..rig.scene.checks import guide
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import layer_of, scene_fps, scene_of
from ..rig.settings.access import settings_of
from ..rig.settings.posing import CARRIES, PickUpSettings
from ..rig.settings.references import remember_bone, renamed_bones
from ..skeleton.ik.carrying import LONGEST_MOVE
from ..skeleton.natural.physique import BodyLimb, Physique
from .carry import Carry, Request
from .holds import new_pick_up
from .live import paused
from .parts.frames import frame_range
from .preflight import preflight
from .report import Report, count_text, note_result

_SHORTEST_REACH = 0.25  # seconds: with less room than this, a reach begins before the scene does


@dataclass(frozen=True)
class PickUpReport(Report):
    """`worst_gap` is a world length, as Blender shows it: from a palm to its place, as a prop is taken or put down."""

    worst_gap: float = 0.0


def pick_up(
    rig: Object,
    *,
    bone: str | None = None,
    target: Object | None = None,
    frame_start: int | None = None,
    frame_end: int | None = None,
    other_bone: str | None = None,
    put_down: Object | None = None,
    carry: str | None = None,
    ease: int | None = None,
    use_fingers: bool | None = None,
    progress: Callable[[float], object] | None = None,
) -> PickUpReport:
    """The hand `bone` takes `target` on `frame_start`, carries it, and leaves it on `frame_end`: on `put_down` if
    that is given. `other_bone` is a second hand. The feet keep their tracks, and the body bends as it must.

    The pick-up joins the rig's list, in place of any of that prop on those frames, and all are keyed anew. With no
    options the list is keyed as it stands. `revert_bake` takes the keys out of the rig and its props.
    """
    options = {"bone": bone, "target": target, "frame_start": frame_start, "frame_end": frame_end}
    options |= {
        "other_bone": other_bone,
        "put_down": put_down,
        "carry": carry,
        "ease": ease,
        "use_fingers": use_fingers,
    }
    return run(picking_up(rig, {name: value for name, value in options.items() if value is not None}), progress)


def picking_up(rig: Object, options: dict[str, Any]) -> Work[PickUpReport]:
    preflight(rig, uses_frames=True, writes_keys=True)
    listed = settings_of(rig).pick_ups
    if not options:
        return (yield from _baking(rig, [entry for entry in listed if entry.enabled]))
    _check_options(rig, options)
    is_baked, active = bool(recorded_properties(rig, PICK_UP)), settings_of(rig).active_pick_up
    added = new_pick_up(rig, options)
    older = list(listed)[:-1]
    replaced = [index for index, entry in enumerate(older) if entry.target == added.target and _overlap(entry, added)]
    # Those that this action does not have were reverted, or belong to another.
    kept = [entry for index, entry in enumerate(older) if entry.enabled and is_baked and index not in replaced]
    try:
        report = yield from _baking(rig, [*kept, added])
    except BaseException:
        listed.remove(len(listed) - 1)
        settings_of(rig).active_pick_up = active
        raise
    for entry in older:
        entry.enabled = entry in kept
    for index in reversed([index for index in replaced if not rig.override_library]):
        listed.remove(index)
    listed[-1].name, settings_of(rig).active_pick_up = listed[-1].target.name, len(listed) - 1
    return report


def _check_options(rig: Object, options: dict[str, Any]) -> None:
    carries, ease, fault = [name for name, *_ in CARRIES], options.get("ease", 0), ""
    if not isinstance(options.get("target"), Object) or not isinstance(options.get("put_down", rig), Object):
        fault = "give an object as the target to pick up, and an object or none to put it down on"
    elif not all(isinstance(options.get(name, ""), str) for name in ("bone", "other_bone")):
        fault = "give one bone's name as bone, and a second hand's as other_bone"
    elif options.get("carry", carries[0]) not in carries:
        fault = f"there is no carry {options['carry']!r}. Give one of {', '.join(carries)}"
    elif ease not in range(10_001):
        fault = f"cannot ease over {ease!r} frames. Give a whole number from 0 to 10,000"
    if fault:
        raise SurefootError(f"'{rig.name}': {fault}.", Code.BAD_OPTION)


def _overlap(a: Any, b: Any) -> bool:
    return bool(a.frame_start <= b.frame_end and b.frame_start <= a.frame_end)


def _baking(rig: Object, entries: list[PickUpSettings]) -> Work[PickUpReport]:
    scene, baked = scene_of(rig), recorded_properties(rig, PICK_UP)
    if not entries and not baked:
        raise SurefootError(f"'{rig.name}' has no enabled pick-up. Select a hand and add one.", Code.NOTHING_TO_DO)
    check_uncovered(rig, PICK_UP, baked)
    physique, requests, warnings = physique_of(scene, rig), list[Request](), list[Notice]()
    for entry in sorted(entries, key=lambda entry: entry.frame_start):
        requests.append(_request(scene, rig, physique, entry, requests))
    feet, carries = feet_of(scene, rig, Dependencies()), list[Carry]()
    try:
        with paused(), ExitStack() as stack:
            writer = stack.enter_context(CarryWriter(rig, PICK_UP))
            jobs = props_of(rig) | {request.prop: note_carrier(request.prop, rig) for request in requests}
            props = {prop: stack.enter_context(CarryWriter(prop, job)) for prop, job in jobs.items()}
            writer.clear()
            for prop, own in props.items():
                ready_prop(own, min((request.frames[0] for request in requests if request.prop == prop), default=None))
            for order, request in enumerate(requests):
                carry = Carry(scene, rig, physique, request, [*feet, *_busy_hands(rig, request, requests[:order])])
                yield from part(carry.key_body(writer), order / len(requests), (order + 1) / len(requests))
                for earlier in carries:  # bending for this prop may have moved a hand that has another
                    if earlier.prop != carry.prop and earlier.request.settings.frame_end > request.frames[0]:
                        earlier.key_prop(props[earlier.prop])
                warnings += carry.key_prop(props[carry.prop])
                carries.append(carry)
            measures = [carry.measure() for carry in carries]
            action = writer.action.name
    finally:
        forget_carrier(rig)
    layer_of(scene).update()
    for place, _ in recorded_properties(rig, PICK_UP):
        remember_bone(rig, place.bone)
    warnings += [notice for _, notices in measures for notice in notices]
    warnings += [note for own in (writer, *props.values()) for note in own.notes]
    gap = max((gap for gap, _ in measures), default=0.0)
    report = PickUpReport(_summary(requests, action), (), tuple(warnings), action, gap)
    return note_result(rig, "pick_up", report)


def _summary(requests: list[Request], action: str) -> str:
    if len(requests) != 1:
        return f"Keyed {count_text(len(requests), 'pick-up')} in '{action}'"
    entry = requests[0].settings
    left = f"put it on '{entry.put_down.name}'" if entry.put_down else "let go"
    return f"Picked up '{entry.target.name}' on frame {entry.frame_start}, and {left} on frame {entry.frame_end}"


def _request(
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
        if _overlap(other, entry):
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


def _busy_hands(rig: Object, request: Request, earlier: list[Request]) -> list[Grip]:
    """Those that must keep their tracks meanwhile: they take or leave another prop, have one in two hands, or hold."""
    first, last, pins = request.frames[0], request.frames[-1], []
    for other in (other for other in earlier if other.settings.frame_end > first):
        if other.settings.frame_start > first or other.settings.frame_end < last or len(other.bones) > 1:
            pins += [Grip(bone, not other.arms, True) for bone in other.bones]
    for hold in settings_of(rig).holds:
        if hold.enabled and hold.bone in rig.pose.bones and hold.frame_start < last and hold.frame_end > first:
            pins.append(Grip(hold.bone, hold.use_tail, hold.use_rotation))
    return [pin for pin in pins if pin.bone not in request.bones]
