"""Chains that share bones, keep out of obstacles, or are live."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    animate,
    arm,
    chain,
    cone,
    dist,
    empty,
    go,
    head,
    keys,
    mixamo,
    mover,
    play,
    polyline,
    pose,
    refused,
    reopen,
    straight,
    tail,
    turns,
    where,
    worst_gap,
)  # fmt: skip

from surefoot import api
from surefoot.api import live
from surefoot.solvers import dls
from surefoot.solvers.limits import FREE
from surefoot.solvers.obstacles import Obstacle
from surefoot.solvers.problem import pose_problem
from surefoot.solvers.rotations import from_swing_twist
from surefoot.solvers.tree import Goal, Tree, path
from surefoot.solvers.vectors import Y, Z, identity


def two_arms(left=(0.3, -0.72, 1.2), right=(-0.3, -0.72, 1.2)):
    rig = mixamo("")
    chains = [
        chain(rig, goal, "Spine", f"{side}Hand", use_tail=False) for side, goal in (("Left", left), ("Right", right))
    ]
    return rig, chains


def gaps(rig, chains):
    return [dist(head(rig, settings.tip), where(settings.target)) for settings in chains]


def test_chains_that_share_a_spine_both_reach_and_solving_again_changes_nothing():
    rig, chains = two_arms()
    report = api.solve(rig)
    assert max(gaps(rig, chains)) < 1e-4 and not report.warnings
    assert head(rig, "Neck")[1] < -0.05
    before = pose(rig)
    api.solve(rig)
    assert np.allclose(pose(rig), before, atol=1e-4)


def test_shared_chains_bake_smoothly_with_their_poles():
    way = [(0.4, -0.3, 1.3), (0.3, -0.72, 1.2)]
    rig, chains = two_arms(mover(way, (1, 20)), mover(np.multiply(way, (-1, 1, 1)), (1, 20)))
    chains[0].root = "Chest"
    chains[1].pole_target = empty((-0.5, 0, -3))
    assert not api.bake(rig).warnings
    assert max(worst_gap(rig, settings) for settings in chains) < 1e-4
    assert turns(play(rig, range(1, 21))).max() < 25
    go(3)
    assert head(rig, "RightForeArm")[2] < 1.3


def test_weights_settle_a_dispute_and_a_chain_without_influence_has_no_say():
    rig, chains = two_arms((1.2, 0, 1.3), (-1.2, 0, 1.3))
    chains[0].weight = 4
    api.solve(rig)
    heavy, light = gaps(rig, chains)
    assert heavy < light / 2
    rig, chains = two_arms((0.4, -0.2, 1.4), (-3, 0, 0))
    chains[1].influence = 0
    api.solve(rig)
    assert rig.pose.bones["Spine"].rotation_quaternion.angle < 1e-3 and gaps(rig, chains)[0] < 1e-4


def test_a_chain_inside_another_and_limited_limbs():
    rig = straight(1, 1, 1, 1)
    inner, outer = chain(rig, (1, 1.2, 0), tip="b1"), chain(rig, (1, 2.5, 1))
    for name in ("b2", "b3"):
        cone(rig.pose.bones[name], 80)
    api.solve(rig)
    assert dist(tail(rig, "b1"), where(inner.target)) < 4e-4 and dist(tail(rig), where(outer.target)) < 4e-4
    outer.stretch = 0.1
    refused(rig, "cannot stretch")


def clearance(rig, bones, start, end=None):
    """The least distance from the links between these joints to a point or segment."""
    joints = np.array(
        [head(rig, bone) for bone in bones[:-1]] + [tail(rig) if bones[-1] is None else head(rig, bones[-1])]
    )
    links = np.concatenate([np.linspace(a, b, 200) for a, b in zip(joints, joints[1:])])
    return dist(links[:, None], np.linspace(start, start if end is None else end, 100)).min()


@pytest.mark.parametrize("solver", ["AUTO", "CCD", "FABRIK", "DLS"])
@pytest.mark.parametrize("aside", [0, 0.05])
def test_an_elbow_swings_clear_of_a_sphere_while_the_tip_stays(solver, aside):
    rig = polyline(BENT)
    settings = chain(rig, (0, 1.4, 0), solver=solver, thickness=0.05, pole_target=empty((0, 0.7, 5)))
    api.add_keep_out(rig, target=empty((aside, 0.7, 0.8)), radius=0.3)
    assert not api.solve(rig).warnings
    assert dist(tail(rig), where(settings.target)) < 2e-4
    assert clearance(rig, ["b0", "b1", None], (aside, 0.7, 0.8)) == pytest.approx(0.35, abs=5e-3)


def test_an_elbow_keeps_off_the_ribs_and_a_renamed_bone_is_followed():
    rig = mixamo("")
    bones = ["LeftArm", "LeftForeArm", "LeftHand"]
    chain(
        rig, (0.1, -0.22, 1.2), bones[0], bones[-1], use_tail=False, use_rotation=True, pole_target=empty((-1, 0, 0.5))
    )
    api.solve(rig)
    ribs = head(rig, "Spine"), head(rig, "Chest")
    assert clearance(rig, bones, *ribs) < 0.1
    api.add_keep_out(rig, shape="BONE", bone="Spine", radius=0.15)
    rig.data.bones["Spine"].name = "Ribs"
    assert not api.solve(rig).warnings
    assert clearance(rig, bones, *ribs) > 0.149 and dist(head(rig, "LeftHand"), (0.1, -0.22, 1.2)) < 1e-4


def test_a_long_chain_bakes_above_a_floor_and_round_a_moving_capsule():
    rig = polyline([(0, y, 0.3 - 0.25 * np.sin(y * np.pi / 3)) for y in np.linspace(0, 3, 7)])
    settings, rod = chain(rig, mover([(0, 2.8, 0.3), (0, 1.8, 0.3)], (1, 20))), mover([(1, 1, 0), (0.1, 1, 0)], (1, 20))
    api.add_keep_out(rig, shape="FLOOR")
    api.add_keep_out(rig, shape="CAPSULE", target=rod, radius=0.3)
    settings.keep_out[1].length = 6
    assert not api.bake(rig).warnings
    assert worst_gap(rig, settings) < 4e-4 and play(rig, range(1, 21))[..., 2, 3].min() > -1e-3
    assert clearance(rig, [*rig.pose.bones.keys(), None], (0.1, 1, -3), (0.1, 1, 3)) > 0.297


def test_the_target_outranks_an_obstacle_and_the_report_says_so():
    rig = polyline(BENT)
    chain(rig, (0, 2.03, 0))
    api.add_keep_out(rig, target=empty((0, 1, 0)), radius=0.6)
    assert "cannot both reach and keep out" in api.solve(rig).warnings[0]
    assert dist(tail(rig), (0, 2.03, 0)) < 2e-4


@pytest.mark.parametrize("is_floor", [False, True])
def test_the_rate_of_a_depth_matches_finite_differences(is_floor):
    tree = Tree(path(3), Y[:, None].repeat(3, 1), identity(3, 1), identity(3, 1), (FREE,) * 3)
    obstacle = Obstacle(np.array([[0.4], [2], [0.3]]), Z, np.full((3, 1), 2.0), is_floor)
    problem = replace(pose_problem(tree, [Goal(2, Y, Y)], np.ones(1), (1e-4, 1e-3)), obstacles=[obstacle])

    def depth(x):
        return obstacle.contact(problem.points(problem.pose(from_swing_twist(x))))[0]

    x, way = np.random.default_rng(3).normal(0, 0.4, (2, 3, 3, 1))
    rates = dls.jacobian(problem, x, problem.pose(from_swing_twist(x)), dls.Weights(obstacle=1))[0][3:]
    change = (depth(x - 1e-6 * way) - depth(x + 1e-6 * way)) / 2e-6
    assert np.abs(change).max() > 0.05 and np.allclose((rates * way).sum((1, 2)), change, atol=1e-6)


def test_obstacle_refusals():
    rig, settings = arm()
    refused(rig, "does not move", api.add_keep_out, shape="BONE", bone="b1")
    refused(rig, "Use one of", api.add_keep_out, shape="TORUS")
    refused(rig, "no such entry", api.remove_keep_out)
    bpy.ops.surefoot.add_keep_out()
    settings.keep_out[0].target = None
    refused(rig, "obstacle 'Sphere' has no object")
    bpy.ops.surefoot.remove_keep_out()
    assert api.solve(rig).chains[0].reached


def handlers():
    slots = (bpy.app.handlers.depsgraph_update_post, bpy.app.handlers.frame_change_post)
    return [handler for slot in slots for handler in slot if handler.__module__ == live.__name__]


def test_a_live_chain_follows_moves_and_frames_and_has_no_handler_when_off():
    rig, settings = arm()
    assert not handlers()
    rig.surefoot.use_live = True
    assert worst_gap(rig, settings) < 2e-4 and not keys(rig)
    settings.target = empty((0, 0, 0))
    settings.target.location = (1, 1, 0)
    assert dist(tail(rig), (1, 1, 0)) < 2e-4
    rig.surefoot.use_live = False
    settings.target.location = (-1, 1, 0)
    assert dist(tail(rig), (1, 1, 0)) < 2e-4 and not handlers()


@pytest.mark.parametrize("influence", [1, 0.5])
def test_a_live_chain_does_not_drift_or_depend_on_the_way_it_came(influence):
    rig = straight(1, 1, 1, 1)
    settings = chain(rig, (1, 2, 1), influence=influence)
    rig.surefoot.use_live = True
    first = pose(rig)
    for angle in np.linspace(0, 12, 30):
        settings.target.location = (2 * np.cos(angle), 1, 2 * np.sin(angle))
        pose(rig)
    settings.target.location = (1, 2, 1)
    for frame in range(10):
        go(frame)
        assert np.allclose(pose(rig), first, atol=1e-4)


def test_a_live_arm_follows_a_live_spine_in_the_same_update():
    rig = mixamo("")
    hand = chain(rig, (0.3, -0.4, 1.3), "LeftArm", "LeftHand", use_tail=False)
    neck = chain(rig, (0, 0, 1.5), "Spine", "Neck", use_tail=False)
    rig.surefoot.use_live = True
    pose(rig)
    neck.target.location = (0, -0.15, 1.42)
    assert max(gaps(rig, [hand, neck])) < 1e-4


def test_live_survives_undo_and_reopening(tmp_path):
    rig, _ = arm()
    rig.surefoot.use_live = True
    bpy.ops.ed.undo_push()
    rig.surefoot.use_live = False
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    for _ in range(2):
        rig = bpy.data.objects["Rig"]
        assert worst_gap(rig, rig.surefoot.chains[0]) < 2e-4
        reopen(tmp_path)
    assert len(handlers()) == 2


def test_a_live_chain_that_cannot_solve_says_why_and_a_drag_on_it_is_refused():
    rig, settings = arm()
    rig.surefoot.use_live = True
    pose(rig)
    refused(rig, "live chain", api.drag, bone="b1", use_tail=True)
    settings.target.parent, settings.target.parent_type, settings.target.parent_bone = rig, "BONE", "b1"
    before = pose(rig)
    assert "in a loop" in live.fault(rig)
    go(1)
    assert np.allclose(pose(rig), before)


def test_a_render_shows_the_live_pose(scene, tmp_path):
    rig, _ = arm()
    rig.surefoot.use_live = True
    assert scene.render.use_lock_interface
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.render.engine, scene.render.filepath, scene.cycles.samples = "CYCLES", str(tmp_path / "f"), 1
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.frame_end, scene.frame_step, scene.cycles.use_denoising = 11, 5, False
    seen = []

    def look(_scene, depsgraph):
        if depsgraph.mode == "RENDER":
            seen.append((scene.frame_current, rig.pose.bones[0].rotation_quaternion.copy()))

    bpy.app.handlers.frame_change_post.append(look)
    try:
        bpy.ops.render.render(animation=True)
    finally:
        bpy.app.handlers.frame_change_post.remove(look)
    assert {frame for frame, _ in seen} == {1, 6, 11}
    for frame, turn in seen:
        go(frame)
        assert np.allclose(rig.pose.bones[0].rotation_quaternion, turn, atol=1e-5)


def test_baking_a_live_chain_keys_what_it_showed():
    rig, _ = arm()
    animate(rig.pose.bones[0], "rotation_quaternion", (1, 20), [(1, 0, 0, 0), (1, 0, 0.5, 0)])
    animate(rig.pose.bones[1], "rotation_quaternion", (1, 20), [(1, 0, 0, 0), (1, -0.2, 0, 0)])
    rig.surefoot.use_live = True
    shown = play(rig, range(1, 21))
    api.bake(rig)
    rig.surefoot.use_live = False
    assert np.allclose(play(rig, range(1, 21)), shown, atol=2e-3)
