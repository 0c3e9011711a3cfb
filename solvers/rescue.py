"""A run of frames that were solved side by side, and the rescue of those that fell short."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.batches import take
from ..maths.rotations import change
from ..maths.signals import spans
from ..maths.vectors import Array
from .chain import Options, Solver
from .dispatch import Attempt, attempt
from .finish import may_improve, restart, shortfall
from .problem import Problem

_SLACK = np.array([[0.05], [0.3], [0.5]])  # extra gap, angle and pole angle that an unmet frame may take on
_RESTART_EVERY = 12


class SolvedRun:
    """Its turns (3, 3, J, F), their errors (3, F), and where the finish ran (F,)."""

    def __init__(self, problem: Problem, first_pass: Attempt, options: Options) -> None:
        self.problem = problem.without_pulls()
        self.turns, self.errors, self.finished = first_pass.turns, first_pass.errors, first_pass.finished
        self.borrows_finish = options.use_finish and options.solver in (Solver.CCD, Solver.FABRIK)
        self.options = replace(options, solver=Solver.DLS) if self.borrows_finish else options
        self.count = problem.count

    def _solve(self, frames: Array, seeds: Array) -> Attempt:
        return attempt(take(self.problem, frames), seeds, self.options)

    def _as_good(self, frames: Array, errors: Array) -> Array:
        """Whether poses meet all that the present ones meet, and miss the rest by little more."""
        tolerances, now = self.problem.tolerances[:, frames] * [[1], [1], [10]], self.errors[:, frames]
        return np.asarray((errors <= np.where(now <= tolerances, tolerances, now + _SLACK)).all(0))

    def _accept(self, frames: Array, result: Attempt) -> None:
        self.turns[..., frames], self.errors[:, frames] = result.turns, result.errors
        self.finished[frames] |= result.finished | self.borrows_finish

    def _rescue(self) -> None:
        """Start the frames that fall short from their neighbours; restart a few of the rest, and spread those."""
        short = may_improve(self.problem, self.errors)
        if not short.any():
            return
        self._spread(~short)
        stuck = spans(may_improve(self.problem, self.errors))
        if not stuck:
            return
        probes = np.concatenate(
            [np.linspace(a, b - 1, -((a + 1 - b) // _RESTART_EVERY) + 1, dtype=int) for a, b in stuck]
        )
        part = take(self.problem, probes)
        turns = restart(part, self.turns[..., probes], (8, 24) if len(probes) < 40 else (8,))
        fresh: Array = np.zeros(self.count, bool)
        fresh[probes] = change(turns, self.turns[..., probes]) > 0
        self.turns[..., probes], self.errors[:, probes] = turns, part.errors(turns)
        self._spread(fresh)

    def _spread(self, fresh: Array) -> None:
        """Try the poses of the `fresh` (F,) frames on nearby frames that fall short, for as long as that helps."""
        for reach in (1, 2, 4, 2, 1) * 3:
            improved = np.zeros(self.count, bool)
            for direction in (reach, -reach):
                sources = np.flatnonzero(fresh)
                sources = sources[(sources + direction >= 0) & (sources + direction < self.count)]
                sources = sources[may_improve(self.problem, self.errors)[sources + direction]]
                if len(sources):
                    frames = sources + direction
                    result, part = self._solve(frames, self.turns[..., sources]), take(self.problem, frames)
                    old, new = shortfall(part, self.errors[:, frames]), shortfall(part, result.errors)
                    better = np.flatnonzero((new < old - 2e-3) | (new == 0))
                    self._accept(frames[better], take(result, better))
                    improved[frames[better]] = True
            if reach == 1 and not improved.any():
                break
            fresh = fresh | improved
