"""Adding and removing what a chain keeps out of."""

from __future__ import annotations

from bpy.types import Object, PoseBone
from mathutils import Matrix, Vector

from ..errors import Code, SurefootError
from ..rig.ik.chain_plan import chain_index
from ..rig.joints.links import tip_point, world_frame
from ..rig.joints.lookup import joint_path, joints_above
from ..rig.overlays.guides import new_empty
from ..rig.scene.evaluation import layer_of, scene_of
from ..rig.settings.access import settings_of
from ..rig.settings.lists import remove_item
from ..rig.settings.posing import SHAPES
from .preflight import preflight
from .report import Report

_RADIUS = 0.2  # of the chain's length


def add_keep_out(
    rig: Object,
    *,
    chain: str | int | None = None,
    shape: str = "SPHERE",
    target: Object | None = None,
    bone: str = "",
    radius: float | None = None,
) -> Report:
    """Give a chain, the active one by default, a SPHERE, CAPSULE, BONE or FLOOR to keep out of.

    A sphere or capsule with no `target` gets an empty at the 3D cursor. `bone` defaults to the trunk bone that the
    limb hangs from, and `radius` to a fifth of the chain's length.
    """
    preflight(rig, of_joints=True)
    settings, labels = settings_of(rig).chains[chain_index(rig, chain)], {item[0]: item[1] for item in SHAPES}
    subject, scene = f"Chain '{settings.name}'", scene_of(rig)
    bones = joint_path(rig, settings.root, settings.tip, subject)
    if shape not in labels:
        raise SurefootError(
            f"{subject} cannot keep out of a {shape!r}. Use one of {', '.join(labels)}.", Code.BAD_OBSTACLE
        )
    if radius is not None and not 0 <= radius < float("inf"):
        raise SurefootError(
            f"{subject}: an obstacle cannot have the radius {radius}. Give a length.", Code.BAD_OBSTACLE
        )
    if shape == "BONE" and rig.type != "ARMATURE":
        raise SurefootError(f"{subject} is of objects, and has no bone to avoid. Use a capsule.", Code.BAD_OBSTACLE)
    if shape == "BONE":
        above = joints_above(bones[0])
        bone = bone or next((b.name for b in [*(b for b in above if len(b.children) > 1), *above]), "")
        if bone not in rig.pose.bones or bones[0] in (rig.pose.bones[bone], *rig.pose.bones[bone].parent_recursive):
            raise SurefootError(
                f"{subject} cannot keep out of bone '{bone}'. Name a bone that it does not move.", Code.BAD_OBSTACLE
            )
    layer_of(scene).update()
    last = bones[-1]
    tip = (
        Vector((0, last.bone.length * settings.use_tail, 0))
        if isinstance(last, PoseBone)
        else tip_point(settings, last)
    )
    points = [*(world_frame(joint).translation for joint in bones), world_frame(bones[-1]) @ tip]
    size = _RADIUS * sum((b - a).length for a, b in zip(points, points[1:], strict=False))
    entry = settings.keep_out.add()
    entry.name, entry.shape, entry.bone = bone or labels[shape], shape, bone
    entry.radius, entry.length = size if radius is None else radius, 2 * size
    if target is None and shape in ("SPHERE", "CAPSULE"):
        target = new_empty(scene, rig, f"Keep Out {settings.name}", "PLAIN_AXES", entry.radius)
        target.matrix_world = Matrix.Translation(scene.cursor.location)
    entry.target = target
    settings.active_keep_out = len(settings.keep_out) - 1
    return Report(f"{subject} keeps out of '{entry.name}'")


def remove_keep_out(rig: Object, *, chain: str | int | None = None, obstacle: str | int | None = None) -> Report:
    """Remove one of a chain's obstacles, the active one by default. Its object stays."""
    preflight(rig, of_joints=True)
    settings = settings_of(rig).chains[chain_index(rig, chain)]
    return Report(f"Removed obstacle '{remove_item(settings, 'keep_out', 'active_keep_out', obstacle)}'")
