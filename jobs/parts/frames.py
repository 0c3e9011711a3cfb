"""Frame ranges: checking them, and cutting them into runs that keep memory small."""

from __future__ import annotations

import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.creature import Creature
from ...maths.vectors import Array

MOST_FRAMES = 500_000
MOST_BONE_FRAMES = 10_000_000
LAST_FRAME = 1_048_574  # Blender's own
SHORTER_BAKE = "Bake a shorter range, or raise the frame step"
_SHORTER_WAY = "Take a shorter way, or go faster"
_BONES_A_LEG = 4
_BONE_FRAMES_AT_ONCE = 40_000
_FRAMES_AT_ONCE = 2_500


def frame_range(scene: Scene, rig: Object, start: int | None, end: int | None, step: int = 1) -> Array:
    """Every `step`-th frame from `start`, and `end` itself. Both default to the scene's."""
    start, end = scene.frame_start if start is None else start, scene.frame_end if end is None else end
    if not all(abs(number) <= LAST_FRAME and number == int(number) for number in (start, end, step)):
        raise SurefootError(
            f"'{rig.name}': give the range and step as whole frames within ±{LAST_FRAME:,}.", Code.BAD_RANGE
        )
    if end < start:
        raise SurefootError(
            f"'{rig.name}': the range ends on frame {end}, before it starts on {start}. Change either.", Code.BAD_RANGE
        )
    if step < 1:
        raise SurefootError(f"'{rig.name}': the frame step is {step}. Make it 1 or more.", Code.BAD_RANGE)
    check_size(rig, (end - start) // step + 1, 1, SHORTER_BAKE)
    return np.append(np.arange(start, end, step, dtype=float), end)


def check_size(rig: Object, frames: int, bones: int, remedy: str = _SHORTER_WAY) -> None:
    if frames > MOST_FRAMES or frames * bones > MOST_BONE_FRAMES:
        raise SurefootError(
            f"'{rig.name}': {frames:,} frames are too many for one bake, which takes up to {MOST_FRAMES:,} frames and "
            f"{MOST_BONE_FRAMES:,} bones times frames. {remedy}.",
            Code.TOO_LARGE,
        )


def check_legged_size(rig: Object, creature: Creature, frames: int, remedy: str = _SHORTER_WAY) -> None:
    """`check_size` for a job that poses the creature's legs."""
    check_size(rig, frames, _BONES_A_LEG * len(creature.legs), remedy)


def windows(frames: int, bones: int) -> list[slice]:
    """Runs of about equal length; each starts on the last frame of the one before."""
    longest = max(min(_BONE_FRAMES_AT_ONCE // bones, _FRAMES_AT_ONCE), 50)
    edges = np.linspace(0, frames - 1, -(-frames // longest) + 1).astype(int).tolist()
    return [slice(start, end + 1) for start, end in zip(edges, edges[1:], strict=False)]
