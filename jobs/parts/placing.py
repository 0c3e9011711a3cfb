"""Works out where a clip goes: the frames it plays on, its travel, and the ground under it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...errors import Code, Notice, SurefootError
from ...locomotion.contacts.finding import ClipFeet, find_contacts, joints_of
from ...locomotion.course import Route
from ...locomotion.creature import Creature
from ...locomotion.cycles import best_loop, stray_first_frame
from ...locomotion.fit.foot import Placing
from ...locomotion.terrain import Terrain, level_ground
from ...maths.affine import Affine
from ...maths.rotations import yawed
from ...maths.signals import smooth
from ...maths.vectors import Array, Z, flat, identity, norm
from ...rig.creature.reading import read_clip
from ...rig.keys.active_clip import Cycle, clip_range, looped, played_frames
from ...rig.keys.tracks import Track
from ...rig.keys.writer import KeyWriter
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.ground import ground_name, read_terrain
from ...rig.settings.access import settings_of
from ...rig.settings.locomotion import OnGround
from ...skeleton.clip import Clip
from .frames import LAST_FRAME, check_legged_size, check_size
from .itinerary import life_size, read_route


@dataclass(frozen=True)
class Layout:
    """`cycle` holds the repeated clip's tracks, if it goes along a path."""

    clip: Clip
    feet: ClipFeet
    placing: Placing
    cycle: list[Track]
    notes: list[Notice]


def read_feet(scene: Scene, rig: Object, creature: Creature, frames: Array, bones: list[str]) -> tuple[Clip, ClipFeet]:
    check_legged_size(rig, creature, len(frames), "Cut the clip shorter")
    clip = read_clip(scene, rig, creature, frames, bones)
    return clip, find_contacts(creature, clip, scene_fps(scene), life_size(scene, rig, creature.build.size))


def clip_frames(scene: Scene, rig: Object, creature: Creature) -> Array:
    """The frames that the clip plays on, less a first one that is an added T-pose."""
    frames = played_frames(scene, rig)
    if len(frames) > 5 and stray_first_frame(joints_of(creature, read_clip(scene, rig, creature, frames[:12]))):
        return frames[1:]
    return frames


def ground_under(
    scene: Scene, rig: Object, creature: Creature, settings: OnGround, route: Array, frames: Array
) -> tuple[Terrain, Array]:
    """The terrain, and its height (F,) along `route` (3, F). With no ground, it is the route's own level."""
    size, level = creature.build.size, float(np.median(route[2]))
    terrain = Terrain(level_ground(level * (abs(level) > 0.12 * size)), size)
    if settings.ground or settings.ground_collection:
        terrain = read_terrain(scene, rig, settings, route, size, frames)
    floor = terrain.profile(route)
    if floor is None:
        raise SurefootError(
            f"The ground '{ground_name(settings)}' lies nowhere under '{rig.name}'. Move it there.",
            Code.GROUND_ELSEWHERE,
        )
    return terrain, floor


def lay_out(
    scene: Scene, rig: Object, creature: Creature, writer: KeyWriter, bones: list[str], as_it_is: bool
) -> Layout:
    """With a path, the repeated clip is left playing through `writer`. `as_it_is` gives it no path or travel."""
    settings, frames, notes = settings_of(rig).plant, clip_frames(scene, rig, creature), list[Notice]()
    cycle: list[Track] = []
    if settings.path and not as_it_is:
        route = read_route(scene, settings.path, creature.build.size)
        frames, cycle, velocity = _repeat(scene, rig, creature, writer, frames, route, notes)
    clip, feet = read_feet(scene, rig, creature, frames, bones)
    level = feet.support.floor_at(smooth(feet.hips, 0.5 * feet.fps))
    travels = bool(cycle) or (feet.support.in_place and not as_it_is)
    if cycle:
        course = route.at(norm(velocity) * (frames - frames[0]))
        turning = course.yaw - np.arctan2(velocity[1], velocity[0])
        centred = Affine(identity(1), -flat(feet.hips.mean(1, keepdims=True)) - Z * level.mean())
        carry, hint = Affine(yawed(turning), flat(course.position)) @ centred, course.position[2]
    else:
        carry, turning, hint = (
            Affine(identity(1), -feet.support.drift * travels - Z * level),
            np.zeros(len(frames)),
            level,
        )
        if travels:
            notes.append(
                Notice("The clip ran on the spot, so it was given the travel that its feet imply", Code.TRAVEL_ADDED)
            )
    terrain, floor = ground_under(scene, rig, creature, settings, flat(carry.carry(feet.hips)) + Z * hint, frames)
    if abs(feet.fps / scene_fps(scene) - 1) > 0.01:
        pace = "slow" if feet.fps > scene_fps(scene) else "fast"
        notes.append(
            Notice(
                f"The steps are very {pace} at {scene_fps(scene):.3g} fps. It may be made for about {feet.fps:.0f} fps",
                Code.FRAME_RATE,
            )
        )
    placing = Placing(carry, turning, travels, floor, terrain, feet.fps, feet.support.keyed)
    return Layout(clip, feet, placing, cycle, notes)


def _repeat(
    scene: Scene, rig: Object, creature: Creature, writer: KeyWriter, frames: Array, route: Route, notes: list[Notice]
) -> tuple[Array, list[Track], Array]:
    """Play the clip's cycle on the spot. Returns its frames, its tracks, and the velocity (3, 1) its feet imply."""
    settings, size = settings_of(rig).plant, creature.build.size
    loop = _loop(scene, rig, creature, frames)
    trial = loop[0] + np.arange(np.ceil(4 * (loop[1] - loop[0])))
    with KeyWriter(rig, "COPY") as scratch:
        for track in looped(rig, loop, trial, 1, scene_fps(scene)):
            scratch.preview(track)
        support = read_feet(scene, rig, creature, trial, [])[1].support
        scratch.discard()
    velocity = -support.drift[:, -1:] / (len(trial) - 1)
    if not norm(velocity)[0] > 0.02 * size / scene_fps(scene):
        name = rig.animation_data.action.name
        raise SurefootError(
            f"The feet of '{name}' imply no travel, so it cannot follow '{settings.path.name}'. Clear the Path.",
            Code.BAD_ROUTE,
        )
    first, rate = scene.frame_start, 1.0
    arrival = first + route.length / norm(velocity)[0]
    if settings.use_arrive:
        if settings.frame_arrive < first + 4:
            raise SurefootError(
                f"'{rig.name}' cannot arrive on frame {settings.frame_arrive}, as it starts on {first}. "
                "Give it longer.",
                Code.BAD_RANGE,
            )
        rate, arrival = (arrival - first) / (settings.frame_arrive - first), settings.frame_arrive
    elif arrival < scene.frame_end < LAST_FRAME:  # a range with no end asks for the whole path
        notes.append(Notice(f"The path ends on frame {int(arrival)}, and so does the action", Code.ROUTE_ENDS))
    frames = np.arange(
        first, max(int(arrival) if settings.use_arrive else min(int(arrival), scene.frame_end), first + 4) + 1.0
    )
    check_size(rig, len(frames), len(rig.pose.bones))
    tracks = looped(rig, loop, frames, rate, scene_fps(scene))
    for track in tracks:
        writer.preview(track)
    return frames, tracks, velocity * rate


def _loop(scene: Scene, rig: Object, creature: Creature, frames: Array) -> Cycle:
    """The whole clip if it ends as it starts, else the stretch of it that repeats best."""

    def from_hips(at: Array) -> Array:
        joints = joints_of(creature, read_clip(scene, rig, creature, at))
        return joints - flat(joints[:, :1])

    whole = clip_range(rig)
    if norm(np.diff(from_hips(np.array(whole)))).max() < 0.04 * creature.build.size:
        return Cycle(*whole, True)
    first, last = best_loop(from_hips(frames), creature.build.size, 0.45 * scene_fps(scene))
    if last - first > 0.85 * len(frames) and frames[0] - whole[0] < 1:
        return Cycle(*whole, False)
    return Cycle(float(frames[first]), float(frames[last]), False)
