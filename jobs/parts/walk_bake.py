"""Bakes one journey into a new action: plans it, poses it, keys it and measures it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Action, Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.body.posing import pose_walk, walk_contacts
from ...locomotion.body.walker import Walker
from ...locomotion.contacts.contact import Contact, contacts_within
from ...locomotion.editing.timeline import Tie, timeline_of
from ...locomotion.faults import Stage
from ...locomotion.followers import follow_ends
from ...locomotion.gait.footsteps import Edits
from ...locomotion.gait.gaits import Pace
from ...locomotion.gait.plan import Motion, Style, Walk, plan_walk
from ...locomotion.ground.carriage import Carriage, nested, undone
from ...maths.affine import Affine
from ...maths.batches import take
from ...maths.rotations import yawed
from ...maths.vectors import Array, multiply, norm, transpose
from ...progress import Work, part
from ...rig.keys.rig_poser import RigPoser
from ...rig.keys.walk_action import WalkKeys
from ...rig.overlays.footprints import Trail, edited_footprints, match_edits
from ...rig.scene.anchors import parents_anchor
from ...rig.scene.channels import Place
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import store_belt, store_contacts, store_view
from ..creature import check_travel
from ..editing.carrying import Carried, carry_polish
from ..editing.shot_bake import ShotBake
from ..editing.walk_result import WalkResult
from ..feet.reducing import reducing
from ..report import count_text, frames_text
from .footing import Footing
from .inspecting import inspecting_walk
from .itinerary import Itinerary
from .journey import Journey
from .route_faults import haste_warnings, way_warnings
from .subject import Subject

_ON_THE_WAY = 1.5  # leg lengths: a step that was added or removed further from the route is forgotten


@dataclass(frozen=True)
class Baked:
    """The frames `window` of the `plan` were keyed on the scene's `frames`. `speed` is the top one, a second.

    `contacts` are each leg's, and are yet to be stored.
    """

    action: Action
    plan: Walk
    window: slice
    frames: Array
    edits: dict[int, Edits]
    contacts: list[list[Contact]]
    speed: float
    footing: Footing
    unreached: tuple[int, ...]
    warnings: list[Notice]
    carried: Carried

    @property
    def steps(self) -> int:
        start, last = self.window.start, self.window.stop - 1
        return sum(int(((own.lands > start) & (own.lands <= last)).sum()) for own in self.plan.steps)

    def store_contacts(self, rig: Object) -> None:
        for leg, own in zip(settings_of(rig).legs, self.contacts, strict=True):
            store_contacts(leg, self.action, own)


@dataclass(frozen=True)
class Posed:
    """A walk on a poser: its `motion`, on a `belt` if it is in place, and its feet's misses, the `gaps` (L, F)."""

    motion: Motion
    belt: Affine | None
    gaps: Array
    from_parent: Carriage | None


def baking_walk(
    subject: Subject, pace: Pace, journey: Journey, result: WalkResult, stagger: float = 0.0
) -> Work[Baked]:
    """`stagger` is a `Style`'s."""
    scene, rig, creature, settings = subject.scene, subject.rig, subject.creature, settings_of(subject.rig).walk
    trip, terrain, warnings = journey.trip, replace(journey.way.terrain, first=0.0), list(journey.warnings)
    bones = travel_bones(subject, settings.travel)
    yield 0.1
    style = Style(journey.amounts, settings.step_height, period=trip.period, stagger=stagger)
    plan, style = planned(rig, pace, journey, style, result.history.number, warnings)
    window, edits, shot = kept_window(trip, plan), style.edits, None
    if result.acting:
        shot = ShotBake(result.acting, window, journey.view, journey.way.course, terrain.clings)
        plan = _plan(pace, journey, replace(style, edits=shot.on_its_own_feet(plan, edits)))
    yield 0.2

    frames, posed = trip.first + np.arange(window.stop - window.start), _posed(trip, plan, window, shot)
    kept = slice(window.start - posed.start, window.stop - posed.start)
    times = trip.first - window.start + np.arange(float(posed.start), posed.stop)
    if shot:
        shot.read_bases(times)
    keys = WalkKeys(scene, result.made, creature, times, kept, subject.stand_in)
    result.made.open()
    work = posing_walk(subject, pace, journey, plan, (posed, kept.start), keys.poser, bones)
    done = yield from part(work, 0.2, 0.65)
    held, floor = walk_contacts(creature, done.motion), done.motion.travel.origin[2]
    lands = plan.steps[0].lands + trip.first - window.start
    tie = Tie.LOOP if trip.period else Tie.ROUTE
    timeline = timeline_of(frames, journey.way.course.position[:, window], lands, tie, subject.size)
    limbs = list(zip(creature.legs, held, strict=True))
    carried = carry_polish(
        subject, keys.poser, result.history.polish, timeline, limbs, Stage(terrain, floor, pace.fps, done.belt)
    )
    follow_ends(keys.poser, creature, {})
    yield 0.7
    action = result.write(keys, shot, carried)
    contacts, belt = [_on_frames(own, kept, trip.first) for own in held], done.belt and take(done.belt, kept)
    stage = Stage(terrain, floor[kept], pace.fps, belt, seam=0.0 if trip.period else None)
    if settings.reduce:
        span = shot.span if shot else (-np.inf, np.inf)
        yield from part(reducing(subject, frames, contacts, settings.reduce, span), 0.7, 0.8)
    footing = yield from part(inspecting_walk(replace(subject, view=journey.view), frames, contacts, stage), 0.8, 1)
    result.finish(footing, contacts)
    store_belt(action, frames, belt)
    store_view(action, frames, done.from_parent)

    gaps = np.maximum(done.gaps.max(0), carried.gaps)
    unreached = tuple(frames[gaps[kept] > 1e-3 * pace.build.size].tolist())
    warnings += way_warnings(rig, journey.way, plan, window, trip.first - window.start)
    if unreached:
        remedy = "Slow down, or ease the path or the ground"
        warnings.append(Notice(f"A foot is out of reach on {frames_text(unreached)}. {remedy}", Code.OUT_OF_REACH))
    if shot and done.from_parent and not terrain.clings and _drifts(done.from_parent(times), subject.size):
        what = f"Outside its shots, the ground moves on without '{rig.name}'"
        warnings.append(Notice(f"{what}. Parent the armature to what carries that", Code.GROUND_MOVES))
    warnings += result.notices(carried) + footing.warnings(scene)
    speed = float(norm(journey.way.course.velocity[:, window]).max() * pace.fps)
    warnings += [] if trip.period else haste_warnings(subject, pace, speed)
    return Baked(action, plan, window, frames, edits, contacts, speed, footing, unreached, warnings, carried)


def posing_walk(
    subject: Subject,
    pace: Pace,
    journey: Journey,
    plan: Walk,
    frames: tuple[slice, int],
    poser: RigPoser,
    bones: list[str],
    is_rough: bool = False,
) -> Work[Posed]:
    """`frames` are those of the plan that the poser has, and the first of its own that is kept. `bones` travel."""
    scene, rig, creature, trip = subject.scene, subject.rig, subject.creature, journey.trip
    (posed, first), terrain = frames, replace(journey.way.terrain, first=0.0)
    motion, belt = plan.motion.on(posed), None
    if trip.in_place:
        belt = take(motion.travel, slice(first, first + 1)) @ motion.travel.inverted()
        motion = motion.carried(belt)
    poser.work_in(journey.view)
    anchor = parents_anchor(scene, Place(rig))
    from_parent = (
        nested(anchor and undone(anchor), journey.view)
        if journey.way.view or journey.anchored not in (None, rig)
        else None
    )
    carriers = dict.fromkeys(bones, motion.travel)
    if "" in bones and from_parent:
        carriers[""] = _kept_level(motion.travel, from_parent(poser.frames), terrain.clings)
        carriers |= dict.fromkeys(
            travel_bones(subject, "ROOT") if terrain.clings and creature.body.root else (), motion.travel
        )
    amounts = take(journey.amounts, posed)
    walker = Walker(creature, subject.parts, pace, amounts, plan.rhythm.period, poser, trip.period)
    gaps = yield from pose_walk(walker, motion, terrain, carriers, is_rough)
    return Posed(motion, belt, gaps, from_parent)


def _plan(pace: Pace, journey: Journey, style: Style) -> Walk:
    return plan_walk(pace, journey.way.course, journey.trip.start, journey.way.terrain, style, journey.place)


def planned(
    rig: Object, pace: Pace, journey: Journey, style: Style, shot: int, warnings: list[Notice]
) -> tuple[Walk, Style]:
    """With the animator's footprints of that shot, as far as they still apply. The style that it returns has them."""
    trip, way, extra, lost = journey.trip, journey.way, list[tuple[float, int]](), 0
    if not trip.period:
        frames = np.arange(float(len(way.frames)))
        route = way.view(frames + way.terrain.first).carry(way.course.position) if way.view else way.course.position
        for change in settings_of(rig).walk.step_changes:
            apart = norm(route - np.array(change.place)[:, None]) / pace.build.size
            extra += [(float(np.median(frames[apart < apart.min() + 0.01])), change.count)] * bool(
                apart.min() < _ON_THE_WAY + norm(pace.build.homes).max() / pace.build.size
            )
    style = replace(style, extra_steps=extra)
    plan, edits = _plan(pace, journey, style), dict[int, Edits]()
    if not trip.period and (entries := edited_footprints(rig, pace.build, shot)):
        edits, lost = match_edits(entries, Trail(pace.build, plan.steps, way.terrain.first, way.view))
        plan = _plan(pace, journey, replace(style, edits=edits))
    if lost:
        went_back = count_text(lost, "moved footprint")
        warnings.append(Notice(f"The steps fall elsewhere now, so {went_back} went back", Code.FOOTPRINTS_RESET))
    for leg, own in edits.items():
        steps = plan.steps[leg]
        for step in (step for step, by in own.delayed.items() if abs(steps.due[step] + by - steps.lands[step]) > 0.5):
            name, frame = settings_of(rig).legs[leg].name, int(np.ceil(steps.lands[step] + way.terrain.first))
            what = f"Footprint '{name} {step}' lands on frame {frame}, the nearest that leaves the foot time to stand"
            warnings.append(Notice(f"{what}. Add a mark to wait for longer", Code.OVERRULED))
    return plan, replace(style, edits=edits)


def _drifts(poses: Affine, size: float) -> bool:
    return bool(max(np.ptp(poses.origin, axis=-1).max() / size, np.ptp(poses.linear, axis=-1).max()) > 1e-3)


def _kept_level(travel: Affine, view: Affine, clings: bool) -> Affine:
    """The object stays level in the space that `view` leads to, as the next walk reads its stance from it."""
    turn = travel.linear if clings else multiply(view.linear, travel.linear)
    return Affine(multiply(transpose(view.linear), yawed(np.arctan2(turn[1, 0], turn[0, 0]))), travel.origin)


def kept_window(trip: Itinerary, plan: Walk) -> slice:
    """The frames of the plan that are kept."""
    if trip.end is not None:
        return slice(trip.start, trip.end + 1)
    settled = max(len(trip.course.yaw) - trip.start, *(own.lands[-1] + 0.45 * plan.rhythm.period for own in plan.steps))
    return slice(trip.start, min(int(settled) + 1, len(trip.course.yaw)))


def _posed(trip: Itinerary, plan: Walk, window: slice, shot: ShotBake | None) -> slice:
    """And those that have a say in them."""
    margin = trip.start - 2 * trip.period // 3 if trip.period else int(0.5 * plan.rhythm.period) + 2
    margin = max(margin, shot.acting.blend + 1) if shot else margin
    return slice(max(window.start - margin, 0), min(window.stop + margin, len(trip.course.yaw)))


def travel_bones(subject: Subject, travel: str) -> list[str]:
    """What is keyed to carry the creature along; "" is the object."""
    rig, creature = subject.rig, subject.creature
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
