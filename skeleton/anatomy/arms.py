"""Reads a branch, in any pose, as two long bones and a short end: an arm, or a person's leg."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import dist

from ..bone import Point
from .legs import NO_LIMB
from .scoring import off, over, ratio, under
from .view import Branch, View
from .words import Says

_MOST_GIRDLE_BONES = 3
_MOST_LINKS = 8  # from shoulder to wrist, with twist bones
_FOREARM = -0.08  # the logarithm of a forearm's length over its upper arm's


@dataclass(frozen=True)
class TwoLinks:
    """`start`, `hinge` and `wrist` count along the branch. `shape` scores its proportions, `as_arm` all the rest.

    The wrist is past the branch's last bone if the limb ends with its forearm.
    """

    branch: Branch
    start: int
    hinge: int
    wrist: int
    length: float
    shape: float
    as_arm: float

    @property
    def root(self) -> int:
        return self.branch.bones[self.start]

    @property
    def hand(self) -> int:
        return self.branch.bones[self.wrist if self.wrist < len(self.branch.bones) else self.hinge]

    @property
    def shoulder(self) -> Point:
        return self.branch.points[self.start]


def propose_two_links(view: View) -> list[TwoLinks]:
    """Every way to read a limb so."""
    options, seen = [], set[tuple[int, int]]()
    # The farthest end comes first, so that a wrist is judged by its longest finger.
    for branch in sorted(view.branches, key=lambda branch: -branch.along[-1]):
        for start, wrist in _spans(view, branch):
            key = (branch.bones[start], branch.bones[wrist] if wrist < len(branch.bones) else -branch.bones[-1])
            if key not in seen:
                seen.add(key)
                options.append(_read(view, branch, start, wrist))
    return options


def _spans(view: View, branch: Branch) -> Iterator[tuple[int, int]]:
    last = len(branch.bones) - int(view.skeleton.markers[branch.bones[-1]])
    for start in range(min(last - 1, _MOST_GIRDLE_BONES + 1)):
        for wrist in range(start + 2, min(last, start + _MOST_LINKS) + 1):
            if branch.twists.isdisjoint((start, wrist)):
                yield start, wrist


def _read(view: View, branch: Branch, start: int, wrist: int) -> TwoLinks:
    skeleton, along, bones = view.skeleton, branch.along, branch.bones
    is_known = wrist < len(along)
    hinge = branch.middle(start, wrist) if is_known else wrist - 1
    upper = along[hinge] - along[start]
    lower = along[wrist] - along[hinge] if is_known else upper
    length = max(upper + lower, 1e-9)
    has_hand = wrist < len(bones) and not skeleton.markers[bones[wrist]]
    beyond = skeleton.reaches[bones[wrist]] / skeleton.extent if has_hand else 0.0

    cost = off(ratio(lower, upper), _FOREARM, 0.3) + over(beyond / length, 0.45, 0.12)
    cost += over(along[start] / length, 0.45, 0.12) + (0.0 if has_hand else 1.2 if is_known else 2.0)
    # A feather is no hand, while the rest of the wing goes on past it.
    cost += min(3.0, over(ratio(skeleton.reaches[bones[start]] / skeleton.extent, length + beyond), 0.3, 0.15))
    if has_hand:  # a twist bone stops short of the hand beside it
        siblings = skeleton.children[bones[wrist - 1]]
        farthest = max(dist(view.heads[:, bone], branch.points[wrist - 1]) for bone in siblings)
        cost += min(1.5, over((farthest - along[wrist] + along[wrist - 1]) / length, 0.05, 0.05))
    for at in {*range(start + 1, wrist)} - {hinge} - branch.twists:
        cost += 0.6 + over(branch.bends[at], 0.02, 0.05)  # only a straight joint can be one that divides a bone
    return TwoLinks(branch, start, hinge, wrist, length, -cost, _as_arm(view, branch, start, hinge, wrist, length))


def _as_arm(view: View, branch: Branch, start: int, hinge: int, wrist: int, length: float) -> float:
    skeleton, bones = view.skeleton, branch.bones

    def fingers(at: int) -> int:
        return sum(not skeleton.twists[child] for child in skeleton.children[bones[at]]) if at < len(bones) else 0

    def says(at: int) -> Says:
        return skeleton.says[bones[at]] if at < len(bones) else Says.NOTHING

    score = 2.0 * (fingers(wrist) > 2) + 0.7 * (fingers(wrist) == 2) + 1.0 * (fingers(wrist - 1) > 2)
    score -= under(ratio(abs(branch.points[start][1]), length), ratio(0.2, 1), 0.25)
    score += 1.5 * (Says.UPPER_ARM in says(start)) + (Says.FOREARM in says(hinge)) + 1.5 * (Says.HAND in says(wrist))
    score -= 2.0 * bool(says(start) & (Says.FOREARM | Says.HAND | Says.FINGER)) + 1.0 * (Says.GIRDLE in says(start))
    score -= 8.0 * bool(view.says(bones[start : wrist + 1]) & NO_LIMB)
    return score - 2.5 * skeleton.lacks_skin(bones[start])
