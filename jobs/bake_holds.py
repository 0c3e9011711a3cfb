"""Holds: a bone kept to the world or to a moving object over a range of frames, baked to keys."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..errors import SurefootError
from ..maths.affine import IDENTITY, Affine
from ..maths.batches import take, widen
from ..maths.rotations import nearest_rotation, slerp, to_quaternion
from ..maths.vectors import Array, Y, multiply, norm, smoothstep, transpose
from ..progress import Work, part, run
from ..rig.ik.pins import Grip, PinnedBody
from ..rig.keys.layering import write_through_layers
from ..rig.keys.tracks import Track
from ..rig.keys.writer import KeyWriter
from ..rig.scene.channels import Place, rotation_property
from ..rig.scene.checks import check_armature, guide
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import scene_of
from ..rig.scene.motion import Motion, Wanted
from ..rig.scene.sampling import Sampler
from ..rig.scene.validation import check_transforms
from ..rig.settings.references import bring_up_to_date, remember_bone
from ..skeleton.ik.chain_ik import Aim
from ..skeleton.ik.full_body import Stance
from ..solvers.blend import blend_poses
from ..solvers.chain import DEFAULT_TOLERANCE
from ..solvers.continuity import RunEnds
from .live import paused
from .parts.frames import frame_range
from .report import Report, angle_text, count_text, frames_text, length_text

_MOST_BONE_FRAMES = 400_000  # all held frames are solved at once


@dataclass(frozen=True)
class HoldReport(Report):
    """The worst gap (a world length) and rotation error (radians) on any held frame, as Blender shows them."""

    worst_gap: float = 0.0
    worst_angle: float = 0.0


@dataclass(frozen=True)
class _Hold:
    settings: Any
    grip: Grip
    carrier: Place | None

    @property
    def span(self) -> tuple[int, int]:
        """The last free frame before the hold, and the first after it."""
        hold = self.settings
        return hold.frame_start - hold.ease_in - 1, hold.frame_end + hold.ease_out + 1

    def influence(self, frames: Array) -> Array:
        (before, after), hold = self.span, self.settings
        return smoothstep(frames, before, hold.frame_start) * smoothstep(frames, after, hold.frame_end)

    def anchor(self, motion: Motion, tip: Affine) -> Aim:
        """Where the carrier takes the place that `tip` has on the first held frame."""
        count, first = len(motion.frames), motion.frames.searchsorted([self.settings.frame_start])
        carrier = motion.world(self.carrier) if self.carrier else IDENTITY
        carrier, tip = (Affine(widen(m.linear, count), widen(m.origin, count)) for m in (carrier, tip))
        then, taken = take(carrier, first), take(tip, first)
        turned = multiply(nearest_rotation(carrier.linear), transpose(nearest_rotation(then.linear)))
        rotation = multiply(turned, nearest_rotation(taken.linear)) if self.settings.use_rotation else None
        return Aim(carrier.carry(then.inverted().carry(taken.origin)), rotation)


def _read_holds(rig: Object) -> list[_Hold]:
    holds = []
    for hold in (hold for hold in rig.surefoot.holds if hold.enabled):
        subject = f"Hold '{hold.name}'"
        bone: Any = rig.pose.bones.get(hold.bone)
        if bone is None:
            raise SurefootError(f"{subject}: '{rig.name}' has no bone '{hold.bone}'. Pick its bone again.")
        if hold.frame_end < hold.frame_start:
            raise SurefootError(f"{subject} ends on frame {hold.frame_end}, before it starts. Swap its Start and End.")
        holds.append(_Hold(hold, Grip(bone, hold.use_tail), guide(subject, "object", hold.target, hold.subtarget)))
    if not holds:
        raise SurefootError(f"'{rig.name}' has no enabled hold. Select a hand or foot and use Add Hold.")
    return sorted(holds, key=lambda hold: hold.settings.frame_start)


class _HeldBody:
    """The holds on bones below one root bone, solved together."""

    def __init__(self, holds: list[_Hold], dependencies: Dependencies) -> None:
        grips = list(dict.fromkeys(hold.grip for hold in holds))
        turning = {hold.grip for hold in holds if hold.settings.use_rotation}
        self.holds, self.ends = holds, [grips.index(hold.grip) for hold in holds]
        self.pinned = PinnedBody([replace(grip, oriented=grip in turning) for grip in grips], dependencies)
        self.body, self.carriers = self.pinned.body, {hold.carrier for hold in holds if hold.carrier}
        self.anchors: list[Aim] = []
        for hold in holds:
            moved = dependencies.upstream([hold.carrier]) if hold.carrier else {}
            for bone in self.body.turned:
                if bone in moved:
                    raise SurefootError(
                        f"Hold '{hold.settings.name}' is to {hold.carrier}, which hangs from {bone} that the holds "
                        "move. Hold to something else, or clear the pins so that only the limb moves."
                    )

    def properties(self) -> list[tuple[Place, str]]:
        turned = [(bone, rotation_property(bone.owner.rotation_mode)) for bone in self.body.turned]
        return turned + [(self.body.trunk.top, "location")] * self.body.trunk.shifts

    def solve(self, motion: Motion) -> list[Track]:
        check_transforms(f"The holds of '{self.body.rig.name}'", motion, [], self.carriers)
        stance, frames = self.body.stance(motion), motion.frames
        aims, held = self.pinned.aims(stance), np.zeros((len(self.body.ends), len(frames)))
        for hold, end in zip(self.holds, self.ends, strict=True):
            anchor, share, aim = hold.anchor(motion, self.body.tip(stance, end)), hold.influence(frames), aims[end]
            self.anchors.append(anchor)
            rotation = aim.rotation
            if anchor.rotation is not None:
                rotation = slerp(widen(rotation, len(frames)), anchor.rotation, share)
            position = aim.position + (anchor.position - aim.position) * share
            aims[end], held[end] = replace(aim, position=position, rotation=rotation), np.maximum(held[end], share)
        return self._tracks(stance, self.body.solve(stance, aims, RunEnds()), held.max(0))

    def _tracks(self, given: Stance, solved: Stance, held: Array) -> list[Track]:
        """Poles and limits bite even where nothing is held, so the ends of each ease fade to the given pose."""
        frames, share, tracks = given.motion.frames, np.minimum(3 * held, 1), []
        for place, limit, old, new in zip(self.body.places, self.body.limits, given.bases, solved.bases, strict=True):
            if np.abs(new.rotation - old.rotation).max() > 1e-7:
                a, b = (widen(basis.rotation, len(frames))[:, :, None] for basis in (old, new))
                tracks.append(
                    Track(place, "rotation", frames, to_quaternion(blend_poses([limit], a, b, share)[:, :, 0]))
                )
            if new.location is not old.location:
                tracks.append(Track(place, "location", frames, old.location + (new.location - old.location) * share))
        return tracks

    def measure(self, scene: Scene, shown: Motion) -> list[tuple[float, float, str]]:
        """For each hold: its worst gap and angle, and a warning if it is not kept."""
        results = []
        for hold, index, anchor in zip(self.holds, self.ends, self.anchors, strict=True):
            end, held = self.body.ends[index], hold.influence(shown.frames) >= 1
            bone = shown.world(end.bones[-1])
            gap = norm(bone.carry(Y * end.reach) - anchor.position) * held
            angle = anchor.angle_from(bone.linear) * held
            far, askew = gap > 2 * DEFAULT_TOLERANCE * self.body.size, angle > 2 * end.options.angle_tolerance
            by = length_text(scene, float(gap.max())) if far.any() else angle_text(float(angle.max()))
            missed = shown.frames[far | askew].astype(int).tolist()
            warning = f"Hold '{hold.settings.name}' is off by up to {by} on {frames_text(missed)}" if missed else ""
            results.append((float(gap.max()), float(angle.max()), warning))
        return results


def bake_holds(
    rig: Object, *, progress: Callable[[float], object] | None = None, new_action: bool = False
) -> HoldReport:
    """Key all enabled holds into the active action or, with `new_action`, a copy of it. `revert_bake` takes the keys
    out again, except from an action that Walk or Plant made: there they count as the animator's edits.

    Pinned joints keep to their own animation meanwhile, and let the spine and hips give way.
    """
    return run(baking_holds(rig, new_action), progress)


def baking_holds(rig: Object, new_action: bool = False) -> Work[HoldReport]:
    check_armature(rig)
    bring_up_to_date(rig, thorough=True)
    scene, dependencies, holds = scene_of(rig), Dependencies(), _read_holds(rig)
    starts, stops = zip(*(hold.span for hold in holds), strict=True)
    frames, by_root = frame_range(scene, rig, min(starts), max(stops)), dict[str, list[_Hold]]()
    for hold in holds:
        by_root.setdefault([hold.grip.bone, *hold.grip.bone.parent_recursive][-1].name, []).append(hold)
    bodies = [_HeldBody(group, dependencies) for group in by_root.values()]
    if len(frames) * max(len(held.body.places) for held in bodies) > _MOST_BONE_FRAMES:
        raise SurefootError(f"The holds of '{rig.name}' span {len(frames):,} frames. Bake fewer or shorter at a time.")
    properties = [entry for held in bodies for entry in held.properties()]
    wanted = Wanted.union(entry for held in bodies for entry in (held.pinned.wanted(), Wanted(held.carriers)))
    with paused(), KeyWriter(rig, "COPY" if new_action else "ACTIVE") as writer:
        for place, name in properties:
            writer.check(place, name)
        writer.unbake(properties)
        with Sampler(scene, wanted, dependencies) as sampler:
            motion = yield from part(sampler.read(frames), 0, 0.4)
        tracks = [track for held in bodies for track in held.solve(motion)]
        yield from part(write_through_layers(scene, writer, tracks), 0.6, 0.7)
        written = {(track.place, track.property_name) for track in tracks}
        for place, name in set(properties) - written:
            writer.restore(place, name, (frames[0], frames[-1]))
        tips = Wanted({end.bones[-1] for held in bodies for end in held.body.ends})
        with Sampler(scene, tips, dependencies) as sampler:
            shown = yield from part(sampler.read(frames), 0.7, 1)
        action = writer.action.name
    for place, _ in properties:
        remember_bone(rig, place.bone)
    gaps, angles, warnings = zip(*(result for held in bodies for result in held.measure(scene, shown)), strict=True)
    summary = f"Baked {count_text(len(holds), 'hold')} on {count_text(len(frames), 'frame')} into '{action}'"
    return HoldReport(summary, (), (*filter(None, warnings), *writer.notes), action, max(gaps), max(angles))
