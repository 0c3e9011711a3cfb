"""Finds the space in which a clip's feet stand still, for a rig or a ground that is carried along."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...locomotion.ground.carriage import Carriage, nested
from ...locomotion.ground.drifting import find_drift
from ...locomotion.ground.surface import Surface, seen_from
from ...locomotion.ground.terrain import Terrain
from ...maths.vectors import Array, Z, flat, norm
from ...progress import run
from ...rig.ground.reading import Grounds, has_ground, level_floor
from ...rig.scene.anchors import anchor_of, parents_anchor
from ...rig.scene.channels import Place
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.versions import active_action
from ...rig.settings.contacts import stored_view
from ...rig.settings.locomotion import OnGround, PlantSettings
from .subject import Subject

_STILLER = 0.9
_DOWN = 20  # per cent: some foot is down on so many frames, even in a run


@dataclass(frozen=True)
class Viewed:
    """The `subject` reads its clip in one space, and the result goes into that of `view`, where the `ground` is.

    They differ for a clip that is yet to be carried along by its ground. It plays on the `frames` (F,).
    """

    subject: Subject
    view: Carriage | None
    ground: Surface | None
    frames: Array

    @property
    def is_carried(self) -> bool:
        return self.view is not self.subject.view


def viewed(subject: Subject, settings: OnGround, frames: Array, may_carry: bool) -> Viewed:
    """Of the clip that plays on those frames."""
    scene, rig = subject.scene, subject.rig
    ground = Grounds(scene, [rig]).surface(settings, subject.size) if has_ground(settings) else None
    if ground is None and subject.steps and subject.steps.level is not None:
        ground = level_floor(subject.steps.level, subject.size)
    anchor, stored = parents_anchor(scene, Place(rig)), stored_view(active_action(rig))

    def seen(reads: Carriage | None, writes: Carriage | None) -> Viewed:
        return Viewed(replace(subject, view=reads), writes, seen_from(writes, ground) if ground else None, frames)

    if may_carry and isinstance(settings, PlantSettings) and settings.path:
        return seen(nested(anchor, stored), anchor_of(scene, Place(settings.path)) or anchor)
    if stored:
        return seen(view := nested(anchor, stored), view)
    if not (ground.moves if ground else anchor):
        return seen(None, None)
    clip = run(subject.reading(frames, [leg.foot for leg in subject.creature.legs]))
    feet = np.stack([clip.track(leg.foot).origin for leg in subject.creature.legs], 1)
    if ground is None:
        view = anchor if _restlessness(feet, anchor, frames) < _STILLER * _restlessness(feet, None, frames) else None
        return seen(view, view)

    def drift(view: Carriage | None, keeps: float) -> Carriage | None:
        own = _in_view(feet, view, frames)
        route, terrain = flat(own.mean(1)) + Z * own[2].min(0)[0], Terrain(seen_from(view, ground), subject.size)
        found = find_drift(terrain, route, frames, np.full(len(frames), keeps), scene_fps(scene))
        return found.view(frames) if found else None

    # The rig's parent is the ground's too, if that takes out most of the ground's motion.
    drifts = [(view, drift(view, 1.0)) for view in [None, *filter(None, [anchor])]]
    base, left = min(drifts, key=lambda own: _travel(own[1], feet, frames))
    riding = nested(base, left)
    if not left or _restlessness(feet, riding, frames) < _STILLER * _restlessness(feet, base, frames):
        return seen(riding, riding)
    return seen(base, nested(base, drift(base, 0.0)) if may_carry else base)


def _in_view(feet: Array, view: Carriage | None, frames: Array) -> Array:
    """`feet` are (3, L, F)."""
    return np.stack([view(frames).inverted().carry(own) for own in feet.swapaxes(0, 1)], 1) if view else feet


def _restlessness(feet: Array, view: Carriage | None, frames: Array) -> float:
    """How fast the stillest of the `feet` moves while they are down, over the whole clip."""
    speeds = norm(np.diff(_in_view(feet, view, frames))).min(0)
    seconds = np.array_split(speeds, max(len(speeds) // 30, 1))
    return float(np.mean([np.percentile(own, _DOWN) for own in seconds])) if len(speeds) else 0.0


def _travel(drift: Carriage | None, feet: Array, frames: Array) -> float:
    return float(norm(np.diff(drift(frames).carry(feet[:, 0, :1]))).sum()) if drift else 0.0
