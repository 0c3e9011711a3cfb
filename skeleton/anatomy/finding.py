"""Finds a creature in a skeleton: its legs, which way it faces, its body, head, tail and arms."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from ...errors import Code, Notice
from ...maths.vectors import Array, norm
from .limbs import limb_above
from .standing import StandingSkeleton
from .symmetry import Mirror, find_mirror

_ANKLE_HEIGHT = 0.2  # of a leg's length above its lowest point
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class FoundLeg:
    """Bones by index. A `pointed` leg stands on the end of its `foot` bone; others stand on that bone's sole."""

    root: int
    foot: int
    toe: int
    pointed: bool


@dataclass
class Found:
    """Legs come hind first, left before right. Bones that were not found are -1; `doubts` are for the user."""

    legs: list[FoundLeg]
    forward: Array
    body: int = -1
    chest: int = -1
    head: int = -1
    tail: int = -1
    arms: list[tuple[int, int]] = field(default_factory=list)
    doubts: list[Notice] = field(default_factory=list)


def find_creature(skeleton: StandingSkeleton) -> Found | None:
    if len(skeleton.names) < 4 or skeleton.extent <= 0:
        return None
    mirror = find_mirror(skeleton)
    limbs, doubts = side_limbs(skeleton, mirror), list[Notice]()
    paths = _standing(skeleton, limbs, doubts)
    sides = [np.sign(mirror.side(skeleton.points(path)[:, -1])) for path in paths]
    if len(set(sides)) < 2:
        return None
    if sum(sides):
        doubts.append(Notice("The two sides have different numbers of legs", Code.ANATOMY_GUESSED))
    legs = [_read_leg(skeleton, path, many=len(paths) > 4) for path in paths]
    forward = _facing(skeleton, mirror, paths, legs, doubts)
    left = np.cross(_UP, forward)
    ends = np.array([skeleton.points(path)[:, [0, -1]].mean(1) for path in paths])
    is_left, ahead = np.array(sides) * (left @ mirror.normal) > 0, ends @ forward
    rows = [int((ahead[is_left == is_left[index]] < ahead[index]).sum()) for index in range(len(legs))]
    order = sorted(range(len(legs)), key=lambda index: (rows[index], not is_left[index]))
    found = Found([legs[index] for index in order], forward, doubts=doubts)
    _find_trunk(skeleton, mirror, paths, found)
    if len(paths) == 2:
        found.arms = _find_arms(skeleton, [limb for limb in limbs if limb not in paths], skeleton.length(paths[0]))
    shoulders = [root for root, _ in found.arms] or [leg.root for leg in found.legs[2:][-2:]]
    chest = _common_ancestor(skeleton, shoulders)
    found.chest = chest if chest != found.body else -1
    return found


def side_limbs(skeleton: StandingSkeleton, mirror: Mirror) -> list[list[int]]:
    """Paths of bones that lead off to one side. Fingers and toes count as part of their limb."""
    side = mirror.side(skeleton.heads) / skeleton.extent
    low, high = side.copy(), side.copy()
    for bone in reversed(range(len(side))):
        if (parent := skeleton.parents[bone]) >= 0:
            low[parent], high[parent] = min(low[parent], low[bone]), max(high[parent], high[bone])
    trunk = ((low < -0.01) & (high > 0.01)) | (np.maximum(-low, high) < 0.015)
    ends = [skeleton.names[leaf] for leaf in skeleton.leaves if not trunk[leaf]]
    named = [limb_above(skeleton, end, lambda bone: trunk[skeleton.index[bone]]) for end in ends]
    paths = [[skeleton.index[bone] for bone in path] for path in named]
    limbs: list[list[int]] = []
    # Toes reach further from the hip than a heel does, however many bones lead to it.
    for path in sorted(paths, key=lambda path: -np.linalg.norm(np.diff(skeleton.points(path)[:, [0, -1]]))):
        shared = max(([bone for bone in path if bone in limb] for limb in limbs), key=len, default=[])
        own = skeleton.length(path[len(shared) :]) if len(shared) < len(path) else 0
        if not shared or own > 0.6 * max(skeleton.length(limb) for limb in limbs if shared[-1] in limb):
            limbs.append(path)
    limbs = [[bone for bone in limb if sum(bone in other for other in limbs) == 1] for limb in limbs]
    limbs = [limb for limb in limbs if limb and skeleton.points(limb).shape[1] > 2]
    # A tail or abdomen that was modelled a little askew is still no limb.
    limbs = [limb for limb in limbs if np.abs(mirror.side(skeleton.points(limb))).max() > 0.04 * skeleton.length(limb)]
    return [_without_anchors(skeleton, mirror, limb) for limb in limbs]


def _without_anchors(skeleton: StandingSkeleton, mirror: Mirror, limb: list[int]) -> list[int]:
    """Collarbones and hip bones only carry a limb out from the trunk."""
    while (points := skeleton.points(limb)).shape[1] > 3:
        first, (inner, outer) = points[:, 1] - points[:, 0], np.abs(mirror.side(points[:, :2]))
        share = np.linalg.norm(first) / skeleton.length(limb)
        if not (share < 0.09 or (share < 0.36 and inner < 0.36 * outer and first[2] < 0.45 * np.linalg.norm(first))):
            break
        limb = limb[1:]
    return limb


def _standing(skeleton: StandingSkeleton, limbs: list[list[int]], doubts: list[Notice]) -> list[list[int]]:
    """The limbs that are legs."""
    lengths = np.array([skeleton.length(limb) for limb in limbs])
    lows = np.array([skeleton.points(limb)[2, 1:].min() for limb in limbs])
    tops = np.array([skeleton.points(limb)[2].max() for limb in limbs])
    down = (lengths > 0.15 * skeleton.extent) & (tops - lows > 0.15 * lengths)
    down &= np.array(
        [skeleton.points(limb)[2, -1] < skeleton.points(limb)[2, 0] + 0.05 * skeleton.length(limb) for limb in limbs],
        bool,
    )
    if not down.any():
        return []
    clearance = (lows - lows[down].min()) / np.maximum(lengths, 1e-30)
    chosen = down & (clearance < 0.22)
    chosen &= lengths > 0.4 * lengths[chosen].max()
    alike = down & (lengths > 0.55 * lengths[chosen].mean()) & (lengths < 1.8 * lengths[chosen].mean())
    if alike.sum() >= 6 and (alike & ~chosen).any():
        doubts.append(Notice("The feet are not level at rest; they were all taken for legs", Code.ANATOMY_GUESSED))
        chosen |= alike
    elif (near := down & ~chosen & (clearance < 0.45)).any():
        doubts.append(
            Notice(
                f"'{skeleton.names[limbs[near.argmax()][0]]}' nearly reaches the floor, but was not taken for a leg",
                Code.ANATOMY_GUESSED,
            )
        )
    return [limb for limb, is_leg in zip(limbs, chosen, strict=True) if is_leg]


def _read_leg(skeleton: StandingSkeleton, path: list[int], many: bool) -> FoundLeg:
    points, length = skeleton.points(path), skeleton.length(path)
    span = points[:, -1] - points[:, 0]
    low = [index for index in range(2, len(path)) if points[2, index] - points[2].min() < _ANKLE_HEIGHT * length]
    if many or np.hypot(*span[:2]) > -span[2] or not low or skeleton.markers[path[low[0]]]:
        return FoundLeg(path[0], path[-1], -1, True)
    toes = [bone for bone in path[low[0] + 1 :] if not skeleton.markers[bone]]
    toes = [bone for bone in toes if np.linalg.norm((skeleton.heads[:, bone] - points[:, low[0]])[:2]) > 0.04 * length]
    return FoundLeg(path[0], path[low[0]], toes[0] if toes else -1, False)


def _facing(
    skeleton: StandingSkeleton, mirror: Mirror, paths: list[list[int]], legs: list[FoundLeg], doubts: list[Notice]
) -> Array:
    """Toes, the head, and the names of the sides each get a vote."""
    axis = np.cross(mirror.normal, _UP)
    size, middle = (
        np.mean([skeleton.length(path) for path in paths]),
        np.mean(axis @ skeleton.heads[:, [p[0] for p in paths]]),
    )
    toes = [
        axis @ (skeleton.points(p)[:, -1] - skeleton.heads[:, leg.foot])
        for p, leg in zip(paths, legs, strict=True)
        if not leg.pointed
    ]
    votes = [2 * np.clip(np.mean(toes) / (0.05 * size), -1, 1) if toes else 0.0]
    roots = [path[0] for path in paths]
    votes.append(
        1.5 * np.mean(skeleton.lefts[roots] * np.sign(mirror.side(skeleton.heads[:, [path[-1] for path in paths]])))
    )
    ahead = (axis @ skeleton.heads - middle) / size
    for word, sign in (("head", 1), ("tail", -1)):
        named = [bone for bone, name in enumerate(skeleton.names) if word in name.lower()]
        votes.append(sign * np.clip(ahead[named].mean() / 0.2, -1, 1) if named else 0.0)
    central = np.flatnonzero(np.abs(mirror.side(skeleton.heads)) < 0.02 * skeleton.extent)
    if len(central):  # the end of the trunk that is higher, and nearer, is more often the head
        ends = central[[ahead[central].argmin(), ahead[central].argmax()]]
        votes.append(
            0.6 * np.clip(np.diff(skeleton.heads[2, ends])[0] / (0.2 * size), -1, 1) * (np.ptp(ahead[ends]) > 0.3)
        )
    if len(paths) == 2:
        knees = [axis @ (skeleton.points(p)[:, 1] - skeleton.points(p)[:, [0, 2]].mean(1)) for p in paths]
        votes.append(0.5 * np.clip(np.mean(knees) / (0.02 * size), -1, 1))
    total = float(np.sum(votes))
    if abs(total) < 0.9:
        doubts.append(Notice("Which way it faces is a guess", Code.FACING_GUESSED))
    if abs(total) < 0.05:
        total = -axis[1] or axis[0]  # characters are mostly built facing -Y
    return np.asarray(axis * np.sign(total))


def _common_ancestor(skeleton: StandingSkeleton, bones: list[int]) -> int:
    paths = [skeleton.path_to(bone) for bone in bones]
    shared = [bone for bone in paths[0] if all(bone in path for path in paths)] if paths else []
    return shared[-1] if shared else -1


def _find_trunk(skeleton: StandingSkeleton, mirror: Mirror, paths: list[list[int]], found: Found) -> None:
    heads, roots = skeleton.heads, [path[0] for path in paths]
    size, hips = np.mean([skeleton.length(path) for path in paths]), heads[:, roots].mean(1)
    floor = min(skeleton.points(path)[2].min() for path in paths)
    body = _common_ancestor(skeleton, roots)
    while body >= 0 and (parent := skeleton.parents[body]) >= 0 and heads[2, parent] - floor > 0.5 * (hips[2] - floor):
        body = parent
    found.body = body
    central = np.abs(mirror.side(heads)) < 0.03 * skeleton.extent
    central &= np.array([body < 0 or body in skeleton.path_to(bone)[:-1] for bone in range(len(central))])
    central[[bone for path in paths for bone in skeleton.path_to(path[0])]] = False
    central &= ~skeleton.markers
    if not central.any():
        return
    ahead, above = found.forward @ (heads - hips[:, None]) / size, (heads[2] - hips[2]) / size
    candidates = np.flatnonzero(central)
    top = int(candidates[(ahead + above * (2 if len(paths) == 2 else 0.7))[candidates].argmax()])
    neck = [bone for bone in skeleton.path_to(top) if central[bone]]
    named = [bone for bone in neck if "head" in skeleton.names[bone].lower()]
    forks = [
        bone
        for bone in neck
        if len(skeleton.children[bone]) > 3 and above[bone] + ahead[bone] > 0.65 * (above[top] + ahead[top])
    ]
    if ahead[top] > 0 or above[top] > 0.1:
        found.head = (named or forks or [top])[0]
    end = int(candidates[ahead[candidates].argmin()])
    tail = [bone for bone in skeleton.path_to(end) if central[bone] and bone not in neck]
    if len(tail) > 1 and ahead[end] < ahead[tail[0]] - 0.1:
        found.tail = tail[0]


def _find_arms(skeleton: StandingSkeleton, limbs: list[list[int]], leg_length: float) -> list[tuple[int, int]]:
    """The longest pair of other limbs, as their upper arms and hands."""
    limbs = [
        limb
        for limb in limbs
        if skeleton.length(limb) > 0.25 * leg_length
        and not re.search("wing|ear(?!m)", skeleton.names[limb[0]], re.IGNORECASE)
    ]
    arms = []
    for limb in sorted(limbs, key=skeleton.length, reverse=True)[:2]:
        along = np.concatenate([[0], norm(np.diff(skeleton.heads[:, limb])).cumsum()]) / skeleton.length(limb)
        wrists = [index for index in range(2, len(limb)) if along[index] > 0.6]
        arms.append((limb[0], limb[wrists[0] if wrists else -1]))
    return arms if len(arms) == 2 else []
