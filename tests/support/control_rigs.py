"""Control rigs as animators build them by hand, and what a job changed on one."""

import numpy as np
from kit import edit
from mathutils import Vector

from surefoot.examples.building import BoneSpec, armature

FEET = ["foot.L", "foot.R"]


def _skeleton():
    specs = [
        BoneSpec("root", "", (0, 0, 0), (0, 0.4, 0)),
        BoneSpec("hips", "root", (0, 0, 0.95), (0, 0, 1.1)),
        BoneSpec("belly", "hips", (0, 0, 1.1), (0, 0.01, 1.28)),
        BoneSpec("chest", "belly", (0, 0.01, 1.28), (0, 0, 1.5)),
        BoneSpec("neck", "chest", (0, 0, 1.5), (0, -0.02, 1.6)),
        BoneSpec("head", "neck", (0, -0.02, 1.6), (0, -0.02, 1.8)),
    ]
    leg = [(0.1, 0, 0.92), (0.1, -0.04, 0.5), (0.1, 0, 0.08), (0.1, -0.13, 0.02), (0.1, -0.2, 0.02)]
    arm = [(0.18, 0, 1.45), (0.45, 0.04, 1.45), (0.72, 0, 1.45), (0.82, 0, 1.45)]
    for side, x in (("L", 1), ("R", -1)):
        for top, names, points in (("hips", "thigh shin foot toe", leg), ("chest", "arm forearm hand", arm)):
            own, ends = [f"{name}.{side}" for name in names.split()], np.multiply(points, (x, 1, 1)).tolist()
            specs += map(BoneSpec, own, [top, *own], ends, ends[1:])
    return armature("Rig", specs)


def hand_built(style="plain"):
    """A person whose legs and arms have IK controls and poles, and whose trunk is posed by its own bones.

    "deforming": the controls were left deforming. "loose": the feet hang from their controls. "switched": each
    control's `fk` turns its constraints off. "child of": controls follow the root by a constraint.
    """
    rig = _skeleton()
    limbs = [(f"{end}.{side}", way) for end, way in (("foot", -1), ("hand", 1)) for side in "LR"]
    middles = {end: rig.pose.bones[end].parent.name for end, _ in limbs}

    def add_controls(bones):
        bones["root"].use_deform = style == "deforming"
        for end, way in limbs:
            control, pole = bones.new(f"ik_{end}"), bones.new(f"pole_{end}")
            control.head, control.tail, control.roll = bones[end].head, bones[end].tail, bones[end].roll
            pole.head = bones[end].parent.head + Vector((0, 0.6 * way, 0))
            pole.tail = pole.head + Vector((0, 0, 0.1))
            for bone in (control, pole):
                bone.parent, bone.use_deform = None if style == "child of" else bones["root"], style == "deforming"
            if style == "loose" and end in FEET:
                bones[end].use_connect, bones[end].parent = False, control

    edit(rig, add_controls)
    for end, _ in limbs:
        control, middle = rig.pose.bones[f"ik_{end}"], rig.pose.bones[middles[end]]
        made = [middle.constraints.new("IK")]
        reach = made[0]
        reach.chain_count, reach.pole_target, reach.pole_subtarget = 2, rig, f"pole_{end}"
        side = middle.parent.bone.matrix_local.inverted() @ rig.data.bones[f"pole_{end}"].head_local
        reach.pole_angle = np.arctan2(side.z, side.x)
        if rig.pose.bones[end].parent == middle:
            made.append(rig.pose.bones[end].constraints.new("COPY_ROTATION"))
        control["fk"] = 0.0
        for constraint in made:
            constraint.target, constraint.subtarget = rig, control.name
            if style == "switched":
                driver = constraint.driver_add("influence").driver
                target = driver.variables.new().targets[0]
                target.id, target.data_path = rig, f'pose.bones["{control.name}"]["fk"]'
                driver.expression = "1 - var"
        if style == "child of":
            follow = control.constraints.new("CHILD_OF")
            follow.target, follow.subtarget = rig, "root"
    return rig


def switch(rig, value):
    """Set all limbs to IK (0) or FK (1)."""
    for bone in rig.pose.bones:
        for name in {"fk", "IK_FK"}.intersection(bone.keys()):
            bone[name] = float(value)
    rig.update_tag()


def switches(rig):
    return {
        (b.name, name): value for b in rig.pose.bones for name, value in b.items() if isinstance(value, int | float)
    }


def posed(rig):
    """The bones that are not at rest."""
    return {bone.name for bone in rig.pose.bones if not np.allclose(bone.matrix_basis, np.eye(4), atol=1e-6)}


def reset(rig):
    """Rigify leaves some of its mechanism posed, to say which way a leg bends."""
    for bone in (bone for bone in rig.pose.bones if not bone.name.startswith("MCH-")):
        bone.matrix_basis.identity()
        bone.surefoot.pin = "NONE"
