"""Fitting, copying, mirroring and dragging limits, and what the overlays show."""

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    animate,
    chain,
    cone,
    dist,
    empty,
    go,
    head,
    hinge,
    mixamo,
    polyline,
    real,
    refused,
    straight,
    tail,
)
from mathutils import Quaternion

from surefoot import api
from surefoot.maths.rotations import distance
from surefoot.panels import overlay
from surefoot.rig.joints.limits import read_limit
from surefoot.rig.overlays.limit_shapes import HANDLES, LimitShape
from surefoot.rig.overlays.sketch import sketch_rig
from surefoot.solvers.blend import made_legal


def excess(bone):
    rotation = np.array(bone.matrix_basis.to_quaternion().to_matrix(), float)[..., None, None]
    return np.degrees(distance(made_legal([read_limit(bone)], rotation), rotation)).item()


def test_a_turn_about_one_axis_becomes_a_hinge_and_a_wider_one_a_cone():
    rig, axis = straight(1, 1, 1), (0.6, 0, 0.8)
    first, second, third = rig.pose.bones
    animate(first, "rotation_quaternion", (1, 9), [Quaternion(axis, angle) for angle in (0.3, 1.5)])
    swings = [(0.5, 0, 0), (0, 0, -0.2), (0, 0.4, 0), (0, 0, 0)]
    animate(second, "rotation_quaternion", (1, 4, 7, 9), [Quaternion(vector) for vector in swings])
    assert api.fit_limits(rig, bones=["b0", "b1", "b2"], margin=0.1).summary.startswith("Fitted 1 cone and 1 hinge")
    a, b = first.surefoot, second.surefoot
    assert (*a.hinge_axis, a.hinge_min, a.hinge_max) == pytest.approx((*axis, 0.2, 1.6), abs=1e-4)
    assert (b.cone_x_max, b.cone_z_min, b.twist_max, b.twist_min) == pytest.approx((0.6, -0.3, 0.5, -0.1), abs=0.03)
    assert third.surefoot.limit == "BONE"
    refused(rig, "turns none", api.fit_limits, bones=["b2"])
    refused(rig, "margin", api.fit_limits, margin=-1)
    refused(straight(1), "no action", api.fit_limits)


@pytest.mark.parametrize("name", ["cesium_man.glb", "mannequiny.glb", "khronos_fox.glb", "cmu_12_01_walk.bvh"])
def test_a_real_clip_is_legal_under_the_limits_fitted_to_it(name, scene):
    rig, info = real(name)
    api.fit_limits(rig, bones=rig.pose.bones.keys(), margin=0)
    assert all(rig.pose.bones[leg[1]].surefoot.limit != "BONE" for leg in info["legs"])
    for frame in range(2, 17, 2):
        go(frame)
        assert all(excess(bone) < (1.01 if bone.surefoot.limit == "HINGE" else 0.01) for bone in rig.pose.bones)


def test_mirrored_limits_give_mirrored_poses_and_copies_are_alike():
    rig = mixamo("")
    cone(rig.pose.bones["LeftArm"], 30, 20)
    rig.pose.bones["LeftArm"].surefoot.cone_z_min = -0.2
    hinge(rig.pose.bones["LeftForeArm"], (0, 1, 0), -60, 0)
    assert "no twin" in api.mirror_limits(rig, bones=["LeftArm", "LeftForeArm", "Head"]).warnings[0]
    for side, x in (("Left", 0.3), ("Right", -0.3)):
        assert api.drag(rig, bone=f"{side}Hand", to=(x, -0.3, 1)).gap > 0.1
    assert dist(head(rig, "LeftHand") * (-1, 1, 1), head(rig, "RightHand")) < 2e-3
    refused(rig, "one side only", api.mirror_limits, bones=["LeftArm", "RightArm"])
    api.copy_limits(rig, source="LeftArm", bones=["LeftUpLeg"])
    copied = rig.pose.bones["LeftUpLeg"].surefoot
    assert copied.cone_z_min == pytest.approx(-0.2) and copied.cone_rotation.to_matrix().col[1].y < -0.99
    refused(rig, "Only 'LeftArm'", api.copy_limits, source="LeftArm", bones=["LeftArm"])


@pytest.mark.parametrize(("kind", "handle"), [(kind, name) for kind, names in HANDLES.items() for name in names])
def test_a_handle_goes_where_it_is_dragged(kind, handle):
    rig = mixamo("")
    bone = rig.pose.bones["LeftArm"]
    cone(bone, 30, 30) if kind == "CONE" else hinge(bone, (0, 0, 1), -30, 30)
    bone.surefoot.limit = kind
    bpy.context.view_layer.update()
    wanted = 1.2 if handle.endswith("max") else -1.2
    place = LimitShape(bone).handle(handle, np.array([wanted]))[:, 0]
    api.drag_limit(rig, bone=bone.name, handle=handle, to=np.add(place, (1, 2, 3)), along=(1, 2, 3))
    assert getattr(bone.surefoot, handle) == pytest.approx(wanted, abs=0.03)
    refused(rig, "no handle", api.drag_limit, bone="Head", handle=handle, to=(0, 0, 0))


@pytest.mark.parametrize("kind", ["CONE", "HINGE"])
def test_a_limit_is_drawn_where_the_bone_stops_and_tinted_there(kind):
    rig = mixamo("")
    bone, rig.surefoot.show_limits = rig.pose.bones["LeftArm"], "ALL"
    cone(bone, 30, 30) if kind == "CONE" else hinge(bone, (0, 0, 1), -30, 30)
    bpy.context.view_layer.update()
    assert "pressed" not in sketch_rig(rig, True).lines and not sketch_rig(rig, False).lines
    api.drag(rig, bone="LeftForeArm", offset=(0, 0, -2), length=1)
    outline = sketch_rig(rig, True).fans["pressed"][0].T
    rays, link = outline[1:] - outline[0], head(rig, "LeftForeArm") - head(rig, "LeftArm")
    assert (rays @ link / dist(rays) / dist(link)).max() > 0.999


def test_the_sketch_of_a_chain_and_no_drawing_without_a_window():
    rig = polyline(BENT)
    chain(rig, (0, 3, 0), pole_target=empty((0, 1, 2)))
    api.add_keep_out(rig, target=empty((5, 0, 0)), radius=0.5)
    api.pin(rig, bones=["b1"], kind="POSITION", use_tail=True)
    rig.surefoot.show_reach = True
    api.solve(rig)
    sketch, length = sketch_rig(rig, True), 2 * 1.04**0.5
    assert sketch.gaps[0][1] == pytest.approx(3 - length, abs=1e-4)
    assert np.allclose(dist(np.hstack(sketch.lines["reach"]).T), length, atol=1e-4)
    assert np.allclose(dist(np.hstack(sketch.lines["obstacle"]).T, (5, 0, 0)), 0.5, atol=1e-4)
    assert dist(sketch.fans["pole"][0].T, (0, 1, 2)).min() < 1e-5 and dist(sketch.dots["pin"][0].T, tail(rig)) < 1e-6
    rig.surefoot.chains[0].tip = "gone"
    assert not sketch_rig(rig, True).lines
    assert not overlay._handlers
