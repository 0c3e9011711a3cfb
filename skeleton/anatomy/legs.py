"""Reads a branch as a leg that stands: where it starts, where its foot is, and how much it looks like one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import dist, hypot

from ..bone import Point
from .scoring import over, ratio, under, vote
from .view import Branch, View
from .words import Says

_ANKLE_HEIGHT = 0.2  # of a leg's length above its lowest point
_MOST_GIRDLE_BONES = 4
NO_LIMB = Says.HANGING | Says.WING | Says.HELPER


@dataclass(frozen=True)
class LegReading:
    """`start` and `ankle` count along the branch. With no ankle, -1, it stands on its end."""

    branch: Branch
    start: int
    ankle: int
    score: float

    @cached_property
    def bones(self) -> list[int]:
        return self.branch.bones[self.start :]

    @cached_property
    def length(self) -> float:
        return self.branch.along[-1] - self.branch.along[self.start]

    @cached_property
    def low(self) -> float:
        return min(point[2] for point in self.branch.points[self.start + 1 :])

    @property
    def hip(self) -> Point:
        return self.branch.points[self.start]

    @property
    def knee(self) -> Point:
        return self.branch.points[self.branch.middle(self.start, self.last_joint)]

    @property
    def last_joint(self) -> int:
        return self.ankle if self.ankle >= 0 else len(self.branch.points) - 1

    @property
    def foot(self) -> Point:
        return self.branch.points[self.last_joint]

    @property
    def end(self) -> Point:
        return self.branch.points[-1]

    @cached_property
    def splay(self) -> float:
        """0 for a leg that hangs straight down, and 1 for one that goes level or rises from its hip."""
        return max(
            min(1.0, hypot(point[0] - self.hip[0], point[1] - self.hip[1]) / max(dist(point, self.hip), 1e-9))
            for point in (self.foot, tuple((a + b) / 2 for a, b in zip(self.foot, self.knee, strict=True)))
        )


def propose_legs(view: View) -> list[LegReading]:
    """The best reading of each limb. No two share a bone."""
    options = [option for branch in view.branches for option in _options(view, branch)]
    legs, taken = [], set[int]()
    for option in sorted(options, key=lambda option: -option.score):
        if taken.isdisjoint(option.bones):
            legs.append(option)
            taken.update(option.bones)
    return legs


def as_twins(view: View, a: LegReading, b: LegReading) -> tuple[LegReading, LegReading]:
    """Twins start at the same joint: of the two that they were given, the one that suits both better."""
    if a.start == b.start or len(a.branch.bones) != len(b.branch.bones):
        return a, b
    pairs = zip(_options(view, a.branch), _options(view, b.branch), strict=False)
    alike = [(left, right) for left, right in pairs if left.start == right.start and left.start in (a.start, b.start)]
    return max(alike, key=lambda pair: pair[0].score + pair[1].score, default=(a, b))


def without_shoulder_blade(view: View, leg: LegReading, facing: int) -> LegReading:
    """A foreleg's upper arm slopes back. A first bone that slopes forward to it is the shoulder blade."""
    hinges = leg.branch.hinges(leg.start, leg.last_joint)
    if len(hinges) < 2 or leg.splay > 0.6 or view.skeleton.says[leg.bones[0]] & (Says.THIGH | Says.UPPER_ARM):
        return leg
    top, shoulder, elbow = leg.hip, *(leg.branch.points[at] for at in hinges[:2])
    if facing * (shoulder[0] - top[0]) > 0.2 * dist(top, shoulder) and facing * (shoulder[0] - elbow[0]) > 0:
        return LegReading(leg.branch, hinges[0], _ankle(view, leg.branch, hinges[0]), leg.score)
    return leg


def without_hip_bone(view: View, leg: LegReading) -> LegReading:
    """An upright leg goes down. A first bone that goes out to its top is of the hip."""
    hinges = leg.branch.hinges(leg.start, leg.last_joint)
    if len(hinges) < 2 or leg.splay > 0.6 or view.skeleton.says[leg.bones[0]] & (Says.THIGH | Says.UPPER_ARM):
        return leg
    top, hip, knee = leg.hip, *(leg.branch.points[at] for at in hinges[:2])
    if abs(hip[1] - top[1]) > 0.8 * dist(top, hip) and hip[2] - knee[2] > 0.7 * dist(hip, knee):
        return LegReading(leg.branch, hinges[0], _ankle(view, leg.branch, hinges[0]), leg.score)
    return leg


def _options(view: View, branch: Branch) -> list[LegReading]:
    options = []
    for start in range(min(len(branch.points) - 2, _MOST_GIRDLE_BONES + 1)):
        if branch.along[-1] > branch.along[start] and start not in branch.twists:
            leg = LegReading(branch, start, _ankle(view, branch, start), 0.0)
            options.append(LegReading(branch, start, leg.ankle, _likeness(view, leg) - _start_cost(view, leg)))
    return options


def _ankle(view: View, branch: Branch, start: int) -> int:
    """The first joint after a knee that is near the ground."""
    points, length = branch.points, branch.along[-1] - branch.along[start]
    floor = min(point[2] for point in points[start:])
    if dist(points[-1][:2], points[start][:2]) > points[start][2] - points[-1][2]:
        return -1
    for at in range(start + 2, len(branch.bones)):
        if points[at][2] - floor < _ANKLE_HEIGHT * length and at not in branch.twists:
            joints = [on for on in range(at, len(branch.bones)) if not view.skeleton.markers[branch.bones[on]]]
            if at not in joints:
                return -1
            # A hock stands steeply over a paw that has a toe of its own.
            has_paw = len(joints) > 2 and len(branch.bones) - at > 3
            return at + (has_paw and points[at][2] - points[at + 1][2] > dist(points[at][:2], points[at + 1][:2]))
    return -1


def _likeness(view: View, leg: LegReading) -> float:
    """The evidence that this is a leg, whatever the rest of the body is."""
    branch, length, says = leg.branch, leg.length, view.says(leg.bones)
    score = 1.5 * vote(dist(leg.end[:2], leg.foot[:2]), 0.06 * length)  # a foot
    score += vote(max(branch.bends[leg.start + 1 : leg.last_joint]), 0.2)  # a knee
    # Toes reach further from the hip than a heel does, however many bones lead to it.
    score += 0.3 * dist(leg.end, leg.hip) / view.skeleton.reaches[leg.bones[0]] * view.skeleton.extent
    score -= over((leg.end[2] - leg.hip[2]) / length, 0.05, 0.1)
    score -= over((leg.low - view.lowest[leg.bones[0]]) / length, 0.1, 0.05)
    score -= under(ratio(length, 1), ratio(0.15, 1), 0.3)
    score -= min(2.0, over(max(view.twin_gaps[bone] for bone in branch.bones) / branch.along[-1], 0.05, 0.05))
    is_foreleg = says & (Says.UPPER_ARM | Says.FOREARM)  # as many rigs name theirs
    score += (2.0 if says & (Says.LEG | Says.THIGH) else 1.0 * bool(is_foreleg)) - 6.0 * bool(says & NO_LIMB)
    return score - 2.5 * view.skeleton.lacks_skin(leg.bones[0])


def _start_cost(view: View, leg: LegReading) -> float:
    """The evidence that the leg starts at another joint."""
    branch, start, length, skeleton = leg.branch, leg.start, leg.length, view.skeleton
    hinges = branch.hinges(start, leg.last_joint)
    second = hinges[0] if hinges else branch.middle(start, leg.last_joint)
    top, below, first = leg.hip, branch.points[second], branch.along[second] - branch.along[start]
    cost = under(first / length, 0.12, 0.02) + 0.3 * start
    cost += over((branch.along[start] - branch.along[0]) / length, 0.33, 0.07)
    if leg.ankle >= 0:
        cost += 1.5 * max(0, len(hinges) - 2)
    # A hip bone or collarbone carries the limb out from the middle. Unlike an insect's thigh, it ends above the foot.
    outwards = vote(max(0.0, 0.5 * abs(below[1]) - abs(top[1])), 0.2 * abs(below[1]) + 1e-9)
    above_foot = vote(max(0.0, 0.4 - dist(leg.foot[:2], below[:2]) / length), 0.1)
    cost += 3.5 * outwards * above_foot * vote(max(0.0, 0.45 - first / length), 0.1)
    if leg.ankle >= 0:  # a "knee" on the ground is an ankle
        cost += min(3.0, under((leg.knee[2] - leg.low) / max(top[2] - leg.low, 1e-9), 0.22, 0.03))
    others = [child for child in skeleton.children[leg.bones[0]] if child not in leg.bones]
    cost += 1.5 * any(skeleton.reaches[child] > 0.75 * length * skeleton.extent for child in others)
    says, skipped = skeleton.says[leg.bones[0]], view.says(branch.bones[:start])
    is_upper = Says.THIGH | Says.UPPER_ARM
    return cost + 2.0 * (Says.GIRDLE in says and not says & is_upper) + 1.5 * bool(skipped & is_upper)
