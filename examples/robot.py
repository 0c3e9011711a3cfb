"""A six-axis arm with hinge limits writes a word on a tilted board."""

from math import radians
from typing import Any

import bpy
from bpy.types import Object

from ..rig.settings.access import settings_of
from .building import BoneSpec, armature, link, make_active, material, mesh, skin

# Each axis: its name, where it ends, its thickness, its hinge in the bone's frame, and its range in degrees.
_AXES = (
    ("base", (0, 0, 0.35), (0.13, 0.11), (0, 1, 0), (-170, 170)),
    ("shoulder", (0, 0, 0.95), (0.09, 0.07), (1, 0, 0), (-80, 110)),
    ("elbow", (0, -0.25, 1.0), (0.075, 0.06), (1, 0, 0), (-75, 70)),
    ("forearm", (0, -0.55, 1.06), (0.055, 0.045), (0, 1, 0), (-170, 170)),
    ("wrist", (0, -0.65, 1.08), (0.05, 0.035), (1, 0, 0), (-120, 120)),
    ("pen", (0, -0.8, 1.11), (0.02, 0.003), (0, 1, 0), (-180, 180)),
)


def build(word: str = "Surefoot", size: float = 0.26) -> Object:
    """The arm, set up to trace `word` in letters of about this height over the scene's range."""
    specs: list[BoneSpec] = []
    for name, tail, radii, _, _ in _AXES:
        parent, head = (specs[-1].name, specs[-1].tail) if specs else ("", (0, 0, 0))
        specs.append(BoneSpec(name, parent, head, tail, radii))
    rig = armature("Robot Arm", specs)
    skin(rig, specs, (0.9, 0.4, 0.08))
    for name, _, _, axis, (low, high) in _AXES:
        limit = settings_of(rig.pose.bones[name])
        limit.limit, limit.hinge_axis, limit.hinge_min, limit.hinge_max = "HINGE", axis, radians(low), radians(high)

    board = mesh(
        "Board", [(-0.6, -0.25, 0), (0.6, -0.25, 0), (0.6, 0.25, 0), (-0.6, 0.25, 0)], [(0, 1, 2, 3)], (0.9, 0.9, 0.85)
    )
    board.location, board.rotation_euler = (0, -0.85, 0.45), (radians(40), 0, radians(180))
    letters: Any = bpy.data.curves.new("Word", "FONT")
    letters.body, letters.size, letters.align_x, letters.align_y = word, size, "CENTER", "CENTER"
    letters.fill_mode, letters.bevel_depth = "NONE", 0.002
    letters.materials.append(material("Ink", (0.02, 0.03, 0.1)))
    text = link("Word", letters)
    text.parent = board

    chain = settings_of(rig).chains.add()
    chain.name, chain.root, chain.tip = "Arm", specs[0].name, specs[-1].name
    chain.trace, chain.trace_surface, chain.use_trace_normal = text, board, True
    chain.trace_start, chain.trace_end = 1, 900
    make_active(rig)
    return rig
