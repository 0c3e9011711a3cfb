"""Chains in shots: leaning bodies, props in two hands, simulated targets, and mirrored obstacles."""

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    SOLVERS,
    animate,
    chain,
    degrees_apart,
    dist,
    empty,
    gaps,
    go,
    head,
    keys,
    mixamo,
    mover,
    polyline,
    pose,
    tail,
    wanderer,
    where,
    worst_gap,
)
from mathutils import Euler

from surefoot import api


def run(rig, how):
    if how == "live":
        rig.surefoot.use_live = True
    else:
        assert not getattr(api, how)(rig).warnings


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("how", ["solve", "bake"])
def test_a_root_moved_to_the_spine_leans_the_body_and_the_pole_stays_the_elbows(solver, how):
    rig = mixamo("")
    api.add_chain(rig, bones=["LeftHand"])
    settings, rest = rig.surefoot.chains[0], pose(rig)
    settings.root, settings.solver, settings.target.location = "Spine", solver, (0.3, -0.35, 1.3)
    run(rig, how)
    assert degrees_apart(pose(rig), rest)[:5].max() < 0.1
    shoulder, elbow, wrist = (head(rig, f"Left{bone}") for bone in ("Arm", "ForeArm", "Hand"))
    planes = [np.cross(wrist - shoulder, point - shoulder) for point in (elbow, where(settings.pole_target))]
    assert dist(planes[0] / dist(planes[0]), planes[1] / dist(planes[1])) < 0.01
    settings.target.location = (0.2, -0.75, 1.3)
    run(rig, how)
    assert gaps(rig, [settings])[0] < 1e-3 and -0.3 < head(rig, "Head")[1] < -0.08 and head(rig, "Head")[2] > 1.5


def test_a_chain_that_is_added_from_the_spine_changes_nothing():
    rig = mixamo("")
    before = pose(rig)
    api.add_chain(rig, bones=["Spine", "LeftHand"], use_tail=False)
    assert not api.solve(rig).warnings and degrees_apart(pose(rig), before).max() < 0.1


@pytest.mark.every_blender
@pytest.mark.parametrize(("how", "apart"), [("live", False), ("live", True), ("solve", False), ("bake", False)])
def test_a_hand_follows_a_gun_that_rides_the_other_in_the_same_frame(how, apart):
    helper = mixamo("")
    rig = mixamo("") if apart else helper
    gun, grip = empty((0, 0, 0), "Gun"), empty((10, 0, 5), "Grip")
    grip.parent, constraint = gun, gun.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget, constraint.set_inverse_pending = rig, "RightHand", False
    left = chain(helper, grip, "LeftArm", "LeftHand", use_tail=False)
    right = chain(rig, mover([(-0.1, -0.3, 1.3), (0, -0.2, 1.5)], (1, 20)), "RightArm", "RightHand", use_tail=False)
    left = helper.surefoot.chains[0]
    for name in ("LeftArm", "RightArm"):  # keys of their own must not take the bones back
        animate(rig.pose.bones[name], "rotation_quaternion", (1, 20), [(1, 0, 0, 0), (1, 0.1, 0, 0)])
    run(rig, how)
    helper.surefoot.use_live = how == "live"
    for frame in (1, 20, 7):
        go(frame)
        if how == "solve":
            api.solve(rig)
        for own, settings in ((helper, left), (rig, right)):  # with no further update
            hand = own.matrix_world @ own.pose.bones[settings.tip].head
            assert dist(hand, settings.target.matrix_world.translation) < 2e-4


@pytest.mark.every_blender
@pytest.mark.parametrize("bone", [0, 1])
def test_a_keyed_rotation_mode_plays_as_blender_has_it(bone):
    rig = polyline([(0, -1, 0), *BENT])
    own = rig.pose.bones[bone]
    animate(own, "rotation_euler", (1, 20), [(0.1, 0.2, 0.1), (0.2, -0.3, 0.2)])
    animate(own, "rotation_quaternion", (1, 20), [(1, 0, 0, 0), Euler((-0.2, 0, 0.1)).to_quaternion()])
    animate(own, "rotation_mode", (1, 8, 14), ["QUATERNION", "XYZ", "ZYX"])
    go(1)
    settings, before = chain(rig, wanderer(), "b1"), keys(rig)
    (report,) = api.bake(rig).chains
    # As it switches, Blender converts either this frame's rotation or the last one's, by the order of the curves.
    go(1)  # the jump back to the start is such a switch
    missed = tuple(frame for frame in range(1, 21) if worst_gap(rig, settings, [frame]) > 3e-4)
    assert report.unreached == missed and missed in ((), (8,))
    api.revert_bake(rig)
    assert keys(rig) == before


def sheet(name, height, size=1.0):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=3, y_subdivisions=3, size=size, location=(0, 1, height))
    bpy.context.object.name = name
    return bpy.context.object


def rider(ob):
    target = empty((0, 0, 0))
    target.parent, target.parent_type, target.parent_vertices = ob, "VERTEX", (0, 0, 0)
    return target


@pytest.mark.parametrize(("start", "step"), [(1, 1), (8, 4)])
def test_a_target_rides_cloth_that_falls_on_a_collider(start, step):
    rig, cloth = polyline(BENT), sheet("Cloth", 0.5)
    cloth.modifiers.new("Cloth", "CLOTH")
    sheet("Table", 0, 4).modifiers.new("Collision", "COLLISION")
    settings = chain(rig, rider(cloth))
    assert not api.bake(rig, frame_start=start, frame_step=step).warnings
    cloth.modifiers[0].settings.quality += 0  # drops the cache
    seen = [(go(frame), dist(tail(rig), where(settings.target)))[1] for frame in range(1, 21)]
    assert max(seen[start - 1 :: step]) < 1e-3 and abs(tail(rig)[2]) < 0.1


def test_a_target_rides_a_subdivided_mesh_as_simplify_shows_it(scene):
    rig = polyline(BENT)
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 1.2, 0))
    cube = bpy.context.object
    cube.modifiers.new("Smooth", "SUBSURF").levels = 2
    scene.render.use_simplify, scene.render.simplify_subdivision = True, 0
    settings = chain(rig, rider(cube))
    assert not api.bake(rig).warnings and worst_gap(rig, settings, (1, 20)) < 3e-4


def test_mirroring_copies_the_obstacles_to_the_other_side():
    rig = mixamo("")
    rig.location.x, ball, middle = 2, empty((2.4, -0.2, 1.3), "Ball"), empty((2, -0.4, 1), "Post")
    api.add_chain(rig, bones=["LeftHand"])
    for options in ({"target": ball}, {"target": middle, "shape": "CAPSULE"}, {"shape": "FLOOR"}, {"shape": "BONE"}):
        api.add_keep_out(rig, radius=0.07, **options)
    api.add_keep_out(rig, shape="BONE", bone="LeftUpLeg")
    for _ in range(2):
        count = len(bpy.data.objects)
        assert not api.mirror_chain(rig, chain=0).warnings
    sphere, capsule, floor, trunk, leg = rig.surefoot.chains[1].keep_out
    assert where(sphere.target) == pytest.approx((1.6, -0.2, 1.3), abs=1e-5) and sphere.radius == pytest.approx(0.07)
    assert (capsule.target, floor.shape, trunk.bone, leg.bone) == (middle, "FLOOR", "Chest", "RightUpLeg")
    assert len(bpy.data.objects) == count


def test_a_mirrored_obstacle_hangs_from_the_twin_bone():
    rig, ball = mixamo(""), empty((3, 4, 5), "Ball")
    ball.parent, ball.parent_type, ball.parent_bone = rig, "BONE", "LeftLeg"
    api.add_chain(rig, bones=["LeftHand"])
    api.add_keep_out(rig, target=ball)
    api.mirror_chain(rig)
    image = rig.surefoot.chains[1].keep_out[0].target
    assert image.parent_bone == "RightLeg" and where(image) == pytest.approx(where(ball) * (-1, 1, 1), abs=1e-5)
