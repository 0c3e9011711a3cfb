"""Chains that keep out of obstacles."""

import bpy
import numpy as np
import pytest
from kit import BENT, arm, chain, dist, empty, head, mixamo, mover, play, polyline, refused, tail, where, worst_gap

from surefoot import api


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
