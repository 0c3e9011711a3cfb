"""Reads a walk's settings into its pace and its course."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from bpy.types import FollowPathConstraint, Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.build import Build
from ...locomotion.course import Course, Route, after_leader, along_route
from ...locomotion.creature import Creature
from ...locomotion.gait.gaits import Gait, Pace, gaits_for, keep_time
from ...maths.affine import Affine
from ...maths.batches import widen
from ...maths.vectors import Array, X, Y, apply, norm
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.motion import Wanted
from ...rig.scene.sampling import read_now
from ...rig.scene.scratch_rig import world_now
from ...rig.scene.splines import polylines
from ...rig.scene.validation import check_transforms
from ...rig.settings.access import settings_of
from ...rig.settings.locomotion import WalkSettings
from .frames import check_legged_size

_PLAUSIBLE = (0.04, 2.5)  # metres, for a leg
_AXES = {"X": X, "Y": Y, "NEG_X": -X, "NEG_Y": -Y}
_FOLLOW_AXES = {"FORWARD_X": "X", "FORWARD_Y": "Y", "TRACK_NEGATIVE_X": "NEG_X"}


@dataclass(frozen=True)
class Itinerary:
    """The creature sets off on frame `start` of `course`, which is scene frame `first`.

    The walk ends on the course's frame `end`, or with None once it has settled. A cycle has a `period`,
    and is the stretch of that length before `end`.
    """

    course: Course
    start: int
    first: int
    end: int | None = None
    period: int = 0


def life_size(scene: Scene, rig: Object, size: float) -> float:
    metres = size * scene.unit_settings.scale_length
    return settings_of(rig).walk.life_size or (metres if _PLAUSIBLE[0] <= metres <= _PLAUSIBLE[1] else 0.9)


def read_pace(scene: Scene, rig: Object, build: Build) -> Pace:
    settings, known = settings_of(rig).walk, gaits_for(build)
    gait = known.get(settings.gait)
    if settings.gait == "CUSTOM":
        spring = float(np.clip((0.55 - settings.duty) / 0.2, 0, 1))
        duties, froudes = np.array(sorted((other.duty, other.froude) for other in known.values())).T
        froude = float(np.interp(settings.duty, duties, froudes))
        gait = Gait([leg.phase for leg in settings_of(rig).legs], settings.duty, froude, spring)
    elif gait is None and settings.gait != "AUTO":
        raise SurefootError(
            f"'{rig.name}' has {len(build.legs)} legs, and cannot {settings.gait.lower()}. "
            f"Pick Auto, Custom, {', '.join(name.title() for name in known)}.",
            Code.BAD_OPTION,
        )
    return Pace(build, life_size(scene, rig, build.size), scene_fps(scene), gait, settings.stride, settings.cadence)


def read_route(scene: Scene, path: Object, size: float) -> Route:
    if not path.users_collection:
        raise SurefootError(f"The path '{path.name}' was deleted. Pick another curve.", Code.DELETED)
    points = Affine.of(world_now(scene, Place(path))).carry(polylines(path)[0])
    if not norm(np.diff(points[:2])).sum() > 0.01 * size:
        raise SurefootError(
            f"The path '{path.name}' has no length along the ground. Draw it out on the level.", Code.BAD_ROUTE
        )
    return Route(points, 0.5 * size)


def read_itinerary(scene: Scene, rig: Object, creature: Creature, pace: Pace) -> Itinerary:
    settings = settings_of(rig).walk
    speed = settings.speed / pace.fps or pace.natural_speed
    # Every plan has about eight cycles to spare, besides the frames that are kept.
    check_legged_size(rig, creature, int(8 * pace.period), "Raise the Cadence, or set it to 0")
    if settings.cycle != "NONE":
        return _cycle(scene, rig, creature, pace, speed)
    first, frames, margin = scene.frame_start, 0, int(4 * pace.period) + 4
    if settings.use_timing:
        first, frames = settings.frame_leave, settings.frame_arrive - settings.frame_leave
        if frames < 4:
            raise SurefootError(
                f"'{rig.name}' cannot leave on frame {first} and arrive on {first + frames}. Give it longer.",
                Code.BAD_RANGE,
            )
    if settings.leader:
        frames = frames or scene.frame_end - first
        check_legged_size(rig, creature, frames)
        course = _follow(scene, rig, settings, first + np.arange(frames + margin + 1.0), 0.3 * pace.period)
        return Itinerary(course.padded(margin, 0), margin, first, margin + frames)
    if not settings.path:
        raise SurefootError(
            f"'{rig.name}' has nowhere to walk. Pick a Path or a Leader, or turn on Cycle.", Code.BAD_ROUTE
        )
    route = read_route(scene, settings.path, pace.build.size)
    check_legged_size(rig, creature, frames or int(route.length / speed))
    ramp = pace.period * np.clip(np.sqrt((route.length / frames if frames else speed) / pace.unit_speed / 0.45), 1, 2)
    return Itinerary(along_route(route, speed, ramp, frames).padded(margin, margin), margin, first)


def _cycle(scene: Scene, rig: Object, creature: Creature, pace: Pace, speed: float) -> Itinerary:
    """A straight walk at an even speed, of which one cycle is kept. Its period is a whole number of frames."""
    steady = np.full(8, speed)
    period = max(round(1 / keep_time(pace, steady, steady, 0).cycles[0]), 4)
    check_legged_size(rig, creature, 9 * period, "Raise the Speed, or shorten the Stride")
    home = creature.to_creature.inverted()
    ahead = apply(home.linear, X)
    position = home.origin * [[1], [1], [0]] + ahead * speed * (np.arange(9 * period) - 4 * period)
    return Itinerary(
        Course(position, np.full(9 * period, np.arctan2(ahead[1, 0], ahead[0, 0]))),
        0,
        scene.frame_start,
        5 * period,
        period,
    )


def _follow(scene: Scene, rig: Object, settings: WalkSettings, frames: Array, lag: float) -> Course:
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
    world = motion.world(leader)
    ahead = widen(apply(world.linear, _AXES[axis]), len(frames))
    return after_leader(widen(world.origin, len(frames)), np.arctan2(ahead[1], ahead[0]), lag)
