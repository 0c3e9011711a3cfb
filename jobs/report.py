"""What the jobs return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import degrees
from typing import TypeVar

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..errors import Notice
from ..rig.settings.access import settings_of


@dataclass(frozen=True)
class ChainReport:
    """How one chain fared. Gaps are world lengths and angles radians, both as Blender shows them.

    Frames on which `influence` is below 1 count as blended, neither reached nor unreached.
    A chain that aims has an angle and no gap. Lag counts in the worst gap and angle, but leaves no frame unreached.
    `iterations` is the most that any frame took; `jumps` are frames that no continuous motion leads to.
    """

    name: str
    solver: str
    frames: int
    frames_reached: int
    frames_blended: int
    frames_finished: int
    worst_gap: float
    worst_angle: float
    iterations: int
    unreached: tuple[int, ...]
    jumps: tuple[int, ...]
    summary: str

    @property
    def finish_ran(self) -> bool:
        return self.frames_finished > 0

    @property
    def reached(self) -> bool:
        return not self.unreached


@dataclass(frozen=True)
class Report:
    """`summary` says what was done. `action` names the action that was keyed, if any."""

    summary: str
    chains: tuple[ChainReport, ...] = ()
    warnings: tuple[Notice, ...] = ()
    action: str = ""

    def __str__(self) -> str:
        chains = [f"  {chain.name}: {chain.summary}" for chain in self.chains]
        return "\n".join([self.summary, *chains, *(f"Warning: {warning}" for warning in self.warnings)])


AnyReport = TypeVar("AnyReport", bound=Report)


def note_result(rig: Object, panel: str, report: AnyReport) -> AnyReport:
    """Keep a report for a panel to show, and return it. The status bar has only its last warning, and not for long."""
    results, warnings = settings_of(rig).results, "\n".join(report.warnings)
    if results.find(panel) < 0:
        results.add().name = panel
    if (results[panel].summary, results[panel].warnings) != (report.summary, warnings):
        results[panel].summary, results[panel].warnings = report.summary, warnings
    return report


def forget_results(rig: Object, *panels: str) -> None:
    for result in settings_of(rig).results:
        if result.name in panels:
            result.summary = result.warnings = ""


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def names_text(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(map(repr, names[:most])) + f" and {len(names) - most} more" * (len(names) > most)


def frames_text(frames: Sequence[int], step: int = 1, most: int = 6) -> str:
    """Such as "frames 3-9, 14"."""
    runs = np.split(np.array(frames), np.flatnonzero(np.diff(frames) > step) + 1)
    texts = [f"{run[0]}" if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs[:most]]
    more = f" and {len(runs) - most} more stretches" if len(runs) > most else ""
    return f"frame{'s' if len(frames) > 1 else ''} {', '.join(texts)}{more}"


def length_text(scene: Scene, length: float) -> str:
    """In the scene's units, such as "12 cm"."""
    units = scene.unit_settings
    if units.system == "NONE":
        return f"{length:.3g}"
    return bpy.utils.units.to_string(units.system, "LENGTH", float(f"{length * units.scale_length:.2g}"), precision=3)


def angle_text(angle: float) -> str:
    return f"{degrees(angle):.3g}°"
