"""Works out where a planted clip goes: the frames it plays on, its travel, and the ground under it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Code, Notice
from ...locomotion.contacts.contact import Contact
from ...locomotion.contacts.footholds import Setting
from ...locomotion.followers import bystanders, helpers
from ...locomotion.gait.curves import GRAVITY
from ...locomotion.ground.drifting import balancing_lean
from ...locomotion.travel import carrier_bones, course_of, drift_of
from ...maths.affine import IDENTITY, Affine
from ...maths.batches import take
from ...maths.rotations import yawed
from ...maths.vectors import Array, Z, flat, identity, norm
from ...progress import Work, part
from ...rig.keys.active_clip import smoothed
from ...rig.keys.results import made_by
from ...rig.keys.tracks import Track
from ...rig.keys.writer import KeyWriter
from ...rig.scene.evaluation import scene_fps
from ...rig.scene.versions import active_action
from ...rig.settings.access import settings_of
from ...skeleton.clip import Clip
from .repeating import Repeated, repeated
from .subject import Subject
from .survey import Survey, on_ground, on_own_floor, surveying
from .viewing import Viewed


@dataclass(frozen=True)
class Layout:
    """The `survey` has the clip where it is going, at its own height; `carry` took it there. All have its laps.

    `played` are the tracks that smoothing or a `cycle` put in place of the source's. `travels`: travel was added.
    `ground` is None until `settled`, for a clip that is given none.
    """

    survey: Survey
    carry: Affine
    belt: Affine | None
    turning: Array
    travels: bool
    ground: Setting | None
    played: list[Track]
    cycle: Repeated | None

    def settled(self, subject: Subject, contacts: list[list[Contact]]) -> Setting:
        """`contacts` are the legs', on the samples."""
        ground = self.ground or on_own_floor(subject, self.survey.clip, self.survey.found, contacts)
        return replace(ground, turning=self.turning, belt=self.belt, seeks=ground.seeks and self.belt is None)


def laying_out(viewed: Viewed, writer: KeyWriter, travel: str, whole: bool, notes: list[Notice]) -> Work[Layout]:
    """The clip is left playing through `writer`, smoothed and repeated if that is asked and the `whole` body moves."""
    subject = viewed.subject
    settings, creature, fps = settings_of(subject.rig).plant, subject.creature, scene_fps(subject.scene)
    frames, played, cycle = viewed.frames, dict[object, Track](), None

    def play(tracks: list[Track]) -> None:
        for track in tracks:
            writer.preview(played.setdefault((track.place, track.name), track))

    if whole and settings.smooth:
        play(smoothed(subject.rig, frames, max(settings.smooth * fps, 1.5)))
    if whole and settings.path:
        cycle = repeated(subject, frames, viewed.view, notes)
        frames = cycle.tracks[0].frames
        played.clear()
        play(cycle.tracks)
    others = [*carrier_bones(creature), *bystanders(creature), *helpers(creature), *helpers(creature).values()]
    may_loop = not cycle and not (viewed.view and viewed.ground)
    survey = yield from part(surveying(subject, frames, others, may_loop, remember=True), 0, 0.7)
    yield 0.7
    clip, found, laps = survey.clip, survey.found, survey.laps
    carry, belt, turning, hint = IDENTITY.widened(clip.count), None, np.zeros(clip.count), found.floor
    if cycle:
        course = cycle.route.at(norm(cycle.velocity) * (frames - frames[0]))
        turning, hint = course.yaw - np.arctan2(cycle.velocity[1], cycle.velocity[0]), course.position[2]
        carry = Affine(yawed(turning), flat(course.position)) @ Affine(identity(1), -flat(found.hips.mean(1)[:, None]))
    elif found.belt.any() and travel in ("KEEP", "IN_PLACE"):
        belt = drift_of(found.belt, clip.frames, laps.own.start)
    elif found.belt.any():
        carry = drift_of(-found.belt, clip.frames, laps.own.start)
        if travel == "AUTO":
            notes.append(
                Notice("The clip ran on the spot, so it was given the travel that its feet imply", Code.TRAVEL_ADDED)
            )
    elif travel == "IN_PLACE":
        own = course_of(creature, clip.on(np.arange(clip.count)[laps.own]), found.fps, bool(laps.extra))
        whole_way = laps.unrolled(Clip(clip.skeleton, laps.frames, own)).armature
        carry = belt = take(own, slice(1)) @ whole_way.inverted()

    if travel == "IN_PLACE" and subject.view and (parent := subject.rig.parent):
        notes.append(Notice(f"It stays in place on its parent '{parent.name}', which still moves", Code.GROUND_MOVES))
    found = replace(found, hips=carry.carry(found.hips))
    survey, ground = Survey(laps, replace(clip, armature=carry @ clip.armature), found), None
    if viewed.ground or cycle:
        stays = not cycle and not found.belt.any() and belt is None
        work = on_ground(viewed, settings, survey, flat(found.hips) + Z * hint, may_follow=stays)
        ground, found = yield from part(work, 0.7, 1)
        survey = replace(survey, found=found)
    if abs(found.fps / fps - 1) > 0.01:
        pace = "slow" if found.fps > fps else "fast"
        notes.append(
            Notice(
                f"The steps are very {pace} at {fps:.3g} fps. It may be made for about {found.fps:.0f} fps",
                Code.FRAME_RATE,
            )
        )
    travels = bool(cycle) or viewed.is_carried or (belt is None and bool(found.belt.any()))
    return Layout(survey, carry, belt, turning, travels, ground, list(played.values()), cycle)


def balance_of(viewed: Viewed, layout: Layout, setting: Setting) -> Array | None:
    """(3, F): the lean against ground that moves. A walk that was made on it has its own, and a cycle none."""
    subject, clip = viewed.subject, layout.survey.clip
    if viewed.view is None or (made_by(active_action(subject.rig)) == "WALK" and not viewed.is_carried):
        return None
    if layout.survey.laps.extra and layout.survey.found.belt.any():
        return None
    gravity = GRAVITY * subject.size / subject.timing.life_size / scene_fps(subject.scene) ** 2
    places = flat(layout.survey.found.hips) + Z * setting.floor
    return balancing_lean(viewed.view, places, clip.frames, gravity, float(np.sqrt(subject.size / gravity)))
