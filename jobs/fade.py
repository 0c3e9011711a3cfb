"""Keys a drag as an offset over a clip's own motion, which eases in and out while the feet keep their tracks."""

from __future__ import annotations

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..maths.affine import Affine
from ..maths.batches import take, widen
from ..maths.rotations import from_vector, nearest_rotation, to_vector
from ..maths.vectors import Array, multiply, norm, smoothstep, transpose
from ..progress import run
from ..rig.ik.pins import Grip
from ..rig.ik.puppet import Tip
from ..rig.ik.puppets import puppet_for
from ..rig.keys.keying import splice
from ..rig.keys.writer import KeyWriter
from ..rig.scene.channels import PoseSnapshot
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import current_frame, layer_of
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_now
from ..rig.settings.posing import LONGEST_FADE
from ..skeleton.ik.limb_ik import Target
from .live import paused
from .parts.frames import frame_range


@dataclass(frozen=True)
class Faded:
    """As Blender plays the keys: `reached` are the dragged bones on the current frame, in the world, and `slips` the
    furthest that each pin leaves its own track on any frame.
    """

    action: str
    reached: list[Affine]
    slips: dict[Tip, float]
    notes: tuple[Notice, ...]


def fade_frames(scene: Scene, rig: Object, fade: int) -> Array:
    """(F,): the current frame, and `fade` on either side of it."""
    if isinstance(fade, bool) or not isinstance(fade, int | float | np.integer) or fade not in range(LONGEST_FADE + 1):
        raise SurefootError(
            f"'{rig.name}': cannot fade over {fade!r} frames. Give a whole number from 0 to {LONGEST_FADE:,}.",
            Code.BAD_RANGE,
        )
    now = scene.frame_current
    return np.union1d(frame_range(scene, rig, now - int(fade), now + int(fade)), [current_frame(scene)])


def key_fade(
    scene: Scene, rig: Object, grips: list[Grip], feet: list[Grip], poses: list[Affine], frames: Array
) -> Faded:
    """The grips are in those `poses`, in the world, on the current frame; the first and last of `frames` stay."""
    dependencies, now = Dependencies(), current_frame(scene)
    middle = frames.searchsorted([now])
    ease = smoothstep(frames, frames[0], now) * smoothstep(frames, frames[-1], now)
    with paused(), ExitStack() as stack:
        stack.callback(PoseSnapshot(rig).restore)  # stepping through NLA strips leaves another frame's pose
        puppet = stack.enter_context(closing(puppet_for(scene, rig, grips, dependencies, frames, feet)))
        run(puppet.load(read_now(scene, puppet.wanted(), frames, dependencies)))
        moved = [_eased(own, pose, ease, middle) for own, pose in zip(puppet.targets, poses, strict=False)]
        changes = run(puppet.solve([*moved, *puppet.targets[len(grips) :]], (ease > 0).astype(float)))
    with paused(), KeyWriter(rig, recorded=False) as writer:
        splice(scene, writer, [change.track(frames) for change in changes])
        shown = read_now(scene, Wanted({tip.place for tip in puppet.tips}), frames, Dependencies())
        action = writer.action.name if changes else ""
    layer_of(scene).update()
    tracks = [tip.at(shown).widened(len(frames)) for tip in puppet.tips]
    pins = list(zip(puppet.tips, tracks, puppet.targets, strict=True))[len(grips) :]
    slips = {tip: float(norm(played.origin - pin.position).max()) for tip, played, pin in pins}
    return Faded(action, [take(track, middle) for track in tracks[: len(grips)]], slips, tuple(writer.notes))


def _eased(own: Target, pose: Affine, ease: Array, middle: Array) -> Target:
    """A joint's `own` track, offset by `ease` (F,) of what takes it to `pose` on the frame with index `middle` (1,)."""
    track = widen(own.position, len(ease))
    moved = replace(own, position=track + (pose.origin - track[:, middle]) * ease)
    if own.rotation is None:
        return moved
    rotations = widen(own.rotation, len(ease))
    turn = to_vector(multiply(nearest_rotation(pose.linear), transpose(rotations[..., middle])))
    return replace(moved, rotation=multiply(from_vector(turn * ease), rotations))
