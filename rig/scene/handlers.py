"""Handlers that are installed only while they have work to do."""

from collections.abc import Iterable
from typing import Any


def install(pairs: Iterable[tuple[Any, Any]], wanted: bool) -> None:
    """Each pair is one of Blender's lists of handlers, and a function to be in it or not."""
    for slot, handler in pairs:
        if wanted and handler not in slot:
            slot.append(handler)
        elif not wanted and handler in slot:
            slot.remove(handler)
