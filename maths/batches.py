"""Cuts and widens the batch, which is the last axis."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from .vectors import Array

Batched = TypeVar("Batched")


def take(record: Batched, items: Array | slice) -> Batched:
    """A copy of a dataclass with each of its arrays, and those of the dataclasses in it, cut to `items`."""
    if isinstance(record, np.ndarray):
        return record[..., items] if isinstance(items, slice) else record.take(items, -1)  # type: ignore[return-value]
    if isinstance(record, list):
        return [take(entry, items) for entry in record]  # type: ignore[return-value]
    fields = getattr(record, "__dataclass_fields__", None)
    if fields is None:
        return record
    return type(record)(*[take(getattr(record, name), items) for name in fields])


def widen(a: Array, count: int) -> Array:
    """`a` with a batch of `count`, where it has a batch of one."""
    return a if a.shape[-1] == count else a.repeat(count, -1)
