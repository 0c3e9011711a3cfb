"""A hand's roll is shared along the forearm."""

import numpy as np
import pytest
from kit import BoneSpec, animate, armature, chain, cone, degrees_apart, dist, empty, hinge, keys, play, pose, turns
from mathutils import Quaternion

from surefoot import api

ELBOW, MIDDLE, WRIST = (0, 0.28, -0.08), (0, 0.41, -0.04), (0, 0.54, 0)


def rolling_arm(degrees, twist="in line", tip="hand", **settings):
    """Bones 0 to 2 are arm, forearm and hand, with the twist bone last or third. The target rolls by `degrees` (F,)."""
    bones = [BoneSpec("arm", "", (0, 0, 0), ELBOW), BoneSpec("forearm", "arm", ELBOW, WRIST)]
    bones += [BoneSpec("twist", "forearm", MIDDLE, WRIST)] if twist else []
    rig = armature("Rig", [*bones, BoneSpec(tip, "twist" if twist == "in line" else "forearm", WRIST, (0, 0.67, 0.04))])
    target, rest = empty(WRIST), rig.data.bones[tip].matrix_local.to_quaternion()
    target.rotation_mode = "QUATERNION"
    rolls = [rest @ Quaternion((0, 1, 0), np.radians(angle)) for angle in degrees]
    animate(target, "rotation_quaternion", range(1, len(rolls) + 1), rolls)
    chain(rig, target, "arm", tip, use_tail=False, use_rotation=True, **settings)
    return rig


def rolled(rig, frames):
    """Each bone's roll from rest in the world, in degrees, running on past half a turn."""
    poses, rolls = play(rig, frames), {}
    for index, bone in enumerate(rig.pose.bones):
        own = np.array(bone.bone.matrix_local.inverted()) @ poses[:, index]
        rolls[bone.name] = np.degrees(np.unwrap(np.arctan2(own[:, 0, 2], own[:, 0, 0])))
    assert dist(poses[:, rig.pose.bones.find(rig.surefoot.chains[0].tip), :3, 3], WRIST).max() < 1e-4
    return rolls


@pytest.mark.parametrize("twist", ["in line", "leaf"])
def test_the_roll_is_shared_and_runs_on_past_half_a_turn(twist, monkeypatch):
    monkeypatch.setattr("surefoot.jobs.parts.frames._FRAMES_AT_ONCE", 50)
    degrees = np.linspace(0, 400, 101)
    rig = rolling_arm(degrees, twist)
    assert not api.bake(rig, frame_end=101).warnings
    rolls = rolled(rig, range(1, 102))
    for bone, share in (("arm", 0), ("forearm", 0.25), ("twist", 0.75), ("hand", 1)):
        assert rolls[bone] == pytest.approx(share * degrees, abs=0.1)
    api.revert_bake(rig, chains=[0])
    assert not keys(rig)


def test_a_loop_with_a_whole_turn_closes():
    rig = rolling_arm(np.linspace(0, 360, 20), "leaf")
    assert not api.bake(rig, loop=True).warnings
    poses = play(rig, range(1, 21))
    assert degrees_apart(poses[0], poses[-1]).max() < 0.1 and turns(poses).max() < 20


@pytest.mark.parametrize(("tip", "use_roll", "share"), [("hand", True, 0.5), ("hand", False, 0), ("tool", True, 0)])
def test_a_bare_forearm_rolls_only_for_a_hand(tip, use_roll, share):
    rig = rolling_arm([120], None, tip, use_roll=use_roll)
    api.solve(rig)
    assert rolled(rig, [1])["forearm"] == pytest.approx(120 * share, abs=0.1)


@pytest.mark.parametrize("live", [False, True])
def test_solving_again_changes_nothing_and_influence_blends(live):
    rig = rolling_arm([120], "leaf", influence=0.5)
    rig.surefoot.use_live = live
    for _ in range(2):
        pose(rig) if live else api.solve(rig)
        rolls = rolled(rig, [1])
        assert [rolls[bone][0] for bone in ("forearm", "twist", "hand")] == pytest.approx([15, 45, 60], abs=0.1)


def test_what_a_limit_refuses_the_other_bones_take():
    rig = rolling_arm(np.linspace(0, 150, 20))
    hinge(rig.pose.bones["forearm"], (1, 0, 0))
    cone(rig.pose.bones["hand"], 60, twist=10)
    assert not api.bake(rig).warnings
    rolls = rolled(rig, range(1, 21))
    assert [rolls[bone][-1] for bone in ("arm", "forearm", "twist", "hand")] == pytest.approx([0, 0, 140, 150], abs=0.2)


def test_a_twist_bone_keeps_to_its_limit():
    rig = rolling_arm([150], "leaf")
    cone(rig.pose.bones["twist"], 0, twist=20)
    api.solve(rig)
    rolls = rolled(rig, [1])
    assert rolls["twist"] - rolls["forearm"] == pytest.approx(20, abs=0.1)


def test_a_rig_that_drives_its_twist_bone_is_left_to_it():
    rig = rolling_arm([150], "leaf")
    constraint = rig.pose.bones["twist"].constraints.new("COPY_ROTATION")
    constraint.target, constraint.subtarget, constraint.influence = rig, "hand", 0.5
    assert not api.bake(rig).warnings and not any("twist" in path for path, _ in keys(rig))
    assert rolled(rig, [1])["forearm"] == pytest.approx(0, abs=0.1)


def test_an_unevenly_scaled_forearm_still_brings_the_hand_to_its_target():
    rig = rolling_arm([100])
    rig.pose.bones["forearm"].scale = (1.3, 1, 0.9)
    assert not api.solve(rig).warnings
