"""Chooses how a rig is posed: by its bones, or through its controls."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Object, Scene

from ...maths.vectors import Array
from ..controls.roster import Roster
from ..creature.physique import physique_of
from ..scene.dependencies import Dependencies
from ..settings.access import settings_of
from .control_puppet import ControlPuppet
from .figure import Figure
from .pins import Grip, pins_of
from .puppet import BarePuppet, Puppet


def is_steered(roster: Roster, grips: Sequence[Grip]) -> bool:
    """Whether these grips, or the rig's pins, can only be moved through controls."""
    return any(roster.needs_controls(grip.bone) for grip in (*grips, *pins_of(roster.rig)))


def puppet_for(
    scene: Scene,
    rig: Object,
    grips: Sequence[Grip],
    dependencies: Dependencies,
    frames: Array | None = None,
    feet: Sequence[Grip] = (),
) -> Puppet:
    """For `frames` (F,), or for the pose as it stands. `feet` count as pins too, unless a grip is on them."""
    roster, pins = Roster(rig, dependencies), pins_of(rig)
    feet = [foot for foot in feet if all(foot.bone != pin.bone for pin in pins)]
    figure = Figure(roster, physique_of(scene, rig) if settings_of(rig).use_anatomy else None, frames is None)
    if is_steered(roster, [*grips, *feet]):
        return ControlPuppet(scene, figure, grips, pins, feet, frames)
    gripped = {above for grip in grips for above in roster.skeleton.ancestors(grip.bone)}
    return BarePuppet(figure, grips, [*(foot for foot in feet if foot.bone not in gripped), *pins], dependencies)
