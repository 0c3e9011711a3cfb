"""What a grabbed bone of a control rig stands for: a joint of the body, or only itself."""

from __future__ import annotations

from collections.abc import Sequence
from math import dist

from ...errors import Code, SurefootError
from .rehearsal import Channel
from .roster import Roster
from .steering import Steering

_SAME_PLACE = 0.05  # of a bone's length


def fault_of(roster: Roster, bone: str, at_tail: bool, as_it_stands: bool = True) -> str:
    """Why no control can move this joint; empty if one can. Keys may set switches otherwise than `as_it_stands`."""
    if bone in roster.body:
        return ""
    if not roster.is_control(bone):
        return "is neither a control that can be moved nor a deforming bone. Take one of those"
    if as_it_stands and roster.is_switched_off(bone):
        return "moves nothing as the rig's switches stand. Switch its limb over, or take the deforming bone"
    if not (roster.can_swing(bone) if at_tail else roster.can_move(bone) or roster.swinger_of(bone)):
        return f"has its {'rotation' if at_tail else 'location'} locked. Unlock it, or take another joint"
    return ""


def check_grip(roster: Roster, bone: str, at_tail: bool, as_it_stands: bool) -> None:
    if fault := fault_of(roster, bone, at_tail, as_it_stands):
        raise SurefootError(f"Bone '{bone}' of '{roster.rig.name}' {fault}.", Code.OVERRULED)


def watched_for(roster: Roster, bones: Sequence[str]) -> tuple[list[str], set[str]]:
    """The body bones that tell what controls do to these bones, parents first; and those whose controls matter."""
    body, tree, steered = roster.body, roster.tree, set[str]()
    for bone in bones:
        moved = {bone} if bone in body else roster.downstream(bone)
        for top in [name for name in body if name in moved and body[name] not in moved]:
            steered |= {*tree.ancestors(top), *_onward(roster, top)}
    watched = set(steered)
    if roster.hips:  # to tell a control that carries the trunk from one that pulls it apart
        watched |= {roster.hips, *tree.ancestors(roster.hips)}
        watched |= set(_onward(roster, max(tree.children_of(roster.hips), key=lambda own: len(tree.descendants(own)))))
    return [bone for bone in body if bone in watched], steered


def _onward(roster: Roster, bone: str) -> list[str]:
    """The bone, and those that go on from it as far as the next fork."""
    tree, line = roster.tree, [bone]
    while len(going := [own for own in tree.children_of(line[-1]) if tree.children_of(own)]) == 1:
        line += going
    return line + ([] if going else tree.children_of(line[-1])[:3])


def twin_of(roster: Roster, steerings: Sequence[Steering], bone: str, at_tail: bool) -> tuple[str, bool] | None:
    """The body's joint that goes with this one, as a bone and whether it is that bone's tail."""
    body, skeleton = roster.body, roster.skeleton
    if bone in body:
        is_apart = roster.hips and roster.tree.ancestors(roster.hips)[-1:] != [bone] and bone != roster.hips
        is_loose = is_apart and not body[bone] and not at_tail  # such as the tip of a tail that is built backwards
        return None if is_loose else (bone, at_tail)
    for steering in steerings:
        ends = [(own.bone, own.at_tail) for own in steering.handles if own.control == bone]
        if ends and not at_tail:
            return ends[0]
        if roster.hips in steering.watched and steering.carrier(roster.hips)[0] == bone and not at_tail:
            return roster.hips, False
        turning = set(steering.turners.values())
        is_jointed = at_tail or not roster.can_move(bone) or skeleton[bone].parent in turning
        for twin in [own for own, control in steering.turners.items() if control == bone and is_jointed]:
            own, other = skeleton[bone], skeleton[twin]
            point = own.tail if at_tail else own.head
            for name in (twin, *roster.tree.descendants(twin)):
                for is_tail in (False, True) if name == twin else (False,):
                    joint = skeleton[name].tail if is_tail else skeleton[name].head
                    if name in steering.watched and dist(point, joint) < _SAME_PLACE * other.length:
                        return name, is_tail
    return None


def own_channels(roster: Roster, steering: Steering, bone: str, at_tail: bool, oriented: bool) -> list[Channel]:
    """What moves a joint for which no limb is solved."""
    if bone in roster.body and (bone not in steering.controls or not at_tail):
        return steering.movers[bone, at_tail]
    turn = [Channel(bone, "rotation")] * (at_tail or oriented)
    if at_tail and not oriented:
        return turn
    if roster.can_move(bone):
        return [Channel(bone, "location"), *turn]
    return [Channel(own, "rotation") for own in filter(None, [roster.swinger_of(bone)])] + turn
