"""Puts the fit's result on a skeleton: on its own bones, on loose feet, or through controls."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.signals import bridged
from ...maths.vectors import Array, multiply, norm, transpose
from ...progress import Work
from ...skeleton.poser import Poser
from ..contacts.contact import Contact
from ..creature import Creature, Leg
from ..legs import FootGoal, pose_legs
from .problem import END, TOE
from .reference import toe_bones, toe_key

_WITHIN = 1e-4  # of a leg


@dataclass(frozen=True)
class FittedLimb:
    """`moves` carry each link, the END and the TOE from the clip to the result. `contacts` count the clip's samples.

    What the limb hangs from has turned by `mount` (3, 3, 1 or F). The rest is as a `FootGoal`'s.
    """

    leg: Leg
    hinges: tuple[int, ...]
    moves: dict[int, Affine]
    contacts: list[Contact]
    mount: Array
    control_move: Affine | None = None
    keeps_bends: bool = False


def pose_limbs(
    poser: Poser,
    creature: Creature,
    start: Mapping[str, Affine],
    limbs: list[FittedLimb],
    fps: float,
    within: float = _WITHIN,
) -> Work[Array]:
    """`start` has the clip's bones in the world. The trunk is posed already. Returns the ends' misses: (L, F).

    They are keyed to `within` that share of a leg.
    """
    goals = []
    for limb in limbs:
        leg, moves = limb.leg, limb.moves
        for joint in () if leg.control else (0, *limb.hinges):
            above = moves[joint - 1].linear if joint else limb.mount
            turn = multiply(transpose(above), moves[joint].linear)
            poser.turn(leg.chain[joint], start[leg.chain[joint]].linear, turn)
        if toe_key(leg) and not limb.control_move:
            turn = multiply(transpose(moves[END].linear), moves[TOE].linear)
            poser.turn(toe_key(leg), start[leg.bones.toe].linear, turn)
        held = np.zeros(len(poser.frames))
        for contact in limb.contacts:
            held[contact.during] = 1
        # A loose foot stays as far from its leg as the clip has it.
        ankle = start[leg.foot].inverted().carry(start[leg.chain[-1]].carry(leg.point)) if leg.loose else leg.ankle
        goals.append(
            FootGoal(replace(leg, ankle=ankle), start, moves[END], held, 1 - held, limb.control_move, limb.keeps_bends)
        )
    yield 0.4
    size, gaps = creature.build.size, pose_legs(poser, creature, goals, 0.25 * fps, within)
    for _ in range(3):
        yield 0.9
        # Under keyed, uneven scale a foot changes shape as it turns, which moves its contact points.
        misses = [_miss(poser, start, limb) for limb in limbs]
        wrong = [index for index, miss in enumerate(misses) if norm(miss).max() > 2 * _WITHIN * size]
        if not wrong or gaps.max() > 0.01 * size:
            break
        for index in wrong:
            goals[index] = goals[index].shifted(misses[index])
        gaps[wrong] = pose_legs(poser, creature, [goals[index] for index in wrong], 0.25 * fps, within)
    return gaps


def _miss(poser: Poser, start: Mapping[str, Affine], limb: FittedLimb) -> Array:
    """(3, F): from where each contact's point is to where it should be. Between contacts it goes evenly."""
    count = len(poser.frames)
    miss, known = np.zeros((3, count)), np.zeros(count, bool)
    if limb.leg.control or not limb.contacts:
        return miss
    worlds = {bone: poser.world(bone).widened(count) for bone in {contact.bone for contact in limb.contacts}}
    for contact in limb.contacts:
        move = limb.moves[TOE if contact.bone in toe_bones(limb.leg, poser.skeleton) else END]
        wanted = take(move, contact.during).carry(
            take(start[contact.bone].widened(count), contact.during).carry(contact.point)
        )
        miss[:, contact.during] = wanted - take(worlds[contact.bone], contact.during).carry(contact.point)
        known[contact.during] = True
    return bridged(miss, known)
