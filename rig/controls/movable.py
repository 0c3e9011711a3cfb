"""Which joints a drag can move. This is asked on each redraw, so it evaluates nothing and remembers its answer."""

from __future__ import annotations

from bpy.types import Object

from ...remembering import Remembered
from ..scene.dependencies import Dependencies
from ..scene.selection import is_shown
from .rehearsal import wiring_of
from .roster import Roster
from .twins import fault_of

Joints = frozenset[tuple[str, bool]]
_movable = Remembered[Joints]()


def movable_joints(rig: Object) -> Joints | None:
    """Each as a bone and whether it is that bone's tail. None for all, on a rig with no constraint and no driver."""
    if not (rig.animation_data and rig.animation_data.drivers) and not any(bone.constraints for bone in rig.pose.bones):
        return None
    roster, shown = Roster(rig, Dependencies()), tuple(bone.name for bone in rig.pose.bones if is_shown(bone))
    joints = ((bone, at_tail) for bone in shown for at_tail in (False, True))
    bones = [(own.parent and own.parent.name, own.bone.use_connect, own.bone.use_deform) for own in rig.pose.bones]
    key = (*bones, shown, wiring_of(rig))
    return _movable.get(key, lambda: frozenset(joint for joint in joints if _can_move(roster, *joint)))


def _can_move(roster: Roster, bone: str, at_tail: bool) -> bool:
    joint = bone if at_tail else roster.skeleton[bone].parent
    if joint and roster.is_stuck(joint) and (bone in roster.body or not roster.needs_controls(bone)):
        return False
    return not roster.needs_controls(bone) or not fault_of(roster, bone, at_tail)
