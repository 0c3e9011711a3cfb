"""Finds where a foot is locked: which point of it stands quite still, and for how long.

Support phases are found by height and speed, so they take in a little of the landing and the lift-off. For a foot
that was locked, by any tool, that would count as slide.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.vectors import Array, flat, norm
from ...skeleton.clip import Clip
from .contact import Contact, Marker, in_turn, track_of
from .finding import Found

_STILL = 3e-4  # of a leg: how far a locked point may stray, through rounding in a file
_NEAR = 0.12  # and how far it may lie from the marker that stands for it
_LOCKED = 0.5  # of a support phase
_TOUCHING = 1e-3  # of a leg
_BRIEF = 0.1  # seconds: a foot that skims the ground for no longer is landing or leaving


def other_contacts(
    clip: Clip, found: Found, known: list[list[Contact]], belt: Affine | None, size: float
) -> list[list[Contact]]:
    """For each list of `known` contacts, the support phases that it leaves out. All count the clip's samples.

    Where a foot is locked, these are the very points and samples on which it is.
    """
    others = []
    for index, (contacts, own) in enumerate(zip(found.contacts, known, strict=True)):
        taken = np.zeros(clip.count, bool)
        for contact in own:
            taken[contact.during] = True
        if index == len(found.soles):
            others.append([] if any(known) else contacts)
            continue
        phases = [phase for phase in in_turn(contacts) if not taken[phase[0].start : phase[-1].end + 1].any()]
        bones = {bone: clip.track(bone) for bone, _ in found.soles[index]}
        bones = bones if belt is None else {bone: belt.inverted() @ world for bone, world in bones.items()}
        others.append([])
        for phase in phases:
            span = phase[0].start, phase[-1].end + 1
            locked = locked_contacts(bones, found.soles[index], found.heights[index], span, size, found.fps)
            others[-1] += locked or phase * (span[1] - span[0] > _BRIEF * found.fps)
    return others


def even_belt(clip: Clip, found: Found, size: float) -> Array:
    """(3, F): the found belt's velocity or, if feet were locked to a belt, the very one that they go at."""
    contacts = [contact for own in found.contacts[:-1] for contact in own]
    steps = np.concatenate([np.diff(track_of(clip, c)) / np.diff(clip.frames[c.during]) for c in contacts], 1)
    step = np.median(steps, 1, keepdims=True) if steps.size else found.belt[:, :1]
    return (
        flat(step).repeat(clip.count, 1)
        if np.sum(norm(steps - step) < _STILL * size) > 0.3 * steps.shape[1]
        else found.belt
    )


def locked_contacts(
    bones: Mapping[str, Affine],
    markers: Sequence[Marker],
    heights: Array,
    phase: tuple[int, int],
    size: float,
    fps: float,
) -> list[Contact]:
    """In a support `phase`, for `markers` on `bones` with those world matrices. Empty unless most of it is locked.

    `heights` (markers, F) are above the ground. Frames count from the clip's first.
    """
    locked: list[tuple[Contact, Array]] = []
    frame, last = phase[0], phase[1] - 1
    while frame < last:
        tried = [_longest(bones[bone], Contact(bone, point, frame, frame), last, size) for bone, point in markers]
        longest, own = max(zip(tried, heights, strict=True), key=lambda pair: (_length(pair[0]), -pair[1][pair[0].end]))
        if _length(longest) >= (2 if last - phase[0] > 12 else 1):
            locked.append((longest, own))
        frame += max(_length(longest), 1)
    lengths = [_length(contact) for contact, _ in locked]
    is_locked = max(lengths, default=0) > 0.2 * (last - phase[0]) and sum(lengths) >= _LOCKED * (last - phase[0])
    return _with_skids(locked, phase, size, fps) if is_locked else []


def _length(contact: Contact) -> int:
    return contact.end - contact.start


def _longest(bone: Affine, seed: Contact, last: int, size: float) -> Contact:
    """The contact of one frame, lengthened for as long as some point near its own stays still."""
    found, high = seed, last
    while found.end < high:
        end = (found.end + high + 1) // 2
        point = _still_point(take(bone, slice(seed.start, end + 1)), seed.point, size)
        found, high = (found, end - 1) if point is None else (replace(seed, point=point, end=end), high)
    return found


def _still_point(bone: Affine, marker: Array, size: float) -> Array | None:
    """The point near the marker that moves least, if it stays still."""
    scale = float(np.linalg.norm(bone.linear[..., 0])) / 3**0.5
    turns = (bone.linear - bone.linear.mean(2, keepdims=True)).transpose(0, 2, 1).reshape(-1, 3) / scale
    track = bone.carry(marker)
    strays = (track - track.mean(1, keepdims=True)).ravel()
    # The damping keeps a foot that hardly turns at its marker.
    damping = track.shape[1] * (0.3 * _STILL / _NEAR) ** 2 * np.eye(3)
    shift = -np.linalg.solve(turns.T @ turns + damping, turns.T @ strays)[:, None]
    track = bone.carry(marker + shift / scale)
    still = norm(shift)[0] < _NEAR * size and norm(track - track[:, :1]).max() < _STILL * size
    return marker + shift / scale if still else None


def _with_skids(locked: list[tuple[Contact, Array]], phase: tuple[int, int], size: float, fps: float) -> list[Contact]:
    """The contacts, each given with its marker's heights, lengthened while the foot moves without lifting."""
    lengthened = []
    for index, (contact, heights) in enumerate(locked):
        start, end = contact.start, contact.end
        earliest = contact.start if index else phase[0]
        latest = locked[index + 1][0].start if index + 1 < len(locked) else phase[1] - 1
        while start > earliest and heights[start - 1] < heights[contact.start] + _TOUCHING * size:
            start -= 1
        while end < latest and heights[end + 1] < heights[contact.end] + _TOUCHING * size:
            end += 1
        start = start if contact.start - start > _BRIEF * fps else contact.start
        lengthened.append(replace(contact, start=start, end=end if end - contact.end > _BRIEF * fps else contact.end))
    return lengthened
