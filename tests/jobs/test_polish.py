"""What an animator changes in a walk or a plant is carried into the next one."""

from functools import partial

import bpy
import numpy as np
import pytest
from feet import Played, action_frames, height_above, rigify, walker
from kit import animate, curve, degrees_apart, dist, keys, mixamo
from mathutils import Quaternion, Vector

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, crawler, quadruped
from surefoot.rig.scene import versions


def bump(frames, middle, reach):
    return 0.5 + 0.5 * np.cos(np.pi * np.clip((np.asarray(frames, float) - middle) / reach, -1, 1))


def change(rig, bone, name, edit):
    """`edit` takes a frame and the property's values there, and gives new ones."""
    curves = [c for c in versions.active_curves(rig) if c.data_path == f'pose.bones["{bone}"].{name}']
    for points in zip(*(own.keyframe_points for own in curves)):
        for point, value in zip(points, edit(points[0].co.x, [point.co.y for point in points])):
            point.co_ui.y = value
    for own in curves:
        own.update()


def shift(rig, bone, way, share=lambda frame: 1):
    """`way` is in the armature's space, for a bone whose parent is at rest."""
    own = rig.data.bones[bone].matrix_local.to_3x3().inverted() @ Vector(way)
    change(rig, bone, "location", lambda frame, values: Vector(values) + own * float(share(frame)))


def turn(rig, bone, angle, axis=(1, 0, 0)):
    change(rig, bone, "rotation_quaternion", lambda f, values: Quaternion(values) @ Quaternion(axis, float(angle(f))))


def unedited(rig):
    """The same walk with no edits. The rig goes on playing the edited one."""
    action, slot = rig.animation_data.action, versions.slot_handle(rig)
    rig.surefoot.walk.keep_edits = False
    api.walk(rig)
    played, rig.surefoot.walk.keep_edits = Played(rig), True
    versions.assign_action(rig.animation_data, action, slot)
    return played


def angles(edited, plain, bone):
    parent = edited.rig.pose.bones[bone].parent.name
    return degrees_apart(*(np.linalg.inv(own.poses[parent]) @ own.poses[bone] for own in (edited, plain)))


@pytest.mark.parametrize(("make", "size"), [(biped, 0.9), (quadruped, 0.55), (crawler, 1.0)])
@pytest.mark.parametrize("travel", ["OBJECT", "HIPS"])
@pytest.mark.thorough(keep=2)
def test_a_lowered_body_stays_lowered_on_a_new_route_with_its_feet_planted(make, size, travel):
    rig = walker(make, 5, travel=travel, ground=grounds.rough(40))
    api.walk(rig)
    body = rig.surefoot.body.bone
    shift(rig, body, (0, 0, -0.06 * size))
    rig.surefoot.walk.path, rig.surefoot.walk.ground = grounds.path([(0, 0, 0), (4, 1, 0), (7, 4, 0)]), None
    for _ in range(3):  # it neither fades nor adds up
        report = api.walk(rig)
    assert report.carried == (f"'{body}'",) and not report.not_carried
    assert [notice.code for notice in report.warnings] == ["edits_kept"]
    played = Played(rig)
    played.assert_planted(size)
    assert dist(played.track(body) - unedited(rig).track(body), (0, 0, -0.06 * size)).max() < 0.01 * size


def test_a_shift_of_the_hips_turns_with_the_route():
    rig = walker(biped, 5, travel="HIPS")
    api.walk(rig)
    shift(rig, "hips", (0, -0.05, -0.03))
    rig.surefoot.walk.path.rotation_euler.z = np.pi / 2
    api.walk(rig)
    assert dist(Played(rig).track("hips") - unedited(rig).track("hips"), (0.05, 0, -0.03)).max() < 0.008


@pytest.mark.parametrize(
    ("settings", "points"),
    [
        ({"speed": 0.8}, [(0, 0, 0), (0, -8, 0)]),
        ({}, [(0, 0, 0), (0, -8, 0), (5, -11, 0)]),
        ({}, [(4, 3, 0), (0, 0, 0), (0, -8, 0)]),
    ],
)
@pytest.mark.thorough(keep=1)
def test_a_nod_stays_at_its_place_and_keeps_its_timing(settings, points):
    rig = walker(biped, 8)
    api.walk(rig)
    frame = np.abs(Played(rig).track("root")[:, 1] + 5).argmin() + 1
    turn(rig, "head", lambda f: 0.5 * bump(f, frame, 6))
    rig.surefoot.walk.path = grounds.path(points)
    for name, value in settings.items():
        setattr(rig.surefoot.walk, name, value)
    api.walk(rig)
    played = Played(rig)
    nod = angles(played, unedited(rig), "head")
    assert dist(played.track("root")[nod.argmax()], (0, -5, 0)) < 0.35
    assert nod == pytest.approx(np.degrees(0.5) * bump(np.arange(len(nod)), nod.argmax(), 6), abs=0.3)


def swings(played, leg=0):
    contacts = sorted((c.frame_start, c.frame_end) for c in played.contacts(played.rig.surefoot.legs[leg]))
    ends = np.maximum.accumulate([end for _, end in contacts])
    return [(end, start) for end, (start, _) in zip(ends, contacts[1:]) if start > end + 1]


@pytest.mark.parametrize("every", [False, True])
@pytest.mark.thorough(keep=1)
def test_a_higher_knee_stays_with_its_step_or_with_all_of_them(every):
    rig = walker(biped, 8)
    api.walk(rig)
    lifted = swings(Played(rig)) if every else swings(Played(rig))[3:4]
    turn(rig, "thigh.L", lambda f: -0.4 * sum(bump(f, (a + b) / 2, (b - a) / 2) for a, b in lifted))
    rig.surefoot.walk.stride = 0.9
    report = api.walk(rig)
    played = Played(rig)
    played.assert_planted(0.9)
    moved, own = dist(played.track("shin.L"), unedited(rig).track("shin.L")), swings(played)
    highs = np.array([moved[a:b].max() for a, b in own]) > 0.1
    assert len(own) > len(lifted) + 1 and (highs[1:-1].all() if every else highs.sum() == 1)
    assert not report.footing.of_kind("POP")


def test_what_the_feet_cannot_bear_and_what_has_no_place_is_reported():
    rig = walker(biped, 12)
    api.walk(rig)
    frame = np.abs(Played(rig).track("root")[:, 1] + 9).argmin()
    turn(rig, "head", lambda f: 0.5 * bump(f, frame, 6))
    shift(rig, "hips", (0, 0, 0.1))
    versions.active_channels(rig).fcurves.remove(curve(rig, 'pose.bones["arm.L"].rotation_quaternion', 1))
    curve(rig, 'pose.bones["arm.R"].rotation_quaternion', 1).mute = True
    rig.surefoot.walk.path.scale.y, old = 0.4, rig.animation_data.action
    report = api.walk(rig, replace=True)
    lost = " ".join(report.not_carried)
    for words in ("curves of 'arm.L'", "curves of 'arm.R'", "edit of 'head' on frames", "a part of the edit of 'hips'"):
        assert words in lost
    assert f"'{old.name}' still has it" in report.warnings[1] and report.warnings[1].code == "edits_lost"
    played = Played(rig)
    played.assert_planted(0.9)
    assert angles(played, unedited(rig), "head").max() < 3


@pytest.mark.every_blender
def test_curves_and_markers_that_the_animator_added_stay_keys():
    rig = walker(biped, 6)
    rig.pose.bones["hand.L"]["grip"] = 0.0
    api.walk(rig)
    for frame, value in ((40, 0.0), (50, 1.0)):
        rig.pose.bones["hand.L"]["grip"] = value
        rig.pose.bones["hand.L"].keyframe_insert('["grip"]', frame=frame)
    animate(rig.pose.bones["head"], "scale", (60, 70), [(1, 1, 1), (2, 2, 2)])
    curve(rig, 'pose.bones["head"].scale', 0).modifiers.new("NOISE").strength = 0.01
    rig.animation_data.action.pose_markers.new("Grabs").frame = 50
    place, rig.surefoot.walk.speed = Played(rig).track("root")[49], 0.7
    for _ in range(2):
        report = api.walk(rig)
    grip = curve(rig, 'pose.bones["hand.L"]["grip"]', 0).keyframe_points
    assert [key.co.y for key in grip] == [0, 1] and grip[0].interpolation == "BEZIER"
    assert dist(Played(rig).track("root")[round(grip[1].co.x) - 1], place) < 0.1
    assert rig.animation_data.action.pose_markers["Grabs"].frame == pytest.approx(grip[1].co.x, abs=1)
    scale = curve(rig, 'pose.bones["head"].scale', 0)
    assert len(scale.keyframe_points) == 2 and scale.modifiers[0].strength == pytest.approx(0.01)
    assert set(report.carried) == {"'hand.L' [\"grip\"]", "'head'"}


def test_a_walk_that_was_retimed_or_respelled_is_no_edit():
    rig = walker(biped, 4)
    api.walk(rig)
    before = Played(rig)
    head, old = rig.pose.bones["head"], keys(rig)
    quaternions = np.array([np.array(old['pose.bones["head"].rotation_quaternion', at])[:, 1] for at in range(4)]).T
    for at in range(4):
        versions.active_channels(rig).fcurves.remove(curve(rig, 'pose.bones["head"].rotation_quaternion', at))
    head.rotation_mode = "XYZ"
    animate(head, "rotation_euler", before.frames, [Quaternion(own).to_euler() for own in quaternions])
    assert not api.walk(rig).not_carried and angles(Played(rig), before, "head").max() < 0.1
    for own in versions.active_curves(rig):
        for key in list(own.keyframe_points)[::-1]:
            key.co.x = 2 * key.co.x + 10
        own.update()
    assert api.walk(rig).not_carried == ("the retiming of the keys",)
    assert dist(Played(rig).track("hand.L"), before.track("hand.L")).max() < 1e-3


@pytest.mark.parametrize("cycle", ["IN_PLACE", "ROOT_MOTION"])
@pytest.mark.thorough(keep=1)
def test_a_polished_cycle_stays_a_loop_and_goes_along_a_path(cycle):
    rig = walker(biped, 6, cycle=cycle)
    last = api.walk(rig).frame_end
    shift(rig, "hips", (0, 0, -0.05))
    turn(rig, "head", lambda f: 0.2 * np.sin(2 * np.pi * (f - 1) / (last - 1)))
    rig.surefoot.walk.speed = 0.8
    report = api.walk(rig)
    assert report.frame_end != last and [notice.code for notice in report.warnings] == ["edits_kept"]
    assert report.worst_slide < 1e-3
    rig.surefoot.walk.cycle = "NONE"
    api.walk(rig)
    played, plain = Played(rig), unedited(rig)
    played.assert_planted(0.9)
    assert (played.track("hips") - plain.track("hips"))[:, 2] == pytest.approx(-0.05, abs=0.004)
    nods = angles(played, plain, "head") > 8
    assert np.diff(nods * 1).clip(0).sum() >= 2 * len(swings(played)) - 4


@pytest.mark.every_blender
def test_edits_follow_a_renamed_bone_through_a_saved_file(tmp_path):
    rig = walker(biped, 3)
    api.walk(rig)
    turn(rig, "head", lambda f: 0.3)
    api.walk(rig)
    turn(rig, "head", lambda f: 0.1)
    rig.data.bones["head"].name = "skull"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"))
    rig = bpy.data.objects["Biped"]
    assert api.walk(rig).carried == ("'skull'",)
    assert angles(Played(rig), unedited(rig), "skull") == pytest.approx(np.degrees(0.4), abs=0.1)


def test_edits_to_reduced_curves_are_carried():
    rig = walker(biped, 4, reduce=0.005)
    api.walk(rig)
    assert not api.walk(rig).carried
    shift(rig, "hips", (0, 0, -0.06))
    rig.surefoot.walk.path.scale.y = 1.5
    assert api.walk(rig).worst_slide < 0.0075
    assert (Played(rig).track("hips") - unedited(rig).track("hips"))[:, 2] == pytest.approx(-0.06, abs=0.011)
    assert (
        sum(map(len, keys(rig).values()))
        < sum(len(own) > 1 for own in keys(rig).values()) * len(action_frames(rig)) / 3
    )


@pytest.mark.parametrize("make", [biped, mixamo])
@pytest.mark.parametrize("settings", [{}, {"as_layer": True}, {"reduce": 0.0005}])
@pytest.mark.thorough(keep=2)
def test_a_polished_plant_is_planted_again_with_its_polish(make, settings):
    rig = walker(make, 4)
    api.walk(rig)
    body, plant = rig.surefoot.body, rig.surefoot.plant
    plant.ground = grounds.rough(40)
    for name, value in settings.items():
        setattr(plant, name, value)
    api.plant(rig)
    before = Played(rig).track(body.bone)
    shift(rig, body.bone, rig.matrix_world.to_3x3().inverted() @ Vector((0, 0, -0.05)))
    animate(rig.pose.bones[body.head], "scale", (10, 20), [(1, 1, 1), (1.2, 1.2, 1.2)])
    for _ in range(2):
        report = api.plant(rig)
    assert set(report.carried) == {f"'{body.bone}'", f"'{body.head}'"} and not report.not_carried
    played = Played(rig)
    played.assert_planted(0.9, height_above(plant.ground))
    assert dist(played.track(body.bone) - before, (0, 0, -0.05)).max() < 0.004
    assert curve(rig, f'pose.bones["{body.head}"].scale', 0).evaluate(20) == pytest.approx(1.2, abs=0.01)
    plant.keep_edits = False
    assert not api.plant(rig).carried and dist(Played(rig).track(body.bone), before).max() < 0.004


def test_a_walk_takes_the_polish_of_its_planted_clip_too():
    rig = walker(biped, 4)
    api.walk(rig)
    turn(rig, "head", lambda f: 0.3)
    api.plant(rig)
    turn(rig, "head", lambda f: 0.1)
    api.walk(rig)
    assert angles(Played(rig), unedited(rig), "head") == pytest.approx(np.degrees(0.4), abs=0.1)


def test_a_control_rig_keeps_a_lowered_torso_and_a_moved_step(tmp_path):
    rig = walker(partial(rigify, "basic_human", tmp_path), 5, travel="HIPS")
    api.walk(rig)
    (_, lands), (lifts, _) = swings(Played(rig))[1:3]
    shift(rig, "torso", (0, 0, -0.06))
    shift(rig, "foot_ik.L", (0.12, 0, 0), lambda f: np.interp(f, (lands - 8, lands, lifts, lifts + 8), (0, 1, 1, 0)))
    rig.surefoot.walk.speed = 1.0
    report = api.walk(rig)
    assert set(report.carried) == {"'torso'", "'foot_ik.L'"}
    played, plain = Played(rig), unedited(rig)
    played.assert_planted(1.0)
    assert (played.track("torso") - plain.track("torso"))[:, 2] == pytest.approx(-0.06, abs=0.004)
    aside = [(played.track("DEF-foot.L") - plain.track("DEF-foot.L"))[end + 3, 0] for _, end in swings(played)]
    assert sorted(np.round(aside, 2))[-2:] == [0, 0.12]


def test_a_walk_of_the_first_release_carries_its_edits():
    rig = walker(biped, 4)
    api.walk(rig)
    for name in ("baseline", "shots", "shot 1", "current shot", "outdated"):
        del rig.animation_data.action.surefoot[name]
    shift(rig, "hips", (0, 0, -0.06))
    rig.surefoot.walk.path.scale.y = 1.5
    assert api.walk(rig, replace=True).carried == ("'hips'",) and len(bpy.data.actions) == 2
    assert (Played(rig).track("hips") - unedited(rig).track("hips"))[:, 2] == pytest.approx(-0.06, abs=0.003)


def test_a_control_rig_walks_the_same_from_any_frame_and_its_root_carries_its_feet(tmp_path):
    rig = walker(partial(rigify, "basic_human", tmp_path), 5, speed=3)
    rig.surefoot.walk.ground = grounds.rough(40)
    api.walk(rig)
    first = Played(rig)
    bpy.context.scene.frame_set(90)
    api.walk(rig)
    assert dist(Played(rig).track("DEF-foot.L"), first.track("DEF-foot.L")).max() < 1e-4
    rig.surefoot.walk.ground = None
    api.walk(rig)
    plain = Played(rig)
    animate(rig.pose.bones["root"], "location", [1], [(0.6, 0, 0)])
    assert not api.walk(rig).not_carried
    played = Played(rig)
    for bone in ("DEF-foot.L", "DEF-spine"):
        assert dist(played.track(bone) - plain.track(bone), (0.6, 0, 0)).max() < 0.01
