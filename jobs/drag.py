"""Dragging a joint of any armature."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from bpy.types import Object

from ..errors import Code, Notice, SurefootError
from ..maths.vectors import Array, norm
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
from .parts.arguments import named_bones, world_point
from .preflight import preflight
from .report import Report, count_text, length_text


@dataclass(frozen=True)
class DragReport(Report):
    """`gap` is how far the joint stays from where it was dragged, and `slip` the furthest that a pin has moved:
    world lengths, as Blender shows them. After a fade, `slip` is the worst of all its frames, and counts the feet.
    """

    gap: float = 0.0
    slip: float = 0.0


class Drag:
    """One drag, from grab to release. Every pose is solved from the one at the grab, so going back restores it.

    `origin` (3,) is where the joint was grabbed and `length` how many bones turn, 0 if no limb does.
    On a control rig it works on a copy, which lasts until `finish`, `cancel` or `close`.
    """

    def __init__(self, rig: Object, bone: str, use_tail: bool = False, length: int = 0, fade: int = 0) -> None:
        preflight(rig, uses_frames=bool(fade), writes_keys=bool(fade))
        grabbed = named_bones(rig, [bone])[0]
        self.rig, self.scene, self.edit = rig, scene_of(rig), PoseEdit()
        self.grip = Grip(grabbed.name, use_tail, settings_of(grabbed).pin == "BOTH")
        self._frames = fade_frames(self.scene, rig, fade) if fade else None
        with paused():
            self._feet = feet_of(self.scene, rig, Dependencies()) if fade else []
        self._moved: set[tuple[Place, str]] = set()
        self._open: Puppet | None = None
        self.set_length(length)
        self.origin = self._wanted[:, 0]

    def set_length(self, length: int) -> None:
        """Turn that many bones above the joint; 0 for its limb. The pose goes back to the one at the grab."""
        if length < 0:
            raise SurefootError(
                f"Cannot drag {length} bones of '{self.rig.name}'. Give a count, or 0 for the limb.", Code.BAD_OPTION
            )
        grip = replace(self.grip, length=length)
        with paused(), ExitStack() as stack:
            puppet = puppet_for(self.scene, self.rig, [grip], Dependencies(), feet=self._feet)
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
        self.grip, self.length, self._wanted = grip, puppet.length, puppet.targets[0].position
        self._puppet = self._open = puppet

    def _read(self, wanted: Wanted) -> Motion:
        with as_it_stands(self.scene, wanted.places()) as layer:
            layer.update()
            return read_evaluated(wanted, layer.depsgraph, current_frame(self.scene))

    def move(self, position: Sequence[float]) -> None:
        """Pose the body with the joint at `position`, in the world, or as near as limits and pins allow."""
        wanted = world_point(self.rig, position)
        if not self._open:
            self.set_length(self.grip.length)
        self._wanted, (own, *pins) = wanted, self._puppet.targets
        with paused():
            changes = run(self._puppet.solve([replace(own, position=wanted), *pins]))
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

    def _shown(self) -> list[Array]:
        """Where Blender has the joint and the pins: each (3, 1), in the world."""
        shown = self._read(Wanted({tip.place for tip in self._puppet.tips}))
        return [tip.at(shown).origin for tip in self._puppet.tips]

    def finish(self, key: bool | None = None) -> DragReport:
        """Keep the pose. With `key` the moved bones are keyed; None leaves that to the scene's auto-keying.

        A fade is always keyed.
        """
        self.close()
        puppet, summary = self._puppet, f"Dragged '{self.grip.bone}'"
        if self._frames is not None and self._moved:
            reached = self._shown()[0]  # easing towards a place out of reach would arrive at once, and pop
            self._undo()
            faded = key_fade(self.scene, self.rig, self.grip, self._feet, reached, self._frames)
            action, notes, reached, slips = faded.action, faded.notes, faded.reached, faded.slips
            summary += f" over {count_text(len(self._frames), 'frame')}"
        else:
            with self.edit:
                action, notes = key_pose(self.scene, self.rig, self.edit.changed, key)
            reached, *pins = self._shown()
            slips = {
                tip: float(norm(place - target.position)[0])
                for tip, place, target in zip(puppet.tips[1:], pins, puppet.targets[1:], strict=True)
            }
        gap, allowed = float(norm(reached - self._wanted)[0]), 10 * DEFAULT_TOLERANCE * puppet.size
        summary += f", {length_text(self.scene, gap)} short" * (gap > allowed)
        slipped = [
            Notice(f"The pin on '{tip.place.bone}' slipped by {length_text(self.scene, slip)}", Code.OUT_OF_REACH)
            for tip, slip in slips.items()
            if slip > allowed
        ]
        return DragReport(summary, (), (*slipped, *notes), action, gap, max(slips.values(), default=0.0))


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

    `length` bones above it turn; 0 takes its limb. With `key` the pose is keyed; None leaves that to auto-keying.
    With `fade` the change is keyed over the clip, easing in and out over that many frames on either side, while the
    feet keep their tracks. On a control rig, only its controls change.
    """
    with closing(Drag(rig, bone, use_tail, length, fade)) as session:
        start = session.origin[:, None] if to is None else world_point(rig, to)
        session.move((start + world_point(rig, offset))[:, 0].tolist())
        return session.finish(key)
