"""Picking a prop up, carrying it and putting it down."""

from itertools import product

import bpy
import numpy as np
import pytest
from control_rigs import hand_built
from kit import (
    animate,
    curve,
    degrees_apart,
    dist,
    empty,
    go,
    head,
    keys,
    play,
    polyline,
    push_down,
    real,
    refused,
    reopen,
    state,
    turns,
    where,
)
from people import FEET, UP, degrees, direction, person

from surefoot import api
from surefoot.examples.building import make_active, mesh
from surefoot.rig.scene import versions

FRAMES = range(1, 101)
TAKE, LEAVE = 25, 70
HELD = slice(TAKE - 1, LEAVE)
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def block(name, foot, size):
    """A box whose origin, in the middle of its bottom, is at `foot`."""
    ob = mesh(name, np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0, 1)))) * size, np.array(FACES), (1, 1, 1))
    ob.location = foot
    return ob


def mug(foot=(0.25, -0.45, 0.9)):
    return block("Mug", foot, (0.07, 0.07, 0.11))


def standing():
    """With the arms down, and swaying on Bézier keys."""
    rig = person(pinned=False)
    for hand, x in (("hand.L", 0.26), ("hand.R", -0.26)):
        api.drag(rig, bone=hand, to=(x, -0.04, 0.91))
    animate(rig.pose.bones["spine"], "rotation_quaternion", (1, 120), [(1, 0, 0, 0), (1, 0, 0.05, 0)])
    bpy.context.scene.frame_end = 120
    go(1)
    return rig


def pick(rig, prop, **options):
    return api.pick_up(rig, **{"bone": "hand.L", "target": prop, "frame_start": TAKE, "frame_end": LEAVE} | options)


def track(ob, frames=FRAMES):
    return np.array([(go(frame), np.array(ob.matrix_world))[1] for frame in frames])


def of(rig, poses, bone):
    return poses[:, rig.pose.bones.find(bone)]


def assert_rides(rig, prop, hands=("hand.L",), feet=FEET, before=None):
    """It waits, keeps its place in each hand, and then stays. Returns the rig's poses and the prop's."""
    poses, moved = play(rig, FRAMES), track(prop)
    assert np.allclose(moved[:TAKE], moved[0], atol=1e-4)
    assert np.allclose(moved[LEAVE - 1 :], moved[LEAVE - 1], atol=1e-4)
    for hand in hands:
        held = np.linalg.inv(of(rig, poses, hand)[HELD]) @ moved[HELD]
        assert dist(held[:, :3, 3], held[0, :3, 3]).max() < 1e-3 and degrees_apart(held, held[:1]).max() < 0.3
    for foot in feet if before is not None else ():
        assert dist(of(rig, poses, foot)[:, :3, 3], of(rig, before, foot)[:, :3, 3]).max() < 1e-3
    return poses, moved


@pytest.mark.every_blender
def test_a_mug_goes_from_a_table_to_a_shelf_twice_and_is_reverted():
    rig, prop, shelf = standing(), mug(), block("Shelf", (0, -0.6, 1.3), (0.6, 0.3, 0.03))
    before, keyed, late = play(rig, FRAMES), keys(rig), play(rig, [110, 120])
    report = pick(rig, prop, put_down=shelf)
    assert not report.warnings and report.worst_gap < 1e-3
    poses, moved = assert_rides(rig, prop, before=before)
    assert moved[-1, 2, 3] == pytest.approx(1.33, abs=1e-3) and (abs(moved[-1, :2, 3] - (0, -0.6)) < (0.27, 0.12)).all()
    assert moved[:, 2, 2].min() > 0.999 and turns(poses).max() < 30
    assert np.allclose(poses[0], before[0], atol=1e-5) and np.allclose(play(rig, [110, 120]), late, atol=1e-5)
    go(TAKE)
    assert dist(head(rig, "hand.L"), where(prop)) < 0.16
    assert degrees(direction(rig, "middle0.L", "middle1.L"), direction(rig, "middle2.L", "middle3.L")) > 20

    pick(rig, prop, put_down=shelf)
    assert len(rig.surefoot.pick_ups) == 1
    assert np.allclose(play(rig, FRAMES), poses, atol=1e-4) and np.allclose(track(prop), moved, atol=1e-4)
    api.revert_bake(rig)
    assert keys(rig) == keyed and not keys(prop) and dist(where(prop), (0.25, -0.45, 0.9)) < 1e-6
    assert np.allclose(play(rig, FRAMES), before, atol=1e-5)


@pytest.mark.parametrize("height", [0.75, 0.9, 1.0])
def test_a_mug_is_carried_well_above_its_table(height):
    rig, prop = standing(), mug((0.25, -0.45, height))
    assert not pick(rig, prop).warnings
    go(50)
    assert height + 0.09 < where(prop)[2] < head(rig, "forearm.L")[2] + 0.05


def test_two_hands_squat_for_a_box():
    rig, box = standing(), block("Box", (0, -0.42, 0), (0.36, 0.28, 0.28))
    before = play(rig, FRAMES)
    assert not pick(rig, box, other_bone="hand.R").warnings
    poses, moved = assert_rides(rig, box, ("hand.L", "hand.R"), before=before)
    assert moved[:, 2, 3].min() > -1e-3 and moved[-1, 2, 3] > 0.6 and turns(poses).max() < 30
    go(TAKE)
    assert head(rig, "hips")[2] < 0.8 and head(rig, "shin.L")[2] > 0.2 and abs(head(rig, "neck")[0]) < 0.05
    assert 0.18 < head(rig, "hand.L")[0] < 0.24 and -0.24 < head(rig, "hand.R")[0] < -0.18


def test_the_free_arm_hangs_as_the_body_bows():
    rig = standing()
    pick(rig, mug((0.2, -0.4, 0.2)))
    go(TAKE)
    assert degrees(direction(rig, "hips", "neck"), UP) > 45 and degrees(direction(rig, "arm.R", "hand.R"), -UP) < 35


def test_a_walker_takes_a_mug_in_passing():
    rig = person(pinned=False)
    api.drive(rig, moves=[(4, 1, 0)])
    go(TAKE)
    prop, before = mug((0.42, head(rig, "hips")[1] - 0.25, 0.92)), play(rig, FRAMES)
    assert not pick(rig, prop).warnings
    _, moved = assert_rides(rig, prop, before=before)
    assert moved[0, 1, 3] - moved[-1, 1, 3] > 1.5
    assert "'Mug' is keyed to the hand's old motion" in " ".join(api.walk(rig).warnings)


def test_a_control_rigs_pole_goes_along():
    rig, prop = hand_built(), mug()
    assert not pick(rig, prop, bone="ik_hand.L").warnings
    assert turns(assert_rides(rig, prop)[0]).max() < 30
    go(50)
    assert degrees(direction(rig, "arm.L", "forearm.L"), -UP) < 30
    assert not {"arm.L", "forearm.L", "hand.L"} & {path.split('"')[1] for path, _ in keys(rig)}


def test_a_rig_with_no_body_carries_by_its_tip_and_as_animated():
    rig, prop = polyline([(0, 0, 0), (0, 1, 0.5), (0, 1.8, 0)]), empty((0.3, 1.4, 0.2), "Part")
    animate(rig, "location", (TAKE, LEAVE), [(0, 0, 0), (1, 0, 0)])
    pick(rig, prop, bone="b1", carry="OWN")
    assert dist(assert_rides(rig, prop, ["b1"])[1][-1, :3, 3], (1, 1.8, 0)) < 1e-3


def test_a_parented_prop_is_taken_twice_and_reverted_after_saving(tmp_path):
    rig, prop, tray = standing(), mug((0, 0, 0)), empty((0.25, -0.45, 0.9), "Tray")
    prop.parent, tray.rotation_euler.z, spot = tray, 1, empty((-0.05, -0.45, 1), "Spot")
    pick(rig, prop, frame_start=15, frame_end=40, put_down=spot)
    pick(rig, prop, bone="hand.R", frame_start=65, frame_end=95, put_down=empty((-0.3, -0.4, 1.1), "Other"))
    moved = track(prop, [1, 15, 40, 52, 65, 95, 120])[:, :3, 3]
    wanted = [(0.25, -0.45, 0.9)] * 2 + [(-0.05, -0.45, 1)] * 3 + [(-0.3, -0.4, 1.1)] * 2
    assert dist(moved, wanted).max() < 1e-3
    reopen(tmp_path)
    api.revert_bake(bpy.data.objects["Person"])
    assert dist(track(bpy.data.objects["Mug"], [1, 52, 120])[:, :3, 3], wanted[0]).max() < 1e-5


def test_a_prop_is_handed_over_and_the_taker_is_reverted_first():
    giver, taker, prop = standing(), standing(), mug()
    taker.location, taker.rotation_euler.z = (0.1, -0.85, 0), np.pi
    pick(giver, prop, frame_end=50), pick(taker, prop, frame_start=50, frame_end=90)
    moved = track(prop)[:, :3, 3]
    assert dist(moved[1:], moved[:-1]).max() < 0.06 and dist(moved[49], moved[-1]) > 0.1
    for job in (api.pick_up, api.revert_bake):
        refused(giver, f"Revert Bake on '{taker.name}' first", job)
    api.pick_up(taker)
    assert dist(track(prop)[:, :3, 3], moved).max() < 1e-4
    api.revert_bake(taker), api.revert_bake(giver)
    assert not keys(prop) and dist(where(prop), moved[0]) < 1e-5


def test_a_prop_that_goes_through_its_shelf_and_a_hurried_move_are_reported():
    rig, prop = standing(), mug()
    (warning,) = pick(rig, prop, put_down=block("Shelf", (0.2, -0.4, 1.25), (0.6, 0.6, 0.03))).warnings[-1:]
    assert "'Mug' goes through 'Shelf'" in warning and warning in rig.surefoot.results["pick_up"].warnings
    assert "pose_jumps" in [warning.code for warning in pick(rig, prop, ease=1).warnings]


def test_refusals_and_giving_up_change_nothing():
    rig, prop = standing(), mug()
    refused(rig, "no enabled pick-up", api.pick_up)
    refused(rig, "give an object", pick, prop="Mug")
    refused(rig, "no bone 'paw'", pick, prop=prop, bone="paw")
    refused(rig, "Make it end later", pick, prop=prop, frame_end=TAKE)
    refused(rig, "not the hands of two arms", pick, prop=prop, other_bone="forearm.L")
    refused(rig, "is part of", pick, prop=rig)
    refused(rig, "beyond the reach", pick, prop=empty((0, -3, 1)))
    refused(rig, "Select one hand, or two", api.add_pick_up, bones=["hand.L", "hand.R", "head"])
    prop.constraints.new("COPY_LOCATION").target = empty(prop.location)
    refused(rig, "does not follow its keys", pick, prop=prop)
    prop.constraints.clear()
    before = state(rig)
    with pytest.raises(ZeroDivisionError):
        pick(rig, prop, progress=lambda done: 1 / (done < 0.6))
    assert state(rig) == before
    animate(
        rig.pose.bones["arm.L"], "rotation_quaternion", (1, 200), [rig.pose.bones["arm.L"].rotation_quaternion[:]] * 2
    )
    curve(rig, 'pose.bones["arm.L"].rotation_quaternion').modifiers.new("CYCLES")
    refused(rig, "every cycle", pick, prop=prop)
    assert not rig.surefoot.pick_ups and not keys(prop)


def test_the_operators_take_the_selection_and_follow_a_rename():
    rig, prop = standing(), mug()
    make_active(rig)
    prop.select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        versions.select(bone, bone.name == "hand.L")
    go(TAKE)
    bpy.ops.surefoot.add_pick_up()
    rig.surefoot.pick_ups[0].frame_end, rig.data.bones["hand.L"].name = LEAVE, "grip.L"
    bpy.ops.surefoot.pick_up()
    assert dist(assert_rides(rig, prop, ["grip.L"])[1][-1, :3, 3], (0.25, -0.45, 0.9)) > 0.1
    bpy.ops.surefoot.remove_pick_up()
    assert keys(prop) and not bpy.ops.surefoot.pick_up.poll()
    bpy.ops.surefoot.revert_bake()
    assert not keys(prop)


def test_over_nla_strips_other_frames_play_as_before():
    rig, prop = standing(), mug()
    before = play(rig, [1, 110, 120])
    for bone in rig.pose.bones:
        bone.keyframe_insert("rotation_quaternion", frame=120)
    push_down(rig)
    assert not pick(rig, prop).warnings
    assert_rides(rig, prop)
    assert np.allclose(play(rig, [1, 110, 120]), before, atol=1e-5)


@pytest.mark.parametrize("name", ["m2m_rig_human.blend", "cesium_man.glb", "mannequiny.glb"])
@pytest.mark.thorough(keep=1)
def test_a_real_character_lifts_a_box_and_sets_it_aside(name):
    rig, info = real(name)
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    size, hands = info["limb_length"] / 0.9, [arm[-1] for arm in info["arms"]]
    box = block("Box", np.multiply((0, -0.42, 0), size), np.multiply((0.36, 0.28, 0.28), size))
    before, spot = play(rig, FRAMES), empty(np.multiply((0.4, -0.45, 0.8), size))
    assert not pick(rig, box, bone=hands[0], other_bone=hands[1], put_down=spot).warnings
    poses, moved = assert_rides(rig, box, hands, [leg[2] for leg in info["legs"]], before)
    assert dist(moved[-1, :3, 3], where(spot)) < 1e-3 and turns(poses).max() < 35


@pytest.mark.parametrize("foot", [(0.3, -0.3, 0), (0.3, -0.4, 0.9)])
def test_the_trunk_eases_into_its_bend_and_out_of_it_from_a_t_pose(foot):
    rig = person(pinned=False)
    api.pick_up(rig, bone="hand.L", target=mug(foot), frame_start=40, frame_end=85)
    track = np.array([(go(frame), head(rig, "head"))[1] for frame in range(1, 125)])
    assert dist(np.diff(track, 2, axis=0)).max() < 0.03
