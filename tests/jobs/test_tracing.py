"""Chains that trace a curve."""

import bpy
import numpy as np
import pytest
from kit import BENT, chain, dist, empty, go, link, play, polyline, refused, tail, turns, where, world
from mathutils import Vector

from surefoot import api
from surefoot.examples import robot


def strokes(*lines):
    data = bpy.data.curves.new("Strokes", "CURVE")
    data.dimensions, data.bevel_depth = "3D", 0.05
    for points in lines:
        spline = data.splines.new("POLY")
        spline.points.add(len(points) - 1)
        spline.points.foreach_set("co", np.c_[points, np.ones(len(points))].ravel())
    return link("Strokes", data)


def test_a_curve_is_traced_at_even_speed_with_a_lift_between_splines(scene):
    rig = polyline(BENT)
    rig.location.z, scene.frame_end = 1, 200
    settings = chain(rig, empty((0, 0, 0)), trace_lift=0.1)
    settings.trace = strokes([(-1, 1, 0), (-0.9, 1, 0), (-0.2, 1, 0)], [(0.2, 1, 0), (1, 1, 0)])
    assert not api.bake(rig).warnings
    tips = np.array([(go(frame), tail(rig))[1] for frame in range(1, 201)])
    steps = dist(np.diff(tips, axis=0))
    assert dist(tips[[0, -1]], [(-1, 1, 0), (1, 1, 0)]).max() < 3e-4
    assert np.percentile(steps, 5) > 0.98 * steps.max()
    assert np.abs(tips[np.abs(tips[:, 0]) > 0.21, 2]).max() < 3e-4
    assert tips[:, 2].max() == pytest.approx(0.204, abs=0.005)
    settings.trace = strokes()
    refused(rig, "'Strokes.001' has no length")


def test_the_robot_writes_with_its_pen_square_to_the_board():
    report = api.add_example("ROBOT")
    assert report.chains[0].frames_reached == 900 and not report.warnings
    rig, board = bpy.data.objects["Robot Arm"], bpy.data.objects["Board"]
    normal, heights = board.matrix_world.to_3x3() @ Vector((0, 0, 1)), []
    for frame in range(1, 901, 7):
        go(frame)
        assert np.degrees(world(rig, "pen").col[1].xyz.angle(-normal)) < 0.1
        heights.append((tail(rig) - where(board)) @ normal)
    assert np.median(np.abs(heights)) < 2e-4 and max(heights) > 0.02
    assert turns(play(rig, range(1, 901))).max() < 8


def test_the_robot_reports_what_lies_outside_its_envelope():
    rig = robot.build("Hi", size=3)
    report = api.bake(rig, frame_end=900, frame_step=10)
    assert 0 < len(report.chains[0].unreached) < 91
    assert "out of reach" in report.warnings[0] and "frames" in report.warnings[0]
