"""Drags, pins and holds on control rigs: Rigify's, and those built by hand."""

import bpy
import numpy as np
import pytest
from control_rigs import FEET, hand_built, posed, reset, switch, switches
from feet import rigify
from kit import (
    animate,
    degrees_apart,
    dist,
    empty,
    go,
    head,
    keys,
    mover,
    play,
    real,
    refused,
    state,
    tail,
    where,
    world,
)
from mathutils import Quaternion, Vector

from surefoot import api
from surefoot.jobs.drag import Drag
from surefoot.rig.overlays.sketch import joints_of

MM = 1e-3
DEF_FEET = ["DEF-foot.L", "DEF-foot.R"]
PAWS = ["DEF-toe.L", "DEF-toe.R", "DEF-front_toe.L", "DEF-front_toe.R"]
ik_and_fk = pytest.mark.parametrize("fk", [0, 1], ids=["IK", "FK"])


@pytest.fixture
def generated(tmp_path):
    """Opens a fresh Rigify rig."""

    def opened(metarig, fk=0):
        rigify(metarig, tmp_path)
        switch(bpy.data.objects["rig"], fk)
        return bpy.data.objects["rig"]

    return opened


def dragged(rig, bone, offset, pins=(), use_tail=False, reaches=True, length=0):
    """Drags from the rest pose, checks the report against Blender, and returns the bones that changed."""
    reset(rig)
    given = posed(rig)
    if pins:
        api.pin(rig, bones=pins)
    joint, blocks = tail if use_tail else head, (len(bpy.data.objects), len(bpy.data.scenes), switches(rig))
    goal, before = joint(rig, bone) + offset, [world(rig, pin) for pin in pins]
    report = api.drag(rig, bone=bone, to=goal, use_tail=use_tail, length=length)
    assert report.gap == pytest.approx(dist(joint(rig, bone), goal), abs=1e-5)
    assert (report.gap < MM) == reaches == ("short" not in report.summary), (bone, report.gap)
    for pin, was in zip(pins, before):
        assert dist(head(rig, pin), was.translation) < MM / 2 and degrees_apart(world(rig, pin), was) < 0.2, pin
    assert not report.warnings and blocks == (len(bpy.data.objects), len(bpy.data.scenes), switches(rig))
    assert not any(name.startswith(("DEF-", "ORG-", "MCH-")) for name in posed(rig) - given)
    return posed(rig) - given


def stretch(rig):
    bpy.context.view_layer.update()
    return max(bone.length / bone.bone.length for bone in rig.pose.bones if bone.bone.use_deform) - 1


def swung(rig, root, joint, axis, angle):
    """The offset that turns a joint about another."""
    arm = Vector(head(rig, joint) - head(rig, root))
    return np.array(Quaternion(axis, angle) @ arm - arm)


@pytest.mark.every_blender
def test_an_ik_limb_is_dragged_by_its_ik_control_alone(generated):
    rig = generated("basic_human")
    for bone in ("DEF-hand.L", "hand_ik.L"):
        assert dragged(rig, bone, (-0.2, -0.25, 0.1)) == {"hand_ik.L"}
    assert dragged(rig, "DEF-foot.R", (0, -0.2, 0.25)) == {"foot_ik.R"}
    for bone in ("DEF-spine", "torso"):
        assert dragged(rig, bone, (0, 0.05, -0.2), DEF_FEET) - {"foot_ik.L", "foot_ik.R"} == {"torso"}


def test_an_fk_limb_is_dragged_by_turning_its_fk_controls(generated):
    rig = generated("basic_human", 1)
    for bone in ("DEF-foot.L", "foot_fk.L"):
        assert dragged(rig, bone, (0, -0.2, 0.25)) == {"thigh_fk.L", "shin_fk.L"}
    assert {"upper_arm_fk.L", "forearm_fk.L"} <= dragged(rig, "DEF-hand.L", (-0.2, -0.25, 0.1))
    assert not any(bone.location.length for bone in rig.pose.bones)


@pytest.mark.parametrize("fk", [0, 0.5, 1])
@pytest.mark.thorough(keep=1)
def test_any_joint_of_a_rigify_human_gets_there(generated, fk):
    rig = generated("basic_human", fk)
    dragged(rig, "DEF-spine", (0.05, 0, -0.2), DEF_FEET)
    dragged(rig, "DEF-spine.006", (0, -0.15, -0.08), DEF_FEET)
    dragged(rig, "DEF-forearm.L", (-0.03, -0.1, 0), length=2)
    dragged(rig, "DEF-toe.L", (0, -0.1, 0.2))
    dragged(rig, "DEF-hand.R", (0.2, -0.2, 0), use_tail=True)
    assert "torso" in dragged(rig, "DEF-hand.L", (-0.3, -0.7, -0.2), DEF_FEET)
    assert "hips" in dragged(rig, "hips", (0, 0.02, -0.03), DEF_FEET)
    reset(rig)
    dragged(rig, "DEF-shin.L", swung(rig, "DEF-thigh.L", "DEF-shin.L", (1, 0, 0), -0.6), length=1)


@ik_and_fk
def test_what_is_out_of_reach_is_reported_and_stretches_nothing(generated, fk):
    rig = generated("basic_human", fk)
    dragged(rig, "DEF-hand.L", (2, 0, 0), reaches=False)
    assert stretch(rig) < 0.02
    dragged(rig, "torso", (0, 0, 0.2), DEF_FEET, reaches=False)
    assert stretch(rig) < 0.02


@ik_and_fk
@pytest.mark.thorough
def test_a_wolf(generated, fk):
    rig = generated("wolf", fk)
    for paw in PAWS[::2]:
        assert "torso" not in dragged(rig, paw, (0, -0.1, 0.1))
    dragged(rig, "DEF-foot.L", (0, -0.05, 0.08))
    dragged(rig, "DEF-spine.005", (0, 0, -0.1), PAWS)
    dragged(rig, "torso", (0, 0, 0.02), PAWS)
    assert stretch(rig) < 0.04
    dragged(rig, "DEF-spine.011", (0.1, 0, -0.15), PAWS)
    assert "torso" not in dragged(rig, "DEF-spine", (0.1, -0.05, 0.05))  # the tip of its tail


def test_a_control_left_out_of_reach_comes_back_with_the_hand(generated):
    rig = generated("basic_human")
    rig.pose.bones["upper_arm_parent.L"]["IK_Stretch"] = 0.0
    rig.pose.bones["hand_ik.L"].location.y = 0.4
    rig.update_tag()
    goal = np.add(head(rig, "DEF-hand.L"), (-0.08, 0, 0))
    assert api.drag(rig, bone="DEF-hand.L", to=goal).gap < MM and dist(head(rig, "hand_ik.L"), goal) < MM


@ik_and_fk
@pytest.mark.thorough(keep=1)
def test_dots_are_on_what_can_be_dragged(generated, fk):
    rig = generated("basic_human", fk)
    for collection in rig.data.collections_all:
        collection.is_visible = True
    bpy.context.view_layer.update()
    joints = [(bone.name, use_tail) for bone, use_tail in joints_of(rig)]
    names, (on, off) = {name for name, _ in joints}, ("hand_ik.L", "hand_fk.L")[:: 1 - 2 * fk]
    assert {"torso", "DEF-hand.L", on} <= names and names.isdisjoint({off, "upper_arm_parent.L"})
    assert not any(name.startswith(("ORG-", "MCH-", "VIS_")) for name in names)
    for name, use_tail in [joint for joint in joints if ".R" not in joint[0]][::3]:
        reset(rig)
        api.drag(rig, bone=name, offset=(0.02, -0.02, -0.01), use_tail=use_tail)
        assert posed(rig) and not any(own.startswith(("DEF-", "ORG-", "MCH-")) for own in posed(rig)), name
    refused(rig, f"'{off}' of 'rig' moves nothing", api.drag, bone=off, offset=(0, 0, 0.1))
    refused(rig, "'ORG-hand.L' of 'rig' is neither", api.drag, bone="ORG-hand.L", offset=(0, 0, 0.1))


@pytest.mark.parametrize("style", ["plain", "deforming", "loose", "child of", "switched"])
def test_a_rig_built_by_hand(style):
    rig = hand_built(style)
    rig.location, rig.rotation_euler.z, rig.scale = (3, 2, 1), 0.3, (1.2, 1.2, 1.2)
    assert dragged(rig, "hand.L", (-0.2, -0.15, 0.1)) == {"ik_hand.L"}
    for bone in ("foot.L", "ik_foot.L"):
        assert dragged(rig, bone, (0, -0.1, 0.2)) == {"ik_foot.L"}
    assert dragged(rig, "hips", (0, 0, -0.2), FEET) == {"hips"}
    assert dragged(rig, "hips", (0, 0, 0.2), ["ik_foot.L", "ik_foot.R"], reaches=False) == {"hips"}
    assert dragged(rig, "pole_foot.L", (0.3, 0, 0), FEET) == {"pole_foot.L"}
    reset(rig)
    down = swung(rig, "arm.L", "forearm.L", (0, 1, 0), 0.9)
    assert dragged(rig, "forearm.L", down, length=1) <= {"ik_hand.L", "pole_hand.L"}


def test_a_real_spider_is_dragged_by_its_feet_and_carried_by_its_body():
    rig, _ = real("quaternius_spider.blend")
    rig.animation_data.action = None
    assert dragged(rig, "FrontLeg3.L", (0, 0.1, 0.3), use_tail=True) == {"FrontFoot.L"}
    assert dragged(rig, "BackLeg.L", (0, 0, -0.1)) == {"Body"}


def test_bones_whose_ik_is_switched_off_are_their_own_controls():
    rig = hand_built("switched")
    switch(rig, 1)
    assert dragged(rig, "hand.L", (-0.2, -0.15, 0.1)) == {"arm.L", "forearm.L"}


def test_locked_axes_stay():
    rig = hand_built()
    control = rig.pose.bones["ik_hand.L"]
    control.lock_location[1] = True
    dragged(rig, "hand.L", (-0.2, -0.15, 0.1), reaches=False)
    assert control.location.y == 0 and control.location.length > 0.1


def test_a_limb_that_follows_another_object_is_refused():
    rig = hand_built()
    for constraint in (rig.pose.bones[name].constraints[0] for name in ("forearm.L", "hand.L")):
        constraint.target = empty((0.6, 0, 1.4))
    rig.pose.bones["forearm.L"].constraints[0].pole_target = None
    api.pin(rig, bones=FEET)
    refused(rig, "is posed by the constraint", api.drag, bone="hand.L", offset=(0, 0, 0.1))
    assert "hand.L" not in {bone.name for bone, _ in joints_of(rig)}


def test_going_back_and_cancelling_leave_nothing_behind():
    rig = hand_built()
    api.pin(rig, bones=FEET)
    before, drag = state(rig), Drag(rig, "hand.L")
    drag.move(np.add(drag.origin, (0, -1, 0)))
    assert "hips" in posed(rig)
    drag.move(drag.origin)
    assert not posed(rig)
    drag.set_length(3)
    drag.move(np.add(drag.origin, (0, -1, 0)))
    drag.cancel()
    assert state(rig) == before
    refused(rig, "three numbers", api.drag, bone="hand.L", offset=(0, np.nan, 0))


@pytest.mark.parametrize("bone", ["hips", "ik_hand.L", "arm.L"])
def test_a_pose_that_is_no_number_is_refused(bone):
    rig = hand_built()
    rig.pose.bones[bone].location.x = np.nan
    refused(rig, "not a number", api.drag, bone="hand.L", offset=(0, 0, 0.1))


@pytest.mark.every_blender
def test_a_keyed_drag_keys_controls_and_starts_from_the_unkeyed_pose():
    rig = hand_built()
    animate(rig.pose.bones["hips"], "location", (1, 9), ((0, 0, 0), (0, -0.1, 0)))
    go(5)
    rig.pose.bones["hips"].location.y = -0.3
    goal = np.add(head(rig, "arm.L"), (0.2, -0.3, -0.3))
    assert api.drag(rig, bone="hand.L", to=goal, key=True).gap < MM and dist(head(rig, "hand.L"), goal) < MM
    assert {path.split('"')[1] for path, _ in keys(rig)} == {"hips", "ik_hand.L"}


@ik_and_fk
@pytest.mark.every_blender
def test_a_hand_is_held_to_a_moving_object_through_controls(generated, fk):
    rig = generated("basic_human", fk)
    api.drag(rig, bone="DEF-hand.L", offset=(-0.2, -0.2, 0))
    animate(rig.pose.bones["torso"], "location", (1, 20), ((0, 0, -0.05), (0.05, 0.05, -0.15)))
    go(1)
    rail, frames = mover([(0, 0, 0), (-0.05, -0.1, -0.1)], (1, 20)), range(1, 21)
    before, own_keys, given = play(rig, frames), keys(rig), switches(rig)
    api.pin(rig, bones=DEF_FEET)
    api.add_hold(rig, bones=["DEF-hand.L"], target=rail, frame_start=7, frame_end=13)
    report, held = api.bake_holds(rig), []
    for frame in range(7, 14):
        go(frame)
        held.append(head(rig, "DEF-hand.L") - where(rail))
    assert report.worst_gap == pytest.approx(dist(held, held[0]).max(), abs=2e-4)
    assert report.worst_gap < MM / 2 and not report.warnings and switches(rig) == given
    after, feet = play(rig, frames), [rig.pose.bones.find(foot) for foot in DEF_FEET]
    assert dist(after[:, feet, :3, 3], before[:, feet, :3, 3]).max() < MM / 2
    assert np.allclose(after[[0, -1]], before[[0, -1]], atol=1e-4)
    assert all(rig.pose.bones[path.split('"')[1]].custom_shape for path, _ in keys(rig))
    api.revert_bake(rig)
    assert keys(rig) == own_keys


def test_controls_and_deforming_bones_are_held_together():
    rig = hand_built()
    api.drag(rig, bone="hand.R", offset=(0.25, -0.1, 0))
    api.drag(rig, bone="hand.L", offset=(-0.25, -0.1, 0))
    animate(rig.pose.bones["root"], "location", (1, 20), ((0, 0, 0), (0.05, -0.15, 0.05)))
    animate(rig.pose.bones["hips"], "location", (1, 20), ((0, -0.15, 0), (0, -0.2, 0)))
    go(1)
    held = ["ik_hand.L", "hand.R", "foot.L", "pole_foot.L"]
    api.add_hold(rig, bones=held, frame_start=5, frame_end=16)
    report = api.bake_holds(rig)
    poses = play(rig, range(5, 17))[:, [rig.pose.bones.find(bone) for bone in (*held, "hand.L")]]
    assert np.abs(poses - poses[0]).max() < MM / 2 and not report.warnings
    assert {path.split('"')[1] for path, _ in keys(rig)} <= {"root", "hips", "ik_hand.R", "ik_foot.L", *held[::3]}


def test_a_hold_lasts_through_a_keyed_switch():
    rig = hand_built("switched")
    control = rig.pose.bones["ik_hand.L"]
    api.drag(rig, bone="hand.L", offset=(-0.2, -0.1, 0))
    switch(rig, 1)
    api.drag(rig, bone="hand.L", to=head(rig, "ik_hand.L"))
    for frame, value in ((8, 0.0), (12, 1.0)):
        control["fk"] = value
        control.keyframe_insert('["fk"]', frame=frame)
    animate(rig.pose.bones["hips"], "location", (1, 20), ((0, 0, 0), (0.05, -0.1, 0.05)))
    go(1)
    api.add_hold(rig, bones=["hand.L"], frame_start=5, frame_end=16)
    report = api.bake_holds(rig)
    track = play(rig, range(5, 17))[:, rig.pose.bones.find("hand.L"), :3, 3]
    assert dist(track, track[0]).max() < MM and report.worst_gap < MM and not report.warnings
