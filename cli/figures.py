"""A job's report as plain data, and held to the thresholds."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict, is_dataclass
from typing import Any

from bpy.types import Object

from .. import api
from ..files.document import Document
from ..jobs.parts.footing import Footing
from ..jobs.report import frames_text, length_text
from ..rig.settings.access import settings_of
from .settings import world_length

_MOST_FAULTS = 20
_FEET = ("slide", "penetration", "float")


def figures_of(report: api.Report) -> dict[str, Any]:
    """Lengths are in scene units, and angles in radians."""
    figures: dict[str, Any] = {}
    for name, value in vars(report).items():
        if isinstance(value, Footing):
            worst = {f"worst_{kind}": getattr(value, f"worst_{kind}") for kind in _FEET}
            worst |= {f"{name}_share": length / (value.leg_length or 1) for name, length in worst.items()}
            faults = [asdict(fault) for fault in value.faults if fault.amount > 1e-3 * value.leg_length]
            sizes = {"leg_length": value.leg_length, "contacts": value.contacts, "groundless": value.groundless}
            figures[name] = (
                sizes | worst | {"faults": faults[:_MOST_FAULTS], "footfalls": list(map(asdict, value.footfalls))}
            )
        elif name != "chains" and isinstance(value, tuple) and any(map(is_dataclass, value)):
            figures[name] = list(map(asdict, value))
        elif name not in ("summary", "warnings", "action", "chains"):
            figures[name] = value
    return figures | ({"chains": [asdict(chain) for chain in report.chains]} if report.chains else {})


def missed_thresholds(document: Document, rig: Object, report: Any, options: Namespace) -> list[str]:
    measured = []  # each threshold's name, the worst amount, where that is, and the length that a % is of
    if hasattr(report, "footing"):
        footing = report.footing
        for kind in _FEET:
            worst = [fault for fault in footing.faults if fault.kind == kind.upper()][:1]
            measured += [(kind, f.amount, f"'{f.leg}' on frame {f.frame}", footing.leg_length) for f in worst]
    measured += [("gap", chain.worst_gap, f"chain '{chain.name}'", 0.0) for chain in report.chains]
    if isinstance(report, api.HoldReport | api.PickUpReport):
        measured.append(("gap", report.worst_gap, "a hand" if isinstance(report, api.PickUpReport) else "a hold", 0.0))
    if isinstance(report, api.DragReport):
        measured.append(("gap", report.gap, "a drag", 0.0))
    missed = []
    if getattr(options, "max_gap", None):  # an aim has no gap, so any miss counts
        chains = [settings_of(rig).chains[chain.name] for chain in report.chains if not chain.reached]
        missed += [f"Missed --max-gap: chain '{c.name}', {c.last_result}" for c in chains if c.goal == "AIM"]
    if getattr(options, "max_float", None) and report.footing.groundless:
        missed.append(
            f"Missed --max-float: a foot is down with no ground near on {frames_text(report.footing.groundless)}"
        )
    for kind, amount, where, leg in measured:
        given = getattr(options, f"max_{kind}", None)
        if given and not amount <= world_length(document, given, leg):
            share = f", {amount / leg:.2%} of a leg" if leg else ""
            found = f"{length_text(document.scene, amount)}{share}"
            missed.append(f"Missed --max-{kind} {given[0]:g}{given[1]}: {found}, at {where}")
    return missed
