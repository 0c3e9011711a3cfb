"""What the operators that follow the mouse or keyboard share."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, Event, UILayout

from .. import api
from .base import Job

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


def _draw_keys(layout: UILayout, keys: Keys) -> None:
    for icons, meaning in keys:
        row: Any = layout.row(align=True)
        for icon in icons:
            row.label(text="", icon=icon)
        row.label(text="   " * ("EVENT_ESC" in icons) + meaning)  # that key is drawn wider than its place
