"""Declares stored settings with their types, as `speed: float = number(...)` in a class marked `@stored`.

All can be overridden in a linked rig; none can be keyed unless it says so.
"""

from collections.abc import Callable, Iterator, Sequence
from math import pi
from typing import Any, Protocol, TypeVar

from bpy import props
from bpy.types import Object

from .format import OVERRIDABLE

Group = TypeVar("Group", bound=type)
Item = TypeVar("Item", covariant=True)
Floats = Any  # read as a mathutils value, and set from any sequence


class Items(Protocol[Item]):
    """A collection property."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Item]: ...
    def __getitem__(self, key: int | str) -> Item: ...
    def keys(self) -> list[str]: ...
    def find(self, name: str) -> int: ...
    def add(self) -> Item: ...
    def remove(self, index: int) -> None: ...
    def move(self, index: int, place: int) -> None: ...
    def clear(self) -> None: ...


def stored(group: Group) -> Group:
    """Blender wants each property where its type stands, as the annotation."""
    declared = {name: vars(group)[name] for name in group.__annotations__ if name in vars(group)}
    for name in declared:
        delattr(group, name)
    group.__annotations__ = declared
    return group


def _property(kind: Callable[..., Any], label: str, tooltip: str, **details: Any) -> Any:
    return kind(name=label, description=tooltip, override=OVERRIDABLE, **({"options": set()} | details))


def switch(label: str, tooltip: str, default: bool = False, **details: Any) -> Any:
    return _property(props.BoolProperty, label, tooltip, default=default, **details)


def whole(label: str, tooltip: str, default: int = 0, **details: Any) -> Any:
    return _property(props.IntProperty, label, tooltip, default=default, **details)


def number(label: str, tooltip: str, default: float = 0.0, **details: Any) -> Any:
    return _property(props.FloatProperty, label, tooltip, default=default, **details)


def share(label: str, tooltip: str, default: float = 0.0, most: float = 1.0, **details: Any) -> Any:
    return number(label, tooltip, default, min=0, max=most, subtype="FACTOR", **details)


def length(label: str, tooltip: str, default: float = 0.0, **details: Any) -> Any:
    return number(label, tooltip, default, min=0, subtype="DISTANCE", **details)


def angle(label: str, tooltip: str, default: float = 0.0, low: float = -pi, high: float = pi, **details: Any) -> Any:
    return number(label, tooltip, default, min=low, max=high, subtype="ANGLE", **details)


def vector(label: str, tooltip: str, default: Sequence[float] = (0, 0, 0), **details: Any) -> Any:
    return _property(props.FloatVectorProperty, label, tooltip, default=default, size=len(default), **details)


def text(label: str, tooltip: str, **details: Any) -> Any:
    return _property(props.StringProperty, label, tooltip, **details)


def choice(label: str, tooltip: str, items: Sequence[tuple[str, str, str, int]], **details: Any) -> Any:
    """Items are (identifier, label, tooltip, number); files store the number. The first is the default."""
    return _property(props.EnumProperty, label, tooltip, items=items, default=items[0][0], **details)


def pointer(label: str, tooltip: str, kind: type = Object, **details: Any) -> Any:
    return _property(props.PointerProperty, label, tooltip, type=kind, **details)


def object_of(types: tuple[str, ...], label: str, tooltip: str) -> Any:
    return pointer(label, tooltip, poll=lambda _self, ob: ob.type in types)


def collection(label: str, tooltip: str, kind: type) -> Any:
    return props.CollectionProperty(
        type=kind, name=label, description=tooltip, override=OVERRIDABLE | {"USE_INSERTION"}
    )
