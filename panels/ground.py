"""The choice of a ground, as Walk and Plant Feet show it."""

from typing import Any

from bpy.types import UILayout

from ..rig.settings.locomotion import OnGround

_KINDS: dict[str, tuple[str, Any]] = {
    "OBJECT": ("ground", "OBJECT_DATA"),
    "COLLECTION": ("ground_collection", "OUTLINER_COLLECTION"),
}


def draw_ground(layout: UILayout, settings: OnGround) -> None:
    """One field, for an object or a collection. Scripts and older files may set both, and then both show."""
    column = layout.column(align=True)
    chosen = [name for name, _ in _KINDS.values() if getattr(settings, name)]
    for name, label in zip(chosen, ("Ground", "And"), strict=False):
        column.prop(settings, name, text=label)
    if not chosen:
        row = column.row(align=True)
        row.prop(settings, _KINDS[settings.ground_kind][0], text="Ground", placeholder="Flat")
        kinds = row.row(align=True)
        kinds.use_property_split = False
        for kind, (_, icon) in _KINDS.items():
            kinds.prop_enum(settings, "ground_kind", kind, text="", icon=icon)
