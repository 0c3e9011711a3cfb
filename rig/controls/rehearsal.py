"""A slim copy of a rig that takes the rig's pose of any frame, and whose controls can then be tried out."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Scene
from mathutils import Euler, Matrix, Quaternion, Vector

from ...maths.batches import take
from ...maths.vectors import Array
from ..scene import versions
from ..scene.channels import Place, armature_of, rotation_property
from ..scene.dependencies import split_path
from ..scene.evaluation import current_frame, go_to
from ..scene.motion import Motion, Wanted
from ..scene.scratch_rig import pose_matrices
from .roster import Roster
from .slim_rig import bones_behind, staged_copy

_TRANSFORMS = ("location", "rotation_", "scale", "delta_")
_WIRING = ("type", "enabled", "influence", "subtarget", "pole_subtarget", "chain_count", "owner_space", "use_tail")


class Channel(NamedTuple):
    """A control's "location" or "rotation"."""

    control: str
    name: str


class Rehearsal:
    """Has `bones` and all behind them, until it is closed. Poses are (bones, 4, 4) in the armature, by `index`."""

    def __init__(self, scene: Scene, roster: Roster, bones: Iterable[str]) -> None:
        self.rig, self._roster, self._frame = roster.rig, roster, current_frame(scene)
        rig, dependencies = roster.rig, roster.dependencies
        kept = bones_behind(rig, bones, dependencies)
        paths = {curve.data_path for owner in versions.played_channels(rig) for curve in owner.fcurves}
        self._keyed = {split_path(path)[0] for path in paths if split_path(path)[1].startswith(_TRANSFORMS)} & kept
        self._numbers = sorted(path for path in paths if split_path(path)[0] in ("", *kept) and self._is_number(path))
        read = dependencies.properties_read(Place(rig, bone) for bone in kept)
        self.switches = [path for path in self._numbers if (rig, path) in read or ".constraints[" in path]
        targets = {place for bone in kept for place in dependencies.sources(Place(rig, bone))}
        data = armature_of(rig).animation_data
        self._needs_time = any(place.ob != rig for place in targets) or bool(data and data.action)
        with ExitStack() as stack:
            self._copy, self._stage = stack.enter_context(staged_copy(scene, rig, kept))
            self._set_apart()
            stack.callback(self._go_to, self._frame)
            self._stack = stack.pop_all()
        self._bones: dict[str, Any] = dict(self._copy.pose.bones.items())
        self.index = {name: index for index, name in enumerate(self._bones)}
        self._pose: Array | None = None

    def close(self) -> None:
        self._stack.close()

    def _is_number(self, path: str) -> bool:
        rest = split_path(path)[1]
        try:
            return rest.startswith(('["', "constraints[")) and isinstance(self.rig.path_resolve(path), int | float)
        except ValueError:
            return False

    def _set_apart(self) -> None:
        """Nothing but `show` may place the copy."""
        copy = self._copy
        copy.parent = None
        copy.constraints.clear()
        if data := copy.animation_data:
            data.use_nla = False
            for curve in [curve for curve in data.drivers if curve.data_path.startswith(_TRANSFORMS)]:
                data.drivers.remove(curve)
        copy.matrix_world = self.rig.matrix_world

    def _go_to(self, frame: float) -> None:
        if self._needs_time and current_frame(self._stage) != frame:
            go_to(self._stage, frame)

    def wanted(self, controls: Iterable[str]) -> Wanted:
        """What `show` needs, if these controls are to be tried out."""
        rig = self.rig
        bases = {Place(rig, bone) for bone in (*self._keyed, *controls)}
        return Wanted({Place(rig)}, bases, {(rig, path) for path in self._numbers})

    def show(self, motion: Motion, at: int) -> None:
        """Take the pose of the frame with that index."""
        self._go_to(float(motion.frames[at]))
        world = take(motion.matrices[Place(self.rig)].widened(len(motion.frames)), slice(at, at + 1))
        self._copy.matrix_world = Matrix(world.matrix().tolist())
        for place, basis in motion.bases.items():
            if place.ob == self.rig and (bone := self._bones.get(place.bone)):
                parts = basis.location, basis.values, basis.scale
                for name, part in zip(("location", rotation_property(bone.rotation_mode), "scale"), parts, strict=True):
                    setattr(bone, name, part[:, at % part.shape[1]].tolist())
        tracks = {path: motion.values[self.rig, path] for path in self._numbers}
        self.set_numbers({path: float(track[at % len(track)]) for path, track in tracks.items()})

    def set_numbers(self, numbers: Mapping[str, float]) -> None:
        """Custom properties and constraints' settings, by data path."""
        for path, number in numbers.items():
            prop = self._copy.path_resolve(path)
            value = number if isinstance(prop, float) else type(prop)(number)
            if value != prop and path.endswith("]"):
                above, _, name = path[:-2].rpartition('["')
                holder: Any = self._copy.path_resolve(above) if above else self._copy
                holder[name] = value
                self._copy.update_tag()
            elif value != prop:
                above, _, name = path.rpartition(".")
                setattr(self._copy.path_resolve(above), name, value)
        self._pose = None

    def wiring(self) -> Hashable:
        return wiring_of(self._copy.evaluated_get(self._updated()))

    def is_overruled(self, bone: str) -> bool:
        """Whether a constraint has fully taken over from it, as the switches stand."""
        shown: Any = self._copy.evaluated_get(self._updated())
        own = (shown.pose.bones[holder].constraints[entry.name] for holder, entry in self._roster.overrulers(bone))
        return any(constraint.enabled and constraint.influence == 1 for constraint in own)

    def _updated(self) -> Depsgraph:
        layer = self._stage.view_layers[0]
        layer.update()
        return layer.depsgraph

    def rest(self, controls: Iterable[str]) -> None:
        for control in controls:
            self._bones[control].matrix_basis = Matrix()
        self._pose = None

    @property
    def pose(self) -> Array:
        if self._pose is None:
            self._pose = pose_matrices(self._copy.evaluated_get(self._updated())).astype(float)
        return self._pose

    def matrix(self, bone: str) -> Array:
        """(4, 4), in the armature."""
        matrix: Array = self.pose[self.index[bone]]
        return matrix

    def _property(self, channel: Channel) -> str:
        is_turn = channel.name == "rotation"
        return rotation_property(self._bones[channel.control].rotation_mode) if is_turn else channel.name

    def get(self, channels: Iterable[Channel]) -> dict[Channel, tuple[float, ...]]:
        """As their properties hold them."""
        return {own: getattr(self._bones[own.control], self._property(own))[:] for own in channels}

    def set(self, values: Mapping[Channel, Any]) -> None:
        for channel, value in values.items():
            setattr(self._bones[channel.control], self._property(channel), value)
            self._pose = None

    def axes(self, channel: Channel) -> list[int]:
        """Those that are not locked."""
        bone = self._bones[channel.control]
        if channel.name == "location" and not self._roster.can_move(channel.control):
            return []
        return [axis for axis, locked in enumerate(getattr(bone, f"lock_{channel.name}")) if not locked]

    def nudge(self, channel: Channel, step: Array) -> None:
        """Add (3,) to a location, or radians to a rotation, along the control's own axes that are not locked."""
        bone, free = self._bones[channel.control], self.axes(channel)
        change = Vector([float(step[axis]) * (axis in free) for axis in range(3)])
        if channel.name == "location":
            self.set({channel: bone.location + change})
        elif len(free) == 3:
            self._turn_to(channel.control, _rotation(bone) @ Quaternion(change))
        else:
            angles = _angles(bone)
            self._turn_to(channel.control, Euler((Vector(angles[:]) + change)[:], angles.order).to_quaternion())

    def shift(self, control: str, step: Array) -> None:
        """Move a control by (3,) in the armature, as far as its locks allow."""
        bone = self._bones[control]
        if bone.bone.use_local_location:
            frame = self.matrix(control)[:3, :3] / np.array(bone.scale) @ np.array(_rotation(bone).to_matrix()).T
        else:
            frame = self.matrix(bone.parent.name)[:3, :3] if bone.parent else np.eye(3)
        self.nudge(Channel(control, "location"), np.linalg.lstsq(frame, step, rcond=None)[0])

    def turn(self, control: str, turn: Array) -> None:
        """Turn a control by a rotation (3, 3) in the armature, as far as its locks allow."""
        bone = self._bones[control]
        frame = rotation_in(self.matrix(control)[:3, :3] * np.sign(bone.scale))
        turned = _rotation(bone) @ Matrix((frame.T @ turn @ frame).tolist()).to_quaternion()
        if any(bone.lock_rotation):
            old = _angles(bone)
            new = turned.to_euler(old.order, old)
            angles = [a if locked else b for a, b, locked in zip(old[:], new[:], bone.lock_rotation, strict=True)]
            turned = Euler(angles, old.order).to_quaternion()
        self._turn_to(control, turned)

    def _turn_to(self, control: str, rotation: Quaternion) -> None:
        bone = self._bones[control]
        value: Any
        if bone.rotation_mode == "QUATERNION":
            value = rotation if rotation.dot(bone.rotation_quaternion) >= 0 else rotation * -1
        elif bone.rotation_mode == "AXIS_ANGLE":
            value = (rotation.angle, *rotation.axis[:])
        else:
            value = rotation.to_euler(bone.rotation_mode, bone.rotation_euler)
        self.set({Channel(control, "rotation"): value})


def rotation_in(linear: Array) -> Array:
    """(3, 3) from (3, 3): without its scale and shear. A mirror counts as a scale of -1."""
    left, _, right = np.linalg.svd(linear)
    nearest: Array = left @ right
    return nearest if np.linalg.det(nearest) > 0 else -nearest


def turn_vector(turn: Array) -> Array:
    """(3,): a rotation's axis times its angle."""
    sine = np.array([turn[2, 1] - turn[1, 2], turn[0, 2] - turn[2, 0], turn[1, 0] - turn[0, 1]]) / 2
    size = float(np.linalg.norm(sine))
    vector: Array = sine * np.arctan2(size, (np.trace(turn) - 1) / 2) / max(size, 1e-12)
    return vector


def wiring_of(rig: Any) -> Hashable:
    """What tells how its bones follow each other, besides the rest pose: constraints, locks, switches and drivers."""
    bones = [
        (bone.name, bone.lock_location[:], bone.lock_rotation[:], *_numbers(bone), *map(_settings, bone.constraints))
        for bone in rig.pose.bones
    ]
    drivers = [(own.data_path, own.mute, own.driver.expression) for own in getattr(rig.animation_data, "drivers", ())]
    return (*bones, *drivers, *_numbers(rig))


def _numbers(holder: Any) -> list[tuple[str, float]]:
    return [(name, value) for name, value in holder.items() if isinstance(value, int | float)]


def _settings(constraint: Any) -> Hashable:
    targets = [(own.subtarget, own.weight) for own in getattr(constraint, "targets", ())]
    return (*(getattr(constraint, name, None) for name in _WIRING), *targets)


def _rotation(bone: Any) -> Quaternion:
    if bone.rotation_mode == "AXIS_ANGLE":
        return Quaternion(bone.rotation_axis_angle[1:], bone.rotation_axis_angle[0])
    is_quaternion = bone.rotation_mode == "QUATERNION"
    rotation: Quaternion = (
        bone.rotation_quaternion.normalized() if is_quaternion else bone.rotation_euler.to_quaternion()
    )
    return rotation


def _angles(bone: Any) -> Euler:
    """The angles that Blender's rotation locks apply to."""
    if bone.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        return _rotation(bone).to_euler("XYZ", Euler())
    return Euler(bone.rotation_euler, bone.rotation_mode)
