"""Poses a walker's trunk: pelvis, spine and shoulders as its gait has them, as high as its legs then carry it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...maths.affine import Affine
from ...maths.rotations import arc, from_vector, to_vector
from ...maths.signals import smooth
from ...maths.vectors import Array, X, Z, apply, bend_vectors, dot, multiply, norm, transpose, unapply
from ..gait.plan import Motion
from .walker import Walker

_COLLAR = 0.35  # of the shoulders' turn on the hips, which the collarbones take
_BLADE, _MOST_GLIDE = 0.45, 0.4  # of a foreleg's swing, which an upright shoulder blade takes; and radians
_LEVEL_TRUNK = 0.4  # of a person's roll, for a biped that carries its trunk level


@dataclass(frozen=True)
class Trunk:
    """`body` carries creature space to the world. `roots` (3, L, F) are the legs' first joints there.

    `chest` (3, 3, F) is the chest's turn on the body, and `shoulders` that of a biped's line of shoulders.
    """

    body: Affine
    roots: Array
    chest: Array
    shoulders: Array

    def moved(self, move: Affine) -> Trunk:
        roots = apply(move.linear[:, :, None], self.roots) + move.origin[:, None]
        return Trunk(move @ self.body, roots, self.chest, self.shoulders)


def pose_trunk(walker: Walker, motion: Motion) -> Trunk:
    """With the hips and shoulders where the gait has them for legs that stand as they do at rest."""
    creature, build, manner, poser = walker.creature, walker.build, motion.manner, walker.poser
    tilts = _LEVEL_TRUNK + (1 - _LEVEL_TRUNK) * walker.uprightness if build.is_biped else 1
    pelvis, chest = (from_vector(turn * [[tilts], [tilts**0.3], [1]]) for turn in (manner.pelvis, manner.chest))
    # On a slope an upright body stays above its feet, rather than square to them.
    middle = build.hips.mean(1, keepdims=True)
    over = apply(motion.slope, middle + Z * build.rise) if build.is_splayed else middle + Z * build.rise
    homes = [build.hips[:, pair].mean(1, keepdims=True) for pair in build.pairs]
    places = [
        motion.travel.carry(over + apply(motion.slope, home - middle) + manner.shifts[:, index] - Z * manner.crouch)
        for index, home in enumerate(homes)
    ]
    turn = multiply(motion.travel.linear, multiply(motion.slope, multiply(pelvis, from_vector(manner.carriage))))
    body = Affine(turn, places[0] - apply(turn, homes[0]))
    poser.put({creature.body.bone: body @ walker.standing(creature.body.bone)})

    twist = to_vector(multiply(transpose(pelvis), chest)) * (bool(walker.spine) and not build.is_splayed)
    collars = [bone for arm in creature.body.arms if build.is_biped and (bone := walker.girdle(arm.root))]
    collar = twist * (X + Z) * _COLLAR * (len(collars) == 2)
    for bone in walker.spine if twist.any() else ():
        walker.turn(bone, from_vector((twist - collar) / len(walker.spine)))
    for bone, side in zip(collars, _sides(walker, collars), strict=True):
        walker.turn(bone, from_vector(collar + X * side * manner.shrug))
    for index in build.pairs[-1].tolist() if len(build.pairs) > 1 else ():
        _glide(walker, motion, index)

    roots = poser.heads([leg.chain[0] for leg in creature.legs], creature.body.bone)
    return _put_at(walker, Trunk(body, roots, from_vector(twist - collar), from_vector(twist)), places)


def on_its_legs(walker: Walker, trunk: Trunk, motion: Motion, ankles: Array, spans: Array) -> Trunk:
    """Slowly raised or lowered, so that on average its planted legs have `spans` (L, F) to `ankles` (3, L, F)."""
    build, apart = walker.build, trunk.roots - ankles
    if build.is_splayed:
        return trunk
    rises = np.sqrt(np.maximum(spans**2 - dot(apart[:2], apart[:2]), (0.6 * spans) ** 2)) - apart[2]
    loads = np.array([foot.planted for foot in motion.feet]) * (1 - motion.manner.leaping) + 1e-6
    places = []
    for pair in build.pairs:
        rise = smooth((rises * loads)[pair].sum(0), walker.period) / smooth(loads[pair].sum(0), walker.period)
        places.append(trunk.roots[:, pair].mean(1) + Z * rise * (1 - motion.manner.leaping))
    return _put_at(walker, trunk, places)


def _put_at(walker: Walker, trunk: Trunk, places: list[Array]) -> Trunk:
    """With its hips at the first place (3, F) and its shoulders towards the second, if there is one."""
    now = [trunk.roots[:, pair].mean(1) for pair in walker.build.pairs]
    turn = arc(now[-1] - now[0], places[-1] - places[0])
    return trunk.moved(Affine(turn, places[0] - apply(turn, now[0])))


def _sides(walker: Walker, bones: list[str]) -> list[float]:
    ends = [walker.creature.skeleton.descendants(bone)[-1] for bone in bones]
    return [float(np.sign(walker.creature.head(end)[1, 0])) for end in ends]


def _glide(walker: Walker, motion: Motion, index: int) -> None:
    """Turn a foreleg's shoulder blade, which swings with the leg."""
    root, shape = walker.creature.legs[index].chain[0], walker.build.legs[index]
    if not (blade := walker.girdle(root)):
        return
    lever = walker.creature.head(root) - walker.creature.head(blade)
    foot = unapply(motion.travel.linear, motion.feet[index].base - motion.travel.origin)
    swing = smooth(foot[0] - shape.home[0], 0.15 * walker.period) / shape.hip[2]
    turn = bend_vectors(lever, lever + motion.manner.glides[:, index] + X * swing * _BLADE * np.maximum(-lever[2], 0))
    turn *= 1 - sum(own.holds for own in motion.manner.styles if blade in own.demeanour.bones)
    walker.turn(blade, from_vector(turn * _MOST_GLIDE / np.hypot(norm(turn), _MOST_GLIDE)))
