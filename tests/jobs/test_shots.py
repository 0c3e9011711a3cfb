"""Several timed shots among an animator's acting, in one action."""

from functools import partial

import bpy
import numpy as np
import pytest
from feet import Played, height_above, rigify, walker
from kit import animate, curve, degrees_apart, dist, mixamo, mover, play, refused

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, quadruped
from surefoot.jobs.creature import creature_of
from surefoot.locomotion.parts import sole_points
from surefoot.rig.scene import versions

THERE, BACK = [(0, 0, 0), (0, -3, 0)], [(0, -3, 0), (0, 0, 0)]


def shot(rig, points, leave, arrive, **options):
    walk = rig.surefoot.walk
    walk.path, walk.use_timing, walk.frame_leave, walk.frame_arrive = grounds.path(points), True, leave, arrive
    return api.walk(rig, **options)


def idling(make, frames=range(1, 330, 20), mode=None, **settings):
    """It shifts its weight on keys of its hips and object, as an imported clip would have them."""
    rig = walker(make, 0, **settings)
    api.detect_legs(rig)
    for owner in (rig, rig.pose.bones[rig.surefoot.body.bone]):
        owner.rotation_mode = mode or owner.rotation_mode
        name = "rotation_quaternion" if owner.rotation_mode == "QUATERNION" else "rotation_euler"
        for own in ("location", name):
            animate(owner, own, frames, [getattr(owner, own)[:]] * len(frames))
    nods = [(1, 0.2 * (-1) ** index, 0, 0) for index in range(len(frames))]
    animate(rig.pose.bones[rig.surefoot.body.head], "rotation_quaternion", frames, nods)
    return rig


def skate(played):
    """The most that any foot goes in a frame with its whole sole, while that is on the floor."""
    with creature_of(played.rig) as (_, creature, _):
        soles = [sole_points(creature, index) for index in range(len(creature.legs))]
    worst = 0
    for sole in soles:
        tracks = np.array([played.track(bone, point[:, 0]) for bone, point in sole])
        down = tracks[..., 2].min(0) < 0.0005
        worst = max(worst, dist(tracks[:, 1:, :2], tracks[:, :-1, :2]).min(0)[down[1:] & down[:-1]].max())
    return worst


def place(played, frame):
    feet = [played.track(leg.foot)[frame - played.frames[0], :2] for leg in played.rig.surefoot.legs]
    return np.mean(feet, 0)


def heading(played, frame):
    left, right = (played.track(leg.root)[frame - played.frames[0]] for leg in played.rig.surefoot.legs[:2])
    return np.degrees(np.arctan2(*(left - right)[1::-1]))


@pytest.mark.parametrize(
    ("make", "travel", "mode"),
    [
        (biped, "OBJECT", None),
        (biped, "ROOT", None),
        (biped, "HIPS", "ZXY"),
        (mixamo, "HIPS", None),
        (mixamo, "OBJECT", "QUATERNION"),
        (quadruped, "HIPS", None),
    ],
)
@pytest.mark.thorough(keep=2)
def test_it_stays_where_each_shot_leaves_it_and_turns_with_steps(make, travel, mode):
    rig = idling(make, mode=mode, travel=travel)
    before = Played(rig, range(1, 331))
    reports = [shot(rig, THERE, 30, 110), shot(rig, BACK, 170, 290)]
    assert [report.shot for report in reports] == [1, 2] and not any(report.warnings for report in reports)
    played = Played(rig, range(1, 331))
    played.assert_planted(0.9)
    assert len(played.held()) > 8 and skate(played) < 0.004
    for frame, spot, turned in ((20, (0, 0), 0), (140, (0, -3), 0), (160, (0, -3), 0), (330, (0, 0), 180)):
        assert dist(place(played, frame), spot) < 0.12
        assert abs(heading(played, frame) - heading(before, 1)) == pytest.approx(turned, abs=1)
    head, neck = rig.surefoot.body.head, rig.pose.bones[rig.surefoot.body.head].parent.name
    nods = [np.linalg.inv(own.poses[neck]) @ own.poses[head] for own in (before, played)]
    assert degrees_apart(*nods)[np.r_[:21, 140:161, 320:330]].max() < 0.1
    hips = played.track(rig.surefoot.body.bone)
    assert dist(hips[2:] + hips[:-2], 2 * hips[1:-1]).max() < 0.03


@pytest.mark.every_blender
@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.thorough(keep=1)
def test_each_shot_is_baked_again_on_its_own(keyed):
    rig = idling(biped, show_footprints=True) if keyed else walker(biped, 0, show_footprints=True)
    shot(rig, THERE, 30, 110)
    shot(rig, BACK, 170, 290)
    before, walk = Played(rig, range(1, 331)), rig.surefoot.walk
    markers = {entry.marker for entry in walk.footprints if entry.shot == 2}
    assert not api.use_shot(rig, shot=1).warnings and (walk.frame_leave, walk.frame_arrive) == (30, 110)
    walk.frame_leave, walk.frame_arrive = 50, 120
    assert not api.walk(rig).warnings
    played = Played(rig, range(1, 331))
    played.assert_planted(0.9)
    assert dist(place(played, 48), place(played, 1)) < 1e-3 and skate(played) < 0.004
    for bone, poses in played.poses.items():
        assert np.allclose(poses[161:], before.poses[bone][161:], atol=1e-4)
    assert markers and markers == {entry.marker for entry in walk.footprints if entry.shot == 2}

    walk.path.scale.y = 0.5
    (notice,) = api.walk(rig).warnings
    assert notice.code == "shots_apart" and "Shot 2" in notice
    played = Played(rig, range(140, 162))
    assert dist(place(played, 161), (0, -1.5)) < 0.05 and dist(place(played, 140), place(played, 161)) < 1e-4
    api.use_shot(rig, shot=2)
    assert not api.walk(rig).warnings
    played = Played(rig, range(1, 331))
    assert skate(played) < 0.004 and dist(place(played, 330), (0, 0)) < 0.05


@pytest.mark.parametrize("travel", ["OBJECT", "HIPS"])
def test_removing_the_shots_gives_the_acting_back(travel):
    rig = idling(biped, travel=travel, show_footprints=True, mark_footfalls=True)
    before = play(rig, range(1, 331))
    shot(rig, [(0, 0, 0), (2, -2, 0)], 30, 110)
    shot(rig, [(2, -2, 0), (5, -2, 0)], 170, 290)
    assert api.remove_shot(rig, shot=1).warnings[0].code == "shots_apart"
    assert min(marker.frame for marker in rig.animation_data.action.pose_markers) > 170
    refused(rig, "no shot 1. Pick one of 2", api.use_shot, shot=1)
    api.remove_shot(rig)
    assert np.allclose(play(rig, range(1, 331)), before, atol=1e-4)
    assert not rig.surefoot.walk.footprints and not rig.animation_data.action.pose_markers


def test_the_polish_of_each_shot_outlasts_a_bake_of_the_other():
    rig = idling(biped)
    shot(rig, THERE, 30, 110)
    shot(rig, BACK, 170, 290)
    before = Played(rig, (70, 250)).track("hips")
    for key in curve(rig, 'pose.bones["hips"].location', 1).keyframe_points:
        key.co_ui.y -= 0.05 * (35 < key.co.x < 105)
    assert not api.walk(rig).carried
    api.use_shot(rig, shot=1)
    assert api.walk(rig).carried == ("'hips'",)
    assert (Played(rig, (70, 250)).track("hips") - before)[:, 2] == pytest.approx([-0.05, 0], abs=0.003)
    Played(rig).assert_planted(0.9)


def test_a_wide_stance_is_stepped_out_of_and_into():
    rig = idling(biped)
    for side, sign in (("L", 1), ("R", -1)):
        animate(rig.pose.bones[f"thigh.{side}"], "rotation_quaternion", [1], [(1, 0.04 * sign, 0, -0.05 * sign)])
    before = Played(rig, [1])
    shot(rig, THERE, 30, 110)
    played = Played(rig, range(1, 160))
    for foot in ("foot.L", "foot.R"):
        assert dist(played.track(foot)[:29, :2], before.track(foot)[:, :2]).max() < 0.015
        assert dist(played.track(foot)[125:, :2], played.track(foot)[-1, :2]).max() < 0.015
    assert np.allclose(*(own.track("foot.L")[-1] - own.track("foot.R")[-1] for own in (before, played)), atol=1e-3)


def test_a_repeating_idle_goes_on_around_the_shot():
    rig = idling(biped, (1, 21, 41))
    rig.users_scene[0].frame_end = 250
    for own in versions.active_curves(rig):
        own.modifiers.new("CYCLES")
    nod = partial(curve, rig, 'pose.bones["head"].rotation_quaternion', 1)
    frames = np.r_[1:80, 215:250].tolist()
    before = list(map(nod().evaluate, frames))
    assert shot(rig, THERE, 90, 170).warnings[0].code == "cycles_unrolled"
    assert list(map(nod().evaluate, frames)) == pytest.approx(before, abs=2e-3)
    assert dist(place(Played(rig, [250]), 250), (0, -3)) < 0.05


@pytest.mark.parametrize(
    ("start", "stands", "words"), [(0.5, 0, ""), (2, 0, "walks there first"), (20, 20, "stood far")]
)
def test_a_path_that_starts_elsewhere_is_joined_without_a_glide(start, stands, words):
    rig = idling(biped)
    report = shot(rig, [(start, 0, 0), (start, -3, 0)], 30, 170)
    assert [words in notice for notice in report.warnings] == [True] * bool(words)
    played = Played(rig, range(1, 220))
    assert dist(place(played, 1), (stands, 0)) < 0.05 and dist(place(played, 219), (start, -3)) < 0.05
    assert skate(played) < 0.004


def test_acting_that_is_keyed_at_the_end_of_the_path_stays_there():
    rig = walker(biped, 0)
    animate(rig, "location", (1, 30, 140), [(0, 0, 0), (0, 0, 0), (0.3, -3.2, 0)])
    animate(rig, "rotation_euler", (1, 30, 140), [(0, 0, 0), (0, 0, 0), (0, 0, 1)])
    before = play(rig, [200])
    shot(rig, THERE, 30, 150)
    assert np.allclose(play(rig, [200]), before, atol=1e-5) and skate(Played(rig, range(1, 200))) < 0.004


def test_a_shot_on_a_slope_leaves_it_on_the_slope_and_a_leader_is_joined():
    rig = idling(biped, ground=grounds.rough(40))
    shot(rig, THERE, 30, 110)
    walk = rig.surefoot.walk
    walk.leader, walk.frame_leave, walk.frame_arrive = mover([(0.6, -3, 0), (0.6, -6, 0)], (170, 250)), 170, 280
    assert api.walk(rig).shot == 2
    played = Played(rig, range(1, 331))
    played.assert_planted(0.9, height_above(walk.ground))
    assert abs(height_above(walk.ground)(played.track("root")[[150, 329]])).max() < 0.06
    assert dist(place(played, 169), place(played, 150)) < 0.02 and dist(place(played, 330), (0.6, -6)) < 0.1


def test_a_whole_walk_can_be_followed_by_a_shot():
    rig = walker(biped, 3)
    end = api.walk(rig).frame_end
    before = play(rig, range(1, end + 1))
    assert shot(rig, BACK, end + 20, end + 140).shot == 2
    assert np.allclose(play(rig, range(1, end + 1)), before, atol=1e-5)
    assert skate(Played(rig, range(1, end + 170))) < 0.004


def test_shots_that_would_run_into_each_other_are_refused():
    rig = idling(biped)
    shot(rig, THERE, 130, 210)
    walk = rig.surefoot.walk
    walk.path, walk.frame_leave, walk.frame_arrive = grounds.path(BACK), 211, 300
    refused(rig, "Shot 1 of 'Biped' settles until", api.walk)
    walk.frame_leave, walk.frame_arrive = 10, 125
    refused(rig, "before shot 1 starts on frame 122. Arrive on", api.walk)


@pytest.mark.parametrize("travel", ["OBJECT", "HIPS"])
@pytest.mark.thorough(keep=1)
def test_a_control_rig_in_fk_keeps_its_switches_outside_the_shots(travel, tmp_path):
    rig = walker(partial(rigify, "basic_human", tmp_path), 0, travel=travel)
    for bone in ("upper_arm_parent.L", "thigh_parent.L"):
        rig.pose.bones[bone]["IK_FK"] = 1.0
    animate(rig.pose.bones["upper_arm_fk.L"], "rotation_quaternion", [1], [(1, 0, 0, 0.5)])
    before = Played(rig, [1])
    reports = [shot(rig, THERE, 20, 90), shot(rig, BACK, 130, 230)]
    assert not any(report.warnings for report in reports)
    played = Played(rig, range(1, 270))
    played.assert_planted(1.0)
    assert skate(played) < 0.006
    for bone in ("DEF-hand.L", "DEF-hand.R", "DEF-foot.L", "DEF-foot.R", "DEF-spine.006"):
        was = np.linalg.inv(before.poses["torso"]) @ before.poses[bone]
        assert np.allclose((np.linalg.inv(played.poses["torso"]) @ played.poses[bone])[[5, 119, 268]], was, atol=2e-3)
        assert dist(played.track(bone)[1:], played.track(bone)[:-1]).max() < 0.25
    switch = curve(rig, 'pose.bones["thigh_parent.L"]["IK_FK"]', 0)
    assert list(map(switch.evaluate, (1, 50, 120, 200, 300))) == [1, 0, 1, 0, 1] and len(switch.keyframe_points) < 40


@pytest.mark.every_blender
def test_an_override_of_a_rig_that_was_walked_in_its_library_takes_shots(tmp_path):
    api.walk(walker(biped, 3, show_footprints=True))
    bpy.ops.wm.save_as_mainfile(filepath=(library := str(tmp_path / "library.blend")))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.objects = ["Biped"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    rig = linked.objects[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    for points, leave in ((THERE, 10), (THERE, 20), (BACK, 160)):
        shot(rig, points, leave, leave + 100, replace=True)
    Played(rig).assert_planted(0.9)
    prints = rig.surefoot.walk.footprints
    assert len(set(prints.keys())) == len(prints) and not any(own.marker and own.marker.library for own in prints)
    assert sum(not action.library for action in bpy.data.actions) == 1


@pytest.mark.parametrize("travel", ["OBJECT", "HIPS"])
@pytest.mark.parametrize("frames", [np.arange(0.8, 330, 0.8), (1, 60, 150, 330)], ids=["between frames", "sparse"])
@pytest.mark.thorough(keep=1)
def test_acting_that_sways_plays_as_before_up_to_the_blends_and_comes_back_whole(travel, frames):
    rig = walker(biped, 0, travel=travel)
    animate(rig.pose.bones["hips"], "location", frames, [(0.03 * np.sin(f / 40), -0.02 - f / 2e4, 0) for f in frames])
    animate(rig.pose.bones["head"], "rotation_quaternion", frames, [(1, f / 900, 0, 0) for f in frames])
    before = play(rig, range(1, 331))
    shot(rig, [(0, 0, 0), (2, -2, 0)], 40, 120)
    shot(rig, [(2, -2, 0), (4, -2, 0)], 200, 280)
    baked = play(rig, range(1, 331))
    assert np.allclose(baked[:32], before[:32], atol=2e-4)
    api.use_shot(rig, shot=1)
    assert not api.walk(rig).warnings and np.allclose(play(rig, range(1, 331)), baked, atol=1e-3)
    api.remove_shot(rig, shot=2)
    api.remove_shot(rig, shot=1)
    # A key that kept the first shot from drifting into the second stays, and bends a long span a little.
    assert np.allclose(play(rig, range(1, 331)), before, atol=3e-3)
