"""Unrolls a path over walls and ceilings into a level one, with the space that rolls along as it is walked."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.polylines import evened
from ...maths.rotations import arc, nearest_rotation
from ...maths.signals import peak, rate, sample, smooth, smooth_ends
from ...maths.vectors import Array, Z, across, apply, cross, dot, flat, multiply, norm, perpendicular, unapply, unit
from ..build import Build
from ..ground.terrain import Terrain

# Of a leg.
_SPACING, _ON_IT, _FELT = 0.06, 0.02, 0.05
_FURTHEST = 1.0
_HAIRPIN = 0.45  # of the way round: the way across
_FEET, _TALL = 1.5, 1.3  # times a body's reach ahead, and its height: the way over which it rounds a corner


@dataclass(frozen=True)
class Unrolled:
    """For each of N even points of the path: its place (3, N) on the level, and what carries that to the world.

    `bends` (N,) are the radians that the surface turns by in a leg's length. `astray` (N,) are far from any.
    `folds` are the shares of the path at which it goes round an edge that is too thin for the body.
    """

    points: Array
    spaces: Affine
    bends: Array
    astray: Array
    folds: Array

    def space_at(self, shares: Array) -> Affine:
        at = shares * (len(self.bends) - 1)
        place, turn = sample(self.points, at), nearest_rotation(sample(self.spaces.linear, at))
        return Affine(turn, sample(self.spaces.carry(self.points), at) - apply(turn, place))


def unroll(path: Array, terrain: Terrain, build: Build, frame: float) -> Unrolled:
    """The `path` (3, N) is laid on the nearest surface, as that is on this frame."""
    size = build.size
    drawn = evened(path, _SPACING * size)
    ways = terrain.toward(drawn, frame)
    astray = ~(norm(ways) < _FURTHEST * size)
    points = drawn + np.where(astray, 0, ways)
    ups = _outwards(terrain, points, np.where(astray, 0, -ways), frame)
    # The nearest point leaps across an inside corner and waits on an outside one, so the way is measured again.
    rows = evened(np.r_[points, ups, astray[None]], _SPACING * size)
    points, ups, astray = rows[:3], rows[3:6], rows[6] > 0
    reach = _FEET * max(float(np.abs(np.c_[build.homes, build.trunk][0]).max()) / size, 0.5)
    reach += _TALL * max(float(build.hips[2].mean()) / size - 0.3, 0)
    radius = min(reach / _SPACING, points.shape[1] / 2)
    ups, middle = unit(smooth(ups, radius), Z), smooth_ends(points, radius)
    # Round an outside corner that cuts into the ground, so the body is taken out to the corner itself.
    sunk = np.max(
        [
            dot(sample(points, np.arange(points.shape[1]) + apart) - middle, ups)
            for apart in np.linspace(-0.3, 0.3, 7) * radius
        ],
        0,
    )
    middle = middle + ups * smooth(np.maximum(sunk, 0), radius / 2)

    turns, steps = [arc(Z, ups[:, :1])], arc(ups[:, :-1], ups[:, 1:])
    for step in np.moveaxis(steps, -1, 0):
        turns.append(multiply(step[..., None], turns[-1]))
    turn = np.concatenate(turns, -1)
    level = np.c_[flat(middle[:, :1]), flat(unapply(turn[..., :-1], np.diff(middle)))].cumsum(1)
    bends = norm(rate(ups)) / np.maximum(norm(rate(level)) / size, 0.1 * _SPACING)
    bends, folds = smooth(peak(bends, radius / 3), radius / 2), _folds(drawn, terrain, int(radius / 2) + 1, frame)
    return Unrolled(level, Affine(turn, middle - apply(turn, level)), bends, astray, folds)


def _folds(drawn: Array, terrain: Terrain, reach: int, frame: float) -> Array:
    """Where the points so many before and after are close together, with the ground between them."""
    before, after = drawn[:, : -2 * reach], drawn[:, 2 * reach :]
    at = np.flatnonzero(norm(after - before) < _HAIRPIN * 2 * reach * _SPACING * terrain.size)
    at = at[~np.isnan(terrain.between(before[:, at], after[:, at], frame).distance)]
    return np.asarray((at + reach) / drawn.shape[1])


def _outwards(terrain: Terrain, points: Array, drawn_off: Array, frame: float) -> Array:
    """(3, N): the normals at `points`, all on one side. That is the side that the path is drawn on, or else the top."""
    size, count = terrain.size, points.shape[1]
    ahead = unit(rate(points), unit(rate(smooth(points, 8))), 1e-4 * size)
    normals = _normals(terrain, points, ahead, frame)
    signs = np.ones(count)
    carried = apply(arc(ahead[:, :-1], ahead[:, 1:]), normals[:, :-1])
    agree, agree_turned = dot(normals[:, :-1], normals[:, 1:]), dot(carried, normals[:, 1:])
    # At a corner the way bends over a few points, and the normal at once.
    apart = np.arange(count - 1)[None] + np.array([[-2], [3]])
    over = apply(arc(*(sample(ahead, own) for own in apart)), normals[:, :-1])
    agree_turned = np.where(np.abs(agree) > 0.8, agree, agree_turned + dot(over, normals[:, 1:]))
    signs[1:] = np.where(agree_turned < 0, -1, 1).cumprod()
    normals = normals * signs
    drawn = (dot(drawn_off, normals) * (norm(drawn_off) > _ON_IT * size)).mean() / size
    # A path that is drawn on the surface starts on top of it or, on a wall, on the side with more room.
    room = [
        np.nan_to_num(terrain.hits(points[:, :1] + own * _FELT * size, own, frame).distance[0], nan=np.inf)
        for own in (normals[:, :1], -normals[:, :1])
    ]
    lies = normals[2, 0] if abs(normals[2, 0]) > 0.5 and min(room) > size else 1.0 if room[0] >= room[1] else -1.0
    return np.asarray(normals * np.sign(drawn if abs(drawn) > _ON_IT / 2 else lies))


def _normals(terrain: Terrain, points: Array, ahead: Array, frame: float) -> Array:
    """(3, N), to either side: of the face that short rays across the way meet most squarely."""
    first, reach = perpendicular(ahead), _FELT * terrain.size
    normals, best = across(Z, ahead), np.zeros(points.shape[1])
    for way in (first, cross(ahead, first), unit(first + cross(ahead, first)), unit(first - cross(ahead, first))):
        hits = terrain.between(points + way * reach, points - way * reach, frame)
        square = np.nan_to_num(np.abs(dot(hits.normal, way)) + 0 * hits.distance)
        normals, best = np.where(square > best, hits.normal, normals), np.maximum(square, best)
    if not best.any():
        return unit(normals, first)
    known = np.flatnonzero(best)
    return np.asarray(normals[:, known[np.minimum(np.searchsorted(known, np.arange(len(best))), len(known) - 1)]])
