"""Procedural walks, judged on the poses that Blender plays."""

from functools import partial

import bpy
import numpy as np
import pytest
from feet import Played, action_frames, height_above, rigify, walker
from kit import animate, curve, degrees_apart, dist, empty, go, keys, mixamo, mover, play, real, refused, state

from surefoot import api
from surefoot.examples import grounds
from surefoot.examples.building import make_active
from surefoot.examples.creatures import biped, crawler, quadruped
from surefoot.jobs.creature import creature_of
from surefoot.jobs.feet.walk import walking
from surefoot.jobs.parts.itinerary import read_pace
from surefoot.locomotion.gait.rhythm import keep_time
from surefoot.maths.signals import spans
from surefoot.rig.scene import versions

insect = partial(crawler, 3)
SIZES = {biped: 0.9, quadruped: 0.55, crawler: 1.0, insect: 1.0, mixamo: 0.9}
every_creature = pytest.mark.parametrize("make", [biped, quadruped, crawler])


def assert_uncrossed(played):
    """The feet of a pair stay apart, and the left one on the left."""
    legs = played.rig.surefoot.legs
    left = played.track(legs[0].root) - played.track(legs[1].root)
    apart = played.track(legs[0].foot) - played.track(legs[1].foot)
    side = (apart * left).sum(1) / dist(left)
    assert side[dist(apart[:, :2]) < 0.25].min(initial=1) > 0.03


@pytest.mark.parametrize("make", [biped, quadruped, crawler, mixamo])
@pytest.mark.parametrize("ground", [grounds.rough, grounds.stairs])
@pytest.mark.thorough(keep=2)
def test_a_walk_over_ground_neither_slides_nor_sinks(make, ground):
    rig = walker(make, 0, path=grounds.winding(7), ground=ground())
    report = api.walk(rig)
    played = Played(rig)
    played.assert_planted(SIZES[make], height_above(rig.surefoot.walk.ground))
    assert not report.warnings and report.steps > 8
    assert report.worst_slide == pytest.approx(played.slide, abs=2e-5)
    assert dist(np.mean([played.track(leg.root)[-1, :2] for leg in rig.surefoot.legs], 0), (0, -7)) < 0.2


@pytest.mark.parametrize(
    ("make", "gait", "phases", "duty"),
    [
        (biped, "WALK", [0, 0.5], 0.61),
        (biped, "RUN", [0, 0.5], 0.34),
        (quadruped, "WALK", [0, 0.5, 0.25, 0.75], 0.68),
        (quadruped, "TROT", [0, 0.5, 0.5, 0], 0.45),
        (quadruped, "PACE", [0, 0.5, 0, 0.5], 0.47),
        (quadruped, "GALLOP", [0, 0.1, 0.5, 0.6], 0.28),
        (quadruped, "CUSTOM", [0, 0.3, 0.6, 0.8], 0.75),
        (insect, "TRIPOD", [0, 0.5, 0.5, 0, 0, 0.5], 1 / 2),
        (insect, "RIPPLE", [0, 0.5, 1 / 3, 5 / 6, 2 / 3, 1 / 6], 2 / 3),
        (insect, "WAVE", [0, 0.5, 1 / 6, 2 / 3, 1 / 3, 5 / 6], 5 / 6),
        (crawler, "RIPPLE", [0, 0.5, 1 / 3, 5 / 6, 2 / 3, 1 / 6, 0, 0.5], 2 / 3),
    ],
)
@pytest.mark.thorough(keep=3)
def test_footfall_order_and_duty_measured_from_the_poses(scene, make, gait, phases, duty):
    scene.render.fps = 240
    rig = walker(make, 0, cycle="ROOT_MOTION", gait=gait, duty=duty)
    api.detect_legs(rig)
    for leg, phase in zip(rig.surefoot.legs, phases if gait == "CUSTOM" else ()):
        leg.phase = phase
    period = api.walk(rig).frame_end - 1
    played, landings = Played(rig, range(1, 2 * period + 2)), []
    for leg in rig.surefoot.legs:
        points = {(contact.bone, contact.point[:]) for contact in leg.contacts}
        still = np.min([dist(np.diff(played.track(*point), axis=0)) for point in points], 0) < 1.5e-5
        still[period] = still[period - 1]  # the seam is tested by itself
        assert still.mean() == pytest.approx(duty, abs=0.03)
        landings.append(max(spans(still), key=lambda span: span[1] - span[0] - 1e6 * (span[0] == 0))[0] / period)
    assert np.abs((np.subtract(landings, landings[0]) - phases + 0.5) % 1 - 0.5).max() < 0.03, np.round(
        np.mod(landings, 1), 2
    ).tolist()


def test_a_gait_for_other_legs_is_refused_with_the_choices():
    refused(walker(biped, gait="GALLOP"), "2 legs, and cannot gallop. Pick Auto, Custom, Walk, Run", api.walk)


@pytest.mark.parametrize(("make", "gaits"), [(biped, ("WALK", "RUN")), (quadruped, ("WALK", "TROT", "GALLOP"))])
def test_auto_changes_gait_with_speed_and_does_not_slide(scene, make, gaits):
    scene.render.fps, scene.frame_end = 60, 600
    time = np.arange(0, 13, 0.25)
    rig = walker(make, 0, leader=mover([(0, -0.24 * t * t, 0) for t in time], 1 + 60 * time))
    report = api.walk(rig)
    assert report.gaits == gaits and not report.unreached
    Played(rig).assert_planted(SIZES[make])


@every_creature
@pytest.mark.thorough(keep=1)
def test_a_leader_that_ramps_stops_backs_up_sidesteps_and_turns_on_the_spot(scene, make):
    scene.frame_end, far = 620, 0.5 if make is crawler else 1
    stops = [(0, 0, 0), (0, -4, 0), (0, -4, 0), (0, -3, 0), (1, -3, 0), (1, -3, 0)]
    leader = mover(np.multiply(stops, far), (1, 130, 200, 280, 380, 520))
    animate(leader, "rotation_euler", (400, 520), [(0, 0, 0), (0, 0, 2 * np.pi)])
    rig = walker(make, 0, leader=leader, idle=0)
    assert not api.walk(rig).warnings
    played = Played(rig)
    played.assert_planted(SIZES[make])
    assert_uncrossed(played)
    for leg in rig.surefoot.legs:
        stance = np.linalg.solve(played.poses["root"], played.poses[leg.foot])[:, :3, 3]
        assert dist(stance[[615] if make is crawler else [185, 615]], stance[0]).max() < 0.04
    assert degrees_apart(*play(rig, [610, 620])).max() < 0.1


@pytest.mark.parametrize("stride", [0, 0.8])
@pytest.mark.parametrize("creep", [0, 1e-6, 1e-3])
def test_a_leader_that_hardly_moves_is_stood_by_without_an_endless_cycle(scene, monkeypatch, creep, stride):
    def bounded(pace, course, *others, **named):
        rhythm = keep_time(pace, course, *others, **named)
        # Smoothing takes time and memory by the length of a cycle.
        assert (1 / rhythm.cycles).max() < 1.001 * len(course.yaw)
        return rhythm

    monkeypatch.setattr("surefoot.locomotion.gait.plan.keep_time", bounded)
    scene.frame_end = 60
    rig = walker(biped, 0, leader=mover([(0, 0, 0), (0, -creep, 0)], (1, 60)), stride=stride)
    report = api.walk(rig)
    assert report.steps == 0 and "stays put" in report.warnings[0]
    Played(rig).assert_planted(SIZES[biped])


@pytest.mark.parametrize(
    "settings", [{"cadence": 1e-6}, {"cadence": 1e-6, "speed": 1}, {"speed": 1e-6, "stride": 0.8, "cycle": "IN_PLACE"}]
)
def test_a_cycle_too_slow_to_bake_is_refused(settings):
    refused(walker(biped, **settings), "too many.*Raise the (Cadence|Speed)", api.walk)


@every_creature
def test_a_hairpin_neither_slides_nor_crosses(make):
    rig = walker(make, 0, path=grounds.path([(0, 0, 0), (0, -3, 0), (0.6, -3, 0), (0.6, 0, 0)]))
    assert not api.walk(rig).unreached
    played = Played(rig)
    played.assert_planted(SIZES[make])
    assert_uncrossed(played)


def test_a_biped_walks_tall_and_alive(scene):
    scene.render.fps = 30
    rig = walker(biped, 0, cycle="ROOT_MOTION")
    api.walk(rig)
    played = Played(rig)
    hip, knee, ankle = (played.track(f"{bone}.L") for bone in ("thigh", "shin", "foot"))
    bend = np.degrees(np.arccos(((knee - hip) * (ankle - knee)).sum(1) / dist(knee, hip) / dist(ankle, knee)))
    assert np.median(bend) < 30 and 55 < bend.max() < 80 and np.abs(np.diff(bend, 2)).max() < 15
    assert 0.02 < np.ptp(played.track("hips")[:, 2]) < 0.06 and 0.02 < np.ptp(played.track("hips")[:, 0]) < 0.08
    assert 0.1 < np.ptp(ankle[:, 2]) < 0.2
    hand = played.track("hand.L") - played.track("hips")
    assert hand[:, 2].max() < 0.1 and np.corrcoef(hand[:, 1], (ankle - hip)[:, 1])[0, 1] < -0.8
    assert np.corrcoef(played.poses["hips"][:, 1, 0], played.poses["chest"][:, 1, 0])[0, 1] < -0.7
    assert degrees_apart(played.poses["head"], played.poses["head"][0]).max() < 5


@pytest.mark.parametrize(
    "trait",
    [
        *("foot_roll", "step_lift", "straight_legs", "bob", "sway", "twist", "lean"),
        *("lower_arms", "arm_swing", "elbow_bend", "steady_head", "tail"),
    ],
)
@pytest.mark.thorough(keep=3)
def test_each_amount_changes_the_walk(trait):
    rig = walker(quadruped if trait == "tail" else biped, 0, cycle="IN_PLACE")
    api.walk(rig)
    natural = play(rig, range(1, 16))
    setattr(rig.surefoot.walk, trait, 0)
    api.walk(rig)
    assert degrees_apart(play(rig, range(1, 16)), natural).max() > 1


def test_the_pace_is_the_same_at_a_hundred_times_the_size_and_follows_life_size():
    def period(scale, **settings):
        rig = walker(biped, 0, cycle="IN_PLACE", **settings)
        rig.scale = [scale] * 3
        return api.walk(rig).frame_end - 1

    assert abs(period(100) - period(1)) <= 1
    assert period(1, life_size=3.6) == pytest.approx(2 * period(1), abs=2)
    assert period(1, cadence=1.5) == 16
    assert period(1, stride=1, speed=1) == 24


@every_creature
@pytest.mark.parametrize("cycle", ["IN_PLACE", "ROOT_MOTION"])
@pytest.mark.parametrize("kind", ["gltf", "fbx"])
@pytest.mark.thorough(keep=3)
def test_an_exported_cycle_still_loops_without_slide(scene, tmp_path, make, cycle, kind):
    rig = walker(make, 0, cycle="ROOT_MOTION", travel="ROOT")
    report = api.walk(rig)
    scene.frame_end, spots = report.frame_end, Played(rig)
    stride = spots.track("root")[-1] - spots.track("root")[0]
    # Importers turn bones, so each contact is carried over as a point in the world.
    contacts = [
        (c.bone, c.frame_start, c.frame_end, spots.track(c.bone, c.point)[c.frame_start - 1])
        for leg in rig.surefoot.legs
        for c in leg.contacts
    ]
    rig.surefoot.walk.cycle = cycle
    api.walk(rig)
    for action in [action for action in bpy.data.actions if action != rig.animation_data.action]:
        bpy.data.actions.remove(action)
    path = str(tmp_path / f"cycle.{kind.replace('gltf', 'glb')}")
    getattr(bpy.ops.export_scene, kind)(
        filepath=path,
        **(
            {"bake_anim_simplify_factor": 0, "bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
            if kind == "fbx"
            else {}
        ),
    )
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    getattr(bpy.ops.import_scene, kind)(filepath=path)
    rig = next(ob for ob in bpy.data.objects if ob.type == "ARMATURE")
    played = Played(rig, round(rig.animation_data.action.frame_range[0]) + np.arange(report.frame_end))
    belt = np.linspace(0, 1, report.frame_end)[:, None] * stride * (cycle == "IN_PLACE")
    for bone, poses in played.poses.items():
        assert degrees_apart(poses[0], poses[-1]) < 0.1, bone
        assert dist(poses[-1, :3, 3] + belt[-1] - poses[0, :3, 3], stride) < 1e-3
    for bone, start, end, spot in contacts:
        point = np.linalg.solve(played.poses[bone][start - 1], [*(spot - belt[start - 1]), 1])[:3]
        assert dist((played.track(bone, point) + belt)[start - 1 : end], spot).max() < 1e-3 * SIZES[make]


@pytest.mark.parametrize(("travel", "moves"), [("OBJECT", (1, 1)), ("ROOT", (0, 1)), ("HIPS", (0, 0))])
def test_travel_goes_where_it_is_told(travel, moves):
    rig = walker(biped, travel=travel)
    api.walk(rig)
    played = Played(rig)
    played.assert_planted(0.9)
    assert (rig.location.y, played.track("root")[-1, 1]) == pytest.approx(np.multiply(moves, -6), abs=0.05)


@pytest.mark.every_blender
def test_a_shot_leaves_and_arrives_on_its_frames_and_blends_with_the_keys_around_it():
    rig = walker(biped, 3, use_timing=True, frame_leave=40, frame_arrive=112)
    animate(rig.pose.bones["arm.L"], "rotation_quaternion", (1, 200), [(1, 0.3, 0, 0), (1, -0.3, 0, 0)])
    before, old = play(rig, [*range(1, 33), 190]), rig.animation_data.action
    for _ in range(2):
        api.walk(rig)
    played = Played(rig, range(1, 200))
    played.assert_planted(0.9)
    assert np.allclose(play(rig, range(1, 33)), before[:-1], atol=2e-2)
    assert degrees_apart(play(rig, [190])[0], before[-1]).max() < 2.5
    along = played.track("root")[:, 1]
    assert abs(along[39]) < 1e-4 < abs(along[44]) and abs(along[111] + 3) < 1e-3 < abs(along[105] + 3)
    assert degrees_apart(played.poses["arm.L"][1:], played.poses["arm.L"][:-1]).max() < 25
    assert old.use_fake_user


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda walk: setattr(walk, "path", None), "nowhere to walk"),
        (lambda walk: walk.path.data.splines.clear(), "'Path' has no length"),
        (lambda walk: setattr(walk.path, "scale", (1, 0, 1)), "no length along the ground"),
        (lambda walk: setattr(walk.ground.modifiers.new("Build", "BUILD"), "use_reverse", True), "has other faces"),
        (lambda walk: walk.ground.hide_set(True), "shows no faces"),
        (lambda walk: setattr(walk.ground, "location", (90, 0, 0)), "nowhere under"),
        (lambda walk: setattr(walk, "leader", walk.id_data.children[0]), "loop"),
        (lambda walk: setattr(walk, "speed", 1e-6), "too many"),
        (lambda walk: walk.id_data.constraints.new("LIMIT_LOCATION"), "constraint 'Limit Location' moves"),
    ],
)
def test_bad_input_is_refused(spoil, words):
    rig = walker(biped, ground=grounds.rough(20))
    spoil(rig.surefoot.walk)
    refused(rig, words, api.walk)
    assert not rig.surefoot.legs


def test_giving_up_changes_nothing():
    rig = walker(biped, 2)
    animate(rig.pose.bones["head"], "location", (1, 9), [(0, 0, 0), (0, 0.1, 0)])
    go(4)
    before = state(rig)
    for count in range(1, 5):
        steps = walking(rig)
        assert len(list(zip(range(count), steps))) == count
        steps.close()
        assert state(rig) == before


def test_a_moved_footprint_is_stepped_on_and_the_body_follows():
    rig = walker(biped, show_footprints=True)
    api.walk(rig)
    before, marker = Played(rig), bpy.data.objects["Footprint thigh.L 2"]
    count, old = len(bpy.data.objects), np.array(marker.location)
    marker.location.x += 0.25
    make_active(marker)
    for _ in range(2):
        bpy.ops.surefoot.walk()
    played = Played(rig)
    played.assert_planted(0.9)
    frame = dist(before.track("foot.L"), old).argmin() + 2
    assert dist(played.track("foot.L")[frame] - before.track("foot.L")[frame], (0.25, 0, 0)) < 0.02
    assert (played.track("hips") - before.track("hips"))[frame, 0] > 0.06
    assert len(bpy.data.objects) == count and marker.location.x == pytest.approx(old[0] + 0.25, abs=1e-4)
    rig.surefoot.walk.path.location.x = 3
    assert "1 moved footprint went back" in api.walk(rig).warnings[0]


@pytest.mark.every_blender
def test_hand_polish_and_the_previous_action_survive_a_new_walk():
    rig, path = walker(biped), 'pose.bones["head"].rotation_quaternion'
    api.walk(rig)
    animate(rig.pose.bones["head"], "rotation_quaternion", [30], [(0.8, 0.6, 0, 0)])
    animate(rig.pose.bones["hand.L"], "location", [12], [(0, 0.1, 0)])
    first, polished, rig.surefoot.walk.speed = rig.animation_data.action, keys(rig), 1.5
    report = api.walk(rig)
    assert "edited by hand" in report.warnings[0] and action_frames(rig)[-1] == report.frame_end
    assert max(map(curve(rig, path, 1).evaluate, range(25, 33))) == pytest.approx(0.6, abs=0.03)
    assert curve(rig, 'pose.bones["hand.L"].location', 1).evaluate(12) == pytest.approx(0.1)
    rig.surefoot.walk.keep_edits = False
    api.walk(rig)
    assert max(map(curve(rig, path, 1).evaluate, range(25, 33))) < 0.1
    versions.assign_action(rig.animation_data, first, first.slots[0].handle if versions.HAS_SLOTS else 0)
    assert keys(rig) == polished and first.use_fake_user
    Played(rig).assert_planted(0.9)


@pytest.mark.every_blender
def test_a_layer_above_the_walk_is_left_alone():
    rig = walker(biped)
    api.walk(rig)
    data = rig.animation_data
    strip = data.nla_tracks.new().strips.new("Walk", 1, data.action)
    data.action, data.action_blend_type = None, "COMBINE"
    animate(rig.pose.bones["head"], "location", [1], [(0, 0.1, 0)])
    layer, polish = data.action, keys(rig)
    rig.surefoot.walk.path.scale.y = 1.5
    report = api.walk(rig)
    assert (data.action, data.action_blend_type, keys(rig), strip.action.name) == (
        layer,
        "COMBINE",
        polish,
        report.action,
    )
    go(report.frame_end)
    assert rig.location.y == pytest.approx(-9, abs=0.05) and rig.pose.bones["head"].location.y == pytest.approx(0.1)


@pytest.mark.parametrize(("metarig", "size", "legs"), [("human", 1.0, 2), ("wolf", 0.65, 4)])
@pytest.mark.thorough(keep=1)
def test_a_rigify_rig_is_keyed_on_its_controls_and_can_be_planted(metarig, size, legs, tmp_path):
    rig = walker(partial(rigify, metarig, tmp_path), 3)
    rig.surefoot.walk.ground = grounds.rough(40)
    rig.pose.bones["thigh_parent.L"]["IK_FK"] = 1.0
    assert not api.walk(rig).warnings
    keyed = {path.split('"')[1] for (path, _), table in keys(rig).items() if '"' in path and len(table) > 1}
    assert {"torso", "foot_ik.L", "chest", "head"} <= keyed and not any(
        name[:4] in ("DEF-", "ORG-", "MCH-") for name in keyed
    )
    assert metarig == "wolf" or {"foot_heel_ik.L", "hand_ik.R"} <= keyed
    assert len(rig.surefoot.legs) == legs and all(leg.foot.startswith("DEF-") for leg in rig.surefoot.legs)
    Played(rig).assert_planted(size, height_above(rig.surefoot.walk.ground))
    rig.surefoot.plant.ground = grounds.rough(40)
    rig.surefoot.plant.ground.scale.z = 1.3
    api.plant(rig)
    Played(rig).assert_planted(size, height_above(rig.surefoot.plant.ground))


@pytest.mark.parametrize(
    "name", ["quaternius_robot.fbx", "quaternius_spider.blend", "m2m_rig_human.blend", "cesium_man.glb"]
)
@pytest.mark.parametrize("travel", ["OBJECT", "HIPS"])
@pytest.mark.thorough(keep=2)
def test_real_rigs_walk_while_their_own_clip_is_playing(name, travel):
    rig, info = real(name)
    go(7)
    api.walk(walker(lambda: rig, 3 * info["limb_length"], travel=travel))
    played = Played(rig)
    assert played.slide < 1e-3 * info["limb_length"]
    assert max(abs(track[0, 2]) for track in played.held()) < 0.01 * info["limb_length"]


@pytest.mark.parametrize("example", ["CRAWLER", "QUADRUPED", "BIPED", "STAIRS"])
@pytest.mark.thorough(keep=1)
def test_the_examples_stand_on_their_ground(example):
    bpy.ops.surefoot.add_example(example=example)
    Played(bpy.context.object).assert_planted(0.6, height_above(bpy.data.objects["Ground"]))


@pytest.mark.every_blender
def test_settings_save_as_a_preset(tmp_path, monkeypatch):
    monkeypatch.setattr(bpy.utils, "user_resource", lambda *_, **__: str(tmp_path))
    settings = walker(biped, gait="RUN", bob=0.25).surefoot.walk
    bpy.ops.surefoot.walk_preset(name="Lope")
    settings.gait, settings.bob = "AUTO", 1
    (preset,) = tmp_path.glob("*.py")
    bpy.ops.script.execute_preset(filepath=str(preset), menu_idname="SUREFOOT_PT_walk_presets")
    assert (settings.gait, settings.bob) == ("RUN", 0.25)


def test_a_chain_baked_over_a_walk_starts_from_it_and_gives_it_back():
    rig = walker(biped, 2)
    api.walk(rig)
    walked = keys(rig)
    refused(rig, "no bake", api.revert_bake)
    api.add_chain(rig, bones=["hand.L"])
    api.bake(rig, frame_start=5, frame_end=9)
    api.revert_bake(rig)
    assert keys(rig) == walked


def test_legs_and_contacts_follow_renamed_bones():
    rig = walker(biped, 2)
    api.walk(rig)
    rig.data.bones["foot.L"].name, rig.data.bones["hips"].name = "left paw", "pelvis"
    assert api.check_feet(rig).footing.worst_slide < 1e-4
    assert (rig.surefoot.legs[0].foot, rig.surefoot.body.bone) == ("left paw", "pelvis")


@pytest.mark.parametrize("cycle", ["IN_PLACE", "ROOT_MOTION"])
def test_a_heel_that_lands_on_a_whole_frame_is_down_on_it(cycle):
    rig, _ = real("cesium_man.glb")
    rig.surefoot.walk.cycle = cycle
    assert api.walk(rig).worst_slide < 1e-4


def test_a_tripods_pace_does_not_hang_on_rounding():
    steps = set()
    for hair in range(8):
        rig = walker(crawler, 5, life_size=1 + hair * 1e-6)
        steps.add(api.walk(rig).steps)
    with creature_of(rig) as (scene, creature, _):
        pace = read_pace(scene, rig, creature.build)
    cycles = pace.cycles(np.full(2, pace.natural_speed), np.array([0.5, 0.5 - 1e-12]))
    assert len(steps) == 1 and cycles == pytest.approx(1 / pace.period)


def test_a_leader_that_sets_off_at_once_leaves_no_foot_behind(scene):
    scene.render.fps, scene.frame_end = 30, 60
    rig = walker(biped, 0, leader=empty((0, 0, 0)))
    for frame, y in ((1, 0), (50, -2)):
        rig.surefoot.walk.leader.location.y = y
        rig.surefoot.walk.leader.keyframe_insert("location", frame=frame)
    api.walk(rig)
    played = Played(rig)
    assert dist(played.track("foot.L"), played.track("foot.R")).max() < 0.9 and played.track("hips")[:, 2].min() > 0.85


def test_a_cycle_starts_where_the_last_one_did_whatever_frame_is_showing():
    rig, starts = walker(biped, 0, cycle="ROOT_MOTION"), []
    for _ in range(2):
        api.walk(rig)
        starts.append(Played(rig, [1]).track("root"))
        go(15)
    assert dist(*starts) < 1e-4


def test_arms_clear_a_wide_belly():
    def wrist_out(width):
        rig = walker(biped, 0, cycle="IN_PLACE")
        skin = rig.children[0]
        for vertex in skin.data.vertices:
            vertex.co.x *= width if skin.vertex_groups[vertex.groups[0].group].name in ("hips", "spine") else 1
        api.walk(rig)
        return (Played(rig).track("hand.L") - Played(rig).track("hips"))[:, 0].mean()

    assert wrist_out(1) < 0.25 < 0.12 * 2.4 < wrist_out(2.4)


def test_a_stride_that_speed_and_cadence_overrule_is_said():
    (warning,) = api.walk(walker(biped, speed=1.2, cadence=1, stride=0.6)).warnings
    assert warning.code == "overruled" and "The stride came to 1.2, not 0.6" in warning
