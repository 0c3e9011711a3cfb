"""The body's keys for one pick-up."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
from bpy.types import KinematicConstraint

from ...errors import Code, SurefootError
from ...maths.batches import widen
from ...maths.rotations import distance, from_vector, slerp, to_quaternion, to_vector
from ...maths.signals import smooth
from ...maths.vectors import (
    Array,
    identity,
    multiply,
    norm,
    smoothstep,
    transpose,
)
from ...progress import Work, part
from ...rig.controls.roster import Roster
from ...rig.ik.pins import Grip, pins_of
from ...rig.ik.puppet import Puppet, Tip
from ...rig.ik.puppets import puppet_for
from ...rig.keys.keying import splice
from ...rig.keys.patching import PatchWriter
from ...rig.keys.tracks import Track
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.motion import Wanted
from ...rig.scene.sampling import read_now
from ...rig.settings.access import settings_of
from ...skeleton.anatomy.roles import Role
from ...skeleton.bone import Basis
from ...skeleton.ik import bearing
from ...skeleton.ik.limb_ik import Target
from ...skeleton.natural.physique import BodyLimb
from ..report import length_text
from .fingers import finger_tracks
from .plan import RIDES, TOUCHES, Plan

_MOST_BONE_FRAMES = 400_000
_CALM = 0.25  # seconds
_TRUNK = (Role.ROOT, Role.PELVIS, Role.SPINE, Role.NECK, Role.HEAD)
_STILL = 1e-5  # legs, or radians


class Carry:
    """`pins` keep their tracks, as the rig's own pins do. Once the body is keyed, `kept` has those tracks."""

    def __init__(self, plan: Plan, pins: list[Grip]) -> None:
        self.plan, self.pins = plan, pins
        self.kept: dict[Tip, Target] = {}
        self._own: dict[Place, Basis] = {}  # before any of this was keyed
        self._changes: dict[tuple[Place, str], Basis] = {}

    def key_body(self, writer: PatchWriter) -> Work[None]:
        plan, physique, roster = self.plan, self.plan.physique, Roster(self.plan.rig, Dependencies())
        stands = plan.hands and physique.is_upright and physique.pelvis and settings_of(plan.rig).use_whole_body
        if stands and (stoop := bearing.stoop(plan.body, plan.timing, plan.hands, plan.way)):
            pelvis = plan.rigid(plan.own.world(Place(plan.rig, physique.pelvis)))
            target = Target(pelvis.origin + stoop.origin, multiply(stoop.linear, pelvis.linear))
            moves = norm(stoop.origin) / plan.size + distance(stoop.linear, identity(1)) > _STILL
            yield from part(self._key(writer, {Grip(physique.pelvis, oriented=True): target}, moves=moves), 0, 0.3)
        targets = [Target(hand.origin, hand.linear if plan.hands else None) for hand in plan.way.hands]
        goals = dict(zip(plan.grips, targets, strict=True))
        taken = {*plan.request.bones, *(pin.bone for pin in (*self.pins, *pins_of(plan.rig)))}
        yield from part(self._key(writer, goals | self._poles(roster, taken)), 0.3, 0.5)
        if calmed := self._calmed():
            splice(plan.scene, writer, self._cropped(calmed))
            yield from part(self._key(writer, self._where_held(goals)), 0.5, 0.7)
        self._check_reach()
        free = [arm for arm in plan.arms if taken.isdisjoint({*arm.path, *roster.upstream([arm.end])})]
        steered = [arm for arm in free if roster.needs_controls(arm.end)]
        if steered:
            yield from part(self._bring_along(writer, steered), 0.7, 1)
        splice(plan.scene, writer, self._cropped(finger_tracks(plan, roster)))

    def _key(
        self, writer: PatchWriter, goals: dict[Grip, Target], pins: Sequence[Grip] = (), moves: Array | bool = True
    ) -> Work[None]:
        """Only the frames on which anything `moves` (F,) are solved, as each is slow on a control rig."""
        plan = self.plan
        grips, pins = list(goals), [*self.pins, *pins]
        dependencies, at = Dependencies(), np.arange(len(plan.frames))
        with closing(puppet_for(plan.scene, plan.rig, grips, dependencies, plan.frames, pins)) as puppet:
            self._check(puppet, dependencies)
            yield from part(puppet.load(read_now(plan.scene, puppet.wanted(), plan.frames, dependencies)), 0, 0.2)
            targets = [self.kept.get(tip, own) for tip, own in zip(puppet.tips, puppet.targets, strict=True)]
            new = {place for place, _ in puppet.channels} - self._own.keys()
            self._own |= read_now(plan.scene, Wanted(bases=new), plan.frames, dependencies).bases
            for index, goal in enumerate(goals.values()):
                targets[index] = replace(targets[index], position=goal.position, rotation=goal.rotation)
            shares = ((at > plan.way.first) & (at < plan.way.last) & moves).astype(float)
            changes = yield from part(puppet.solve(targets, shares), 0.2, 1)
        for tip, target in list(zip(puppet.tips, targets, strict=True))[len(grips) :]:
            if tip not in plan.tips:
                self.kept.setdefault(tip, target)
        self._changes |= {(change.place, change.name): change.basis for change in changes}
        splice(plan.scene, writer, self._cropped([change.track(plan.frames) for change in changes]))

    def _calmed(self) -> list[Track]:
        """The trunk's change, smoothed. Each frame was solved by itself, so it starts and stops with a jolt."""
        plan, at, tracks = self.plan, np.arange(len(self.plan.frames)), []
        radius = min(_CALM * plan.body.fps, (plan.way.last - plan.way.first) / 4)
        ease = smoothstep(at - plan.way.first, 0, 1.5 * radius) * smoothstep(plan.way.last - at, 0, 1.5 * radius)
        for (place, name), basis in self._changes.items():
            own = self._own[place]
            if not plan.physique or plan.physique.role(place.bone) not in _TRUNK:
                continue
            if name == "location":
                change = smooth(widen(basis.location - own.location, len(at)), radius) * ease
                tracks.append(Track(place, name, plan.frames, own.location + change))
            else:
                change = (
                    smooth(widen(to_vector(multiply(transpose(own.rotation), basis.rotation)), len(at)), radius) * ease
                )
                tracks.append(
                    Track(place, name, plan.frames, to_quaternion(multiply(own.rotation, from_vector(change))))
                )
        return tracks

    def _where_held(self, goals: dict[Grip, Target]) -> dict[Grip, Target]:
        """The hands' goals while they hold the prop. Well before and after, they stay as they are."""
        plan, at = self.plan, np.arange(len(self.plan.frames))
        away = np.maximum(plan.timing.start - at, at - plan.timing.end)
        room = min(plan.timing.start - plan.way.first, plan.way.last - plan.timing.end)
        share, shown, eased = smoothstep(away, max(room / 2, 1), 0), plan.read({tip.place for tip in plan.tips}), {}
        for tip, (grip, goal) in zip(plan.tips, goals.items(), strict=True):
            now = plan.rigid(tip.at(shown))
            rotation = None if goal.rotation is None else slerp(now.linear, goal.rotation, share)
            eased[grip] = Target(now.origin + (goal.position - now.origin) * share, rotation)
        return eased

    def _cropped(self, tracks: list[Track]) -> list[Track]:
        window = slice(self.plan.way.first, self.plan.way.last + 1)
        return [replace(track, frames=track.frames[window], values=track.values[:, window]) for track in tracks]

    def _check(self, puppet: Puppet, dependencies: Dependencies) -> None:
        plan = self.plan
        if len(plan.frames) * puppet.bones > _MOST_BONE_FRAMES:
            raise SurefootError(f"{plan.subject} spans {len(plan.frames):,} frames. Shorten it.", Code.TOO_LARGE)
        for ob in filter(None, (plan.prop, plan.request.settings.put_down)):
            above = dependencies.upstream([Place(ob)])
            for bone in (bone for bone, _ in puppet.channels if bone in above):
                raise SurefootError(
                    f"{plan.subject}: '{ob.name}' hangs from {bone}, which the pick-up moves. Clear its parent or "
                    "its constraint, and keep its transform.",
                    Code.DEPENDENCY_LOOP,
                )

    def _check_reach(self) -> None:
        plan = self.plan
        gaps, settings = plan.gaps(plan.read({tip.place for tip in plan.tips})), plan.request.settings
        for ob, at in ((plan.prop, plan.timing.start), (settings.put_down, plan.timing.end)):
            if ob and gaps[:, at].max() > TOUCHES * plan.size:
                raise SurefootError(
                    f"{plan.subject}: on frame {plan.frames[at]:g}, '{ob.name}' is "
                    f"{length_text(plan.scene, gaps[:, at].max())} beyond the reach of "
                    f"{plan.tips[gaps[:, at].argmax()].place}. Bring them closer, or choose another frame.",
                    Code.OUT_OF_REACH,
                )

    def _bring_along(self, writer: PatchWriter, arms: Sequence[BodyLimb]) -> Work[None]:
        """A free hand in IK would stay behind with its control as the body bends, so it goes with its shoulder."""
        plan = self.plan
        roots = [Place(plan.rig, arm.bones[0]) for arm in arms]
        bent = plan.read(set(roots))
        steps = [bent.world(root).origin - plan.own.world(root).origin for root in roots]
        far = np.max([widen(norm(step), len(plan.frames)) for step in steps], 0) / plan.size
        if far.max() < RIDES:
            return
        hands = [plan.rigid(plan.own.world(Place(plan.rig, arm.end))) for arm in arms]
        targets = [Target(hand.origin + step, hand.linear) for hand, step in zip(hands, steps, strict=True)]
        goals = {Grip(arm.end, oriented=True): target for arm, target in zip(arms, targets, strict=True)}
        yield from self._key(writer, goals, plan.grips, far > _STILL)

    def _poles(self, roster: Roster, taken: set[str]) -> dict[Grip, Target]:
        """A pole that stayed behind would hold the elbow out, and flip the arm as that came in line with it."""
        plan, goals = self.plan, {}
        for hand, way in zip(plan.hands, plan.way.hands, strict=False):
            for pole in _pole_controls(roster, hand.limb) - taken:
                shoulder, place = Place(plan.rig, hand.limb.bones[0]), Place(plan.rig, pole)
                now = plan.read({shoulder, place})
                own = now.world(place).origin
                wanted = bearing.pole_for(plan.body, hand, now.world(shoulder).origin, way.origin)
                goals[Grip(pole)] = Target(own + (wanted - own) * plan.way.share(plan.timing))
        return goals


def _pole_controls(roster: Roster, arm: BodyLimb) -> set[str]:
    rig, poles = roster.rig, set()
    for bone in roster.upstream([arm.hinges[0]]):
        for own in rig.pose.bones[bone].constraints:
            if isinstance(own, KinematicConstraint) and own.enabled and own.influence and own.pole_target == rig:
                poles.add(own.pole_subtarget)
    return {pole for pole in poles if pole in roster.skeleton and roster.is_free(pole) and roster.can_move(pole)}
