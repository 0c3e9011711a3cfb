"""When a result is where, and which frame of one result answers to which of the next."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ...maths.polylines import distances
from ...maths.signals import rate, smooth, spans
from ...maths.vectors import Array, flat

_SAME_PLACE, _LEFT_OVER = 0.4, 0.5  # of a leg: between two routes, and at each end of them
_STANDS = 0.03  # of the usual speed
_ANY_PERIOD = 24.0  # frames


class Tie(IntEnum):
    """What an edit of the result belongs to. The numbers are stored in files."""

    ROUTE = 0
    LOOP = 1
    FRAME = 2


@dataclass(frozen=True)
class Timeline:
    """On its `frames` (F,) a creature is at `places` (3, F), in leg lengths. Its first leg `lands` on some of them."""

    frames: Array
    places: Array
    lands: Array
    tie: Tie

    @property
    def period(self) -> float:
        if self.tie == Tie.LOOP:
            return float(self.frames[-1] - self.frames[0]) / max(len(self.lands), 1)
        return float(np.median(np.diff(self.lands))) if len(self.lands) > 1 else _ANY_PERIOD

    @property
    def has_steps(self) -> bool:
        return len(self.lands) > (self.tie != Tie.LOOP)

    @cached_property
    def _beats(self) -> tuple[Array, Array]:
        """Frames and their phases, going on far beyond both ends."""
        lands, far = self.lands if len(self.lands) else self.frames[:1], 1e4
        frames = np.r_[lands[0] - far * self.period, lands, lands[-1] + far * self.period]
        return frames, np.r_[-far, np.arange(len(lands)), len(lands) - 1 + far]

    def phase_at(self, frames: Array) -> Array:
        """In cycles; whole where the first leg lands."""
        return np.interp(frames, *self._beats)

    def frames_at(self, phases: Array) -> Array:
        return np.asarray(np.interp(phases, self._beats[1], self._beats[0]))

    @cached_property
    def gone(self) -> Array:
        return distances(flat(self.places))

    @cached_property
    def going(self) -> Array:
        """(F,): 0 while it stands, and 1 at its usual speed."""
        speed = rate(self.gone)
        if self.tie != Tie.ROUTE or not speed.any():
            return np.ones(len(speed))
        return np.asarray(np.minimum(speed / np.median(speed[speed > 0.1 * speed.max()]), 1))

    def at(self, rows: Array, frames: Array) -> Array:
        """Rows (C, F) of this timeline on other frames. A loop repeats; else the ends hold."""
        first, last = self.frames[[0, -1]]
        frames = first + (frames - first) % (last - first) if self.tie == Tie.LOOP else frames
        return np.array([np.interp(frames, self.frames, row) for row in rows])

    def is_like(self, other: Timeline) -> bool:
        """But for when it starts."""
        if Tie.ROUTE not in (self.tie, other.tie) and np.array_equal(self.frames, other.frames):
            return True
        return (
            (self.tie, len(self.frames), len(self.lands)) == (other.tie, len(other.frames), len(other.lands))
            and np.allclose(self.lands - self.frames[0], other.lands - other.frames[0], atol=0.02)
            and np.allclose(self.gone, other.gone, atol=1e-2)
        )


def frames_by_place(old: Timeline, new: Timeline) -> Array:
    """(F,): for each frame of `new`, the frame on which `old` is at that place of its route.

    Where the routes part, places go by their share of the way between. A wait answers to a wait nearby.
    """
    if Tie.FRAME in (old.tie, new.tie) and old.tie != Tie.LOOP:
        return new.frames
    if old.is_like(new) or Tie.LOOP in (old.tie, new.tie) or min(old.gone[-1], new.gone[-1]) < _SAME_PLACE:
        return np.interp(new.frames, new.frames[[0, -1]], old.frames[[0, -1]])
    shorter = min(old.gone[-1], new.gone[-1])
    least = min(_LEFT_OVER, shorter / 4)
    head = float(np.clip(_way_together(old, new, 0), least, shorter - 3 * least))
    tail = float(np.clip(_way_together(old, new, -1), least, shorter - least - head))
    if abs(old.gone[-1] - new.gone[-1]) > _SAME_PLACE and head <= least and tail <= least:
        head = tail = 0
    now, before = (np.array([0, head, own.gone[-1] - tail, own.gone[-1]]) for own in (new, old))
    gone = np.interp(new.gone, now, before)
    frames = np.interp(gone, old.gone + 1e-9 * np.arange(len(old.gone)), old.frames)
    waits = spans(old.going < _STANDS)
    for start, stop in spans(new.going < _STANDS) if waits else ():
        first, end = min(waits, key=lambda wait: abs(old.gone[wait[0]] - gone[start]))
        if abs(old.gone[first] - gone[start]) < 2 * _SAME_PLACE:
            frames[:start] = np.minimum(frames[:start], old.frames[first])
            frames[start:stop] = np.linspace(old.frames[first], old.frames[end - 1], stop - start)
    frames = np.maximum.accumulate(frames)
    return np.asarray(new.frames + smooth(frames - new.frames, 0.15 * new.period))


def _way_together(old: Timeline, new: Timeline, end: int) -> float:
    """How far the routes run together, from their starts (`end` 0) or their ends (-1)."""
    along = np.arange(0, min(old.gone[-1], new.gone[-1]), _SAME_PLACE / 4)
    first, second = (
        np.array([np.interp(own.gone[-1] - along if end else along, own.gone, row) for row in own.places[:2]])
        for own in (old, new)
    )
    apart = np.flatnonzero(np.hypot(*(first - second)) > _SAME_PLACE)
    return float(along[apart[0] if len(apart) else -1])


def timeline_of(frames: Array, places: Array, lands: Array, tie: Tie, size: float) -> Timeline:
    """For `places` in the world. Landings outside the frames are left out, and a loop's last is its first."""
    lands = lands[(lands > frames[0]) & (lands <= frames[-1])]
    return Timeline(np.asarray(frames, float), places / size, np.asarray(lands, float), tie)
