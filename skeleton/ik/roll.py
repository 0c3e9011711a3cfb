"""Shares a hand's roll along the forearm and its twist bones, so that the wrist is not wrung."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import about, distance, nearest_rotation, to_quaternion, wrap
from ...maths.vectors import Array, apply, clip, dot, inverse, multiply, smoothstep, transpose, unapply, unit
from ...solvers.blend import made_legal
from ...solvers.limits import FREE, Limit
from ..anatomy.names import is_twist_bone
from ..clip import Clip
from ..skeleton import Skeleton

_TURN = 2 * np.pi
_ALONG = 1 - 1e-7  # cosine: a limit must twist about the forearm itself, or a roll would break it
_ROUGHLY_ALONG = 0.7  # cosine: a hand's limit that twists so nearly about the forearm bounds the wrist's share
_IN_LINE = 0.02  # of the forearm's length: how far aside a nameless twist bone may start


@dataclass(frozen=True)
class Forearm:
    """`line` runs from the elbow's bone down to the `hand`'s parent. `leaves` hang beside it, parents first."""

    line: tuple[str, ...]
    hand: str
    leaves: tuple[str, ...] = ()


def find_forearm(skeleton: Skeleton, hand: str, may_turn: Callable[[str], bool]) -> Forearm | None:
    """The forearm above `hand`, of the bones that `may_turn`.

    None if there is none, or if one of its twist bones may not turn: the rig then shares the roll by itself.
    """
    above = skeleton.ancestors(hand)
    twists = 0
    while twists + 1 < len(above) and (is_twist_bone(above[twists]) or _is_split(skeleton, above[twists:], hand)):
        twists += 1
    line = above[: twists + 1][::-1]
    if not line or not skeleton.distance(line[0], hand) > 0:
        return None
    bones = list(line)
    for bone in bones:
        bones += [name for name in skeleton.children_of(bone) if is_twist_bone(name) and name not in (*line, hand)]
    if not all(may_turn(bone) and skeleton[bone].inherits_rotation for bone in bones):
        return None
    return Forearm(tuple(line), hand, tuple(bones[len(line) :]))


def _is_split(skeleton: Skeleton, above: list[str], hand: str) -> bool:
    """Whether the first of these bones is the lower half of a straight forearm below a bent elbow."""
    if len(above) < 3:
        return False

    def aside(start: str, middle: str) -> float:
        a, b, c = (np.array(skeleton[name].head) for name in (start, middle, hand))
        return float(np.linalg.norm(np.cross(b - a, c - a)) / max(np.dot(c - a, c - a), 1e-30))

    is_arm_long = skeleton.distance(above[2], above[1]) > 0.7 * skeleton.distance(above[1], hand)
    return is_arm_long and aside(above[1], above[0]) < _IN_LINE / 10 and aside(above[2], above[1]) > _IN_LINE


def hand_roll(given: Clip, posed: Clip, forearm: Forearm, first: float | None = None) -> Array:
    """(F,), in radians: how much further the hand is rolled about the forearm in `posed` than in `given`.

    It runs on past half a turn. It starts near `first`, or else the way round that winds the arm least.
    """
    roll = np.unwrap(widen(_twist(posed, forearm, forearm.hand) - _twist(given, forearm, forearm.hand), posed.count))
    if first is None:
        wound = sum(float(_twist(given, forearm, bone)[0]) for bone in (*forearm.line, forearm.hand))
        first = -wound / 2
    return np.asarray(roll + _TURN * np.rint((first - roll[0]) / _TURN))


def closed(roll: Array, first: float) -> Array:
    """`roll` (F,) without the whole turns by which it ends away from `first`, so that a loop closes."""
    return np.asarray(roll - _TURN * np.rint((roll[-1] - first) / _TURN) * smoothstep(np.linspace(0, 1, len(roll))))


def share_roll(posed: Clip, forearm: Forearm, roll: Array, limits: Mapping[str, Limit]) -> Clip:
    """`posed` with `roll` (F,), which its wrist alone has taken, spread from the elbow to the wrist.

    The hand keeps its place and rotation in the world. Each bone rolls by how far along the forearm its middle lies,
    within its limit; one that `limits` does not name is free. The clip must have all of the forearm's bones:

        share_roll(posed, forearm, hand_roll(given, posed, forearm), limits)
    """
    hand_limit = limits.get(forearm.hand, FREE)
    if hand_limit.fixed or np.abs(roll).max() < 1e-7:
        return posed
    shares, rolls = _shares(posed.skeleton, forearm), dict[str, Array]()
    weights = np.diff([0, *(shares[bone] for bone in forearm.line), 1])
    rooms = [_room(posed, forearm, bone, limits.get(bone, FREE)) for bone in forearm.line]
    rooms.append(_room(posed, forearm, forearm.hand, hand_limit) + roll)
    parts = _spread(roll, weights, np.stack([widen(room, len(roll)) for room in rooms], 1))
    rolls.update(zip(forearm.line, parts, strict=False))
    totals = dict(zip(forearm.line, parts.cumsum(0), strict=False))
    for leaf in forearm.leaves:
        carried = totals[posed.skeleton[leaf].parent]
        rolls[leaf] = clip(shares[leaf] * roll - carried, *_room(posed, forearm, leaf, limits.get(leaf, FREE)))
        totals[leaf] = carried + rolls[leaf]
    shared = _rolled(posed, forearm, rolls, 1.0)
    if hand_limit.is_free:
        return shared
    # A roll carries the wrist's swing round with it, which may take that out of an uneven cone.
    allowed = _outside(posed, forearm.hand, hand_limit) + 1e-6
    kept = (_outside(shared, forearm.hand, hand_limit) <= allowed).astype(float)
    if kept.all():
        return shared
    for step in 0.5 ** np.arange(1, 9):
        more = np.minimum(kept + step, 1)
        kept = np.where(_outside(_rolled(posed, forearm, rolls, more), forearm.hand, hand_limit) <= allowed, more, kept)
    return _rolled(posed, forearm, rolls, kept)


def _shares(skeleton: Skeleton, forearm: Forearm) -> dict[str, float]:
    """For each bone, the middle of its stretch of the forearm: from 0 at the elbow to 1 at the wrist."""
    elbow, wrist = (np.array(skeleton[bone].head) for bone in (forearm.line[0], forearm.hand))
    way = (wrist - elbow) / np.dot(wrist - elbow, wrist - elbow)
    starts = {
        bone: float(np.clip(np.dot(skeleton[bone].head - elbow, way), 0, 1)) for bone in forearm.line + forearm.leaves
    }
    return {
        bone: (start + min((other for other in starts.values() if other > start + _IN_LINE), default=1)) / 2
        for bone, start in starts.items()
    }


def _axis(clip: Clip, forearm: Forearm, bone: str) -> Array:
    """(3, F): the forearm's direction, in the bone's frame before its own rotation."""
    start = bone if bone in forearm.line and clip.skeleton.distance(bone, forearm.hand) > 0 else forearm.line[0]
    way = clip.pose(forearm.hand).origin - clip.pose(start).origin
    return unit(apply(inverse(clip.base_frame(bone).linear), way))


def _twist(clip: Clip, forearm: Forearm, bone: str) -> Array:
    """(F,): the bone's roll on its parent, from the rest pose."""
    own, rotation = clip.skeleton[bone], clip.bases[bone].rotation
    if not own.inherits_rotation:
        carried = multiply(nearest_rotation(clip.pose(own.parent).linear), own.offset.linear)
        rotation = multiply(transpose(carried), nearest_rotation(clip.pose(bone).linear))
    skeleton = clip.skeleton
    rest = skeleton.at_rest(bone)
    axis = unit(unapply(rest.linear, skeleton.at_rest(forearm.hand).origin - skeleton.at_rest(forearm.line[0]).origin))
    quaternion = to_quaternion(rotation)
    return wrap(2 * np.arctan2(dot(quaternion[1:], axis), quaternion[0]))


def _room(clip: Clip, forearm: Forearm, bone: str, limit: Limit) -> Array:
    """(2, F): the least and the most further roll that the bone's limit allows."""
    if limit.is_free:
        return np.array([[-np.inf], [np.inf]])
    frame = (np.eye(3) if limit.frame is None else limit.frame)[..., None]
    rotation, is_hand = clip.bases[bone].rotation, bone == forearm.hand
    axis = _axis(clip, forearm, bone)
    along = float(dot(frame[:, 1], axis if is_hand else unapply(rotation, axis))[0])
    if limit.fixed or abs(along) < (_ROUGHLY_ALONG if is_hand else _ALONG):
        return np.zeros((2, 1)) - (_twist(clip, forearm, bone) if is_hand else 0)
    low, high = limit.low[1], limit.high[1]
    if high - low >= _TURN - 1e-5:
        return np.array([[-np.inf], [np.inf]])
    quaternion, middle = to_quaternion(rotation), (low + high) / 2
    twist = middle + wrap(2 * np.arctan2(dot(quaternion[1:], frame[:, 1]), quaternion[0]) - middle)
    return np.sort(np.sign(along) * (np.array([[low], [high]]) - twist), 0)


def _spread(total: Array, weights: Array, rooms: Array) -> Array:
    """(K, F): parts of `total` (F,) by `weights` (K,), within `rooms` (2, K, F). What one refuses, others take."""
    low, high = rooms
    parts = clip(np.zeros(low.shape), low, high)
    for _ in weights:
        left = total - parts.sum(0)
        takes = np.maximum(weights, 1e-6)[:, None] * np.where(left > 0, parts < high, parts > low)
        parts = clip(parts + left * takes / np.maximum(takes.sum(0), 1e-30), low, high)
    return parts


def _rolled(clip: Clip, forearm: Forearm, rolls: Mapping[str, Array], share: Array | float) -> Clip:
    """With each bone rolled on its parent, and the hand turned back to where it was."""

    def turned(bone: str, rotation: Array) -> Clip:
        return clip.with_bases({bone: replace(clip.bases[bone], rotation=rotation)})

    hand = forearm.hand
    wanted = nearest_rotation(clip.pose(hand).linear)
    for bone, angle in rolls.items():
        roll = about(widen(_axis(clip, forearm, bone), len(angle)), angle * share)
        clip = turned(bone, multiply(roll, clip.bases[bone].rotation))
    for _ in range(12):  # once, unless uneven scale shears the hand
        now = nearest_rotation(clip.pose(hand).linear)
        if distance(now, wanted).max() < 1e-6:
            break
        clip = turned(hand, multiply(clip.bases[hand].rotation, multiply(transpose(now), wanted)))
    return clip


def _outside(clip: Clip, bone: str, limit: Limit) -> Array:
    """(F,): the angle by which the bone is beyond its limit."""
    rotation = clip.bases[bone].rotation[:, :, None]
    return np.asarray(distance(made_legal([limit], rotation), rotation)[0])
