"""Surefoot's jobs for scripts. Each takes an armature and keyword options, needs no context, returns a frozen
report, and raises `SurefootError` with nothing changed. Any object's `surefoot.api` is this module.
"""

from .errors import Code, Notice, SurefootError
from .jobs.bake import BakeOptions, bake
from .jobs.bake_holds import HoldReport, bake_holds
from .jobs.chains import add_chain, mirror_chain, move_chain, remove_chain, snap_chain
from .jobs.creature import add_leg, detect_legs, remove_leg, set_stance
from .jobs.drag import DragReport, drag, turn
from .jobs.editing.preview import preview_walk
from .jobs.editing.results import clear_results
from .jobs.editing.shots import remove_shot, use_shot
from .jobs.examples import EXAMPLES, add_example
from .jobs.feet.check_feet import FeetReport, check_feet
from .jobs.feet.contacts import add_body_contact, add_contact, remove_body_contact, remove_contact
from .jobs.feet.drive import drive
from .jobs.feet.footprints import add_footprint, remove_footprint, reset_footprints
from .jobs.feet.marks import add_mark, drag_mark, remove_mark
from .jobs.feet.plant import PlantReport, plant
from .jobs.feet.walk import CrowdReport, WalkReport, use_preset, walk, walk_crowd
from .jobs.feet.walk_set import GameCycle, WalkSetReport, walk_set
from .jobs.holds import add_hold, add_pick_up, remove_hold, remove_pick_up
from .jobs.likeness.presets import add_style, load_style, remove_style, save_style
from .jobs.likeness.retarget import RetargetReport, pair_bones, retarget
from .jobs.limits import copy_limits, drag_limit, find_limits, fit_limits, mirror_limits, set_rest
from .jobs.obstacles import add_keep_out, remove_keep_out
from .jobs.parts.footing import Footfall, Footing
from .jobs.pins import clear_pins, pin, toggle_pin
from .jobs.props.pick_up import PickUpReport, pick_up
from .jobs.report import ChainReport, Report
from .jobs.revert_bake import revert_bake
from .jobs.roles import set_role
from .jobs.solve import solve, solve_and_key
from .locomotion.faults import Fault

__all__ = [
    "EXAMPLES",
    "BakeOptions",
    "ChainReport",
    "Code",
    "CrowdReport",
    "DragReport",
    "Fault",
    "FeetReport",
    "Footfall",
    "Footing",
    "GameCycle",
    "HoldReport",
    "Notice",
    "PickUpReport",
    "PlantReport",
    "Report",
    "RetargetReport",
    "SurefootError",
    "WalkReport",
    "WalkSetReport",
    "add_body_contact",
    "add_chain",
    "add_contact",
    "add_example",
    "add_footprint",
    "add_hold",
    "add_keep_out",
    "add_leg",
    "add_mark",
    "add_pick_up",
    "add_style",
    "bake",
    "bake_holds",
    "check_feet",
    "clear_pins",
    "clear_results",
    "copy_limits",
    "detect_legs",
    "drag",
    "drag_limit",
    "drag_mark",
    "drive",
    "find_limits",
    "fit_limits",
    "load_style",
    "mirror_chain",
    "mirror_limits",
    "move_chain",
    "pair_bones",
    "pick_up",
    "pin",
    "plant",
    "preview_walk",
    "remove_body_contact",
    "remove_chain",
    "remove_contact",
    "remove_footprint",
    "remove_hold",
    "remove_keep_out",
    "remove_leg",
    "remove_mark",
    "remove_pick_up",
    "remove_shot",
    "remove_style",
    "reset_footprints",
    "retarget",
    "revert_bake",
    "save_style",
    "set_rest",
    "set_role",
    "set_stance",
    "snap_chain",
    "solve",
    "solve_and_key",
    "toggle_pin",
    "turn",
    "use_preset",
    "use_shot",
    "walk",
    "walk_crowd",
    "walk_set",
]
