"""Chains that lie along a curve."""

import bpy
import numpy as np
import pytest
from kit import (
    BoneSpec,
    animate,
    armature,
    chain,
    cone,
    dist,
    empty,
    go,
    link,
    mover,
    play,
    pose,
    refused,
    straight,
    swing,
    tail,
    turns,
)

from surefoot import api
from surefoot.rig.scene.spline_shapes import evaluated_line

WAVE = [(0, 0, 0), (0.3, 1, 0), (-0.3, 2, 0.4), (0.2, 3, 0), (0, 4, 0)]


def spline(points=WAVE, kind="BEZIER", **settings):
    ob = link("Curve", bpy.data.curves.new("Curve", "CURVE"))
    ob.data.dimensions, own = "3D", ob.data.splines.new(kind)
    knots = own.bezier_points if kind == "BEZIER" else own.points
    knots.add(len(points) - 1)
    for knot, point in zip(knots, points):
        knot.co = point if kind == "BEZIER" else (*point, 1)
        if kind == "BEZIER":
            knot.handle_left_type = knot.handle_right_type = "AUTO"
    for name, value in ({"resolution_u": 64} | settings).items():
        setattr(own, name, value)
    return ob


def drawn(ob):
    """The line (N, 3) that Blender shows, in the world."""
    shown = ob.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([shown.matrix_world @ vertex.co for vertex in shown.to_mesh().vertices])


def off(points, line):
    start, step = line[:-1], np.diff(line, axis=0)
    share = (((points[:, None] - start) * step).sum(-1) / np.maximum((step * step).sum(-1), 1e-20)).clip(0, 1)
    return dist(start + step * share[..., None], points[:, None]).min(1).max()


def off_curve(rig, ob):
    return off(np.array([*pose(rig)[:, :3, 3], tail(rig)]), drawn(ob))


def snake(ob, **settings):
    rig = straight(*[0.3] * 10)
    return rig, chain(rig, ob, goal="CURVE", **settings)


def hooked(ob):
    hook, handle = ob.modifiers.new("Hook", "HOOK"), empty((0, 0, 0), "Handle")
    hook.object = handle
    hook.vertex_indices_set([6, 7, 8])
    return handle


@pytest.mark.every_blender
@pytest.mark.parametrize("how", ["object", "points", "shape key", "hook", "hidden tube"])
def test_the_joints_stay_on_a_moving_curve(how):
    ob = spline()
    if how == "object":
        animate(ob, "rotation_euler", (1, 20), [(0, 0, 0), (0.5, 0.3, 1)])
    elif how == "points":
        animate(ob.data.splines[0].bezier_points[2], "co", (1, 20), [WAVE[2], (0.6, 2, 0.8)])
    elif how == "shape key":
        ob.shape_key_add()
        key = ob.shape_key_add()
        key.data[2].co.x, key.data[2].handle_left.x, key.data[2].handle_right.x = 0.7, 0.7, 0.7
        animate(key, "value", (1, 20), (0, 1))
    else:
        animate(hooked(ob), "location", (1, 20), [(0, 0, 0), (1, 0, 0.5)])
    rig, _ = snake(ob)
    ob.data.bevel_depth, ob.hide_viewport = (0.1, True) if how == "hidden tube" else (0, False)
    assert not api.bake(rig).warnings
    ob.data.bevel_depth, ob.hide_viewport = 0, False
    assert max((go(frame), off_curve(rig, ob))[1] for frame in (1, 9, 20)) < 1e-3
    assert 0.5 < turns(play(rig, range(1, 21))).max() < 15


@pytest.mark.parametrize("use_cyclic_u", [False, True])
@pytest.mark.parametrize(
    ("order_u", "use_endpoint_u", "use_bezier_u"), [(4, 0, 0), (4, 1, 0), (3, 1, 1), (3, 0, 1), (2, 0, 0), (6, 1, 0)]
)
def test_a_nurbs_line_is_the_one_that_blender_draws(use_cyclic_u, order_u, use_endpoint_u, use_bezier_u):
    switches = {
        "use_cyclic_u": use_cyclic_u,
        "use_endpoint_u": bool(use_endpoint_u),
        "use_bezier_u": bool(use_bezier_u),
    }
    ob = spline([*WAVE, (2, 3, 0), (2, 2, 1), (2, 0, 0)], "NURBS", order_u=order_u, **switches)
    ob.data.splines[0].points[2].weight = 3
    line, shown = evaluated_line(ob, bpy.context.evaluated_depsgraph_get()).T, drawn(ob)
    shown = np.r_[shown, shown[:1]] if use_cyclic_u else shown
    assert off(shown, line) < 0.02 and off(line, shown) < 0.02


def test_a_live_chain_follows_a_hook_that_another_chain_moves():
    ob = spline()
    bones = [BoneSpec(f"b{i}", f"b{i - 1}" * bool(i), (0, i * 0.3, 0), (0, i * 0.3 + 0.3, 0)) for i in range(10)]
    rig, handle = armature("Rig", [*bones, BoneSpec("lever", "", (0, -1, 0), (0, 0, 0))]), hooked(ob)
    handle.parent, handle.parent_type, handle.parent_bone = rig, "BONE", "lever"
    chain(rig, ob, "b0", "b9", goal="CURVE")
    chain(rig, mover([(0, 0, 0), (0.2, 0, 0.2)], (1, 20)), "lever", "lever")
    rig.surefoot.use_live = True
    go(20)
    assert off(np.array([bone.head for bone in rig.pose.bones if bone.name != "lever"]), drawn(ob)) < 1e-3


def test_a_curve_that_sweeps_round_behind_rolls_no_bone_over():
    ob = spline([(0, 0, 0), (0, 2, 0.05), (0.5, 4, 0.5)])
    animate(ob, "rotation_euler", range(1, 74), np.outer(np.linspace(0, 2 * np.pi, 73), (0, 0, 1)))
    rig, _ = snake(ob)
    assert not api.bake(rig, frame_end=73, loop=True).warnings
    assert turns(play(rig, range(1, 74))).max() < 8


def test_a_chain_slides_round_a_closed_curve_with_its_root():
    corners = [(0, 0, 0), (0, 2, 0), (2, 2, 0), (2, 0, 0)]
    ob = spline(corners, "POLY", use_cyclic_u=True)
    rig, _ = snake(ob)
    rig.location = (1, 0, 0)
    assert not api.solve(rig).warnings
    assert off(pose(rig)[:, :3, 3], np.array(corners * 2, float)) < 1e-4 and tail(rig)[1] > 1.9


def test_limits_hold_and_a_miss_is_measured():
    ob = spline()
    rig, _ = snake(ob)
    for bone in rig.pose.bones:
        cone(bone, 8)
    (report,) = api.solve(rig).chains
    assert max(map(swing, rig.pose.bones)) < 8.01 and report.summary.startswith("off its curve by")
    assert report.worst_gap == pytest.approx(off_curve(rig, ob), abs=1e-3)


def test_a_chain_goes_straight_on_past_a_short_curve_and_says_so():
    rig, _ = snake(spline([(0, 0, 0), (2, 0, 0)], "POLY"))
    assert api.solve(rig).chains[0].worst_gap == pytest.approx(1, abs=1e-4)
    assert tail(rig) == pytest.approx((3, 0, 0), abs=1e-4)


def test_what_gives_no_line_is_refused():
    rig, settings = snake(empty((0, 1, 0)))
    refused(rig, "'Target', which is no curve")
    settings.target = ob = spline([(0, 0, 0)] * 2)
    refused(rig, "'Curve' has no length")
    ob.modifiers.new("Wave", "WAVE")
    refused(rig, "Apply on Spline")
    ob.data.splines.new("POLY")
    refused(rig, "2 splines")
