"""Unusual bodies walk rightly with no set-up, as Blender plays them."""

import bodies
import bpy
import numpy as np
import pytest
from command import report, save
from feet import Played, rigify, walker
from kit import edit, refused

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.building import BoneSpec, armature


def built(body):
    return armature("Rig", [BoneSpec(*row) for row in body.rows])


def walked(body):
    rig = walker(lambda: built(body))
    assert not api.walk(rig).unreached
    return rig, Played(rig)


@pytest.mark.parametrize("costume", [["fingers"], ["hair", "skirt"], ["wings"], ["no hands"]], ids=" ".join)
def test_arms_are_lowered_and_costumes_left_alone(costume):
    body = bodies.person(costume=costume).nameless()
    rig, played = walked(body)
    for root, _ in body.arms:
        elbow = rig.pose.bones[root].children[0]
        upper = played.track(elbow.name) - played.track(root)
        lower = played.track(elbow.name, (0, elbow.length, 0)) - played.track(elbow.name)
        assert all(-link[:, 2].mean() > 0.7 * np.linalg.norm(link[0]) for link in (upper, lower))
    worn = {row[0] for row, own in zip(body.rows, bodies.person(costume=costume).rows) if own[0][-2] in "JKMN"}
    assert all(rig.pose.bones[bone].matrix_basis.is_identity for bone in worn)


def test_a_horse_glides_its_shoulder_blades_and_carries_its_hip_bones_with_the_trunk():
    rig, played = walked(bodies.quadruped(kind="horse"))
    for bone in [bone for bone in rig.pose.bones if "Girdle" in bone.name]:
        turn = np.ptp(np.linalg.inv(played.poses[bone.parent.name]) @ played.poses[bone.name], axis=0).max()
        assert 0.1 < turn < 0.5 if "Fore" in bone.name else turn < 1e-4
    played.assert_planted(1.0)


@pytest.mark.parametrize("has_wrist_bone", [True, False])
def test_a_foreleg_that_ends_at_the_wrist_keeps_it_at_its_own_height(has_wrist_bone):
    body = bodies.quadruped(kind="elephant")
    body.rows = [row for row in body.rows if has_wrist_bone or not row[0].startswith("Fore2")]
    rig, played = walked(body)
    wrist = played.track("Fore1Left", (0, rig.data.bones["Fore1Left"].length, 0))
    assert len(rig.surefoot.legs) == 4 and np.quantile(wrist[:, 2], 0.4) == pytest.approx(0.2, abs=0.02)
    # With no bone there, the wrist dips as the forearm leans.
    assert wrist[:, 2].min() > (0.17 if has_wrist_bone else 0.13)


def test_four_splayed_legs_level_with_the_body_carry_it():
    rig, played = walked(bodies.quadruped(kind="lizard"))
    assert len(rig.surefoot.legs) == 4 and played.slide < 1e-3 and played.track("Hips")[:, 2].min() > 0.05


def lying():
    rig = built(bodies.person())
    rig.rotation_euler.x = -np.pi / 2
    return rig


def test_a_stance_is_built_unless_the_animator_chose_one():
    rig = walker(lying)
    assert [warning.code for warning in api.walk(rig).warnings] == [api.Code.STANCE_GUESSED]
    played = Played(rig)
    assert (played.track("Head") - played.track("Hips"))[:, 2].min() > 0.55
    rig.rotation_euler = (-np.pi / 2, 0, 0)
    rig.animation_data_clear()
    api.set_stance(rig, rest=True)
    refused(rig, "no legs", api.detect_legs)
    assert "built" in api.set_stance(rig, automatic=True).summary


def test_a_built_stance_is_dropped_once_the_rig_is_stood_up():
    rig = built(bodies.quadruped())
    rig.rotation_euler.x = np.pi / 2
    api.detect_legs(rig)
    assert rig.surefoot.body.stance_built
    rig.rotation_euler.x = 0
    assert not api.detect_legs(rig).warnings and len(rig.surefoot.legs) == 4 and not rig.surefoot.body.stance


def test_the_command_line_finds_what_blender_does(tmp_path):
    rig = lying()
    source = save(tmp_path / "in.blend")
    doubts = api.detect_legs(rig).warnings
    arms = [{"root": arm.root, "hand": arm.hand, "control": None} for arm in rig.surefoot.body.arms]
    (seen,) = report("inspect", source)["armatures"]
    assert (seen["arms"], seen["doubts"], seen["body_plan"]) == (arms, list(doubts), "plantigrade_biped")
    assert len(arms) == 2 and seen["facing"] == pytest.approx([0, -1, 0], abs=1e-3)


def switched(switch):
    """A person left in FK, whose legs have IK controls behind a custom property of this name."""
    body = bodies.person(family="Unreal")
    rig = built(body)

    def add_controls(bones):
        for _, foot in body.legs:
            control = bones.new(f"c_{foot}")
            control.head, control.tail, control.parent = bones[foot].head, bones[foot].tail, bones["Root"]
            control.use_deform = bones[foot].use_connect = False

    edit(rig, add_controls)
    for _, foot in body.legs:
        control, bone = rig.pose.bones[f"c_{foot}"], rig.pose.bones[foot]
        control[switch] = 1.0
        reach, turn = bone.parent.constraints.new("IK"), bone.constraints.new("COPY_ROTATION")
        reach.chain_count = 2
        for constraint in (reach, turn):
            constraint.target, constraint.subtarget = rig, control.name
            driver = constraint.driver_add("influence").driver
            target = driver.variables.new().targets[0]
            target.id, target.data_path = rig, f'pose.bones["{control.name}"]["{switch}"]'
            driver.expression = "1 - var"
    return rig


def test_a_rig_left_in_fk_is_switched_for_a_walk_and_refused_for_a_plant():
    rig = walker(lambda: switched("ik_fk_switch"))
    api.walk(rig)
    played = Played(rig)
    span = np.linalg.norm(played.track("foot_l") - played.track("thigh_l"), axis=1)
    assert rig.surefoot.legs[0].control == "c_foot_l" and np.ptp(span) > 0.05 and played.slide < 1e-3
    control = rig.pose.bones["c_foot_r"]
    control["ik_fk_switch"] = 1.0
    control.keyframe_insert('["ik_fk_switch"]', frame=30)
    bpy.context.scene.frame_set(1)
    refused(rig, "ik_fk_switch is not 0 on bone 'c_foot_r'", api.plant)


def test_a_bone_that_moves_the_foot_without_bending_the_knee_is_no_control():
    rig = walker(lambda: switched("mode"))
    for side in "lr":
        foot = rig.pose.bones[f"foot_{side}"]
        foot.constraints.remove(foot.constraints[0])
    assert "no control bends its knee" in api.detect_legs(rig).warnings[0]
    refused(rig, "calf_l", api.walk)


@pytest.mark.thorough
def test_a_foreleg_in_fk_is_refused_by_name(tmp_path):
    rig = rigify("wolf", tmp_path)
    rig.surefoot.walk.path = grounds.path([(0, 0, 0), (0, -1, 0)])
    api.walk(rig)
    switch = rig.pose.bones["front_thigh_parent.L"]
    switch["IK_FK"] = 1.0
    switch.keyframe_insert('["IK_FK"]', frame=1)
    bpy.context.scene.frame_set(1)
    refused(rig, "front_thigh_parent.L", api.plant)
