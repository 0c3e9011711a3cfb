"""The one record of a contact."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...maths.vectors import Array

Marker = tuple[str, Array]  # a bone, and a point (3, 1) in its space


@dataclass(frozen=True)
class Contact:
    """`point` (3, 1) of `bone` stands still from frame `start` to `end`, inclusive.

    One that `slides` follows the ground but is not held. `edited` ones are the animator's.
    """

    bone: str
    point: Array
    start: int
    end: int
    slides: bool = False
    edited: bool = False

    def shifted(self, frames: int) -> Contact:
        return replace(self, start=self.start + frames, end=self.end + frames)


def contacts_within(contacts: Iterable[Contact], first: float, last: float) -> list[Contact]:
    """What lies of each on the frames from `first` to `last`."""
    cut = (replace(own, start=int(max(own.start, first)), end=int(min(own.end, last))) for own in contacts)
    return [contact for contact in cut if contact.start <= contact.end]
