"""How a body answers its surroundings: it leans into a climb, keeps its balance on a deck, and looks at things."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.signals import rate, smooth
from ...maths.vectors import Array, Y, Z, clip, cross, flat, norm, smoothstep
from ..build import Build
from ..route.course import Course
from .gaits import Pace
from .manner import Amount, Manner

# Of a slope's angle: a biped's chest and head going up, as on the CMU stairs, and its head going down.
_INTO_A_CLIMB, _WATCHES = 0.55, 0.5
_ALONG_A_SLOPE = 0.7
_SEEN_TO, _MOST_TURN, _MOST_NOD = (2.3, 1.8), 1.25, 0.6  # radians
_CHEST_TURN = 0.3


def on_a_grade(manner: Manner, build: Build, floor: Array, course: Course, period: float, amount: Amount) -> Manner:
    if not build.is_biped or np.ptp(floor) < 1e-6 * build.size:
        return manner
    speed = smooth(course.velocity[0], 0.5 * period)
    grade = smooth(rate(floor), 0.5 * period) * speed / (speed**2 + (0.1 * build.size / period) ** 2)
    up, down = (Y * np.arctan(np.maximum(sign * grade, 0)) * amount * (1 - manner.leaping) for sign in (1, -1))
    # A trunk that is carried level lies along the slope instead.
    along = _ALONG_A_SLOPE * (down - up) * build.juts
    up, down = up * (1 - build.juts), down * (1 - build.juts)
    chest = _INTO_A_CLIMB * (up + 0.2 * down)
    return replace(
        manner,
        pelvis=manner.pelvis + 0.7 * chest + along,
        chest=manner.chest + chest + along,
        head=manner.head + _WATCHES * (down + 0.4 * up) + along,
    )


def balancing(manner: Manner, build: Build, lean: Array) -> Manner:
    """Turned about its feet by `lean` (3, F). More legs keep their trunk more nearly square to the ground."""
    lean = lean * (1 if build.is_biped else 0.2 if build.is_splayed else 0.6)
    shifts = manner.shifts + cross(lean, Z * (build.hips[2].mean() + build.rise))[:, None]
    return replace(
        manner, shifts=shifts, pelvis=manner.pelvis + 0.85 * lean, chest=manner.chest + lean, head=manner.head + lean
    )


def gazing(manner: Manner, pace: Pace, gaze: Array) -> Manner:
    """With its head turned along `gaze` (3, F), from its feet, for as long as that is not behind it."""
    eyes = max(float(pace.build.trunk[2].max(initial=0)), pace.build.stature)
    turn, nod = np.arctan2(gaze[1], gaze[0]), np.arctan2(eyes - gaze[2], norm(flat(gaze)))
    look = (Z * clip(turn, -_MOST_TURN, _MOST_TURN) + Y * clip(nod, -_MOST_NOD, _MOST_NOD)) * smoothstep(
        np.abs(turn), *_SEEN_TO
    )
    look = smooth(look * gaze.any(0), 1.5 * pace.beat)
    return replace(manner, head=manner.head + look, chest=manner.chest + Z * look * _CHEST_TURN * pace.build.is_biped)
