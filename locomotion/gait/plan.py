"""A whole walk, from a course over the ground to the motion of the body and each foot."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import from_vector
from ...maths.signals import smooth
from ...maths.vectors import Z, apply, multiply, norm
from ..course import Course
from ..terrain import Terrain
from .carriage import follow_ground, lift_off_ground
from .foot_motion import FootMotion, keep_apart, move_foot
from .footsteps import Footsteps, Moved, effort, plan_steps
from .gaits import Pace, Rhythm, keep_time
from .manner import Amounts, Manner, carry_on


@dataclass(frozen=True)
class Style:
    """`moved` holds the animator's footprints by leg. `period` forces the frames to a cycle."""

    amounts: Amounts = field(default_factory=Amounts)
    step_height: float = 0.0
    moved: dict[int, Moved] = field(default_factory=dict)
    period: float = 0.0


@dataclass(frozen=True)
class Walk:
    """`travel` is level and on the floor; `body` also bobs and tilts. Both carry creature space to the world."""

    travel: Affine
    body: Affine
    steps: list[Footsteps]
    feet: list[FootMotion]
    manner: Manner
    rhythm: Rhythm


def plan_walk(pace: Pace, course: Course, start: int, terrain: Terrain, style: Style) -> Walk:
    """The creature stands until frame `start`. The course's heights must be the floor's."""
    build, amounts = pace.build, style.amounts
    # A body that hardly moves would have an endless cycle, and all smoothing is as wide as a cycle.
    rhythm = keep_time(pace, norm(course.velocity), effort(build, course), start, style.period, len(course.yaw))
    period = rhythm.period
    steps, feet = [], []
    for index, leg in enumerate(build.legs):
        steps.append(plan_steps(leg, rhythm.phases[index], rhythm, course, start, terrain, style.moved.get(index, {})))
        feet.append(move_foot(build, leg, steps[-1], rhythm, course, terrain, amounts.foot_roll, style.step_height))
    feet = keep_apart(build, feet, course, period)
    manner = carry_on(pace, course, rhythm, feet, amounts)

    floor, tilt = follow_ground(build.homes, np.array([foot.base[2] for foot in feet]), 0.45 * period)
    origin = course.position + smooth(np.mean([foot.strayed for foot in feet], 0), 0.5 * period)
    origin[2] = floor
    travel = Affine(course.frame.linear, origin)
    # The body turns about its hips. On a slope it stays above its feet, rather than square to them.
    hips, turn = build.hips.mean(1, keepdims=True), multiply(tilt, from_vector(manner.pelvis))
    over = apply(tilt, hips + Z * build.rise) if build.is_splayed else hips + Z * build.rise
    body = travel @ Affine(turn, over + manner.shift - apply(turn, hips))
    low = build.trunk[:, build.trunk[2] + build.rise < 0.45 * build.size]
    if low.shape[1]:
        points = apply(body.linear[:, :, None], low[..., None]) + body.origin[:, None]
        gaps = np.clip(0.6 * (low[2] + build.rise), 0, 0.06 * build.size)
        body = Affine(body.linear, body.origin + Z * lift_off_ground(points, gaps, floor, terrain, 0.5 * period))
    return Walk(travel, body, steps, feet, manner, rhythm)
