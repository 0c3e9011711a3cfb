"""Setting chains up as an animator does, through the operators."""

import dataclasses

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    animate,
    arm,
    chain,
    cone,
    curve,
    degrees_apart,
    dist,
    edit,
    go,
    head,
    hinge,
    keys,
    mixamo,
    polyline,
    pose,
    real,
    refused,
    state,
    straight,
    tail,
    where,
    worst_gap,
)
from mathutils import Quaternion

from surefoot import api
from surefoot.examples.building import make_active
from surefoot.rig.scene import versions

ops = bpy.ops.surefoot


def select(rig, *names):
    make_active(rig)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        versions.select(bone, bone.name.removeprefix("mixamorig:") in names)


@pytest.mark.parametrize(
    "selection",
    [("LeftArm", "LeftForeArm", "LeftHand"), ("LeftArm", "LeftForeArm"), ("LeftArm", "LeftHand"), ("LeftHand",)],
)
@pytest.mark.every_blender
def test_an_imported_arm_from_selection_to_baked_keys(selection):
    rig = mixamo()
    select(rig, *selection)
    before = pose(rig)
    ops.add_chain()
    (added,) = rig.surefoot.chains
    assert (added.root, added.tip, added.use_tail) == ("mixamorig:LeftArm", "mixamorig:LeftHand", False)
    ops.solve()
    assert np.abs(pose(rig) - before).max() < 1e-6
    animate(added.target, "location", (1, 20), [where(added.target), (0.3, -0.3, 1.2)])
    ops.bake()
    assert worst_gap(rig, added) < 6e-5


def test_a_clean_rig_reaches_with_its_tail_and_two_limbs_make_two_chains():
    rig = straight(1, 1, 1, 1)
    api.add_chain(rig, bones=["b0", "b3"])
    assert rig.surefoot.chains[0].use_tail and dist(where(rig.surefoot.chains[0].target), tail(rig)) < 1e-6
    rig = mixamo()
    select(rig, "LeftFoot", "RightFoot")
    ops.add_chain()
    assert [added.root for added in rig.surefoot.chains] == ["mixamorig:LeftUpLeg", "mixamorig:RightUpLeg"]
    assert all(where(added.pole_target)[1] < -0.5 for added in rig.surefoot.chains)


@pytest.mark.parametrize(
    "name",
    [
        "cesium_man.glb",
        "mannequiny.glb",
        "khronos_fox.glb",
        "cmu_09_11_run.fbx",
        "m2m_spider.glb",
        "quaternius_robot.fbx",
        "morse_kuka_lwr.blend",
    ],
)
@pytest.mark.parametrize("at_rest", [True, False])
@pytest.mark.thorough(keep=3)
def test_new_chains_change_nothing_on_real_rigs(name, at_rest):
    rig, info = real(name)
    go(9)
    if at_rest:
        rig.animation_data_clear()
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
    before = pose(rig)
    for limb in info["legs"] + info["arms"]:
        api.add_chain(rig, bones=limb)
    assert not api.solve(rig).warnings
    assert degrees_apart(pose(rig), before).max() < 0.1


def test_snapping_puts_target_and_pole_where_they_keep_the_pose():
    rig = polyline(BENT)
    api.add_chain(rig, bones=["b1"])
    rig.surefoot.chains[0].pole_offset = 0.7
    rig.pose.bones[0].rotation_quaternion, rig.pose.bones[1].rotation_quaternion = (
        Quaternion((0.3, 1, 0.5)),
        Quaternion((-1, 0, 0.4)),
    )
    before = pose(rig)
    ops.snap_chain()
    ops.solve()
    assert np.abs(pose(rig) - before).max() < 1e-5


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("roll", [0, 1, np.pi])
@pytest.mark.thorough(keep=2)
def test_a_mirrored_chain_gives_the_mirrored_pose_whatever_the_roll(named, roll):
    rig = mixamo()
    edit(rig, lambda bones: [setattr(bone, "roll", roll) for bone in bones if "Right" in bone.name])
    for index, bone in enumerate(rig.data.bones):
        bone.name = bone.name.removeprefix("mixamorig:") if named or "Right" not in bone.name else f"joint{index}"
    api.add_chain(rig, bones=["LeftHand"])
    cone(rig.pose.bones["LeftArm"], 30, twist=10)
    limit = rig.pose.bones["LeftArm"].surefoot
    limit.cone_x_max, limit.cone_z_min, limit.twist_max = 0.1, -0.2, 0.5
    hinge(rig.pose.bones["LeftForeArm"], (0, 1, 0.3), -100, 0)
    ops.mirror_chain()
    ops.mirror_chain()
    left, right = rig.surefoot.chains
    for goal in ((0.3, -0.3, 1.2), (0.4, 0.3, 1.8)):
        left.target.location, right.target.location = goal, np.multiply(goal, (-1, 1, 1))
        ops.solve()
        assert dist(head(rig, left.tip) * (-1, 1, 1), head(rig, right.tip)) < 2e-3


def test_a_chain_with_no_twin_cannot_be_mirrored():
    refused(arm()[0], "'b1' of 'Rig' has no twin", api.mirror_chain)


@pytest.mark.every_blender
def test_influence_keys_follow_their_chain_when_the_list_changes():
    rig = straight(1, 1, 1)
    for index in range(3):
        animate(chain(rig, (0, 1, 0), f"b{index}", f"b{index}"), "influence", [1], [0.1 + index / 4])

    def influences():
        go(2)
        return {added.name: round(added.influence, 2) for added in rig.surefoot.chains}

    api.move_chain(rig, chain="b0", by=2)
    assert influences() == {"b1": 0.35, "b2": 0.6, "b0": 0.1}
    api.remove_chain(rig, chain="b2")
    assert influences() == {"b1": 0.35, "b0": 0.1} and len(keys(rig)) == 2
    rig.surefoot.chains.remove(0)
    api.solve(rig)
    assert influences() == {"b0": 0.1}


def test_solve_keys_only_when_asked_or_auto_keying_and_keeps_other_posing(scene):
    rig, settings = arm()
    animate(rig.pose.bones[0], "location", [1], [(0, 0, 0)])
    go(4)
    ops.solve()
    assert len(keys(rig)) == 3
    scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    ops.solve()
    scene.tool_settings.use_keyframe_insert_auto = False
    go(9)
    rig.pose.bones[0].location.x = 0.1
    ops.solve_and_key()
    assert rig.pose.bones[0].location.x == pytest.approx(0.1)
    assert [key.co.x for key in curve(rig, 'pose.bones["b1"].rotation_quaternion').keyframe_points] == [4, 9]
    assert worst_gap(rig, settings, [4]) < 2e-4


@pytest.mark.parametrize(
    "name", ["add_chain", "remove_chain", "mirror_chain", "snap_chain", "solve", "solve_and_key", "bake", "revert_bake"]
)
@pytest.mark.every_blender
def test_each_operator_undoes_in_one_step(name):
    def everything():
        rig = bpy.data.objects["Armature"]
        return state(rig), [(added.name, where(added.target).tolist()) for added in rig.surefoot.chains]

    rig = mixamo()
    select(rig, "LeftHand")
    ops.add_chain()
    if name == "revert_bake":
        ops.bake()
    rig.surefoot.chains[0].target.location = (0.3, -0.3, 1.2)
    before = everything()
    bpy.ops.ed.undo_push()
    assert getattr(ops, name)("EXEC_DEFAULT", True) == {"FINISHED"}
    assert everything() != before
    bpy.ops.ed.undo()
    assert everything() == before


def test_operators_work_while_the_target_is_active_and_say_why_when_they_cannot():
    with pytest.raises(RuntimeError, match="Select an armature"):
        ops.solve()
    rig, settings = arm()
    make_active(settings.target)
    ops.bake(frame_start=2, frame_end=5)
    assert worst_gap(rig, settings, range(2, 6)) < 2e-4
    with pytest.raises(RuntimeError, match="before it starts"):
        ops.bake(frame_start=5, frame_end=2)
    select(rig)
    with pytest.raises(RuntimeError, match="Select a limb's bones"):
        ops.add_chain()


def test_the_report_and_the_panels_last_result():
    rig = straight(1, 1, 1)
    settings = chain(rig, (0, 3.12, 0), solver="CCD", iterations=2)
    api.solve(rig)
    assert settings.last_result == "out of reach by 12 cm"
    settings.target.location = (0.3, 2.9, 0)
    (report,) = api.solve(rig).chains
    assert (report.frames_reached, report.iterations, report.finish_ran, report.solver) == (1, 2, True, "CCD")
    assert settings.last_result == "reached in 2 iterations, with the finish"
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.iterations = 0
