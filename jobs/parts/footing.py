"""What Plant, Walk and Check Feet report: the whole body against its ground, on the pose that Blender evaluates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from bpy.types import Action, Scene

from ...errors import Code, Notice
from ...locomotion.contacts.contact import Contact, in_turn
from ...locomotion.faults import Clearance, Fault, Stage, floats, jolts, pops, seam, skates, slides
from ...locomotion.ground.surface import Plane
from ...locomotion.parts import sole_points
from ...maths.affine import IDENTITY, Affine
from ...maths.vectors import Array
from ...progress import Work, part
from ...rig.keys.results import mark_footfalls
from ...skeleton.clip import Clip
from ..report import count_text, frames_text, length_text
from .subject import BONE_FRAMES_AT_ONCE, Subject

_PLAIN = 0.03  # of a leg: sinking or floating that is warned of


@dataclass(frozen=True)
class Footfall:
    """A leg is down from one frame to another, inclusive. It `lands` then, unless it is down as the clip starts."""

    leg: str
    frame_start: int
    frame_end: int
    lands: bool


@dataclass(frozen=True)
class Footing:
    """`faults` has a slide for every contact, and all else that is wrong by more than a trace; worst first.

    `groundless` are frames on which a foot is down with no ground anywhere near.
    """

    leg_length: float = 0.0
    contacts: int = 0
    faults: tuple[Fault, ...] = ()
    groundless: tuple[int, ...] = ()
    footfalls: tuple[Footfall, ...] = ()

    def of_kind(self, kind: str) -> list[Fault]:
        return [fault for fault in self.faults if fault.kind == kind]

    def _worst(self, kind: str) -> float:
        return max((fault.amount for fault in self.of_kind(kind)), default=0.0)

    @property
    def worst_slide(self) -> float:
        return self._worst("SLIDE")

    @property
    def worst_penetration(self) -> float:
        return self._worst("PENETRATION")

    @property
    def worst_float(self) -> float:
        return self._worst("FLOAT")

    def _length_text(self, scene: Scene, length: float) -> str:
        """A file's units are often not what they seem, so it is given as a share of a leg too."""
        return f"{length_text(scene, length)} ({float(f'{100 * length / self.leg_length:.2g}'):g}% of a leg)"

    def text(self, scene: Scene) -> str:
        def amount(length: float) -> str:
            return "none" if length < 2e-4 * self.leg_length else self._length_text(scene, length)

        worst = {"slide": self.worst_slide, "penetration": self.worst_penetration, "floating": self.worst_float}
        texts = [f"{name} {amount(length)}" for name, length in worst.items()]
        texts += [f"skating {amount(fault.amount)}" for fault in self.of_kind("SKATE")[:1]]
        texts += [count_text(len(found), "pop") for found in [self.of_kind("POP")] if found]
        return ", ".join(texts + [f"loop open by {amount(fault.amount)}" for fault in self.of_kind("OPEN_LOOP")])

    def warnings(self, scene: Scene) -> list[Notice]:
        """For the worst fault of each kind but slide, if anyone would see it."""
        kinds = (
            ("PENETRATION", _PLAIN, "goes {} into the ground", Code.SINKS),
            ("FLOAT", _PLAIN, "stays {} above the ground", Code.FLOATS),
            ("SKATE", _PLAIN, "skates {} on the ground, with no contact to hold it", Code.SKATES),
            ("POP", 0, "pops by {}", Code.POSE_JUMPS),
            ("OPEN_LOOP", 0, "ends {} from the pose that it starts in, so the loop is open", Code.OPEN_LOOP),
        )
        notices = []
        for kind, least, words, code in kinds:
            if seen := [fault for fault in self.of_kind(kind) if fault.amount > least * self.leg_length]:
                what = words.format(self._length_text(scene, seen[0].amount))
                more = f", and there are {len(seen) - 1} more such places" * (len(seen) > 2)
                notices.append(Notice(f"'{seen[0].leg}' {what} (frame {seen[0].frame}){more}", code))
        return notices


def limb_joints(subject: Subject, clip: Clip) -> dict[str, Array]:
    return {bone: clip.track(bone).origin for limb in subject.parts.limbs for bone in (*limb.chain, limb.foot)}


def after_source(stage: Stage, subject: Subject, source: Clip, loops: bool) -> Stage:
    """The stage for a result that should be as smooth as its `source`, and as closed."""
    joints = limb_joints(subject, source)
    return replace(stage, carry=None, seam=seam(joints) if loops else None, jolts=jolts(joints, source.frames).max(0))


def measuring(subject: Subject, clip: Clip, contacts: Sequence[list[Contact]], stage: Stage) -> Work[Footing]:
    """`clip` is what the rig plays now, with its `parts.bones`. `contacts` are each leg's, and then the body's."""
    creature, size, frames = subject.creature, subject.size, clip.frames
    faults, footfalls = list[Fault](), list[Footfall]()
    for index, (leg, own) in enumerate(zip(creature.legs, contacts, strict=False)):
        sole = sole_points(creature, index)[:2]
        faults += skates(leg.name, clip, sole, own, stage)
        faults += [*slides(leg.name, clip, own, stage), *floats(leg.name, clip, own, stage)]
        ends = [(frames[phase[0].start], frames[phase[-1].end]) for phase in in_turn(own)]
        footfalls += [
            Footfall(leg.name, int(np.ceil(start - 0.02)), int(np.floor(end + 0.02)), bool(start > frames[0]))
            for start, end in ends
        ]
    for hand in subject.parts.limbs[len(creature.legs) :]:
        faults += slides(hand.foot, clip, [contact for contact in contacts[-1] if contact.bone == hand.foot], stage)
    groundless = sorted({fault.frame for fault in faults if np.isnan(fault.amount)})

    hips = np.mean([clip.track(leg.chain[0]).origin for leg in creature.legs], 0)
    clearance = Clearance(frames, stage.terrain, stage.floor, hips)
    yield from part(_clearing(subject, clip, clearance, stage.carry or IDENTITY), 0, 0.7)
    if not isinstance(stage.terrain.surface, Plane):
        faults += yield from part(_cutting(subject, clip, clearance), 0.7, 1)
    gravity = 9.81 * size / subject.timing.life_size
    faults += [*clearance.penetrations(), *clearance.hovering(creature.body.bone, stage.fps, gravity)]
    joints = limb_joints(subject, clip)
    faults += pops(joints, frames, stage)
    if stage.seam is not None and (gap := seam(joints)) > stage.seam + 0.01 * size:
        faults.append(Fault("OPEN_LOOP", creature.body.bone, gap, round(frames[-1])))
    faults = sorted((fault for fault in faults if not np.isnan(fault.amount)), key=lambda fault: -fault.amount)
    footfalls.sort(key=lambda footfall: footfall.frame_start)
    return Footing(size, sum(map(len, contacts)), tuple(faults), tuple(groundless), tuple(footfalls))


def _clearing(subject: Subject, clip: Clip, clearance: Clearance, carry: Affine) -> Work[None]:
    """Bones that the `clip` lacks are read a few at a time, so that a long clip takes little memory."""
    creature, outline = subject.creature, subject.parts.outline
    legs = {bone: leg.name for leg in creature.legs for bone in leg.all_bones}
    ends: dict[str, Array] = {}
    for index, leg in enumerate(creature.legs):
        for bone, point in sole_points(creature, index)[: 1 if leg.pointed else 3 * leg.skinned : 2]:
            ends[bone] = np.c_[ends.get(bone, np.empty((3, 0))), point]
    wanted = dict.fromkeys(ends, np.zeros((3, 1))) | outline
    others, step = [bone for bone in wanted if bone not in clip.known], max(BONE_FRAMES_AT_ONCE // clip.count, 4)
    groups = [
        [bone for bone in wanted if bone in clip.known],
        *(others[at : at + step] for at in range(0, len(others), step)),
    ]
    for order, group in enumerate(groups):
        read = clip
        if order:
            work = subject.reading(clip.frames, group)
            read = yield from part(work, order / len(groups), (order + 0.5) / len(groups))
            read = replace(read, armature=carry @ read.armature)
        for bone in group:
            world = (read.armature @ read.pose(bone)).widened(clip.count)
            clearance.add(legs.get(bone, bone), world, wanted[bone], ends.get(bone))
            yield (order + 0.5 + 0.5 * group.index(bone) / len(group)) / len(groups)


def _cutting(subject: Subject, clip: Clip, clearance: Clearance) -> Work[list[Fault]]:
    """The walls that the trunk goes through. Roofs, bars and posts that cut a bone are added to the `clearance`."""
    body, faults = subject.creature.body, list[Fault]()
    trunk = {bone: clip.track(bone).origin for bone in (body.chest, body.head) if bone in clip.known}
    trunk |= {body.bone: clearance.hips}
    for bone, track in trunk.items():
        yield 0
        faults += clearance.crossings(bone, track)
    line = [(bone, trunk[bone]) for bone in dict.fromkeys((body.bone, body.chest, body.head)) if bone in trunk]
    if body.head in trunk and (points := subject.parts.outline.get(body.head)) is not None:
        head = clip.track(body.head)
        line.append((body.head, head.carry(points[:, (points.T @ head.linear[2]).argmax(0)])))
    for (bone, start), (_, end) in pairwise(line):
        yield 0
        clearance.add_span(bone, start, end)
    # Splayed legs are many, and low enough for the look under their outlines to find most faults.
    for order, leg in enumerate([] if subject.creature.build.is_splayed else subject.creature.legs):
        joints = [clip.track(bone).origin for bone in dict.fromkeys((*leg.chain, leg.foot, leg.bones.toe)) if bone]
        for start, end in pairwise(joints):
            yield order / len(subject.creature.legs)
            clearance.add_span(leg.name, start, end, walls_only=True)
    return faults


def mark_landings(action: Action, footing: Footing) -> None:
    """A pose marker on each footfall, named for its leg. Those that the action took over from another go."""
    landings = [(footfall.leg, footfall.frame_start) for footfall in footing.footfalls if footfall.lands]
    mark_footfalls(action, {footfall.leg for footfall in footing.footfalls}, landings)


def ground_warnings(name: str, missing: list[int], steep: list[int]) -> list[Notice]:
    """For the frames on which a foot of the rig `name` lands on no ground, or on ground that is too steep."""
    faults = (
        ("There is no ground to step on", missing, Code.GROUND_MISSING),
        ("The ground is too steep or rough", steep, Code.GROUND_STEEP),
    )
    return [
        Notice(f"{words} for '{name}' on {frames_text(sorted(set(frames)))}", code)
        for words, frames, code in faults
        if frames
    ]
