"""Keys spliced into a clip, any number of times, that can all be taken out again."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from bpy.types import FCurve, Object

from ...maths.vectors import Array
from ..scene import versions
from ..scene.channels import Place
from ..scene.dependencies import split_path
from . import keytable, records
from .cutting import cut_out
from .records import Record
from .tracks import Track
from .writer import KeyWriter


def recorded_properties(ob: Object, job: str) -> list[tuple[Place, str]]:
    """Those that a job has keyed in the active action."""
    paths = map(split_path, records.stored_records(versions.active_action(ob), versions.slot_handle(ob), job))
    return [(Place(ob, bone), name) for bone, name in paths if not bone or bone in ob.pose.bones]


def repeats(place: Place, name: str) -> bool:
    """Whether the property's curves have a modifier, by which new keys would play in every cycle."""
    curves = [curve for curve in versions.active_curves(place.ob) if curve.data_path == place.path(name)]
    return any(not modifier.mute for curve in curves for modifier in curve.modifiers)


class PatchWriter(KeyWriter):
    """For `splice`. Its record is every key that differs from the animator's own, so the cuts are undone too."""

    def __init__(self, ob: Object, job: str, into: str = "ACTIVE") -> None:
        super().__init__(ob, into, job=job)
        self._unpreviewed: dict[int, list[Array]] = {}

    def __enter__(self) -> PatchWriter:
        return self

    def clear(self) -> None:
        """Take out all that this job wrote before."""
        for place, name in recorded_properties(self.ob, self._job):
            self.check(place, name)
            self.restore(place, name)

    def rebake(self) -> None:
        """Show earlier bakes again after `unbake`, so that those outside the new keys stay."""
        for entry in self._properties.values():
            if not entry.written:
                self._store(entry, entry.before)

    def is_baked_beyond(self, place: Place, name: str, span: tuple[float, float]) -> bool:
        """Whether this job has keys outside the span, other than the animator's own whose handles it froze."""
        entry = self._open(place, name)
        outside = entry.found.frames[~keytable.within(entry.found.frames, span)]
        own = np.sort(np.concatenate([table[:, 0] for table in entry.originals]))
        return bool((keytable.matches(outside, own) < 0).any())

    def stills(self) -> dict[tuple[Place, str], Array]:
        """The values that properties had before this job gave them their first keys."""
        entries = [self._open(place, name) for place, name in recorded_properties(self.ob, self._job)]
        return {(entry.place, entry.name): entry.found.still for entry in entries if entry.found.created.all()}

    def write(self, track: Track, span: tuple[float, float] | None = None) -> None:
        """Into the keys as they are now, where the writer goes by those that it found."""
        entry = self._open(track.place, track.property_name)
        found, entry.before = entry.before, self._unpreviewed.pop(id(entry), None) or _keys(entry.curves)
        try:
            super().write(track, span)
        finally:
            entry.before = found

    def preview(self, track: Track) -> None:
        entry = self._open(track.place, track.property_name)
        self._unpreviewed[id(entry)] = _keys(entry.curves)
        super().preview(track)

    def stop_at(self, properties: Iterable[tuple[Place, str]], frame: float) -> None:
        """Drop the keys after a frame. Those up to it play as they did."""
        for place, name in properties:
            self.check(place, name)
            entry, tables = self._open(place, name), []
            for curve in entry.curves:
                table = keytable.read_keys(curve)
                table = cut_out(curve, table, (frame, frame)) if len(table) else table
                tables.append(table[keytable.within(table[:, 0], (-np.inf, frame))])
            self._store(entry, tables)
            entry.written = True

    def _commit(self) -> None:
        for entry in self._properties.values():
            if entry.written:
                entry.record = _difference(entry.originals, _keys(entry.curves), entry.found)
        super()._commit()


def _keys(curves: list[FCurve | None]) -> list[Array]:
    return [keytable.read_keys(curve) for curve in curves]


def _difference(originals: list[Array], tables: list[Array], found: Record) -> Record | None:
    changed: set[float] = set()
    for old, new in zip(originals, tables, strict=True):
        before, after = ({tuple(row) for row in table[:, : keytable.RIGHT.stop].tolist()} for table in (old, new))
        changed |= {row[0] for row in before ^ after}
    if not changed:
        return None
    frames = np.array(sorted(changed), np.float32)
    # Imported keys lie a hair off their frames, and a new key there counts as the same one.
    frames = frames[np.diff(frames, prepend=-np.inf) >= keytable.SAME_FRAME]
    values = np.array([own[keytable.matches(frames, own[:, 0]), 1] if len(own) else 0 * frames for own in tables])
    replaced = [old[keytable.matches(old[:, 0], frames) >= 0] for old in originals]
    return Record(frames, values, replaced, found.still, found.created)
