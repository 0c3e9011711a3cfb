"""The parts of a machine: the object that has the chains, and those parented below it."""

from __future__ import annotations

import json
from collections.abc import Iterable

import bpy
from bpy.types import Object

from ...errors import Code, SurefootError
from ...skeleton.skeleton import path_down
from ..settings.access import has_settings, settings_of
from ..settings.format import check_format
from .mounts import keep_rest, parts_above


def find_part(machine: Object, name: str) -> Object | None:
    part: Object | None = bpy.data.objects.get(name)
    return part if part is not None and machine in (part, *parts_above(part)) else None


def parts_of(machine: Object) -> list[Object]:
    return [machine, *(ob for ob in machine.children_recursive if machine in parts_above(ob))]


def part_path(machine: Object, root: str, tip: str, subject: str) -> list[Object]:
    """The parts from `root` down to `tip`. `subject` starts the message if there is no such path."""
    for role, name in (("root", root), ("tip", tip)):
        if not name:
            raise SurefootError(f"{subject} has no {role} object. Pick one.", Code.BAD_CHAIN)
        if find_part(machine, name) is None:
            raise SurefootError(
                f"{subject}: no object '{name}' hangs from '{machine.name}' by plain parenting. Pick its {role} again.",
                Code.NO_SUCH_BONE,
            )
    last = bpy.data.objects[tip]
    upwards = {part.name: part for part in (last, *parts_above(last))}
    parts = [upwards[name] for name in path_down(list(upwards), root, subject)]
    for part in parts:
        _check_part(part, subject)
    return parts


def _check_part(part: Object, subject: str) -> None:
    parent, fault = part.parent, ("", Code.OTHER)
    if part.library:
        fault = "is linked from a library. Make a library override of it", Code.LINKED
    elif part.rigid_body and part.rigid_body.type == "ACTIVE" and not part.rigid_body.kinematic:
        fault = "is a rigid body, which ignores keys. Tick Animated in its settings", Code.OVERRULED
    elif not all(part.delta_scale[:]):
        fault = "has a Delta Scale of zero. Give it another", Code.BAD_TRANSFORM
    elif parent and (part.parent_type.startswith("VERTEX") or getattr(parent.data, "use_path", False)):
        fault = f"rides the vertices or path of '{parent.name}'. Put an empty between them", Code.BAD_CHAIN
    if fault[0]:
        raise SurefootError(f"{subject}: '{part.name}' {fault[0]}.", fault[1])
    check_format(part)


def _names_had(part: Object) -> list[str]:
    return json.loads(settings_of(part).joint.former_names or "[]") if has_settings(part) else []


def remember_parts(machine: Object, names: Iterable[str]) -> None:
    """Leave each name on its part, where it stays through a rename and on a duplicate."""
    for name in names:
        if (part := find_part(machine, name)) and not part.library and name not in (had := _names_had(part)):
            settings_of(part).joint.former_names = json.dumps([*had, name])


def ready_parts(machine: Object) -> None:
    """Before each job: point the chains at their renamed or duplicated parts, and have those keep their rests."""
    for chain in settings_of(machine).chains:
        for role in ("root", "tip"):
            name = getattr(chain, role)
            named = find_part(machine, name)
            if name and (named is None or name not in _names_had(named)):
                heirs = [part for part in parts_of(machine) if name in _names_had(part)]
                if len(heirs) == 1:
                    setattr(chain, role, heirs[0].name)
    for part in chained_parts(machine):
        keep_rest(part)


def chained_parts(machine: Object) -> list[Object]:
    """Those on any of its chains."""
    parts = []
    for chain in settings_of(machine).chains:
        root, tip = find_part(machine, chain.root), find_part(machine, chain.tip)
        line = [tip, *parts_above(tip)] if tip else []
        parts += line[: line.index(root) + 1] if root in line else []
    return list(dict.fromkeys(parts))
