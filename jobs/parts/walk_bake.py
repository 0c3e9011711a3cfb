"""Bakes one itinerary into a new action: plans it, poses it, keys it and measures it."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np
from bpy.types import Action, Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.body.posing import pose_walk, walk_contacts
from ...locomotion.body.walker import Walker
from ...locomotion.contacts.contact import Contact, contacts_within
from ...locomotion.course import Course
from ...locomotion.creature import Creature
from ...locomotion.faults import Stage
from ...locomotion.followers import follow_ends
from ...locomotion.gait.footsteps import Moved
from ...locomotion.gait.gaits import Pace
from ...locomotion.gait.manner import Amounts
from ...locomotion.gait.plan import Style, Walk, plan_walk
from ...locomotion.surface import Plane
from ...locomotion.terrain import Terrain
from ...maths.batches import take
from ...maths.vectors import Array, norm
from ...progress import Work, part
from ...rig.keys.walk_action import WalkKeys
from ...rig.overlays import footprints
from ...rig.scene.ground import ground_name, read_terrain
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import store_belt, store_contacts, stored_contacts
from ..creature import check_travel
from ..report import count_text, frames_text
from .footing import Footing, ground_warnings, mark_landings
from .inspecting import inspecting_walk
from .itinerary import Itinerary
from .survey import Subject


@dataclass(frozen=True)
class Baked:
    """The frames `window` of the `plan` were keyed on the scene's `frames`. `speed` is the top one, a second."""

    action: Action
    plan: Walk
    window: slice
    frames: Array
    moved: dict[int, Moved]
    speed: float
    footing: Footing
    unreached: tuple[int, ...]
    warnings: list[Notice]

    @property
    def steps(self) -> int:
        start, last = self.window.start, self.window.stop - 1
        return sum(int(((own.lands > start) & (own.lands <= last)).sum()) for own in self.plan.steps)


def baking_walk(subject: Subject, pace: Pace, trip: Itinerary, name: str = "") -> Work[Baked]:
    """With a `name`, the action is one of a set, and takes over nothing from the last walk."""
    scene, rig, creature, settings = subject.scene, subject.rig, subject.creature, settings_of(subject.rig).walk
    carriers, warnings = _travel_bones(rig, creature, settings.travel), list[Notice]()
    terrain, course = _lay_on_ground(subject, trip)
    yield 0.1
    amounts = Amounts(**{trait.name: getattr(settings, trait.name) for trait in fields(Amounts)})
    moved = {} if trip.period else footprints.moved_footprints(rig, pace.build)
    style = Style(amounts, settings.step_height, moved, trip.period)
    plan = plan_walk(pace, course, trip.start, terrain, style)
    if stale := footprints.outdated(rig, moved, plan.steps, pace.build.size):
        for index, step in stale:
            del moved[index][step]
        went_back = count_text(len(stale), "moved footprint")
        warnings.append(Notice(f"The steps fall elsewhere now, so {went_back} went back", Code.FOOTPRINTS_RESET))
        plan = plan_walk(pace, course, trip.start, terrain, style)
    yield 0.2

    window = _window(trip, plan)
    frames, posed = trip.first + np.arange(window.stop - window.start), _posed(trip, plan, window)
    motion, kept, belt = plan.motion.on(posed), slice(window.start - posed.start, window.stop - posed.start), None
    if trip.in_place:
        belt = take(motion.travel, slice(kept.start, kept.start + 1)) @ motion.travel.inverted()
        motion, belt = motion.carried(belt), take(belt, kept)
    contacts = [_on_frames(own, kept, trip.first) for own in walk_contacts(creature, motion)]
    with WalkKeys(scene, rig, creature, (posed.stop - posed.start, kept, trip.first), bool(trip.period), name) as keys:
        walker = Walker(creature, subject.parts, pace, amounts, plan.rhythm.period, keys.poser, trip.period)
        gaps = yield from part(pose_walk(walker, motion, terrain, carriers), 0.2, 0.7)
        follow_ends(keys.poser, creature, {})
        yield 0.7
        keys.write(carriers or [creature.body.bone])
        stage = Stage(terrain, motion.travel.origin[2, kept], pace.fps, belt, seam=0.0 if trip.period else None)
        footing = yield from part(inspecting_walk(subject, frames, contacts, stage), 0.8, 1)
    if settings.mark_footfalls:
        mark_landings(keys.action, footing)
    store_belt(keys.action, frames, belt)
    for leg, own in zip(settings_of(rig).legs, contacts, strict=True):
        edits = [contact for contact in stored_contacts(leg, keys.last_walk) if contact.edited]
        store_contacts(leg, keys.action, [*own, *edits])

    unreached = tuple(frames[(gaps[:, kept] > 1e-3 * pace.build.size).any(0)].tolist())
    if unreached:
        remedy = "Slow down, or ease the path or the ground"
        warnings.append(Notice(f"A foot is out of reach on {frames_text(unreached)}. {remedy}", Code.OUT_OF_REACH))
    warnings += _ground_warnings(rig, plan, window, trip.first) + keys.notes + footing.warnings(scene)
    speed = float(norm(course.velocity).max() * pace.fps)
    return Baked(keys.action, plan, window, frames, moved, speed, footing, unreached, warnings)


def _lay_on_ground(subject: Subject, trip: Itinerary) -> tuple[Terrain, Course]:
    settings, route, size = settings_of(subject.rig).walk, trip.course.position, subject.size
    if trip.period:
        return Terrain(Plane.level(0.0), size), trip.course
    frames = trip.first + np.array([0, len(trip.course.yaw) - 2 * trip.start])
    terrain = read_terrain(subject.scene, subject.rig, settings, route, size, frames)
    floor = terrain.profile(route)
    if floor is None:
        raise SurefootError(
            f"The ground '{ground_name(settings)}' lies nowhere under the walk. Move it, or the path.",
            Code.GROUND_ELSEWHERE,
        )
    return terrain, replace(trip.course, position=np.concatenate([route[:2], floor[None]]))


def _window(trip: Itinerary, plan: Walk) -> slice:
    """The frames of the plan that are kept."""
    if trip.end is not None:
        return slice(trip.start, trip.end + 1)
    settled = max(len(trip.course.yaw) - trip.start, *(own.lands[-1] + 0.45 * plan.rhythm.period for own in plan.steps))
    return slice(trip.start, min(int(settled) + 1, len(trip.course.yaw)))


def _posed(trip: Itinerary, plan: Walk, window: slice) -> slice:
    """And those that have a say in them."""
    margin = trip.start - 2 * trip.period // 3 if trip.period else int(0.5 * plan.rhythm.period) + 2
    return slice(max(window.start - margin, 0), min(window.stop + margin, len(trip.course.yaw)))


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


def _on_frames(contacts: list[Contact], kept: slice, first: int) -> list[Contact]:
    return [contact.shifted(first - kept.start) for contact in contacts_within(contacts, kept.start, kept.stop - 1)]


def _ground_warnings(rig: Object, plan: Walk, window: slice, first: int) -> list[Notice]:
    lands = np.concatenate([own.lands for own in plan.steps])
    frames = np.ceil(np.maximum(lands, window.start)).astype(int) + first - window.start
    missing = np.concatenate([own.holds.missing for own in plan.steps]) & (lands < window.stop)
    steep = np.concatenate([own.holds.steep for own in plan.steps]) & (lands < window.stop)
    return ground_warnings(rig.name, frames[missing].tolist(), frames[steep].tolist())
