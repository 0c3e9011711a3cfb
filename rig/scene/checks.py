"""Refuses armatures, bones and targets that no job can work with."""

from __future__ import annotations

from collections.abc import Iterable

from bpy.types import Object, PoseBone, Scene

from ...errors import Code, SurefootError
from ...skeleton.skeleton import path_down
from .channels import Place, armature_of
from .dependencies import Dependencies

ONLY_CLAMP = ("LIMIT_ROTATION", "LIMIT_SCALE", "LIMIT_LOCATION", "MAINTAIN_VOLUME")


def bone_path(rig: Object, root: str, tip: str, subject: str) -> list[PoseBone]:
    """The bones from `root` down to `tip`. `subject` starts the message if there is no such path."""
    for role, name in (("root", root), ("tip", tip)):
        if not name:
            raise SurefootError(f"{subject} has no {role} bone. Pick one.", Code.BAD_CHAIN)
        if name not in rig.pose.bones:
            raise SurefootError(
                f"{subject}: '{rig.name}' has no bone '{name}'. Pick its {role} bone again.", Code.NO_SUCH_BONE
            )
    bones = rig.pose.bones
    upwards = [tip, *(above.name for above in bones[tip].parent_recursive)]
    return [bones[name] for name in path_down(upwards, root, subject)]


def guide(subject: str, role: str, ob: Object | None, bone: str = "") -> Place | None:
    """A target or pole that is set, and still there."""
    if ob is None:
        return None
    if not ob.visible_get() and not ob.users_collection:
        raise SurefootError(f"{subject}: its {role} '{ob.name}' was deleted. Pick another.", Code.DELETED)
    if ob.type != "ARMATURE":
        return Place(ob)
    if bone and (ob.pose is None or bone not in ob.pose.bones):
        raise SurefootError(
            f"{subject}: its {role} '{ob.name}' has no bone '{bone}'. Pick the bone again.", Code.NO_SUCH_BONE
        )
    if bone and armature_of(ob).is_editmode:
        raise SurefootError(f"{subject}: its {role} '{ob.name}' is in Edit Mode. Leave Edit Mode.", Code.WRONG_MODE)
    return Place(ob, bone)


def check_free_to_turn(
    subject: str, bones: Iterable[Place], dependencies: Dependencies, name: str = "rotation"
) -> None:
    """Refuse bones or objects whose keys on that property would be overruled."""
    for bone in bones:
        if dependencies.is_driven(bone, (name,)):
            raise SurefootError(
                f"{subject}: a driver sets the {name} of {bone.label}. Mute or remove the driver.",
                Code.OVERRULED,
            )
        for holder, constraint in dependencies.constraints(bone):
            if constraint.type not in ONLY_CLAMP:
                raise SurefootError(
                    f"{subject}: {bone.label} is posed by the constraint '{constraint.name}' on "
                    f"'{holder or bone.name}', which would overrule its keys. Disable the constraint, or use what "
                    "controls it.",
                    Code.OVERRULED,
                )


def check_time(scene: Scene) -> None:
    """Under Time Stretching an action's frames are not the scene's."""
    if scene.render.frame_map_old != scene.render.frame_map_new:
        raise SurefootError(
            f"Scene '{scene.name}' stretches time, so keys would play on other frames. Reset Time Stretching.",
            Code.TIME_STRETCHED,
        )
