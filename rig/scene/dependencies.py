"""What moves what: parents, constraints, drivers and NLA, as far as they bear on transforms."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any

import bpy
from bpy.types import Armature, Constraint, FCurve, KinematicConstraint, Object, SplineIKConstraint
from bpy.utils import unescape_identifier

from .channels import Place, armature_of
from .versions import active_channels, active_curves

_BONE_PATH = re.compile(r'(?:pose\.)?bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)', re.DOTALL)
_TRANSFORMS = ("location", "rotation_", "scale", "delta_")


def split_path(path: str) -> tuple[str, str]:
    """A data path's bone, empty if it has none, and the rest of it."""
    match = _BONE_PATH.match(path)
    return (unescape_identifier(match[1]), match[2]) if match else ("", path)


def uses_nla(ob: Object) -> bool:
    """Whether Blender may play anything other than the active action's own values."""
    data = ob.animation_data
    if data is None or not data.use_nla:
        return False
    if data.use_tweak_mode or any(track.is_solo or (not track.mute and track.strips) for track in data.nla_tracks):
        return True
    plain = (data.action_influence, data.action_blend_type, data.action_extrapolation) == (1, "REPLACE", "HOLD")
    return bool(data.nla_tracks) and not plain


class _ObjectDependencies:
    """One object's drivers and IK constraints, by the bone that they move."""

    def __init__(self, ob: Object) -> None:
        self.ob = ob
        self.drivers: dict[str, list[tuple[str, FCurve]]] = {}
        for driver in ob.animation_data.drivers if ob.animation_data else ():
            if not driver.mute:
                name, rest = split_path(driver.data_path)
                self.drivers.setdefault(name, []).append((rest, driver))
        self.reaching: dict[str, list[tuple[str, Constraint]]] = {}
        for bone in [bone for bone in ob.pose.bones if bone.constraints] if ob.pose else ():
            for constraint in bone.constraints:
                if isinstance(constraint, KinematicConstraint | SplineIKConstraint) and self.is_live(constraint):
                    above = [bone, *bone.parent_recursive][not getattr(constraint, "use_tail", True) :]
                    for moved in above[: constraint.chain_count or None]:
                        self.reaching.setdefault(moved.name, []).append((bone.name, constraint))

    def is_live(self, constraint: Constraint) -> bool:
        if constraint.enabled and constraint.influence > 0:
            return bool(constraint.is_valid)
        data, prefix = self.ob.animation_data, constraint.path_from_id()
        curves = [*data.drivers, *active_curves(self.ob)] if data else []
        return any(curve.data_path.startswith(prefix) for curve in curves) or uses_nla(self.ob)


class Dependencies:
    """Answers are cached, so make a new one for each job."""

    def __init__(self) -> None:
        self._objects: dict[Object, _ObjectDependencies] = {}
        self._plays_curves: dict[Object, bool] = {}
        self._keyed_modes: dict[Object, set[str]] = {}
        self._sources: dict[Place, list[Place]] = {}
        self._is_plain_object = cache(_is_plain_object)

    def _of(self, ob: Object) -> _ObjectDependencies:
        if ob not in self._objects:
            self._objects[ob] = _ObjectDependencies(ob)
        return self._objects[ob]

    def constraints(self, place: Place) -> list[tuple[str, Constraint]]:
        """The constraints that can move `place`, each with the bone that holds it."""
        dependencies = self._of(place.ob)
        own = [c for c in place.owner.constraints if c.type not in ("IK", "SPLINE_IK") and dependencies.is_live(c)]
        return [(place.bone, constraint) for constraint in own] + dependencies.reaching.get(place.bone, [])

    def is_driven(self, place: Place, properties: tuple[str, ...] = _TRANSFORMS) -> bool:
        """Whether a driver sets a property whose path starts with one of these."""
        return any(rest.startswith(properties) for rest, _ in self._of(place.ob).drivers.get(place.bone, ()))

    def sources(self, place: Place) -> list[Place]:
        """The places that move `place` directly."""
        if place not in self._sources:
            found = [parent for parent in (parent_of(place),) if parent]
            for _, constraint in self.constraints(place):
                found += _constraint_targets(constraint)
            for target in self._driver_targets(place):
                if isinstance(target.id, Object):
                    bone, rest = split_path(target.data_path)
                    if not rest or rest.startswith((*_TRANSFORMS, "matrix", "head", "tail")):
                        found.append(place_of(target.id, bone or target.bone_target))
            self._sources[place] = found
        return self._sources[place]

    def upstream(self, places: Iterable[Place]) -> dict[Place, Place | None]:
        """`places` and all that moves them, each with a place that it moves."""
        found: dict[Place, Place | None] = dict.fromkeys(places)
        pending = list(found)
        while pending:
            place = pending.pop()
            for source in self.sources(place):
                if source not in found:
                    found[source] = place
                    pending.append(source)
        return found

    def _driver_targets(self, place: Place) -> Iterator[Any]:
        for rest, curve in self._of(place.ob).drivers.get(place.bone, ()):
            if rest.startswith((*_TRANSFORMS, "constraints", "[")):
                for variable in curve.driver.variables:
                    yield from variable.targets

    def is_animated(self, place: Place) -> bool:
        """Whether anything may move `place` as the frame changes."""
        objects = {own.ob for own in self.upstream([place])}
        paths = [ob.data for ob in objects - {place.ob} if ob.type == "CURVE"]
        is_moved = any(ob.rigid_body or (ob.parent and ob.parent_type.startswith("VERTEX")) for ob in objects)
        return is_moved or has_frame_handlers() or any(map(_has_animation, [*objects, *paths]))

    def properties_read(self, places: Iterable[Place]) -> set[tuple[Object, str]]:
        """What the drivers upstream of `places` read, as objects and data paths."""
        targets = [target for place in self.upstream(places) for target in self._driver_targets(place)]
        return {(target.id, target.data_path) for target in targets if isinstance(target.id, Object)}

    def shaping(self, places: Iterable[Place]) -> set[Object]:
        """The objects upstream of `places`, and those that their modifiers follow, as a skin follows a cloth cage."""
        found: set[Object] = set()
        while fresh := {place.ob for place in self.upstream(places)} - found:
            found |= fresh
            others = [getattr(m, name, None) for ob in fresh for m in ob.modifiers for name in ("object", "target")]
            places = [Place(ob) for ob in others if isinstance(ob, Object)]
        return found

    def simulation_start(self, places: Iterable[Place]) -> int | None:
        """The first frame of the simulations upstream of `places`; None if there are none."""
        starts = []
        for ob in self.shaping(places):
            caches = [getattr(m, "point_cache", None) for m in ob.modifiers if m.type in ("CLOTH", "SOFT_BODY")]
            worlds = [scene.rigidbody_world for scene in ob.users_scene] if ob.rigid_body else []
            caches += [world.point_cache for world in worlds if world]
            starts += [cache.frame_start for cache in caches if cache]
            if (ob.rigid_body and not any(worlds)) or any(getattr(m, "bakes", ()) for m in ob.modifiers):
                starts += [scene.frame_start for scene in ob.users_scene]
        return min(starts, default=None)

    def needs_own_scene(self, places: Collection[Place]) -> bool:
        """Whether something upstream only works in the real scene: a simulation, or a driver that reads it."""
        if self.simulation_start(places) is not None:
            return True
        for place in self.upstream(places):
            for _, curve in self._of(place.ob).drivers.get(place.bone, ()):
                reads = [v.type == "CONTEXT_PROP" or v.targets[0].id_type == "SCENE" for v in curve.driver.variables]
                if any(reads) or (curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression):
                    return True
        return False

    def plays_curves(self, ob: Object) -> bool:
        """Whether the active action's curves play as they are. Blender versions disagree on muted groups."""
        if ob not in self._plays_curves:
            owner = active_channels(ob)
            self._plays_curves[ob] = not uses_nla(ob) and not (owner and any(group.mute for group in owner.groups))
        return self._plays_curves[ob]

    def has_keyed_mode(self, place: Place) -> bool:
        """Whether the active action keys its rotation mode."""
        if place.ob not in self._keyed_modes:
            owner = active_channels(place.ob)
            paths = [curve.data_path for curve in owner.fcurves] if owner else []
            self._keyed_modes[place.ob] = {split_path(path)[0] for path in paths if path.endswith("rotation_mode")}
        return place.bone in self._keyed_modes[place.ob]

    def has_plain_basis(self, place: Place) -> bool:
        """Whether the place's own transform properties are just the active action's curves."""
        return self.plays_curves(place.ob) and not self.is_driven(place) and not self.has_keyed_mode(place)

    def is_plain(self, place: Place | None) -> bool:
        """Whether curves and parents alone provably give the place's world matrix."""
        while place is not None:
            if not self.has_plain_basis(place) or self.constraints(place):
                return False
            if not place.bone and not self._is_plain_object(place.ob):
                return False
            place = parent_of(place)
        return True


def _has_animation(owner: Any) -> bool:
    data = getattr(owner, "animation_data", None)
    return bool(data and (data.action or data.drivers or data.nla_tracks))


def _is_plain_object(ob: Any) -> bool:
    deltas = (*ob.delta_location, *ob.delta_rotation_euler, *ob.delta_rotation_quaternion, *ob.delta_scale)
    if ob.rigid_body or deltas != (0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1):
        return False
    if any(curve.data_path.startswith(("delta_", "parent", "rotation_mode")) for curve in active_curves(ob)):
        return False
    if ob.type == "ARMATURE" and (armature_of(ob).pose_position == "REST" or _has_animated_bones(armature_of(ob))):
        return False
    parent = ob.parent
    if parent is None:
        return True
    if ob.parent_type == "BONE":
        bone = armature_of(parent).bones.get(ob.parent_bone) if parent.pose else None
        return bone is not None and not bone.use_relative_parent
    return ob.parent_type in ("OBJECT", "ARMATURE") and not (parent.type == "CURVE" and parent.data.use_path)


def _has_animated_bones(armature: Armature) -> bool:
    data = armature.animation_data
    if data is None:
        return False
    return bool(data.action or data.nla_tracks) or any(
        "inherit" in d.data_path or "pose_" in d.data_path for d in data.drivers
    )


def has_frame_handlers() -> bool:
    """Whether another add-on or script may move things when the frame changes."""
    ours = __package__.removesuffix("rig.scene")
    handlers = [*bpy.app.handlers.frame_change_pre, *bpy.app.handlers.frame_change_post]
    return any(not str(getattr(handler, "__module__", "")).startswith(ours) for handler in handlers)


def place_of(ob: Object, bone: str) -> Place:
    """The bone if `ob` has it, else the object, as Blender's constraints take it."""
    return Place(ob, bone if bone and ob.pose and bone in ob.pose.bones else "")


def parent_of(place: Place) -> Place | None:
    if place.bone:
        parent = place.owner.parent
        return Place(place.ob, parent.name if parent else "")
    ob = place.ob
    return place_of(ob.parent, ob.parent_bone if ob.parent_type == "BONE" else "") if ob.parent else None


def _constraint_targets(constraint: Constraint) -> list[Place]:
    pairs = [(entry.target, entry.subtarget) for entry in getattr(constraint, "targets", ())]
    for name, bone in (("target", "subtarget"), ("pole_target", "pole_subtarget"), ("space_object", "space_subtarget")):
        pairs.append((getattr(constraint, name, None), getattr(constraint, bone, "")))
    return [place_of(ob, bone) for ob, bone in pairs if ob]
