"""An animator's edits as offsets, and how they move from one result's frames to the next one's.

A bone's offset has nine rows (9, F): a shift as seen from its heading, a turn after its own rotation as a vector,
and what is added to its scale. What recurs with every step stays with the steps. A brief edit keeps its timing, at
its place on the route or, if it moves the legs, on the step nearest there. The rest stretches with the route.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ...maths.affine import IDENTITY
from ...maths.batches import take, widen
from ...maths.rotations import about, from_vector, to_quaternion, to_vector
from ...maths.signals import bridged, peak, rate, smooth, spans
from ...maths.vectors import Array, Z, apply, dot, multiply, norm, transpose, unapply, unit
from ...skeleton.bone import Basis
from ...skeleton.poser import Poser
from .timeline import Tie, Timeline, frames_by_place

PARTS = {"location": slice(0, 3), "rotation": slice(3, 6), "scale": slice(6, 9)}
_NOTHING = 2e-6  # keys are single precision
_PHASES = np.arange(64) / 64
_ALIKE = 0.6  # of what recurs: how far most cycles may be from it
_BRIEF, _TELLS = 2.5, 0.1  # cycles; and of an edit's size, the part that shows
_SKIPS = 4.0  # times the usual pace at which old frames go by

Offsets = Mapping[str, Array]


@dataclass(frozen=True)
class Moved:
    """`offsets` are on the new frames, and `frames` (F,) the old frame that each answers to.

    `lost` has, for each bone, the old frames whose edits have no place any more.
    """

    offsets: dict[str, Array]
    frames: Array
    lost: dict[str, Array]


def _heading(rotation: Array, rest: Array, timeline: Timeline) -> Array:
    """The part of a bone's `rotation` that is about the vertical, without the sway of each step on a route.

    `rest` (3, 3, 1) is its frame in the world with no rotation.
    """
    up, turn = unit(unapply(rest, Z), Z), to_quaternion(rotation)
    angle = np.unwrap(2 * np.arctan2(dot(turn[1:], up), turn[0]))
    return about(up, smooth(angle, timeline.period) if timeline.tie == Tie.ROUTE else angle)


def with_edit(offset: Array | None, before: Basis, now: Basis, rest: Array, timeline: Timeline) -> Array:
    """The `offset` that `before` was baked with, and the way from there to `now`. `rest` is as `_heading` has it."""
    count = len(timeline.frames)
    offset = np.zeros((9, count)) if offset is None else offset
    plain = multiply(before.rotation, transpose(from_vector(offset[3:6])))
    parts = (
        offset[:3] + unapply(_heading(plain, rest, timeline), widen(now.location - before.location, count)),
        widen(to_vector(multiply(transpose(plain), now.rotation)), count),
        offset[6:] + now.scale - before.scale,
    )
    least = _NOTHING * np.array([max(1, np.abs(now.location).max()), 5, 1])
    return np.concatenate([part * (np.abs(part).max() > floor) for part, floor in zip(parts, least, strict=True)])


def add_offset(poser: Poser, bone: str, offset: Array, timeline: Timeline) -> None:
    """`offset` is on the poser's frames."""
    basis = poser.basis(bone)
    rest = (take(poser.world(""), slice(1)) @ poser.skeleton.at_rest(bone)).linear if bone else IDENTITY.linear
    shift, turn, growth = (offset[rows] for rows in PARTS.values())
    poser.set(
        bone,
        location=basis.location + apply(_heading(basis.rotation, rest, timeline), shift) if shift.any() else None,
        rotation=multiply(basis.rotation, from_vector(turn)) if turn.any() else None,
        scale=basis.scale + growth if growth.any() else None,
    )


def move_offsets(offsets: Offsets, old: Timeline, new: Timeline, stepping: Collection[str]) -> Moved:
    """From the frames of `old` to those of `new`. The bones that are `stepping` move the legs."""
    frames = frames_by_place(old, new)
    if old.is_like(new) or (Tie.FRAME in (old.tie, new.tie) and old.tie != Tie.LOOP):
        gone = (old.frames < frames[0] - 1) | (old.frames > frames[-1] + 1)
        moved = {bone: old.at(rows, frames) for bone, rows in offsets.items()}
        return Moved(moved, frames, _lost(offsets, offsets, old, gone))
    if old.tie == Tie.LOOP:
        by_phase = old.frames_at(new.phase_at(new.frames))
        moved = {bone: _around_mean(old.at(rows, by_phase), rows, new.going) for bone, rows in offsets.items()}
        return Moved(moved, frames, {})

    recurring = {bone: _recurring(rows, old) * new.has_steps for bone, rows in offsets.items()}
    rest = {bone: rows - _on_steps(recurring[bone], old) for bone, rows in offsets.items()}
    if new.tie == Tie.LOOP:
        stays = {bone: np.median(rows, 1, keepdims=True) for bone, rows in rest.items()}
        gone = np.ones(len(old.frames), bool)
    else:
        pace = np.interp(old.frames, np.maximum.accumulate(frames), rate(frames))
        gone = pace > _SKIPS * max(float(np.median(rate(frames))), 1)
        left = {bone: bridged(rows, ~gone | gone.all()) for bone, rows in rest.items()}
        frames = _keeping_brief_edits(frames, old, new, {b: _tells(left[b], offsets[b]) for b in offsets}, stepping)
        stays = {bone: old.at(rows, frames) for bone, rows in left.items()}
    moved = {bone: stays[bone] + _on_steps(recurring[bone], new) for bone in offsets}
    return Moved(moved, frames, _lost(rest, offsets, old, gone))


def _around_mean(rows: Array, whole: Array, share: Array) -> Array:
    mean = whole.mean(1, keepdims=True)
    return np.asarray(mean + (rows - mean) * share)


def _recurring(rows: Array, timeline: Timeline) -> Array:
    """(9, phases): what most cycles have in common, about its mean."""
    found = np.zeros((len(rows), len(_PHASES)))
    frames = timeline.frames_at(np.arange(len(timeline.lands) - 1)[:, None] + _PHASES)
    frames = frames[np.interp(frames, timeline.frames, timeline.going).min(1, initial=1) > 0.6]
    for part in PARTS.values() if len(frames) > 1 else ():
        cycles = timeline.at(rows[part], frames)
        cycles -= cycles.mean(2, keepdims=True)
        usual = np.median(cycles, 1)
        off = np.median(np.sqrt(((cycles - usual[:, None]) ** 2).sum((0, 2))))
        # A slow drift is alike in every cycle too, but does not come back to where it began.
        closes = np.linalg.norm(usual[:, -1] - usual[:, 0]) < 0.5 * norm(usual).max()
        found[part] = usual * (closes and off < _ALIKE * np.linalg.norm(usual))
    return found


def _on_steps(recurring: Array, timeline: Timeline) -> Array:
    phases = timeline.phase_at(timeline.frames)
    return np.array([np.interp(phases, _PHASES, row, period=1) * timeline.going for row in recurring])


def _tells(rest: Array, whole: Array) -> Array:
    """(F,): where the `rest` of an offset stands out from what it mostly is."""
    flags = np.zeros(rest.shape[1], bool)
    for part in PARTS.values():
        flags |= norm(rest[part] - np.median(rest[part], 1, keepdims=True)) > _TELLS * norm(whole[part]).max()
    return flags


def _keeping_brief_edits(
    frames: Array, old: Timeline, new: Timeline, tells: Mapping[str, Array], stepping: Collection[str]
) -> Array:
    """The `frames` by place, made to keep the timing of each brief edit: in steps if it moves the legs."""
    brief, of_legs = np.zeros((2, len(old.frames)), bool)
    for bone, flags in tells.items():
        for start, stop in spans(peak(flags, 0.15 * old.period) > 0):
            brief[start:stop] |= stop - start < _BRIEF * old.period
            of_legs[start:stop] |= stop - start < _BRIEF * old.period and bone in stepping
    phases, change, known = new.phase_at(new.frames), np.zeros(len(frames)), np.zeros(len(frames), bool)
    known[[0, -1]] = True
    for start, stop in spans(brief):
        first, middle, last = old.frames[[start, (start + stop) // 2, stop - 1]]
        now = np.interp(middle, frames, new.frames)
        own = new.frames + np.rint(middle - now)
        if of_legs[start:stop].any() and old.going[start:stop].mean() > 0.5 and old.has_steps and new.has_steps:
            own = old.frames_at(phases + np.rint(old.phase_at(middle) - new.phase_at(now)))
        inside = (own >= first) & (own <= last)
        change[inside], known[inside] = (own - frames)[inside], True
    # Before a brief edit that came forward, the frames hold back rather than run past it.
    wanted = frames + bridged(change, known)
    floor = np.maximum.accumulate(np.where(known, wanted, -np.inf))
    ceiling = np.minimum.accumulate(np.where(known, wanted, np.inf)[::-1])[::-1]
    return np.asarray(np.where(known, wanted, np.clip(wanted, np.minimum(floor, ceiling), ceiling)))


def _lost(rest: Offsets, offsets: Offsets, old: Timeline, gone: Array) -> dict[str, Array]:
    frames = {bone: old.frames[gone & _tells(rows, offsets[bone])] for bone, rows in rest.items()}
    return {bone: own for bone, own in frames.items() if len(own) > 2}
