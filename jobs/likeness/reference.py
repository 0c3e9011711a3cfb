"""Keys another body's performance on a rig as it comes, before any fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...errors import Code, Notice, SurefootError
from ...locomotion.retarget.body import Body, leg_keys
from ...locomotion.retarget.hands import flesh_of
from ...locomotion.retarget.keying import pose_rig
from ...locomotion.retarget.pairing import Pairing, are_alike, pair_bodies
from ...locomotion.retarget.performance import Performance
from ...locomotion.retarget.transfer import Placing, transfer
from ...maths.vectors import Array, Z, flat
from ...rig.controls.alike import controls_like
from ...rig.keys.walk_action import WalkAction, WalkKeys
from ..parts.subject import Steps, Subject
from .sources import body_of, physique_for

_ON_THE_FLOOR, _LEVEL = 0.12, 0.15  # of a leg
_TRUNK = ("pelvis", "spine", "neck", "head")
_PARTS = {"arm": "arms", "head": "head", "tail": "tail"}


@dataclass(frozen=True)
class Casting:
    """The `body` of the `subject`, paired with a source's."""

    subject: Subject
    body: Body
    pairing: Pairing

    @staticmethod
    def of(
        subject: Subject, source: Body, name: str, hinges: Mapping[str, Array], chosen: Mapping[str, str]
    ) -> Casting:
        """`name` is the source's, for a message."""
        body = body_of(subject)
        if not are_alike(source, body):
            raise SurefootError(
                f"'{name}' is {source.words}, and '{subject.rig.name}' {body.words}. Pick a source with the same body "
                "plan, or correct the legs in the Creature panel.",
                Code.UNLIKE_BODIES,
            )
        return Casting(subject, body, pair_bodies(source, body, hinges, chosen))

    def unpaired(self, source: Body, name: str) -> list[Notice]:
        """Whole parts that the source has nothing to move."""

        def has(body: Body, kind: str) -> bool:
            return any(line for key, line in body.lines.items() if key.split()[0] == kind)

        lacking = [words for kind, words in _PARTS.items() if has(self.body, kind) and not has(source, kind)]
        what = f"'{name}' has no {' or '.join(lacking)}, so that part of '{self.subject.rig.name}' only rides along"
        return [Notice(what, Code.UNLIKE_BODIES)] * bool(lacking)

    def key(self, made: WalkAction, played: Performance, kept: slice, start: Array, fps: float) -> Steps:
        """The samples that are `kept`, through the writer of `made`.

        The source's `start` (3, 1) becomes the place where the armature stands.
        """
        subject, creature, frames = self.subject, self.subject.creature, played.frames[kept]
        home, level = _home(subject), float(np.median(played.floor[kept][: int(fps) + 1]))
        # One skeleton stands on its floor as the other does.
        is_at_home = self.pairing.congruent and abs(level - start[2, 0]) < _ON_THE_FLOOR * played.body.length
        level = float(start[2, 0]) if is_at_home else level
        place = Placing(flat(start) + Z * level, home, self.pairing.scale)
        flesh = flesh_of(self.body, physique_for(subject), creature, subject.parts)
        double = transfer(played, self.body, self.pairing, place, flesh, fps)
        double.keep(kept)
        keys = WalkKeys(subject.scene, made, creature, frames, slice(0, len(frames)), subject.stand_in)
        made.open()
        trunk = {bone for line in _TRUNK for bone in self.body.lines[line]}
        pose_rig(keys.poser, creature, double, _twins(subject.rig, creature.body.constrained, double.posed - trunk))
        keys.write_whole((), as_posed=True)
        is_level = np.ptp(played.floor) < _LEVEL * played.body.length and not is_at_home
        down = np.array([played.down[key][:, kept] for key in leg_keys(creature)])
        return Steps(frames, down, float(home[2, 0]) if is_level and down.any() else None)


def _twins(rig: Object, constrained: frozenset[str], bones: set[str]) -> dict[str, list[str]]:
    return controls_like(rig, sorted(bones & constrained)) if constrained else {}


def _home(subject: Subject) -> Array:
    """(3, 1): under the armature's origin, at the level of its feet. One that was left hanging by its hips gets 0."""
    origin, near = subject.creature.stance.armature.origin, _ON_THE_FLOOR * subject.size
    floor = subject.creature.to_creature.inverted().origin[2, 0]
    return np.asarray(flat(origin) + Z * (0.0 if floor < near and origin[2, 0] > -near else floor))
