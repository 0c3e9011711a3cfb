"""Finds the controls that lie just as a deforming bone does, and turn it."""

from __future__ import annotations

from collections.abc import Iterable

from bpy.types import Object

from ...maths.rotations import distance
from ..scene.dependencies import Dependencies
from .roster import Roster

_SAME = 0.05  # of a bone's length, and radians


def controls_like(rig: Object, bones: Iterable[str]) -> dict[str, list[str]]:
    """For each of the bones: its FK control, and the one that swivels its IK. A tweak, which is short, is none."""
    roster, found = Roster(rig, Dependencies()), dict[str, list[str]]()
    skeleton = roster.skeleton
    for bone in bones:
        rest, length, found[bone] = skeleton.at_rest(bone), skeleton[bone].length, []
        for control in sorted(roster.upstream([bone]) - {bone}):
            is_near = (
                skeleton.distance(control, bone) < _SAME * length and skeleton[control].length > (1 - _SAME) * length
            )
            if is_near and roster.is_control(control) and not rig.pose.bones[control].constraints:
                found[bone] += [control] * bool(distance(skeleton.at_rest(control).linear, rest.linear)[0] < _SAME)
    return found
