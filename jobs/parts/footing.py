"""Measures feet against their contacts and the ground, on the pose that Blender evaluates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from bpy.types import Scene

from ...errors import Code, Notice
from ...locomotion.contacts.contact import Contact
from ...locomotion.creature import Creature
from ...locomotion.terrain import Terrain
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.signals import spans
from ...maths.vectors import Array, norm
from ...skeleton.clip import Clip
from ..report import frames_text, length_text


@dataclass(frozen=True)
class Fault:
    """One contact's SLIDE or FLOAT, or one stretch of a leg's PENETRATION: a world length, and its worst frame."""

    kind: str
    leg: str
    amount: float
    frame: int


@dataclass(frozen=True)
class Footing:
    """`faults` has a slide for every contact, and whatever floats or sinks by more than a trace; worst first.

    `groundless` are frames on which a foot is down with no ground anywhere near.
    """

    leg_length: float = 0.0
    contacts: int = 0
    faults: tuple[Fault, ...] = ()
    groundless: tuple[int, ...] = ()

    def _worst(self, kind: str) -> float:
        return max((fault.amount for fault in self.faults if fault.kind == kind), default=0.0)

    @property
    def worst_slide(self) -> float:
        return self._worst("SLIDE")

    @property
    def worst_penetration(self) -> float:
        return self._worst("PENETRATION")

    @property
    def worst_float(self) -> float:
        return self._worst("FLOAT")

    def text(self, scene: Scene) -> str:
        def amount(length: float) -> str:
            return "none" if length < 2e-4 * self.leg_length else length_text(scene, length)

        worst = {"slide": self.worst_slide, "penetration": self.worst_penetration, "floating": self.worst_float}
        return ", ".join(f"{name} {amount(length)}" for name, length in worst.items())


def low_points(creature: Creature, index: int, clip: Clip) -> Array:
    """(3, K, F): a leg's joints from the knee down, and the ends of its sole."""
    leg, sole = creature.legs[index], creature.build.legs[index].sole
    points = [clip.track(bone).origin for bone in leg.all_bones[1:]]
    ends = [(leg.foot, sole.heel)] + ([] if sole.pointed else [(leg.bones.toe or leg.foot, sole.tip)])
    if leg.pointed or leg.skinned:
        points += [clip.track(bone).carry(creature.on_bone(leg, bone, point)) for bone, point in ends]
    return np.stack(points, 1)


def measure_footing(
    creature: Creature,
    clip: Clip,
    contacts: list[list[Contact]],
    terrain: Terrain,
    floor: Array,
    drift: Array | float = 0.0,
) -> Footing:
    """`floor` (F,) is about the ground's height. `drift` (3, F) is the travel that an in-place clip leaves out."""
    faults, size, frames = [], creature.build.size, clip.frames.astype(int)
    groundless = set()
    for index, (leg, own) in enumerate(zip(creature.legs, contacts, strict=True)):
        worlds = {bone: clip.track(bone) for bone in {contact.bone for contact in own}}
        worlds = {bone: Affine(world.linear, world.origin + drift) for bone, world in worlds.items()}
        for contact in own:
            during = slice(max(contact.start - frames[0], 0), max(contact.end - frames[0] + 1, 0))
            if contact.slides or not len(frames[during]):
                continue
            track = take(worlds[contact.bone], during).carry(contact.point)
            slide = norm(track - track[:, :1])
            faults.append(Fault("SLIDE", leg.name, float(slide.max()), int(frames[during][slide.argmax()])))
            lowest = int(track[2].argmin())
            gap = track[2, lowest] - terrain.height(track[:, [lowest]], floor[during][[lowest]])[0]
            if np.isnan(gap):
                groundless.add(int(frames[during][lowest]))
            elif gap > 2e-3 * size:
                faults.append(Fault("FLOAT", leg.name, float(gap), int(frames[during][lowest])))
        points = low_points(creature, index, clip)
        depth, low = np.zeros(points.shape[1:]), points[2] < floor + 0.3 * size
        depth[low] = terrain.height(points[:, low], np.broadcast_to(floor, low.shape)[low]) - points[2][low]
        deepest = np.nan_to_num(depth).max(0)
        for start, stop in spans(deepest > 2e-3 * size):
            worst = start + int(deepest[start:stop].argmax())
            faults.append(Fault("PENETRATION", leg.name, float(deepest[worst]), int(frames[worst])))
    faults.sort(key=lambda fault: -fault.amount)
    return Footing(size, sum(map(len, contacts)), tuple(faults), tuple(sorted(groundless)))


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
