"""An animator's keys are safe."""

import bpy
import numpy as np
import pytest
from kit import (
    BENT,
    animate,
    arm,
    chain,
    curve,
    degrees_apart,
    go,
    keys,
    mover,
    play,
    polyline,
    push_down,
    refused,
    reopen,
    state,
    straight,
    turns,
    wanderer,
    worst_gap,
)
from mathutils import Quaternion

from surefoot import api
from surefoot.examples.building import link, make_active
from surefoot.jobs.bake import baking
from surefoot.rig.scene import versions
from surefoot.rig.scene.channels import rotation_property
from surefoot.solvers.methods import dls

pytestmark = pytest.mark.every_blender

MODES = ("QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE")
ROOT = 'pose.bones["b0"].rotation_quaternion'


def posed_arm(**settings):
    rig, added = arm(**settings)
    for bone in rig.pose.bones:
        animate(
            bone,
            "rotation_quaternion",
            (-5.5, 4, 12.25, 30),
            [Quaternion((x, x / 2, 0)) for x in (0, -0.3, -0.1, -0.4)],
        )
    animate(rig.pose.bones[0], "location", (1, 20), [(0, 0, 0), (0, 0.1, 0)])
    return rig, added


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("laps", [1, 2])
def test_full_turns_do_not_spin_on_half_frames_or_at_the_seams(mode, laps):
    rig = straight(1)
    bone = rig.pose.bones[0]
    bone.rotation_mode = mode
    for frame in (-3, 53):
        bone.keyframe_insert(rotation_property(mode), frame=frame)
    around = np.linspace(0, 2 * np.pi * laps, 49)
    settings = chain(rig, mover(np.c_[-np.sin(around), np.cos(around), 0 * around]))
    api.bake(rig, frame_end=49)
    assert worst_gap(rig, settings, range(1, 50)) < 1e-4
    assert turns(play(rig, np.arange(-3, 53.1, 0.25))).max() < 2 * laps


@pytest.mark.parametrize("signs", [(-1, -1), (1, -1), (-1, 1)])
def test_a_bake_between_keys_of_either_sign_does_not_spin(signs):
    rig, _ = arm()
    for bone in rig.pose.bones:
        animate(bone, "rotation_quaternion", (-20, 3, 18, 40), [(sign, 0, 0, 0) for sign in np.repeat(signs, 2)])
    before = keys(rig)[ROOT, 0]
    api.bake(rig, frame_start=8, frame_end=13)
    poses = play(rig, np.arange(3, 18.1, 0.25))
    assert turns(poses).max() < 8
    assert [key[:2] for key in keys(rig)[ROOT, 0] if not 8 <= key[0] <= 13] == [key[:2] for key in before]


def test_each_bone_is_keyed_in_its_own_mode_and_nothing_else_is():
    rig = polyline([*BENT, (0, 2.5, 0.2), (0, 2.7, 0.2)])
    modes = ["QUATERNION", "ZXY", "AXIS_ANGLE", "XYZ"]
    for bone, mode in zip(rig.pose.bones, modes):
        bone.rotation_mode = mode
    settings = chain(rig, wanderer(), use_tail=False)
    api.bake(rig)
    assert [bone.rotation_mode for bone in rig.pose.bones] == modes
    names = ("quaternion", "euler", "axis_angle")
    assert {path for path, _ in keys(rig)} == {f'pose.bones["b{i}"].rotation_{name}' for i, name in enumerate(names)}
    assert worst_gap(rig, settings) < 2.6e-4


@pytest.mark.skipif(not versions.HAS_SLOTS, reason="this Blender has no action slots")
def test_the_second_slot_of_a_shared_action_is_the_one_baked():
    other, _ = posed_arm()
    rig, settings = arm()
    action = other.animation_data.action
    versions.assign_action(rig.animation_data_create(), action, action.slots.new("OBJECT", "Second").handle)
    before = keys(other)
    api.bake(rig)
    assert rig.animation_data.action == action and keys(other) == before
    assert worst_gap(rig, settings) < 2e-4
    refused(other, "no bake", api.revert_bake)


def test_another_user_of_the_same_curves_is_left_alone():
    rig, settings = posed_arm()
    other = polyline(BENT)
    versions.assign_action(other.animation_data_create(), rig.animation_data.action, versions.slot_handle(rig))
    before = keys(other)
    assert "copy" in api.bake(rig).warnings[0]
    assert keys(other) == before
    assert worst_gap(rig, settings) < 2e-4


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("blend", "influence"), [("REPLACE", 1), ("COMBINE", 1), ("COMBINE", 0.8)])
def test_over_nla_strips_blender_plays_the_solved_pose(mode, blend, influence):
    rig, settings = arm()
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
        for frame, angle in ((1, -0.1), (30, -0.5)):
            bone.matrix_basis = Quaternion((angle, 0.1, 0)).to_matrix().to_4x4()
            bone.keyframe_insert(rotation_property(mode), frame=frame)
    animate(rig.pose.bones[0], "location", (1, 20), [(0, 0, 0), (0, 0.1, 0)])
    push_down(rig)
    later = play(rig, [28])
    rig.animation_data.action_blend_type, rig.animation_data.action_influence = blend, influence
    for _ in range(2):
        assert not api.bake(rig).warnings
        assert worst_gap(rig, settings) < 2e-4
    assert np.allclose(play(rig, [28]), later, atol=1e-5)


def test_nla_states_that_would_hide_new_keys_are_refused():
    rig, _ = posed_arm()
    strip, data = push_down(rig), rig.animation_data
    track = data.nla_tracks[0]
    data.action_blend_type = "ADD"
    refused(rig, "blends with its NLA strips as Add")
    data.action_blend_type, track.is_solo = "REPLACE", True
    refused(rig, "soloed")
    track.is_solo, data.nla_tracks.active, strip.select = False, track, True
    data.use_tweak_mode = True
    refused(rig, "Leave tweak mode")


def test_keys_outside_the_range_and_their_modifiers_are_kept():
    rig, settings = posed_arm()
    first = curve(rig, ROOT, 1).keyframe_points[0]
    first.type, first.interpolation, first.handle_right_type, first.handle_right = "BREAKDOWN", "BACK", "FREE", (-3, 2)
    curve(rig, ROOT, 1).modifiers.new("CYCLES")
    before = keys(rig)
    api.bake(rig, frame_start=5, frame_end=12)
    after = keys(rig)
    assert [key[0] for key in after[ROOT, 1]] == [-5.5, 4, *range(5, 13), 12.25, 30]
    assert after[ROOT, 1][0][:5] + after[ROOT, 1][0][7:] == before[ROOT, 1][0][:5] + before[ROOT, 1][0][7:]
    assert all(after[path] == before[path] for path in before if "location" in path[0])
    assert [modifier.type for modifier in curve(rig, ROOT, 1).modifiers] == ["CYCLES"]
    assert worst_gap(rig, settings, range(5, 13)) < 2e-4


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda c: setattr(c, "mute", True), "muted"),
        (lambda c: setattr(c, "lock", True), "locked"),
        (lambda c: c.modifiers.new("NOISE"), "Noise modifier"),
    ],
)
def test_a_curve_that_would_not_play_new_keys_is_refused(spoil, words):
    rig, _ = posed_arm()
    spoil(curve(rig, ROOT, 2))
    refused(rig, f"bone 'b0' of 'Rig' .*{words}")


@pytest.mark.parametrize("make", [arm, posed_arm])
@pytest.mark.parametrize("solver", ["AUTO", "CCD"])
def test_the_same_bake_twice_gives_the_same_keys(make, solver):
    rig, settings = make(solver=solver, influence=0.6)
    api.bake(rig)
    first = keys(rig)
    go(7)
    settings.target.delta_location = (0.4, -0.3, 0.2)
    api.bake(rig)
    assert keys(rig) != first
    go(11)
    settings.target.delta_location = (0, 0, 0)
    api.bake(rig)
    assert keys(rig) == first


@pytest.mark.parametrize("make", [arm, posed_arm])
def test_overlapping_bakes_are_reverted_after_reopening(tmp_path, make):
    rig, _ = make()
    before, motion = keys(rig), play(rig, range(1, 21))
    api.bake(rig, frame_start=2, frame_end=10)
    api.bake(rig, frame_start=8, frame_end=40, frame_step=3)
    go(9)
    reopen(tmp_path)
    rig = bpy.data.objects["Rig"]
    api.revert_bake(rig)
    assert keys(rig) == before
    assert np.allclose(play(rig, range(1, 21)), motion, atol=1e-6)
    refused(rig, "no bake", api.revert_bake)


def test_a_key_edited_after_a_bake_is_never_lost():
    rig, _ = posed_arm()
    api.bake(rig)
    animate(rig.pose.bones[0], "rotation_quaternion", [7], [(0.5, 0.5, 0.5, 0.5)])
    api.bake(rig)
    api.revert_bake(rig)
    assert [key[0] for key in keys(rig)[ROOT, 0]] == [-5.5, 4, 7, 12.25, 30]
    assert curve(rig, ROOT, 2).evaluate(7) == 0.5


def test_a_new_action_leaves_the_old_one_whole_and_in_the_file(tmp_path):
    rig, settings = posed_arm()
    old, handle, before = rig.animation_data.action.name, versions.slot_handle(rig), keys(rig)
    assert api.bake(rig, new_action=True).action != old
    assert worst_gap(rig, settings) < 2e-4
    assert keys(rig)['pose.bones["b0"].location', 1] == before['pose.bones["b0"].location', 1]
    reopen(tmp_path)
    rig = bpy.data.objects["Rig"]
    versions.assign_action(rig.animation_data, bpy.data.actions[old], handle)
    assert keys(rig) == before


@pytest.mark.parametrize("start", ["bare", "keyed", "baked", "stepped", "copied"])
def test_giving_up_at_any_step_changes_nothing(start):
    rig, settings = arm() if start == "bare" else posed_arm()
    if start == "baked":
        api.bake(rig, frame_end=9)
    if start == "stepped":
        settings.target.constraints.new("LIMIT_LOCATION")
    make_active(rig)
    bpy.ops.object.mode_set(mode="POSE")
    versions.select(rig.pose.bones[1])
    go(5)
    rig.pose.bones[1].rotation_quaternion = (0.6, 0.8, 0, 0)
    before, options = state(rig), api.BakeOptions(frame_end=6, new_action=start == "copied")
    for count in range(1, 100):
        steps = baking(rig, options)
        if len(list(zip(range(count), steps))) < count:
            break
        steps.close()
        bpy.context.view_layer.update()
        assert state(rig) == before
    assert count > 3


def test_a_failure_while_writing_changes_nothing():
    rig, _ = posed_arm()
    before, seen = state(rig), []

    def progress(done):
        seen.append(done)
        if done >= 0.9:
            raise MemoryError

    with pytest.raises(MemoryError):
        api.bake(rig, progress=progress)
    assert state(rig) == before
    assert seen == sorted(seen)


def test_ten_times_the_frames_is_ten_times_the_work(monkeypatch):
    def work(frames):
        rig = polyline([*BENT, (0, 2.5, 0.3)])
        chain(rig, mover([(np.sin(k), 1.5, np.cos(k)) for k in range(frames // 30 + 1)], range(1, frames + 2, 30)))
        items.clear()
        api.bake(rig, frame_end=frames)
        return sum(items), max(items)

    items, jacobian = [], dls.stacked_jacobian
    monkeypatch.setattr(
        dls, "stacked_jacobian", lambda tasks, x, pose: items.append(x.shape[-1]) or jacobian(tasks, x, pose)
    )
    (short, _), (long, widest) = work(600), work(6000)
    assert 8 < long / short < 12
    assert widest < 3000


def test_the_api_needs_no_selection_or_context():
    rig, settings = arm()
    make_active(link("Other"))
    bpy.context.view_layer.objects.active = None
    assert rig.surefoot.api.bake(rig).chains[0].frames_reached == 20
    assert worst_gap(rig, settings) < 2e-4


def test_a_frame_step_keys_both_ends():
    rig, settings = arm()
    api.bake(rig, frame_step=6)
    assert [key[0] for key in keys(rig)[ROOT, 0]] == [1, 7, 13, 19, 20]
    assert worst_gap(rig, settings, [1, 7, 13, 19, 20]) < 2e-4
    assert degrees_apart(*play(rig, [3, 4])).max() > 0
