"""Shorthands for stored settings. All can be overridden in a linked rig; none can be keyed unless it says so."""

from collections.abc import Callable, Sequence
from math import pi
from typing import Any

from bpy import props
from bpy.types import Object

from .format import OVERRIDABLE


def _stored(kind: Callable[..., Any], label: str, tooltip: str, **details: Any) -> Any:
    return kind(name=label, description=tooltip, override=OVERRIDABLE, **({"options": set()} | details))


def switch(label: str, tooltip: str, default: bool = False, **details: Any) -> Any:
    return _stored(props.BoolProperty, label, tooltip, default=default, **details)


def whole(label: str, tooltip: str, default: int = 0, **details: Any) -> Any:
    return _stored(props.IntProperty, label, tooltip, default=default, **details)


def number(label: str, tooltip: str, default: float = 0.0, **details: Any) -> Any:
    return _stored(props.FloatProperty, label, tooltip, default=default, **details)


def share(label: str, tooltip: str, default: float = 0.0, most: float = 1.0, **details: Any) -> Any:
    return number(label, tooltip, default, min=0, max=most, subtype="FACTOR", **details)


def length(label: str, tooltip: str, default: float = 0.0, **details: Any) -> Any:
    return number(label, tooltip, default, min=0, subtype="DISTANCE", **details)


def angle(label: str, tooltip: str, default: float = 0.0, low: float = -pi, high: float = pi, **details: Any) -> Any:
    return number(label, tooltip, default, min=low, max=high, subtype="ANGLE", **details)


def vector(label: str, tooltip: str, default: Sequence[float] = (0, 0, 0), **details: Any) -> Any:
    return _stored(props.FloatVectorProperty, label, tooltip, default=default, size=len(default), **details)


def text(label: str, tooltip: str, **details: Any) -> Any:
    return _stored(props.StringProperty, label, tooltip, **details)


def choice(label: str, tooltip: str, items: Sequence[tuple[str, str, str, int]], **details: Any) -> Any:
    """Items are (identifier, label, tooltip, number); files store the number. The first is the default."""
    return _stored(props.EnumProperty, label, tooltip, items=items, default=items[0][0], **details)


def pointer(label: str, tooltip: str, kind: type = Object, **details: Any) -> Any:
    return _stored(props.PointerProperty, label, tooltip, type=kind, **details)


def object_of(types: tuple[str, ...], label: str, tooltip: str) -> Any:
    return pointer(label, tooltip, poll=lambda _self, ob: ob.type in types)


def collection(label: str, tooltip: str, kind: type) -> Any:
    return props.CollectionProperty(
        type=kind, name=label, description=tooltip, override=OVERRIDABLE | {"USE_INSERTION"}
    )
