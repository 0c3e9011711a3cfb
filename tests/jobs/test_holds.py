"""Holding a bone to the world or to an object over time."""

import bpy
import numpy as np
import pytest
from kit import animate, degrees_apart, dist, empty, go, head, keys, mixamo, play, real, refused, state, turns, world

from surefoot import api

HELD = range(8, 17)


def swaying(far=12):
    rig = mixamo("")
    api.drag(rig, bone="Hips", offset=(0, 0, -0.1))
    api.drag(rig, bone="LeftHand", to=(0.3, -0.3, 1.2))
    animate(rig.pose.bones["Hips"], "location", (1, 24), [(0, -10, 0), (0, -10, -far)])
    return rig


def track(rig, bone, frames, carrier=None):
    """The bone's matrix on each frame, in the world or in the carrier's space."""
    found = []
    for frame in frames:
        go(frame)
        found.append(carrier.matrix_world.inverted() @ world(rig, bone) if carrier else world(rig, bone))
    return np.array(found)


def assert_still(matrices, length=0.5):
    assert dist(matrices[:, :3, 3], matrices[0, :3, 3]).max() < 2e-4 * length
    assert degrees_apart(matrices, matrices[:1]).max() < 0.1


@pytest.mark.every_blender
def test_a_hand_stays_in_the_world_eases_and_is_free_outside():
    rig = swaying()
    before, keyed = play(rig, range(1, 25)), keys(rig)
    api.add_hold(rig, bones=["LeftHand"], frame_start=8, frame_end=16)
    report = api.bake_holds(rig)
    assert not report.warnings and report.worst_gap < 1e-4
    assert_still(track(rig, "LeftHand", HELD))
    after = play(rig, range(1, 25))
    assert np.allclose(after[[0, 1, 2, 7, 20, 23]], before[[0, 1, 2, 7, 20, 23]], atol=1e-4)
    assert turns(after).max() < 10
    bpy.ops.surefoot.bake_holds()
    assert np.allclose(play(rig, range(1, 25)), after, atol=1e-5)
    api.revert_bake(rig)
    assert keys(rig) == keyed


def test_two_hands_ride_a_steering_wheel():
    rig, wheel = swaying(), empty((0, -0.3, 1.2))
    api.drag(rig, bone="RightHand", to=(-0.3, -0.3, 1.2))
    animate(wheel, "rotation_euler", (8, 16), [(0, 0, 0), (0, 0.5, 0)])
    api.add_hold(rig, bones=["LeftHand", "RightHand"], target=wheel, frame_start=8, frame_end=16)
    assert not api.bake_holds(rig).warnings
    for hand in ("LeftHand", "RightHand"):
        assert_still(track(rig, hand, HELD, wheel))


def test_out_of_reach_warns_and_with_pinned_feet_the_body_gives_way():
    rig = swaying(70)
    api.add_hold(rig, bones=["LeftHand"], frame_start=8, frame_end=16)
    assert "off by up to" in api.bake_holds(rig).warnings[0]
    feet = track(rig, "LeftFoot", HELD)
    api.pin(rig, bones=["LeftFoot", "RightFoot"])
    assert not api.bake_holds(rig).warnings
    assert_still(track(rig, "LeftHand", HELD))
    assert np.allclose(track(rig, "LeftFoot", HELD), feet, atol=1e-4)


def test_one_hand_takes_hold_twice():
    rig = swaying()
    for start in (2, 15):
        api.add_hold(rig, bones=["LeftHand"], frame_start=start, frame_end=start + 4)
    assert len(set(rig.surefoot.holds.keys())) == 2
    api.bake_holds(rig)
    first, second = track(rig, "LeftHand", range(2, 7)), track(rig, "LeftHand", range(15, 20))
    assert_still(first)
    assert_still(second)
    assert dist(first[0, :3, 3], second[0, :3, 3]) > 0.03


@pytest.mark.parametrize("name", ["cesium_man.glb", "mannequiny.glb"])
def test_a_real_clips_hand_is_held(name):
    rig, info = real(name)
    hand = info["arms"][0][-1]
    api.pin(rig, bones=[leg[2] for leg in info["legs"]])
    api.add_hold(rig, bones=[hand], frame_start=6, frame_end=10)
    assert not api.bake_holds(rig).warnings
    assert_still(track(rig, hand, range(6, 11)), info["limb_length"])


def test_a_hold_on_a_walk_leaves_the_walk():
    rig = mixamo("")
    api.drive(rig, moves=[(2, 1, 0)])
    feet = track(rig, "LeftFoot", range(1, 40))
    api.pin(rig, bones=["LeftFoot", "RightFoot"])
    api.add_hold(rig, bones=["LeftHand"], frame_start=20, frame_end=24)
    assert not api.bake_holds(rig).warnings
    assert_still(track(rig, "LeftHand", range(20, 25)))
    assert np.allclose(track(rig, "LeftFoot", range(1, 40)), feet, atol=2e-4)


def test_refusals_and_giving_up_change_nothing():
    rig = swaying()
    go(1)
    refused(rig, "no enabled hold", api.bake_holds)
    refused(rig, "before it starts", api.add_hold, bones=["LeftHand"], frame_start=9, frame_end=2)
    api.add_hold(rig, bones=["LeftHand"], target=rig)
    hold = rig.surefoot.holds[0]
    hold.subtarget = "LeftFinger"
    refused(rig, "hangs from", api.bake_holds)
    hold.subtarget, hold.frame_end = "Head", -5
    refused(rig, "Swap", api.bake_holds)
    hold.target, hold.frame_end = None, 12
    start, before = head(rig, "LeftHand"), state(rig)
    with pytest.raises(ZeroDivisionError):
        api.bake_holds(rig, progress=lambda done: 1 / (done < 0.62))
    assert state(rig) == before and dist(head(rig, "LeftHand"), start) < 1e-6
    bpy.ops.surefoot.remove_hold()
    assert not rig.surefoot.holds


def test_frames_outside_play_as_before_however_often_the_body_is_baked():
    rig, outside = swaying(70), [1, 2, 3, 21, 22, 23, 24]
    before, keyed = play(rig, range(1, 25)), keys(rig)
    api.pin(rig, bones=["LeftFoot", "RightFoot"])
    api.add_hold(rig, bones=["LeftHand"], frame_start=8, frame_end=16)
    for _ in range(2):
        api.bake_holds(rig)
        assert np.allclose(play(rig, outside), before[np.subtract(outside, 1)], atol=1e-5)
    assert dist(play(rig, [16])[0, 0, :3, 3], before[15, 0, :3, 3]) > 0.01
    api.revert_bake(rig)
    assert keys(rig) == keyed


def test_a_shortened_hold_leaves_nothing_behind_and_a_removed_one_stays():
    rig = swaying()
    before, keyed = play(rig, range(1, 41)), keys(rig)
    api.add_hold(rig, bones=["LeftHand"], frame_start=4, frame_end=20)
    api.bake_holds(rig)
    rig.surefoot.holds[0].frame_end = 9
    api.bake_holds(rig)
    assert np.allclose(play(rig, range(14, 41)), before[13:], atol=1e-5)
    api.remove_hold(rig), api.add_hold(rig, bones=["LeftHand"], frame_start=20, frame_end=24)
    api.bake_holds(rig)
    assert_still(track(rig, "LeftHand", range(4, 10)))
    assert_still(track(rig, "LeftHand", range(20, 25)))
    api.revert_bake(rig)
    assert keys(rig) == keyed


def test_keys_a_hair_off_their_frames_come_back():
    rig, frames = swaying(), np.arange(1, 25)
    arm = rig.pose.bones["LeftArm"]
    animate(arm, "rotation_quaternion", frames - 0.002, [arm.rotation_quaternion[:]] * len(frames))
    keyed = keys(rig)
    api.add_hold(rig, bones=["LeftHand"], frame_start=8, frame_end=16)
    api.bake_holds(rig), api.revert_bake(rig)
    assert keys(rig) == keyed
