"""A walking foot's motion: it lands on its heel, lies flat, rolls off its ball, and swings to the next footprint."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import about, slerp
from ...maths.signals import cover, sample
from ...maths.vectors import Array, Y, Z, across, apply, clip, dot, flat, multiply, norm, smoothstep, unapply, unit
from ..build import Build, LegShape, Sole
from ..course import Course
from ..terrain import Terrain
from .footsteps import Footsteps
from .gaits import Rhythm


@dataclass(frozen=True)
class FootMotion:
    """`pose` carries the footprint's frame to the world. The rest are (F,) or (3, F).

    bend: how far the toes bend up. swing: from 0 to 1 through each swing, and 0 while down.
    base: the point on the ground that the foot is on or passing over. strayed: how far that is from the plan.
    heel_down, ball_down: the first and last frame of each time that part stands still. A pointed leg has only a heel.
    """

    pose: Affine
    bend: Array
    swing: Array
    base: Array
    strayed: Array
    heel_down: list[tuple[int, int]]
    ball_down: list[tuple[int, int]]


def move_foot(
    build: Build,
    leg: LegShape,
    steps: Footsteps,
    rhythm: Rhythm,
    course: Course,
    terrain: Terrain,
    roll: float,
    height: float,
) -> FootMotion:
    """`roll` scales the foot's roll; `height` is the step's height, 0 to take it from the build."""
    time, prints, last = np.arange(len(course.yaw), dtype=float), steps.holds.frames, len(steps.lands) - 1
    here = np.searchsorted(steps.lands, time, "right") - 1
    there = np.minimum(here + 1, last)
    swinging = time > steps.lifts[here]
    flight = np.maximum(steps.lands[there] - steps.lifts[here], 1e-6)
    share = np.where(swinging, (time - steps.lifts[here]) / flight, 0)

    travel = np.pad(np.diff(prints.origin), ((0, 0), (0, 1)))  # of the step that leaves each footprint
    spring = sample(rhythm.spring, steps.lifts)
    onward = (
        smoothstep(dot(travel, prints.linear[:, 0]) / build.longest_support, 0.05, 1.35) * roll * (not leg.sole.pointed)
    )
    # A long foot lifts its ankle as far with less of a turn.
    fullest = min(0.92 if leg.sole.has_toe else 0.7, 0.11 * build.size / max(leg.sole.ball[0], 1e-9 * build.size))
    push = np.minimum(onward * fullest, 1.2)
    strike = np.roll(onward * (1 - 0.8 * spring), 1) * (0.3 if build.is_plantigrade else 0)
    usual = np.minimum(steps.lifts - steps.lands, sample(rhythm.duty / rhythm.cycles, steps.lifts))
    landing = 0.18 * np.minimum(steps.lifts - steps.lands, sample(rhythm.duty / rhythm.cycles, steps.lands))
    leaving = (0.44 + 0.18 * spring) * usual

    pitch = push[here] * clip((time - steps.lifts[here]) / leaving[here] + 1, 0, 1) ** 2
    pitch -= strike[here] * clip(1 - (time - steps.lands[here]) / landing[here], 0, 1) ** 2
    fold = np.minimum(2 * flight / leaving[here], 2.2 if build.is_plantigrade else 5) * push[here]
    swung = push[here] + (-strike[there] - push[here]) * smoothstep(share) + fold * share * (1 - share) ** 2
    pitch = np.where(swinging, swung, pitch)
    bend = np.maximum(pitch, 0) * (1 - smoothstep(share, 0, 0.45)) * leg.sole.has_toe

    way = smoothstep(share)
    base = prints.origin[:, here] + travel[:, here] * way
    homes = course.frame.carry(leg.home[:, None])
    chord = sample(homes, steps.lifts[here]) * (1 - way) + sample(homes, steps.lands[there]) * way
    round_turn = across(flat(sample(homes, steps.lifts[here] + flight * way) - chord), unit(flat(travel[:, here])))
    stride_share = smoothstep(norm(travel) / build.longest_support, -0.5, 1.0)
    usual_height = 0.04 if build.is_plantigrade else 0.13 if leg.sole.pointed else 0.075
    top = (height or usual_height * build.size * (1 + (5.5 if build.is_biped else 1.5) * spring)) * stride_share
    skew = 1 - (0.25 if build.is_biped else 0.1) * spring[here]
    hop = np.sin(np.pi * share**skew) ** 1.5
    origin = base + round_turn * swinging + Z * (top[here] * hop)

    turn = prints.linear[..., here]
    turn[..., swinging] = slerp(turn[..., swinging], prints.linear[..., there[swinging]], way[swinging])
    pose = Affine(turn, origin) @ rolled(leg.sole, pitch)
    lift = terrain.clearance(sole_points(leg.sole, pose, bend), base[2], swinging, 0.015 * build.size * hop)
    off_plan = flat(prints.origin - steps.planned)
    strayed = off_plan[:, here] * (1 - way) + off_plan[:, there] * way
    heel_down, ball_down = _still_spans(
        leg.sole, steps, steps.lands + landing * (strike > 0), steps.lifts - leaving * (push > 0), len(time)
    )
    return FootMotion(Affine(pose.linear, pose.origin + Z * lift), bend, share, base, strayed, heel_down, ball_down)


def keep_apart(build: Build, feet: list[FootMotion], course: Course, period: float) -> list[FootMotion]:
    """Swing each foot round the other one of its pair, rather than through or across it."""
    spots, parted = [unapply(course.frame.linear, foot.pose.origin) for foot in feet], list(feet)
    for index, (leg, foot) in enumerate(zip(build.legs, feet, strict=True)):
        for other in [
            other
            for other, row in enumerate(build.rows)
            if row == build.rows[index] and build.legs[other].side != leg.side
        ]:
            ahead, aside, _ = spots[index] - spots[other]
            gap = 0.85 * abs(leg.home[1] - build.legs[other].home[1])
            near = 1 - smoothstep(np.abs(ahead), 0.35 * build.size, 0.7 * build.size)
            need = cover((min(gap, 0.2 * build.size) - leg.side * aside) * near * (foot.swing > 0), 0.1 * period)
            push = course.frame.linear[:, 1] * (leg.side * need * smoothstep(np.sin(np.pi * foot.swing), 0, 0.7))
            parted[index] = replace(foot, pose=Affine(foot.pose.linear, foot.pose.origin + push))
    return parted


def rolled(sole: Sole, pitch: Array) -> Affine:
    """The foot in its footprint's frame: toes down about the ball, or toes up about the heel."""
    turn, pivot = about(Y, pitch), np.where(pitch > 0, sole.ball[:, None], sole.heel[:, None])
    return Affine.about(turn, pivot)


def sole_points(sole: Sole, pose: Affine, bend: Array) -> Array:
    """(3, K, F): the lowest points of the foot, in the world."""
    if sole.pointed:
        return pose.origin[:, None]
    toes, ball = multiply(pose.linear, about(Y, -bend)), pose.carry(sole.ball[:, None])
    ends = [ball + apply(toes, (point - sole.ball)[:, None]) for point in (sole.ball * (1, 1, 0), sole.tip)]
    return np.stack([pose.carry(sole.heel[:, None]), *ends], 1)


def _still_spans(
    sole: Sole, steps: Footsteps, flat_from: Array, flat_until: Array, count: int
) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Those of the heel and of the ball, in whole frames."""

    def borne(part: int, starts: Array, ends: Array) -> list[tuple[int, int]]:
        starts, ends = np.ceil(np.maximum(starts, 0)).astype(int), np.floor(np.minimum(ends, count - 1)).astype(int)
        grounded = (starts <= ends) & steps.holds.borne[part]
        return list(zip(starts[grounded].tolist(), ends[grounded].tolist(), strict=True))

    if sole.pointed:
        return borne(0, steps.lands, steps.lifts), []
    return borne(0, steps.lands, flat_until), borne(1, flat_from, steps.lifts)
