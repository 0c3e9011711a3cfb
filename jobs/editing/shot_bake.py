"""Blends a posed walk into the acting around it, and keys it there as a shot."""

from __future__ import annotations

from dataclasses import astuple, replace

import numpy as np

from ...errors import Code, Notice
from ...locomotion.editing.joining import blend_pose, footprint_under, standing_place
from ...locomotion.followers import carried_controls, helpers
from ...locomotion.gait.footsteps import Edits
from ...locomotion.gait.plan import Walk
from ...locomotion.ground.carriage import Carriage
from ...locomotion.route.course import Course
from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take, widen
from ...maths.rotations import nearest_rotation
from ...maths.vectors import Array, apply, inverse, multiply, norm, smoothstep
from ...rig.controls.generators import is_ik_switch, switches_of
from ...rig.editing.baseline import Channel
from ...rig.editing.shot_keys import STAYS, moved_tables, put_in, then, undone, unroll_cycles
from ...rig.editing.shots import Move
from ...rig.keys.rig_poser import RigPoser
from ...rig.keys.tracks import Track
from ...rig.keys.walk_action import WalkKeys
from ...rig.scene.channels import Place
from ...rig.scene.curves import CurveReader
from ...rig.scene.dependencies import Dependencies
from ...skeleton.bone import Basis
from .acting import Acting, jump_warnings
from .carrying import bones_bearing

_SAME = 1e-3  # of a leg, or radians
_MOST_UNROLLED = 10_000  # frames on either side of a shot


class ShotBake:
    """For a walk on the frames `window` of its `course`. It reads the acting, so make it before any key is shown."""

    def __init__(self, acting: Acting, window: slice, view: Carriage | None, course: Course, clings: bool) -> None:
        self.acting, self.subject, creature = acting, acting.subject, acting.subject.creature
        self.settled = acting.leave + window.stop - 1 - window.start
        self.span = acting.first, min(acting.last_frame(self.settled), self.settled + len(course.yaw) - window.stop)
        self._blends = np.r_[self.span[0] : acting.leave + 1, self.settled : max(self.span[1], self.settled) + 1]
        free = [
            creature.body.bone,
            *creature.top_bones,
            creature.body.root,
            *carried_controls(creature),
            *helpers(creature),
        ]
        self._free = [bone for bone in dict.fromkeys([*free, *(leg.carried for leg in creature.legs)]) if bone]
        parents = tuple(creature.skeleton[bone].parent for bone in self._free)
        self._clip = acting.read(self._blends, view, parents)

        ends, is_after = np.array([0, len(self._blends) - 1]), self._blends > acting.leave
        # The space of a creature that clings goes round with it, while the acting stays behind.
        seen = view(self._blends[:1] * 1.0).inverted() @ view(self._blends * 1.0) if view and clings else IDENTITY
        acted = standing_place(creature, replace(self._clip, armature=seen @ self._clip.armature))
        walked = course.at(np.array([window.start, window.stop - 1.0])).frame
        acting.is_placed |= clings and not acting.earlier
        before, after = acting.moves(acted.at(ends), walked)
        self._moves = before, after @ take(seen, slice(-1, None))
        self._headings = np.arctan2(walked.linear[1, 0], walked.linear[0, 0])
        carry = Affine(*(np.concatenate(pair, -1) for pair in zip(*map(astuple, self._moves), strict=True)))
        self._feet = [take(carry, is_after * 1) @ self._clip.track(leg.foot) for leg in creature.legs]
        self._clings = clings

    def on_its_own_feet(self, plan: Walk, edits: dict[int, Edits]) -> dict[int, Edits]:
        """The `edits`, with each leg's first and last footprints where the acting has that foot."""
        own = {}
        for leg, (foot, steps) in enumerate(zip(self._feet, plan.steps, strict=True)):
            spots = {
                step: footprint_under(self.subject.creature, leg, take(foot, at), heading)
                for step, at, heading in zip(
                    (len(steps.lands) - 1, 0), (slice(-1, None), slice(1)), self._headings[::-1], strict=True
                )
            }
            given = edits.get(leg, Edits())
            own[leg] = replace(given, moved=given.moved | spots, acted=tuple(spots))
        return edits if self._clings else own

    def read_bases(self, frames: Array) -> None:
        """On the poser's frames."""
        rig, self._reader = self.subject.rig, CurveReader(frames)
        for bone in ("", *rig.pose.bones.keys()):
            self._reader.basis(Place(rig, bone))
        switches = [(place, f'["{name}"]', place.owner[name]) for place, name, _ in switches_of(rig)]
        self._switches = {(p, name): self._reader.property(rig, p.path(name), [still]) for p, name, still in switches}

    def write(self, keys: WalkKeys) -> tuple[dict[Channel, Array], dict[str, Move]]:
        """Returns what the shot `covered`, and its `moves`."""
        subject, acting, poser, rig = self.subject, self.acting, keys.poser, self.subject.rig
        frames, creature = poser.frames, subject.creature
        share = smoothstep(frames, self.span[0], acting.leave) * smoothstep(frames, self.span[1], self.settled)
        first, last = np.searchsorted(frames, self.span).tolist()
        travelling = self._travelling(poser, last)
        moves = tuple(
            {bone: _in_basis(poser, bone, move, at) for bone in travelling}
            for move, at in zip(self._moves, (first, last), strict=True)
        )
        bearing = bones_bearing(rig, creature.legs)
        parts = dict.fromkeys([*poser.changed, *((bone, "rotation") for bone in travelling)])
        for bone, name in ((track.place.bone, track.name) for track in keys.stills if track.place.bone in bearing):
            acted = getattr(self._reader.basis(Place(rig, bone)), name)
            parts |= dict.fromkeys(
                [(bone, name)] * (not np.allclose(acted, getattr(poser.basis(bone), name), atol=1e-6))
            )
        acted = {(bone, name): self._acted(bone, moves, frames > acting.leave) for bone, name in parts}
        at = np.abs(frames[:, None] - self._blends).argmin(1)
        switched = [own for own in keys.switches if (self._switches[own.place, own.name] != own.values).any()]
        feet = [take(foot, at) for foot in self._feet]
        blend_pose(poser, creature, acted, feet, share, self._switched_off(switched), subject.timing.fps)

        tracks = poser.tracks()
        for own in switched:
            values = own.values + (self._switches[own.place, own.name] - own.values) * (1 - share)
            tracks.append(replace(own, frames=frames, values=values))
        tracks = [_without_repeats(own, slice(first, last + 1)) for own in tracks]
        keys.writer.end_previews()
        for track in tracks:
            keys.writer.check(track.place, track.property_name)
        scene, paths = subject.scene, [track.place.path(track.property_name) for track in tracks]
        since = int(np.clip(scene.frame_start, self.span[0] - _MOST_UNROLLED, self.span[0]))
        through = int(np.clip(scene.frame_end, self.span[1] + 1, self.span[1] + _MOST_UNROLLED))
        if unroll_cycles(rig, paths, (since, through)):
            what = f"The curves of '{rig.name}' repeated, so those that the shot keys are now keyed to frame {through}"
            acting.notes.append(Notice(what, Code.CYCLES_UNROLLED))
        covered = put_in(keys.writer, tracks, self.span, moves, acting.until)
        acting.notes += jump_warnings(subject, acting.later)
        if acting.earlier is None:
            return moved_tables(rig, covered, moves[0]), then(undone(moves[0]), moves[1])
        return moved_tables(rig, covered, undone(acting.moved_by)), then(acting.moved_by, moves[1])

    def _travelling(self, poser: RigPoser, last: int) -> list[str]:
        """What takes the creature along: the posed bones whose parents the walk has left where the acting has them."""
        if ("", "location") in poser.changed:
            return [""]
        skeleton, bones = poser.skeleton, [bone for bone in self._free if (bone, "location") in poser.changed]
        parents, found = [skeleton[bone].parent for bone in bones], []
        for bone, parent, now in zip(bones, parents, poser.glance(parents, np.array([last])), strict=True):
            was = take(self._clip.track(parent), slice(-1, None))
            is_there = norm(now.origin - was.origin)[0] < _SAME * self.subject.size
            found += [bone] * bool(is_there and abs(now.linear - was.linear).max() < _SAME * abs(was.linear).max())
        return [bone for bone in found if set(found).isdisjoint(skeleton.ancestors(bone))]

    def _acted(self, bone: str, moves: tuple[dict[str, Move], ...], is_after: Array) -> Basis:
        basis = self._reader.basis(Place(self.subject.rig, bone))
        if bone not in moves[0]:
            return basis
        (before, turn), (after, later_turn) = (own.get(bone, STAYS) for own in moves)
        location = np.where(is_after, after.carry(basis.location), before.carry(basis.location))
        return replace(
            basis, location=location, rotation=multiply(np.where(is_after, later_turn, turn), basis.rotation)
        )

    def _switched_off(self, switched: list[Track]) -> set[str]:
        """The controls of the limbs that the acting has in FK."""
        rig, creature = self.subject.rig, self.subject.creature
        paths = {(rig, own.place.path(own.name)) for own in switched if is_ik_switch(own.name[2:-2])}
        limbs = [(arm.hand, (arm.control, *arm.poles)) for arm in creature.body.arms]
        limbs += [(leg.foot, (leg.control, *leg.poles)) for leg in creature.legs]
        read = Dependencies().properties_read
        return {bone for end, bones in limbs if paths and paths & read([Place(rig, end)]) for bone in bones if bone}


def _in_basis(poser: RigPoser, bone: str, move: Affine, at: int) -> Move:
    """A move in the world on the poser's frame `at`, as one of that bone's keys."""
    frame, count = slice(at, at + 1), len(poser.frames)
    world, basis = poser.glance([bone], np.array([at]))[0], poser.basis(bone)
    location, rotation, scale = (widen(own, count)[..., frame] for own in (basis.location, basis.rotation, basis.scale))
    turned_in = placed_in = multiply(world.linear, inverse(rotation * scale))
    if bone and not poser.skeleton[bone].local_location:
        placed_in = multiply(turned_in, inverse(poser.skeleton[bone].offset.linear))
    space = Affine(placed_in, world.origin - apply(placed_in, location))
    turn = nearest_rotation(multiply(inverse(turned_in), multiply(move.linear, turned_in)))
    return space.inverted() @ move @ space, turn


def _without_repeats(track: Track, window: slice) -> Track:
    """Those frames of a track, but for the keys amid a run of equal ones."""
    frames, values = track.frames[window], track.values[:, window]
    changes = np.r_[True, np.diff(values).any(0), True]
    kept = changes[:-1] | changes[1:]
    return replace(track, frames=frames[kept], values=values[:, kept])
