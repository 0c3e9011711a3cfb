"""Surefoot's jobs for scripts. Each takes an armature and keyword options, needs no context, returns a frozen
report, and raises `SurefootError` with nothing changed. Any object's `surefoot.api` is this module.
"""

from ..errors import SurefootError
from .baking import BakeOptions, bake
from .chains import add_chain, mirror_chain, move_chain, remove_chain, snap_chain
from .checking import FeetReport, check_feet
from .contacts import add_contact, remove_contact
from .creature import add_leg, detect_legs, remove_leg, set_stance
from .dragging import DragReport, drag
from .driving import drive
from .examples import EXAMPLES, add_example
from .holding import HoldReport, bake_holds
from .holds import add_hold, remove_hold
from .limiting import copy_limits, drag_limit, fit_limits, mirror_limits
from .obstacles import add_keep_out, remove_keep_out
from .pinning import clear_pins, pin, toggle_pin
from .planting import PlantReport, plant
from .report import ChainReport, Report
from .reverting import revert_bake
from .solving import solve, solve_and_key
from .walking import WalkReport, walk

__all__ = [
    "EXAMPLES",
    "BakeOptions",
    "ChainReport",
    "DragReport",
    "FeetReport",
    "HoldReport",
    "PlantReport",
    "Report",
    "SurefootError",
    "WalkReport",
    "add_chain",
    "add_contact",
    "add_example",
    "add_hold",
    "add_keep_out",
    "add_leg",
    "bake",
    "bake_holds",
    "check_feet",
    "clear_pins",
    "copy_limits",
    "detect_legs",
    "drag",
    "drag_limit",
    "drive",
    "fit_limits",
    "mirror_chain",
    "mirror_limits",
    "move_chain",
    "pin",
    "plant",
    "remove_chain",
    "remove_contact",
    "remove_hold",
    "remove_keep_out",
    "remove_leg",
    "revert_bake",
    "set_stance",
    "snap_chain",
    "solve",
    "solve_and_key",
    "toggle_pin",
    "walk",
]
