"""Finds the forearm along which a chain shares its hand's roll."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import PoseBone

from ...skeleton.anatomy.names import is_twist_bone
from ...skeleton.anatomy.words import Says, read_names
from ...skeleton.ik.roll import Forearm, find_forearm
from ..scene.channels import Place, holder_of
from ..scene.dependencies import Dependencies
from ..scene.skeletons import read_skeleton
from ..settings.access import settings_of


def read_forearm(bones: Sequence[PoseBone]) -> Forearm | None:
    """Of a chain's bones, root first. A limb with no twist bones has one only if it is known to be an arm."""
    if len(bones) < 2:
        return None
    rig, names = holder_of(bones[0]), [bone.name for bone in bones]
    beside, parents = list[str](), list(bones[:-1])
    for parent in parents:
        twists = [child for child in parent.children if is_twist_bone(child.name) and child not in bones]
        beside += [child.name for child in twists]
        parents += twists
    is_arm = Says.HAND in read_names(names)[-1] or any(arm.hand == names[-1] for arm in settings_of(rig).body.arms)
    if not (is_arm or beside or any(map(is_twist_bone, names))):
        return None
    dependencies = Dependencies()
    chained = {name for chain in settings_of(rig).chains if chain.enabled for name in (chain.root, chain.tip)}

    def may_turn(bone: str) -> bool:
        if bone in names:
            return True
        place = Place(rig, bone)
        return not (bone in chained or dependencies.constraints(place) or dependencies.is_driven(place, ("rotation_",)))

    forearm = find_forearm(read_skeleton(rig, names + beside), names[-1], may_turn)
    has_twists = forearm is not None and any(map(is_twist_bone, forearm.line + forearm.leaves))
    return forearm if is_arm or has_twists else None
