"""A chain's obstacles: where they are in the world, and taking a solved limb out of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.rotations import change
from ...maths.vectors import Array, apply, cross, norm, unit
from ...rig.scene.channels import Place
from ...rig.scene.motion import Motion
from ...solvers.avoidance import clear_chain
from ...solvers.obstacles import Obstacle
from ..anatomy.limbs import link_of
from .chain_ik import Aim, Reach, Reacher, state_chain

_JUMP = 0.6  # radians from one frame to the next, beyond the motion that there was before


@dataclass(frozen=True, eq=False)
class KeepOut:
    """`radius` and `length` are world lengths; a bone's capsule runs along `link` (3, 1), in the bone's space."""

    shape: str
    place: Place | None
    radius: float
    length: float
    link: Array

    def at(self, frame: Affine) -> Obstacle:
        """In the world, with `place` at `frame`."""
        radius = np.array([[self.radius]])
        if self.shape == "BONE":
            return Obstacle(frame.origin, apply(frame.linear, self.link), radius)
        if self.shape == "FLOOR":
            return Obstacle(frame.origin, unit(cross(frame.linear[:, 0], frame.linear[:, 1])), radius, True)
        axis = unit(frame.linear[:, 2]) * self.length
        return Obstacle(frame.origin - axis / 2, axis, radius)


def read_keep_out(entry: Any, place: Place | None, thickness: float) -> KeepOut:
    link = np.array(link_of(place.owner) if place and place.bone else (0, 0, 0), float)[:, None]
    radius = thickness + (0 if entry.shape == "FLOOR" else entry.radius)
    return KeepOut(entry.shape, place, radius, entry.length if entry.shape == "CAPSULE" else 0.0, link)


def keep_clear(
    reacher: Reacher, reach: Reach, aim: Aim, keep_out: Sequence[KeepOut], motion: Motion
) -> tuple[Reach, Array]:
    """What `reacher` reached, moved out of the obstacles, and how deep (F,) it still is in them."""
    limb, obstacles = reach.limb, []
    for entry in keep_out:
        shape = entry.at(motion.world(entry.place) if entry.place else IDENTITY)
        axis = apply(limb.space.linear, shape.axis)
        parts = limb.space.carry(shape.start), unit(axis) if shape.is_floor else axis, shape.radius
        start, axis, radius = (widen(part, limb.count) for part in parts)
        obstacles.append(Obstacle(start, axis, radius, shape.is_floor))
    before, tip = limb.rotations, limb.tip.origin
    aim = replace(aim, position=tip)
    for _ in range(1 if limb.is_rigid else 3):
        chain = state_chain(limb, aim, reacher.hints)
        rotations, depth = clear_chain(chain, reacher.options, reacher.layout, obstacles)
        if np.array_equal(rotations, limb.rotations):
            break
        limb = limb.posed_like(rotations)
        if not limb.is_rigid and (norm(limb.tip.origin - tip) > 1e-5 * reach.length).any():
            steady = Reacher(replace(reacher.options, softness=0.0), reacher.hints)
            limb = steady.reach(limb, replace(aim, pole=None, pulls={})).limb
    was, now = (change(turns[..., 1:], turns[..., :-1]) for turns in (before, limb.rotations))
    jumps = reach.solution.jumps | np.concatenate([[False], now > 2 * was + _JUMP])
    return replace(reach, limb=limb, solution=replace(reach.solution, jumps=jumps)), depth
