"""Where a foot can stand, near where it would like to."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import arc, yawed
from ...maths.vectors import Array, Z, apply, cross, flat, from_columns, multiply, norm, unit
from ..build import Sole
from .terrain import Terrain

STEEPEST = np.radians(45)
_SHIFTS = [(0.0, 0.0)] + [(x * sign, 0.0) for x in (0.04, 0.08, 0.12, 0.17, 0.22, 0.28, 0.35, 0.44) for sign in (-1, 1)]
_SHIFTS += [(x, y) for x in (0.0, -0.15, 0.15) for y in (0.12, 0.24)]
# Costs count in leg lengths: how far a foot would rather move than put up with that.
_ROUGH = 12  # for each leg length by which the ground leaves the sole
_CRAMPED, _AT_AN_EDGE, _UNFIT = 0.2, 0.25, 1.2
_UNBORNE = np.array([0.04, 0.6, 0.25, 0.05, 0.05, 0.0, 0.0, 0.06, 0.1, 0.03])  # for each point that `bearing` feels
_FOR_A_SHIN = 2.2  # times the berth
_NO_GROUND = 1e3


@dataclass(frozen=True)
class Spots:
    """Where a foot would stand: `places` (3, K), as high as the floor there, with its `yaw`, on those `frames`."""

    places: Array
    yaw: Array
    frames: Array


@dataclass(frozen=True)
class Footholds:
    """Footprint frames (a batch of K), and where there was no ground (K,) or it was too steep or rough (K,).

    `borne` (3, K): whether the heel, the ball and the tip rest on the ground; a foot may overhang a narrow step.
    They are as on the frames `seen_on` (K,), and go with their `carriers` (K,).
    """

    frames: Affine
    borne: Array
    missing: Array
    steep: Array
    seen_on: Array
    carriers: Array


def find_footholds(
    terrain: Terrain,
    sole: Sole,
    spots: Spots,
    side: float,
    fixed: Array | bool = False,
    berth: float = 0.0,
    evenness: float = 0.0,
) -> Footholds:
    """A foot moves along its heading, or out to its `side`, to get off edges and holes; `fixed` (K,) ones stay.

    It would rather have no riser within `berth` of its heel or its tip. By `evenness`, each moves as the last did.
    """
    count, heading, shifts = len(spots.yaw), yawed(spots.yaw), np.array(_SHIFTS)
    flaws, found = np.full((len(shifts), count), np.inf), np.zeros((5, len(shifts), count))
    costs, pending = flaws.copy(), np.arange(count)
    for at, (x, y) in enumerate(_SHIFTS):
        own = take(spots, pending)
        own = replace(
            own, places=own.places + apply(heading[..., pending], np.array([[x], [y * side], [0]]) * terrain.size)
        )
        plane, flaws[at, pending] = bearing(terrain, sole, own)
        found[:, at, pending], costs[at, pending] = (
            np.r_[own.places[:2], plane],
            flaws[at, pending] + np.hypot(x, 2 * y),
        )
        if berth:
            costs[at, pending] += _CRAMPED * _cramping(terrain, sole, own, plane, berth)
        is_open = costs[: at + 1].min(0) > (np.hypot(x, 2 * y) + 0.04) / (1 + evenness)
        if not len(pending := np.flatnonzero(is_open & ~np.asarray(fixed))):
            break
    chosen = _in_a_row(costs, shifts[:, 0] * evenness), np.arange(count)
    best, flaw = found[:, chosen[0], chosen[1]], flaws[chosen]
    up = unit(apply(heading, np.array([-best[3], -best[4], np.ones(count)])))
    ahead = unit(apply(heading, np.array([np.ones(count), np.zeros(count), best[3]])))
    frames, missing = Affine(from_columns(ahead, cross(up, ahead), up), best[:3]), flaw >= _NO_GROUND
    steep = ~missing & ((up[2] < np.cos(STEEPEST)) | (flaw > _UNFIT))
    ends = np.stack([frames.carry(point[:, None]) for point in (sole.heel, flat(sole.ball), sole.tip)], 1)
    borne = np.abs(terrain.height(ends, best[2], spots.frames) - ends[2]) < 0.008 * terrain.size
    carriers = terrain.carriers(np.where(borne[1], ends[:, 1], ends[:, 0]), spots.frames)
    return Footholds(frames, borne, missing, steep, spots.frames, carriers)


def _in_a_row(costs: Array, shifts: Array) -> Array:
    """(K,): the choices (S, K) that cost least in all, with the changes of their `shifts` (S,) from step to step."""
    if not shifts.any() or not np.isfinite(costs[1:]).any():
        return np.asarray(costs.argmin(0))
    changes, total, before = np.abs(shifts[:, None] - shifts), costs[:, 0], []
    for own in costs.T[1:]:
        before.append((changes + total).argmin(1))
        total = own + (changes + total).min(1)
    chosen = [int(total.argmin())]
    for best in reversed(before):
        chosen.append(int(best[chosen[-1]]))
    return np.array(chosen[::-1])


def bearing(terrain: Terrain, sole: Sole, spots: Spots) -> tuple[Array, Array]:
    """Height, slope ahead and slope to the left (3, K) of the ground under a sole, and the cost (K,) of it."""
    size = terrain.size
    margin, half = 0.035 * size, max(sole.width / 2, 0.035 * size)
    back, front = sole.heel[0], max(sole.ball[0], sole.heel[0] + 1e-3 * size)
    middle = (back + front) / 2
    x = np.array(
        [
            back,
            front,
            middle,
            middle,
            middle,
            back - max(margin, sole.behind + margin / 2),
            sole.tip[0] + max(margin, 1.2 * sole.overhang),
        ]
    )
    x = np.r_[x, [(back + middle) / 2, (middle + front) / 2, sole.tip[0] + sole.overhang] * (not sole.pointed)]
    y = np.r_[0, 0, 0, half, -half, np.zeros(len(x) - 5)] + sole.ball[1] / 2
    points = spots.places[:, None] + apply(yawed(spots.yaw)[:, :, None], np.array([x, y, 0 * x])[..., None])
    heights = terrain.height(points, spots.places[2], spots.frames)
    ends = (5, 6) if sole.pointed else (0, 1)
    ahead = (heights[ends[1]] - heights[ends[0]]) / (x[ends[1]] - x[ends[0]])
    left = (heights[3] - heights[4]) / (2 * half)
    level = heights[0] - ahead * x[0] - left * y[0]
    rough = np.abs(heights - (level + ahead * x[:, None] + left * y[:, None])).max(0) / size
    cost = _ROUGH * (
        np.maximum(rough - 0.004, 0) + 0.15 * np.maximum(np.hypot(ahead, left) - np.tan(STEEPEST) * 0.8, 0)
    )
    # Across an edge the foot stays level on the higher side, rather than sinking into it.
    top = heights[0] if sole.pointed else np.fmax.reduce(np.delete(heights, (5, 6), 0))
    is_even = rough < 0.03
    if not sole.pointed:
        unborne, walled = ~(heights > top - 0.012 * size), heights[5:7] > top + 0.03 * size
        at_edge = _AT_AN_EDGE + _UNBORNE @ unborne + _CRAMPED * walled.sum(0)
        cost = np.where(is_even, cost, np.where(unborne[:2].all(0), np.fmax(cost, at_edge), at_edge))
    plane = np.where(
        is_even, [level, ahead, left], [np.where(np.isnan(top), spots.places[2], top), 0 * spots.yaw, 0 * spots.yaw]
    )
    return plane, np.where(np.isnan(top), _NO_GROUND, np.nan_to_num(cost, nan=_UNFIT))


def _cramping(terrain: Terrain, sole: Sole, spots: Spots, plane: Array, berth: float) -> Array:
    """(K,): how many things crowd a foot on the `plane` that `bearing` gives. A shin needs more room than a sole."""
    x = np.array([[sole.heel[0]], [sole.tip[0]]] * 2) + berth * np.array([[-1], [1], [-_FOR_A_SHIN], [_FOR_A_SHIN]])
    heights = terrain.height(spots.places[:, None] + yawed(spots.yaw)[:, :1] * x, spots.places[2], spots.frames)
    above = (heights - plane[0] - plane[1] * x) / terrain.size
    return np.asarray((above[:2] > 0.06).any(0) * 1.0 + (above[2:] > 0.26).any(0))


def grips(terrain: Terrain, spots: Spots, body: Array) -> Footholds:
    """For a creature that clings: the nearest of the surface, whichever way it faces. `body` (3, K) is off it."""
    size, frames = terrain.size, spots.frames
    above = (spots.places + body) / 2 + 0.3 * size * Z
    # A spot beyond a wall is brought back to this side of it.
    reached = np.nan_to_num(terrain.between(above, spots.places, frames).distance, nan=np.inf)
    near = above + unit(spots.places - above) * (np.minimum(reached, norm(spots.places - above)) - 0.03 * size)
    near = np.where(np.isinf(reached), near, near + _along_wall(terrain, spots, above, near))
    way = terrain.toward(near, frames)
    missing = ~(norm(way) < size)
    way = np.where(missing, spots.places - near, way)
    up = unit(-way, Z, 1e-6 * size)
    faces = terrain.between(near + way + 0.02 * size * up, near + way - 0.02 * size * up, frames)
    up = np.where(np.isnan(faces.distance), up, faces.normal)
    prints = Affine(multiply(arc(Z, up), yawed(spots.yaw)), near + way)
    return Footholds(prints, np.tile(~missing, (3, 1)), missing, np.zeros(len(frames), bool), frames, faces.carrier)


def _along_wall(terrain: Terrain, spots: Spots, above: Array, near: Array) -> Array:
    """(3, K): the rest of the way to the spots, turned along the surface that is in it."""
    normal, rest = np.nan_to_num(terrain.between(above, spots.places, spots.frames).normal), spots.places - near
    return np.asarray(rest - normal * (rest * normal).sum(0))
