"""`PoseBone.surefoot`, and the solver's limit that it and the bone's own IK settings amount to."""

from math import inf, pi, radians
from typing import Any

import numpy as np
from bpy.types import Context, Object, PoseBone, PropertyGroup
from mathutils import Euler, Matrix, Vector

from ...errors import Code, SurefootError
from ...solvers.limits import FIXED, FREE, Limit
from ..scene.channels import holder_of
from .access import settings_of
from .format import stamp_format
from .properties import Floats, angle, choice, number, pointer, stored, switch, text, vector

LIMITS = (
    ("BONE", "Bone's Own", "Obey the locks, limits and stiffness in the bone's Inverse Kinematics panel", 0),
    ("CONE", "Cone", "Swing within four angles, and twist within a range", 1),
    ("HINGE", "Hinge", "Turn about one axis, within a range", 2),
    ("FIXED", "Fixed", "Keep the bone's own pose", 3),
)
PINS = (
    ("NONE", "Free", "The joint goes wherever the bones above it take it", 0),
    ("POSITION", "Position", "The joint stays in place while others are dragged", 1),
    ("BOTH", "Position and Rotation", "The joint stays in place, and its bone keeps its rotation in the world", 2),
)
_ASKEW = radians(10)


def weight(label: str, tooltip: str) -> Any:
    return number(label, tooltip, 1.0, min=0.01, max=10, soft_min=0.1, soft_max=2, subtype="FACTOR")


def link_direction(bone: PoseBone) -> Vector:
    """In the bone's rest frame: towards the next joint of its chain, else towards its children, else along Y."""
    children = list(bone.children)
    rig = holder_of(bone)
    tips: list[PoseBone | None] = [rig.pose.bones.get(chain.tip) for chain in settings_of(rig).chains]
    chained = [child for child in children if any(tip and child in (tip, *tip.parent_recursive) for tip in tips)]
    to_local, along = bone.bone.matrix_local.inverted(), Vector((0, 1, 0))
    heads = [to_local @ child.bone.head_local for child in chained[:1] or children]
    link = sum(heads, Vector())
    if any(head.angle(along, pi) < _ASKEW for head in heads) or link.length < 1e-3 * bone.bone.length:
        return along
    return link.normalized()


def _turn_new_cone(settings: "BoneSettings", _context: Context) -> None:
    stamp_format(holder_of(settings))
    if settings.limit == "CONE" and not settings.is_property_set("cone_rotation"):
        bone = next(bone for bone in holder_of(settings).pose.bones if settings_of(bone) == settings)
        settings.cone_rotation = Vector((0, 1, 0)).rotation_difference(link_direction(bone)).to_euler()


@stored
class BoneSettings(PropertyGroup):
    limit: str = choice("Limit", "How this bone may turn in a chain", LIMITS, update=_turn_new_cone)
    cone_x_min: float = angle("X Min", "The widest swing about -X", radians(-45), high=0)
    cone_x_max: float = angle("X Max", "The widest swing about +X", radians(45), low=0)
    cone_z_min: float = angle("Z Min", "The widest swing about -Z", radians(-45), high=0)
    cone_z_max: float = angle("Z Max", "The widest swing about +Z", radians(45), low=0)
    cone_rotation: Floats = vector(
        "Turn Cone", "Turn the cone, for a bone whose Y axis does not run along the limb", subtype="EULER"
    )
    twist_min: float = angle("Twist Min", "The lowest twist about the bone", -pi)
    twist_max: float = angle("Twist Max", "The highest twist about the bone", pi)
    hinge_axis: Floats = vector("Axis", "The hinge's axis, in the bone's rest frame", (1, 0, 0), subtype="XYZ")
    hinge_min: float = angle("Min", "The hinge's lowest angle", -pi, -2 * pi, 2 * pi)
    hinge_max: float = angle("Max", "The hinge's highest angle", pi, -2 * pi, 2 * pi)
    pole_target: Object = pointer("Joint Pole", "An object that pulls this bone's head towards it, in a long chain")
    pin: str = choice("Pin", "What stays as it is while other joints are dragged or held", PINS)
    use_pin_tail: bool = switch("At Tail", "Pin the bone's tail. Off: its head, as for a hand or foot")
    pin_weight: float = weight("Weight", "How hard this pin holds when pins cannot all be kept")

    known_as: str = text("Known As", "The name that settings refer to this bone by", options={"HIDDEN"})
    unplanted: str = text(
        "Unplanted", "As JSON: the values that the last plant's keys took over from", options={"HIDDEN"}
    )
    former_names: str = text("Former Names", "As JSON: what the bone was called before", options={"HIDDEN"})
    is_blended: bool = switch("Blended", "The pose is a blend or stretch of the one below", options={"HIDDEN"})
    posed_from: Floats = vector("Posed From", "Rotation and scale before the last solve", [0] * 7, options={"HIDDEN"})
    posed_to: Floats = vector("Posed To", "Rotation and scale after the last solve", [0] * 7, options={"HIDDEN"})


def read_limit(bone: PoseBone) -> Limit:
    settings = settings_of(bone)
    kind = settings.limit
    if kind == "FIXED":
        return FIXED
    stiffness = (bone.ik_stiffness_x, bone.ik_stiffness_y, bone.ik_stiffness_z)
    if kind == "BONE":
        return _own_limit(bone, stiffness)
    name = "hinge" if kind == "HINGE" else "twist"
    low, high = getattr(settings, f"{name}_min"), getattr(settings, f"{name}_max")
    if not low <= high:
        raise SurefootError(
            f"The {name} range of bone '{bone.name}' ends before it starts. Swap its Min and Max.", Code.BAD_LIMIT
        )
    if kind == "HINGE":
        if not settings.hinge_axis.length > 0:
            raise SurefootError(
                f"The hinge of bone '{bone.name}' has no axis. Set one, such as (1, 0, 0).", Code.BAD_LIMIT
            )
        axis = settings.hinge_axis.normalized()
        return Limit.hinge(axis, low, high, sum(a * a * s for a, s in zip(axis, stiffness, strict=True)))
    turned = any(settings.cone_rotation)
    frame = _exact(Euler(settings.cone_rotation).to_matrix()) if turned else None
    return Limit(
        (settings.cone_x_min, low, settings.cone_z_min),
        (settings.cone_x_max, high, settings.cone_z_max),
        frame,
        stiffness,
    )


def write_limit(bone: PoseBone, limit: Limit) -> None:
    """Store a hinge or a cone."""
    settings, frame = settings_of(bone), np.eye(3) if limit.frame is None else limit.frame
    if limit.is_hinge:
        settings.limit, settings.hinge_axis = "HINGE", frame[:, 1]
        settings.hinge_min, settings.hinge_max = limit.low[1], limit.high[1]
        return
    settings.cone_rotation, settings.limit = Matrix(frame.tolist()).to_euler(), "CONE"
    settings.cone_x_min, settings.twist_min, settings.cone_z_min = limit.low
    settings.cone_x_max, settings.twist_max, settings.cone_z_max = limit.high


def _exact(matrix: object) -> np.ndarray:
    """Single precision leaves a rotation slightly scaled."""
    left, _, right = np.linalg.svd(np.array(matrix, float))
    return left @ right


def _own_limit(bone: PoseBone, stiffness: tuple[float, float, float]) -> Limit:
    locked = (bone.lock_ik_x, bone.lock_ik_y, bone.lock_ik_z)
    limited = (bone.use_ik_limit_x, bone.use_ik_limit_y, bone.use_ik_limit_z)
    if not any(locked + limited + stiffness):
        return FREE
    x, y, z = (
        (0.0, 0.0)
        if lock
        else (getattr(bone, f"ik_min_{axis}"), getattr(bone, f"ik_max_{axis}"))
        if limit
        else (-inf, inf)
        for axis, lock, limit in zip("xyz", locked, limited, strict=True)
    )
    if sum(locked) == 2:
        axis = locked.index(False)
        low, high = (x, y, z)[axis]
        return Limit.hinge(np.eye(3)[axis].tolist(), max(low, -pi), min(high, pi), stiffness[axis])
    return Limit((x[0], y[0], z[0]), (x[1], y[1], z[1]), None, stiffness)


def link_of(bone: PoseBone) -> Vector:
    """From the bone's head to the next joint, in its own space; imported tails point anywhere."""
    along, to_local = link_direction(bone), bone.bone.matrix_local.inverted()
    reaches = [along.dot(to_local @ child.head_local) for child in bone.bone.children]
    furthest = max(reaches, default=0.0)
    return along * (furthest if furthest > 1e-3 * bone.bone.length else bone.bone.length)
