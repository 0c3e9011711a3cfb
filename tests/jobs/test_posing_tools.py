"""Rotation handles, X-Mirror, and limits from the anatomy."""

import bpy
import numpy as np
import pytest
from control_rigs import hand_built, posed
from kit import animate, chain, degrees_apart, dist, go, head, hinge, keys, pose, refused, straight, world
from people import FORWARD, LEFT, UP, carried, degrees, direction, off_hinge, person

from surefoot import api
from surefoot.rig.overlays.body import turning_axes

MM, ACROSS = 1e-3, (-1, 1, 1)


@pytest.mark.parametrize("bone", ["hand.L", "foot.L", "head", "hips"])
@pytest.mark.parametrize("natural", [True, False])
def test_a_bone_turns_about_its_joint_while_pins_stay(bone, natural):
    rig = person()
    rig.surefoot.use_anatomy = natural
    api.drag(rig, bone="hips", offset=(0, 0, -0.08))
    joint, facing = head(rig, bone), carried(rig, bone, LEFT)
    report = api.turn(rig, bone=bone, axis=(0, 0, 2), angle=0.5)
    turned = np.array([[np.cos(0.5), -np.sin(0.5), 0], [np.sin(0.5), np.cos(0.5), 0], [0, 0, 1]]) @ facing
    assert dist(head(rig, bone), joint) < MM and degrees(carried(rig, bone, LEFT), turned) < 0.2
    assert report.summary == f"Turned '{bone}'" and report.angle < 0.004 and report.slip < 1e-4


def test_a_turned_head_takes_the_neck_along():
    rig = person(pinned=False)
    api.turn(rig, bone="head", axis=UP, angle=1.1)
    head(rig, "head")
    assert 15 < degrees(carried(rig, "neck", LEFT), LEFT) < 48


def test_a_hands_roll_is_shared_with_the_twist_bone():
    rig = person(pinned=False, twist=True)
    api.turn(rig, bone="hand.L", axis=LEFT, angle=np.radians(150))
    assert degrees_apart(world(rig, "hand.L"), world(rig, "forearm_twist.L")) < 60
    assert degrees(carried(rig, "hand.L", UP), UP) == pytest.approx(150, abs=0.1)


def test_a_turn_that_a_limit_stops_says_so():
    rig = person(pinned=False)
    for name in ("collar.L", "arm.L", "forearm.L"):
        rig.pose.bones[name].surefoot.limit = "FIXED"
    hinge(rig.pose.bones["hand.L"], (0, 1, 0), -10, 10)
    report = api.turn(rig, bone="hand.L", axis=UP, angle=np.radians(40))
    assert np.degrees(report.angle) == pytest.approx(30, abs=0.2) and "30° short" in report.summary
    refused(rig, "Give an axis", api.turn, bone="hand.L", axis=(0, 0, 0), angle=1)


def test_a_turn_fades_over_a_clip():
    rig = person(pinned=False)
    animate(rig.pose.bones["hips"], "location", (1, 20), ((0, 0, 0), (0.05, -0.05, 0)))
    go(10)
    api.turn(rig, bone="head", axis=UP, angle=0.6, fade=4)
    seen = [(go(frame), head(rig, "head"), degrees(carried(rig, "head", LEFT), LEFT))[2] for frame in (6, 8, 10, 14)]
    assert seen == pytest.approx(np.degrees([0, 0.3, 0.6, 0]), abs=0.3)


def test_handles_are_on_hands_feet_head_and_hips():
    rig = person()
    bpy.context.view_layer.update()
    handled = {bone.name for bone in rig.pose.bones if turning_axes(bone) is not None}
    assert handled == {"hips", "head", "hand.L", "hand.R", "foot.L", "foot.R"}
    assert np.allclose(turning_axes(rig.pose.bones["head"]), np.eye(3), atol=0.02)


@pytest.mark.parametrize("named", [True, False])
def test_x_mirror_moves_and_turns_the_twin(named):
    rig = person()
    rig.pose.use_mirror_x = True
    twin = rig.pose.bones["hand.R"]
    twin.name = twin.name if named else "paw"
    assert api.drag(rig, bone="hand.L", to=(0.25, -0.3, 1.1)).gap < MM
    assert dist(head(rig, twin.name), (-0.25, -0.3, 1.1)) < MM
    api.turn(rig, bone="hand.L", axis=(1, 1, 0), angle=0.5)
    head(rig, "hand.L")
    assert np.allclose(carried(rig, twin.name, UP), carried(rig, "hand.L", UP) * ACROSS, atol=3e-3)
    assert api.drag(rig, bone="head", offset=(0.03, 0, -0.01)).summary.startswith("Dragged 'head'")


def test_x_mirror_goes_by_the_body_as_it_is_turned_and_may_be_relative():
    rig = person(pinned=False)
    api.drag(rig, bone="hand.R", to=(-0.3, -0.2, 1.7))
    api.turn(rig, bone="hips", axis=UP, angle=np.pi / 2)
    rig.pose.use_mirror_x = rig.pose.use_mirror_relative = True
    before = head(rig, "hand.R")
    api.drag(rig, bone="hand.L", offset=(0.02, -0.1, -0.03))
    assert dist(head(rig, "hand.R"), np.add(before, (0.02, 0.1, -0.03))) < MM


def test_x_mirror_and_swivels_work_through_controls():
    rig = hand_built()
    rig.pose.use_mirror_x = True
    assert api.drag(rig, bone="hand.L", offset=(-0.2, -0.15, 0.1)).gap < MM
    assert posed(rig) == {"ik_hand.L", "ik_hand.R"} and dist(head(rig, "hand.R"), head(rig, "hand.L") * ACROSS) < MM
    hand, elbow = head(rig, "hand.L"), head(rig, "forearm.L")
    api.drag(rig, bone="forearm.L", offset=(0, 0, -0.1))
    assert dist(head(rig, "hand.L"), hand) < MM and head(rig, "forearm.L")[2] < elbow[2] - 0.05


def test_found_limits_hold_the_rest_pose_and_steer_a_chain():
    rig = person(pinned=False)
    hinge(rig.pose.bones["shin.R"], (0, 0, 1), -5, 5)
    before = pose(rig)
    assert "kept 1 limit" in api.find_limits(rig).summary
    kinds = {bone.name: bone.surefoot.limit for bone in rig.pose.bones}
    assert {kinds[name] for name in ("forearm.L", "shin.L", "index1.R", "thumb1.L")} == {"HINGE"}
    assert {kinds[name] for name in ("spine", "neck", "collar.L", "arm.R", "thigh.L", "hand.L")} == {"CONE"}
    assert rig.pose.bones["shin.R"].surefoot.hinge_max == pytest.approx(np.radians(5))
    arm = chain(rig, head(rig, "hand.L"), "arm.L", "hand.L", use_tail=False)
    leg = chain(rig, head(rig, "foot.L"), "thigh.L", "foot.L", use_tail=False)
    api.solve(rig)
    assert np.allclose(pose(rig), before, atol=1e-3) and not keys(rig)
    arm.target.location, leg.target.location = (0.2, -0.25, 1.15), (0.1, 0, 0.4)
    assert all(own.reached for own in api.solve(rig).chains)
    assert off_hinge(rig) < 0.5 and direction(rig, "thigh.L", "shin.L") @ FORWARD > 0.5
    refused(rig, "have limits", api.find_limits)
    refused(straight(1, 1, 1), "Found no body", api.find_limits)


def test_found_limits_leave_natural_drags_natural():
    rig = person()
    api.find_limits(rig)
    for to in ((0.2, -0.2, 1.05), (0.25, -0.1, 1.9), (0.15, -0.42, 0.2)):
        report = api.drag(rig, bone="hand.L", to=to)
        assert report.gap < 0.005 and report.slip < 1e-4, to
    assert degrees(direction(rig, "hips", "neck"), UP) > 45
