"""A whole walk, from a course over the ground to the motion of the body and each foot."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import about
from ...maths.signals import smooth
from ...maths.vectors import Array, X, Y, multiply, norm
from ..course import Course
from ..terrain import Terrain
from .foot_motion import FootMotion, Tread, keep_apart, move_foot
from .footsteps import Footsteps, Moved, plan_steps
from .gaits import Pace
from .idling import idle_period, standing_alive, wandering
from .manner import Amounts, Manner, carry_on
from .rhythm import Rhythm, efforts, keep_time

_BUSY = 0.01  # of the natural speed


@dataclass(frozen=True)
class Style:
    """`moved` holds the animator's footprints by leg. `period` forces the frames to a cycle."""

    amounts: Amounts = field(default_factory=Amounts)
    step_height: float = 0.0
    moved: dict[int, Moved] = field(default_factory=dict)
    period: float = 0.0


@dataclass(frozen=True)
class Motion:
    """All its arrays end in the walk's frames.

    `travel` is level and on the floor, and carries creature space to the world.
    In it, the ground has the `slope` (3, 3, F).
    """

    travel: Affine
    slope: Array
    feet: list[FootMotion]
    manner: Manner

    def on(self, frames: slice) -> Motion:
        return take(self, frames)

    def carried(self, move: Affine) -> Motion:
        feet = [replace(foot, pose=move @ foot.pose, base=move.carry(foot.base)) for foot in self.feet]
        return replace(self, travel=move @ self.travel, feet=feet)


@dataclass(frozen=True)
class Walk:
    motion: Motion
    steps: list[Footsteps]
    rhythm: Rhythm


def plan_walk(pace: Pace, course: Course, start: int, terrain: Terrain, style: Style) -> Walk:
    """The creature stands until frame `start`, or a cycle begins there. The course's heights must be the floor's."""
    build, amounts, legs = pace.build, style.amounts, range(len(pace.build.legs))
    rhythm, tread = (
        keep_time(pace, course, start, style.period),
        Tread(amounts.foot_roll, amounts.step_lift, style.step_height),
    )
    period, first = rhythm.period, -np.inf if style.period else start
    steps = [plan_steps(leg, rhythm, course, first, terrain, style.moved.get(leg, {})) for leg in legs]
    feet = [move_foot(leg, steps[leg], rhythm, course, terrain, tread) for leg in legs]
    feet = keep_apart(build, feet, course, period)

    manner = carry_on(pace, course, rhythm, feet, amounts, first)
    busy = (norm(efforts(build, course)) > _BUSY * pace.natural_speed) | np.any([foot.swing > 0 for foot in feet], 0)
    idling = (np.arange(len(busy)) - start) / (style.period or idle_period(pace))
    manner = standing_alive(manner, pace, busy, idling, amounts.idle)
    if not style.period:
        manner = wandering(manner, idling, period, amounts.idle)

    floor, slope = _under_feet(build.homes, np.array([foot.base[2] for foot in feet]), 0.45 * period)
    origin = course.position + smooth(np.mean([foot.strayed for foot in feet], 0), 0.5 * period)
    origin[2] = floor
    return Walk(Motion(Affine(course.frame.linear, origin), slope, feet, manner), steps, rhythm)


def _under_feet(homes: Array, heights: Array, radius: float) -> tuple[Array, Array]:
    """The floor's height (F,) under the body, and its slope (3, 3, F) in the body's own space.

    `heights` (L, F) are the ground under the legs whose places are `homes` (3, L). Bipeds stay upright.
    """
    heights, count = smooth(heights, radius), heights.shape[1]
    slopes = np.zeros((2, count))
    if homes.shape[1] > 2:
        spread = homes[:2] - homes[:2].mean(1, keepdims=True)
        # A narrow body leans less than its ground does, as a tall animal keeps its legs under it.
        stiffness = np.diag([0.03, 0.06]) * (spread**2).sum()
        slopes = np.linalg.solve(spread @ spread.T + stiffness, spread @ (heights - heights.mean(0)))
    level = heights.mean(0) - homes[:2].mean(1) @ slopes
    return level, multiply(about(Y, -np.arctan(slopes[0])), about(X, np.arctan(slopes[1])))
