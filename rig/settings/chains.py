"""`Object.surefoot.chains[i]`."""

from math import pi, radians

from bpy.types import Context, Object, PropertyGroup

from ...solvers.chain import Options
from ..joints.parts import remember_parts
from ..scene.channels import holder_of
from .bones import weight
from .format import stamp_format
from .lists import keep_name_unique
from .posing import KeepOutSettings
from .properties import (
    Floats,
    Items,
    angle,
    choice,
    collection,
    length,
    number,
    object_of,
    pointer,
    share,
    stored,
    switch,
    text,
    vector,
    whole,
)
from .references import follow_chain_order, remember_bone

GOALS = (
    ("REACH", "Reach", "Bring the tip to the target", 0),
    ("AIM", "Look At", "Point the tip at the target, as a head, a turret or a lamp", 1),
    ("CURVE", "Lie Along", "Lay all the bones along the target, which is a curve", 2),
)
SOLVERS = (
    ("AUTO", "Auto", "Two-Bone for a limb with one knee or elbow, otherwise Damped Least Squares", 0),
    ("CCD", "CCD", "Cyclic coordinate descent: the joints near the tip turn most", 1),
    ("FABRIK", "FABRIK", "Forward and backward reaching: the chain is drawn along like a rope", 2),
    ("TWO_BONE", "Two-Bone", "Exact: bends one joint and turns the root; other joints keep their pose", 3),
    ("DLS", "Damped Least Squares", "Shares the turn among all joints, and is steady at full stretch", 4),
)


def _remember_bones(chain: "ChainSettings", context: Context) -> None:
    rig = holder_of(chain)
    named = (
        (rig, chain.root),
        (rig, chain.tip),
        (chain.target, chain.subtarget),
        (chain.pole_target, chain.pole_subtarget),
    )
    for armature, bone in named:
        remember_bone(armature, bone)
    if rig.type != "ARMATURE":
        remember_parts(rig, (chain.root, chain.tip))
    if chain.tip:
        keep_name_unique(chain, context)
    follow_chain_order(rig)
    stamp_format(rig)


def _show_change(chain: "ChainSettings", _context: Context) -> None:
    """Set from a script, a property with no update would not reach the evaluated object, where it is read."""
    holder_of(chain).update_tag(refresh={"OBJECT"})


@stored
class ChainSettings(PropertyGroup):
    name: str = text("Name", "The chain's name in lists and reports", update=keep_name_unique)
    enabled: bool = switch("Enabled", "Include this chain when solving and baking", True)
    influence: float = share(
        "Influence",
        "Blend from the bones' own pose at 0 to the solved one at 1",
        1,
        options={"ANIMATABLE"},
        update=_show_change,
    )
    root: str = text("Root", "The first bone or object that moves", update=_remember_bones)
    tip: str = text("Tip", "The last bone or object of the chain", update=_remember_bones)
    use_tail: bool = switch("Use Tail", "Reach with the tip's tail. Off: with its head, as for a hand or foot", True)
    use_far_end: bool = switch("Far End", "In a chain of objects: reach with the far end of the tip's bounds")
    tip_offset: Floats = vector(
        "Tip Point", "In a chain of objects: the point that reaches, in the tip's own space", subtype="TRANSLATION"
    )
    goal: str = choice("Goal", "What the chain does with its target", GOALS)
    aim_axis: Floats = vector(
        "Aim Axis", "What points at the target, in the tip's rest frame. Zero: a head's face, else Y", subtype="XYZ"
    )
    use_upright: bool = switch("Upright", "Keep the tip from tilting sideways as it aims", True)
    lag: float = number(
        "Lag",
        "In a bake, the seconds by which the chain trails its motion before it overshoots and settles. 0 is rigid",
        min=0,
        max=60,
        soft_max=1,
        step=1,
        unit="TIME_ABSOLUTE",
    )
    target: Object = pointer("Target", "What the chain reaches for, looks at or lies along", update=_remember_bones)
    subtarget: str = text("Target Bone", "The bone of the target to reach for", update=_remember_bones)
    use_rotation: bool = switch("Rotation", "Give the tip the target's world rotation too")
    use_roll: bool = switch("Share Roll", "Spread a hand's roll along the forearm and its twist bones", True)
    pole_target: Object = pointer("Pole", "The object that the knee or elbow points at", update=_remember_bones)
    pole_subtarget: str = text("Pole Bone", "The bone of the pole object to point at", update=_remember_bones)
    pole_offset: float = angle(
        "Pole Offset", "Turn the bend this far past the pole, about the line from root to target"
    )
    solver: str = choice("Solver", "How the pose is found", SOLVERS)
    iterations: int = whole(
        "Iterations", "The most steps that the chosen solver may take", Options.iterations, min=1, max=10_000
    )
    tolerance: float = length(
        "Tolerance",
        "The gap that counts as reached. 0 means a ten-thousandth of the chain's length",
        precision=5,
        step=0.01,
    )
    angle_tolerance: float = angle(
        "Angle Tolerance", "The rotation error that counts as reached", radians(0.05), radians(0.001), pi, precision=3
    )
    use_finish: bool = switch("Finish", "Where the solver stalls, go on with damped least squares and restarts", True)
    softness: float = share(
        "Softness", "Ease into full stretch over this share of the chain's length, so the knee does not snap"
    )
    stretch: float = share("Stretch", "Scale the chain up by at most this share to reach a far target")
    weight: float = weight("Weight", "How hard this chain pulls on the bones that it shares with other chains")
    keep_out: Items[KeepOutSettings] = collection(
        "Keep Out", "What the chain stays outside of, as far as its target lets it", KeepOutSettings
    )
    active_keep_out: int = whole("Active Obstacle", "The obstacle shown in the panel", min=0)
    thickness: float = length("Limb Radius", "How far the chain's bones stay from its obstacles")

    trace: Object = object_of(
        ("CURVE", "FONT"), "Trace", "A curve or text to follow at even speed, in place of the target"
    )
    trace_start: int = whole("Start", "The frame on which tracing begins", 1)
    trace_end: int = whole(
        "End", "The frame on which tracing ends. If it is not after the start, the scene's range is used"
    )
    trace_lift: float = share("Lift", "How far the tip rises between splines, as a share of the chain's length", 0.03)
    use_trace_normal: bool = switch("Hold to Normal", "Point the tip bone straight into the surface")
    trace_surface: Object = object_of(
        ("MESH",), "Surface", "The mesh whose normals are used. Without one: the curve's own Z axis"
    )

    last_result: str = text("Last Result", "What the last solve or bake of this chain came to")
    last_reached: bool = switch("Reached", "Whether the last solve or bake of this chain met its target", True)
    known_index: int = whole(
        "Known Index", "The place in the list that this chain's animation refers to", -1, options={"HIDDEN"}
    )
