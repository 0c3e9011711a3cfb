"""Puts a clip on the ground: carries it along, locks its feet, and fits its body to them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import arc, yawed
from ...maths.signals import smooth, smooth_ends
from ...maths.vectors import Array, Z, apply, flat, multiply, norm, smoothstep, transpose
from ...skeleton.clip import Clip
from ...skeleton.poser import Poser
from ..contacts.contact import Contact
from ..creature import Creature, Leg
from .body import calm_reach, follow_ground, footing, knee_side
from .foot import Placing, plant_foot
from .legs import FootGoal, fit_body, hips_of, pose_legs
from .locking import Locked


@dataclass(frozen=True)
class Planted:
    """For each leg that was planted, by index: its contacts as they now hold, and its lock. gaps (L, F)."""

    contacts: dict[int, list[Contact]]
    locks: dict[int, Locked]
    gaps: Array


def carried_bones(creature: Creature) -> list[str]:
    """Controls that must go with the body, though they do not hang from it."""
    bones = [pole for leg in creature.legs for pole in leg.poles]
    bones += [bone for arm in creature.body.arms if arm.control for bone in (arm.control, *arm.poles)]
    return list(dict.fromkeys(bones))


def bones_to_read(creature: Creature) -> list[str]:
    return [*carried_bones(creature), *creature.top_bones, *(leg.carried for leg in creature.legs)]


def plant_clip(
    poser: Poser, creature: Creature, clip: Clip, contacts: dict[int, list[Contact]], placing: Placing
) -> Planted:
    """Plant the legs that `contacts` has. The body moves only if that is all of them."""
    whole, fps, size = len(contacts) == len(creature.legs), placing.fps, creature.build.size
    start = {bone: clip.track(bone) for bone in ("", *clip.known)}
    locks, held, goals = {}, {}, []
    for index, own in contacts.items():
        locks[index], held[index] = plant_foot(poser, creature, index, start, own, placing)
        goals.append(_foot_goal(creature.legs[index], start, locks[index], placing, size))

    if whole:
        _carry_body(poser, creature, start, np.array([lock.ground for lock in locks.values()]), placing)
    goals, drop = fit_body(poser, creature, goals, (0.32 if placing.lurches else 0.25) * fps, lower=whole)
    hips = hips_of(poser, goals).swapaxes(0, 1)
    goals = [_eased_knee(*leg, drop, placing) for leg in zip(goals, locks.values(), hips, strict=True)]
    goals, _ = fit_body(poser, creature, goals, 0.15 * fps, lower=whole)
    if whole and (followers := carried_bones(creature)):
        along = poser.world(creature.body.bone) @ start[creature.body.bone].inverted()
        poser.put({bone: along @ start[bone] for bone in followers})

    gaps, wanted = pose_legs(poser, creature, goals, 0.25 * fps), list(goals)
    for _ in range(3):
        # Under keyed, uneven scale a foot changes shape as it turns, which moves its contact points.
        misses = [_miss(poser, goal, own) for goal, own in zip(wanted, held.values(), strict=True)]
        if max(norm(miss).max() for miss in misses) < 2e-4 * size or gaps.max() > 0.01 * size:
            break
        goals = [goal.shifted(miss) for goal, miss in zip(goals, misses, strict=True)]
        gaps = pose_legs(poser, creature, goals, 0.25 * fps)
    return Planted(held, locks, gaps)


def _stretch(leg: Leg, start: dict[str, Affine]) -> tuple[Array, Array, Array]:
    """In the clip: the joints (3, K, F) from hip to ankle, the distance between those two, and the length (F,)."""
    joints = np.stack([*(start[bone].origin for bone in leg.chain), start[leg.chain[-1]].carry(leg.point)], 1)
    return joints, norm(joints[:, -1] - joints[:, 0]), norm(np.diff(joints, axis=1)).sum(0)


def _foot_goal(leg: Leg, start: dict[str, Affine], lock: Locked, placing: Placing, size: float) -> FootGoal:
    joints, span, length = _stretch(leg, start)
    goal = FootGoal(leg, start, lock.move @ placing.carry, footing(lock.swing), np.sin(np.pi * lock.swing), span)
    if placing.lurches and joints.shape[1] - (not leg.point.any()) == 3:  # a keyed knee may wander while straight
        side = knee_side(joints[:, 0], joints[:, 1], joints[:, -1], 0.4 * placing.fps)
        goal = replace(goal, pole_side=None if side is None else apply(placing.carry.linear, side))
    # Where the foot has moved far, there is no pose to be true to, and the knee keeps a safe bend.
    moved = norm(flat(goal.ankle - placing.carry.carry(joints[:, -1]))) / size
    safe = smooth(smoothstep(moved, 0.02, 0.07), 0.2 * placing.fps)
    # A knee may straighten only part of the way that it has left, as it snaps near the end.
    reach = np.minimum(span + 0.6 * (length - span), length * (1 - (0.04 if placing.lurches else 0.015) * safe))
    return replace(goal, reach=reach, free=goal.free * (0.1 + 7 * safe))


def _eased_knee(goal: FootGoal, lock: Locked, hip: Array, drop: Array, placing: Placing) -> FootGoal:
    """The goal for a `hip` (3, F) that has come down by `drop` (F,), such that the knee takes no jolt."""
    (joints, was, length), fps = _stretch(goal.leg, goal.start), placing.fps
    # A foot that swings high comes down with the body, or its knee would fold further than in the clip.
    folded = np.maximum(smooth(2 * (was - norm(goal.ankle - hip)), 0.2 * fps) * placing.lurches, 0.7 * drop)
    folded *= smooth(1 - smoothstep(was / length, 0.75, 0.95), 0.15 * fps)
    goal = goal.shifted(-Z * folded * lock.room / (np.hypot(folded, 1.1 * lock.room) + 1e-30))
    goal = replace(goal, reach=calm_reach(norm(goal.ankle - hip), was, length, 0.12 * fps), free=1e-3 * goal.free)
    if goal.pole_side is None:
        return goal
    swing = arc(apply(placing.carry.linear, joints[:, -1] - joints[:, 0]), goal.ankle - hip)
    return replace(goal, pole_side=apply(swing, goal.pole_side))


def _miss(poser: Poser, goal: FootGoal, contacts: list[Contact]) -> Array:
    """(3, F): from where each contact's point is to where it should be."""
    miss, first = np.zeros((3, len(poser.frames))), int(poser.frames[0])
    if goal.leg.control:
        return miss
    for contact in contacts:
        during = slice(contact.start - first, contact.end - first + 1)
        was, now = (
            Affine(world.linear[..., during], world.origin[:, during]).carry(contact.point)
            for world in (goal.start[contact.bone], poser.world(contact.bone))
        )
        miss[:, during] = Affine(goal.move.linear[..., during], goal.move.origin[:, during]).carry(was) - now
    return miss


def _carry_body(poser: Poser, creature: Creature, start: dict[str, Affine], grounds: Array, placing: Placing) -> None:
    body = creature.body.bone
    floor, tilt = follow_ground(creature.build.homes, grounds, 0.4 * placing.fps)
    carry = Affine(placing.carry.linear, placing.carry.origin + Z * floor)
    if placing.travels:
        free = "" not in creature.body.constrained
        poser.put({bone: carry @ start[bone] for bone in ([""] if free else creature.top_bones) if bone != body})
    placed = start[body]
    if placing.lurches:  # once the feet are held, the knees would take up each of the body's own jolts
        placed = Affine(placed.linear, smooth_ends(placed.origin, 0.16 * placing.fps))
    placed = carry @ placed
    if not creature.build.is_biped:
        hips = np.stack([carry.carry(start[leg.chain[0]].origin) for leg in creature.legs], 1)
        ahead = (hips * creature.build.hips[0, :, None]).sum(1)
        heading = yawed(np.arctan2(ahead[1], ahead[0]))
        turn, middle = multiply(multiply(heading, tilt), transpose(heading)), hips.mean(1)
        placed = Affine.about(turn, middle) @ placed
    poser.put({body: placed}, rotate=placing.travels or not creature.build.is_biped)
