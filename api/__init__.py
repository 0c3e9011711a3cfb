"""Surefoot's jobs for scripts. Each takes an armature and keyword options, needs no context, returns a frozen
report, and raises `SurefootError` with nothing changed. Any object's `surefoot.api` is this module.
"""

from ..errors import SurefootError
from . import posing
from .baking import BakeOptions, bake, revert_bake
from .chains import add_chain, mirror_chain, move_chain, remove_chain, snap_chain
from .checking import FeetReport, check_feet
from .contacts import add_contact, remove_contact
from .creature import add_leg, detect_legs, remove_leg, set_stance
from .examples import EXAMPLES, add_example
from .planting import PlantReport, plant
from .posing import *  # noqa: F403
from .report import ChainReport, Report
from .solving import solve, solve_and_key
from .walking import WalkReport, walk

__all__ = [
    "EXAMPLES",
    "BakeOptions",
    "ChainReport",
    "FeetReport",
    "PlantReport",
    "Report",
    "SurefootError",
    "WalkReport",
    "add_chain",
    "add_contact",
    "add_example",
    "add_leg",
    "bake",
    "check_feet",
    "detect_legs",
    "mirror_chain",
    "move_chain",
    "plant",
    "remove_chain",
    "remove_contact",
    "remove_leg",
    "revert_bake",
    "set_stance",
    "snap_chain",
    "solve",
    "solve_and_key",
    "walk",
]
__all__ += posing.__all__
