"""Where a last bone really ends. glTF and FBX store no tails, so importers make them up."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from math import dist

import numpy as np

from ...maths.vectors import Array, Y, norm
from ..bone import Bone
from ..clip import Clip
from ..skeleton import Skeleton
from .names import is_end_marker

ASIDE = 0.1  # how far a joint may lie beside a bone's axis, as a share of how far it lies along it


def tail_meets_child(skeleton: Skeleton, name: str) -> bool:
    """False for the bones of most imported rigs, whose tails point anywhere."""
    bone = skeleton[name]
    return any(dist(skeleton[child].head, bone.tail) < 0.05 * bone.length for child in skeleton.children_of(name))


def has_true_tail(skeleton: Skeleton, name: str) -> bool:
    """Importers give a last bone its parent's length, or a stub, pointing anywhere."""
    bone = skeleton[name]
    if skeleton.children_of(name):
        return tail_meets_child(skeleton, name)
    if not bone.parent:
        return False
    return bone.connected or (tail_meets_child(skeleton, bone.parent) and not _copies_length(skeleton, bone))


def ends_at_tail(skeleton: Skeleton, name: str) -> bool:
    """Whether this is a last bone, and its tail the end of its limb."""
    return not skeleton.children_of(name) and has_true_tail(skeleton, name) and not is_end_marker(skeleton, name)


def ends_beside_children(skeleton: Skeleton, name: str) -> bool:
    """Whether a bone goes on to a real tail at which none of its children starts, as a foot with only a heel does."""
    bone = skeleton[name]
    if not bone.parent or not skeleton.children_of(name) or tail_meets_child(skeleton, name):
        return False
    at_head = all(skeleton.distance(name, child) < 0.1 * bone.length for child in skeleton.children_of(name))
    return at_head and tail_meets_child(skeleton, bone.parent) and not _copies_length(skeleton, bone)


def is_astray(skeleton: Skeleton, name: str) -> bool:
    """Whether an end marker lies so far past its limb that it cannot be where that ends."""
    if not is_end_marker(skeleton, name):
        return False
    links = [skeleton.distance(a, b) for a, b in pairwise([name, *skeleton.ancestors(name)[:4]])]
    return len(links) == 4 and links[0] > max(3 * links[1], 0.4 * sum(links[1:]))


def _copies_length(skeleton: Skeleton, bone: Bone) -> bool:
    return abs(bone.length - skeleton[bone.parent].length) <= 1e-4 * bone.length


def gaps_to_end(stance: Clip, name: str, points: Array) -> Array:
    """(N,): how far world points (3, N) are from where the bone may end.

    A last bone whose length is in doubt may end at any joint that it points at.
    """
    skeleton, bone, world = stance.skeleton, stance.skeleton[name], stance.world(name)
    gaps = norm(points - world.carry(Y * bone.length))
    if skeleton.children_of(name) or not bone.parent or is_end_marker(skeleton, name):
        return gaps
    if has_true_tail(skeleton, name) and not _copies_length(skeleton, bone):
        return gaps
    along, link = world.inverted().carry(points)[1], skeleton.distance(name, bone.parent)
    ends = world.carry(Y * along)
    aside = norm(points - ends)
    fits = (along > 0.25 * link) & (along < 2.5 * link) & (aside < ASIDE * norm(ends - world.origin))
    return np.where(fits, aside, np.inf)


def far_end(skeleton: Skeleton, name: str, points: Array) -> Array | None:
    """(3, 1): where a last bone's skin (3, N), in its own space, ends. None if it has too little skin to tell."""
    reach, parent = norm(points), skeleton[name].parent
    if not parent or reach.max() <= 0.25 * skeleton.distance(name, parent):
        return None
    end: Array = points[:, reach >= 0.97 * reach.max()].mean(1, keepdims=True)
    return end


# Given bones, and a distance from their heads in the armature: the skin (3, N) of each that has any, in its own space.
SkinReader = Callable[[set[str], float], dict[str, Array]]
