"""A whole walk, from a course over the ground to the motion of the body and each foot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.polylines import distances
from ...maths.rotations import about
from ...maths.signals import cover, smooth
from ...maths.vectors import Array, X, Y, flat, multiply, norm, smoothstep, unapply
from ..build import Build
from ..ground.surface import Plane
from ..ground.terrain import Terrain
from ..route.course import Course
from .foot_motion import FootMotion, Tread, keep_apart, move_foot
from .footsteps import Edits, Footsteps, plan_steps
from .gaits import Pace
from .idling import idle_period, standing_alive, wandering
from .jumps import Leap, into_step
from .leaning import balancing, gazing, on_a_grade
from .leaping import leaping
from .manner import Amounts, Manner, carry_on
from .rhythm import Changes, Rhythm, efforts, keep_time
from .styles import in_style
from .treading import tread

_BUSY = 0.01  # of the natural speed
_BELLY = 0.45  # of the height of a trunk's joints: the room below it
_HUGS = 0.05  # of a leg
_UNEVEN = 0.15  # of a cycle


@dataclass(frozen=True)
class Style:
    """`edits` are the animator's, by leg. On each frame of `extra_steps`, so many more or fewer steps are taken.

    `period` forces the frames to a cycle. `stagger`, from 0 to 1, puts it out of step with others in a crowd.
    """

    amounts: Amounts = field(default_factory=Amounts)
    step_height: float = 0.0
    edits: dict[int, Edits] = field(default_factory=dict)
    period: float = 0.0
    extra_steps: Sequence[tuple[float, int]] = ()
    stagger: float = 0.0


@dataclass(frozen=True)
class Circumstances:
    """What the place asks for. `balance` (3, F) is the lean against ground that moves.

    `gaze` (3, F) leads to what the creature looks at, and is zero where that is nothing.
    """

    changes: Changes | None = None
    leaps: Sequence[Leap] = ()
    balance: Array | None = None
    gaze: Array | None = None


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


def plan_walk(
    pace: Pace,
    course: Course,
    start: int,
    terrain: Terrain,
    style: Style,
    place: Circumstances = Circumstances(),
) -> Walk:
    """The creature stands until frame `start`, or a cycle begins there. The course's heights must be the floor's."""
    build, amounts, legs = pace.build, style.amounts, range(len(pace.build.legs))
    rhythm = _fitted(keep_time(pace, course, start, style.period, changes=place.changes), course, terrain, style, place)
    period, first = rhythm.period, -np.inf if style.period else start
    steps = [plan_steps(leg, rhythm, course, first, terrain, style.edits.get(leg, Edits())) for leg in legs]
    own = Tread(amounts.foot_roll, amounts.step_lift, style.step_height)
    feet = keep_apart(build, [move_foot(leg, steps[leg], rhythm, course, terrain, own) for leg in legs], course, period)

    manner = in_style(carry_on(pace, course, rhythm, feet, amounts, first), rhythm, amounts, bool(style.period))
    busy = (norm(efforts(build, course)) > _BUSY * pace.natural_speed) | np.any([foot.swing > 0 for foot in feet], 0)
    idling = (np.arange(len(busy)) - start) / (style.period or idle_period(pace)) + style.stagger
    manner = standing_alive(manner, pace, busy, idling, amounts.idle)
    if not style.period:
        manner = wandering(manner, idling, period, amounts.idle)

    floor, slopes = _under_feet(build.homes, np.array([foot.base[2] for foot in feet]), 0.45 * period)
    if terrain.clings:  # its feet reach round a corner or a trunk, which its belly must stay above
        floor = np.maximum(floor, course.position[2] - _HUGS * build.size)
    elif build.is_splayed:
        floor = floor + _over_humps(build, course, floor, slopes[0], period)
    manner = on_a_grade(manner, build, floor, course, period, amounts.lean)
    for leap in rhythm.leaps:
        middles = np.array([build.hips[0, pair].mean() - build.hips[0].mean() for pair in build.pairs])
        manner = leaping(manner, pace, leap, floor + middles[:, None] * np.sin(np.arctan(slopes[0])))
    manner = manner if place.balance is None else balancing(manner, build, unapply(course.frame.linear, place.balance))
    manner = manner if place.gaze is None else gazing(manner, pace, unapply(course.frame.linear, place.gaze))
    origin = course.position + smooth(np.mean([foot.strayed for foot in feet], 0), 0.5 * period) * (1 - manner.leaping)
    origin[2] = floor
    slope = multiply(about(Y, -np.arctan(slopes[0])), about(X, np.arctan(slopes[1])))
    return Walk(Motion(Affine(course.frame.linear, origin), slope, feet, manner), steps, rhythm)


def _fitted(rhythm: Rhythm, course: Course, terrain: Terrain, style: Style, place: Circumstances) -> Rhythm:
    """With the steps that the animator added or took out, those that the ground asks for, and the jumps."""
    frames, period = np.arange(float(len(course.yaw))), rhythm.period
    rhythm = replace(rhythm, phases=rhythm.phases + 0.5 * (style.stagger > 0.5))
    for frame, count in style.extra_steps:
        shares = smoothstep(np.abs(frames - frame), 1.4 * period, 0.9 * period) * (rhythm.going(course) + 1e-3)
        rhythm = replace(
            rhythm, phases=np.maximum.accumulate(rhythm.phases + count / 2 * shares.cumsum() / shares.sum(), 1)
        )
    if _alternates(rhythm) and not isinstance(terrain.surface, Plane) and not terrain.clings:
        is_free = np.ones(len(frames), bool)
        for leap in place.leaps:
            is_free &= (frames < leap.times.min() - 0.25 * period) | (frames > leap.times.max() + 0.25 * period)
        rhythm = tread(rhythm, course, terrain, is_free)
    for leap in place.leaps:
        free_from = rhythm.leaps[-1].times[2].max() + 1 if rhythm.leaps else -np.inf
        phases, own = into_step(rhythm.phases, rhythm.duty, leap, period, free_from)
        # Footholds that were chosen for the steps around it no longer suit them.
        taken = [leap.middles for leap in rhythm.leaps]
        first, last = own.times.min() - 1.5 * period, own.times.max() + 1.5 * period
        middles = [
            [*(time for time in known if not first < time < last or np.isin(time, taken)), *times]
            for known, times in zip(rhythm.middles, own.middles.T, strict=True)
        ]
        rhythm = replace(rhythm, phases=phases, middles=middles, leaps=(*rhythm.leaps, own))
    return rhythm


def _alternates(rhythm: Rhythm) -> bool:
    """Whether it is a biped that steps evenly enough for either foot to take any foothold. A hop does not."""
    return rhythm.build.is_biped and all(abs(gait.phases[1] - 0.5) < _UNEVEN for gait, _ in rhythm.styles)


def _over_humps(build: Build, course: Course, floor: Array, slope: Array, period: float) -> Array:
    """(F,): how far a low body must rise, for what lies between its feet to pass under it."""
    gone, along = distances(flat(course.position)), np.linspace(build.trunk[0].min(), build.trunk[0].max(), 9)[:, None]
    humps = (
        np.interp(gone + along * np.sign(course.velocity[0] + 1e-30), gone, course.position[2]) - floor - slope * along
    )
    return cover(
        np.minimum(humps.max(0) - _BELLY * (build.trunk[2].min() + build.rise), 0.3 * build.size), 0.5 * period
    )


def _under_feet(homes: Array, heights: Array, radius: float) -> tuple[Array, Array]:
    """The floor's height (F,) under the body, and its slopes (2, F) ahead and to the left.

    `heights` (L, F) are the ground under the legs whose places are `homes` (3, L). Bipeds stay upright.
    """
    heights, count = smooth(heights, radius), heights.shape[1]
    slopes = np.zeros((2, count))
    if homes.shape[1] > 2:
        spread = homes[:2] - homes[:2].mean(1, keepdims=True)
        # A narrow body leans less than its ground does, as a tall animal keeps its legs under it.
        stiffness = np.diag([0.03, 0.06]) * (spread**2).sum()
        slopes = np.linalg.solve(spread @ spread.T + stiffness, spread @ (heights - heights.mean(0)))
    return heights.mean(0) - homes[:2].mean(1) @ slopes, slopes
