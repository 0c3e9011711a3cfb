"""Finds how a rig's controls steer its body, with the switches as they stand, by moving each and watching."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from mathutils import Quaternion

from ...errors import Code, SurefootError
from ...maths.vectors import Array
from ...remembering import Remembered
from ..scene.selection import is_shown
from .rehearsal import Channel, Rehearsal, rotation_in, turn_vector
from .roster import Roster

_WAYS = np.array([[0.53, 0.62, 0.58], [0.71, -0.37, -0.6]])  # along no bone, and across none both times
_STEP = 0.015  # of the body's size
_TURN = 0.15  # radians
_EASED = 0.12  # of a limb
_FOLLOWS, _STILL = 0.3, 0.05  # of a step
_BENDS = 0.003  # radians


@dataclass
class Handle:
    """An IK control, which carries the head of `bone`, or its tail if `at_tail`. The `limb` above bends to suit.

    `offset` (3,) is from that point to the control, in the control's rotation. It `turns` the bone too, or not.
    `helpers` move the limb while its end stays: poles, swivels and hocks.
    """

    control: str
    bone: str
    at_tail: bool
    limb: list[str]
    bends: set[str]
    offset: Array
    turns: bool = False
    helpers: list[Channel] = field(default_factory=list)


@dataclass(frozen=True)
class Steering:
    """What was seen of the `watched` body bones. `controls` each come after those that move them.

    `handles` are the IK controls, and `turners` has the control that turns each bone about its head.
    `carriers` has the nearest control that carries a bone with all its trunk, and whether it turns them too.
    `movers` has what moves a bone's head (False) or tail (True) and leaves the hips.
    """

    watched: list[str]
    controls: list[str]
    handles: list[Handle]
    turners: dict[str, str]
    carriers: dict[str, tuple[str, bool]]
    movers: dict[tuple[str, bool], list[Channel]]

    @property
    def bendable(self) -> set[str]:
        ends = {handle.bone for handle in self.handles if handle.turns}
        return {*self.turners, *ends, *(bone for handle in self.handles for bone in handle.bends)}

    def carrier(self, bone: str) -> tuple[str, bool]:
        return self.carriers.get(bone, ("", False))


_steerings = Remembered[Steering](32)


def steering_of(rehearsal: Rehearsal, roster: Roster, watched: Sequence[str], controls: Sequence[str]) -> Steering:
    """`watched` are body bones with all their parents, parents first. The rehearsal may be left in another pose."""
    key = (roster.skeleton, tuple(watched), tuple(controls), rehearsal.wiring())
    return _steerings.get(key, lambda: _Probing(rehearsal, roster, watched, controls).steering())


class _Probing:
    """Works from the rest pose, in which nothing is stretched."""

    def __init__(self, rehearsal: Rehearsal, roster: Roster, watched: Sequence[str], controls: Sequence[str]) -> None:
        controls = [own for own in controls if own not in roster.body or not rehearsal.is_overruled(own)]
        self._rehearsal, self._roster, self.controls = rehearsal, roster, list(controls)
        self.watched, self._at = list(watched), {bone: at for at, bone in enumerate(watched)}
        self._rows = [rehearsal.index[bone] for bone in watched]
        self._parents = np.array([self._at.get(roster.body[bone], at) for at, bone in enumerate(watched)], int)
        self._lengths = np.array([roster.skeleton[bone].length for bone in watched])
        self._lines = np.eye(len(watched), dtype=bool)  # [a, b]: b is a, or above it
        for at, parent in enumerate(self._parents):
            self._lines[at] |= self._lines[parent]
        self._step = _STEP * roster.extent
        rehearsal.rest(control for control in controls if control not in roster.sliders)
        self._start = rehearsal.pose
        for bone in (bone for bone in rehearsal.index if not np.isfinite(rehearsal.matrix(bone)).all()):
            raise SurefootError(
                f"Bone '{bone}' of '{roster.rig.name}' has a transform that is not a number. Reset it.",
                Code.BAD_TRANSFORM,
            )
        self.handles = self._find_handles()
        self._ease()
        self._tried = {
            channel: self._try(channel, _WAYS[0])
            for control in controls
            for channel in (Channel(control, "location"), Channel(control, "rotation"))
            if rehearsal.axes(channel)
        }
        self._rigid = np.ones(len(watched), bool)  # the bones that go with their parents: those of no IK limb
        for handle in self.handles:
            self._rigid &= ~self._lines[:, self._at[handle.limb[0]]]
            handle.turns = self._turns(handle.control, handle.bone)
            handle.helpers = [channel for channel in self._tried if self._helps(channel, handle)]

    def steering(self) -> Steering:
        shifts = {own: pose for own, pose in reversed(self._tried.items()) if own.name == "location"}
        following = {own.control: self._following(own.control, pose)[:, 0] for own, pose in shifts.items()}
        carriers = {bone: self._carrier(bone, following) for bone in self.watched}
        return Steering(self.watched, self.controls, self.handles, self._find_turners(), carriers, self._find_movers())

    def _try(self, channel: Channel, way: Array) -> Array:
        """The pose while a control makes one step, or one turn."""
        before = self._rehearsal.get([channel])
        self._rehearsal.nudge(channel, way * (self._step if channel.name == "location" else _TURN))
        pose = self._rehearsal.pose
        self._rehearsal.set(before)
        return pose

    def _points(self, pose: Array) -> Array:
        """(watched, 2, 3): heads and tails."""
        own = pose[self._rows]
        return np.stack([own[:, :3, 3], own[:, :3, 3] + own[:, :3, 1] * self._lengths[:, None]], 1)

    def _moves(self, pose: Array) -> Array:
        """(watched, 2): in steps."""
        moves: Array = np.linalg.norm(self._points(pose) - self._points(self._start), axis=-1) / self._step
        return moves

    def _following(self, control: str, pose: Array) -> Array:
        """(watched, 2): the share of the control's step that each head and tail makes too."""
        step = (pose - self._start)[self._rehearsal.index[control], :3, 3]
        off = np.linalg.norm(self._points(pose) - self._points(self._start) - step, axis=-1)
        shares: Array = 1 - off / max(float(np.linalg.norm(step)), 1e-3 * self._step)
        return shares * bool(step.any())

    def _strain(self, pose: Array) -> float:
        """In steps: the most that the way from one joint to the next changes in length."""

        def links(own: Array) -> Array:
            heads = self._points(own)[:, 0]
            lengths: Array = np.linalg.norm(heads - heads[self._parents], axis=-1)
            return lengths

        return float(np.abs(links(pose) - links(self._start)).max() / self._step)

    def _links(self, pose: Array, at: int) -> Array:
        """(N, 3): from a bone's head to its children's or, with none of those away from it, to its tail."""
        points, start = self._points(pose), self._points(self._start)
        away = np.linalg.norm(start[:, 0] - start[at, 0], axis=-1) > 0.05 * self._lengths[at]
        below = (self._parents == at) & away
        links: Array = (points[below, 0] if below.any() else points[at, 1:]) - points[at, 0]
        return links

    def _bend(self, pose: Array, at: int) -> float:
        """About how many radians a bone swings on its parent."""
        row = self._rows[self._parents[at]]
        frames = [
            rotation_in(own[row, :3, :3]) if self._parents[at] != at else np.eye(3) for own in (self._start, pose)
        ]
        old, new = (self._links(own, at) @ frame for own, frame in zip((self._start, pose), frames, strict=True))
        return float((np.linalg.norm(np.cross(old, new), axis=1) / (old * old).sum(1)).max())

    def _find_handles(self) -> list[Handle]:
        """Of those that carry the same point, the topmost that carries no other limb."""
        found: dict[tuple[str, bool], tuple[tuple[bool, int], Handle]] = {}
        for control in self.controls:
            if self._roster.can_move(control) and (handle := self._as_handle(control)):
                rank = (not is_shown(self._roster.rig.pose.bones[control]), self._roster.targets_moved_by(control))
                if (key := (handle.bone, handle.at_tail)) not in found or rank < found[key][0]:
                    found[key] = rank, handle
        return [handle for _, handle in found.values()]

    def _as_handle(self, control: str) -> Handle | None:
        """A limb may be at full stretch, so each way is tried back and forth."""
        poses, channel, reached = [], Channel(control, "location"), self._roster.reached_through(control)
        if reached.isdisjoint(self.watched):
            return None
        for way in _WAYS:
            both = (self._try(channel, way), self._try(channel, -way))
            poses.append(max(both, key=lambda pose: self._following(control, pose).max()))
            if self._following(control, poses[-1]).max() < _FOLLOWS:
                return None
        shares = np.min([self._following(control, pose) for pose in poses], 0)
        best = shares >= max(shares.max() - 0.03, _FOLLOWS)
        if not best.any():
            return None
        at_tail = not best[:, 0].any()
        at = int(best[:, int(at_tail)].argmax())
        line = [int(own) for own in np.flatnonzero(self._lines[at]) if own != at or at_tail]
        line = [own for own in line if self.watched[own] in reached]
        bends = [own for own in line if max(self._bend(pose, own) for pose in poses) > _BENDS]
        if not bends or max(self._moves(pose)[bends[0], 0] for pose in poses) > _STILL:
            return None
        own = self._start[self._rehearsal.index[control]]
        offset = (own[:3, 3] - self._points(self._start)[at, int(at_tail)]) @ rotation_in(own[:3, :3])
        limb = [self.watched[bone] for bone in line[line.index(bends[0]) :]]
        return Handle(control, self.watched[at], at_tail, limb, {self.watched[bone] for bone in bends}, offset)

    def _ease(self) -> None:
        """Bend the IK limbs, as a straight one hides its pole and stretches at a touch."""
        points = self._points(self._start)
        for handle in self.handles:
            way = points[self._at[handle.limb[0]], 0] - points[self._at[handle.bone], int(handle.at_tail)]
            self._rehearsal.shift(handle.control, _EASED * way)
        self._start = self._rehearsal.pose

    def _spin(self, pose: Array, bone: str) -> Array:
        row = self._rehearsal.index[bone]
        return turn_vector(rotation_in(pose[row, :3, :3]) @ rotation_in(self._start[row, :3, :3]).T)

    def _turns(self, control: str, bone: str) -> bool:
        """Whether the bone takes on the control's rotation."""
        if (pose := self._tried.get(Channel(control, "rotation"))) is None:
            return False
        spin = self._spin(pose, control)
        return bool(np.linalg.norm(self._spin(pose, bone) - spin) < (1 - _FOLLOWS) * np.linalg.norm(spin))

    def _helps(self, channel: Channel, handle: Handle) -> bool:
        moves = self._moves(pose := self._tried[channel])
        within = moves[[self._at[bone] for bone in handle.limb], 0]
        ends = max(within[0], moves[self._at[handle.bone], int(handle.at_tail)])
        is_other = channel.control != handle.control
        is_tweak = channel.name == "location" and self._strain(pose) > _STILL
        return bool(is_other and within.max() > max(0.02, 10 * ends) and not is_tweak)

    def _find_turners(self) -> dict[str, str]:
        """For each bone, the control that turns all below it most nearly as one piece."""
        found: dict[str, tuple[tuple[float, int], str]] = {}
        start = self._points(self._start)[:, 0]
        for channel, pose in self._tried.items():
            if channel.name != "rotation" or not self._roster.can_swing(channel.control):
                continue
            turn, moves = (
                np.array(Quaternion(self._spin(pose, channel.control).tolist()).to_matrix()),
                self._moves(pose),
            )
            for at in np.flatnonzero(moves.max(1) > 1e-3).tolist():
                links = self._links(self._start, at)
                rigid = links @ turn.T - links
                share = ((self._links(pose, at) - links) * rigid).sum() / max((rigid * rigid).sum(), 1e-30)
                if share > _FOLLOWS and moves[at, 0] * self._step < 0.1 * np.linalg.norm(rigid):
                    below = self._lines[:, at] & self._rigid
                    off = (self._points(pose)[below, 0] - start[at]) - (start[below] - start[at]) @ turn.T
                    rank = (
                        round(abs(1 - share) + np.abs(off).max(initial=0) / self._step, 1),
                        self._plainness(channel.control),
                    )
                    if self.watched[at] not in found or rank <= found[self.watched[at]][0]:
                        found[self.watched[at]] = rank, channel.control
                    break
                if moves[at, 0] > _STILL:
                    break
        return {bone: control for bone, (_, control) in found.items()}

    def _plainness(self, control: str) -> int:
        """Of controls that do the same, one with a shape is taken first, and a deforming one last."""
        return 2 * (control in self._roster.body) + (not self._roster.rig.pose.bones[control].custom_shape)

    def _carrier(self, bone: str, following: dict[str, Array]) -> tuple[str, bool]:
        at, roster = self._at[bone], self._roster
        limbs = self._lines[:, [own in roster.reached for own in self.watched]].any(1)
        trunk = self._lines[:, at] & ~limbs | (np.arange(len(self.watched)) == at)

        def rank(control: str) -> tuple[bool, int]:
            """A root would take the feet along."""
            is_root = not roster.skeleton[control].parent and roster.targets_moved_by(control) > 0
            return is_root, self._plainness(control)

        chosen = min((own for own, shares in following.items() if shares[trunk].min() > 0.9), key=rank, default="")
        return chosen, self._turns(chosen, bone)

    def _find_movers(self) -> dict[tuple[str, bool], list[Channel]]:
        """The turns that keep lengths or, with fewer than two of those, the nearest shift as well."""
        hips, movers = self._at.get(self._roster.hips), {}
        moving = {channel: self._moves(pose) > _STILL for channel, pose in self._tried.items()}
        moving = {channel: moves for channel, moves in moving.items() if hips is None or not moves[hips].any()}
        rigid = [own for own in moving if own.name == "rotation" and self._strain(self._tried[own]) < _STILL]
        for bone, at in self._at.items():
            for end in (0, 1):
                turns = [own for own in rigid if moving[own][at, end]]
                shifts = [own for own, moves in moving.items() if own.name == "location" and moves[at, end]]
                movers[bone, bool(end)] = turns if len(turns) > 1 else [*turns, *shifts[-1:]]
        return movers
