"""Small inputs that break IK tools, judged by the pose that Blender evaluates."""

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    animate,
    chain,
    cone,
    degrees_apart,
    dist,
    edit,
    empty,
    every_limb_solver,
    every_solver,
    go,
    head,
    hinge,
    mover,
    play,
    polyline,
    pose,
    refused,
    straight,
    swing,
    tail,
    turns,
    world,
    worst_gap,
)
from mathutils import Quaternion, Vector

from surefoot import api
from surefoot.examples.building import BoneSpec, armature


def bend(rig, joint=1):
    return np.degrees(Vector(head(rig, joint) - head(rig, 0)).angle(tail(rig) - head(rig, joint)))


@every_limb_solver
@pytest.mark.parametrize("side", [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0.6, 0, -0.8)])
def test_the_pole_picks_the_elbow(solver, side):
    rig = straight(2, 2)
    chain(rig, (0, 3, 0), solver=solver, pole_target=empty(np.add((0, 1.5, 0), np.multiply(side, 3))))
    assert api.solve(rig).chains[0].reached
    assert bend(rig) == pytest.approx(82.82, abs=0.02)
    assert dist(head(rig, 1), np.add((0, 1.5, 0), np.multiply(side, 1.75**0.5))) < 4e-3


@every_limb_solver
@pytest.mark.parametrize(("lengths", "reach", "angle", "gap"), [((2, 2), 4.1, 0, 0.1), ((3, 1), 1, 180, 1)])
def test_out_of_reach_is_straight_or_folded_and_reported(solver, lengths, reach, angle, gap):
    rig = straight(*lengths)
    chain(rig, (0, reach, 0), solver=solver)
    report = api.solve(rig)
    assert bend(rig) == pytest.approx(angle, abs=0.5)
    assert report.chains[0].worst_gap == pytest.approx(gap, abs=1e-4) == dist(tail(rig), (0, reach, 0))
    assert report.chains[0].unreached == (1,)
    assert "out of reach by" in report.warnings[0]


@every_solver
@pytest.mark.parametrize("use_finish", [True, False])
@pytest.mark.parametrize("reach", [100, -50, 0])
def test_a_straight_chain_reaches_along_its_own_axis(solver, use_finish, reach):
    rig = straight(40, 40, 40)
    chain(rig, (0, reach, 0), solver=solver, use_finish=use_finish, iterations=100)
    api.solve(rig)
    assert dist(tail(rig), (0, reach, 0)) < 0.012


@every_limb_solver
@pytest.mark.parametrize("behind", [0, 0.001])
@pytest.mark.parametrize(("evidence", "side"), [("limit", (1, 0, 0)), ("animation", (0, 1, 0)), ("foot", (0, -1, 0))])
def test_a_straight_knee_bends_as_its_limit_else_animation_else_foot_says(solver, behind, evidence, side):
    rig = polyline([(0, 0, 1), (0, behind, 0.55), (0, 0, 0.1), (0, -0.15, 0)])
    knee = rig.pose.bones[1]
    to_local = knee.bone.matrix_local.to_3x3().transposed()
    if evidence != "foot":
        animate(knee, "rotation_quaternion", (10, 1), [Quaternion(to_local @ Vector((-1, 0, 0))), Quaternion()])
    if evidence == "limit":
        hinge(knee, to_local @ Vector((0, 1, 0)), 0, 150)
    chain(rig, (0, 0, 0.3), use_tail=False, solver=solver)
    assert api.solve(rig).chains[0].reached
    assert head(rig, 1) @ side > 0.27


@every_limb_solver
def test_a_planar_arm_gets_to_the_far_side(solver):
    rig = straight(6, 8)
    hinge(rig.pose.bones[0], (0, 0, 1), -90, 90)
    hinge(rig.pose.bones[1], (0, 0, 1), 0, 135)
    settings = chain(rig, (0, 0, 0), solver=solver)
    for base, elbow in np.radians([(85, 130), (-88, 5), (89, 100), (-80, 134), (90, 0)]):
        goal = (-6 * np.sin(base) - 8 * np.sin(base + elbow), 6 * np.cos(base) + 8 * np.cos(base + elbow), 0)
        settings.target.location = goal
        api.solve(rig)
        assert dist(tail(rig), goal) < 1.5e-3


@every_limb_solver
def test_two_hinges_follow_a_circle_through_up_without_a_snap(solver):
    rig = polyline([(0, 0, -0.2), (0, 0, 0), (0, 1, 0)])
    hinge(rig.pose.bones[0], (0, 1, 0))
    hinge(rig.pose.bones[1], (1, 0, 0))
    around = np.linspace(0, 2 * np.pi, 121)
    settings = chain(rig, mover(np.c_[0 * around, np.cos(around), np.sin(around)]), solver=solver)
    assert not api.bake(rig, frame_end=121).warnings
    poses = play(rig, np.arange(1, 121.1, 0.5))
    assert turns(poses).max() < 2
    assert degrees_apart(poses[0], poses[-1]).max() < 0.05
    assert worst_gap(rig, settings, range(1, 122)) < 1.3e-4


@every_solver
@pytest.mark.parametrize("centre", [0, 1.5])
def test_ten_laps_under_cones_neither_jitter_nor_drift(solver, centre):
    rig = straight(*[1] * 6)
    for bone in rig.pose.bones:
        cone(bone, 45)
    around = np.arange(600) * 2 * np.pi / 60
    chain(rig, mover(np.c_[centre + 2 * np.cos(around), 4 + 0 * around, 2 * np.sin(around)]), solver=solver)
    assert not api.bake(rig, frame_end=600).warnings
    second, last = play(rig, range(61, 121)), play(rig, range(541, 601))
    assert degrees_apart(second, last).max() < 0.5
    assert np.abs(np.diff(second[..., :3, 3], 2, axis=0)).max() < 0.1
    assert max(map(swing, rig.pose.bones)) < 45.01


@every_limb_solver
@pytest.mark.parametrize("use_finish", [True, False])
def test_a_cone_holds_against_a_pole(solver, use_finish):
    rig = polyline(BENT)
    cone(rig.pose.bones[0], 20)
    chain(rig, (0, 1.85, 0.1), solver=solver, pole_target=empty((3, 1, 0)), use_finish=use_finish)
    report = api.solve(rig)
    assert swing(rig.pose.bones[0]) < 20.01
    assert report.chains[0].reached or not use_finish


@every_limb_solver
def test_bone_roll_needs_no_pole_angle(solver):
    limbs = []
    for side, x in (("L", 1), ("R", -1)):
        limbs += [
            BoneSpec(f"upper.{side}", "", (x, 0, 0), (2 * x, 0.3, 0)),
            BoneSpec(f"lower.{side}", f"upper.{side}", (2 * x, 0.3, 0), (3 * x, 0, 0)),
        ]
    rig = armature("Rig", limbs)
    edit(rig, lambda bones: [setattr(bone, "roll", np.radians(37 if bone.name[-1] == "L" else 180)) for bone in bones])
    for side, x in (("L", 1), ("R", -1)):
        chain(rig, (3 * x, 0, 0), f"upper.{side}", f"lower.{side}", solver=solver, pole_target=empty((2 * x, 2, 0)))
    before = pose(rig)
    api.solve(rig)
    assert np.abs(pose(rig) - before).max() < 1e-5


@every_limb_solver
def test_a_pole_on_the_line_holds_the_last_side(solver):
    rig = polyline(BENT)
    pole = mover([(x, 1, 0) for x in (1, 0.5, 0.1, 0, 0, 0, -0.1, -1)])
    chain(rig, (0, 1.5, 0), solver=solver, pole_target=pole)
    report = api.bake(rig, frame_end=8)
    sides = play(rig, range(1, 9))[:, 1, 0, 3]
    assert (sides[:6] > 0.68).all() and (sides[6:] < -0.68).all()
    assert report.chains[0].jumps == (7,)
    rig.animation_data_clear()
    go(5)
    before = pose(rig)
    api.solve(rig)
    assert np.abs(pose(rig) - before).max() < 1e-3


@every_limb_solver
@pytest.mark.parametrize(("middle", "knee"), [("thigh_twist", 0), ("thigh_twist", 0.03), ("b", 0), ("b", 0.03)])
def test_the_bend_falls_at_the_knee_and_not_at_a_twist_bone(solver, middle, knee):
    rig = polyline([(0, 0, 1), (0, -knee / 2, 0.75), (0, -knee, 0.5), (0, 0, 0)], ["a", middle, "c"])
    chain(rig, (0.1, 0, 0.4), solver=solver, pole_target=empty((0, -1, 0.6)))
    assert api.solve(rig).chains[0].reached
    assert swing(rig.pose.bones[1]) < 0.05
    assert swing(rig.pose.bones[2]) > 60


@every_solver
def test_a_joint_that_only_looks_like_a_twist_bone_bends_when_it_must(solver):
    rig = polyline([(0, 0, 0), (0, 1, 0), (0, 2, 0), (0, 3, 0.3)])
    chain(rig, (0.2, 0.3, 0), solver=solver)
    assert api.solve(rig).chains[0].reached


@every_limb_solver
def test_softness_bounds_the_knees_speed(solver):
    def fastest(softness):
        rig = polyline(BENT)
        chain(
            rig,
            mover([(0, 2 * 1.04**0.5 * share, 0) for share in np.linspace(0.95, 1.02, 30)]),
            solver=solver,
            softness=softness,
        )
        api.bake(rig, frame_end=30)
        return turns(play(rig, range(1, 31))).max()

    assert fastest(0.05) < 0.6
    assert fastest(0) > 1.5


@pytest.mark.parametrize("tie", ["parent", "constraint", "bone"])
def test_a_target_on_its_own_chain_is_refused_as_a_loop(tie):
    rig = polyline(BENT)
    settings = chain(rig, (0, 1, 0))
    if tie == "parent":
        settings.target.parent, settings.target.parent_type, settings.target.parent_bone = rig, "BONE", "b1"
    elif tie == "constraint":
        constraint = settings.target.constraints.new("CHILD_OF")
        constraint.target, constraint.subtarget = rig, "b1"
    else:
        settings.target, settings.subtarget = rig, "b1"
    for job in (api.solve, api.bake):
        refused(rig, "loop: 'b1'", job)


@every_limb_solver
def test_a_knee_turns_about_one_axis_and_the_limb_rolls_with_it(solver):
    rig, around = polyline(BENT), np.linspace(0, 2 * np.pi, 40)
    pole = mover(np.c_[3 * np.sin(around), 0 * around, 3 * np.cos(around)])
    chain(
        rig, mover(np.c_[0.3 * np.cos(around), 1.3 + 0.4 * np.sin(around), 0 * around]), solver=solver, pole_target=pole
    )
    api.bake(rig, frame_end=40)
    for frame in range(1, 41):
        go(frame)
        assert np.abs(rig.pose.bones[1].rotation_quaternion[2:]).max() < 1e-4


@every_solver
@pytest.mark.parametrize("use_finish", [True, False])
@pytest.mark.parametrize("twist", [180, 0])
def test_a_long_straight_chain_bends_towards_its_pole(solver, use_finish, twist):
    rig = straight(*[1] * 8)
    for bone in rig.pose.bones:
        cone(bone, 70, twist)
    chain(rig, (0, 6, 0), solver=solver, pole_target=empty((-3, 3, -3)), use_finish=use_finish, iterations=100)
    assert api.solve(rig).chains[0].reached
    middle = pose(rig)[1:, :3, 3].mean(0) * (1, 0, 1)
    assert np.degrees(Vector(middle).angle((-1, 0, -1))) < 2


@every_solver
def test_on_a_zigzag_leg_the_first_bend_faces_the_pole(solver):
    rig = polyline([(0, 0, 1), (0, -0.2, 0.7), (0, 0.2, 0.35), (0, 0, 0)])
    chain(rig, (0, 0, 0.25), solver=solver, pole_target=empty((2, 0, 0.7)))
    assert api.solve(rig).chains[0].reached
    assert head(rig, 1)[0] > 0.2 > -0.1 > head(rig, 2)[0]
    assert abs(head(rig, 1)[1]) < 2e-3


def test_the_pole_offset_turns_the_bend():
    rig = polyline(BENT)
    chain(rig, (0, 1.5, 0), pole_target=empty((0, 1, 3)), pole_offset=np.pi / 2)
    api.solve(rig)
    assert head(rig, 1)[0] > 0.69


@every_solver
def test_poles_of_single_joints_make_an_s_curve(solver):
    rig = straight(*[1] * 9)
    rig.pose.bones[3].surefoot.pole_target, rig.pose.bones[6].surefoot.pole_target = empty((3, 2, 0)), empty((-3, 4, 0))
    chain(rig, (0, 6, 0), solver=solver)
    assert api.solve(rig).chains[0].reached
    assert head(rig, 3)[0] > 0.7 and head(rig, 6)[0] < -0.7


@every_limb_solver
@pytest.mark.parametrize("use_tail", [True, False])
def test_the_tip_takes_the_targets_rotation(solver, use_tail):
    rig = polyline([*BENT, (0, 2.3, 0)])
    settings = chain(rig, (0.5, 1.2, 0.4), solver=solver, use_rotation=True, use_tail=use_tail)
    settings.target.rotation_euler = (0.5, 1, -0.4)
    assert api.solve(rig).chains[0].reached
    assert degrees_apart(world(rig, 2), settings.target.matrix_world) < 0.05
    assert dist((tail if use_tail else head)(rig, 2), (0.5, 1.2, 0.4)) < 2.4e-4


@every_solver
def test_a_hinge_range_need_not_contain_zero_and_a_fixed_bone_keeps_its_pose(solver):
    rig = straight(1, 1, 1, 1)
    hinge(rig.pose.bones[1], (1, 0, 1), 30, 60)
    rig.pose.bones[2].surefoot.limit, rig.pose.bones[2].rotation_quaternion = "FIXED", Quaternion((0, 0, 0.3))
    chain(rig, (1, 3, 0), solver=solver)
    assert api.solve(rig).chains[0].reached
    axis, angle = rig.pose.bones[1].rotation_quaternion.to_axis_angle()
    assert 29.99 < np.degrees(angle) < 60.01 and axis.angle((1, 0, 1)) < 1e-3
    assert rig.pose.bones[2].rotation_quaternion == Quaternion((0, 0, 0.3))


def test_a_new_cone_is_turned_along_the_link():
    rig = armature("Rig", [BoneSpec("a", "", (0, 0, 0), (0, 0, 0.01)), BoneSpec("b", "a", (1, 0, 0), (1, 0, 0.01))])
    cone(rig.pose.bones[0], 30, twist=0)
    chain(rig, (0, 1, 0), use_tail=False)
    bpy.ops.surefoot.solve()
    assert np.degrees(Vector(head(rig, 1)).angle((1, 0, 0))) == pytest.approx(30, abs=0.05)
