"""The one record of a contact."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...maths.batches import take
from ...maths.signals import spans
from ...maths.vectors import Array
from ...skeleton.clip import Clip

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

    @property
    def during(self) -> slice:
        """Where its frames count the samples of a clip."""
        return slice(self.start, self.end + 1)

    def holds_as(self, other: Contact) -> bool:
        return (self.bone, self.slides) == (other.bone, other.slides) and np.allclose(self.point, other.point)


def track_of(clip: Clip, contact: Contact) -> Array:
    """(3, N): where its point is, for a contact that counts the clip's samples."""
    return take(clip.track(contact.bone), contact.during).carry(contact.point)


def contacts_within(contacts: Iterable[Contact], first: float, last: float) -> list[Contact]:
    """What lies of each on the frames from `first` to `last`."""
    cut = (replace(own, start=int(max(own.start, first)), end=int(min(own.end, last))) for own in contacts)
    return [contact for contact in cut if contact.start <= contact.end]


def in_turn(contacts: list[Contact]) -> list[list[Contact]]:
    """One foot's contacts by support phase, cut so that one holds at a time: always the one that began last."""
    if not contacts:
        return []
    ordered = sorted(contacts, key=lambda contact: (contact.start, contact.end))
    first = ordered[0].start
    holder = np.full(max(contact.end for contact in contacts) + 1 - first, -1)
    for index, contact in enumerate(ordered):
        holder[contact.shifted(-first).during] = index
    phases = []
    for start, stop in spans(holder >= 0):
        edges = [start, *(start + 1 + np.flatnonzero(np.diff(holder[start:stop]))).tolist(), stop]
        phases.append([replace(ordered[holder[a]], start=first + a, end=first + b - 1) for a, b in pairwise(edges)])
    return phases
