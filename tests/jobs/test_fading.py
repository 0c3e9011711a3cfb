"""Drags that fade in and out over a clip."""

import bpy
import numpy as np
import pytest
from control_rigs import FEET, hand_built, switch
from feet import rigify, walker
from kit import animate, curve, degrees_apart, dist, go, head, keys, mixamo, play, push_down, real, refused, turns

from surefoot import api

MM = 1e-3
BARE_FEET = ["LeftFoot", "RightFoot"]


def faded(rig, bone, offset, feet, frame=20, fade=6, size=1.0, step=0.5):
    """Drags, and checks all that a fade promises."""
    frames = np.arange(frame - fade - 8, frame + fade + 8.1, step)
    before = play(rig, frames)
    go(frame)
    goal = head(rig, bone) + offset
    report = api.drag(rig, bone=bone, offset=offset, fade=fade)
    assert report.gap == pytest.approx(dist(head(rig, bone), goal), abs=1e-5 * size)
    assert report.gap < MM * size and not report.warnings and report.action == rig.animation_data.action.name
    after, outside, whole = play(rig, frames), np.abs(frames - frame) >= fade, frames % 1 == 0
    assert np.allclose(after[outside], before[outside], atol=1e-4 * size)
    before, after, rows = before[whole], after[whole], [rig.pose.bones.find(foot) for foot in feet]
    slip = dist(after[:, rows, :3, 3], before[:, rows, :3, 3]).max()
    assert slip < MM / 2 * size and report.slip == pytest.approx(slip, abs=1e-4 * size)
    assert degrees_apart(after[:, rows], before[:, rows]).max() < 0.2
    row = rig.pose.bones.find(bone)
    share = dist(after[:, row, :3, 3], before[:, row, :3, 3])[8:-8] / dist(offset)
    assert (np.diff(share[: fade + 1]) > 0).all() and (np.diff(share[fade:]) < 0).all()
    assert np.abs(np.diff(share)).max() < 1.6 / fade and max(share[1], share[-2]) < 0.8 / fade
    assert turns(after).max() < turns(before).max() + 15


def walked(make):
    rig = walker(make, 4)
    api.walk(rig)
    return rig


def swaying(rig, hips):
    """With a few Bézier keys."""
    reach = 0.05 / rig.scale.x
    places = np.array([(0, -1, 0), (1, -2, 0), (-1, -1.5, 1), (0.5, -3, 0), (0, -1, 1)]) * reach
    animate(rig.pose.bones[hips], "location", (1, 9, 18, 31, 45), places)
    return rig


@pytest.mark.parametrize(
    ("bone", "offset", "feet"),
    [
        ("Hips", (0.02, 0, -0.08), BARE_FEET),
        ("LeftHand", (0, -0.1, 0.15), BARE_FEET),
        ("Head", (0, -0.1, -0.06), BARE_FEET),
        ("LeftFoot", (0, 0, 0.1), ["RightFoot"]),
        ("LeftToeBase", (0, 0, 0.1), ["RightFoot"]),
    ],
)
def test_a_drag_on_a_walk_fades_and_the_feet_keep_their_tracks(bone, offset, feet):
    faded(walked(lambda: mixamo("")), bone, offset, feet)


@pytest.mark.every_blender
def test_sparse_curves_keep_their_shape_outside_the_fade_and_feet_are_found_without_storing_them():
    rig = swaying(mixamo(""), "Hips")
    curve(rig, 'pose.bones["Hips"].location', 2).keyframe_points[1].interpolation = "CONSTANT"
    faded(rig, "Hips", (0, 0, -0.1), BARE_FEET)
    assert not rig.surefoot.legs and len(curve(rig, 'pose.bones["Hips"].location').keyframe_points) == 4 + 13


@pytest.mark.parametrize("extrapolation", ["CONSTANT", "LINEAR"])
def test_a_fade_past_the_last_key(extrapolation):
    rig = swaying(mixamo(""), "Hips")
    own = curve(rig, 'pose.bones["Hips"].location', 0)
    own.extrapolation, own.keyframe_points[-2].interpolation = extrapolation, "LINEAR"
    own.keyframe_points[-1].interpolation = "LINEAR"
    own.keyframe_points[2].interpolation = "SINE"
    faded(rig, "Hips", (0, 0, -0.1), BARE_FEET, frame=42)
    faded(rig, "Hips", (0, 0, -0.05), BARE_FEET, frame=25, fade=3, step=1)  # an easing is kept on whole frames


def test_a_real_clip():
    rig, info = real("cmu_12_01_walk.bvh")
    size = info["limb_length"]
    faded(rig, info["pelvis"], (0, 0, -0.1 * size), [leg[-1] for leg in info["legs"]], 60, 12, size)


@pytest.mark.parametrize("fk", [0, 1])
def test_a_rig_built_by_hand(fk):
    rig = swaying(hand_built("switched"), "hips")
    switch(rig, fk)
    faded(rig, "hips", (0, 0, -0.1), FEET)
    faded(rig, "foot.L" if fk else "ik_foot.L", (0, 0, 0.1), FEET[1:], frame=23)


def test_a_rigify_walk(tmp_path):
    rig, feet = walked(lambda: rigify("basic_human", tmp_path)), ["DEF-foot.L", "DEF-foot.R"]
    switched = {key: table for key, table in keys(rig).items() if key[0].endswith("]")}
    faded(rig, "torso", (0, 0, -0.06), feet)
    faded(rig, "DEF-hand.L", (0, -0.1, 0.15), feet)
    faded(rig, "foot_ik.L", (0, 0, 0.08), feet[1:], frame=40)
    assert switched and switched.items() <= keys(rig).items()
    assert all(rig.pose.bones[path.split('"')[1]].custom_shape for path, _ in keys(rig) if '"' in path)


def test_hips_pulled_out_of_reach_stop_short_and_the_feet_stay():
    rig, frames = walked(lambda: mixamo("")), range(10, 31)
    before = play(rig, frames)
    go(20)
    goal = np.add(head(rig, "Hips"), (0, 0, 1))
    report = api.drag(rig, bone="Hips", to=goal, fade=6)
    assert report.gap == pytest.approx(dist(head(rig, "Hips"), goal), abs=1e-5) and "short" in report.summary
    rows = [rig.pose.bones.find(foot) for foot in BARE_FEET]
    assert dist(play(rig, frames)[:, rows, :3, 3], before[:, rows, :3, 3]).max() < MM / 2


@pytest.mark.parametrize("blend", ["REPLACE", "COMBINE"])
def test_a_fade_over_nla_strips(blend):
    rig = swaying(mixamo(""), "Hips")
    push_down(rig)
    rig.animation_data.action_blend_type = blend
    faded(rig, "Hips", (0, 0, -0.1), BARE_FEET)
    if blend == "REPLACE":
        go(38)
        refused(rig, "Push the action down", api.drag, bone="Hips", offset=(0, 0, -0.1), fade=3)
    else:
        faded(rig, "Hips", (0, 0, -0.1), BARE_FEET, frame=38, fade=3)


def test_the_operator_fades_as_it_is_told():
    rig = swaying(mixamo(""), "Hips")
    go(20)
    bpy.ops.surefoot.drag(bone="Hips", offset=(0, 0, -0.1), fade=3)
    assert [key.co.x for key in curve(rig, 'pose.bones["LeftLeg"].rotation_quaternion').keyframe_points] == [
        *range(17, 24)
    ]


def test_refusals():
    rig, drag = swaying(mixamo(""), "Hips"), {"bone": "Hips", "offset": (0, 0, -0.1)}
    go(40)
    for fade in (-1, 2.5, np.nan, "3", 10**7):
        refused(rig, "cannot fade over", api.drag, fade=fade, **drag)
    own = curve(rig, 'pose.bones["Hips"].location', 1)
    own.lock = True
    refused(rig, "is locked", api.drag, fade=3, **drag)
    own.lock = False
    own.modifiers.new("CYCLES")
    refused(rig, "repeats its frames 1 to 45", api.drag, fade=8, **drag)
