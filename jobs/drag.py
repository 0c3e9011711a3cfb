"""Dragging a joint of any armature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ..errors import Code, Notice, SurefootError
from ..maths.vectors import Y, norm
from ..rig.ik.pins import Grip, PinnedBody
from ..rig.keys.keying import key_pose
from ..rig.keys.pose_edit import PoseEdit
from ..rig.scene.channels import Place
from ..rig.scene.checks import bone_path
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import as_it_stands, current_frame, scene_of
from ..rig.scene.motion import Wanted
from ..rig.scene.sampling import read_evaluated
from ..rig.settings.access import settings_of
from ..solvers.chain import DEFAULT_TOLERANCE
from .live import paused
from .parts.arguments import named_bones, world_point
from .preflight import preflight
from .report import Report, length_text


@dataclass(frozen=True)
class DragReport(Report):
    """`gap` is how far the joint stays from where it was dragged, and `slip` the furthest that a pin has moved:
    world lengths, as Blender shows them.
    """

    gap: float = 0.0
    slip: float = 0.0


class Drag:
    """One drag, from grab to release. Every pose is solved from the one at the grab, so going back restores it.

    `origin` (3,) is where the joint was grabbed and `length` how many bones turn, 0 if the whole body is carried.
    """

    def __init__(self, rig: Object, bone: str, use_tail: bool = False, length: int = 0) -> None:
        preflight(rig)
        grabbed = named_bones(rig, [bone])[0]
        self.rig, self.scene, self.edit = rig, scene_of(rig), PoseEdit()
        self.grip = Grip(grabbed.name, use_tail, settings_of(grabbed).pin == "BOTH")
        self.longest = len(grabbed.parent_recursive) + use_tail
        self._moved: set[tuple[Place, str]] = set()
        self.set_length(length)
        self.origin = self._targets[0].position[:, 0]

    def set_length(self, length: int) -> None:
        """Turn that many bones above the joint; 0 for its limb. The pose goes back to the one at the grab."""
        if length < 0:
            raise SurefootError(
                f"Cannot drag {length} bones of '{self.rig.name}'. Give a count, or 0 for the limb.", Code.BAD_OPTION
            )
        pinned = PinnedBody(self.rig, [replace(self.grip, length=min(length, self.longest))], Dependencies())
        body, effector = pinned.body, pinned.body.ik.effectors[0]
        if not body.turned:
            raise SurefootError(
                f"Nothing can move {body.tips[0]}: the bones above it are fixed or locked. Free one, or drag another.",
                Code.BAD_LIMIT,
            )
        _check_not_live(self.rig, [Place(self.rig, joint) for joint in effector.joints])
        self.cancel()
        wanted = pinned.wanted()
        with paused(), as_it_stands(self.scene, wanted.places()) as layer:
            layer.update()
            motion = read_evaluated(wanted, layer.depsgraph, current_frame(self.scene))
        self._start = body.clip(motion)
        self.body, self._targets = body, pinned.targets(self._start, motion)
        self.length, self._wanted = len(effector.bones) - (not effector.reach), self._targets[0].position

    def move(self, position: Sequence[float]) -> None:
        """Pose the body with the joint at `position`, in the world, or as near as limits and pins allow."""
        self._wanted = world_point(self.rig, position)
        solved = self.body.ik.solve(self._start, [replace(self._targets[0], position=self._wanted), *self._targets[1:]])
        moved = set()
        for place in self.body.places:
            old, new = self._start.bases[place.bone], solved.bases[place.bone]
            if new is not old and np.abs(new.rotation - old.rotation).max() > 1e-7:
                moved.add((place, "rotation"))
            if new.location is not old.location:
                moved.add((place, "location"))
        if not self._moved <= moved:
            self.cancel()
        self._moved = moved
        for place in self.body.places:
            basis = solved.bases[place.bone]
            if (place, "rotation") in moved:
                self.edit.set(place, basis)
            if (place, "location") in moved:
                self.edit.assign(place, "location", basis.location[:, 0].tolist())

    def cancel(self) -> None:
        """Put back the pose at the grab."""
        self.edit.undo()
        self.edit, self._moved = PoseEdit(), set()

    def finish(self, key: bool | None = None) -> DragReport:
        """Keep the pose. With `key` the moved bones are keyed; None leaves that to the scene's auto-keying."""
        with self.edit:
            action, notes = key_pose(self.scene, self.rig, self.edit.changed, key)
        tips = self.body.tips
        with as_it_stands(self.scene, tips) as layer:
            layer.update()
            shown = read_evaluated(Wanted(set(tips)), layer.depsgraph, current_frame(self.scene))
        places = [self._wanted, *(target.position for target in self._targets[1:])]
        gaps = [
            float(norm(shown.world(tip).carry(Y * effector.reach) - place)[0])
            for tip, effector, place in zip(tips, self.body.ik.effectors, places, strict=True)
        ]
        allowed = 10 * DEFAULT_TOLERANCE * self.body.ik.size
        short = f", {length_text(self.scene, gaps[0])} short" * (gaps[0] > allowed)
        slips = [
            Notice(f"The pin on '{tip.bone}' slipped by {length_text(self.scene, gap)}", Code.OUT_OF_REACH)
            for tip, gap in zip(tips[1:], gaps[1:], strict=True)
            if gap > allowed
        ]
        summary = f"Dragged '{tips[0].bone}'{short}"
        return DragReport(summary, (), (*slips, *notes), action, gaps[0], max(gaps[1:], default=0.0))


def _check_not_live(rig: Object, joints: list[Place]) -> None:
    for chain in settings_of(rig).chains if settings_of(rig).use_live else ():
        if chain.enabled and chain.influence == 1 and joints:
            bones = bone_path(rig, chain.root, chain.tip, f"Chain '{chain.name}'")
            if joints[-1].owner in (bones if chain.use_tail else bones[:-1]):
                raise SurefootError(
                    f"The live chain '{chain.name}' poses {joints[-1]}. Move its target, or turn Live off.",
                    Code.OVERRULED,
                )


def drag(
    rig: Object,
    *,
    bone: str,
    offset: Sequence[float] = (0, 0, 0),
    to: Sequence[float] | None = None,
    use_tail: bool = False,
    length: int = 0,
    key: bool | None = False,
) -> DragReport:
    """Move a bone's head, or its tail, by `offset` from where it is or from `to`, both in the world. Pins stay.

    `length` bones above it turn; 0 takes its limb. With `key` the pose is keyed; None leaves that to auto-keying.
    """
    session = Drag(rig, bone, use_tail, length)
    start = session.origin[:, None] if to is None else world_point(rig, to)
    session.move((start + world_point(rig, offset))[:, 0].tolist())
    return session.finish(key)
