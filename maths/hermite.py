"""Fits few keys to a curve that is known on every frame. Between two keys it is the cubic that their slopes give."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .signals import spans
from .vectors import Array

_LONG = 64  # frames: lopsided splits of longer segments would make the fit quadratic
_PLAIN = 2  # tolerances: an extreme that stands out so far takes a key, even if the curve would pass near it
_ROUNDING = 4 * float(np.finfo(np.float32).eps)


def _steps(values: Array) -> Array:
    """(C, F - 1): from each frame to the next, with zero for what is only rounding in single precision."""
    steps, size = np.diff(values), np.maximum(np.abs(values).max(0), 1)
    return np.where(np.abs(steps) > _ROUNDING * size[1:], steps, 0)


def limited_slopes(times: Array, values: Array, seam: float = 0) -> Array:
    """(C, F), of `values` (C, F) at `times` (F,): level at extremes and beside flat spans, which cannot overshoot.

    With a `seam` the curve is a loop, whose last frame is its first: 1 as it is, or -1 with its sign turned.
    """
    rates = _steps(values) / np.diff(times)
    first, last = (seam * rates[:, -1:], seam * rates[:, :1]) if seam else (rates[:, :1], rates[:, -1:])
    before, after = np.c_[first, rates], np.c_[rates, last]
    most = 3 * np.minimum(np.abs(before), np.abs(after))
    return np.where(before * after > 0, np.clip((before + after) / 2, -most, most), 0)


def flat_ends(values: Array) -> Array:
    """(F,): the first and the last frame of each span over which all of `values` (C, F) hold still."""
    ends: Array = np.diff(np.r_[False, ~_steps(values).any(0), False])
    return ends


def levelled(values: Array, weights: Array, may: Array, within: Array) -> Array:
    """`values` (C, F), made exactly flat over the spans that all but hold still. The first and the last stay.

    Only frames that `may` (F,) change, and by no more than `within` (F,), as the `weights` (C, F) measure it.
    """
    flat, is_open = values.copy(), may[:-1] & may[1:]
    steps = np.linalg.norm(np.diff(values) * weights[:, 1:], axis=0) / within.max()
    for slow in (0.25, 0.05, 0.01):
        for start, stop in spans(is_open & (steps < slow)):
            own = slice(start, stop + 1)
            ends = values[:, [end for end in (0, len(may) - 1) if start <= end <= stop]]
            level = ends[:, :1] if ends.size else values[:, [(start + stop) // 2]]
            change = np.linalg.norm((values[:, own] - level) * weights[:, own], axis=0)
            if stop - start > 1 and (ends == level).all() and (change <= within[own]).all():
                flat[:, own], is_open[start:stop] = level, False
    return flat


@dataclass(frozen=True)
class Fit:
    """`values` and `slopes` (C, F) at `times` (F,). The components share their keys, which are flags (F,).

    `weights` (C, F) bring the components' errors to one unit, which is that of every `tolerance` (F,).
    """

    times: Array
    values: Array
    slopes: Array
    weights: Array

    def errors(self, keys: Array, at: Array | None = None) -> Array:
        """On the frames with the indices `at`, or on all. The first and the last frame must be keys."""
        at = np.arange(len(keys)) if at is None else at
        return self._errors(at, *_around(np.flatnonzero(keys), at))

    def _errors(self, at: Array, start: Array, end: Array) -> Array:
        length = self.times[end] - self.times[start]
        t, first = (self.times[at] - self.times[start]) / length, self.values[:, start]
        played = first + (self.values[:, end] - first) * t * t * (3 - 2 * t)
        played += length * t * (1 - t) * (self.slopes[:, start] * (1 - t) - self.slopes[:, end] * t)
        errors: Array = np.linalg.norm((played - self.values[:, at]) * self.weights[:, at], axis=0)
        return errors

    def _overshoots(self, at: Array, start: Array, end: Array) -> Array:
        """How far the curve is beyond the values at both ends of its segment."""
        ends, own = self.values[:, [start, end]], self.values[:, at]
        beyond: Array = (np.maximum(own - ends.max(1), ends.min(1) - own) * self.weights[:, at]).max(0)
        return beyond

    def extremes(self, keys: Array, tolerance: Array) -> Array:
        """(F,): the keys on which some component turns back, by more than the tolerance."""
        places, found = np.flatnonzero(keys), np.zeros(len(keys), bool)
        at = places[1:-1]
        steps = np.diff(self.values[:, places])
        rise = np.maximum(np.abs(steps[:, :-1]), np.abs(steps[:, 1:])) * self.weights[:, at]
        found[at] = ((self.slopes[:, at] == 0) & (steps[:, :-1] * steps[:, 1:] < 0) & (rise > tolerance[at])).any(0)
        return found

    def refined(self, keys: Array, tolerance: Array) -> Array:
        """With keys added, extremes first, until it is within the tolerance and has one on each plain extreme."""
        at: Array = np.flatnonzero(~keys)
        keys = keys.copy()
        while len(at):
            start, end = _around(np.flatnonzero(keys), at)
            excess: Array = self._errors(at, start, end) / tolerance[at]
            beyond: Array = self._overshoots(at, start, end) / tolerance[at]
            fails = _greatest(np.maximum(excess, beyond / _PLAIN), start) > 1
            if not fails.any():
                break
            at, start, end, excess, beyond = (own[fails] for own in (at, start, end, excess, beyond))
            is_inner = np.minimum(at - start, end - at) >= (end - start) // 8 * (end - start > _LONG)
            beyond *= is_inner & (self.slopes[:, at] == 0).any(0)
            merit = np.where(_greatest(beyond, start) > 1, beyond, np.where(is_inner, excess, -1))
            best = np.flatnonzero(merit == _greatest(merit, start))
            best = best[np.diff(start[best], prepend=-1) > 0]
            keys[at[best]] = True
            at = np.delete(at, best)
        return keys

    def pruned(self, keys: Array, fixed: Array, tolerance: Array) -> Array:
        """Without the keys that later ones made needless, unless `fixed`. In-betweens shift, to make more so."""
        keys = keys.copy()
        for change in (self._drop, self._shift, self._drop, self._shift, self._drop):
            stays = fixed if change == self._drop else fixed | self.extremes(keys, tolerance)
            for parity in (1, 2):  # every other key, so that no two share a segment
                places = np.flatnonzero(keys)
                own = np.arange(parity, len(places) - 1, 2)
                if len(own := own[~stays[places[own]]]):
                    change(keys, places[own - 1], places[own], places[own + 1], tolerance)
        return keys

    def _drop(self, keys: Array, before: Array, own: Array, after: Array, tolerance: Array) -> None:
        keys[own[self._worst(before, after, tolerance) <= 1]] = False

    def _shift(self, keys: Array, before: Array, own: Array, after: Array, tolerance: Array) -> None:
        """As late as the tolerance lets each go, which leaves less to the next key."""
        tried = np.minimum(own + np.arange(1, 4)[:, None], after - 1)
        starts, ends = np.tile(before, len(tried)), np.tile(after, len(tried))
        worst = self._worst(np.r_[starts, tried.ravel()], np.r_[tried.ravel(), ends], tolerance)
        latest = np.where(worst.reshape(2, *tried.shape).max(0) <= 1, tried, own).max(0)
        keys[own] = False
        keys[latest] = True

    def _worst(self, starts: Array, ends: Array, tolerance: Array) -> Array:
        """For each of these segments, its greatest error as a share of the tolerance."""
        lengths = ends - starts
        firsts, start = lengths.cumsum() - lengths, starts.repeat(lengths)
        at = start + np.arange(lengths.sum()) - firsts.repeat(lengths)
        end = ends.repeat(lengths)
        excess = np.maximum(self._errors(at, start, end), self._overshoots(at, start, end) / _PLAIN)
        return np.maximum.reduceat(excess / tolerance[at], firsts)


def _around(places: Array, at: Array) -> tuple[Array, Array]:
    """The two of the sorted `places` that each of `at` lies between."""
    segment = np.minimum(np.searchsorted(places, at, "right"), len(places) - 1)
    return places[segment - 1], places[segment]


def _greatest(values: Array, groups: Array) -> Array:
    """For each value, the greatest in its group. `groups` are sorted."""
    is_first = np.diff(groups, prepend=-1) > 0
    greatest: Array = np.maximum.reduceat(values, np.flatnonzero(is_first))[is_first.cumsum() - 1]
    return greatest
