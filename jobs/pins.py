"""Pinning joints, so that they stay while others are dragged or held."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Object

from ..errors import Code, SurefootError
from ..rig.ik.pins import pinned_bones
from ..rig.settings.access import settings_of
from ..rig.settings.bones import PINS
from .parts.arguments import named_bones
from .preflight import preflight
from .report import Report, count_text


def pin(rig: Object, *, bones: Sequence[str] | None = None, kind: str = "BOTH", use_tail: bool | None = None) -> Report:
    """Pin the selected bones, or `bones`, in POSITION or in BOTH position and rotation. NONE frees them."""
    preflight(rig)
    chosen, kinds = named_bones(rig, bones), [item[0] for item in PINS]
    if kind not in kinds:
        raise SurefootError(
            f"'{rig.name}': there is no pin of kind {kind!r}. Use one of {', '.join(kinds)}.", Code.BAD_OPTION
        )
    for bone in chosen:
        settings_of(bone).pin = kind
        if use_tail is not None:
            settings_of(bone).use_pin_tail = use_tail
    return Report(f"{'Freed' if kind == 'NONE' else 'Pinned'} {count_text(len(chosen), 'bone')}")


def clear_pins(rig: Object) -> Report:
    """Free all pinned bones."""
    preflight(rig)
    names = [bone.name for bone in pinned_bones(rig)]
    if not names:
        raise SurefootError(f"'{rig.name}' has no pins. Select bones and use Pin.", Code.NOTHING_TO_DO)
    return pin(rig, bones=names, kind="NONE")


def toggle_pin(rig: Object, *, bone: str, use_tail: bool = False) -> Report:
    """Step a joint's pin on, as Ctrl+click does: from free to position and rotation, to position only, to free."""
    preflight(rig)
    settings = settings_of(named_bones(rig, [bone])[0])
    now = settings.pin if settings.use_pin_tail == use_tail else "NONE"
    kind = {"NONE": "BOTH", "BOTH": "POSITION", "POSITION": "NONE"}[now]
    pin(rig, bones=[bone], kind=kind, use_tail=use_tail)
    label = next(item[1] for item in PINS if item[0] == kind)
    return Report(f"Pin on '{bone}': {label}")
