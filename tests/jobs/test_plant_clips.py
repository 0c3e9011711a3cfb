"""Planting does no harm to clips of any kind: loops, dances, crawls, noisy captures, very short and long ones."""

import tracemalloc

import bpy
import numpy as np
import pytest
from clips import SIZES, clip, down_on, drifting, keyed, rewrite
from feet import Played, action_frames, height_above, walker
from kit import animate, dist, keys, play, refused, reopen
from mathutils import Matrix, Vector

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, quadruped
from surefoot.rig.scene import versions

LEG = SIZES[biped]


def joints(rig, frames=None):
    return play(rig, action_frames(rig) if frames is None else frames)[..., :3, 3]


def turn(bone, axis, degrees):
    """From rest, about an axis of the armature."""
    rest = bone.bone.matrix_local.to_3x3()
    bone.rotation_quaternion = (rest.inverted() @ Matrix.Rotation(np.radians(degrees), 3, axis) @ rest).to_quaternion()


def shift(bone, way):
    bone.location = bone.bone.matrix_local.to_3x3().inverted() @ Vector(way)


@pytest.mark.parametrize("make", [biped, quadruped])
@pytest.mark.parametrize(("cycle", "travel"), [("IN_PLACE", "KEEP"), ("IN_PLACE", "AUTO"), ("ROOT_MOTION", "AUTO")])
@pytest.mark.thorough(keep=2)
def test_a_loop_stays_a_loop_in_pose_and_in_speed(make, cycle, travel):
    rig, _ = clip(make, 0, cycle=cycle, speed=0.8, cadence=1)
    rewrite(rig, lambda path, _: "thigh" in path and "rotation" in path, lambda _, values: values + 0.03)

    def seam():
        hips = joints(rig)[:, [1]]
        pose = joints(rig)[:, 1:] - hips
        speeds = np.diff(joints(rig)[:, 1:], axis=0)
        return dist(pose[-1], pose[0]).max(), dist(speeds[-1], speeds[0]).max()

    before, rig.surefoot.plant.travel = seam(), travel
    report = api.plant(rig)
    assert report.before.worst_slide > 10 * report.footing.worst_slide and not report.footing.of_kind("OPEN_LOOP")
    assert seam()[0] < 1e-3 * SIZES[make] and seam()[1] < before[1] + 0.01 * SIZES[make]


def test_a_dodge_keeps_its_root_motion():
    rig = biped()
    bones = rig.pose.bones

    def dodge(frame):
        share = np.clip((frame - 10) / 10, 0, 1)
        shift(bones["root"], (0.9 * share, 0, 0.25 * share * (1 - share)))

    before = joints(keyed(rig, range(1, 31), dodge))
    assert not api.plant(rig).warnings
    assert dist(joints(rig), before).max() < 0.02 * LEG


def test_a_dance_on_the_spot_is_given_no_travel():
    rig = biped()
    bones = rig.pose.bones

    def dance(frame):
        beat = np.sin(2 * np.pi * (frame - 1) / 24)
        turn(bones["root"], "Z", 12 * beat)
        for side, lift in ((".L", max(beat, 0)), (".R", max(-beat, 0))):
            turn(bones["thigh" + side], "X", -50 * lift)
            turn(bones["shin" + side], "X", 70 * lift)

    before = joints(keyed(rig, range(1, 74), dance))
    assert not api.plant(rig).warnings
    Played(rig).assert_planted(LEG)
    assert dist(joints(rig), before)[:, 1].max() < 0.03 * LEG


def on_all_fours(sway=0.0):
    """The biped kneels on its hands and knees, and is dragged to and fro by `sway`."""
    rig = biped()
    bones = rig.pose.bones

    def kneel(frame):
        shift(bones["hips"], (0, sway * np.sin(frame / 9), -0.475))
        turn(bones["hips"], "X", 80)
        for side, sign in ((".L", 1), (".R", -1)):
            turn(bones["thigh" + side], "X", -80)
            turn(bones["shin" + side], "X", 88)
            turn(bones["foot" + side], "X", 70)
            turn(bones["arm" + side], "Z", -sign * 70)
            turn(bones["forearm" + side], "Z", -sign * 35)
            turn(bones["hand" + side], "Y", -sign * 80)

    return keyed(rig, range(1, 49), kneel)


def test_hands_and_knees_stay_down_and_still():
    rig = on_all_fours(0.012)
    before = Played(rig)
    api.plant(rig)
    after = Played(rig)
    assert {"hand.L", "hand.R", "shin.L", "shin.R"} <= {contact.bone for contact in rig.surefoot.body.contacts}
    for bone in ("hand.L", "hand.R", "shin.L", "shin.R"):
        assert np.ptp(after.track(bone), axis=0).max() < 0.25 * np.ptp(before.track(bone), axis=0).max()
        assert np.abs(after.track(bone) - before.track(bone))[:, 2].max() < 0.03 * LEG


def test_a_contact_of_a_hand_can_be_removed_and_added():
    rig = on_all_fours(0.012)
    api.plant(rig)

    def wander():
        api.plant(rig)
        return np.ptp(Played(rig).track("hand.L"), axis=0).max()

    held = [(contact.action, contact.bone) for contact in rig.surefoot.body.contacts]
    api.remove_body_contact(rig, contact=held.index((rig.animation_data.action, "hand.L")))
    assert wander() > 0.003
    api.add_body_contact(rig, bone="hand.L", frame_start=1, frame_end=48)
    assert wander() < 1e-3 * LEG
    refused(rig, "cannot rest on 'neck'. Pick one of", api.add_body_contact, bone="neck")
    refused(rig, "no contact number 99", api.remove_body_contact, contact=99)


def test_a_body_that_lies_stays_on_its_floor():
    rig = biped()
    bones = rig.pose.bones

    def lie(frame):
        shift(bones["hips"], (0, 0, -0.83))
        turn(bones["hips"], "X", -90)
        turn(bones["neck"], "X", 10 + 10 * np.sin(frame / 5))

    before = joints(keyed(rig, range(1, 41), lie))
    assert not api.plant(rig).warnings
    moved = dist(joints(rig), before)
    assert moved[:, 1:6].max() < 0.02 * LEG and moved.max() < 0.08 * LEG  # its heels come down


def test_no_floor_is_invented_under_a_pose_in_mid_air():
    rig = biped()
    bones = rig.pose.bones

    def tuck(frame):
        shift(bones["hips"], (0, 0, 0.3))
        for side in (".L", ".R"):
            turn(bones["thigh" + side], "X", -60 + np.sin(frame / 4))
            turn(bones["shin" + side], "X", 110)

    before = keys(keyed(rig, range(1, 31), tuck))
    assert [warning.code for warning in api.plant(rig).warnings] == ["no_contacts"]
    assert keys(rig) == before


@pytest.mark.parametrize("share", [0.5, 1.7])
def test_a_cycle_under_follow_path_keeps_the_constraints_place_and_time(scene, share):
    rig, _ = clip(length=0, cycle="IN_PLACE", speed=1, cadence=1)
    for curve in versions.active_curves(rig):
        curve.modifiers.new("CYCLES")
    scene.frame_end, follow = 97, rig.constraints.new("FOLLOW_PATH")
    follow.target, follow.use_fixed_location = grounds.path([(0, 0, 0), (0, -4 * share, 0)]), True
    follow.target.data.use_path = True
    animate(follow, "offset_factor", range(1, 98), np.linspace(0, 1, 97))
    frames = range(1, 98)
    before = Played(rig, frames)
    api.plant(rig)
    after = Played(rig, frames)
    assert np.ptp(before.track("hips")[:, 1]) == pytest.approx(4 * share, rel=0.05)
    assert dist((after.track("hips") - before.track("hips"))[:, :2]).max() < 0.05 * LEG
    after.assert_planted(LEG)


def shaken(rig, noise=0.01, spike=0.08):
    random = np.random.default_rng(1)
    rewrite(
        rig,
        lambda path, _: path.endswith('"hips"].location'),
        lambda frames, values: values + random.normal(0, noise * LEG, len(values)) + spike * (frames == 50),
    )


@pytest.mark.parametrize("smooth", [0, 0.15])
def test_noise_and_a_spike_leave_the_feet_still_on_the_end_frames_too(smooth):
    rig, down = clip()
    clean = Played(rig)
    shaken(rig)
    rig.surefoot.plant.smooth = smooth
    api.plant(rig)
    played, found = Played(rig), down_on(rig, action_frames(rig))
    assert played.slide < 1e-3 * LEG and (found == down).mean() > 0.85
    assert found[:, 0].any() and found[:, -1].all()
    jitter = dist(np.diff(played.track("head") - clean.track("head"), 2, axis=0)).max()
    assert (jitter < 0.02 * LEG) == bool(smooth)


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_a_clip_of_a_few_frames_is_planted_or_refused_in_words(count):
    rig = biped()
    keyed(rig, range(1, count + 1), lambda frame: shift(rig.pose.bones["hips"], (0.001 * frame, 0, 0)))
    rig.surefoot.plant.ground = grounds.rough()
    if count < 4:
        refused(rig, "under four frames", api.plant)
        return
    api.plant(rig)
    Played(rig).assert_planted(LEG, height_above(rig.surefoot.plant.ground))


def test_bones_renamed_between_two_plants_give_the_same_pose(tmp_path):
    rig, _ = clip(length=3)
    drifting(rig)
    api.plant(rig)
    before = joints(rig)
    for bone in rig.data.bones:
        bone.name = f"DEF {bone.name}"
    reopen(tmp_path)
    rig = bpy.data.objects["Biped"]
    api.plant(rig)
    assert dist(joints(rig), before).max() < 1e-4 * LEG


@pytest.mark.thorough
def test_work_and_memory_grow_in_step_with_a_clips_length(monkeypatch):
    monkeypatch.setattr("surefoot.locomotion.fit.solve._WINDOW", 10.0)
    costs = []
    for length in (15, 60):
        rig, steps = clip(length=length)[0], []
        drifting(rig)
        tracemalloc.start()
        api.plant(rig, progress=steps.append)
        costs.append((len(steps), tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
        assert Played(rig).slide < 1e-3 * LEG  # where windows meet too
        assert steps == sorted(steps)
    assert np.divide(*costs[::-1]).max() < 4.4 and costs[1][0] > costs[0][0]


def test_a_clip_that_climbs_comes_back_all_but_unchanged():
    rig, _ = clip(length=6, ground=grounds.stairs())
    before = joints(rig)
    for ground in (rig.surefoot.walk.ground, None):
        rig.surefoot.plant.ground = ground
        assert not api.plant(rig, find_again=True).footing.of_kind("POP")
        assert np.ptp(before[:, 1, 2]) > 0.5 and dist(joints(rig), before)[:, 1].max() < 0.05 * LEG


@pytest.mark.parametrize("waves", [0.5, 1])
def test_a_drifting_floor_is_levelled(waves):
    rig, down = clip(length=8)
    frames = action_frames(rig)
    animate(
        rig,
        "location",
        frames,
        [(0, 0, 0.15 / waves * np.sin(waves * np.pi * frame / frames[-1]) ** 2) for frame in frames],
    )
    api.plant(rig)
    Played(rig).assert_planted(LEG)
    assert (down_on(rig, frames) == down).mean() > 0.85


def test_check_feet_sees_a_body_that_hangs_and_skin_in_the_ground():
    rig, _ = clip()
    rig.surefoot.plant.ground = grounds.landscape(lambda x, y: 0 * x, np.array([-9.0, 9]), np.array([-9.0, 9]))
    animate(rig, "location", (40, 60), [(0, 0, 0), (0, 0, 0.2)])
    assert api.check_feet(rig).footing.worst_float == pytest.approx(0.2, abs=0.03)
    rig = walker(quadruped, 3)
    api.walk(rig)
    tail = rig.pose.bones["tail1"]
    tail.scale = (4, 4, 4)
    assert api.check_feet(rig).footing.of_kind("PENETRATION")[0].leg == "tail3"


def crouched(rig, bend=25):
    bones = rig.pose.bones
    for side in (".L", ".R"):
        for name, share in (("thigh", -1), ("shin", 2), ("foot", -1)):
            turn(bones[name + side], "X", share * bend)
    return -0.85 * (1 - np.cos(np.radians(bend)))


def test_feet_that_ride_the_hips_of_an_idle_are_held_and_keep_their_heading():
    rig = biped()
    keyed(rig, range(1, 74), lambda f: shift(rig.pose.bones["hips"], (0.06 * np.sin(f * np.pi / 12), 0, crouched(rig))))
    assert not api.plant(rig).warnings
    played = Played(rig)
    assert np.ptp(played.track("toe.L"), axis=0).max() < 1e-3 and np.ptp(played.track("foot.L"), axis=0).max() < 0.012


def test_a_foot_that_skates_is_reported_until_it_is_meant_to_slide():
    rig = biped()
    keyed(rig, range(1, 61), lambda f: shift(rig.pose.bones["hips"], (np.clip(f - 20, 0, 10) / 20, 0, crouched(rig))))
    report = api.plant(rig)
    assert [warning.code for warning in report.warnings] == ["skates"]
    assert report.footing.of_kind("SKATE")[0].amount == pytest.approx(0.5, abs=0.1)
    for leg in rig.surefoot.legs:
        api.add_contact(rig, leg=leg.name, frame_start=18, frame_end=32)
        leg.contacts[-1].slides = True
    assert not api.plant(rig).warnings
    assert "holds nothing" in api.add_contact(rig, frame_start=500).warnings[0]
    refused(rig, "has no leg 'tail'", api.add_contact, leg="tail")


def test_a_travelling_loop_is_not_called_open_for_ending_higher_up_a_hill():
    rig, _ = clip(length=0, cycle="ROOT_MOTION")
    rig.surefoot.plant.ground = grounds.landscape(
        lambda x, y: 0.3 * np.maximum(-y - 0.5, 0), np.array([-3.0, 3]), np.linspace(-4, 2, 61)
    )
    assert not api.plant(rig).footing.of_kind("OPEN_LOOP")
    rig.surefoot.plant.ground = rig.children[0]
    refused(rig, "is a part of 'Biped'", api.plant)
