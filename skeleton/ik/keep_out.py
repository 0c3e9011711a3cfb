"""Takes a solved limb out of its obstacles."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...maths.batches import widen
from ...maths.rotations import change
from ...maths.vectors import Array, apply, norm, unit
from ...solvers.avoidance import clear_chain
from ...solvers.obstacles import Obstacle
from .limb_ik import LimbIK, SolvedLimb, Target, state_chain

_JUMP = 0.6  # radians from one frame to the next, beyond the motion that there was before


def keep_clear(ik: LimbIK, solved: SolvedLimb, target: Target) -> tuple[SolvedLimb, Array]:
    """What `ik` solved, moved out of the target's obstacles, and how deep (F,) it still is in them."""
    limb, obstacles = solved.limb, []
    for shape in target.obstacles:
        axis = apply(limb.space.linear, shape.axis)
        parts = limb.space.carry(shape.start), unit(axis) if shape.is_floor else axis, shape.radius
        start, axis, radius = (widen(part, limb.count) for part in parts)
        obstacles.append(Obstacle(start, axis, radius, shape.is_floor))
    assert ik.layout is not None  # it has solved
    before, tip = limb.rotations, limb.tip.origin
    target = replace(target, position=tip)
    for _ in range(1 if limb.is_rigid else 3):
        chain = state_chain(limb, target, ik.hints)
        rotations, depth = clear_chain(chain, ik.options, ik.layout, obstacles)
        if np.array_equal(rotations, limb.rotations):
            break
        limb = limb.posed_like(rotations)
        if not limb.is_rigid and (norm(limb.tip.origin - tip) > 1e-5 * solved.length).any():
            steady = LimbIK(replace(ik.options, softness=0.0), ik.hints)
            limb = steady.solve(limb, replace(target, pole=None, pulls={})).limb
    was, now = (change(turns[..., 1:], turns[..., :-1]) for turns in (before, limb.rotations))
    jumps = solved.solution.jumps | np.concatenate([[False], now > 2 * was + _JUMP])
    return replace(solved, limb=limb, solution=replace(solved.solution, jumps=jumps)), depth
