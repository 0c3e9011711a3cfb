"""Holds: a bone kept to the world or to a moving object over a range of frames, baked to keys."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ..errors import Code, Notice, SurefootError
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
from ..rig.scene.checks import guide
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import scene_of
from ..rig.scene.motion import Motion, Wanted
from ..rig.scene.sampling import Sampler
from ..rig.scene.validation import check_transforms
from ..rig.settings.access import settings_of
from ..rig.settings.posing import HoldSettings
from ..rig.settings.references import remember_bone
from ..skeleton.clip import Clip
from ..skeleton.ik.limb_ik import Target
from ..solvers.blend import blend_poses
from ..solvers.chain import DEFAULT_TOLERANCE
from ..solvers.continuity import RunEnds
from .live import paused
from .parts.frames import frame_range
from .parts.riding import ride_of
from .preflight import preflight
from .report import Report, angle_text, count_text, frames_text, length_text

_MOST_BONE_FRAMES = 400_000  # all held frames are solved at once


@dataclass(frozen=True)
class HoldReport(Report):
    """The worst gap (a world length) and rotation error (radians) on any held frame, as Blender shows them."""

    worst_gap: float = 0.0
    worst_angle: float = 0.0


@dataclass(frozen=True)
class _Hold:
    settings: HoldSettings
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

    def anchor(self, rig: Object, motion: Motion, tip: Affine, size: float) -> Target:
        """Where the carrier takes the place that `tip` has on the first held frame."""
        count, first = len(motion.frames), motion.frames.searchsorted([self.settings.frame_start])
        carrier, held = motion.world(self.carrier) if self.carrier else IDENTITY, self.influence(motion.frames) >= 1
        track = tip.widened(count).origin[:, held]
        if not self.carrier and (ride := ride_of(scene_of(rig), rig, track, motion.frames[held], size)):
            carrier = ride(motion.frames)
        carrier, tip = carrier.widened(count), tip.widened(count)
        then, taken = take(carrier, first), take(tip, first)
        turned = multiply(nearest_rotation(carrier.linear), transpose(nearest_rotation(then.linear)))
        rotation = multiply(turned, nearest_rotation(taken.linear)) if self.settings.use_rotation else None
        return Target(carrier.carry(then.inverted().carry(taken.origin)), rotation)


def _read_holds(rig: Object) -> list[_Hold]:
    holds = []
    for hold in (hold for hold in settings_of(rig).holds if hold.enabled):
        subject = f"Hold '{hold.name}'"
        bone: PoseBone | None = rig.pose.bones.get(hold.bone)
        if bone is None:
            raise SurefootError(
                f"{subject}: '{rig.name}' has no bone '{hold.bone}'. Pick its bone again.", Code.NO_SUCH_BONE
            )
        if hold.frame_end < hold.frame_start:
            raise SurefootError(
                f"{subject} ends on frame {hold.frame_end}, before it starts. Swap its Start and End.", Code.BAD_RANGE
            )
        holds.append(_Hold(hold, Grip(bone.name, hold.use_tail), guide(subject, "object", hold.target, hold.subtarget)))
    if not holds:
        raise SurefootError(f"'{rig.name}' has no enabled hold. Select a hand or foot and use Add Hold.", Code.NO_HOLD)
    return sorted(holds, key=lambda hold: hold.settings.frame_start)


class _HeldBody:
    """The holds on bones below one root bone, solved together."""

    def __init__(self, rig: Object, holds: list[_Hold], dependencies: Dependencies) -> None:
        grips = list(dict.fromkeys(hold.grip for hold in holds))
        turning = {hold.grip for hold in holds if hold.settings.use_rotation}
        self.holds, self.effectors = holds, [grips.index(hold.grip) for hold in holds]
        self.pinned = PinnedBody(rig, [replace(grip, oriented=grip in turning) for grip in grips], dependencies)
        self.body, self.carriers = self.pinned.body, {hold.carrier for hold in holds if hold.carrier}
        self.anchors: list[Target] = []
        for hold in holds:
            moved = dependencies.upstream([hold.carrier]) if hold.carrier else {}
            for bone in self.body.turned:
                if bone in moved:
                    raise SurefootError(
                        f"Hold '{hold.settings.name}' is to {hold.carrier}, which hangs from {bone} that the holds "
                        "move. Hold to something else, or clear the pins so that only the limb moves.",
                        Code.DEPENDENCY_LOOP,
                    )

    def properties(self) -> list[tuple[Place, str]]:
        turned = [(bone, rotation_property(bone.owner.rotation_mode)) for bone in self.body.turned]
        return [*turned, (self.body.places[0], "location")] if self.body.ik.trunk.shifts else turned

    def solve(self, motion: Motion) -> list[Track]:
        check_transforms(f"The holds of '{self.body.rig.name}'", motion, [], self.carriers)
        ik, clip, frames = self.body.ik, self.body.clip(motion), motion.frames
        targets, held = self.pinned.targets(clip, motion), np.zeros((len(ik.effectors), len(frames)))
        for hold, index in zip(self.holds, self.effectors, strict=True):
            anchor, share, target = (
                hold.anchor(self.body.rig, motion, ik.tip(clip, index), ik.size),
                hold.influence(frames),
                targets[index],
            )
            self.anchors.append(anchor)
            rotation = target.rotation
            if anchor.rotation is not None:
                rotation = slerp(widen(rotation, len(frames)), anchor.rotation, share)
            position = target.position + (anchor.position - target.position) * share
            targets[index], held[index] = (
                replace(target, position=position, rotation=rotation),
                np.maximum(held[index], share),
            )
        return self._tracks(clip, ik.solve(clip, targets, RunEnds()), held.max(0))

    def _tracks(self, given: Clip, solved: Clip, held: Array) -> list[Track]:
        """Poles and limits bite even where nothing is held, so the ends of each ease fade to the given pose."""
        frames, share, tracks = given.frames, np.minimum(3 * held, 1), []
        for place, limit in zip(self.body.places, self.body.ik.limits, strict=True):
            old, new = given.bases[place.bone], solved.bases[place.bone]
            if np.abs(new.rotation - old.rotation).max() > 1e-7:
                a, b = (widen(basis.rotation, len(frames))[:, :, None] for basis in (old, new))
                tracks.append(
                    Track(place, "rotation", frames, to_quaternion(blend_poses([limit], a, b, share)[:, :, 0]))
                )
            if new.location is not old.location:
                tracks.append(Track(place, "location", frames, old.location + (new.location - old.location) * share))
        return tracks

    def measure(self, scene: Scene, shown: Motion) -> list[tuple[float, float, Notice | None]]:
        """For each hold: its worst gap and angle, and a warning if it is not kept."""
        results = []
        for hold, index, anchor in zip(self.holds, self.effectors, self.anchors, strict=True):
            effector, held = self.body.ik.effectors[index], hold.influence(shown.frames) >= 1
            bone = shown.world(self.body.tips[index])
            gap = norm(bone.carry(Y * effector.reach) - anchor.position) * held
            angle = anchor.angle_from(bone.linear) * held
            far, askew = gap > 2 * DEFAULT_TOLERANCE * self.body.ik.size, angle > 2 * effector.options.angle_tolerance
            by = length_text(scene, float(gap.max())) if far.any() else angle_text(float(angle.max()))
            missed = shown.frames[far | askew].astype(int).tolist()
            warning = (
                Notice(f"Hold '{hold.settings.name}' is off by up to {by} on {frames_text(missed)}", Code.OUT_OF_REACH)
                if missed
                else None
            )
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
    preflight(rig, uses_frames=True, writes_keys=True)
    scene, dependencies, holds = scene_of(rig), Dependencies(), _read_holds(rig)
    starts, stops = zip(*(hold.span for hold in holds), strict=True)
    frames, by_root = frame_range(scene, rig, min(starts), max(stops)), dict[str, list[_Hold]]()
    for hold in holds:
        bone = rig.pose.bones[hold.grip.bone]
        by_root.setdefault([bone, *bone.parent_recursive][-1].name, []).append(hold)
    bodies = [_HeldBody(rig, group, dependencies) for group in by_root.values()]
    if len(frames) * max(len(held.body.places) for held in bodies) > _MOST_BONE_FRAMES:
        raise SurefootError(
            f"The holds of '{rig.name}' span {len(frames):,} frames. Bake fewer or shorter at a time.", Code.TOO_LARGE
        )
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
        tips = Wanted({tip for held in bodies for tip in held.body.tips})
        with Sampler(scene, tips, dependencies) as sampler:
            shown = yield from part(sampler.read(frames), 0.7, 1)
        action = writer.action.name
    for place, _ in properties:
        remember_bone(rig, place.bone)
    gaps, angles, warnings = zip(*(result for held in bodies for result in held.measure(scene, shown)), strict=True)
    summary = f"Baked {count_text(len(holds), 'hold')} on {count_text(len(frames), 'frame')} into '{action}'"
    return HoldReport(summary, (), (*filter(None, warnings), *writer.notes), action, max(gaps), max(angles))
