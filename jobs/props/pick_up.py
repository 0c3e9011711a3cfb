"""Pick up and put down: hands take a prop, carry it and leave it, as plain keys on the rig and on the prop."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ...errors import Code, Notice, SurefootError
from ...progress import Work, part, run
from ...rig.creature.physique import physique_of
from ...rig.ik.feet import feet_of
from ...rig.keys.carried import (
    PICK_UP,
    CarryWriter,
    check_last_carrier,
    check_uncovered,
    forget_carrier,
    note_carrier,
    props_of,
    ready_prop,
)
from ...rig.keys.patching import recorded_properties
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.evaluation import layer_of, scene_of
from ...rig.settings.access import settings_of
from ...rig.settings.posing import CARRIES, PickUpSettings
from ...rig.settings.references import remember_bone
from ..holds import new_pick_up
from ..live import paused
from ..preflight import preflight
from ..report import Report, count_text, note_result
from .carry import Carry
from .measuring import measure
from .plan import Plan
from .request import Request, busy_hands, overlap, read_request
from .riding import key_ride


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
    `carry` is LEVEL, to hold the prop upright before the body, or OWN, to keep the hand's own animation.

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
    replaced = [index for index, entry in enumerate(older) if entry.target == added.target and overlap(entry, added)]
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


def _baking(rig: Object, entries: list[PickUpSettings]) -> Work[PickUpReport]:
    scene, baked = scene_of(rig), recorded_properties(rig, PICK_UP)
    if not entries and not baked:
        raise SurefootError(f"'{rig.name}' has no enabled pick-up. Select a hand and add one.", Code.NOTHING_TO_DO)
    check_uncovered(rig, PICK_UP, baked)
    check_last_carrier(rig)
    physique, requests, warnings = physique_of(scene, rig), list[Request](), list[Notice]()
    for entry in sorted(entries, key=lambda entry: entry.frame_start):
        requests.append(read_request(scene, rig, physique, entry, requests))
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
                carry = Carry(Plan(scene, rig, physique, request), [*feet, *busy_hands(rig, request, requests[:order])])
                yield from part(carry.key_body(writer), order / len(requests), (order + 1) / len(requests))
                for earlier in (
                    own.plan for own in carries
                ):  # bending for this prop may have moved a hand that has another
                    if earlier.prop != request.prop and earlier.request.settings.frame_end > request.frames[0]:
                        key_ride(earlier, props[earlier.prop])
                warnings += key_ride(carry.plan, props[request.prop])
                carries.append(carry)
            measures = [measure(carry.plan, carry.kept) for carry in carries]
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
