"""The drivers of a control rig that only pass on its switches. While those hold still, so does all that they set."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from bpy.types import FCurve, Object, Scene

from ..keys import keytable
from ..scene.dependencies import Dependencies, split_path
from ..scene.evaluation import go_to
from ..scene.versions import active_curves

_CUSTOM = re.compile(r'\["(?:[^"\\]|\\.)*"\]')
_BY_NUMBER = re.compile(r"constraints\[\d")  # such a path would lead elsewhere once a constraint has gone
_NAME = re.compile(r"\b[A-Za-z_]\w*\b(?!\s*\()")
_SETTINGS = (".influence", ".weight", ".mute", ".enabled")
_OFF = (("influence", 0), ("mute", True), ("enabled", False))
_WORDS = frozenset({"if", "else", "and", "or", "not", "True", "False", "pi"})


@dataclass(frozen=True)
class Settled:
    """The drivers of `paths` were taken off a copy of a rig, while its `switches` had these values, by path."""

    paths: frozenset[str]
    switches: dict[str, Any]

    def holds_for(self, rig: Object) -> bool:
        return not self.paths or (
            _steady_values(rig, self.switches) == self.switches
            and self.paths.isdisjoint(curve.data_path for curve in active_curves(rig))
        )


def settle(copy: Object, stage: Scene) -> Settled:
    """Take the steady drivers off a rig's `copy`, with the constraints that they switch off. What they set stays."""
    keyed = {curve.data_path for curve in active_curves(copy)}
    drivers = copy.animation_data.drivers
    read = {curve: _switches(copy, curve) for curve in drivers if _is_switched(curve) and curve.data_path not in keyed}
    switches = _steady_values(copy, {path for paths in read.values() for path in paths})
    if not (steady := [curve for curve, paths in read.items() if paths and paths <= switches.keys()]):
        return Settled(frozenset(), {})
    go_to(stage, stage.frame_current)
    shown = copy.evaluated_get(stage.view_layers[0].depsgraph)
    values = {curve.data_path: shown.path_resolve(curve.data_path) for curve in steady if curve.driver.is_valid}
    for curve in [curve for curve in steady if curve.data_path in values]:
        drivers.remove(curve)
    off, others = set[str](), [curve.data_path for curve in drivers]
    for path, value in values.items():
        owner, _, name = path.rpartition(".")
        setattr(constraint := copy.path_resolve(owner), name, value)
        if (name, value) in _OFF and not (name == "influence" and constraint.type.endswith("IK")):
            off.add(owner)
    is_numbered = any(_BY_NUMBER.search(path) for path in (*values, *others, *keyed))
    for owner in () if is_numbered else off:
        if not any(path.startswith(owner) for path in others):
            copy.pose.bones[split_path(owner)[0]].constraints.remove(copy.path_resolve(owner))
    return Settled(frozenset(values), switches)


def _steady_values(rig: Object, paths: Collection[str]) -> dict[str, Any]:
    """For those custom properties with these paths that play one value on every frame, that value."""
    if not paths or not Dependencies().plays_curves(rig):
        return {}
    curves = {curve.data_path: curve for curve in active_curves(rig) if not (curve.mute or curve.is_empty)}
    values = {}
    for path in set(paths) - {curve.data_path for curve in rig.animation_data.drivers}:
        if path not in curves:
            values[path] = rig.path_resolve(path)
        elif _is_level(curves[path]):
            values[path] = curves[path].evaluate(0)
    return values


def _is_level(curve: FCurve) -> bool:
    keys = keytable.read_keys(curve)
    return not keytable.changes(curve) and (len(keys) == 1 or bool((keys[:, [6, 8]] == keys[0, 1]).all()))


def _is_switched(curve: FCurve) -> bool:
    bone, rest = split_path(curve.data_path)
    is_switch = bool(bone) and rest.startswith("constraints") and rest.endswith(_SETTINGS)
    return is_switch and curve.is_valid and curve.driver.is_valid and not curve.mute


def _switches(ob: Object, curve: FCurve) -> set[str]:
    """The paths of the custom properties that a driver reads, or none if it reads anything else."""
    driver, paths = curve.driver, set()
    if driver.type == "SCRIPTED":
        names = set(_NAME.findall(driver.expression)) - _WORDS
        if not driver.is_simple_expression or not names <= set(driver.variables.keys()):
            return set()
    for variable in driver.variables:
        target = variable.targets[0]
        if variable.type != "SINGLE_PROP" or target.id != ob or not _is_custom(ob, target.data_path):
            return set()
        paths.add(target.data_path)
    return paths


def _is_custom(ob: Object, path: str) -> bool:
    """Whether it is a custom property with one value. That of an enum reads as its name."""
    try:
        return bool(_CUSTOM.fullmatch(split_path(path)[1])) and isinstance(ob.path_resolve(path), int | float | str)
    except ValueError:
        return False
