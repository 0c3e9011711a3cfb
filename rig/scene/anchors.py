"""What a rig or a path is carried along by, such as a boat."""

from __future__ import annotations

import numpy as np
from bpy.types import Scene

from ...locomotion.ground.carriage import Carriage, Sampled
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import arc, nearest_rotation
from ...maths.vectors import Array, Z, angle_between, apply, determinant, identity, multiply, unit
from .channels import Place
from .dependencies import Dependencies, parent_of
from .evaluation import scene_fps
from .motion import Wanted
from .sampling import read_now
from .validation import check_transforms

_AHEAD = 60  # frames that are read beyond those asked for
_LOOKS, _WATCHED = 100, 20  # over so many seconds, to tell which way is up
_TRUE = np.radians(2)


class Tracked:
    """The carriage of a place's own space. Its frames are read when they are first asked for."""

    def __init__(self, scene: Scene, place: Place) -> None:
        self._scene, self._place = scene, place
        self._known: Sampled | None = None

    def __call__(self, frames: Array) -> Affine:
        known = self._known
        ends = np.r_[frames, known.frames[[0, -1]] if known else self._scene.frame_start]
        if not known or ends.min() < known.frames[0] or ends.max() > known.frames[-1]:
            more = _AHEAD + np.ptp(ends) // 4
            whole = np.arange(np.floor(ends.min()) - more, ends.max() + more)
            world = _read(self._scene, self._place, whole)
            # What is scaled to nothing is taken far away.
            is_gone = ~(np.abs(determinant(world.linear)) > 1e-30)
            known = self._known = Sampled(
                whole, Affine(np.where(is_gone, identity(1), world.linear), np.where(is_gone, 1e9, world.origin))
            )
        return known(frames)


def _read(scene: Scene, place: Place, frames: Array) -> Affine:
    return read_now(scene, Wanted({place}), frames, Dependencies()).world(place).widened(len(frames))


def anchor_of(scene: Scene, place: Place | None) -> Carriage | None:
    """Of a space that goes along with `place`, if that may move.

    The space is the world as the scene starts, but level where a boat is then at a tilt.
    """
    if place is None or not Dependencies().is_animated(place):
        return None
    looks = scene.frame_start + np.linspace(0, _WATCHED * scene_fps(scene), _LOOKS).round()
    motion = read_now(scene, Wanted({place}), looks, Dependencies())
    check_transforms(f"'{place.ob.name}'", motion, [], [place])
    first = take(seen := _rigid(motion.world(place).widened(_LOOKS)), slice(1))
    level = Affine(multiply(arc(apply(first.linear, _own_up(seen.linear[2])), Z), first.linear), first.origin)
    tracked, back = Tracked(scene, place), level.inverted()
    return lambda frames: _rigid(tracked(frames)) @ back


def parents_anchor(scene: Scene, place: Place) -> Carriage | None:
    return anchor_of(scene, parent_of(place))


def _rigid(world: Affine) -> Affine:
    return Affine(nearest_rotation(world.linear), world.origin)


def _own_up(ups: Array) -> Array:
    """(3, 1), of something that has the world's up along `ups` (3, N): an axis of its own that they come near."""
    usual = unit(ups.mean(1, keepdims=True), Z)
    axis = np.sign(usual) * (np.arange(3)[:, None] == np.abs(usual).argmax())
    rocks = angle_between(ups, usual).max() > 1e-4
    return axis if rocks and angle_between(np.c_[ups, usual], axis).min() < _TRUE else usual
