"""Dragging joints, with and without pins."""

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    chain,
    cone,
    degrees_apart,
    dist,
    empty,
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
    swing,
    tail,
    turns,
    world,
)  # fmt: skip

from surefoot import api
from surefoot.jobs.drag import Drag

FEET = ["LeftFoot", "RightFoot"]
LEG = 0.85


both_ways = pytest.mark.parametrize("natural", [True, False], ids=["natural", "plain"])


def standing(natural=True):
    rig = mixamo("")
    rig.surefoot.use_anatomy = natural
    api.pin(rig, bones=FEET)
    return rig


def changed(rig):
    return {bone.name for bone in rig.pose.bones if not np.allclose(bone.matrix_basis, np.eye(4), atol=1e-6)}


def knee_side(rig, leg, forward):
    hip, knee, ankle = (head(rig, bone) for bone in leg[:3])
    line = (ankle - hip) / dist(ankle, hip)
    bend = knee - hip - line * ((knee - hip) @ line)
    return bend @ forward / dist(bend)


@pytest.mark.parametrize("pose_is", ["clip", "rest"])
@pytest.mark.parametrize("kind", ["BOTH", "POSITION"])
@pytest.mark.parametrize("name", ["cesium_man.glb", "mannequiny.glb", "khronos_fox.glb"])
def test_lowering_the_hips_of_a_real_rig_keeps_its_feet_and_bends_its_knees_as_its_clip_does(name, kind, pose_is):
    rig, info = real(name)
    go(3)
    length, forward = info["limb_length"], np.array(info["forward"])
    natural = [np.sign(knee_side(rig, leg, forward)) for leg in info["legs"]]
    if pose_is == "rest":
        rig.animation_data_clear()
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
    feet = [leg[-1] for leg in info["legs"]]
    api.pin(rig, bones=feet, kind=kind)
    before, hips = [world(rig, foot) for foot in feet], head(rig, info["pelvis"])
    report = api.drag(rig, bone=info["pelvis"], offset=(0, 0, -length / 4))
    assert dist(head(rig, info["pelvis"]), hips - (0, 0, length / 4)) < 1e-4 * length
    for foot, was in zip(feet, before):
        assert dist(head(rig, foot), was.translation) < 1e-4 * length
        assert kind == "POSITION" or degrees_apart(world(rig, foot), was) < 0.5
    assert all(knee_side(rig, leg, forward) * side > 0.4 for leg, side in zip(info["legs"], natural))
    assert report.slip < 1e-4 * length and not report.warnings


def test_with_no_set_up_only_the_limb_follows_and_only_by_turning():
    rig = mixamo("")
    rig.surefoot.use_anatomy = False
    goal = np.add(head(rig, "LeftHand"), (-0.2, -0.2, -0.1))
    assert api.drag(rig, bone="LeftHand", to=goal).gap < 1e-4
    assert dist(head(rig, "LeftHand"), goal) < 1e-4
    assert changed(rig) == {"LeftArm", "LeftForeArm"}
    assert not any(bone.location.length for bone in rig.pose.bones) and rig.animation_data is None
    assert "short" in api.drag(rig, bone="LeftHand", offset=(3, 0, 0)).summary
    assert changed(rig) == {"LeftArm", "LeftForeArm"}


@pytest.mark.parametrize(("length", "turned"), [(1, {"b3"}), (3, {"b1", "b2", "b3"}), (99, {"b0", "b1", "b2", "b3"})])
def test_the_length_says_how_many_bones_turn(length, turned):
    rig = straight(1, 1, 1, 1)
    api.drag(rig, bone="b3", use_tail=True, offset=(0.6, -0.8, 0.2), length=length)
    assert changed(rig) == turned


def test_limits_hold():
    rig = straight(1, 1, 1)
    for bone in rig.pose.bones:
        cone(bone, 20)
    assert api.drag(rig, bone="b2", use_tail=True, to=(2, 0, 0)).gap > 0.5
    assert [swing(bone) for bone in rig.pose.bones] == pytest.approx([20] * 3, abs=0.1)


def test_going_back_and_cancelling_restore_the_pose():
    rig = standing()
    before, drag = state(rig), Drag(rig, "LeftHand")
    drag.move(np.add(drag.origin, (1, -1, 0)))
    assert "Hips" in changed(rig)
    drag.move(drag.origin)
    assert state(rig) == before
    drag.move(np.add(drag.origin, (0, -1, 0)))
    drag.set_length(3)
    drag.move(np.add(drag.origin, (0, -1, 0)))
    drag.cancel()
    assert state(rig) == before


def test_the_arm_goes_first_then_the_spine_then_the_hips_and_the_feet_never():
    rig = standing(natural=False)
    api.drag(rig, bone="Hips", offset=(0, 0, -0.15))
    feet, hips, drag = [head(rig, foot) for foot in FEET], world(rig, "Hips"), Drag(rig, "LeftHand")
    shoulder, seen = head(rig, "LeftArm"), []
    for far in (0.4, 0.6, 0.95, 5):
        drag.move(np.add(shoulder, (0, -far, 0)))
        reached = dist(head(rig, "LeftHand"), np.add(shoulder, (0, -far, 0))) < 1e-3
        seen.append((reached, "Spine" in changed(rig), dist(head(rig, "Hips"), hips.translation) > 1e-3))
        assert dist([head(rig, foot) for foot in FEET], feet).max() < 1e-4 * LEG
    assert seen == [(True, False, False), (True, True, False), (True, True, True), (False, True, True)]
    assert swing(rig.pose.bones["Spine"]) < 20.1


@both_ways
def test_a_pull_far_out_of_reach_is_smooth(natural):
    rig = standing(natural)
    drag = Drag(rig, "LeftHand")
    poses = [(drag.move(np.add(drag.origin, (0, -far, 0))), pose(rig))[1] for far in np.linspace(1.5, 3, 60)]
    assert turns(np.array(poses)).max() < (1 if natural else 6)


@both_ways
def test_without_whole_body_the_trunk_stays(natural):
    rig = standing(natural)
    rig.surefoot.use_whole_body = False
    api.drag(rig, bone="LeftHand", offset=(0, -2, 0))
    assert changed(rig) <= {"LeftArm", "LeftForeArm", *["LeftShoulder"] * natural}


@both_ways
def test_hips_dragged_too_far_stop_and_with_no_pins_carry_all(natural):
    rig = standing(natural)
    feet = [head(rig, foot) for foot in FEET]
    assert api.drag(rig, bone="Hips", offset=(30, 0, 40)).gap > 45
    assert dist([head(rig, foot) for foot in FEET], feet).max() < 1e-4 * LEG
    api.clear_pins(rig)
    before = pose(rig)
    api.drag(rig, bone="Hips", offset=(30, 0, 40))
    assert np.allclose(pose(rig)[:, :3, 3] - before[:, :3, 3], (30, 0, 40), atol=1e-3)


@pytest.mark.parametrize(
    "bone", ["LeftLeg", "LeftUpLeg", "Chest", "Head", "LeftForeArm", "LeftToeBase", "RightShoulder"]
)
@both_ways
def test_any_joint_can_be_dragged_among_pins(bone, natural):
    rig = standing(natural)
    rig.surefoot.use_floor = False
    pins = ["RightFoot", "RightHand", "LeftHand"] + ["LeftFoot"] * (bone != "LeftToeBase")
    for side, x in (("Left", 0.4), ("Right", -0.4)):
        api.drag(rig, bone=f"{side}Hand", to=(x, -0.2, 1.2))
    api.clear_pins(rig)
    api.pin(rig, bones=pins)
    api.drag(rig, bone="Hips", offset=(0, 0, -0.1))
    before, start = [head(rig, name) for name in pins], head(rig, bone)
    next_to_a_pin = any(child.name in pins for child in rig.pose.bones[bone].children)
    api.drag(rig, bone=bone, offset=(0.01, -0.04, -0.01), length=int(natural and next_to_a_pin))  # or it swivels
    assert dist([head(rig, name) for name in pins], before).max() < 1e-4 * LEG
    assert dist(head(rig, bone), np.add(start, (0.01, -0.04, -0.01))) < (0.04 if next_to_a_pin else 2e-3)


def test_limited_knees_stop_the_hips_before_the_feet_slip():
    rig = standing()
    for side in ("Left", "Right"):
        hinge(rig.pose.bones[f"{side}Leg"], (1, 0, 0), 0, 50)
    feet = [head(rig, foot) for foot in FEET]
    assert api.drag(rig, bone="Hips", offset=(0, 0, -0.4)).gap > 0.2
    assert dist([head(rig, foot) for foot in FEET], feet).max() < 1e-4 * LEG


def test_a_chains_pole_stays_in_force():
    rig = standing()
    chain(rig, (0, 0, 0), "LeftUpLeg", "LeftFoot", use_tail=False, pole_target=empty((3, 0, 0.4)))
    api.drag(rig, bone="Hips", offset=(0, 0, -0.2))
    assert knee_side(rig, ["LeftUpLeg", "LeftLeg", "LeftFoot"], (1, 0, 0)) > 0.99


def test_a_pinned_tail_stays_while_the_root_is_carried():
    rig = polyline(BENT)
    api.toggle_pin(rig, bone="b1", use_tail=True)
    api.toggle_pin(rig, bone="b1", use_tail=True)
    api.drag(rig, bone="b0", offset=(0, 0.5, 0))
    assert dist(tail(rig), BENT[-1]) < 2e-4 and dist(head(rig, "b0"), (0, 0.5, 0)) < 2e-4


@pytest.mark.every_blender
def test_auto_keying_keys_what_moved_and_the_operator_agrees(scene):
    rig = standing()
    scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    bpy.ops.surefoot.drag(bone="Hips", offset=(0, 0, -0.2))
    assert {path.split('"')[1] for path, _ in keys(rig)} == changed(rig)
    assert ('pose.bones["Hips"].location', 1) in keys(rig)
    posed = pose(rig)
    go(2)
    assert np.allclose(pose(rig), posed, atol=1e-5)
    twin = standing()
    api.drag(twin, bone="Hips", offset=(0, 0, -0.2))
    assert np.allclose(pose(twin), posed, atol=1e-5)


def test_refusals():
    rig = standing()
    refused(rig, "no bone 'Tail'", api.drag, bone="Tail")
    refused(rig, "three numbers", api.drag, bone="Head", offset=(0, np.nan, 0))
    refused(rig, "Give a count", api.drag, bone="Head", length=-1)
    refused(rig, "no pin of kind", api.pin, bones=["Head"], kind="GLUE")
    api.clear_pins(rig)
    refused(rig, "no pins", api.clear_pins)
    rig.pose.bones["Hips"].lock_location = (True, True, True)
    refused(rig, "Nothing can move", api.drag, bone="Hips")
    rig.pose.bones["LeftArm"].constraints.new("COPY_ROTATION").target = empty((0, 0, 0))
    refused(rig, "'LeftArm' is posed by the constraint", api.drag, bone="LeftHand")
