"""Holds: a bone kept to the world or to a moving object over a range of frames, baked to keys."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ..errors import Code, Notice, SurefootError
from ..maths.affine import IDENTITY, Affine
from ..maths.batches import take, widen
from ..maths.rotations import nearest_rotation, slerp
from ..maths.vectors import Array, multiply, norm, smoothstep, transpose
from ..progress import Work, part, run
from ..rig.controls.roster import Roster
from ..rig.ik.pins import Grip
from ..rig.ik.puppets import is_steered, puppet_for
from ..rig.keys.carried import check_uncovered
from ..rig.keys.held import key_holds
from ..rig.keys.patching import PatchWriter, recorded_properties
from ..rig.keys.tracks import Track
from ..rig.scene.channels import Place
from ..rig.scene.checks import guide
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import scene_of
from ..rig.scene.motion import Motion, Wanted
from ..rig.scene.sampling import Sampler
from ..rig.scene.validation import check_transforms
from ..rig.settings.access import settings_of
from ..rig.settings.posing import HoldSettings
from ..rig.settings.references import remember_bone
from ..skeleton.ik.limb_ik import Target
from ..solvers.chain import DEFAULT_TOLERANCE, Options
from .live import paused
from .parts.frames import frame_range
from .parts.riding import ride_of
from .preflight import preflight
from .report import Report, angle_text, count_text, frames_text, length_text, note_result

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
    """Holds that are solved together: those below one root bone, or all of a control rig's."""

    def __init__(self, rig: Object, holds: list[_Hold], frames: Array, dependencies: Dependencies) -> None:
        grips = list(dict.fromkeys(hold.grip for hold in holds))
        turning = {hold.grip for hold in holds if hold.settings.use_rotation}
        self.holds, self.effectors = holds, [grips.index(hold.grip) for hold in holds]
        grips = [replace(grip, oriented=grip in turning) for grip in grips]
        self.puppet = puppet_for(scene_of(rig), rig, grips, dependencies, frames)
        self.carriers = {hold.carrier for hold in holds if hold.carrier}
        self.anchors: list[Target] = []

    def check_carriers(self, dependencies: Dependencies) -> None:
        for hold in self.holds:
            moved = dependencies.upstream([hold.carrier]) if hold.carrier else {}
            for bone, _ in self.puppet.channels:
                if bone in moved:
                    raise SurefootError(
                        f"Hold '{hold.settings.name}' is to {hold.carrier}, which hangs from {bone} that the holds "
                        "move. Hold to something else, or clear the pins so that only the limb moves.",
                        Code.DEPENDENCY_LOOP,
                    )

    def solve(self, motion: Motion) -> Work[list[Track]]:
        puppet, frames = self.puppet, motion.frames
        check_transforms(f"The holds of '{puppet.rig.name}'", motion, [], self.carriers)
        yield from part(puppet.load(motion), 0, 0.2)
        targets, held = list(puppet.targets), np.zeros((len(puppet.tips), len(frames)))
        for hold, index in zip(self.holds, self.effectors, strict=True):
            anchor, share, target = (
                hold.anchor(puppet.rig, motion, puppet.own[index], puppet.size),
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
        # Poles and limits bite even where nothing is held, so the ends of each ease fade to the given pose.
        changes = yield from part(puppet.solve(targets, np.minimum(3 * held.max(0), 1)), 0.2, 1)
        return [change.track(frames) for change in changes]

    def slips(self, scene: Scene, shown: Motion) -> list[Notice]:
        """A warning for each pin that leaves its own track on a held frame."""
        puppet, warnings = self.puppet, []
        held = np.max([hold.influence(shown.frames) for hold in self.holds], 0) >= 1
        for tip, target in list(zip(puppet.tips, puppet.targets, strict=True))[max(self.effectors) + 1 :]:
            slip = float((norm(tip.at(shown).origin - target.position) * held).max())
            if slip > 10 * DEFAULT_TOLERANCE * puppet.size:
                message = f"The pin on '{tip.place.bone}' slipped by up to {length_text(scene, slip)}"
                warnings.append(Notice(message, Code.OUT_OF_REACH))
        return warnings

    def measure(self, scene: Scene, shown: Motion) -> list[tuple[float, float, Notice | None]]:
        """For each hold: its worst gap and angle, and a warning if it is not kept."""
        results = []
        for hold, index, anchor in zip(self.holds, self.effectors, self.anchors, strict=True):
            bone, held = self.puppet.tips[index].at(shown), hold.influence(shown.frames) >= 1
            gap = norm(bone.origin - anchor.position) * held
            angle = anchor.angle_from(bone.linear) * held
            far, askew = gap > self.puppet.precision * self.puppet.size, angle > 2 * Options().angle_tolerance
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
    ends = [frame for hold in holds for frame in hold.span]
    if recorded_properties(rig, "BAKE"):  # a hold that was moved or shortened must leave nothing behind
        spans = [(hold.settings.baked_start, hold.settings.baked_end) for hold in holds]
        ends += [frame for start, end in spans if start < end for frame in (start, end)]
    frames, by_root = frame_range(scene, rig, min(ends), max(ends)), dict[str, list[_Hold]]()
    is_one_body = is_steered(Roster(rig, dependencies), [hold.grip for hold in holds])
    for hold in holds:
        bone = rig.pose.bones[hold.grip.bone]
        by_root.setdefault("" if is_one_body else [bone, *bone.parent_recursive][-1].name, []).append(hold)
    with paused(), PatchWriter(rig, "BAKE", "COPY" if new_action else "ACTIVE") as writer, ExitStack() as stack:
        bodies = []
        for group in by_root.values():
            bodies.append(_HeldBody(rig, group, frames, dependencies))
            stack.callback(bodies[-1].puppet.close)
            bodies[-1].check_carriers(dependencies)
        if len(frames) * max(held.puppet.bones for held in bodies) > _MOST_BONE_FRAMES:
            raise SurefootError(
                f"The holds of '{rig.name}' span {len(frames):,} frames. Bake fewer or shorter at a time.",
                Code.TOO_LARGE,
            )
        properties = [entry for held in bodies for entry in held.puppet.properties]
        wanted = Wanted.union(entry for held in bodies for entry in (held.puppet.wanted(), Wanted(held.carriers)))
        for place, name in properties:
            writer.check(place, name)
        check_uncovered(rig, "BAKE", properties, frames)
        writer.unbake(properties)
        with Sampler(scene, wanted, dependencies) as sampler:
            motion = yield from part(sampler.read(frames), 0, 0.2)
        tracks, marks = [], np.linspace(0.2, 0.6, len(bodies) + 1).tolist()
        for held, start, end in zip(bodies, marks, marks[1:], strict=False):
            tracks += yield from part(held.solve(motion), start, end)
        stack.close()
        key_holds(scene, writer, frames, tracks, properties)
        yield 0.7
        tips = Wanted({tip.place for held in bodies for tip in held.puppet.tips})
        with Sampler(scene, tips, dependencies) as sampler:
            shown = yield from part(sampler.read(frames), 0.7, 1)
        action = writer.action.name
    for hold in holds:
        hold.settings.baked_start, hold.settings.baked_end = hold.span
    for place, _ in properties:
        remember_bone(rig, place.bone)
    gaps, angles, warnings = zip(*(result for held in bodies for result in held.measure(scene, shown)), strict=True)
    slips = [warning for held in bodies for warning in held.slips(scene, shown)]
    summary = f"Baked {count_text(len(holds), 'hold')} on {count_text(len(frames), 'frame')} into '{action}'"
    report = HoldReport(summary, (), (*filter(None, warnings), *slips, *writer.notes), action, max(gaps), max(angles))
    return note_result(rig, "holds", report)
