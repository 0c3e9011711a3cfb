"""A clip's travel: what it is, and how it is put on the object, the root bone or the hips."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..maths.affine import Affine
from ..maths.batches import take
from ..maths.rotations import wrap, yawed
from ..maths.signals import smooth_ends
from ..maths.vectors import Array, Z, flat, identity, norm
from ..skeleton.clip import Clip
from ..skeleton.poser import Poser
from .creature import Creature

_STRAYS = 0.2  # of a leg: a body that stays this near an even course is taken to follow one
_SWAYS = 0.6  # and one that keeps within this only sways
_TURNS = np.radians(20)
_ELSEWHERE = 0.5


def course_of(creature: Creature, clip: Clip, fps: float, loops: bool) -> Affine:
    """Where on the level the body is on each frame, and how far it has turned since the first.

    It goes at one speed if it can, and a loop's course ends just as far on as the loop does.
    """
    hips = np.stack([clip.track(leg.chain[0]).origin for leg in creature.legs], 1)
    places, sides = flat(hips.mean(1)), np.sign(creature.build.hips[1])
    left = smooth_ends((hips * sides[:, None]).sum(1), 0.5 * fps)
    yaw = np.unwrap(np.arctan2(left[1], left[0]))
    yaw = (yaw - yaw[0]) * (abs(wrap(yaw[-1:] - yaw[0])[0]) > (0.03 if loops else _TURNS))
    share = (clip.frames - clip.frames[0]) / np.ptp(clip.frames)
    bend = (np.exp(1j * yaw[-1] * share) - 1) / (np.exp(1j * yaw[-1]) - 1) if yaw[-1] else share
    even = bend * complex(*(places[:2, -1] - places[:2, 0]))
    even = places[:, :1] + np.array([even.real, even.imag, 0 * share])
    strays = places - even
    size = creature.build.size
    is_even = norm(strays).max() < _STRAYS * size or np.ptp(places, axis=1).max() < _SWAYS * size
    if is_even and np.abs(yaw - yaw[-1] * share).max() < _TURNS:
        return Affine(yawed(yaw[-1] * share), even)
    return Affine(yawed(yaw), smooth_ends(places, 0.5 * fps))


def drift_of(velocity: Array, frames: Array, start: int) -> Affine:
    """Where a floor has got to at `velocity` (3, F) a frame, from the sample `start`."""
    way = np.c_[np.zeros(3), (velocity[:, :-1] * np.diff(frames)).cumsum(1)]
    return Affine(identity(len(frames)), way - way[:, [start]])


def carrier_bones(creature: Creature) -> list[str]:
    """What the body hangs from, from the object, "", down."""
    return ["", *creature.skeleton.ancestors(creature.body.bone)[::-1]]


def put_travel(
    poser: Poser, creature: Creature, start: Mapping[str, Affine], carriers: list[str], course: Affine, level: float
) -> None:
    """The `carriers` take the `course`, whose height is the ground's. All else that the body hangs from holds still.

    `start` has those bones in the world as the clip begins, when its floor is at `level`.
    """
    size, first = creature.build.size, take(course, slice(1))
    for bone in dict.fromkeys([*carrier_bones(creature), *carriers]):
        if bone in carriers:
            offset = start[bone].origin - flat(first.origin) - Z * level
            # One that was not under the body, or all but on the floor, is so from now on.
            offset = flat(offset) * (norm(flat(offset)) < _ELSEWHERE * size) + Z * offset * (
                abs(offset[2]) > 0.12 * size
            )
            poser.put({bone: course @ Affine(first.inverted().linear, 0 * offset) @ Affine(start[bone].linear, offset)})
        elif bone not in creature.body.constrained:
            basis = poser.basis(bone)
            moving = {name: getattr(basis, name) for name in ("location", "rotation")}
            if held := {name: part[..., :1] for name, part in moving.items() if np.ptp(part, axis=-1).max() > 1e-6}:
                poser.set(bone, **held)
