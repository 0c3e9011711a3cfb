"""Reads a walk's settings: its pace, its path or its leader, and the course of a cycle."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import FollowPathConstraint, Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.build import Build
from ...locomotion.creature import Creature
from ...locomotion.fit.solve import REACH
from ...locomotion.gait.gaits import Gait, Pace, custom_gait, gaits_for
from ...locomotion.gait.moves import Move
from ...locomotion.ground.carriage import Carriage
from ...locomotion.route.course import Course, after_leader
from ...locomotion.route.timetable import Route
from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take
from ...maths.signals import rate
from ...maths.vectors import Array, X, Y, apply, flat, norm
from ...rig.keys.results import made_by
from ...rig.scene.anchors import parents_anchor
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.evaluation import current_frame, scene_fps
from ...rig.scene.motion import Wanted
from ...rig.scene.sampling import read_now
from ...rig.scene.scratch_rig import seen_now
from ...rig.scene.splines import polylines
from ...rig.scene.validation import check_transforms
from ...rig.scene.versions import active_action
from ...rig.settings.access import settings_of
from ...rig.settings.locomotion import WalkSettings
from .frames import check_legged_size
from .marks import StyleKey, styles_in

_PLAUSIBLE = (0.04, 2.5)  # metres, for a leg
_STILL = 0.01  # of the natural speed
_AXES = {"X": X, "Y": Y, "NEG_X": -X, "NEG_Y": -Y}
_FOLLOW_AXES = {"FORWARD_X": "X", "FORWARD_Y": "Y", "TRACK_NEGATIVE_X": "NEG_X"}


@dataclass(frozen=True)
class Itinerary:
    """The creature sets off on frame `start` of `course`, which is scene frame `first`.

    The walk ends on the course's frame `end`, or with None once it has settled. A cycle has a `period`,
    and may be kept `in_place`.
    """

    course: Course
    start: int
    first: int
    end: int | None = None
    period: int = 0
    in_place: bool = False


def life_size(scene: Scene, rig: Object, size: float) -> float:
    metres = size * scene.unit_settings.scale_length
    return settings_of(rig).walk.life_size or (metres if _PLAUSIBLE[0] <= metres <= _PLAUSIBLE[1] else 0.9)


def read_pace(
    scene: Scene,
    rig: Object,
    build: Build,
    settings: WalkSettings | None = None,
    styles: Mapping[StyleKey, Gait] | None = None,
) -> Pace:
    """By the rig's own settings, unless others are given. Their `styles` must have been learned."""
    settings, known = settings or settings_of(rig).walk, gaits_for(build)
    gait, others = known.get(settings.gait), list[Gait]()
    if styles and (keys := styles_in(settings)):
        gait, *others = (styles[key] for key in keys)
    elif settings.gait == "CUSTOM":
        gait = custom_gait(build, [leg.phase for leg in settings_of(rig).legs], settings.duty)
    elif gait is None and settings.gait != "AUTO":
        raise SurefootError(
            f"'{rig.name}' has {len(build.legs)} legs, and cannot {settings.gait.lower()}. "
            f"Pick Auto, Custom, {', '.join(name.title() for name in known)}.",
            Code.BAD_OPTION,
        )
    steps = settings.stride, settings.cadence, settings.hurry, settings.step_length
    return Pace(build, life_size(scene, rig, build.size), scene_fps(scene), gait, *steps, tuple(others))


def path_points(scene: Scene, path: Object, view: Carriage | None = None) -> Array:
    """(3, N), in the space that `view` carries."""
    if not path.users_collection:
        raise SurefootError(f"The path '{path.name}' was deleted. Pick another curve.", Code.DELETED)
    return Affine.of(seen_now(scene, Place(path), view)).carry(polylines(path)[0])


def read_route(path: Object, points: Array, size: float) -> Route:
    if not norm(np.diff(points[:2])).sum() > 0.01 * size:
        raise SurefootError(
            f"The path '{path.name}' has no length along the ground. Draw it out on the level, or turn on Cling.",
            Code.BAD_ROUTE,
        )
    return Route(points, 0.5 * size)


def timing_of(scene: Scene, rig: Object) -> tuple[int, int]:
    """The frame on which a walk sets off, and the frames that it must take; 0 for any."""
    settings = settings_of(rig).walk
    if not settings.use_timing:
        return scene.frame_start, 0
    if settings.frame_arrive - settings.frame_leave < 4:
        raise SurefootError(
            f"'{rig.name}' cannot leave on frame {settings.frame_leave} and arrive on {settings.frame_arrive}. "
            "Give it longer.",
            Code.BAD_RANGE,
        )
    return settings.frame_leave, settings.frame_arrive - settings.frame_leave


def read_cycle(scene: Scene, rig: Object, creature: Creature, pace: Pace) -> Itinerary:
    settings = settings_of(rig).walk
    move = (
        _leaders_move(scene, rig, creature, pace)
        if settings.leader
        else Move(pace, settings.speed / pace.fps or pace.natural_speed)
    )
    return cycle_of(scene, rig, creature, move, settings.cycle == "IN_PLACE")


def cycle_of(scene: Scene, rig: Object, creature: Creature, move: Move, in_place: bool) -> Itinerary:
    """From where the creature stands. One cycle is kept, and it takes a whole number of frames."""
    period = move.period
    # The laps before and after it are as long as anything is felt, which makes it a loop.
    margin = max(int(REACH * move.pace.fps) + period, 0 if move.is_idle else 3 * period)
    check_legged_size(rig, creature, 2 * margin + period, "Raise the Speed, or shorten the Stride")
    home, own = (
        _before_its_walk(scene, rig) @ creature.to_creature.inverted(),
        move.course(np.arange(-margin, period + margin + 1.0)),
    )
    ahead = apply(home.linear, X)
    # It turns about the armature's origin, if that is under it, so that a turn on the spot has no travel.
    pivot = flat(creature.to_creature.carry(creature.stance.armature.origin))
    pivot *= norm(pivot) < 0.5 * creature.build.size
    course = Course(
        flat(home.carry(own.position + pivot - apply(own.frame.linear, pivot))),
        own.yaw + np.arctan2(ahead[1, 0], ahead[0, 0]),
    )
    return Itinerary(course, margin, scene.frame_start, margin + period, period, in_place)


def _before_its_walk(scene: Scene, rig: Object) -> Affine:
    """Takes the armature back from where the walk that it plays has got to, to where that starts."""
    if made_by(action := active_action(rig)) != "WALK" or settings_of(action).is_shot:
        return IDENTITY
    place, frames = Place(rig), np.array([action.frame_range[0], current_frame(scene)])
    world = read_now(scene, Wanted({place}), frames, Dependencies()).world(place).widened(2)
    world = anchor(frames).inverted() @ world if (anchor := parents_anchor(scene, place)) else world
    return take(world, slice(1)) @ take(world, slice(1, 2)).inverted()


def _leaders_move(scene: Scene, rig: Object, creature: Creature, pace: Pace) -> Move:
    """What the leader mostly does in the scene's range, at the walk's Speed if that is set."""
    settings, frames = settings_of(rig).walk, np.arange(scene.frame_start, scene.frame_end + 2.0)
    check_legged_size(rig, creature, len(frames))
    course, _ = follow_leader(scene, rig, frames, 1e-3, None)
    rows = np.array([*course.velocity[:2], rate(course.yaw) * pace.build.size])
    busy = norm(rows) >= 0.5 * norm(rows).max()
    usual = np.median(rows[:, busy], 1)
    ahead, left, turn = (usual * (np.abs(usual) > _STILL * pace.natural_speed)).tolist()
    scale = settings.speed / pace.fps / np.hypot(ahead, left) if settings.speed and (ahead or left) else 1.0
    return Move(pace, ahead * scale, left * scale, turn / pace.build.size)


def follow_leader(scene: Scene, rig: Object, frames: Array, lag: float, view: Carriage | None) -> tuple[Course, Array]:
    """The course after it, and its own heights (F,), in the space that `view` carries."""
    settings = settings_of(rig).walk
    leader, dependencies = Place(settings.leader), Dependencies()
    if not leader.ob.users_collection:
        raise SurefootError(f"The leader '{leader.ob.name}' was deleted. Pick another.", Code.DELETED)
    if Place(rig) in dependencies.upstream([leader]):
        raise SurefootError(
            f"The leader '{leader.ob.name}' moves with '{rig.name}', in a loop. Clear its parent or constraint.",
            Code.DEPENDENCY_LOOP,
        )
    motion = read_now(scene, Wanted({leader}), frames, dependencies)
    check_transforms("The leader", motion, [], [leader])
    axis = settings.leader_axis
    if axis == "AUTO":
        on_paths = [c for c in leader.ob.constraints if isinstance(c, FollowPathConstraint)]
        follows = [constraint.forward_axis for constraint in on_paths if constraint.use_curve_follow]
        axis = _FOLLOW_AXES.get(follows[0], "NEG_Y") if follows else "NEG_Y"
    world = (view(frames).inverted() @ motion.world(leader) if view else motion.world(leader)).widened(len(frames))
    ahead = apply(world.linear, _AXES[axis])
    return after_leader(world.origin, np.arctan2(ahead[1], ahead[0]), lag), world.origin[2]
