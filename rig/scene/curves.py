"""Computes motion from F-curves, without evaluating the scene."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from bpy.types import FCurve, Object

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.vectors import Array, Y
from ...skeleton.skeleton import BoneRest
from .channels import Basis, Place, make_basis, transform_properties
from .dependencies import parent_of
from .motion import Motion
from .versions import active_curves


class CurveReader:
    """Computes places from the active actions' curves and their parents. Right only for plain places."""

    def __init__(self, frames: Array) -> None:
        self.motion = Motion(frames)
        self._frames = frames.astype(float).tolist()
        self._curves: dict[Object, dict[tuple[str, int], FCurve]] = {}

    def property(self, ob: Object, path: str, still: Iterable[float]) -> Array:
        """(components, F), or (components, 1) if nothing animates it."""
        if ob not in self._curves:
            self._curves[ob] = {
                (c.data_path, c.array_index): c for c in active_curves(ob) if not (c.mute or c.is_empty)
            }
        values = np.array(still, float)[:, None]
        for index in range(len(values)):
            curve = self._curves[ob].get((path, index))
            if curve is not None:
                values = widen(values, len(self._frames))
                values[index] = self._evaluate(curve)
        return values

    def _evaluate(self, curve: FCurve) -> Array:
        count, keys = len(self._frames), curve.keyframe_points
        if 100 < count <= len(keys) < 3 * count and not curve.modifiers:  # a baked curve has a key on each frame
            points = np.empty((len(keys), 2), np.float32)
            keys.foreach_get("co", points.ravel())
            run = points[np.searchsorted(points[:, 0], self._frames[0]) :][:count]
            if np.array_equal(run[:, 0], self.motion.frames):
                return run[:, 1]
        return np.fromiter(map(curve.evaluate, self._frames), float, count)

    def basis(self, place: Place) -> Basis:
        if place not in self.motion.bases:
            owner = place.owner
            parts = (self.property(place.ob, place.path(n), getattr(owner, n)[:]) for n in transform_properties(owner))
            self.motion.bases[place] = make_basis(owner.rotation_mode, *parts)
        return self.motion.bases[place]

    def matrix(self, place: Place) -> Affine:
        pending, known = [place], self.motion.matrices
        while pending[-1] not in known and (parent := parent_of(pending[-1])):
            pending.append(parent)
        for next_down in reversed(pending):
            if next_down not in known:
                known[next_down] = self._from_parent(next_down)
        return known[place]

    def _from_parent(self, place: Place) -> Affine:
        basis, parent = self.basis(place), parent_of(place)
        if place.bone:
            above = self.motion.matrices[parent] if parent and parent.bone else IDENTITY
            return BoneRest.of(place.owner.bone).pose(above, basis)
        own = Affine(basis.rotation * basis.scale, basis.location)
        if parent is None:
            return own
        self.matrix(Place(parent.ob))
        above = self.motion.world(parent)
        if parent.bone:
            above = Affine(above.linear, above.carry(Y * parent.owner.bone.length))
        return above @ (Affine.of(np.array(place.ob.matrix_parent_inverse, float)) @ own)
