"""Takes from found contacts what only force could hold, as that would harm the clip more than a slide does."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take
from ...maths.signals import rate
from ...maths.vectors import Array, apply, flat, norm, unit
from ...progress import Work
from ...skeleton.clip import Clip
from ..creature import Creature
from ..travel import drift_of
from .contact import Contact, contacts_within, in_turn, track_of
from .laying import Reach, lay_out, span_of

# Of a leg.
_UNEVEN = 0.05
_HOVERS, _OVERREACH, _DRAGGED = 0.02, 0.03, 0.07
_SAG = 0.008  # how far the point of a rolling foot may stray between two keys
_SKIDS = 0.75  # of the belt's speed
_RUNNING = 1.8  # leg lengths a second


def trimming(
    creature: Creature, clip: Clip, contacts: list[list[Contact]], belt: Array, fps: float
) -> Work[list[list[Contact]]]:
    """For each leg's contacts, on a floor with the velocity `belt` (3, F). A walk keeps a foot down at all times."""
    size, drift = creature.build.size, drift_of(belt, clip.frames, 0) if belt.any() else None
    to_floor = (drift or IDENTITY).inverted().widened(clip.count)
    walks = norm(flat(rate(clip.track(creature.legs[0].chain[0]).origin)) - belt) * fps < _RUNNING * size
    phases = [[_level(clip, phase, size) for phase in in_turn(own)] for own in contacts]
    bearers, kept = np.zeros(clip.count, int), list[list[Contact]]()
    for phase in (phase for own in phases for phase in own):
        bearers[span_of(phase)] += 1
    for index, own in enumerate(phases):
        yield index / len(phases)
        reach = Reach.of(creature, index, clip, drift)
        kept.append([])
        for phase in own:
            while (span := span_of(phase)).stop - span.start > 2:
                ends = np.array([span.start, span.stop - 1])
                is_needed = (ends == (0, clip.count - 1)) | (walks[ends] & (bearers[ends] == 1))
                force = np.maximum(
                    _force(clip, phase, to_floor, reach, belt, size) * ~is_needed, _sag(clip, phase, size)
                )
                if force.max() < 1:
                    break
                end = int(force.argmax())
                bearers[ends[end]] -= 1
                phase = contacts_within(phase, ends[0] + 1 - end, ends[1] - end)
            kept[-1] += phase
    return kept


def _level(clip: Clip, phase: list[Contact], size: float) -> list[Contact]:
    """Where one point takes over from another that is far higher or lower, the one that holds for longer goes on."""
    kept = phase[:1]
    for new in phase[1:]:
        old, at = kept[-1], slice(new.start, new.start + 1)
        old_height, new_height = (take(clip.track(own.bone), at).carry(own.point)[2, 0] for own in (old, new))
        if abs(old_height - new_height) < _UNEVEN * size:
            kept.append(new)
        else:
            kept[-1] = replace(max(old, new, key=lambda own: own.end - own.start), start=old.start, end=new.end)
    return kept


def _force(clip: Clip, phase: list[Contact], to_floor: Affine, reach: Reach, belt: Array, size: float) -> Array:
    """(2,): above 1 at an end that hovers and is out of reach or far off, or that stands while the belt runs."""
    heights = np.concatenate([track_of(clip, contact)[2] for contact in phase])
    hovers, pace = heights[[0, -1]] > np.percentile(heights, 25) + _HOVERS * size, norm(belt[:, [phase[0].start]])[0]
    if not pace and not hovers.any():
        return np.zeros(2)
    laid = lay_out(clip, phase, to_floor, reach)
    strained = np.maximum(laid.excess / _OVERREACH, norm(laid.shifts) / _DRAGGED)[[0, -1]] / size
    skids = norm(np.diff(laid.shifts))[[0, -1]] / (_SKIDS * pace) if pace else 0
    return np.asarray(np.maximum(strained * hovers, skids))


def _sag(clip: Clip, phase: list[Contact], size: float) -> Array:
    """(2,): above 1 at an end where the foot rolls too far in one frame."""
    sags = []
    for contact, first in ((phase[0], phase[0].start), (phase[-1], phase[-1].end - 1)):
        levers = apply(take(clip.track(contact.bone), slice(first, first + 2)).linear, contact.point)
        sags.append(norm(levers)[0] * norm(np.diff(unit(levers)))[0] ** 2 / 8)
    return np.array([sag / (_SAG * size) for sag in sags])
