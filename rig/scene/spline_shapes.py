"""A curve's middle line as it is animated: by keyed points, shape keys, and hooks or other modifiers."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...errors import Code, SurefootError
from ...maths import splines
from ...maths.vectors import Array
from .channels import Place
from .dependencies import place_of

_POINTS, _STEPS = 600, (4, 64)  # on a line, and the least and most of them for each control point
_ON_POINTS = ("HOOK", "SOFT_BODY", "MESH_DEFORM")  # modifiers that always move the control points
_DEFORMING = (
    "ARMATURE",
    "CAST",
    "CURVE",
    "LATTICE",
    "MESH_CACHE",
    "SHRINKWRAP",
    "SIMPLE_DEFORM",
    "SMOOTH",
    "WARP",
    "WAVE",
)


def check_line(subject: str, ob: Any) -> None:
    """Refuse an object whose line cannot be read."""
    if ob.type != "CURVE":
        raise SurefootError(f"{subject} lies along '{ob.name}', which is no curve. Pick a curve.", Code.BAD_CHAIN)
    if ob.mode == "EDIT":
        raise SurefootError(f"{subject}: its curve '{ob.name}' is in Edit Mode. Leave Edit Mode.", Code.WRONG_MODE)
    if len(ob.data.splines) != 1:
        raise SurefootError(
            f"{subject}: its curve '{ob.name}' has {len(ob.data.splines)} splines. Give it just one.", Code.BAD_ROUTE
        )
    late = None
    for modifier in [modifier for modifier in ob.modifiers if modifier.show_viewport]:
        if modifier.type in _ON_POINTS or (modifier.type in _DEFORMING and modifier.use_apply_on_spline):
            late = None  # it takes those before it onto the points too
        elif modifier.type in _DEFORMING:
            late = modifier
    if late is not None:
        raise SurefootError(
            f"{subject}: the modifier '{late.name}' bends the surface of '{ob.name}', not its line. "
            "Turn on its Apply on Spline.",
            Code.BAD_ROUTE,
        )


def shapers(ob: Any) -> list[Place]:
    """What the curve's hooks and other modifiers follow."""
    followed = [(getattr(m, "object", None), getattr(m, "subtarget", "")) for m in ob.modifiers if m.show_viewport]
    return [place_of(other, bone) for other, bone in followed if other]


def evaluated_line(ob: Object, depsgraph: Depsgraph) -> Array:
    """Points (3, N) in the object's space, as many on every frame. A closed line ends on its first point."""
    shown: Any = ob.evaluated_get(depsgraph)
    try:
        with np.errstate(all="ignore"):
            line = _line_of(shown.to_curve(depsgraph, apply_modifiers=True).splines[0])
    finally:
        shown.to_curve_clear()
    if not np.isfinite(line).all() or not np.ptp(line, axis=1).any():
        raise SurefootError(
            f"On frame {depsgraph.scene_eval.frame_current}, curve '{ob.name}' has no length, or a point that is not a "
            "number. Move its points apart.",
            Code.BAD_ROUTE,
        )
    return line


def _line_of(spline: Any) -> Array:
    def read(points: Any, name: str, width: int) -> Array:
        numbers = np.empty((len(points), width), np.float32)
        points.foreach_get(name, numbers.ravel())
        return numbers.T.astype(float)

    closed, count = spline.use_cyclic_u, spline.point_count_u
    steps = int(np.clip(_POINTS // max(count, 1), *_STEPS))
    if count < 2:
        return np.zeros((3, 2))
    if spline.type == "BEZIER":
        points, before, after = (read(spline.bezier_points, name, 3) for name in ("co", "handle_left", "handle_right"))
        return splines.bezier(points, before, after, closed, steps)
    points = read(spline.points, "co", 4)
    if spline.type == "POLY":
        return np.c_[points[:3], points[:3, :1]] if closed else points[:3]
    order = min(spline.order_u, count)
    knots = splines.knots(count, order, closed, spline.use_endpoint_u, spline.use_bezier_u)
    line = splines.nurbs(points[:3], points[3], order, knots, steps)
    return np.c_[line[:, :-1], line[:, :1]] if closed else line
