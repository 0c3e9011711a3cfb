"""What a bake wrote over, stored in the action, so that the animator's own keys can always be had back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from bpy.types import Action

from ...maths.vectors import Array
from ..settings.access import settings_of
from ..settings.actions import StoredRecord
from . import keytable


@dataclass(frozen=True)
class Record:
    """One baked property with C components.

    frames (N,), values (C, N): the keys that bakes wrote. replaced: for each component, the table of keys
    that made way. still (C,): its value before it had curves. created (C,): whether a bake made the curve.
    """

    frames: Array
    values: Array
    replaced: list[Array]
    still: Array
    created: Array

    def untouched(self, tables: list[Array]) -> list[Array]:
        """Which keys of each table are still as baked. An edit to one component claims the whole frame."""
        found = [keytable.matches(table[:, 0], self.frames) for table in tables]
        edited = np.zeros(len(self.frames) + 1, bool)
        edited[-1] = True
        for table, index, values in zip(tables, found, self.values, strict=True):
            if len(values):
                edited[index[np.abs(table[:, 1] - values[index]) > 1e-6]] = True
        return [~edited[index] for index in found]

    def edits(self, tables: list[Array]) -> list[Array]:
        """The keys in `tables` that no bake wrote."""
        return [table[~baked] for table, baked in zip(tables, self.untouched(tables), strict=True)]

    def originals(self, tables: list[Array]) -> list[Array]:
        """The animator's own keys: those in `tables` that no bake wrote, and those that bakes replaced."""
        return [
            keytable.joined(kept, old[keytable.matches(old[:, 0], kept[:, 0]) < 0])
            for kept, old in zip(self.edits(tables), self.replaced, strict=True)
        ]


def stored_records(action: Action | None, slot: int, job: str = "BAKE") -> dict[str, StoredRecord]:
    """By data path. Records from before slots existed belong to whichever slot the action now has."""
    records = settings_of(action).records if action else ()
    return {
        stored.data_path: stored for stored in records if stored.job == job and (stored.slot in (slot, 0) or not slot)
    }


def load(stored: StoredRecord) -> Record:
    def array(name: str) -> Array:
        return np.array(stored[name], np.float32)

    still = array("still")
    replaced = [array(f"replaced{index}").reshape(-1, keytable.WIDTH) for index in range(len(still))]
    return Record(array("frames"), array("values").reshape(len(still), -1), replaced, still, array("created") > 0)


def save(action: Action, slot: int, job: str, changed: dict[str, Record | None]) -> None:
    """Store the records by data path; None removes one."""
    records = settings_of(action).records
    outdated = {stored.as_pointer() for path, stored in stored_records(action, slot, job).items() if path in changed}
    for index in reversed([index for index, stored in enumerate(records) if stored.as_pointer() in outdated]):
        records.remove(index)
    for path, record in changed.items():
        if record is not None:
            stored = records.add()
            stored.data_path, stored.slot, stored.job = path, slot, job
            arrays = {
                "frames": record.frames,
                "values": record.values,
                "still": record.still,
                "created": record.created,
            }
            for name, array in (arrays | {f"replaced{i}": table for i, table in enumerate(record.replaced)}).items():
                stored[name] = np.ascontiguousarray(array, np.float32).ravel() if array.size else []
