"""The floor that a posed body keeps out of: a level plane, which the rig itself tells."""

from __future__ import annotations

import numpy as np
from bpy.types import Object

from ...maths.vectors import Array
from ...skeleton.natural.physique import Physique
from ..scene.channels import Place
from ..scene.motion import Motion


def soles_of(rig: Object, physique: Physique) -> dict[Place, Array]:
    """Each foot, and the points (3, K) of its space that it stands on."""
    return {Place(rig, limb.path[-1]): limb.tips for limb in physique.limbs if not limb.is_arm}


def floor_height(rig: Object, physique: Physique, motion: Motion, stands: bool) -> Array:
    """(F,), in the world: under the lowest sole if the body `stands` on it, and else no higher than in its stance."""
    soles, count = soles_of(rig, physique), len(motion.frames)
    heights = [motion.world(foot).carry(tip[:, None])[2] for foot, tips in soles.items() for tip in tips.T]
    if not (stands and heights):
        heights.append(motion.world(Place(rig)).carry(physique.floor)[2])
    lowest: Array = np.nan_to_num([np.broadcast_to(own, count) for own in heights], nan=-np.inf).min(0)
    return lowest
