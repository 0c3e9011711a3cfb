"""Chains that aim."""

import bpy
import numpy as np
import pytest
from kit import (
    BoneSpec,
    armature,
    chain,
    cone,
    degrees_apart,
    dist,
    gaps,
    go,
    head,
    hinge,
    mixamo,
    mover,
    play,
    pose,
    refused,
    straight,
    swing,
    tail,
    turns,
    where,
    world,
)
from mathutils import Euler, Vector

from surefoot import api
from surefoot.examples import creatures
from surefoot.rig.overlays.sketch import sketch_rig

FRONT, UP = np.array([0, -1.0, 0]), np.array([0, 0, 1.0])


def looker(root="Neck", **settings):
    rig = mixamo("")
    pose(rig)
    return rig, chain(rig, (0, -3, 1.6), root, "Head", goal="AIM", **settings)


def around(degrees, far=3.0, height=1.6):
    turn = np.radians(degrees)
    return np.stack([far * np.sin(turn), -far * np.cos(turn), height + 0 * turn], -1)


def turned(rig, bone, way):
    """Where a direction that rides on the bone points, given as in the world at rest."""
    rest = (rig.matrix_world @ rig.data.bones[bone].matrix_local).to_3x3().normalized()
    return np.array(world(rig, bone).to_3x3().normalized() @ rest.inverted() @ Vector(way))


def between(a, b):
    return np.degrees(np.arctan2(dist(np.cross(a, b)), np.dot(a, b)))


def miss(rig, settings, way=FRONT):
    return between(turned(rig, settings.tip, way), where(settings.target) - head(rig, settings.tip))


def turret(yaw=180, pitch=(-10, 80)):
    rig = armature(
        "Turret", [BoneSpec("base", "", (0, 0, 0), (0, 0, 1)), BoneSpec("barrel", "base", (0.2, 0, 1), (0.2, 1, 1))]
    )
    hinge(rig.pose.bones["base"], (0, 1, 0), -yaw, yaw)
    hinge(rig.pose.bones["barrel"], (1, 0, 0), *pitch)
    return rig


@pytest.mark.parametrize("live", [False, True])
def test_a_face_turns_to_its_target_level_and_with_the_turn_shared(live):
    rig, settings = looker("Spine")
    rig.surefoot.use_live, rig.pose.bones["Hips"].rotation_quaternion = live, Euler((0.3, 0, 0.25)).to_quaternion()
    settings.target.location = around(80, height=2.4)
    if not live:
        (report,) = api.solve(rig).chains
        assert report.reached and report.worst_gap == 0 and report.worst_angle < 1e-3
    assert miss(rig, settings) < 0.2 and abs(turned(rig, "Head", (1, 0, 0))[2]) < 0.01
    shares = [
        np.degrees(rig.pose.bones[b].matrix_basis.to_quaternion().angle) for b in ("Spine", "Chest", "Neck", "Head")
    ]
    assert min(shares) > 5 and max(shares) < 50 and shares[0] < shares[3]


@pytest.mark.parametrize("root", ["Head", "Neck", "Spine"])
def test_a_target_that_goes_round_behind_wrings_nothing_and_is_reported(root):
    rig, settings = looker(root)
    settings.target = mover(around(np.linspace(0, 360, 121)))
    report = api.bake(rig, frame_end=121, loop=True)
    (own,), poses = report.chains, play(rig, range(1, 122))
    assert [warning.code for warning in report.warnings] == ["out_of_reach"] and "aim off by 180°" in own.summary
    assert 61 in own.unreached and 12 not in own.unreached and own.worst_gap == 0
    assert turns(poses).max() < 18 and degrees_apart(poses[:, 4], poses[:, 3]).max() < 60
    assert poses[:, 4, 2, 1].min() / 0.01 > np.cos(np.radians(3))


def test_own_limits_win_and_the_other_bones_make_up_for_them():
    rig, settings = looker()
    cone(rig.pose.bones["Head"], 5, twist=10)
    settings.target.location = around(50)
    assert not api.solve(rig).warnings and miss(rig, settings) < 0.2
    assert degrees_apart(world(rig, "Head"), world(rig, "Neck")) < 11.3


def test_a_solve_does_not_depend_on_the_last_one_and_influence_blends():
    rig, settings = looker(influence=0.5)
    for degrees in (-90, 170, 60):
        settings.target.location = around(degrees)
        assert not api.solve(rig).warnings
    assert miss(rig, settings) == pytest.approx(30, abs=0.5)


def test_a_turret_tracks_all_round_on_its_hinges():
    rig = turret()
    rig.rotation_euler.y = 0.1
    settings = chain(rig, mover(around(np.linspace(0, 720, 60), 2, 2.5)), goal="AIM")
    assert not api.bake(rig, frame_end=60).warnings
    for frame in range(1, 61, 3):
        go(frame)
        assert between(tail(rig) - head(rig, -1), where(settings.target) - head(rig, -1)) < 0.05
        assert swing(rig.pose.bones[0]) < 0.05 and abs(rig.pose.bones[1].matrix_basis[0][0] - 1) < 1e-6


def test_a_turret_goes_over_the_top_where_it_cannot_turn_and_tells_what_it_cannot_see():
    rig = turret(30, (-10, 170))
    settings = chain(rig, (0.2, -3, 4), goal="AIM")
    assert not api.solve(rig).warnings and swing(rig.pose.bones[1]) == pytest.approx(135, abs=0.1)
    settings.target.location = (0.2, 3, -2)
    (report,) = api.solve(rig).chains
    assert np.degrees(report.worst_angle) == pytest.approx(35, abs=0.1) and report.summary == "aim off by 35°"


@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 2, 0.5)])
@pytest.mark.parametrize("axis", [(0, 0, 0), (0, 0, -2), (1, 1, 0)])
def test_a_lamp_points_any_axis_anywhere(axis, scale):
    rig = straight(1, 1, 1)
    rig.pose.bones[1].scale = scale
    settings = chain(rig, mover(around(np.linspace(0, 360, 40), 9, -4)), goal="AIM", aim_axis=axis)
    assert not api.bake(rig, frame_end=40).warnings
    for frame in range(1, 41, 3):
        go(frame)
        ahead = world(rig, -1).to_3x3() @ Vector(axis if any(axis) else (0, 1, 0))
        assert between(ahead, where(settings.target) - head(rig, -1)) < 0.05


def test_a_miss_is_reported_with_reduced_keys_and_where_a_constraint_causes_it():
    rig, settings = looker()
    settings.target.location = around(150)
    assert not api.bake(rig, reduce=0.01).chains[0].reached
    settings.target.location = around(60)
    rig.pose.bones["Head"].constraints.new("LIMIT_ROTATION").use_limit_y = True
    rig.pose.bones["Head"].constraints[0].owner_space = "LOCAL"
    assert "overruled" in [warning.code for warning in api.bake(rig).warnings]


@pytest.mark.parametrize("selected", [(), ("LeftHand",), ("Head",), "all"])
def test_one_click_makes_the_neck_and_head_look_at_a_target_in_front(selected):
    rig = mixamo("")
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = selected == "all" or bone.name in selected
    before = pose(rig)
    bpy.ops.surefoot.add_chain(goal="AIM")
    (added,) = rig.surefoot.chains
    assert (added.root, added.tip, added.goal, added.pole_target) == ("Neck", "Head", "AIM", None)
    assert miss(rig, added) < 1.5 and not rig.surefoot.legs
    assert not api.solve(rig).warnings and degrees_apart(pose(rig), before).max() < 0.1


def test_a_click_takes_a_turrets_mount_along_and_says_when_there_is_no_head():
    rig = turret()
    refused(rig, "Found no head on 'Turret'", api.add_chain, bones=[], goal="AIM")
    refused(rig, "REACH or AIM", api.add_chain, bones=["base"], goal="LOOK")
    api.add_chain(rig, bones=["barrel"], goal="AIM")
    assert rig.surefoot.chains[0].root == "base" and where(rig.surefoot.chains[0].target) == pytest.approx(
        (0.2, 6.06, 1), abs=0.01
    )


@pytest.mark.parametrize("found", [False, True])
def test_a_face_stays_a_face_on_a_body_that_lies_down(found):
    rig = creatures.biped()
    if found:
        api.detect_legs(rig)
    api.add_chain(rig, bones=[], goal="AIM")
    settings = rig.surefoot.chains[0]
    settings.target.parent, rig.rotation_euler = rig, (0, np.pi / 2, 0.4)
    before = pose(rig)
    assert not api.solve(rig).warnings and degrees_apart(pose(rig), before).max() < 0.1


def test_a_reaching_chain_keeps_the_bones_that_both_have():
    rig, look = looker("Spine")
    look.target.location = around(20)
    reach = chain(rig, (0.3, -0.55, 1.3), "Chest", "LeftHand", use_tail=False)
    assert not api.solve(rig).warnings
    assert gaps(rig, [reach])[0] < 1e-3 and miss(rig, look) < 0.2
    chain(rig, (0, -0.1, 1.55), "Neck", "Head")
    refused(rig, "leaves none for 'Head'", api.solve)


def test_a_mirrored_aim_has_the_mirrored_axis():
    rig = mixamo("")
    chain(rig, (2, 0, 1), "LeftArm", "LeftHand", goal="AIM", aim_axis=(1, 0, 0), lag=0.25)
    api.mirror_chain(rig)
    twin = rig.surefoot.chains[1]
    assert (twin.goal, twin.lag) == ("AIM", 0.25) and twin.aim_axis[:] == pytest.approx((-1, 0, 0), abs=1e-5)
    assert miss(rig, twin, (-1, 0, 0)) < 0.01


def test_the_overlay_shows_an_angle_and_no_gap():
    rig, settings = looker()
    settings.target.location = around(40)
    pose(rig)
    sketch = sketch_rig(rig, True)
    assert not sketch.gaps and float(sketch.notes[0][1][:-1]) == pytest.approx(40, abs=0.5)
    api.solve(rig)
    assert not sketch_rig(rig, True).notes
