"""Reads the marks on a walk's path: where the creature waits, and how it goes on from each."""

from __future__ import annotations

from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from bpy.types import Action, Object, Scene

from ...errors import Code, SurefootError
from ...locomotion.gait.manner import Amounts
from ...maths.signals import smooth
from ...maths.vectors import Array
from ...rig.scene.channels import Place
from ...rig.scene.dependencies import Dependencies
from ...rig.scene.motion import Wanted
from ...rig.scene.sampling import read_now
from ...rig.scene.validation import check_transforms
from ...rig.settings.access import settings_of
from ...rig.settings.locomotion import WalkSettings
from ...rig.settings.presets import MANNER, PRESETS

_ALL_THE_WAY = ("relax_hands",)
StyleKey = tuple[Action, Object | None]  # a clip, and the armature that it belongs to if that is another


@dataclass(frozen=True)
class Cue:
    """From that share of the path on, the walk has these `settings`, and looks at `face`. It `wait`s first."""

    at: float
    settings: WalkSettings
    wait: float = 0.0
    face: Object | None = None


def read_cues(rig: Object) -> list[Cue]:
    """The walk's own settings, and then its marks in the order of the path."""
    walk = settings_of(rig).walk
    cues, properties = [Cue(0.0, walk)], walk.bl_rna.properties
    values = {name: getattr(walk, name) for name in properties.keys()}  # noqa: SIM118
    for mark in sorted(walk.marks, key=lambda mark: mark.at):
        if not np.isfinite([mark.at, mark.wait, mark.speed]).all():
            raise SurefootError(
                f"A setting of '{mark.name}' of '{rig.name}' is not a number. Type it in again.", Code.BAD_OPTION
            )
        if mark.preset != "KEEP":
            values |= {name: properties[name].default for name in MANNER if name not in _ALL_THE_WAY}  # type: ignore[attr-defined]
            values |= {name: value for name, value in PRESETS[mark.preset].values.items() if name not in _ALL_THE_WAY}
        if mark.gait != "KEEP":
            values |= {"gait": mark.gait, "style": None, "more_styles": ()}
        if mark.style:
            values |= {"gait": "AUTO", "style": mark.style, "style_rig": mark.style_rig, "more_styles": ()}
        if mark.style or mark.gait != "KEEP":
            values |= {"speed": 0.0, "stride": 0.0, "cadence": 0.0}
        if mark.speed:
            values |= {"speed": mark.speed, "stride": 0.0, "cadence": 0.0}
        if mark.face and not mark.face.users_collection:
            raise SurefootError(
                f"A mark of '{rig.name}' faces '{mark.face.name}', which was deleted. Pick another.", Code.DELETED
            )
        cues.append(Cue(mark.at, cast(WalkSettings, SimpleNamespace(**values)), mark.wait, mark.face))
    return cues


def styles_in(settings: WalkSettings) -> list[StyleKey]:
    """The one that sets the natural speed comes first."""
    return list(dict.fromkeys((own.style, own.style_rig) for own in (settings, *settings.more_styles) if own.style))


def amounts_along(cues: list[Cue], which: Array, period: float) -> Amounts:
    """For frames that follow those of the cues (F,). One manner gives way to the next within a cycle."""
    amounts: dict[str, Any] = {}
    for trait in fields(Amounts):
        values = [getattr(cue.settings, trait.name) for cue in cues]
        amounts[trait.name] = smooth(np.array(values)[which], 0.6 * period) if np.ptp(values) else values[0]
    return Amounts(**amounts)


def places_of(scene: Scene, face: Object, frames: Array) -> Array:
    """(3, F), in the world."""
    motion = read_now(scene, Wanted({Place(face)}), frames, Dependencies())
    check_transforms("What a mark faces", motion, [], [Place(face)])
    return motion.world(Place(face)).widened(len(frames)).origin
