"""Finds the body, head and tail along a reading's trunk."""

from __future__ import annotations

import numpy as np

from ...maths.vectors import Array, norm
from .reading import Reading
from .words import Says

_NOT_TRUNK = Says.HANGING | Says.HELPER | Says.WING


def find_body(reading: Reading) -> int:
    """The topmost bone that carries all the legs and is not a root on the floor, or -1."""
    view, skeleton = reading.view, reading.view.skeleton
    body = skeleton.common_ancestor([leg.bones[0] for leg in reading.legs])
    halfway = (reading.floor + reading.hips[2]) / 2
    while reading.stands and body >= 0 and (parent := skeleton.parents[body]) >= 0 and view.heads[2, parent] > halfway:
        body = parent
    return body


def find_head_and_tail(reading: Reading, body: int, facing: int) -> tuple[int, int]:
    """The head, and the tail's first bone. Either may be -1."""
    view, skeleton = reading.view, reading.view.skeleton
    limbs = [leg.bones[0] for leg in reading.legs] + [arm.root for arm in reading.arms]
    # A tail may curl aside, so only a twin shows that a bone is not central.
    central = np.array(view.is_trunk) | (np.array(view.twin_gaps) > 0.5 * np.abs(view.heads[1]))
    if body >= 0:
        central &= np.isin(np.arange(len(central)), skeleton.subtree(body)[1:])
    for limb in limbs:
        central[[*skeleton.path_to(limb), *skeleton.subtree(limb)]] = False
    central &= ~skeleton.markers & np.array([not says & _NOT_TRUNK for says in skeleton.says])
    if not central.any():
        return -1, -1
    offsets = (view.heads - np.array(reading.hips)[:, None]) / reading.size
    ahead = facing * offsets[0]
    onwards = ahead + offsets[2] * (2 if len(reading.legs) == 2 else 0.7) if reading.stands else norm(offsets)
    named = central & np.array([Says.HEAD in says for says in skeleton.says])
    top = int(np.where(named if named.any() else central, onwards, -np.inf).argmax())
    neck = [bone for bone in skeleton.path_to(top) if central[bone]]
    central[neck] = False
    head = _head(reading, neck, onwards) if onwards[top] > 0.05 else -1
    if head >= 0:
        central[skeleton.subtree(head)] = False
    return head, _tail(reading, central, ahead) if reading.stands and central.any() else -1


def _head(reading: Reading, neck: list[int], onwards: Array) -> int:
    """Of the bones up to the trunk's far end: the one that is named so, carries a face or the most skin, or is last."""
    skeleton = reading.view.skeleton

    far = [bone for bone in neck if onwards[bone] > 0.6 * onwards[neck[-1]]]
    skin = {bone: skeleton.skinned.get(skeleton.names[bone], 0) for bone in far}

    def score(at: int) -> float:
        bone = neck[at]
        carries = min(3.0, 1.2 * max(len(skeleton.children[bone]) - 1, 0)) if bone in far else 0
        is_tip = skeleton.lacks_skin(bone)
        if at > 1 and not skeleton.children[bone] and reading.arms and not skeleton.skinned:
            last, before = (skeleton.distance(*(skeleton.names[b] for b in neck[i - 1 : i + 1])) for i in (at, at - 1))
            is_tip = last > 1.4 * before  # far past a short neck, it marks the top of the head
        named = Says.HEAD in skeleton.says[bone] and not any(Says.HEAD in skeleton.says[b] for b in neck[:at])
        bulk = skin.get(bone, 0) / max(1, *skin.values())
        hair = skeleton.heads[2, list(skeleton.longest_way(bone))]
        hangs = len(hair) > 3 and bool((np.diff(hair) < 0).all()) and len(reading.legs) == 2 and reading.stands
        return -2.0 * hangs + 8.0 * named + carries + 2.5 * bulk - 0.5 * (len(neck) - at) - 2.0 * is_tip

    at = max(range(len(neck)), key=score)
    # A bone that only groups the face starts where the head does.
    groups_face = (
        at > 0 and skeleton.distance(*(skeleton.names[bone] for bone in neck[at - 1 : at + 1])) < 1e-3 * skeleton.extent
    )
    return neck[at - 1] if groups_face and Says.HEAD not in skeleton.says[neck[at]] else neck[at]


def _tail(reading: Reading, central: Array, ahead: Array) -> int:
    skeleton = reading.view.skeleton
    tails = [[bone for bone in skeleton.path_to(end) if central[bone]] for end in np.flatnonzero(central).tolist()]
    named = [tail for tail in tails if Says.TAIL in reading.view.says(tail)]
    tail = min(
        named or tails, key=lambda tail: ahead[tail[-1]] + 5 * abs(reading.view.heads[1, tail[0]]) / reading.size
    )
    if named:
        return tail[0]
    # A quadruped's tail may hang straight down behind it.
    least = 0.0 if len(reading.legs) == 4 else 0.1
    if len(tail) < 2 or ahead[tail[-1]] > min(ahead[tail[0]] - least, 0):
        return -1
    if len(reading.legs) > 2:
        return tail[0]
    # On a biped, one of several like chains is part of a skirt, and one that starts high up is a cape.
    reach, legs = skeleton.reaches[tail[0]], {leg.branch.bones[0] for leg in reading.legs}
    siblings = {*skeleton.children[skeleton.parents[tail[0]]]} - legs - {tail[0]}
    alike = sum(abs(skeleton.reaches[bone] - reach) < 0.15 * reach for bone in siblings)
    height = (reading.view.heads[2, tail[0]] - reading.hips[2]) / reading.size
    return tail[0] if alike < 2 and height < 0.3 else -1
