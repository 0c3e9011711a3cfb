"""Reads a control rig's motion from a slim copy of it, which is several times quicker to evaluate."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import ExitStack

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...maths.affine import Affine
from ...maths.vectors import Array
from ...progress import Work
from ...remembering import Remembered
from ...skeleton.clip import Clip
from ..keys import keytable
from ..scene import versions
from ..scene.channels import Place, PoseSnapshot, transform_properties
from ..scene.dependencies import Dependencies, has_frame_handlers, split_path, uses_nla
from ..scene.evaluation import go_to
from ..scene.motion import Motion, Wanted
from ..scene.sampling import Sampler, read_now
from ..scene.scratch_rig import pose_matrices, stance_of
from .likeness import likeness
from .slim_rig import bones_behind, staged_copy, straighten
from .steady_drivers import Settled, settle

_MIXING = ("use_nla", "action_blend_type", "action_influence", "action_extrapolation")
_MOST_REMEMBERED = 200_000  # bones times frames, at 64 bytes each
_clips = Remembered[Array](2)


class StandIn:
    """Stands in for a rig until it is closed, for the `bones` that a job goes by.

    `riders` are fingers, toes and the like, each with the bone that it rides on, parents first. Those whose own
    controls hold still are not evaluated frame by frame. Nor are those of the `face`, which keep their `stance`.
    """

    def __init__(
        self, scene: Scene, rig: Object, stance: Clip, bones: Iterable[str], riders: Mapping[str, str], face: set[str]
    ) -> None:
        self.scene, self.rig, self._stance, self._riders, self._face = scene, rig, stance, riders, face
        self._stack, self._dependencies = ExitStack(), Dependencies()
        self._wanted, self._kept = set(bones), set[str]()
        self._copy: tuple[Object, Scene] | None = None
        self._settled: Settled | None = None
        self._seen_offsets = Remembered[dict[str, Affine]]()

    @staticmethod
    def suits(rig: Object, bones: Iterable[str]) -> bool:
        """Whether constraints pose any of these bones, in a way that works outside the rig's own scene."""
        places, dependencies = [Place(rig, bone) for bone in bones], Dependencies()
        is_posed = any(
            own.ob == rig and own.bone and dependencies.constraints(own) for own in dependencies.upstream(places)
        )
        return is_posed and not has_frame_handlers() and not dependencies.needs_own_scene(places)

    def close(self) -> None:
        self._stack.close()
        self._copy = self._settled = None

    def read(self, bones: Collection[str], frames: Array, remember: bool = False) -> Work[Motion]:
        """The matrices of the object and of those bones, as the rig itself would play them now.

        `remember` is for a clip that a later job may well read again.
        """
        if self._settled and not self._settled.holds_for(self.rig):
            self.close()
        self._make()
        riding = [bone for bone in bones if bone in self._riders and bone not in self._kept]
        moving = _moving_bones(self.rig) if riding else set()
        seats = {bone: self._seat(bone) for bone in riding if moving.isdisjoint(self._controls(bone))}
        if not set(bones) - {"", *seats} <= self._kept:
            self._wanted |= set(bones) - set(seats)
            self.close()
            self._make()
        motion = yield from self._stepped({*bones, *seats.values()} - {"", *seats}, frames, remember)
        for bone, offset in self._offsets(seats, frames).items() if seats else ():
            motion.matrices[Place(self.rig, bone)] = motion.matrices[Place(self.rig, seats[bone])] @ offset
        return motion

    def _make(self) -> tuple[Object, Scene]:
        if self._copy is None:
            self._kept = bones_behind(self.rig, self._wanted, self._dependencies)
            self._copy = self._stack.enter_context(staged_copy(self.scene, self.rig, self._kept))
            straighten(self._copy[0])
        return self._copy

    def _seat(self, bone: str) -> str:
        while bone not in self._kept and bone in self._riders:
            bone = self._riders[bone]
        return bone

    def _controls(self, bone: str) -> set[str]:
        """The bones that move a rider on its seat."""
        if bone in self._face:
            return set()
        found, pending = {bone}, [bone]
        while pending:
            sources = {
                own.bone for own in self._dependencies.sources(Place(self.rig, pending.pop())) if own.ob == self.rig
            }
            pending += sources - found - self._kept - {""}
            found |= sources - self._kept - {""}
        return found

    def _offsets(self, seats: Mapping[str, str], frames: Array) -> dict[str, Affine]:
        """Each rider's place on its seat: the stance's or, if its controls are posed otherwise, the first frame's."""
        stance, keyed = stance_of(self.rig), {split_path(own.data_path)[0] for own in versions.active_curves(self.rig)}
        posed = keyed | {own.name for own in self.rig.pose.bones if own.matrix_basis != stance.get(own.name, Matrix())}
        offsets = {bone: self._stance.pose(seat).inverted() @ self._stance.pose(bone) for bone, seat in seats.items()}
        if asked := {bone: seat for bone, seat in seats.items() if not posed.isdisjoint(self._controls(bone))}:
            controls = {control for bone in asked for control in self._controls(bone)}
            key = frozenset(asked.items()), _played_values(self.rig, controls, frames[0])
            offsets |= self._seen_offsets.get(key, lambda: self._read_offsets(asked, frames[:1]))
        return offsets

    def _read_offsets(self, seats: Mapping[str, str], frame: Array) -> dict[str, Affine]:
        """From the rig itself, which takes as long as ten frames of it."""
        places = {Place(self.rig, bone) for bone in (*seats, *seats.values())}
        seen = read_now(self.scene, Wanted(places), frame, self._dependencies).matrices
        return {
            bone: seen[Place(self.rig, seat)].inverted() @ seen[Place(self.rig, bone)] for bone, seat in seats.items()
        }

    def _stepped(self, bones: set[str], frames: Array, remember: bool) -> Work[Motion]:
        (copy, stage), rig = self._make(), self.rig
        if self._dependencies.needs_own_scene(places := {Place(rig, bone) for bone in bones}):
            with Sampler(self.scene, Wanted(places), Dependencies()) as sampler:
                return (yield from sampler.read(frames))
        PoseSnapshot(rig).restore(copy)
        _play_alike(copy, rig)
        self._settled = self._settled or settle(copy, stage)
        names = sorted(bones)
        known = likeness(copy) if remember and len(names) * len(frames) < _MOST_REMEMBERED else None
        key = known, tuple(names), frames.astype(float).tobytes()
        poses = np.empty(0) if key in _clips else (yield from _stepping(copy, stage, names, frames))
        poses = _clips.get(key, lambda: poses) if known else poses
        tracks = (Affine.of(np.ascontiguousarray(own, float)) for own in poses.transpose(1, 2, 3, 0))
        return Motion(frames, dict(zip((Place(rig, name) for name in ("", *names)), tracks, strict=True)))


def _stepping(copy: Object, stage: Scene, bones: list[str], frames: Array) -> Work[Array]:
    """(F, 1 + bones, 4, 4): the object in the world, and then those bones in the armature."""
    rows = [copy.pose.bones.find(name) for name in bones]
    poses = np.empty((len(frames), len(rows) + 1, 4, 4), np.float32)
    for index, frame in enumerate(frames.tolist()):
        go_to(stage, frame)
        shown = copy.evaluated_get(stage.view_layers[0].depsgraph)
        poses[index, 0], poses[index, 1:] = np.array(shown.matrix_world), pose_matrices(shown)[rows]
        yield index / len(frames)
    return poses


def _play_alike(copy: Object, rig: Object) -> None:
    """Sets only what differs, as Blender then builds its graph anew."""
    data, own = copy.animation_data_create(), rig.animation_data
    if (data.action, versions.slot_handle(copy)) != (versions.active_action(rig), versions.slot_handle(rig)):
        versions.assign_action(data, versions.active_action(rig), versions.slot_handle(rig))
    for name in _MIXING if own else ():
        if getattr(data, name) != getattr(own, name):
            setattr(data, name, getattr(own, name))


def _played_values(rig: Object, bones: set[str], frame: float) -> Hashable:
    """Those bones' transforms on a frame, and whatever else of theirs is keyed."""
    places = [Place(rig, bone) for bone in bones]
    values = {
        (place.path(name), index): value
        for place in places
        for name in transform_properties(place.owner)
        for index, value in enumerate(getattr(place.owner, name)[:])
    }
    curves = [own for own in versions.active_curves(rig) if split_path(own.data_path)[0] in bones and not own.mute]
    return frozenset((values | {(own.data_path, own.array_index): own.evaluate(frame) for own in curves}).items())


def _moving_bones(rig: Object) -> set[str]:
    """Those with a curve that changes, or with any in an NLA strip."""
    owners = versions.played_channels(rig) if uses_nla(rig) else []
    curves = [curve for owner in owners for curve in owner.fcurves]
    curves += [curve for curve in versions.active_curves(rig) if keytable.changes(curve)]
    return {split_path(curve.data_path)[0] for curve in curves}
