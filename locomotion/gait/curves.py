"""A gait as data: for each leg, curves over its cycle that change along a straight line with speed.

Speed is a `tempo`, v / √(g · hip height), so that bodies of any size and build compare. A leg's cycle starts as it
lands. Every curve is stated for a left leg, with X ahead, Y out and Z up; lengths are hip heights and angles radians.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np

from ...maths.vectors import Array, clip

GRAVITY = 9.81
FLAT = 0.35  # of a support phase: the foot lies flat then, and a foot that stands is held there
_STRIDE_POWER = 0.6  # of the speed, outside the captured ones: Alexander's rule


class Channel(StrEnum):
    """Unless noted, a channel is the change from standing. Turns are rotation vectors in the frame of the travel."""

    ALONG = auto()  # the ankle along the way, in strides, from where it stands under the evenly travelling body
    OUT = auto()  # the ankle's distance from the body's middle line, as a share of that
    LIFT = auto()  # the ankle's height
    PITCH = auto()  # of the foot, toes down
    SLACK = auto()  # the share of the leg's length that its bends take up
    HOCK = auto()  # the turn about Y of what is below the hock, or a foreleg's wrist
    GLIDE = auto()  # (3,) a foreleg's shoulder joint, on the chest
    SHIFT = auto()  # (3,) the middle of this pair's hips or shoulders
    TURN = auto()  # (3,) the pelvis, or the chest that forelegs hang from
    CHEST = auto()  # (3,) a biped's line of shoulders
    NECK = auto()  # the pitch of the way from the neck's root to the head
    HEAD = auto()  # (3,)
    TAIL = auto()  # the rise of the tail
    ARM = auto()  # (4,) of the same side, from hanging: forwards, outwards, the elbow's bend, and its turn inwards
    # Only a gait that is a creature's own has these, for each leg as it is and not mirrored.
    ASIDE = auto()  # the ankle, to the left
    YAW = auto()  # of the foot
    SPOT = auto()  # (3,) the x, y and yaw of the footprint, halfway through its support

    @property
    def width(self) -> int:
        return {"glide": 3, "shift": 3, "turn": 3, "chest": 3, "head": 3, "arm": 4, "spot": 3}.get(self, 1)

    @property
    def mirror(self) -> Array:
        """(width, 1): the signs that make a left leg's curve a right one's, in the creature's space."""
        if self in (Channel.GLIDE, Channel.SHIFT):
            return np.array([[1.0], [-1], [1]])
        return np.array([[-1.0], [1], [-1]]) if self.width == 3 else np.ones((self.width, 1))


def harmonics(phase: Array, count: int) -> Array:
    """(2 · count + 1, F): one, and then the cosine and the sine of each harmonic."""
    waves = np.cumprod(np.broadcast_to(np.exp(2j * np.pi * phase), (count, len(phase))), 0)
    return np.concatenate([np.ones((1, len(phase))), np.stack([waves.real, waves.imag], 1).reshape(-1, len(phase))])


@dataclass(frozen=True)
class LegCurves:
    """Each entry is given at the slowest and at the fastest tempo of its gait.

    `phase` (2,) is when it lands in the gait's cycle, and `duty` (2,) the share of it that it stays down.
    `channels` has the weights (2, width, 2 · H + 1) of `harmonics`; one that is left out is zero.
    """

    phase: Array
    duty: Array
    channels: Mapping[Channel, Array]

    def at(self, channel: Channel, phase: Array, fast: Array) -> Array:
        """(width, F). `fast` (F,) runs from 0 to 1 over the gait's tempos."""
        if channel not in self.channels:
            return np.zeros((channel.width, len(phase)))
        weights = self.channels[channel]
        return between(np.einsum("swh,hf->swf", weights, harmonics(phase, weights.shape[-1] // 2)), fast)

    def duty_at(self, fast: Array) -> Array:
        return between(self.duty, fast)

    def mean(self, channel: Channel, fast: Array) -> Array:
        """(width, F): over a cycle."""
        return between(self.channels.get(channel, np.zeros((2, channel.width, 1)))[..., :1], fast)

    def backwards(self) -> LegCurves:
        """The same poses in the opposite order."""
        channels = {}
        for channel, weights in self.channels.items():
            orders = np.arange(1, weights.shape[-1] // 2 + 1)
            # What was at `duty - phase` is now at `phase`.
            waves = (weights[..., 1::2] - 1j * weights[..., 2::2]) * np.exp(
                2j * np.pi * orders * self.duty[:, None, None]
            )
            pairs = np.stack([waves.real, waves.imag], -1).reshape(*waves.shape[:2], -1)
            channels[channel] = np.concatenate([weights[..., :1], pairs], -1) * (-1 if channel == Channel.ALONG else 1)
        return replace(self, channels=channels)


@dataclass(frozen=True)
class GaitCurves:
    """`stride` (2,) is a cycle's travel at the two `tempos` (2,). `legs` go from hind to front, left before right.

    Curves that are the creature's own were seen on its very legs, so nothing in them is adapted to its build.
    """

    tempos: Array
    stride: Array
    legs: tuple[LegCurves, ...]
    is_own: bool = False

    def fast(self, tempo: Array) -> Array:
        return clip((tempo - self.tempos[0]) / max(float(np.ptp(self.tempos)), 1e-9), 0, 1)

    def stride_at(self, tempo: Array) -> Array:
        within = clip(tempo, *self.tempos)
        return np.asarray(between(self.stride, self.fast(tempo)) * (tempo / within) ** _STRIDE_POWER)

    def leg(self, row: int, side: float) -> LegCurves:
        """Rows beyond its own take the last one's curves."""
        return self.legs[2 * min(row, len(self.legs) // 2 - 1) + (side < 0)]

    def mirrored(self) -> GaitCurves:
        return replace(self, legs=tuple(self.legs[index ^ 1] for index in range(len(self.legs))))

    def backwards(self) -> GaitCurves:
        return replace(self, legs=tuple(leg.backwards() for leg in self.legs))


def between(ends: Array, fast: Array) -> Array:
    """From values (2, ...) at the slowest and fastest tempo."""
    return np.asarray(ends[0] + (ends[1] - ends[0]) * fast)
