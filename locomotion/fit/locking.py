"""Locks a clip's foot to the ground through its contacts, and blends the correction through its swings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import arc, from_vector, to_vector, yawed
from ...maths.signals import cover, smooth, spans
from ...maths.vectors import Array, Z, apply, cross, flat, identity, multiply, norm, smoothstep, unit
from ..build import Sole
from ..contacts.contact import Contact
from ..terrain import Terrain


@dataclass(frozen=True)
class FootClip:
    """One foot as the clip has it, on a floor at height 0. All end in F.

    ankle (3, F); points (3, K, F) that must stay above the ground; heading: the way the foot points;
    turning: how far a path has turned the body; floor: about how high the ground is there; bones: in the world.
    """

    ankle: Array
    points: Array
    heading: Array
    turning: Array
    floor: Array
    sole: Sole
    side: float
    bones: Mapping[str, Affine]

    def track(self, contact: Contact, frames: slice | list[int]) -> Array:
        """(3, frames): where the contact's point is."""
        bone = self.bones[contact.bone]
        return Affine(bone.linear[..., frames], bone.origin[:, frames]).carry(contact.point)


@dataclass(frozen=True)
class Locked:
    """`move` carries the clip's foot to where it should be. `held` are the contacts as they now hold:
    one at a time, each taking over on the frame where the last one ends.

    ground (F,): the ground's height under the foot. swing (F,): 0 while down, else the share of the swing.
    room (F,): how far the foot could come down and still clear the ground.
    missing and steep are the frames on which it lands on such ground.
    """

    move: Affine
    held: list[Contact]
    ground: Array
    swing: Array
    room: Array
    missing: list[int]
    steep: list[int]


def lock_foot(foot: FootClip, contacts: list[Contact], terrain: Terrain, fps: float) -> Locked:
    """The contacts' frames count from the clip's first."""
    count, size = len(foot.floor), terrain.size
    down = np.zeros(count, bool)
    for contact in contacts:
        down[contact.start : contact.end + 1] = True
    phases = spans(down)
    if not phases:
        return Locked(
            Affine(identity(count), Z * foot.floor), [], foot.floor, np.full(count, 0.5), np.zeros(count), [], []
        )
    groups = [_in_turn([contact for contact in contacts if start <= contact.start < stop]) for start, stop in phases]
    middles = np.array([(start + stop - 1) // 2 for start, stop in phases])

    # Lock each support phase on the level first; then move it, as one, onto the ground.
    turn, shift = identity(count), np.zeros((3, count))
    for (start, stop), middle, group in zip(phases, middles.tolist(), groups, strict=True):
        steady = yawed(foot.turning[middle] - foot.turning[start:stop])
        turn[..., start:stop], shift[:, start:stop] = _lock_phase(foot, group, steady, size, fps)
    flattest = np.array([start + int(foot.ankle[2, start:stop].argmin()) for start, stop in phases])
    places = flat(foot.ankle[:, flattest] + shift[:, flattest])
    yaw = foot.heading[flattest] + foot.turning[middles] - foot.turning[flattest]
    holds = terrain.footholds(foot.sole, places + Z * foot.floor[middles], yaw, foot.side)
    onto = holds.frames @ Affine(yawed(yaw), places).inverted()
    ground = np.zeros(count)
    for index, ((start, stop), group) in enumerate(zip(phases, groups, strict=True)):
        during, lay = slice(start, stop), Affine(onto.linear[..., [index]], onto.origin[:, [index]])
        ankle = lay.carry(foot.ankle[:, during] + shift[:, during])
        ground[during] = holds.frames.origin[2, index]
        if all(contact.slides for contact in group):  # it may slide off its first plane
            under = terrain.height(ankle, ground[during])
            plane = lay.carry(flat(foot.ankle[:, during] + shift[:, during]))[2]
            off = smooth(np.nan_to_num(under - plane), 0.1 * fps)
            ankle[2] += off
            ground[during] += off
        turn[..., during], shift[:, during] = multiply(lay.linear, turn[..., during]), ankle - foot.ankle[:, during]

    rows, swing = np.concatenate([shift, to_vector(turn), ground[None]]), np.zeros(count)
    for start, stop in spans(~down):
        _bridge(rows, down, (start, stop), foot.floor, 0.1 * fps)
        swing[start:stop] = np.arange(1, stop - start + 1) / (stop - start + 1)
    turn[..., ~down] = from_vector(rows[3:6, ~down])
    rows[:3] = _calmed(foot.ankle + rows[:3], ~down, 0.8 * norm(np.diff(foot.ankle, 2)).max()) - foot.ankle
    move = Affine(turn, foot.ankle + rows[:3] - apply(turn, foot.ankle))
    points = apply(turn[:, :, None], foot.points) + move.origin[:, None]
    lift = terrain.clearance(points, rows[6], ~down, -0.004 * size)
    room = np.zeros(count)
    lowest = np.take_along_axis(points, points[2].argmin(0)[None, None], 1)[:, 0, ~down]
    room[~down] = np.maximum(np.nan_to_num(lowest[2] - terrain.height(lowest, rows[6, ~down])) + lift[~down], 0)
    lands = np.array([start for start, _ in phases])
    return Locked(
        Affine(turn, move.origin + Z * lift),
        [contact for group in groups for contact in group],
        rows[6],
        swing,
        np.maximum(room.max() - cover(room.max() - room, 0.2 * fps), 0),
        lands[holds.missing].tolist(),
        lands[holds.steep].tolist(),
    )


def steady_toe(up: Array, contacts: list[tuple[int, int]], fps: float) -> Array:
    """Turns (3, 3, F) that keep a toe with this `up` vector (3, F) from rocking, but not pivoting, in its contacts."""
    rows, down = np.zeros(up.shape), np.zeros(up.shape[1], bool)
    for start, end in contacts:
        down[max(start, 0) : max(end + 1, 0)] = True
    phases, time = spans(down), np.arange(len(down))
    for start, stop in phases:
        rows[:, start:stop] = to_vector(arc(up[:, start:stop], np.median(up[:, start:stop], 1, keepdims=True)))
    for start, stop in spans(~down):
        for edge in [edge for edge in (start - 1, stop) if 0 <= edge < len(down)]:
            away = np.abs(time[start:stop] - edge)
            rows[:, start:stop] += rows[:, [edge]] * (1 - smoothstep(away, 0, min(0.15 * fps, stop - start + 1)))
    return from_vector(rows)


def _in_turn(contacts: list[Contact]) -> list[Contact]:
    """Cut overlapping contacts so that one holds at a time: always the one that began last."""
    start, stop = min(contact.start for contact in contacts), max(contact.end for contact in contacts) + 1
    ordered, pivots = sorted(contacts, key=lambda contact: (contact.start, contact.end)), np.zeros(stop - start, int)
    for index, contact in enumerate(ordered):
        pivots[contact.start - start : contact.end + 1 - start] = index
    firsts = [0, *(np.flatnonzero(np.diff(pivots)) + 1).tolist()]
    ends = [*firsts[1:], len(pivots) - 1]
    return [
        replace(ordered[pivots[first]], start=start + first, end=start + end)
        for first, end in zip(firsts, ends, strict=True)
    ]


def _lock_phase(foot: FootClip, contacts: list[Contact], turn: Array, size: float, fps: float) -> tuple[Array, Array]:
    """The foot's turn, starting from `turn`, and its ankle's shift, through one support phase on the level."""
    start = contacts[0].start
    during = slice(start, contacts[-1].end + 1)
    pivot = np.empty((3, during.stop - start))
    for contact in contacts:
        pivot[:, contact.start - start : contact.end + 1 - start] = foot.track(
            contact, slice(contact.start, contact.end + 1)
        )
    turn = _levelled(foot, turn, contacts, size, fps)
    turn = multiply(_unsink(apply(turn[:, :, None], foot.points[..., during] - pivot[:, None]), size, fps), turn)
    turn = _levelled(foot, turn, contacts, size, fps)
    ankle = foot.ankle[:, during].copy()
    for contact in contacts:
        own, frames = slice(contact.start - start, contact.end + 1 - start), slice(contact.start, contact.end + 1)
        track = foot.track(contact, frames)
        lever = apply(turn[..., own], track - foot.ankle[:, frames])
        spot = ankle[:, own][:, :1] + lever[:, :1]
        spot = flat(spot) if contact is contacts[0] else spot
        ankle[:, own] = spot + flat(track - track[:, :1]) * contact.slides - lever
    shift = ankle - foot.ankle[:, during]
    return turn, shift - flat(shift.mean(1, keepdims=True))


def _levelled(foot: FootClip, turn: Array, contacts: list[Contact], size: float, fps: float) -> Array:
    """Both points must be on the floor as one takes over from the other, so the foot is tipped level around then."""
    time = np.arange(contacts[0].start, contacts[-1].end + 1)
    for old, new in zip(contacts, contacts[1:], strict=False):
        between = apply(turn[..., [new.start - time[0]]], foot.track(new, [new.start]) - foot.track(old, [new.start]))
        if norm(between[:2])[0] > 0.02 * size:
            rise = 0.3 * fps if old is contacts[0] else min(0.3 * fps, new.start - old.start)
            fall = 0.3 * fps if new is contacts[-1] else min(0.3 * fps, new.end - new.start)
            share = smoothstep(time - new.start, -rise, 0) * (1 - smoothstep(time - new.start, 0, fall))
            turn = multiply(from_vector(to_vector(arc(between, flat(between))) * share), turn)
    return turn


def _unsink(points: Array, size: float, fps: float) -> Array:
    """The turns (3, 3, F) about a pivot that lift a foot's `points` (3, K, F), given from there, out of the floor."""
    arm = np.maximum(norm(points), 0.04 * size)
    angles = np.arcsin(np.clip(-(points[2] + 0.002 * size) / arm, 0, 0.7))
    way = np.take_along_axis(flat(points), angles.argmax(0)[None, None], 1)[:, 0]
    axes = unit(cross(smooth(way * angles.max(0), 0.25 * fps + 1), Z))
    return from_vector(axes * cover(angles.max(0), 0.12 * fps))


def _calmed(track: Array, free: Array, most: float) -> Array:
    """`track` (3, F), with its `free` frames moved so that beside the others it changes speed by `most` at most."""
    track, near = track.copy(), np.convolve(~free, np.ones(5), "same")[1:-1] > 0
    for _ in range(40):
        jolts = np.diff(track, 2)
        excess = jolts * (near * np.maximum(1 - most / np.maximum(norm(jolts), 1e-30), 0))
        track -= np.diff(np.pad(excess, ((0, 0), (2, 2))), 2) * (free / 9)
    return track


def _bridge(rows: Array, down: Array, swing: tuple[int, int], floor: Array, fade: float) -> None:
    """Fill the columns of a swing from the phases on both sides, leaving each at the speed it had."""
    (start, stop), count, frames = swing, rows.shape[1], np.arange(*swing)
    before, after = start - 1, stop
    if before < 0 or after >= count:  # with one side only, the foot keeps its height above the ground
        edge = after if before < 0 else before
        rows[:, start:stop] = rows[:, [edge]]
        rows[[2, 6], start:stop] += smooth(floor, 3 * fade)[frames] - smooth(floor, 3 * fade)[edge]
        return
    share = (frames - before) / (after - before)
    leaving = (rows[:, [before]] - rows[:, [max(before - 1, 0)]]) * down[max(before - 1, 0)]
    landing = (rows[:, [min(after + 1, count - 1)]] - rows[:, [after]]) * down[min(after + 1, count - 1)]
    eased = smoothstep(share)
    carry_on, lead_in = (span * np.exp(-((span / fade) ** 2)) for span in (frames - before, after - frames))
    rows[:, start:stop] = (rows[:, [before]] + leaving * carry_on) * (1 - eased) + (
        rows[:, [after]] - landing * lead_in
    ) * eased
