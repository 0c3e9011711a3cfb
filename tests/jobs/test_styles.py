"""Walking in the style of a clip, judged on the poses that Blender plays."""

import json

import bpy
import numpy as np
import pytest
from clips import clip, keyed, rewrite
from command import hills
from control_rigs import hand_built
from feet import Played, height_above, walker
from kit import dist, edit, go, keys, real, refused, reopen
from mathutils import Quaternion
from people import person

from surefoot import api
from surefoot.examples import creatures, grounds
from surefoot.rig.scene import versions

ODD = {"stoop": 0.5, "elbow_bend": 3.5, "straight_legs": 0.3, "step_lift": 2, "hurry": 0.7}


def with_clip(make=creatures.biped, rig=None, cycle="IN_PLACE", **manner):
    """The rig with its settings at their defaults again, and a plain action of such a walk."""
    if rig:
        rig.surefoot.walk.style = None
    rig, _ = clip((lambda: rig) if rig else make, 6 * (cycle == "NONE"), cycle=cycle, **manner)
    for name in (*manner, "cycle", "travel"):
        rig.surefoot.walk.property_unset(name)
    rig.surefoot.walk.path = grounds.path([(0, 0, 0), (0, -8, 0)])
    return rig, rig.animation_data.action


def middle(rig):
    first, last = rig.animation_data.action.frame_range
    return Played(rig, np.arange(int(0.7 * first + 0.3 * last), int(0.3 * first + 0.7 * last)))


def shapes(played):
    points = np.stack([played.track(bone.name) for bone in played.rig.data.bones if bone.parent and bone.use_deform], 1)
    return points - points.mean(1, keepdims=True)


def unlikeness(ours, theirs):
    """For our median pose, the mean distance of its joints from those of their nearest."""
    return np.median(dist(ours[:, None] - theirs).mean(2).min(1))


def walked(rig, **settings):
    for name, value in settings.items():
        setattr(rig.surefoot.walk, name, value)
    return api.walk(rig)


@pytest.mark.parametrize(
    ("make", "cycle", "manner"),
    [
        pytest.param(creatures.biped, "IN_PLACE", ODD, marks=pytest.mark.every_blender),
        (creatures.biped, "NONE", ODD),
        (creatures.biped, "ROOT_MOTION", {"gait": "RUN"}),
        (creatures.quadruped, "IN_PLACE", {"gait": "PACE", "stoop": 0.6}),
        (creatures.crawler, "ROOT_MOTION", {"gait": "RIPPLE", "step_lift": 2.5}),
        (hand_built, "IN_PLACE", ODD),
    ],
)
def test_a_walk_is_like_its_style_and_as_fast(make, cycle, manner):
    rig, action = with_clip(make, cycle=cycle, **manner)
    theirs, speed, before = shapes(Played(rig)), rig.surefoot.walk.last_speed, keys(rig)
    rig.surefoot.walk.path = grounds.path([(0, 0, 0), (0, -9 * speed, 0)])
    walked(rig)
    plain = unlikeness(shapes(middle(rig)), theirs)
    report = walked(rig, style=action)
    assert unlikeness(shapes(middle(rig)), theirs) < min(0.02, 0.5 * plain)
    assert report.speed == pytest.approx(speed, rel=0.06) and report.gaits == (action.name,)
    assert report.worst_slide < 1e-3 and not report.warnings
    rig.animation_data.action = action
    assert keys(rig) == before


@pytest.mark.parametrize("speed", [0.5, 1.4])
def test_its_feet_are_sure_at_other_speeds_on_a_winding_path_over_hills(speed):
    rig, action = with_clip(**ODD)
    ground = grounds.landscape(hills, np.linspace(-6, 6, 80), np.linspace(-9, 3, 80))
    assert walked(rig, style=action, speed=speed, ground=ground, path=grounds.winding(5)).speed == pytest.approx(
        speed, 0.05
    )
    Played(rig).assert_planted(0.9, height_above(ground))


def stance_of(report, leg):
    """Its mean length in frames."""
    falls = [fall for fall in report.footing.footfalls if fall.leg == leg][2:-2]
    return np.mean([fall.frame_end - fall.frame_start for fall in falls])


def test_a_limp_stays_uneven():
    bpy.context.scene.render.fps = 60
    rig, action = with_clip(cycle="ROOT_MOTION")
    first, last = action.frame_range
    over = np.argmin(np.abs(np.subtract(*(Played(rig).track(bone)[:, 1] for bone in ("foot.L", "hips")))))
    for curve in versions.active_curves(rig):
        for key in curve.keyframe_points:  # it lingers on one leg, and hurries over the other
            turns = 2 * np.pi * (np.array([key.co.x - first, 0]) - over) / (last - first)
            key.co.x += 0.06 * (last - first) * np.subtract(*np.sin(turns))
        curve.update()
    report = walked(rig, style=action)
    left, right = (stance_of(report, leg.name) for leg in rig.surefoot.legs)
    assert max(left, right) > 1.2 * min(left, right) and report.worst_slide < 1e-3


def test_every_bone_that_the_clip_moves_goes_on_moving():
    rig = creatures.biped()

    def add_ear(bones):
        ear = bones.new("ear")
        ear.head, ear.tail, ear.parent = (0.08, 0, 1.7), (0.12, 0, 1.76), bones["head"]

    edit(rig, add_ear)
    rig, action = with_clip(rig=rig)
    first, last = action.frame_range
    for share, scale in ((0, 1), (0.5, 1.5), (1, 1)):
        rig.pose.bones["ear"].scale, rig.pose.bones["ear"].location.z = (scale,) * 3, scale / 10
        for name in ("scale", "location"):
            rig.pose.bones["ear"].keyframe_insert(name, frame=first + share * (last - first))
    walked(rig, style=action)
    played = middle(rig)
    scales = dist(played.poses["ear"][:, :3, 0])
    assert (scales.min(), scales.max()) == pytest.approx((1, 1.5), abs=0.03)


def test_styles_blend_by_speed_and_marks_change_them():
    rig, slow = with_clip(**ODD)
    _, fast = with_clip(rig=rig, gait="RUN")
    walk, bends = rig.surefoot.walk, []
    walk.style, walk.path = slow, grounds.path([(0, 0, 0), (0, -16, 0)])
    api.add_style(rig)
    walk.more_styles[0].style = fast
    for speed in (0.9, 1.7, 3.3):
        assert walked(rig, speed=speed).worst_slide < 1e-3
        bends.append(np.mean(middle(rig).track("head") - middle(rig).track("hips"), 0)[1])
    assert bends[0] < bends[1] - 0.03 and bends[1] < bends[2] - 0.03
    api.remove_style(rig), api.add_mark(rig, at=0.3), api.add_mark(rig, at=0.8)
    walk.marks[0].style, walk.marks[1].gait = fast, "WALK"
    report = walked(rig, speed=0)
    assert report.gaits == (slow.name, fast.name, "WALK") and report.worst_slide < 1e-3 and report.speed > 3


def test_the_sliders_still_apply():
    rig, action = with_clip()

    def traits(**settings):
        walked(rig, style=action, **settings)
        played = middle(rig)
        hand, hips = played.track("hand.L") - played.track("arm.L"), played.track("hips")
        return np.ptp(hand[:, 1]), np.ptp(hips[:, 0]), dist(hand).mean(), (played.track("head") - hips)[:, 1].mean()

    plain, changed = traits(), traits(arm_swing=0.3, sway=2, elbow_bend=2.5, stoop=0.4)
    assert changed[0] < 0.5 * plain[0] and changed[1] > 1.6 * plain[1]
    assert changed[2] < plain[2] - 0.04 and changed[3] < plain[3] - 0.1


def test_a_cycle_in_a_style_closes():
    rig, action = with_clip(cycle="NONE", **ODD)
    report = walked(rig, style=action, cycle="IN_PLACE")
    ends = shapes(Played(rig, [report.frame_start, report.frame_end]))
    assert dist(ends[0], ends[1]).max() < 1e-3 and not report.warnings


@pytest.mark.every_blender
def test_another_armatures_clip_and_its_preset_give_one_walk(tmp_path):
    source, action = with_clip(**ODD)
    source.surefoot.walk.style = action
    api.save_style(source, filepath=tmp_path / "odd.json")
    rig, before = walker(lambda: person(pinned=False)), set(bpy.data.actions)
    report = walked(rig, style=action, style_rig=source)
    assert set(bpy.data.actions) - before == {rig.animation_data.action} and report.worst_slide < 1e-3
    borrowed = middle(rig)
    assert (borrowed.track("head") - borrowed.track("hips"))[:, 1].mean() < -0.15
    api.load_style(rig, filepath=tmp_path / "odd.json")
    assert rig.surefoot.walk.style_rig is None and rig.animation_data.action.name == report.action
    walked(rig)
    assert unlikeness(shapes(middle(rig)), shapes(borrowed)) < 0.003
    refused(
        creatures.quadruped(),
        "'odd.json' is a biped, and 'Quadruped' a",
        api.load_style,
        filepath=tmp_path / "odd.json",
    )


@pytest.mark.parametrize("spoil", ["cut", "other", "no bone", "missing"])
def test_a_file_that_is_no_style_is_refused(spoil, tmp_path):
    rig, rig.surefoot.walk.style = with_clip()
    path = tmp_path / "style.json"
    api.save_style(rig, filepath=path)
    table = json.loads(path.read_text())
    del table["turns"]["hips"]
    path.write_text({"cut": path.read_text()[:999], "other": "[1]"}.get(spoil, json.dumps(table)))
    refused(rig, "style.json", api.load_style, filepath=tmp_path / "x" / path.name if spoil == "missing" else path)


def test_a_changed_clip_is_learned_again():
    rig, action = with_clip()
    walked(rig, style=action)
    before, walk = middle(rig).track("hand.L")[:, 2].mean(), rig.animation_data.action
    rig.animation_data.action = action
    rewrite(rig, lambda path, index: '"arm.L"].rot' in path, lambda _, values: 0 * values + 0.5)
    rig.animation_data.action = walk
    walked(rig)
    assert abs(middle(rig).track("hand.L")[:, 2].mean() - before) > 0.1


def test_a_clip_with_no_gait_is_refused_in_words():
    rig = walker(creatures.biped)

    def wave(frame):
        rig.pose.bones["arm.L"].rotation_quaternion = Quaternion((np.sin(frame / 3), 0, 0))

    rig.surefoot.walk.style = keyed(rig, range(1, 40), wave).animation_data.action
    refused(rig, "cannot be a style, as its steps take it nowhere", api.walk)
    rig.surefoot.walk.style = None
    cycles = {cycle.name: bpy.data.actions[cycle.action] for cycle in api.walk_set(rig).cycles}
    for name in ("Back", "Strafe Left"):
        rig.surefoot.walk.style = cycles[name]
        go(1)
        refused(rig, "backwards or sideways", api.walk)
    other = walker(creatures.crawler, style=cycles["Walk"])
    refused(other, "no clip for the bones of 'Crawler'. Pick the armature", api.walk)


def test_a_game_set_takes_its_walk_and_run_from_the_styles():
    rig, slow = with_clip(**ODD)
    speed = rig.surefoot.walk.last_speed
    _, fast = with_clip(rig=rig, gait="RUN", hurry=1.3)
    speeds, rig.surefoot.walk.style = (speed, rig.surefoot.walk.last_speed), slow
    rig.surefoot.walk.more_styles.add().style = fast
    cycles = {cycle.name: cycle.speed for cycle in api.walk_set(rig).cycles}
    assert (cycles["Walk"], cycles["Run"]) == pytest.approx(speeds, rel=0.08)


def test_a_walk_with_short_supports_is_still_the_game_sets_walk():
    rig, rig.surefoot.walk.style = with_clip(gait="CUSTOM", duty=0.4, speed=1.0)
    cycles = {cycle.name: cycle.speed for cycle in api.walk_set(rig).cycles}
    assert cycles["Walk"] == pytest.approx(1, rel=0.08) and cycles["Run"] > 2


def test_a_pose_that_the_clip_does_not_key_outlasts_a_walk_and_the_file(tmp_path):
    rig, _ = with_clip()
    for curve in [curve for curve in versions.active_curves(rig) if '"forearm.L"' in curve.data_path]:
        versions.active_channels(rig).fcurves.remove(curve)
    rig.pose.bones["forearm.L"].rotation_quaternion = Quaternion((1.5, 0, 0))
    walked(rig), walked(rig)
    reopen(tmp_path)
    rig = bpy.data.objects["Biped"]
    walked(rig, style=bpy.data.actions["Biped Walk"])
    go(60)
    assert rig.pose.bones["forearm.L"].rotation_quaternion.angle == pytest.approx(1.5, abs=0.01)


def test_a_run_too_quick_for_contacts_is_a_style_too():
    rig, _ = real("quaternius_robot.fbx")
    (run,) = [action for action in bpy.data.actions if action.name.startswith(rig.name) and "Running" in action.name]
    report = walked(rig, style=run, path=grounds.path([(0, 0, 0), (0, -30, 0)]))
    assert report.speed > 3 and report.worst_slide < 0.005
