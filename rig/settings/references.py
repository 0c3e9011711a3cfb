"""Keeps stored names and indices true where Blender does not: renamed bones, and chains that changed places."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, cast

import bpy
from bpy.types import FCurve, Object, PoseBone

from ..scene import versions
from ..scene.channels import Place
from ..scene.dependencies import split_path
from .access import is_machine, settings_of
from .format import stamp_format

_CHAIN_PATH = re.compile(r"surefoot\.chains\[(\d+)\](.*)")


def remember_bone(ob: Object | None, name: str) -> None:
    """Leave the bone's name on the bone, where it stays through a rename."""
    bone = ob.pose.bones.get(name) if ob is not None and ob.pose and not ob.library else None
    if bone is not None and not settings_of(bone).known_as:
        settings_of(bone).known_as = name


def _references(ob: Object) -> Iterator[tuple[Any, str, Object | None]]:
    """Each setting that holds a bone's name, as its group, its property and the bone's armature."""
    for chain in settings_of(ob).chains:
        yield chain, "root", ob
        yield chain, "tip", ob
        yield chain, "subtarget", chain.target
        yield chain, "pole_subtarget", chain.pole_target
        for obstacle in chain.keep_out:
            yield obstacle, "bone", ob
    yield settings_of(ob), "hips", ob
    for hold in settings_of(ob).holds:
        yield hold, "bone", ob
        yield hold, "subtarget", hold.target
    for pick_up in settings_of(ob).pick_ups:
        yield pick_up, "bone", ob
        yield pick_up, "other_bone", ob


def creature_references(ob: Object) -> Iterator[tuple[Any, str, Object]]:
    """The same for the legs and the body. There are many, so only jobs that need them look."""
    body = settings_of(ob).body
    groups: list[tuple[Any, tuple[str, ...]]] = [(body, ("bone", "root", "chest", "head", "tail"))]
    groups += [(arm, ("root", "hand", "control")) for arm in body.arms]
    groups += [(leg, ("root", "foot", "toe", "control", "heel_control", "toe_control")) for leg in settings_of(ob).legs]
    return ((group, name, ob) for group, names in groups for name in names)


def _is_stale(armature: Object | None, name: str) -> bool:
    if not name or armature is None or not armature.pose:
        return False
    bone: PoseBone | None = armature.pose.bones.get(name)
    return bone is None or settings_of(bone).known_as not in ("", name)


def follow_renames(armature: Object) -> None:
    """Point all that names a renamed bone of `armature` at its new name."""
    marks = {bone.name: settings_of(bone).known_as for bone in armature.pose.bones}
    # A duplicated bone carries its original's mark; the original still has its name.
    renamed = {old: new for new, old in reversed(marks.items()) if old and old != new and marks.get(old) != old}
    for name, old in marks.items():
        if old and old != name:
            own = settings_of(armature.pose.bones[name])
            own.known_as = name
            own.former_names = json.dumps([*json.loads(own.former_names or "[]"), old] * (marks.get(old) != old))
    if not renamed:
        return
    for ob in bpy.data.objects:
        for group, name, owner in (
            list(_references(ob)) if (ob.type == "ARMATURE" or is_machine(ob)) and not ob.library else ()
        ):
            if owner == armature and getattr(group, name) in renamed:
                setattr(group, name, renamed[getattr(group, name)])
    settings = settings_of(armature)
    named = [(contact, "bone") for part in (*settings.legs, settings.body) for contact in part.contacts] + [
        (e, "name") for e in settings.body.stance
    ]
    for group, name in [(group, name) for group, name, _ in creature_references(armature)] + named:
        if getattr(group, name) in renamed:
            setattr(group, name, renamed[getattr(group, name)])
    for part in (settings.body, *settings.body.arms, *settings.legs):
        if part.found:
            part.found = json.dumps({key: _renamed(value, renamed) for key, value in json.loads(part.found).items()})
    for owner in versions.played_channels(armature):
        for stored in settings_of(owner.id_data).records:
            bone, rest = split_path(stored.data_path)
            if bone in renamed and owner.fcurves.find(path := Place(armature, renamed[bone]).path(rest)):
                stored.data_path = path


def follow_renames_in_clip(rig: Object) -> None:
    """Blender renames curves only in actions that play. Catch the active action up, which must be a copy."""
    for curve, name in curves_of_renamed_bones(rig):
        bone, rest = split_path(curve.data_path)
        curve.data_path = Place(rig, name).path(rest)
        if curve.group and curve.group.name == bone:
            curve.group.name = name


def renamed_bones(rig: Object) -> dict[str, str]:
    """The name that a bone has now, by each that it has had and that no bone has."""
    stored = ((bone, settings_of(bone).former_names) for bone in rig.pose.bones)
    names = {old: bone.name for bone, former in stored if former for old in json.loads(former)}
    return {old: new for old, new in names.items() if old not in rig.pose.bones}


def renamed_paths(rig: Object) -> Callable[[str], str]:
    """Gives a data path with the name that its bone has now."""
    names = renamed_bones(rig)

    def path_now(path: str) -> str:
        bone, rest = split_path(path)
        return Place(rig, names[bone]).path(rest) if bone in names else path

    return path_now if names else str


def curves_of_renamed_bones(rig: Object) -> list[tuple[FCurve, str]]:
    """Those of the active action, each with the name that its bone has now."""
    names = renamed_bones(rig)
    curves = [(curve, split_path(curve.data_path)[0]) for curve in (versions.active_curves(rig) if names else ())]
    return [(curve, names[bone]) for curve, bone in curves if bone in names]


def _renamed(value: Any, renamed: dict[str, str]) -> Any:
    return [_renamed(item, renamed) for item in value] if isinstance(value, list) else renamed.get(value, value)


def follow_chain_order(rig: Object, removed: bool = False) -> None:
    """Animation names a chain by its index: move curves and drivers along with their chains."""
    chains = settings_of(rig).chains
    if not removed and all(chain.known_index == index for index, chain in enumerate(chains)):
        return
    moved = {chain.known_index: index for index, chain in enumerate(chains) if chain.known_index >= 0}
    newcomers = {index for index, chain in enumerate(chains) if chain.known_index < 0} - set(moved)
    collections = [owner.fcurves for owner in versions.played_channels(rig)]
    for curves in collections + ([rig.animation_data.drivers] if rig.animation_data else []):
        for curve in list(curves):
            match = _CHAIN_PATH.match(curve.data_path)
            if match and int(match[1]) in moved:
                curve.data_path = f"surefoot.chains[{moved[int(match[1])]}]{match[2]}"
            elif match and int(match[1]) not in newcomers:
                curves.remove(curve)
    for index, chain in enumerate(chains):
        chain.known_index = index


def bring_up_to_date(rig: Object, thorough: bool = False) -> None:
    """Run before each job. `thorough` also looks for renames that no chain's own setting shows."""
    touch_reference(rig)
    stale = {owner for group, name, owner in _references(rig) if _is_stale(owner, getattr(group, name))}
    for armature in stale | ({rig} if thorough else set()):
        follow_renames(armature)
    follow_chain_order(rig)
    stamp_format(rig)


def touch_reference(ob: Object) -> None:
    """Blender 5.2 saves an override's edits only under groups that exist in the library; reading makes them."""
    reference = cast(Object, ob.override_library.reference) if ob.override_library else None
    if reference is not None:
        bones = reference.pose.bones if reference.pose else ()
        for settings in (settings_of(reference), *(settings_of(bone) for bone in bones)):
            for name in settings.bl_rna.properties.keys():  # noqa: SIM118
                getattr(settings, name)
