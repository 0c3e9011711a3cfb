"""What the operators that follow the mouse or keyboard share."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, Event, UILayout
from bpy_extras import view3d_utils
from mathutils import Vector

from .. import api
from .base import Job

INTERNAL: Any = {"SKIP_SAVE", "HIDDEN"}
Keys = tuple[tuple[tuple[str, ...], str], ...]


class Interactive(Job):
    """A job that can also follow the user, with its keys in the status bar, until it is confirmed or cancelled."""

    keys_shown: Keys = ()

    def begin(self, context: Context) -> set[str]:
        shown = self.keys_shown
        context.workspace.status_text_set(lambda header, _context: _draw_keys(header.layout, shown))
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def end(self, context: Context) -> None:
        context.workspace.status_text_set(None)
        if context.area:
            context.area.header_text_set(None)
            context.area.tag_redraw()

    def restore(self, context: Context) -> None:
        raise NotImplementedError

    def follow(self, context: Context, event: Event) -> set[str]:
        raise NotImplementedError

    def cancel(self, context: Context) -> None:
        self.restore(context)
        self.end(context)

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        try:
            outcome = self.follow(context, event)
        except BaseException as error:
            self.cancel(context)
            if isinstance(error, api.SurefootError):
                return self.refused(error)
            raise
        if "FINISHED" in outcome:
            self.end(context)
        return outcome


def pointer_of(event: Event) -> Vector:
    return Vector((event.mouse_region_x, event.mouse_region_y))


def line_of_sight(context: Context, pixel: Vector) -> tuple[Vector, Vector]:
    """A point on the line of sight through a pixel, and its direction."""
    view: Any = context.region, context.region_data, pixel
    return view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)


def confirms(event: Event) -> bool:
    return (event.type, event.value) in (("LEFTMOUSE", "RELEASE"), ("RET", "PRESS"), ("NUMPAD_ENTER", "PRESS"))


def _draw_keys(layout: UILayout, keys: Keys) -> None:
    for icons, meaning in keys:
        row: Any = layout.row(align=True)
        for icon in icons:
            row.label(text="", icon=icon)
        row.label(text="   " * ("EVENT_ESC" in icons) + meaning)  # that key is drawn wider than its place
