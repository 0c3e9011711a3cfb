"""All that is particular to one rig generator. Controls themselves are found by probing, on any rig.

To support another generator, add it to `GENERATORS`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from bpy.types import Object

from ...errors import Code, SurefootError
from ..scene.channels import Place


@dataclass(frozen=True)
class Generator:
    """What a generator's rigs need, beyond what probing shows.

    switches: custom properties of bones, at the values that make limbs follow their IK controls without stretching.
    leg_switch: the one of those that Plant requires, on bones with `leg_word` in their names.
    mechanism: prefixes of bones that are not for animators.
    deforming_twin: deforming bones may hang from bones with the first prefix, which stand for those with the second.
    """

    switches: Mapping[str, float]
    leg_switch: str
    leg_word: str
    mechanism: tuple[str, ...]
    deforming_twin: tuple[str, str]


RIGIFY = Generator({"IK_FK": 0.0, "IK_Stretch": 0.0}, "IK_FK", "thigh", ("ORG-", "MCH-"), ("ORG-", "DEF-"))
GENERATORS = (RIGIFY,)


def switches_of(rig: Object) -> list[tuple[Place, str, float]]:
    """Each switch's bone and name, and the value that it should have."""
    switches = [switch for generator in GENERATORS for switch in generator.switches.items()]
    return [
        (Place(rig, bone.name), name, value)
        for bone in rig.pose.bones
        for name, value in switches
        if bone.get(name) is not None
    ]


def check_legs_follow_controls(rig: Object) -> None:
    for place, name, value in switches_of(rig):
        on_leg = any(name == kind.leg_switch and kind.leg_word in place.bone for kind in GENERATORS)
        if on_leg and place.owner[name] != value:
            raise SurefootError(
                f"{name} is not {value:g} on {place}, so that leg does not follow its control. Switch it to IK.",
                Code.OVERRULED,
            )


def is_mechanism(bone: str) -> bool:
    return any(bone.startswith(generator.mechanism) for generator in GENERATORS)


def stands_for(bone: str) -> list[str]:
    """The bone, and the deforming ones that it may stand for as a parent."""
    return [bone, *(bone.replace(*generator.deforming_twin) for generator in GENERATORS)]
