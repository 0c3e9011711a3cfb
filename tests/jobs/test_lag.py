"""Overlap in a bake."""

import numpy as np
import pytest
from kit import (
    animate,
    chain,
    cone,
    degrees_apart,
    dist,
    go,
    mixamo,
    mover,
    play,
    polyline,
    pose,
    straight,
    swing,
    tail,
    turns,
    worst_gap,
)

from surefoot import api


def tail_rig(target, **settings):
    rig = polyline([(0, t, 0.05 * np.sin(np.pi * t)) for t in np.linspace(0, 1, 7)])
    return rig, chain(rig, target, **({"lag": 0.3} | settings))


def swept(fps=24):
    return mover([(-0.5, 0.7, 0), (0.5, 0.7, 0)], (1 + fps / 4, 1 + fps * 3 / 4))


def tips(rig, frames):
    return np.array([(go(frame), tail(rig))[1] for frame in frames])


def test_the_tip_is_late_overshoots_and_settles_with_no_warning():
    rig, _ = tail_rig(swept())
    report = api.bake(rig, frame_end=96)
    x = tips(rig, range(1, 97))[:, 0]
    assert x[18] < 0.2 and 0.52 < x.max() < 0.65 and abs(x[-1] - 0.5) < 2e-3
    (own,) = report.chains
    assert not report.warnings and own.reached and "lags by up to" in own.summary
    assert own.worst_gap == pytest.approx(worst_gap(rig, rig.surefoot.chains[0], range(1, 97)), abs=1e-4)


def test_it_is_the_same_at_any_frame_rate_and_step(scene):
    seen = []
    for fps, step in ((24, 1), (24, 6), (120, 1)):
        scene.render.fps, (rig, _) = fps, tail_rig(swept(fps))
        api.bake(rig, frame_end=2 * fps + 1, frame_step=step)
        seen.append(tips(rig, 1 + np.arange(9) * fps // 4))
    assert dist(seen[0], seen[1]).max() < 1e-5 and dist(seen[0], seen[2]).max() < 4e-3


def test_a_steady_swing_is_late_by_the_lag_and_the_tip_trails_the_base():
    angles = np.linspace(0, 1, 145)
    rig, _ = tail_rig(mover(np.stack([np.sin(angles), np.cos(angles), 0 * angles], 1) * 1.1))
    api.bake(rig, frame_end=145)
    x, y, _ = tips(rig, [145])[0]
    assert (1 - np.arctan2(x, y)) * 6 == pytest.approx(0.3, abs=0.01)
    late = (1 - np.arctan2(*pose(rig)[:, :2, 1].T)) * 6
    assert late == pytest.approx(np.linspace(0.175, 0.425, 6), abs=0.01)


@pytest.mark.parametrize("turn", [0, 2.0])
def test_a_loop_is_the_last_of_many_laps(turn, monkeypatch):
    monkeypatch.setattr("surefoot.jobs.parts.frames._FRAMES_AT_ONCE", 50)
    frames = np.arange(1, 242)
    wag = np.stack([0.4 * np.sin(2 * np.pi * frames / 60), 0.8 + 0 * frames, 0 * frames], 1)
    rig, settings = tail_rig(mover(wag))
    settings.target.parent = rig
    animate(rig, "rotation_euler", frames, np.outer(frames / 60, (0, 0, turn)))
    api.bake(rig, frame_end=241)
    settled = play(rig, range(181, 242))
    assert not api.bake(rig, frame_start=181, frame_end=241, loop=True).warnings
    assert degrees_apart(play(rig, range(181, 242)), settled).max() < 0.1


def test_it_is_thrown_when_its_parent_starts_and_not_by_steady_travel():
    rig, settings = tail_rig((0, 0.9, 0))
    settings.target.parent = rig
    frames = np.arange(1, 101)
    animate(rig, "location", frames, np.outer(np.maximum(frames - 10, 0) / 12, (1, 0, 0)))
    assert not api.bake(rig, frame_end=100).warnings
    aside = tips(rig, frames)[:, 0] - np.maximum(frames - 10, 0) / 12
    assert abs(aside[:10]).max() < 1e-3 and aside.min() < -0.15 and abs(aside[-1]) < 2e-3


def test_limits_and_influence_hold_and_a_true_miss_is_still_told():
    rig, settings = tail_rig(swept())
    for bone in rig.pose.bones:
        cone(bone, 10)
    report = api.bake(rig, frame_end=12)
    assert max((go(frame), max(map(swing, rig.pose.bones)))[1] for frame in range(1, 13)) < 10.01
    assert "out of reach" in report.warnings[0]
    settings.influence = 0
    api.bake(rig, frame_end=12)
    assert turns(play(rig, range(1, 13))).max() < 1e-3


def test_reduced_keys_give_no_warning_but_a_constraint_does():
    rig, _ = tail_rig(swept())
    assert not api.bake(rig, frame_end=40, reduce=0.002).warnings
    rig.pose.bones[3].constraints.new("LIMIT_ROTATION").use_limit_z = True
    assert "overruled" in [warning.code for warning in api.bake(rig, frame_end=40).warnings]


def test_a_head_that_looks_lags_too():
    rig = mixamo("")
    chain(rig, mover([(0, -3, 1.6), (3, -3, 1.6)], (5, 10)), "Neck", "Head", goal="AIM", lag=0.2)
    assert not api.bake(rig, frame_end=60).warnings
    poses = play(rig, range(1, 61))[:, 4]
    turned = degrees_apart(poses, poses[0])
    assert turned[9] < 25 and 46 < turned.max() < 52 and turned[-1] == pytest.approx(45, abs=0.5)


def test_a_tail_that_drops_to_the_floor_does_not_swing_through_it():
    rig, angles = straight(*[0.2] * 5), np.linspace(0.8, 0, 8)
    chain(rig, mover(np.stack([0 * angles, np.cos(angles), np.sin(angles)], 1)), lag=0.3)
    api.add_keep_out(rig, shape="FLOOR")
    assert not api.bake(rig, frame_end=40).warnings
    heights = tips(rig, range(1, 41))[:, 2]
    assert heights.min() > -1e-3 and heights[7] > 0.1 and turns(play(rig, range(1, 41))).max() < 25
