"""A tool's path along strokes: even speed throughout, lifted from the end of one to the start of the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .vectors import Array, norm, smoothstep, unit


@dataclass(frozen=True)
class ToolPath:
    """A polyline: points and surface normals (3, N), and the distance (N,) to each point."""

    points: Array
    normals: Array
    distances: Array

    def at(self, share: Array) -> tuple[Array, Array]:
        """Points and unit normals (3, B) at shares (B,) of the whole length."""
        along = share * self.distances[-1]
        points, normals = (
            np.array([np.interp(along, self.distances, row) for row in rows]) for rows in (self.points, self.normals)
        )
        return points, unit(normals)


def join_strokes(strokes: Sequence[tuple[Array, Array]], lift: float) -> ToolPath:
    """Join strokes, each points and normals (3, N), by hops that rise `lift` along the normals."""
    pieces = [strokes[0]]
    time = np.linspace(0, 1, 26)[1:-1]
    over, up = smoothstep(time, 0.1, 0.9), np.sin(np.pi * time)
    for stroke in strokes[1:]:
        points, normals = (a[:, -1:] * (1 - over) + b[:, :1] * over for a, b in zip(pieces[-1], stroke, strict=True))
        normals = unit(normals, stroke[1][:, :1])
        pieces += [(points + normals * (lift * up), normals), stroke]
    points, normals = (np.concatenate(parts, 1) for parts in zip(*pieces, strict=True))
    return ToolPath(points, normals, np.concatenate([[0], norm(np.diff(points)).cumsum()]))
