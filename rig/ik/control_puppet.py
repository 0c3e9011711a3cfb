"""Poses a control rig through its controls.

The full-body solver poses a plain skeleton of the deforming bones. The controls are then matched to that pose on a
slim copy of the rig, and corrected until the copy shows each joint in its place.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Scene

from ...maths.affine import Affine
from ...maths.batches import take, widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, determinant, multiply, norm, transpose
from ...progress import Work, part
from ...skeleton.clip import Clip
from ...skeleton.ik.limb_ik import Target
from ...solvers.chain import DEFAULT_TOLERANCE
from ...solvers.continuity import RunEnds
from ..controls.correcting import Aim, correct
from ..controls.matching import Link, links_of, match
from ..controls.rehearsal import Channel, Rehearsal
from ..controls.steering import Steering, steering_of
from ..controls.twins import check_grip, own_channels, twin_of, watched_for
from ..scene.channels import Place, make_basis
from ..scene.checks import check_free_to_turn
from ..scene.motion import Motion, Wanted
from ..scene.sampling import read_now
from ..scene.validation import check_transforms
from .figure import Figure, SteeredFigure
from .pins import Grip, PinnedBody, with_swivels
from .puppet import Change, Puppet, Tip

_MET = 10 * DEFAULT_TOLERANCE  # of the size
_MET_ANGLE = 0.003  # radians
_OUT_OF_REACH = 30  # how much less exact a joint need be that cannot get to its target anyway


@dataclass(frozen=True)
class _Body:
    """Its first effectors stand for the tips with these indices. The others stay where they are."""

    pinned: PinnedBody
    tips: list[int]


class _Plan:
    """What is changed while the switches stand one way. `links` go with the index of their body."""

    def __init__(self, steering: Steering, bodies: Sequence[_Body], loose: Sequence[Channel]) -> None:
        links: dict[str, tuple[int, Link]] = {}
        for index, body in enumerate(bodies):
            for link in links_of(steering, body.pinned.body.ik):
                links.setdefault(link.control, (index, link))
        self.links = [links[control] for control in steering.controls if control in links]
        self.handles = {link.bone: link.control for _, link in self.links if link.handle}
        helpers = [own for _, link in self.links if link.handle for own in link.handle.helpers]
        limbs = [own for _, link in self.links if link.in_limb for own in link.channels]
        trunk = [own for _, link in self.links if not link.in_limb for own in link.channels]
        self.stages = [list(dict.fromkeys(own)) for own in ([*limbs, *helpers], [*limbs, *helpers, *trunk, *loose])]
        self.stages = self.stages[: 1 + (self.stages[0] != self.stages[1])]


class ControlPuppet(Puppet):
    """`frames` (F,) are those that will be loaded, as switches may be keyed; None for the pose as it stands.

    `feet` are pins that give way to a grip on the same foot.
    """

    precision = _MET

    def __init__(
        self,
        scene: Scene,
        figure: Figure,
        grips: Sequence[Grip],
        pins: Sequence[Grip],
        feet: Sequence[Grip] = (),
        frames: Array | None = None,
    ) -> None:
        roster = figure.roster
        self.rig, self._roster, self._gripped = roster.rig, roster, len(grips)
        for grip in grips:
            check_grip(roster, grip.bone, grip.use_tail, frames is None)
        named = [grip.bone for grip in (*grips, *pins, *feet)]
        self._watched, steered = watched_for(roster, named)
        with ExitStack() as stack:
            self._rehearsal = Rehearsal(scene, roster, [*self._watched, *named])
            stack.callback(self._rehearsal.close)
            self._controls = roster.controls_behind([*steered, *named])
            steerings = self._probe(scene, frames)
            self._figure = SteeredFigure(figure, self._watched, steerings)
            self._state(steerings, grips, pins, feet)
            stack.pop_all()

    def close(self) -> None:
        self._rehearsal.close()

    def _probe(self, scene: Scene, frames: Array | None) -> list[Steering]:
        """Once for each way that the switches stand. All blends between two settings count as one."""
        rig, paths = self.rig, self._rehearsal.switches
        states = np.array([[rig.path_resolve(path) for path in paths]], float)
        if frames is not None and paths:
            wanted = Wanted(values={(rig, path) for path in paths})
            values = read_now(scene, wanted, frames, self._roster.dependencies).values
            states = np.stack([widen(values[rig, path], len(frames)) for path in paths], 1)
        rows = [tuple(row) for row in ((np.floor(states + 1e-6) + np.ceil(states - 1e-6)) / 2).tolist()]
        distinct, steerings = list(dict.fromkeys(rows)), []
        self._states = [distinct.index(row) for row in rows]
        for row in distinct:
            self._rehearsal.set_numbers(dict(zip(paths, row, strict=True)))
            steerings.append(steering_of(self._rehearsal, self._roster, self._watched, self._controls))
        return steerings

    def _state(
        self, steerings: list[Steering], grips: Sequence[Grip], pins: Sequence[Grip], feet: Sequence[Grip]
    ) -> None:
        """State the grips and pins on the figure. A grip that is no joint of it is moved by channels of its own."""
        roster, figure, rig = self._roster, self._figure, self.rig

        def twin(grip: Grip) -> Grip | None:
            found = twin_of(roster, steerings, grip.bone, grip.use_tail)
            return replace(grip, bone=found[0], use_tail=found[1]) if found else None

        twins = [twin(grip) for grip in grips]
        feet = [foot for foot in feet if not any(map(self._moves_foot, [foot] * len(grips), grips, twins))]
        taken = {grip.bone for grip in (*grips, *twins) if grip}
        pins = [pin for pin in (*feet, *pins) if taken.isdisjoint({pin.bone, (twin(pin) or pin).bone})]
        settled, kept = with_swivels(figure, list(filter(None, twins)), list(filter(None, map(twin, pins))))
        twins, pins = [settled.pop(0) if own else None for own in twins], [*pins, *kept]
        self._grips, self.swivels = [*grips, *pins], bool(twins[0] and twins[0].swivels)
        self.tips = [Tip(Place(rig, own.bone), roster.skeleton[own.bone].length * own.use_tail) for own in self._grips]
        standing = [own for own in map(twin, pins) if own]
        self._twins = [own.bone if own else "" for own in map(twin, self._grips)]
        self._bodies = []
        for group in self._by_root(twins):
            body = _Body(PinnedBody(figure, list(group.values()), standing), list(group))
            check_free_to_turn(
                f"'{rig.name}'",
                [Place(rig, own) for own in figure.stuck(body.pinned.body.ik.turned)],
                roster.dependencies,
            )
            if any(links_of(steering, body.pinned.body.ik) for steering in steerings):
                self._bodies.append(body)
        first = next((body.pinned.body.ik.effectors[0] for body in self._bodies if body.tips[0] == 0), None)
        self.length = len(first.bones) - (not first.reach) if first else 0
        self.joints = [Place(rig, joint) for joint in first.joints] if first else []
        self._loose = [index for index in range(len(grips)) if all(index not in body.tips for body in self._bodies)]
        self._own_channels = [
            channel
            for grip in (grips[index] for index in self._loose)
            for channel in own_channels(roster, steerings[0], grip.bone, grip.use_tail, grip.oriented)
        ]
        if self._loose:  # these may disturb any pin, whose limb then makes up for it
            solved = {bone for body in self._bodies for bone in body.pinned.body.ik.skeleton.names}
            left = [pin for pin in {own.bone: own for own in standing}.values() if pin.bone not in solved]
            self._bodies += [_Body(PinnedBody(figure, list(own.values()), []), []) for own in self._by_root(left)]
        self._plans = [_Plan(steering, self._bodies, self._own_channels) for steering in steerings]
        self._channels = list(dict.fromkeys(channel for plan in self._plans for channel in plan.stages[-1]))
        self.channels = [(Place(rig, own.control), own.name) for own in self._channels if self._rehearsal.axes(own)]
        self.bones = len(self._rehearsal.index)

    def _moves_foot(self, foot: Grip, grip: Grip, twin: Grip | None) -> bool:
        if twin:
            return foot.bone in self._figure.line(twin.bone) and (twin.use_tail or not foot.use_tail)
        thigh = self._figure.line(foot.bone)[-3:][0]
        behind = self._roster.upstream([foot.bone])
        is_own = self._roster.targets_moved_by(grip.bone) <= 1 or grip.bone not in self._roster.upstream([thigh])
        return grip.bone in behind and is_own and grip.bone not in self._roster.upstream([self._roster.body[thigh]])

    def _by_root(self, grips: Iterable[Grip | None]) -> list[dict[int, Grip]]:
        groups: dict[str, dict[int, Grip]] = {}
        for index, grip in enumerate(grips):
            if grip:
                groups.setdefault(self._figure.line(grip.bone)[0], {})[index] = grip
        return list(groups.values())

    def wanted(self) -> Wanted:
        return Wanted.union([self._rehearsal.wanted(self._controls), *(body.pinned.guides() for body in self._bodies)])

    def load(self, motion: Motion) -> Work[None]:
        rig, count, rehearsal = self.rig, len(motion.frames), self._rehearsal
        check_transforms(f"'{rig.name}'", motion, [place for place, _ in self.channels], [Place(rig)])
        self._motion, self._armature = motion, motion.matrices[Place(rig)].widened(count)
        self._poses = np.empty((count, len(rehearsal.index), 4, 4), np.float32)
        for at in range(count):
            rehearsal.show(motion, at)
            self._poses[at] = rehearsal.pose
            yield at / count
        bones = self._bones(self._poses)
        shown = Motion(motion.frames, {Place(rig): self._armature, **{Place(rig, name): bones[name] for name in bones}})
        check_transforms(f"'{rig.name}'", shown, [], [Place(rig, name) for name in bones])
        self._clips = self._clips_of(self._poses)
        self._kept = [body.pinned.targets(clip, motion) for body, clip in zip(self._bodies, self._clips, strict=True)]
        self.own = [tip.at(shown) for tip in self.tips]
        self.targets = [
            Target(own.origin, nearest_rotation(own.linear) if grip.oriented else None)
            for own, grip in zip(self.own, self._grips, strict=True)
        ]
        scale = float(np.cbrt(np.abs(determinant(self._armature.linear)))[0])
        self.size = max([self._roster.extent * scale / 4, *(body.pinned.body.ik.size for body in self._bodies)])
        self._size_within = self.size / scale

    def _bones(self, poses: Array) -> dict[str, Affine]:
        rows = {name: self._rehearsal.index[name] for name in (*self._watched, *(own.bone for own in self._grips))}
        return {name: Affine.of(poses[:, row].transpose(1, 2, 0).astype(float)) for name, row in rows.items()}

    def _clips_of(self, poses: Array) -> list[Clip]:
        bones, iks = self._bones(poses), [body.pinned.body.ik for body in self._bodies]
        return [ik.start(self._figure.clip(ik.skeleton, self._motion.frames, self._armature, bones)) for ik in iks]

    def solve(self, targets: Sequence[Target], shares: Array | None = None) -> Work[list[Change]]:
        rehearsal, count, size = self._rehearsal, len(self._motion.frames), self._size_within
        todo = list(range(count)) if shares is None else np.flatnonzero(shares > 0).tolist()
        values: dict[int, dict[Channel, Any]] = {at: {} for at in todo}
        poses, clips = self._poses, self._clips
        if self._loose:
            poses = poses.copy()
            yield from part(self._move_loose(targets, poses, values), 0, 0.3)
            clips = self._clips_of(poses)
        goals, slacks, solved = list(targets), [np.ones(count) for _ in targets], []
        for body, clip, kept in zip(self._bodies, clips, self._kept, strict=True):
            solved.append(self._solve_body(body, clip, kept, goals, slacks, shares is not None))
        for done, at in enumerate(todo):
            plan = self._plans[self._states[at % len(self._states)]]
            rehearsal.show(self._motion, at)
            rehearsal.set(values[at])
            for index, link in plan.links:
                before, after = (take(own, slice(at, at + 1)).matrix() for own in solved[index][link.bone])
                match(rehearsal, link, poses[at].astype(float), before, after, size)
            aims = [
                replace(self._aim(index, goal, at), slack=float(slack[at]), handle=plan.handles.get(twin, ""))
                for index, (goal, slack, twin) in enumerate(zip(goals, slacks, self._twins, strict=True))
            ]
            correct(rehearsal, aims, plan.stages, size)
            values[at] = rehearsal.get(self._channels)
            yield 0.3 + 0.7 * done / len(todo)
        return [change for channel in self._channels if (change := self._change(channel, values))]

    def _move_loose(self, targets: Sequence[Target], poses: Array, values: dict[int, dict[Channel, Any]]) -> Work[None]:
        """Bring the grips that are no joints to their targets, and note the `poses` and `values` that this gives."""
        rehearsal = self._rehearsal
        for done, at in enumerate(values):
            rehearsal.show(self._motion, at)
            aims = [self._aim(index, targets[index], at) for index in self._loose]
            for aim in aims:
                if Channel(aim.bone, "location") in self._own_channels and not aim.reach:
                    rehearsal.shift(aim.bone, aim.position - rehearsal.matrix(aim.bone)[:3, 3])
            correct(rehearsal, aims, [self._own_channels], self._size_within)
            poses[at], values[at] = rehearsal.pose, rehearsal.get(self._own_channels)
            yield done / len(values)

    def _solve_body(
        self, body: _Body, clip: Clip, kept: list[Target], goals: list[Target], slacks: list[Array], is_run: bool
    ) -> dict[str, tuple[Affine, Affine]]:
        """Each bone before and after, in the armature. Where a tip falls short, its goal becomes where it got to."""
        ik, count, targets = body.pinned.body.ik, clip.count, list(kept)
        for effector, index in enumerate(body.tips):
            targets[effector] = _handed_on(goals[index], self.own[index], ik.tip(clip, effector), kept[effector])
        solved = ik.solve(clip, targets, RunEnds() if is_run else None)
        poses = {bone: (clip.pose(bone).widened(count), solved.pose(bone).widened(count)) for bone in ik.skeleton.names}
        into = self._armature.inverted()
        for effector, (own, target) in enumerate(zip(ik.effectors, targets, strict=True)):
            tip, (before, after) = ik.tip(solved, effector), poses[own.bones[-1]]
            is_met = (norm(tip.origin - target.position) < _MET * self.size) & (
                target.angle_from(tip.linear) < _MET_ANGLE
            )
            # The solver's last hair of error would key controls that need not move.
            linear = after.linear
            if target.rotation is not None:
                linear = np.where(is_met, nearest_rotation(multiply(into.linear, target.rotation)), linear)
            origin = np.where(is_met, into.carry(target.position) - linear[:, 1] * own.reach, after.origin)
            poses[own.bones[-1]] = before, Affine(linear, origin)
            if effector < len(body.tips):
                index = body.tips[effector]
                got = Target(tip.origin, None if target.rotation is None else nearest_rotation(tip.linear))
                got, goal = _handed_on(got, ik.tip(clip, effector), self.own[index], goals[index]), goals[index]
                rotation = None if goal.rotation is None else np.where(is_met, goal.rotation, got.rotation)
                goals[index] = Target(np.where(is_met, goal.position, got.position), rotation)
                slacks[index] = widen(np.where(is_met, 1.0, _OUT_OF_REACH), count)
        return poses

    def _aim(self, index: int, target: Target, at: int) -> Aim:
        count, tip, frame = len(self._motion.frames), self.tips[index], slice(at, at + 1)
        into, rotation = take(self._armature, frame).inverted(), None
        if target.rotation is not None:
            rotation = nearest_rotation(multiply(into.linear, widen(target.rotation, count)[..., frame]))[..., 0]
        position = into.carry(widen(target.position, count)[:, frame])[:, 0]
        return Aim(tip.place.bone, tip.reach, position, rotation, index < self._gripped)

    def _change(self, channel: Channel, values: dict[int, dict[Channel, Any]]) -> Change | None:
        place = Place(self.rig, channel.control)
        old, is_turn = self._motion.bases[place], channel.name == "rotation"
        given = widen(old.values if is_turn else old.location, len(self._motion.frames))
        new = given.copy()
        for at, own in values.items():
            new[:, at] = own[channel]
        if np.abs(new - given).max() < 1e-6 * (1 if is_turn else self._size_within):
            return None
        mode = place.owner.rotation_mode
        basis = make_basis(mode, old.location, new, old.scale) if is_turn else replace(old, location=new)
        return Change(place, channel.name, basis)


def _handed_on(target: Target, own: Affine, other: Affine, kept: Target) -> Target:
    """`kept`, made the target that takes the world matrix `other` along, as `target` takes `own`."""
    if target.rotation is None:
        return replace(kept, position=other.origin + target.position - own.origin)
    turn = multiply(target.rotation, transpose(nearest_rotation(own.linear)))
    position = Affine(turn, target.position).carry(other.origin - own.origin)
    return replace(kept, position=position, rotation=multiply(turn, nearest_rotation(other.linear)))
