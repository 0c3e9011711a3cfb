"""What people do without being made to. Each is a change from the grabbed pose, so a small drag changes little."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...maths.rotations import arc, distance, slerp
from ...maths.vectors import (
    Array,
    Z,
    across,
    apply,
    clip,
    cross,
    dot,
    flat,
    identity,
    multiply,
    norm,
    smoothstep,
    transpose,
    unapply,
    unit,
)
from ...solvers.tree import Pose
from .balance import Support
from .grab import Grab
from .limbs import HingedLimbs

_SHRUG, _SHRUG_FROM = 0.38, np.radians(92)  # a collarbone rises by this share of the arm's rise past that height
_POSED = np.radians([1, 8])  # an arm that is turned this far from rest counts as posed
_LET_GO, _LET_GO_POSED = (0.0, 0.3), (0.4, 1.4)  # arm lengths of travel over which an elbow takes its natural place
_LEAN_BY_DROP, _LEAN_BY_OVERHANG = 0.75, 1.7  # radians a leg
_STOOP, _MOST_STOOP = 2.2, np.radians(80)
_SEATED = (0.22, 0.38)  # legs from the middle of the support, over which hips come to sit on something
_STRAIGHTENS, _BENT_OVER = (-0.1, 0.35), (0.3, 0.7)  # legs behind the shoulder, and radians
_HANGS = (0.55, 0.85)  # how far down an upper arm points, as it comes to hang
_HANGING = unit(np.array([[0.2], [-0.05], [-1.0]]))
_OFF_THE_RIBS = 0.12
_RELAXED = 0.985  # of an arm's length


@lru_cache(2)
def unposed(limbs: HingedLimbs) -> Array:
    """(L, F): 1 for a limb that lies as it was modelled, and 0 for one that someone has posed."""
    bases, shares = limbs.grab.clip.bases, []
    for reach in limbs.reaches:
        turned = sum(distance(bases[bone].rotation, identity(1)) for bone in (reach.limb.bones[0], *reach.hinges))
        shares.append(np.broadcast_to(1 - smoothstep(np.asarray(turned), *_POSED), limbs.grab.count))
    return np.array(shares)


def kept_swivels(limbs: HingedLimbs, ends: Array) -> Array:
    """(L, F). A knee keeps its swivel. An elbow gives it up as the hand goes far, and soon if nobody chose it."""
    travel, as_modelled = norm(ends - limbs.ends) / limbs.longest, unposed(limbs)
    gone = as_modelled * smoothstep(travel, *_LET_GO) + (1 - as_modelled) * smoothstep(travel, *_LET_GO_POSED)
    swivels: Array = limbs.strays * (1 - gone * limbs.is_arm)
    return swivels


def collarbone_lift(limbs: HingedLimbs, order: int, end: Array) -> Array:
    """The rotation vector (3, F) that goes with bringing that arm's wrist to `end` (3, F)."""
    grab, axes = limbs.grab, limbs.axes[:, :, order]

    def lift(wrist: Array) -> Array:
        local = unapply(axes, wrist - limbs.roots[:, order]) / limbs.longest[order]
        rise = np.arccos(clip(-local[2] / np.maximum(norm(local), 0.7), -1, 1))
        return clip(rise - _SHRUG_FROM, 0, np.pi)

    # It comes down by no more than it is up.
    lifting, girdle = cross(axes[:, 0], axes[:, 2]), grab.index.get(limbs.reaches[order].limb.girdle, 0)
    raised = np.maximum(dot(grab.axes[:, 0, girdle], axes[:, 2]) * limbs.reaches[order].limb.side, 0)
    turn: Array = np.maximum(_SHRUG * (lift(end) - lift(limbs.ends[:, order])), -raised) * lifting
    return turn


def squat(grab: Grab, support: Support, hips: Array, step: Array) -> tuple[Array, Array]:
    """As the `hips` (3, F) take that step: how much further the trunk tips forwards, and how far it must balance.

    Hips that are well clear of the feet sit on something, so the trunk comes upright again.
    """
    physique = grab.physique
    pelvis, stance = physique.pelvis or grab.names[1], physique.standing.stance
    stands_at = (stance.world(pelvis).origin - stance.armature.carry(physique.floor))[2] / physique.size
    back = cross(Z, support.left)

    def lean_at(place: Array) -> tuple[Array, Array]:
        apart = across(place - support.middle, Z)
        standing = 1 - smoothstep(norm(apart), *_SEATED)
        drop = np.maximum(stands_at - (place[2] - support.middle[2]), 0)
        behind = np.maximum(dot(apart, back) - 0.08, 0)
        return (_LEAN_BY_DROP * drop + _LEAN_BY_OVERHANG * behind) * standing, standing

    (before, _), (after, standing) = lean_at(hips), lean_at(hips + step)
    return after - before, standing


def stoop(limbs: HingedLimbs, order: int, end: Array) -> Array:
    """(F,): how far a trunk tips forwards to bring that arm's wrist to `end` (3, F), which is below its reach."""
    apart, forward = end - limbs.roots[:, order], -limbs.axes[:, 1, order]
    short = np.maximum(norm(apart) - limbs.longest[order], 0) * np.maximum(-unit(apart)[2], 0)
    # Whoever is bent over already, or reaches behind, crouches instead.
    room = np.maximum(_MOST_STOOP - np.arccos(clip(limbs.axes[2, 2, order], -1, 1)), 0)
    lean: Array = room * np.tanh(_STOOP * short / _MOST_STOOP) * smoothstep(dot(flat(apart), forward), -0.3, 0.1)
    return lean


def rising(limbs: HingedLimbs, order: int, end: Array) -> Array:
    """(F,): how far a trunk that is bent over straightens, as that arm's wrist goes up behind it to `end` (3, F)."""
    back, up = limbs.axes[:, 1, order], limbs.axes[2, 2, order]
    now, then = (dot(own - limbs.roots[:, order], back) for own in (end, limbs.ends[:, order]))
    share = np.maximum(smoothstep(now, *_STRAIGHTENS) - smoothstep(then, *_STRAIGHTENS), 0)
    bent: Array = np.arctan2(np.maximum(back[2], 0), up) * (back[2] > 0)
    return np.asarray(bent * share * smoothstep(bent, *_BENT_OVER))


def hanging(limbs: HingedLimbs, pose: Pose, lowered: Array | float) -> tuple[Array, Array]:
    """For limbs with no aim, in a single pose: their turns (3, 3, L, F) about their roots, and their spans (L, F).

    An arm that hung still hangs, and one that lay as it was modelled is `lowered` by that share. Others ride along.
    """
    carried = pose.frames[:, :, limbs.carriers, 0]
    before, after = limbs.axes, multiply(carried, limbs.axes)
    up, line = Z[:, None], unit(limbs.ends - limbs.roots)
    # The carrier's turn, less all that tips it.
    lefts = [unit(across(axes[:, 0], up), axes[:, 0]) for axes in (before, after)]
    heading = arc(*lefts)
    hangs = smoothstep(-unit(limbs.middles - limbs.roots)[2], *_HANGS) * limbs.is_arm
    falls = unposed(limbs) * lowered * limbs.is_arm * smoothstep(before[2, 2], 0.5, 0.8)
    wanted = unit(apply(heading, line + falls * (apply(before, _HANGING[:, None]) - line)))
    # It may hang across the front of a chest that is bent over, but not through its side.
    outward = np.minimum(dot(line, before[:, 0]), _OFF_THE_RIBS) - 2 * np.maximum(-dot(wanted, after[:, 1]) - 0.15, 0)
    wanted = unit(wanted + after[:, 0] * np.maximum(outward - dot(wanted, after[:, 0]), 0))
    loose = multiply(arc(apply(heading, line), wanted), heading)
    turns = multiply(slerp(identity(1, 1), multiply(loose, transpose(carried)), np.maximum(hangs, falls)), carried)
    return turns, limbs.spans + falls * (np.maximum(_RELAXED * limbs.longest, limbs.shortest) - limbs.spans)
