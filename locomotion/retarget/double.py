"""A body that is being posed: turned joint by joint, moved as a whole, and made to reach."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...maths.affine import IDENTITY, Affine
from ...maths.batches import widen
from ...maths.vectors import Array, apply, identity, multiply, norm, transpose
from ...skeleton.bone import Basis
from ...skeleton.clip import Clip
from ...skeleton.ik.limb_clip import LimbClip
from ...skeleton.ik.limb_ik import LimbIK, Target
from ...solvers.chain import Hints, Options, Solver
from ...solvers.continuity import RunEnds
from ...solvers.limits import FIXED, FREE
from .body import Body

_STILL = Basis(np.zeros((3, 1)), identity(1), np.ones((3, 1)), np.zeros((3, 1)))
_THERE = 1e-4  # of a leg


class Double:
    """`turns` (3, 3, F) lead from creature space to the world; bones that are not `posed` ride along."""

    def __init__(self, body: Body, frames: Array, turns: Mapping[str, Array]) -> None:
        self.body, self.count, self.posed = body, len(frames), set(turns)
        worlds, bases = {"": identity(1)}, dict[str, Basis]()
        for bone, parent in body.parents.items():
            worlds[bone] = turns.get(bone, worlds[parent])
            own = multiply(transpose(worlds[parent]), worlds[bone]) if bone in turns else _STILL.rotation
            bases[bone] = replace(_STILL, rotation=own)
        self.clip = Clip(body.skeleton, frames, IDENTITY, bases)

    def keep(self, samples: slice) -> None:
        self.clip = self.clip.on(np.arange(self.count)[samples])
        self.count = self.clip.count

    def turn_of(self, bone: str) -> Array:
        return widen(self.clip.pose(bone).linear, self.count)

    def head(self, bone: str) -> Array:
        return widen(self.clip.pose(bone).origin, self.count)

    def move_of(self, bone: str) -> Affine:
        """From creature space to the world, as the bone carries it."""
        turn = self.turn_of(bone)
        return Affine(turn, self.head(bone) - apply(turn, self.body.heads[bone]))

    def girdle(self, row: int) -> Array:
        return np.asarray(np.mean([self.head(self.body.lines[f"leg {row}{side}"][0]) for side in "LR"], 0))

    def shift(self, step: Array) -> None:
        top = next(iter(self.body.parents))
        self.clip = self.clip.with_bases(
            {top: replace(self.clip.bases[top], location=self.clip.bases[top].location + step)}
        )

    def set_own(self, bone: str, rotation: Array) -> None:
        """Its turn on its parent."""
        self.posed.add(bone)
        self.clip = self.clip.with_bases({bone: replace(self.clip.bases[bone], rotation=rotation)})

    def orient(self, bone: str, turn: Array) -> None:
        self.set_own(bone, multiply(transpose(self.turn_of(self.body.parents[bone])), turn))

    def reach(self, chain: list[str], joints: list[str], point: Array, goal: Array, keeps: list[str]) -> None:
        """Bring a `point` (3, 1) of the chain's last bone to `goal` (3, F), by turning those of its bones that are
        `joints`. The bones that it `keeps` stay turned as they are in the world.
        """
        if not (moves := norm(goal - self.move_of(chain[-1]).carry(point)) > _THERE * self.body.length).any():
            return
        kept, limits = (
            [self.turn_of(bone) for bone in keeps],
            tuple(FREE if bone in joints else FIXED for bone in chain),
        )
        limb = LimbClip(self.clip.part(chain), limits, point - self.body.heads[chain[-1]])
        options = Options(Solver.AUTO, tolerance=_THERE * self.body.length, use_restarts=False)
        solved = LimbIK(options, Hints()).solve(limb, Target(goal), RunEnds()).limb
        rotations = np.where(moves, solved.rotations, limb.rotations)
        for bone in joints:
            self.set_own(bone, rotations[:, :, chain.index(bone)])
        for bone, turn in zip(keeps, kept, strict=True):
            self.orient(bone, turn)
