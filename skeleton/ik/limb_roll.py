"""Solves a limb whose hand takes a rotation, and shares that hand's roll along the forearm."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import replace

from ...solvers.continuity import RunEnds
from ...solvers.limits import FREE, Limit
from ..bone import Basis
from ..clip import Clip
from .limb_clip import LimbClip
from .limb_ik import LimbIK, SolvedLimb, Target
from .roll import Forearm, closed, hand_roll, share_roll


class RollingIK:
    """Takes one run of frames after another. `leaf_limits` are those of the twist bones beside the limb."""

    def __init__(self, ik: LimbIK, forearm: Forearm, leaf_limits: Mapping[str, Limit]) -> None:
        self.ik, self.forearm, self.leaf_limits = ik, forearm, leaf_limits
        self._loose_ik = copy(ik)
        self._first: tuple[SolvedLimb, float] | None = None
        self._last: tuple[SolvedLimb, float] | None = None

    def solve(
        self, limb: LimbClip, arm: Clip, target: Target, ends: RunEnds | None
    ) -> tuple[SolvedLimb, dict[str, Basis]]:
        """Also returns the leaves' bases. `arm` is the limb's clip with those leaves."""
        names, is_limited = limb.clip.skeleton.names, not limb.limits[-1].is_free
        # A limited wrist is solved as a free one first, to see what roll the forearm must take off it.
        loose = replace(limb, limits=(*limb.limits[:-1], FREE)) if is_limited else limb
        solved = (self._loose_ik if is_limited else self.ik).solve(loose, target, ends and self._unshared(ends))
        posed = arm.with_bases(solved.limb.clip.bases)
        roll = hand_roll(arm, posed, self.forearm, self._last[1] if self._last else None)
        self._first = self._first or (solved, float(roll[0]))
        self._last = solved, float(roll[-1])
        if ends and ends.loop:
            roll = closed(roll, self._first[1])
        limits = {**dict(zip(names, limb.limits, strict=True)), **self.leaf_limits}
        shared = share_roll(posed, self.forearm, roll, limits)
        rolled = solved.limb.with_bases(shared.bases[name] for name in names)
        leaves = {leaf: shared.bases[leaf] for leaf in self.forearm.leaves}
        if is_limited:
            return self.ik.solve(limb.turned(rolled.rotations), target, ends), leaves
        return replace(solved, limb=rolled), leaves

    def _unshared(self, ends: RunEnds) -> RunEnds:
        """The ends as they were before their roll was shared."""
        if self._first is None or self._last is None:
            return ends
        last = None if ends.last is None else self._first[0].solution.rotations[..., 0]
        return replace(ends, first=self._last[0].solution.rotations[..., -1], last=last)
