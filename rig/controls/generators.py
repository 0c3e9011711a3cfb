"""All that is particular to one rig generator. Controls themselves are found by probing, on any rig.

To support another generator, add it to `GENERATORS`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bpy.types import Object

from ...errors import Code, SurefootError
from ..scene.channels import Place
from ..scene.dependencies import Dependencies
from ..scene.versions import active_curves


@dataclass(frozen=True)
class Generator:
    """What a generator's rigs need, beyond what probing shows.

    switches: custom properties of bones, at the values that make limbs follow their IK controls without stretching.
    ik_switch: the one of those that chooses between IK and FK.
    mechanism: prefixes of bones that are not for animators.
    deforming_twin: deforming bones may hang from bones with the first prefix, which stand for those with the second.
    """

    switches: Mapping[str, float]
    ik_switch: str
    mechanism: tuple[str, ...] = ()
    deforming_twin: tuple[str, str] = ("", "")


RIGIFY = Generator({"IK_FK": 0.0, "IK_Stretch": 0.0}, "IK_FK", ("ORG-", "MCH-"), ("ORG-", "DEF-"))
AUTO_RIG_PRO = Generator({"ik_fk_switch": 0.0}, "ik_fk_switch")  # the Mixamo add-on's rigs have the same switch
GENERATORS = (RIGIFY, AUTO_RIG_PRO)


def switches_of(rig: Object) -> list[tuple[Place, str, float]]:
    """Each switch's bone and name, and the value that it should have."""
    switches = [switch for generator in GENERATORS for switch in generator.switches.items()]
    return [
        (Place(rig, bone.name), name, value)
        for bone in rig.pose.bones
        for name, value in switches
        if bone.get(name) is not None
    ]


def is_ik_switch(name: str) -> bool:
    return any(name == generator.ik_switch for generator in GENERATORS)


def check_legs_follow_controls(rig: Object, leg_bones: Iterable[str]) -> None:
    """Refuse a switch that these bones depend on, unless it says IK now and on all its keys."""
    read = Dependencies().properties_read([Place(rig, bone) for bone in leg_bones])
    curves = {curve.data_path: curve for curve in active_curves(rig)}
    for place, name, value in switches_of(rig):
        path = place.path(f'["{name}"]')
        if (rig, path) not in read or not is_ik_switch(name):
            continue
        curve = curves.get(path)
        keyed = [key.co.y for key in curve.keyframe_points] if curve else []
        if any(own != value for own in keyed or [place.owner[name]]):
            raise SurefootError(
                f"{name} is not {value:g} on {place}, so that leg does not follow its control. Switch it to IK.",
                Code.OVERRULED,
            )


def is_mechanism(bone: str) -> bool:
    return any(bone.startswith(generator.mechanism) for generator in GENERATORS)


def stands_for(bone: str) -> list[str]:
    """The bone, and the deforming ones that it may stand for as a parent."""
    return [bone, *(bone.replace(*generator.deforming_twin) for generator in GENERATORS)]
