"""Draws the sketch of the armature in focus into the 3D viewport."""

from __future__ import annotations

from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Context, SpaceView3D

from ..jobs.report import length_text
from ..maths.vectors import Array
from ..operators.drag_tool import is_drag_tool_active
from ..rig.overlays.draft import draft_of
from ..rig.overlays.role_colours import ROLE_COLOURS
from ..rig.overlays.sketch import Sketch, sketch_machine, sketch_rig
from ..rig.settings.access import has_settings
from ..rig.settings.focus import focused_holder

COLOURS = {
    "swing": (0.25, 0.75, 1.0),
    "twist": (0.45, 0.9, 0.4),
    "pressed": (1.0, 0.25, 0.15),
    "needle": (1.0, 1.0, 1.0),
    "gap": (1.0, 0.3, 0.25),
    "reach": (0.65, 0.65, 0.85),
    "pole": (0.85, 0.5, 1.0),
    "obstacle": (1.0, 0.7, 0.2),
    "held": (0.2, 1.0, 0.4),
    "sliding": (1.0, 0.7, 0.1),
    "mark": (1.0, 0.85, 0.3),
    "draft": (0.3, 0.85, 1.0),
    "mass": (1.0, 0.9, 0.1),
    "joint": (1.0, 1.0, 1.0),
    "pin": (1.0, 0.45, 0.1),
    "lock": (1.0, 0.45, 0.1),
}
# A dot's radius in pixels, and its corners: a pin is round, and square where it keeps the rotation too.
_DOTS = {"joint": (3.0, 12), "pin": (7.0, 16), "lock": (9.0, 4), "mass": (6.0, 3)}
_FILL, _NEAR = 0.16, 1e-6
_handlers: list[Any] = []


def _clip_space(context: Context, points: Array) -> Array:
    """(4, N), for points (3, N) in the world."""
    view = np.array(context.region_data.perspective_matrix, float)
    return view[:, :3] @ points + view[:, 3:]


def _pixels(context: Context, clipped: Array) -> Array:
    return (clipped[:2] / np.maximum(clipped[3], _NEAR) + 1) / 2 * [[context.region.width], [context.region.height]]


def _pieces(context: Context, parts: list[Array], corners: int) -> Array:
    """Pixels (N, 2) of the segments of polylines or the triangles of fans, without those behind the eye."""
    rows = []
    for part in parts:
        steps = np.arange(corners - 2, part.shape[1] - 1)
        rows.append(part[:, np.array([0 * steps, steps, steps + 1])[-corners:].T])
    clipped = _clip_space(context, np.concatenate(rows, 1).reshape(3, -1))
    ahead = (clipped[3] > _NEAR).reshape(-1, corners).all(1).repeat(corners)
    return _pixels(context, clipped[:, ahead]).T


def _discs(context: Context, parts: list[Array], radius: float, corners: int) -> Array:
    clipped = _clip_space(context, np.concatenate(parts, 1))
    around = (np.arange(corners + 1) + 0.5) * 2 * np.pi / corners
    rim = radius * np.column_stack([np.cos(around), np.sin(around)])
    disc = np.stack([0 * rim[1:], rim[:-1], rim[1:]], 1).reshape(-1, 2)
    return (_pixels(context, clipped[:, clipped[3] > _NEAR]).T[:, None] + disc).reshape(-1, 2)


def _paint(context: Context, sketch: Sketch) -> None:
    # Imported here, so that Blender without a window never loads them.
    import blf
    import gpu
    from gpu_extras.batch import batch_for_shader

    def shape(shader: Any, kind: Any, pixels: Array, colour: tuple[float, ...]) -> None:
        if len(pixels):
            shader.bind()
            shader.uniform_float("color", colour)
            batch_for_shader(shader, kind, {"pos": np.pad(pixels, ((0, 0), (0, 1))).tolist()}).draw(shader)

    flat, stroke = gpu.shader.from_builtin("UNIFORM_COLOR"), gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    scale = context.preferences.system.ui_scale
    gpu.state.blend_set("ALPHA")
    for role, fans in sketch.fans.items():
        shape(flat, "TRIS", _pieces(context, fans, 3), (*COLOURS[role], _FILL))
    stroke.bind()
    stroke.uniform_float("viewportSize", (context.region.width, context.region.height))
    stroke.uniform_float("lineWidth", 4 * scale)
    for part, strokes in sketch.bones.items():
        shape(stroke, "LINES", _pieces(context, strokes, 2), (*ROLE_COLOURS[part], 1))
    stroke.uniform_float("lineWidth", 1.5 * scale)
    for role, lines in sketch.lines.items():
        shape(stroke, "LINES", _pieces(context, lines, 2), (*COLOURS[role], 0.35 if role == "joint" else 0.9))
    for role, dots in sketch.dots.items():
        radius, corners = _DOTS[role]
        for rim, colour in ((1.5, (0.0, 0.0, 0.0)), (0, COLOURS[role])):
            shape(flat, "TRIS", _discs(context, dots, (radius + rim) * scale, corners), (*colour, 1))
    gpu.state.blend_set("NONE")
    blf.size(0, 13 * scale)
    left = 20 * scale + sum(region.width for region in context.area.regions if region.type == "TOOLS")
    for row, part in enumerate(reversed([part for part in ROLE_COLOURS if part in sketch.bones])):
        blf.color(0, *ROLE_COLOURS[part], 1)
        blf.position(0, left, (row + 3) * 17 * scale, 0)
        blf.draw(0, part.replace("_", " ").capitalize())
    gaps = [(place, length_text(context.scene, gap)) for place, gap in sketch.gaps]
    for labels, (red, green, blue) in ((gaps, (1, 0.75, 0.7)), (sketch.notes, COLOURS["mark"])):
        blf.color(0, red, green, blue, 1)
        for place, text in labels:
            clipped = _clip_space(context, place)
            if clipped[3, 0] > _NEAR:
                x, y = _pixels(context, clipped)[:, 0] + 8 * scale
                blf.position(0, x, y, 0)
                blf.draw(0, text)


def shows_overlays(context: Context) -> bool:
    return cast(SpaceView3D, context.space_data).overlay.show_overlays


def _draw() -> None:
    context = bpy.context
    rig = focused_holder(context) if shows_overlays(context) else None
    if rig is not None and rig.type != "ARMATURE":
        if has_settings(rig) or has_settings(context.active_object):
            _paint(context, sketch_machine(rig))
    elif rig is not None and rig.mode != "EDIT" and rig.visible_get():
        posing = rig.mode == "POSE"
        sketch = sketch_rig(rig, posing, posing and is_drag_tool_active(context), context.scene.frame_current)
        for outline in draft.outlines if (draft := draft_of(rig)) else ():
            sketch.sector("draft", outline.mean(1, keepdims=True), outline)
        _paint(context, sketch)


def attach() -> None:
    if not bpy.app.background:
        _handlers.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def detach() -> None:
    while _handlers:
        SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
