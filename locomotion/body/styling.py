"""Poses a walker's bones as the clips of its styles do. What the route asks for is added to that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import from_vector, slerp, to_vector
from ...maths.vectors import Array, across, apply, multiply, norm, smoothstep, transpose, unapply, unit
from ...skeleton.anatomy.roles import Role
from ..gait.demeanour import Loop
from ..gait.plan import Motion
from .trunk import Trunk
from .walker import Overruled, Walker

_LIVELY = 0.5  # of a full stride: from there on, ears and faces move in full
_MOST_ELBOW = 2.3  # radians


def wear_styles(walker: Walker, motion: Motion) -> Walker:
    """Returns a walker whose turns give way to the styles, for the parts that a clip poses by itself."""
    overruled, scales, poser = dict[str, Overruled](), _sliders(walker), walker.poser
    toes = {
        bone: np.sin(np.pi * foot.swing) ** 2
        for leg, foot in zip(walker.creature.legs, motion.feet, strict=True)
        for bone in leg.toes
    }
    for bone in dict.fromkeys(bone for own in motion.manner.styles for bone in own.demeanour.bones):
        turn, values, share = _mixed(motion, bone, scales.get(bone))
        share, stands = share * toes.get(bone, 1), poser.basis(bone)
        turn = _with_elbow(walker, bone, turn, stands.rotation)
        changed = {
            name: before + (now - before) * share
            for name, before, now in (("location", stands.location, values[:3]), ("scale", stands.scale, values[3:]))
            if not np.allclose(now, before, 1e-4, 1e-5 * walker.creature.skeleton[bone].length)
        }
        poser.set(bone, rotation=slerp(stands.rotation, turn, share), **changed)
        overruled[bone] = Overruled(stands.rotation, turn, share)
    return replace(walker, overruled=overruled)


def riders(walker: Walker, motion: Motion, trunk: Trunk, followers: Mapping[str, Affine]) -> dict[str, Affine]:
    """The `followers`, such as a hand's control, with those that the styles carry along with the body."""
    goals = dict(followers)
    chest = trunk.body @ Affine.about(trunk.chest, walker.build.hips.mean(1, keepdims=True))
    for bone in dict.fromkeys(bone for own in motion.manner.styles for bone in own.demeanour.riders):
        (turn, shift, share), stands = _mixed(motion, bone, walker.amounts.arm_swing), walker.standing(bone)
        before, own = goals.get(bone, trunk.body @ stands) @ stands.inverted(), multiply(chest.linear, turn)
        start = before.carry(stands.origin)
        origin = start + (chest.carry(stands.origin + shift) - start) * share
        goals[bone] = Affine(multiply(slerp(before.linear, own, share), stands.linear), origin)
    return goals


def _loops(motion: Motion, bone: str, scale: Array | float | None) -> Iterator[tuple[Loop, Array, Array, Array]]:
    """Of each style that has the bone: its loop, how far that has got, how much it swings, and its say."""
    for own in motion.manner.styles:
        if loop := own.demeanour.bones.get(bone) or own.demeanour.riders.get(bone):
            if scale is None:
                yield loop, own.share, smoothstep(own.swings, 0, _LIVELY), own.holds
            else:
                yield loop, own.share, own.swings * scale, own.holds * (1 - motion.manner.leaping)


def _mixed(motion: Motion, bone: str, scale: Array | float | None) -> tuple[Array, Array, Array]:
    """The rotation and values that the styles agree on, and their say (F,). With no `scale`, no stride swings it."""
    turn, values, total = np.eye(3)[..., None], np.zeros(1), np.zeros(1)
    for order, (loop, share, swing, say) in enumerate(_loops(motion, bone, scale)):
        own, total = loop.at(share, swing), total + say
        part = say / np.maximum(total, 1e-9)
        turn, values = (slerp(turn, own[0], part), values + (own[1] - values) * part) if order else own
    return turn, values, total


def _sliders(walker: Walker) -> dict[str, Array | float]:
    """What scales the swing of each bone that a stride swings."""
    body, amounts, skeleton = walker.creature.body, walker.amounts, walker.creature.skeleton
    scales: dict[str, Array | float] = {}
    for role in (Role.PELVIS, Role.SPINE, Role.NECK, Role.HEAD, Role.GIRDLE):
        scales |= dict.fromkeys(walker.with_role(role), amounts.twist)
    scales |= dict.fromkeys([*walker.spine, *walker.neck], amounts.twist)
    for arm in body.arms:
        scales |= dict.fromkeys(skeleton.path(arm.root, arm.hand, f"Arm '{arm.name}'"), amounts.arm_swing)
    return scales | dict.fromkeys([body.tail, *skeleton.descendants(body.tail)] if body.tail else [], amounts.tail)


def _with_elbow(walker: Walker, bone: str, turn: Array, stands: Array) -> Array:
    """An elbow's `turn` with its bend scaled, and its roll kept."""
    legs, amount = len(walker.creature.legs), walker.amounts.elbow_bend
    for arm, hinges in zip(walker.parts.limbs[legs:], walker.parts.hinges[legs:], strict=True):
        if bone == arm.chain[min(hinges)] and np.any(amount != 1):
            own = walker.standing(bone)
            along = apply(stands, unit(unapply(own.linear, walker.creature.head(arm.foot) - own.origin)))
            bend = across(to_vector(multiply(turn, transpose(stands))), along)
            most = np.maximum(_MOST_ELBOW / np.maximum(norm(bend), 1e-9), 1)
            return multiply(from_vector(bend * (np.minimum(amount, most) - 1)), turn)
    return turn
