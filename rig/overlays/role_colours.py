"""The colours in which the overlay and its legend show the bones' roles."""

from __future__ import annotations

from bpy.types import Object

from ...skeleton.anatomy.roles import Role
from ..creature.anatomy import read_anatomy
from ..settings.access import settings_of
from ..settings.references import creature_references

# Neighbours along a limb differ most. Legs are cool, arms warm, and what Walk leaves alone is grey.
ROLE_COLOURS = {
    Role.PELVIS: (1.0, 1.0, 1.0),
    Role.SPINE: (1.0, 0.9, 0.55),
    Role.NECK: (0.75, 0.6, 0.3),
    Role.HEAD: (1.0, 0.6, 0.75),
    Role.GIRDLE: (0.65, 0.4, 0.95),
    Role.UPPER_ARM: (1.0, 0.2, 0.15),
    Role.FOREARM: (1.0, 0.6, 0.1),
    Role.HAND: (1.0, 0.95, 0.1),
    Role.FINGER: (0.75, 0.7, 0.35),
    Role.THIGH: (0.15, 0.4, 1.0),
    Role.SHIN: (0.2, 0.85, 1.0),
    Role.HOCK: (0.0, 0.6, 0.55),
    Role.FOOT: (0.2, 0.95, 0.25),
    Role.TOE: (0.75, 1.0, 0.6),
    Role.TAIL: (1.0, 0.25, 0.85),
    Role.WING: (0.65, 0.75, 1.0),
    Role.TWIST: (0.6, 0.45, 0.45),
    Role.HANGING: (0.55, 0.55, 0.55),
    Role.HELPER: (0.5, 0.65, 0.55),
    Role.ROOT: (0.5, 0.65, 0.55),
}
_last: dict[tuple[object, ...], dict[str, Role]] = {}


def roles_of(rig: Object) -> dict[str, Role]:
    """Kept from one redraw to the next, until a bone or a setting changes."""
    settings = settings_of(rig)
    key = (
        rig.name,
        *((bone.name, bone.bone.use_deform, bone.bone.head_local[:]) for bone in rig.pose.bones),
        *(getattr(group, name) for group, name, _ in creature_references(rig)),
        *(leg.pointed for leg in settings.legs),
        len(settings.body.stance),
        settings.body.forward[:],
    )
    if key not in _last:
        _last.clear()
        anatomy = read_anatomy(rig)
        _last[key] = anatomy.roles if anatomy else {}
    return _last[key]
