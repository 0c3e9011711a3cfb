"""Hair and skirts, if asked: they trail after the body, and the thighs push a skirt aside."""

from __future__ import annotations

import numpy as np

from ...maths.signals import cover
from ...maths.vectors import Array, dot, flat, norm, smoothstep, unit
from ...skeleton.anatomy.roles import Role
from ..gait.plan import Motion
from ..ground.terrain import Terrain
from .trailing import Strand
from .walker import Walker

_SHORTEST = 0.12  # of a leg
_PUSHED = (0.3, 0.12)  # of a leg: how near a thigh's way a skirt must hang, to feel it at all and in full
_TRUNK = (Role.PELVIS, Role.SPINE, Role.NECK, Role.HEAD, Role.GIRDLE)


def trail_costume(walker: Walker, motion: Motion, terrain: Terrain) -> None:
    """The legs must be posed already."""
    for strand in _strands(walker) if walker.amounts.follow_through else ():
        strand.trail(_round_the_legs(strand), walker.amounts.follow_through, (motion, terrain))


def _strands(walker: Walker) -> list[Strand]:
    """Those of two bones or more that hang down from the trunk or the head."""
    skeleton, roles, strands = walker.creature.skeleton, walker.parts.roles, list[Strand]()
    for bone in walker.with_role(Role.HANGING):
        parent, strand = skeleton[bone].parent, Strand.below(walker, bone)
        is_of_a_bunch = roles.get(parent) == Role.HANGING and all(parent not in own.bones for own in strands)
        starts_one = (is_of_a_bunch or roles.get(parent) in _TRUNK) and len(skeleton.children_of(bone)) == 1
        if starts_one and len(strand.bones) > 1:
            way = np.diff(strand.joints[:, [0, -1]])
            strands += [strand] * bool(norm(way)[0] > _SHORTEST * walker.build.size and unit(way)[2, 0] < -0.4)
    return strands


def _round_the_legs(strand: Strand) -> Array:
    """(3, N + 1, F): its joints, each as far outwards as a leg beside it has gone."""
    walker, joints = strand.walker, strand.joints
    build, back = walker.build, walker.moved(strand.parent).inverted()
    out = unit(flat(joints.mean(1, keepdims=True) - build.hips.mean(1, keepdims=True)))
    pushes = np.zeros((joints.shape[1], len(walker.poser.frames)))
    for index, leg in enumerate(walker.creature.legs if build.is_biped else ()):
        hip, knee = build.hips[:, [index]], leg.chain[min(walker.parts.hinges[index])]
        near = smoothstep(np.abs(joints[1] - hip[1]) / build.size, *_PUSHED)
        for at in np.flatnonzero((near > 0) & (joints[2] < hip[2])):
            beside = np.array([hip[0], hip[1], joints[2, [at]]])
            bone = leg.chain[0] if beside[2, 0] > walker.creature.head(knee)[2, 0] else knee
            pushes[at] = np.maximum(pushes[at], dot((back @ walker.moved(bone)).carry(beside) - beside, out) * near[at])
    # Cloth hangs from where it is pushed furthest.
    pushes = cover(np.maximum.accumulate(pushes), 0.1 * walker.period)
    return np.asarray(joints[..., None] + out[..., None] * pushes)
