"""Computes motion from F-curves, without evaluating the scene."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

import numpy as np
from bpy.types import FCurve, Object

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.vectors import Array, Y
from ...skeleton.bone import Basis
from .channels import Place, make_basis, transform_properties
from .dependencies import parent_of
from .motion import Motion
from .skeletons import read_skeleton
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
        pending, known = list[Place](), self.motion.matrices
        above: Place | None = place
        while above is not None and above not in known:
            pending.append(above)
            above = parent_of(above)
        for (ob, are_bones), places in groupby(reversed(pending), lambda own: (own.ob, bool(own.bone))):
            if are_bones:
                self._pose_bones(ob, list(places))
            else:
                known[Place(ob)] = self._object_matrix(ob)
        return known[place]

    def _pose_bones(self, rig: Object, bones: list[Place]) -> None:
        for bone in bones:
            self.basis(bone)
        clip = self.motion.clip(rig, read_skeleton(rig, [bone.bone for bone in bones]))
        self.motion.matrices.update({bone: clip.pose(bone.bone) for bone in bones})

    def _object_matrix(self, ob: Object) -> Affine:
        basis, parent = self.basis(Place(ob)), parent_of(Place(ob))
        own = Affine(basis.rotation * basis.scale, basis.location)
        if parent is None:
            return own
        above = self.motion.world(parent)
        if parent.bone:
            above = Affine(above.linear, above.carry(Y * parent.pose_bone.bone.length))
        return above @ (Affine.of(np.array(ob.matrix_parent_inverse, float)) @ own)
