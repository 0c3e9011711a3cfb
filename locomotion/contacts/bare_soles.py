"""A foot with no skin has only a guess for a sole. A clip that stands on it shows where that really is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.batches import take
from ...maths.vectors import Array, Z, apply, inverse, norm, unit
from ...skeleton.clip import Clip
from ..build import Sole
from ..creature import Leg
from .contact import Contact, Marker

_FLESH = 0.004  # of a leg: the least that lies under a joint


def trusted(clip: Clip, leg: Leg, sole: Sole, tracks: Array) -> Array:
    """The `tracks` (3, 2, F) of a guessed heel and ball, less what is most likely to be wrong in them.

    Captures often turn a toe at random, so the ball goes with its joint alone. The heel gets no lower than the ball.
    """
    heel, ball = tracks[:, 0], clip.track(leg.bones.toe).origin - Z * sole.ball[2] if leg.bones.toe else tracks[:, 1]
    return np.stack([heel + Z * max(float(np.percentile(ball[2], 5) - np.percentile(heel[2], 5)), 0), ball], 1)


def as_it_stands(clip: Clip, leg: Leg, sole: list[Marker], down: Array, floor: Array, size: float) -> list[Marker]:
    """The heel and ball, brought to the `floor` (F,) on which they are `down` (2, F)."""
    if leg.pointed or not down[1].any():
        return sole
    (heel, ball), at = sole, np.flatnonzero(down[1])
    joints = [leg.foot, leg.bones.toe] if leg.bones.toe else [leg.foot, *leg.toes]
    lowest = np.min([clip.track(bone).origin[2] for bone in joints], 0) - _FLESH * size
    level = floor + min(float(np.median((lowest - floor)[at])), 0)
    both = np.flatnonzero(down.all(0))
    if leg.bones.toe:
        joint = clip.track(leg.bones.toe).origin[2]
        depth = float(np.median((joint - level)[at]))
        ball, level = _under_joint(clip, leg.bones.toe, depth, at), joint - depth
    else:
        ball = _brought_to(clip, ball, level, at)
        level = clip.track(ball[0]).carry(ball[1])[2]
    return [_brought_to(clip, heel, level, both) if len(both) else heel, ball]


def upright(clip: Clip, contact: Contact) -> Contact:
    """A contact of a toe, with its point as far from the joint as it was, but straight under it."""
    depth = norm(apply(take(clip.track(contact.bone), slice(contact.start, contact.start + 1)).linear, contact.point))
    _, point = _under_joint(clip, contact.bone, float(depth[0]), contact.during)
    return replace(contact, point=point)


def _under_joint(clip: Clip, bone: str, depth: float, at: Array | slice) -> Marker:
    downs = apply(inverse(take(clip.track(bone), at).linear), -Z * depth)
    return bone, unit(np.median(downs, 1, keepdims=True)) * np.median(norm(downs))


def _brought_to(clip: Clip, marker: Marker, level: Array, at: Array) -> Marker:
    """The point straight under or over the marker that is usually at `level` (F,) on the samples `at`."""
    bone, point = marker
    world = take(clip.track(bone), at)
    drops = apply(inverse(world.linear), Z * (level[at] - world.carry(point)[2]))
    return bone, point + np.median(drops, 1, keepdims=True)
