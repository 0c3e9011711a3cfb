"""Limbs: the paths of bones that lead from the trunk to an end."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise, takewhile

from ..skeleton import Skeleton
from .names import is_twist_bone

_GIRDLE = 0.6  # of the longest link: a shorter first one is a collarbone or a hip, not part of the limb


def limb_above(skeleton: Skeleton, bone: str, is_trunk: Callable[[str], bool]) -> list[str]:
    """From just below the nearest bone of the trunk down to `bone`."""
    above = list(takewhile(lambda name: not is_trunk(name), skeleton.ancestors(bone)))
    return [*reversed(above), bone]


def branches(skeleton: Skeleton, bone: str, least: int = 1) -> list[str]:
    """The children with at least that many bones below them."""

    def size(top: str, depth: int) -> int:
        return sum(1 + size(child, depth - 1) for child in skeleton.children_of(top)) if depth else 0

    return [child for child in skeleton.children_of(bone) if size(child, least) >= least]


def first_fork(skeleton: Skeleton, bone: str) -> str:
    """The bone that carries the body which `bone` is part of: the first real fork, or what that is connected to."""
    line = [*reversed(skeleton.ancestors(bone)), bone]
    for least in (2, 1):
        for above in line:
            if len(branches(skeleton, above, least)) > 1:
                return next(name for name in (above, *skeleton.ancestors(above)) if not skeleton[name].connected)
    return ""


def limb_to_drag(skeleton: Skeleton, bone: str, use_tail: bool, hips: str) -> list[str]:
    """The limb without its girdle. It has no joint to turn if moving that point takes the whole body."""

    def is_trunk(above: str) -> bool:
        moves_head_only = not use_tail and above == skeleton[bone].parent
        return hips in (above, bone) or (not moves_head_only and len(branches(skeleton, above)) > 1)

    bones = limb_above(skeleton, bone, is_trunk)
    joints, links = _links(skeleton, bones, use_tail)
    while len(links) > (1 if skeleton.children_of(bone) else 2) and links[0] < _GIRDLE * max(links):
        del links[0], joints[0]
    return bones[bones.index(joints[0]) :]


def _links(skeleton: Skeleton, bones: list[str], use_tail: bool) -> tuple[list[str], list[float]]:
    """The bones that bend, and the rest length from each to the next."""
    joints = [joint for joint in bones[:-1] if not is_twist_bone(joint)] + bones[-1:]
    links = [skeleton.distance(a, b) for a, b in pairwise(joints)]
    return joints, [*links, skeleton[bones[-1]].length] if use_tail else links


def foot_above(skeleton: Skeleton, bone: str, use_tail: bool, hips: str) -> str:
    """The foot or hand, if the joint lies a short way beyond one."""
    joints, links = _links(skeleton, limb_to_drag(skeleton, bone, use_tail, hips), use_tail)
    return joints[2] if len(links) > 2 and max(links[2:]) < _GIRDLE * min(links[:2]) else ""
