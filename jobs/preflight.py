"""What every job checks before it starts."""

from __future__ import annotations

from bpy.types import Object

from ..errors import Code, SurefootError
from ..rig.editing.litter import follow_actions
from ..rig.joints.parts import ready_parts
from ..rig.keys.writer import check_writable
from ..rig.overlays.draft import drop_draft
from ..rig.scene.channels import armature_of
from ..rig.scene.checks import check_time
from ..rig.scene.evaluation import scene_of
from ..rig.settings.access import has_settings, is_machine, settings_of
from ..rig.settings.format import check_format
from ..rig.settings.references import bring_up_to_date


def preflight(rig: Object, *, uses_frames: bool = False, writes_keys: bool = False, of_joints: bool = False) -> None:
    """Refuse an armature that the job cannot work on, and bring its stored names and indices up to date.

    A job `uses_frames` if it reads, writes or stores anything by frame number. One that is `of_joints` also takes an
    object whose chains are made of objects.
    """
    if of_joints and is_assembly(rig):
        _ready_machine(rig, uses_frames)
        return
    check_armature(rig)
    drop_draft(rig)
    if uses_frames:
        check_time(scene_of(rig))
    if writes_keys:
        check_writable(rig)
    bring_up_to_date(rig, thorough=uses_frames or writes_keys)
    if uses_frames:
        follow_actions([rig])


def is_assembly(ob: Object | None) -> bool:
    """Whether it is no armature, and has chains or could have."""
    if not isinstance(ob, Object) or ob.type == "ARMATURE":
        return False
    return is_machine(ob) or ob.type in ("LIGHT", "CAMERA") or _is_joint(ob) or bool(ob.parent or ob.children)


def _is_joint(ob: Object) -> bool:
    return has_settings(ob) and settings_of(ob).joint.limit != "BONE"


def _ready_machine(machine: Object, uses_frames: bool) -> None:
    if machine.library:
        raise SurefootError(f"'{machine.name}' is linked from a library. Make a library override of it.", Code.LINKED)
    check_format(machine)
    if uses_frames:
        check_time(scene_of(machine))
    ready_parts(machine)
    bring_up_to_date(machine)


def check_armature(rig: Object | None) -> None:
    if not isinstance(rig, Object) or rig.type != "ARMATURE":
        raise SurefootError(
            f"'{getattr(rig, 'name', rig)}' is not an armature. Pick an armature object.", Code.NOT_AN_ARMATURE
        )
    if rig.library:
        raise SurefootError(f"'{rig.name}' is linked from a library. Make a library override of it.", Code.LINKED)
    if armature_of(rig).is_editmode:
        raise SurefootError(f"'{rig.name}' is in Edit Mode. Switch to Pose or Object Mode.", Code.WRONG_MODE)
    if armature_of(rig).pose_position == "REST":
        raise SurefootError(
            f"'{rig.name}' shows its Rest Position. Switch its armature to Pose Position.", Code.WRONG_MODE
        )
    check_format(rig)
