"""Writes a walk into a new action: whole, as a cycle, or as a shot blended into the animation around it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import TracebackType
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, FModifierCycles, Object, Scene
from mathutils import Matrix

from ...errors import Code, Notice
from ...locomotion.creature import Creature
from ...maths.rotations import to_quaternion
from ...maths.vectors import Array, smoothstep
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
from . import records
from .results import made_by, mark, rewind_travel, was_edited
from .rig_poser import RigPoser
from .tracks import Track, cropped, faded, still_track
from .writer import KeyWriter

_ALL = (-np.inf, np.inf)


def _source(rig: Object) -> tuple[Action | None, int]:
    """The action and the slot that the rig played before any walk."""
    old = active_action(rig)
    if made_by(old) == "WALK":
        return settings_of(old).source, settings_of(old).source_slot
    return old, versions.slot_handle(rig)


def _once_if_still(track: Track) -> Track:
    """Relaxed fingers and folded wings need one key."""
    if track.name != "rotation" or np.ptp(track.values, axis=1).max() > 0 or not track.place.bone:
        return track
    return replace(track, frames=track.frames[:1], values=track.values[:, :1])


@contextmanager
def several_walks(rig: Object) -> Iterator[list[Action]]:
    """Add each action to the list once it is made. All stay, with the first one playing, or none does."""
    source, actions = _source(rig), list[Action]()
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
        action.use_fake_user = True


class WalkKeys:
    """Use it in a `with` block: pose `poser` on all the frames of the plan, then `write`.

    `timing` has their count, those of them that are kept, and the scene's frame for the first of these.
    An action with a `name` of its own takes over nothing from the last walk.
    """

    def __init__(
        self,
        scene: Scene,
        rig: Object,
        creature: Creature,
        timing: tuple[int, slice, int],
        loops: bool,
        name: str = "",
        stand_in: StandIn | None = None,
    ) -> None:
        (count, window, first), old = timing, active_action(rig)
        self.rig, self.creature, self.settings = rig, creature, settings_of(rig).walk
        self.window, self.first, self.loops, self.notes = window, first, loops, list[Notice]()
        self.rewalks, self.source = made_by(old) == "WALK", _source(rig)
        self.last_walk = old if self.rewalks and not name else None
        self.is_shot = self.settings.use_timing and not loops
        keeps_edits = self.last_walk and self.settings.keep_edits and not settings_of(old).is_shot and was_edited(rig)
        into = "COPY" if self.is_shot or keeps_edits else "EMPTY"
        self.writer = KeyWriter(rig, into, name or f"{rig.name} Walk", job="WALK")
        self._stance = stance_of(self.rig)
        self._object = CurveReader(np.array([float(scene.frame_current)])).basis(Place(self.rig))
        self.poser = RigPoser(
            scene,
            self.writer,
            creature.skeleton,
            first - window.start + np.arange(float(count)),
            self._standing,
            stand_in,
        )

    def __enter__(self) -> WalkKeys:
        try:
            self._begin()
        except BaseException as error:
            self.writer.__exit__(type(error), error, None)
            raise
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.writer.__exit__(kind, error, trace)

    def _standing(self, place: Place) -> Basis:
        if not place.bone:
            return self._object
        location, rotation, scale = (
            np.array(part, float)[:, None] for part in self._stance.get(place.bone, Matrix()).decompose()
        )
        return make_basis("QUATERNION", location, rotation, scale)

    def _begin(self) -> None:
        rig, writer = self.rig, self.writer
        animated = {split_path(curve.data_path)[0] for curve in versions.active_curves(rig)}
        stored = records.stored_records(active_action(rig), versions.slot_handle(rig), "WALK") if self.rewalks else {}
        self._earlier = [
            (Place(rig, bone), name) for bone, name in map(split_path, stored) if not bone or bone in rig.pose.bones
        ]
        if self.rewalks:
            rewind_travel(rig)
        self.action = writer.action
        if self.is_shot:
            writer.unbake(self._earlier)
        blend = self.settings.blend_frames if self.is_shot else 0
        self._frames = self.first + np.arange(-blend, self.window.stop - self.window.start + blend, dtype=float)
        self._around = CurveReader(self._frames)
        # Bones that the walk leaves alone must stand in the stance, not in whatever pose was showing.
        self._stills = []
        for bone in rig.pose.bones:
            place, wanted = Place(rig, bone.name), self._stance.get(bone.name, Matrix())
            if self.is_shot:
                self._around.basis(place)
            if bone.name in animated or bone.name in self._stance or bone.matrix_basis != wanted:
                basis = self._standing(place)
                parts = {"location": basis.location, "rotation": to_quaternion(basis.rotation), "scale": basis.scale}
                self._stills += [still_track(place, name, values, self.first) for name, values in parts.items()]
        self._around.basis(Place(rig))
        self._was_keyed = {curve.data_path for curve in versions.active_curves(rig) if not curve.is_empty}
        steered = any(leg.control for leg in self.creature.legs)
        self._switches = [
            still_track(place, f'["{name}"]', value, self.first) for place, name, value in switches_of(rig) if steered
        ]
        for track in self._stills + self._switches if steered else ():
            writer.preview(track)

    def write(self, carriers: list[str]) -> None:
        writer, blend = self.writer, self.settings.blend_frames if self.is_shot else 0
        posed = [cropped(track, self.window, self.first) for track in self.poser.tracks()]
        names = {(track.place, track.name) for track in posed}
        stills = [track for track in self._stills if (track.place, track.name) not in names]
        if self.is_shot:
            needed = self._carrying()
            stills = [
                replace(t, frames=self._frames[blend:-blend], values=t.values.repeat(len(self._frames) - 2 * blend, 1))
                for t in stills
                if t.place.bone in needed
            ]
            for track in posed + stills:
                writer.check(track.place, track.property_name)
                writer.write(self._blended(track, blend, track.place.bone in carriers))
            for track in self._switches:
                writer.write(replace(track, frames=self._frames[[blend, -blend - 1]], values=track.values.repeat(2, 1)))
        else:
            own = self._was_keyed - {place.path(name) for place, name in self._earlier}
            stills = [track for track in stills if track.place.path(track.property_name) not in own]
            for track in [*map(_once_if_still, posed), *stills, *self._switches]:
                writer.write(track, _ALL, self.settings.keep_edits)
        for place, name in self._earlier:
            writer.restore(place, name)
        self._loop(self.loops)
        mark(self.action, "WALK", *self.source)
        settings_of(self.action).is_shot = self.is_shot
        if writer.kept_edits:
            self.notes.append(
                Notice(
                    f"Kept {writer.kept_edits} keys that were edited by hand. Turn off Keep Edits to replace them",
                    Code.EDITS_KEPT,
                )
            )

    def _carrying(self) -> set[str]:
        """The bones that the feet depend on. In a shot, all others keep their own animation."""
        bones = [
            self.rig.pose.bones[name]
            for leg in self.creature.legs
            for name in (leg.foot, leg.chain[-1], leg.carried, *leg.toes)
            if name
        ]
        return {above.name for bone in bones for above in (bone, *bone.parent_recursive)}

    def _blended(self, track: Track, blend: int, travels: bool) -> Track:
        values = np.pad(track.values, ((0, 0), (blend, blend)), "edge")
        time = np.arange(values.shape[1], dtype=float)
        share: Array = smoothstep(time, 0, blend)
        # Travel that nothing else keys stays where the walk ends.
        if not travels or track.place.path(track.property_name) in self._was_keyed:
            share = share * smoothstep(time[::-1], 0, blend)
        return faded(replace(track, frames=self._frames, values=values), self._around.basis(track.place), share)

    def _loop(self, loops: bool) -> None:
        """Let a cycle play on in Blender; travel adds up from one round to the next."""
        for curve in versions.active_curves(self.rig) if loops or self.rewalks else ():
            if not self.is_shot:
                for modifier in [modifier for modifier in curve.modifiers if modifier.type == "CYCLES"]:
                    curve.modifiers.remove(modifier)
            if loops and len(curve.keyframe_points) > 1 and not curve.modifiers:
                modifier = cast(FModifierCycles, curve.modifiers.new("CYCLES"))
                if curve.data_path.endswith("location"):
                    modifier.mode_before = modifier.mode_after = "REPEAT_OFFSET"
