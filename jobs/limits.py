"""Limits without typing: found from the anatomy, fitted to an action, copied, mirrored, or dragged by their handles."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, floor, pi, radians
from typing import cast

import numpy as np
from bpy.types import FloatProperty, Object
from mathutils import Vector

from ..errors import Code, Notice, SurefootError
from ..maths.rotations import distance
from ..maths.vectors import Array, across, dot, norm, unit
from ..rig.creature.physique import physique_of
from ..rig.joints.limits import read_limit, write_limit
from ..rig.joints.linkage import Linkage
from ..rig.joints.links import link_direction
from ..rig.joints.lookup import active_joint, find_joint, joints_of, selected_joints
from ..rig.joints.mirroring import copy_limit, mirror_limit, twin_joints
from ..rig.joints.mounts import keep_rest, rest_here
from ..rig.overlays.limit_shapes import HANDLES, LimitShape
from ..rig.scene.channels import Joint, place_at
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import layer_of, scene_of
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_now
from ..rig.scene.validation import check_transforms
from ..rig.scene.versions import active_action
from ..rig.settings.access import joint_settings
from ..skeleton.natural.ranges import found_limits
from ..solvers.limit_fitting import fit_cone, fit_hinge
from .live import paused
from .parts.arguments import named_bones, named_joints, world_point
from .parts.frames import frame_range
from .preflight import preflight
from .report import Report, angle_text, count_text, length_text

MARGIN = radians(5)
_STILL = radians(0.5)
_MOST_SAMPLES = 5_000
_END_ON = 0.01  # a rail that is seen end on would send its handle far off


def fit_limits(
    rig: Object,
    *,
    bones: Sequence[str] | None = None,
    margin: float = MARGIN,
    frame_start: int | None = None,
    frame_end: int | None = None,
) -> Report:
    """Give bones the hinge or cone that holds their motion in the active action, and `margin` radians more.

    The bones default to the selected ones or, with none, to all; the range to the action's. Bones that do not move
    are left as they are.
    """
    preflight(rig, uses_frames=True, of_joints=True)
    chosen = named_joints(rig, bones) if bones is not None or selected_joints(rig) else joints_of(rig)
    places, scene = [place_at(joint) for joint in chosen], scene_of(rig)
    actions = list(filter(None, map(active_action, dict.fromkeys(place.ob for place in places))))
    if not actions:
        raise SurefootError(
            f"'{rig.name}' has no action to fit limits to. Assign one that shows its range of motion.", Code.NO_CLIP
        )
    action = actions[0]
    if not 0 <= margin <= pi / 2:
        raise SurefootError(
            f"'{rig.name}': a margin of {angle_text(margin)} makes no sense. Give 0° to 90°.", Code.BAD_OPTION
        )
    first, last = min(own.frame_range[0] for own in actions), max(own.frame_range[1] for own in actions)
    start, end = floor(first) if frame_start is None else frame_start, ceil(last) if frame_end is None else frame_end
    frames = frame_range(scene, rig, start, end)
    frames = np.linspace(start, end, min(2 * len(frames) - 1, _MOST_SAMPLES))
    with paused():
        motion = read_now(scene, Wanted(bases=set(places)), frames, Dependencies())
    check_transforms(f"Action '{action.name}'", motion, places, [])
    turns = {place.owner: Linkage.of([place]).as_bone(place, motion.bases[place]).rotation for place in places}
    moving = {bone: turn for bone, turn in turns.items() if distance(turn, turn[..., :1]).max() > _STILL}
    if not moving:
        raise SurefootError(
            f"'{action.name}' turns none of these bones of '{rig.name}'. Pick other bones or actions.",
            Code.NOTHING_TO_DO,
        )
    hinges = sum(_fit(bone, rotations, margin) for bone, rotations in moving.items())
    fitted = f"{count_text(len(moving) - hinges, 'cone')} and {count_text(hinges, 'hinge')}"
    return Report(f"Fitted {fitted} to '{action.name}'")


def _fit(bone: Joint, rotations: Array, margin: float) -> bool:
    """Returns whether the bone became a hinge."""
    if isinstance(bone, Object):
        keep_rest(bone)
    settings, hinge = joint_settings(bone), fit_hinge(rotations, margin)
    if hinge:
        settings.limit, settings.hinge_axis, settings.hinge_min, settings.hinge_max = "HINGE", *hinge
        return True
    frame = Vector((0, 1, 0)).rotation_difference(link_direction(bone)).to_matrix()
    cone = fit_cone(rotations, np.array(frame, float), margin)
    write_limit(bone, cone)
    return False


def find_limits(rig: Object, *, bones: Sequence[str] | None = None) -> Report:
    """Write the ranges that the anatomy gives as ordinary limits, which chains obey too: on `bones`, or on all.

    A bone that has a limit keeps it.
    """
    preflight(rig)
    names = rig.pose.bones.keys() if bones is None else [bone.name for bone in named_bones(rig, bones)]
    with paused():
        physique = physique_of(scene_of(rig), rig)
    if physique is None:
        raise SurefootError(
            f"Found no body in '{rig.name}'. Set its legs in the Creature panel, or give its bones limits by hand.",
            Code.NO_LEGS,
        )
    found = {rig.pose.bones[name]: limit for name, limit in found_limits(physique).items() if name in names}
    new = {bone: limit for bone, limit in found.items() if read_limit(bone).is_free}
    if not new:
        raise SurefootError(
            f"These bones of '{rig.name}' have limits, or are no joints of its body. Clear a limit, or pick others.",
            Code.NOTHING_TO_DO,
        )
    for bone, limit in new.items():
        write_limit(bone, limit)
    hinges, kept = sum(limit.is_hinge for limit in new.values()), len(found) - len(new)
    summary = f"Wrote {count_text(len(new) - hinges, 'cone')} and {count_text(hinges, 'hinge')}"
    skipped = [
        Notice(f"Bone '{bone}' rests off its hinge, so it got no limit. Use Fit to Action", Code.ANATOMY_GUESSED)
        for limb in physique.limbs
        for bone in limb.hinges
        if bone in names and rig.pose.bones[bone] not in found
    ]
    return Report(summary + f", and kept {count_text(kept, 'limit')}" * bool(kept), warnings=tuple(skipped))


def _source(rig: Object, name: str | None) -> Joint:
    if name is None and active_joint(rig) is None:
        remedy = "bone. Click a bone in Pose Mode" if rig.pose else "part. Click one of its objects"
        raise SurefootError(f"'{rig.name}' has no active {remedy}.", Code.NOTHING_SELECTED)
    return named_joints(rig, [active_joint(rig).name if name is None else name])[0]


def copy_limits(rig: Object, *, source: str | None = None, bones: Sequence[str] | None = None) -> Report:
    """Give the selected bones, or `bones`, the limit of the active bone, or of `source`."""
    preflight(rig, of_joints=True)
    model = _source(rig, source)
    others, noun = [bone for bone in named_joints(rig, bones) if bone != model], "bone" if rig.pose else "object"
    if not others:
        raise SurefootError(
            f"Only '{model.name}' is selected. Select the {noun}s to copy to, and then that one.", Code.NOTHING_SELECTED
        )
    for bone in others:
        copy_limit(model, bone)
        # The cone keeps its bearing to the limb, which on imported bones is not along Y.
        rebased = link_direction(model).rotation_difference(link_direction(bone)).to_matrix()
        joint_settings(bone).cone_rotation = (rebased @ joint_settings(model).cone_rotation.to_matrix()).to_euler()
        if joint_settings(model).limit != "CONE":
            joint_settings(bone).property_unset("cone_rotation")
    return Report(f"Copied the limit of '{model.name}' to {count_text(len(others), noun)}")


def mirror_limits(rig: Object, *, bones: Sequence[str] | None = None) -> Report:
    """Give the twins of the selected bones, or of `bones`, their limits in mirror image."""
    preflight(rig, of_joints=True)
    chosen, pairs, refusals = named_joints(rig, bones), [], []
    for bone in chosen:
        try:
            (twin,), mirror = twin_joints(rig, [bone.name])
        except SurefootError as error:
            refusals.append(Notice(str(error), error.code))
            continue
        if find_joint(rig, twin) in chosen:
            raise SurefootError(
                f"Both '{bone.name}' and its twin '{twin}' are selected. Select one side only.", Code.NOTHING_SELECTED
            )
        pairs.append((bone, find_joint(rig, twin), mirror))
    if not pairs:
        raise SurefootError(refusals[0], Code.NO_TWIN)
    for pair in pairs:
        mirror_limit(*pair)
    return Report(f"Mirrored {count_text(len(pairs), 'limit')}", warnings=tuple(refusals))


def set_rest(rig: Object, *, bones: Sequence[str] | None = None) -> Report:
    """In a chain of objects: let the limits of the selected ones, or of `bones`, count from how they stand now."""
    preflight(rig, of_joints=True)
    parts = [joint for joint in named_joints(rig, bones) if isinstance(joint, Object)]
    if not parts:
        raise SurefootError(f"The bones of '{rig.name}' rest as in Edit Mode. Change them there.", Code.BAD_OPTION)
    for part in parts:
        rest_here(part)
    return Report(f"Set the rest of {count_text(len(parts), 'object')}")


def drag_limit(
    rig: Object, *, handle: str, to: Sequence[float], along: Sequence[float] = (0, 0, 0), bone: str | None = None
) -> Report:
    """Set one end of the active bone's limit, or of `bone`'s, so that its handle comes nearest a world point.

    `handle` names the setting, such as "cone_x_max". With `along` it is the line through `to`, such as a line of sight.
    """
    preflight(rig, of_joints=True)
    limited = _source(rig, bone)
    settings, point, sight = joint_settings(limited), world_point(rig, to), unit(world_point(rig, along))
    names = HANDLES.get(settings.limit, ())
    layer_of(scene_of(rig)).update()
    if handle not in names or not (shape := LimitShape(limited)).is_drawn:
        known = f"It has: {', '.join(names)}" if names else "Give it a cone, a hinge or a slide"
        label = place_at(limited).label
        raise SurefootError(f"The limit of {label} has no handle '{handle}'. {known}.", Code.BAD_LIMIT)
    prop, now = cast(FloatProperty, settings.bl_rna.properties[handle]), getattr(settings, handle)
    low, high, is_min = prop.hard_min, prop.hard_max, handle.endswith("min")
    other = getattr(settings, handle[:-3] + ("max" if is_min else "min"))
    if settings.limit == "SLIDE":
        start, way = shape.handle(handle, np.array([now])), across(np.diff(shape.handle(handle, np.arange(2.0))), sight)
        travel = now + float(dot(point - start, way)[0] / max(dot(way, way)[0], _END_ON))
        setattr(settings, handle, min(travel, other) if is_min else max(travel, other))
        return Report(f"{prop.name} of '{limited.name}': {length_text(scene_of(rig), getattr(settings, handle))}")
    if not handle.startswith("cone_"):
        low, high = (max(low, other - 2 * pi), other) if is_min else (other, min(high, other + 2 * pi))
    angles = np.linspace(low, high, 1441)
    points = shape.handle(handle, angles)
    # Seen edge on, two angles lie under the pointer: the one nearer the present value wins.
    cost = norm(across(points - point, sight)) ** 2 + 1e-3 * np.ptp(points, axis=1).max() ** 2 * np.abs(angles - now)
    setattr(settings, handle, angles[cost.argmin()])
    return Report(f"{prop.name} of '{limited.name}': {angle_text(getattr(settings, handle))}")
