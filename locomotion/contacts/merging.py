"""Merges the contacts of a new plant with those of the last. They count the scene's frames."""

from __future__ import annotations

import numpy as np

from ...maths.vectors import Array
from .contact import Contact, contacts_within


def with_edits(found: list[Contact], stored: list[Contact]) -> list[Contact]:
    """The animator's contacts, and the found ones that do not overlap them."""
    edits = [contact for contact in stored if contact.edited]
    return edits + [
        contact for contact in found if not any(contact.start < own.end and own.start < contact.end for own in edits)
    ]


def merged(new: list[Contact] | None, older: list[Contact], fully: Array, touched: Array) -> list[Contact]:
    """New contacts on the frames that were `fully` planted, and the older ones where nothing was `touched`."""
    if new is None:
        return older
    first, last = np.ceil(fully[0] - 0.02), np.floor(fully[-1] + 0.02)
    return (
        contacts_within(older, -1e9, touched[0] - 1)
        + contacts_within(new, first, last)
        + contacts_within(older, touched[-1] + 1, 1e9)
    )
