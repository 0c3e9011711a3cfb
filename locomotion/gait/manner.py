"""What makes a walk look alive: bob, sway, counter-turns, lean, and the head, arms and tail.

All is driven by what the feet and the course do, so it dies down by itself when the creature stands.
Rotations are (3, 3, F) in creature space.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.rotations import about, arc, from_vector, to_vector
from ...maths.signals import rate, sample, smooth
from ...maths.vectors import Array, Y, Z, apply, clip, multiply, norm, smoothstep, transpose, unapply, unit
from ..build import Build
from ..course import Course
from .foot_motion import FootMotion
from .gaits import Pace, Rhythm


@dataclass(frozen=True)
class Amounts:
    """Each scales one trait; 1 is natural and 0 is off."""

    foot_roll: float = 1.0
    straight_legs: float = 1.0
    bob: float = 1.0
    sway: float = 1.0
    twist: float = 1.0
    lower_arms: float = 1.0
    arm_swing: float = 1.0
    steady_head: float = 1.0
    tail: float = 1.0
    lean: float = 1.0


@dataclass(frozen=True)
class Manner:
    """`shift` (3, F) moves the body. The turns are rotation vectors (3, F), each relative to the part before.

    stride (F,): how far the left hind foot is ahead of the right one, in leg lengths. turning (F,): radians a cycle.
    going (F,): from 0 when standing to 1 on the move.
    """

    shift: Array
    pelvis: Array
    chest: Array
    head: Array
    stride: Array
    turning: Array
    spring: Array
    going: Array


def carry_on(pace: Pace, course: Course, rhythm: Rhythm, feet: list[FootMotion], amounts: Amounts) -> Manner:
    build, period = pace.build, rhythm.period
    size, sides, spring = build.size, np.array([leg.side for leg in build.legs])[:, None], rhythm.spring
    # How far a foot goes under the body while it is down, as a share of the furthest.
    travel = smooth(norm(course.velocity) * rhythm.duty / rhythm.cycles, 0.3 * period) / build.longest_support
    ahead = (
        np.array([unapply(course.frame.linear, foot.base - course.position)[0] for foot in feet])
        - build.homes[0, :, None]
    )
    lifted = np.array([np.sin(np.pi * foot.swing) for foot in feet])

    def lopsided(values: Array, row: int) -> Array:
        return smooth((values * sides)[build.rows == row].sum(0), 0.22 * period)

    stride, unloaded = lopsided(ahead, 0) / size, lopsided(lifted, 0)
    shift, pelvis, chest = np.zeros((3, 3, len(travel)))
    shift[2] = _bob(build, rhythm, np.minimum(travel, 1.1)) * amounts.bob * size
    shift[2] -= size * (0.06 * (1 - amounts.straight_legs) + 0.035 * spring)
    turning = smooth(rate(course.yaw), 0.4 * period)
    if build.is_biped:
        width = np.abs(build.homes[1]).mean()
        shift[1] = -unloaded * min(0.3 * width, 0.06 * size) * (1 - 0.7 * spring) * amounts.sway
        pelvis[0] = -0.055 * sample(unloaded, np.arange(len(travel)) + 0.06 * period) * amounts.sway
        pelvis[2] = -0.13 * stride * amounts.twist
        chest[0], chest[2] = -1.15 * pelvis[0], -(1.9 + spring) * pelvis[2]
        pelvis[1] = (0.035 * np.minimum(travel, 1) + 0.12 * spring) * amounts.lean
    elif build.is_splayed:
        pelvis[0], pelvis[2] = -0.012 * unloaded * amounts.sway, -0.06 * stride * amounts.twist
    else:
        front = int(build.rows.max())
        shift[1] = -0.012 * size * (unloaded + lopsided(lifted, front)) * (1 - spring) * amounts.sway
        pelvis[0], pelvis[2] = -0.04 * unloaded * amounts.sway, -0.07 * stride * amounts.twist
        chest[0] = -0.03 * lopsided(lifted, front) * amounts.sway - pelvis[0]
        chest[2] = -1.8 * pelvis[2] + clip(0.3 * turning / rhythm.cycles, -0.25, 0.25) * amounts.lean
        pelvis[2] -= 0.4 * clip(0.3 * turning / rhythm.cycles, -0.25, 0.25) * amounts.lean
        # In a gallop the hind feet work together, and the back rocks and flexes with them.
        bound = smooth(ahead[build.rows == 0].mean(0), 0.2 * period) / size * spring * amounts.bob
        pelvis[1], chest[1] = -0.3 * bound, 0.4 * bound
    gravity = pace.unit_speed**2 / size
    push = smooth(np.array([rate(course.velocity[0]), course.velocity[0] * turning]), 0.5 * period) / gravity
    lean = np.array([-clip(push[1], -0.35, 0.35), clip(push[0], -0.2, 0.2) * 0.5 * build.is_biped, 0 * turning])
    lean *= amounts.lean * (0.25 if build.is_splayed else 1 if build.is_biped else 0.6)
    shift[1] -= lean[0] * build.hips[2].mean() * 0.6
    head = -(pelvis + chest + 0.6 * lean) * amounts.steady_head
    head[2] += (
        clip(0.35 * sample(turning / rhythm.cycles, np.arange(len(travel)) + 0.3 * period), -0.5, 0.5) * amounts.lean
    )
    return Manner(
        shift,
        pelvis + lean,
        chest,
        head,
        stride,
        turning / rhythm.cycles,
        spring,
        smooth(smoothstep(travel, 0, 0.6), period),
    )


def _bob(build: Build, rhythm: Rhythm, travel: Array) -> Array:
    """In leg lengths. A walker is highest over its planted foot, and a runner lowest."""
    over = np.cos(4 * np.pi * (rhythm.phases - rhythm.duty * (0.5 if rhythm.spring.any() else 0.47))).mean(0)
    depth = 0.017 if build.is_biped else 0.006 if build.is_splayed else 0.014
    vault, bounce = depth * travel**2 * (over - 1), -0.034 * smoothstep(travel, 0, 0.6) * over
    return np.asarray(vault * (1 - rhythm.spring) + bounce * rhythm.spring * (1 if build.is_biped else 0.6))


def swing_arm(joints: Array, build: Build, manner: Manner, amounts: Amounts, period: float) -> tuple[Array, Array]:
    """Turns of the upper arm and, after it, the forearm, for the shoulder, elbow and wrist `joints` (3, 3) as found."""
    shoulder, upper, lower = joints[:, :1], np.diff(joints)[:, :1], np.diff(joints)[:, 1:]
    side, length = float(np.sign(shoulder[1, 0])), float(norm(np.diff(joints)).sum())
    hips = np.abs(build.hips[1]).max() + 0.13 * build.size
    out = float(np.clip((hips - abs(shoulder[1, 0])) / length, 0.14, 0.6))
    hanging = unit(Y * side * out - Z)
    # Short arms are carried bent, and long ones bent enough to stay off the ground.
    bent = 0.22 + float(
        smoothstep(np.array(0.45 - length / build.size), 0, 0.15)
        + 1.2 * smoothstep(np.array(length / shoulder[2, 0]), 0.55, 0.85)
    )
    lowered = from_vector(to_vector(arc(upper, hanging)) * amounts.lower_arms)
    straightened = from_vector(to_vector(arc(apply(lowered, lower), hanging)) * amounts.lower_arms)
    time = np.arange(len(manner.stride))
    forwards, later = (-side * sample(manner.stride, time - lag * period) * amounts.arm_swing for lag in (0.0, 0.07))
    swing = forwards * (0.42 + 0.25 * manner.spring) - 0.06 * amounts.lower_arms - 0.2 * manner.spring
    flex = (
        (bent + 1.15 * manner.spring * amounts.arm_swing) * amounts.lower_arms
        + 0.22 * later
        + 0.2 * smooth(np.abs(later), period)
    )
    upper_turn = multiply(about(Y, -swing), lowered)
    lower_turn = multiply(about(Y, -swing - flex), multiply(straightened, lowered))
    return upper_turn, multiply(transpose(upper_turn), lower_turn)


def follow_tail(count: int, manner: Manner, amounts: Amounts, period: float, size: float, droop: float) -> list[Array]:
    """A rotation vector (3, F) for each of the tail's bones: the hips' motion runs down it, later and later.

    A tail that hangs `droop` radians below the level is carried higher on the move.
    """
    time, turns = np.arange(len(manner.stride)), []
    bounce = (manner.shift[2] - smooth(manner.shift[2], period)) / size
    carried = Y * (max(droop, 0) * (0.5 + 0.4 * manner.spring) * manner.going)
    for index in range(count):
        late = time - period * (0.08 + 0.3 * index / count)
        sideways = 0.55 * sample(manner.stride, late) - clip(0.6 * sample(manner.turning, late), -0.7, 0.7)
        turns.append(((Z * sideways - Y * (5 * sample(bounce, late))) / count + carried * (index == 0)) * amounts.tail)
    return turns
