"""A chain's goal when it traces a curve."""

from __future__ import annotations

import numpy as np
from bpy.types import Scene

from ...errors import Code, SurefootError
from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.tool_path import join_strokes
from ...maths.vectors import Array, Z, apply, clip, dot, inverse, transpose, unit
from ..scene.channels import Place
from ..scene.evaluation import as_it_stands
from ..scene.splines import polylines
from ..scene.surfaces import search_tree, world_triangles
from ..settings.chains import ChainSettings


class Tracing:
    """The path is laid out as the scene stands, and rides on the curve object from there."""

    def __init__(self, scene: Scene, settings: ChainSettings, chain_length: float, root: Array) -> None:
        curve, surface = settings.trace, settings.trace_surface
        self.span = (settings.trace_start, settings.trace_end)
        if self.span[1] <= self.span[0]:
            self.span = (scene.frame_start, max(scene.frame_end, scene.frame_start + 1))
        lines = polylines(curve)
        with as_it_stands(scene, [Place(ob) for ob in (curve, surface) if ob]) as layer:
            layer.update()
            laid = Affine.of(np.array(curve.evaluated_get(layer.depsgraph).matrix_world, float))
            mesh = world_triangles(layer.depsgraph, {surface}) if surface else None
        self.from_laid = laid.inverted()
        lines = [laid.carry(line) for line in lines]
        if mesh is None:
            normals = [widen(unit(apply(transpose(self.from_laid.linear), Z)), line.shape[1]) for line in lines]
        elif not len(mesh[1]):
            raise SurefootError(
                f"Surface '{surface.name}' shows no faces. Unhide it, or pick another mesh.", Code.BAD_GROUND
            )
        else:
            lines = [_subdivided(line, chain_length / 200) for line in lines]
            tree = search_tree(*mesh)
            normals = [
                _blurred(np.array([tree.find_nearest(p)[1] for p in line.T.tolist()], float).T) for line in lines
            ]
        # Normals may face either way; the tool comes from the side that the chain is on.
        side = sum(dot(normal, unit(root - line)).sum() for line, normal in zip(lines, normals, strict=True))
        strokes = [(line, normal * (1 if side >= 0 else -1)) for line, normal in zip(lines, normals, strict=True)]
        self.path = join_strokes(strokes, settings.trace_lift * chain_length)

    def at(self, frames: Array, curve: Affine) -> tuple[Array, Array]:
        """World points and unit normals (3, F), given the curve object's world matrix on those frames."""
        points, normals = self.path.at(clip((frames - self.span[0]) / (self.span[1] - self.span[0]), 0, 1))
        moved = curve @ self.from_laid
        return moved.carry(points), unit(apply(transpose(inverse(moved.linear)), normals))


def _subdivided(line: Array, longest: float) -> Array:
    distances = np.concatenate([[0], np.linalg.norm(np.diff(line), axis=0).cumsum()])
    at = np.union1d(distances, np.linspace(0, distances[-1], min(int(distances[-1] / longest), 20_000) + 2))
    return np.array([np.interp(at, distances, row) for row in line])


def _blurred(normals: Array) -> Array:
    """A faceted mesh would make the tool twitch at every edge."""
    bell = np.hanning(17)
    return unit(np.array([np.convolve(np.pad(row, 8, "edge"), bell, "valid") for row in normals]))
