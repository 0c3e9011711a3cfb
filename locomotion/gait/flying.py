"""The way that the hips and the feet take through a jump."""

from __future__ import annotations

import numpy as np

from ...maths.signals import sample
from ...maths.vectors import Array, Z, flat, smoothstep, unit
from ..route.course import Course
from .gaits import Pace
from .jumps import TUCK, Leap, landing_depth

_DEEPEST, _SPLITS = 0.33, 0.22  # of the hips' height: the ACCAD leaper's landing, and how much further his legs reach
_ON_TOES = 0.55  # of that crouch, for legs that stand bent
_LETS_GO, _ARRIVES = 0.15, 0.07  # beats in which a foot takes on the body's speed, and loses it


class Arc:
    """The height of the floor that one of the pairs would stand on, were it carried by its straight legs."""

    def __init__(self, pace: Pace, leap: Leap, pair: int) -> None:
        self.leaves, self.arrives, self.gravity = leap.leaves[pair], leap.arrives[pair], pace.gravity
        takes, (self.near, self.far) = self.arrives - self.leaves, leap.levels
        self.low = landing_depth(pace, self.far - self.near)
        self.up = (self.far - self.low - self.near) / takes + pace.gravity * takes / 2
        self.down = max(pace.gravity * takes - self.up, 0)
        support, deepest = leap.support, _DEEPEST * pace.build.stature
        deepest *= _ON_TOES if pace.build.is_biped and not pace.build.is_plantigrade else 1
        deepest = min(deepest, 0.5 * float(pace.build.hips[2].min() + pace.build.rise))
        # A dip of speed · t · exp(-t² / 2T²) is deepest at T, by 0.6 · speed · T.
        self.push, self.give = (
            max(min(depth / (0.6 * max(speed, 1e-30)), 0.6 * support), 1e-3)
            for speed, depth in ((self.up, deepest), (self.down, max(deepest - self.low, 0.3 * deepest)))
        )
        self.rises = max(self.give, 0.5 * pace.beat)
        self.recovery = 3 * self.rises

    def dip(self, frames: Array) -> Array:
        """How far it is crouched, before it leaves and once it has arrived."""
        before, after = np.maximum(self.leaves - frames, 0), np.maximum(frames - self.arrives, 0)
        pushing = self.up * before * np.exp(-((before / self.push) ** 2) / 2)
        # However hard it lands, it gets up no faster than legs can push.
        slowed = np.minimum(after, self.give) + np.maximum(after - self.give, 0) * self.give / self.rises
        giving = self.down * slowed * np.exp(-((slowed / self.give) ** 2) / 2)
        return np.asarray(pushing + giving + self.low * (1 - smoothstep(after, 0, self.recovery)) * (after > 0))

    def flight(self, frames: Array) -> Array:
        """Without the dips."""
        time = np.clip(frames - self.leaves, 0, self.arrives - self.leaves)
        return np.asarray(self.near + self.up * time - self.gravity * time**2 / 2)

    def height(self, frames: Array) -> Array:
        return np.asarray(self.flight(frames) + self.low * (frames > self.arrives) - self.dip(frames))


def leaping_ankle(pace: Pace, leap: Leap, leg: int, course: Course, ends: tuple[Array, Array], frames: Array) -> Array:
    """(3, N): on those frames of its swing between the two `ends` (3, 1). It goes with the body, and is drawn up."""
    build, (lifts, lands) = pace.build, leap.times[1:3, leg]
    arc = Arc(pace, leap, next(index for index, pair in enumerate(build.pairs) if leg in pair))

    def body(at: Array) -> Array:
        return np.asarray(flat(sample(course.position, at)) + Z * arc.flight(at))

    share, (first, last) = (frames - lifts) / (lands - lifts), ends
    behind, ahead = first - body(np.array([lifts])), last - body(np.array([lands]))
    # Of a split leap's legs one reaches ahead at once, and the other trails. So do forelegs and hind legs.
    leads = lands <= arc.arrives + 1e-6 if leap.split else bool(build.rows[leg])
    way = smoothstep(share, *(((0.0, 0.65) if leads else (0.4, 1.0)) if leap.split else (0.1, 0.9)))
    vigour = np.clip((arc.arrives - arc.leaves) / (1.6 * pace.beat), 0.5, 1) * (0.5 if build.is_splayed else 1)
    reach = unit(flat(last - first)) * _SPLITS * (way - (not leads)) * (leap.split or len(build.pairs) > 1)
    ankle = body(frames) + behind + (ahead - behind) * way
    ankle += (Z * TUCK + reach) * build.stature * vigour * np.sin(np.pi * share) * smoothstep(share, 1.05, 0.65)
    ankle += (first - ankle) * np.exp(-(((frames - lifts) / (_LETS_GO * pace.beat)) ** 2))
    return np.asarray(ankle + flat(last - ankle) * np.exp(-(((lands - frames) / (_ARRIVES * pace.beat)) ** 2)))
