"""A joint's limit as a shape in the world: its outlines, whether the pose presses on them, and its handles."""

from __future__ import annotations

from math import pi, radians

import numpy as np
from bpy.types import Object

from ...maths.outlines import arc_points, cone_rim, swung
from ...maths.rotations import from_swing_twist, nearest_rotation
from ...maths.vectors import Array, X, Y, across, dot, norm, unit
from ...skeleton.bone import Basis
from ...solvers.limits import Bounds
from ..joints.limits import read_limit
from ..joints.links import link_of, world_frame
from ..joints.mounts import read_mount
from ..scene.channels import Joint, make_basis, transform_properties

HANDLES = {
    "CONE": ("cone_x_min", "cone_x_max", "cone_z_min", "cone_z_max", "twist_min", "twist_max"),
    "HINGE": ("hinge_min", "hinge_max"),
    "SLIDE": ("slide_min", "slide_max"),
}
_TOUCH = radians(0.5)
_SHARES = np.linspace(0, 1, 49)
_PROBES = _TOUCH * arc_points(Y, X)[:, None, ::6]
_SIZE, _TWIST_PLACE, _TWIST_RADIUS = 0.55, 1.3, 0.4  # of the link; the last two of that size


def _from_rest(joint: Joint) -> Basis:
    parts = (np.array(getattr(joint, name), float)[:, None] for name in transform_properties(joint))
    own = make_basis(joint.rotation_mode, *parts)
    return read_mount(joint).as_bone(own) if isinstance(joint, Object) else own


class LimitShape:
    """Raises `SurefootError` for a limit that makes no sense. Points are (3, N), in the world."""

    def __init__(self, joint: Joint) -> None:
        self.limit = limit = read_limit(joint)
        self.is_drawn = bool(limit.slide) or not (limit.is_free or limit.fixed)
        if not self.is_drawn:
            return
        frame = np.eye(3) if limit.frame is None else limit.frame
        posed: Array = np.array(world_frame(joint), np.float64)
        basis = _from_rest(joint)
        own, link = basis.rotation[..., 0], np.array(link_of(joint), float)[:, None]
        volume = np.linalg.det(posed[:3, :3])
        self.is_drawn = bool(np.isfinite(posed).all() and volume)
        if not self.is_drawn:
            return
        self.head = posed[:3, 3:]
        if limit.slide:
            axis = np.array(limit.slide.axis)[:, None]
            move = posed[:3, :3] @ (own.T @ axis / basis.scale)
            if not isinstance(joint, Object) and not joint.bone.use_local_location:
                axis = np.array(joint.bone.matrix, float) @ axis
            self._way, self._travel = unit(move), float(dot(basis.location, axis)[0] * norm(move)[0])
            return
        turned = nearest_rotation(posed[:3, :3, None])[..., 0] * np.sign(volume)
        self._linear = turned @ own.T @ frame * (_SIZE * np.linalg.norm(posed[:3, :3] @ link))
        self._bounds = Bounds([limit])
        self._x = self._bounds.coordinates((frame.T @ own @ frame)[..., None, None])
        if limit.is_hinge:  # its arc is swept by the link, unless it only spins about that
            spoke, self._swing = frame.T @ unit(link), np.eye(3)
            self._spoke = spoke if norm(across(spoke, Y))[0] > 0.2 else spoke + 0.5 * X
        else:
            self._swing = from_swing_twist(self._x[:, 0] * [[1], [0], [1]])[..., 0]
            self._spoke = Y * _TWIST_PLACE + X * _TWIST_RADIUS

    def _world(self, points: Array) -> Array:
        return self.head + self._linear @ points

    def _twisted(self, angles: Array) -> Array:
        (x, y, z), c, s = self._spoke[:, 0], np.cos(angles), np.sin(angles)
        return self._world(self._swing @ np.array([c * x + s * z, y + 0 * c, c * z - s * x]))

    def cone(self) -> tuple[Array, bool] | None:
        """The rim, and whether the pose is on or beyond it."""
        if self.limit.is_hinge or min(self.limit.high[::2]) == np.inf:
            return None
        probes = self._x + _PROBES * (self._bounds.high > self._bounds.low)
        return self._world(cone_rim(self.limit.low, self.limit.high)), bool(
            (self._bounds.project(probes)[0] != probes)[::2].any()
        )

    def sweep(self) -> tuple[Array, Array, Array, bool] | None:
        """A hinge's arc or a cone's twist range: its centre, the arc, where the pose is, and whether at an end."""
        low, high, now = self.limit.low[1], self.limit.high[1], self._x[1, 0]
        endless = high - low > 2 * pi - 1e-4
        if high == np.inf:
            return None
        centre = self.head if self.limit.is_hinge else self._world(self._swing @ Y * _TWIST_PLACE)
        pressed = not endless and not low + _TOUCH < now[0] < high - _TOUCH
        points = self._twisted(np.append(low + (high - low) * _SHARES, now))
        return centre, points[:, :-1], points[:, -1:], pressed

    def rail(self) -> tuple[Array, bool]:
        """A slide's two ends, and whether the joint is at one."""
        low, high = self.limit.slide.low, self.limit.slide.high
        near = _TOUCH / pi * (high - low)
        return self.handle("slide_min", np.array([low, high])), not low + near < self._travel < high - near

    def handle(self, name: str, values: Array) -> Array:
        """Where the handle of a setting in `HANDLES` is for each of these values of it."""
        if self.limit.slide:
            return self.head + self._way * (values - self._travel)
        if name.startswith("cone_"):
            return self._world(swung(values, 0 * values) if "_x_" in name else swung(0 * values, values))
        return self._twisted(values)
