"""The lists in an armature's settings: chains, legs, contacts, holds and obstacles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Context, PropertyGroup

from ...errors import Code, SurefootError
from ..scene.channels import holder_of


def unique_name(wanted: str, taken: Sequence[str]) -> str:
    names = (f"{wanted}.{number:03}" if number else wanted for number in range(len(taken) + 1))
    return next(name for name in names if name not in taken)


def keep_name_unique(item: PropertyGroup, _context: Context) -> None:
    """An update callback. A library override keeps only the items that have names of their own."""
    siblings = item.id_data.path_resolve(item.path_from_id().rpartition("[")[0])
    wanted = item.name or getattr(item, "tip", "") or "Unnamed"
    name = unique_name(wanted, [other.name for other in siblings if other != item])
    if name != item.name:
        item.name = name


def remove_item(owner: Any, items: str, active: str, wanted: str | int | None) -> str:
    """Remove from the list `items` of `owner` by name or index, else the active one. Returns its name."""
    entries, rig = getattr(owner, items), holder_of(owner)
    index = entries.find(wanted) if isinstance(wanted, str) else getattr(owner, active) if wanted is None else wanted
    if not 0 <= index < len(entries):
        known = ", ".join(entries.keys()) or "none"
        raise SurefootError(
            f"'{rig.name}' has no such entry to remove. Pick one from the list; it has: {known}.", Code.NOT_FOUND
        )
    name = entries[index].name
    try:
        entries.remove(index)
    except TypeError as error:
        raise SurefootError(
            f"'{name}' comes from the library of '{rig.name}'. Disable it instead, or remove it there.", Code.LINKED
        ) from error
    setattr(owner, active, max(min(getattr(owner, active), len(entries) - 1), 0))
    return name
