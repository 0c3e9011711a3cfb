"""Planting clips, judged on the poses that Blender plays."""

import bpy
import numpy as np
import pytest
from clips import SIZES, clip, down_on, drifting, rewrite
from feet import Played, action_frames, height_above
from kit import BENT, animate, degrees_apart, dist, edit, keys, play, polyline, real, refused, reopen, state

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.creatures import biped, quadruped
from surefoot.jobs.feet.plant import planting
from surefoot.rig.overlays.sketch import sketch_rig
from surefoot.rig.scene import versions


@pytest.mark.parametrize("make", SIZES)
@pytest.mark.parametrize("ground", [grounds.rough, grounds.stairs])
@pytest.mark.thorough(keep=2)
def test_a_flat_clip_is_planted_on_ground_and_its_source_is_kept(tmp_path, make, ground):
    rig, down = clip(make)
    source, handle, before = rig.animation_data.action.name, versions.slot_handle(rig), keys(rig)
    rig.surefoot.plant.ground = ground()
    report = api.plant(rig)
    Played(rig).assert_planted(SIZES[make], height_above(rig.surefoot.plant.ground))
    assert (down_on(rig, action_frames(rig)) == down).mean() > 0.88
    assert report.before.worst_penetration > 0.1 > 0.02 > report.footing.worst_penetration
    assert not report.footing.of_kind("POP")
    assert all(keys(rig)[path] == before[path] for path in before if "head" in path[0] or "chest" in path[0])
    name = rig.name
    reopen(tmp_path)
    versions.assign_action(bpy.data.objects[name].animation_data, bpy.data.actions[source], handle)
    assert keys(bpy.data.objects[name]) == before


@pytest.mark.parametrize("make", SIZES)
@pytest.mark.thorough(keep=1)
def test_a_clean_clip_on_flat_ground_comes_back_all_but_unchanged(make):
    rig, _ = clip(make)
    before = play(rig, action_frames(rig))
    assert not api.plant(rig).warnings
    moved = dist(play(rig, action_frames(rig))[..., :3, 3], before[..., :3, 3]) / SIZES[make]
    assert moved.mean() < 0.005 and moved.max() < 0.08


@pytest.mark.parametrize("fps", [24, 120])
@pytest.mark.parametrize("flaw", ["long legs", "noise", "sunken", "tilted", "object travel", "run"])
@pytest.mark.thorough(keep=3)
def test_contacts_are_found_in_flawed_clips(scene, fps, flaw):
    scene.render.fps = fps
    rig, down = clip(
        length=9 if flaw == "run" else 5,
        travel="OBJECT" if flaw == "object travel" else "HIPS",
        gait="RUN" if flaw == "run" else "AUTO",
    )
    random = np.random.default_rng(0)
    if flaw == "long legs":

        def lengthen(bones):
            for bone in [bone for bone in bones if bone.name.startswith(("thigh", "shin"))]:
                bone.tail.z = 0.92 + (bone.tail.z - 0.92) * 1.15
            for bone in [bone for bone in bones if bone.name.startswith(("foot", "toe", "heel"))]:
                bone.tail.z -= 0.1275
                bone.head.z -= 0.1275 * (not bone.use_connect)

        edit(rig, lengthen)
    elif flaw == "noise":
        rewrite(
            rig, lambda path, _: "rotation" in path, lambda _, values: values + random.normal(0, 0.002, len(values))
        )
    rig.location.z, rig.rotation_euler.x = -0.3 * (flaw == "sunken"), 0.02 * (flaw == "tilted")
    rig.surefoot.plant.ground = grounds.landscape(lambda x, y: 0 * x, np.array([-9.0, 9]), np.array([-19.0, 9]))
    api.plant(rig)
    Played(rig).assert_planted(0.9)
    assert (down_on(rig, action_frames(rig)) == down).mean() > 0.85


def test_an_in_place_clip_gets_contacts_and_the_travel_they_imply():
    rig, _ = clip(length=0, cycle="IN_PLACE", stride=1.2)
    assert "on the spot" in api.plant(rig).warnings[0]
    played = Played(rig)
    played.assert_planted(0.9)
    assert np.ptp(played.track("hips")[:, 1]) == pytest.approx(1.2, rel=0.05)


@pytest.mark.parametrize("make", [biped, quadruped])
@pytest.mark.parametrize(
    ("cycle", "travel"), [("IN_PLACE", "HIPS"), ("ROOT_MOTION", "HIPS"), ("ROOT_MOTION", "OBJECT")]
)
@pytest.mark.every_blender
@pytest.mark.thorough(keep=2)
def test_a_cycle_goes_along_a_path_at_its_own_speed(scene, make, cycle, travel):
    rig, _ = clip(make, 0, cycle=cycle, travel=travel, speed=0.8, cadence=1)
    settings, scene.frame_end = rig.surefoot.plant, 145
    settings.path, settings.ground = grounds.winding(), grounds.rough()
    api.plant(rig)
    played = Played(rig)
    played.assert_planted(SIZES[make], height_above(settings.ground))
    route = np.mean([played.track(leg.root) for leg in rig.surefoot.legs], 0)[::24, :2]
    assert dist(np.diff(route, axis=0)).sum() == pytest.approx(0.8 * 6, rel=0.05)
    settings.use_arrive, settings.frame_arrive = True, 200
    api.plant(rig)
    played = Played(rig)
    played.assert_planted(SIZES[make], height_above(settings.ground))
    assert played.frames[-1] == 200
    assert dist(np.mean([played.track(leg.root)[-1, :2] for leg in rig.surefoot.legs], 0), (0, -8)) < 0.15


def test_a_t_pose_on_the_first_frame_stays_there():
    rig, _ = clip(speed=1.4)
    rewrite(rig, lambda path, _: "location" in path, lambda frames, values: np.where(frames == 1, 0.5, values))
    before = play(rig, [1, 2, 3])
    api.plant(rig)
    after = play(rig, [1, 2, 3])
    assert np.allclose(after[0], before[0], atol=1e-6) and np.abs(after[1:] - before[1:])[..., 3].max() < 0.03
    assert min(contact.frame_start for contact in rig.surefoot.legs[0].contacts) == 2


def test_a_jump_stays_a_jump():
    rig = biped()
    lift = [0.5 * max(1 - ((frame - 30) / 8) ** 2, 0) for frame in range(1, 61)]
    animate(
        rig, "location", range(1, 61), [(0, -np.clip(frame - 22, 0, 16) / 16, z) for frame, z in enumerate(lift, 1)]
    )
    rig.surefoot.plant.ground = grounds.rough()
    api.plant(rig)
    played, height = Played(rig), height_above(rig.surefoot.plant.ground)
    played.assert_planted(0.9, height)
    assert height(played.track("toe.L"))[29] == pytest.approx(0.53, abs=0.08)
    assert not down_on(rig, range(24, 37)).any()


def test_contacts_can_be_retimed_removed_added_and_let_slide():
    rig, _ = clip()
    drifting(rig, 1.2)
    api.plant(rig)
    first = keys(rig)
    api.plant(rig)
    assert keys(rig) == first

    def balls():
        return [c for c in Played(rig, [1]).contacts(rig.surefoot.legs[0]) if c.bone == "toe.L"]

    def travel(start, end):
        return np.ptp(Played(rig, range(start, end + 1)).track("toe.L")[:, 1])

    retimed, gone, slid = ((c.frame_start, c.frame_end) for c in balls()[1:4])
    balls()[1].frame_end -= 4
    balls()[3].slides = True
    api.remove_contact(rig, leg=0, contact=list(rig.surefoot.legs[0].contacts).index(balls()[2]))
    api.plant(rig)
    spans = [(c.frame_start, c.frame_end) for c in balls()]
    assert (retimed[0], retimed[1] - 4) in spans and gone not in spans
    assert travel(*slid) > 0.05 and travel(*gone) > 0.05
    api.add_contact(rig, leg=0, frame_start=gone[0], frame_end=gone[1])
    api.plant(rig)
    assert travel(*gone) < 0.003
    drawn = sketch_rig(rig, False, frame=slid[0] + 4).lines
    assert {role: len(rings) for role, rings in drawn.items()} == {"sliding": 1}
    api.plant(rig, find_again=True)
    assert keys(rig) == first


def test_a_range_leaves_approved_frames_and_chosen_legs_leave_the_rest():
    rig, _ = clip()
    drifting(rig, 0.95)
    settings, frames = rig.surefoot.plant, action_frames(rig)
    source = Played(rig)
    api.detect_legs(rig)
    rig.surefoot.legs[1].enabled = False
    api.plant(rig)
    one = Played(rig)
    assert one.slide < 9e-4 and all(np.array_equal(one.poses[bone], source.poses[bone]) for bone in ("hips", "foot.R"))
    rig.surefoot.legs[1].enabled = True
    api.plant(rig, find_again=True)
    approved = play(rig, frames)
    settings.ground = grounds.rough()
    settings.ground.scale.z, settings.use_range, settings.frame_start, settings.frame_end = 0.3, True, 40, 90
    api.plant(rig)
    changed = np.abs(play(rig, frames) - approved).max((1, 2, 3))
    assert changed[(frames <= 40) | (frames >= 90)].max() < 1e-5 and changed[60] > 0.02
    assert changed[40] < 0.2 * changed[45]
    assert Played(rig).slide < 9e-4


@pytest.mark.every_blender
def test_as_a_layer_over_the_source():
    rig, _ = clip()
    drifting(rig)
    source, rig.surefoot.plant.as_layer = rig.animation_data.action, True
    before = Played(rig)
    for _ in range(2):
        api.plant(rig)
    assert [strip.action for strip in versions.strips(rig)] == [source]
    assert not any("arm" in path for path, _ in keys(rig))
    played = Played(rig)
    played.assert_planted(0.9)
    assert degrees_apart(played.poses["arm.L"], before.poses["arm.L"]).max() < 0.01


def test_check_feet_measures_and_changes_nothing(scene):
    rig, _ = clip()
    assert api.check_feet(rig).footing.worst_slide < 0.02
    drifting(rig)
    rig.location.z = -0.03
    bpy.context.view_layer.update()
    before = state(rig)
    footing = api.check_feet(rig).footing
    assert state(rig) == before
    assert 0.04 < footing.worst_slide < 0.09 and footing.worst_penetration == pytest.approx(0.03, abs=0.005)
    rig.surefoot.active_finding = 1
    assert scene.frame_current == rig.surefoot.findings[1].frame == footing.faults[1].frame
    rig.location.z = 0.05
    floats = [fault.amount for fault in api.check_feet(rig).footing.of_kind("FLOAT") if fault.leg != "hips"]
    assert np.median(floats) == pytest.approx(0.05, abs=0.001) and max(floats) < 0.06


def test_a_wrong_frame_rate_and_missing_or_steep_ground_are_said(scene):
    scene.render.fps = 120
    rig, down = clip()
    scene.render.fps = 24
    assert "very slow at 24 fps" in api.plant(rig).warnings[0]
    assert (down_on(rig, action_frames(rig)) == down).mean() > 0.88
    scene.render.fps = 120
    rig.surefoot.plant.ground = grounds.landscape(
        lambda x, y: np.clip(-1.3 * (y + 1), 0, 2), np.array([-3.0, 3]), np.linspace(-4, 2, 61)
    )
    warnings = " ".join(api.plant(rig).warnings)
    assert (
        "no ground to step on for 'Biped' on frame" in warnings
        and "too steep or rough for 'Biped' on frame" in warnings
    )


@pytest.mark.parametrize("job", [api.plant, api.check_feet])
def test_no_action_and_no_legs_are_refused(job):
    refused(biped(), "plays no action", job)
    rig = polyline(BENT)
    animate(rig, "location", (1, 9), [(0, 0, 0), (0, 0, 1)])
    refused(rig, "no legs", job)


def test_a_flight_is_left_alone_and_has_no_feet_to_check():
    rig = biped()
    animate(rig, "location", range(1, 41), [(0, 0, frame) for frame in range(40)])
    before = keys(rig)
    assert "ever stands still" in api.plant(rig).warnings[0]
    assert keys(rig) == before and len(bpy.data.actions) == 1
    refused(rig, "ever stands still", api.check_feet)


def test_giving_up_changes_nothing():
    rig, _ = clip(length=2)
    before = state(rig)
    for count in (1, 2):
        steps = planting(rig)
        assert len(list(zip(range(count), steps))) == count
        steps.close()
        assert state(rig)[:2] == before[:2] and state(rig)[3:] == before[3:]


@pytest.mark.parametrize("name", ["cmu_12_01_walk.bvh", "cmu_09_11_run.fbx", "khronos_fox.glb", "quaternius_robot.fbx"])
@pytest.mark.thorough(keep=1)
def test_real_clips_along_a_path_up_stairs(scene, name):
    rig, info = real(name)
    size, settings = info["limb_length"], rig.surefoot.plant
    settings.ground, settings.path = grounds.stairs(0.1), grounds.path([(0, 0, 0), (0, -6 * size, 0)])
    settings.ground.scale, bpy.context.scene.frame_end = [size] * 3, 900
    api.plant(rig)
    played, height = Played(rig), height_above(settings.ground, top=9 * size)
    assert played.slide < 1e-3 * size
    assert min(height(played.track(leg.toe or leg.foot)).min() for leg in rig.surefoot.legs) > -0.01 * size
    assert played.track(info["pelvis"])[-1, 1] < -5 * size


def test_a_toe_that_points_down_is_lifted_out_of_a_hill():
    rig, info = real("cesium_man.glb")
    rig.surefoot.plant.ground = grounds.rough()
    bpy.context.scene.frame_end = 200
    rig.surefoot.plant.path = grounds.winding(4)
    api.plant(rig)
    Played(rig).assert_planted(info["limb_length"], height_above(rig.surefoot.plant.ground))
    assert api.check_feet(rig).footing.worst_penetration < 0.012 * info["limb_length"]  # of its skin
