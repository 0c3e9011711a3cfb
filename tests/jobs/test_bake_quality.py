"""No pops; blending, looping, stretch and key reduction."""

import numpy as np
import pytest
from kit import (
    BENT,
    animate,
    arm,
    chain,
    cone,
    degrees_apart,
    dist,
    every_solver,
    go,
    head,
    hinge,
    keys,
    mover,
    play,
    polyline,
    pose,
    straight,
    tail,
    turns,
    world,
    worst_gap,
)

from surefoot import api
from surefoot.jobs.parts import frames


def circling(count, radius, centre=(0, 0, 0)):
    around = np.linspace(0, 2 * np.pi, count)
    return mover(np.c_[radius * np.sin(around), radius * np.cos(around), 0 * around] + centre)


@every_solver
@pytest.mark.parametrize("bones", [2, 5])
def test_a_target_that_goes_round_behind_the_root_is_followed_smoothly(solver, bones):
    rig = straight(*[1 / bones] * bones)
    settings = chain(rig, circling(181, 0.7, (0, 0, 0.02)), solver=solver)
    assert not api.bake(rig, frame_end=181).warnings
    assert turns(play(rig, range(1, 182))).max() < 15
    assert worst_gap(rig, settings, range(1, 182)) < 1.1e-4


@every_solver
@pytest.mark.parametrize("limit", [None, 35])
def test_in_and_out_of_reach_and_across_the_straight_pose(solver, limit):
    rig, time = straight(*[0.2] * 5), np.linspace(0, 1, 200)
    for bone in rig.pose.bones if limit else ():
        cone(bone, limit, twist=0)
    chain(rig, mover(np.c_[0.5 * np.cos(9 * time), 0.9 + 0.15 * np.sin(14 * time), 0 * time]), solver=solver)
    report = api.bake(rig, frame_end=200).chains[0]
    assert 20 < report.frames_reached < 180 and not report.jumps
    assert turns(play(rig, range(1, 201))).max() < 18


@every_solver
def test_where_no_continuous_motion_exists_the_frame_is_named(solver):
    rig = straight(1, 1)
    hinge(rig.pose.bones[0], (0, 0, 1), -150, 150)
    hinge(rig.pose.bones[1], (0, 0, 1), 0, 150)
    around = np.linspace(0, 3 * np.pi, 120)
    chain(rig, mover(np.c_[1.5 * np.sin(around), 1.5 * np.cos(around), 0 * around]), solver=solver)
    report = api.bake(rig, frame_end=120)
    big = np.flatnonzero(turns(play(rig, range(1, 121))) > 30) + 2
    assert len(big) and list(report.chains[0].jumps) == list(big)
    assert f"jumps on frame {big[0]}" in report.warnings[-1].replace("frames", "frame")


def test_a_long_bake_is_continuous_from_one_run_of_frames_to_the_next(monkeypatch):
    monkeypatch.setattr(frames, "_FRAMES_AT_ONCE", 50)
    rig = straight(*[0.25] * 4)
    chain(rig, circling(241, 0.7))
    assert not api.bake(rig, frame_end=241, loop=True).warnings
    poses = play(rig, range(1, 242))
    assert turns(poses).max() < 15
    assert degrees_apart(poses[0], poses[-1]).max() < 0.1


@every_solver
@pytest.mark.parametrize("bones", [2, 4])
def test_a_looping_target_gives_a_looping_bake(solver, bones):
    rig = straight(*[1 / bones] * bones)
    settings = chain(rig, circling(121, 0.7, (0, 0, 0.05)), solver=solver)
    assert not api.bake(rig, frame_end=121, loop=True).warnings
    poses = play(rig, range(1, 122))
    assert degrees_apart(poses[0], poses[-1]).max() < 0.1
    assert turns(poses).max() < 17
    assert worst_gap(rig, settings, range(1, 122)) < 1.1e-4


def test_a_target_that_does_not_loop_is_said_so_and_still_reached():
    rig, settings = arm()
    assert "cannot loop" in api.bake(rig, loop=True).warnings[0]
    assert worst_gap(rig, settings) < 2e-4


def test_keyed_influence_blends_from_fk_to_ik():
    rig = polyline(BENT)
    settings, before = chain(rig, (1, 0.5, 0)), pose(rig)
    animate(settings, "influence", (3, 18), (0, 1))
    report = api.bake(rig)
    poses = play(rig, range(1, 21))
    assert np.allclose(poses[:3], before, atol=1e-6)
    assert turns(poses).max() < 0.11 * degrees_apart(poses[0], poses[-1]).max()
    assert worst_gap(rig, settings, [18, 20]) < 2e-4
    assert (report.chains[0].frames_reached, report.chains[0].frames_blended, report.warnings) == (3, 17, ())


def test_solving_twice_at_half_influence_does_not_pile_up():
    rig, _ = arm(influence=0.5)
    api.solve(rig)
    once = pose(rig)
    api.solve(rig)
    assert np.allclose(pose(rig), once, atol=1e-5)


@every_solver
@pytest.mark.parametrize("job", [api.solve, api.bake])
def test_stretch_lengthens_up_to_its_share_and_leaves_the_hand_its_size(solver, job):
    rig, length = polyline([*BENT, (0, 2.2, 0)]), 2 * 1.04**0.5
    settings = chain(rig, (0, 0, 0), use_tail=False, stretch=0.2, solver=solver)
    for far, reached in ((1.1, 1.1), (1.5, 1.2), (1.5, 1.2), (0.8, 0.8)):
        settings.target.location = (0.6 * far * length, 0.8 * far * length, 0)
        assert job(rig).chains[0].reached == (far == reached)
        assert dist(head(rig, 2)) == pytest.approx(reached * length, abs=3e-4)
        assert world(rig, 0).to_scale().y == pytest.approx(max(reached, 1), abs=1e-4)
        assert world(rig, 2).to_scale().y == pytest.approx(1, abs=1e-4)


def test_baking_again_without_stretch_takes_the_scale_keys_out():
    rig = polyline(BENT)
    settings = chain(rig, (0, 2.2, 0), stretch=0.2)
    api.bake(rig)
    go(2)
    settings.stretch = 0
    api.bake(rig)
    assert not any("scale" in path for path, _ in keys(rig))
    assert dist(tail(rig)) == pytest.approx(2 * 1.04**0.5, abs=1e-4)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
@pytest.mark.parametrize("distance", [0.003, 0.03])
def test_reduced_keys_keep_the_tip_within_the_distance_between_keys_too(mode, distance):
    rig = polyline([*BENT, (0, 2.5, 0.3)])
    rig.scale = (2, 2, 2)
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    settings = chain(rig, mover([(1, 3, 0), (-1, 2, 1), (0, 4, -1), (2, 1, 0)], (1, 70, 130, 200)))
    report = api.bake(rig, frame_end=200, reduce=distance)
    assert not report.warnings
    assert max(map(len, keys(rig).values())) < (150 if distance < 0.01 else 50)
    assert (
        distance / 4
        < report.chains[0].worst_gap
        <= worst_gap(rig, settings, np.arange(1, 200, 0.25)) + 1e-6
        < distance * 1.1
    )
