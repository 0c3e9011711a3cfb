"""Polylines (3, N) that picture arcs, cones, capsules and planes."""

from functools import lru_cache
from math import pi

import numpy as np

from .rotations import about, from_swing_twist
from .vectors import Array, Y, apply, clip, cross, norm, perpendicular, unit

_STEPS = 48


def arc_points(axis: Array, start: Array, low: float = 0.0, high: float = 2 * pi) -> Array:
    """The vector `start` (3, 1) turned about the unit vector `axis` (3, 1) from one angle to another."""
    return apply(about(axis.repeat(_STEPS + 1, 1), np.linspace(low, high, _STEPS + 1)), start)


def swung(sx: Array, sz: Array) -> Array:
    """Where these swings (N,) take the Y axis."""
    return from_swing_twist(np.array([sx, 0 * sx, sz]))[:, 1]


@lru_cache(maxsize=512)
def cone_rim(least: tuple[float, float, float], most: tuple[float, float, float]) -> Array:
    """The rim of a limit with these bounds, on the unit sphere. It passes one of the four angles every quarter."""
    around = np.linspace(0, 2 * pi, _STEPS + 1)
    c, s = np.cos(around), np.sin(around)
    low, high = clip(np.array(least), -pi, pi), clip(np.array(most), -pi, pi)
    return swung(c * np.where(c < 0, -low[0], high[0]), s * np.where(s < 0, -low[2], high[2]))


def capsule(start: Array, axis: Array, radius: float) -> list[Array]:
    """Rings and profiles of all within `radius` of the segment from `start` (3, 1) along `axis` (3, 1)."""
    along = unit(axis, Y)
    side = perpendicular(along)
    ring = arc_points(along, side * radius)
    lines = [start + ring] + [start + axis + ring] * bool(norm(axis)[0])
    for out in (side, cross(along, side)):
        cap = arc_points(cross(out, along), out * radius, 0, pi)
        lines.append(np.concatenate([start + axis + cap, start - cap, start + axis + cap[:, :1]], 1))
    return lines


def grid(centre: Array, normal: Array, half: float) -> list[Array]:
    """A square of lines at right angles to the unit vector `normal` (3, 1)."""
    a = perpendicular(normal) * half
    b = cross(normal, a)
    return [centre + u * place + v * [-1, 1] for u, v in ((a, b), (b, a)) for place in np.linspace(-1, 1, 5)]
