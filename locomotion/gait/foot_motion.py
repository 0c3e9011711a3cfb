"""A walking foot's motion: it rolls through each footprint, and swings to the next as its gait does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import nearest_rotation, slerp, yawed
from ...maths.signals import cover, sample
from ...maths.vectors import Array, X, Z, across, apply, dot, flat, multiply, norm, smoothstep, unapply, unit
from ..build import Build
from ..ground.footholds import Footholds
from ..ground.terrain import Terrain
from ..route.course import Course
from .curves import FLAT, Channel
from .flying import leaping_ankle
from .footsteps import Footsteps
from .rhythm import Rhythm
from .rolling import Roll, sole_points

_TOES_STRAIGHT = 0.45  # of a swing
_LEAST_LIFT = 0.45  # of the captured lift, for the shortest step
_CLEAR, _CLEAR_WHEN_FLAT, _MORE_LIFT = 0.015, 0.045, 0.14  # of the hips' height
_ANKLE, _KNUCKLE = 0.06, 0.1  # and its skin, ahead of the ankle and over the ball
_EASING = 9  # the higher, the sooner a swing goes over from the speed of the roll to its own
_A_STAIR = (0.05, 0.16)  # of a leg
_DRAWS_BACK = 0.06  # of a leg, from the riser ahead of it
_FELT = 0.4  # of a leg: how far below the top of what a swing passes its floor is sought
_LEAP_CLIMB, _LEAP_PUSH = -0.7, 0.8
_NUDGE = 1e-3  # of a stage, to tell a speed by


@dataclass(frozen=True)
class Tread:
    """`roll` and `lift` (F,) scale the foot's roll and its rise. `height` is the step's, or 0 for the gait's own."""

    roll: Array | float = 1.0
    lift: Array | float = 1.0
    height: float = 0.0


@dataclass(frozen=True)
class FootMotion:
    """`pose` carries the footprint's frame to the world. The rest are (F,) or (3, F).

    bend: how far the toes bend up. swing: from 0 to 1 through each swing, and 0 while down.
    base: the point on the ground that the foot is on or passing over. strayed: how far that is from the plan.
    held: whether the heel, the ball and the tip stand still. borne: whether each has ground under it.
    slack, hock: those channels of the gait. up: away from the ground at its base.
    rise: the sole's height over level ground. stage: as a `Roll`'s.
    """

    pose: Affine
    bend: Array
    swing: Array
    base: Array
    strayed: Array
    held: Array
    borne: Array
    slack: Array
    hock: Array
    up: Array
    rise: Array
    stage: Array

    @property
    def planted(self) -> Array:
        """(F,): from 0 in the air to 1 on the ground, and at the very ends of a swing."""
        return np.asarray(1 - smoothstep(self.swing, 0, 0.12) * (1 - smoothstep(self.swing, 0.88, 1)))


class _Swings:
    """The K swings that leave a leg's footprints. The last goes nowhere."""

    def __init__(self, leg: int, steps: Footsteps, rhythm: Rhythm, course: Course, roll: Array) -> None:
        count, self.starts = len(steps.lands), steps.holds.frames
        self.next = np.minimum(np.arange(count) + 1, count - 1)
        self.ends, lands = take(self.starts, self.next), steps.lands[self.next]
        self.flight, self.travel = np.maximum(lands - steps.lifts, 1e-6), self.ends.origin - self.starts.origin
        # A foot rolls only as far as the body passes over it: little in a first step, or a turn on the spot.
        own, going = rhythm.on((steps.lifts + lands) / 2).fullness(norm(flat(self.travel))), rhythm.going(course)
        self.leaps = {int(np.abs(steps.lifts - leap.times[1, leg]).argmin()): leap for leap in rhythm.leaps}
        self.climb = self._climbs(rhythm.build.size)
        self.climb[list(self.leaps)] = _LEAP_CLIMB
        self.fullness = [np.minimum(own, sample(going, frames)) for frames in (steps.lifts, lands)]
        self.fullness[0][list(self.leaps)] = _LEAP_PUSH
        # The frames that each support phase would take, at the pace of its landing and of its lifting.
        usual = rhythm.duty_of(leg) / rhythm.cycles
        self.early, self.late = (
            np.minimum(steps.lifts - steps.lands, sample(usual, at)) for at in (steps.lands, steps.lifts)
        )

        def around(frames: Array, fullness: Array, stages: tuple[float, ...]) -> list[Roll]:
            then, amount = rhythm.on(frames), sample(roll, frames)
            return [Roll(leg, then, np.full(count, stage), fullness, amount, self.climb) for stage in stages]

        before, self.leaving, left = around(steps.lifts, self.fullness[0], (1 - _NUDGE, 1, 1 + _NUDGE))
        nearly, self.landing, after = around(lands, self.fullness[1], (2 - _NUDGE, 2, _NUDGE))
        self.first, self.last = self.starts.carry(self.leaving.ankle), self.ends.carry(self.landing.ankle)
        self._rolled_up = self.leaving.ankle[2] - self.leaving.sole.ankle[2]
        # By how much the ankle's speed on the ground differs from the gait's in the air, a swing.
        each = np.arange(count)
        rolling_off = (self.first - self.starts.carry(before.ankle)) * self.flight / self.late
        rolling_on = (self.ends.carry(after.ankle) - self.last) * self.flight / self.early[self.next]
        self.lurches = (
            (rolling_off - self._captured(left, each) + self.first) / _NUDGE,
            (rolling_on - self.last + self._captured(nearly, each)) / _NUDGE,
        )

    def _climbs(self, size: float) -> Array:
        """(K,): from -1 to 1, by how far each swing goes down or up, beyond the slope of its footprints."""
        up = unit(self.starts.linear[:, 2] + self.ends.linear[:, 2], Z)
        beyond = dot(self.travel, up) / size
        return np.asarray(np.sign(beyond) * smoothstep(np.abs(beyond), *_A_STAIR))

    def ankle(self, now: Roll, which: Array) -> Array:
        """(3, F): in the swings `which` (F,). It leaves and lands at the speed that the foot's roll has."""
        share = np.maximum(now.stage - 1, 0)
        easing = self.lurches[0][:, which] * (1 - share) ** _EASING - self.lurches[1][:, which] * share**_EASING
        return np.asarray(self._captured(now, which) + easing * share * (1 - share))

    def _captured(self, now: Roll, which: Array) -> Array:
        first, last, lifts = (
            self.first[:, which],
            self.last[:, which],
            (self.leaving.lift[which], self.landing.lift[which]),
        )
        arch = (now.lift - lifts[0] - (lifts[1] - lifts[0]) * now.progress) * _share_of_lift(now)
        # What a short foot's roll did not lift, the swing makes up.
        lacking = np.maximum(lifts[0] * self.leaving.fullness[which] - self._rolled_up[which], 0)
        arch += lacking * (1 - now.progress) * smoothstep(now.stage, 1, 1.25)
        # Up a stair the foot rises before it goes on, and down one it goes on before it sinks.
        share, climb = np.maximum(now.stage - 1, 0), self.climb[which]
        early = np.where(climb > 0, smoothstep(share, 0, 0.65), smoothstep(share, 0.25, 1))
        arch += (last - first)[2] * (early - now.progress) * np.abs(climb)
        onward = np.where(climb > 0, smoothstep(share, 0.22, 0.97), smoothstep(share, 0, 0.82))
        held_back = flat(last - first) * (onward - now.progress) * np.abs(climb)
        held_back -= (
            unit(flat(last - first))
            * _DRAWS_BACK
            * now.rhythm.build.size
            * np.maximum(climb, 0)
            * np.sin(np.pi * np.minimum(2 * share, 1) ** 0.6) ** 2
        )
        return np.asarray(first + (last - first) * now.progress + held_back + Z * arch)


def move_foot(leg: int, steps: Footsteps, rhythm: Rhythm, course: Course, terrain: Terrain, tread: Tread) -> FootMotion:
    time = np.arange(len(course.yaw), dtype=float)
    swings = _Swings(leg, steps, rhythm, course, tread.roll + 0 * time)
    here = np.searchsorted(steps.lands, time, "right") - 1
    since, until = time - steps.lands[here], steps.lifts[here] - time
    swinging, share = until < 0, np.maximum(-until / swings.flight[here], 0)
    # A foot that stays down for longer than a step waits where it lies flat.
    down = np.minimum(since / swings.early[here], FLAT) + np.maximum(1 - FLAT - until / swings.late[here], 0)
    stage = np.where(swinging, 1 + share, np.minimum(down, 1))
    footprint, way, (leaving, landing) = take(swings.starts, here), smoothstep(share), swings.fullness
    fullness = np.where(stage < FLAT, landing[here - 1], leaving[here] + (landing - leaving)[here] * way)
    # A clip's foot may never lie flat, so one step's fullness goes over into the next's.
    between = landing[here - 1] + (leaving[here] - landing[here - 1]) * smoothstep(stage)
    fullness = fullness + (between - fullness) * rhythm.own * ~swinging
    now = Roll(leg, rhythm, stage, fullness, tread.roll, swings.climb[here - (stage < FLAT)])

    turn, stands = footprint.linear.copy(), footprint @ now.pose
    turn[..., swinging] = slerp(turn[..., swinging], swings.ends.linear[..., here[swinging]], way[swinging])
    linear = multiply(turn, now.pose.linear)
    ankle = swings.ankle(now, here) + _round_turn(now, steps.lifts[here], swings, here, course)
    if rhythm.own.any():
        linear = multiply(turn, multiply(yawed(now.sweep(Channel.YAW)), now.pose.linear))
        ankle = ankle + course.frame.linear[:, 1] * now.sweep(Channel.ASIDE) * rhythm.build.stature
    base, bend = footprint.origin + swings.travel[:, here] * way, _toes(now, swings, here)
    floor = np.maximum(base[2], np.maximum(footprint.origin[2], swings.ends.origin[2, here]) - _FELT * terrain.size)
    for step, leap in swings.leaps.items():
        during, ends = swinging & (here == step), (swings.first[:, [step]], swings.last[:, [step]])
        ankle[:, during] = leaping_ankle(rhythm.pace, leap, leg, course, ends, time[during])
        floor[during] = np.maximum(floor[during], leap.top - _FELT * terrain.size)
    pose = Affine(linear, np.where(swinging, ankle - apply(linear, now.sole.ankle[:, None]), stands.origin))
    if terrain.surface.moves:
        ride = _riding(terrain, steps.holds, (here, swings.next[here], way), base)
        pose, turn, floor, base = (
            ride @ pose,
            multiply(ride.linear, turn),
            floor + (ride.carry(base) - base)[2],
            ride.carry(base),
        )

    points = sole_points(now.sole, pose, bend)
    rise = ((points - base[:, None]) * turn[:, 2:]).sum(0).min(0) * swinging
    hop, stature = np.sin(np.pi * share) ** 1.5, rhythm.build.stature
    more = (tread.height * hop - rise) * np.sqrt(hop) if tread.height else 0 * hop
    more = more + (tread.lift - 1) * np.where(
        tread.lift > 1, _MORE_LIFT * stature * hop * _share_of_lift(now), rise + more
    )
    # A person's foot skims the ground, tilting as it goes. A paw or a flat foot must rise, or it seems to skate.
    clear = (
        np.interp(
            np.abs(swings.leaving.pitch[here]) * rhythm.build.is_plantigrade, (0.3, 0.9), (_CLEAR_WHEN_FLAT, _CLEAR)
        )
        * stature
    )
    clear *= np.sin(np.pi * share) ** np.interp(clear / stature, (_CLEAR, _CLEAR_WHEN_FLAT), (1, 0.7))
    if not now.sole.pointed:  # with its toes down, a foot leads with its back
        back = [flat(now.sole.ball), now.sole.ankle + _ANKLE * stature * X[:, 0]]
        back.append(now.sole.heel + now.sole.behind * np.array([-1, 0, 1]))
        back[0][2] = min(_KNUCKLE * stature, now.sole.ankle[2])
        nose = points[:, 2] + (unit(points[:, 2] - points[:, 1], linear[:, 0]) + turn[:, 2]) * now.sole.overhang
        points = np.concatenate([points, np.stack([nose, *(pose.carry(point[:, None]) for point in back)], 1)], 1)
    lift = more + terrain.clearance(points + Z[:, None] * more, floor, swinging, clear)

    off_plan = flat(swings.starts.origin - steps.planned)
    return FootMotion(
        pose=Affine(pose.linear, pose.origin + Z * lift),
        bend=bend,
        swing=share,
        base=base,
        strayed=off_plan[:, here] * (1 - way) + off_plan[:, swings.next[here]] * way,
        held=now.held,
        borne=steps.holds.borne[:, here],
        slack=now.curve(Channel.SLACK),
        hock=now.curve(Channel.HOCK) * rhythm.going(course) * now.flick,
        up=turn[:, 2],
        rise=np.maximum(rise + more, clear),
        stage=stage,
    )


def _riding(terrain: Terrain, holds: Footholds, swing: tuple[Array, Array, Array], base: Array) -> Affine:
    """What the ground's motion does to a foot over `base` (3, F), a share of its way between two footprints."""
    (here, there, way), frames = swing, np.arange(float(base.shape[1]))
    left, coming = (
        terrain.riding(holds.carriers[at], holds.seen_on[at], frames).widened(len(frames)) for at in (here, there)
    )
    turn = slerp(nearest_rotation(left.linear), nearest_rotation(coming.linear), way)
    moves = [
        own.carry(holds.frames.origin[:, at]) - holds.frames.origin[:, at]
        for own, at in ((left, here), (coming, there))
    ]
    return Affine(turn, base + moves[0] * (1 - way) + moves[1] * way - apply(turn, base))


def _share_of_lift(now: Roll) -> Array:
    return _LEAST_LIFT + (1 - _LEAST_LIFT) * now.fullness


def _toes(now: Roll, swings: _Swings, here: Array) -> Array:
    """(F,): their bend. In the air they straighten, and bend again if the foot is to land on them."""
    share, left_with = np.maximum(now.stage - 1, 0), (swings.leaving.pitch - swings.leaving.tiptoe)[here]
    landing = smoothstep(share, 1 - _TOES_STRAIGHT, 1) * (swings.landing.pitch[here] > 0)
    in_the_air = np.maximum(left_with, 0) * (1 - smoothstep(share, 0, _TOES_STRAIGHT)) + now.pitch * landing
    return np.asarray(np.maximum(np.where(share > 0, in_the_air, now.pitch - now.tiptoe), 0) * now.sole.has_toe)


def _round_turn(now: Roll, lifts: Array, swings: _Swings, here: Array, course: Course) -> Array:
    """(3, F): how far the body's own curve takes a swinging foot off the straight line between its footprints."""
    homes, flight = course.frame.carry(now.rhythm.build.homes[:, [now.leg]]), swings.flight[here]
    way = smoothstep(now.stage - 1)
    chord = sample(homes, lifts) * (1 - way) + sample(homes, lifts + flight) * way
    return across(flat(sample(homes, lifts + flight * way) - chord), unit(flat(swings.travel[:, here])))


def keep_apart(build: Build, feet: list[FootMotion], course: Course, period: float) -> list[FootMotion]:
    """Swing each foot round the other one of its pair, rather than through or across it."""
    spots, parted = [unapply(course.frame.linear, foot.pose.origin) for foot in feet], list(feet)
    for index, (leg, foot) in enumerate(zip(build.legs, feet, strict=True)):
        for other in np.flatnonzero((build.rows == build.rows[index]) & (build.homes[1] * leg.side < 0)):
            ahead, aside, _ = spots[index] - spots[other]
            gap = min(0.85 * abs(leg.home[1] - build.homes[1, other]), max(1.1 * leg.sole.width, 0.08 * build.size))
            near = 1 - smoothstep(np.abs(ahead), 0.35 * build.size, 0.7 * build.size)
            need = cover((gap - leg.side * aside) * near * (foot.swing > 0), 0.1 * period)
            push = course.frame.linear[:, 1] * (leg.side * need * smoothstep(np.sin(np.pi * foot.swing), 0, 0.7))
            parted[index] = replace(foot, pose=Affine(foot.pose.linear, foot.pose.origin + push))
    return parted
