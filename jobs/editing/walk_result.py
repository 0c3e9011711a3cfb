"""The action that a walk makes, with all that it takes over from the last one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bpy.types import Action

from ...errors import Notice
from ...locomotion.contacts.contact import Contact
from ...locomotion.editing.timeline import Tie
from ...rig.editing.baseline import Channel, note_baseline
from ...rig.editing.shots import Shot, is_of_a_set, listed_shots, make_current, save_shots
from ...rig.keys import keytable
from ...rig.keys.results import made_by, mark_footfalls
from ...rig.keys.walk_action import WalkAction, WalkKeys, close_loop
from ...rig.scene import versions
from ...rig.settings.access import settings_of
from ...rig.settings.contacts import stored_contacts
from ..parts.footing import Footing
from ..parts.subject import Subject
from .acting import Acting
from .carrying import Carried
from .history import History, is_timed, read_history
from .shot_bake import ShotBake


@dataclass
class WalkResult:
    """`acting` is that around a timed shot. It goes on from the walk `last`, and has the animator's `own` curves."""

    subject: Subject
    made: WalkAction
    history: History
    acting: Acting | None
    last: Action | None
    own: list[Channel] = field(default_factory=list)

    def write(self, keys: WalkKeys, shot: ShotBake | None, carried: Carried) -> Action:
        rig, history, timeline = self.subject.rig, self.history, carried.polish.timeline
        if shot:
            new = Shot(history.number, shot.span, history.settings, carried.polish, *shot.write(keys))
        else:
            keys.write_whole(carried.paths)
            keyed = [(curve.data_path, curve.array_index) for curve in versions.active_curves(rig)]
            span, self.own = (timeline.frames[0], timeline.frames[-1]), list(carried.curves)
            new = Shot(history.number, span, history.settings, carried.polish, dict.fromkeys(keyed, keytable.EMPTY))
            carried.copy_into(rig, history.markers)
            if timeline.tie == Tie.LOOP:
                close_loop(rig)
        save_shots(action := self.made.open(), [*history.kept, new])
        make_current(action, new.number)
        return action

    def finish(self, footing: Footing, contacts: list[list[Contact]]) -> None:
        """Marks the footfalls, and adds to each leg's `contacts` the edited ones and those of the other shots."""
        settings, action = settings_of(self.subject.rig), self.made.open()

        def stays(frame: int) -> bool:
            return any(shot.span[0] <= frame <= shot.span[1] for shot in self.history.kept)

        names = set(settings.legs.keys())
        landings = [(own.name, own.frame) for own in action.pose_markers if own.name in names and stays(own.frame)]
        landings += [
            (own.leg, own.frame_start) for own in footing.footfalls if own.lands and settings.walk.mark_footfalls
        ]
        if self.last or settings.walk.mark_footfalls:
            mark_footfalls(action, names, landings)
        for leg, own in zip(settings.legs, contacts, strict=True):
            own += [contact for contact in stored_contacts(leg, self.last) if contact.edited or stays(contact.start)]

    def outdated(self, carried: Carried) -> list[Action]:
        """The results that it takes over from: not one of a set, nor one that has what could not be carried over."""
        old = self.made.old
        walk = settings_of(old).source if old and made_by(old) == "PLANT" else old
        if made_by(walk) != "WALK" or carried.lost or (self.made.is_shot and walk != old):
            return []
        if is_of_a_set(walk) or (len(listed_shots(walk)) > 1 and not self.made.is_shot):
            return []
        return list(dict.fromkeys([old, walk]))

    def notices(self, carried: Carried) -> list[Notice]:
        return [*(self.acting.notes if self.acting else ()), *carried.notices(getattr(self.made.old, "name", ""))]


@contextmanager
def walk_result(subject: Subject, name: str = "") -> Iterator[WalkResult]:
    """The action stays unless the block raises. With a `name`, it is one of a set, and takes over nothing."""
    rig = subject.rig
    history = History() if name else read_history(subject.scene, rig, subject.size)
    made = WalkAction(rig, is_timed(rig) and not name, name)
    with made.writer:
        acting = Acting(subject, made, history) if made.is_shot else None
        result = WalkResult(
            subject, made, history, acting, made.old if made_by(made.old) == "WALK" and not name else None
        )
        yield result
    note_baseline(rig, result.own)
