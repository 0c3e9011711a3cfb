"""The jobs of posing in the viewport."""

from .dragging import DragReport, clear_pins, drag, pin, toggle_pin
from .driving import drive
from .holding import HoldReport, add_hold, bake_holds, remove_hold
from .limiting import copy_limits, drag_limit, fit_limits, mirror_limits
from .obstacles import add_keep_out, remove_keep_out

__all__ = [
    "DragReport",
    "HoldReport",
    "add_hold",
    "add_keep_out",
    "bake_holds",
    "clear_pins",
    "copy_limits",
    "drag",
    "drag_limit",
    "drive",
    "fit_limits",
    "mirror_limits",
    "pin",
    "remove_hold",
    "remove_keep_out",
    "toggle_pin",
]
