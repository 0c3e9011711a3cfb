"""Baking a procedural walk."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace

import numpy as np
from bpy.types import Object, Scene

from ..errors import Code, Notice, SurefootError
from ..locomotion.build import standing
from ..locomotion.contacts.contact import Contact, contacts_within
from ..locomotion.course import Course
from ..locomotion.creature import Creature
from ..locomotion.faults import Stage
from ..locomotion.followers import follow_ends
from ..locomotion.gait.manner import Amounts
from ..locomotion.gait.plan import Style, Walk, plan_walk
from ..locomotion.gait.posing import pose_walk, walk_contacts
from ..locomotion.surface import Plane
from ..locomotion.terrain import Terrain
from ..maths.affine import Affine
from ..maths.vectors import Array, identity
from ..progress import Work, run
from ..rig.keys.results import beneath_layers
from ..rig.keys.walk_action import WalkKeys
from ..rig.overlays import footprints
from ..rig.scene.ground import ground_name, read_terrain
from ..rig.scene.versions import active_action
from ..rig.settings.access import settings_of
from ..rig.settings.contacts import store_contacts, stored_contacts
from .creature import check_travel, creature_of
from .parts.footing import Footing, ground_warnings, mark_landings
from .parts.inspecting import inspecting
from .parts.itinerary import Itinerary, read_itinerary, read_pace
from .parts.survey import Subject
from .preflight import preflight
from .report import Report, count_text, frames_text


@dataclass(frozen=True)
class WalkReport(Report):
    """Lengths are in world units; `speed` is the top speed, a second. `unreached` are frames with a foot short."""

    frame_start: int = 0
    frame_end: int = 0
    steps: int = 0
    gaits: tuple[str, ...] = ()
    speed: float = 0.0
    footing: Footing = field(default_factory=Footing)
    unreached: tuple[int, ...] = ()

    @property
    def worst_slide(self) -> float:
        return self.footing.worst_slide

    @property
    def worst_penetration(self) -> float:
        return self.footing.worst_penetration


def walk(rig: Object, *, progress: Callable[[float], object] | None = None) -> WalkReport:
    """Bake the walk that `rig.surefoot.walk` describes into a new action. Legs are found first if there are none."""
    return run(walking(rig), progress)


def walking(rig: Object) -> Work[WalkReport]:
    preflight(rig, uses_frames=True, writes_keys=True)
    with creature_of(rig) as (scene, creature, warnings), beneath_layers(rig, "WALK"):
        settings, build = settings_of(rig).walk, standing(creature.build)
        carriers = _travel_bones(rig, creature, settings.travel)
        pace = read_pace(scene, rig, build)
        trip = read_itinerary(scene, rig, creature, pace)
        terrain, course = _lay_on_ground(scene, rig, creature, trip)
        yield 0.1
        amounts = Amounts(**{trait.name: getattr(settings, trait.name) for trait in fields(Amounts)})
        moved = {} if trip.period else footprints.moved_footprints(rig, build)
        style = Style(amounts, settings.step_height, moved, trip.period)
        plan = plan_walk(pace, course, trip.start, terrain, style)
        if stale := footprints.outdated(rig, moved, plan.steps, build.size):
            for index, step in stale:
                del moved[index][step]
            warnings.append(
                Notice(
                    f"The steps fall elsewhere now, so {count_text(len(stale), 'moved footprint')} went back",
                    Code.FOOTPRINTS_RESET,
                )
            )
            plan = plan_walk(pace, course, trip.start, terrain, style)
        yield 0.3

        window = _window(trip, plan)
        frames = trip.first + np.arange(window.stop - window.start)
        drift = plan.travel.origin - plan.travel.origin[:, [window.start]] if settings.cycle == "IN_PLACE" else None
        old, contacts = active_action(rig), _kept_contacts(creature, plan, window, trip.first)
        with WalkKeys(scene, rig, creature, len(course.yaw), window, trip.first) as keys:
            gaps = pose_walk(
                keys.poser, creature, build, plan if drift is None else _in_place(plan, drift), amounts, carriers
            )
            follow_ends(keys.poser, creature, {})
            yield 0.7
            keys.write(carriers or [creature.body.bone])
            yield 0.9
            belt = None if drift is None else Affine(identity(len(frames)), -drift[:, window])
            stage = Stage(terrain, plan.travel.origin[2, window], pace.fps, belt, seam=0.0 if trip.period else None)
            footing = run(inspecting(Subject.of(scene, rig, creature), frames, [*contacts, []], stage))
        action = keys.action
        if settings.mark_footfalls:
            mark_landings(action, footing)
        for leg, own in zip(settings_of(rig).legs, contacts, strict=True):
            edits = [contact for contact in stored_contacts(leg, old if keys.rewalks else None) if contact.edited]
            store_contacts(leg, action, [*(own if drift is None else []), *edits])
    marked = plan.steps if settings.show_footprints and not trip.period else []
    footprints.show_footprints(scene, rig, build, marked, moved, window.stop)
    scene.frame_end = max(scene.frame_end, int(frames[-1]))

    unreached = tuple(frames[(gaps[:, window] > 1e-3 * build.size).any(0)].tolist())
    if unreached:
        warnings.append(
            Notice(
                f"A foot is out of reach on {frames_text(unreached)}. Slow down, or ease the path or the ground",
                Code.OUT_OF_REACH,
            )
        )
    warnings += _ground_warnings(rig, plan, window, trip.first) + keys.notes + footing.warnings(scene)
    count = sum(int(((own.lands > window.start) & (own.lands <= window.stop - 1)).sum()) for own in plan.steps)
    if settings.leader and not (count or trip.period):
        warnings.append(
            Notice(
                f"The leader '{settings.leader.name}' stays put on frames {frames[0]}-{frames[-1]}. Animate it",
                Code.BAD_ROUTE,
            )
        )
    summary = f"{count_text(count, 'step')} on frames {frames[0]}-{frames[-1]}; {footing.text(scene)}"
    settings.last_result = summary
    return WalkReport(
        summary=f"Walked into '{action.name}': {summary}",
        warnings=tuple(warnings),
        action=action.name,
        frame_start=int(frames[0]),
        frame_end=int(frames[-1]),
        steps=count,
        gaits=plan.rhythm.names or (settings.gait,),
        speed=float(np.linalg.norm(course.velocity, axis=0).max() * pace.fps),
        footing=footing,
        unreached=unreached,
    )


def _lay_on_ground(scene: Scene, rig: Object, creature: Creature, trip: Itinerary) -> tuple[Terrain, Course]:
    settings, route, size = settings_of(rig).walk, trip.course.position, creature.build.size
    frames = trip.first + np.array([0, len(trip.course.yaw) - 2 * trip.start])
    terrain = (
        Terrain(Plane.level(0.0), size) if trip.period else read_terrain(scene, rig, settings, route, size, frames)
    )
    floor = terrain.profile(route)
    if floor is None:
        raise SurefootError(
            f"The ground '{ground_name(settings)}' lies nowhere under the walk. Move it, or the path.",
            Code.GROUND_ELSEWHERE,
        )
    return terrain, Course(np.concatenate([route[:2], floor[None]]), trip.course.yaw)


def _window(trip: Itinerary, plan: Walk) -> slice:
    """The frames of the plan that are kept."""
    if trip.end is not None:
        return slice(trip.end - trip.period if trip.period else trip.start, trip.end + 1)
    settled = max(len(trip.course.yaw) - trip.start, *(own.lands[-1] + 0.45 * plan.rhythm.period for own in plan.steps))
    return slice(trip.start, min(int(settled) + 1, len(trip.course.yaw)))


def _in_place(plan: Walk, drift: Array) -> Walk:
    def held(motion: Affine) -> Affine:
        return Affine(motion.linear, motion.origin - drift)

    feet = [replace(foot, pose=held(foot.pose)) for foot in plan.feet]
    return replace(plan, travel=held(plan.travel), body=held(plan.body), feet=feet)


def _travel_bones(rig: Object, creature: Creature, travel: str) -> list[str]:
    """What is keyed to carry the creature along; "" is the object."""
    check_travel(rig, creature, moves_object=travel == "OBJECT")
    if travel == "OBJECT":
        return [""]
    if travel == "ROOT" and not creature.body.root:
        raise SurefootError(
            f"'{rig.name}' has no bone above its body '{creature.body.bone}'. Put Travel on the Object or the Hips.",
            Code.BAD_CREATURE,
        )
    return [bone for bone in creature.top_bones if bone != creature.body.bone] if travel == "ROOT" else []


def _kept_contacts(creature: Creature, plan: Walk, window: slice, first: int) -> list[list[Contact]]:
    """Those in the plan's `window`, on the scene's frames."""
    kept = [contacts_within(own, window.start, window.stop - 1) for own in walk_contacts(creature, plan)]
    return [[contact.shifted(first - window.start) for contact in own] for own in kept]


def _ground_warnings(rig: Object, plan: Walk, window: slice, first: int) -> list[Notice]:
    lands = np.concatenate([own.lands for own in plan.steps])
    frames = np.ceil(np.maximum(lands, window.start)).astype(int) + first - window.start
    missing = np.concatenate([own.holds.missing for own in plan.steps]) & (lands < window.stop)
    steep = np.concatenate([own.holds.steep for own in plan.steps]) & (lands < window.stop)
    return ground_warnings(rig.name, frames[missing].tolist(), frames[steep].tolist())
