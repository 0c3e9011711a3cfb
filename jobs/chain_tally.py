"""How one chain fared on each frame of a job, and the report that comes of it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from math import floor

import numpy as np
from bpy.types import Scene

from ..errors import Code, Notice
from ..maths.vectors import Array
from ..rig.ik.chain_plan import ChainPlan
from .report import ChainReport, angle_text, count_text, frames_text, length_text

_ANGLE_ROUNDING = 1e-5  # radians


@dataclass
class Tally:
    """All are (F,), but for the misses (2, F), which are a gap and an angle.

    `solved` is the miss of the solver's pose, `posed` that with its lag, and `shown` that of what Blender shows.
    `allowed` is the gap that counts as none, and `depth` how far the chain is inside an obstacle.
    """

    frames: Array
    solved: Array
    posed: Array
    shown: Array
    allowed: Array
    depth: Array
    blended: Array
    finished: Array
    jumps: Array
    iterations: int = 0
    solver: str = ""
    slack: float = 0.0  # a gap that reducing the keys may add

    @staticmethod
    def blank(frames: Array) -> Tally:
        count = len(frames)
        solved, posed, shown = np.zeros((3, 2, count), np.float32)
        allowed, depth = np.zeros((2, count), np.float32)
        blended, finished, jumps = np.zeros((3, count), bool)
        return Tally(frames, solved, posed, shown, allowed, depth, blended, finished, jumps)

    def keep(self, frames: Array) -> None:
        """Only the frames with these indices. A jump between two of them counts for the later one."""
        jumps = np.diff(self.jumps.cumsum()[frames], prepend=0) > 0
        for name in (entry.name for entry in fields(self)):
            if isinstance(values := getattr(self, name), np.ndarray):
                setattr(self, name, values[..., frames])
        self.jumps = jumps

    def report(self, scene: Scene, plan: ChainPlan, words: tuple[str, str, str]) -> tuple[ChainReport, list[Notice]]:
        """`words` are for a goal that is met, for a gap, and for an angle."""
        counted, lags = ~self.blended, not np.array_equal(self.solved, self.posed)
        # The lag is meant, so only what Blender adds to it counts against the chain.
        gaps, angles = self.solved + np.abs(self.shown - self.posed) if lags else self.shown
        if self.slack:
            angles = self.solved[1]
        tolerance = plan.options.angle_tolerance + _ANGLE_ROUNDING
        far, askew = counted & ~(gaps <= self.allowed + self.slack), counted & ~(angles <= tolerance)
        unreached = self._frames(far | askew)
        if far.any():
            softened = plan.options.softness and not self.finished.any()
            summary = f"{'eased short' if softened else words[1]} by {length_text(scene, gaps[counted].max())}"
        elif askew.any():
            summary = f"{words[2]} by {angle_text(angles[counted].max())}"
        elif counted.any():
            summary = words[0] if plan.goal == "CURVE" else f"{words[0]} in {count_text(self.iterations, 'iteration')}"
            summary += ", with the finish" if self.finished.any() else ""
        else:
            summary = "blended by its influence"
        warnings = []
        if unreached:
            summary += f" on {self._text(far | askew)}" if len(self.frames) > 1 else ""
            warnings.append(Notice(f"Chain '{plan.name}', tip '{plan.bones[-1].name}': {summary}", Code.OUT_OF_REACH))
        overruled = far & (gaps > self.solved[0] + self.allowed + self.slack)
        if plan.goal == "AIM":
            overruled = askew & (angles > self.solved[1] + tolerance)
        warnings += self._faults(scene, plan, bool(overruled.any()))
        gap, angle = self.shown[:, counted].max(1, initial=0).tolist()
        if lags and counted.any():
            summary += f"; lags by up to {angle_text(angle) if plan.goal == 'AIM' else length_text(scene, gap)}"
        report = ChainReport(
            name=plan.name,
            solver=self.solver,
            frames=len(self.frames),
            frames_reached=int(np.count_nonzero(counted)) - len(unreached),
            frames_blended=int(np.count_nonzero(self.blended)),
            frames_finished=int(np.count_nonzero(self.finished)),
            worst_gap=gap,
            worst_angle=angle,
            iterations=self.iterations,
            unreached=unreached,
            jumps=self._frames(self.jumps),
            summary=summary,
        )
        return report, warnings

    def _faults(self, scene: Scene, plan: ChainPlan, overruled: bool) -> list[Notice]:
        subject, faults = f"Chain '{plan.name}'", []
        if overruled:
            bones = ", ".join(f"'{bone.name}'" for bone in plan.bones)
            causes = "a constraint, the NLA, a switch of rotation mode or another chain"
            message = f"{subject}: {causes} changes the solved pose of {bones}"
            faults.append(Notice(message, Code.OVERRULED))
        if (inside := ~self.blended & (self.depth > 10 * self.allowed)).any():
            depth = length_text(scene, float(self.depth[inside].max()))
            message = f"{subject} cannot both reach and keep out: it is {depth} inside on {self._text(inside)}"
            faults.append(Notice(message, Code.INSIDE_OBSTACLE))
        if plan.goal != "REACH" and any(entry.enabled for entry in plan.settings.keep_out):
            message = f"{subject} passes through its obstacles, as only a chain that reaches keeps out. Turn them off"
            faults.append(Notice(message, Code.BAD_OBSTACLE))
        if self.jumps.any():
            message = f"{subject} has no continuous way to follow, and jumps on {self._text(self.jumps)}"
            faults.append(Notice(message, Code.POSE_JUMPS))
        return faults

    def _frames(self, flags: Array) -> tuple[int, ...]:
        return tuple(map(floor, self.frames[flags].tolist()))

    def _text(self, flags: Array) -> str:
        return frames_text(self._frames(flags), int(self.frames[1] - self.frames[0]) if len(self.frames) > 1 else 1)
