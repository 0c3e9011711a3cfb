"""The new action of a walk, and the keys that pose a rig in it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, FModifierCycles, Object, Scene
from mathutils import Matrix

from ...locomotion.creature import Creature
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array
from ...skeleton.bone import Basis
from ..controls.generators import switches_of
from ..controls.stand_in import StandIn
from ..scene import versions
from ..scene.channels import Place, make_basis
from ..scene.curves import CurveReader
from ..scene.dependencies import split_path
from ..scene.scratch_rig import stance_of
from ..scene.versions import active_action
from ..settings.access import settings_of
from .results import last_walk, made_by, mark, rewind_travel
from .rig_poser import RigPoser
from .stills import remember_stills
from .tracks import Track, cropped, still_track
from .writer import KeyWriter

_ALL = (-np.inf, np.inf)


def _source(rig: Object) -> tuple[Action | None, int]:
    """The action and the slot that the rig played before any walk."""
    if walk := last_walk(rig):
        return settings_of(walk[0]).source, settings_of(walk[0]).source_slot
    return active_action(rig), versions.slot_handle(rig)


def _once_if_still(track: Track) -> Track:
    """Relaxed fingers and folded wings need one key."""
    if track.name == "location" or np.ptp(track.values, axis=1).max() > 0 or not track.place.bone:
        return track
    return replace(track, frames=track.frames[:1], values=track.values[:, :1])


@contextmanager
def several_walks(rig: Object) -> Iterator[list[Action]]:
    """Add each action to the list once it is made. All stay, with the first one playing, or none does."""
    source, actions = _source(rig), list[Action]()
    remember_stills(rig)
    with KeyWriter(rig, "EMPTY", job="WALK") as before:
        rewind_travel(rig)
        scratch = before.action
        try:
            yield actions
        except BaseException:
            bpy.data.batch_remove(actions)
            raise
        versions.assign_action(rig.animation_data, actions[0], versions.first_slot(actions[0]))
    bpy.data.actions.remove(scratch)
    for action in actions:
        mark(action, "WALK", *source)


class WalkAction:
    """An empty action or, for a shot, a copy of the one that plays. Use its `writer` in a `with` block."""

    def __init__(self, rig: Object, is_shot: bool, name: str = "") -> None:
        self.rig, self.is_shot, self.old = rig, is_shot, active_action(rig)
        plays_acting = is_shot and made_by(self.old) != "WALK"
        self.source = (self.old, versions.slot_handle(rig)) if plays_acting else _source(rig)
        self.animated = {split_path(curve.data_path)[0] for curve in versions.active_curves(rig)}
        name = name or f"{rig.name} Walk"
        # A shot keeps what it covers by itself, so it needs no records.
        self.writer = (
            KeyWriter(rig, "COPY", name, False, "SHOT") if is_shot else KeyWriter(rig, "EMPTY", name, job="WALK")
        )
        self._is_open = False

    def open(self) -> Action:
        """From now on the rig plays it."""
        if not self._is_open:
            self._is_open = True
            remember_stills(self.rig)
            if made_by(self.old) == "WALK" and not self.is_shot:
                rewind_travel(self.rig)
            own = settings_of(self.writer.action)
            for index in reversed([index for index, record in enumerate(own.records) if record.job == "WALK"]):
                own.records.remove(index)
            mark(self.writer.action, "WALK", *self.source)
            own.is_shot = self.is_shot
        return self.writer.action


class WalkKeys:
    """Pose `poser` on all the `frames` of the plan, of which those in the `window` are kept.

    Bones start from the stance. In a shot, what the body hangs from keeps its acting.
    """

    def __init__(
        self, scene: Scene, made: WalkAction, creature: Creature, frames: Array, window: slice, stand_in: StandIn | None
    ) -> None:
        rig, first = made.rig, frames[window.start]
        self.rig, self.writer, self.window, self._stance = rig, made.writer, window, stance_of(made.rig)
        above = creature.above_body if made.is_shot else [""]
        reader = CurveReader(frames if made.is_shot else np.array([float(scene.frame_current)]))
        self._kept = {bone: reader.basis(Place(rig, bone)) for bone in above}
        self.poser = RigPoser(scene, self.writer, creature.skeleton, frames, self._standing, stand_in)
        # Bones that the walk leaves alone must stand in the stance, not in whatever pose was showing.
        self.stills = []
        for bone in (bone for bone in rig.pose.bones if bone.name not in self._kept):
            place, wanted = Place(rig, bone.name), self._stance.get(bone.name, Matrix())
            if bone.name in made.animated or bone.name in self._stance or bone.matrix_basis != wanted:
                basis = self._standing(place)
                parts = {"location": basis.location, "rotation": to_quaternion(basis.rotation), "scale": basis.scale}
                self.stills += [still_track(place, name, values, first) for name, values in parts.items()]
        steered = any(leg.control for leg in creature.legs)
        self.switches = [
            still_track(place, f'["{name}"]', value, first) for place, name, value in switches_of(rig) if steered
        ]
        if steered:
            made.open()
            for track in self.stills + self.switches:
                self.writer.preview(track)

    def _standing(self, place: Place) -> Basis:
        if place.bone in self._kept:
            return self._kept[place.bone]
        location, rotation, scale = (
            np.array(part, float)[:, None] for part in self._stance.get(place.bone, Matrix()).decompose()
        )
        return make_basis("QUATERNION", location, rotation, scale)

    def write_whole(self, left_out: Collection[str], as_posed: bool = False) -> None:
        """All but the properties with those paths, which are left with no curves. Frames `as_posed` may be split."""
        first = self.poser.frames[self.window.start]
        posed = [track if as_posed else cropped(track, self.window, first) for track in self.poser.tracks()]
        names = {(track.place, track.name) for track in posed}
        stills = [track for track in self.stills if (track.place, track.name) not in names]
        if left_out:
            self.writer.end_previews()
        for track in [*map(_once_if_still, posed), *stills, *self.switches]:
            if track.place.path(track.property_name) not in left_out:
                self.writer.write(track, _ALL)


def close_loop(rig: Object) -> None:
    """Let a cycle play on in Blender; travel adds up from one round to the next."""
    for curve in versions.active_curves(rig):
        if len(curve.keyframe_points) > 1 and not curve.modifiers:
            modifier = cast(FModifierCycles, curve.modifiers.new("CYCLES"))
            if curve.data_path.endswith("location"):
                modifier.mode_before = modifier.mode_after = "REPEAT_OFFSET"
