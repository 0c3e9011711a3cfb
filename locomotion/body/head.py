"""Poses a walker's neck and head."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import about, from_vector, to_vector
from ...maths.vectors import X, Y, Z, angle_between, clip, multiply, norm, transpose, unit
from ..gait.plan import Motion
from ..ground.terrain import Terrain
from .trailing import over_ground
from .trunk import Trunk
from .walker import Walker

_LOW, _CLEAR = 0.6, 0.04  # of a leg


def pose_head(walker: Walker, trunk: Trunk, motion: Motion, terrain: Terrain) -> None:
    """The neck takes out what the trunk has turned, by Steady Head, and adds the gait's own nod."""
    neck, manner, creature = walker.neck, motion.manner, walker.creature
    if not neck:
        return
    # A neck that is carried low at rest has little room to nod.
    raised = unit(creature.head(neck[-1]) - creature.head(neck[0]))[2]
    nod = about(Y, manner.neck * clip(0.3 + raised, 0.3, 1) * (len(neck) > 1))
    level = multiply(motion.travel.linear, from_vector(0.5 * to_vector(motion.slope)))
    body = multiply(trunk.body.linear, from_vector(-manner.carriage))  # a style's neck answers that by itself
    chest = to_vector(multiply(transpose(level), multiply(body, trunk.chest)))
    steady = walker.amounts.steady_head
    turn = multiply(transpose(nod), multiply(from_vector(-chest * steady), from_vector(manner.head)))
    turn = to_vector(turn) + Y * manner.neck * (1 - steady) * (len(neck) > 1)
    # The head takes a nod back by itself, so that the neck stays lowered.
    shared = turn * (X + Z) + Y * (turn[1] + to_vector(nod)[1])
    for bone in neck:
        own = from_vector(shared / len(neck))
        own = multiply(nod, own) if bone == neck[0] else own
        walker.turn(bone, multiply(own, transpose(nod)) if bone == neck[-1] else own)
    _lift_off_ground(walker, motion, terrain)


def _lift_off_ground(walker: Walker, motion: Motion, terrain: Terrain) -> None:
    """Raise the neck of a head that is carried low, where the ground ahead rises."""
    neck, size = walker.neck, walker.build.size
    bones = [
        bone for bone in (neck[-1], *walker.creature.skeleton.descendants(neck[-1])) if bone in walker.parts.outline
    ]
    skins = [walker.standing(bone).carry(walker.parts.outline[bone]) for bone in bones]
    if not skins or not 0 < (points := np.concatenate(skins, 1))[2].min() < _LOW * size:
        return
    chin, root = points[:, [(points[2] - 0.5 * points[0]).argmin()]], walker.creature.head(neck[0])
    start = walker.moved(neck[0]).carry(root)
    way, length = unit(walker.moved(neck[-1]).carry(chin) - start), float(norm(chin - root)[0])
    raised = over_ground(
        walker, (start, way, length), min(_CLEAR * size, chin[2, 0]), (motion, terrain), motion.travel.linear[:, 0]
    )
    walker.turn(neck[0], about(Y, -angle_between(way, raised)))
