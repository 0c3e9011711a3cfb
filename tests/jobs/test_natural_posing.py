"""Drags and holds on a body with no limits set."""

import bpy
import numpy as np
import pytest
from command import fit_to_captures
from kit import animate, cone, dist, go, head, hinge, mover, play, pose, real, state, swing, turns, where
from mathutils import Vector
from people import (
    ARM,
    FORWARD,
    LEFT,
    LEG,
    UP,
    centre_of_mass,
    degrees,
    direction,
    off_hinge,
    overhang,
    person,
)

from surefoot import api
from surefoot.examples import creatures
from surefoot.jobs.drag import Drag
from surefoot.rig.overlays.body import balance_of
from surefoot.skeleton.natural.elbows import SWIVEL

SHOULDER, MM = np.array((0.18, 0.01, 1.43)), 1e-3
FLOOR_AHEAD = (0.15, -0.42, 0.12)


def lean(rig):
    return degrees(direction(rig, "hips", "neck"), UP)


def reached(rig, bone, to):
    report = api.drag(rig, bone=bone, to=to)
    assert report.gap == pytest.approx(dist(head(rig, bone), to), abs=1e-5) and report.slip < 1e-4 * LEG
    return report.gap < MM


@pytest.mark.parametrize("side", [".L", ".R"])
@pytest.mark.parametrize("to", [(0.2, -0.2, 1.05), (0.05, -0.25, 1.55), (0.3, -0.1, 1.85), (0.3, 0.2, 1.1)])
def test_an_elbow_bends_on_its_hinge_and_points_down_out_or_back(to, side):
    rig, mirror = person(pinned=False), (1 if side == ".L" else -1, 1, 1)
    assert reached(rig, "hand" + side, np.multiply(to, mirror))
    assert off_hinge(rig, side) < 0.5
    juts = (head(rig, "forearm" + side) - (head(rig, "arm" + side) + head(rig, "hand" + side)) / 2) * mirror
    assert juts @ (LEFT - 0.5 * UP - 0.5 * FORWARD) > 0.01 and lean(rig) < 1e-3


def test_a_collarbone_lifts_with_a_raised_arm_and_comes_down_again():
    rig = person(pinned=False)
    assert reached(rig, "hand.L", (0.23, -0.07, 1.9))
    assert 15 < degrees(direction(rig, "collar.L", "arm.L"), LEFT) < 40 and head(rig, "arm.L")[2] > 1.47
    assert reached(rig, "hand.L", (0.28, -0.09, 0.98))
    assert dist(head(rig, "arm.L"), SHOULDER) < 0.015


@pytest.mark.parametrize("way", [LEFT, FORWARD, -FORWARD, -LEFT + FORWARD, LEFT - UP])
def test_a_far_reach_leans_and_does_not_topple(way):
    rig = person()
    assert not reached(rig, "hand.L", SHOULDER + 2 * way)
    assert overhang(rig) < 0.04 and (head(rig, "hand.L") - SHOULDER) @ way / dist(way) > ARM * (
        0.8 if way[0] < 0 else 1.2
    )
    rig = person()
    rig.surefoot.use_anatomy = False
    api.drag(rig, bone="hand.L", to=SHOULDER + 2 * way)
    assert overhang(rig) > 0.08


def test_a_reach_for_the_floor_stoops_while_the_free_arm_hangs():
    rig = person()
    assert reached(rig, "hand.L", FLOOR_AHEAD)
    assert 50 < lean(rig) < 110 and overhang(rig) < 0.04
    assert min(head(rig, bone.name)[2] for bone in rig.pose.bones) > 0.005
    assert degrees(direction(rig, "arm.R", "forearm.R"), -UP) < 30


def test_a_posed_arm_rides_along_and_is_not_dropped():
    rig = person()
    assert reached(rig, "hand.R", (-0.3, -0.1, 1.85))
    before = rig.pose.bones["arm.R"].matrix_basis.copy()
    assert reached(rig, "hips", (0, 0.05, 0.7))
    assert np.allclose(rig.pose.bones["arm.R"].matrix_basis, before, atol=1e-4)


def test_a_crouch_leans_over_its_feet_and_a_seat_sits_up():
    rig = person()
    assert reached(rig, "hips", (0, 0.2, 0.6))
    assert lean(rig) > 20 and overhang(rig) < 0.04 and head(rig, "shin.L")[1] < -0.15
    assert reached(rig, "hips", (0, 0.42, 0.55))
    assert lean(rig) < 12


def test_a_lifted_foot_hands_the_weight_to_the_other():
    rig = person()
    assert overhang(rig, ["foot.R"]) > 0.08
    assert reached(rig, "foot.L", (0.1, -0.25, 0.4))
    assert overhang(rig, ["foot.R"]) < 0.04


def test_a_hand_stays_out_of_the_chest_and_says_so():
    rig = person(pinned=False)
    report = api.drag(rig, bone="hand.L", to=(-0.03, 0, 1.28))
    assert "short" in report.summary and -0.2 < head(rig, "hand.L")[1] < -0.09


def test_the_floor_stops_hands_and_loose_feet_unless_it_is_off():
    rig = person()
    assert not reached(rig, "hand.L", (0.2, -0.3, -0.3)) and head(rig, "hand.L")[2] > 0.04
    rig = person(pinned=False)
    assert reached(rig, "hips", (0, 0, 0.7)) and head(rig, "foot.L")[2] == pytest.approx(0.09, abs=MM)
    rig = person(pinned=False)
    rig.surefoot.use_floor = False
    assert reached(rig, "hips", (0, 0, 0.7)) and head(rig, "foot.L")[2] == pytest.approx(-0.21, abs=MM)


@pytest.mark.parametrize(
    ("joint", "end", "start"), [("forearm.L", "hand.L", (0.3, -0.3, 1.2)), ("shin.L", "foot.L", (0.1, -0.1, 0.35))]
)
def test_an_elbow_or_knee_swivels_and_keeps_its_swivel_through_a_small_drag(joint, end, start):
    rig = person(pinned=False)
    api.drag(rig, bone=end, to=start)
    before, was = np.array(rig.pose.bones[end].matrix), head(rig, joint)
    assert api.drag(rig, bone=joint, offset=(0.1, 0, 0.1)).summary == f"Swivelled '{joint}'"
    assert (head(rig, joint) - was) @ (1, 0, 1) > 0.07 and np.allclose(rig.pose.bones[end].matrix, before, atol=1e-4)
    was = head(rig, joint)
    api.drag(rig, bone=end, offset=(0, -0.02, 0))
    assert dist(head(rig, joint), was) < 0.025


def test_a_straight_arms_elbow_is_moved_instead():
    rig = person(pinned=False)
    assert reached(rig, "forearm.L", SHOULDER - 0.27 * UP) and head(rig, "hand.L")[2] < 0.95


def test_a_finger_only_curls_towards_its_palm():
    rig = person(pinned=False)
    assert api.drag(rig, bone="middle3.L", offset=(-0.04, 0, -0.05)).gap < MM
    assert abs(head(rig, "middle2.L")[1] - 0.005) < MM
    rig = person(pinned=False)
    assert api.drag(rig, bone="middle3.L", offset=(-0.05, 0, 0.05)).gap > 0.02


def test_a_bones_own_limit_wins():
    rig = person()
    bones = rig.pose.bones
    hinge(bones["forearm.L"], bones["forearm.L"].bone.matrix_local.to_3x3().inverted() @ Vector(UP), 0, 120)
    for name in ("spine", "ribs", "chest"):
        cone(bones[name], 4, twist=4)
    bones["collar.L"].surefoot.limit = "FIXED"
    assert reached(rig, "hand.L", (0.3, -0.1, 1.75)) and off_hinge(rig) > 179
    api.drag(rig, bone="hand.L", to=FLOOR_AHEAD)
    assert max(swing(bones[name]) for name in ("spine", "ribs", "chest")) < 4.1 and swing(bones["collar.L"]) == 0


def test_a_pinned_knee_keeps_its_place_and_its_foot():
    rig = person()
    api.drag(rig, bone="hips", to=(0, 0.1, 0.7))
    api.clear_pins(rig)
    api.pin(rig, bones=["shin.L", "shin.R"], kind="POSITION")
    knee, foot = head(rig, "shin.L"), head(rig, "foot.L")
    api.drag(rig, bone="hand.L", offset=(0, -0.9, 0.2))
    assert dist(head(rig, "shin.L"), knee) < 1e-4 and dist(head(rig, "foot.L"), foot) < 0.01


def test_the_pose_follows_the_pointer_smoothly_and_goes_back():
    rig = person()
    before, drag, joints = state(rig), Drag(rig, "hand.L"), []
    for place in np.linspace(drag.origin, FLOOR_AHEAD, 60):
        drag.move(place)
        joints.append(pose(rig)[:, :3, 3])
    assert dist(np.diff(joints[6:], 2, axis=0)).max() < 0.06
    drag.move(drag.origin)
    assert state(rig) == before


@pytest.mark.parametrize(("scale", "heading"), [((100,) * 3, 2.0), ((-1, 1, 1), 0), ((0.01,) * 3, -1.0)])
def test_the_pose_is_the_same_at_any_size_and_heading_and_in_a_mirror(scale, heading):
    plain, rig = person(), person(tails=(0.02, 0.01, 0))
    rig.scale, rig.rotation_euler.z, rig.location = scale, heading, (3, 2, 1)
    api.drag(plain, bone="hand.L", to=FLOOR_AHEAD)
    api.drag(rig, bone="hand.L", to=(np.array(rig.matrix_basis) @ (*FLOOR_AHEAD, 1))[:3])
    bpy.context.view_layer.update()
    assert max(dist(own.head, plain.pose.bones[own.name].head) for own in rig.pose.bones) < 0.01


def test_a_dog_sits_with_its_chest_up_and_its_hocks_and_tail_off_the_floor():
    rig = creatures.quadruped()
    api.pin(rig, bones=["paw.L", "paw.R", "forepaw.L", "forepaw.R"])
    shoulder = head(rig, "arm.L")[2]
    assert reached(rig, "hips", (0, 0.45, 0.27))
    assert head(rig, "arm.L")[2] > shoulder - 0.08
    assert [bone.name for bone in rig.pose.bones if min(bone.head.z, bone.tail.z) < 0.005] == ["root"]


def test_the_centre_of_mass_is_drawn_where_anatomy_has_it():
    rig = person()
    for to in (head(rig, "hand.L"), FLOOR_AHEAD):
        api.drag(rig, bone="hand.L", to=to)
        expected = centre_of_mass(rig)
        assert dist(balance_of(rig)[0][:, 0], expected) < 0.06


def test_a_heavy_skin_moves_the_centre_of_mass():
    slim, stout = creatures.biped("Slim"), creatures.biped("Stout")
    mesh = stout.children[0].data
    for vertex in (vertex for vertex in mesh.vertices if 1.0 < vertex.co.z < 1.3 and vertex.co.y < 0):
        vertex.co.y *= 4
    bpy.context.view_layer.update()
    assert balance_of(stout)[0][1, 0] < balance_of(slim)[0][1, 0] - 0.04


def test_a_long_hold_bends_the_body_smoothly_and_in_balance(scene):
    rig, frames = person(), range(1, 101)
    scene.frame_end = 100
    api.drag(rig, bone="hand.L", to=(0.2, -0.35, 1.1))
    animate(rig.pose.bones["head"], "scale", (1, 100), [(1, 1, 1)] * 2)
    handle = mover([(0.2, -0.35, 1.1), FLOOR_AHEAD, (0.2, -0.35, 1.1)], (5, 50, 95))
    go(1)
    api.add_hold(rig, bones=["hand.L"], target=handle, frame_start=5, frame_end=95)
    rig.surefoot.holds[0].use_rotation = False
    report = api.bake_holds(rig)
    assert not report.warnings and turns(play(rig, frames)).max() < 14
    go(50)
    assert dist(head(rig, "hand.L"), where(handle)) < MM and overhang(rig) < 0.04 and lean(rig) > 50


@pytest.mark.parametrize("name", ["khronos_fox.glb", "cmu_12_01_walk.bvh", "m2m_kaiju.glb", "mannequiny.glb"])
@pytest.mark.thorough(keep=2)
def test_grabbing_a_real_rig_in_any_pose_changes_nothing(name):
    rig, info = real(name)
    go(5)
    api.pin(rig, bones=[leg[-2] for leg in info["legs"]])
    before = pose(rig)
    for bone in (info["pelvis"], *info["legs"][0][1:3], *(arm[2] for arm in info.get("arms", ()))):
        api.drag(rig, bone=bone)
        assert dist(pose(rig)[:, :3, 3], before[:, :3, 3]).max() < 2e-4 * info["limb_length"], bone


@pytest.mark.thorough
def test_the_tool_refits_the_elbows_that_are_shipped(tmp_path):
    printed = fit_to_captures("fit_elbows.py", tmp_path)
    figures = next(line for line in printed.splitlines() if line.startswith("SWIVEL")).partition("(")[2][:-1]
    assert [float(figure) for figure in figures.split(",")] == pytest.approx(SWIVEL, abs=0.011)


def test_a_body_that_is_bent_over_straightens_as_its_hand_goes_back_up():
    rig = person()
    start = head(rig, "hand.L")
    assert reached(rig, "hand.L", FLOOR_AHEAD) and lean(rig) > 60
    assert reached(rig, "hand.L", start) and lean(rig) < 35


def test_a_foot_that_is_turned_into_the_floor_rises_on_its_ball():
    rig = person()
    ball = head(rig, "toe.L")[2]
    api.turn(rig, bone="foot.L", axis=LEFT, angle=0.8)
    assert head(rig, "toe.L")[2] > ball - 0.02


def test_limits_from_the_anatomy_leave_a_deep_crouch_as_it_is():
    knees = []
    for is_limited in (False, True):
        rig = person()
        if is_limited:
            api.find_limits(rig)
        assert reached(rig, "hips", (0, 0.1, 0.5))
        knees.append([head(rig, "shin" + side) for side in (".L", ".R")])
    assert dist(*knees).max() < 0.02
