"""How a pick-up came out, as Blender plays it."""

from __future__ import annotations

import numpy as np

from ...errors import Code, Notice
from ...maths.batches import take, widen
from ...maths.rotations import distance
from ...maths.vectors import (
    Array,
    apply,
    dot,
    multiply,
    norm,
    transpose,
    unit,
)
from ...rig.ik.puppet import Tip
from ...rig.scene.channels import Place
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.motion import Motion
from ...skeleton.ik.grasp import centre_of
from ...skeleton.ik.hand import Hand
from ...skeleton.ik.limb_ik import Target
from ..report import angle_text, frames_text, length_text
from .plan import RIDES, TOUCHES, Plan

_UPRIGHT = np.radians(5)
# The most that a joint's step may change from one frame to the next, in legs, and that a bone's turn may, in radians.
_JOLTS, _FLIPS = 0.25, np.radians(50)
_AT_RATE = 24  # frames a second; at lower rates those grow
_MOST_WRIST_BEND = np.radians(85)  # about the end of an adult's range, flexed or extended
_GRAZES = 0.15  # the share of a prop's or a hand's size by which it may go into something


def measure(plan: Plan, kept: dict[Tip, Target]) -> tuple[float, list[Notice]]:
    """The widest gap at a palm as the prop is taken or put down, and what went amiss. `kept` are the pins' tracks."""
    timing, is_put_down = plan.timing, bool(plan.request.settings.put_down)
    shown = plan.read(plan.joints | {tip.place for tip in kept} | {Place(plan.prop)})
    notices = [*_slips(plan, shown, kept), *_jerks(plan, shown), *_strains(plan, shown), *_collisions(plan, shown)]
    hand = plan.rigid(plan.tips[0].at(shown)).linear
    turned = hand[..., timing.end] @ hand[..., timing.start].T
    if is_put_down and np.arccos(np.clip(turned[2, 2], -1, 1)) > _UPRIGHT:
        notices.append(Notice(f"{plan.subject}: the prop is put down at a tilt. Free the wrist", Code.OUT_OF_REACH))
    return float(plan.gaps(shown)[:, [timing.start, timing.end][: 1 + is_put_down]].max()), notices


def _warning(plan: Plan, frames: Array, what: str, remedy: str, code: Code = Code.OUT_OF_REACH) -> list[Notice]:
    """None if there are no such `frames`."""
    if not len(frames):
        return []
    return [Notice(f"{plan.subject}: {what} on {frames_text(frames.astype(int).tolist())}. {remedy}", code)]


def _slips(plan: Plan, shown: Motion, kept: dict[Tip, Target]) -> list[Notice]:
    held, notices = slice(plan.timing.start, plan.timing.end + 1), []
    first, *others = [take(plan.rigid(tip.at(shown)), held) for tip in plan.tips]
    remedy = "Bring the prop and the body closer together"
    for other, hand in zip(others, plan.hands[1:], strict=True):
        palm = first.inverted().carry(other.carry(hand.palm))
        slip = norm(palm - palm[:, :1])
        what = f"'{hand.limb.end}' leaves the prop by up to {length_text(plan.scene, slip.max())}"
        notices += _warning(plan, plan.held[slip > TOUCHES * plan.size], what, remedy)
    for tip, target in kept.items():
        slip = widen(norm(tip.at(shown).origin - target.position), len(plan.frames))
        what = f"'{tip.place.bone}' slips by up to {length_text(plan.scene, slip.max())}"
        notices += _warning(plan, plan.frames[slip > RIDES * plan.size], what, remedy)
    return notices


def _jerks(plan: Plan, shown: Motion) -> list[Notice]:
    """Only those that the pick-up added."""
    jerks, slower = np.zeros(len(plan.frames) - 2, bool), max(_AT_RATE / scene_fps(plan.scene), 1)
    for place in plan.joints:
        new, old = (plan.rigid(motion.world(place)) for motion in (shown, plan.own))
        added = multiply(transpose(old.linear), new.linear)
        jerks |= norm(np.diff(new.origin - old.origin, 2)) > _JOLTS * plan.size * slower**2
        jerks |= np.abs(np.diff(distance(added[..., 1:], added[..., :-1]))) > _FLIPS * slower
    remedy = "Slow the body down there, give it more frames, or bring the prop closer"
    return _warning(plan, plan.frames[1:-1][jerks], "the body jerks", remedy, Code.POSE_JUMPS)


def _strains(plan: Plan, shown: Motion) -> list[Notice]:
    notices = []
    for hand in plan.hands:
        bend, own = (_wrist_bend(plan, motion, hand) for motion in (shown, plan.own))
        what = f"'{hand.limb.end}' bends by up to {angle_text(bend.max())} at the wrist"
        remedy = "Pose the hand on the prop as it should take it, or put it down nearer the height that it came from"
        notices += _warning(plan, plan.frames[bend > max(_MOST_WRIST_BEND, own.max() + _UPRIGHT)], what, remedy)
    return notices


def _wrist_bend(plan: Plan, motion: Motion, hand: Hand) -> Array:
    """(F,), in radians."""
    elbow, wrist = (plan.rigid(motion.world(Place(plan.rig, bone))) for bone in (hand.limb.hinges[0], hand.limb.end))
    cosine = dot(unit(wrist.origin - elbow.origin), apply(wrist.linear, hand.axes[:, 0]))
    bend: Array = np.arccos(np.clip(cosine, -1, 1))
    return bend


def _collisions(plan: Plan, shown: Motion) -> list[Notice]:
    """Of the palms with the prop, and of the prop with what it is put on. Both are taken a little small."""
    timing, count, notices = plan.timing, len(plan.frames), []
    prop = shown.world(Place(plan.prop)).widened(count)
    moved = prop @ take(prop, np.array([timing.start])).inverted()
    for hand, tip in zip(plan.hands, plan.tips, strict=False):
        palm = plan.rigid(tip.at(shown)).carry(hand.palm - hand.axes[:, 1] * _GRAZES * hand.length)
        crosses = plan.shape.crossings(moved.inverted().carry(palm))
        crosses[: max(plan.way.first, 0)] = crosses[plan.way.last :] = False
        what = f"'{hand.limb.end}' goes through '{plan.prop.name}'"
        notices += _warning(plan, plan.frames[1:][crosses], what, "Animate the hand to that side of it")
    if plan.table:
        place = Place(plan.request.settings.put_down)
        table, centre = plan.own.world(place).widened(count), centre_of(plan.shape)
        onto = take(table, np.array([timing.end])) @ table.inverted() @ moved
        corners = centre + (plan.shape.corners - centre) * (1 - 2 * _GRAZES)
        crosses = np.any([plan.table.crossings(onto.carry(own[:, None])) for own in corners.T], 0)
        what = f"'{plan.prop.name}' goes through '{place.ob.name}'"
        frames = plan.held[1:][crosses[timing.start : timing.end]]
        notices += _warning(plan, frames, what, "Leave more room between that and the body")
    return notices
