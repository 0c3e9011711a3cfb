"""One chain's bake: joins its runs of frames into tracks of keys."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import Code, Notice
from ...maths.batches import widen
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array, norm
from ...rig.keys.reduction import reduced_frames
from ...rig.keys.tracks import Track, in_keyed_modes
from ...rig.scene.channels import Place
from ...rig.scene.motion import Motion
from ...solvers.continuity import RunEnds
from ..report import length_text
from .chain_run import ChainRun, Posed


class ChainBake:
    """Call `solve` on each window in turn, then `finish`, then `tracks`."""

    def __init__(self, run: ChainRun, loop: bool) -> None:
        self.run, self.loop, self.warnings = run, loop, list[Notice]()
        self.count = len(run.tally.frames)
        self.quaternions = {bone: np.empty((4, self.count), np.float32) for bone in run.plan.turned}
        self.vectors: dict[tuple[Place, str], Array] = {}  # scales and locations
        self.first: tuple[Array, Array] | None = None
        self.last: Array | None = None
        self.widest: Posed | None = None
        self._to_lag: list[tuple[Posed, slice]] = []

    def solve(self, motion: Motion, window: slice) -> None:
        closes = self.loop and window.stop == self.count
        ends = RunEnds(self.last, self.first[0] if closes and self.first else None, closes, calm=not self.run.plan.lag)
        posed = self.run.pose(motion, window, ends)
        solved, limb = posed.solved.solution.rotations, posed.limb
        self.last = solved[..., -1].copy()
        if self.run.plan.lag:
            self._to_lag.append((posed, window))
        else:
            self._store(posed, window)
        if self.widest is None or posed.solved.length.max() > self.widest.solved.length.max():
            self.widest = posed
        if self.loop:
            goal = widen(limb.space.carry(posed.target.position), limb.count)
            self.first = self.first or (solved[..., 0].copy(), goal[:, 0])
            apart = float(norm(goal[:, -1] - self.first[1]))
            if closes and apart > self.run.tally.allowed[-1]:
                self.warnings.append(
                    Notice(
                        f"Chain '{self.run.plan.name}' cannot loop: its target ends "
                        f"{length_text(self.run.scene, apart)} from where it starts",
                        Code.OPEN_LOOP,
                    )
                )

    def _store(self, posed: Posed, window: slice) -> None:
        bases = self.run.bases(posed)
        for bone, quaternions in self.quaternions.items():
            quaternions[:, window] = to_quaternion(bases[bone].rotation)
        scaled = [(self.run.plan.bones[index], "scale") for index in np.flatnonzero(posed.stretched).tolist()]
        for bone, name in (*scaled, *((bone, "location") for bone in self.run.plan.slid)):
            values = self.vectors.setdefault((bone, name), np.empty((3, self.count), np.float32))
            values[:, window] = getattr(bases[bone], name)

    def finish(self, keyed: Array) -> None:
        """Add the lag, which needs the whole motion, and keep only the frames `keyed`."""
        run = self.run
        if self._to_lag:
            for posed, window in run.lagged(self._to_lag, self.loop):
                self._store(posed, window)
        if len(keyed) < self.count:
            kept = run.tally.frames.searchsorted(keyed)
            run.tally.keep(kept)
            self.quaternions = {bone: values[:, kept] for bone, values in self.quaternions.items()}
            self.vectors = {key: values[:, kept] for key, values in self.vectors.items()}

    def tracks(self, interpolation: int, reduce: float) -> list[Track]:
        plan, frames = self.run.plan, self.run.tally.frames
        tracks = [
            Track(bone, "rotation", frames, quaternions, interpolation)
            for bone, quaternions in self.quaternions.items()
        ] + [Track(bone, name, frames, values, interpolation) for (bone, name), values in self.vectors.items()]
        if reduce and tracks and self.widest is not None:
            self.run.tally.slack = reduce
            own = [track for track in tracks if track.place in plan.bones]
            kept = reduced_frames(self.widest.limb, int(self.widest.solved.length.argmax()), own, reduce, plan.linkage)
            tracks = [replace(track, frames=frames[kept], values=track.values[:, kept]) for track in tracks]
        return [spelled for track in tracks for spelled in in_keyed_modes(track)]
