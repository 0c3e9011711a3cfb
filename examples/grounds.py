"""Grounds and paths."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import bpy
import numpy as np
from bpy.types import Object

from .building import Point, grid_faces, link, mesh


def landscape(height: Callable[[np.ndarray, np.ndarray], np.ndarray], x: np.ndarray, y: np.ndarray) -> Object:
    """A grid through these X and Y, at `height(x, y)`."""
    x, y = np.meshgrid(x, y)
    points = np.column_stack([x.ravel(), y.ravel(), height(x, y).ravel()])
    return mesh("Ground", points, grid_faces(*x.shape), (0.3, 0.36, 0.22))


def rough(cells: int = 90) -> Object:
    """Hills with bumps on them, 8 wide and 12 long, from the origin towards -Y."""

    def height(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return 0.22 * np.sin(0.9 * y) * np.cos(0.7 * x) + 0.045 * np.sin(3.1 * x + 1) * np.sin(2.7 * y)

    return landscape(height, np.linspace(-4, 4, cells), np.linspace(-10, 2, cells * 3 // 2))


def stairs(rise: float = 0.15, tread: float = 0.62, count: int = 6) -> Object:
    """A flight that starts 1.5 along -Y, with a landing at each end."""
    edges = -1.5 - tread * np.arange(count)
    y = np.sort(np.concatenate([[-12, 2], edges - 1e-4, edges + 1e-4]))
    return landscape(lambda _x, y: rise * (y[..., None] < edges).sum(-1), np.array([-2.0, 2.0]), y)


def strip(profile: Sequence[tuple[float, float]], width: float = 3.0) -> Object:
    """Ground that is the same all across, through these Y and Z."""
    points = np.array([(x, y, z) for y, z in profile for x in (width / 2, -width / 2)])
    return mesh("Ground", points, grid_faces(len(profile), 2), (0.3, 0.36, 0.22))


def house_stairs(count: int = 8) -> Object:
    """Steps of 17 by 28 cm up to a landing, and down again."""
    up = [(-2 - 0.28 * step, 0.17 * (step + top)) for step in range(count) for top in (0, 1)]
    return strip([(2, 0), *up, *((2 * up[-1][0] - 2 - y, z) for y, z in reversed(up)), (-14, 0)])


def path(points: Sequence[Point] | np.ndarray) -> Object:
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", np.column_stack([points, np.ones(len(points))]).ravel())
    return link("Path", curve)


def winding(length: float = 8.0) -> Object:
    along = np.linspace(0, 1, 40)
    return path(np.column_stack([0.12 * length * np.sin(2 * np.pi * along), -length * along, 0 * along]))
