"""Retargeting, judged on the poses that Blender plays."""

import bodies
import bpy
import numpy as np
import pytest
from clips import clip, keyed
from control_rigs import hand_built
from feet import Played, action_frames, height_above, rigify, walker
from kit import dist, edit, go, head, keys, refused, reopen, state
from mathutils import Matrix, Quaternion, Vector
from people import degrees, person

from surefoot import api
from surefoot.examples import creatures, grounds
from surefoot.examples.building import BoneSpec, armature, make_active, skin
from surefoot.rig.scene import versions


def built(body, name="Hero"):
    return armature(name, [BoneSpec(*row) for row in body.rows])


def retargeted(rig, source, **plant):
    rig.surefoot.retarget.source = source
    for name, value in plant.items():
        setattr(rig.surefoot.plant, name, value)
    return api.retarget(rig)


def limb_angle(ours, theirs, own_bones, their_bones):
    """The median angle, in degrees, between the two limbs' worst pair of links."""
    links = [
        np.diff([played.track(bone) for bone in bones], axis=0)
        for played, bones in ((ours, own_bones), (theirs, their_bones))
    ]
    return max(np.median([degrees(*pair) for pair in zip(*link)]) for link in zip(*links))


def disguised(source, random):
    """The same skeleton under other names, with other rolls, and at rest in another pose. Returns it and its names."""
    rig = source.copy()
    rig.data = source.data.copy()
    bpy.context.collection.objects.link(rig)
    rig.animation_data_clear()
    rig.surefoot.legs.clear(), rig.surefoot.body.arms.clear()
    make_active(rig)
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    most = {
        "Arm": (0, 0.8, 0.3),
        "ForeArm": (0, 0, 0.8),
        "Hand": (0, 0.3, 0),
        "UpLeg": (0, -0.3, 0),
        "Shoulder": (0, 0.2, 0),
    }
    for part, angles in most.items():
        turn = random.uniform(0, 1, 3) * angles * (1, 1, -1)
        for side, mirror in (("Left", 1), ("Right", (1, -1, -1))):
            bone = rig.pose.bones[f"mixamorig:{side}{part}"]
            own = bone.bone.matrix_local.to_quaternion()
            bone.rotation_quaternion = own.inverted() @ Quaternion(turn * mirror) @ own
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")
    names = {bone.name: f"J{number}" for bone, number in zip(rig.data.bones, random.permutation(len(rig.data.bones)))}

    def change(bones):
        for bone in list(bones):
            bone.roll, bone.name = random.uniform(-np.pi, np.pi), names[bone.name]

    edit(rig, change)
    return rig, names


@pytest.mark.thorough(keep=2)
@pytest.mark.parametrize("seed", range(6))
def test_a_clip_comes_back_the_same_on_its_own_skeleton_in_disguise(seed):
    random = np.random.default_rng(seed)
    body = bodies.person(random, costume=[(), ("fingers",), ("twist", "fingers")][seed % 3])
    source, _ = clip(lambda: built(body, "Source"), path=grounds.winding(3), gait=["WALK", "RUN"][seed % 2])
    rig, names = disguised(source, random)
    report = retargeted(rig, source)
    ours, theirs = Played(rig), Played(source)
    assert (ours.frames == theirs.frames).all() and report.scale == pytest.approx(1, abs=1e-3)
    for bone in (bone.name for bone in source.data.bones["Spine"].children_recursive):
        assert (
            dist(ours.track(names[bone]) - ours.track(names["Hips"]), theirs.track(bone) - theirs.track("Hips")).max()
            < 1e-3
        )
    api.plant(source)  # the legs come back planted
    theirs = Played(source)
    assert max(dist(ours.track(own), theirs.track(bone)).max() for bone, own in names.items() if bone != "Root") < 0.015


@pytest.mark.every_blender
def test_travel_scales_with_the_legs_and_the_source_is_untouched():
    source, _ = clip(length=3)
    rig = person(pinned=False)
    rig.scale, rig.location, rig.rotation_euler.z = (0.5,) * 3, (4, 1, 0), 2
    go(7)
    before = keys(source), state(source)[2], len(source.surefoot.legs)
    report = retargeted(rig, source)
    assert (keys(source), state(source)[2], len(source.surefoot.legs)) == before
    ours, theirs = Played(rig), Played(source)
    assert report.scale == pytest.approx(0.5, abs=0.01) and not report.warnings
    assert ours.track("hips")[-1, :2] == pytest.approx((4, 1 - 3 * report.scale), abs=0.03)
    ours.assert_planted(0.45)
    for limb in (["arm.L", "forearm.L", "hand.L"], ["thigh.R", "shin.R", "foot.R"]):
        assert limb_angle(ours, theirs, limb, limb) < 4
    assert len(bpy.data.actions) == 2 and dict(report.pairs)["forearm.R"] == "forearm.R"


def test_knees_that_bend_backwards_still_do_and_their_thighs_are_not_wrung():
    source, _ = clip(length=3)
    rig = creatures.biped("Bird")

    def reverse_knees(bones):
        for side in "LR":
            bones[f"thigh.{side}"].tail.y = bones[f"shin.{side}"].head.y = 0.15

    edit(rig, reverse_knees)
    retargeted(rig, source)
    played = Played(rig)
    played.assert_planted(0.9)
    hip, knee, ankle = (played.track(f"{bone}.L") for bone in ("thigh", "shin", "foot"))
    assert (np.cross(knee - hip, ankle - knee)[:, 0] < 0).all()
    for frame in played.frames[::5]:
        go(int(frame))
        assert abs(rig.pose.bones["thigh.L"].matrix_basis.to_quaternion().w) > np.cos(np.radians(70) / 2)


def test_the_feet_land_on_a_ground():
    source, _ = clip(length=4)
    rig, ground = creatures.biped("Hero"), grounds.landscape(lambda x, y: -0.15 * y, np.arange(-3, 4), np.arange(-7, 3))
    retargeted(rig, source, ground=ground)
    Played(rig).assert_planted(0.9, height_above(ground))
    assert Played(rig).track("hips")[-1, 2] > 1.4


def test_a_quadruped_takes_a_quadrupeds_clip_and_unlike_bodies_are_refused_by_name():
    source, _ = clip(creatures.quadruped, length=2)
    rig = built(bodies.quadruped(kind="horse"))
    report = retargeted(rig, source)
    Played(rig).assert_planted(1)
    assert Played(rig).track("Hips")[-1, 1] - Played(rig).track("Hips")[0, 1] == pytest.approx(-2 * report.scale, 0.05)
    other = creatures.biped()
    other.surefoot.retarget.source = source
    refused(other, "'Quadruped' is a quadruped, and 'Biped' a biped", api.retarget)


@pytest.mark.parametrize("travel", ["AUTO", "KEEP"])
def test_a_loop_on_the_spot_stays_a_loop(travel):
    source, _ = clip(length=0, cycle="IN_PLACE")
    rig = person(pinned=False)
    retargeted(rig, source, travel=travel)
    poses = Played(rig, action_frames(source)[[0, -1]])
    moved = np.array([np.diff(poses.track(bone), axis=0)[0] for bone in poses.poses])
    assert np.ptp(moved, axis=0).max() < 1e-3 and (dist(moved[0]) > 1) == (travel == "AUTO")


def test_reduce_is_plants():
    source, _ = clip(length=3)
    rig = person(pinned=False)
    retargeted(rig, source)
    dense = sum(map(len, keys(rig).values()))
    assert retargeted(rig, source, reduce=0.01).footing.worst_slide < 0.01
    assert sum(map(len, keys(rig).values())) < 0.5 * dense


def acting(rig, poses):
    """Goes from rest to the turns `poses` in the armature's axes, and holds them."""

    def place(frame):
        for name, turn in poses.items():
            own = rig.data.bones[name].matrix_local.to_quaternion()
            whole = own.inverted() @ Quaternion(turn) @ own
            rig.pose.bones[name].rotation_quaternion = Quaternion().slerp(whole, min((frame - 1) / 20, 1))

    return keyed(rig, range(1, 41), place)


def test_hands_that_meet_still_do_on_wider_shoulders():
    source = acting(person(pinned=False), {"arm.L": (0, 0, -1.86), "arm.R": (0, 0, 1.86)})
    rig = person(pinned=False)

    def widen(bones):
        for bone in (own for side in "LR" for own in [bones[f"arm.{side}"], *bones[f"arm.{side}"].children_recursive]):
            bone.translate(Vector((0.1 * np.sign(bone.head.x), 0, 0)))

    edit(rig, widen)
    retargeted(rig, source)
    go(40)
    gaps = [dist(head(own, "middle0.L"), head(own, "middle0.R")) for own in (source, rig)]
    assert gaps[0] < 0.03 and gaps[1] < gaps[0] + 0.03


def test_fingers_come_along_and_twist_bones_share_the_roll():
    source = acting(person(pinned=False), {"index1.L": (0, 1, 0), "hand.L": (1.2, 0, 0)})
    rig = person(pinned=False, twist=True, tails=(0.02, 0.01, 0))
    retargeted(rig, source)
    go(40)
    assert dist(head(rig, "index3.L"), head(source, "index3.L")) < 0.005
    assert rig.pose.bones["forearm_twist.L"].matrix_basis.to_quaternion().angle == pytest.approx(0.6, abs=0.05)


def test_arms_keep_out_of_a_fatter_body():
    source, _ = clip(length=2)
    thin = creatures.biped("Thin")
    specs = [
        BoneSpec(
            bone.name, bone.parent.name if bone.parent else "", bone.head_local[:], bone.tail_local[:], (radius,) * 2
        )
        for bone in thin.data.bones
        for radius in [0.28 if bone.name in ("hips", "spine") else 0.04]
    ]
    fat = armature("Fat", specs)
    skin(fat, specs[1:], (1, 1, 1))
    nearest = {}
    for rig in (thin, fat):
        retargeted(rig, source)
        played = Played(rig)
        nearest[rig] = dist((played.track("hand.L") - played.track("hips"))[:, :2]).min()
    assert nearest[thin] < 0.25 and nearest[fat] > 0.27


def test_a_corrected_pair_is_followed_and_outlasts_the_file(tmp_path):
    source = acting(person(pinned=False), {"head": (0, 0, 0.8)})
    rig = creatures.biped()
    rig.surefoot.retarget.source = source
    api.pair_bones(rig)
    assert rig.surefoot.retarget.pairs["head"].source == "head"
    rig.surefoot.retarget.pairs["head"].source, rig.surefoot.retarget.pairs["hand.L"].source = "", "head"
    reopen(tmp_path)
    rig = bpy.data.objects["Biped"]
    api.retarget(rig)
    go(40)
    assert rig.pose.bones["head"].matrix_basis == Matrix()
    assert rig.pose.bones["hand.L"].matrix_basis.to_quaternion().angle == pytest.approx(0.8, abs=0.02)
    api.pair_bones(rig, afresh=True)
    assert rig.surefoot.retarget.pairs["head"].source == "head"


@pytest.mark.parametrize("kind", ["plain", "loose", pytest.param("rigify", marks=pytest.mark.thorough)])
def test_a_control_rig_is_keyed_through_its_controls(kind, tmp_path):
    rig = rigify("human", tmp_path) if kind == "rigify" else hand_built(kind)
    source, _ = clip(length=2)
    assert retargeted(rig, source).footing.worst_slide < 0.005
    names = ["DEF-upper_arm.L", "DEF-forearm.L", "DEF-hand.L"] if kind == "rigify" else ["arm.L", "forearm.L", "hand.L"]
    assert limb_angle(Played(rig), Played(source), names, ["arm.L", "forearm.L", "hand.L"]) < 12


def test_another_clip_of_the_source_can_be_picked_and_the_last_result_makes_way():
    source, _ = clip(length=2)
    first = source.animation_data.action
    source.surefoot.walk.path = grounds.winding(4)
    api.walk(source)
    playing, rig = source.animation_data.action, person(pinned=False)
    rig.surefoot.retarget.source, rig.surefoot.retarget.action = source, first
    names = [api.retarget(rig, replace=True).action for _ in range(3)]
    assert len(set(names)) == 1 and len(bpy.data.actions) == 3 and source.animation_data.action == playing
    assert rig.animation_data.action.frame_range[:] == first.frame_range[:]


def test_a_failure_half_way_leaves_nothing():
    source, _ = clip(length=2)
    rig = person(pinned=False)
    rig.surefoot.retarget.source, before = source, state(rig)

    def give_up(done):
        if done > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.retarget(rig, progress=give_up)
    assert state(rig) == before and versions.active_action(rig) is None


def test_a_source_that_will_not_do_is_refused():
    rig, still = creatures.biped(), creatures.biped("Still")
    refused(rig, "needs another armature as its Source", api.retarget)
    rig.surefoot.retarget.source = still
    refused(rig, "'Still' plays no action", api.retarget)
    rig.surefoot.retarget.action = bpy.data.actions[api.walk(walker(creatures.crawler, 1)).action]
    refused(rig, "is no clip for the bones of 'Still'", api.retarget)


def test_a_cycle_that_repeats_comes_back_as_one():
    bpy.context.scene.frame_end = 250
    source, rig = walker(creatures.biped, 0, cycle="IN_PLACE"), person(pinned=False)
    last = api.walk(source).frame_end
    retargeted(rig, source, travel="KEEP")
    hands = Played(rig, [5, 4 + last, 5 + last // 2]).track("hand.L")
    assert action_frames(rig)[-1] == last and dist(hands[0], hands[1]) < 1e-4 and dist(hands[0], hands[2]) > 0.05
