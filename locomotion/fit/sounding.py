"""How high the fit's probes are above the ground, with as few rays as will tell."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...maths.vectors import Array, across, dot, norm, unit
from ..ground.surface import Surface
from .problem import Problem

# Of a leg.
_NEAR = 0.45  # what the reference has higher than this is not looked under
_HEADROOM = 0.6  # and what is higher above the floor is an overhang
_MOVED, _EDGE, _BERTH = 0.004, 0.04, 0.1
_RAMP_TIME = 0.4  # seconds


class Height(NamedTuple):
    """A probe is `above` (F,) the ground, NaN where none is near. It is `at_step` (F,) as it passes over an edge."""

    above: Array
    at_step: Array


class _Edge(NamedTuple):
    """The corner of a step, `top` high at `place` (3, 1), that a probe passes between its samples `low` and `high`."""

    place: Array
    top: float
    low: int
    high: int


class Sounding:
    """For a problem whose `size` is 1, on a `surface` that is `scale` times as large.

    `clear` (F,), for each probe, are the samples on which it is known to be well off the ground.
    """

    def __init__(self, problem: Problem, surface: Surface, scale: float, clear: list[Array] | None = None) -> None:
        self.problem, self.surface, self.scale = problem, surface, scale
        self.wanted = [probe.height < _NEAR for probe in problem.probes]
        if clear:
            self.wanted = [wanted & ~own for wanted, own in zip(self.wanted, clear, strict=True)]
        self.seen_from = [np.full(probe.spot.track.shape, 1e9) for probe in problem.probes]
        self.levels = [np.full(len(problem.frames), np.nan) for _ in problem.probes]
        self.ramps = [level.copy() for level in self.levels]
        self.held = {probe.spot.limb: np.zeros(len(problem.frames), bool) for probe in problem.probes}
        for hold in problem.holds:
            self.held[hold.spot.limb] = hold.active | self.held.get(hold.spot.limb, False)

    def heights(self, places: list[Array]) -> list[Height]:
        """For each probe at its place (3, F)."""
        return [self._height(index, place) for index, place in enumerate(places)]

    def _height(self, index: int, place: Array) -> Height:
        up, level = self.problem.up, self.levels[index]
        stale = np.flatnonzero(self.wanted[index] & (norm(across(place - self.seen_from[index], up)) > _MOVED))
        level[stale], self.seen_from[index][:, stale] = self._level(index, place[:, stale], stale), place[:, stale]
        # A ramp is never taken back. The foot that it lifts also draws back, and would sink again, over and over.
        ramps = self.ramps[index]
        for edge in self._edges(index, place):
            if self.problem.climbs and edge.low < edge.high:
                continue
            at, ramp = self._ramp(index, place, edge)
            ramps[at] = np.fmax(ramps[at], np.where(ramp >= level[at], ramp, np.nan))
        return Height(dot(place, up) - np.fmax(level, ramps), ~np.isnan(ramps))

    def _level(self, index: int, points: Array, at: Array) -> Array:
        """Of the ground under `points` (3, N), where the probe is on about those samples."""
        if not len(at):
            return np.zeros(0)
        up = self.problem.up[:, at]
        origins = points + up * (_HEADROOM - self.problem.probes[index].height[at])
        distance = self.surface.cast(origins * self.scale, -up, self.problem.frames[at]).distance
        return np.asarray(dot(origins, up) - distance / self.scale)

    def _edges(self, index: int, place: Array) -> Iterator[_Edge]:
        """Found by halving, on one frame. On a slope the change of level halves too, and ground may just have moved."""
        level = self.levels[index]
        before = np.flatnonzero(np.abs(np.diff(level)) > _EDGE)
        rises = level[before + 1] > level[before]
        low, high = before + ~rises, before + rises
        ends = np.stack([place[:, low], place[:, high]])
        levels = np.array([self._level(index, ends[0], high), level[high]])
        for _ in range(4):
            middle = ends.mean(0)
            found = self._level(index, middle, high)
            side, each = (found > levels.mean(0)).astype(int), np.arange(len(low))
            ends[side, :, each], levels[side, each] = middle.T, found
            sheer = levels[1] - levels[0] > 0.7 * (level[high] - level[low])
            ends, levels, low, high = ends[..., sheer], levels[:, sheer], low[sheer], high[sheer]
        for order, (below, above) in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
            yield _Edge(ends[0][:, [order]], float(levels[1, order]), below, above)

    def _ramp(self, index: int, place: Array, edge: _Edge) -> tuple[Array, Array]:
        """A step counts as a ramp, at 45° or from where the foot last stood. Returns samples, and its level on them."""
        problem, level = self.problem, self.levels[index]
        held = self.held[problem.probes[index].spot.limb]
        at = edge.low + (edge.low - edge.high) * np.arange(int(_RAMP_TIME * problem.fps) + 1)
        at = at[(at >= 0) & (at < len(level))]
        stride = across(place[:, [edge.low]] - place[:, [edge.high]], problem.up[:, [edge.low]])
        away, stands = dot(place[:, at] - edge.place, unit(stride)), held[at]
        free = int(stands.argmax()) if stands.any() else len(at)
        room = max(float(away[free]), 1e-3) if stands.any() else np.inf
        berth = min(float(norm(stride)[0]) / 2, room / 3, _BERTH)  # or it would cut the corner between two frames
        slope = max((edge.top - level[edge.low]) / (room - berth), 1.0)
        at, ramp = np.r_[edge.high, at[:free]], edge.top - slope * np.r_[0, np.maximum(away[:free] - berth, 0)]
        return at[~held[at]], ramp[~held[at]]
