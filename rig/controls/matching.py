"""Puts a rig's controls where they give the pose that was solved on a plain skeleton of its body."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.vectors import Array
from ...skeleton.ik.full_body import FullBodyIK
from .rehearsal import Channel, Rehearsal, rotation_in, turn_vector
from .steering import Handle, Steering

_UNMOVED = 2e-5  # radians, or shares of the size
_ASTRAY = 0.01  # of the size


@dataclass(frozen=True)
class Link:
    """A control goes as the solved `bone` does: it `moves` with it, `turns` with it, or both.

    One that only moves goes by the point `reach` along that bone. It is `in_limb`, or of the trunk.
    """

    control: str
    bone: str
    moves: bool
    turns: bool
    in_limb: bool
    reach: float = 0.0
    handle: Handle | None = None

    @property
    def channels(self) -> list[Channel]:
        names = ["location"] * self.moves + ["rotation"] * self.turns
        return [Channel(self.control, name) for name in names]


def links_of(steering: Steering, ik: FullBodyIK) -> list[Link]:
    """The controls that make all the changes that `ik` may make."""
    turned, top, links = set(ik.turned), ik.trunk.top, list[Link]()
    in_limbs = {joint for effector in ik.effectors for joint in effector.joints}
    carrier, turns = steering.carrier(top) if ik.trunk.shifts else ("", False)
    if carrier:
        is_grabbed = ik.effectors[0].bones == ik.effectors[0].bones[-1:] and not ik.effectors[0].reach
        links.append(Link(carrier, top, True, turns and (ik.turns_top or top in in_limbs), is_grabbed))
        turned -= {top} if turns else set()
    for handle in steering.handles:
        if line := [bone for bone in (*handle.limb, handle.bone) if bone in ik.skeleton and bone != handle.limb[0]]:
            is_end = line[-1] == handle.bone
            turns = handle.turns and handle.bone in turned if is_end else True
            reach = ik.skeleton[line[-1]].length * (is_end and handle.at_tail)
            links.append(Link(handle.control, line[-1], True, turns, True, reach, handle))
        elif handle.limb[0] in in_limbs:
            links.append(Link(handle.control, handle.limb[0], True, True, True, 0.0, handle))
    taken = {link.control for link in links}
    for bone, control in steering.turners.items():
        if bone in turned and control not in taken:
            links.append(Link(control, bone, False, True, bone in in_limbs))
    return links


def match(rehearsal: Rehearsal, link: Link, start: Array, before: Array, after: Array, size: float) -> None:
    """Move a control as its bone was moved, from `before` to `after`: rigid (4, 4) in the armature.

    `start` is the rehearsal's pose that was solved from. The controls that move this one must be in place.
    """
    own, change, tip = start[rehearsal.index[link.control]], after @ np.linalg.inv(before), [0, link.reach, 0, 1]
    old, new, wanted = (before @ tip)[:3], (after @ tip)[:3], rotation_in(own[:3, :3])
    place = own[:3, 3] + new - old
    if link.turns:
        wanted, place = change[:3, :3] @ wanted, (change @ own[:, 3])[:3]
    if (handle := link.handle) and handle.bone == link.bone and np.abs(new - old).max() > _UNMOVED * size:
        is_astray = np.linalg.norm(own[:3, 3] - old) > np.linalg.norm(handle.offset) + _ASTRAY * size
        if is_astray and _is_straight(start[[rehearsal.index[bone] for bone in handle.limb], :3, 3], old):
            place = new + wanted @ handle.offset  # it was left beyond the limb's reach
    now = rehearsal.matrix(link.control)
    turn, step = wanted @ rotation_in(now[:3, :3]).T, place - now[:3, 3]
    if link.moves and np.linalg.norm(step) > _UNMOVED * size:
        rehearsal.shift(link.control, step)
    if link.turns and (np.linalg.norm(turn_vector(turn)) > _UNMOVED or np.trace(turn) < 0):
        rehearsal.turn(link.control, turn)


def _is_straight(heads: Array, end: Array) -> bool:
    links = np.diff([*heads, end], axis=0)
    return bool(np.linalg.norm(links.sum(0)) > 0.995 * np.linalg.norm(links, axis=1).sum())
