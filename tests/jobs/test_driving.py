"""Steering a creature, and baking its route."""

import bpy
import numpy as np
import pytest
from kit import dist, go, head, mixamo, real, refused, state, straight, where

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.building import mesh
from surefoot.jobs.feet.drive import Drive


def ramp(rig, slope=0.2):
    """Ground that rises ahead of the biped, and ends 3 units away."""
    corners = [(x, y, -slope * y) for x, y in ((-3, -3), (3, -3), (3, 3), (-3, 3))]
    rig.surefoot.walk.ground = mesh("Ramp", corners, [range(4)], (1, 1, 1))


def preview(rig, feet, frames=45):
    """Where Blender shows the feet (frames, feet, 3) and which are in the air, while driving ahead."""
    drive, places, swinging = Drive(rig), [], []
    for _ in range(frames):
        drive.advance(1, 0)
        drive.show()
        places.append([head(rig, foot) for foot in feet])
        swinging.append(drive.driver.swinging.copy())
    drive.cancel()
    return np.array(places), np.array(swinging)


def test_the_preview_steps_up_a_slope_and_cancelling_leaves_nothing():
    rig = mixamo("")
    ramp(rig)
    before = state(rig), where(rig).tolist()
    places, swinging = preview(rig, ["LeftFoot", "RightFoot"])
    assert (state(rig), where(rig).tolist()) == before and not rig.surefoot.legs
    assert swinging.any(0).all() and places[-1, :, 1].max() < -1.2
    assert (dist(np.diff(places, axis=0)) < 1e-3).mean() > 0.4
    assert (places[..., 2] + 0.2 * places[..., 1]).min() > 0.06


@pytest.mark.parametrize("name", ["cesium_man.glb", "khronos_fox.glb", "m2m_spider.glb", "quaternius_spider.blend"])
def test_a_real_creature_steps_and_its_route_is_baked(name, scene):
    rig, info = real(name)
    api.detect_legs(rig)
    places, swinging = preview(rig, [leg.control or leg.foot for leg in rig.surefoot.legs])
    steps = dist(np.diff(places, axis=0))
    assert swinging.any(0).all() and (steps < 0.1 * steps.mean()).mean() > 0.3
    assert api.drive(rig, moves=[(2, 1, 0.5)]).steps >= 2 * len(info["legs"])


def test_the_walk_follows_the_route_round_a_left_turn(scene):
    rig = mixamo("")
    report = api.drive(rig, moves=[(1, 0, 0), (1, 1, 0), (1.5, 1, 1), (1, 1, 0)])
    assert report.worst_slide < 1e-3 and report.frame_end == scene.frame_end
    go(scene.frame_end)
    end = where(rig.surefoot.walk.leader)
    assert end[0] > 1 and end[1] < -1 and dist(head(rig, "Hips")[:2], end[:2]) < 0.1
    assert head(rig, "LeftToeBase")[0] - head(rig, "LeftFoot")[0] > 0.1


def test_the_creature_stops_at_the_edge_of_its_ground(scene):
    rig = mixamo("")
    ramp(rig)
    api.drive(rig, moves=[(6, 1, 0)])
    go(scene.frame_end)
    assert where(rig.surefoot.walk.leader) == pytest.approx((0, -3, 0.6), abs=0.06)


def test_a_minute_of_driving_goes_on_over_a_long_ground():
    rig = mixamo("")
    rig.surefoot.walk.ground = grounds.strip([(3, 0), (-400, 8)], 3)
    drive = Drive(rig)
    drive.advance(1, 0, 60 * 24)
    drive.show()
    hips = head(rig, "Hips")
    drive.cancel()
    assert hips[1] < -75 and hips[2] == pytest.approx(0.95 - hips[1] / 50, abs=0.2)


def test_refusals_leave_no_route():
    rig = mixamo("")
    refused(rig, "has not moved", api.drive, moves=[(1, 0, 0)])
    refused(rig, "cannot make the move", api.drive, moves=[(1, np.nan, 0)])
    refused(rig, "too many", api.drive, moves=[(1e9, 1, 0)])
    rig.surefoot.walk.travel = "ROOT"
    refused(rig, "no bone above", api.drive, moves=[(1, 1, 0)])
    assert rig.surefoot.walk.leader is None and bpy.context.scene.frame_end == 20
    with pytest.raises(RuntimeError, match="needs a keyboard"):
        bpy.ops.surefoot.drive()
    refused(straight(1, 1), "leg", api.drive, moves=[(1, 1, 0)])
