"""How high the fit's probes are above the ground, with as few rays as will tell."""

from __future__ import annotations

import numpy as np

from ...maths.signals import peak
from ...maths.vectors import Array, across, dot, norm
from ..surface import Surface
from .problem import Problem

_NEAR = 0.45  # of a leg: what the reference has higher than this is not looked under
_HEADROOM = 0.6  # and what is higher above the floor is an overhang
_MOVED, _EDGE = 0.004, 0.04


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

    def heights(self, places: list[Array]) -> list[Array]:
        """(F,) for each probe at its place (3, F); NaN where no ground is near."""
        return [self._height(index, place) for index, place in enumerate(places)]

    def _height(self, index: int, place: Array) -> Array:
        problem, probe, level = self.problem, self.problem.probes[index], self.levels[index]
        stale = np.flatnonzero(self.wanted[index] & (norm(across(place - self.seen_from[index], problem.up)) > _MOVED))
        if len(stale):
            up = problem.up[:, stale]
            origins = place[:, stale] + up * (_HEADROOM - probe.height[stale])
            distance = self.surface.cast(origins * self.scale, -up, problem.frames[stale]).distance / self.scale
            level[stale], self.seen_from[index][:, stale] = dot(origins, up) - distance, place[:, stale]
        # What passes over an edge is above it a sample early and a sample late, or it would cut the corner.
        higher = peak(np.nan_to_num(level, nan=-np.inf), 2)
        is_edge = (higher - level > _EDGE) & (probe.height > _MOVED)
        steps = np.abs(np.diff(level, prepend=level[0], append=level[-1]))
        is_edge &= np.fmax(steps[1:], steps[:-1]) > 3 * np.fmin(steps[1:], steps[:-1])
        return np.asarray(dot(place, problem.up) - np.where(is_edge, higher, level))
