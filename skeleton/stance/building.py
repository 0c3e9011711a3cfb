"""Builds a level, symmetric standing pose from a creature's anatomy and, where there is one, its clip."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import about
from ...maths.vectors import norm
from ..anatomy.finding import Found
from ..anatomy.standing import StandingSkeleton
from ..clip import Clip
from .steps import StanceBuilder

_SPLAYED = 0.2  # radians: legs spread further than this do not stand under a person
_UPRIGHT = 0.85  # the cosine of the most that a standing trunk leans
_HOVERS = 0.35  # the slope from hind feet to fore feet
_LOPSIDED = 0.15  # of a leg's length, between a foot and its twin's mirror image


def is_upright(skeleton: StandingSkeleton, found: Found) -> bool:
    heads = skeleton.heads
    if (top := max(found.head, found.chest)) < 0:
        return False
    trunk = heads[:, top] - heads[:, [leg.root for leg in found.legs]].mean(1)
    return bool(trunk @ np.cross(found.forward, found.left) > _UPRIGHT * np.linalg.norm(trunk))


def _is_person(builder: StanceBuilder) -> bool:
    """A biped with a person's proportions, or an upright one with soles and one knee a leg."""
    found, leg = builder.found, builder.legs[0]
    if not found.stands or found.as_person:
        return not any(leg.pointed for leg in found.legs)
    if len(found.legs) != 2 or any(leg.pointed for leg in found.legs):
        return False
    knees = [bone for bone in leg[1 : leg.index(found.legs[0].foot)] if not builder.skeleton.twists[bone]]
    return len(knees) == 1 and is_upright(builder.skeleton, found)


def stand_up(builder: StanceBuilder, clip: Clip | None) -> None:
    """From the mean pose of the `clip`, or from a rest pose that does not stand."""
    is_person = _is_person(builder)
    builder.face_forward()
    if clip is not None or not builder.found.stands:
        if clip is not None and not is_person:
            builder.take_support_pose(clip)
        builder.centre_trunk(upright=not builder.found.stands)
        if is_person:
            builder.lean_upright()
        builder.mirror_limbs()
        if is_person:
            builder.straighten_limbs()
            builder.flatten_feet(clip)
            builder.mirror_limbs()
    elif is_person:
        builder.close_legs()
    builder.level(clip)


def _set_down(builder: StanceBuilder) -> bool:
    """Level an insect that was modelled in flight: its feet lie in one plane, but that slopes."""
    feet = np.concatenate([builder.foot(leg) for leg in builder.legs], 1)
    ahead, size = builder.found.forward @ feet, builder.skeleton.length(builder.legs[0])
    if len(builder.legs) < 6 or np.ptp(ahead) < 0.3 * size:
        return False
    slope, level = np.polyfit(ahead, feet[2], 1)
    if abs(slope) < _HOVERS or np.abs(feet[2] - slope * ahead - level).max() > _LOPSIDED * size:
        return False
    builder.pose.turn(builder.hub, about(builder.found.left[:, None], np.arctan([slope])))
    return True


def tidy(builder: StanceBuilder) -> bool:
    """Mend a rest pose that stands, but mid-stride, hovering or with its legs spread. False if it needs nothing."""
    skeleton, found = builder.skeleton, builder.found
    if len(found.legs) not in (2, 4):
        return _set_down(builder)
    size = skeleton.length(builder.legs[0])
    links = np.stack([skeleton.heads[:, leg.foot] - skeleton.heads[:, leg.root] for leg in found.legs], 1)
    ahead, aside, up = found.forward @ links, found.left @ links, links[2]
    if norm(np.stack([ahead[::2] - ahead[1::2], up[::2] - up[1::2]])).max() > _LOPSIDED * size:
        is_person = _is_person(builder)
        builder.face_forward()
        builder.centre_trunk(upright=False)
        builder.mirror_limbs()
        if is_person:
            builder.straighten_limbs()
        builder.level()
        return True
    if _is_person(builder) and np.arctan2((aside[0] - aside[1]) / 2, -up.mean()) > _SPLAYED:
        builder.close_legs()
        return True
    return False
