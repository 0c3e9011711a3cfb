"""Finds a creature in a skeleton, by taking the best of the whole readings that are proposed for it."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import dist

import numpy as np

from ...errors import Code, Notice
from ...maths.vectors import Array
from .facing import facing_votes
from .legs import LegReading, without_hip_bone, without_shoulder_blade
from .proposing import propose_readings
from .reading import Reading
from .standing import StandingSkeleton
from .symmetry import find_mirror
from .trunk import find_body, find_head_and_tail
from .view import View
from .words import Says

UP = np.array([0.0, 0.0, 1.0])
LEAST_SCORE = -4.0  # below it, a reading is no creature at all
_WEAK = -1.0  # below it, even the best reading is a doubt
_CLOSE = 1.0  # a reading that scores within this of the best is told as a doubt
_HUMAN_BUILD = -1.0  # what the proportions alone must score for a person
_PLAINLY = 3.0  # a person who plainly lies or crawls does not stand, even where that is asked for
_SURE_FACING = 0.9


@dataclass(frozen=True)
class FoundLeg:
    """Bones by index. A `pointed` leg stands on the end of its `foot` bone; others stand on that bone's sole."""

    root: int
    foot: int
    toe: int
    pointed: bool


@dataclass
class Found:
    """Legs come hind first, left before right. Arms are their upper arms and hands. Bones not found are -1.

    `forward` and `left` (3,) are in the world. If it does not `stand`, it is a person in some other pose, and only
    `left` holds. `as_person` is such a reading of the same legs, if they have a person's proportions.
    `doubts` are for the user.
    """

    legs: list[FoundLeg]
    forward: Array
    left: Array
    body: int = -1
    chest: int = -1
    head: int = -1
    tail: int = -1
    arms: list[tuple[int, int]] = field(default_factory=list)
    doubts: list[Notice] = field(default_factory=list)
    score: float = 0.0
    stands: bool = True
    as_person: Found | None = None


def find_creature(skeleton: StandingSkeleton, up: Array = UP, must_stand: bool = False) -> Found | None:
    """The best reading of the pose as it is, with the unit vector `up` (3,) pointing away from the floor."""
    if len(skeleton.names) < 4 or not skeleton.extent > 0:
        return None
    mirror = find_mirror(skeleton)
    on_its_side = abs(mirror.normal @ up) > 0.5
    if on_its_side:
        up = np.cross(mirror.normal, np.eye(3)[np.abs(mirror.normal).argmin()])
        up = up / np.linalg.norm(up)
    proposed = propose_readings(View(skeleton, mirror, up))
    people = [reading for reading in proposed if not reading.stands and reading.score > _HUMAN_BUILD]
    readings = [] if on_its_side else [reading for reading in proposed if reading.stands]
    if not must_stand:
        readings = sorted(readings + people, key=lambda reading: -reading.score)
    if not readings or readings[0].score < LEAST_SCORE:
        return None
    if people and people[0].score > readings[0].score + _PLAINLY:
        return None
    found = _name_parts(readings[0])
    roots = {leg.root for leg in found.legs}
    same = [person for person in people if {leg.bones[0] for leg in person.legs} == roots]
    found.as_person = _name_parts(same[0]) if same else None
    found.doubts[:0] = _doubts(readings)
    return found


def _name_parts(reading: Reading) -> Found:
    view, votes = reading.view, facing_votes(reading)
    # With nothing to go by: characters are mostly built facing -Y.
    facing = int(np.sign(votes if abs(votes) > 0.05 else -view.axes[0, 1] or view.axes[0, 0] or 1))
    rows = sorted(reading.rows, key=lambda row: facing * (row[0].hip[0] + row[0].end[0]))
    if len(rows) == 2:
        rows[0] = tuple(without_hip_bone(view, leg) for leg in rows[0])
        rows[1] = tuple(without_shoulder_blade(view, leg, facing) for leg in rows[1])
    legs = [leg for row in rows for leg in sorted(row, key=lambda leg: -facing * leg.knee[1])]
    found = Found(
        legs=[_leg_parts(view, leg, facing if reading.stands else 0, many=len(legs) > 4) for leg in legs],
        forward=facing * view.axes[0],
        left=facing * view.axes[1],
        body=find_body(reading),
        arms=[(arm.root, arm.hand) for arm in reading.arms[::facing]],
        score=reading.score,
        stands=reading.stands,
    )
    found.head, found.tail = find_head_and_tail(reading, found.body, facing)
    shoulders = [root for root, _ in found.arms] or [leg.root for leg in found.legs[2:][-2:]]
    chest = view.skeleton.common_ancestor(shoulders)
    found.chest = chest if chest != found.body else -1
    if abs(votes) < _SURE_FACING:
        found.doubts.append(Notice("Which way it faces is a guess", Code.FACING_GUESSED))
    return found


def _leg_parts(view: View, leg: LegReading, facing: int, many: bool) -> FoundLeg:
    """`facing` is 0 for a body that does not stand, whose toes may point anywhere."""
    bones, points = leg.branch.bones, leg.branch.points
    if many or leg.ankle < 0:
        return FoundLeg(leg.bones[0], bones[-1], -1, True)

    def is_ball(at: int) -> bool:
        joints = [at, *(on for on in range(at, len(bones)) if not view.skeleton.markers[bones[on]])]
        is_ahead = all(facing * (points[on][0] - leg.foot[0]) >= 0 for on in joints)
        # A paw's last bone may start right under the wrist, as long as it then leads ahead.
        leads = at == len(bones) - 1 and facing * (points[-1][0] - points[at][0]) > 0.04 * leg.length
        apart = dist(points[at][:2], leg.foot[:2]) if facing and not leads else dist(points[at], leg.foot)
        return (
            is_ahead
            and apart > 0.04 * leg.length
            and not view.skeleton.markers[bones[at]]
            and Says.HEEL not in view.says([bones[at]])
        )

    toe = next((bones[at] for at in range(leg.ankle + 1, len(bones)) if is_ball(at)), -1)
    return FoundLeg(leg.bones[0], bones[leg.ankle], toe, False)


def _doubts(readings: list[Reading]) -> list[Notice]:
    best, names, doubts = readings[0], readings[0].view.skeleton.names, []
    if best.score < _WEAK:
        doubts.append("Its legs are a guess, as it is like no usual body. Check them in the Creature panel")
    if any(len(row) == 1 for row in best.rows):
        doubts.append("The two sides have different numbers of legs")
    if best.stands and len(best.legs) > 4 and max(leg.low - best.floor for leg in best.legs) > 0.22 * best.size:
        doubts.append("The feet are not level at rest; they were all taken for legs")
    if len(best.legs) == 2 and best.stands and best.arms:
        arm, limb_words = best.arms[0], Says.UPPER_ARM | Says.FOREARM | Says.HAND | Says.LEG | Says.THIGH
        leans = abs(arm.shoulder[0] - best.hips[0]) > 0.4 * dist(arm.shoulder[::2], best.hips[::2])
        has_hocks = len(best.legs[0].branch.hinges(best.legs[0].start, best.legs[0].last_joint)) > 1
        if (leans or has_hocks) and not best.view.says(arm.branch.bones) & limb_words:
            doubts.append(f"'{names[arm.root]}' was taken for an upper arm, but may be a wing")

    def parts(reading: Reading) -> dict[int, str]:
        return {leg.bones[0]: "a leg" for leg in reading.legs} | {arm.root: "an upper arm" for arm in reading.arms}

    own = parts(best)
    for other in [parts(reading) for reading in readings[1:] if reading.score > best.score - _CLOSE]:
        if changed := [bone for bone in (*other, *own) if own.get(bone) != other.get(bone)]:
            bone = changed[0]
            taken = f"was taken for {own[bone]}" if bone in own else "was not taken for a limb"
            doubts.append(f"'{names[bone]}' {taken}, but may {f'be {other[bone]}' if bone in other else 'not be one'}")
            break
    return [Notice(doubt, Code.ANATOMY_GUESSED) for doubt in doubts]
