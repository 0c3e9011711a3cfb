"""The way of the hands through a pick-up: reach, lift, carry, lower and let go. All is in the world."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import about, from_vector, quaternion_to_vector, same_sign, to_quaternion
from ...maths.signals import sample
from ...maths.vectors import (
    Array,
    Z,
    angle_about,
    apply,
    dot,
    flat,
    multiply,
    norm,
    smoothstep,
    transpose,
    unit,
)
from .grasp import Shape, centre_of, facing
from .hand import Hand

LONGEST_MOVE = 1.4  # seconds
_QUICKEST_MOVE, _PER_LEG = 0.35, 0.65  # seconds, and more for each leg's length that a hand goes; by eye
_LINGERS = 0.1  # seconds for which a passing body's hand stays with the prop
_LEADS = 0.7  # of a move: by then it has its height if it rises, or is over its goal if it falls
_CLEARS = 0.07  # legs: how wide a hand swings round a prop, and how high a prop over what it stood on
_CLEAR_OF_THE_BODY = 0.22  # legs from the shoulders forwards to a carried prop
_FOREARM_PITCH = np.radians([-50, 10])
_LIFT, _MOST_LIFTING = 0.13, np.radians(35)  # legs that a prop rises if it can, and how far the forearm tips for that
_LOOSE_ELBOW = 0.97  # of the upper arm: how far the elbow hangs below the shoulder


@dataclass(frozen=True)
class Bearer:
    """The body as it was animated, on F frames: `hands` are rigid frames, `shoulders` (3, F) their arms' roots, and
    `forward` (3, F) is level. `size` is a leg's length.
    """

    hands: list[Affine]
    shoulders: list[Array]
    forward: Array
    size: float
    fps: float

    @property
    def shoulder(self) -> Array:
        """(3, F): between the shoulders."""
        middle: Array = np.mean(self.shoulders, 0)
        return middle


@dataclass(frozen=True)
class Timing:
    """Indices of frames. The prop is held from `start` to `end`. A move takes `ease` frames, or at 0 what it needs."""

    start: int
    end: int
    ease: int


@dataclass(frozen=True)
class Way:
    """`hands` are rigid frames on all F frames. They leave their own tracks after index `first`, until `last`."""

    hands: list[Affine]
    first: int
    last: int

    def share(self, timing: Timing) -> Array:
        """(F,): 1 while the prop is held, and 0 where the hands are on their own tracks."""
        at = np.arange(self.hands[0].origin.shape[1])
        return smoothstep(at, self.first, timing.start) * smoothstep(at, self.last, timing.end)


def level_carry(body: Bearer, timing: Timing, hands: Sequence[Hand], grasps: Sequence[Affine], shape: Shape) -> Affine:
    """The prop's turn since it was taken, and its centre: upright and before the body, with the elbows hanging."""
    centre, (upper, lower) = centre_of(shape), hands[0].arm
    along = unit(np.mean([apply(own.linear, hand.axes[:, 0]) for hand, own in zip(hands, grasps, strict=True)], 0))
    ahead, wrist = unit(flat(along), body.forward[:, :1]), np.mean([own.origin for own in grasps], 0)
    above_elbow = wrist[2, 0] + _LIFT * body.size - (body.shoulder[2, timing.start] - _LOOSE_ELBOW * upper)
    in_line, lifting = np.arcsin(np.clip([along[2, 0], above_elbow / lower], -1, 1))
    pitch = np.clip(np.clip(lifting, in_line, in_line + _MOST_LIFTING), *_FOREARM_PITCH)
    forwards = max(lower * np.cos(pitch), _CLEAR_OF_THE_BODY * body.size - dot(shape.points - wrist, ahead).min())
    held = body.shoulder + body.forward * forwards + Z * (lower * np.sin(pitch) - _LOOSE_ELBOW * upper)
    turn = _yaw(ahead, body.forward)
    return Affine(turn, held + apply(turn, centre - wrist))


def own_carry(body: Bearer, grasp: Affine, centre: Array) -> Affine:
    """The same, with the first hand on its own track."""
    turn = multiply(body.hands[0].linear, transpose(grasp.linear))
    return Affine(turn, body.hands[0].origin + apply(turn, centre - grasp.origin))


def set_down(body: Bearer, timing: Timing, shape: Shape, spot: Array) -> Affine:
    """The same for one frame, standing on `spot` (3, 1) as it stood before."""
    centre = centre_of(shape)
    taken, left = (
        facing(body.forward[:, [at]], point - body.shoulder[:, [at]], body.size)
        for at, point in ((timing.start, centre), (timing.end, spot))
    )
    return Affine(_yaw(taken, left), spot + Z * (centre[2] - shape.points[2].min()))


def plan_way(
    body: Bearer,
    timing: Timing,
    grasps: Sequence[Affine],
    backs: Sequence[Array],
    centres: Array,
    carry: Affine,
    down: Affine | None,
) -> Way:
    """`backs` (3, 1) lead away from each palm, in its hand's frame. `centres` (3, F) is the prop's own track.

    `carry` and `down` are the prop's turn and centre while it is carried, and as it is put down if it is.
    """
    count, start, end = centres.shape[1], timing.start, timing.end
    at, clearance = np.arange(count, dtype=float), _CLEARS * body.size

    def frames_for(a: Affine, b: Affine, frame: int, most: int) -> int:
        far = norm(a.widened(count).origin - b.widened(count).origin)[frame] / body.size
        return max(min(timing.ease or round(min(_QUICKEST_MOVE + _PER_LEG * far, LONGEST_MOVE) * body.fps), most), 1)

    def eased(held: Affine, free: Affine, frame: int, frames: int, way: Array) -> Affine:
        """From `held` on that frame to `free`, `frames` later or earlier."""
        return _between(held.widened(count), free, np.clip((at - frame) / frames, 0, 1), frame, way * clearance)

    taken = Affine(np.eye(3)[..., None], _in_passing(body, centres, start))
    prop = eased(taken, carry, start, frames_for(taken, carry, start, end - start), Z)
    left = prop
    if down:
        left = Affine(down.linear, _in_passing(body, down.widened(count).origin, end))
        prop = eased(left, prop, end, -frames_for(left, carry, end, end - start), Z)
    else:  # the prop stays behind as the hand goes
        still = take(prop, np.full(count, end))
        left = Affine(still.linear, np.where(at > end, _in_passing(body, still.origin, end), prop.origin))
    grips = [Affine(own.linear, own.origin - centres[:, [start]]) for own in grasps]
    reach = max(frames_for(taken @ grip, own, start, start) for grip, own in zip(grips, body.hands, strict=True))
    release = max(
        frames_for(left @ grip, own, end, count - 1 - end) for grip, own in zip(grips, body.hands, strict=True)
    )
    hands = []
    for grip, own, back in zip(grips, body.hands, backs, strict=True):
        before = eased(taken @ grip, own, start, -reach, apply((taken @ grip).linear, back))
        after = eased(left @ grip, own, end, release, apply((left @ grip).linear, back))
        hands.append(_where(at < start, before, _where(at > end, after, prop @ grip)))
    return Way(hands, start - reach, end + release)


def _yaw(a: Array, b: Array) -> Array:
    return about(Z, angle_about(Z, a, b))


def _where(chosen: Array, a: Affine, b: Affine) -> Affine:
    return Affine(np.where(chosen, a.linear, b.linear), np.where(chosen, a.origin, b.origin))


def _in_passing(body: Bearer, track: Array, frame: int) -> Array:
    """(3, F): goes with `track` around that frame, and further from it with the body, which may be walking by."""
    since, lingers = np.arange(track.shape[1]) - frame, _LINGERS * body.fps
    stays, travel = lingers * np.tanh(since / lingers), flat(body.shoulder)
    passing: Array = sample(track, frame + stays) + sample(travel, frame + since - stays) - travel[:, [frame]]
    return passing


def _between(held: Affine, free: Affine, progress: Array, frame: int, detour: Array) -> Affine:
    """`progress` (F,) is 0 on `frame`. The way keeps to the higher end's level, to clear the edge of a table or shelf,
    and bulges by `detour` (3, 1 or F) near `held`.
    """
    step, share = free.origin - held.origin, smoothstep(progress)
    early, late = smoothstep(progress, 0, _LEADS), smoothstep(progress, 1 - _LEADS, 1)
    rises = step[2, frame] > 0
    moved = flat(step) * (share if rises else early) + Z * step[2] * (share if rises else late)
    room = np.minimum(norm(step[:, [frame]]) / np.maximum(4 * norm(detour), 1e-12), 1)
    bulge = np.sin(np.pi * smoothstep(progress ** (2 / 3))) * room
    turns = same_sign(to_quaternion(multiply(free.linear, transpose(held.linear))))  # so that it keeps one way round
    turn = from_vector(quaternion_to_vector(turns * np.copysign(1, turns[0, frame])) * share)
    return Affine(multiply(turn, held.linear), held.origin + moved + detour * bulge)
