"""Makes chains of the chosen parts of a machine."""

from __future__ import annotations

from bpy.types import Object

from ...errors import Code, SurefootError
from ...skeleton.anatomy.picking import Pick
from .limits import read_limit
from .links import far_end
from .mounts import parts_above
from .parts import find_part


def pick_parts(machine: Object, chosen: list[str], aims: bool) -> list[Pick]:
    """A chain from the top of each run of them to each of its ends. One part brings those that it is mounted on: up
    to the last that has a limit or, for a chain that reaches and has none, all.
    """
    parts, picks = [find_part(machine, name) for name in chosen], []
    carriers = {above for part in parts for above in parts_above(part)}
    for tip in (part for part in parts if part not in carriers):
        line = [tip, *parts_above(tip)]
        line = line[: line.index(machine) + 1]
        limited = [part for part in line[1:] if not read_limit(part).is_free]
        root = ([part for part in line[1:] if part in parts] or limited or ([tip] if aims else line))[-1]
        if root == tip and not aims and read_limit(tip).is_free:
            raise SurefootError(
                f"'{tip.name}' is no armature, and is one object alone. Select an armature, or the first and last "
                "of some parented objects.",
                Code.NOT_AN_ARMATURE,
            )
        picks.append(Pick(root.name, tip.name, not aims and far_end(tip).length > 0))
    return picks
