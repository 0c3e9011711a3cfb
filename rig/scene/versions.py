"""Where Blender 4.2 to 5.2 differ: action slots, and bone selection."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, cast

import bpy
from bpy.types import Action, FCurve, NlaStrip, Object, PoseBone

HAS_SLOTS = "action_slot" in bpy.types.AnimData.bl_rna.properties


def channels(action: Action | None, slot: Any) -> Any:
    """The owner of `.fcurves` and `.groups` for one slot of an action; None if it has none."""
    if action is None or not HAS_SLOTS:
        return action
    if slot is None or not action.layers or not action.layers[0].strips:
        return None
    return cast(Any, action.layers[0].strips[0]).channelbag(slot)


def all_curves(action: Action) -> list[FCurve]:
    """The curves of every slot."""
    owners = [channels(action, slot) for slot in action.slots] if HAS_SLOTS else [action]
    return [curve for owner in owners if owner for curve in owner.fcurves]


def slot_channels(action: Action, handle: int) -> Any:
    """Those of the slot with that handle; of the first one for handle 0."""
    return channels(action, next((slot for slot in getattr(action, "slots", ()) if handle in (slot.handle, 0)), None))


def slot_curves(action: Action, handle: int) -> list[FCurve]:
    owner = slot_channels(action, handle)
    return list(owner.fcurves) if owner else []


def slot_of(user: Any) -> Any:
    """The slot that animation data or an NLA strip plays."""
    return getattr(user, "action_slot", None)


def slot_handle(ob: Object) -> int:
    slot = slot_of(ob.animation_data)
    return slot.handle if slot else 0


def active_channels(ob: Object) -> Any:
    data = ob.animation_data
    return channels(data.action, slot_of(data)) if data else None


def active_curves(ob: Object) -> list[FCurve]:
    owner = active_channels(ob)
    return list(owner.fcurves) if owner else []


def ensure_channels(ob: Object) -> Any:
    """The channels of `ob`'s active action, with a slot, layer and strip made if missing."""
    data = ob.animation_data
    if not HAS_SLOTS:
        return data.action
    action = data.action
    if data.action_slot is None:
        data.action_slot = action.slots.new("OBJECT", ob.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip: Any = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(data.action_slot, ensure=True)


def assign_action(user: Any, action: Action | None, handle: int = 0) -> None:
    """Give animation data or an NLA strip an action, and its slot with that handle; none for handle 0."""
    user.action = action
    if HAS_SLOTS and action is not None:
        user.action_slot = next((slot for slot in action.slots if slot.handle == handle), None)


def first_slot(action: Action) -> int:
    """Its handle, or 0."""
    return next((slot.handle for slot in getattr(action, "slots", ())), 0)


def strips(ob: Object) -> Iterator[NlaStrip]:
    """Every NLA strip of `ob`, those inside meta strips too."""
    data = ob.animation_data
    pending = [strip for track in data.nla_tracks for strip in track.strips] if data else []
    while pending:
        strip = pending.pop()
        pending.extend(strip.strips)
        yield strip


def played_channels(ob: Object) -> list[Any]:
    """The channels of `ob`'s active action and of its NLA strips, each once."""
    owners = [active_channels(ob), *(channels(strip.action, slot_of(strip)) for strip in strips(ob))]
    return list(dict.fromkeys(owner for owner in owners if owner is not None))


def _selectable(bone: PoseBone) -> Any:
    return bone if hasattr(bone, "select") else bone.bone


def is_selected(bone: PoseBone) -> bool:
    holder = _selectable(bone)
    return bool(holder.select and not holder.hide)


def select(bone: PoseBone, state: bool = True) -> None:
    _selectable(bone).select = state


def active_action(ob: Object) -> Action | None:
    return ob.animation_data.action if ob.animation_data else None
