"""What drags and holds ask of a rig: to bring some joints to places while its pins stay. And how a bare rig does so."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array, Y
from ...progress import Work
from ...skeleton.bone import Basis
from ...skeleton.ik.limb_ik import Target
from ...solvers.blend import blend_poses
from ...solvers.chain import DEFAULT_TOLERANCE
from ...solvers.continuity import RunEnds
from ..keys.tracks import Track
from ..scene.channels import Place, rotation_property
from ..scene.checks import check_free_to_turn
from ..scene.dependencies import Dependencies
from ..scene.motion import Motion, Wanted
from .figure import Figure
from .pins import Grip, PinnedBody, with_swivels


@dataclass(frozen=True)
class Tip:
    """The point `reach` along a bone."""

    place: Place
    reach: float

    def at(self, motion: Motion) -> Affine:
        """The bone in the world, moved to that point."""
        bone = motion.world(self.place)
        return Affine(bone.linear, bone.carry(Y * self.reach))


@dataclass(frozen=True)
class Change:
    """A bone's "location" or "rotation" is to be that of `basis`."""

    place: Place
    name: str
    basis: Basis

    def track(self, frames: Array) -> Track:
        values = to_quaternion(self.basis.rotation) if self.name == "rotation" else self.basis.location
        return Track(self.place, self.name, frames, widen(values, len(frames)))


class Puppet(ABC):
    """`tips` are the grips and then the pins. `channels` are the bones' locations and rotations that may change.

    `joints` are the bones that turn for the first grip, and `length` counts them; `bones` counts all that are solved.
    It `swivels` if the first grip only goes round its limb.
    Once motion is loaded, `own` has each tip's world matrix, `targets` what keeps it there, and `size` is the
    longest limb's length in the world. A tip within `precision` of that from its target counts as there.
    """

    rig: Object
    tips: list[Tip]
    channels: list[tuple[Place, str]]
    joints: list[Place]
    length: int
    bones: int
    swivels: bool
    own: list[Affine]
    targets: list[Target]
    size: float
    precision = 2 * DEFAULT_TOLERANCE

    @property
    def properties(self) -> list[tuple[Place, str]]:
        """`channels`, by the names of their properties."""
        return [
            (place, rotation_property(place.owner.rotation_mode) if name == "rotation" else name)
            for place, name in self.channels
        ]

    @abstractmethod
    def wanted(self) -> Wanted:
        """What `load` needs."""

    @abstractmethod
    def load(self, motion: Motion) -> Work[None]:
        """Take the poses that every solve starts from."""

    @abstractmethod
    def solve(self, targets: Sequence[Target], shares: Array | None = None) -> Work[list[Change]]:
        """With `shares` (F,) the frames are a run, which is kept continuous, and left as it is where they are 0.

        Where they are below 1, limits and poles bite only that much.
        """

    @abstractmethod
    def close(self) -> None:
        """Give up whatever was made to work on."""


class BarePuppet(Puppet):
    """Turns the bones themselves. The grips lie below one root bone."""

    def __init__(self, figure: Figure, grips: Sequence[Grip], pins: Sequence[Grip], dependencies: Dependencies) -> None:
        rig, (grips, kept) = figure.rig, with_swivels(figure, grips, pins)
        self.rig, self._pinned, self.swivels = rig, PinnedBody(figure, grips, [*pins, *kept]), grips[0].swivels
        body = self._body = self._pinned.body
        check_free_to_turn(f"'{rig.name}'", body.turned, dependencies)
        first = body.ik.effectors[0]
        self.tips = [Tip(tip, effector.reach) for tip, effector in zip(body.tips, body.ik.effectors, strict=True)]
        self.channels = [(bone, "rotation") for bone in body.turned]
        self.channels += [(body.places[0], "location")] * body.ik.trunk.shifts
        self.joints = [Place(rig, joint) for joint in first.joints]
        self.length, self.bones = len(first.bones) - (not first.reach), len(body.places)

    def wanted(self) -> Wanted:
        return Wanted.union([self._body.wanted(), self._pinned.guides()])

    def load(self, motion: Motion) -> Work[None]:
        self._start, ik = self._body.clip(motion), self._body.ik
        self.own = [ik.tip(self._start, index) for index in range(len(self.tips))]
        self.targets, self.size = self._pinned.targets(self._start, motion), ik.size
        yield 1

    def solve(self, targets: Sequence[Target], shares: Array | None = None) -> Work[list[Change]]:
        given, ik, changes = self._start, self._body.ik, []
        solved = ik.solve(given, targets, None if shares is None else RunEnds())
        yield 1
        for place, limit in zip(self._body.places, ik.limits, strict=True):
            old, new = given.bases[place.bone], solved.bases[place.bone]
            is_turned = new is not old and np.abs(new.rotation - old.rotation).max() > 1e-7
            names = ["rotation"] * bool(is_turned) + ["location"] * (new.location is not old.location)
            if names and shares is not None:
                a, b = (widen(basis.rotation, given.count)[:, :, None] for basis in (old, new))
                rotation = blend_poses([limit], a, b, shares)[:, :, 0] if is_turned else old.rotation
                new = replace(new, rotation=rotation, location=old.location + (new.location - old.location) * shares)
            changes += [Change(place, name, new) for name in names]
        return changes

    def close(self) -> None:
        """A bare rig is solved on arrays alone."""
