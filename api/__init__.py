"""Surefoot's jobs for scripts. Each takes an armature and keyword options, needs no context, returns a frozen
report, and raises `SurefootError` with nothing changed. Any object's `surefoot.api` is this module.
"""

from ..errors import SurefootError
from . import posing
from .baking import BakeOptions, bake, revert_bake
from .chains import add_chain, mirror_chain, move_chain, remove_chain, snap_chain
from .posing import *  # noqa: F403
from .report import ChainReport, Report
from .solving import solve, solve_and_key

__all__ = [
    "BakeOptions",
    "ChainReport",
    "Report",
    "SurefootError",
    "add_chain",
    "bake",
    "mirror_chain",
    "move_chain",
    "remove_chain",
    "revert_bake",
    "snap_chain",
    "solve",
    "solve_and_key",
]
__all__ += posing.__all__
