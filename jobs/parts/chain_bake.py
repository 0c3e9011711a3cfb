"""One chain's bake: joins its runs of frames into tracks of keys."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import Code, Notice
from ...maths.batches import widen
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array, norm
from ...rig.keys.reduction import reduced_frames
from ...rig.keys.tracks import Track
from ...rig.scene.motion import Motion
from ...solvers.continuity import RunEnds
from ..report import length_text
from .chain_run import ChainRun, Posed


class ChainBake:
    def __init__(self, run: ChainRun, loop: bool) -> None:
        self.run, self.loop, self.warnings = run, loop, list[Notice]()
        plan, count = run.plan, len(run.frames)
        self.quaternions = {bone: np.empty((4, count), np.float32) for bone in plan.turned}
        self.scales: dict[int, Array] = {}
        self.first: tuple[Array, Array] | None = None
        self.last: Array | None = None
        self.widest: Posed | None = None

    def solve(self, motion: Motion, window: slice) -> None:
        closes = self.loop and window.stop == len(self.run.frames)
        ends = RunEnds(self.last, self.first[0] if closes and self.first else None, closes)
        posed = self.run.pose(motion, window, ends)
        solved, limb = posed.solved.solution.rotations, posed.limb
        self.last = solved[..., -1].copy()
        bases = dict(zip(self.run.plan.bones, limb.bases, strict=True)) | posed.leaves
        for bone, quaternions in self.quaternions.items():
            quaternions[:, window] = to_quaternion(bases[bone].rotation)
        for index in np.flatnonzero(posed.stretched).tolist():
            scales = self.scales.setdefault(index, np.empty((3, len(self.run.frames)), np.float32))
            scales[:, window] = limb.bases[index].scale
        if self.widest is None or posed.solved.length.max() > self.widest.solved.length.max():
            self.widest = posed
        if self.loop:
            goal = widen(limb.space.carry(self.run.target(motion).position), limb.count)
            self.first = self.first or (solved[..., 0].copy(), goal[:, 0])
            apart = float(norm(goal[:, -1] - self.first[1]))
            if closes and apart > self.run.allowed[-1]:
                self.warnings.append(
                    Notice(
                        f"Chain '{self.run.plan.name}' cannot loop: its target ends "
                        f"{length_text(self.run.scene, apart)} from where it starts",
                        Code.OPEN_LOOP,
                    )
                )

    def tracks(self, interpolation: int, reduce: float) -> list[Track]:
        plan, frames = self.run.plan, self.run.frames
        tracks = [
            Track(bone, "rotation", frames, quaternions, interpolation)
            for bone, quaternions in self.quaternions.items()
        ] + [Track(plan.bones[index], "scale", frames, scales, interpolation) for index, scales in self.scales.items()]
        if not reduce or not tracks or self.widest is None:
            return tracks
        self.run.slack = reduce
        own = [track for track in tracks if track.place in plan.bones]
        kept = reduced_frames(self.widest.limb, int(self.widest.solved.length.argmax()), own, reduce)
        return [replace(track, frames=frames[kept], values=track.values[:, kept]) for track in tracks]
