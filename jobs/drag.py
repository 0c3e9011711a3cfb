"""Dragging a joint of any armature."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ..errors import Code, Notice, SurefootError
from ..maths.affine import Affine
from ..maths.rotations import from_vector
from ..maths.vectors import multiply, norm, unit
from ..progress import run
from ..rig.ik.feet import feet_of
from ..rig.ik.pins import Grip
from ..rig.ik.puppet import Puppet
from ..rig.ik.puppets import puppet_for
from ..rig.keys.keying import key_pose
from ..rig.keys.pose_edit import PoseEdit
from ..rig.scene.channels import Place
from ..rig.scene.checks import bone_path
from ..rig.scene.dependencies import Dependencies
from ..rig.scene.evaluation import as_it_stands, current_frame, scene_of
from ..rig.scene.motion import Motion, Wanted
from ..rig.scene.sampling import read_evaluated
from ..rig.settings.access import settings_of
from ..solvers.chain import DEFAULT_TOLERANCE
from .fade import fade_frames, key_fade
from .live import paused
from .mirrored_drag import Mirror, twin_of
from .parts.arguments import named_bones, world_point
from .preflight import preflight
from .report import Report, angle_text, count_text, length_text, note_result

_TURNED = 0.005  # radians


@dataclass(frozen=True)
class DragReport(Report):
    """`gap` is how far the joint stays from where it was dragged, and `slip` the furthest that a pin has moved:
    world lengths, as Blender shows them. After a fade, `slip` is the worst of all its frames, and counts the feet.
    `angle` is how far, in radians, a bone stays from the rotation that it was turned to.
    """

    gap: float = 0.0
    slip: float = 0.0
    angle: float = 0.0


class Drag:
    """One drag, from grab to release. Every pose is solved from the one at the grab, so going back restores it.

    `origin` (3,) is where the joint was grabbed and `length` how many bones turn, 0 if no limb does.
    With `turns` the bone's rotation is dragged too. With the rig's X-Mirror on, its twin goes along.
    On a control rig it works on a copy, which lasts until `finish`, `cancel` or `close`.
    """

    def __init__(
        self, rig: Object, bone: str, use_tail: bool = False, length: int = 0, fade: int = 0, turns: bool = False
    ) -> None:
        preflight(rig, uses_frames=bool(fade), writes_keys=bool(fade))
        grabbed = named_bones(rig, [bone])[0]
        self.rig, self.scene, self.edit = rig, scene_of(rig), PoseEdit()
        self.grip, self._turns = Grip(grabbed.name, use_tail, turns or settings_of(grabbed).pin == "BOTH"), turns
        self._frames = fade_frames(self.scene, rig, fade) if fade else None
        with paused():
            self._feet = feet_of(self.scene, rig, Dependencies()) if fade else []
            self._twin = twin_of(self.scene, rig, grabbed.name) if rig.pose.use_mirror_x else ""
        self._moved: set[tuple[Place, str]] = set()
        self._open: Puppet | None = None
        self.set_length(length)
        self.origin = self._wanted[0].position[:, 0]

    def set_length(self, length: int) -> None:
        """Turn that many bones above the joint; 0 for its limb. The pose goes back to the one at the grab."""
        if length < 0:
            raise SurefootError(
                f"Cannot drag {length} bones of '{self.rig.name}'. Give a count, or 0 for the limb.", Code.BAD_OPTION
            )
        grip = replace(self.grip, length=length, swivels=not length)
        grips = [grip, replace(grip, bone=self._twin)] if self._twin else [grip]
        with paused(), ExitStack() as stack:
            puppet = puppet_for(self.scene, self.rig, grips, Dependencies(), feet=self._feet)
            stack.callback(puppet.close)
            if not puppet.channels:
                raise SurefootError(
                    f"Nothing can move {puppet.tips[0].place}: the bones above it are fixed or locked. "
                    "Free one, or drag another.",
                    Code.BAD_LIMIT,
                )
            _check_not_live(self.rig, puppet.joints)
            self.cancel()
            run(puppet.load(self._read(puppet.wanted())))
            stack.pop_all()
        self.grip, self._grips, self.length, self._wanted = grip, grips, puppet.length, puppet.targets[: len(grips)]
        self._mirror = Mirror.between(self.rig, grip.bone, self._twin) if self._twin else None
        self._puppet = self._open = puppet

    def _read(self, wanted: Wanted) -> Motion:
        with as_it_stands(self.scene, wanted.places()) as layer:
            layer.update()
            return read_evaluated(wanted, layer.depsgraph, current_frame(self.scene))

    def move(self, position: Sequence[float], turn: Sequence[float] = (0, 0, 0)) -> None:
        """Pose the body with the joint at `position`, in the world, or as near as the body, limits and pins allow.

        A bone that turns does so by `turn` since the grab: an axis in the world, times an angle.
        """
        point, rotation = world_point(self.rig, position), from_vector(world_point(self.rig, turn))
        if not self._open:
            self.set_length(self.grip.length)
        own, *others = self._puppet.targets
        self._wanted = [
            replace(own, position=point, rotation=None if own.rotation is None else multiply(rotation, own.rotation))
        ]
        if self._mirror:
            self._wanted.append(self._mirror.target(own, self._wanted[0], others.pop(0)))
        with paused():
            changes = run(self._puppet.solve([*self._wanted, *others]))
        moved = {(change.place, change.name) for change in changes}
        if not self._moved <= moved:
            self._undo()
        self._moved = moved
        for change in changes:
            if change.name == "rotation":
                self.edit.set(change.place, change.basis)
            else:
                self.edit.assign(change.place, "location", change.basis.location[:, 0].tolist())

    def _undo(self) -> None:
        self.edit.undo()
        self.edit, self._moved = PoseEdit(), set()

    def close(self) -> None:
        """Leave the pose as it is."""
        if self._open:
            self._open.close()
        self._open = None

    def cancel(self) -> None:
        """Put back the pose at the grab."""
        self._undo()
        self.close()

    def _shown(self) -> list[Affine]:
        """Where Blender has the dragged joints and the pins, in the world."""
        shown = self._read(Wanted({tip.place for tip in self._puppet.tips}))
        return [tip.at(shown) for tip in self._puppet.tips]

    def finish(self, key: bool | None = None) -> DragReport:
        """Keep the pose. With `key` the moved bones are keyed; None leaves that to the scene's auto-keying.

        A fade is always keyed.
        """
        self.close()
        puppet, gripped = self._puppet, len(self._grips)
        summary = f"{'Turned' if self._turns else 'Swivelled' if puppet.swivels else 'Dragged'} '{self.grip.bone}'"
        summary += f" and '{self._twin}'" * bool(self._twin)
        if self._frames is not None and self._moved:
            reached = self._shown()[:gripped]  # easing towards a place out of reach would arrive at once, and pop
            self._undo()
            faded = key_fade(self.scene, self.rig, self._grips, self._feet, reached, self._frames)
            action, notes, reached, slips = faded.action, faded.notes, faded.reached, faded.slips
            summary += f" over {count_text(len(self._frames), 'frame')}"
        else:
            with self.edit:
                action, notes = key_pose(self.scene, self.rig, self.edit.changed, key)
            reached = self._shown()
            pins = list(zip(puppet.tips, reached, puppet.targets, strict=True))[gripped:]
            slips = {tip: float(norm(shown.origin - target.position)[0]) for tip, shown, target in pins}
        pairs = list(zip(reached, self._wanted, strict=False))
        gap = max(float(norm(shown.origin - wanted.position)[0]) for shown, wanted in pairs)
        angle = max(float(np.max(wanted.angle_from(shown.linear))) for shown, wanted in pairs)
        allowed = 10 * DEFAULT_TOLERANCE * puppet.size
        summary += f", {length_text(self.scene, gap)} short" * (gap > allowed and not puppet.swivels)
        summary += f", {angle_text(angle)} short" * (self._turns and angle > _TURNED)
        slipped = [
            Notice(f"The pin on '{tip.place.bone}' slipped by {length_text(self.scene, slip)}", Code.OUT_OF_REACH)
            for tip, slip in slips.items()
            if slip > allowed
        ]
        report = DragReport(summary, (), (*slipped, *notes), action, gap, max(slips.values(), default=0.0), angle)
        return note_result(self.rig, "pose", report)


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
    fade: int = 0,
) -> DragReport:
    """Move a bone's head, or its tail, by `offset` from where it is or from `to`, both in the world. Pins stay.

    `length` bones above it turn; 0 takes its limb, and swivels a bent elbow or knee. The rig's X-Mirror is obeyed.
    With `key` the pose is keyed; None leaves that to auto-keying.
    With `fade` the change is keyed over the clip, easing in and out over that many frames on either side, while the
    feet keep their tracks. On a control rig, only its controls change.
    """
    with closing(Drag(rig, bone, use_tail, length, fade)) as session:
        start = session.origin[:, None] if to is None else world_point(rig, to)
        session.move((start + world_point(rig, offset))[:, 0].tolist())
        return session.finish(key)


def turn(
    rig: Object, *, bone: str, axis: Sequence[float], angle: float, key: bool | None = False, fade: int = 0
) -> DragReport:
    """Turn a hand, a foot, the head or the hips by `angle` radians about its joint and an `axis` in the world.

    Pins stay, and the body joins in as in `drag`, whose `key` and `fade` these are.
    """
    direction = unit(world_point(rig, axis))
    if not direction.any() or not np.isfinite(angle):
        raise SurefootError(
            f"Cannot turn '{bone}' of '{rig.name}' by {angle} about {tuple(axis)}. Give an axis such as (0, 0, 1), "
            "and a number of radians.",
            Code.BAD_OPTION,
        )
    with closing(Drag(rig, bone, fade=fade, turns=True)) as session:
        session.move(session.origin.tolist(), (direction * angle)[:, 0].tolist())
        return session.finish(key)
