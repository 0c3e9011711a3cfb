"""The animation around a timed shot: where it leaves the creature, and where it takes it up again."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import Code, Notice, SurefootError
from ...locomotion.editing.joining import Joined, eased_from, joined_route, standing_place
from ...locomotion.ground.carriage import Carriage
from ...locomotion.route.course import Course
from ...maths.affine import IDENTITY, Affine
from ...maths.vectors import Array, X, Z, apply, flat, norm
from ...progress import run
from ...rig.editing.shot_keys import take_out
from ...rig.editing.shots import Move, Shot
from ...rig.keys.layering import playing_strips
from ...rig.keys.walk_action import WalkAction
from ...rig.settings.access import settings_of
from ...skeleton.clip import Clip
from ..parts.itinerary import timing_of
from ..parts.subject import Subject
from ..report import length_text
from .history import History

_FAR, _ASTIR = 3.0, 0.5  # leg lengths: from the start of a route, and between places that count as two
_JUMPS = 0.02  # of a leg
_SHORTEST_BLEND = 2  # frames


def take_shots_out(subject: Subject, kept: list[Shot], gone: list[Shot]) -> None:
    """Of the action that the rig plays."""
    for shot in gone:
        until = min((own.span[0] for own in (*kept, *gone) if own.span > shot.span), default=np.inf)
        earlier = [own for own in kept if own.span < shot.span]
        take_out(subject.rig, shot, earlier[-1].moves if earlier else {}, until)


def jump_warnings(subject: Subject, shot: Shot | None) -> list[Notice]:
    """If the creature is not where that shot starts, on the frame before it."""
    if shot is None:
        return []
    bones = [leg.foot for leg in subject.creature.legs]
    clip = run(subject.reading(shot.span[0] + np.array([-2.0, -1, 0]), bones))
    jump = min(float(norm(np.diff(clip.track(bone).origin, 2))[0]) for bone in bones)
    what = f"Shot {shot.number} of '{subject.rig.name}' now starts {length_text(subject.scene, jump)} from where it is"
    return [Notice(f"{what} on frame {shot.span[0] - 1:g}. Walk that shot again", Code.SHOTS_APART)] * (
        jump > _JUMPS * subject.size
    )


class Acting:
    """Opens the shot's action, and takes the shots that it replaces out of that.

    The creature may be `placed` at the route's start, with all that it did before. Acting that `awaits` it is at
    the route's end already, and stays there; any other goes on from where the walk ends.
    """

    def __init__(self, subject: Subject, made: WalkAction, history: History) -> None:
        self.subject, self.notes = subject, list[Notice]()
        self.leave, frames = timing_of(subject.scene, subject.rig)
        self.arrive, self.blend = self.leave + frames, settings_of(subject.rig).walk.blend_frames
        self.earlier = next((shot for shot in history.kept[::-1] if shot.frames[0] < self.leave), None)
        self.later = next((shot for shot in history.kept if shot.frames[0] >= self.leave), None)
        self.until = self.later.span[0] if self.later else np.inf
        self.is_placed, self.awaits = False, False
        free = self.earlier.span[1] + 2 if self.earlier else -np.inf
        if self.earlier and free + _SHORTEST_BLEND > self.leave:
            raise SurefootError(
                f"Shot {self.earlier.number} of '{subject.rig.name}' settles until frame {self.earlier.span[1]:g}. "
                f"Leave on frame {np.ceil(free) + _SHORTEST_BLEND:g} or later.",
                Code.BAD_RANGE,
            )
        self.first = int(np.ceil(max(self.leave - self.blend, free)))
        made.open()
        take_shots_out(subject, history.kept, history.replaced)
        if playing_strips(subject.rig):
            what = f"A shot blends with the action of '{subject.rig.name}', and not with its NLA strips"
            self.notes.append(Notice(f"{what}. Mix them with Bake Action first", Code.NLA_BLOCKS))

    @property
    def moved_by(self) -> dict[str, Move]:
        """How the earlier shots have carried the acting along."""
        return self.earlier.moves if self.earlier else {}

    def last_frame(self, settled: int) -> int:
        """Of its keys, for a walk that has come to rest by that frame."""
        last = min(settled + self.blend, self.until - 2)
        if self.later and last < settled + _SHORTEST_BLEND:
            latest = self.arrive + np.floor(last) - settled - _SHORTEST_BLEND
            raise SurefootError(
                f"'{self.subject.rig.name}' would not have settled before shot {self.later.number} starts on frame "
                f"{self.until:g}. Arrive on frame {latest:g} or sooner.",
                Code.BAD_RANGE,
            )
        return int(last)

    def read(self, frames: Array, view: Carriage | None, others: tuple[str, ...] = ()) -> Clip:
        """The body, the feet and these `others`, in the space that `view` carries."""
        creature = self.subject.creature
        bones = {creature.body.bone, *(leg.foot for leg in creature.legs), *others}
        return run(replace(self.subject, view=view).reading(np.asarray(frames, float), bones))

    def along_path(self, points: Array, view: Carriage | None) -> tuple[Joined, float | None, Array | None]:
        """The route from where it stands, its heading there, and a point (3, 1) to end facing if it is awaited."""
        start, end = self._places(points[:, :1], points[:, -1:], view)
        if self.is_placed:
            return Joined(points), None, None
        joined = joined_route(points, start.position, end.position if self.awaits else None, self.subject.size)
        if (gap := float(norm(flat(start.position - points[:, :1]))[0])) > self.subject.size and joined.start > 0:
            what = f"'{self.subject.rig.name}' stands {length_text(self.subject.scene, gap)} from the start of its path"
            self.notes.append(Notice(f"{what}, so it walks there first", Code.START_MOVED))
        face = end.position + apply(end.frame.linear, X) * self.subject.size * 100 if self.awaits else None
        return joined, float(start.yaw[0]), face

    def after_leader(self, course: Course, view: Carriage | None, period: float) -> Course:
        start, _ = self._places(course.position[:, :1], course.position[:, -1:], view)
        self.awaits = False
        gap = float(norm(flat(start.position - course.position[:, :1]))[0]) / self.subject.size
        return (
            course if self.is_placed else eased_from(course, start, min((2 + gap) * period, self.arrive - self.leave))
        )

    def _places(self, first: Array, last: Array, view: Carriage | None) -> tuple[Course, Course]:
        """Where the acting has it as the shot starts and ends, for a route from `first` to `last` (3, 1)."""
        subject, size = self.subject, self.subject.size
        before = np.linspace(min(subject.scene.frame_start, self.first), self.first, 6).round()
        frames = np.r_[before, min(self.arrive + self.blend, self.until - 2)]
        places = standing_place(subject.creature, self.read(frames, view))
        start, end = places.at(np.array([5.0])), places.at(np.array([6.0]))
        stays_put = not self.earlier and norm(flat(places.position[:, :6] - start.position)).max() < _ASTIR * size
        goes = norm(flat(end.position - start.position))[0]
        self.awaits = bool(goes > _ASTIR * size and norm(flat(end.position - last))[0] < min(goes, _FAR * size))
        self.is_placed = bool(stays_put and norm(flat(first - start.position))[0] > _FAR * size)
        if self.is_placed:
            what = f"'{subject.rig.name}' stood far from where its walk starts, so it now stands there from the first"
            self.notes.append(Notice(what, Code.START_MOVED))
            self.awaits = False
        return start, end

    def moves(self, acted: Course, walked: Affine) -> tuple[Affine, Affine]:
        """What carries the acting before the shot, and that after it. Both arguments have its first and last frames."""
        size, floors = self.subject.size, walked.origin[2]
        rise = floors[0] - acted.position[2, 0]
        # It may well sit with its feet off the floor, but not stand under it.
        rise *= not self.earlier and (self.is_placed or rise > 0.05 * size or rise < -0.6 * size)
        onto = walked @ acted.frame.inverted()
        first, last = (Affine(onto.linear[..., at : at + 1], flat(onto.origin[:, at : at + 1])) for at in (0, 1))
        first = first if self.is_placed else IDENTITY
        first = Affine(first.linear, first.origin + Z * rise)
        if self.awaits:
            return first, IDENTITY
        climbs = floors[1] - floors[0] - np.diff(acted.position[2]) * (abs(np.diff(acted.position[2])) > _ASTIR * size)
        return first, Affine(last.linear, last.origin + Z * (rise + climbs))
