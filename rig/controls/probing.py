"""Finds the controls of a control rig by moving each free bone of a scratch rig, and watching what follows."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from bpy.types import CopyTransformsConstraint, KinematicConstraint, Object
from mathutils import Matrix, Vector

from ...locomotion.creature import Leg
from ...maths.affine import Affine
from ...maths.vectors import Array
from ..scene.channels import Place
from ..scene.dependencies import Dependencies
from ..scene.scratch_rig import ScratchRig
from .generators import is_mechanism

_TURN = 0.1  # radians
_EASED = 0.1  # of a leg


class Controls:
    def __init__(self, rig: Object, scratch_rig: ScratchRig, size: float, left: Array) -> None:
        self.rig, self.scratch_rig, self.size, self.left, self.dependencies = (
            rig,
            scratch_rig,
            size,
            left,
            Dependencies(),
        )
        self._turned: dict[str, Array] = {}
        self._unposed = np.linalg.pinv(scratch_rig.stance[:, :3, :3])

    def is_free(self, bone: str) -> bool:
        place = Place(self.rig, bone)
        return not self.dependencies.constraints(place) and not self.dependencies.is_driven(place)

    def _original(self, bone: str) -> str:
        """The bone if it is free, or the free bone that it only copies; else nothing."""
        for _ in range(8):
            if self.is_free(bone):
                return bone
            (_, copy), *others = self.dependencies.constraints(Place(self.rig, bone)) or [("", None)]
            if (
                others
                or not isinstance(copy, CopyTransformsConstraint)
                or copy.target != self.rig
                or copy.influence < 1
            ):
                break
            bone = copy.subtarget
            if bone not in self.rig.pose.bones:
                break
        return ""

    def _candidates(self, bones: Sequence[str]) -> list[str]:
        """Free bones that move these. Where a rig marks its controls with shapes, only those count."""
        places = self.dependencies.upstream([Place(self.rig, bone) for bone in bones])
        free = [place.bone for place in places if place.ob == self.rig and place.bone and self.is_free(place.bone)]
        shaped = [name for name in free if self.rig.pose.bones[name].custom_shape]
        return sorted(
            shaped if len(shaped) > 2 else free, key=lambda name: len(self.rig.pose.bones[name].parent_recursive)
        )

    def _moved(self, control: str, step: Array) -> Array:
        """The pose (bones, 4, 4) while `control` makes a world `step` (3,)."""
        return self.scratch_rig.pose_with({control: self.scratch_rig.shift(control, step)})

    def _keeps_length(self, control: str, step: Array, limb: Sequence[str], tails: Collection[str]) -> bool:
        tip = np.array([0, self.rig.pose.bones[limb[-1]].bone.length if limb[-1] in tails else 0, 0, 1])

        def length(pose: Array) -> float:
            frames = pose[[self.scratch_rig.index[bone] for bone in limb], :3]
            return float(np.linalg.norm(np.diff([*frames[:, :, 3], frames[-1] @ tip], axis=0), axis=1).sum())

        return bool(
            abs(length(self._moved(control, step)) - length(self.scratch_rig.stance)) < 0.4 * np.linalg.norm(step)
        )

    def following(self, control: str, step: Array) -> Array:
        """(bones, 2): the share of a world `step` (3,) of `control` that each bone's head and tail make too."""
        change = self._moved(control, step) - self.scratch_rig.stance
        lengths = np.array([bone.bone.length for bone in self.scratch_rig.ob.pose.bones])[:, None]
        ends = np.stack([change[:, :3, 3], change[:, :3, 3] + change[:, :3, 1] * lengths], 1)
        return 1 - np.linalg.norm(ends - step, axis=-1) / np.linalg.norm(step)

    def _step(self, moves: Sequence[str], leaves: Sequence[str]) -> Array:
        """A move that shortens the limbs between these bones, since they may be at full stretch."""
        stance, index = self.scratch_rig.stance, self.scratch_rig.index
        start, end = (stance[[index[bone] for bone in bones or moves], :3, 3].mean(0) for bones in (moves, leaves))
        way = end - start - np.array([0, 0, 1e-3 * self.size])
        return way * (0.15 * self.size / np.linalg.norm(way))

    def first_carried(self, control: str, bones: Sequence[str], root: str) -> str:
        """The first of `bones` that goes with the control just as the last one does."""
        step = self._step(bones, [root]) + 0.12 * self.size * np.cross(self.left, (0, 0, 1))
        shares = self.following(control, step)[[self.scratch_rig.index[bone] for bone in bones]]
        return next(
            (bone for bone, share in zip(bones, shares, strict=True) if np.abs(share - shares[-1, 0]).max() < 0.03),
            bones[-1],
        )

    def _turning(self, control: str) -> tuple[Array, Array]:
        """For each bone, the share of a nod of `control` that it makes too, and how far its head moves."""
        stance = self.scratch_rig.stance
        if control not in self._turned:
            axis = np.linalg.solve(stance[self.scratch_rig.index[control], :3, :3], self.left)
            self._turned[control] = self.scratch_rig.pose_with(
                {control: Matrix.Rotation(_TURN, 4, Vector(axis.tolist()).normalized())}
            )
        pose = self._turned[control]
        turn = pose[:, :3, :3] @ self._unposed
        spin = np.stack(
            [turn[:, 2, 1] - turn[:, 1, 2], turn[:, 0, 2] - turn[:, 2, 0], turn[:, 1, 0] - turn[:, 0, 1]], 1
        )
        return np.abs(spin @ self.left) / (2 * _TURN), np.linalg.norm((pose - stance)[:, :3, 3], axis=1) / self.size

    def mover(
        self, moves: Sequence[str], leaves: Sequence[str], tails: Collection[str] = (), bends: Sequence[str] = ()
    ) -> str:
        """The topmost control that carries the bones `moves` along and leaves the bones `leaves` behind.

        Bones are watched at their heads, and those in `tails` at their tails. The limb whose bones are `bends`
        must give way by bending, not by coming apart or shrinking.
        """
        index, step = self.scratch_rig.index, self._step(moves, leaves)
        for control in self._candidates(moves):
            owner = self.rig.pose.bones[control]
            if not owner.bone.use_connect and not all(owner.lock_location):
                following = self.following(control, step)
                shares = [following[index[bone], int(bone in tails)] for bone in (*moves, *leaves)]
                carries = min(shares[: len(moves)]) > 0.7 and max(shares[len(moves) :], default=0) < 0.5
                if carries and (not bends or self._keeps_length(control, step, bends, tails)):
                    return control
        return ""

    def turner(self, turns: str, leaves: Sequence[str], pivot: str = "", but: Sequence[str] = ()) -> str:
        """The control that turns the bone `turns` and not the bones `leaves`, and keeps `pivot`'s head in place."""
        original = self._original(turns)
        if not pivot and original and (original == turns or not is_mechanism(original)):
            return original
        index = self.scratch_rig.index
        for control in [name for name in self._candidates([turns]) if name not in but]:
            share, moved = self._turning(control)
            still = all(share[index[bone]] < 0.35 for bone in leaves) and not (pivot and moved[index[pivot]] > 1e-3)
            if share[index[turns]] > (0.9 if pivot else 0.6) and still:
                return control
        return ""


def lags_of(copy: ScratchRig, legs: Sequence[Leg]) -> list[Array]:
    """Each leg's `lag`: how much less than its control its ankle moves, when that makes the leg a little shorter."""

    def ankle(pose: Array, leg: Leg) -> Array:
        return Affine.of(pose[copy.index[leg.chain[-1]]]).carry(leg.point)

    steps = [_EASED * (copy.stance[copy.index[leg.chain[0]], :3, 3:] - ankle(copy.stance, leg)) for leg in legs]
    eased = copy.pose_with(
        {leg.control: copy.shift(leg.control, step[:, 0]) for leg, step in zip(legs, steps, strict=True)}
    )
    return [ankle(eased, leg) - step - ankle(copy.stance, leg) for leg, step in zip(legs, steps, strict=True)]


def poles_of(rig: Object, knee: str, dependencies: Dependencies) -> tuple[str, ...]:
    """The free pole bones of the IK constraints that pose this knee or elbow."""
    poles = []
    for place in dependencies.upstream([Place(rig, knee)]):
        for _, constraint in dependencies.constraints(place):
            if (
                isinstance(constraint, KinematicConstraint)
                and constraint.pole_target == rig
                and constraint.pole_subtarget in rig.pose.bones
            ):
                poles.append(Place(rig, constraint.pole_subtarget))
    return tuple(pole.bone for pole in dict.fromkeys(poles) if not dependencies.constraints(pole))
