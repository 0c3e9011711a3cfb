"""Reads a clip, finds its contacts, and finds the ground that goes with them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Code, SurefootError
from ...locomotion.contacts.contact import Contact
from ...locomotion.contacts.finding import Found, find_contacts, joints_of
from ...locomotion.contacts.footholds import Setting
from ...locomotion.contacts.own_steps import own_ground
from ...locomotion.fit.solve import REACH
from ...locomotion.ground.terrain import Terrain
from ...locomotion.loops import Laps, stray_first_frame
from ...maths.signals import smooth
from ...maths.vectors import Array, Z, flat
from ...progress import Work, part, run
from ...rig.ground.reading import ground_name, level_floor
from ...rig.keys.active_clip import played_frames
from ...rig.settings.access import settings_of
from ...rig.settings.locomotion import OnGround
from ...skeleton.clip import Clip
from .frames import check_legged_size
from .subject import Subject
from .viewing import Viewed


@dataclass(frozen=True)
class Survey:
    """`clip` has all the `laps`, and so has what was `found` in it."""

    laps: Laps
    clip: Clip
    found: Found


def clip_frames(subject: Subject, once: bool = False) -> Array:
    """The frames that the clip plays on, less a first one that is an added T-pose. `once` is `played_frames`'."""
    scene, rig, creature = subject.scene, subject.rig, subject.creature
    frames = played_frames(scene, rig, once)
    legs = [bone for leg in creature.legs for bone in leg.all_bones]
    if len(frames) > 5 and stray_first_frame(joints_of(creature, run(subject.reading(frames[:12], legs)))):
        return frames[1:]
    return frames


def surveying(
    subject: Subject,
    frames: Array,
    others: list[str],
    may_loop: bool = True,
    remember: bool = False,
    completes: bool = False,
) -> Work[Survey]:
    """`others` are more bones to read. `remember` is as for `Subject.reading`. It `completes` a cut cycle."""
    creature, timing = subject.creature, subject.timing
    check_legged_size(subject.rig, creature, len(frames), "Cut the clip shorter")
    bones = subject.with_outline([creature.body.bone, *subject.parts.bones, *others], len(frames))
    clip = yield from part(subject.reading(frames, bones, remember), 0, 0.6)
    yield 0.6
    laps = Laps(frames, len(frames))
    if may_loop:
        laps = (Laps.completed if completes else Laps.of)(
            joints_of(creature, clip), frames, subject.size, REACH * timing.fps
        )
    clip = laps.unrolled(clip)
    work = find_contacts(
        creature, subject.parts, clip, replace(timing, loops=bool(laps.extra)), None, _known(subject, laps)
    )
    return Survey(laps, clip, (yield from part(work, 0.6, 1)))


def _known(subject: Subject, laps: Laps) -> Array | None:
    """(L, 2, F), on all the laps: the steps that came with the clip, unless it has been laid along a path."""
    steps = subject.steps
    if steps is None or settings_of(subject.rig).plant.path:
        return None
    at = np.rint(np.interp(laps.frames, steps.frames, np.arange(len(steps.frames)))).astype(int)
    return np.asarray(steps.down[..., at[laps.samples_of]])


def on_ground(
    viewed: Viewed, settings: OnGround, survey: Survey, route: Array, may_follow: bool
) -> Work[tuple[Setting, Found]]:
    """The ground along `route` (3, F), whose height says which floor is meant.

    If the clip goes up and down with that ground already, its contacts are found again, against it.
    """
    subject, found, frames, size = viewed.subject, survey.found, survey.clip.frames, viewed.subject.size
    terrain = Terrain(viewed.ground or level_floor(float(route[2, 0]), size), size)
    yield 0
    floor = terrain.profile(route, frames)
    if floor is None:
        raise SurefootError(
            f"The ground '{ground_name(settings)}' lies nowhere under '{subject.rig.name}'. Move it there.",
            Code.GROUND_ELSEWHERE,
        )
    setting = Setting(terrain, floor, found.floor, found.fps, np.zeros(len(frames)), seeks=True)
    if not may_follow or min(floor.std(), found.floor.std()) < 0.01 * size:
        return setting, found
    if smooth(found.floor - floor, found.fps).std() > 0.6 * smooth(found.floor, found.fps).std():
        return setting, found

    def ground(points: Array) -> Array:
        heights = terrain.height(points, floor, frames)
        return np.where(np.isnan(heights), floor, heights)

    timing = replace(subject.timing, loops=bool(survey.laps.extra))
    found = yield from find_contacts(
        subject.creature, subject.parts, survey.clip, timing, ground, _known(subject, survey.laps)
    )
    return replace(setting, own_floor=found.floor, follows=True, seeks=False), found


def on_own_floor(subject: Subject, clip: Clip, found: Found, contacts: list[list[Contact]]) -> Setting:
    """For a clip with no ground. `contacts` are its legs', on its samples."""
    surface = own_ground(clip, contacts, found.floor, subject.size, found.fps)
    terrain, hips = Terrain(surface, subject.size), flat(found.hips)
    floor = terrain.cast(hips + Z * found.floor, -1, clip.frames)
    return Setting(terrain, floor, found.floor, found.fps, np.zeros(clip.count))
