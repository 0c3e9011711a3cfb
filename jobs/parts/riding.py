"""What a held bone goes along with, where its hold names no object."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from bpy.types import Object, Scene

from ...errors import SurefootError
from ...locomotion.ground.carriage import Carriage
from ...locomotion.ground.terrain import Terrain
from ...maths.vectors import Array, norm, unit
from ...rig.ground.reading import Grounds, has_ground
from ...rig.keys.results import made_by
from ...rig.scene.anchors import parents_anchor
from ...rig.scene.channels import Place
from ...rig.scene.versions import active_action
from ...rig.settings.access import settings_of
from ...rig.settings.locomotion import OnGround

_RESTS_ON = 0.25  # of a limb


def ride_of(scene: Scene, rig: Object, track: Array, frames: Array, size: float) -> Carriage | None:
    """For a point that has this `track` (3, F) on its held frames, on a limb of this `size`. None: the world.

    It is the ground that the point rests on. Or it is the rig's parent, if that is a deck: a walk was made on it, or it
    takes the point out of reach of where it was.
    """
    both: list[OnGround] = [settings_of(rig).plant, settings_of(rig).walk]
    for settings in filter(has_ground, both):
        with suppress(SurefootError):  # a ground that Walk would refuse does not bar a hold
            terrain = Terrain(Grounds(scene, [rig]).surface(settings, size), size)
            if terrain.surface.moves and norm(way := terrain.toward(track[:, :1], frames[0]))[0] < _RESTS_ON * size:
                way = unit(way, np.array([[0], [0], [-1.0]]))
                carrier = terrain.hits(track[:, :1] - 0.1 * size * way, way, frames[0]).carrier
                return lambda at: terrain.riding(carrier, frames[:1], at)
    if (anchor := parents_anchor(scene, Place(rig))) is None:
        return None
    in_world, aboard = (norm(own - own[:, :1]).max() for own in (track, anchor(frames).inverted().carry(track)))
    walked = made_by(active_action(rig)) == "WALK" and aboard < in_world
    return anchor if walked or in_world > max(0.75 * size, 2 * aboard) else None
