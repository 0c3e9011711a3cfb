"""Moves a contact from the heel or the ball to another point of the foot, where that one is plainly lower."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.batches import take
from ...maths.vectors import Array
from ...skeleton.anatomy.names import is_end_marker
from ...skeleton.clip import Clip
from ..creature import Leg
from ..parts import Parts
from .contact import Contact, in_turn, track_of

# Of a leg.
_LOWER, _LOWER_SKIN, _LEVEL = 0.025, 0.01, 0.005


def as_they_lie(clip: Clip, contacts: list[Contact], leg: Leg, parts: Parts, size: float) -> list[Contact]:
    """A foot that lies on its side or its instep rests on its lowest point, not on its sole."""
    outline, least = _outline(clip, leg, parts), size * (_LOWER_SKIN if leg.skinned else _LOWER)
    return [_lowest(clip, own, outline, np.linspace(own.start, own.end, 5).astype(int), least) for own in contacts]


def as_they_land(clip: Clip, contacts: list[Contact], leg: Leg, parts: Parts, size: float) -> list[Contact]:
    """A foot may land on an edge of its skin, and only then roll onto its heel or ball."""
    outline = _outline(clip, leg, parts) if leg.skinned else {}
    return [own for first, *later in in_turn(contacts) for own in (*_landing(clip, first, outline, size), *later)]


def _outline(clip: Clip, leg: Leg, parts: Parts) -> dict[str, Array]:
    bones = [bone for bone in (leg.foot, *leg.toes) if leg.skinned or not is_end_marker(clip.skeleton, bone)]
    return {bone: parts.outline[bone] for bone in bones if bone in parts.outline and not leg.pointed}


def _lowest(clip: Clip, contact: Contact, outline: dict[str, Array], at: Array, least: float) -> Contact:
    """On the point that is furthest below its own on all the samples `at`, if by more than `least`."""
    own, lowest, depth = take(clip.track(contact.bone), at).carry(contact.point)[2], contact, least
    for bone, points in outline.items():
        world = take(clip.track(bone), at)
        depths = (own - world.origin[2] - points.T @ world.linear[2]).min(1)
        if depths.max() > depth:
            lowest, depth = replace(contact, bone=bone, point=points[:, [depths.argmax()]]), depths.max()
    return lowest


def _landing(clip: Clip, contact: Contact, outline: dict[str, Array], size: float) -> list[Contact]:
    """The contact that begins a support phase, after one on the point that lands before it."""
    first = _lowest(clip, contact, outline, np.array([contact.start]), _LOWER * size)
    level = np.flatnonzero(track_of(clip, contact)[2] - track_of(clip, first)[2] < _LEVEL * size)
    if first is contact or not len(level):
        return [contact]
    takes_over = contact.start + int(level[0])
    return [replace(first, end=takes_over - 1), replace(contact, start=takes_over)]
